//! The pass manager: a [`Pipeline`] is a list of passes, spirl's or a user's, run in order.

mod analyses;
mod context;
mod facts;
mod judged;
mod pass;
mod reducers;

pub(crate) use analyses::{Analyses, tidy};
pub use context::FuncContext;
pub(crate) use facts::{Facts, POINTER_MOVES};
pub(crate) use judged::Judged;
pub(crate) use pass::{BuiltInPass, Keeps};
pub use pass::{Changed, Pass};
pub(crate) use reducers::Reducers;

use pass::{Action, Closure, Kind};
use spirl_ir::structure::structurize;
use spirl_ir::{Def, Error, Function, Identity, Module, Value, verify};
use std::time::{Duration, Instant};

/// Passes to run in order.
///
/// ```
/// use spirl::pass::Pipeline;
///
/// let mut module = spirl::text::parse("spirl 1; func @f() -> u32 { %x = iadd 2, 3; return %x }")?;
/// Pipeline::parse("fold, dce")?.run(&mut module)?;
/// assert!(spirl::text::print(&module).contains("return 5"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    passes: Vec<Pass>,
    verifies_each: bool,
}

/// What one pass of a pipeline did.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassReport<'a> {
    /// The pass's name.
    pub name: &'a str,
    /// How long it took.
    pub time: Duration,
    /// Whether it changed anything.
    pub changed: bool,
    /// The values that it replaced, each with what stands for it now. See [`Identity`].
    pub replacements: &'a [(Identity, Replacement)],
}

impl Pipeline {
    /// A pipeline without passes.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn of(passes: impl IntoIterator<Item = Pass>) -> Self {
        Self { passes: passes.into_iter().collect(), verifies_each: false }
    }

    /// The passes, in order.
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// The pipeline with one more pass at its end.
    pub fn push(mut self, pass: Pass) -> Self {
        self.passes.push(pass);
        self
    }

    /// This pipeline followed by another.
    pub fn then(mut self, mut next: Self) -> Self {
        if self.passes.is_empty() {
            self.passes = next.passes;
        } else {
            self.passes.append(&mut next.passes);
        }
        self.verifies_each |= next.verifies_each;
        self
    }

    /// The pipeline without any pass of this one's name, alone or in a phase.
    pub fn skip(mut self, skipped: &Pass) -> Self {
        self.passes = self.passes.into_iter().filter_map(|pass| pass.without(skipped)).collect();
        self
    }

    /// Sets whether the module is verified after each pass. It always is after a user's pass that changed it.
    pub fn verify_each(self, verifies_each: bool) -> Self {
        Self { verifies_each, ..self }
    }

    /// Runs the passes on a module that verifies.
    pub fn run(&self, module: &mut Module) -> Result<(), Error> {
        let mut run = Run::default();
        self.passes.iter().try_for_each(|pass| run.pass(pass, module, self.verifies_each).map(drop))
    }

    /// As [`Self::run`], calling `observe` after each pass.
    pub fn run_observed(
        &self,
        module: &mut Module,
        mut observe: impl FnMut(&PassReport, &Module),
    ) -> Result<(), Error> {
        let (mut run, mut reported) = (Run::default(), rustc_hash::FxHashSet::default());
        module.identify_values();
        for pass in &self.passes {
            let start = Instant::now();
            let changed = run.pass(pass, module, self.verifies_each)?;
            let (time, mut replacements) = (start.elapsed(), Vec::new());
            if changed {
                module.identify_values();
                replacements.extend(module.funcs().iter().flat_map(|&func| replaced_in(&module[func])));
                // What is replaced in place stays in its arena, where later passes would find it again.
                replacements.retain(|&pair| reported.insert(pair));
            }
            observe(&PassReport { name: pass.name(), time, changed, replacements: &replacements }, module);
        }
        Ok(())
    }
}

/// What stands for a value that a pass has replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Replacement {
    /// The values of functions that have this identity.
    Local(Identity),
    /// A module-level value, such as a constant.
    Global(Value),
}

fn replaced_in(func: &Function) -> impl Iterator<Item = (Identity, Replacement)> {
    func.values().filter_map(|data| {
        let Def::Alias(new) = data.def() else { return None };
        let new = func.resolve(new);
        let new = if new.is_global() {
            Replacement::Global(new)
        } else {
            Replacement::Local(func[new].identity()?)
        };
        Some((data.identity()?, new))
    })
}

/// What is remembered from one pass to the next.
#[derive(Default)]
struct Run {
    analyses: Analyses,
    is_structured: bool,
}

impl Run {
    #[inline]
    fn pass(&mut self, pass: &Pass, module: &mut Module, verifies: bool) -> Result<Changed, Error> {
        let (changed, verifies) = match &pass.0 {
            &Kind::BuiltIn(own, reducers) => {
                let structurized = !self.is_structured && self.structurize(module);
                (self.built_in(own, reducers, module)? || structurized, verifies)
            }
            Kind::Closure(closure) => (self.closure(closure, module)?, true),
        };
        if changed && verifies {
            verify(module)
                .map_err(|error| error.with_note(format!("the pass `{}` left it so", pass.name())))?;
        }
        Ok(changed)
    }

    fn structurize(&mut self, module: &mut Module) -> Changed {
        let mut changed = false;
        for index in 0..module.funcs().len() {
            let id = module.funcs()[index];
            if module[id].has_free_form() {
                let (func, cx) = module.edit(id);
                changed |= structurize(func, cx);
                self.analyses.note_change(func, id);
            }
        }
        self.is_structured = true;
        changed
    }

    #[inline]
    fn built_in(
        &mut self,
        pass: &'static BuiltInPass,
        reducers: Reducers,
        module: &mut Module,
    ) -> Result<Changed, Error> {
        if pass.kinds.is_some_and(|kinds| !module.may_have(kinds)) {
            return Ok(false);
        }
        let analyses = &mut self.analyses;
        let changed = match pass.action {
            Action::Function(step) => {
                let has_work =
                    |func: &Function| pass.kinds.is_none_or(|kinds| func.kinds().intersects(kinds));
                return Ok(each_function(module, |module, id| {
                    has_work(&module[id]) && analyses.run_pass_on(module, id, pass, step)
                }));
            }
            Action::Module(action) => action(module)?,
            Action::Analysed(action) => action(module, analyses)?,
            Action::Phase(action) => action(module, analyses, reducers),
        };
        if changed {
            analyses.note_module_change(module, pass.keeps);
            // What a user's op is lowered to may be free form.
            self.is_structured &= pass.keeps != Keeps::Nothing;
        }
        Ok(changed)
    }

    fn closure(&mut self, closure: &Closure, module: &mut Module) -> Result<Changed, Error> {
        let analyses = &mut self.analyses;
        let changed = match closure {
            Closure::Function(_, step) => {
                analyses.weigh_calls(module);
                each_function(module, |module, id| analyses.run_on(module, id, step))
            }
            Closure::Module(_, action) => action(module)?,
        };
        if changed {
            analyses.note_module_change(module, Keeps::Nothing);
            self.is_structured = false;
        }
        Ok(changed)
    }
}

/// Visits the functions that have code.
pub(crate) fn each_function(
    module: &mut Module,
    mut visit: impl FnMut(&mut Module, spirl_ir::Func) -> Changed,
) -> Changed {
    let mut changed = false;
    for index in 0..module.funcs().len() {
        let id = module.funcs()[index];
        changed |= !module[id].is_declaration() && visit(module, id);
    }
    changed
}
