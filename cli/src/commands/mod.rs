//! The subcommands, a file each.

mod assemble;
mod check;
mod compile;
mod completions;
mod disassemble;
mod link;
mod ops;
mod pipeline;
mod print;
mod reduce;
mod reflect;
mod run;
mod validate;
mod view;

use spirl_tasks::Failure;

// A process builds the flags of only the command that it runs.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Optimise a module and write it as a SPIR-V binary
    Compile(compile::Arguments),
    /// Optimise a module, with the flags of spirv-opt
    Opt(crate::tools::Arguments),
    /// Compile the stages of a graphics pipeline together
    Pipeline(pipeline::Arguments),
    /// Print a module as IR text
    Print(print::Arguments),
    /// Say whether a module compiles, and write nothing
    Check(check::Arguments),
    /// Say whether SPIR-V is valid, as spirv-val does
    Val(validate::Arguments),
    /// Make a web page that shows what each pass does to a module
    View(view::Arguments),
    /// Run a compute kernel, on Vulkan, OpenCL or the interpreter
    Run(Box<run::Arguments>),
    /// Join modules by their imports and exports
    Link(link::Arguments),
    /// Describe a module's entry points, bindings and layouts as JSON
    Reflect(reflect::Arguments),
    /// Shrink a module for as long as a command's test holds of it
    Reduce(reduce::Arguments),
    /// Assemble SPIR-V text into a binary
    As(assemble::Arguments),
    /// List the ops, one op's overloads, or their permutations
    Ops(ops::Arguments),
    /// Print a SPIR-V binary as assembly
    Dis(disassemble::Arguments),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Arguments),
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Compile(arguments) => compile::run(arguments),
            Self::Opt(arguments) => crate::tools::opt(arguments),
            Self::Pipeline(arguments) => pipeline::run(arguments),
            Self::Print(arguments) => print::run(arguments),
            Self::Check(arguments) => check::run(arguments),
            Self::Val(arguments) => validate::run(arguments),
            Self::View(arguments) => view::run(arguments),
            Self::Completions(arguments) => completions::run(arguments),
            Self::Run(arguments) => run::run(*arguments),
            Self::Link(arguments) => link::run(arguments),
            Self::Reflect(arguments) => reflect::run(arguments),
            Self::Reduce(arguments) => reduce::run(arguments),
            Self::As(arguments) => assemble::run(arguments),
            Self::Ops(arguments) => ops::run(arguments),
            Self::Dis(arguments) => disassemble::run(arguments),
        }
    }
}
