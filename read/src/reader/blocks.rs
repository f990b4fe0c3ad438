//! A function's blocks: labels, phis, merges and branches.

use super::declarations::number;
use super::function::FunctionReader;
use super::ids::Meaning;
use super::{fault, instruction_at, leading};
use spirl_ir::analysis::{Groups, Node};
use spirl_ir::binary::RawInstruction;
use spirl_ir::grammar::{self, OperandKind};
use spirl_ir::spv::Opcode;
use spirl_ir::structure::Merge;
use spirl_ir::{Block, Error, Literals, OpData, OpKind, Operands, Spare, TypeKind};

pub(super) struct Blocks {
    pub list: Spare<Block>,
    pub merges: Spare<Option<Merge>>,
    /// For each block, what the phis of its successors take from it: by successor, then by phi.
    phi_operands: Groups<(Node, u32)>,
    /// The control word of the `OpSelectionMerge` just read.
    selection_control: u32,
}

impl Blocks {
    pub fn new() -> Self {
        Self {
            list: Spare::new(),
            merges: Spare::new(),
            phi_operands: Groups::default(),
            selection_control: 0,
        }
    }
}

impl FunctionReader<'_, '_> {
    /// Makes all blocks with their parameters, since branches and phis name those that come later.
    pub fn declare_blocks(&mut self, words: &[u32], landmarks: &[u32]) -> Result<(), Error> {
        let mut phis = Vec::new();
        if landmarks.len() > 2 {
            self.func.reserve_blocks(self.func.body(), landmarks.len());
        }
        for &offset in landmarks {
            let inst = &instruction_at(words, offset);
            if inst.opcode == Opcode::Label {
                let is_first = self.blocks.list.is_empty();
                let block = if is_first { self.func.entry() } else { self.func.add_block(self.func.body()) };
                self.ids.define(
                    inst,
                    leading::<1>(inst)?.0[0],
                    Meaning::Label(self.blocks.list.len() as Node),
                )?;
                self.ids.enter_block(self.blocks.list.len() as Node);
                self.blocks.list.push(block);
            } else if inst.opcode == Opcode::Phi {
                let ([ty, id], pairs) = leading(inst)?;
                let [_, .., block] = self.blocks.list[..] else {
                    return Err(fault(inst, "a phi can't stand in a function's first block"));
                };
                let param = self.func.add_param(block, self.ids.ty(inst, ty)?);
                self.define_param(inst, id, param)?;
                phis.push((self.blocks.list.len() as Node - 1, *inst, pairs));
            }
        }
        self.blocks.merges.resize(self.blocks.list.len(), None);
        if phis.is_empty() {
            return Ok(());
        }
        let (mut operands, mut last_phi) = (Vec::new(), vec![usize::MAX; self.blocks.list.len()]);
        for (phi, (node, inst, pairs)) in phis.into_iter().enumerate() {
            for pair in pairs.chunks(2) {
                let Some(Meaning::Label(from)) = pair.get(1).map(|&id| self.ids.get(id).meaning) else {
                    return Err(fault(&inst, "each value of a phi needs a block of this function"));
                };
                if std::mem::replace(&mut last_phi[from as usize], phi) != phi {
                    operands.push((from, (node, pair[0])));
                }
            }
        }
        self.blocks.phi_operands = Groups::new(self.blocks.list.len(), &operands);
        Ok(())
    }

    pub fn merge(&mut self, inst: &RawInstruction, node: Node) -> Result<(), Error> {
        let ([merge, second], rest) = leading(inst)?;
        let mut merge =
            Merge { merge: self.ids.label(inst, merge)?, continue_target: None, loop_hints: Literals::NONE };
        if inst.opcode == Opcode::SelectionMerge {
            self.check_hints(inst, OperandKind::SelectionControl, &inst.operands[1..])?;
            self.blocks.selection_control = second;
        } else {
            merge.continue_target = Some(self.ids.label(inst, second)?);
            let hints = self.check_hints(inst, OperandKind::LoopControl, rest)?;
            merge.loop_hints = if rest == [0] { Literals::NONE } else { hints };
        }
        self.blocks.merges[node as usize] = Some(merge);
        Ok(())
    }

