//! Turns accesses to laid-out memory into pointer arithmetic, since a kernel's types have no offsets.
//!
//! A pointer to a `T` in a buffer becomes a pointer to `T`'s *unit*: the one type of scalar that it is
//! made of, or else a byte. So a buffer of floats is a `float *`. Values keep their old types here, which
//! still tell the layout, and stand for pointers to their units.

use super::arguments::Interface;
use crate::support::{Synth, expand_where};
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::analysis::Volatility;
use spirl_ir::layout::{MatrixLayout, step};
use spirl_ir::spv::{MemoryAccess, OpenCl, StorageClass};
use spirl_ir::{Context, Error, GlobalKind, KindSet, Module, OpData, OpKind, Role, Type, TypeKind, Value};

pub fn is_buffer(storage: StorageClass) -> bool {
    matches!(
        storage,
        StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::PhysicalStorageBuffer
    )
}

#[derive(Default)]
pub struct Units(FxHashMap<Type, Type>);

impl Units {
    pub fn of(&mut self, cx: &Context, ty: Type) -> Type {
        if let Some(&unit) = self.0.get(&ty) {
            return unit;
        }
        let unit = match cx.type_kind(ty) {
            TypeKind::Int { .. } | TypeKind::Float { .. } => ty,
            TypeKind::Pointer { .. } => Type::U64,
            TypeKind::Struct { members } => {
                let units = members.iter().map(|member| self.of(cx, member.ty));
                units.reduce(|a, b| if a == b { a } else { Type::U8 }).unwrap_or(Type::U8)
            }
            _ => cx.part_type(ty, 0).map_or(Type::U8, |part| self.of(cx, part)),
        };
        self.0.insert(ty, unit);
        unit
    }
}

/// Where a `ty` lies: `offset` bytes after `pointer`, which points to a `unit`.
#[derive(Clone, Copy)]
struct Place {
    pointer: Value,
    unit: Type,
    offset: i64,
    ty: Type,
    matrix: Option<MatrixLayout>,
}

struct Lowering<'a> {
    interface: &'a mut Interface,
    units: Units,
    /// By function and pointer, the layout of matrices, which is not in the type that it points to.
    matrices: FxHashMap<(Value, Value), MatrixLayout>,
    /// The accesses that may not be cached, since other workgroups may be watching: by function and pointer.
    uncached: FxHashSet<(Value, Value)>,
}

pub(super) fn lower_accesses(module: &mut Module, interface: &mut Interface) -> Result<Units, Error> {
    let (cx, volatility) = (&module.cx, Volatility::new(module));
    let mut uncached = FxHashSet::default();
    for func in crate::support::functions(module) {
        let pointers = func.ops_unordered().filter_map(|(_, op)| op.pointer());
        uncached.extend(pointers.filter(|&it| volatility.of_part(func, cx, it)).map(|it| (func.value(), it)));
    }
    let mut lowering =
        Lowering { interface, units: Units::default(), matrices: FxHashMap::default(), uncached };
    expand_where(module, &KindSet::ALL, |_, _, op| !op.operands.is_empty(), |s, op| lowering.op(s, op))?;
    Ok(lowering.units)
}

