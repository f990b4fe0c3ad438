//! The rules of `docs/architecture.md` that the compiler cannot check, held against the source of `lower`.

use std::fs;
use std::path::Path;

/// The folders, lowest first. Each may import those of lower rows, and none beside it.
const LAYERS: [&[&str]; 8] = [
    &["manager"],
    &["support"],
    &["sink", "uniformity"],
    &["cleanup"],
    &["phase"],
    &["opt", "legalize", "harden", "link"],
    &["pipelines"],
    &["lib"],
];

/// The files whose job is a mark: to place it, to translate it, or to say what follows from it.
const MAY_NAME_MARKS: [&str; 11] = [
    "legalize/version/declarations",
    "legalize/emulate/",
    "link/host/precision",
    "legalize/hlsl/volatile",
    "opt/strict_float",
    "legalize/non_uniform",
    "legalize/memory_model",
    "legalize/kernel/",
    "legalize/to_shader/",
    "uniformity/",
    "harden/arithmetic",
];

/// The path and text of each source file, without its comments.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("lower").join("src");
    let (mut pending, mut files) = (vec![root.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            let text = fs::read_to_string(path).unwrap();
            files.push((name, text.lines().filter(|line| !line.trim().starts_with("//")).collect()));
        }
    }
    files
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

fn layer(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&folder))
}

/// The folders that a file names, itself or by way of what `lib.rs` exports from them.
fn imports<'a>(text: &'a str, lib: &'a str) -> impl Iterator<Item = &'a str> {
    let firsts = text.split("crate::").skip(1).flat_map(|path| match path.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![path],
    });
    firsts.filter_map(|path| words(path).next()).filter_map(|first| {
        let export = || lib.split("pub use ").skip(1).find(|export| words(export).any(|word| word == first));
        if layer(first).is_some() { Some(first) } else { words(export()?).next() }
    })
}

#[test]
fn imports_run_one_way() {
    let files = sources();
    let lib = &files.iter().find(|(name, _)| name == "lib.rs").unwrap().1;
    let mut count = 0;
    for (name, text) in &files {
        let folder = words(name).next().unwrap();
        let own = layer(folder).unwrap_or_else(|| panic!("`{folder}` has no layer"));
        for import in imports(text, lib).filter(|&import| import != folder) {
            assert!(layer(import).unwrap() < own, "{name} imports `{import}`");
            count += 1;
        }
        let way_to_root = "super::".repeat(name.trim_end_matches("/mod.rs").matches('/').count() + 1);
        assert!(!text.contains(&way_to_root) || text.contains("mod tests"), "{name} must say `crate::`");
    }
    assert!(count > 100, "only {count} imports were seen");
}

#[test]
fn only_the_passes_whose_job_it_is_name_a_mark() {
    let marks = spirl_ir::marks::MARKS.iter().filter(|mark| {
        // The others also describe a variable or a parameter, which passes declare.
        let name = format!("{:?}", mark.decoration);
        !["Alias", "Restrict", "NonWritable", "NonReadable", "FuncParam", "Alignment"]
            .iter()
            .any(|it| name.starts_with(it))
    });
    let names = marks.map(|mark| format!("Decoration::{:?}", mark.decoration));
    let names: Vec<_> = names.chain(["Flags::NON_UNIFORM".to_string()]).collect();
    for (file, text) in sources() {
        let named = names.iter().find(|name| text.contains(*name));
        assert!(named.is_none() || MAY_NAME_MARKS.iter().any(|it| file.starts_with(it)), "{file}: {named:?}");
    }
}

#[test]
fn no_op_is_tested_by_its_name() {
    for (file, text) in sources() {
        let tests = ["name().starts_with", "name().ends_with", "name().contains", "name() =="];
        assert!(!tests.iter().any(|test| text.contains(test)), "{file}");
    }
}
