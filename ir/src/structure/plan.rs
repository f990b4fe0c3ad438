//! Decides where each block of a free-form body goes, without changing anything.

use super::{Merge, loops};
use crate::analysis::{Cfg, Dominators, Groups, Node};
use crate::{Block, Body, Case, Function, Op, OpKind, Spare};
use rustc_hash::FxHashMap;

/// Why there is no plan.
pub(super) enum Obstacle {
    /// A cycle has several entries.
    Irreducible,
    /// The declared merges don't describe the graph.
    BadMerges,
}

/// How a block is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It is placed where its one edge is.
    Inline,
    /// It follows a structured op made for its owner's branch.
    AfterBranch,
    /// It follows the loop that its owner heads.
    AfterLoop,
    /// It is a case of its owner's switch, which the case before it falls into.
    FallenInto,
    /// It starts the `continuing` of the loop that its owner heads.
    Continuing,
}

#[derive(Clone, Copy)]
pub(super) struct NodePlan {
    pub block: Block,
    pub role: Role,
    /// Its immediate dominator, unless it is moved out of a loop.
    pub owner: Node,
    /// Its position in reverse postorder.
    pub rank: u32,
    pub forward_edges: u32,
    pub is_loop: bool,
    /// Whether its branch ends a `continuing`.
    pub is_latch: bool,
    pub continuing: Option<Node>,
}

crate::pooled!(NodePlan);

/// The edges of a `br_table` that go to one block with the same arguments.
pub(super) struct SwitchCase {
    pub edge: usize,
    pub case: Case,
}

pub(super) struct Plan {
    pub nodes: Spare<NodePlan>,
    pub cfg: Cfg,
    pub dominators: Dominators,
    /// For each node, those with the role of this name, innermost first.
    pub after_branch: Groups<Node>,
    pub after_loop: Groups<Node>,
    /// The cases of each `br_table`, in an order that suits `fallthrough`.
    pub switches: FxHashMap<Node, Vec<SwitchCase>>,
}

impl Plan {
    pub fn new(func: &Function, body: Body, merges: &[Option<Merge>]) -> Result<Self, Obstacle> {
        let cfg = Cfg::of_body(func, body);
        let is_pinned = merges.iter().any(Option::is_some);
        let dominators =
            if is_pinned { Dominators::new(&with_merge_edges(&cfg, merges)) } else { Dominators::new(&cfg) };
        let nodes = func[body].blocks().iter().zip(0..).map(|(&block, node)| NodePlan {
            block,
            role: Role::Inline,
            owner: dominators.immediate(node).unwrap_or(0),
            rank: u32::MAX,
            forward_edges: 0,
            is_loop: false,
            is_latch: false,
            continuing: None,
        });
        let nodes = nodes.collect();
        let mut plan = Self {
            nodes,
            cfg,
            dominators,
            after_branch: Groups::default(),
            after_loop: Groups::default(),
            switches: FxHashMap::default(),
        };

        plan.classify_edges(func)?;
        if is_pinned {
            plan.pin(merges).ok_or(Obstacle::BadMerges)?;
        } else if plan.nodes.iter().any(|node| node.is_loop) {
            loops::move_exits_out(&mut plan, func);
        }
        plan.find_fallthroughs(merges);
        plan.group_followers();
        if is_pinned && plan.find_latches(func, merges) {
            plan.group_followers();
        }
        Ok(plan)
    }

    #[inline]
    pub fn node(&self, node: Node) -> &NodePlan {
        &self.nodes[node as usize]
    }

    pub fn node_mut(&mut self, node: Node) -> &mut NodePlan {
        &mut self.nodes[node as usize]
    }

    pub fn is_back_edge(&self, from: Node, to: Node) -> bool {
        self.node(to).rank <= self.node(from).rank
    }

    /// The reachable nodes with a back edge to `header`, once for each edge.
    pub fn latches(&self, header: Node) -> impl Iterator<Item = Node> {
        let all = self.cfg.predecessors(header).iter().copied();
        all.filter(move |&from| self.dominators.is_reachable(from) && self.is_back_edge(from, header))
    }

    fn terminator(&self, func: &Function, node: Node) -> Option<Op> {
        func[self.node(node).block].last()
    }

    /// Finds the loop headers, and the blocks that have several ways in.
    fn classify_edges(&mut self, func: &Function) -> Result<(), Obstacle> {
        for (&node, rank) in self.dominators.reverse_postorder().iter().zip(0..) {
            self.nodes[node as usize].rank = rank;
        }
        for &from in self.dominators.reverse_postorder() {
            let targets = self.cfg.successors(from);
            let table = self.terminator(func, from).filter(|&op| func[op].kind == OpKind::BrTable);
            let cases = table.map(|op| group_cases(func, op));
            for index in 0..cases.as_ref().map_or(targets.len(), Vec::len) {
                let to = targets[cases.as_ref().map_or(index, |cases| cases[index].edge)];
                let is_back_edge = self.is_back_edge(from, to);
                if is_back_edge && !self.dominators.dominates(to, from) {
                    return Err(Obstacle::Irreducible);
                }
                let node = &mut self.nodes[to as usize];
                node.is_loop |= is_back_edge;
                node.forward_edges += u32::from(!is_back_edge);
                if node.forward_edges > 1 {
                    node.role = Role::AfterBranch;
                }
            }
            self.switches.extend(cases.map(|cases| (from, cases)));
        }
        Ok(())
    }

