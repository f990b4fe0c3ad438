//! Loads, stores, atomics and copies through an address. Each branches over the places where that may point.

use super::access::{Access, Manner};
use super::addresses::{self, tag};
use super::cells::Cells;
use super::rewrite::Lowering;
use super::values::Place;
use super::webs::{SIZED_COPY, has_pointer};
use crate::support::{Expansion, Synth, first_mask_length};
use spirl_ir::spv::{MemoryAccess, StorageClass};
use spirl_ir::{At, Case, Error, ErrorKind, OpData, OpKind, Type, TypeKind, Value};

/// The most pieces that a copy moves without a loop.
const MAX_UNROLLED: u32 = 64;

/// A pointer as it was, and as the address that it is.
type Pointer = (Value, Value);

impl Lowering<'_> {
    pub fn load_or_store(&self, s: &Synth, old: &OpData, new: &OpData) -> Expansion {
        let (held, align) = s.cx(|cx| (self.plan.pointee(cx, old.operands[0]), self.plan.align(cx, old, 0)));
        let (stored, ty) = (new.named("value"), s.result_type());
        let mask =
            s.literals(old).first().map(|mask| mask & !MemoryAccess::Aligned.0).filter(|&mask| mask != 0);
        let manner = &Manner { mask, scopes: new.operands[1 + usize::from(stored.is_some())..].to_vec() };
        let loaded = self.in_root(s, (old.operands[0], new.operands[0]), ty, |cells, offset| {
            if cells.is_buffer() && old.named("value").is_some_and(|it| self.points_into_binding(s, it)) {
                let error = s.error(
                    ErrorKind::Unsupported,
                    "a pointer into a binding has no address to keep in a buffer",
                );
                return Err(error.with_help(
                    match self.plan.types.layouts.is_kernel && !self.buffers.has_addresses {
                        true => {
                            "keep an index in place of the pointer, or allow PhysicalStorageBufferAddresses"
                        }
                        false => {
                            "keep an index in place of the pointer, or pass the buffer by its device address"
                        }
                    },
                ));
            }
            let access = |align| match stored {
                Some(value) => {
                    self.plan.types.store(&Access { s, cells, manner }, Place { offset, align }, held, value)
                }
                None => self
                    .plan
                    .types
                    .load(&Access { s, cells, manner }, Place { offset, align }, held)
                    .map(Some),
            };
            // What may be unaligned seldom is, and a buffer moves words much sooner than bytes.
            if !cells.is_buffer() || align >= 4 || s.width(held) < 32 {
                return access(align);
            }
            switch(s, cells.place_in_word(s, offset), &[(0, 4), (1, align)], ty, access)
        })?;
        Ok(loaded.or_else(|| s.erase()))
    }

    fn points_into_binding(&self, s: &Synth, value: Value) -> bool {
        let is_pointer = s.cx(|cx| has_pointer(cx, self.plan.flow.func.type_of(cx, value)));
        is_pointer
            && s.cx(|cx| self.plan.flow.origin(cx, value))
                .roots
                .iter()
                .any(|&root| self.cells[root].is_buffer())
    }

    pub fn atomic(&self, s: &Synth, old: &OpData, new: &OpData) -> Expansion {
        let (held, ty) = (s.cx(|cx| self.plan.pointee(cx, old.operands[0])), s.result_type());
        let result = self.in_root(s, (old.operands[0], new.operands[0]), ty, |cells, offset| {
            let is_shared = !matches!(cells.storage, StorageClass::Function | StorageClass::Private);
            let is_float = |ty| matches!(s.kind_of(s.lanes(ty).0), TypeKind::Float { .. });
            let seen = if only_moves(old.kind) { s.unsigned(held, s.width(held)) } else { held };
            let cell = (is_shared && s.width(held) > 0).then(|| cells.cell(s, offset, seen)).flatten();
            let Some(cell) = cell.filter(|&it| is_float(s.pointee(it)) == is_float(seen)) else {
                let message = "its memory is private, or is also used as numbers of another size or kind";
                let error = s.error(ErrorKind::Unsupported, message);
                return Err(
                    error.with_help("give the atomic a shared variable that holds only numbers of its type")
                );
            };
            // What follows the scope and the semantics is of the cell's type.
            let (unit, mut operands) = (s.pointee(cell), new.operands.to_vec());
            let first = if old.named("unequal").is_some() { 4 } else { 3 };
            operands.iter_mut().skip(first).for_each(|value| *value = s.cast(*value, unit));
            operands[0] = cell;
            if ty == Type::VOID {
                s.effect(old.kind, &operands, &[]);
                return Ok(None);
            }
            Ok(Some(s.cast(s.op(old.kind, unit, &operands), ty)))
        })?;
        Ok(result.or_else(|| s.erase()))
    }

    pub fn copy(&self, s: &Synth, old: &OpData, new: &OpData) -> Expansion {
        let (size, piece) = s.cx(|cx| (self.plan.copied_size(cx, old), self.plan.copied_piece(cx, old)));
        let is_sized = old.kind == SIZED_COPY;
        if new.operands.len() > 2 + usize::from(is_sized) {
            return s.refuse("a copy of bytes can't have a scope");
        } else if size.is_none() && !is_sized {
            return s.refuse("what is copied has no size in bytes");
        }
        let [target, source] = [0, 1].map(|at| (old.operands[at], addresses::words(s, new.operands[at])));
        let literals = s.literals(old);
        let masks = [literals.first(), literals.get(first_mask_length(&literals))];
        let mask = masks.into_iter().flatten().fold(0, |all, mask| all | mask) & !MemoryAccess::Aligned.0;
        let manner = &Manner { mask: Some(mask).filter(|&mask| mask != 0), scopes: Vec::new() };
        let one = |moved: Value| {
            let past = |offset| s.same(OpKind::IAdd, &[offset, moved]);
            let read =
                |cells: &Cells, offset| Ok(Some(Access { s, cells, manner }.load_bits(past(offset), piece)));
            let bits = self.in_root(s, source, Type::U32, read)?.expect("a load has a result");
            self.in_root(s, target, Type::VOID, |cells, offset| {
                Access { s, cells, manner }.store_bits(past(offset), bits, piece);
                Ok(None)
            })
        };
        let number = |number: u32| s.int(Type::U32, number.into());
        match size {
            Some(size) if size / piece <= MAX_UNROLLED => {
                (0..size).step_by(piece as usize).try_for_each(|moved| one(number(moved)).map(drop))?;
            }
            _ => {
                let end = size.map_or_else(|| s.zero_extend(new.operands[2], Type::U32), number);
                s.count([number(0), number(piece), end], one)?;
            }
        }
        Ok(s.erase())
    }

    /// The length of the runtime array that ends the struct that a pointer is to.
    pub fn array_length(&self, s: &Synth, old: &OpData, new: &OpData) -> Expansion {
        let (layouts, member) = (self.plan.types.layouts, s.literals(old).first().copied().unwrap_or(0));
        let found = s.cx(|cx| {
            let (array, start) = layouts.part(cx, self.plan.pointee(cx, old.operands[0]), member)?;
            Some((start, layouts.part_stride(cx, array).filter(|&stride| stride > 0)?))
        });
        let Some((start, stride)) = found else { return s.refuse("its array has no plain layout in bytes") };
        let length = self.in_root(s, (old.operands[0], new.operands[0]), Type::U32, |cells, offset| {
            let Some(size) = cells.size(s, start | stride) else {
                return s.refuse("the size of its memory is not known");
            };
            let left = s.with_int(OpKind::ISub, s.same(OpKind::ISub, &[size, offset]), start.into());
            Ok(Some(s.with_int(OpKind::UDiv, left, stride.into())))
        })?;
        Ok(length.map(|it| s.zero_extend(it, s.result_type())))
    }

    /// Runs `access` for the cells that a pointer points into, with its offset there. It gives a `ty`.
    fn in_root(
        &self,
        s: &Synth,
        (old, new): Pointer,
        ty: Type,
        access: impl Fn(&Cells, Value) -> Expansion,
    ) -> Expansion {
        let origin = s.cx(|cx| self.plan.flow.origin(cx, old));
        let mut homes: Vec<_> = origin.roots.iter().map(|&root| (tag(root), Some(root))).collect();
        if origin.is_foreign {
            self.ensure_addresses(s, old)?;
            homes.push((0, None));
        }
        let visit = |home: Option<usize>| match home {
            Some(root) => access(&self.cells[root], s.part(new, 0)),
            None => {
                let (cells, offset) = Cells::around(s, new, self.plan.device_needs(), self.buffers);
                access(&cells, offset)
            }
        };
        match *homes {
            // It is null or undefined, so this never runs.
            [] => Ok((ty != Type::VOID).then(|| s.cx(|cx| cx.undef(ty)))),
            [(_, home)] => visit(home),
            _ => switch(s, s.part(new, 1), &homes, ty, visit),
        }
    }

    /// Fails unless a pointer that is not known to be into a root can be a device address.
    fn ensure_addresses(&self, s: &Synth, pointer: Value) -> Result<(), Error> {
        let class = s.cx(|cx| cx.storage_class(self.plan.flow.func.type_of(cx, pointer)));
        let is_global = matches!(
            class,
            Some(
                StorageClass::CrossWorkgroup
                    | StorageClass::UniformConstant
                    | StorageClass::StorageBuffer
                    | StorageClass::Generic
                    | StorageClass::PhysicalStorageBuffer
            )
        );
        let help = match (is_global, self.buffers.has_addresses) {
            (true, true) => return Ok(()),
            (true, false) => "keep an index in place of the pointer, or allow PhysicalStorageBufferAddresses",
            (false, _) => "keep an index in place of the pointer",
        };
        let message =
            "its pointer may come from an integer or from a buffer, and so has no variable to point into";
        Err(s.error(ErrorKind::Unsupported, message).with_help(help))
    }
}

