//! Fills the tables in one walk over the words, and checks the encoding, the ids and the order on the way.

use spirl_spec::binary::{self, Header, RawInstruction};
use spirl_spec::grammar::{self, Category, Class, Instruction, OperandKind, Quantifier};
use spirl_spec::spv::{AddressingModel, MemoryModel};
use spirl_spec::{Error, ErrorKind, Place};

use super::MISSING;
use super::sections::Sections;
use crate::prelude::*;

#[derive(Default)]
struct Progress {
    bound: u32,
    sections: Sections,
    /// The instructions that use an id before its definition, with that id.
    forward: Vec<(u32, u32)>,
    forward_pointers: std::collections::HashSet<u32>,
}

impl<'a> Module<'a> {
    /// Returns whether the tables are whole and sound.
    pub fn decode(&mut self) -> bool {
        let mut progress = Progress::default();
        match Header::parse(self.words) {
            Ok(header) => self.begin(header, &mut progress),
            Err(error) => return self.give_up(error),
        }
        for raw in binary::instructions(self.words) {
            let raw = match raw {
                Ok(raw) => raw,
                Err(error) => return self.give_up(error),
            };
            if let Err(fault) = self.instruction(raw, &mut progress) {
                return self.stop_at(raw, fault);
            }
        }
        self.judge_whole(progress.sections.finish());
        for &(user, id) in &progress.forward {
            let user = self.at(user);
            self.judge(user, self.forward_use(user, id, &progress));
        }
        if self.error_count() > 0 {
            return false;
        }
        let mut modes = std::mem::take(&mut self.modes);
        modes.sort_by_key(|&mode| self.at(mode).arg(0));
        (self.modes, self.stored_only) = (modes, self.find_stored_only());
        let indexed = self.index_decorations();
        self.judge_whole(indexed);
        self.error_count() == 0
    }

    fn give_up(&self, error: Error) -> bool {
        let offset = match error.place() {
            Some(&Place::Word { offset, .. }) => u32::try_from(offset).ok(),
            _ => None,
        };
        self.record(offset, fault!(["2.3"] "{}", error.message()).kind(error.kind()), true);
        false
    }

    /// Nothing after an instruction that can't be decoded can be judged, since it may have defined an id.
    fn stop_at(&mut self, raw: RawInstruction, fault: Fault) -> bool {
        let offset = Some(raw.offset as u32);
        if fault.0.kind == ErrorKind::Unsupported
            && (self.is_beyond_grammar || self.features.has_unknown_extension())
        {
            self.is_beyond_grammar = true;
            let warning = fault!("{}, so spirl cannot judge the rest of the module", fault.0.message);
            self.record(offset, warning.kind(ErrorKind::Unsupported), false);
        } else {
            self.record(offset, fault.kind(ErrorKind::Binary), true);
        }
        false
    }

    fn begin(&mut self, Header { version, bound, .. }: Header, progress: &mut Progress) {
        let (env, limit) = (self.options.env, self.options.limits.id_bound);
        if version > env.version() {
            let fault = fault!(["2.3"] "the module is SPIR-V {version}, but {env} takes at most {}", env.version();
                "name a newer environment, or compile the module for this one");
            self.record(Some(1), fault, true);
        }
        if bound > limit {
            self.record(
                Some(3),
                fault!(["2.17"] "the bound of ids is {bound}, over the limit of {limit}"),
                true,
            );
        }
        (self.version, progress.bound) = (version, bound);
        self.dense = vec![NONE; (bound as usize).min(2 * self.words.len() + 1024)];
        self.insts.reserve(self.words.len() / 4);
        self.uses.reserve(self.words.len() / 2);
    }

