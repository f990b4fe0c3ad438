//! Makes the offsets of samples and gathers constants, by as much inlining and unrolling as that takes.

use super::flatten;
use crate::Changed;
use crate::manager::{Analyses, each_function};
use crate::support::image_offsets::{constant_offsets, position_of};
use crate::support::{expand_where, functions, has_op};
use spirl_ir::spv::ImageOperands as Mask;
use spirl_ir::{
    Api, Context, Error, ErrorKind, Function, KindSet, Module, Op, OpData, OpKind, Provenance, Role, Value,
};

/// Vulkan takes an `Offset` only on a gather, unless the device has `maintenance8`.
pub fn require_constant_offsets(module: &mut Module) -> Result<Changed, Error> {
    if module.env.api() != Api::Vulkan {
        // A shader without a target is most likely for Vulkan. What still varies is then the host's choice.
        let is_open =
            module.target().is_none() && module.provenance() == Provenance::Read && !module.is_kernel();
        return if is_open || super::is_from_hlsl(module) { legalize_offsets(module) } else { Ok(false) };
    } else if !legalize_offsets(module)? {
        return Ok(false);
    }
    refuse(module, |cx, op| has_varying_offset(cx, op) && !op.kind.is(Role::GATHER)).map(|()| true)
}

pub fn legalize_offsets(module: &mut Module) -> Result<Changed, Error> {
    let cx = &module.cx;
    if !has_op(module, |op| {
        op.kind.is(Role::IMAGE) && !op.kind.is(Role::GATHER) && position_of(cx, op, Mask::Offset).is_some()
    }) {
        return Ok(false);
    }
    if has_op(module, |op| has_varying_offset(cx, op)) {
        flatten::inline_all(module)?;
        flatten::simplify(module, varying_offset)?;
    }
    settle(module);
    move_into_coordinates(module)?;
    Ok(true)
}

/// An op that names a texel by integers takes a varying offset exactly as a part of its coordinate.
fn move_into_coordinates(module: &mut Module) -> Result<Changed, Error> {
    const BY_INTEGERS: KindSet = KindSet::of(&[
        OpKind::ImageFetch,
        OpKind::ImageSparseFetch,
        OpKind::ImageRead,
        OpKind::ImageSparseRead,
        OpKind::ImageWrite,
    ]);
    expand_where(
        module,
        &BY_INTEGERS,
        |cx, _, op| has_varying_offset(cx, op),
        |s, op| {
            let Some(position) = s.cx(|cx| position_of(cx, op, Mask::Offset)) else { return Ok(None) };
            let (mut operands, mut literals) = (op.operands.to_vec(), s.literals(op));
            let (offset, ty) = (operands.remove(position), s.ty(operands[1]));
            let lanes = |value| if s.lanes(s.ty(value)).1 == 1 { vec![value] } else { s.parts(value) };
            // The layer, which comes last, has no offset.
            let mut parts = lanes(operands[1]);
            for (part, by) in parts.iter_mut().zip(lanes(offset)) {
                *part = s.same(OpKind::IAdd, &[*part, s.sign_extend(by, s.ty(*part))]);
            }
            operands[1] = if let [only] = parts[..] { only } else { s.construct(ty, &parts) };
            literals[0] &= !Mask::Offset.0;
            Ok(s.rewrite(op.kind, &operands, if literals[0] == 0 { &[] } else { &literals }))
        },
    )
}

fn has_varying_offset(cx: &Context, op: &OpData) -> bool {
    varying_offset(cx, op).is_some()
}

/// The offset of an op, if it must be a constant and is not.
pub(super) fn varying_offset(cx: &Context, op: &OpData) -> Option<Value> {
    let bit = if op.kind.is(Role::GATHER) { Mask::Offsets } else { Mask::Offset };
    Some(op.operands[position_of(cx, op, bit)?]).filter(|offset| !offset.is_global())
}

/// Says of offsets that are not yet constants that they are none, so that the op verifies.
pub(super) fn loosen(func: &mut Function, cx: &mut Context, op: Op) -> bool {
    let varies = |cx: &Context, func: &Function, bit| {
        position_of(cx, &func[op], bit)
            .is_some_and(|at| func[op].operands.get(at).is_some_and(|it| !it.is_global()))
    };
    let forms = [(Mask::ConstOffset, Mask::Offset), (Mask::ConstOffsets, Mask::Offsets)];
    let found = forms.into_iter().find(|&(constant, _)| varies(cx, func, constant));
    found.and_then(|(from, to)| change_form(func, cx, op, from, to)).is_some()
}

/// Says of the offsets that are constants by now that they are.
pub(super) fn settle(module: &mut Module) {
    let analyses = &mut Analyses::default();
    each_function(module, |module, id| {
        let (func, cx) = module.edit(id);
        for op in func.ops().filter(|&op| func[op].kind.is(Role::GATHER)).collect::<Vec<_>>() {
            if !has_varying_offset(cx, &func[op]) {
                change_form(func, cx, op, Mask::Offsets, Mask::ConstOffsets);
            }
        }
        analyses.run_on(module, id, constant_offsets)
    });
}

/// Makes four gathers of one whose four offsets are known only at run time. Of each, the texel at the offset counts.
pub(super) fn split_varying_gathers(module: &mut Module) -> Result<(), Error> {
    const GATHERS: KindSet = KindSet::of(&[OpKind::ImageGather, OpKind::ImageDrefGather]);
    expand_where(
        module,
        &GATHERS,
        |cx, _, op| has_varying_offset(cx, op),
        |s, op| {
            let Some(position) = s.cx(|cx| position_of(cx, op, Mask::Offsets)) else { return Ok(None) };
            let texels = s.parts(op.operands[position]).into_iter().filter_map(|offset| {
                let mut operands = op.operands.clone();
                operands[position] = offset;
                let four = s.again(&operands)?;
                s.edit(|cursor, _| {
                    let gather = cursor.func.def_op(four)?;
                    change_form(cursor.func, cursor.cx, gather, Mask::Offsets, Mask::Offset)
                })?;
                Some(s.part(four, 3))
            });
            Ok(Some(s.construct(s.result_type(), &texels.collect::<Vec<_>>())))
        },
    )?;
    refuse(module, |cx, op| op.kind.is(Role::GATHER) && has_varying_offset(cx, op))
}

fn refuse(module: &Module, is_wrong: fn(&Context, &OpData) -> bool) -> Result<(), Error> {
    let found = functions(module)
        .find_map(|func| Some((func, func.ops().find(|&op| is_wrong(&module.cx, &func[op]))?)));
    found.map_or(Ok(()), |(func, op)| {
        let message = format!(
            "`{}` needs a constant offset, and inlining and unrolling give none",
            func[op].kind.name()
        );
        Err(func
            .error_at(&module.cx, op, ErrorKind::Unsupported, message)
            .with_help("add the offset to the coordinate"))
    })
}

/// Moves an operand from one bit of the mask to another.
fn change_form(func: &mut Function, cx: &mut Context, op: Op, from: Mask, to: Mask) -> Option<()> {
    let (mut data, old) = (func[op].clone(), position_of(cx, &func[op], from)?);
    let mut literals = cx.literals(data.literals()).to_vec();
    literals[0] = literals[0] & !from.0 | to.0;
    data.set_literals(cx.intern_literals(&literals));
    let new = position_of(cx, &data, to).filter(|&new| new < data.operands.len())?;
    let mut operands = data.operands.to_vec();
    let offset = operands.remove(old);
    operands.insert(new, offset);
    func.rewrite(op, data.kind, operands[..].into(), data.literals());
    Some(())
}
