//! A GPU compiler middle-end: any control flow in, small valid SPIR-V out.
//!
//! Get a [`Module`], then [`compile`] it:
//!
//! ```no_run
//! use spirl::{Level, Options};
//!
//! let mut module = spirl::load(&std::fs::read("blur.spv")?)?;
//! let words = spirl::compile(&mut module, &Options::new().level(Level::Speed))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | make a module in code | [`builder`] |
//! | read one from a file's bytes, or from words | [`load`], [`read`] |
//! | learn whether SPIR-V is valid | `validate` |
//! | print and parse the IR's text form | [`text`] |
//! | optimise, legalise and emit | [`compile`], [`Options`] |
//! | set constants, join modules, or define what is undefined | [`Specialization`], [`Linker`], [`Hardening`] |
//! | compile a graphics pipeline as one, or change bindings | [`compile_stages`], [`Host`] |
//! | learn its bindings and layouts, or what may diverge | [`reflect()`], [`divergence_warnings`] |
//! | look at a module, or change it | [`ir`], [`ops`], [`verify`] |
//! | choose passes, or write one | [`pass`] |
//! | shrink one that shows a fault | [`reduce`] |
//! | work on SPIR-V without the IR | [`assemble`], [`disassemble`], [`writer`], [`grammar`], [`spv`] |
//!
//! The feature `rspirv`, on by default, adds conversions from and to that crate's modules. The feature
//! `run` adds running kernels, and `grammar-json` loading grammars at run time.
//!
//! What this documentation shows is stable. The crates `spirl-*` behind it are not, nor is what it hides.

#![warn(missing_docs)]

mod input;
mod load;
mod options;
mod reduce;
pub mod reflect;
#[cfg(feature = "rspirv")]
pub mod rspirv;
mod stages;
#[cfg(feature = "validate")]
pub mod validate;
mod variants;

pub use input::{Input, decode_text};
pub use load::{load, read};
pub use options::{Options, compile};
pub use reduce::reduce;
pub use reflect::reflect;
#[doc(inline)]
pub use spirl_builder as builder;
pub use spirl_emit::assembler::{Assembler, assemble};
pub use spirl_ir::verify::verify;
pub use spirl_ir::{Api, Env, Error, ErrorKind, Func, Module, Place, Type, Value, spv};
pub use spirl_ir::{Limits, Target, Workaround, target::BlockLayout};
pub use spirl_lower::{Bounds, Hardening, Host, Level, Linker, Specialization, divergence_warnings};
pub use spirl_lower::{KernelArgument, kernel_arguments};
pub use spirl_read::disassembler::{Disassembler, disassemble};
#[doc(inline)]
pub use spirl_text as text;
pub use stages::compile_stages;
pub use variants::Variants;

/// What a [`Module`] is made of, and the two ways to rewrite it: [`Cursor`](ir::Cursor) and [`Transform`](ir::Transform).
pub mod ir {
    pub use spirl_builder::rewrite::{Cursor, Transform};
    pub use spirl_ir::{
        At, Attribute, Block, BlockData, Body, BodyData, Case, Context, Decorations, Def, Edge, EntryPoint,
        Event, Flags, Function, Global, GlobalKind, Identity, ImageType, List, ListIter, Literals, Location,
        Member, Name, Op, OpData, OpKind, Operands, Port, Provenance, SourceNote, Transfer, TypeData,
        TypeKind, ValueData, ValueMap, Walk, analysis,
    };
    #[doc(hidden)]
    pub use spirl_ir::{Contents, Line, LocationData};
    pub use spirl_lower::{Uniform, Uniformity};
}

/// The kinds of op, the table that says what is known of each, and users' own ops.
pub mod ops {
    pub use spirl_builder::rewrite::CustomOp;
    pub use spirl_ir::ops::*;
}

/// Passes and pipelines. [`compile`] is [`verify`], then a [`Pipeline`](pass::Pipeline), then [`emit`](pass::emit).
pub mod pass {
    pub use spirl_emit::emit;
    pub use spirl_lower::{Changed, FuncContext, Pass, PassReport, Pipeline, Replacement};
}

/// The grammar of SPIR-V: every instruction with its operands, and what each needs of a module.
pub mod grammar {
    pub use spirl_ir::grammar::{
        Category, Class, Enumerant, Enumerated, ExtSet, Grammar, Instruction, Operand, OperandKind,
        OperandWalk, Quantifier, Requirements, UnknownEnumerant, decode_string, encode_string, ext_set,
        ext_sets, instruction, instruction_named, instructions,
    };
}

#[cfg(feature = "run")]
#[doc(inline)]
pub use spirl_run as run;

pub use spirl_emit::writer;

#[cfg(doctest)]
#[doc = include_str!("../docs/assembly.md")]
struct AssemblyPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/builder.md")]
struct BuilderPage;

#[cfg(all(doctest, feature = "run"))]
#[doc = include_str!("../docs/running.md")]
struct RunningPage;

#[cfg(all(doctest, feature = "rspirv"))]
#[doc = include_str!("../docs/from-rspirv.md")]
struct FromRspirvPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/from-spirv-opt.md")]
struct FromSpirvOptPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/legalisation.md")]
struct LegalisationPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/linking.md")]
struct LinkingPage;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/extending.md")]
struct ExtendingPage;

#[cfg(all(doctest, feature = "validate"))]
#[doc = include_str!("../docs/validation.md")]
struct ValidationPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/targets.md")]
struct TargetsPage;
