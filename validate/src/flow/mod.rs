//! The graph of each function: blocks and branches, dominance, phis and structured control flow.

mod calls;
mod graph;
mod structure;

pub(crate) use calls::Calls;

use crate::module::Function;
use crate::prelude::*;
use graph::{Dominators, Graph};

/// One function's graph. Blocks are counted from its first.
struct Flow<'m, 'a> {
    m: &'m Module<'a>,
    function: &'m Function,
    branches: Graph,
    dominators: Dominators,
}

/// Checks every function, and finds what each calls and which variables it uses.
pub(crate) fn check(m: &Module) -> Calls {
    let mut calls = Calls::new(m);
    for function in &m.functions {
        calls.begin_function();
        if let Some(flow) = Flow::new(m, function) {
            flow.check_order();
            flow.check_uses(&mut calls);
            if m.has_extension("SPV_KHR_maximal_reconvergence") {
                flow.note_joins();
            }
            structure::check(&flow);
        }
    }
    calls.finish(m);
    calls
}

/// The labels that a terminator branches to.
fn targets<'m>(m: &'m Module, terminator: &Inst) -> &'m [u32] {
    match terminator.op {
        Opcode::Branch => m.uses(terminator),
        Opcode::BranchConditional | Opcode::Switch => &m.uses(terminator)[1..],
        _ => &[],
    }
}

impl<'m, 'a> Flow<'m, 'a> {
    /// Nothing if the function has no blocks, or names a label that is not one of them.
    fn new(m: &'m Module<'a>, function: &'m Function) -> Option<Self> {
        let mut flow = Self { m, function, branches: Graph::default(), dominators: Dominators::default() };
        let (errors, mut branches) = (m.error_count(), Graph::default());
        for block in 0..flow.len() {
            let terminator = flow.terminator(block);
            for inst in flow.merge(block).into_iter().chain([terminator]) {
                let labels = if inst.index == terminator.index { targets(m, inst) } else { m.uses(inst) };
                m.judge(inst, labels.iter().try_for_each(|&label| flow.check_target(inst, label)));
            }
            branches.add_node(targets(m, terminator).iter().map(|&label| flow.block_of(label)));
        }
        if flow.len() == 0 || m.error_count() > errors {
            return None;
        }
        branches.finish();
        (flow.dominators, flow.branches) = (Dominators::new(&branches), branches);
        Some(flow)
    }

    fn check_target(&self, inst: &Inst, label: u32) -> Verdict {
        let def = self.m.def(label);
        ensure!(is!(def, Label) && def.function == inst.function, "%{label} is not a block of this function");
        ensure!(self.block_of(label) != 0 || is!(inst, SelectionMerge LoopMerge), ["2.16.1"]
            "%{label} is the function's first block, which nothing may branch to"; "put another block before it");
        Ok(())
    }

    fn len(&self) -> u32 {
        self.function.blocks.len() as u32
    }

