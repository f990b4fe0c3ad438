//! The constructs that are open, and the phis where their paths join.

use super::function::FunctionEmitter;
use super::words::Id;
use rustc_hash::FxHashMap;
use spirl_ir::spv::Opcode;
use spirl_ir::{Contents, List, Op, OpKind, Spare, Value, Workaround};

/// A block that is yet to be written, and the edges that lead to it so far.
#[derive(Default)]
pub(super) struct Join {
    pub label: Id,
    /// For each edge, the label that it comes from and then the values that it brings.
    pub edges: List<Id>,
}

impl Join {
    pub fn new(label: Id) -> Self {
        Self { label, edges: List::new() }
    }
}

/// How a body of an open construct is written.
pub(super) enum Arm {
    Block(Join),
    /// It is a lone jump, which the construct's header makes itself.
    Direct,
    /// It is a `continuing` that goes on in the block where its loop's body ends.
    Inline,
}

/// A structured op whose end is yet to be written.
pub(super) struct Frame {
    pub op: Op,
    pub merge: Join,
    /// Where its arms start among those of all frames, and how many have been started.
    first_arm: usize,
    pub started: usize,
    pub header: Id,
    /// Where a loop's phis start, and where its `OpLoopMerge` names the continue target, to be filled in.
    pub first_phi_word: usize,
    pub continue_word: Option<usize>,
    /// The innermost frames, this one included, that a `continue` and a `break` reach.
    innermost_loop: Option<usize>,
    innermost_breakable: Option<usize>,
}

spirl_ir::pooled!(Frame, Arm);

const SHALLOW: usize = 8;

#[derive(Default)]
pub(super) struct Frames {
    pub stack: Spare<Frame>,
    arms: Spare<Arm>,
    /// The depths of the frames past the first `SHALLOW`, which are quicker to search.
    depths: FxHashMap<Op, usize>,
}

impl Frames {
    #[inline(always)]
    pub fn push(&mut self, op: Op, kind: OpKind, merge: Id, header: Id) {
        let (depth, outer) = (self.stack.len(), self.stack.last());
        let innermost = |is_this: bool, outer| if is_this { Some(depth) } else { outer };
        let frame = Frame {
            op,
            merge: Join::new(merge),
            first_arm: self.arms.len(),
            started: 0,
            header,
            first_phi_word: 0,
            continue_word: None,
            innermost_loop: innermost(kind == OpKind::Loop, outer.and_then(|outer| outer.innermost_loop)),
            innermost_breakable: innermost(
                kind != OpKind::If,
                outer.and_then(|outer| outer.innermost_breakable),
            ),
        };
        self.stack.push(frame);
        if depth >= SHALLOW {
            self.depths.insert(op, depth);
        }
    }

    /// Closes the innermost construct, and returns its op and its merge.
    #[inline]
    pub fn pop(&mut self) -> Option<(Op, Join)> {
        let Frame { op, merge, first_arm, .. } = self.stack.pop()?;
        self.arms.truncate(first_arm);
        if self.stack.len() >= SHALLOW {
            self.depths.remove(&op);
        }
        Some((op, merge))
    }

    #[inline]
    pub fn top(&mut self) -> &mut Frame {
        self.stack.last_mut().expect("a construct is open")
    }

    /// Gives the innermost construct one more arm.
    #[inline(always)]
    pub fn add_arm(&mut self, arm: Arm) {
        self.arms.push(arm);
    }

    /// An arm of the construct at `depth`, which has one of that number unless it is the innermost.
    #[inline]
    pub fn arm(&self, depth: usize, index: usize) -> Option<&Arm> {
        self.arms.get(self.stack[depth].first_arm + index)
    }

    #[inline]
    pub fn arm_mut(&mut self, depth: usize, index: usize) -> Option<&mut Arm> {
        self.arms.get_mut(self.stack[depth].first_arm + index)
    }

    pub fn is_in_loop(&self) -> bool {
        self.stack.last().is_some_and(|frame| frame.innermost_loop.is_some())
    }

    #[inline]
    pub fn depth_of(&self, op: Op) -> Option<usize> {
        let shallow = self.stack[..self.stack.len().min(SHALLOW)].iter().rposition(|frame| frame.op == op);
        shallow.or_else(|| self.depths.get(&op).copied())
    }

    /// Whether structured SPIR-V lets a jump of this kind go from here to the construct at `depth`.
    #[inline]
    pub fn allows(&self, kind: OpKind, depth: usize) -> bool {
        let Some(top) = self.stack.last() else { return false };
        depth + 1 == self.stack.len()
            || top.innermost_loop == Some(depth)
            || (kind == OpKind::Exit && top.innermost_breakable == Some(depth))
    }
}

impl FunctionEmitter<'_, '_> {
    /// An edge from the current block that brings these values.
    pub fn edge(&mut self, values: &[Value]) -> List<Id> {
        let mut edge = List::from_slice(&[self.position.label]);
        edge.extend(values.iter().map(|&value| self.id(value)));
        edge
    }

    /// Begins the block of a join, with a phi for each of `values` that differs between its edges.
    #[inline(always)]
    pub fn begin_join(&mut self, join: &Join, values: &[Value]) {
        self.begin_block(join.label);
        if !values.is_empty() {
            self.phis(join, values);
        }
    }

    fn phis(&mut self, join: &Join, values: &[Value]) {
        let edges = || join.edges.chunks_exact(values.len() + 1);
        for (&value, index) in values.iter().zip(1..) {
            match join.edges.get(index) {
                Some(&first) if edges().all(|edge| edge[index] == first) => self.bind(value, first),
                Some(_) => {
                    let head = self.define(value);
                    let start = self.out.code.begin(Opcode::Phi);
                    self.out
                        .code
                        .words
                        .extend(head.into_iter().chain(edges().flat_map(|edge| [edge[index], edge[0]])));
                    self.out.code.end(start);
                }
                None => {
                    let head = self.define(value);
                    let mut workarounds =
                        self.out.module.target().into_iter().flat_map(|target| &target.workarounds);
                    let has_null = !self
                        .out
                        .cx
                        .holds(self.func[value].ty, Contents::HANDLE | Contents::POINTER | Contents::ADDRESS);
                    if has_null && workarounds.any(|&it| it == Workaround::NullForUndef) {
                        self.out.declarations.push(Opcode::ConstantNull, &head);
                    } else {
                        self.out.code.push(Opcode::Undef, &head);
                    }
                }
            }
        }
    }
}
