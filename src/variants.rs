//! One shader, compiled for many sets of specialisation constants.

use crate::Options;
use spirl_ir::{Error, GlobalKind, Module, Value};
use spirl_lower::{Pipeline, Specialization};
use std::collections::HashMap;

/// A module that has been optimised as far as it can be with its specialisation constants open.
///
/// Threads can share it. Each variant is valid, and computes what [`compile`](crate::compile) would give
/// for the same constants.
///
/// ```
/// use spirl::{Level, Options, Specialization, Variants};
///
/// let module = spirl::text::parse(
///     "spirl 1; entry GLCompute @main
///     spec @width: u32 [SpecId(0)] = 1
///     func @main() mode LocalSizeId(@width, 1, 1) {}",
/// )?;
/// let variants = Variants::new(module, &Options::new().level(Level::Speed))?;
/// let words = variants.compile(&Specialization::new().set("width", 64))?;
/// assert!(spirl::disassemble(&words)?.contains("64"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Variants {
    prepared: Module,
    finishing: Pipeline,
}

impl Variants {
    /// Does all the work that the variants share. Whether a variant is valid for the target, which may
    /// depend on its constants, is found only by [`Self::compile`].
    pub fn new(mut module: Module, options: &Options) -> Result<Self, Error> {
        options.admit(&mut module)?;
        let names: HashMap<Value, _> = constants(&module).map(|it| (it, module.cx.global(it).name)).collect();
        options.leading_passes().then(options.optimizing_passes()).run(&mut module)?;
        // The constants are set by their names, so those are stripped from each variant.
        for constant in constants(&module).collect::<Vec<_>>() {
            let name = &mut module.cx.declared_mut(constant).name;
            *name = name.or(names.get(&constant).copied().flatten());
        }
        Ok(Self {
            prepared: module,
            finishing: options.passes_for_constants().then(options.closing_passes()),
        })
    }

    /// The SPIR-V words of the variant with these constants.
    pub fn compile(&self, constants: &Specialization) -> Result<Vec<u32>, Error> {
        let mut module = self.prepared.clone();
        Pipeline::specialize(constants).run(&mut module)?;
        self.finishing.run(&mut module)?;
        spirl_emit::emit(&module)
    }
}

fn constants(module: &Module) -> impl Iterator<Item = Value> {
    module.cx.declared().filter(|&value| matches!(module.cx.global(value).kind, GlobalKind::Spec(_)))
}
