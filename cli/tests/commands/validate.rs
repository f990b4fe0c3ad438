//! `spirl val`

use crate::{folder_with, spirl, text};

const LIBRARY: &str =
    "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%float = OpTypeFloat 32\n";

#[test]
fn assembly_is_judged_for_its_environment_with_its_own_names_and_lines() {
    let twice = format!("{LIBRARY}%pair = OpTypeStruct %float %float\n%wide = OpTypeVector %pair 2\n");
    let folder = folder_with("val-assembly", &[("good.spvasm", LIBRARY), ("bad.spvasm", &twice)]);
    let good = spirl(&folder, &["val", "good.spvasm", "--scalar-block-layout"], b"");
    assert_eq!((good.status.code(), text(&good.stderr)), (Some(0), ""));
    assert_eq!(
        spirl(&folder, &["val", "--target-env", "vulkan1.3"], LIBRARY.as_bytes()).status.code(),
        Some(1)
    );

    let bad =
        spirl(&folder, &["val", "bad.spvasm", "--max-struct-members", "1", "--message-format", "json"], b"");
    let lines: Vec<_> = text(&bad.stderr).lines().collect();
    assert_eq!((bad.status.code(), lines.len()), (Some(1), 2), "{lines:?}");
    assert!(lines[0].contains("over the limit of 1") && lines[0].contains(r#""line":5"#), "{lines:?}");
    assert!(lines[1].contains("not `%pair`") && lines[1].contains(r#""kind":"invalid""#), "{lines:?}");
}

#[test]
fn a_folder_stands_for_its_binaries_and_each_is_judged() {
    let folder = folder_with(
        "val-folder",
        &[("all/deep/good.spv", LIBRARY), ("all/bad.spv", "OpCapability Shader"), ("all/notes.txt", "")],
    );
    let output = spirl(&folder, &["val", "all", "-j", "2"], b"");
    assert_eq!(output.status.code(), Some(1));
    let messages = text(&output.stderr);
    assert!(
        messages.contains("no OpMemoryModel") && messages.contains("1 of 2 inputs are not valid"),
        "{messages}"
    );
}
