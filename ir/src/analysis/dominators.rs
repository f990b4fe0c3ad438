//! Dominators by Semi-NCA (Georgiadis, "Linear-Time Algorithms for Dominators and Related Problems", 2005).

use super::{Cfg, Node};
use crate::Spare;

const UNREACHED: u32 = u32::MAX;

/// The dominator tree of a graph, with constant-time queries.
#[derive(Clone, Debug)]
pub struct Dominators {
    idom: Spare<Node>,
    /// Each node's number in a preorder of the tree, and how many nodes it dominates.
    span: Spare<(u32, u32)>,
    order: Spare<Node>,
}

impl Dominators {
    /// Computes the tree for the nodes that the entry reaches.
    pub fn new(cfg: &Cfg) -> Self {
        let count = cfg.node_count();
        // Until the last step, nodes go by their depth-first numbers.
        let mut number = Spare::filled(UNREACHED, count);
        let mut nodes = Spare::with_capacity(count);
        let mut idom = Spare::with_capacity(count);
        let mut order = Spare::with_capacity(count);
        let enter = |node: Node, parent: Node| {
            number[node as usize] = nodes.len() as u32;
            nodes.push(node);
            idom.push(number[parent as usize]);
        };
        cfg.depth_first(enter, |node| order.push(node));
        order.reverse();

        let semi = semidominators(cfg, &nodes, &number, &idom);
        for node in 1..nodes.len() {
            while idom[node] > semi[node] {
                idom[node] = idom[idom[node] as usize];
            }
        }

        let mut tree =
            Self { idom: Spare::filled(UNREACHED, count), span: Spare::filled((UNREACHED, 1), count), order };
        for node in (1..nodes.len()).rev() {
            let (node, parent) = (nodes[node] as usize, nodes[idom[node] as usize]);
            tree.idom[node] = parent;
            tree.span[parent as usize].1 += tree.span[node].1;
        }
        let mut next_free = number;
        (tree.span[0].0, next_free[0]) = (0, 1);
        for &node in &tree.order[1..] {
            let (node, parent) = (node as usize, tree.idom[node as usize] as usize);
            tree.span[node].0 = next_free[parent];
            next_free[node] = next_free[parent] + 1;
            next_free[parent] += tree.span[node].1;
        }
        tree
    }

    /// The reachable nodes, in reverse postorder.
    pub fn reverse_postorder(&self) -> &[Node] {
        &self.order
    }

    /// Whether the entry reaches `node`.
    #[inline]
    pub fn is_reachable(&self, node: Node) -> bool {
        self.span[node as usize].0 != UNREACHED
    }

    /// The closest node that dominates `node`, itself aside. The entry and unreachable nodes have none.
    #[inline]
    pub fn immediate(&self, node: Node) -> Option<Node> {
        Some(self.idom[node as usize]).filter(|&idom| idom != UNREACHED)
    }

    /// Whether `node` is reachable, and only through `by`. A node dominates itself.
    #[inline]
    pub fn dominates(&self, by: Node, node: Node) -> bool {
        let (start, size) = self.span[by as usize];
        self.is_reachable(node) && self.preorder(node).checked_sub(start).is_some_and(|offset| offset < size)
    }

    /// A node's number in a preorder of the tree. Siblings are numbered in reverse postorder.
    #[doc(hidden)]
    #[inline]
    pub fn preorder(&self, node: Node) -> u32 {
        self.span[node as usize].0
    }

    /// How many nodes `node` dominates.
    #[doc(hidden)]
    #[inline]
    pub fn subtree_size(&self, node: Node) -> u32 {
        self.span[node as usize].1
    }
}

fn semidominators(cfg: &Cfg, nodes: &[Node], number: &[u32], parent: &[u32]) -> Spare<u32> {
    let mut semi: Spare<u32> = (0..nodes.len() as u32).collect();
    // For each finished node: an ancestor, and the least semidominator on the way up to it.
    let mut link: Spare<(u32, u32)> = parent.iter().copied().zip(0..).collect();
    let mut path = Spare::<u32>::new();
    for current in (1..nodes.len() as u32).rev() {
        for &from in cfg.predecessors(nodes[current as usize]) {
            let from = number[from as usize];
            let least = if from <= current || from == UNREACHED {
                from
            } else {
                let mut top = from as usize;
                while link[top].0 > current {
                    path.push(top as u32);
                    top = link[top].0 as usize;
                }
                while let Some(below) = path.pop().map(|below| below as usize) {
                    link[below] = (link[top].0, link[below].1.min(link[top].1));
                    top = below;
                }
                link[from as usize].1
            };
            semi[current as usize] = semi[current as usize].min(least);
        }
        link[current as usize].1 = semi[current as usize];
    }
    semi
}

#[cfg(test)]
mod tests {
    use super::*;
    use petgraph::algo::dominators::simple_fast;
    use petgraph::graph::{DiGraph, NodeIndex};
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn agrees_with_petgraph(edges in prop::collection::vec((0..24u32, 0..24u32), 0..70)) {
            let mut graph = DiGraph::<(), ()>::new();
            (0..24).for_each(|_| _ = graph.add_node(()));
            graph.extend_with_edges(&edges);
            let oracle = simple_fast(&graph, NodeIndex::new(0));
            let ours = Dominators::new(&Cfg::from_edges(24, edges.into_iter().collect()));
            for node in 0..24u32 {
                let expected = oracle.immediate_dominator(node.into()).map(|idom| idom.index() as Node);
                prop_assert_eq!(ours.immediate(node), expected);
                for by in 0..24u32 {
                    let expected = oracle.dominators(node.into()).is_some_and(|mut all| all.any(|d| d == by.into()));
                    prop_assert_eq!(ours.dominates(by, node), expected);
                }
            }
        }
    }

    #[test]
    fn a_long_ring_needs_no_deep_stack() {
        let count = 500_000;
        let tree = Dominators::new(&Cfg::from_edges(
            count,
            (0..count as Node).map(|n| (n, n % 499_999 + 1)).collect(),
        ));
        assert_eq!(tree.immediate(499_999), Some(499_998));
    }
}
