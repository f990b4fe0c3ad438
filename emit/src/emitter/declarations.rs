//! Types and module-level values, each declared when it is first needed and after all that it names.

use super::Emitter;
use super::words::Id;
use smallvec::SmallVec;
use spirl_ir::grammar::{self, OperandKind};
use spirl_ir::spv::{AddressingModel, Capability, Decoration, Opcode, StorageClass, Version};
use spirl_ir::{
    Context, Decorations, ErrorKind, GlobalKind, ImageType, List, Literals, OpKind, Spare, Type, TypeData,
    TypeKind, Value,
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

    #[inline]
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
                    | GlobalKind::Undef
                    | GlobalKind::Variable { initializer: None } => true,
                    GlobalKind::Composite(parts) => parts.iter().all(|&part| self.is_global_emitted(part)),
                    GlobalKind::Function(_) => return true,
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
                        | TypeKind::Matrix { column: inner, .. }
                        | TypeKind::SampledImage { image: inner }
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
                cx.for_each_inner_type(&data.kind, |inner| {
                    steps.extend((!self.is_emitted(inner)).then_some(Step::VisitInner(inner)))
                });
                match &data.kind {
                    TypeKind::Array { length, .. } => steps.push(visit(length)),
                    TypeKind::Generic { operands, .. } => steps.extend(operands.iter().map(visit)),
                    TypeKind::Struct { members } if cx.has_decoration_parameters() => {
                        steps.extend(members.iter().flat_map(|member| parameters(member.decorations)));
                    }
                    _ => {}
                }
                if cx.has_decoration_parameters() {
                    steps.extend(parameters(data.decorations));
                }
            }
            Item::Global(value) => {
                let global = cx.global(value);
                match global.kind {
                    GlobalKind::Type(ty) => steps.push(Step::Visit(Item::Type(ty))),
                    GlobalKind::Function(_) | GlobalKind::String(_) | GlobalKind::ExtSet(_) => {}
                    GlobalKind::Generic { opcode, .. } if !has_result_type(opcode) => {}
                    _ if self.is_emitted(global.ty) => {}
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
                if cx.has_decoration_parameters() {
                    steps.extend(parameters(global.decorations));
                }
            }
        }
    }

    #[inline]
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
        let (data, id) = (self.cx.type_data(ty), self.id_of(Item::Type(ty)));
        match data.kind {
            TypeKind::Void => self.declarations.push(Opcode::TypeVoid, &[id]),
            TypeKind::Bool => self.declarations.push(Opcode::TypeBool, &[id]),
            TypeKind::Sampler => self.declarations.push(Opcode::TypeSampler, &[id]),
            TypeKind::Int { width, signed } => {
                self.declarations.push(Opcode::TypeInt, &[id, width, signed.into()])
            }
            TypeKind::Float { width } => self.declarations.push(Opcode::TypeFloat, &[id, width]),
            TypeKind::Vector { element, count } => {
                let element = self.inner_type_id(element);
                self.declarations.push(Opcode::TypeVector, &[id, element, count]);
            }
            TypeKind::Matrix { column, count } => {
                let column = self.inner_type_id(column);
                self.write_needy(Opcode::TypeMatrix, &[id, column, count]);
            }
            TypeKind::Array { element, length, stride } => {
                let (element, length) = (self.inner_type_id(element), self.reference(length));
                self.declarations.push(Opcode::TypeArray, &[id, element, length]);
                return self.annotate_type(id, data, stride);
            }
            TypeKind::RuntimeArray { element, stride } => {
                let element = self.inner_type_id(element);
                self.write_needy(Opcode::TypeRuntimeArray, &[id, element]);
                return self.annotate_type(id, data, stride);
            }
            TypeKind::Pointer { storage, pointee, stride } => {
                let pointee_id = self.inner_type_id(pointee);
                // Unless it is declared ahead, the validator counts a buffer's address as holding the
                // buffer's 8 and 16-bit types, and refuses to cast it.
                if storage == StorageClass::PhysicalStorageBuffer && self.is_struct(pointee) {
                    self.write_forward_pointer(ty, storage);
                }
                self.declarations.push(Opcode::TypePointer, &[id, storage.0, pointee_id]);
                self.need_enumerant(OperandKind::StorageClass, storage.0);
                return self.annotate_type(id, data, stride);
            }
            TypeKind::Struct { ref members } => {
                members.iter().zip(0..).for_each(|(member, index)| self.annotate_member(id, index, member));
                self.write_of_types(Opcode::TypeStruct, id, &data.kind);
            }
            TypeKind::Function { .. } => self.write_of_types(Opcode::TypeFunction, id, &data.kind),
            TypeKind::SampledImage { .. } => self.write_of_types(Opcode::TypeSampledImage, id, &data.kind),
            TypeKind::Image(image) => self.write_image(id, image),
            TypeKind::Generic { opcode, ref operands, literals } => {
                let ids: List<Id> = operands.iter().map(|&operand| self.reference(operand)).collect();
                let literals = self.cx.literals(literals);
                let need = self.declarations.push_mixed(opcode, &[id], &ids, literals, None, &mut self.needs);
                self.check(need);
            }
        }
        self.need_for_width(&data.kind);
        self.annotate_type(id, data, None);
    }

    /// Writes a declaration whose instruction needs a capability.
    fn write_needy(&mut self, opcode: Opcode, words: &[u32]) {
        self.declarations.push(opcode, words);
        let need = grammar::instruction(opcode).map_or(Ok(()), |it| self.needs.instruction(it));
        self.check(need);
    }

    /// Writes a type whose operands are the types that it names.
    fn write_of_types(&mut self, opcode: Opcode, id: Id, kind: &TypeKind) {
        let start = self.declarations.begin(opcode);
        self.declarations.words.push(id);
        self.cx.for_each_inner_type(kind, |inner| {
            let inner = self.inner_type_id(inner);
            self.declarations.words.push(inner);
        });
        self.declarations.end(start);
    }

    fn write_image(&mut self, id: Id, image: ImageType) {
        let ImageType { texel, dim, depth, arrayed, multisampled, sampled, format, access } = image;
        let texel = self.inner_type_id(texel);
        let words = [
            id,
            texel,
            dim.0,
            depth,
            arrayed.into(),
            multisampled.into(),
            sampled,
            format.0,
            access.map_or(0, |it| it.0),
        ];
        self.declarations.push(Opcode::TypeImage, &words[..words.len() - usize::from(access.is_none())]);
        self.need_enumerant(OperandKind::Dim, dim.0);
        self.need_enumerant(OperandKind::ImageFormat, format.0);
        access.into_iter().for_each(|access| self.need_enumerant(OperandKind::AccessQualifier, access.0));
    }

    #[inline]
    fn annotate_type(&mut self, id: Id, data: &TypeData, stride: Option<u32>) {
        if data.name.is_some() || data.decorations != Decorations::NONE {
            self.annotate(id, data.name, data.decorations);
        }
        if let Some(stride) = stride {
            self.annotations.push(Opcode::Decorate, &[id, Decoration::ArrayStride.0, stride]);
        }
    }

    #[inline]
    fn need_for_width(&mut self, kind: &TypeKind) {
        let options: &[Capability] = match kind {
            TypeKind::Int { width: 64, .. } => &[Capability::Int64],
            TypeKind::Float { width: 64 } => &[Capability::Float64],
            TypeKind::Int { width: 8, .. } => &[
                Capability::Int8,
                Capability::StorageBuffer8BitAccess,
                Capability::StoragePushConstant8,
                Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
            ],
            TypeKind::Int { width: 16, .. } => &[
                Capability::Int16,
                Capability::StorageBuffer16BitAccess,
                Capability::StoragePushConstant16,
                Capability::StorageInputOutput16,
                Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            TypeKind::Float { width: 16 } => &[
                Capability::Float16,
                Capability::Float16Buffer,
                Capability::StorageBuffer16BitAccess,
                Capability::StoragePushConstant16,
                Capability::StorageInputOutput16,
                Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            TypeKind::Vector { count: 8 | 16, .. } => &[Capability::Vector16, Capability::LongVectorEXT],
            _ => return,
        };
        let need = self.needs.any_capability("a type of this width", options);
        self.check(need);
    }

    fn write_global(&mut self, value: Value) {
        let global = self.cx.global(value);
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
        self.variable_count += usize::from(global.is_variable());
        match global.kind {
            GlobalKind::Scalar(bits) => self.write_scalar([ty, id], global.ty, bits, false),
            GlobalKind::Spec(bits) => self.write_scalar([ty, id], global.ty, bits, true),
            GlobalKind::Variable { initializer } => self.write_variable([ty, id], global.ty, initializer),
            GlobalKind::Type(_) | GlobalKind::Function(_) => {}
            _ => self.write_other([ty, id], value),
        }
        if global.name.is_some() || global.decorations != Decorations::NONE {
            self.annotate(id, global.name, global.decorations);
        }
    }

    fn write_variable(&mut self, [ty, id]: [Id; 2], pointer: Type, initializer: Option<Value>) {
        let (cx, storage) = (self.cx, self.cx.storage_class(pointer).unwrap_or(StorageClass::Private));
        let Some(initializer) = initializer else {
            return self.declarations.push(Opcode::Variable, &[ty, id, storage.0]);
        };
        let mut start = self.reference(initializer);
        // Workgroup memory can start only as `OpConstantNull`, which the IR holds as a plain zero.
        if storage == StorageClass::Workgroup && cx.as_bits(initializer) == Some(0) {
            start = self.new_id();
            self.declarations
                .push(Opcode::ConstantNull, &[self.declared.type_id(cx.global(initializer).ty), start]);
        }
        self.declarations.push(Opcode::Variable, &[ty, id, storage.0, start]);
    }

    fn write_other(&mut self, head @ [_, id]: [Id; 2], value: Value) {
        let (global, mut ids) = (self.cx.global(value), SmallVec::<[Id; 8]>::from_slice(&head));
        for &operand in global.kind.operands() {
            ids.push(self.reference(operand));
        }
        match &global.kind {
            GlobalKind::Composite(_) => self.declarations.push(Opcode::ConstantComposite, &ids),
            GlobalKind::Null => self.declarations.push(Opcode::ConstantNull, &ids),
            GlobalKind::Undef => self.declarations.push(Opcode::Undef, &ids),
            GlobalKind::String(text) => self.strings.push_text(Opcode::String, &[id], text),
            GlobalKind::ExtSet(name) => {
                if name.starts_with("NonSemantic.") && self.module.version() < Version::V1_6 {
                    self.needs.add_extension("SPV_KHR_non_semantic_info");
                }
                self.imports.push_text(Opcode::ExtInstImport, &[id], name);
            }
            GlobalKind::Generic { opcode, literals, .. } => {
                self.write_generic(value, *opcode, &ids, *literals)
            }
            _ => {}
        }
    }

    #[inline]
    fn write_scalar(&mut self, [ty_id, id]: [Id; 2], ty: Type, bits: u64, is_spec: bool) {
        let opcode = match (ty == Type::BOOL, bits != 0, is_spec) {
            (true, true, false) => Opcode::ConstantTrue,
            (true, false, false) => Opcode::ConstantFalse,
            (true, true, true) => Opcode::SpecConstantTrue,
            (true, false, true) => Opcode::SpecConstantFalse,
            (false, _, false) => Opcode::Constant,
            (false, _, true) => Opcode::SpecConstant,
        };
        match ty {
            Type::BOOL => self.declarations.push(opcode, &[ty_id, id]),
            Type::U32 | Type::I32 | Type::F32 => self.declarations.push(opcode, &[ty_id, id, bits as u32]),
            _ => {
                let start = self.declarations.begin(opcode);
                self.declarations.words.extend([ty_id, id]);
                self.declarations.number(self.cx, ty, bits);
                self.declarations.end(start);
            }
        }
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
