//! How a pointer or handle is made: the ops that lead to it from its variables, with holes for the indices.

use super::rules::Rules;
use crate::support::branches::all_of;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirl_builder::rewrite::Cursor;
use spirl_ir::{
    Context, Decorations, Flags, Function, Literals, Op, OpData, OpKind, Operands, Role, Type, TypeKind,
    Value,
};

/// How many different recipes one value may have. Each of its uses is made once for each.
pub(super) const MAX_WAYS: usize = 64;
const MAX_STEPS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// A pointer or handle that is not looked into.
    Root(Value),
    /// The number of a struct's member.
    Member(u32),
    /// A value that is given each time the recipe is followed.
    Hole(Type),
    /// An op on the last `arity` values.
    Op { kind: OpKind, ty: Type, arity: usize, literals: Literals, flags: Flags, decorations: Decorations },
}

/// Steps in postfix order.
pub(super) type Recipe = Vec<Step>;

/// One way in which a value may have been made.
#[derive(Clone, Default)]
pub(super) struct Way {
    pub recipe: Recipe,
    /// What goes into the holes. An index may differ from its hole in signedness.
    pub fillings: Operands,
    /// The value is this one when each of these tags has its number.
    pub when: SmallVec<[(Value, u32); 2]>,
}

impl Way {
    pub fn followed_by(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.recipe.extend(&other.recipe);
        both.fillings.extend_from_slice(&other.fillings);
        both.when.extend_from_slice(&other.when);
        both
    }

    pub fn roots(&self) -> impl Iterator<Item = Value> {
        self.recipe.iter().filter_map(|step| if let Step::Root(root) = *step { Some(root) } else { None })
    }

    /// Whether this is the way that was taken. `None` if it is the only one.
    pub fn condition(&self, cursor: &mut Cursor) -> Option<Value> {
        let test = |&(tag, number): &(Value, u32)| {
            let number = cursor.cx.u32(number);
            cursor.op(OpKind::IEqual, Type::BOOL, &[tag, number], &[])
        };
        let tests: Operands = self.when.iter().map(test).collect();
        all_of(cursor, &tests)
    }
}

/// Follows a recipe at the cursor, and gives the values that it leaves.
pub(super) fn follow(cursor: &mut Cursor, recipe: &[Step], fillings: &[Value]) -> Operands {
    let (mut stack, mut fillings) = (Operands::new(), fillings.iter().copied());
    for &step in recipe {
        match step {
            Step::Root(value) => stack.push(value),
            Step::Member(number) => stack.push(cursor.cx.u32(number)),
            Step::Hole(_) => stack.extend(fillings.next()),
            Step::Op { kind, ty, arity, literals, flags, decorations } => {
                let operands = stack[stack.len() - arity..].into();
                stack.truncate(stack.len() - arity);
                let data = OpData::from_operands(kind, operands).with_literals(literals).with_flags(flags);
                let value = cursor.insert_value(data, ty);
                cursor.func[value].decorations = decorations;
                stack.push(value);
            }
        }
    }
    stack
}

/// The ways of a function's values. One that it was not told about is its own root, and undef has none.
pub(super) struct Tracer {
    rules: Rules,
    pub known: FxHashMap<Value, Vec<Way>>,
}

impl Tracer {
    pub fn new(rules: Rules) -> Self {
        Self { rules, known: FxHashMap::default() }
    }

    pub fn ways(&self, cx: &Context, value: Value) -> Vec<Way> {
        match self.known.get(&value) {
            Some(ways) => ways.clone(),
            None if cx.is_undef(value) => Vec::new(),
            None => vec![Way { recipe: vec![Step::Root(value)], ..Way::default() }],
        }
    }

    /// The ways of several values together, unless they are too many.
    pub fn ways_of_all(&self, cx: &Context, values: &[Value]) -> Option<Vec<Way>> {
        values.iter().try_fold(vec![Way::default()], |ways, &value| product(&ways, &self.ways(cx, value)))
    }

    /// Learns the ways of the result of `op`, if it can be made again. `None` if they are too many.
    pub fn trace(&mut self, cx: &Context, func: &Function, op: Op) -> Option<()> {
        let data = &func[op];
        let is_traced = |&result: &Value| self.rules.binds(cx, func[result].ty) && func.can_rebuild(cx, op);
        let Some(result) = data.result().filter(is_traced) else { return Some(()) };
        let is_chain = data.kind.is(Role::CHAIN);
        let (&first, others) = data.operands.split_first()?;
        let mut ways = self.ways(cx, first);
        let mut within = cx.as_pointer(func.type_of(cx, first)).map(|(_, pointee)| pointee);
        let mut rest = vec![Way::default()];
        for &operand in others {
            let ty = func.type_of(cx, operand);
            let is_member =
                is_chain && within.is_some_and(|ty| matches!(cx.type_kind(ty), TypeKind::Struct { .. }));
            let number = cx.as_u32(operand).unwrap_or(0);
            within = within.and_then(|ty| cx.part_type(ty, number));
            if self.rules.binds(cx, ty) {
                rest = product(&rest, &self.ways(cx, operand))?;
            } else if is_member {
                rest.iter_mut().for_each(|way| way.recipe.push(Step::Member(number)));
            } else {
                for way in &mut rest {
                    way.recipe.push(Step::Hole(if is_chain && ty == Type::I32 { Type::U32 } else { ty }));
                    way.fillings.push(operand);
                }
            }
        }
        let mut made = Vec::new();
        for mut way in ways.drain(..) {
            let (mut arity, mut flags) = (data.operands.len(), data.flags());
            if data.kind == OpKind::CopyObject {
                if let Some(Step::Op { flags: last, .. }) = way.recipe.last_mut() {
                    *last = *last | flags;
                }
                made.push(way);
                continue;
            }
            // A chain on a chain is one chain, so that how it was split makes no difference.
            if let Some(&Step::Op { kind, arity: inner, flags: inherited, .. }) = way.recipe.last()
                && is_chain
                && kind.is(Role::CHAIN)
            {
                way.recipe.pop();
                (arity, flags) = (arity + inner - 1, flags | inherited);
            }
            let (ty, decorations) = (func[result].ty, func[result].decorations);
            for mut way in product(&[way], &rest)? {
                way.recipe.push(Step::Op {
                    kind: data.kind,
                    ty,
                    arity,
                    literals: data.literals(),
                    flags,
                    decorations,
                });
                made.push(way);
            }
        }
        (made.len() <= MAX_WAYS).then(|| _ = self.known.insert(result, made))
    }
}

/// Each way of the first followed by each of the second, but for those whose tags disagree.
fn product(first: &[Way], second: &[Way]) -> Option<Vec<Way>> {
    let agree = |a: &Way, b: &Way| a.when.iter().all(|a| b.when.iter().all(|b| a.0 != b.0 || a.1 == b.1));
    let pairs =
        first.iter().flat_map(|a| second.iter().filter(move |b| agree(a, b)).map(|b| a.followed_by(b)));
    let ways: Vec<Way> = pairs.take(MAX_WAYS + 1).collect();
    (ways.len() <= MAX_WAYS && ways.iter().all(|way| way.recipe.len() <= MAX_STEPS)).then_some(ways)
}
