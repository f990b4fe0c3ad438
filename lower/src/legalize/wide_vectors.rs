//! Splits a shader's vectors of 8 and 16 lanes into vectors of 4.
//!
//! ```text
//! vec8<f32>   =>   array<vec4<f32>, 2, stride 16>
//! ```
//!
//! The array lies in memory as the vector did, and flows through variables, calls and exits as it is.
//! Ops are done a chunk at a time. A module that may have `LongVectorEXT` keeps its vectors.

use crate::Changed;
use crate::cleanup::dce::dce;
use crate::manager::{Analyses, each_function};
use crate::support::{Synth, expand_where, retype, unsupported};
use spirl_ir::marks::Marks;
use spirl_ir::spv::{Capability, Opcode};
use spirl_ir::{
    Api, Contents, Context, Decorations, Effects, Error, GlobalKind, KindSet, Member, Module, OpData, OpKind,
    Role, Type, TypeKind, Value,
};

const CHUNK: u32 = 4;

pub fn split_vectors(module: &mut Module) -> Result<Changed, Error> {
    let cx = &module.cx;
    if !cx.may_hold(Contents::WIDE_VECTOR)
        || !cx.types().any(|ty| is_wide(cx, ty))
        || has_long_vectors(module)
    {
        return Ok(false);
    }
    for value in cx.declared() {
        let global = cx.global(value);
        let mut values = global.kind.operands().iter().chain([&value]);
        if matches!(global.kind, GlobalKind::Generic { opcode, .. } if opcode != Opcode::SpecConstantComposite)
            && values.any(|&it| is_wide(cx, cx.global(it).ty))
        {
            let name = cx.global_name(value);
            return Err(unsupported(format!("`{name}` computes with a vector too wide for the target")));
        }
    }
    // Until the types change below, a wide type stands for its array.
    let mut stores_chunks = false;
    let changed = expand_where(
        module,
        &KindSet::ALL,
        |_, _, op| !op.kind.is_control(),
        |s, op| {
            stores_chunks |= op.kind == OpKind::Store && split_store(s, op).is_some();
            split(s, op)
        },
    )?;
    module.capabilities_mut().retain(|it| !matches!(*it, Capability::Vector16 | Capability::LongVectorEXT));
    module.extensions_mut().retain(|name| name != "SPV_EXT_long_vector");
    let retyped = retype(module, |cx, ty| {
        let (lane, count) = is_wide(cx, ty).then(|| cx.lanes(ty))?;
        let (element, length) = (cx.vector_type(lane, CHUNK), cx.u32(count / CHUNK));
        let stride = cx.width(lane).map(|width| width / 8 * CHUNK);
        Some((TypeKind::Array { element, length, stride }, Decorations::NONE))
    });
    // What is stored in chunks leaves its array unused, and a rounded conversion may have no such use.
    let analyses = &mut Analyses::default();
    each_function(module, |module, id| stores_chunks && analyses.run_on(module, id, dce));
    Ok(changed || retyped)
}

fn is_wide(cx: &Context, ty: Type) -> bool {
    matches!(cx.lanes(ty).1, 8 | 16)
}

fn has_long_vectors(module: &Module) -> bool {
    let target = module.target();
    let is_allowed =
        |it: Capability| module.env.could_have(it) && target.is_none_or(|target| target.allows(it));
    let is_declared = |it: Capability| module.capabilities().contains(&it) && is_allowed(it);
    let lifts = [
        Capability::Vector16,
        Capability::LongVectorEXT,
        Capability::VectorAnyINTEL,
        Capability::VectorComputeINTEL,
    ];
    module.is_kernel()
        || module.env.api() != Api::OpenCl
            && (lifts.into_iter().any(is_declared)
                || target.is_some_and(|it| it.lists(Capability::LongVectorEXT)))
}

