//! Describes a failure for programs.

use serde_json::{Value, json};
use spirl::Place;

use super::Failure;

pub fn record(failure: &Failure) -> Value {
    let Failure { error, input, .. } = failure;
    let place = error.place().map(|place| match place {
        Place::Text { line, column, length } => {
            json!({ "file": input, "line": line, "column": column, "length": length })
        }
        Place::Source { file, line, column: 0 } => json!({ "file": file, "line": line }),
        Place::Source { file, line, column } => json!({ "file": file, "line": line, "column": column }),
        Place::Word { offset, instruction } => {
            json!({ "file": input, "word": offset, "instruction": instruction })
        }
        Place::Function { name } => json!({ "file": input, "function": name }),
        _ => json!({ "file": input }),
    });
    json!({
        "level": if failure.is_warning() { "warning" } else { "error" },
        "kind": if failure.is_usage() { "usage".into() } else { format!("{:?}", error.kind()).to_lowercase() },
        "message": error.message(),
        "input": input,
        "place": place,
        "notes": error.notes(),
        "help": error.help(),
        "rendered": failure.plain(),
    })
}
