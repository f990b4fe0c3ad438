//! Names the blocks that branches go to, and the ops that a bare jump would not reach.

use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::{Block, Event, Function, Op, OpKind};

#[derive(Default)]
pub(super) struct Labels {
    ops: FxHashMap<Op, String>,
    blocks: FxHashMap<Block, String>,
    /// The jumps that must name their target.
    far_jumps: FxHashSet<Op>,
}

/// What a jump without a label means at some place.
#[derive(Clone, Copy, Default)]
struct Innermost {
    any: Option<Op>,
    of_loops: Option<Op>,
    of_switches: Option<Op>,
}

impl Labels {
    pub fn new(func: &Function) -> Self {
        let (mut labels, mut structured, mut targets) = (Self::default(), Vec::new(), FxHashSet::default());
        let (mut innermost, mut outer) = (Innermost::default(), Vec::new());
        for event in func.events() {
            match event {
                Event::Enter(block) if block != func[func[block].body()].entry() => {
                    labels.blocks.insert(block, format!("^{}", labels.blocks.len() + 1));
                }
                Event::Op(op) if func[op].kind.is_structured() => {
                    structured.push(op);
                    outer.push(innermost);
                    innermost.any = Some(op);
                    match func[op].kind {
                        OpKind::Loop => innermost.of_loops = Some(op),
                        OpKind::Switch => innermost.of_switches = Some(op),
                        _ => {}
                    }
                }
                Event::Op(op) => {
                    let near = match func[op].kind {
                        OpKind::Exit => innermost.any,
                        OpKind::Fallthrough => innermost.of_switches,
                        _ => innermost.of_loops,
                    };
                    if let Some(target) = func.target(op).filter(|&target| Some(target) != near) {
                        labels.far_jumps.insert(op);
                        targets.insert(target);
                    }
                }
                Event::End(_) => innermost = outer.pop().unwrap_or_default(),
                Event::Enter(_) | Event::Leave(_) => {}
            }
        }
        for (op, number) in structured.into_iter().filter(|op| targets.contains(op)).zip(1..) {
            labels.ops.insert(op, format!("^{}{number}", func[op].kind.name()));
        }
        labels
    }

    /// The label of a structured op, or that which a jump names.
    pub fn of_op(&self, func: &Function, op: Op) -> Option<&str> {
        if !self.far_jumps.contains(&op) {
            return self.ops.get(&op).map(String::as_str);
        }
        Some(func.target(op).and_then(|target| self.ops.get(&target)).map_or("^?", String::as_str))
    }

    pub fn of_block(&self, block: Block) -> &str {
        self.blocks.get(&block).map_or("^?", String::as_str)
    }
}
