//! Replaces a pointer or handle that a `select`, a result or a parameter chooses by the indices that make it.
//!
//! If it can be made in several ways, say from two variables, a tag goes with the indices and each use
//! branches on that:
//!
//! ```text
//! load (select %c, @a, @b)    =>    %tag = select %c, 0, 1;  if (ieq %tag, 0) { load @a } else { load @b }
//! ```
//!
//! A join with a source that can't be traced yet is left for a later round.

use super::calls::Calls;
use super::ports::{ports_of, reshape};
use super::recipes::{MAX_WAYS, Recipe, Step, Tracer, Way, follow};
use super::rules::{Rules, is_anchor};
use crate::legalize::non_uniform::is_descriptor_array;
use crate::support::branches::{as_integer, branch, select};
use crate::{Changed, FuncContext};
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_builder::rewrite::Cursor;
use spirl_ir::spv::Opcode;
use spirl_ir::{
    Context, Effects, Error, ErrorKind, Function, Op, OpData, OpKind, Operands, Type, TypeKind, Value, ops,
};

/// Each sweep follows the back edges of loops once more.
const MAX_SWEEPS: usize = 256;

struct Join {
    recipes: Vec<Recipe>,
    /// What replaces it: the tag, then values for the holes, which its recipes share.
    parts: Vec<Value>,
}

impl Join {
    fn carried(&self) -> &[Value] {
        &self.parts[usize::from(self.recipes.len() < 2)..]
    }

    /// For each hole of a recipe, the position of its part. Parts are added where there are too few.
    fn holes(parts: &mut Vec<Value>, func: &mut Function, recipe: &[Step]) -> Vec<usize> {
        let mut taken = Vec::new();
        for step in recipe {
            let Step::Hole(ty) = *step else { continue };
            let free = (1..parts.len()).find(|index| func[parts[*index]].ty == ty && !taken.contains(index));
            taken.push(free.unwrap_or(parts.len()));
            parts.extend(free.is_none().then(|| func.new_value(ty)));
        }
        taken
    }

    fn ways(&mut self, func: &mut Function) -> Vec<Way> {
        let (count, parts) = (self.recipes.len(), &mut self.parts);
        let way = |(recipe, number): (&Recipe, u32)| Way {
            recipe: recipe.clone(),
            fillings: Self::holes(parts, func, recipe).into_iter().map(|index| parts[index]).collect(),
            when: (count > 1).then_some((parts[0], number)).into_iter().collect(),
        };
        self.recipes.iter().zip(0..).map(way).collect()
    }

    /// What each carried part is for a source with these ways. `None` where it does not matter.
    fn encode(&self, cursor: &mut Cursor, ways: &[Way]) -> Vec<Option<Value>> {
        let mut encoded = vec![None; self.parts.len()];
        for way in ways.iter().rev() {
            let number = self.recipes.iter().position(|recipe| *recipe == way.recipe).unwrap_or(0);
            let holes = Self::holes(&mut self.parts.clone(), cursor.func, &way.recipe);
            let tag = (0, cursor.cx.u32(number as u32));
            let mut condition = None;
            for (index, value) in holes.into_iter().zip(way.fillings.iter().copied()).chain([tag]) {
                let value = as_integer(cursor, value, cursor.func[self.parts[index]].ty);
                let other = encoded[index].filter(|&other| other != value);
                condition = condition.or_else(|| other.and_then(|_| way.condition(cursor)));
                encoded[index] =
                    Some(other.zip(condition).map_or(value, |(other, c)| select(cursor, c, value, other)));
            }
        }
        encoded.split_off(self.parts.len() - self.carried().len())
    }
}

