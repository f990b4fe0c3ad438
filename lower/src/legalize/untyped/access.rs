//! Loads and stores of numbers at a byte offset in one root, put together from its cells.

use super::cells::Cells;
use super::layout::unsigned;
use crate::support::Synth;
use spirl_ir::spv::{Scope, StorageClass};
use spirl_ir::{OpKind, Type, Value};

/// The memory operands that each piece of an access gets.
#[derive(Default)]
pub struct Manner {
    pub mask: Option<u32>,
    pub scopes: Vec<Value>,
}

pub struct Access<'a, 's> {
    pub s: &'a Synth<'s>,
    pub cells: &'a Cells<'a>,
    pub manner: &'a Manner,
}

/// The size of the pieces in which a number of `size` bytes is moved.
pub fn piece_size(size: u32, align: u32) -> u32 {
    size.min(align)
}

pub fn plus(s: &Synth, offset: Value, bytes: u32) -> Value {
    if bytes == 0 { offset } else { s.with_int(OpKind::IAdd, offset, bytes.into()) }
}

impl Access<'_, '_> {
    /// Loads a number or a vector, if one cell holds just that.
    pub fn load_whole(&self, offset: Value, ty: Type, align: u32) -> Option<Value> {
        Some(self.s.cast(self.read(self.whole(offset, ty, align)?), ty))
    }

    pub fn store_whole(&self, offset: Value, value: Value, align: u32) -> Option<()> {
        self.whole(offset, self.s.ty(value), align).map(|cell| self.write(cell, value))
    }

    fn whole(&self, offset: Value, ty: Type, align: u32) -> Option<Value> {
        let (width, count) = (self.s.width(ty), self.s.lanes(ty).1);
        let fits = width > 0 && matches!(count, 1 | 2 | 4) && align >= width / 8 * count;
        fits.then(|| self.cells.cell(self.s, offset, ty))?
    }

    /// Loads a number in pieces.
    pub fn load_number(&self, offset: Value, ty: Type, align: u32) -> Value {
        let (s, size) = (self.s, self.s.width(ty) / 8);
        let piece = piece_size(size, align).min(4);
        let word = |start: u32| {
            let pieces = (0..size.min(4)).step_by(piece as usize).map(|at| {
                let bits = self.load_bits(plus(s, offset, start + at), piece);
                if at == 0 { bits } else { s.with_int(OpKind::ShiftLeftLogical, bits, (8 * at).into()) }
            });
            s.reduce(OpKind::BitwiseOr, pieces)
        };
        match size {
            8 => s.cast(s.construct(s.vector(Type::U32, 2), &[word(0), word(4)]), ty),
            _ => s.cast(s.zero_extend(word(0), unsigned(size)), ty),
        }
    }

    pub fn store_number(&self, offset: Value, value: Value, align: u32) {
        let (s, size) = (self.s, self.s.width(self.s.ty(value)) / 8);
        let piece = piece_size(size, align).min(4);
        let words = match size {
            8 => s.parts(s.cast(value, s.vector(Type::U32, 2))),
            _ => vec![self.as_word(value)],
        };
        for at in (0..size).step_by(piece as usize) {
            let (word, shift) = (words[at as usize / 4], u64::from(at % 4 * 8));
            let bits = if shift == 0 { word } else { s.with_int(OpKind::ShiftRightLogical, word, shift) };
            self.store_bits(plus(s, offset, at), bits, piece);
        }
    }

    /// The 1, 2 or 4 bytes at an offset that suits them, as a `u32`.
    pub fn load_bits(&self, offset: Value, size: u32) -> Value {
        let s = self.s;
        if let Some(cell) = self.cells.cell(s, offset, unsigned(size)) {
            return self.as_word(self.read(cell));
        }
        let (cell, shift) = self.word_around(offset);
        let word = match self.cells.is_contended {
            true => s.op(OpKind::AtomicLoad, Type::U32, &self.atomically(cell)),
            false => self.read(cell),
        };
        s.with_int(OpKind::BitwiseAnd, s.same(OpKind::ShiftRightLogical, &[word, shift]), low_bytes(size))
    }

    /// Stores the lowest 1, 2 or 4 bytes of a `u32`.
    pub fn store_bits(&self, offset: Value, bits: Value, size: u32) {
        let s = self.s;
        if let Some(cell) = self.cells.cell(s, offset, unsigned(size)) {
            return self.write(cell, s.zero_extend(bits, unsigned(size)));
        }
        let (cell, shift) = self.word_around(offset);
        let placed = |bits| s.same(OpKind::ShiftLeftLogical, &[bits, shift]);
        let others = s.same(OpKind::Not, &[placed(s.int(Type::U32, low_bytes(size)))]);
        let own = placed(s.with_int(OpKind::BitwiseAnd, bits, low_bytes(size)));
        if self.cells.is_contended {
            for (kind, operand) in [(OpKind::AtomicAnd, others), (OpKind::AtomicOr, own)] {
                s.op(kind, Type::U32, &[&self.atomically(cell)[..], &[operand]].concat());
            }
        } else {
            let kept = s.same(OpKind::BitwiseAnd, &[s.load(cell), others]);
            self.write(cell, s.same(OpKind::BitwiseOr, &[kept, own]));
        }
    }

    /// The word that has the byte at `offset`, and the position of that byte's lowest bit.
    fn word_around(&self, offset: Value) -> (Value, Value) {
        let s = self.s;
        let cell =
            self.cells.cell(s, offset, Type::U32).expect("a root with pieces of several sizes has words");
        (cell, s.with_int(OpKind::ShiftLeftLogical, s.with_int(OpKind::BitwiseAnd, offset, 3), 3))
    }

    fn atomically(&self, cell: Value) -> [Value; 3] {
        let scope =
            if self.cells.storage == StorageClass::Workgroup { Scope::Workgroup } else { Scope::Device };
        [cell, self.s.int(Type::U32, scope.0.into()), self.s.int(Type::U32, 0)]
    }

    fn as_word(&self, number: Value) -> Value {
        let s = self.s;
        s.zero_extend(s.cast(number, unsigned(s.width(s.ty(number)) / 8)), Type::U32)
    }

    fn read(&self, cell: Value) -> Value {
        let operands = [&[cell], &self.manner.scopes[..]].concat();
        self.s.op_with(OpKind::Load, self.s.pointee(cell), &operands, self.manner.mask.as_slice())
    }

    fn write(&self, cell: Value, value: Value) {
        let operands = [&[cell, self.s.cast(value, self.s.pointee(cell))], &self.manner.scopes[..]].concat();
        self.s.effect(OpKind::Store, &operands, self.manner.mask.as_slice());
    }
}

fn low_bytes(size: u32) -> u64 {
    (1 << (8 * size)) - 1
}
