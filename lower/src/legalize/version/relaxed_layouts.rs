//! Refuses to take a module to Vulkan 1.0 whose buffers need the relaxed layout of Vulkan 1.1.
//!
//! ```text
//! struct { f32 offset 0, vec3<f32> offset 4 }
//! ```
//!
//! Offsets are the host's, so no pass can move a member. A module that is compiled without a target has
//! not moved, and may be meant for `VK_KHR_relaxed_block_layout`. A layout that needs a feature of the
//! device in every version is left to reflection.

use crate::support::{error_at_use, unsupported};
use spirl_ir::analysis::fold_constants;
use spirl_ir::layout::{Judge, RequiredLayout, Sizes, laid_out_blocks};
use spirl_ir::rules::layout::{Flaw, Misplaced};
use spirl_ir::{Context, Env, Error, ErrorKind, Module, Target, Type, TypeKind, target::BlockLayout};

pub fn refuse_relaxed_layouts(module: &mut Module) -> Result<(), Error> {
    let is_listed = |target: &Target| target.layouts.is_some() && target.allows_layout(BlockLayout::Relaxed);
    if module.env != Env::VULKAN_1_0 || module.target().is_none_or(is_listed) {
        return Ok(());
    }
    let defaults = fold_constants(&mut module.cx, |_| true);
    let cx = &module.cx;
    let sizes = Sizes::new(cx, &defaults);
    let mut judge = Judge::new(cx, &sizes);
    let relaxed = laid_out_blocks(cx)
        .find(|&(storage, ty)| judge.required_layout(storage, ty) == RequiredLayout::Relaxed);
    let Some((storage, block)) = relaxed else { return Ok(()) };
    let message = judge
        .strict_fault(storage, block)
        .and_then(|it| describe(cx, it))
        .expect("only vectors have relaxed rules");
    let holds_it =
        |&value: &_| cx.as_pointer(cx.global(value).ty).is_some_and(|it| cx.one_descriptor(it.1) == block);
    let error = match cx.declared().find(holds_it) {
        Some(variable) => error_at_use(module, variable, ErrorKind::Unsupported, message),
        None => unsupported(message),
    };
    Err(error
        .with_note("that takes the relaxed block layout, which came with Vulkan 1.1")
        .with_help("move the member, in the host's code too, or compile for vulkan1.1"))
}

fn describe(cx: &Context, Misplaced { ty, member, flaw }: Misplaced<Type>) -> Option<String> {
    let (TypeKind::Struct { members }, Flaw::Misaligned { offset, alignment }) = (cx.type_kind(ty), flaw)
    else {
        return None;
    };
    let name =
        members[member as usize].name.map_or(member.to_string(), |name| format!("`{}`", cx.name(name)));
    let [holder, vector] = [ty, members[member as usize].ty].map(|ty| cx.type_name(ty));
    Some(format!(
        "member {name} of `{holder}` is at byte {offset}, and Vulkan 1.0 aligns a `{vector}` to {alignment}"
    ))
}
