//! Pointers as C has them: cast, stepped, compared and copied through. Legalisation makes them fit the target.

use super::pointers::Pointer;
use crate::args::Arg;
use crate::state::State;
use crate::{Builder, Operand, Result, ensure};
use spirl_ir::spv::{Opcode, StorageClass};
use spirl_ir::{Contents, OpKind, Type, Value};

impl Builder<'_> {
    /// The same place, seen as a `pointee`. It need not be aligned for that.
    #[track_caller]
    pub fn cast(&self, pointer: Value, pointee: Type) -> Value {
        self.value(|s| s.cast(pointer, pointee))
    }

    /// The same place as a pointer of the `Generic` class, which may point into any memory. It takes a device address too.
    #[track_caller]
    pub fn generic(&self, pointer: Value) -> Value {
        self.value(|s| {
            let Pointer { storage, held, .. } = match s.pointer(pointer)? {
                address if address.storage == StorageClass::PhysicalStorageBuffer => address,
                _ => s.logical(pointer)?,
            };
            let ty = s.cx_mut().pointer_type(StorageClass::Generic, held);
            if storage == StorageClass::Generic {
                Ok(pointer)
            } else {
                s.emit(OpKind::Bitcast, ty, &[pointer], &[])
            }
        })
    }

    /// The pointer `count` elements further on. The count is read as signed.
    #[track_caller]
    pub fn offset(&self, pointer: Value, count: impl Operand) -> Value {
        let count = count.arg();
        self.value(|s| {
            let (held, count) = (s.logical(pointer)?.held, s.count_of(count)?);
            s.check_sized(held, "what a stepped pointer points to")?;
            s.emit(OpKind::PtrAccessChain, s.ty(pointer), &[pointer, count], &[])
        })
    }

    /// The pointer `bytes` further on. The count is read as signed.
    #[track_caller]
    pub fn offset_bytes(&self, pointer: Value, bytes: impl Operand) -> Value {
        let moved = self.offset(self.cast(pointer, Type::U8), bytes);
        self.value(|s| s.cast(moved, s.logical(pointer)?.held))
    }

    /// By how many elements `pointer` is past `start`, as an `i32`. Both point into one variable.
    #[track_caller]
    pub fn offset_from(&self, pointer: Value, start: Value) -> Value {
        self.value(|s| s.of_pointers(OpKind::PtrDiff, Type::I32, [pointer, start]))
    }

    /// Whether two pointers of one type are equal. [`zero`](Self::zero) of a pointer type is null.
    #[track_caller]
    pub fn same_place(&self, a: Value, b: Value) -> Value {
        self.value(|s| s.of_pointers(OpKind::PtrEqual, Type::BOOL, [a, b]))
    }

    /// Whether a pointer is null.
    #[track_caller]
    pub fn is_null(&self, pointer: Value) -> Value {
        self.same_place(pointer, self.zero(self.type_of(pointer)))
    }

    /// Copies bytes, as `memcpy` does. The two ranges must not overlap.
    #[track_caller]
    pub fn copy_bytes(&self, target: Value, source: Value, count: impl Operand) {
        let count = count.arg();
        self.attempt(|s| {
            s.check_writable(s.logical(target)?)?;
            s.readable(s.logical(source)?.value)?;
            let count = s.index(count, "a count of bytes")?;
            if s.cx().as_bits(count) != Some(0) {
                s.emit(OpKind::core(Opcode::CopyMemorySized), Type::VOID, &[target, source, count], &[])?;
            }
            Ok(())
        });
    }

    /// Sets `count` bytes to the lowest byte of an integer, as `memset` does.
    #[track_caller]
    pub fn fill_bytes(&self, target: Value, byte: impl Operand, count: impl Operand) {
        // A word's lowest byte comes first, and copying it needs no 8-bit type.
        let (word, start) = (self.var(self.convert(byte, Type::U32)), self.cast(target, Type::U8));
        self.for_range(0, count, |index| self.copy_bytes(self.offset(start, index), word, 1));
    }
}

impl State<'_> {
    /// Fails unless a `ty` can leave the shader, which a pointer to one of its variables can't.
    pub fn check_passable(&self, ty: Type, what: &str) -> Result {
        self.check_storable(ty, what)?;
        let has_pointer = self.cx().holds(ty, Contents::POINTER);
        ensure(!has_pointer, || format!("{what} can't be {}: only data can be stored", self.show(ty)))
    }

    fn logical(&self, value: Value) -> Result<Pointer> {
        let pointer = self.pointer(value)?;
        let is_memory =
            !matches!(pointer.storage, StorageClass::PhysicalStorageBuffer | StorageClass::UniformConstant);
        ensure(is_memory, || {
            format!("expected a pointer to a variable or a buffer, not {}", self.show(self.ty(value)))
        })?;
        Ok(pointer)
    }

    fn cast(&mut self, value: Value, pointee: Type) -> Result<Value> {
        self.check_type(pointee)?;
        let pointer = self.logical(value)?;
        let ty = self.cx_mut().pointer_type(pointer.storage, pointee);
        if pointee == pointer.held { Ok(value) } else { self.emit(OpKind::Bitcast, ty, &[value], &[]) }
    }

    /// A literal may be negative.
    fn count_of(&mut self, count: Arg) -> Result<Value> {
        let count = self.operand_or(count, Type::I32)?;
        self.index(Arg::Value(count), "a count")
    }

    fn of_pointers(&mut self, kind: OpKind, ty: Type, [a, b]: [Value; 2]) -> Result<Value> {
        self.logical(a)?;
        self.expect("the second pointer", self.ty(a), self.check(b)?)?;
        self.emit(kind, ty, &[a, b], &[])
    }
}
