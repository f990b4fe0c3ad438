//! Extracts, inserts, constructs and shuffles, combined.
//!
//! For vectors, each lane is traced back to where it really comes from. The vector is then made in one
//! op from those sources, if one op can do it.

use super::{Rewrite, can_fold, made_by};
use crate::FuncContext;
use spirl_ir::spv::Version;
use spirl_ir::{Contents, Decorations, List, Op, OpData, OpKind, Operands, Type, TypeKind, Value};

/// How many ops a search looks back through, so that a long row of inserts does not cost its square.
const MAX_LOOKBACK: usize = 32;
/// A shuffle's word for a lane without a source.
const NO_LANE: u32 = u32::MAX;

type Path = List<u32>;

/// Where a lane of a vector comes from.
#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Scalar(Value),
    Of(Value, u32),
    Undef,
}

#[inline]
pub(super) fn simplify(cx: &mut FuncContext, op: Op, ty: Type) -> Option<Rewrite> {
    let is_vector = || matches!(cx.cx.type_kind(ty), TypeKind::Vector { .. });
    match cx.func[op].kind {
        OpKind::CompositeExtract => extract(cx, op),
        OpKind::CompositeConstruct | OpKind::CompositeInsert | OpKind::VectorShuffle if is_vector() => {
            vector(cx, op, ty)
        }
        OpKind::CompositeConstruct => {
            construct(cx, op, ty).or_else(|| super::matrices::as_transpose(cx, op, ty))
        }
        OpKind::CompositeInsert => insert(cx, op, ty),
        OpKind::VectorExtractDynamic | OpKind::VectorInsertDynamic => constant_lane(cx, op),
        _ => None,
    }
}

/// The composite that an extract takes its part from.
fn source_of(cx: &FuncContext, extract: Op) -> Value {
    let [composite] = cx.func[extract].unpack();
    cx.func.resolve(composite)
}

fn path_of(cx: &FuncContext, op: Op) -> Path {
    cx.cx.literals(cx.func[op].literals()).into()
}

fn constant_lane(cx: &mut FuncContext, op: Op) -> Option<Rewrite> {
    let (operands, [vector]) = (cx.func[op].operands.clone(), cx.func[op].unpack());
    let index = cx
        .cx
        .as_u32(*operands.last()?)
        .filter(|&index| Some(index) < cx.cx.part_count(cx.type_of(vector)))?;
    Some(match operands[..] {
        [_, value, _] => Rewrite::op(cx, OpKind::CompositeInsert, &[value, vector], &[index]),
        _ => Rewrite::op(cx, OpKind::CompositeExtract, &[vector], &[index]),
    })
}

fn extract(cx: &mut FuncContext, op: Op) -> Option<Rewrite> {
    let [start] = cx.func[op].unpack();
    let (mut whole, mut path) = has_sources(cx, start).then(|| (start, path_of(cx, op)))?;
    for _ in 0..MAX_LOOKBACK {
        match step_back(cx, whole, &mut path) {
            Some(source) if path.is_empty() => return Some(Rewrite::Value(source)),
            Some(source) => whole = source,
            None => break,
        }
    }
    (whole != start).then(|| Rewrite::op(cx, OpKind::CompositeExtract, &[whole], &path))
}

/// Whether an op of this kind only moves parts about.
#[inline]
fn is_seen_through(kind: OpKind) -> bool {
    matches!(
        kind,
        OpKind::CompositeInsert
            | OpKind::CompositeExtract
            | OpKind::CopyLogical
            | OpKind::CompositeConstruct
            | OpKind::VectorShuffle
    )
}

/// Whether the parts of a value may be found elsewhere.
#[inline]
fn has_sources(cx: &FuncContext, whole: Value) -> bool {
    cx.func.def_op(whole).map_or(whole.is_global(), |op| is_seen_through(cx.func[op].kind))
}

