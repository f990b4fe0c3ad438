//! How to compile a module.

use spirl_ir::{Env, Error, Module, Target};
use spirl_lower::{Hardening, Host, Level, Pass, Pipeline, Specialization};

/// Verifies a module, optimises it, makes it legal for its target, and gives its SPIR-V words.
///
/// The module is left as it was emitted. After an error it may be partly changed.
///
/// ```
/// # use spirl::{Level, Options};
/// let mut module = spirl::text::parse("spirl 1; entry GLCompute @main; func @main() mode LocalSize(1, 1, 1) {}")?;
/// let words = spirl::compile(&mut module, &Options::new().level(Level::Speed))?;
/// assert_eq!(words[0], spirl::spv::MAGIC);
/// # Ok::<(), spirl::Error>(())
/// ```
pub fn compile(module: &mut Module, options: &Options) -> Result<Vec<u32>, Error> {
    options.admit(module)?;
    options.pipeline().run(module)?;
    spirl_emit::emit(module)
}

/// The options of [`compile`]. By default a module is only made legal, for its own target.
///
/// ```
/// use spirl::{Env, Level, Options};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// # let data = b.buffer("data", spirl::Type::U32, spirl::builder::Access::ReadWrite);
/// # b.compute("double", 4, || b.set(data, b.global_id(0), b.mul(b.get(data, b.global_id(0)), 2)));
/// # let mut module = b.finish()?;
///
/// let options = Options::new().level(Level::Size).target_env(Env::VULKAN_1_3).strip_debug(true);
/// let words = spirl::compile(&mut module, &options)?;
/// assert!(!spirl::disassemble(&words)?.contains("OpName"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    level: Level,
    target: Option<Target>,
    passes: Pipeline,
    entry: Option<String>,
    specialization: Specialization,
    hardening: Hardening,
    host: Host,
    infer_non_uniform: bool,
    non_uniform_indices: bool,
    strict_float: bool,
    strip_debug: bool,
    verify_each: bool,
}

impl Options {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// What to optimise for.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Compiles for this environment, in the newest version of SPIR-V that it takes. `None` changes nothing.
    pub fn target_env(self, env: impl Into<Option<Env>>) -> Self {
        Self { target: env.into().map(Target::new).or(self.target), ..self }
    }

    /// As [`Self::target_env`], for an environment narrowed to what some devices have.
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Runs these passes, spirl's or the user's own, before those of the level.
    pub fn passes(self, passes: Pipeline) -> Self {
        Self { passes, ..self }
    }

    /// Keeps only this entry point, and what it uses. Where stages share a name, write `main:Fragment`.
    pub fn entry(self, name: impl Into<String>) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// Sets specialisation constants, and folds what is computed from them.
    pub fn specialize(self, specialization: Specialization) -> Self {
        Self { specialization, ..self }
    }

    /// Gives a meaning to behaviour that SPIR-V leaves undefined.
    pub fn harden(self, hardening: Hardening) -> Self {
        Self { hardening, ..self }
    }

    /// Changes what the host binds and enables, once the module is optimised.
    pub fn host(self, host: Host) -> Self {
        Self { host, ..self }
    }

    /// Places `NonUniform` by analysis in a module that was read, as is always done in one that was built.
    pub fn infer_non_uniform(self, infer_non_uniform: bool) -> Self {
        Self { infer_non_uniform, ..self }
    }

    /// Puts `NonUniform` on a descriptor's index as well as on the descriptor.
    pub fn non_uniform_indices(self, non_uniform_indices: bool) -> Self {
        Self { non_uniform_indices, ..self }
    }

    /// Takes all fast-math permissions from the module, so that no float result changes.
    pub fn strict_float(self, strict_float: bool) -> Self {
        Self { strict_float, ..self }
    }

    /// Drops names, source notes and debug information.
    pub fn strip_debug(self, strip_debug: bool) -> Self {
        Self { strip_debug, ..self }
    }

    /// Runs the verifier after each pass, to find the one that breaks a module.
    pub fn verify_each(self, verify_each: bool) -> Self {
        Self { verify_each, ..self }
    }

    /// All the passes that [`compile`] runs.
    pub fn pipeline(&self) -> Pipeline {
        self.leading_passes()
            .then(self.admitting_passes())
            .then(self.optimizing_passes())
            .then(self.closing_passes())
    }

    /// Gives a module the target, and verifies it.
    #[doc(hidden)]
    pub fn admit(&self, module: &mut Module) -> Result<(), Error> {
        if let Some(target) = &self.target {
            module.retarget(target.clone());
        }
        spirl_lower::mend_retargeted(module)
    }

    pub(crate) fn admitting_passes(&self) -> Pipeline {
        Pipeline::admit(self.level, self.host.pipeline())
    }

    pub(crate) fn optimizing_passes(&self) -> Pipeline {
        Pipeline::optimize(self.level).verify_each(self.verify_each)
    }

    /// The passes that optimise a module again, once its specialisation constants are set.
    pub(crate) fn passes_for_constants(&self) -> Pipeline {
        Pipeline::strip(self.strip_debug, false)
            .then(Pipeline::use_constants(self.level))
            .verify_each(self.verify_each)
    }

    /// The passes that come after those that optimise.
    pub(crate) fn closing_passes(&self) -> Pipeline {
        self.host
            .pipeline()
            .then(Pipeline::legalize())
            .then(Pipeline::mark_non_uniform(self.infer_non_uniform, self.non_uniform_indices))
    }

    /// Only the passes that come before those of the level. They don't make a module fit to emit.
    pub fn leading_passes(&self) -> Pipeline {
        (self.entry.iter().map(Pass::keep_entry))
            .fold(Pipeline::new().verify_each(self.verify_each), Pipeline::push)
            .then(Pipeline::specialize(&self.specialization))
            .then(Pipeline::strip(self.strip_debug, self.strict_float))
            .then(Pipeline::harden(self.hardening))
            .then(self.passes.clone())
    }
}
