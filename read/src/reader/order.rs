//! llvm-spirv may write a block before those that dominate it, and so use a value before it is defined.

use rustc_hash::FxHashMap;
use spirl_ir::Spare;
use spirl_ir::analysis::{Cfg, Node};
use spirl_ir::binary::instructions_from;
use spirl_ir::spv::Opcode;

/// The offset of each label from `start` on, with its number, in an order in which the blocks can be read. It is empty
/// if their own order will do.
pub(super) fn reading_order(words: &[u32], start: usize) -> Vec<(usize, Node)> {
    let code = || instructions_from(words, start).map_while(Result::ok);
    let labels: Vec<_> =
        code().filter(|inst| inst.opcode == Opcode::Label && !inst.operands.is_empty()).collect();
    let nodes: FxHashMap<u32, Node> = labels.iter().map(|inst| inst.operands[0]).zip(0..).collect();
    let (mut edges, mut from) = (Spare::new(), None);
    for inst in code() {
        let targets = |first: usize, step: usize| inst.operands.iter().skip(first).step_by(step);
        let targets = match inst.opcode {
            Opcode::Label => {
                from = inst.operands.first().and_then(|id| nodes.get(id)).copied();
                continue;
            }
            Opcode::Branch => targets(0, 1).take(1),
            Opcode::BranchConditional => targets(1, 1).take(2),
            // A case has one word or two before its label.
            Opcode::Switch if targets(1, 2).all(|id| nodes.contains_key(id)) => {
                targets(1, 2).take(usize::MAX)
            }
            Opcode::Switch => targets(1, 3).take(usize::MAX),
            _ => continue,
        };
        edges.extend(targets.filter_map(|id| from.zip(nodes.get(id).copied())));
    }
    if edges.is_empty() {
        return Vec::new();
    }
    let cfg = Cfg::from_edges(labels.len(), edges);
    let (mut order, mut is_reached) = (cfg.reverse_postorder(), vec![false; labels.len()]);
    order.iter().for_each(|&node| is_reached[node as usize] = true);
    let follows_one =
        |&node: &Node| cfg.predecessors(node).iter().any(|&it| it < node && is_reached[it as usize]);
    if order[1..].iter().all(follows_one) {
        return Vec::new();
    }
    order.extend((0..labels.len() as Node).filter(|&node| !is_reached[node as usize]));
    order.into_iter().map(|node| (labels[node as usize].offset, node)).collect()
}
