//! The control-flow graph of a free-form body.

use super::Groups;
use crate::{Block, Body, Function, Handle, Spare};

/// A block, by its position in its body. The entry is 0.
pub type Node = u32;

/// Successors and predecessors, once for each edge.
#[derive(Clone, Debug)]
pub struct Cfg {
    node_count: usize,
    successors: Groups<Node>,
    predecessors: Groups<Node>,
}

impl Cfg {
    /// The graph of one body. Nested bodies have their own, and an edge that leaves the body is left out.
    pub fn of_body(func: &Function, body: Body) -> Self {
        let blocks = func[body].blocks();
        // A body's blocks are in the order in which they were made.
        let node = |block: Block| match block.index().wrapping_sub(blocks[0].index()) {
            guess if blocks.get(guess) == Some(&block) => Some(guess as Node),
            _ => blocks
                .binary_search_by_key(&block.index(), |block| block.index())
                .ok()
                .map(|node| node as Node),
        };
        let mut edges = Spare::with_capacity(2 * blocks.len());
        for (&block, from) in blocks.iter().zip(0..) {
            let out = func[block].last().map_or(&[][..], |op| func[op].edges());
            out.iter().filter_map(|edge| node(edge.block)).for_each(|to| edges.push((from, to)));
        }
        Self::from_edges(blocks.len(), edges)
    }

    /// Any graph with at least one node.
    #[doc(hidden)]
    pub fn from_edges(node_count: usize, mut edges: Spare<(Node, Node)>) -> Self {
        let successors = Groups::new(node_count, &edges);
        edges.iter_mut().for_each(|edge| *edge = (edge.1, edge.0));
        Self { node_count, successors, predecessors: Groups::new(node_count, &edges) }
    }

    /// How many nodes there are.
    pub fn node_count(&self) -> usize {
        self.node_count
    }

    /// Where a node's edges lead, in their order.
    #[inline]
    pub fn successors(&self, node: Node) -> &[Node] {
        self.successors.get(node as usize)
    }

    /// Where the edges into a node come from.
    #[inline]
    pub fn predecessors(&self, node: Node) -> &[Node] {
        self.predecessors.get(node as usize)
    }

    /// The nodes that the entry reaches, each before its successors, back edges aside.
    pub fn reverse_postorder(&self) -> Vec<Node> {
        let mut order = Vec::with_capacity(self.node_count);
        self.depth_first(|_, _| {}, |node| order.push(node));
        order.reverse();
        order
    }

    /// Searches from the entry. `enter` gets each node with the one that it was reached from.
    ///
    /// A node's last edge is followed first, so that reverse postorder follows the order of the edges.
    pub(crate) fn depth_first(&self, mut enter: impl FnMut(Node, Node), mut leave: impl FnMut(Node)) {
        // For each node that has been seen, how many of its edges are yet to be followed.
        let (mut left, mut stack) = (Spare::filled(u32::MAX, self.node_count), Spare::<Node>::new());
        let (left, mut node) = (&mut left[..], 0);
        left[0] = self.successors(0).len() as u32;
        enter(0, 0);
        loop {
            let Some(edge) = left[node as usize].checked_sub(1) else {
                leave(node);
                let Some(parent) = stack.pop() else { return };
                node = parent;
                continue;
            };
            left[node as usize] = edge;
            let next = self.successors(node)[edge as usize];
            if left[next as usize] == u32::MAX {
                left[next as usize] = self.successors(next).len() as u32;
                enter(next, node);
                stack.push(std::mem::replace(&mut node, next));
            }
        }
    }
}