impl Lowering<'_> {
    fn op(&mut self, s: &Synth, op: &OpData) -> Result<Option<Value>, Error> {
        let mask = s.cx(|cx| MemoryAccess(cx.literals(op.literals()).first().copied().unwrap_or(0)));
        let [first] = op.unpack();
        let is_volatile =
            self.uncached.contains(&(s.function(), first)) || mask.contains(MemoryAccess::Volatile);
        match (op.kind, self.place(s, first)) {
            (kind, Some(mut base)) if kind.is(Role::CHAIN.or(Role::STEP)) => {
                let Some(chain) = op.as_chain() else { return Ok(None) };
                if let Some(element) = chain.element {
                    let TypeKind::Pointer { stride: Some(stride), .. } = s.kind_of(s.ty(first)) else {
                        return s.refuse("the pointer's type has no stride");
                    };
                    base = advance(s, base, element, stride);
                }
                self.chain(s, op, base, chain.indices)
            }
            (OpKind::Load, Some(place)) => load(s, place, is_volatile).map(Some),
            (OpKind::Store, Some(place)) => {
                store(s, place, op.unpack::<2>()[1], is_volatile).map(|()| s.erase())
            }
            (OpKind::ArrayLength, Some(block)) => self.length(s, op, block).map(Some),
            _ => {
                let is_unknown = !op.kind.has_row() && !op.kind.is_control() && !op.kind.is(Role::ATOMIC);
                let needs_type =
                    is_unknown || matches!(op.kind, OpKind::Modf | OpKind::Frexp | OpKind::PtrDiff);
                let is_scattered = |it: Place| it.matrix.is_some_and(|it| it.by_rows) && s.lanes(it.ty).1 > 1;
                let mut places = op.operands.iter().filter_map(|&operand| self.place(s, operand));
                if places.any(|place| needs_type || is_scattered(place)) {
                    return s.refuse("this use of a pointer into a buffer can't be lowered for OpenCL");
                }
                Ok(None)
            }
        }
    }

    fn place(&mut self, s: &Synth, pointer: Value) -> Option<Place> {
        let ty = s.ty(pointer);
        let (_, ty) = s.cx(|cx| cx.as_pointer(ty)).filter(|it| is_buffer(it.0))?;
        let matrix = self.matrices.get(&(s.function(), pointer)).copied();
        Some(Place { pointer, unit: s.cx(|cx| self.units.of(cx, ty)), offset: 0, ty, matrix })
    }

    /// Makes the op a bitcast of the address, so that its result keeps its type.
    fn chain(
        &mut self,
        s: &Synth,
        op: &OpData,
        mut place: Place,
        path: &[Value],
    ) -> Result<Option<Value>, Error> {
        for &index in path {
            place = part(s, place, index)?;
        }
        self.matrices.extend(op.result().zip(place.matrix).map(|(result, it)| ((s.function(), result), it)));
        Ok(s.rewrite(OpKind::Bitcast, &[settle(s, place).pointer], &[]))
    }

    fn length(&mut self, s: &Synth, op: &OpData, block: Place) -> Result<Value, Error> {
        let mut bindings = self.interface.bindings.values_mut();
        let binding = bindings.find(|binding| binding.variables.contains(&block.pointer));
        let layout = s.cx(|cx| {
            let array = step(cx, block.ty, *cx.literals(op.literals()).first()?, None)?;
            Some((array.offset, step(cx, array.ty, 0, None)?.stride))
        });
        let (Some(binding), Some((offset, stride))) = (binding, layout) else {
            return s.refuse("a kernel knows the length only of a buffer that is named directly");
        };
        let size = *binding.size.get_or_insert_with(|| s.cx(|cx| cx.declare(Type::U64, GlobalKind::Undef)));
        let bytes = if offset == 0 { size } else { s.with_int(OpKind::ISub, size, offset.into()) };
        Ok(s.zero_extend(s.with_int(OpKind::UDiv, bytes, stride.into()), s.result_type()))
    }
}

fn global_pointer(s: &Synth, unit: Type) -> Type {
    s.cx(|cx| cx.pointer_type(StorageClass::CrossWorkgroup, unit))
}

fn in_units(s: &Synth, place: Place, unit: Type) -> Place {
    let pointer =
        if unit == place.unit { place.pointer } else { s.cast(place.pointer, global_pointer(s, unit)) };
    Place { pointer, unit, ..place }
}

/// Adds `count` times `stride` bytes to the pointer itself. Without a count, it adds `stride` bytes.
fn add(s: &Synth, place: Place, count: Option<Value>, stride: i64) -> Place {
    let size = |unit| i64::from(s.width(unit) / 8);
    let place = if stride % size(place.unit) == 0 { place } else { in_units(s, place, Type::U8) };
    let each = s.int(Type::U64, (stride / size(place.unit)) as u64);
    let elements = match count.map(|count| s.sign_extend(count, Type::U64)) {
        Some(count) if stride == size(place.unit) => count,
        Some(count) => s.same(OpKind::IMul, &[count, each]),
        None => each,
    };
    let pointer =
        s.op(OpKind::InBoundsPtrAccessChain, global_pointer(s, place.unit), &[place.pointer, elements]);
    Place { pointer, ..place }
}

fn advance(s: &Synth, place: Place, index: Value, stride: u32) -> Place {
    let spare = 64 - s.width(s.ty(index));
    match s.cx(|cx| cx.as_bits(index)) {
        Some(bits) => {
            let index = (bits << spare) as i64 >> spare;
            Place { offset: place.offset.wrapping_add(index.wrapping_mul(stride.into())), ..place }
        }
        None => add(s, place, Some(index), stride.into()),
    }
}

/// The same place with no offset left over.
fn settle(s: &Synth, place: Place) -> Place {
    if place.offset == 0 { place } else { Place { offset: 0, ..add(s, place, None, place.offset) } }
}

