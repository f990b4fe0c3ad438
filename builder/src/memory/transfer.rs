//! Loads and stores that convert between a laid-out twin and its plain type.
//!
//! They go part by part, so they are valid in every version of SPIR-V, and the optimiser drops the loads
//! of parts that nothing uses. A long array goes through a loop instead, to keep the code small.

use crate::args::Arg;
use crate::memory::pointers::Pointer;
use crate::state::State;
use crate::{Operand, Result};
use spirl_ir::{OpKind, Operands, Type, TypeKind, Value};

/// The most scalars and vectors that an array may hold to be copied without a loop.
const UNROLL_LIMIT: u32 = 16;

impl State<'_> {
    #[cold]
    pub fn load_plain(&mut self, pointer: Pointer) -> Result<Value> {
        let pointer = self.contents(pointer)?;
        let Pointer { held, plain, .. } = pointer;
        if held == plain {
            return self.load(pointer);
        }
        if self.cx().lanes(plain).0 == Type::BOOL {
            let word = self.load(Pointer { plain: held, ..pointer })?;
            let zero = self.operand_or(0.arg(), held)?;
            return self.emit(OpKind::INotEqual, plain, &[word, zero], &[]);
        }
        let Some(count) = self.parts_to_unroll(plain) else {
            let copy = self.variable(plain, &[])?;
            self.copy_elements(pointer, self.pointer(copy)?)?;
            return self.load(self.pointer(copy)?);
        };
        let mut parts = Operands::new();
        for index in 0..count {
            let part = self.chain(pointer, &[index.arg()])?;
            parts.push(self.load(part)?);
        }
        self.emit(OpKind::CompositeConstruct, plain, &parts, &[])
    }

    #[cold]
    pub fn store_plain(&mut self, pointer: Pointer, value: Value) -> Result {
        let pointer = self.contents(pointer)?;
        let Pointer { held, plain, .. } = pointer;
        if held == plain {
            return self.store(pointer, value);
        }
        if self.cx().lanes(plain).0 == Type::BOOL {
            let (one, zero) = (self.operand_or(1.arg(), held)?, self.operand_or(0.arg(), held)?);
            let word = self.emit(OpKind::Select, held, &[value, one, zero], &[])?;
            return self.store(Pointer { plain: held, ..pointer }, word);
        }
        let Some(count) = self.parts_to_unroll(plain) else {
            let copy = self.variable(plain, &[value])?;
            return self.copy_elements(self.pointer(copy)?, pointer);
        };
        (0..count).try_for_each(|index| {
            let target = self.chain(pointer, &[index.arg()])?;
            let part = self.emit(OpKind::CompositeExtract, target.plain, &[value], &[index])?;
            self.store(target, part)
        })
    }

    fn copy_elements(&mut self, from: Pointer, to: Pointer) -> Result {
        let TypeKind::Array { length, .. } = *self.cx().type_kind(from.plain) else {
            return self.check_sized(from.plain, "a copied value");
        };
        // A hint that waits is meant for the user's next loop.
        let hint = std::mem::take(&mut self.loop_hint);
        let (counter, _) = self.open_counted([0.arg(), Arg::Value(length), 1.arg()], &[])?;
        let (from, to) = (self.chain(from, &[counter.arg()])?, self.chain(to, &[counter.arg()])?);
        let element = self.load(from)?;
        self.store(to, element)?;
        self.loop_hint = hint;
        self.close_loop(&[]).map(drop)
    }

    /// How many parts a struct or a short array has.
    fn parts_to_unroll(&self, ty: Type) -> Option<u32> {
        let (is_struct, mut budget) =
            (matches!(self.cx().type_kind(ty), TypeKind::Struct { .. }), UNROLL_LIMIT);
        self.cx().part_count(ty).filter(|_| is_struct || self.fits(ty, &mut budget))
    }

    /// Takes one from `budget` for each scalar, vector and matrix of a type, unless it runs out.
    fn fits(&self, ty: Type, budget: &mut u32) -> bool {
        let cx = self.cx();
        if !matches!(cx.type_kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. }) {
            return budget.checked_sub(1).map(|left| *budget = left).is_some();
        }
        let fits = |index| cx.part_type(ty, index).is_some_and(|part| self.fits(part, budget));
        cx.part_count(ty).is_some_and(|count| (0..count).all(fits))
    }
}