/// The value that the part of `whole` at `path` was taken from. `path` becomes the way to it there.
fn step_back(cx: &mut FuncContext, whole: Value, path: &mut Path) -> Option<Value> {
    let &first = path.first()?;
    let Some(op) = cx.func.def_op(whole) else {
        return cx.cx.constant_part(whole, first).inspect(|_| _ = path.remove(0));
    };
    let kind = Some(cx.func[op].kind).filter(|&kind| is_seen_through(kind))?;
    let ty = Some(cx.type_of(whole)).filter(|&ty| cx.cx.part_count(ty).is_some() && can_fold(cx, op))?;
    let (operands, own_path) = (&cx.func[op].operands, cx.cx.literals(cx.func[op].literals()));
    // The part of an insert, and the whole of an extract or a copy; then the whole of an insert.
    let (&origin, &last) = operands.first().zip(operands.last())?;
    let source = match kind {
        OpKind::CompositeInsert if path.starts_with(own_path) => {
            path.remove_range(0..own_path.len());
            origin
        }
        OpKind::CompositeInsert if !own_path.starts_with(path) => last,
        // Taking a column and then several of its lanes is as short as taking each from the matrix.
        OpKind::CompositeExtract
            if cx.cx.part_count(cx.type_of(origin)).is_some() && path.len() + own_path.len() <= 8 =>
        {
            path.insert_from_slice(0, own_path);
            origin
        }
        // The copy has another layout, which a part without layout does not show.
        OpKind::CopyLogical => {
            let part = |whole| path.iter().try_fold(whole, |ty, &index| cx.cx.part_type(ty, index));
            (part(ty)? == part(cx.type_of(origin))?).then_some(origin)?
        }
        OpKind::CompositeConstruct if !matches!(cx.cx.type_kind(ty), TypeKind::Vector { .. }) => {
            *operands.get(path.remove(0) as usize)?
        }
        OpKind::CompositeConstruct | OpKind::VectorShuffle => {
            let index = if kind == OpKind::VectorShuffle { *own_path.get(first as usize)? } else { first };
            if index == NO_LANE {
                path.clear();
                return Some(cx.cx.undef(cx.cx.lanes(ty).0));
            }
            let (source, lane) = concatenated(cx, operands, index)?;
            *path = lane.into_iter().collect();
            source
        }
        _ => return None,
    };
    Some(cx.func.resolve(source))
}

/// Which of some scalars and vectors has the lane of this number when they are put end to end, and where.
fn concatenated(cx: &FuncContext, parts: &[Value], mut index: u32) -> Option<(Value, Option<u32>)> {
    for &part in parts {
        match *cx.cx.type_kind(cx.type_of(part)) {
            TypeKind::Vector { count, .. } if index < count => return Some((part, Some(index))),
            TypeKind::Vector { count, .. } => index -= count,
            TypeKind::Generic { .. } => return None,
            _ if index == 0 => return Some((part, None)),
            _ => index -= 1,
        }
    }
    None
}

fn is_vector(cx: &FuncContext, value: Value) -> bool {
    matches!(cx.cx.type_kind(cx.type_of(value)), TypeKind::Vector { .. })
}

/// The earliest source of a lane: a scalar, or a lane of another vector.
fn trace(cx: &mut FuncContext, mut vector: Value, mut index: u32) -> Lane {
    for _ in 0..MAX_LOOKBACK {
        if !has_sources(cx, vector) {
            break;
        }
        let mut path = Path::from_slice(&[index]);
        match (step_back(cx, vector, &mut path), &path[..]) {
            (Some(scalar), []) => {
                return if cx.cx.is_undef(scalar) { Lane::Undef } else { Lane::Scalar(scalar) };
            }
            (Some(source), &[lane]) => (vector, index) = (source, lane),
            _ => break,
        }
    }
    Lane::Of(vector, index)
}

/// A scalar as the lane that it was extracted from, if it was.
fn as_extracted(cx: &FuncContext, lane: Lane) -> Lane {
    let Lane::Scalar(scalar) = lane else { return lane };
    let Some(op) = made_by(cx, scalar, OpKind::CompositeExtract) else { return lane };
    match (source_of(cx, op), cx.cx.literals(cx.func[op].literals())) {
        (source, &[index]) if is_vector(cx, source) => Lane::Of(source, index),
        _ => lane,
    }
}

