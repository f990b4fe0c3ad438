//! Does with 32-bit numbers what the target lacks the capabilities for. The host's bytes stay the same.
//!
//! First, a buffer that holds such numbers, or takes float atomics, becomes [an array of words](buffers), and another
//! such variable gets a [twin](twins). [Compound](compound) ops are spelled out. Then each op on such a number becomes
//! a formula on its *carrier*: a `u32` with the bits of a [narrow] number, or two for a [wide] integer. A `bitcast`
//! stands between a number and its carrier until, last, the one type replaces the other.

mod atomics;
mod buffers;
mod compound;
mod floats;
mod helpers;
mod lacks;
mod narrow;
mod specialized;
mod twins;
mod wide;
mod words;

use crate::Changed;
use crate::cleanup::{
    dce::dce,
    dead_globals::dead_globals,
    trim_capabilities::{forget_where, trim_capabilities},
};
use crate::manager::{Analyses, Reducers, each_function};
use crate::phase;
use crate::support::{
    Expansion, Synth, erase_variables, error_at_use, expand_in, functions, load_and_store, retype,
};
use lacks::Lacks;
use spirl_ir::spv::{Decoration, ExecutionMode, StorageClass};
use spirl_ir::{
    Context, Decorations, Error, ErrorKind, Function, Module, OpData, OpKind, Role, Type, TypeKind, Value,
};

/// How many ops inlining may add to the module.
const INLINING_BUDGET: usize = 500_000;

pub fn emulate(module: &mut Module) -> Result<Changed, Error> {
    let Some(mut lacks) = Lacks::of(module) else { return Ok(false) };
    if trace_shared_pointers(module)? {
        lacks = Lacks::of(module).unwrap_or(lacks);
    }
    lacks.refuse_interfaces(module)?;
    specialized::compute_in_code(module, &lacks)?;
    let touches = |is_it: &dyn Fn(Type) -> bool, cx: &Context, func: &Function, op: &OpData| {
        op.operands.iter().chain(op.results()).any(|&it| lacks::is_made_of(cx, func.type_of(cx, it), is_it))
    };
    let is_lacking = |cx: &Context, func: &Function, op: &OpData| {
        lacks.lacks_dot(cx, func, op) || touches(&|ty| lacks.lacks(ty), cx, func, op)
    };
    everywhere(module, &is_lacking, &mut |s, op| compound::expand(s, op, &lacks))?;

    lacks.helpers = helpers::Helpers::declare(module);
    let views = buffers::Views::declare(module, &lacks);
    replace_variables(module, &lacks.buffers, &mut |s, op| views.expand(s, op))?;
    let twins = twins::Twins::declare(module, &lacks.twinned);
    replace_variables(module, &lacks.twinned, &mut |s, op| twins.expand(s, op, &lacks))?;
    let is_at_address = |cx: &Context, func: &Function, op: &OpData| {
        lacks.lacks_atomic(cx, func, op) == Some((StorageClass::PhysicalStorageBuffer, Type::F32))
    };
    everywhere(module, &is_at_address, &mut |s, op| atomics::through_address(s, op, &lacks))?;
    lacks.helpers.finish(module);

    let is_narrow = |ty| lacks.is_narrow(ty);
    everywhere(module, &|cx, func, op| touches(&is_narrow, cx, func, op), &mut |s, op| {
        narrow::expand(s, op, &lacks)
    })?;
    let (is_wide, pair) = (|ty| lacks.is_wide(ty), wide::declare_pair(&mut module.cx));
    everywhere(module, &|cx, func, op| touches(&is_wide, cx, func, op), &mut |s, op| {
        wide::expand(s, op, &lacks, pair)
    })?;

    retype(module, |cx, ty| {
        carrier(cx, ty, &lacks)
            .map(|it| (it, Decorations::NONE))
            .or_else(|| without_matrix_layouts(cx, ty, &lacks))
    });
    let is_idle = |cx: &Context, func: &Function, op: &OpData| {
        op.kind == OpKind::Bitcast
            && op.result().is_some_and(|it| func[it].ty == func.type_of(cx, op.operands[0]))
    };
    everywhere(module, &is_idle, &mut |_, op| Ok(Some(op.operands[0])))?;
    if lacks.is_narrow(Type::F16) {
        // The formulas do what these modes ask for.
        let is_met = |kind| matches!(kind, ExecutionMode::RoundingModeRTE | ExecutionMode::DenormPreserve);
        for id in module.funcs().to_vec() {
            module[id].modes_mut().retain(|mode| !(is_met(mode.kind) && mode.literals[..] == [16]));
        }
    }
    tidy(module, Reducers::PROMOTE_LOCALS.and(Reducers::FOLD).and(Reducers::CSE));
    dead_globals(module)?;
    forget_where(module, |module, capability| lacks.has_replaced(module, capability));
    trim_capabilities(module)?;
    // Only this form of the extension lets an address be cast from two words.
    for name in module.extensions_mut().iter_mut().filter(|name| *name == "SPV_EXT_physical_storage_buffer") {
        if lacks.is_wide(Type::U64) {
            "SPV_KHR_physical_storage_buffer".clone_into(name);
        }
    }
    // Workgroup memory has grown.
    super::limits::check_limits(module).map(|_| true)
}

