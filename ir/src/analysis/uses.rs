//! The uses of each value of a function.

use super::Groups;
use crate::{Function, Op, Value};

/// An operand of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The op.
    pub op: Op,
    /// Which of its operands.
    pub index: u32,
}

/// The uses of a function's own values, in the order of the code. Debug records are not uses.
#[derive(Clone, Debug)]
pub struct Uses(Groups<Use>);

impl Uses {
    /// Finds all uses, in one walk.
    pub fn new(func: &Function) -> Self {
        let mut uses = crate::Spare::with_capacity(2 * func.op_count());
        for op in func.ops() {
            for (&operand, index) in func[op].operands.iter().zip(0..) {
                let operand = func.resolve(operand);
                if !operand.is_global() {
                    uses.push((operand.index() as u32, Use { op, index }));
                }
            }
        }
        Self(Groups::new(func.value_count(), &uses))
    }

    /// The uses of `value`. Those of a module-level value are not tracked.
    pub fn of(&self, value: Value) -> &[Use] {
        if value.is_global() { &[] } else { self.0.get(value.index()) }
    }
}
