//! `spirl ops`

use std::fmt::Write;
use std::path::Path;

use spirl::ops::{OpKind, Permutation, reference};
use spirl::{Error, ErrorKind};
use spirl_tasks::Failure;

use crate::files::write;

#[derive(clap::Args)]
pub struct Arguments {
    /// An op, such as fclamp or OpIAdd, whose overloads to show [default: list all ops]
    name: Option<String>,
    /// List each concrete signature on a line, with its hash and its stages
    #[arg(long)]
    permutations: bool,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let kind = arguments.name.as_deref().map(find).transpose()?;
    let kinds = || OpKind::rows().filter(|&row| kind.is_none_or(|kind| kind == row));
    let mut text = String::new();
    if arguments.permutations {
        let all: Vec<_> = kinds().flat_map(OpKind::permutations).collect();
        Permutation::check_hashes(&all)?;
        all.iter().for_each(|it| _ = writeln!(text, "{} {it} in {}", it.hash(), it.stages()));
    } else if let Some(kind) = kind {
        text = reference::entry(kind);
    } else {
        for kind in kinds() {
            _ = writeln!(text, "{:<32} {:<40} {}", kind.name(), reference::instruction(kind), kind.effects());
        }
    }
    write(Path::new("-"), text.as_bytes())
}

fn find(name: &str) -> Result<OpKind, Error> {
    let refusal = |message| Error::new(ErrorKind::Misuse, message);
    match OpKind::from_name(name) {
        Some(kind) if kind.has_row() => Ok(kind),
        Some(kind) if kind.is_control() => {
            Err(refusal(format!("`{name}` is control flow, and has no overloads")))
        }
        Some(_) => Err(refusal(format!("`{name}` has no row in the op table")).with_note(
            "it is held as a generic op, checked against the grammar, with the most cautious effects",
        )),
        None => {
            Err(refusal(format!("there is no op `{name}`"))
                .suggesting(name, OpKind::rows().map(OpKind::name)))
        }
    }
}