/// Makes each pointer into memory that others see lead straight to its variable, where that can be done.
fn trace_shared_pointers(module: &mut Module) -> Result<Changed, Error> {
    let is_shared = |cx: &Context, ty| {
        matches!(
            cx.storage_class(ty),
            Some(StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::Workgroup)
        )
    };
    let (traced, mut budget) = (super::pointers::trace_pointers(module)?, INLINING_BUDGET);
    let takes_one =
        |cx: &Context, func: &Function| func.params().iter().any(|&it| is_shared(cx, func[it].ty));
    if !functions(module).any(|func| takes_one(&module.cx, func)) {
        return Ok(traced);
    }
    let analyses = &mut Analyses::default();
    each_function(module, |module, id| {
        phase::inline_where(module, analyses, id, &mut |site| {
            let is_wanted = !site.is_barred && takes_one(site.cx, site.callee);
            is_wanted && budget.checked_sub(site.callee.op_count()).map(|left| budget = left).is_some()
        })
    });
    dead_globals(module).map(|_| true)
}

/// Has `visit` replace each op that goes through a pointer into one of these variables, and erases them.
fn replace_variables(
    module: &mut Module,
    variables: &[Value],
    visit: &mut dyn FnMut(&Synth, &OpData) -> Expansion,
) -> Result<(), Error> {
    if variables.is_empty() {
        return Ok(());
    }
    let uses_one = |cx: &Context, func: &Function, op: &OpData| {
        let mut pointers = op.operands.iter().take(if op.kind == OpKind::CopyMemory { 2 } else { 1 });
        let interpolates = matches!(
            op.kind,
            OpKind::InterpolateAtCentroid | OpKind::InterpolateAtSample | OpKind::InterpolateAtOffset
        );
        (op.kind.is(Role::ACCESS) || op.kind == OpKind::ArrayLength || interpolates)
            && pointers.any(|&it| variables.contains(&func.root(cx, it)))
    };
    everywhere(module, &uses_one, &mut |s, op| {
        Ok((op.kind == OpKind::CopyMemory).then(|| load_and_store(s, op)).flatten())
    })?;
    everywhere(module, &uses_one, visit)?;
    tidy(module, Reducers::PROMOTE_LOCALS);
    let named = |func: &Function| {
        func.ops().find_map(|op| func[op].operands.iter().copied().find(|it| variables.contains(it)))
    };
    if let Some(variable) = functions(module).find_map(named) {
        let name = module.cx.global_name(variable);
        let message =
            format!("the target lacks a capability for `{name}`, and this use of it can't be emulated");
        let error = error_at_use(module, variable, ErrorKind::Unsupported, message);
        return Err(error.with_help("only load from it and store to it, or allow the capability"));
    }
    erase_variables(module, variables.iter().copied());
    Ok(())
}

