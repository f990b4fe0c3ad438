//! Inside an `if`, and after a guard, the condition is known. Part of `cse`.
//!
//! ```text
//! if %c { select %c, %a, %b }    =>    if %c { select true, %a, %b }
//! ```

use super::Sink;
use crate::manager::Reducers;
use spirl_ir::ops::view::LogicalNot;
use spirl_ir::{Block, Spare, Value};

/// What a value is for the rest of a block.
#[derive(Clone, Copy)]
struct Known(Block, bool);

spirl_ir::pooled!(Known);

pub(super) struct Conditions {
    /// For each value, its position in `known` plus one.
    positions: Spare<u32>,
    known: Spare<Known>,
}

impl Default for Conditions {
    fn default() -> Self {
        Self { positions: Spare::unused(), known: Spare::unused() }
    }
}

impl Sink<'_> {
    /// A condition without its negation, and whether it had one.
    fn bare(&self, condition: Value) -> (Value, bool) {
        self.cx.func.view_def(condition).map_or((condition, false), |not: LogicalNot| (not.x, true))
    }

    /// Notes what a condition is for the rest of the current block.
    pub fn learn(&mut self, condition: Value, holds: bool) {
        let (condition, is_negated) = self.bare(condition);
        if condition.is_global() || !self.has(Reducers::CSE) {
            return;
        }
        let Conditions { positions, known } = &mut self.conditions;
        if known.is_empty() {
            (*positions, *known) = (Spare::new(), Spare::new());
        }
        if condition.index() >= positions.len() {
            positions.resize(2 * condition.index() + 64, 0);
        }
        known.push(Known(self.block, holds != is_negated));
        positions[condition.index()] = known.len() as u32;
    }

    /// A condition, or the constant that it is known to be here.
    pub fn condition(&mut self, condition: Value) -> Value {
        let (bare, is_negated) = self.bare(condition);
        let position = self.conditions.positions.get(bare.index()).filter(|_| !bare.is_global());
        match position.and_then(|&position| self.conditions.known.get((position as usize).wrapping_sub(1))) {
            Some(&Known(block, holds)) if self.open.has(block) => {
                self.changed = true;
                self.cx.cx.bool(holds != is_negated)
            }
            _ => condition,
        }
    }
}
