//! `spirl view`: the data in the page, and the page in a browser.

#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod browsing;

use std::path::Path;

use serde_json::Value;

use super::compile::BROKEN;
use super::{folder, spirl, text};

const SAMPLE: &str = include_str!("sample.spirl");

fn page(flags: &[&str]) -> String {
    page_of(SAMPLE, flags)
}

fn page_of(input: &str, flags: &[&str]) -> String {
    let done = spirl(Path::new("."), &[&["view", "-", "-o", "-"], flags].concat(), input.as_bytes());
    assert_eq!((done.status.code(), text(&done.stderr)), (Some(0), ""));
    text(&done.stdout).to_owned()
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).unwrap_or_else(|| panic!("{text}")).0
}

fn data(page: &str) -> Value {
    serde_json::from_str(between(page, r#"type="application/json">"#, "</script>")).unwrap()
}

fn printed(flags: &[&str], input: &str) -> String {
    let done = spirl(Path::new("."), &[&["print", "-"], flags].concat(), input.as_bytes());
    assert_eq!(text(&done.stderr), "");
    text(&done.stdout).to_owned()
}

#[test]
fn each_step_holds_the_program_as_its_pass_left_it() {
    let (mut lines, mut passes, mut changes) = (Vec::<String>::new(), Vec::new(), 0);
    for step in data(&page(&[]))["steps"].as_array().unwrap() {
        let hunks: Vec<(usize, usize, Vec<String>)> = serde_json::from_value(step["hunks"].clone()).unwrap();
        passes.extend(step["name"].as_str().filter(|&name| name != "read"));
        changes += usize::from(!hunks.is_empty());
        for (start, removed, added) in hunks.into_iter().rev() {
            lines.splice(start..start + removed, added);
        }
        assert_eq!(
            printed(&[], &lines.join("\n")),
            printed(&["--passes", &passes.join(",")], SAMPLE),
            "{passes:?}"
        );
    }
    assert!(changes >= 3 && printed(&[], &lines.join("\n")) == printed(&["-O"], SAMPLE));
}

#[test]
fn a_refused_pass_ends_the_page_and_a_refused_input_makes_none() {
    let folder = folder("view failures");
    let done = spirl(&folder, &["view", "-", "-o", "page.html"], BROKEN.as_bytes());
    assert!(done.status.code() == Some(1) && !folder.join("page.html").exists());

    let limit = ["--target-env", "vulkan1.2", "--max-workgroup-bytes", "1"];
    let done = spirl(&folder, &[&["view", "-", "-o", "-"][..], &limit].concat(), SAMPLE.as_bytes());
    assert!(done.status.success() && text(&done.stderr).starts_with("warning: "), "{}", text(&done.stderr));
    let data = data(text(&done.stdout));
    assert!(data["failure"]["error"].as_str().unwrap().contains("workgroup memory"), "{}", data["failure"]);
    assert_eq!(data["failure"]["step"], "check-limits");
    assert!(data["steps"].as_array().unwrap().iter().all(|step| step["name"] != "check-limits"));
}

#[test]
fn a_page_has_no_times_unless_asked_and_so_is_always_the_same() {
    assert_eq!(page(&[]), page(&[]));
    assert!(data(&page(&["--times"]))["steps"][0]["ms"].as_f64().unwrap() > 0.0);
}

#[test]
fn structurizing_is_a_step_of_its_own() {
    let steps = data(&page(&["--passes", "merge-structs"]))["steps"].take();
    let changed = steps.as_array().unwrap().iter().filter(|step| step["hunks"][0].is_array());
    assert_eq!(changed.map(|step| &step["name"]).collect::<Vec<_>>(), ["read", "structurize"]);
}

#[test]
fn a_page_does_not_depend_on_the_path_to_its_input() {
    let folder = super::folder_with("view paths", &[("k.spirl", SAMPLE), ("deep/k.spirl", SAMPLE)]);
    // With the lower limit, the page has an error too.
    for limit in ["1", "1000"] {
        let flags = ["-o", "-", "--target-env", "vulkan1.2", "--max-workgroup-bytes", limit];
        let page = |path| spirl(&folder, &[&["view", path][..], &flags].concat(), b"").stdout;
        assert!(page("k.spirl") == page("./deep/k.spirl"));
        assert_eq!(data(text(&page("deep/k.spirl")))["name"], "k.spirl");
    }
}
