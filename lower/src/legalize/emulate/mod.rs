//! Does with 32-bit numbers what the target lacks the capabilities for. The host's bytes stay the same.
//!
//! First, a buffer that holds such numbers, or takes float atomics, becomes [an array of words](buffers). Then
//! each op on one becomes a formula on its *carrier*: a `u32` with the bits of a [narrow] number, or two for a
//! [wide] integer. A `bitcast` stands between a number and its carrier until, last, the one type replaces the other.

mod buffers;
mod floats;
mod lacks;
mod narrow;
mod specialized;
mod wide;
mod words;

use crate::Changed;
use crate::cleanup::{dce::dce, dead_globals::dead_globals, trim_capabilities::forget_where};
use crate::manager::{Analyses, Reducers, each_function};
use crate::phase;
use crate::support::{Expansion, Synth, expand_in, retype};
use lacks::Lacks;
use spirl_ir::spv::ExecutionMode;
use spirl_ir::{
    Context, Decorations, Error, ErrorKind, Function, Module, OpData, OpKind as K, Role, Type, TypeKind,
};

pub fn emulate(module: &mut Module) -> Result<Changed, Error> {
    let Some(lacks) = Lacks::of(module) else { return Ok(false) };
    lacks.refuse_interfaces(module)?;
    specialized::compute_in_code(module, &lacks)?;
    let views = buffers::Views::declare(module, &lacks);
    everywhere(module, &|cx, func, op| views.is_used_by(cx, func, op), &mut buffers::Views::split_copy)?;
    everywhere(module, &|cx, func, op| views.is_used_by(cx, func, op), &mut |s, op| views.expand(s, op))?;
    tidy(module, Reducers::PROMOTE_LOCALS);
    views.erase_originals(module)?;

    let touches = |is_it: &dyn Fn(Type) -> bool, cx: &Context, func: &Function, op: &OpData| {
        op.operands.iter().chain(op.results()).any(|&it| lacks::is_made_of(cx, func.type_of(cx, it), is_it))
    };
    let is_narrow = |ty| lacks.is_narrow(ty);
    everywhere(module, &|cx, func, op| touches(&is_narrow, cx, func, op), &mut |s, op| {
        narrow::expand(s, op, &lacks)
    })?;
    let (is_wide, pair) = (|ty| lacks.is_wide(ty), wide::declare_pair(&mut module.cx));
    everywhere(module, &|cx, func, op| touches(&is_wide, cx, func, op), &mut |s, op| {
        wide::expand(s, op, &lacks, pair)
    })?;

    retype(module, |cx, ty| Some((carrier(cx, ty, &lacks)?, Decorations::NONE)));
    let is_idle = |cx: &Context, func: &Function, op: &OpData| {
        op.kind == K::Bitcast && op.result().is_some_and(|it| func[it].ty == func.type_of(cx, op.operands[0]))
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
    // Workgroup memory has grown.
    super::limits::check_limits(module).map(|_| true)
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

/// Whether an op only hands values on, whatever their type.
fn only_moves(kind: K) -> bool {
    kind.is_control()
        || matches!(
            kind,
            K::Variable
                | K::Load
                | K::Store
                | K::CopyMemory
                | K::CopyObject
                | K::CopyLogical
                | K::FunctionCall
        )
        || matches!(kind, K::CompositeExtract | K::CompositeInsert)
}

/// Makes the operands of an op that are indices 32 bits wide.
fn with_word_indices(
    s: &Synth,
    op: &OpData,
    first: usize,
    word: impl Fn(spirl_ir::Value) -> spirl_ir::Value,
) -> Expansion {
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
