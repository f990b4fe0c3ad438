//! What becomes of files and streams when writing goes wrong, or would lose an input.

use std::fs;

use super::compile::KERNEL;
use super::{finish, folder_with, spirl, start, text};

#[test]
fn an_output_replaces_its_input_only_where_both_are_binaries() {
    let folder = folder_with("in place", &[("k.spirl", KERNEL), ("text.spv", KERNEL), ("k.spvasm", "OpNop")]);
    assert!(spirl(&folder, &["compile", "k.spirl", "-o", "k.spv"], b"").status.success());
    let binary = fs::read(folder.join("k.spv")).unwrap();
    for line in [
        "compile k.spirl -o ./k.spirl",
        "compile text.spv --out-dir .",
        "link k.spv k.spirl -o k.spirl",
        "as k.spvasm -o k.spvasm",
        "dis k.spv -o k.spv",
        "print k.spirl -o k.spirl",
        "reflect k.spv -o k.spv",
        "view k.spv -o k.spv",
        "reduce k.spirl -o k.spirl -- true",
        "run k.spirl --save 0=k.spirl",
    ] {
        let done = spirl(&folder, &line.split(' ').collect::<Vec<_>>(), b"");
        assert_eq!(done.status.code(), Some(1), "{line}");
        assert!(text(&done.stderr).starts_with("error: the output would replace this input"), "{line}");
    }
    let read = |name| fs::read(folder.join(name)).unwrap();
    let expected = [KERNEL.as_bytes(), KERNEL.as_bytes(), b"OpNop", &binary];
    assert_eq!(["k.spirl", "text.spv", "k.spvasm", "k.spv"].map(read), expected);

    assert!(spirl(&folder, &["compile", "k.spv", "-O", "-o", "k.spv"], b"").status.success());
    assert!(read("k.spv").len() < binary.len());
}

#[cfg(unix)]
#[test]
fn an_input_is_not_replaced_however_it_is_read() {
    let files =
        [("k.spirl", KERNEL), ("j.spirl", KERNEL), ("flags", "-O"), ("grammar", r#"{"instructions": []}"#)];
    let folder = folder_with("hidden inputs", &files);
    assert!(super::shell(&folder, "spirl compile k.spirl -o b.spv; ln -s j.spirl k.spv").status.success());
    for line in [
        "compile - -o k.spirl < k.spirl",
        "view - -o b.spv < b.spv",
        "compile k.spirl @flags -o flags",
        "dis b.spv --grammar grammar -o grammar",
        "compile k.spirl j.spirl --out-dir .",
    ] {
        let done = super::shell(&folder, &format!("spirl {line}"));
        assert!(
            text(&done.stderr).starts_with("error: the output would replace this input"),
            "{line}: {done:?}"
        );
    }
    files.iter().for_each(|(name, old)| assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), *old));
    assert!(super::shell(&folder, "spirl compile - -o b.spv < b.spv").status.success());
}

#[cfg(unix)]
#[test]
fn two_outputs_that_a_link_makes_one_are_refused() {
    let folder = folder_with("one place", &[("k.spirl", KERNEL), ("j.spirl", KERNEL)]);
    let done =
        super::shell(&folder, "mkdir S; ln -s ../S/j.spv S/k.spv; spirl compile j.spirl k.spirl --out-dir S");
    assert!(text(&done.stderr).contains("j.spirl and k.spirl would both be written to S/j.spv"), "{done:?}");
    assert!(!folder.join("S/j.spv").exists());
}

