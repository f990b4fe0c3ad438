//! A graph in flat arrays, and its dominator tree by Georgiadis's Semi-NCA algorithm. Node 0 is the entry.

use spirl_spec::judge::NONE;

#[derive(Default)]
pub(super) struct Graph {
    successors: Lists,
    predecessors: Lists,
}

#[derive(Default)]
struct Lists {
    ends: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    #[inline]
    fn of(&self, node: u32) -> &[u32] {
        let start = node.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.items[start as usize..self.ends[node as usize] as usize]
    }
}

impl Graph {
    /// Adds the next node. Edges to one node count once.
    pub fn add_node(&mut self, successors: impl Iterator<Item = u32>) {
        let mut sorted: smallvec::SmallVec<[u32; 4]> = successors.collect();
        sorted.sort_unstable();
        sorted.dedup();
        self.successors.items.extend(sorted);
        self.successors.ends.push(self.successors.items.len() as u32);
    }

    /// Finds the predecessors, once every node is there.
    pub fn finish(&mut self) {
        let mut ends = vec![0; self.len()];
        self.successors.items.iter().for_each(|&to| ends[to as usize] += 1);
        // Each entry is its list's start here, and has become its end when the lists are filled.
        ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut items = vec![0; self.successors.items.len()];
        for from in 0..self.len() as u32 {
            for &to in self.successors.of(from) {
                items[ends[to as usize] as usize] = from;
                ends[to as usize] += 1;
            }
        }
        self.predecessors = Lists { ends, items };
    }

    pub fn len(&self) -> usize {
        self.successors.ends.len()
    }

    /// In ascending order, as the predecessors are.
    pub fn successors(&self, node: u32) -> &[u32] {
        self.successors.of(node)
    }

    pub fn predecessors(&self, node: u32) -> &[u32] {
        self.predecessors.of(node)
    }
}

#[derive(Default)]
pub(super) struct Dominators {
    /// Each node's number in a depth-first walk.
    numbers: Vec<u32>,
    /// The reachable nodes by that number, so that each comes after its dominators.
    visits: Vec<Visit>,
}

#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    /// First the parent in the walk, and in the end the immediate dominator.
    parent: u32,
    semi: u32,
    /// The forest of path compression.
    ancestor: u32,
    least: u32,
    /// The nodes that it dominates have the ranks `rank..rank + size`.
    rank: u32,
    size: u32,
    /// The last number among its descendants in the walk.
    last: u32,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Self {
        let (mut numbers, mut visits) = (vec![NONE; graph.len()], Vec::with_capacity(graph.len()));
        let mut stack = vec![(0, 0)];
        while let Some((node, parent)) = stack.pop() {
            if numbers[node as usize] == NONE {
                let number = visits.len() as u32;
                numbers[node as usize] = number;
                visits.push(Visit {
                    node,
                    parent,
                    semi: number,
                    ancestor: parent,
                    least: number,
                    rank: 0,
                    size: 1,
                    last: number,
                });
                stack.extend(graph.successors(node).iter().rev().map(|&next| (next, number)));
            }
        }

        let mut path = Vec::new();
        for number in (1..visits.len()).rev() {
            let Visit { parent: mut semi, last, .. } = visits[number];
            visits[semi as usize].last = visits[semi as usize].last.max(last);
            for &from in graph.predecessors(visits[number].node) {
                let from = numbers[from as usize];
                if from != NONE {
                    semi = semi.min(least_above(&mut visits, from as usize, number, &mut path));
                }
            }
            (visits[number].semi, visits[number].least) = (semi, semi);
        }
        for number in 1..visits.len() {
            let Visit { mut parent, semi, .. } = visits[number];
            while parent > semi {
                parent = visits[parent as usize].parent;
            }
            visits[number].parent = parent;
        }

        for number in (1..visits.len()).rev() {
            let Visit { parent, size, .. } = visits[number];
            visits[number].rank = visits[parent as usize].size;
            visits[parent as usize].size += size;
        }
        for number in 1..visits.len() {
            visits[number].rank += visits[visits[number].parent as usize].rank;
        }
        Self { numbers, visits }
    }

    #[inline]
    fn visit(&self, node: u32) -> Option<&Visit> {
        self.visits.get(*self.numbers.get(node as usize)? as usize)
    }

    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.visit(node).is_some()
    }

    /// The immediate dominator.
    pub fn parent(&self, node: u32) -> Option<u32> {
        self.visit(node).filter(|_| node != 0).map(|visit| self.visits[visit.parent as usize].node)
    }

    /// Whether both are reachable, and every path to `node` passes `dominator`.
    #[inline]
    pub fn dominates(&self, dominator: u32, node: u32) -> bool {
        self.visit(dominator).zip(self.visit(node)).is_some_and(|(a, b)| b.rank.wrapping_sub(a.rank) < a.size)
    }

    /// Whether an edge goes to an ancestor in the walk, as one of each cycle does.
    pub fn is_back_edge(&self, from: u32, to: u32) -> bool {
        self.visit(to).is_some_and(|visit| {
            (self.numbers[to as usize]..=visit.last).contains(&self.numbers[from as usize])
        })
    }

    /// The reachable nodes, each after its dominators.
    pub fn order(&self) -> impl Iterator<Item = u32> {
        self.visits.iter().map(|visit| visit.node)
    }
}

/// The least semidominator on the way up from `from` through the nodes after `current`.
fn least_above(visits: &mut [Visit], from: usize, current: usize, path: &mut Vec<usize>) -> u32 {
    if from <= current {
        return from as u32;
    }
    let mut top = from;
    while visits[top].ancestor as usize > current {
        path.push(top);
        top = visits[top].ancestor as usize;
    }
    while let Some(below) = path.pop() {
        visits[below].least = visits[below].least.min(visits[top].least);
        visits[below].ancestor = visits[top].ancestor;
        top = below;
    }
    visits[from].least
}