    /// Gives merge blocks and continue targets their roles, if they stand where structured SPIR-V has them.
    fn pin(&mut self, merges: &[Option<Merge>]) -> Option<()> {
        for index in 0..self.dominators.reverse_postorder().len() {
            let header = self.dominators.reverse_postorder()[index];
            let merge = merges[header as usize];
            let is_declared_loop = merge.is_some_and(|merge| merge.continue_target.is_some());
            if self.node(header).is_loop && !is_declared_loop {
                return None;
            }
            let Some(Merge { merge, continue_target, .. }) = merge else { continue };
            if continue_target == Some(merge)
                || self.latches(header).any(|latch| self.dominators.dominates(merge, latch))
            {
                return None;
            }
            self.node_mut(header).is_loop = is_declared_loop;
            let merge_role = if is_declared_loop { Role::AfterLoop } else { Role::AfterBranch };
            let continue_target = continue_target.filter(|&target| target != header);
            for (node, role) in continue_target
                .map(|target| (target, Role::Continuing))
                .into_iter()
                .chain([(merge, merge_role)])
            {
                if self.dominators.is_reachable(node) {
                    (self.dominators.immediate(node) == Some(header)).then_some(())?;
                    self.node_mut(node).role = role;
                }
            }
        }
        // A loop's merge comes after its continue target, and that after the rest of it.
        let mut last_role = Spare::<u8>::filled(0, self.nodes.len());
        for &node in &self.dominators.reverse_postorder()[1..] {
            let NodePlan { role, owner, .. } = *self.node(node);
            let order = u8::from(role == Role::Continuing) + 2 * u8::from(role == Role::AfterLoop);
            (std::mem::replace(&mut last_role[owner as usize], order) <= order).then_some(())?;
        }
        Some(())
    }

    /// Turns a follower into a case where only its switch and one other case lead to it.
    fn find_fallthroughs(&mut self, merges: &[Option<Merge>]) {
        if self.switches.is_empty() {
            return;
        }
        // Without a declared merge, invocations are expected to meet again where the cases last join.
        let mut last_follower = vec![None; self.nodes.len()];
        for &node in self
            .dominators
            .reverse_postorder()
            .iter()
            .filter(|&&node| self.node(node).role == Role::AfterBranch)
        {
            last_follower[self.node(node).owner as usize] = Some(node);
        }
        let mut switches = std::mem::take(&mut self.switches);
        for (&header, cases) in &mut switches {
            let declared = merges.get(header as usize).copied().flatten();
            let merge = declared.map(|merge| merge.merge).or(last_follower[header as usize]);
            let mut own: Vec<(Node, usize)> =
                cases.iter().map(|case| self.cfg.successors(header)[case.edge]).zip(0..).collect();
            own.retain(|&(node, _)| {
                let NodePlan { owner, role, .. } = *self.node(node);
                owner == header && Some(node) != merge && matches!(role, Role::Inline | Role::AfterBranch)
            });
            own.sort_by_key(|&(node, _)| self.dominators.preorder(node));
            let mut falls_into = vec![None; cases.len()];
            for (position, &(node, index)) in own.iter().enumerate() {
                let is_twice_a_target = [position.wrapping_sub(1), position + 1]
                    .iter()
                    .any(|&near| own.get(near).is_some_and(|near| near.0 == node));
                if self.node(node).role == Role::AfterBranch
                    && !is_twice_a_target
                    && let Some((before, before_index)) = self.only_case_before(header, node, &own)
                    && self.node(before).role != Role::AfterBranch
                    && falls_into[before_index].is_none()
                {
                    falls_into[before_index] = Some(index);
                    self.node_mut(node).role = Role::FallenInto;
                }
            }
            *cases = order_by_chains(std::mem::take(cases), &falls_into);
        }
        self.switches = switches;
    }

    /// The one case, of `cases` in preorder, that holds all edges to `node` but the switch's own.
    fn only_case_before(&self, header: Node, node: Node, cases: &[(Node, usize)]) -> Option<(Node, usize)> {
        let tree = &self.dominators;
        let is_other_way_in =
            |&from: &Node| from != header && tree.is_reachable(from) && !self.is_back_edge(from, node);
        let mut sources = self.cfg.predecessors(node).iter().copied().filter(is_other_way_in).peekable();
        let first = tree.preorder(*sources.peek()?);
        let case = cases[cases.partition_point(|&(case, _)| tree.preorder(case) <= first).checked_sub(1)?];
        sources.all(|from| tree.dominates(case.0, from)).then_some(case)
    }

