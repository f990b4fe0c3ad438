//! An `if` that only chooses values becomes `select`s, with the little that its arms compute run before it.
//!
//! `DontFlatten` forbids this, and `Flatten` lifts the limit on how much is run needlessly.

use crate::manager::Reducers;
use crate::sink::Sink;
use spirl_ir::spv::{SelectionControl, Version};
use spirl_ir::{At, Block, Encoding, Location, Member, Op, OpKind, Operands, Role, Type, TypeKind, Value};

/// How many lanes an arm may compute whether or not it is taken. For size, each op counts as one.
const MAX_SPECULATED: u32 = 8;
const MAX_SELECTED_MEMBERS: usize = 4;

impl Sink<'_> {
    pub(super) fn if_to_selects(&mut self, op: Op) -> Option<()> {
        let (func, cx) = (&*self.cx.func, &*self.cx.cx);
        let hints = SelectionControl(cx.literals(func[op].literals()).first().copied().unwrap_or(0));
        let arms = [func.arm(op, 0), func.arm(op, 1)];
        let exits = arms.map(|arm| self.last(arm));
        let is_short = |index: usize| {
            self.can_speculate(arms[index], exits[index], hints.contains(SelectionControl::Flatten))
        };
        let can_select = |&result: &Value| match cx.type_kind(func[result].ty) {
            TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. } | TypeKind::Vector { .. } => true,
            TypeKind::Struct { members } => {
                let is_scalar =
                    |it: &Member| cx.width(it.ty).is_some() && !cx.holds(it.ty, self.cx.facts.only_stored);
                self.cx.facts.version >= Version::V1_4
                    && members.len() <= MAX_SELECTED_MEMBERS
                    && members.iter().all(is_scalar)
            }
            TypeKind::Matrix { .. } => self.cx.facts.version >= Version::V1_4,
            _ => false,
        };
        if hints.contains(SelectionControl::DontFlatten)
            || !exits.iter().all(|&exit| func.exits(exit, op))
            || !func[op].results().iter().all(can_select)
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
        let location = self.cx.func[op].location();
        let results = self.cx.func.take_results(op);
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
        let (func, mut cost) = (&*self.cx.func, 0);
        let counts_lanes = !self.has(Reducers::INLINE_FOR_SIZE.and(Reducers::UNROLL_FOR_SIZE));
        func.block_ops(block).take_while(|&op| op != end).all(|op| {
            // A device works on one lane at a time, and needs no work to rearrange lanes.
            let computed = func[op].result().filter(|_| counts_lanes && !func[op].kind.is(Role::REARRANGE));
            cost += computed.map_or(1, |result| self.cx.cx.lanes(func[result].ty).1);
            if is_asked_for {
                self.cx.is_harmless(op)
            } else {
                cost <= MAX_SPECULATED && self.is_speculable(op)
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
