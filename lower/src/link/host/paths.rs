//! Sends each use of some variables elsewhere, by the path of indices that leads to it.

use crate::manager::Analyses;
use crate::phase;
use crate::support::erase_variables;
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_builder::rewrite::Cursor;
use spirl_ir::analysis::CallGraph;
use spirl_ir::marks::{self, Marks};
use spirl_ir::{Error, ErrorKind, Func, Module, Op, OpKind, Type, Value};

/// How many ops inlining may add to a function.
const BUDGET: usize = 500_000;

/// A pointer into a variable that is going.
#[derive(Clone)]
pub(super) struct Place {
    pub variable: Value,
    pub indices: Vec<Value>,
    /// The marks of a step on the way that makes a demand of what uses it.
    demand: Option<Marks>,
}

impl Place {
    /// Gives a pointer or handle that was just made the demands of the way here.
    pub fn mark(&self, cursor: &mut Cursor, new: Value) -> Value {
        if let Some(demand) = self.demand.filter(|_| !new.is_global()) {
            marks::expand(cursor.func, cursor.cx, demand, new);
        }
        new
    }

    /// A chain that starts at another variable, and leads to a `part`.
    pub fn chain(&self, cursor: &mut Cursor, base: Value, indices: &[Value], part: Type) -> Value {
        let Some(storage) = cursor.cx.storage_class(cursor.type_of(base)).filter(|_| !indices.is_empty())
        else {
            return base;
        };
        let ty = cursor.cx.pointer_type(storage, part);
        let chain = cursor.op(OpKind::AccessChain, ty, &[&[base], indices].concat(), &[]);
        self.mark(cursor, chain)
    }

    /// The `ty` that is here, loaded part by part as far as `pointer` gives none for the whole.
    pub fn gather(
        &mut self,
        cursor: &mut Cursor,
        ty: Type,
        pointer: &mut impl FnMut(&mut Cursor, &Self) -> Result<Option<Value>, String>,
    ) -> Result<Value, String> {
        if let Some(pointer) = pointer(cursor, self)? {
            let value = cursor.op(OpKind::Load, ty, &[pointer], &[]);
            return Ok(self.mark(cursor, value));
        }
        let mut parts = Vec::new();
        for position in 0..cursor.cx.part_count(ty).ok_or("its length is not known")? {
            self.indices.push(cursor.cx.u32(position));
            parts.push(self.gather(cursor, cursor.cx.part_type(ty, position).unwrap_or(ty), pointer)?);
            self.indices.pop();
        }
        Ok(cursor.op(OpKind::CompositeConstruct, ty, &parts, &[]))
    }
}

/// What takes the place of the variables. An error is the reason why nothing can.
pub(super) trait Successor {
    /// The pointer that stands for a place, unless that is still spread over several variables.
    fn pointer(&mut self, cursor: &mut Cursor, place: &Place) -> Result<Option<Value>, String>;

    /// The value of a place that is spread over several variables.
    fn load(&mut self, cursor: &mut Cursor, place: &Place, ty: Type) -> Result<Value, String>;
}

/// Replaces and erases the variables.
pub(super) fn redirect(
    module: &mut Module,
    variables: &[Value],
    by: &mut impl Successor,
) -> Result<(), Error> {
    let going: FxHashSet<Value> = variables.iter().copied().collect();
    let (graph, analyses) = (CallGraph::new(module), &mut Analyses::default());
    for &id in graph.bottom_up() {
        if !module[id].ops_unordered().any(|(_, data)| data.operands.iter().any(|it| going.contains(it))) {
            continue;
        }
        let mut budget = BUDGET;
        phase::inline_where(module, analyses, id, &mut |site| {
            let leads_there = |&value: &Value| {
                site.cx.storage_class(site.func.type_of(site.cx, value)).is_some()
                    && going.contains(&site.func.root(site.cx, value))
            };
            let takes = site.func[site.call].operands.iter().any(leads_there)
                && !site.is_barred
                && !graph.is_recursive(site.id);
            takes && budget.checked_sub(site.callee.op_count()).map(|left| budget = left).is_some()
        });
        redirect_in(module, id, &going, by)?;
    }
    erase_variables(module, variables.iter().copied());
    Ok(())
}

fn redirect_in(
    module: &mut Module,
    id: Func,
    going: &FxHashSet<Value>,
    by: &mut impl Successor,
) -> Result<(), Error> {
    let (func, cx) = module.edit(id);
    let (mut places, mut spent) = (FxHashMap::<Value, Place>::default(), Vec::<Op>::new());
    for op in func.ops().collect::<Vec<_>>() {
        func.resolve_operands(op);
        let data = func[op].clone();
        let place_of = |&value: &Value| match going.contains(&value) {
            true => Some(Place { variable: value, indices: Vec::new(), demand: None }),
            false => places.get(&value).cloned(),
        };
        let Some(mut place) = data.operands.iter().find_map(place_of) else { continue };
        place.demand = Some(Marks::of_op(func, op)).filter(|it| it.bind_uses(cx)).or(place.demand);
        place.indices.extend(data.as_plain_chain().map_or(&[][..], |chain| chain.indices));
        let cursor = &mut Cursor::before(func, cx, op);
        let new = match data.result() {
            Some(result) if data.kind == OpKind::Load => {
                by.load(cursor, &place, cursor.type_of(result)).map(Some)
            }
            _ if data.kind == OpKind::CopyObject || data.as_plain_chain().is_some() => {
                by.pointer(cursor, &place)
            }
            _ => Err(format!("`{}` takes it whole", data.kind.name())),
        };
        match new {
            Ok(Some(new)) => func.replace_op(op, new),
            Ok(None) => {
                places.extend(data.result().map(|result| (result, place)));
                spent.push(op);
            }
            Err(why) => {
                let message = format!("`{}` can't be split: {why}", cx.global_name(place.variable));
                let error = func.error_at(cx, op, ErrorKind::Unsupported, message);
                return Err(
                    error.with_help("pick one descriptor at a time, by an index that -O can make constant")
                );
            }
        }
    }
    spent.into_iter().rev().for_each(|op| func.erase(op));
    func.resolve_aliases();
    func.prune_records();
    Ok(())
}
