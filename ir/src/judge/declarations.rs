//! Hands the rules each type, global and entry point.

use super::tables::{global_id, type_id};
use super::usage::{CallWalk, Use, in_order};
use super::view::{AT_OP, Demand, IrView};

use crate::grammar::Class;
use crate::{Contents, Decorations, EntryPoint, GlobalKind, Type, TypeKind, Value};
use smallvec::SmallVec;
use spirl_spec::judge::entry_points::{self, Entry, Listed};
use spirl_spec::judge::layouts::Layouts;
use spirl_spec::judge::prelude::*;
use spirl_spec::judge::{constants, decorations, modes, sets, types, variables};

#[inline(always)]
pub(super) fn check_decorations(view: &IrView, list: Decorations, target: u32, member: u32, site: u32) {
    if list != Decorations::NONE {
        check_list(view, list, target, member, site);
    }
}

fn check_list(view: &IrView, list: Decorations, target: u32, member: u32, site: u32) {
    let (list, def) = (view.cx.decorations(list), view.def(target));
    for (position, it) in list.iter().enumerate() {
        let is_repeated = list[..position].iter().rev().take(64).any(|other| other.kind == it.kind);
        let decorated =
            Decorated { target, member, kind: it.kind, value: view.value_of_decoration(it), site };
        decorations::check(view, &decorated, &def, is_repeated, true);
    }
}

pub(super) fn check_types(view: &IrView) {
    let cx = view.cx;
    // The types that every module has are valid, but for the signed ones of a shader that declares `Kernel`.
    let first = if !view.module.is_kernel() && has!(view, Kernel) { 0 } else { Type::FIXED_COUNT };
    for row in &view.types.rows[first..] {
        if view.usage.as_ref().is_some_and(|usage| usage.of_type(row.ty) == Use::None) {
            continue;
        }
        let id = type_id(row.ty);
        match (row.op, view.def(id)) {
            // The verifier has said all that there is to say of these.
            (op!(TypeVector TypeMatrix TypeFunction Nop), _) => {}
            (op!(TypePointer), def) => {
                view.judge_at(id, types::pointer(view, &def, StorageClass(def.arg(0))))
            }
            (_, def) => view.judge_at(id, types::check(view, &def)),
        }
        check_decorations(view, row.decorations, id, NONE, id);
        if let TypeKind::Struct { members } = cx.type_kind(row.ty) {
            (0..)
                .zip(members)
                .for_each(|(index, member)| check_decorations(view, member.decorations, id, index, id));
        }
    }
}

pub(super) fn check_globals(view: &IrView) {
    let cx = view.cx;
    if view.is_opencl() && view.is_logical() {
        view.report(NONE, fault!("{} does not take {} addressing", view.env(), view.addressing()), true);
    }
    for value in cx.declared() {
        let (global, id) = (cx.global(value), global_id(cx, value));
        if global.is_variable() {
            let def = view.def(id);
            let mut args = [def.arg(0), 0, 0];
            let operands = args[1..].iter_mut().zip(global.kind.operands());
            let count = operands.map(|(arg, &operand)| *arg = global_id(cx, operand)).count();
            view.judge_at(id, variables::check(view, &Inst { args: &args[..=count], ..def }));
        }
        if let GlobalKind::Generic { opcode: Opcode::SpecConstantOp, literals, .. } = global.kind
            && let &[op, ..] = cx.literals(literals)
        {
            view.judge_at(id, constants::may_compute(view, Opcode(op as u16)));
        } else if cx.ext_set_of(value).is_some() {
            let def = view.def(id);
            view.judge_at(id, sets::may_be_global(view, &def).and_then(|()| sets::check(view, &def)));
        }
        check_decorations(view, global.decorations, id, NONE, id);
    }
    let is_suspect =
        cx.may_hold(Contents::HANDLE | Contents::ADDRESS | Contents::GENERIC | Contents::OPEN_LENGTH);
    for value in (0..if is_suspect { cx.global_count() } else { 0 }).map(Value::global) {
        if matches!(cx.global(value).kind, GlobalKind::Null)
            && view.usage.as_ref().is_none_or(|usage| usage.is_named(value))
        {
            view.judge_at(global_id(cx, value), types::has_null(view, type_id(cx.global(value).ty)));
        }
    }
    for func in view.module.funcs().iter().map(|&func| &view.module[func]) {
        let id = global_id(cx, func.value());
        check_decorations(view, func.decorations(), id, NONE, id);
    }
}

/// `seen` are the types that ops see in memory through untyped pointers.
pub(super) fn check_layouts(view: &IrView, seen: &[(StorageClass, u32)]) {
    let Some(mut layouts) = Layouts::new(view) else { return };
    let cx = view.cx;
    for variable in
        cx.declared().filter(|&it| cx.global(it).is_variable()).map(|it| view.def(global_id(cx, it)))
    {
        layouts.judge(&variable, StorageClass(variable.arg(0)), view.data_type(&variable));
    }
    let rows = if cx.may_hold(Contents::ADDRESS) { &view.types.rows[..] } else { &[] };
    let of_values = rows
        .iter()
        .filter(|row| view.usage.as_ref().is_none_or(|usage| usage.of_type(row.ty) == Use::OfValue));
    let addresses = of_values
        .filter_map(|row| view.pointer(type_id(row.ty)))
        .filter(|it| it.0 == StorageClass::PhysicalStorageBuffer);
    for (class, ty) in addresses.chain(seen.iter().copied()) {
        layouts.judge(&view.def(ty), class, ty);
    }
}

