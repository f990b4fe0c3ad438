//! What is known of a module from one pass to the next. Each thing is worked out when a pass first asks.

use super::{BuiltInPass, Changed, Facts, FuncContext, Keeps};
use slotmap::SecondaryMap;
use smallvec::SmallVec;
use spirl_ir::analysis::{CallGraph, Uses};
use spirl_ir::{Func, Function, Module, OpKind};
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct Analyses {
    pub judged: Option<super::Judged>,
    facts: Option<Facts>,
    graph: Option<Rc<CallGraph>>,
    functions: SecondaryMap<Func, Known>,
}

/// What is known of a function as it is.
#[derive(Default)]
struct Known {
    uses: Option<Rc<Uses>>,
    /// The passes that have found nothing to do in it.
    idle: SmallVec<[&'static BuiltInPass; 4]>,
    /// Whether one more phase would find nothing that is worth its time.
    is_reduced: bool,
    /// Whether it is known to have no loop to unroll.
    keeps_loops: bool,
}

impl Analyses {
    /// For a pass that runs others under facts of its own.
    pub fn with_facts(facts: Facts) -> Self {
        Self { facts: Some(facts), ..Self::default() }
    }

    pub fn facts(&mut self, module: &Module) -> &Facts {
        self.facts.get_or_insert_with(|| Facts::new(module))
    }

    /// Which functions name which. It may not know their effects.
    pub fn call_graph(&mut self, module: &Module) -> Rc<CallGraph> {
        self.graph.get_or_insert_with(|| Rc::new(CallGraph::without_effects(module))).clone()
    }

    /// Makes the facts know what a call of each function may do.
    pub fn weigh_calls(&mut self, module: &Module) {
        let has_calls = || module.funcs().iter().any(|&func| module[func].may_have(OpKind::FunctionCall));
        if module.funcs().len() > 1 && !self.has_weighed(module) && has_calls() {
            let graph = Rc::new(CallGraph::of_callees(module));
            self.facts.iter_mut().for_each(|facts| facts.calls = Some(graph.clone()));
        }
    }

    /// Whether this was asked before under the same facts.
    fn has_weighed(&mut self, module: &Module) -> bool {
        let facts = self.facts.get_or_insert_with(|| Facts::new(module));
        std::mem::replace(&mut facts.are_calls_weighed, true)
    }

    fn known(&mut self, func: Func) -> &mut Known {
        self.functions.entry(func).expect("the function has not been erased").or_default()
    }

    /// Runs one step on a function, and makes that fit for the next.
    pub fn run_on(
        &mut self,
        module: &mut Module,
        id: Func,
        step: impl FnOnce(&mut FuncContext) -> Changed,
    ) -> Changed {
        let uses = self.known(id).uses.take();
        let facts = self.facts(module);
        let (func, cx) = module.edit(id);
        let mut cx = FuncContext { uses, ..FuncContext::new(func, cx, facts) };
        let changed = step(&mut cx);
        let uses = cx.uses;
        match changed {
            true => self.note_change(&mut module[id], id),
            false => self.known(id).uses = uses,
        }
        changed
    }

    /// Runs one of spirl's passes on a function, unless it has nothing to do there.
    pub(super) fn run_pass_on(
        &mut self,
        module: &mut Module,
        id: Func,
        pass: &'static BuiltInPass,
        step: impl FnOnce(&mut FuncContext) -> Changed,
    ) -> Changed {
        let known = self.known(id);
        if known.idle.iter().any(|&idle| std::ptr::eq(idle, pass)) {
            return false;
        }
        let was_reduced = known.is_reduced;
        if pass.weighs_calls {
            self.weigh_calls(module);
        }
        let changed = self.run_on(module, id, step);

        let known = self.known(id);
        known.is_reduced |= was_reduced && pass.keeps == Keeps::Reduced;
        if !changed && known.idle.len() < known.idle.inline_size() {
            known.idle.push(pass);
        }
        changed
    }

    /// Forgets what was known of a function that has changed, and makes it fit for the next pass.
    pub fn note_change(&mut self, func: &mut Function, id: Func) {
        tidy(func);
        *self.known(id) = Known::default();
        self.graph = None;
    }

    pub fn is_reduced(&self, func: Func) -> bool {
        self.functions.get(func).is_some_and(|known| known.is_reduced)
    }

    pub fn set_reduced(&mut self, func: Func, is_reduced: bool) {
        self.known(func).is_reduced = is_reduced;
    }

    /// Whether its loops have been looked at since it last changed. From now on they have.
    pub fn note_loops_seen(&mut self, func: Func) -> bool {
        std::mem::replace(&mut self.known(func).keeps_loops, true)
    }

    /// Forgets what a module pass that has changed something may have made false.
    pub(super) fn note_module_change(&mut self, module: &mut Module, keeps: Keeps) {
        self.graph = None;
        match keeps {
            Keeps::Everything => return,
            Keeps::Code => return self.facts = None,
            Keeps::Reduced => self
                .functions
                .values_mut()
                .for_each(|known| *known = Known { is_reduced: known.is_reduced, ..Known::default() }),
            Keeps::Nothing => self.functions.clear(),
        }
        self.facts = None;
        for index in 0..module.funcs().len() {
            let id = module.funcs()[index];
            tidy(&mut module[id]);
        }
    }
}

/// Makes a function that a pass changed fit for the next: no aliases, and no records of what is gone.
pub(crate) fn tidy(func: &mut Function) {
    func.resolve_aliases();
    func.recount_kinds();
    if !func.has_free_form() {
        func.prune_records();
    }
}