#[test]
fn no_command_minds_a_closed_pipe() {
    let folder = folder_with("closed pipes", &[]);
    // Each reads its input first, so the pipe is closed before it writes.
    for arguments in
        [&["print", "-"][..], &["reflect", "-"], &["view", "-", "-o", "-"], &["compile", "-", "-o", "-"]]
    {
        let mut child = start(&folder, arguments);
        drop(child.stdout.take());
        let done = finish(child, KERNEL.as_bytes());
        assert_eq!((done.status.code(), text(&done.stderr)), (Some(0), ""), "{arguments:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = folder_with("full", &[("k.spirl", KERNEL)]);
    for line in [
        "compile k.spirl -o /dev/full",
        "print k.spirl > /dev/full",
        "ops > /dev/full",
        "--help > /dev/full",
        "completions zsh > /dev/full",
    ] {
        let done = super::shell(&folder, &format!("spirl {line}"));
        assert_eq!(done.status.code(), Some(1), "{line}");
        assert!(text(&done.stderr).contains("No space left on device"), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_midway_leaves_the_old_file_and_nothing_else() {
    let folder = folder_with("midway", &[("k.spirl", KERNEL), ("k.html", "earlier")]);
    // With the signal ignored, a write beyond the first block of a file fails.
    let done = super::shell(&folder, "trap '' XFSZ; ulimit -f 1; spirl view k.spirl -o k.html");
    assert!(done.status.code() == Some(1) && text(&done.stderr).contains("can't write k.html"), "{done:?}");
    assert_eq!(fs::read(folder.join("k.html")).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn a_descriptor_that_the_shell_appends_to_keeps_what_it_held() {
    let folder = folder_with("appending", &[("k.spirl", KERNEL)]);
    let printed = spirl(&folder, &["print", "k.spirl"], b"").stdout;
    for ending in ["/dev/stdout >> log", "/dev/stderr 2>> log", "/dev/fd/5 5>> log", "link >> log"] {
        let setup = "echo first > log; ln -sf /dev/stdout link";
        assert!(super::shell(&folder, &format!("{setup}; spirl print k.spirl -o {ending}")).status.success());
        assert_eq!(
            text(&fs::read(folder.join("log")).unwrap()),
            format!("first\n{}", text(&printed)),
            "{ending}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_stays_and_the_file_at_its_end_is_made() {
    let folder = folder_with("links", &[("k.spirl", KERNEL), ("deep/other", "")]);
    let line = "ln -s deep/middle out; ln -s real deep/middle; ln -s ring ring; spirl print k.spirl -o out";
    assert!(super::shell(&folder, line).status.success());
    assert!(["out", "deep/middle"].iter().all(|link| folder.join(link).is_symlink()));
    assert!(fs::read(folder.join("deep/real")).unwrap().starts_with(b"spirl 1"));
    assert_eq!(spirl(&folder, &["print", "k.spirl", "-o", "ring"], b"").status.code(), Some(1));
    assert!(folder.join("ring").is_symlink());
}

/// A folder with 3,000 inputs, which the file `all` lists.
#[cfg(unix)]
fn many_inputs(name: &str) -> std::path::PathBuf {
    let names: Vec<_> = (0..3000).map(|number| format!("{number}.spirl")).collect();
    let folder = folder_with(name, &[("k.spirl", KERNEL), ("all", &names.join("\n"))]);
    names.iter().for_each(|name| fs::hard_link(folder.join("k.spirl"), folder.join(name)).unwrap());
    folder
}

#[cfg(unix)]
#[test]
fn an_interrupted_batch_leaves_only_whole_outputs() {
    use rustix::process::{Pid, Signal, kill_process};
    let folder = many_inputs("interrupted");
    for attempt in 0..10 {
        let out = format!("out{attempt}");
        let names = || fs::read_dir(folder.join(&out)).into_iter().flatten().map(|it| it.unwrap().path());
        let mut batch = start(&folder, &["compile", "@all", "-j", "8", "--out-dir", &out]);
        while names().next().is_none() && batch.try_wait().unwrap().is_none() {}
        kill_process(Pid::from_child(&batch), Signal::TERM).unwrap();
        assert_eq!(batch.wait().unwrap().code(), None);
        assert_eq!(names().find(|path| path.extension().unwrap() != "spv"), None);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn more_jobs_than_memory_allows_are_no_failure() {
    let done = super::shell(
        &many_inputs("jobs"),
        "ulimit -v 4000000; MALLOC_ARENA_MAX=8 spirl check @all -q -j 5000",
    );
    assert!(done.status.success(), "{}", text(&done.stderr));
}