pub(super) fn check_entry_points(view: &mut IrView) {
    let (module, mut all) = (view.module, Models::NONE);
    let size_constant = view.cx.size_constant().map(|it| global_id(view.cx, it));
    let (mut demands, mut walk) = (view.demands.take(), CallWalk::new(module));
    demands.sort_by_key(|demand| demand.2);
    for entry in &module.entry_points {
        let (model, function) = (Models::of(entry.model), global_id(view.cx, module[entry.func].value()));
        all = all.or(model);
        let is_walked = module.entry_points.len() > 1 && (view.usage.is_none() || !demands.is_empty());
        let reached = is_walked.then(|| walk.reached_from(entry.func));
        let (listed, used) = variables_of(view, entry, reached.as_deref());
        let mut words = SmallVec::<[u32; 32]>::new();
        for mode in module[entry.func].modes() {
            words.extend([function, mode.kind.0]);
            words.extend(
                mode.values.iter().map(|&it| global_id(view.cx, it)).chain(mode.literals.iter().copied()),
            );
        }
        let (mut rest, mut all_modes) = (&words[..], SmallVec::<[Inst; 4]>::new());
        for mode in module[entry.func].modes() {
            let args = rest.split_off(..2 + mode.values.len() + mode.literals.len()).unwrap_or_default();
            let op = if mode.values.is_empty() { Opcode::ExecutionMode } else { Opcode::ExecutionModeId };
            let inst = Inst { op, class: Class::ModeSetting, ty: 0, id: 0, args, index: function };
            view.judge(&inst, modes::check_operands(view, &inst));
            all_modes.push(inst);
        }
        let shared = Entry {
            site: function,
            function,
            name: &entry.name,
            execution_model: entry.model,
            model,
            modes: &all_modes,
            listed: &listed,
            used: &used,
            size_constant,
            sees_size_ids: false,
        };
        entry_points::check(view, &shared);
        for variable in used.iter().map(|&(id, _)| view.def(id)).filter(Inst::is_variable) {
            if let Some(need) = entry_points::need_of_storage(view, StorageClass(variable.arg(0))) {
                view.judge(&variable, entry_points::meets(view, &shared, &variable, need));
            }
        }

        let meets = |view: &IrView, &(need, op, ..): &Demand| {
            entry_points::meets(view, &shared, &Inst { op, index: AT_OP, ..Inst::MISSING }, need)
        };
        // A lone entry point mostly meets every demand, and then it is no matter which of them it reaches.
        if reached.is_none() && demands.iter().all(|demand| meets(view, demand).is_ok()) {
            continue;
        }
        let reached = reached.unwrap_or_else(|| walk.reached_from(entry.func));
        for func in reached.into_iter().filter_map(|value| module.cx.as_function(value)) {
            let first = demands.partition_point(|demand| demand.2 < func);
            for demand in demands[first..].iter().take_while(|demand| demand.2 == func) {
                if let Err(fault) = view.spend(1).and_then(|()| meets(view, demand)) {
                    view.place = Some((func, demand.3));
                    view.report(AT_OP, fault, true);
                }
            }
        }
    }
    view.judge_at(NONE, entry_points::check_models(view, all));
}

type Variables = (SmallVec<[Listed; 16]>, SmallVec<[(u32, u32); 16]>);

/// The variables that an entry point would list, and the globals that it uses.
fn variables_of(view: &IrView, entry: &EntryPoint, reached: Option<&[Value]>) -> Variables {
    let (module, cx, mut found) = (view.module, view.cx, Variables::default());
    let mut add = |value: Value, is_used: bool| {
        let (global, id) = (cx.global(value), global_id(cx, value));
        let is_listed = matches!(cx.storage_class(global.ty), Some(any!(StorageClass: Input Output)))
            || module.version() >= Version::V1_4;
        if global.is_variable() && is_listed {
            found.0.push(Listed::new(view, &view.def(id)));
        }
        if is_used
            && (global.is_variable()
                || !matches!(global.kind, GlobalKind::Spec(_)) && global.decorations != Decorations::NONE)
        {
            found.1.push((id, id));
        }
    };
    let mut add_with_interface = |used: &[Value]| {
        let is_used = |value: Value| used.binary_search_by_key(&value.index(), |it| it.index()).is_ok();
        let all = in_order(used.iter().chain(&entry.interface).copied());
        all.into_iter().filter(|&it| cx.global(it).is_declared()).for_each(|it| add(it, is_used(it)));
    };
    match (&view.usage, reached) {
        (None, None) => cx.declared().for_each(|value| add(value, true)),
        (None, Some(reached)) => add_with_interface(reached),
        (Some(usage), _) => {
            add_with_interface(&usage.reach.used_by(module, entry.func));
            let size = (module.entry_points.len() == 1).then(|| cx.size_constant()).flatten();
            size.into_iter().filter(|&it| usage.is_named(it)).for_each(|value| add(value, true));
        }
    }
    found
}