    #[inline]
    fn instruction(&mut self, raw: RawInstruction<'a>, progress: &mut Progress) -> Verdict {
        let Some(entry) = grammar::instruction(raw.opcode) else {
            return Err(fault!("{} is not a known opcode", raw.opcode.0).kind(ErrorKind::Unsupported));
        };
        let results = usize::from(entry.has_result_type) + usize::from(entry.has_result);
        let Some((results, args)) = raw.operands.split_at_checked(results) else {
            return Err(fault!(["2.3"] "{} lacks its result", raw.opcode));
        };
        let plain = spirl_spec::judge::Inst {
            op: raw.opcode,
            class: spirl_spec::judge::Inst::class_of(entry),
            ty: if entry.has_result_type { results[0] } else { 0 },
            id: results.last().copied().unwrap_or(0),
            args,
            index: self.insts.len() as u32,
        };
        let mut inst = Inst { plain, offset: raw.offset as u32, ..MISSING };
        self.decoding = inst.offset;
        ensure!(!results.contains(&0), ["2.3"] "0 is not an id");

        let first_use = self.uses.len();
        self.collect_uses(&inst, entry)?;
        inst.uses_end = self.uses.len() as u32;
        let is_remark = self.is_remark(&inst);
        for &id in &self.uses[first_use..] {
            let def = self.def(id);
            if def.id == 0 {
                progress.forward.push((inst.index, id));
            } else if !is_remark && (def.ty == 0 || is!(def, ExtInst ExtInstWithForwardRefsKHR)) {
                self.judge(&inst, self.unusual_use(&inst, def));
            }
        }
        if inst.ty != 0 && !self.def(inst.ty).is_type() {
            self.judge(
                &inst,
                Err(fault!("the result type %{} is not a type that is declared before it", inst.ty)),
            );
        }

        if is!(self.def(inst.ty), TypeFunction) && !self.is_non_semantic(&inst) {
            self.judge(
                &inst,
                Err(fault!("a function's type, such as %{}, is not that of a result", inst.ty)),
            );
        }

        let placed = progress.sections.place(self, &mut inst);
        self.judge(&inst, placed);
        if inst.function == NONE {
            self.declare(&mut inst, progress)?;
        }
        if inst.id != 0 {
            let defined = self.define(&inst, progress.bound);
            self.judge(&inst, defined);
        }
        self.insts.push(inst);
        Ok(())
    }

    #[inline]
    fn collect_uses(&mut self, inst: &Inst<'a>, entry: &Instruction) -> Verdict {
        let is_single = |operand: &grammar::Operand| operand.quantifier == Quantifier::One;
        if entry.only_ids
            && entry.operands.len() == inst.args.len()
            && entry.operands.last().is_none_or(is_single)
        {
            self.uses.extend_from_slice(inst.args);
            return Ok(());
        }
        if let (Opcode::Load, [_]) | (Opcode::Store, [_, _]) | (op!(AccessChain FunctionCall), [_, ..]) =
            (inst.op, inst.args)
        {
            self.uses.extend_from_slice(inst.args);
            return Ok(());
        }
        let mut uses = std::mem::take(&mut self.uses);
        let mut enumerants = std::mem::take(&mut self.features.enumerants);
        let walked = self.for_each_operand(inst, |piece| match piece.operand.kind.category() {
            Category::Id => uses.push(piece.words[0]),
            Category::ValueEnum | Category::BitEnum => {
                enumerants.push((inst.index, piece.operand.kind, piece.words[0]));
            }
            _ => {}
        });
        (self.uses, self.features.enumerants) = (uses, enumerants);
        walked.or_else(|fault| self.pass_unknown(inst, fault))
    }

    /// An unknown capability or decoration defines no id, so the walk can go on after it.
    #[cold]
    fn pass_unknown(&mut self, inst: &Inst, fault: Fault) -> Verdict {
        let (kind, value) = match inst.op {
            Opcode::Capability => (OperandKind::Capability, inst.arg(0)),
            op!(Decorate DecorateId DecorateString) => (OperandKind::Decoration, inst.arg(1)),
            op!(MemberDecorate MemberDecorateString) => (OperandKind::Decoration, inst.arg(2)),
            _ => return Err(fault),
        };
        if fault.0.kind != ErrorKind::Unsupported || kind.enumerant(value).is_some() {
            return Err(fault);
        }
        self.is_beyond_grammar |= kind == OperandKind::Capability;
        let fault =
            fault!("spirl does not know the {} {value}, and cannot judge it", kind.name().to_lowercase());
        self.advise(inst, Err(fault.kind(ErrorKind::Unsupported)));
        Ok(())
    }

