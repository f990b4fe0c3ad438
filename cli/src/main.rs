//! The `spirl` command. Exits with 0, with 1 for a refused input, or with 2 for wrong usage.

mod arguments;
mod batch;
mod commands;
mod examples;
mod failure;
mod files;
mod flags;
mod interrupt;
mod stages;
mod stats;
mod terminal;
mod tools;

use std::process::ExitCode;

fn main() -> ExitCode {
    match arguments::parse().and_then(|command| command.map_or(Ok(()), commands::Command::run)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            ExitCode::FAILURE
        }
    }
}
