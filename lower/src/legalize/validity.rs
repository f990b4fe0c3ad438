//! Refuses a module whose SPIR-V would break a rule of its target, unless the fault has a mend.
//!
//! The rules are those that the validator applies. They are held against what legalisation leaves, so they need
//! know nothing of what it converts.

use crate::Changed;
use crate::cleanup::strip_debug::drop_debug_information;
use crate::manager::{Analyses, Judged};
use crate::support::erase_variables;
use spirl_ir::judge::{Finding, Mend, judge, judge_entry_points};
use spirl_ir::{Attribute, Error, Module};

/// A mend can uncover another fault of the same thing, and nothing has this many.
const MAX_ROUNDS: usize = 8;

pub fn check_validity(module: &mut Module, analyses: &mut Analyses) -> Result<Changed, Finding> {
    if analyses.judged.take().is_some_and(|judged| judged.covers(module)) {
        return Ok(false);
    }
    let mut round = 0;
    while let Err(finding) = judge(module) {
        let cx = &module.cx;
        let may_drop = || module.is_kernel() && cx.declared().any(|it| cx.is_debug_information(it));
        if finding.mends.is_empty() && !may_drop() || round == MAX_ROUNDS {
            return Err(finding);
        } else if finding.mends.is_empty() {
            // llvm-spirv breaks the rules of debug information in most kernels. Their names and lines stay.
            drop_debug_information(module);
        }
        mend(module, &finding.mends);
        round += 1;
    }
    Ok(round > 0)
}

/// Checks the entry points alone, for a pipeline that is not yet to be emitted.
pub fn check_modes(module: &mut Module) -> Result<Changed, Error> {
    judge_entry_points(module).err().filter(|it| it.mends.is_empty()).map_or(Ok(false), |it| Err(it.error))
}

/// Whether a module passes as it is. If so, [`check_validity`] has nothing to do unless its declarations change.
pub fn is_valid_already(module: &Module, analyses: &mut Analyses) -> bool {
    let is_valid = judge(module).is_ok();
    analyses.judged = (is_valid && !module.cx.has_custom_ops()).then(|| Judged::new(module));
    is_valid
}

fn mend(module: &mut Module, mends: &[Mend]) {
    let mut erased = Vec::new();
    for &mend in mends {
        match mend {
            Mend::Decorate(variable, kind) => {
                let cx = &mut module.cx;
                cx.declared_mut(variable).decorations =
                    cx.with_decoration(cx.global(variable).decorations, Attribute::new(kind, &[]));
            }
            Mend::Erase(variable) => erased.push(variable),
            Mend::AddMode(func, kind) => {
                module[func].modes_mut().push(Attribute::new(kind, &[]));
                merge_modes(module, func);
            }
            Mend::MergeModes(func) => merge_modes(module, func),
        }
    }
    if !erased.is_empty() {
        erase_variables(module, erased);
    }
}

fn merge_modes(module: &mut Module, func: spirl_ir::Func) {
    let mut seen = rustc_hash::FxHashSet::default();
    module[func].modes_mut().retain(|mode| seen.insert(mode.clone()));
}
