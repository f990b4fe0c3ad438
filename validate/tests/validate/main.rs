//! The validator, on modules that are known to be right or wrong, and beside spirv-val.

mod hostile;
mod messages;
mod rules;
mod tables;

use spirl_emit::assembler::Assembler;
use spirl_spec::Env;
use spirl_validate::{Report, Validator};

/// A valid module of the folder `valid`, whose first line names its environment.
struct Sample {
    env: Env,
    text: String,
}

impl Sample {
    fn named(name: &str) -> Self {
        let path = format!("{}/tests/validate/valid/{name}.spvasm", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(path).unwrap();
        Self { env: text.split_whitespace().nth(1).unwrap().parse().unwrap(), text }
    }

    fn all() -> Vec<Self> {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/validate/valid")).unwrap();
        files.map(|file| Self::named(file.unwrap().path().file_stem().unwrap().to_str().unwrap())).collect()
    }

    #[track_caller]
    fn with(mut self, old: &str, new: &str) -> Self {
        assert!(self.text.contains(old), "the sample has no `{old}`");
        self.text = self.text.replace(old, new);
        self
    }

    #[track_caller]
    fn words(&self) -> Vec<u32> {
        Assembler::new().target_env(self.env).assemble(&self.text).unwrap()
    }

    #[track_caller]
    fn report(&self) -> Report {
        Validator::new().env(self.env).validate(&self.words())
    }

    /// The report, once spirv-val has been found to agree with its verdict.
    #[track_caller]
    fn checked_report(&self) -> Report {
        spirl_testkit::verdict(&self.words(), self.env.name());
        self.report()
    }
}

#[test]
fn the_samples_are_valid_without_warnings() {
    for sample in Sample::all() {
        let report = sample.checked_report();
        assert!(report.is_valid() && report.is_complete() && report.warnings().is_empty(), "{report:?}");
    }
}

#[test]
fn spirv_val_agrees_on_mutants_of_the_samples() {
    if spirl_testkit::recent_tool("spirv-val").is_none() {
        return;
    }
    let (mut invalid, mut missed) = (0, 0);
    for sample in Sample::all() {
        let words = sample.words();
        for seed in 0..60 {
            let (ours, theirs) = spirl_testkit::verdicts_on_mutant(&words, sample.env.name(), seed).unwrap();
            assert!(ours || !theirs, "the valid mutant {seed} is refused, of\n{}", sample.text);
            invalid += usize::from(!theirs);
            missed += usize::from(ours && !theirs);
        }
    }
    assert!(invalid > 400 && missed * 100 <= invalid, "{missed} of {invalid} are accepted");
}
