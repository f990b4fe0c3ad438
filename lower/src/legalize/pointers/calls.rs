//! Calls that can't stay as they are: the callee is specialised for its arguments, or else inlined.
//!
//! A specialised function makes the pointer itself. It takes the indices, and the caller's variable if
//! that is a local. Calls whose arguments are made alike share one copy.

use super::recipes::{Recipe, Step, Tracer, Way, follow};
use super::rules::{Rules, is_anchor};
use crate::Changed;
use crate::manager::Analyses;
use crate::phase::{self, Site};
use crate::support::branches::as_integer;
use crate::support::filtered;
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use spirl_builder::rewrite::{Cursor, Transform};
use spirl_ir::analysis::CallGraph;
use spirl_ir::marks::{self, Marks};
use spirl_ir::spv::Decoration;
use spirl_ir::{
    Context, Effects, Error, ErrorKind, Flags, Func, Function, Module, Op, OpKind, Operands, Type, Value,
    ValueData,
};

/// How many ops may be copied in all: this many for each that the module has, and a fixed allowance.
const BUDGET_PER_OP: usize = 64;
const BUDGET: usize = 200_000;
const MAX_BUDGET: usize = 3_000_000;

#[derive(Clone, Copy)]
struct Callee {
    effects: Effects,
    can_be_inlined: bool,
    /// Whether pointers or handles enter or leave it other than as plain arguments.
    must_be_inlined: bool,
}

pub(super) struct Calls {
    rules: Rules,
    callees: SecondaryMap<Func, Callee>,
    /// The copy of a function for a recipe of all its arguments.
    copies: FxHashMap<(Func, Recipe), Func>,
    budget: usize,
}

impl Calls {
    pub fn new(module: &Module, rules: Rules) -> Self {
        let (graph, cx) = (CallGraph::new(module), &module.cx);
        let (mut callees, mut uses_private) = (SecondaryMap::new(), SecondaryMap::new());
        for &id in graph.bottom_up() {
            let func = &module[id];
            let mut operands = func.ops_unordered().flat_map(|(_, data)| &data.operands);
            if operands.any(|&operand| rules.is_private_offender(cx, operand))
                || graph.callees(id).any(|callee| uses_private.contains_key(callee))
            {
                uses_private.insert(id, ());
            }
            let mut params = func.params().iter().map(|&param| func[param].ty);
            let must_be_inlined = uses_private.contains_key(id)
                || rules.binds(cx, func.result_type())
                || params.any(|ty| rules.binds_part(cx, ty) || rules.bound_pointee(cx, ty).is_some());
            let can_be_inlined = !func.is_declaration() && !graph.is_recursive(id);
            callees.insert(id, Callee { effects: graph.effects(id), can_be_inlined, must_be_inlined });
        }
        let budget = (BUDGET + BUDGET_PER_OP * module.op_count()).min(MAX_BUDGET);
        Self { rules, callees, copies: FxHashMap::default(), budget }
    }

    pub fn effects(&self, cx: &Context, callee: Value) -> Effects {
        cx.as_function(callee)
            .and_then(|func| self.callees.get(func))
            .map_or(Effects::ALL, |callee| callee.effects)
    }

    fn charge(&mut self, caller: &Function, cx: &Context, call: Op, callee: &Function) -> Result<(), Error> {
        self.budget = self.budget.checked_sub(callee.op_count()).ok_or_else(|| {
            let message =
                "copying functions for the pointers and handles that they are given makes too much code";
            caller.error_at(cx, call, ErrorKind::Limit, message).with_help("pass indices instead")
        })?;
        Ok(())
    }

    /// Inlines the calls in a function that must be.
    ///
    /// With `for_choices`, that includes a convergent callee that is given a choice among variables, since
    /// its call can't be put under a branch.
    pub fn inline_required(
        &mut self,
        module: &mut Module,
        analyses: &mut Analyses,
        id: Func,
        for_choices: bool,
    ) -> Result<Changed, Error> {
        let (func, mut fault) = (&module[id], None);
        if !calls_in(func).into_iter().any(|call| self.must_inline(func, &module.cx, call, for_choices)) {
            return Ok(false);
        }
        let changed = phase::inline_where(module, analyses, id, &mut |site| {
            let is_required = fault.is_none() && self.must_inline(site.func, site.cx, site.call, for_choices);
            is_required && self.admit(site).map_err(|error| fault = Some(error)).is_ok()
        });
        fault.map_or(Ok(changed), Err)
    }

    fn must_inline(&self, func: &Function, cx: &Context, call: Op, for_choices: bool) -> bool {
        let Some((callee, arguments)) = func[call].as_call() else { return false };
        let Some(facts) = cx.as_function(callee).map(|callee| self.callees[callee]) else { return false };
        let is_given_choice = || !arguments.iter().all(|&it| self.is_direct(cx, func, it));
        facts.can_be_inlined
            && (facts.must_be_inlined
                || for_choices && facts.effects.intersects(Effects::CONVERGENT) && is_given_choice())
    }

    fn admit(&mut self, site: &Site) -> Result<(), Error> {
        self.charge(site.func, site.cx, site.call, site.callee)?;
        let kills = |kind: OpKind| kind.ends_invocation() && kind != OpKind::Unreachable;
        if site.is_barred && site.callee.ops_of(kills).next().is_some() {
            let message =
                "this call must be inlined for its pointers or handles, but it can end the invocation";
            let error = site.func.error_at(site.cx, site.call, ErrorKind::Unsupported, message);
            return Err(error.with_help("make the call in the loop's body, not in its `continuing`"));
        }
        Ok(())
    }

