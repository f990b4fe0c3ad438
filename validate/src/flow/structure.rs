//! Structured control flow (section 2.11).
//!
//! The structural graph has an edge from each header to its merge block and its continue target, besides the
//! branches. Its dominator tree gives each block its innermost construct, and then each branch is judged alone:
//! it stays in its construct, or is one of the exits that the construct has.

use super::graph::{Dominators, Graph};
use super::{Flow, targets};
use crate::prelude::*;

const RULE: &str = "2.11";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Construct {
    Function,
    /// Each holds its header.
    Selection(u32),
    Loop(u32),
    Continue(u32),
    /// The header of the switch, and the first block of the case.
    Case(u32, u32),
}

/// Where a place in the code is, and what can be left from there.
#[derive(Clone, Copy)]
struct Scope {
    construct: Construct,
    /// The headers of the innermost loop, and of the innermost switch within it.
    innermost_loop: u32,
    innermost_switch: u32,
    is_continuing: bool,
    depth: u32,
}

#[derive(Clone, Copy)]
struct Block {
    merge: u32,
    continue_target: u32,
    /// The header that has this block as its merge.
    merged_by: u32,
    /// The scope of its label. That of a header's terminator is the header's own construct.
    scope: Scope,
    /// For a loop's header the block with the back edge, and for a case the case that it falls into.
    latch: u32,
    falls_into: u32,
    is_fallen_into: bool,
}

struct Structure<'f, 'm, 'a> {
    flow: &'f Flow<'m, 'a>,
    blocks: Vec<Block>,
    dominators: Dominators,
}

pub(super) fn check(flow: &Flow) {
    let (m, errors) = (flow.m, flow.m.error_count());
    let scope = Scope {
        construct: Construct::Function,
        innermost_loop: NONE,
        innermost_switch: NONE,
        is_continuing: false,
        depth: 0,
    };
    let plain = Block {
        merge: NONE,
        continue_target: NONE,
        merged_by: NONE,
        scope,
        latch: NONE,
        falls_into: NONE,
        is_fallen_into: false,
    };
    let mut structure =
        Structure { flow, blocks: vec![plain; flow.len() as usize], dominators: Dominators::default() };
    let mut graph = Graph::default();
    for block in 0..flow.len() {
        let declared = flow.merge(block).map_or(&[][..], |merge| {
            m.judge(merge, structure.declare(block, merge));
            m.uses(merge)
        });
        let declared = declared.iter().map(|&label| flow.block_of(label));
        graph.add_node(flow.branches.successors(block).iter().copied().chain(declared));
    }
    // A kernel need not be structured.
    if !has!(m, Shader) {
        return;
    }
    graph.finish();
    structure.dominators = Dominators::new(&graph);

    structure.check_unreachable(&graph);

    // Each step relies on the one before it, and would only repeat its faults in other words.
    let order: Vec<_> = structure.dominators.order().collect();
    for step in [Structure::place, Structure::check_branches, Structure::check_header] {
        if m.error_count() > errors {
            return;
        }
        for &block in &order {
            let verdict = step(&mut structure, block);
            m.judge(flow.terminator(block), verdict);
        }
    }
}

