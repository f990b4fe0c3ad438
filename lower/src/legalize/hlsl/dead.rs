//! Forgives what a target forbids, where it is in code that turns out dead.
//!
//! Front ends count on an optimiser to remove such code. So a module that was read is refused only once it has been
//! [flattened](super::flatten), at every level alike.

use super::flatten;
use crate::Changed;
use crate::legalize::pointers::legalize_pointers;
use spirl_ir::rules::Models;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Env, Error, KindSet, Module, Provenance, Role, ops};

/// Runs a pass that follows `legalize-pointers`, and leaves a sound module where it refuses.
#[inline]
pub fn unless_dead(
    module: &mut Module,
    pass: fn(&mut Module) -> Result<Changed, Error>,
) -> Result<Changed, Error> {
    pass(module).or_else(|refusal| {
        try_flattened(module, refusal, |module| legalize_pointers(module).and_then(|_| pass(module)))
    })
}

/// Gives the first `refusal` if `again` fails too, since that has the user's functions and names.
#[cold]
pub fn try_flattened(
    module: &mut Module,
    refusal: Error,
    again: impl FnOnce(&mut Module) -> Result<Changed, Error>,
) -> Result<Changed, Error> {
    if module.provenance() != Provenance::Read {
        return Err(refusal);
    }
    remove_dead_code(module).and_then(|()| again(module)).map(|_| true).map_err(|_| refusal)
}

pub(super) fn remove_dead_code(module: &mut Module) -> Result<(), Error> {
    flatten::inline_all(module)?;
    flatten::simplify(module, |_, _| None)
}

/// Whether a stage without workgroups has a barrier or memory of one, which only Vulkan forbids.
pub(super) fn lacks_its_workgroup(module: &mut Module) -> bool {
    const BARRIERS: KindSet = KindSet::with_role(Role::BARRIER);
    let cx = &module.cx;
    let is_shared = |value| cx.storage_class(cx.global(value).ty) == Some(StorageClass::Workgroup);
    if module.entry_points.iter().all(|entry| Models::of(entry.model).intersects(Models::WORKGROUPS))
        || !module.may_have(&BARRIERS) && !cx.declared().any(is_shared)
    {
        return false;
    }
    let own = std::mem::replace(&mut module.env, Env::VULKAN_1_4);
    let is_refused = ops::check_legality(module).is_err();
    module.env = own;
    is_refused
}
