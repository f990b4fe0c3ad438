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
use rustc_hash::FxHashSet;
use spirl_ir::analysis::fold_constants;
use spirl_ir::layout::{Judge, Laxity, Sizes, laid_out_blocks};
use spirl_ir::{Context, Env, Error, ErrorKind, Module, Type, TypeKind};

pub fn refuse_relaxed_layouts(module: &mut Module) -> Result<(), Error> {
    if module.target().is_none() || module.env != Env::VULKAN_1_0 {
        return Ok(());
    }
    let defaults = fold_constants(&mut module.cx, |_| true);
    let cx = &module.cx;
    let mut sizes = Sizes::new(cx, &defaults);
    let mut judge = Judge::new(cx, &mut sizes);
    let relaxed = laid_out_blocks(cx).find(|&(storage, ty)| judge.laxity(storage, ty) == Laxity::Relaxed);
    let Some((_, block)) = relaxed else { return Ok(()) };
    let message = misaligned_vector(cx, &mut sizes, block).expect("only vectors have relaxed rules");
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

/// Describes a member within `block` that is a vector, and is not aligned as one.
fn misaligned_vector(cx: &Context, sizes: &mut Sizes, block: Type) -> Option<String> {
    let (mut pending, mut seen) = (vec![block], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        let TypeKind::Struct { members } = cx.type_kind(ty) else {
            pending.extend(cx.part_type(ty, 0));
            continue;
        };
        for (index, member) in members.iter().enumerate() {
            let (offset, align) = (member.offset.map_or(0, u64::from), sizes.of(member.ty).align);
            if cx.lanes(member.ty).1 > 1 && !offset.is_multiple_of(align) {
                let name = member.name.map_or(index.to_string(), |name| format!("`{}`", cx.name(name)));
                let [holder, vector] = [ty, member.ty].map(|ty| cx.type_name(ty));
                return Some(format!(
                    "member {name} of `{holder}` is at byte {offset}, and Vulkan 1.0 aligns a `{vector}` to {align}"
                ));
            }
            pending.extend(seen.insert(member.ty).then_some(member.ty));
        }
    }
    None
}
