//! A module's text at each step, kept as the lines that the step changed.

use imara_diff::{Algorithm, Diff, InternedInput};
use serde_json::{Value, json};

use super::renamer::Renamer;
use super::values::Values;
use crate::stages::Step;

#[derive(Default)]
pub struct History {
    /// As `Step` of `page/steps.js`.
    steps: Vec<Value>,
    has_times: bool,
    renamer: Renamer,
    pub values: Values,
    /// The text after the last step. It has no indentation, so that code which moves a level is not a change.
    text: String,
}

impl History {
    pub fn new(has_times: bool) -> Self {
        Self { has_times, ..Self::default() }
    }

    pub fn record(&mut self, step: &Step) {
        let mut hunks = Vec::new();
        if step.changed {
            let origins = self.values.origins(step.module);
            let text = self.renamer.rename(&spirl::text::print(step.module), &origins, &mut self.values);
            hunks = changes(&self.text, &text);
            self.text = text;
        }
        let (name, ops) = (step.name, step.module.op_count());
        let ms = self.has_times.then_some(1e3 * step.time.as_secs_f64());
        let replacements = self.values.replacements(step.module, step.replacements);
        self.steps.push(
            json!({ "name": name, "ms": ms, "ops": ops, "hunks": hunks, "replacements": replacements }),
        );
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn steps(&self) -> &[Value] {
        &self.steps
    }
}

/// For each change: the first line of `before` that it replaces, how many it does, and with what.
fn changes(before: &str, after: &str) -> Vec<Value> {
    let (input, lines) = (InternedInput::new(before, after), after.lines().collect::<Vec<_>>());
    // The histogram algorithm takes quadratic time where many lines change here and there.
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let added = |hunk: &imara_diff::Hunk| &lines[hunk.after.start as usize..hunk.after.end as usize];
    diff.hunks().map(|hunk| json!([hunk.before.start, hunk.before.len(), added(&hunk)])).collect()
}
