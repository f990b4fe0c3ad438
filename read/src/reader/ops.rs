//! A function's ordinary instructions, each checked as it is read.

use super::annotations::take;
use super::function::FunctionReader;
use super::ids::{Entry, Meaning};
use super::operands::{extended, grammar_of};
use super::{fault, leading};
use spirl_ir::binary::RawInstruction;
use spirl_ir::grammar::{Instruction, Operand};
use spirl_ir::ops::{OperandKeys, TypeKey, Typing};
use spirl_ir::spv::{Decoration, FPFastMathMode, Glsl, OpenCl, StorageClass};
use spirl_ir::verify::Checked;
use spirl_ir::{Block, Error, Flags, Head, Literals, Op, OpKind, Operands, Type, Value, ValueData};

/// An op that is being read, but for its operands.
#[derive(Clone, Copy)]
struct Draft<'a> {
    inst: &'a RawInstruction<'a>,
    block: Block,
    kind: OpKind,
    /// The ids of its result's type and of its result.
    result: Option<[u32; 2]>,
}

impl FunctionReader<'_, '_> {
    /// A value that the block being read uses.
    #[inline(always)]
    pub fn operand(&mut self, inst: &RawInstruction, id: u32) -> Result<(Value, TypeKey), Error> {
        match self.ids.operand(id) {
            Some(operand) => Ok(operand),
            None => self.other_operand(inst, id),
        }
    }

    #[cold]
    fn other_operand(&mut self, inst: &RawInstruction, id: u32) -> Result<(Value, TypeKey), Error> {
        let value = self.ids.value(self.cx, inst, id)?;
        Ok((value, self.cx.type_data(self.func.type_of(self.cx, value)).key))
    }

    /// Reads an instruction of the core grammar, and returns its kind.
    #[inline(always)]
    pub fn core(&mut self, inst: &RawInstruction, block: Block) -> Result<OpKind, Error> {
        let (grammar, kind) = (grammar_of(inst)?, OpKind::core(inst.opcode));
        let (result, words) = match (grammar.has_result_type, grammar.has_result, inst.operands) {
            (true, true, &[ty, id, ref words @ ..]) => (Some([ty, id]), words),
            (false, false, words) => (None, words),
            (true, true, _) => return Err(fault(inst, "the instruction lacks its result")),
            _ => return Err(fault(inst, "the instruction can't stand in a function")),
        };
        let draft = Draft { inst, block, kind, result };
        match (grammar.split_plainly(words), kind, words) {
            (Some((&[a], integers)), ..) => self.with_few(draft, [a], integers),
            (Some((&[a, b], integers)), ..) => self.with_few(draft, [a, b], integers),
            // A variable's storage class is in its type, and is all the literals that it has.
            (_, OpKind::Variable, &[storage, ref rest @ ..]) => match (StorageClass(storage), rest) {
                (StorageClass::Function, []) => self.with_few(draft, [], &[]),
                (StorageClass::Function, _) => self.with_mixed(draft, &grammar.operands[1..], rest),
                _ => Err(fault(inst, "a variable in a function must have Function storage")),
            },
            _ => self.with_any(draft, grammar, words),
        }?;
        Ok(kind)
    }

    pub fn extended(&mut self, inst: &RawInstruction, block: Option<Block>) -> Result<(), Error> {
        let ([ty, id, set, number], own) = leading(inst)?;
        let set = self.ids.value(self.cx, inst, set)?;
        let name = self.cx.as_str(set).unwrap_or_default();
        if name != OpKind::GLSL_SET && self.cx.is_debug_set(set) {
            return self.debug_instruction(inst, set);
        }
        let block = block.ok_or_else(|| fault(inst, "the instruction stands outside any block"))?;
        let (grammar, kind, words) = match name {
            OpKind::GLSL_SET => (extended(inst, name, number)?, OpKind::glsl(Glsl(number)), own),
            OpKind::OPENCL_SET => (extended(inst, name, number)?, OpKind::opencl(OpenCl(number)), own),
            _ => (grammar_of(inst)?, OpKind::core(inst.opcode), &inst.operands[2..]),
        };
        self.with_any(Draft { inst, block, kind, result: Some([ty, id]) }, grammar, words)
    }

    /// Most ops have so few operands that these can stay in registers.
    #[inline(always)]
    fn with_few<const N: usize>(
        &mut self,
        draft: Draft,
        ids: [u32; N],
        integers: &[u32],
    ) -> Result<(), Error> {
        self.with_ids(draft, &ids, &mut [Value::global(0); N], integers)
    }

    #[inline(never)]
    fn with_any(&mut self, draft: Draft, grammar: &'static Instruction, words: &[u32]) -> Result<(), Error> {
        let mut few = [Value::global(0); OperandKeys::MAX];
        match grammar
            .split_plainly(words)
            .and_then(|(ids, rest)| Some((ids, few.get_mut(..ids.len())?, rest)))
        {
            Some((ids, operands, integers)) => self.with_ids(draft, ids, operands, integers),
            None => self.with_mixed(draft, grammar.operands, words),
        }
    }

