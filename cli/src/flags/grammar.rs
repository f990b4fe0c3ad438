//! The flags that add to the built-in grammar.

use std::path::{Path, PathBuf};

use spirl::Error;
use spirl::grammar::Grammar;
use spirl_tasks::Failure;

use crate::files;

#[derive(clap::Args)]
pub struct GrammarFiles {
    /// Also take instructions and enumerants from this grammar, in Khronos's JSON format
    #[arg(long, value_name = "FILE")]
    grammar: Vec<PathBuf>,
    /// Take the extended instruction set imported as NAME from this JSON grammar
    #[arg(long, value_name = "NAME=FILE", value_parser = name_and_file)]
    ext_grammar: Vec<(String, PathBuf)>,
}

impl GrammarFiles {
    pub fn load(&self) -> Result<Grammar, Failure> {
        let mut grammar = Grammar::default();
        for path in &self.grammar {
            with_text(path, |json| grammar.load_json(json))?;
        }
        for (name, path) in &self.ext_grammar {
            with_text(path, |json| grammar.load_ext_set_json(name, json))?;
        }
        Ok(grammar)
    }
}

fn with_text(path: &Path, load: impl FnOnce(&str) -> Result<(), Error>) -> Result<(), Failure> {
    let text = files::read_text(path)?;
    load(&text).map_err(|error| Failure::in_file(error, &files::input_name(path), Some(&text)))
}

fn name_and_file(argument: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) = argument.split_once('=').ok_or("expected the set's import name, `=` and a file")?;
    Ok((name.into(), file.into()))
}