    fn insts(&self, block: u32) -> &'m [Inst<'a>] {
        self.m.span(&self.m.blocks[(self.function.blocks.start + block) as usize])
    }

    fn label(&self, block: u32) -> u32 {
        self.insts(block)[0].id
    }

    fn terminator(&self, block: u32) -> &'m Inst<'a> {
        let insts = self.insts(block);
        &insts[insts.len() - 1]
    }

    fn merge(&self, block: u32) -> Option<&'m Inst<'a>> {
        self.insts(block).iter().nth_back(1).filter(|inst| is!(inst, SelectionMerge LoopMerge))
    }

    /// The block of the definition of `id`.
    fn block_of(&self, id: u32) -> u32 {
        self.m.def(id).block.wrapping_sub(self.function.blocks.start)
    }

    fn check_order(&self) {
        for block in 1..self.len() {
            if let Some(dominator) = self.dominators.parent(block).filter(|&dominator| dominator > block) {
                let (label, dominator) = (self.label(block), self.label(dominator));
                let fault = fault!(["2.16.1"] "the block %{label} stands before %{dominator}, which dominates it";
                    "move it after %{dominator}");
                self.m.judge(&self.insts(block)[0], Err(fault));
            }
        }
    }

    /// Maximal reconvergence lets paths meet only where the structure says so.
    fn note_joins(&self) {
        let mut may_join = vec![false; self.len() as usize];
        for block in 0..self.len() {
            let terminator = self.terminator(block);
            let cases = if is!(terminator, Switch) { targets(self.m, terminator) } else { &[] };
            let declared = self.merge(block).map_or(&[][..], |merge| self.m.uses(merge));
            cases.iter().chain(declared).for_each(|&label| may_join[self.block_of(label) as usize] = true);
            may_join[block as usize] |= declared.len() == 2;
            if is!(terminator, BranchConditional) && terminator.arg(1) == terminator.arg(2) {
                self.m
                    .demand(terminator, Need::NoMaximalReconvergence("the targets of a branch must differ"));
            }
        }
        for block in (0..self.len())
            .filter(|&block| !may_join[block as usize] && self.branches.predecessors(block).len() > 1)
        {
            let need = Need::NoMaximalReconvergence(
                "paths may meet only at merge blocks, continue targets, loops and cases",
            );
            self.m.demand(&self.insts(block)[0], need);
        }
    }

    fn check_uses(&self, calls: &mut Calls) {
        let m = self.m;
        for inst in m.span(&self.function.insts) {
            for &id in m.uses(inst) {
                let def = m.def(id);
                if def.function == NONE || is!(def, Function) {
                    calls.note_use(inst, def);
                } else if def.block != inst.block {
                    m.judge(inst, self.check_use_elsewhere(inst, def));
                }
            }
            if is!(inst, Phi) {
                m.judge(inst, self.check_phi(inst));
            }
        }
    }

    /// A use of something that another block or function defines.
    #[inline]
    fn check_use_elsewhere(&self, user: &Inst, def: &Inst) -> Verdict {
        let (id, block) = (def.id, user.block.wrapping_sub(self.function.blocks.start));
        if def.function != user.function {
            let fault = fault!(["2.16.1"] "%{id} belongs to another function"; "pass it as an argument");
            if def.block != NONE && !self.dominators.is_reachable(block) {
                self.m.advise(user, Err(fault));
                return Ok(());
            }
            return Err(fault);
        }
        if def.block == NONE || is!(def, Label) || is!(user, Phi) || !self.dominators.is_reachable(block) {
            return Ok(());
        }
        ensure!(self.dominators.dominates(self.block_of(id), block), ["2.16.1"]
            "%{id} is defined in %{}, which does not dominate its use in %{}", self.label(self.block_of(id)),
            self.label(block);
            "define it in a block that every path passes, or join its values with OpPhi");
        if is!(def, Load)
            && is!(self.m.def(def.ty), TypeImage TypeSampler TypeSampledImage)
            && has!(self.m, Shader)
        {
            advise!(self.m, user, self.m.is_remark(user), ["2.16.1"]
                "%{id} is an image or a sampler that is loaded in another block"; "load it again in this block");
        }
        Ok(())
    }

    fn check_phi(&self, phi: &Inst) -> Verdict {
        let (m, block) = (self.m, phi.block - self.function.blocks.start);
        let predecessors = self.branches.predecessors(block);
        let mut parents = smallvec::SmallVec::<[u32; 8]>::new();
        for pair in phi.args.chunks_exact(2) {
            let (value, label, parent) = (pair[0], pair[1], self.block_of(pair[1]));
            ensure!(
                is!(m.def(label), Label) && predecessors.binary_search(&parent).is_ok(),
                "%{label} is not a block that branches to %{}",
                self.label(block)
            );
            parents.push(parent);
            let def = m.def(value);
            if def.block != NONE && def.function == phi.function && self.dominators.is_reachable(parent) {
                ensure!(self.dominators.dominates(self.block_of(value), parent), ["2.16.1"]
                    "the definition of %{value} does not dominate %{label}, which it comes from");
            }
        }
        parents.sort_unstable();
        if let Some(pair) = parents.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(
                fault!("the phi has two values for %{}", self.label(pair[0]); "give one value for each predecessor"),
            );
        }
        match predecessors.iter().find(|parent| parents.binary_search(parent).is_err()) {
            Some(&missing) => Err(
                fault!("the phi has no value for %{}", self.label(missing); "give one value for each predecessor"),
            ),
            None => Ok(()),
        }
    }
}