/// Whether an atomic does not look at the number that it moves, so that an integer's will do for a float.
pub fn only_moves(atomic: OpKind) -> bool {
    matches!(atomic, OpKind::AtomicLoad | OpKind::AtomicStore | OpKind::AtomicExchange)
}

/// Runs `arm` for the case that has the selector as its label. The last is the default. It gives a `ty`.
fn switch<T: Copy>(
    s: &Synth,
    selector: Value,
    cases: &[(u64, T)],
    ty: Type,
    arm: impl Fn(T) -> Expansion,
) -> Expansion {
    let switch = s.edit(|cursor, _| cursor.insert(OpData::new(OpKind::Switch, &[selector])));
    for (position, &(label, case)) in cases.iter().enumerate() {
        let is_default = position + 1 == cases.len();
        let block = s.edit(|cursor, _| {
            let block = cursor.func.add_body(switch);
            let body = cursor.func[block].body();
            cursor.func[body].set_case(if is_default {
                Case::DEFAULT
            } else {
                Case { labels: vec![label], is_default }
            });
            block
        });
        s.at(At::End(block), || {
            let exit = OpData::jump(OpKind::Exit, switch, arm(case)?.as_slice());
            Ok::<_, Error>(s.edit(|cursor, _| cursor.insert(exit)))
        })?;
    }
    Ok((ty != Type::VOID).then(|| s.edit(|cursor, _| cursor.func.add_result(switch, ty))))
}