/// `moved_descriptor_index` is set if the index of a descriptor now goes through a join.
pub(super) fn reduce_to_indices(
    cx: &mut FuncContext,
    rules: Rules,
    calls: &Calls,
    moved_descriptor_index: &mut bool,
) -> Result<Changed, Error> {
    let ops: Vec<Op> = cx.func.ops().collect();
    let (joins, tracer) = find_recipes(cx.func, cx.cx, rules, &ops)?;
    let is_dissolved = dissolved_values(cx.func, &ops, &joins, &tracer);
    if is_dissolved.is_empty() {
        return Ok(false);
    }
    let joined = joins.keys().flat_map(|value| &tracer.known[value]);
    let roots: FxHashSet<Value> = joined.flat_map(Way::roots).collect();
    *moved_descriptor_index |= roots.iter().any(|&root| is_descriptor_array(cx.cx, root));

    let parts = |value| joins.get(&value).map(Join::carried);
    reshape(cx.func, cx.cx, parts, |cursor, joined, sent| {
        let join = &joins[&joined];
        let encoded = join.encode(cursor, &tracer.ways(cursor.cx, sent));
        encoded.into_iter().zip(join.carried()).map(|(value, &part)| or_zero(cursor, value, part)).collect()
    });
    let mut dead = Vec::new();
    for &op in &ops {
        match cx.func[op].result() {
            Some(result) if is_dissolved.contains(&result) => {
                joins
                    .get(&result)
                    .into_iter()
                    .for_each(|join| reduce_select(&mut cx.before(op), op, join, &tracer));
                dead.push(op);
            }
            Some(result) if cx.func[op].kind == OpKind::Variable && roots.contains(&result) => {}
            _ => rewrite_use(cx, op, &is_dissolved, &tracer, calls)?,
        }
    }
    for op in ops {
        if cx.func.has_op(op) && cx.func[op].result().is_some_and(|result| roots.contains(&result)) {
            hoist(cx.func, op);
        }
    }
    dead.into_iter().for_each(|op| cx.func.erase(op));
    crate::manager::tidy(cx.func);
    Ok(true)
}

fn or_zero(cursor: &mut Cursor, value: Option<Value>, part: Value) -> Value {
    value.unwrap_or_else(|| cursor.cx.null(cursor.func[part].ty))
}

/// Finds the recipes of all joins whose sources can be traced, by sweeping until none gains one.
fn find_recipes(
    func: &mut Function,
    cx: &Context,
    rules: Rules,
    ops: &[Op],
) -> Result<(FxHashMap<Value, Join>, Tracer), Error> {
    let is_joined = |value: Value| rules.binds(cx, func[value].ty) && !rules.binds_part(cx, func[value].ty);
    // Each op, with the joins that it gives a source to.
    let mut work: Vec<(Op, Vec<(Value, Value)>)> = Vec::new();
    let mut candidates = Vec::new();
    for &op in ops {
        let data = &func[op];
        let mut sources = Vec::new();
        for (port, range) in func.sends(op) {
            sources.extend(func.port_values(port).iter().copied().zip(data.operands[range].iter().copied()));
        }
        candidates
            .extend(ports_of(func, op).flat_map(|port| func.port_values(port)).filter(|&&it| is_joined(it)));
        if let Some(result) = data.result().filter(|&it| data.kind == OpKind::Select && is_joined(it)) {
            candidates.push(result);
            sources.extend(data.operands[1..].iter().map(|&source| (result, source)));
        }
        sources.retain(|&(joined, _)| is_joined(joined));
        if !sources.is_empty() || func.can_rebuild(cx, op) {
            work.push((op, sources));
        }
    }
    let too_many = |func: &Function, op| {
        let message = format!("a pointer or handle here can be made in more than {MAX_WAYS} ways");
        func.error_at(cx, op, ErrorKind::Limit, message)
            .with_help("choose among the elements of one array instead")
    };

    let (mut joins, mut tracer) = (FxHashMap::default(), Tracer::new(rules));
    let mut is_stale = true;
    for _ in 0..MAX_SWEEPS {
        if std::mem::take(&mut is_stale) {
            let fresh = |&value: &Value| {
                (value, Join { recipes: Vec::new(), parts: vec![func.new_value(Type::U32)] })
            };
            joins = candidates.iter().map(fresh).collect();
            tracer.known = candidates.iter().map(|&value| (value, Vec::new())).collect();
        }
        let mut grew = false;
        for (op, sources) in &work {
            tracer.trace(cx, func, *op).ok_or_else(|| too_many(func, *op))?;
            for &(joined, source) in sources {
                let ways = tracer.ways(cx, source);
                if ways.iter().flat_map(Way::roots).any(|root| !is_anchor(cx, func, root)) {
                    is_stale |= joins.remove(&joined).is_some();
                    tracer.known.remove(&joined);
                }
                let Some(join) = joins.get_mut(&joined) else { continue };
                let before = join.recipes.len();
                for way in ways {
                    if !join.recipes.contains(&way.recipe) {
                        join.recipes.push(way.recipe);
                    }
                }
                if join.recipes.len() > MAX_WAYS {
                    return Err(too_many(func, *op));
                } else if join.recipes.len() > before {
                    tracer.known.insert(joined, join.ways(func));
                    grew = true;
                }
            }
        }
        candidates.retain(|value| joins.contains_key(value));
        if !grew && !is_stale {
            return Ok((joins, tracer));
        }
    }
    let message = "pointers or handles are passed round too many variables of a loop to be traced";
    Err(func.error_at(cx, work[0].0, ErrorKind::Limit, message))
}