    fn group_followers(&mut self) {
        let with_role = |role| {
            let nodes =
                self.dominators.reverse_postorder().iter().filter(|&&node| self.node(node).role == role);
            Groups::new(
                self.nodes.len(),
                &nodes.map(|&node| (self.node(node).owner, node)).collect::<Spare<_>>(),
            )
        };
        (self.after_branch, self.after_loop) = (with_role(Role::AfterBranch), with_role(Role::AfterLoop));
    }

    /// Settles each continue target: it starts a `continuing` if that would end with the one back edge,
    /// and is an ordinary follower otherwise. Returns whether any became a follower.
    fn find_latches(&mut self, func: &Function, merges: &[Option<Merge>]) -> bool {
        let mut any_follower = false;
        for start in 0..self.nodes.len() as Node {
            let NodePlan { role: Role::Continuing, owner: header, .. } = *self.node(start) else { continue };
            let last = self.last_at_same_depth(start);
            let merge = merges[header as usize].map(|merge| merge.merge);
            let is_latch = self.latches(header).eq([last])
                && !self.node(last).is_loop
                && self.terminator(func, last).is_some_and(|op| func[op].kind != OpKind::BrTable)
                && self.cfg.successors(last).iter().all(|&to| to == header || Some(to) == merge);
            if is_latch {
                self.node_mut(last).is_latch = true;
                self.node_mut(header).continuing = Some(start);
            } else {
                self.node_mut(start).role = Role::AfterBranch;
                any_follower = true;
            }
        }
        any_follower
    }

    /// The last node that will be placed in the same block as `node`.
    fn last_at_same_depth(&self, mut node: Node) -> Node {
        loop {
            let followers = if self.node(node).is_loop { &self.after_loop } else { &self.after_branch };
            node = match (followers.get(node as usize), self.cfg.successors(node)) {
                (&[.., last], _) => last,
                (_, &[next]) if self.is_inline(node, next) && !self.node(node).is_loop => next,
                _ => return node,
            };
        }
    }

    /// Whether `to` is placed where this edge is.
    pub fn is_inline(&self, from: Node, to: Node) -> bool {
        self.node(to).role == Role::Inline && !self.is_back_edge(from, to)
    }
}

/// The graph in which a header also leads to its continue target and merge, where those can be reached.
fn with_merge_edges(cfg: &Cfg, merges: &[Option<Merge>]) -> Cfg {
    let mut is_reachable = Spare::filled(false, cfg.node_count());
    cfg.depth_first(|node, _| is_reachable[node as usize] = true, |_| {});
    let mut edges = Spare::with_capacity(3 * cfg.node_count());
    for (merge, from) in merges.iter().zip(0..) {
        cfg.successors(from).iter().for_each(|&to| edges.push((from, to)));
        // The search takes the last edge first, which puts the merge after all else in the construct.
        if let Some(Merge { merge, continue_target, .. }) = *merge {
            let declared = continue_target.into_iter().chain([merge]);
            declared.filter(|&to| is_reachable[to as usize]).for_each(|to| edges.push((from, to)));
        }
    }
    Cfg::from_edges(cfg.node_count(), edges)
}

/// The cases of a `br_table`, with the default where its block is first named by a label, or else last.
fn group_cases(func: &Function, op: Op) -> Vec<SwitchCase> {
    let (data, mut cases) = (&func[op], Vec::<SwitchCase>::new());
    let mut positions = FxHashMap::default();
    for (index, edge) in data.edges().iter().enumerate().cycle().skip(1).take(data.edges().len()) {
        let position =
            *positions.entry((edge.block, &data.operands[edge.args.clone()])).or_insert_with(|| {
                cases.push(SwitchCase { edge: index, case: Case::default() });
                cases.len() - 1
            });
        match index {
            0 => cases[position].case.is_default = true,
            _ => cases[position].case.labels.push(edge.label),
        }
    }
    cases
}

/// Puts each case just before the one that it falls into.
fn order_by_chains(cases: Vec<SwitchCase>, falls_into: &[Option<usize>]) -> Vec<SwitchCase> {
    let mut is_start = vec![true; cases.len()];
    falls_into.iter().flatten().for_each(|&index| is_start[index] = false);
    let mut cases: Vec<_> = cases.into_iter().map(Some).collect();
    let starts = (0..cases.len()).filter(|&index| is_start[index]);
    let chains = starts.flat_map(|start| std::iter::successors(Some(start), |&index| falls_into[index]));
    chains.filter_map(|index| cases[index].take()).collect()
}