    #[inline(always)]
    fn with_ids(
        &mut self,
        draft: Draft,
        ids: &[u32],
        operands: &mut [Value],
        integers: &[u32],
    ) -> Result<(), Error> {
        let mut keys = OperandKeys::default();
        for (operand, &id) in operands.iter_mut().zip(ids) {
            let key;
            (*operand, key) = self.operand(draft.inst, id)?;
            keys.push(key);
        }
        let literals = self.cx.intern_literals(integers);
        self.append(draft, operands, literals, Some(keys))
    }

    #[inline(never)]
    fn with_mixed(&mut self, draft: Draft, grammar: &'static [Operand], words: &[u32]) -> Result<(), Error> {
        let (operands, literals): (Operands, _) = self.ids.mixed(self.cx, draft.inst, grammar, words)?;
        // A literal that happens to equal an id only makes for one needless look at the scopes.
        words.iter().for_each(|&word| _ = self.ids.operand(word));
        self.append(draft, &operands, literals, None)
    }

    #[inline(always)]
    fn append(
        &mut self,
        draft: Draft,
        operands: &[Value],
        literals: Literals,
        keys: Option<OperandKeys>,
    ) -> Result<(), Error> {
        let Draft { inst, block, kind, result } = draft;
        let (ty, key) = match result {
            Some([ty, _]) => self.ids.keyed_type(inst, ty)?,
            None => (Type::VOID, TypeKey::VOID),
        };
        let flags = self.float_flags.of(self.cx, self.func, kind, operands, ty);
        let head = Head { literals, flags, ..Head::new(kind, self.location(inst)) };
        let (op, value) =
            self.func.append(block, head, operands, (ty != Type::VOID).then_some(&ValueData::new(ty)));
        if keys.is_none_or(|keys| Typing::new(kind, literals, keys, key).recall(self.cx).is_none()) {
            self.check(op, inst);
        }
        self.place_records(op);
        let Some([_, id]) = result else { return Ok(()) };
        let entry =
            self.ids.define(inst, id, value.map_or(Meaning::Unusable, |it| Meaning::Value(it, key)))?;
        match value {
            Some(value) if entry.name.is_some() || entry.last_annotation != 0 => self.annotate(op, value, id),
            _ => Ok(()),
        }
    }

    /// Looks at an op whose like has not passed before.
    #[inline(never)]
    fn check(&mut self, op: Op, inst: &RawInstruction) {
        let data = &self.func[op];
        match (data.kind, &data.operands[..], data.result()) {
            // Two types that differed only by id are now one, and it is illegal to copy logically between equals.
            (OpKind::CopyLogical, &[source], Some(copy))
                if self.func.type_of(self.cx, source) == self.func[copy].ty =>
            {
                self.func.rewrite(op, OpKind::CopyObject, Operands::from_slice(&[source]), Literals::NONE)
            }
            (OpKind::FunctionCall, ..) => self.is_sound &= !self.ids.get(inst.operands[2]).is_entry_point,
            _ => {}
        }
        self.is_sound = self.is_sound && Checked::is_well_typed(self.cx, self.func, &self.func[op]);
    }

    #[inline(never)]
    fn annotate(&mut self, op: Op, result: Value, id: u32) -> Result<(), Error> {
        let entry = self.ids.get(id);
        self.func[result].name = entry.name;
        if entry.last_annotation == 0 { Ok(()) } else { self.decorate(op, result, entry) }
    }

    /// Sorts a result's decorations into its op's flags and the rest.
    fn decorate(&mut self, op: Op, result: Value, entry: Entry) -> Result<(), Error> {
        let list = self.annotations.list(self.ids, self.cx, entry)?;
        let (kind, mut flags) = (self.func[op].kind, self.func[op].flags());
        for decoration in list.iter().filter(|_| kind.is_float_math()) {
            match (decoration.kind, &decoration.literals[..]) {
                (Decoration::FPFastMathMode, &[mode]) => {
                    flags = Flags::from_fast_math_mode(FPFastMathMode(mode))
                }
                (Decoration::NoContraction, _) => flags = Flags::NONE,
                _ => {}
            }
        }
        if kind.contracts()
            && self.is_shader
            && !list.iter().any(|decoration| decoration.kind == Decoration::FPFastMathMode)
        {
            take(list, Decoration::NoContraction);
        }
        if take(list, Decoration::NonUniform).is_some() {
            flags = flags | Flags::NON_UNIFORM;
        }
        self.func.set_flags(op, flags);
        self.func[result].decorations = self.cx.intern_decorations(list);
        Ok(())
    }
}