    /// Checks the control mask that ends a merge instruction, with its parameters.
    #[inline]
    fn check_hints(
        &mut self,
        inst: &RawInstruction,
        kind: OperandKind,
        words: &[u32],
    ) -> Result<Literals, Error> {
        if words == [0] {
            return Ok(Literals::NONE);
        }
        let operands = grammar::instruction(inst.opcode).map_or(&[][..], |merge| merge.operands);
        let mask = operands.iter().position(|operand| operand.kind == kind).unwrap_or(0);
        Ok(self.ids.mixed(self.cx, inst, &operands[mask..], words)?.1)
    }

    /// Makes `branch`, which has no operands yet, the branch that `inst` is.
    #[inline(always)]
    pub fn branch(&mut self, inst: &RawInstruction, node: Node, branch: &mut OpData) -> Result<(), Error> {
        let control = std::mem::take(&mut self.blocks.selection_control);
        if inst.opcode == Opcode::Branch {
            branch.kind = OpKind::Br;
            return self.add_edge(inst, branch, node, leading::<1>(inst)?.0[0], 0);
        }
        let ([chooser, first], rest) = leading(inst)?;
        let (chooser, _) = self.operand(inst, chooser)?;
        let kind = if inst.opcode == Opcode::Switch { OpKind::BrTable } else { OpKind::BrCond };
        branch.kind = kind;
        branch.operands.push(chooser);
        self.add_edge(inst, branch, node, first, 0)?;
        let mut weights = &[][..];
        if kind == OpKind::BrCond {
            let (&[second] | &[second, _, _]) = rest else {
                return Err(fault(inst, "a conditional branch has two targets, and two weights or none"));
            };
            self.add_edge(inst, branch, node, second, 0)?;
            weights = &rest[1..];
        } else {
            let TypeKind::Int { width, .. } = *self.cx.type_kind(self.func.type_of(self.cx, chooser)) else {
                return Err(fault(inst, "the selector is not an integer"));
            };
            let label_words = width.div_ceil(32) as usize;
            for case in rest.chunks(label_words + 1) {
                let target = *case.get(label_words).ok_or_else(|| fault(inst, "a case lacks its target"))?;
                self.add_edge(
                    inst,
                    branch,
                    node,
                    target,
                    number(&case[..label_words]) & u64::MAX >> (64 - width),
                )?;
            }
        }
        if control != 0 || !weights.is_empty() {
            branch.set_literals(self.cx.intern_literals(&[&[control], weights].concat()));
        }
        Ok(())
    }

    fn add_edge(
        &mut self,
        inst: &RawInstruction,
        branch: &mut OpData,
        from: Node,
        target: u32,
        label: u64,
    ) -> Result<(), Error> {
        let to = self.ids.label(inst, target)?;
        let block = self.blocks.list[to as usize];
        let mut args = Operands::new();
        let first = self.blocks.phi_operands.get(from as usize).partition_point(|&(node, _)| node < to);
        while let Some(&(node, id)) = self.blocks.phi_operands.get(from as usize).get(first + args.len())
            && node == to
        {
            let index = args.len();
            args.push(match self.ids.get(id).meaning {
                // In a block that can't be reached, this may be defined later. Elsewhere it is found out later.
                Meaning::Undefined => {
                    self.ids.crossings.push((Node::MAX, from));
                    self.func.new_value(self.func[self.func[block].params()[index]].ty)
                }
                _ => self.operand(inst, id)?.0,
            });
        }
        if args.len() != self.func[block].params().len() {
            return Err(fault(inst, format!("a phi of %{target} has no value for this branch")));
        }
        branch.add_edge(block, &args, label);
        Ok(())
    }
}
