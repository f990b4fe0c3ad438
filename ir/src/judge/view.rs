//! A module of the IR, as the shared rules see it.

use super::tables::{GLOBALS, LOCALS, TypeTable, global_id, type_id};
use super::{Finding, Usage};
use crate::grammar::{self, Class};
use crate::spv::{AddressingModel, MemoryModel};
use crate::{
    Attribute, Context, Decorations, Env, Error, Func, Global, GlobalKind, Module, Name, Op, OpKind, Place,
    Provenance, Type, TypeKind, Value,
};
use smallvec::SmallVec;
use spirl_spec::judge::prelude::*;
use spirl_spec::rules::cite;
use spirl_spec::rules::environments::UniversalLimits;
use spirl_spec::target::BlockLayout;
use std::cell::{Cell, RefCell};

/// The site of the op that is being checked. Any other site is the id of what is at fault.
pub(super) const AT_OP: u32 = NONE - 1;

/// The id of `OpenCL.std`, which ops use without naming it.
pub(super) const OPENCL_SET: u32 = GLOBALS - 1;

/// What an op needs of the entry points that reach its function.
pub(super) type Demand = (Need, Opcode, Func, Option<Op>);

/// A value of the function that is being checked.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub op: Opcode,
    pub ty: Type,
    pub name: Option<Name>,
    pub decorations: Decorations,
}

pub(super) struct IrView<'m> {
    pub module: &'m Module,
    pub cx: &'m Context,
    /// Without it, everything is taken to be used, and a fault is only noticed.
    pub usage: Option<Usage>,
    pub types: TypeTable,
    /// The declared capabilities and those that they imply, with a bit for each small one.
    small_capabilities: u128,
    capabilities: SmallVec<[Capability; 16]>,
    pub place: Option<(Func, Option<Op>)>,
    pub locals: SmallVec<[Local; 8]>,
    pub demands: RefCell<Vec<Demand>>,
    last_import: Cell<Option<(u32, Import)>>,
    budget: Cell<usize>,
    pub has_fault: Cell<bool>,
    pub finding: RefCell<Option<Finding>>,
}

impl<'m> IrView<'m> {
    pub fn new(module: &'m Module, usage: Option<Usage>) -> Self {
        let cx = &module.cx;
        let mut view = Self {
            module,
            cx,
            usage,
            types: TypeTable::new(cx),
            small_capabilities: 0,
            capabilities: SmallVec::new(),
            place: None,
            locals: SmallVec::new(),
            demands: RefCell::default(),
            last_import: Cell::new(None),
            budget: Cell::new((1 << 22) + 64 * (cx.type_count() + cx.global_count() + module.op_count())),
            has_fault: Cell::new(false),
            finding: RefCell::default(),
        };
        view.enable(if module.is_kernel() { Capability::Kernel } else { Capability::Shader });
        module.capabilities().iter().for_each(|&capability| view.enable(capability));
        if module.memory_model() == MemoryModel::Vulkan {
            view.enable(Capability::VulkanMemoryModel);
        }
        view
    }

    fn enable(&mut self, capability: Capability) {
        if self.is_enabled(capability) {
            return;
        }
        match 1u128.checked_shl(capability.0) {
            Some(bit) => self.small_capabilities |= bit,
            None => self.capabilities.push(capability),
        }
        let implied = capability.enumerant().map_or(&[][..], |it| it.requires.capabilities);
        implied.iter().for_each(|&implied| self.enable(implied));
    }

    #[inline]
    fn is_enabled(&self, capability: Capability) -> bool {
        1u128
            .checked_shl(capability.0)
            .map_or_else(|| self.capabilities.contains(&capability), |bit| self.small_capabilities & bit != 0)
    }

    #[inline(always)]
    pub fn value(&self, id: u32) -> Option<Value> {
        (GLOBALS..LOCALS).contains(&id).then(|| Value::global((id - GLOBALS) as usize))
    }

