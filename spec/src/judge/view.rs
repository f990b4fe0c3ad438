//! What the rules ask of whatever holds a module.

use std::cell::Cell;
use std::fmt::Display;

use super::prelude::*;
use crate::rules::environments::UniversalLimits;
use crate::spv::{AddressingModel, MemoryModel};
use crate::{Api, Env, ErrorKind, grammar};

/// What an instruction needs of the entry points that reach it.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// One of these stages, for what the first string names, by the rule that the second does.
    Stage(Models, &'static str, &'static str),
    Storage(StorageClass),
    Derivatives,
    Interlock,
    /// The operand of a mode is at least this.
    AtLeast(ExecutionMode, u32),
    NoFastMathDefault,
    /// With what that mode would forbid.
    NoMaximalReconvergence(&'static str),
}

/// A module, by ids. Every question has an answer: what has no definition is an `OpNop` without a type.
pub trait View: Sized {
    fn env(&self) -> Env;
    fn version(&self) -> Version;
    fn addressing(&self) -> AddressingModel;
    fn memory_model(&self) -> MemoryModel;
    fn limits(&self) -> UniversalLimits;
    fn relaxes(&self, relaxation: Relaxation) -> bool;
    /// Whether a capability is declared or implied.
    fn has(&self, capability: Capability) -> bool;
    fn has_extension(&self, name: &str) -> bool;
    /// Whether the module will get a capability if it needs it.
    fn derives(&self, capability: Capability) -> bool;
    /// The narrow numbers that the module may store but not compute with.
    fn stored_only(&self) -> Holds;

    /// The definition of an id. Only types and extended instructions are sure to have all their operands, and a
    /// variable its storage class.
    fn def(&self, id: u32) -> Inst<'_>;
    fn type_of(&self, value: u32) -> u32;
    /// The bits of an integer constant that specialisation can't change.
    fn constant(&self, value: u32) -> Option<u64>;
    /// The low 64 bits of a scalar constant, or of the default of a specialisation constant.
    fn literal(&self, value: u32) -> u64;
    /// A part of a composite constant.
    fn constituent(&self, value: u32, index: usize) -> Option<u32>;
    /// What a variable holds, or 0 if it is untyped and doesn't say.
    fn data_type(&self, variable: &Inst) -> u32;
    /// What a type is made of.
    fn contents(&self, ty: u32) -> Holds;
    /// The [value](Decorated::value) of the first such decoration on a member, or on the id itself for `NONE`.
    fn member_decoration(&self, id: u32, member: u32, kind: Decoration) -> Option<u32>;
    /// Whether any member of a struct has such a decoration.
    fn any_member_has(&self, ty: u32, kind: Decoration) -> bool;
    /// The set that an id imports.
    fn import(&self, id: u32) -> Option<Import>;
    /// Whether a function starts only compute shaders, of which one is named by this string.
    fn is_kernel_named(&self, function: u32, name: u32) -> Verdict<bool>;
    /// Checks the types of an instruction that has a row in the op table.
    fn check_by_op_table(&self, inst: &Inst) -> Verdict;
    /// The same for one whose signature asks for no constants. Its operands may be followed by literals.
    fn check_signature(&self, inst: &Inst, operands: &[u32], literals: &[u32]) -> Verdict;
    /// The result type and the parameters of a function.
    fn signature_of(&self, function: u32) -> Option<(u32, Vec<u32>)>;
    fn member_name(&self, ty: u32, member: u32) -> Option<String>;

    /// How many more steps the rules that are not linear may take.
    fn budget(&self) -> &Cell<usize>;
    /// Notes what an instruction needs of the entry points that reach it.
    fn demand(&self, inst: &Inst, need: Need);
    /// Takes an error or a warning.
    fn report(&self, site: u32, fault: Fault, is_error: bool);
    /// Whether it wants warnings.
    fn advises(&self) -> bool;

