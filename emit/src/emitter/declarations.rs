//! Types and module-level values, each declared when it is first needed and after all that it names.

use super::Emitter;
use super::words::Id;
use spirl_ir::grammar::{self, OperandKind};
use spirl_ir::spv::{AddressingModel, Capability, Decoration, Opcode, StorageClass, Version};
use spirl_ir::{
    Context, Decorations, ErrorKind, GlobalKind, ImageType, List, Literals, OpKind, Spare, Type, TypeKind,
    Value,
};

/// What has been declared, and under which id.
pub(super) struct Declared {
    types: Spare<Slot>,
    globals: Spare<Slot>,
    /// The ids of `GLSL.std.450` and `OpenCL.std`, which ops use without naming them.
    standard_sets: [Id; 2],
    /// The `u32` zero that a `scope` switches on, if the module has none of its own.
    zero: Id,
    steps: Spare<Step>,
}

spirl_ir::pooled!(Slot, Step);

#[derive(Clone, Copy, Default)]
struct Slot {
    id: Id,
    is_started: bool,
    is_written: bool,
    has_forward_declaration: bool,
    follows_functions: bool,
}

#[derive(Clone, Copy)]
enum Item {
    Type(Type),
    Global(Value),
}

#[derive(Clone, Copy)]
enum Step {
    Visit(Item),
    /// A type inside another, which a forward declaration would satisfy.
    VisitInner(Type),
    Write(Item),
}

impl Declared {
    pub fn new(cx: &Context) -> Self {
        Self {
            types: Spare::filled(Slot::default(), cx.type_count()),
            globals: Spare::filled(Slot::default(), cx.global_count()),
            standard_sets: [0; 2],
            zero: 0,
            steps: Spare::new(),
        }
    }

    /// The id of a type, or 0 if it has none yet.
    #[inline]
    pub fn type_id(&self, ty: Type) -> Id {
        self.types[ty.index()].id
    }

    fn slot(&mut self, item: Item) -> &mut Slot {
        match item {
            Item::Type(ty) => &mut self.types[ty.index()],
            Item::Global(value) => &mut self.globals[value.index()],
        }
    }
}

