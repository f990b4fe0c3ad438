//! Copies a module into another, with some of its values and structs standing in for others.
//!
//! Types are interned anew, so an array whose length is replaced becomes the type that it now equals.

use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use spirl_builder::rewrite::{Cursor, Transform};
use spirl_ir::analysis::Substitutes;
use spirl_ir::{
    Attribute, Context, Decorations, EntryPoint, Error, Func, Function, GlobalKind, ImageType, Line,
    Literals, Location, LocationData, Member, Module, Name, OpKind, Operands, SourceNote, Type, TypeKind,
    Value,
};

/// A module with the header of `model`, and nothing in it.
pub(super) fn empty_like(model: &Module) -> Module {
    let mut module = Module::new(model.env);
    module.set_version(model.version());
    module.set_addressing(model.addressing());
    module.set_memory_model(model.memory_model());
    module.set_provenance(model.provenance());
    module.set_target(model.target().cloned());
    module.capabilities_mut().extend_from_slice(model.capabilities());
    module.extensions_mut().extend_from_slice(model.extensions());
    module
}

/// Adds all of `source` but its header to `target`.
pub(super) fn copy_module(
    source: &Module,
    substitutes: &Substitutes,
    target: &mut Module,
) -> Result<(), Error> {
    let (old, values) = (&source.cx, vec![None; source.cx.global_count()]);
    let (types, pending, locations) = Default::default();
    let mut copier = Copier { old, substitutes, values, types, pending, locations };
    let is_kept = |value: &Value| !substitutes.values.contains_key(value);

    // Anything may name a declared value, so all get their handles first.
    let declared: Vec<Value> = old.declared().filter(is_kept).collect();
    for &value in &declared {
        let kind = old.as_bits(value).map_or(GlobalKind::Undef, GlobalKind::Scalar);
        copier.values[value.index()] = Some(target.cx.declare(Type::VOID, kind));
    }
    let mut funcs = SecondaryMap::new();
    for &id in source.funcs().iter().filter(|&&id| is_kept(&source[id].value())) {
        let func = &source[id];
        let params: Vec<Type> =
            func.params().iter().map(|&param| copier.ty(&mut target.cx, func[param].ty)).collect();
        let result = copier.ty(&mut target.cx, func.result_type());
        let copy = target.add_function(&params, result);
        copier.values[func.value().index()] = Some(target[copy].value());
        funcs.insert(id, copy);
    }
    declared.into_iter().for_each(|value| copier.declared(&mut target.cx, value));
    for (id, &copy) in source.funcs().iter().filter_map(|&id| Some((id, funcs.get(id)?))) {
        let (func, cx) = target.edit(copy);
        copier.function(cx, &source[id], func)?;
    }
    let cx = &mut target.cx;
    for entry in &source.entry_points {
        let mut interface = copier.list(cx, &entry.interface).to_vec();
        let mut seen = rustc_hash::FxHashSet::default();
        interface.retain(|&variable| seen.insert(variable));
        let func: Option<Func> = old.as_function(substitutes.value(source[entry.func].value()));
        target.entry_points.extend(func.map(|func| EntryPoint {
            func: funcs[func],
            interface,
            ..entry.clone()
        }));
    }
    for note in source.notes() {
        let cx = &mut target.cx;
        let (operands, literals) =
            (copier.list(cx, &note.operands).to_vec(), copier.literals(cx, note.literals));
        target.notes_mut().push(SourceNote { opcode: note.opcode, operands, literals });
    }
    while let Some(ty) = copier.pending.pop() {
        copier.ty(&mut target.cx, ty);
    }
    Ok(())
}

struct Copier<'a> {
    old: &'a Context,
    substitutes: &'a Substitutes,
    values: Vec<Option<Value>>,
    /// Each copy, and whether it is more than declared.
    types: FxHashMap<Type, (Type, bool)>,
    /// Structs that so far are only pointed to. They wait, so that a chain of them is no recursion.
    pending: Vec<Type>,
    locations: FxHashMap<Location, Location>,
}