fn split(s: &Synth, op: &OpData) -> Result<Option<Value>, Error> {
    if op.kind == OpKind::Store {
        return Ok(None);
    }
    let (ty, operands) = (s.result_type(), &op.operands[..]);
    let literals = s.literals(op);
    let wide = |ty| s.cx(|cx| is_wide(cx, ty));
    match op.kind {
        kind if kind.is(Role::CHAIN.or(Role::STEP)) => return Ok(split_chain(s, op)),
        OpKind::CompositeExtract => return Ok(split_path(s, s.ty(op.unpack::<1>()[0]), literals)),
        OpKind::CompositeInsert => return Ok(split_path(s, ty, literals)),
        OpKind::Load | OpKind::Variable | OpKind::CopyObject | OpKind::FunctionCall => return Ok(None),
        OpKind::CompositeConstruct if !wide(ty) => return Ok(None),
        _ if !wide(ty) && !operands.iter().any(|&it| wide(s.ty(it))) => return Ok(None),
        _ => {}
    }
    let dot = |a, b| {
        let pairs = chunks(s, a).into_iter().zip(chunks(s, b));
        s.reduce(OpKind::FAdd, pairs.map(|(a, b)| s.op(OpKind::Dot, s.lanes(s.ty(a)).0, &[a, b])))
    };
    let length = |x| s.same(OpKind::Sqrt, &[dot(x, x)]);
    let each = |kind, value| chunks(s, value).into_iter().map(move |chunk| s.op(kind, ty, &[chunk]));
    Ok(Some(match (op.kind, operands) {
        (OpKind::CompositeConstruct, _) => gather(s, ty, &all_lanes(s, operands)),
        (OpKind::VectorShuffle, _) => {
            let (all, undef) = (all_lanes(s, operands), s.cx(|cx| cx.undef(cx.lanes(ty).0)));
            let chosen = literals.iter().map(|&index| all.get(index as usize).copied().unwrap_or(undef));
            gather(s, ty, &chosen.collect::<Vec<_>>())
        }
        (OpKind::VectorExtractDynamic, &[vector, index]) => {
            let mut all = chunks(s, vector).into_iter().zip(0..);
            let first = all.next().map_or(vector, |(first, _)| first);
            let chunk =
                all.fold(first, |chosen, (next, at)| s.select(is_in_chunk(s, index, at), next, chosen));
            s.op(op.kind, ty, &[chunk, s.with_int(OpKind::BitwiseAnd, index, 3)])
        }
        (OpKind::VectorInsertDynamic, &[vector, lane, index]) => {
            let inner = s.with_int(OpKind::BitwiseAnd, index, 3);
            let insert =
                |(old, at)| s.select(is_in_chunk(s, index, at), s.same(op.kind, &[old, lane, inner]), old);
            s.construct(ty, &chunks(s, vector).into_iter().zip(0..).map(insert).collect::<Vec<_>>())
        }
        (OpKind::Any, &[vector]) => s.reduce(OpKind::LogicalOr, each(OpKind::Any, vector)),
        (OpKind::All, &[vector]) => s.reduce(OpKind::LogicalAnd, each(OpKind::All, vector)),
        (OpKind::Dot, &[a, b]) => dot(a, b),
        (OpKind::SDot | OpKind::UDot | OpKind::SUDot, &[a, b]) => {
            let pairs = chunks(s, a).into_iter().zip(chunks(s, b));
            s.reduce(OpKind::IAdd, pairs.map(|(a, b)| s.op(op.kind, ty, &[a, b])))
        }
        (OpKind::GroupNonUniformAllEqual, &[scope, x]) => s.reduce(
            OpKind::LogicalAnd,
            chunks(s, x).into_iter().map(|chunk| s.op(op.kind, ty, &[scope, chunk])),
        ),
        (
            OpKind::IAddCarry
            | OpKind::ISubBorrow
            | OpKind::UMulExtended
            | OpKind::SMulExtended
            | OpKind::ModfStruct
            | OpKind::FrexpStruct,
            _,
        ) => by_pairs(s, op.kind, ty, operands),
        (OpKind::Length, &[x]) => length(x),
        (OpKind::Distance, &[a, b]) => length(by_chunks(s, OpKind::FSub, s.ty(a), &[a, b], &[])),
        (OpKind::Normalize, &[x]) => {
            by_chunks(s, OpKind::VectorTimesScalar, ty, &[x, s.same(OpKind::InverseSqrt, &[dot(x, x)])], &[])
        }
        (OpKind::Bitcast, &[x]) if s.lanes(ty).1 != s.lanes(s.ty(x)).1 => {
            let mut lanes = all_lanes(s, operands);
            for lane in [Type::U32, s.lanes(ty).0] {
                lanes = recut(s, &lanes, lane);
            }
            gather(s, ty, &lanes)
        }
        _ if wide(ty) && is_lane_wise(op.kind) => by_chunks(s, op.kind, ty, operands, &literals),
        _ => s.refuse("the vector is too wide for the target, and this op can't be done in parts")?,
    }))
}