fn part(s: &Synth, place: Place, index: Value) -> Result<Place, Error> {
    let Some(step) = s.cx(|cx| step(cx, place.ty, cx.as_u32(index).unwrap_or(0), place.matrix)) else {
        return s.refuse(&format!(
            "the layout of this `{}` is not known here",
            s.cx(|cx| cx.type_name(place.ty))
        ));
    };
    let offset = place.offset.wrapping_add(step.offset.into());
    Ok(advance(s, Place { ty: step.ty, matrix: step.matrix, offset, ..place }, index, step.stride))
}

/// How a value is moved in one op.
enum Piece {
    /// As this scalar, with these memory operands.
    Scalar(Type, [u32; 2]),
    /// With `vloadn` or `vstoren`, which ask for no more alignment than a lane has.
    Vector(Type, u32),
}

fn piece(s: &Synth, place: Place, is_volatile: bool) -> Option<Piece> {
    let mask = MemoryAccess::Aligned | if is_volatile { MemoryAccess::Volatile } else { MemoryAccess::None };
    match s.kind_of(place.ty) {
        TypeKind::Int { width, .. } | TypeKind::Float { width } => {
            Some(Piece::Scalar(place.ty, [mask.0, width / 8]))
        }
        TypeKind::Pointer { .. } => Some(Piece::Scalar(Type::U64, [mask.0, 8])),
        TypeKind::Vector { element, count } if !is_volatile && !place.matrix.is_some_and(|it| it.by_rows) => {
            Some(Piece::Vector(element, count))
        }
        _ => None,
    }
}

fn part_count(s: &Synth, ty: Type) -> Result<u32, Error> {
    let Some(count) = s.cx(|cx| cx.part_count(ty)) else {
        return s.refuse(&format!("a `{}` in a buffer can't be moved whole", s.cx(|cx| cx.type_name(ty))));
    };
    s.spend(count).map(|()| count)
}

/// The length of an array that is moved by a loop, since its parts would be too many ops.
fn long_array(s: &Synth, ty: Type) -> Option<Value> {
    let TypeKind::Array { length, .. } = s.kind_of(ty) else { return None };
    let most = if s.cx(|cx| cx.type_data(ty).depth) > 2 { 2 } else { 16 };
    s.bits(length).is_none_or(|count| count > most).then_some(length)
}

fn load(s: &Synth, place: Place, is_volatile: bool) -> Result<Value, Error> {
    let address = |unit| in_units(s, settle(s, place), unit).pointer;
    if let Some(length) = long_array(s, place.ty) {
        let copy = s.local(place.ty, None);
        s.each_index(length, |index| {
            let element = load(s, part(s, place, index)?, is_volatile)?;
            s.effect(OpKind::Store, &[s.chain(copy, &[index]), element], &[]);
            Ok::<_, Error>(())
        })?;
        return Ok(s.load(copy));
    }
    Ok(match piece(s, place, is_volatile) {
        Some(Piece::Scalar(ty, literals)) => {
            let value = s.op_with(OpKind::Load, ty, &[address(ty)], &literals);
            if ty == place.ty { value } else { s.op(OpKind::ConvertUToPtr, place.ty, &[value]) }
        }
        Some(Piece::Vector(lane, count)) => s.op_with(
            OpKind::opencl(OpenCl::vloadn),
            place.ty,
            &[s.int(Type::U64, 0), address(lane)],
            &[count],
        ),
        None => {
            let one = |index: u32| load(s, part(s, place, s.int(Type::U32, index.into()))?, is_volatile);
            s.construct(place.ty, &(0..part_count(s, place.ty)?).map(one).collect::<Result<Vec<_>, _>>()?)
        }
    })
}

fn store(s: &Synth, place: Place, value: Value, is_volatile: bool) -> Result<(), Error> {
    let address = |unit| in_units(s, settle(s, place), unit).pointer;
    if let Some(length) = long_array(s, place.ty) {
        let copy = s.local(place.ty, Some(value));
        return s.each_index(length, |index| {
            store(s, part(s, place, index)?, s.load(s.chain(copy, &[index])), is_volatile)
        });
    }
    match piece(s, place, is_volatile) {
        Some(Piece::Scalar(ty, literals)) => {
            let value = if ty == place.ty { value } else { s.op(OpKind::ConvertPtrToU, ty, &[value]) };
            s.effect(OpKind::Store, &[address(ty), value], &literals);
        }
        Some(Piece::Vector(lane, _)) => {
            s.effect(OpKind::opencl(OpenCl::vstoren), &[value, s.int(Type::U64, 0), address(lane)], &[]);
        }
        None => {
            for index in 0..part_count(s, place.ty)? {
                store(s, part(s, place, s.int(Type::U32, index.into()))?, s.part(value, index), is_volatile)?;
            }
        }
    }
    Ok(())
}