fn vector(cx: &mut FuncContext, op: Op, ty: Type) -> Option<Rewrite> {
    let (result, (element, count)) = (cx.func[op].result()?, cx.cx.lanes(ty));
    // One lane that is computed rules out a shuffle and a constant, so a list of scalars is as short as can be.
    let is_computed =
        |&part: &Value| !part.is_global() && made_by(cx, part, OpKind::CompositeExtract).is_none();
    let data = &cx.func[op];
    if data.kind == OpKind::CompositeConstruct
        && data.operands.len() == count as usize
        && data.operands.iter().any(is_computed)
    {
        return as_conversion(cx, op, count);
    }
    // A swizzle of a vector that is computed is as short as can be, unless it leaves all in place.
    if let (OpKind::VectorShuffle, &[a, b]) = (data.kind, &data.operands[..])
        && a == b
        && !has_sources(cx, a)
    {
        let (lanes, own) = (cx.cx.literals(data.literals()), cx.cx.lanes(cx.type_of(a)).1);
        let is_in_place = own == count && lanes.iter().copied().eq(0..count);
        if !is_in_place && lanes.iter().all(|&lane| lane < own) {
            return None;
        }
    }
    let lanes: List<Lane> = (0..count.min(17)).map(|index| trace(cx, result, index)).collect();
    if count > 16 || lanes.iter().any(|lane| matches!(lane, Lane::Of(source, _) if *source == result)) {
        return None;
    }
    let rewrite = as_shuffle(cx, &lanes, ty).or_else(|| {
        let scalars = lanes.iter().map(|lane| match *lane {
            Lane::Scalar(scalar) => Some(scalar),
            Lane::Undef => Some(cx.cx.undef(element)),
            Lane::Of(..) => None,
        });
        let scalars: Operands = scalars.collect::<Option<_>>()?;
        scalars.iter().all(|&scalar| cx.type_of(scalar) == element).then(|| whole_from(cx, ty, &scalars))
    })?;
    let data = &cx.func[op];
    let is_same = matches!(&rewrite, Rewrite::Op(kind, operands, literals) if (*kind, operands, *literals) == (data.kind, &data.operands, data.literals()));
    (!is_same).then_some(rewrite)
}

/// A vector whose lanes are those of another, each converted in the same way.
fn as_conversion(cx: &mut FuncContext, op: Op, count: u32) -> Option<Rewrite> {
    let (parts, func) = (&cx.func[op].operands, &*cx.func);
    let kind = Some(func[func.def_op(*parts.first()?)?].kind).filter(|kind| kind.converts())?;
    // A licence of the construct was not one of the conversions.
    (func[func[op].result()?].decorations == Decorations::NONE).then_some(())?;
    let sources = parts.iter().map(|&part| {
        let [source] =
            func[made_by(cx, part, kind).filter(|_| func[part].decorations == Decorations::NONE)?].unpack();
        Some(func.resolve(source))
    });
    let sources: Operands = sources.collect::<Option<_>>()?;
    let element = cx.type_of(sources[0]);
    cx.cx.width(element).filter(|_| !cx.cx.holds(element, cx.facts.only_stored))?;
    let whole = cx.cx.vector_type(element, count);
    let source = match common_source(cx, whole, &sources)? {
        Rewrite::Value(source) => source,
        Rewrite::Op(kind, operands, path) => {
            cx.before(op).insert_value(OpData::from_operands(kind, operands).with_literals(path), whole)
        }
    };
    Some(Rewrite::op(cx, kind, &[source], &[]))
}

/// The vector as a shuffle of at most two others, of which one may be a constant.
fn as_shuffle(cx: &mut FuncContext, lanes: &[Lane], ty: Type) -> Option<Rewrite> {
    let lanes: List<Lane> = lanes.iter().map(|&lane| as_extracted(cx, lane)).collect();
    let (element, mut sources, mut constants) = (cx.cx.lanes(ty).0, Operands::new(), Operands::new());
    for &lane in &lanes {
        match lane {
            Lane::Of(source, _) if !sources.contains(&source) => sources.push(source),
            Lane::Scalar(scalar) if !cx.cx.is_constant(scalar) || cx.type_of(scalar) != element => {
                return None;
            }
            Lane::Scalar(scalar) if !constants.contains(&scalar) => constants.push(scalar),
            _ => {}
        }
    }
    let is_alike = |&source: &Value| is_vector(cx, source) && cx.cx.lanes(cx.type_of(source)).0 == element;
    if sources.is_empty()
        || sources.len() + usize::from(!constants.is_empty()) > 2
        || constants.len() > 4
        || !sources.iter().all(is_alike)
    {
        return None;
    }
    let is_in_place =
        |(lane, index): (&Lane, u32)| *lane == Lane::Undef || *lane == Lane::Of(sources[0], index);
    if cx.type_of(sources[0]) == ty && lanes.iter().zip(0..).all(is_in_place) {
        return Some(Rewrite::Value(sources[0]));
    }
    if let Some(&first) = constants.first() {
        constants.resize(constants.len().max(2), first);
        let ty = cx.cx.vector_type(element, constants.len() as u32);
        sources.push(cx.cx.composite(ty, &constants));
    }
    let second = cx.cx.lanes(cx.type_of(sources[0])).1;
    let indices = lanes.iter().map(|&lane| match lane {
        Lane::Of(source, index) => index + if source == sources[0] { 0 } else { second },
        Lane::Scalar(scalar) => {
            second + constants.iter().take_while(|&&other| other != scalar).count() as u32
        }
        // Some drivers mishandle a lane without a source, and any lane will do.
        Lane::Undef => 0,
    });
    let indices: Path = indices.collect();
    Some(Rewrite::op(cx, OpKind::VectorShuffle, &[sources[0], sources[sources.len() - 1]], &indices))
}

