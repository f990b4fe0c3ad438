//! A shader that is prepared once, for many sets of specialisation constants.

use spirl::Specialization;

use crate::flags::PrepareFlags;
use crate::{Failure, Source};

/// [`spirl::Variants`], with the input that its errors quote.
pub struct Variants {
    source: Source,
    prepared: spirl::Variants,
}

impl Variants {
    pub fn new(source: Source, PrepareFlags { passes, selection }: &PrepareFlags) -> Result<Self, Failure> {
        let module = passes.target.load(&source.input).map_err(|error| source.blame(error))?;
        let prepared = spirl::Variants::new(module, &passes.options(selection));
        Ok(Self { prepared: prepared.map_err(|error| source.blame_op(error))?, source })
    }

    pub fn compile(&self, constants: &Specialization) -> Result<Vec<u32>, Failure> {
        self.prepared.compile(constants).map_err(|error| self.source.blame_op(error))
    }
}
