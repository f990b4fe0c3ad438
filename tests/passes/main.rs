//! Tests of passes and pipelines. Each `<pass>/<behaviour>.spirl` beside this file is one test.
//!
//! Its first line names what to run: `// passes: inline,cse`, or a level such as `// passes: -O`.
//! The module is verified after each pass, and the whole result must be the `.snap` file beside the case.
//! Before and after, it must survive the text form and compile to valid SPIR-V, and its functions and
//! kernels must give the same results where the interpreter can run them. A case whose results may
//! rightly differ, as through `undef`, says so in a comment: `// results may differ`.
//!
//! `cargo test --test passes fold/` runs some. With `INSTA_UPDATE=always` it writes the snapshots,
//! and after `-- --nocapture` it says how many runs it compared.

mod results;

use libtest_mimic::{Arguments, Trial};
use spirl::pass::Pipeline;
use spirl::spv::Capability;
use spirl::{Env, Level, Module, Options, text};
use std::fs;
use std::path::{Path, PathBuf};

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join("passes");
    let files =
        listing(&root).into_iter().filter(|folder| folder.is_dir()).flat_map(|folder| listing(&folder));
    let cases = files.filter(|file| file.extension().is_some_and(|extension| extension == "spirl"));
    let arguments = Arguments::from_args();
    let trials: Vec<_> = cases.map(|case| trial(case, arguments.nocapture)).collect();
    assert!(!trials.is_empty(), "no cases under {}", root.display());
    libtest_mimic::run(&arguments, trials).exit();
}

fn listing(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

fn trial(case: PathBuf, is_talkative: bool) -> Trial {
    let name = format!("{}/{}", stem(case.parent().unwrap()), stem(&case));
    Trial::test(name.clone(), move || {
        let compared = check(&case)?;
        if is_talkative {
            println!("{name}: the same results in {compared} runs");
        }
        Ok(())
    })
}

fn check(case: &Path) -> Result<usize, Box<dyn std::error::Error>> {
    let source = fs::read_to_string(case)?;
    let named = source.lines().next().and_then(|line| line.strip_prefix("//")?.split_once("passes:"));
    let pipeline = match named.ok_or("the first line must be `// passes: …`")?.1.trim() {
        "-O0" => Pipeline::for_level(Level::None),
        "-O" => Pipeline::for_level(Level::Speed),
        "-Os" => Pipeline::for_level(Level::Size),
        names => Pipeline::parse(names)?,
    };
    let before = text::parse(&source)?;
    let mut after = before.clone();
    pipeline.clone().verify_each(true).run(&mut after)?;
    spirl::verify(&after)?;

    let printed = text::print(&after);
    let by_way_of_text = compiled(&text::parse(&printed)?)?;
    let words = [compiled(&before)?, compiled(&after)?];
    assert!(words[1] == by_way_of_text, "other words by way of this text:\n{printed}");
    words.iter().for_each(|(words, env)| spirl_testkit::validate(words, env.name()));

    let may_differ = source.contains("// results may differ");
    let compared = if may_differ { Ok(0) } else { results::compare(&before, &after, &pipeline) };
    let compared = compared.map_err(|difference| format!("{difference}\n{printed}"))?;

    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(case.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(stem(case), printed));
    Ok(compared)
}

/// The words at `-O0`, and what to validate them for. A module without an entry point is a library.
fn compiled(module: &Module) -> Result<(Vec<u32>, Env), spirl::Error> {
    let mut module = module.clone();
    if module.entry_points.is_empty() {
        module.require_capability(Capability::Linkage);
    }
    // Vulkan takes no libraries.
    let is_library = module.capabilities().contains(&Capability::Linkage);
    let env = Env::universal(module.version()).filter(|_| is_library).unwrap_or(module.env);
    Ok((spirl::compile(&mut module, &Options::new().verify_each(true).target_env(env))?, env))
}