fn is_lane_wise(kind: OpKind) -> bool {
    let mixes = matches!(kind, OpKind::FaceForward | OpKind::Reflect | OpKind::Refract);
    kind.has_row() && !mixes && !kind.effects().intersects(Effects::WRITES)
}

fn by_chunks(s: &Synth, kind: OpKind, ty: Type, operands: &[Value], literals: &[u32]) -> Value {
    s.construct(ty, &on_chunks(s, kind, s.vector(s.lanes(ty).0, CHUNK), operands, literals))
}

/// As [`by_chunks`], for an op that gives a pair of vectors.
fn by_pairs(s: &Synth, kind: OpKind, ty: Type, operands: &[Value]) -> Value {
    let members = [0, 1].map(|index| Member::new(s.vector(s.lanes(s.part_type(ty, index)).0, CHUNK)));
    let narrow = s.cx(|cx| cx.declare_struct(None, Decorations::NONE));
    s.cx(|cx| cx.define_struct(narrow, members));
    let pairs = on_chunks(s, kind, narrow, operands, &[]);
    let half = |index| {
        s.construct(
            s.part_type(ty, index),
            &pairs.iter().map(|&pair| s.part(pair, index)).collect::<Vec<_>>(),
        )
    };
    s.construct(ty, &[0, 1].map(half))
}

/// The op's result, a `ty`, for each chunk of its operands.
fn on_chunks(s: &Synth, kind: OpKind, ty: Type, operands: &[Value], literals: &[u32]) -> Vec<Value> {
    let split: Vec<_> = operands.iter().map(|&operand| chunks(s, operand)).collect();
    let one = |index: usize| {
        let operands: Vec<_> = split.iter().map(|chunks| chunks[index % chunks.len()]).collect();
        s.piece(kind, ty, &operands, literals)
    };
    (0..split.iter().map(Vec::len).max().unwrap_or(0)).map(one).collect()
}

/// The chunks of a wide vector. Anything else is its own one chunk.
fn chunks(s: &Synth, value: Value) -> Vec<Value> {
    let (ty, (lane, count)) = (s.ty(value), s.lanes(s.ty(value)));
    if !s.cx(|cx| is_wide(cx, ty)) {
        return vec![value];
    }
    // Ops are split in order, so a construction that is met here is of chunks already.
    if let Some(maker) = s.maker(value).filter(|maker| maker.kind == OpKind::CompositeConstruct) {
        return maker.operands.to_vec();
    }
    (0..count / CHUNK)
        .map(|index| s.op_with(OpKind::CompositeExtract, s.vector(lane, CHUNK), &[value], &[index]))
        .collect()
}

fn all_lanes(s: &Synth, values: &[Value]) -> Vec<Value> {
    let lanes = |chunk| if s.lanes(s.ty(chunk)).1 == 1 { vec![chunk] } else { s.parts(chunk) };
    values.iter().flat_map(|&value| chunks(s, value)).flat_map(lanes).collect()
}