    /// Whether a value needs no tracing, or is made from variables without any join.
    fn is_direct(&self, cx: &Context, func: &Function, value: Value) -> bool {
        let mut pending = vec![value];
        for _ in 0..256 {
            let Some(value) = pending.pop().map(|value| func.resolve(value)) else { return true };
            if self.rules.binds(cx, func.type_of(cx, value)) && !is_anchor(cx, func, value) {
                let Some(op) = func.def_op(value).filter(|&op| func.can_rebuild(cx, op)) else {
                    return false;
                };
                pending.extend(&func[op].operands);
            }
        }
        false
    }

    /// Sends each call with an argument that is not allowed to a copy of its callee.
    pub fn specialize(&mut self, module: &mut Module, id: Func) -> Result<(), Error> {
        let (rules, mut tracer) = (self.rules, Tracer::new(self.rules));
        let mut unused = Vec::new();
        for op in module[id].ops().collect::<Vec<_>>() {
            let (func, cx) = (&module[id], &module.cx);
            tracer.trace(cx, func, op);
            let (OpKind::FunctionCall, [callee, arguments @ ..]) = (func[op].kind, &func[op].operands[..])
            else {
                continue;
            };
            let Some(callee) = cx.as_function(*callee).filter(|&it| !module[it].is_declaration()) else {
                continue;
            };
            if arguments.iter().all(|&argument| rules.allows_argument(cx, func, argument)) {
                continue;
            }
            let Some(way) = self.arguments(cx, func, &tracer, arguments) else { continue };
            unused.extend(
                arguments.iter().filter_map(|&it| func.def_op(it)).filter(|&it| func.can_rebuild(cx, it)),
            );
            let key = (callee, way.recipe);
            if !self.copies.contains_key(&key) {
                self.charge(&module[id], &module.cx, op, &module[callee])?;
                let copy = copy_for(module, callee, &key.1);
                self.callees.insert(copy, self.callees[callee]);
                self.copies.insert(key.clone(), copy);
            }
            let mut operands = Operands::from_slice(&[module[self.copies[&key]].value()]);
            let (func, cx) = module.edit(id);
            let cursor = &mut Cursor::before(func, cx, op);
            operands.extend(
                hole_types(&key.1).zip(way.fillings).map(|(ty, value)| as_integer(cursor, value, ty)),
            );
            func[op].operands = operands;
        }
        erase_if_unused(&mut module[id], unused);
        Ok(())
    }

    /// One recipe for all arguments. What the callee can't name itself is a hole.
    fn arguments(&self, cx: &Context, func: &Function, tracer: &Tracer, arguments: &[Value]) -> Option<Way> {
        let mut all = Way::default();
        for &argument in arguments {
            let way = match self.rules.allows_argument(cx, func, argument) {
                true => Way {
                    recipe: vec![Step::Hole(func.type_of(cx, argument))],
                    fillings: [argument][..].into(),
                    ..Way::default()
                },
                false => tracer.ways(cx, argument).pop()?,
            };
            let mut fillings = way.fillings.into_iter();
            for step in way.recipe {
                match step {
                    Step::Root(root) if !root.is_global() => {
                        self.rules.allows_argument(cx, func, root).then_some(())?;
                        all.recipe.push(Step::Hole(func[root].ty));
                        all.fillings.push(root);
                    }
                    _ => {
                        all.recipe.push(step);
                        all.fillings.extend(matches!(step, Step::Hole(_)).then(|| fillings.next()).flatten());
                    }
                }
            }
        }
        Some(all)
    }
}

fn calls_in(func: &Function) -> Vec<Op> {
    func.ops().filter(|&op| func[op].kind == OpKind::FunctionCall).collect()
}

fn hole_types(recipe: &[Step]) -> impl Iterator<Item = Type> {
    recipe.iter().filter_map(|step| if let Step::Hole(ty) = *step { Some(ty) } else { None })
}

/// A copy of `callee` that takes the holes of `recipe`, and makes the original's arguments from them.
fn copy_for(module: &mut Module, callee: Func, recipe: &[Step]) -> Func {
    let id = module.add_function(&hole_types(recipe).collect::<Vec<_>>(), module[callee].result_type());
    let Some((func, callee, cx)) = module.edit_with(id, callee) else { return id };
    func.name = callee.name;
    func.control = callee.control;
    func.set_location(callee.location());
    func.set_decorations(filtered(cx, callee.decorations(), |kind| kind != Decoration::LinkageAttributes));

    let (params, mut cursor) = (Operands::from_slice(func.params()), Cursor::new(func, cx));
    let mut arguments = follow(&mut cursor, recipe, &params);
    for (new, &old) in arguments.iter_mut().zip(callee.params()) {
        let ValueData { name, decorations, .. } = callee[old];
        if params.contains(new) {
            (cursor.func[*new].name, cursor.func[*new].decorations) = (name, decorations);
        } else {
            marks::bind_root(cursor.func, cursor.cx, decorations, *new);
            *new =
                marks::replace(cursor.func, cursor.cx, cursor.at, Marks::new(Flags::NONE, decorations), *new);
        }
    }
    Transform::new(callee, cursor, &arguments).run(|copy, op| _ = copy.copy(op));
    id
}

/// Erases those of `ops` whose results nothing uses.
fn erase_if_unused(func: &mut Function, ops: Vec<Op>) {
    if !ops.is_empty() {
        let uses = spirl_ir::analysis::Uses::new(func);
        for op in ops {
            if func.has_op(op) && func[op].result().is_some_and(|result| uses.of(result).is_empty()) {
                func.erase(op);
            }
        }
        func.prune_records();
    }
}
