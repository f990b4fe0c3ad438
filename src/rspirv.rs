//! Conversions from and to the `dr::Module` of rspirv 0.13, by way of words.
//!
//! ```
//! # use spirl::{Level, Options};
//! # fn optimise(theirs: &rspirv::dr::Module) -> Result<rspirv::dr::Module, spirl::Error> {
//! let mut module = spirl::rspirv::read(theirs)?;
//! spirl::rspirv::compile(&mut module, &Options::new().level(Level::Speed))
//! # }
//! ```

use crate::Options;
use ::rspirv::binary::Assemble;
use ::rspirv::dr;
use spirl_ir::{Error, ErrorKind, Module};

/// Reads and verifies a module of rspirv's. An error's word offset counts in its assembled form.
///
/// One without a header has the version that rspirv gives a new one.
pub fn read(module: &dr::Module) -> Result<Module, Error> {
    let mut words = Vec::new();
    if module.header.is_none() {
        let last_id = module.all_inst_iter().filter_map(|instruction| instruction.result_id).max();
        dr::ModuleHeader::new(last_id.unwrap_or(0).saturating_add(1)).assemble_into(&mut words);
    }
    module.assemble_into(&mut words);
    crate::read(&words)
}

/// As [`compile`](crate::compile), to a module of rspirv's.
///
/// It also fails if the module uses something newer than rspirv's grammar.
pub fn compile(module: &mut Module, options: &Options) -> Result<dr::Module, Error> {
    dr::load_words(crate::compile(module, options)?).map_err(|why| {
        Error::new(ErrorKind::Unsupported, format!("rspirv can't hold this module: {why}"))
            .with_help("`spirl::compile` gives its words")
    })
}
