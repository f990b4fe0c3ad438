//! The graph of what depends on what, and the spread of divergence through it.

use super::Uniform;
use spirl_ir::analysis::Groups;
use spirl_ir::{Func, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Node(u32);

impl Node {
    /// What constants are. Nothing flows into it.
    pub const UNIFORM: Self = Self(0);

    pub fn offset(self, by: usize) -> Self {
        Self(self.0 + by as u32)
    }
}

/// Where a node's divergence comes from.
#[derive(Clone, Copy, Default)]
pub(super) struct Cause {
    /// The op where invocations first differ.
    pub source: Option<(Func, Op)>,
    /// The latest op that branches on it.
    pub branch: Option<(Func, Op)>,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    level: Uniform,
    cause: Cause,
}

/// Where divergence flows to, and the most that can arrive that way.
#[derive(Clone, Copy)]
struct Edge(Node, Uniform);
spirl_ir::pooled!(Edge);

pub(super) struct Graph {
    nodes: Vec<Facts>,
    /// From, to, and the most divergence that the edge carries.
    edges: Vec<(u32, Edge)>,
}

impl Graph {
    pub fn new() -> Self {
        Self { nodes: vec![Facts::default()], edges: Vec::new() }
    }

    pub fn add(&mut self) -> Node {
        self.add_several(1)
    }

    pub fn add_several(&mut self, count: usize) -> Node {
        let first = self.nodes.len();
        self.nodes.resize(first + count, Facts::default());
        Node(first as u32)
    }

    pub fn flow(&mut self, from: Node, to: Node) {
        self.flow_up_to(from, to, Uniform::Nowhere);
    }

    pub fn flow_up_to(&mut self, from: Node, to: Node, most: Uniform) {
        if from != Node::UNIFORM && to != Node::UNIFORM {
            self.edges.push((from.0, Edge(to, most)));
        }
    }

    /// A node that depends on both.
    pub fn both(&mut self, a: Node, b: Node) -> Node {
        if a == Node::UNIFORM || a == b {
            return b;
        } else if b == Node::UNIFORM {
            return a;
        }
        let node = self.add();
        self.flow(a, node);
        self.flow(b, node);
        node
    }

    /// Makes `node` at least as divergent as `level`.
    pub fn raise(&mut self, node: Node, level: Uniform) {
        let facts = &mut self.nodes[node.0 as usize];
        facts.level = facts.level.max(level);
    }

    pub fn cause_mut(&mut self, node: Node) -> &mut Cause {
        &mut self.nodes[node.0 as usize].cause
    }

    /// Spreads the worst level first, breadth first, so that causes are short.
    pub fn solve(&mut self) {
        let edges = Groups::new(self.nodes.len(), &std::mem::take(&mut self.edges));
        for level in [Uniform::Nowhere, Uniform::InSubgroup, Uniform::InWorkgroup] {
            let mut queue: Vec<usize> =
                (0..self.nodes.len()).filter(|&it| self.nodes[it].level >= level).collect();
            let mut next = 0;
            while let Some(&from) = queue.get(next) {
                next += 1;
                for &Edge(to, most) in edges.get(from) {
                    let (Cause { source, branch }, facts) =
                        (self.nodes[from].cause, &mut self.nodes[to.0 as usize]);
                    if most >= level && facts.level < level {
                        let cause = Cause {
                            source: source.or(facts.cause.source),
                            branch: facts.cause.branch.or(branch),
                        };
                        *facts = Facts { level, cause };
                        queue.push(to.0 as usize);
                    }
                }
            }
        }
    }

    pub fn level(&self, node: Node) -> Uniform {
        self.nodes.get(node.0 as usize).map_or(Uniform::Nowhere, |facts| facts.level)
    }

    pub fn cause(&self, node: Node) -> Cause {
        self.nodes[node.0 as usize].cause
    }
}