    /// Pays for work that a small module could ask any amount of.
    #[inline]
    fn spend(&self, steps: usize) -> Verdict {
        let left = self.budget().get().checked_sub(steps);
        self.budget().set(left.unwrap_or(0));
        left.map(drop)
            .ok_or_else(|| fault!("the module takes too long to judge for its size").kind(ErrorKind::Limit))
    }

    #[inline]
    fn judge(&self, inst: &Inst, verdict: Verdict) {
        self.judge_at(inst.index, verdict);
    }

    #[inline]
    fn judge_at(&self, site: u32, verdict: Verdict) {
        self.judge_if_at(true, site, verdict);
    }

    /// As [`Self::judge`], with a warning for a fault.
    #[inline]
    fn advise(&self, inst: &Inst, verdict: Verdict) {
        self.judge_if(false, inst, verdict);
    }

    /// For a rule that spirv-val enforces only in some cases.
    #[inline]
    fn judge_if(&self, is_enforced: bool, inst: &Inst, verdict: Verdict) {
        self.judge_if_at(is_enforced, inst.index, verdict);
    }

    #[inline]
    fn judge_if_at(&self, is_enforced: bool, site: u32, verdict: Verdict) {
        if let Err(fault) = verdict {
            self.report(site, fault, is_enforced);
        }
    }

    /// A fault unless the module has a capability that `what` needs, or will get it.
    #[inline]
    fn need(&self, capability: Capability, what: impl Display) -> Verdict {
        ensure!(self.derives(capability) || self.has(capability),
            "{what} needs the capability {capability}"; "add `OpCapability {capability}`");
        Ok(())
    }

    /// The set of an extended instruction.
    #[inline]
    fn set_of(&self, inst: &Inst) -> Option<SetKind> {
        is!(inst, ExtInst ExtInstWithForwardRefsKHR).then(|| Some(self.import(inst.arg(0))?.kind)).flatten()
    }

    fn is_non_semantic(&self, inst: &Inst) -> bool {
        matches!(self.set_of(inst), Some(any!(SetKind: ShaderDebug Reflection NonSemantic)))
    }

    fn is_debug_info(&self, inst: &Inst) -> bool {
        matches!(self.set_of(inst), Some(any!(SetKind: OldDebug OpenClDebug ShaderDebug)))
    }

    /// The grammar's entry for an instruction, or for the extended instruction that it holds.
    fn entry_of(&self, inst: &Inst) -> Option<&'static grammar::Instruction> {
        let extended =
            self.set_of(inst).and_then(|_| self.import(inst.arg(0))?.grammar?.instruction(inst.arg(1)));
        extended.or_else(|| grammar::instruction(inst.op))
    }

    fn name_of(&self, inst: &Inst) -> &'static str {
        self.entry_of(inst).map_or("an unknown instruction", |entry| entry.name)
    }

    /// Keeps an instruction to some stages.
    fn only_in(&self, inst: &Inst, models: Models) {
        self.demand(inst, Need::Stage(models, inst.op.name().unwrap_or_default(), ""));
    }

    #[inline]
    fn is_vulkan(&self) -> bool {
        self.env().api() == Api::Vulkan
    }

    #[inline]
    fn is_opencl(&self) -> bool {
        self.env().api() == Api::OpenCl
    }

    /// Whether pointers are abstract, apart from those into `PhysicalStorageBuffer`.
    #[inline]
    fn is_logical(&self) -> bool {
        matches!(self.addressing(), any!(AddressingModel: Logical PhysicalStorageBuffer64))
    }

    /// Whether a 16-bit number can be stored, if not computed with.
    fn stores_16_bits(&self) -> bool {
        has!(self, StorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16
            WorkgroupMemoryExplicitLayout16BitAccessKHR)
    }

    /// Whether pointers into a storage class may be chosen at run time.
    fn may_vary(&self, class: StorageClass) -> bool {
        let capability = match class {
            StorageClass::StorageBuffer => Capability::VariablePointersStorageBuffer,
            StorageClass::Workgroup => Capability::VariablePointers,
            _ => return false,
        };
        self.has(capability)
    }
}
