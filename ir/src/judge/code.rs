//! Hands the rules the decorations of a function's values, and the ops that the table says too little about.

use super::declarations::check_decorations;
use super::suspects::Suspects;
use super::tables::{global_id, interleave, type_id};
use super::usage::is_live;
use super::view::{AT_OP, IrView, Local, OPENCL_SET};
use crate::{
    Decorations, Def, Encoding, Func, Function, GlobalKind, KindSet, Op, OpKind, Role, Value, ValueData,
};
use spirl_spec::judge::prelude::*;
use spirl_spec::judge::{code, layouts, variables};

static JUDGED: KindSet = KindSet::with_role(
    Role::ATOMIC.or(Role::BARRIER).or(Role::GROUP).or(Role::IMAGE).or(Role::UNTYPED_CHAIN),
)
.or(KindSet::of(&[OpKind::ImageTexelPointer, OpKind::ConvertPtrToU, OpKind::ConvertUToPtr]))
.or(KindSet::WITHOUT_ROWS);

/// Adds to `seen` the types that ops see in memory through untyped pointers.
pub(super) fn check(view: &mut IrView, seen: &mut Vec<(StorageClass, u32)>) {
    let (module, mut args, mut suspects) = (view.module, Vec::new(), Suspects::of(view));
    for &id in module.funcs() {
        let func = &module[id];
        check_values(view, id, func);
        if func.kinds().intersects(&JUDGED) {
            for (op, _) in func.ops_of(|kind| JUDGED.contains(kind)) {
                check_op(view, id, op, &mut args, seen);
            }
        }
        if let Some(suspects) = &mut suspects
            && func.kinds().intersects(&suspects.kinds)
        {
            let kinds = suspects.kinds;
            for (op, data) in func.ops_of(|kind| kinds.contains(kind) && !JUDGED.contains(kind)) {
                if suspects.include(view, func, data) {
                    check_op(view, id, op, &mut args, seen);
                }
            }
        }
    }
}

fn check_values(view: &mut IrView, id: Func, func: &Function) {
    // Most decorated values have only this, which suits any.
    let mut is_precision = Decorations::NONE;
    let mut last = Decorations::NONE;
    for value in func.values() {
        let list = value.decorations;
        if list == Decorations::NONE || list == is_precision || !is_live(func, value) {
            continue;
        }
        if matches!(view.cx.decorations(list), [only] if only.kind == Decoration::RelaxedPrecision) {
            is_precision = list;
            continue;
        }
        view.place = Some((id, if let Def::Result(op, _) = value.def() { Some(op) } else { None }));
        view.locals.clear();
        let target = view.add_local(local(func, value));
        check_decorations(view, list, target, NONE, AT_OP);
        if let def @ Inst { op: Opcode::Variable, .. } = view.def(target) {
            view.judge(&def, variables::check(view, &def));
        }
        if std::mem::replace(&mut last, list) != list {
            view.judge_at(AT_OP, suits_the_model(view, list));
        }
    }
}

/// The emitter can't declare `Kernel` for a decoration, and never sees one whose value the optimiser removes.
fn suits_the_model(view: &IrView, list: Decorations) -> Verdict {
    let kinds = view.cx.decorations(list).iter().map(|it| it.kind);
    kinds
        .filter(|kind| kind.enumerant().is_some_and(|it| it.requires.capabilities == [Capability::Kernel]))
        .try_for_each(|kind| view.need(Capability::Kernel, kind))
}

fn local(func: &Function, value: &ValueData) -> Local {
    let op = match value.def() {
        Def::Result(op, _) if func[op].kind.is_control() => Opcode::Phi,
        Def::Result(op, _) => func[op].kind.opcode().unwrap_or(Opcode::ExtInst),
        Def::Param(block, _) if block == func.entry() => Opcode::FunctionParameter,
        _ => Opcode::Phi,
    };
    Local { op, ty: value.ty, name: value.name, decorations: value.decorations }
}

fn check_op(view: &mut IrView, id: Func, op: Op, args: &mut Vec<u32>, seen: &mut Vec<(StorageClass, u32)>) {
    let (cx, func) = (view.cx, &view.module[id]);
    let data = &func[op];
    let (opcode, head) = match data.kind.encoding() {
        Encoding::Core(opcode) if opcode != Opcode::ExtInst => (opcode, &[][..]),
        Encoding::OpenCl(function) => (Opcode::ExtInst, &[OPENCL_SET, function.0][..]),
        Encoding::Glsl(_) => return check_lengths(view, id, op),
        _ => return,
    };
    let Some(entry) = data.kind.instruction() else { return };
    view.place = Some((id, Some(op)));
    view.locals.clear();
    args.clear();
    args.extend(head);
    let id_of = |&value: &Value| match func.resolve(value) {
        value if value.is_global() => global_id(cx, value),
        value => view.add_local(local(func, &func[value])),
    };
    interleave(entry.operands, data.operands.iter().map(id_of), cx.literals(data.literals()), args);
    let ty =
        data.result().map_or(if entry.has_result_type { type_id(crate::Type::VOID) } else { 0 }, |result| {
            type_id(func[result].ty)
        });
    let inst = Inst { op: opcode, class: Inst::class_of(entry), ty, id: 0, args, index: AT_OP };
    if !data.kind.has_row() {
        view.judge(&inst, takes_and_gives_values(view, &inst, &data.operands));
    }
    view.judge(&inst, code::check(view, &inst));
    seen.extend(layouts::seen_untyped(view, &inst));
}

/// The verifier holds an op without a row only against the grammar, to which any id is as good as another.
fn takes_and_gives_values(view: &IrView, inst: &Inst, operands: &[Value]) -> Verdict {
    let is_type = |value: &Value| matches!(view.cx.global_kind(*value), Some(GlobalKind::Type(_)));
    ensure!(
        inst.takes_types() || !operands.iter().any(is_type),
        "{} needs values, but is given a type",
        view.name_of(inst)
    );
    let is_logical =
        view.is_logical() && view.pointer(inst.ty).is_some() && view.holds(inst.ty, Holds::LOGICAL_POINTER);
    ensure!(!is_logical || inst.makes_pointers() || inst.is_variable(), ["2.16.1"] "{} can't give a logical pointer", view.name_of(inst));
    Ok(())
}

/// The op table takes a cooperative vector for any vector.
fn check_lengths(view: &mut IrView, id: Func, op: Op) {
    let func = &view.module[id];
    let values = func[op].results().iter().chain(&func[op].operands);
    let types = values.map(|&value| type_id(func.type_of(view.cx, value)));
    view.place = Some((id, Some(op)));
    let inst = Inst { op: Opcode::ExtInst, index: AT_OP, ..Inst::MISSING };
    view.judge(&inst, code::arithmetic::same_lengths(view, &inst, types));
}