fn replace_in_interfaces(module: &mut Module, old: Value, new: Value) {
    let listed = module.entry_points.iter_mut().flat_map(|entry| &mut entry.interface);
    listed.filter(|it| **it == old).for_each(|it| *it = new);
}

fn everywhere(
    module: &mut Module,
    wanted: &dyn Fn(&Context, &Function, &OpData) -> bool,
    visit: &mut dyn FnMut(&Synth, &OpData) -> Expansion,
) -> Result<(), Error> {
    module.funcs().to_vec().into_iter().try_for_each(|id| expand_in(module, id, wanted, visit).map(drop))
}

fn tidy(module: &mut Module, reducers: Reducers) {
    let analyses = &mut Analyses::default();
    each_function(module, |module, id| {
        phase::run_on(module, analyses, id, reducers) | analyses.run_on(module, id, dce)
    });
}

/// The shape of what carries a type, if that is not its own with other parts.
fn carrier(cx: &mut Context, ty: Type, lacks: &Lacks) -> Option<TypeKind> {
    let (element, count) = match *cx.type_kind(ty) {
        _ if lacks.is_narrow(ty) => return Some(cx.type_kind(Type::U32).clone()),
        _ if lacks.is_wide(ty) => return Some(TypeKind::Vector { element: Type::U32, count: 2 }),
        TypeKind::Vector { element, count } if lacks.is_wide(element) => (element, count),
        TypeKind::Matrix { column, count } if lacks.is_narrow(cx.lanes(column).0) => (column, count),
        _ => return None,
    };
    Some(TypeKind::Array { element, length: cx.u32(count), stride: None })
}

/// A matrix that becomes an array may not keep its layout, and drivers fail on one that does.
fn without_matrix_layouts(cx: &mut Context, ty: Type, lacks: &Lacks) -> Option<(TypeKind, Decorations)> {
    let TypeKind::Struct { members: old } = cx.type_kind(ty).clone() else { return None };
    let mut members = old.clone();
    for member in &mut members {
        if carrier(cx, cx.innermost_element(member.ty), lacks).is_some() {
            let is_layout =
                |kind| matches!(kind, Decoration::MatrixStride | Decoration::RowMajor | Decoration::ColMajor);
            member.decorations = cx.filter_decorations(member.decorations, |it| !is_layout(it.kind));
        }
    }
    (members != old).then(|| (TypeKind::Struct { members }, cx.type_data(ty).decorations))
}

/// Whether an op only hands values on, whatever their type.
fn only_moves(kind: OpKind) -> bool {
    kind.is_control()
        || matches!(
            kind,
            OpKind::Variable
                | OpKind::Load
                | OpKind::Store
                | OpKind::CopyMemory
                | OpKind::CopyObject
                | OpKind::CopyLogical
                | OpKind::FunctionCall
        )
        || matches!(kind, OpKind::CompositeExtract | OpKind::CompositeInsert)
}

/// Makes the operands of an op that are indices 32 bits wide.
fn with_word_indices(s: &Synth, op: &OpData, first: usize, word: impl Fn(Value) -> Value) -> Expansion {
    let index = |&value| match s.bits(value) {
        _ if s.width(s.ty(value)) == 32 => value,
        Some(bits) => s.int(Type::U32, bits),
        None => word(value),
    };
    let indices = op.operands[first..].iter().map(index);
    s.set_operands(&op.operands[..first].iter().copied().chain(indices).collect::<Vec<_>>());
    Ok(None)
}

/// Whether an op computes a value from numbers alone, in one invocation or across several.
fn computes(op: &OpData) -> bool {
    op.result().is_some() && (op.kind.is(Role::NUMERIC) || op.kind.is(Role::GROUP) || op.kind.is_float_math())
}

fn refuse<T>(s: &Synth, why: &str) -> Result<T, Error> {
    let error =
        s.error(ErrorKind::Unsupported, &format!("the target lacks a capability for this, and {why}"));
    Err(error.with_help("compute in 32 bits here, or allow the capability"))
}