impl Copier<'_> {
    fn name(&self, cx: &mut Context, name: Option<Name>) -> Option<Name> {
        name.map(|name| cx.add_name(self.old.name(name)))
    }

    fn literals(&self, cx: &mut Context, literals: Literals) -> Literals {
        cx.intern_literals(self.old.literals(literals))
    }

    fn list(&mut self, cx: &mut Context, values: &[Value]) -> Operands {
        values.iter().map(|&value| self.value(cx, value)).collect()
    }

    fn attributes<Kind: Clone>(
        &mut self,
        cx: &mut Context,
        list: &[Attribute<Kind>],
    ) -> Vec<Attribute<Kind>> {
        list.iter()
            .map(|attribute| Attribute { values: self.list(cx, &attribute.values), ..attribute.clone() })
            .collect()
    }

    fn decorations(&mut self, cx: &mut Context, decorations: Decorations) -> Decorations {
        let list = self.attributes(cx, self.old.decorations(decorations));
        cx.intern_decorations(&list)
    }

    fn declare_struct(&mut self, cx: &mut Context, ty: Type) -> Type {
        if !self.types.contains_key(&ty) {
            let data = self.old.type_data(ty);
            let (name, decorations) = (self.name(cx, data.name), self.decorations(cx, data.decorations));
            self.types.insert(ty, (cx.declare_struct(name, decorations), false));
            self.pending.push(ty);
        }
        self.types[&ty].0
    }

    fn ty(&mut self, cx: &mut Context, ty: Type) -> Type {
        let ty = self.substitutes.ty(ty);
        if let Some(&(copy, true)) = self.types.get(&ty) {
            return copy;
        }
        let data = self.old.type_data(ty);
        let kind = match data.kind {
            TypeKind::Struct { ref members } => {
                let copy = self.declare_struct(cx, ty);
                self.types.insert(ty, (copy, true));
                let member = |old: &Member| {
                    let (name, decorations) =
                        (self.name(cx, old.name), self.decorations(cx, old.decorations));
                    Member { ty: self.ty(cx, old.ty), name, offset: old.offset, decorations }
                };
                let members: Vec<Member> = members.iter().map(member).collect();
                cx.define_struct(copy, members);
                return copy;
            }
            TypeKind::Pointer { storage, pointee, stride }
                if matches!(self.old.type_kind(pointee), TypeKind::Struct { .. }) =>
            {
                TypeKind::Pointer {
                    storage,
                    pointee: self.declare_struct(cx, self.substitutes.ty(pointee)),
                    stride,
                }
            }
            TypeKind::Pointer { storage, pointee, stride } => {
                TypeKind::Pointer { storage, pointee: self.ty(cx, pointee), stride }
            }
            TypeKind::Vector { element, count } => TypeKind::Vector { element: self.ty(cx, element), count },
            TypeKind::Matrix { column, count } => TypeKind::Matrix { column: self.ty(cx, column), count },
            TypeKind::Array { element, length, stride } => {
                TypeKind::Array { element: self.ty(cx, element), length: self.value(cx, length), stride }
            }
            TypeKind::RuntimeArray { element, stride } => {
                TypeKind::RuntimeArray { element: self.ty(cx, element), stride }
            }
            TypeKind::Function { result, ref params } => TypeKind::Function {
                result: self.ty(cx, result),
                params: params.iter().map(|&it| self.ty(cx, it)).collect(),
            },
            TypeKind::Image(image) => TypeKind::Image(ImageType { texel: self.ty(cx, image.texel), ..image }),
            TypeKind::SampledImage { image } => TypeKind::SampledImage { image: self.ty(cx, image) },
            TypeKind::Generic { opcode, ref operands, literals } => TypeKind::Generic {
                opcode,
                operands: self.list(cx, operands)[..].into(),
                literals: self.literals(cx, literals),
            },
            TypeKind::Void
            | TypeKind::Bool
            | TypeKind::Int { .. }
            | TypeKind::Float { .. }
            | TypeKind::Sampler => data.kind.clone(),
        };
        let decorations = self.decorations(cx, data.decorations);
        let copy = cx.intern_decorated_type(kind, decorations);
        self.types.insert(ty, (copy, true));
        copy
    }

    fn value(&mut self, cx: &mut Context, value: Value) -> Value {
        if !value.is_global() {
            return value;
        }
        let value = self.substitutes.value(value);
        if let Some(copy) = self.values[value.index()] {
            return copy;
        }
        let global = self.old.global(value);
        let ty = self.ty(cx, global.ty);
        let copy = match global.kind {
            GlobalKind::Scalar(bits) => cx.scalar(ty, bits),
            GlobalKind::Composite(ref parts) => {
                let parts = self.list(cx, parts);
                cx.composite(ty, &parts)
            }
            GlobalKind::Null => cx.null(ty),
            GlobalKind::Type(named) => {
                let named = self.ty(cx, named);
                cx.type_value(named)
            }
            GlobalKind::String(ref text) => cx.string(text),
            GlobalKind::ExtSet(ref name) => cx.ext_set(name),
            // Functions and declared values have their handles already, unless they were erased.
            _ => cx.undef(ty),
        };
        self.values[value.index()] = Some(copy);
        copy
    }

    fn declared(&mut self, cx: &mut Context, value: Value) {
        let (global, copy) = (self.old.global(value), self.value(cx, value));
        let kind = match global.kind {
            GlobalKind::Composite(ref parts) => GlobalKind::Composite(self.list(cx, parts)[..].into()),
            GlobalKind::Variable { initializer } => {
                GlobalKind::Variable { initializer: initializer.map(|it| self.value(cx, it)) }
            }
            GlobalKind::Generic { opcode, ref operands, literals } => GlobalKind::Generic {
                opcode,
                operands: self.list(cx, operands)[..].into(),
                literals: self.literals(cx, literals),
            },
            GlobalKind::Type(ty) => GlobalKind::Type(self.ty(cx, ty)),
            ref other => other.clone(),
        };
        let parts = (
            kind,
            self.ty(cx, global.ty),
            self.name(cx, global.name),
            self.decorations(cx, global.decorations),
        );
        let new = cx.declared_mut(copy);
        (new.kind, new.ty, new.name, new.decorations) = parts;
    }

    fn location(&mut self, cx: &mut Context, location: Location) -> Location {
        if let Some(&copy) = self.locations.get(&location) {
            return copy;
        }
        let old = *self.old.location(location);
        let data = LocationData {
            line: old.line.map(|line| Line { file: self.value(cx, line.file), ..line }),
            span: old.span.map(|span| span.map(|value| self.value(cx, value))),
            scope: old.scope.map(|scope| self.value(cx, scope)),
            inlined_at: old.inlined_at.map(|frame| self.value(cx, frame)),
            // A place in one input says nothing in a module made of several.
            origin: None,
        };
        *self.locations.entry(location).or_insert(cx.add_location(data))
    }

    /// Copies the code with the handles of the old context, then exchanges those.
    fn function(&mut self, cx: &mut Context, old: &Function, func: &mut Function) -> Result<(), Error> {
        func.name = self.name(cx, old.name);
        func.control = old.control;
        *func.modes_mut() = self.attributes(cx, old.modes());
        func.set_decorations(self.decorations(cx, old.decorations()));
        func.set_location(self.location(cx, old.location()));
        func.set_debug_function(old.debug_function().map(|value| self.value(cx, value)));
        let params = Operands::from_slice(func.params());
        for (&param, &model) in params.iter().zip(old.params()) {
            let (new, model) = (&mut func[param], old[model]);
            (new.ty, new.name, new.decorations) = (model.ty, model.name, model.decorations);
        }
        Transform::new(old, Cursor::new(func, cx), &params).run(|copy, op| _ = copy.copy(op));

        for value in func.values_mut() {
            (value.ty, value.name) = (self.ty(cx, value.ty), self.name(cx, value.name));
            value.decorations = self.decorations(cx, value.decorations);
        }
        for op in func.ops().collect::<Vec<_>>() {
            for mut record in func.take_records(op) {
                (record.operands, record.location) =
                    (self.list(cx, &record.operands), self.location(cx, record.location));
                func.add_record(op, record);
            }
            let data = &mut func[op];
            data.operands = self.list(cx, &data.operands);
            data.set_literals(self.literals(cx, data.literals()));
            data.set_location(self.location(cx, data.location()));
            if let Some(custom) = self.old.custom_op(data.kind) {
                data.kind = cx.register_op(custom)?;
            }
            // Two types may have become one, and then a logical copy is not allowed.
            if let (OpKind::CopyLogical, Some(result)) = (func[op].kind, func[op].result())
                && func[result].ty == func.type_of(cx, func.operand(op, 0))
            {
                func[op].kind = OpKind::CopyObject;
            }
        }
        Ok(())
    }
}