/// The composite that has these parts: a constant, the value that all were taken from, or a construct.
fn whole_from(cx: &mut FuncContext, ty: Type, parts: &[Value]) -> Rewrite {
    if parts.iter().all(|&part| cx.cx.is_undef(part)) {
        return Rewrite::Value(cx.cx.undef(ty));
    }
    // Undef parts become zero, which pointers and handles don't have.
    let has_zero =
        !cx.cx.holds(ty, Contents::ADDRESS | Contents::POINTER | Contents::HANDLE | Contents::GENERIC);
    if parts.iter().all(|&part| cx.cx.is_constant(part) || (has_zero && cx.cx.is_undef(part))) {
        let mut defined = |part| if cx.cx.is_undef(part) { cx.cx.null(cx.cx.global(part).ty) } else { part };
        let parts: Operands = parts.iter().map(|&part| defined(part)).collect();
        return Rewrite::Value(cx.cx.composite(ty, &parts));
    }
    common_source(cx, ty, parts).unwrap_or_else(|| Rewrite::op(cx, OpKind::CompositeConstruct, parts, &[]))
}

/// The composite, or the part of one, whose own parts these are.
fn common_source(cx: &mut FuncContext, ty: Type, parts: &[Value]) -> Option<Rewrite> {
    let first = made_by(cx, *parts.first()?, OpKind::CompositeExtract)?;
    let (source, mut path) = (source_of(cx, first), path_of(cx, first));
    for (&part, index) in parts.iter().zip(0..) {
        let extract = made_by(cx, part, OpKind::CompositeExtract)?;
        *path.last_mut()? = index;
        (source_of(cx, extract) == source && path_of(cx, extract) == path).then_some(())?;
    }
    path.pop();
    path.iter()
        .try_fold(cx.type_of(source), |ty, &index| cx.cx.part_type(ty, index))
        .filter(|&found| found == ty)?;
    Some(if path.is_empty() {
        Rewrite::Value(source)
    } else {
        Rewrite::op(cx, OpKind::CompositeExtract, &[source], &path)
    })
}

fn construct(cx: &mut FuncContext, op: Op, ty: Type) -> Option<Rewrite> {
    let parts = cx.func[op].operands.clone();
    let fits = |(&part, index): (&Value, u32)| cx.cx.part_type(ty, index) == Some(cx.type_of(part));
    if cx.cx.part_count(ty) != Some(parts.len() as u32) || !parts.iter().zip(0..).all(fits) {
        return None;
    }
    match whole_from(cx, ty, &parts) {
        Rewrite::Op(OpKind::CompositeConstruct, ..) => logical_copy(cx, ty, &parts),
        rewrite => Some(rewrite),
    }
}

/// A struct that has all the members of another, in order. Front ends so take a buffer's layout off a value.
fn logical_copy(cx: &mut FuncContext, ty: Type, parts: &[Value]) -> Option<Rewrite> {
    let is_allowed = cx.facts.version >= Version::V1_4 && !cx.facts.is_kernel;
    let first = made_by(cx, *parts.first().filter(|_| is_allowed)?, OpKind::CompositeExtract)?;
    let source_type = cx.type_of(source_of(cx, first));
    let is_alike =
        |ty| matches!(cx.cx.type_kind(ty), TypeKind::Struct { members } if members.len() == parts.len());
    let unfit =
        Contents::NARROW | Contents::POINTER | Contents::HANDLE | Contents::GENERIC | Contents::OPEN_LENGTH;
    (is_alike(ty) && is_alike(source_type) && !cx.cx.holds(ty, unfit)).then_some(())?;
    let Rewrite::Value(source) = common_source(cx, source_type, parts)? else { return None };
    Some(Rewrite::op(cx, OpKind::CopyLogical, &[source], &[]))
}

/// Inserts that set every part of a matrix, array or struct are one construct.
fn insert(cx: &mut FuncContext, op: Op, ty: Type) -> Option<Rewrite> {
    let (result, count) = (cx.func[op].result()?, cx.cx.part_count(ty).filter(|&count| count <= 16)?);
    let parts = (0..count).map(|index| match trace(cx, result, index) {
        Lane::Scalar(part) => Some(part),
        Lane::Undef => cx.cx.part_type(ty, index).map(|part| cx.cx.undef(part)),
        Lane::Of(..) => None,
    });
    let parts: Operands = parts.collect::<Option<_>>()?;
    Some(whole_from(cx, ty, &parts))
}