/// The joins, and all that is made from them or from undef.
fn dissolved_values(
    func: &Function,
    ops: &[Op],
    joins: &FxHashMap<Value, Join>,
    tracer: &Tracer,
) -> FxHashSet<Value> {
    let mut dissolved: FxHashSet<Value> = joins.keys().copied().collect();
    for data in ops.iter().map(|&op| &func[op]) {
        if let Some((&result, ways)) = data.result().and_then(|result| tracer.known.get_key_value(&result))
            && (ways.is_empty() || data.operands.iter().any(|operand| dissolved.contains(operand)))
        {
            dissolved.insert(result);
        }
    }
    dissolved
}

fn reduce_select(cursor: &mut Cursor, op: Op, join: &Join, tracer: &Tracer) {
    let [condition, a, b] = cursor.func[op].unpack();
    let [a, b] = [a, b].map(|side| join.encode(cursor, &tracer.ways(cursor.cx, side)));
    for ((a, b), &part) in a.into_iter().zip(b).zip(join.carried()) {
        let chosen = a.zip(b).map(|(a, b)| select(cursor, condition, a, b)).or(a).or(b);
        let chosen = or_zero(cursor, chosen, part);
        cursor.func.replace(part, chosen);
    }
}

/// Moves a variable to the start of its function, where the uses of a join can see it.
fn hoist(func: &mut Function, op: Op) {
    if let (Some(initializer), Some(variable)) = (func[op].operands.pop(), func[op].result()) {
        func.insert(
            func.after(op),
            OpData::new(OpKind::Store, &[variable, initializer]).located(func[op].location()),
        );
    }
    if func[func.entry()].first() != Some(op) {
        func.move_ops(op, op, func.start(func.entry()));
    }
}

