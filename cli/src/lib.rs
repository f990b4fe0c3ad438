//! The `spirl` command. It is a library so that Python's wheel can bring it too.

mod arguments;
mod batch;
mod commands;
mod examples;
mod files;
mod flags;
mod interrupt;
mod messages;
mod stages;
mod stats;
mod terminal;
mod tools;

use std::ffi::OsString;

/// Runs a command line, whose first word is the program's name, and gives the exit status: 0, or 1 for a refused
/// input. On wrong usage it ends the process, with 2.
pub fn main(command_line: Vec<OsString>) -> u8 {
    match arguments::parse(command_line).and_then(|command| command.map_or(Ok(()), commands::Command::run)) {
        Ok(()) => 0,
        Err(failure) => {
            messages::report(&failure);
            1
        }
    }
}