/// A scalar or vector of any width from its lanes.
fn gather(s: &Synth, ty: Type, lanes: &[Value]) -> Value {
    match s.lanes(ty) {
        (_, 1) => lanes[0],
        (lane, 8 | 16) => {
            let chunks = lanes.chunks(CHUNK as usize).map(|lanes| s.construct(s.vector(lane, CHUNK), lanes));
            s.construct(ty, &chunks.collect::<Vec<_>>())
        }
        _ => s.construct(ty, lanes),
    }
}

/// The bits of some scalars as scalars of a type at most four times as wide or as narrow.
fn recut(s: &Synth, lanes: &[Value], to: Type) -> Vec<Value> {
    let from = s.ty(lanes[0]);
    let (joined, pieces) = ((s.width(to) / s.width(from)).max(1), (s.width(from) / s.width(to)).max(1));
    let cast = |group| s.cast(gather(s, s.vector(from, joined), group), s.vector(to, pieces));
    all_lanes(s, &lanes.chunks(joined as usize).map(cast).collect::<Vec<_>>())
}

fn is_in_chunk(s: &Synth, index: Value, chunk: u64) -> Value {
    s.compare(OpKind::IEqual, s.with_int(OpKind::ShiftRightLogical, index, 2), s.int(s.ty(index), chunk))
}

/// Makes two steps of a last one that picks a lane of a wide vector.
fn split_path(s: &Synth, whole: Type, mut path: Vec<u32>) -> Option<Value> {
    let lane = path.pop()?;
    let holder = path.iter().fold(whole, |ty, &index| s.part_type(ty, index));
    if s.cx(|cx| is_wide(cx, holder)) {
        path.extend([lane / CHUNK, lane % CHUNK]);
        s.set_literals(&path);
    }
    None
}

/// In a shader, only a store may use a conversion that says how to round. So each chunk of one is stored alone.
fn split_store(s: &Synth, op: &OpData) -> Option<()> {
    let ([pointer, value], mut literals) = (op.unpack(), s.literals(op));
    let ty = s.ty(value);
    let chunks = s
        .maker(value)
        .filter(|it| it.kind == OpKind::CompositeConstruct && s.cx(|cx| is_wide(cx, ty)))?
        .operands;
    s.look(|func, cx| chunks.iter().any(|&chunk| Marks::of(func, cx, chunk).bind_op(cx))).then_some(())?;
    literals.iter_mut().skip(1).for_each(|alignment| *alignment = (*alignment).min(s.width(ty) / 8 * CHUNK));
    for (&chunk, index) in chunks.iter().zip(0..) {
        let part = s.chain_to(s.ty(chunk), pointer, &[s.int(Type::U32, index)]);
        s.effect(
            OpKind::Store,
            &[&[part, chunk], &op.operands[s.cx(|cx| op.access_scopes(cx))]].concat(),
            &literals,
        );
    }
    s.erase();
    Some(())
}

/// As [`split_path`], for an access chain.
fn split_chain(s: &Synth, op: &OpData) -> Option<Value> {
    let chain = op.as_chain().filter(|chain| chain.base_type.is_none())?;
    let (&lane, path) = chain.indices.split_last()?;
    let holder = s.pointee_at(chain.base, path);
    if s.cx(|cx| is_wide(cx, holder)) {
        let steps = match s.cx(|cx| cx.as_u32(lane)) {
            Some(lane) => [lane / CHUNK, lane % CHUNK].map(|index| s.int(Type::U32, index.into())),
            None => [s.with_int(OpKind::ShiftRightLogical, lane, 2), s.with_int(OpKind::BitwiseAnd, lane, 3)],
        };
        s.set_operands(&[op.operands.split_last()?.1, &steps].concat());
    }
    None
}