impl Structure<'_, '_, '_> {
    fn at(&self, block: u32) -> &Block {
        &self.blocks[block as usize]
    }

    fn is_switch(&self, block: u32) -> bool {
        is!(self.flow.terminator(block), Switch)
    }

    fn declare(&mut self, header: u32, inst: &Inst) -> Verdict {
        let (merge, label) = (self.flow.block_of(inst.arg(0)), inst.arg(0));
        let other = std::mem::replace(&mut self.blocks[merge as usize].merged_by, header);
        ensure!(other == NONE, [RULE] "%{label} is already the merge block of %{}", self.flow.label(other);
            "give each header a merge block of its own");
        self.blocks[header as usize].merge = merge;
        if is!(inst, LoopMerge) {
            self.blocks[header as usize].continue_target = self.flow.block_of(inst.arg(1));
        }
        Ok(())
    }

    /// Of blocks that nothing reaches, little is asked: a cycle is a loop, and a loop keeps its continue target.
    fn check_unreachable(&self, graph: &Graph) {
        let flow = self.flow;
        let unreachable = || (0..flow.len()).filter(|&block| !self.dominators.is_reachable(block));
        if unreachable().next().is_none() {
            return;
        }
        let mut rooted = Graph::default();
        rooted.add_node(unreachable());
        (1..flow.len()).for_each(|block| rooted.add_node(graph.successors(block).iter().copied()));
        rooted.finish();
        let walk = Dominators::new(&rooted);
        // Which edge of a cycle goes back depends on where the walk enters it, unless the cycle is one block.
        let has_no_loop = unreachable().all(|block| self.at(block).continue_target == NONE);
        for from in unreachable() {
            let mut back = flow.branches.successors(from).iter().filter(|&&to| walk.is_back_edge(from, to));
            flow.m.judge_if(
                has_no_loop || flow.branches.successors(from).contains(&from),
                flow.terminator(from),
                back.try_for_each(|&to| self.check_is_loop(from, to)),
            );
            let target = self.at(from).continue_target;
            if target != NONE && self.dominators.is_reachable(target) {
                let fault = fault!([RULE]
                    "the loop %{} does not dominate its continue target %{}", flow.label(from),
                    flow.label(target));
                flow.m.judge(flow.terminator(from), Err(fault));
            }
        }
    }

    fn check_is_loop(&self, from: u32, header: u32) -> Verdict {
        let (source, target) = (self.flow.label(from), self.flow.label(header));
        ensure!(self.at(header).continue_target != NONE,
            [RULE] "%{source} branches back to %{target}, which is not a loop's header";
            "give %{target} an OpLoopMerge");
        Ok(())
    }

    /// The scope of a block's terminator.
    fn inner(&self, block: u32) -> Scope {
        let Block { merge, continue_target, scope, .. } = *self.at(block);
        let depth = scope.depth + 1;
        if merge == NONE {
            scope
        } else if continue_target == NONE {
            let innermost_switch = if self.is_switch(block) { block } else { scope.innermost_switch };
            Scope { construct: Construct::Selection(block), innermost_switch, depth, ..scope }
        } else {
            let is_continuing = continue_target == block;
            let construct = if is_continuing { Construct::Continue(block) } else { Construct::Loop(block) };
            Scope { construct, innermost_loop: block, innermost_switch: NONE, is_continuing, depth }
        }
    }

    fn place(&mut self, block: u32) -> Verdict {
        let flow = self.flow;
        if let Some(parent) = self.dominators.parent(block) {
            let inner = self.inner(parent);
            self.blocks[block as usize].scope = match *self.at(parent) {
                Block { merge, scope, .. } if merge == block => scope,
                Block { continue_target, .. } if continue_target == block => {
                    Scope { construct: Construct::Continue(parent), is_continuing: true, ..inner }
                }
                _ if self.is_switch(parent)
                    && flow.branches.successors(parent).binary_search(&block).is_ok() =>
                {
                    Scope { construct: Construct::Case(parent, block), ..inner }
                }
                _ => inner,
            };
        }
        let (Block { merge, continue_target, scope, .. }, header) = (*self.at(block), flow.label(block));
        let limit = flow.m.options.limits.control_flow_nesting_depth;
        ensure!(scope.depth != limit.saturating_add(1), ["2.17"] "constructs nest more than {limit} deep");
        ensure!(merge != NONE || !self.is_switch(block), [RULE] "OpSwitch needs an OpSelectionMerge before it");
        ensure!(merge == NONE || self.dominators.parent(merge) == Some(block), [RULE]
            "the header %{header} does not strictly dominate its merge block %{}", flow.label(merge);
            "give it a merge block that only its own construct reaches");
        ensure!(continue_target == NONE || self.dominators.dominates(block, continue_target), [RULE]
            "the loop %{header} does not dominate its continue target %{}", flow.label(continue_target));
        Ok(())
    }

    fn check_branches(&mut self, from: u32) -> Verdict {
        let (flow, scope) = (self.flow, self.inner(from));
        let mut onward = 0;
        for &to in flow.branches.successors(from) {
            if self.dominators.is_back_edge(from, to) {
                self.check_back_edge(from, to, scope)?;
            } else if !self.is_exit(scope, to) {
                onward += usize::from(
                    !matches!(self.at(to).scope.construct, Construct::Case(_, case) if case == to),
                );
                self.check_onward(from, to, scope)?;
            } else if self.is_switch(from) {
                ensure!(to == self.at(from).merge, [RULE] "the switch does not dominate its case %{}", flow.label(to);
                    "branch there from a case of its own");
            }
        }
        let is_selection = scope.construct == Construct::Selection(from);
        ensure!(onward < 2 || is_selection,
            [RULE] "%{} branches two ways, and neither leaves its construct", flow.label(from);
            "put an OpSelectionMerge before the branch");
        if scope.is_continuing && self.at(scope.innermost_loop).latch != from {
            let Block { merge, .. } = *self.at(scope.innermost_loop);
            let successors = flow.branches.successors(from);
            ensure!(!successors.is_empty() && !successors.contains(&merge), [RULE]
                "%{} leaves the continue construct of the loop %{} before its back edge", flow.label(from),
                flow.label(scope.innermost_loop);
                "move this into the loop's body");
        }
        Ok(())
    }

    fn check_back_edge(&mut self, from: u32, header: u32, scope: Scope) -> Verdict {
        let (source, target) = (self.flow.label(from), self.flow.label(header));
        self.check_is_loop(from, header)?;
        ensure!(scope.construct == Construct::Continue(header), [RULE]
            "the back edge from %{source} is not at the end of the continue construct of %{target}";
            "branch to the continue target");
        let other = std::mem::replace(&mut self.blocks[header as usize].latch, from);
        ensure!(other == NONE, [RULE] "the loop %{target} has a second back edge, from %{}", self.flow.label(other));
        let stray = self
            .flow
            .branches
            .successors(from)
            .iter()
            .find(|&&to| to != header && to != self.at(header).merge);
        match stray {
            Some(&to) => Err(fault!([RULE]
                    "%{source} has a back edge, so its other branch must go to the loop's merge, not to %{}",
                    self.flow.label(to))),
            None => Ok(()),
        }
    }

    fn is_exit(&self, scope: Scope, to: u32) -> bool {
        let own = match scope.construct {
            Construct::Selection(header) => header,
            _ => NONE,
        };
        let merged_by = self.at(to).merged_by;
        merged_by != NONE && [own, scope.innermost_switch, scope.innermost_loop].contains(&merged_by)
            || scope.innermost_loop != NONE && self.at(scope.innermost_loop).continue_target == to
    }

    /// A branch that is no exit stays in its construct, enters a case, or falls into another.
    fn check_onward(&mut self, from: u32, to: u32, scope: Scope) -> Verdict {
        let (flow, (source, target)) = (self.flow, (self.flow.label(from), self.flow.label(to)));
        match (scope.construct, self.at(to).scope.construct) {
            (Construct::Selection(header), Construct::Case(switch, _))
                if header == switch && from == header =>
            {
                Ok(())
            }
            (ours, theirs) if ours == theirs => {
                let merged_by = self.at(to).merged_by;
                ensure!(merged_by == NONE || !self.dominators.is_reachable(merged_by), [RULE]
                    "%{source} branches to the merge block %{target} from outside its construct");
                Ok(())
            }
            (Construct::Case(switch, case), Construct::Case(other, _)) if switch == other => {
                let before = std::mem::replace(&mut self.blocks[case as usize].falls_into, to);
                ensure!(before == NONE || before == to, [RULE]
                    "the case %{} falls into both %{} and %{target}", flow.label(case), flow.label(before));
                let is_second =
                    before == NONE && std::mem::replace(&mut self.blocks[to as usize].is_fallen_into, true);
                ensure!(!is_second, [RULE] "several cases fall into %{target}");
                Ok(())
            }
            (construct, _) => {
                let (name, header) = match construct {
                    Construct::Function => ("function", 0),
                    Construct::Selection(header) => ("selection", header),
                    Construct::Loop(header) => ("loop", header),
                    Construct::Continue(header) => ("continue construct of the loop", header),
                    Construct::Case(_, case) => ("case", case),
                };
                Err(fault!([RULE]
                        "%{source} leaves the {name} %{} for %{target}, which is not one of its exits",
                        flow.label(header);
                    "leave through its merge block, or break or continue the innermost loop or switch"))
            }
        }
    }

    fn check_header(&mut self, header: u32) -> Verdict {
        let (flow, Block { continue_target, latch, .. }) = (self.flow, *self.at(header));
        if continue_target != NONE {
            ensure!(latch != NONE, [RULE] "the loop %{} has no back edge", flow.label(header);
                "branch to it from its continue target, even if that is unreachable");
            ensure!(continue_target != header || latch == header, [RULE]
                "the loop %{} is its own continue target, so it must be one block", flow.label(header);
                "make the block with the back edge the continue target");
            let outsider = flow
                .branches
                .predecessors(continue_target)
                .iter()
                .find(|&&from| !self.dominators.is_reachable(from));
            if let Some(&from) = outsider.filter(|_| continue_target != header) {
                let fault = fault!([RULE]
                    "%{} branches to the continue target %{} from outside the loop", flow.label(from),
                    flow.label(continue_target));
                flow.m.advise(flow.terminator(from), Err(fault));
            }
        }
        if self.is_switch(header) { self.check_case_order(header) } else { Ok(()) }
    }

    /// A case that falls into another, perhaps by way of the default, stands right before it.
    fn check_case_order(&self, header: u32) -> Verdict {
        let flow = self.flow;
        let [default, cases @ ..] = targets(flow.m, flow.terminator(header)) else { return Ok(()) };
        let lone_default = if cases.contains(default) { NONE } else { flow.block_of(*default) };
        for (position, &label) in cases.iter().enumerate() {
            let (case, next) = (flow.block_of(label), cases.get(position + 1));
            if next == Some(&label) || case == self.at(header).merge {
                continue;
            }
            let mut into = self.at(case).falls_into;
            if into == lone_default && into != NONE {
                into = self.at(into).falls_into;
            }
            ensure!(into == NONE || next == Some(&flow.label(into)), [RULE]
                "the case %{label} falls into %{}, which does not follow it in the OpSwitch",
                flow.label(into); "reorder the cases");
        }
        Ok(())
    }
}
