//! An `if` that only chooses values becomes `select`s, with the little that its arms compute run before it.
//!
//! `DontFlatten` forbids this, and `Flatten` lifts the limit on how much is run needlessly.

use crate::sink::Sink;
use spirl_ir::spv::{SelectionControl, Version};
use spirl_ir::{At, Block, Encoding, Location, Op, OpKind, Operands, Role, Type, TypeKind, Value};

/// How many ops of an arm may be run whether or not it is taken.
const MAX_SPECULATED: usize = 6;

impl Sink<'_> {
    pub(super) fn if_to_selects(&mut self, op: Op) -> Option<()> {
        let (func, cx) = (&*self.cx.func, &*self.cx.cx);
        let hints = SelectionControl(cx.literals(func[op].literals).first().copied().unwrap_or(0));
        let arms = [func.arm(op, 0), func.arm(op, 1)];
        let exits = arms.map(|arm| self.last(arm));
        let is_short = |index: usize| {
            func.exits(exits[index], op)
                && self.can_speculate(arms[index], exits[index], hints.contains(SelectionControl::Flatten))
        };
        let can_select = |&result: &Value| match cx.type_kind(func[result].ty) {
            TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. } | TypeKind::Vector { .. } => true,
            TypeKind::Matrix { .. } => self.cx.facts.version >= Version::V1_4,
            _ => false,
        };
        let results = Operands::from_slice(func[op].results());
        if hints.contains(SelectionControl::DontFlatten)
            || !results.iter().all(can_select)
            || !is_short(0)
            || !is_short(1)
        {
            return None;
        }

        let (condition, [if_true, if_false]) = (self.chooser(op), exits.map(|exit| self.operands(exit)));
        for (arm, exit) in arms.into_iter().zip(exits) {
            self.speculate(self.cx.func[arm].first(), exit);
            self.move_code(arm, At::Before(op));
        }
        let location = self.cx.func[op].location;
        self.cx.func.take_results(op);
        self.cx.func.erase(op);
        for (index, result) in results.into_iter().enumerate() {
            let selected = self.select(location, condition, if_true[index], if_false[index]);
            self.cx.func.replace(result, selected);
        }
        Some(())
    }

    fn select(&mut self, location: Location, mut condition: Value, if_true: Value, if_false: Value) -> Value {
        let ty = self.cx.type_of(if_true);
        let count = self.cx.cx.lanes(ty).1;
        // Before 1.4, vectors are chosen lane by lane.
        if count > 1 && self.cx.facts.version < Version::V1_4 {
            let (lanes, each) =
                (self.cx.cx.vector_type(Type::BOOL, count), Operands::from_elem(condition, count as usize));
            condition = self.make(location, OpKind::CompositeConstruct, lanes, &each, &[]);
        }
        self.make(location, OpKind::Select, ty, &[condition, if_true, if_false], &[])
    }

    /// Whether the ops of `block` before `end` may run where they would not have.
    pub(super) fn can_speculate(&self, block: Block, end: Op, is_asked_for: bool) -> bool {
        let mut ops = self.cx.func.block_ops(block).take_while(|&op| op != end).enumerate();
        ops.all(|(index, op)| {
            if is_asked_for {
                self.cx.is_harmless(op)
            } else {
                index < MAX_SPECULATED && self.is_speculable(op)
            }
        })
    }

    /// Whether an op is harmless, and cheap enough to run needlessly.
    pub(super) fn is_speculable(&self, op: Op) -> bool {
        let kind = self.cx.func[op].kind;
        let is_cheap = matches!(kind.encoding(), Encoding::Core(_)) || kind.is(Role::CHEAP);
        is_cheap && self.cx.is_harmless(op)
    }
}
