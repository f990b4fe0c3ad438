//! The tables, as the rules that the compiler shares see them.

use spirl_spec::rules::environments::UniversalLimits;
use spirl_spec::spv::{AddressingModel, ExecutionModel, MemoryModel};
use spirl_spec::{Env, judge};

use super::{Demand, MAX_FINDINGS};
use crate::prelude::*;

impl View for Module<'_> {
    #[inline]
    fn env(&self) -> Env {
        self.options.env
    }

    #[inline]
    fn version(&self) -> Version {
        self.version
    }

    #[inline]
    fn addressing(&self) -> AddressingModel {
        self.addressing
    }

    fn memory_model(&self) -> MemoryModel {
        self.memory_model
    }

    fn limits(&self) -> UniversalLimits {
        self.options.limits
    }

    #[inline]
    fn relaxes(&self, relaxation: Relaxation) -> bool {
        self.options.relaxes(relaxation)
    }

    #[inline]
    fn has(&self, capability: Capability) -> bool {
        self.features.has(capability)
    }

    fn has_extension(&self, name: &str) -> bool {
        self.features.has_extension(name)
    }

    #[inline]
    fn derives(&self, _: Capability) -> bool {
        false
    }

    fn stored_only(&self) -> Holds {
        self.stored_only
    }

    #[inline]
    fn def(&self, id: u32) -> judge::Inst<'_> {
        Module::def(self, id).plain
    }

    #[inline]
    fn type_of(&self, value: u32) -> u32 {
        self.def(value).ty
    }

    #[inline]
    fn constant(&self, value: u32) -> Option<u64> {
        let def = self.def(value);
        (is!(def, Constant ConstantNull) && is!(self.def(def.ty), TypeInt)).then(|| self.literal(value))
    }

    #[inline]
    fn literal(&self, value: u32) -> u64 {
        u64::from(self.def(value).arg(0)) | u64::from(self.def(value).arg(1)) << 32
    }

    fn constituent(&self, value: u32, index: usize) -> Option<u32> {
        self.def(value).args.get(index).copied()
    }

    fn data_type(&self, variable: &judge::Inst) -> u32 {
        if is!(variable, UntypedVariableKHR) { variable.arg(1) } else { self.def(variable.ty).arg(1) }
    }

    #[inline]
    fn contents(&self, ty: u32) -> Holds {
        self.def(ty).holds
    }

    #[inline]
    fn member_decoration(&self, id: u32, member: u32, kind: Decoration) -> Option<u32> {
        let rest = self.decorated.get(self.def(id).first_decoration as usize..)?;
        let found =
            rest.get(rest.partition_point(|it| (it.target, it.member, it.kind) < (id, member, kind)))?;
        ((found.target, found.member, found.kind) == (id, member, kind)).then_some(found.value)
    }

    fn any_member_has(&self, ty: u32, kind: Decoration) -> bool {
        let all = self.decorations(ty);
        // A budget that has run out is a fault of its own.
        self.spend(all.len() / 8).is_ok() && all.iter().any(|it| it.kind == kind && it.is_on_member())
    }

    #[inline]
    fn import(&self, id: u32) -> Option<Import> {
        self.imports.get(&id).copied()
    }

    fn is_kernel_named(&self, function: u32, name: u32) -> Verdict<bool> {
        let name = self.def(name).string(0);
        self.spend(self.entry_points.len() + name.len())?;
        let entries =
            || self.entry_points.iter().map(|&entry| self.at(entry)).filter(|entry| entry.arg(1) == function);
        Ok(entries().all(|entry| entry.arg(0) == ExecutionModel::GLCompute.0)
            && entries().any(|entry| entry.string(2) == name))
    }

    fn check_by_op_table(&self, inst: &judge::Inst) -> Verdict {
        self.ask_op_table_with_constants(self.at(inst.index))
    }

    #[inline]
    fn check_signature(&self, inst: &judge::Inst, operands: &[u32], literals: &[u32]) -> Verdict {
        self.ask_op_table(inst, operands.iter().map(|&operand| self.type_of(operand)), literals)
    }

    fn signature_of(&self, function: u32) -> Option<(u32, Vec<u32>)> {
        let def = self.def(function);
        is!(def, Function).then(|| (def.ty, self.def(def.arg(1)).args_from(1).to_vec()))
    }

    fn member_name(&self, ty: u32, member: u32) -> Option<String> {
        let is_name = |inst: &&Inst| is!(inst, MemberName) && inst.args.starts_with(&[ty, member]);
        let globals = if self.findings.borrow().len() < MAX_FINDINGS { self.globals() } else { &[] };
        globals.iter().find(is_name).map(|name| name.string(2))
    }

    #[inline]
    fn budget(&self) -> &std::cell::Cell<usize> {
        &self.budget
    }

    fn demand(&self, inst: &judge::Inst, need: Need) {
        let (mut demands, function) = (self.demands.borrow_mut(), self.at(inst.index).function);
        let mut recent = demands.iter().rev().take(4);
        if !recent.any(|other| other.need == need && self.at(other.inst).function == function) {
            demands.push(Demand { inst: inst.index, need });
        }
    }

    #[cold]
    fn report(&self, site: u32, fault: Fault, is_error: bool) {
        let offset = if site as usize == self.insts.len() { self.decoding } else { self.at(site).offset };
        self.record(Some(offset).filter(|&offset| offset != 0), fault, is_error);
    }

    #[inline]
    fn advises(&self) -> bool {
        true
    }
}

impl Module<'_> {
    pub(super) fn find_stored_only(&self) -> Holds {
        let unless = |capability, holds| if self.has(capability) { Holds::NOTHING } else { holds };
        if !has!(self, Shader) {
            return Holds::NOTHING;
        }
        unless(Capability::Int8, Holds::INT8)
            | unless(Capability::Int16, Holds::INT16)
            | unless(Capability::Float16, Holds::FLOAT16)
    }
}