/// Makes the operands of `op` that came through joins anew, with a copy of the op for each way.
fn rewrite_use(
    cx: &mut FuncContext,
    op: Op,
    is_dissolved: &FxHashSet<Value>,
    tracer: &Tracer,
    calls: &Calls,
) -> Result<(), Error> {
    let data = &cx.func[op];
    let positions: Vec<usize> =
        (0..data.operands.len()).filter(|&it| is_dissolved.contains(&data.operands[it])).collect();
    if positions.is_empty() {
        return Ok(());
    }
    if data.kind.is_control() || data.kind == OpKind::Select {
        for index in positions {
            let old = cx.func[op].operands[index];
            let ways = tracer.ways(cx.cx, old);
            cx.func[op].operands[index] = join_again(&mut cx.before(op), old, &ways);
        }
        return Ok(());
    }
    let values: Operands = positions.iter().map(|&index| data.operands[index]).collect();
    let refuse =
        |kind, message: String, help| Err(cx.func.error_at(cx.cx, op, kind, message).with_help(help));
    let (name, help) = (data.kind.name(), "put the resources into one array, and choose the index");
    let Some(ways) = tracer.ways_of_all(cx.cx, &values) else {
        return refuse(
            ErrorKind::Limit,
            format!("the operands of `{name}` can be made in too many ways"),
            help,
        );
    };
    let is_scene = |value| {
        matches!(
            cx.cx.type_kind(cx.type_of(value)),
            TypeKind::Generic { opcode: Opcode::TypeAccelerationStructureKHR, .. }
        )
    };
    let effects = match data.kind {
        OpKind::FunctionCall => {
            data.as_call().map_or(Effects::ALL, |(callee, _)| calls.effects(cx.cx, callee))
        }
        // The pointer of a cooperative matrix is uniform, and so is the branch on it.
        OpKind::CooperativeMatrixLoadKHR | OpKind::CooperativeMatrixStoreKHR => Effects::WRITES,
        // Each invocation traces its own ray.
        _ if values.iter().all(|&it| is_scene(it)) => Effects::WRITES,
        _ => ops::effects_of(cx.cx, cx.func, data),
    };
    // A branch would split the invocations of a derivative, so each way is sampled and then one is chosen.
    let runs_all = ways.len() > 1 && effects.intersects(Effects::CONVERGENT);
    if runs_all && (effects.intersects(Effects::WRITES) || ways.iter().any(|way| !way.fillings.is_empty())) {
        let message = format!(
            "`{name}` needs its invocations together, so it can't branch on which variable it is given"
        );
        return refuse(ErrorKind::Unsupported, message, help);
    }

    let carried = (data.result().map(|result| cx.func[result].ty), cx.facts.only_stored);
    let cursor = &mut cx.before(op);
    let make = |cursor: &mut Cursor, way: &Way| {
        let made = follow(cursor, &way.recipe, &way.fillings);
        let copy = cursor.func.insert_copy(cursor.at, op);
        positions.iter().zip(made).for_each(|(&index, value)| cursor.func[copy].operands[index] = value);
        cursor.func[copy].result()
    };
    let result = match &ways[..] {
        // It was never given a value, so the use is undefined.
        [] => carried.0.map(|ty| cursor.cx.undef(ty)),
        [way] => make(cursor, way),
        _ => {
            let early: Vec<_> = ways.iter().filter(|_| runs_all).map(|way| make(cursor, way)).collect();
            let selector = (selector(cursor, &ways), ways.len());
            branch(cursor, selector, carried, |cursor, arm| {
                early.get(arm).copied().unwrap_or_else(|| make(cursor, &ways[arm]))
            })
        }
    };
    match result {
        Some(result) => cx.func.replace_op(op, result),
        None => cx.func.erase(op),
    }
    Ok(())
}

/// Which of several ways was taken: for two, whether it was the first; otherwise its number.
fn selector(cursor: &mut Cursor, ways: &[Way]) -> Value {
    let tag = ways[0].when.first().map(|&(tag, _)| tag);
    let is_by_tag = |&tag: &Value| ways.iter().zip(0..).all(|(way, number)| way.when[..] == [(tag, number)]);
    if ways.len() == 2 {
        return ways[0].condition(cursor).unwrap_or_else(|| cursor.cx.bool(true));
    }
    tag.filter(is_by_tag).unwrap_or_else(|| {
        let numbers: Vec<Value> = (0..ways.len() as u32).map(|number| cursor.cx.u32(number)).collect();
        choose(cursor, ways, &numbers).unwrap_or(numbers[0])
    })
}

/// The value that belongs to the way that was taken.
fn choose(cursor: &mut Cursor, ways: &[Way], values: &[Value]) -> Option<Value> {
    let (&last, others) = values.split_last()?;
    let step = |other, (way, &value): (&Way, &Value)| {
        way.condition(cursor).map_or(value, |c| select(cursor, c, value, other))
    };
    Some(ways.iter().zip(others).fold(last, step))
}

/// The pointer or handle itself, for a use that only passes it on to where it can't be traced yet.
fn join_again(cursor: &mut Cursor, old: Value, ways: &[Way]) -> Value {
    let made: Vec<Value> = ways.iter().flat_map(|way| follow(cursor, &way.recipe, &way.fillings)).collect();
    choose(cursor, ways, &made).unwrap_or_else(|| cursor.cx.undef(cursor.func[old].ty))
}
