//! Rewrites the ops that the module's version does not have yet, and drops the hints that it lacks.
//!
//! ```text
//! select %bool, %vec, %vec       =>   select (construct %bool, …), %vec, %vec
//! select %bool, %struct, %struct =>   if %bool { exit … } else { exit … }
//! ```
//!
//! What has no older form is left, and the emitter refuses it at the op.

use super::copy_logical::copy_logical;
use crate::Changed;
use crate::support::{Synth, expand_where, first_mask_length, load_and_store};
use spirl_ir::grammar::{OperandKind, mask_bits};
use spirl_ir::spv::{ImageOperands, Version};
use spirl_ir::{
    At, Context, Error, Function, KindSet, Literals, Module, OpData, OpKind, Role, Type, TypeKind, Value,
};

pub fn legalize_version(module: &mut Module) -> Result<Changed, Error> {
    let version = module.version();
    if version >= Version::V1_6 {
        return Ok(false);
    }
    const BELOW_1_6: KindSet =
        KindSet::with_role(Role::IMAGE).or(KindSet::of(&[OpKind::TerminateInvocation]));
    const BELOW_1_5: KindSet =
        BELOW_1_6.or(KindSet::of(&[OpKind::GroupNonUniformBroadcast, OpKind::GroupNonUniformQuadBroadcast]));
    const BELOW_1_4: KindSet =
        BELOW_1_5.or(KindSet::of(&[OpKind::Select, OpKind::CopyLogical, OpKind::CopyMemory, OpKind::Loop]));
    let is_old = version < Version::V1_4;
    let kinds = if is_old {
        &BELOW_1_4
    } else if version < Version::V1_5 {
        &BELOW_1_5
    } else {
        &BELOW_1_6
    };
    let terminates = module.extensions().iter().any(|name| name == "SPV_KHR_terminate_invocation");
    let is_suspect = |cx: &Context, func: &Function, op: &OpData| {
        let newer = ImageOperands::Nontemporal | ImageOperands::SignExtend | ImageOperands::ZeroExtend;
        match op.kind {
            OpKind::Select => {
                let [condition, a] = op.unpack().map(|it| func.type_of(cx, it));
                condition == Type::BOOL && cx.type_data(a).depth > 0
            }
            OpKind::CopyMemory | OpKind::Loop => op.literals() != Literals::NONE,
            OpKind::TerminateInvocation => !terminates,
            kind if kind.is(Role::IMAGE) => {
                cx.literals(op.literals()).first().is_some_and(|&mask| mask & newer.0 != 0)
            }
            _ => true,
        }
    };
    expand_where(module, kinds, is_suspect, |s, op| {
        let literals = s.literals(op);
        let set_kind = |kind| s.rewrite(kind, &op.operands, &literals);
        Ok(match op.kind {
            OpKind::Select => select(s, op.unpack()),
            OpKind::CopyLogical => Some(copy_logical(s, op.unpack::<1>()[0], s.result_type())?),
            OpKind::CopyMemory if literals.len() > first_mask_length(&literals) => load_and_store(s, op),
            OpKind::CopyMemory => None,
            OpKind::Loop => set_literals(s, &literals, &loop_hints(&literals, version)),
            OpKind::TerminateInvocation => set_kind(OpKind::Kill),
            OpKind::GroupNonUniformBroadcast | OpKind::GroupNonUniformQuadBroadcast
                if op
                    .operands
                    .last()
                    .is_some_and(|&lane| lane.is_global() && !s.cx(|cx| cx.is_undef(lane))) =>
            {
                None
            }
            OpKind::GroupNonUniformBroadcast => set_kind(OpKind::GroupNonUniformShuffle),
            OpKind::GroupNonUniformQuadBroadcast => {
                s.refuse("the lane must be a constant before SPIR-V 1.5")?
            }
            _ => set_literals(s, &literals, &[image_operands(s, op, ImageOperands(literals[0]), is_old).0]),
        })
    })
}

fn set_literals(s: &Synth, old: &[u32], new: &[u32]) -> Option<Value> {
    if old != new {
        let new = if new == [0] { &[] } else { new };
        s.set_literals(new);
    }
    None
}

fn select(s: &Synth, [condition, a, b]: [Value; 3]) -> Option<Value> {
    let ty = s.result_type();
    match s.kind_of(ty) {
        TypeKind::Vector { .. } if s.ty(condition) == Type::BOOL => Some(s.select(condition, a, b)),
        TypeKind::Struct { .. } | TypeKind::Array { .. } | TypeKind::Matrix { .. } => {
            Some(s.edit(|cursor, _| {
                let choice = cursor.insert(OpData::new(OpKind::If, &[condition]));
                for side in [a, b] {
                    let arm = cursor.func.add_body(choice);
                    cursor.func.insert(At::End(arm), OpData::jump(OpKind::Exit, choice, &[side]));
                }
                cursor.func.add_result(choice, ty)
            }))
        }
        _ => None,
    }
}

/// A loop control, with its parameters, less the bits of later versions.
fn loop_hints(literals: &[u32], version: Version) -> Vec<u32> {
    let (mut kept, mut rest) = (vec![0], &literals[1..]);
    for bit in mask_bits(literals[0]) {
        let entry = OperandKind::LoopControl.enumerant(bit);
        // The parameters of a vendor's hint vary in number, and they come last.
        let Some((entry, first)) = entry.and_then(|entry| Some((entry, entry.requires.version?))) else {
            kept[0] |= bit;
            continue;
        };
        let parameters = rest.split_off(..entry.parameters.len()).unwrap_or_default();
        if first <= version {
            kept[0] |= bit;
            kept.extend(parameters);
        }
    }
    kept.extend(rest);
    kept
}

/// The mask without the cache hint, and without an extension of texels that the image's type implies.
fn image_operands(s: &Synth, op: &OpData, mask: ImageOperands, is_old: bool) -> ImageOperands {
    let mut image = op.image().map_or(TypeKind::Void, |image| s.kind_of(s.ty(image)));
    if let TypeKind::SampledImage { image: inner } = image {
        image = s.kind_of(inner);
    }
    let texel = if let TypeKind::Image(image) = image { s.kind_of(image.texel) } else { TypeKind::Void };
    let implied = match texel {
        TypeKind::Int { signed: true, .. } if is_old => ImageOperands::SignExtend,
        TypeKind::Int { signed: false, .. } if is_old => ImageOperands::ZeroExtend,
        _ => ImageOperands::None,
    };
    mask.without(ImageOperands::Nontemporal | implied)
}
