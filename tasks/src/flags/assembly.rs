//! The options of the assembler and the disassembler.

use spirl::{Assembler, Disassembler, Env, Input};

use crate::{Failure, Source};

#[derive(clap::Args)]
pub struct AssembleFlags {
    /// Write the SPIR-V version of this environment, such as vulkan1.2 or spv1.3
    /// [default: that of a leading "; Version:" comment, or 1.6]
    #[arg(long, value_name = "ENV")]
    target_env: Option<Env>,
    /// Make %7 the id 7, and number named ids in the gaps
    #[arg(long)]
    preserve_numeric_ids: bool,
}

impl AssembleFlags {
    /// `assembler` has what only the command line sets.
    pub fn assemble(&self, source: &Source, assembler: Assembler) -> Result<Vec<u32>, Failure> {
        let Input::Assembly(text) = &source.input else { return Err(source.is_not("SPIR-V assembly")) };
        let assembler = assembler.target_env(self.target_env).preserve_numeric_ids(self.preserve_numeric_ids);
        assembler.assemble(text).map_err(|error| source.blame(error))
    }
}

#[derive(clap::Args)]
pub struct DisassembleFlags {
    /// Print ids as numbers, without friendly names
    #[arg(long)]
    raw_id: bool,
    /// Leave out the comments that show the header
    #[arg(long)]
    no_header: bool,
    /// Don't line up the opcodes
    #[arg(long)]
    no_indent: bool,
    /// Show where each instruction is, in words, as errors do
    #[arg(long)]
    word_offsets: bool,
    /// Print what the grammar can't explain as OpUnknown, and go on; implies --raw-id
    #[arg(long)]
    handle_unknown_opcodes: bool,
}

impl DisassembleFlags {
    /// `disassembler` has what only the command line sets.
    pub fn disassemble(&self, source: &Source, disassembler: Disassembler) -> Result<String, Failure> {
        let Input::Binary(words) = &source.input else { return Err(source.is_not("a SPIR-V binary")) };
        let disassembler = disassembler
            .raw_ids(self.raw_id)
            .header(!self.no_header)
            .indent(!self.no_indent)
            .word_offsets(self.word_offsets)
            .keep_unknown(self.handle_unknown_opcodes);
        disassembler.disassemble(words).map_err(|error| source.blame(error))
    }
}
