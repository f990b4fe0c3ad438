//! Changes to what the host binds and enables. No level makes them.

pub mod aggregates;
mod bindings;
mod dimensions;
mod paths;
mod precision;
mod samplers;
mod strip;

use crate::manager::{Changed, Pass, Pipeline};
use aggregates::Split;
use bindings::Move;
use spirl_ir::spv::MemoryModel;
use spirl_ir::{Error, Module};

/// Changes to what the host sees of a module. They are made in the order in which they are asked for.
///
/// ```
/// use spirl::{Host, Options};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// # let data = b.buffer("data", spirl::Type::U32, spirl::builder::Access::ReadWrite);
/// # b.compute("clear", 4, || b.set(data, b.global_id(0), 0));
/// # let mut module = b.finish()?;
///
/// let words = spirl::compile(&mut module, &Options::new().host(Host::new().move_set(0, 2)))?;
/// assert!(spirl::disassemble(&words)?.contains("DescriptorSet 2"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Host {
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
enum Step {
    Remap(Vec<Move>),
    Run(&'static str, fn(&mut Module) -> Result<Changed, Error>),
}

impl Host {
    /// One that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves all descriptors of a set to another. Moves in a row are made at once, so two sets can trade places.
    pub fn move_set(self, from: u32, to: u32) -> Self {
        self.with_move(Move::Set(from, to))
    }

    /// Gives what is at one `(set, binding)` another. It goes before a [move of its set](Self::move_set).
    pub fn move_binding(self, from: (u32, u32), to: (u32, u32)) -> Self {
        self.with_move(Move::Binding(from, to))
    }

    /// Makes a variable of each used element of an array or struct of descriptors, counting from the whole's binding.
    pub fn split_descriptors(self) -> Self {
        self.with("split-descriptors", |module| aggregates::split(module, Split::All))
    }

    /// As [`Self::split_descriptors`], but an array stays unless it holds structs of descriptors.
    pub fn split_descriptor_structs(self) -> Self {
        self.with("split-descriptor-structs", |module| aggregates::split(module, Split::Structs))
    }

    /// Gives each array of arrays of descriptors one dimension, row by row. A Vulkan target always does.
    pub fn flatten_descriptor_arrays(self) -> Self {
        self.with("flatten-descriptor-arrays", dimensions::flatten_arrays)
    }

    /// Makes an image and a sampler of each combined image sampler. Both have its binding.
    pub fn split_samplers(self) -> Self {
        self.with("split-samplers", samplers::split_samplers)
    }

    /// Raises bindings until no entry point uses two variables at one. An image stays, and its sampler moves.
    pub fn resolve_bindings(self) -> Self {
        self.with("resolve-bindings", bindings::resolve_bindings)
    }

    /// Marks all arithmetic on 32-bit floats `RelaxedPrecision`.
    pub fn relax_floats(self) -> Self {
        self.with("relax-floats", precision::relax_floats)
    }

    /// Does float arithmetic that is `RelaxedPrecision` in 16 bits. Memory and interfaces keep their types.
    pub fn relaxed_to_half(self) -> Self {
        self.with("relaxed-to-half", precision::relaxed_to_half)
    }

    /// Drops HLSL's semantics, user types and links to counters.
    pub fn strip_reflection(self) -> Self {
        self.with("strip-reflection", strip::strip_reflection)
    }

    /// As [`Self::strip_reflection`], and drops all non-semantic instructions, printf among them.
    pub fn strip_non_semantic(self) -> Self {
        self.strip_reflection().with("strip-non-semantic", strip::strip_non_semantic)
    }

    /// Moves from GLSL's memory model to Vulkan's, with the operands that keep the meaning.
    pub fn upgrade_memory_model(self) -> Self {
        self.with("upgrade-memory-model", |module| {
            let moves = module.memory_model() == MemoryModel::GLSL450;
            if moves {
                spirl_builder::adopt_vulkan_memory_model(module);
            }
            Ok(moves)
        })
    }

    /// These changes as passes. They belong after those that optimise, which make indices constant.
    pub fn pipeline(&self) -> Pipeline {
        let passes = self.steps.iter().cloned().map(|step| match step {
            Step::Remap(moves) => {
                Pass::module("move-bindings", move |module| bindings::remap(module, &moves))
            }
            Step::Run(name, action) => Pass::module(name, action),
        });
        // A pass of spirl's own comes first, so that all get structured form.
        passes.fold(Pipeline::new(), |all, pass| all.push(structurize()).push(pass))
    }

    fn with(mut self, name: &'static str, action: fn(&mut Module) -> Result<Changed, Error>) -> Self {
        self.steps.push(Step::Run(name, action));
        self
    }

    fn with_move(mut self, next: Move) -> Self {
        match self.steps.last_mut() {
            Some(Step::Remap(moves)) => moves.push(next),
            _ => self.steps.push(Step::Remap(vec![next])),
        }
        self
    }
}

fn structurize() -> Pass {
    Pass::named("structurize").expect("spirl has this pass")
}