    /// A use of something that may not be a value.
    fn unusual_use(&self, user: &Inst, def: &Inst) -> Verdict {
        let id = def.id;
        if def.ty != 0 {
            ensure!(!self.is_non_semantic(def), ["SPV_KHR_non_semantic_info"]
                "%{id} is not semantic, so {} can't use it", user.op);
        } else if def.is_type() {
            let op = if user.op == Opcode::SpecConstantOp { Opcode(user.arg(0) as u16) } else { user.op };
            let user = spirl_spec::judge::Inst { op, ..user.plain };
            ensure!(user.takes_types(), "{op} needs a value, but %{id} is a type");
        } else {
            let takes_others = user.class == Class::TypeDeclaration
                || is!(user, Branch BranchConditional Switch Phi SelectionMerge LoopMerge ExtInst Function
                    ExtInstWithForwardRefsKHR)
                || is!(def, AliasDomainDeclINTEL AliasScopeDeclINTEL AliasScopeListDeclINTEL AsmTargetINTEL
                    ConstantStringAMDX SpecConstantStringAMDX);
            ensure!(takes_others, "{} needs a value, but %{id} is an {}", user.op, def.op);
        }
        Ok(())
    }

    fn forward_use(&self, user: &Inst, id: u32, progress: &Progress) -> Verdict {
        let def = self.def(id);
        ensure!(def.id != 0, ["2.16.1"] "%{id} is never defined");
        let may_look_ahead = match user.op {
            op!(Name MemberName EntryPoint ExecutionMode ExecutionModeId Phi Branch SelectionMerge LoopMerge
                TypeForwardPointer ExtInstWithForwardRefsKHR GraphEntryPointARM ConditionalEntryPointINTEL
                ConditionalCapabilityINTEL ConditionalExtensionINTEL) => true,
            op!(BranchConditional Switch GroupDecorate GroupMemberDecorate) => id != user.arg(0),
            op!(FunctionCall) => id == user.arg(0),
            op!(CooperativeMatrixPerElementOpNV CooperativeMatrixReduceNV CooperativeMatrixLoadTensorNV
                ConstantFunctionPointerINTEL) => is!(def, Function),
            op!(ExtInst) => {
                self.set_of(user) != Some(SetKind::ShaderDebug)
                    && self.is_debug_info(user)
                    && crate::sets::debug::may_look_ahead(self, user, id)
            }
            _ if user.class == Class::DeviceSideEnqueue => is!(def, Function),
            _ if user.class == Class::TypeDeclaration => progress.forward_pointers.contains(&id),
            _ => user.class == Class::Annotation,
        };
        ensure!(may_look_ahead, ["2.4"] "%{id} is used before its definition"; "move the definition before its uses");
        Ok(())
    }

    /// Takes in what the module says of itself.
    fn declare(&mut self, inst: &mut Inst<'a>, progress: &mut Progress) -> Verdict {
        match inst.op {
            Opcode::Capability => self.features.add_capability(Capability(inst.arg(0))),
            Opcode::ConditionalCapabilityINTEL => self.features.add_capability(Capability(inst.arg(1))),
            Opcode::Extension => self.features.add_extension(inst.string(0)),
            Opcode::ConditionalExtensionINTEL => self.features.add_extension(inst.string(1)),
            Opcode::ExtInstImport => _ = self.imports.insert(inst.id, Import::named(&inst.string(0))?),
            Opcode::MemoryModel => {
                (self.addressing, self.memory_model) =
                    (AddressingModel(inst.arg(0)), MemoryModel(inst.arg(1)));
            }
            Opcode::EntryPoint => self.entry_points.push(inst.index),
            Opcode::ExecutionMode | Opcode::ExecutionModeId => self.modes.push(inst.index),
            Opcode::TypeForwardPointer => _ = progress.forward_pointers.insert(inst.arg(0)),
            _ if inst.is_type() => inst.holds = Holds::of(self, inst)?,
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn define(&mut self, inst: &Inst, bound: u32) -> Verdict {
        let id = inst.id;
        ensure!(id < bound, ["2.3"] "%{id} is not below the header's bound of {bound}"; "raise the bound");
        let slot = match self.dense.get_mut(id as usize) {
            Some(slot) => slot,
            None => self.sparse.entry(id).or_insert(NONE),
        };
        ensure!(*slot == NONE, ["2.16.1"] "%{id} is defined twice"; "give each result an id of its own");
        *slot = inst.index;
        Ok(())
    }
}