impl Emitter<'_> {
    #[inline]
    pub(super) fn type_id(&mut self, ty: Type) -> Id {
        match self.declared.type_id(ty) {
            0 => self.declare(Item::Type(ty)),
            id => id,
        }
    }

    pub(super) fn is_emitted(&self, ty: Type) -> bool {
        self.declared.types[ty.index()].is_written
    }

    pub(super) fn is_global_emitted(&self, value: Value) -> bool {
        self.declared.globals[value.index()].is_written
    }

    pub(super) fn global_id(&mut self, value: Value) -> Id {
        match self.declared.globals[value.index()] {
            Slot { id, is_written: true, .. } => id,
            _ => self.declare(Item::Global(value)),
        }
    }

    /// The id of a value that is declared already, or will be.
    pub(super) fn reference(&mut self, value: Value) -> Id {
        match self.cx.global(value).kind {
            GlobalKind::Type(ty) => self.id_of(Item::Type(ty)),
            _ => self.id_of(Item::Global(value)),
        }
    }

    fn id_of(&mut self, item: Item) -> Id {
        if self.declared.slot(item).id == 0 {
            self.declared.slot(item).id = self.new_id();
        }
        self.declared.slot(item).id
    }

    /// Declares what the parameters of these decorations name.
    pub(super) fn declare_parameters(&mut self, decorations: Decorations) {
        if !self.cx.has_decoration_parameters() {
            return;
        }
        for &value in self.cx.decorations(decorations).iter().flat_map(|decoration| &decoration.values) {
            self.global_id(value);
        }
    }

    /// The id of `GLSL.std.450` or `OpenCL.std`.
    pub(super) fn standard_set_id(&mut self, name: &str) -> Id {
        let index = usize::from(name == OpKind::OPENCL_SET);
        if self.declared.standard_sets[index] == 0 {
            let id = self.new_id();
            self.imports.push_text(Opcode::ExtInstImport, &[id], name);
            self.declared.standard_sets[index] = id;
        }
        self.declared.standard_sets[index]
    }

    pub(super) fn zero_id(&mut self) -> Id {
        if self.declared.zero == 0 {
            let (ty, id) = (self.type_id(Type::U32), self.new_id());
            self.declarations.push(Opcode::Constant, &[ty, id, 0]);
            self.declared.zero = id;
        }
        self.declared.zero
    }

    /// Whether all that an item names is declared, as it is for most. Where this can't tell at once, it says no.
    #[inline]
    fn is_ready(&self, item: Item) -> bool {
        let cx = self.cx;
        match item {
            Item::Global(value) => {
                let global = cx.global(value);
                let has_parts = match &global.kind {
                    GlobalKind::Scalar(_)
                    | GlobalKind::Spec(_)
                    | GlobalKind::Null
                    | GlobalKind::Variable { initializer: None } => true,
                    GlobalKind::Composite(parts) => parts.iter().all(|&part| self.is_global_emitted(part)),
                    _ => false,
                };
                has_parts && self.is_emitted(global.ty) && !cx.has_decoration_parameters()
            }
            Item::Type(ty) => {
                !cx.has_decoration_parameters()
                    && match *cx.type_kind(ty) {
                        TypeKind::Void | TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. } => {
                            true
                        }
                        TypeKind::Vector { element: inner, .. }
                        | TypeKind::Pointer { pointee: inner, .. } => self.is_emitted(inner),
                        _ => false,
                    }
            }
        }
    }

    fn write(&mut self, item: Item) {
        match item {
            Item::Type(ty) => self.write_type(ty),
            Item::Global(value) => self.write_global(value),
        }
        let slot = self.declared.slot(item);
        (slot.is_started, slot.is_written) = (true, true);
    }

    #[inline]
    fn declare(&mut self, root: Item) -> Id {
        if self.is_ready(root) && !self.declared.slot(root).is_started {
            self.write(root)
        } else {
            self.declare_in_order(root)
        }
        self.declared.slot(root).id
    }

    #[inline(never)]
    fn declare_in_order(&mut self, root: Item) {
        let mut steps = std::mem::take(&mut *self.declared.steps);
        // Pointers that have only a forward declaration. They wait until no type is half done.
        let (mut promised, mut open_types) = (Vec::new(), 0);
        steps.push(Step::Visit(root));
        loop {
            if open_types == 0 && !promised.is_empty() {
                steps.extend(promised.drain(..).map(|ty| Step::Visit(Item::Type(ty))));
            }
            match steps.pop() {
                Some(Step::VisitInner(ty)) if self.forward_declare(ty) => promised.push(ty),
                Some(Step::VisitInner(ty)) => steps.push(Step::Visit(Item::Type(ty))),
                Some(Step::Visit(item)) if self.declared.slot(item).is_started => {}
                Some(Step::Visit(item)) if self.is_ready(item) => self.write(item),
                Some(Step::Visit(item)) => {
                    self.declared.slot(item).is_started = true;
                    open_types += usize::from(matches!(item, Item::Type(_)));
                    steps.push(Step::Write(item));
                    let first = steps.len();
                    self.dependencies(item, &mut steps);
                    steps[first..].reverse();
                }
                Some(Step::Write(item)) => {
                    self.write(item);
                    open_types -= usize::from(matches!(item, Item::Type(_)));
                }
                None => break,
            }
        }
        *self.declared.steps = steps;
    }

    /// Every cycle of types has a physical pointer to a struct, so those are declared ahead.
    fn forward_declare(&mut self, ty: Type) -> bool {
        let Some((storage, pointee)) = self.cx.as_pointer(ty) else { return false };
        let is_physical = storage == StorageClass::PhysicalStorageBuffer
            || matches!(self.module.addressing(), AddressingModel::Physical32 | AddressingModel::Physical64);
        let is_ahead =
            is_physical && self.is_struct(pointee) && !self.declared.types[pointee.index()].is_written;
        if is_ahead {
            self.write_forward_pointer(ty, storage);
        }
        is_ahead
    }

    fn is_struct(&self, ty: Type) -> bool {
        matches!(self.cx.type_kind(ty), TypeKind::Struct { .. })
    }

    fn write_forward_pointer(&mut self, ty: Type, storage: StorageClass) {
        if !std::mem::replace(&mut self.declared.types[ty.index()].has_forward_declaration, true) {
            let id = self.id_of(Item::Type(ty));
            self.declarations.push(Opcode::TypeForwardPointer, &[id, storage.0]);
        }
    }

    fn dependencies(&self, item: Item, steps: &mut Vec<Step>) {
        let cx = self.cx;
        let visit = |&value: &Value| Step::Visit(Item::Global(value));
        let parameters =
            |list| cx.decorations(list).iter().flat_map(|decoration| &decoration.values).map(visit);
        match item {
            Item::Type(ty) => {
                let data = cx.type_data(ty);
                cx.for_each_inner_type(&data.kind, |inner| steps.push(Step::VisitInner(inner)));
                match &data.kind {
                    TypeKind::Array { length, .. } => steps.push(visit(length)),
                    TypeKind::Generic { operands, .. } => steps.extend(operands.iter().map(visit)),
                    TypeKind::Struct { members } => {
                        steps.extend(members.iter().flat_map(|member| parameters(member.decorations)));
                    }
                    _ => {}
                }
                if data.decorations != Decorations::NONE {
                    steps.extend(parameters(data.decorations));
                }
            }
            Item::Global(value) => {
                let global = cx.global(value);
                match global.kind {
                    GlobalKind::Type(ty) => steps.push(Step::Visit(Item::Type(ty))),
                    GlobalKind::Function(_) | GlobalKind::String(_) | GlobalKind::ExtSet(_) => {}
                    GlobalKind::Generic { opcode, .. } if !has_result_type(opcode) => {}
                    _ => steps.push(Step::Visit(Item::Type(global.ty))),
                }
                // Debug information may name what comes later, and its order is part of its validity.
                let is_plain_note = || {
                    let set = cx.ext_set_of(value).and_then(|set| cx.as_str(set));
                    matches!(global.kind, GlobalKind::Generic { opcode: Opcode::ExtInst, .. })
                        && set.is_some_and(|set| set.starts_with("NonSemantic."))
                };
                let comes_later = |other: Value| {
                    other.index() > value.index()
                        && !is_plain_note()
                        && cx.ext_set_of(other).is_some()
                        && cx.global(other).kind.operands().len() > 1
                };
                steps.extend(global.kind.operands().iter().filter(|&&other| !comes_later(other)).map(visit));
                if global.decorations != Decorations::NONE {
                    steps.extend(parameters(global.decorations));
                }
            }
        }
    }

    fn inner_type_id(&mut self, ty: Type) -> Id {
        let slot = self.declared.types[ty.index()];
        if !slot.is_written && !slot.has_forward_declaration {
            self.fail(
                ErrorKind::Unsupported,
                "a type can name itself only through a physical pointer to a struct".into(),
            );
        }
        slot.id
    }

    fn write_type(&mut self, ty: Type) {
        let data = self.cx.type_data(ty);
        let id = self.id_of(Item::Type(ty));
        let mut ids = List::new();
        if !matches!(data.kind, TypeKind::Generic { .. }) {
            self.cx.for_each_inner_type(&data.kind, |inner| ids.push(self.inner_type_id(inner)));
        }
        let mut literals = List::new();
        let mut with = |opcode, words: &[u32]| {
            literals.extend_from_slice(words);
            opcode
        };
        let opcode = match &data.kind {
            TypeKind::Void => Opcode::TypeVoid,
            TypeKind::Bool => Opcode::TypeBool,
            &TypeKind::Int { width, signed } => with(Opcode::TypeInt, &[width, signed.into()]),
            &TypeKind::Float { width } => with(Opcode::TypeFloat, &[width]),
            &TypeKind::Vector { count, .. } => with(Opcode::TypeVector, &[count]),
            &TypeKind::Matrix { count, .. } => with(Opcode::TypeMatrix, &[count]),
            &TypeKind::Array { length, .. } => {
                ids.push(self.reference(length));
                Opcode::TypeArray
            }
            TypeKind::RuntimeArray { .. } => Opcode::TypeRuntimeArray,
            TypeKind::Struct { members } => {
                members.iter().zip(0..).for_each(|(member, index)| self.annotate_member(id, index, member));
                Opcode::TypeStruct
            }
            &TypeKind::Pointer { storage, pointee, .. } => {
                // Unless it is declared ahead, the validator counts a buffer's address as holding the
                // buffer's 8 and 16-bit types, and refuses to cast it.
                if storage == StorageClass::PhysicalStorageBuffer && self.is_struct(pointee) {
                    self.write_forward_pointer(ty, storage);
                }
                with(Opcode::TypePointer, &[storage.0])
            }
            TypeKind::Function { .. } => Opcode::TypeFunction,
            &TypeKind::Image(ImageType {
                dim,
                depth,
                arrayed,
                multisampled,
                sampled,
                format,
                access,
                ..
            }) => {
                with(
                    Opcode::TypeImage,
                    &[dim.0, depth, arrayed.into(), multisampled.into(), sampled, format.0],
                );
                with(Opcode::TypeImage, access.map(|access| access.0).as_slice())
            }
            TypeKind::Sampler => Opcode::TypeSampler,
            TypeKind::SampledImage { .. } => Opcode::TypeSampledImage,
            TypeKind::Generic { opcode, operands, literals } => {
                ids.extend(operands.iter().map(|&operand| self.reference(operand)));
                with(*opcode, self.cx.literals(*literals))
            }
        };
        let need = match (opcode, &ids[..], &literals[..]) {
            (Opcode::TypePointer, &[pointee], &[storage]) => {
                self.declarations.push(opcode, &[id, storage, pointee]);
                self.needs.enumerant(OperandKind::StorageClass, storage)
            }
            (Opcode::TypeVector, &[first], &[second]) | (Opcode::TypeInt, &[], &[first, second]) => {
                self.declarations.push(opcode, &[id, first, second]);
                Ok(())
            }
            (
                Opcode::TypeVoid
                | Opcode::TypeBool
                | Opcode::TypeFloat
                | Opcode::TypeArray
                | Opcode::TypeStruct
                | Opcode::TypeFunction,
                ..,
            ) if !matches!(data.kind, TypeKind::Generic { .. }) => {
                ids.insert(0, id);
                ids.extend(literals);
                self.declarations.push(opcode, &ids);
                Ok(())
            }
            _ => self.declarations.push_mixed(opcode, &[id], &ids, &literals, None, &mut self.needs),
        };
        self.check(need);
        self.need_for_width(&data.kind);

        self.annotate(id, data.name, data.decorations);
        if let TypeKind::Array { stride: Some(stride), .. }
        | TypeKind::RuntimeArray { stride: Some(stride), .. }
        | TypeKind::Pointer { stride: Some(stride), .. } = data.kind
        {
            self.annotations.push(Opcode::Decorate, &[id, Decoration::ArrayStride.0, stride]);
        }
    }

    fn need_for_width(&mut self, kind: &TypeKind) {
        use Capability as C;
        let options: &[Capability] = match kind {
            TypeKind::Int { width: 64, .. } => &[C::Int64],
            TypeKind::Float { width: 64 } => &[C::Float64],
            TypeKind::Int { width: 8, .. } => &[
                C::Int8,
                C::StorageBuffer8BitAccess,
                C::StoragePushConstant8,
                C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
            ],
            TypeKind::Int { width: 16, .. } => &[
                C::Int16,
                C::StorageBuffer16BitAccess,
                C::StoragePushConstant16,
                C::StorageInputOutput16,
                C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            TypeKind::Float { width: 16 } => &[
                C::Float16,
                C::Float16Buffer,
                C::StorageBuffer16BitAccess,
                C::StoragePushConstant16,
                C::StorageInputOutput16,
                C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            TypeKind::Vector { count: 8 | 16, .. } => &[C::Vector16, C::LongVectorEXT],
            _ => return,
        };
        let need = self.needs.any_capability("a type of this width", options);
        self.check(need);
    }

    fn write_global(&mut self, value: Value) {
        let (cx, global) = (self.cx, self.cx.global(value));
        if global.is_erased() {
            self.fail(ErrorKind::Invalid, "an erased global is still used".into());
        }
        let shared_id = match &global.kind {
            GlobalKind::Type(ty) => Some(self.id_of(Item::Type(*ty))),
            GlobalKind::ExtSet(name) if [OpKind::GLSL_SET, OpKind::OPENCL_SET].contains(&&**name) => {
                Some(self.standard_set_id(name))
            }
            GlobalKind::Scalar(0) if global.ty == Type::U32 && !global.is_declared() => Some(self.zero_id()),
            _ => None,
        };
        if let Some(id) = shared_id {
            self.declared.globals[value.index()].id = id;
            return;
        }
        let (ty, id) = (self.declared.types[global.ty.index()].id, self.id_of(Item::Global(value)));
        let mut ids = List::from_slice(&[ty, id]);
        for &operand in global.kind.operands() {
            ids.push(self.reference(operand));
        }
        match &global.kind {
            GlobalKind::Scalar(bits) => self.write_scalar(&ids, global.ty, *bits, false),
            GlobalKind::Spec(bits) => self.write_scalar(&ids, global.ty, *bits, true),
            GlobalKind::Composite(_) => self.declarations.push(Opcode::ConstantComposite, &ids),
            GlobalKind::Null => self.declarations.push(Opcode::ConstantNull, &ids),
            GlobalKind::Undef => self.declarations.push(Opcode::Undef, &ids),
            GlobalKind::Type(_) | GlobalKind::Function(_) => {}
            GlobalKind::String(text) => self.strings.push_text(Opcode::String, &[id], text),
            GlobalKind::ExtSet(name) => {
                if name.starts_with("NonSemantic.") && self.module.version() < Version::V1_6 {
                    self.needs.add_extension("SPV_KHR_non_semantic_info");
                }
                self.imports.push_text(Opcode::ExtInstImport, &[id], name);
            }
            GlobalKind::Variable { .. } => {
                let storage = cx.storage_class(global.ty).unwrap_or(StorageClass::Private);
                self.need_enumerant(OperandKind::StorageClass, storage.0);
                // Workgroup memory can start only as `OpConstantNull`, which the IR holds as a plain zero.
                if storage == StorageClass::Workgroup
                    && let &[zero] = global.kind.operands()
                    && cx.as_bits(zero) == Some(0)
                {
                    ids[2] = self.new_id();
                    let ty = self.declared.types[cx.global(zero).ty.index()].id;
                    self.declarations.push(Opcode::ConstantNull, &[ty, ids[2]]);
                }
                ids.insert(2, storage.0);
                self.declarations.push(Opcode::Variable, &ids);
            }
            GlobalKind::Generic { opcode, literals, .. } => {
                self.write_generic(value, *opcode, &ids, *literals)
            }
        }
        self.annotate(id, global.name, global.decorations);
    }

    fn write_scalar(&mut self, head: &[Id], ty: Type, bits: u64, is_spec: bool) {
        let start = self.declarations.begin(match (ty == Type::BOOL, bits != 0, is_spec) {
            (true, true, false) => Opcode::ConstantTrue,
            (true, false, false) => Opcode::ConstantFalse,
            (true, true, true) => Opcode::SpecConstantTrue,
            (true, false, true) => Opcode::SpecConstantFalse,
            (false, _, false) => Opcode::Constant,
            (false, _, true) => Opcode::SpecConstant,
        });
        self.declarations.words.extend([head[0], head[1]]);
        if ty != Type::BOOL {
            self.declarations.number(self.cx, ty, bits);
        }
        self.declarations.end(start);
    }

    /// `ids` are the type, the result and the operands.
    fn write_generic(&mut self, value: Value, opcode: Opcode, ids: &[Id], literals: Literals) {
        let cx = self.cx;
        let set = cx.ext_set_of(value).and_then(|set| cx.as_str(set));
        let is_late = |&operand: &Value| {
            cx.as_function(operand).is_some() || self.declared.globals[operand.index()].follows_functions
        };
        let follows_functions = opcode == Opcode::ExtInst
            && set.is_some_and(|set| set.starts_with("NonSemantic."))
            && cx.global(value).kind.operands().iter().any(is_late);
        self.declared.globals[value.index()].follows_functions = follows_functions;
        let out = if follows_functions { &mut self.epilogue } else { &mut self.declarations };
        let head = &ids[usize::from(!has_result_type(opcode))..2];
        let set = set.and_then(grammar::ext_set);
        let need = out.push_mixed(opcode, head, &ids[2..], cx.literals(literals), set, &mut self.needs);
        self.check(need);
    }
}

fn has_result_type(opcode: Opcode) -> bool {
    grammar::instruction(opcode).is_none_or(|instruction| instruction.has_result_type)
}