    #[inline(always)]
    fn global(&self, id: u32) -> Option<&'m Global> {
        self.value(id).map(|value| self.cx.global(value))
    }

    fn local(&self, id: u32) -> Option<&Local> {
        self.locals.get(id.checked_sub(LOCALS)? as usize)
    }

    pub fn add_local(&mut self, local: Local) -> u32 {
        self.locals.push(local);
        LOCALS + self.locals.len() as u32 - 1
    }

    /// Most values that rules ask about are plain variables.
    #[inline]
    fn value_def(&self, id: u32) -> Inst<'_> {
        match self.global(id) {
            Some(&Global { kind: GlobalKind::Variable { .. }, ty, .. }) => {
                let args = self.types.args(&self.types.rows[ty.index()]).get(..1).unwrap_or_default();
                Inst { op: Opcode::Variable, class: Class::Memory, ty: type_id(ty), id, args, index: id }
            }
            _ => self.any_value_def(id),
        }
    }

    #[inline(never)]
    fn any_value_def(&self, id: u32) -> Inst<'_> {
        let (op, class, ty) = match (self.global(id), self.local(id)) {
            (Some(global), _) => {
                let is_bool = global.ty == Type::BOOL;
                let constant = |op| (op, Class::ConstantCreation, global.ty);
                match global.kind {
                    GlobalKind::Scalar(0) | GlobalKind::Null => constant(Opcode::ConstantNull),
                    GlobalKind::Scalar(_) => {
                        constant(if is_bool { Opcode::ConstantTrue } else { Opcode::Constant })
                    }
                    GlobalKind::Spec(_) => {
                        constant(if is_bool { Opcode::SpecConstantTrue } else { Opcode::SpecConstant })
                    }
                    GlobalKind::Composite(_) => constant(Opcode::ConstantComposite),
                    GlobalKind::Undef => (Opcode::Undef, Class::Miscellaneous, global.ty),
                    GlobalKind::Function(_) => (Opcode::Function, Class::Function, global.ty),
                    GlobalKind::Generic { opcode, .. } => (
                        opcode,
                        grammar::instruction(opcode).map_or(Class::Miscellaneous, Inst::class_of),
                        global.ty,
                    ),
                    GlobalKind::ExtSet(_) => (Opcode::ExtInstImport, Class::Extension, Type::VOID),
                    _ => (Opcode::String, Class::Debug, Type::VOID),
                }
            }
            (_, Some(local)) => (local.op, Class::Miscellaneous, local.ty),
            _ => return Inst::MISSING,
        };
        if let (op!(ExtInst ExtInstWithForwardRefsKHR), Some(value)) = (op, self.value(id)) {
            return Inst { op, class, ty: type_id(ty), id, args: self.types.extended_args(value), index: id };
        }
        // A variable's first operand is that of its type.
        let pointer = self.types.get(type_id(ty)).filter(|_| matches!(op, op!(Variable UntypedVariableKHR)));
        let args = pointer.and_then(|row| self.types.args(row).get(..1)).unwrap_or_default();
        Inst { op, class, ty: type_id(ty), id, args, index: if id < LOCALS { id } else { AT_OP } }
    }

    #[inline(never)]
    fn find_contents(&self, ty: u32, known: &Cell<Option<Holds>>) -> Holds {
        // A struct that nothing uses may hold itself.
        known.set(Some(Holds::NOTHING));
        let holds = Holds::of(self, &self.def(ty)).unwrap_or(Holds::NOTHING);
        known.set(Some(holds));
        holds
    }

    /// The decorations of anything but a type.
    #[inline]
    fn value_decorations(&self, id: u32) -> Decorations {
        match self.global(id) {
            Some(&Global { kind: GlobalKind::Function(func), .. }) if self.module.has_func(func) => {
                self.module[func].decorations()
            }
            Some(global) => global.decorations,
            None => self.local(id).map_or(Decorations::NONE, |local| local.decorations),
        }
    }

    /// The [value](Decorated::value) of a decoration.
    #[inline]
    pub fn value_of_decoration(&self, it: &Attribute<Decoration>) -> u32 {
        let literal =
            if it.kind == Decoration::LinkageAttributes { it.literals.last() } else { it.literals.first() };
        literal.copied().or_else(|| Some(global_id(self.cx, *it.values.first()?))).unwrap_or(0)
    }

    #[inline(never)]
    fn find_decoration(&self, id: u32, member: u32, kind: Decoration) -> Option<u32> {
        let list = match self.types.get(id) {
            None if member == NONE => self.value_decorations(id),
            None => return None,
            Some(row) if member == NONE && kind != Decoration::ArrayStride => row.decorations,
            Some(row) => match *self.cx.type_kind(row.ty) {
                TypeKind::Struct { ref members } if member != NONE => {
                    let member = members.get(member as usize)?;
                    if kind == Decoration::Offset {
                        return member.offset;
                    }
                    member.decorations
                }
                TypeKind::Array { stride, .. }
                | TypeKind::RuntimeArray { stride, .. }
                | TypeKind::Pointer { stride, .. }
                    if member == NONE =>
                {
                    return stride;
                }
                TypeKind::Generic { .. } if member == NONE => row.decorations,
                _ => return None,
            },
        };
        (list != Decorations::NONE)
            .then(|| self.cx.decoration(list, kind).map(|it| self.value_of_decoration(it)))?
    }

    /// A message with each `%7` spelled out.
    fn spell(&self, message: &str) -> String {
        spirl_spec::judge::spell_ids(message, |id| {
            match (self.types.get(id), self.value(id), self.local(id)) {
                (Some(row), ..) => format!("`{}`", self.cx.type_name(row.ty)),
                (_, Some(value), _) => {
                    let global = self.cx.global(value);
                    match global.name {
                        Some(name) if !self.cx.name(name).is_empty() => {
                            format!("`{}`", self.cx.global_name(value))
                        }
                        _ if global.is_variable() => {
                            format!("a variable of type `{}`", self.cx.type_name(global.ty))
                        }
                        _ => format!("`{}`", self.cx.global_name(value)),
                    }
                }
                (.., Some(Local { name: Some(name), .. })) => format!("`%{}`", self.cx.name(*name)),
                (.., Some(local)) => format!("a value of type `{}`", self.cx.type_name(local.ty)),
                _ => "nothing".into(),
            }
        })
    }

    /// The op that is being checked, a function, or the first op that has a variable or a type.
    fn locate(&self, site: u32, error: impl Fn(Option<(Func, Op)>) -> Error) -> Error {
        let (module, cx) = (self.module, self.cx);
        let in_function = |func: Func| {
            let name = module[func].name.map(|name| cx.name(name));
            let name =
                name.or_else(|| Some(&module.entry_points.iter().find(|entry| entry.func == func)?.name));
            let own = Place::Function { name: name.unwrap_or("(unnamed)").to_owned() };
            error(None).at(cx.place(module[func].location()).unwrap_or(own))
        };
        match (self.place.filter(|_| site == AT_OP), self.value(site).and_then(|it| cx.as_function(it))) {
            (Some((func, Some(op))), _) => return error(Some((func, op))),
            (Some((func, None)), _) | (_, Some(func)) => return in_function(func),
            _ => {}
        }
        let has_type = |ty: Type| {
            let held = cx.as_pointer(ty).map_or(ty, |(_, pointee)| pointee);
            [ty, held, cx.innermost_element(held)].map(type_id).contains(&site)
        };
        let found = module.funcs().iter().find_map(|&id| {
            let func = &module[id];
            let is_it = |&value: &Value| Some(value) == self.value(site) || has_type(func.type_of(cx, value));
            Some((id, func.ops().find(|&op| func[op].operands.iter().chain(func[op].results()).any(is_it))?))
        });
        error(found)
    }

    fn mend_for(&self, mend: Mend) -> Option<super::Mend> {
        let function = |id| self.cx.as_function(self.value(id)?);
        Some(match mend {
            Mend::Decorate(id, kind) => super::Mend::Decorate(self.value(id)?, kind),
            Mend::EraseIfUnused(id) => super::Mend::Erase(
                self.value(id).filter(|&it| self.usage.as_ref().is_some_and(|usage| !usage.is_named(it)))?,
            ),
            Mend::AddMode(id, mode) => super::Mend::AddMode(function(id)?, mode),
            Mend::MergeModes(id) => super::Mend::MergeModes(function(id)?),
        })
    }
}

