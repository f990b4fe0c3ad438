//! Replacing values.
//!
//! There are no use-lists. [`Function::replace`] leaves an alias, and [`Function::resolve_aliases`]
//! rewrites all operands in one sweep; the pass manager calls it after each pass.

use super::{Def, Function, Handle, Op, Value, ValueData};
use crate::OpKind;

/// What [`Function::first_alias`] is where no operand is an alias.
pub(super) const NO_ALIAS: usize = usize::MAX;

impl Function {
    /// Makes every use of `old` a use of `new`, which has the same type. What defined `old` must go.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert_ne!(old, new);
        self[old].def = Def::Alias(new);
        self.first_alias = self.first_alias.min(old.index());
    }

    /// Replaces the one result of `op` by `new`, and erases the op.
    #[inline]
    pub fn replace_op(&mut self, op: Op, new: Value) {
        if let Some(old) = self[op].result {
            self.replace(old, new);
        }
        self.erase(op);
    }

    /// Rewrites the operands of one op so that none is an alias.
    #[doc(hidden)]
    #[inline]
    pub fn resolve_operands(&mut self, op: Op) {
        if self.first_alias != NO_ALIAS {
            resolve_all(&mut self.values, self.first_value, &mut self.ops[op.index()].operands);
        }
    }

    /// Rewrites all operands so that none is an alias.
    pub fn resolve_aliases(&mut self) {
        if self.first_alias != NO_ALIAS {
            for data in self.ops.iter_mut().filter(|data| data.kind != OpKind::ERASED) {
                resolve_all(&mut self.values, self.first_value, &mut data.operands);
            }
            self.end_resolving_walk();
        }
    }

    /// Says that no op or record names a value that has been replaced and has this [`Value::index`] or a later one.
    #[doc(hidden)]
    #[inline]
    pub fn forget_aliases_from(&mut self, index: usize) {
        if self.first_alias >= index {
            self.first_alias = NO_ALIAS;
        }
    }

    /// Stands in for [`Self::resolve_aliases`] after a walk over structured form that has resolved the operands
    /// of each op, and replaced only results of that op or of later ones. Such a walk meets every use after that.
    #[doc(hidden)]
    pub fn end_resolving_walk(&mut self) {
        if std::mem::replace(&mut self.first_alias, NO_ALIAS) != NO_ALIAS {
            for record in self.records.values_mut().flatten() {
                resolve_all(&mut self.values, self.first_value, &mut record.operands);
            }
        }
    }
}

#[inline(always)]
fn resolve_all(values: &mut [ValueData], first: Value, operands: &mut [Value]) {
    for operand in operands {
        if let Some(next) = alias_of(values, first, *operand) {
            *operand =
                if alias_of(values, first, next).is_none() { next } else { shorten(values, first, *operand) };
        }
    }
}

#[inline(always)]
fn alias_of(values: &[ValueData], first: Value, value: Value) -> Option<Value> {
    // Aliases are rare and constants are not, so the test that is easier to guess comes first.
    let position = first.distance_to(value);
    let Def::Alias(next) = values.get(position.min(values.len().wrapping_sub(1)))?.def else { return None };
    (position < values.len()).then_some(next)
}

/// Returns the end of a chain of aliases, and points each straight at it, so that a chain is followed once.
#[cold]
fn shorten(values: &mut [ValueData], first: Value, start: Value) -> Value {
    let end =
        std::iter::successors(Some(start), |&value| alias_of(values, first, value)).last().unwrap_or(start);
    let mut value = start;
    while let Some(next) = alias_of(values, first, value) {
        values[value.index()].def = Def::Alias(end);
        value = next;
    }
    end
}