impl View for IrView<'_> {
    #[inline]
    fn env(&self) -> Env {
        self.module.env
    }

    fn version(&self) -> Version {
        self.module.version()
    }

    fn addressing(&self) -> AddressingModel {
        self.module.addressing()
    }

    fn memory_model(&self) -> MemoryModel {
        self.module.memory_model()
    }

    fn limits(&self) -> UniversalLimits {
        UniversalLimits::default()
    }

    #[inline]
    fn relaxes(&self, relaxation: Relaxation) -> bool {
        let allows = |layout| self.module.target().is_none_or(|target| target.allows_layout(layout));
        match relaxation {
            Relaxation::BlockLayout => allows(BlockLayout::Relaxed),
            Relaxation::UniformBufferStandardLayout => allows(BlockLayout::UniformStandard),
            Relaxation::ScalarBlockLayout => allows(BlockLayout::Scalar),
            Relaxation::WorkgroupScalarBlockLayout => allows(BlockLayout::WorkgroupScalar),
            // Legalisers do without these where the target lacks them.
            Relaxation::LocalSizeId | Relaxation::OffsetTextureOperand => true,
            _ => false,
        }
    }

    #[inline]
    fn has(&self, capability: Capability) -> bool {
        let may_have = |kind| self.cx.may_have_decoration(kind);
        self.is_enabled(capability)
            || match capability {
                Capability::TransformFeedback => {
                    may_have(Decoration::XfbBuffer) || may_have(Decoration::XfbStride)
                }
                Capability::MeshShadingEXT => {
                    self.module.entry_points.iter().any(|entry| Models::of(entry.model) == Models::MESH_EXT)
                }
                Capability::CooperativeMatrixKHR => {
                    self.types.rows.iter().any(|row| row.op == Opcode::TypeCooperativeMatrixKHR)
                }
                Capability::Float16ImageAMD
                | Capability::AtomicFloat16VectorNV
                | Capability::ImageGatherBiasLodAMD
                | Capability::ImageReadWriteLodAMD
                | Capability::ImageMipmap => self.module.provenance() == Provenance::Built,
                _ => false,
            }
    }

    fn has_extension(&self, name: &str) -> bool {
        self.module.extensions().iter().any(|own| own == name)
    }

    #[inline]
    fn derives(&self, capability: Capability) -> bool {
        !matches!(
            capability,
            any!(Capability: Shader Kernel VulkanMemoryModel DescriptorHeapEXT Int4TypeINTEL)
        ) && (capability != Capability::WorkgroupMemoryExplicitLayoutKHR
            || self.module.provenance() == Provenance::Built)
    }

    #[inline]
    fn stored_only(&self) -> Holds {
        Holds::NOTHING
    }

    #[inline(always)]
    fn def(&self, id: u32) -> Inst<'_> {
        match self.types.get(id) {
            Some(row) => Inst {
                op: row.op,
                class: Class::TypeDeclaration,
                ty: 0,
                id,
                args: self.types.args(row),
                index: id,
            },
            None => self.value_def(id),
        }
    }

    #[inline]
    fn type_of(&self, value: u32) -> u32 {
        self.global(value).map(|global| global.ty).or_else(|| Some(self.local(value)?.ty)).map_or(0, type_id)
    }

    #[inline]
    fn constant(&self, value: u32) -> Option<u64> {
        let global = self.global(value)?;
        match (&global.kind, self.cx.type_kind(global.ty)) {
            (
                &GlobalKind::Scalar(bits),
                TypeKind::Int { .. } | TypeKind::Generic { opcode: Opcode::TypeInt, .. },
            ) => Some(bits),
            _ => None,
        }
    }

    fn literal(&self, value: u32) -> u64 {
        match self.global(value).map(|global| &global.kind) {
            Some(&GlobalKind::Scalar(bits) | &GlobalKind::Spec(bits)) => bits,
            Some(&GlobalKind::Generic { literals, .. }) => {
                self.cx.literals(literals).first().map_or(0, |&word| word.into())
            }
            _ => 0,
        }
    }

    fn constituent(&self, value: u32, index: usize) -> Option<u32> {
        Some(global_id(self.cx, *self.global(value)?.kind.operands().get(index)?))
    }

    #[inline]
    fn data_type(&self, variable: &Inst) -> u32 {
        if is!(variable, UntypedVariableKHR) {
            self.constituent(variable.id, 0).unwrap_or(0)
        } else {
            self.def(variable.ty).arg(1)
        }
    }

    #[inline]
    fn contents(&self, ty: u32) -> Holds {
        let Some(known) = self.types.holds.get(ty.wrapping_sub(1) as usize) else { return Holds::NOTHING };
        known.0.get().unwrap_or_else(|| self.find_contents(ty, &known.0))
    }

    #[inline(always)]
    fn member_decoration(&self, id: u32, member: u32, kind: Decoration) -> Option<u32> {
        let is_field = matches!(kind, any!(Decoration: Offset ArrayStride));
        (is_field || self.cx.may_have_decoration(kind)).then(|| self.find_decoration(id, member, kind))?
    }

    #[inline]
    fn any_member_has(&self, ty: u32, kind: Decoration) -> bool {
        let row =
            self.types.get(ty).filter(|_| kind == Decoration::Offset || self.cx.may_have_decoration(kind));
        let Some(TypeKind::Struct { members }) = row.map(|row| self.cx.type_kind(row.ty)) else {
            return false;
        };
        members.iter().any(|member| match kind {
            Decoration::Offset => member.offset.is_some(),
            _ => {
                member.decorations != Decorations::NONE
                    && self.cx.decoration(member.decorations, kind).is_some()
            }
        })
    }

    fn import(&self, id: u32) -> Option<Import> {
        if let Some((_, import)) = self.last_import.get().filter(|last| last.0 == id) {
            return Some(import);
        }
        let name = if id == OPENCL_SET { OpKind::OPENCL_SET } else { self.cx.as_str(self.value(id)?)? };
        Import::named(name).ok().inspect(|&import| self.last_import.set(Some((id, import))))
    }

    fn is_kernel_named(&self, function: u32, name: u32) -> Verdict<bool> {
        let (func, name) = (
            self.value(function).and_then(|it| self.cx.as_function(it)),
            self.value(name).and_then(|it| self.cx.as_str(it)),
        );
        self.spend(self.module.entry_points.len())?;
        let entries = || self.module.entry_points.iter().filter(|entry| Some(entry.func) == func);
        Ok(entries().all(|entry| Models::of(entry.model) == Models::COMPUTE)
            && entries().any(|entry| Some(&*entry.name) == name))
    }

    /// The verifier has done so.
    fn check_by_op_table(&self, _: &Inst) -> Verdict {
        Ok(())
    }

    fn check_signature(&self, _: &Inst, _: &[u32], _: &[u32]) -> Verdict {
        Ok(())
    }

    fn signature_of(&self, function: u32) -> Option<(u32, Vec<u32>)> {
        let TypeKind::Function { result, params } = self.cx.type_kind(self.global(function)?.ty) else {
            return None;
        };
        Some((type_id(*result), params.iter().map(|&ty| type_id(ty)).collect()))
    }

    fn member_name(&self, ty: u32, member: u32) -> Option<String> {
        let TypeKind::Struct { members } = self.cx.type_kind(self.types.get(ty)?.ty) else { return None };
        Some(self.cx.name(members.get(member as usize)?.name?).to_owned())
    }

    #[inline]
    fn budget(&self) -> &Cell<usize> {
        &self.budget
    }

    fn demand(&self, inst: &Inst, need: Need) {
        // The op table says which ops need derivatives.
        let (mut demands, Some((func, op))) =
            (self.demands.borrow_mut(), self.place.filter(|_| need != Need::Derivatives))
        else {
            return;
        };
        if !demands.iter().rev().take(4).any(|other| (other.0, other.2) == (need, func)) {
            demands.push((need, inst.op, func, op));
        }
    }

    #[cold]
    fn report(&self, site: u32, fault: Fault, is_error: bool) {
        self.has_fault.set(self.has_fault.get() || is_error);
        if !is_error || self.usage.is_none() {
            return;
        }
        let (facts, mut finding) = (*fault.0, self.finding.borrow_mut());
        let mend = facts.mend.and_then(|mend| self.mend_for(mend));
        match (&mut *finding, mend) {
            (Some(first), _) if first.mends.is_empty() => return,
            (Some(first), Some(mend)) => return first.mends.push(mend),
            _ => {}
        }
        let message = self.spell(&facts.message);
        let mut error = self.locate(site, |op| match op {
            Some((func, op)) => self.module[func].error_at(self.cx, op, facts.kind, &message),
            None => Error::new(facts.kind, &message),
        });
        if let Some(rule) = facts.rule.filter(|rule| !rule.is_empty()) {
            error = error.with_note(format!("rule: {}", cite(&rule)));
        }
        let error = facts.help.iter().fold(error, |error, help| error.with_help(self.spell(help)));
        let variable = self.value(site).filter(|&it| self.cx.global(it).is_variable());
        *finding =
            Some(Finding { error, variable, is_of_stage: facts.is_of_stage, mends: Vec::from_iter(mend) });
    }

    #[inline]
    fn advises(&self) -> bool {
        false
    }
}
