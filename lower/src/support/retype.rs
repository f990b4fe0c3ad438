//! Replaces some types, and all that are made of them, wherever a module has them.

use super::{Synth, expand, load_and_store, spec_composite, unsupported};
use crate::Changed;

use rustc_hash::FxHashMap;
use spirl_ir::analysis::Groups;
use spirl_ir::spv::Opcode;
use spirl_ir::{
    Context, Decorations, Error, Function, GlobalKind, KindSet, Module, OpData, OpKind, Type, TypeData,
    TypeKind, Value,
};

/// What a type becomes, before the types that it names are replaced in turn.
pub type Shape = (TypeKind, Decorations);

/// Gives each type the shape that `rule` has for it, if any. The rule also sees the types that it makes.
///
/// Values and constants follow. A constant vector that becomes an array of vectors is regrouped.
pub fn retype(module: &mut Module, mut rule: impl FnMut(&mut Context, Type) -> Option<Shape>) -> Changed {
    let (mut shapes, mut seen) = (FxHashMap::default(), 0);
    while seen < module.cx.type_count() {
        let types = module.cx.types().skip(seen);
        seen = module.cx.type_count();
        shapes.extend(types.filter_map(|ty| Some((ty, rule(&mut module.cx, ty)?))));
    }
    !shapes.is_empty()
        && Substitution::new(&mut module.cx, shapes, FxHashMap::default(), &FxHashMap::default())
            .apply(module)
}

/// Puts the second struct of each pair wherever the first is. The two are alike, and no second is also a first.
pub fn replace_structs(module: &mut Module, twins: FxHashMap<Type, Type>) -> Changed {
    Substitution::new(&mut module.cx, FxHashMap::default(), twins, &FxHashMap::default()).apply(module)
}

/// Puts a constant wherever each of these declared values is, types included, and erases the values.
/// Returns whether that changed the type of anything.
pub fn replace_declared(module: &mut Module, plain: &FxHashMap<Value, Value>) -> Changed {
    let cx = &mut module.cx;
    let names_one =
        |list| cx.decorations(list).iter().flat_map(|it| &it.values).any(|it| plain.contains_key(it));
    let is_affected = |data: &TypeData| {
        named_values(&data.kind).iter().any(|it| plain.contains_key(it))
            || cx.has_decoration_parameters()
                && (names_one(data.decorations)
                    || matches!(&data.kind, TypeKind::Struct { members } if members.iter().any(|it| names_one(it.decorations))))
    };
    let affected = cx.types().map(|ty| (ty, cx.type_data(ty))).filter(|(_, data)| is_affected(data));
    let shapes: FxHashMap<_, _> =
        affected.map(|(ty, data)| (ty, (data.kind.clone(), data.decorations))).collect();
    let changes_types = !shapes.is_empty();
    plain.keys().for_each(|&value| cx.erase_global(value));
    Substitution::new(cx, shapes, FxHashMap::default(), plain).apply(module);
    changes_types
}

struct Substitution<'a> {
    /// By index, the shape of each type that changes and has not been made yet.
    pending: Vec<Option<Shape>>,
    types: FxHashMap<Type, Type>,
    twins: FxHashMap<Type, Type>,
    /// By index, whether each type changes, and what stands for each module-level value that has been met.
    changes: Vec<bool>,
    globals: Vec<Option<Value>>,
    /// What takes the place of each value that has been erased.
    plain: &'a FxHashMap<Value, Value>,
}

impl<'a> Substitution<'a> {
    fn new(
        cx: &mut Context,
        mut shapes: FxHashMap<Type, Shape>,
        twins: FxHashMap<Type, Type>,
        plain: &'a FxHashMap<Value, Value>,
    ) -> Self {
        let mut edges = Vec::new();
        for ty in cx.types().filter(|_| !shapes.is_empty() || !twins.is_empty()) {
            let kind = shapes.get(&ty).map_or(cx.type_kind(ty), |(kind, _)| kind);
            cx.for_each_inner_type(kind, |inner| edges.push((inner.index() as u32, ty)));
            edges.extend(named_values(kind).iter().map(|&it| (cx.global(it).ty.index() as u32, ty)));
        }
        let holders = Groups::new(cx.type_count(), &edges);
        let mut this = Self {
            pending: vec![None; cx.type_count()],
            types: FxHashMap::default(),
            twins: FxHashMap::default(),
            changes: vec![false; cx.type_count()],
            globals: vec![None; cx.global_count()],
            plain,
        };
        let (mut changing, mut structs): (Vec<Type>, _) = (shapes.keys().copied().collect(), Vec::new());
        changing.extend(twins.keys().flat_map(|twin| holders.get(twin.index())));
        while let Some(ty) = changing.pop() {
            if this.pending[ty.index()].is_none() && !twins.contains_key(&ty) {
                let data = cx.type_data(ty);
                let shape = shapes.remove(&ty).unwrap_or_else(|| (data.kind.clone(), data.decorations));
                // Structs may point to each other, so all have their handles before any is defined.
                if matches!(shape.0, TypeKind::Struct { .. }) {
                    let (name, decorations) = (data.name, this.plain_decorations(cx, shape.1));
                    this.types.insert(ty, cx.declare_struct(name, decorations));
                    structs.push(ty);
                }
                (this.pending[ty.index()], this.changes[ty.index()]) = (Some(shape), true);
                changing.extend(holders.get(ty.index()));
            }
        }
        for (&twin, kept) in &twins {
            this.changes[twin.index()] = true;
            this.types.insert(twin, this.types.get(kept).copied().unwrap_or(*kept));
        }
        this.twins = twins;
        structs.sort_by_key(|ty| ty.index());
        structs.into_iter().for_each(|ty| _ = this.ty(cx, ty));
        this
    }

    /// The decorations with constants for the values that have been erased. Those are numbers, whose types stay.
    fn plain_decorations(&self, cx: &mut Context, list: Decorations) -> Decorations {
        if !cx.has_decoration_parameters() {
            return list;
        }
        let mut all = cx.decorations(list).to_vec();
        all.iter_mut()
            .flat_map(|it| &mut it.values)
            .for_each(|it| *it = self.plain.get(it).copied().unwrap_or(*it));
        cx.intern_decorations(&all)
    }

    #[inline]
    fn ty(&mut self, cx: &mut Context, old: Type) -> Type {
        if self.changes.get(old.index()) == Some(&true) { self.changed_type(cx, old) } else { old }
    }

    fn changed_type(&mut self, cx: &mut Context, old: Type) -> Type {
        // What holds a twin can be defined only after the struct that stands for it.
        let old = self.twins.get(&old).copied().unwrap_or(old);
        let Some((mut kind, decorations)) = self.pending.get_mut(old.index()).and_then(Option::take) else {
            return self.types.get(&old).copied().unwrap_or(old);
        };
        match &mut kind {
            TypeKind::Struct { members } => {
                for member in members.iter_mut() {
                    (member.ty, member.decorations) =
                        (self.ty(cx, member.ty), self.plain_decorations(cx, member.decorations));
                }
                cx.define_struct(self.types[&old], std::mem::take(members));
                return self.types[&old];
            }
            TypeKind::Pointer { pointee, .. }
                if matches!(cx.type_kind(*pointee), TypeKind::Struct { .. }) =>
            {
                *pointee = self.types.get(pointee).copied().unwrap_or(*pointee);
            }
            TypeKind::Vector { element: inner, .. }
            | TypeKind::Matrix { column: inner, .. }
            | TypeKind::RuntimeArray { element: inner, .. }
            | TypeKind::Pointer { pointee: inner, .. }
            | TypeKind::SampledImage { image: inner } => *inner = self.ty(cx, *inner),
            TypeKind::Image(image) => image.texel = self.ty(cx, image.texel),
            TypeKind::Array { element, length, .. } => {
                (*element, *length) = (self.ty(cx, *element), self.value(cx, *length));
            }
            TypeKind::Function { result, params } => {
                params.iter_mut().chain([result]).for_each(|ty| *ty = self.ty(cx, *ty));
            }
            TypeKind::Generic { operands, .. } => _ = self.values(cx, operands),
            _ => {}
        }
        let decorations = self.plain_decorations(cx, decorations);
        let new = cx.intern_decorated_type(kind, decorations);
        self.types.insert(old, new);
        new
    }

    /// What stands for an operand. Only interned values are replaced; the others change in place.
    #[inline]
    fn value(&mut self, cx: &mut Context, old: Value) -> Value {
        // What has been made since is right already.
        match self.globals.get(old.index()).filter(|_| old.is_global()) {
            None => old,
            Some(&Some(new)) => new,
            Some(None) => {
                let new = self.new_value(cx, old);
                self.globals[old.index()] = Some(new);
                new
            }
        }
    }

    fn new_value(&mut self, cx: &mut Context, old: Value) -> Value {
        if let Some(&plain) = self.plain.get(&old) {
            return self.value(cx, plain);
        } else if cx.global(old).is_declared() {
            return old;
        }
        let (old_type, kind) = (cx.global(old).ty, cx.global(old).kind.clone());
        let ty = self.ty(cx, old_type);
        match kind {
            GlobalKind::Type(named) => {
                let named = self.ty(cx, named);
                cx.type_value(named)
            }
            _ if ty == old_type => old,
            // A number that becomes a vector has its words as the lanes.
            GlobalKind::Scalar(bits) if cx.lanes(ty) == (Type::U32, 2) => {
                let words = [bits, bits >> 32].map(|word| cx.scalar(Type::U32, word));
                cx.composite(ty, &words)
            }
            GlobalKind::Scalar(bits) => cx.scalar(ty, bits),
            GlobalKind::Null => cx.null(ty),
            GlobalKind::Undef => cx.undef(ty),
            GlobalKind::Composite(mut parts) => {
                self.values(cx, &mut parts);
                let parts = regrouped(cx, ty, parts, |cx, ty, parts| cx.composite(ty, parts));
                cx.composite(ty, &parts)
            }
            _ => old,
        }
    }

    fn values(&mut self, cx: &mut Context, values: &mut [Value]) -> Changed {
        let mut changed = false;
        for value in values {
            let new = self.value(cx, *value);
            changed |= std::mem::replace(value, new) != new;
        }
        changed
    }

    fn apply(mut self, module: &mut Module) -> Changed {
        let mut changed = false;
        for value in module.cx.declared().collect::<Vec<_>>() {
            let cx = &mut module.cx;
            let (ty, mut kind) = (self.ty(cx, cx.global(value).ty), cx.global(value).kind.clone());
            match &mut kind {
                GlobalKind::Variable { initializer } => _ = self.values(cx, initializer.as_mut_slice()),
                GlobalKind::Composite(parts) => {
                    self.values(cx, parts);
                    *parts = regrouped(cx, ty, parts.clone(), |cx, ty, parts| cx.composite(ty, parts));
                }
                GlobalKind::Generic { opcode, operands, .. } => {
                    self.values(cx, operands);
                    if *opcode == Opcode::SpecConstantComposite {
                        *operands = regrouped(cx, ty, operands.clone(), spec_composite);
                    }
                }
                _ => {}
            }
            let decorations = self.plain_decorations(cx, cx.global(value).decorations);
            let global = cx.declared_mut(value);
            changed |= global.ty != ty || global.kind != kind;
            (global.ty, global.kind, global.decorations) = (ty, kind, decorations);
        }
        for id in module.funcs().to_vec() {
            let (func, cx) = module.edit(id);
            for value in func.values_mut() {
                let ty = self.ty(cx, value.ty);
                changed |= std::mem::replace(&mut value.ty, ty) != ty;
                value.decorations = self.plain_decorations(cx, value.decorations);
            }
            func.set_decorations(self.plain_decorations(cx, func.decorations()));
            let kinds = *func.kinds();
            func.ops_unordered_mut().for_each(|data| changed |= self.values(cx, &mut data.operands));
            func.set_kinds(kinds);
            simplify_copies(func, cx);
            func.modes_mut().iter_mut().for_each(|mode| changed |= self.values(cx, &mut mode.values));
            for op in if func.has_records() { func.ops().collect() } else { Vec::new() } {
                for mut record in func.take_records(op) {
                    self.values(cx, &mut record.operands);
                    func.add_record(op, record);
                }
            }
            let result = self.ty(cx, func.result_type());
            changed |= result != func.result_type();
            module.update_signature(id, result);
        }
        changed
    }
}

/// Two types may have become one, and then a logical copy is not allowed.
fn simplify_copies(func: &mut Function, cx: &Context) {
    if !func.may_have(OpKind::CopyLogical) {
        return;
    }
    let copies = func.ops_of(|kind| kind == OpKind::CopyLogical).filter(|(_, data)| {
        let [source] = data.unpack();
        data.result().is_some_and(|result| func[result].ty == func.type_of(cx, source))
    });
    for op in copies.map(|(op, _)| op).collect::<Vec<_>>() {
        func.rewrite(op, OpKind::CopyObject, func[op].operands.clone(), Default::default());
    }
}

fn named_values(kind: &TypeKind) -> &[Value] {
    match kind {
        TypeKind::Array { length, .. } => std::slice::from_ref(length),
        TypeKind::Generic { operands, .. } => operands,
        _ => &[],
    }
}

/// The parts of a `ty`, where these are its parts or the lanes of them all.
fn regrouped(
    cx: &mut Context,
    ty: Type,
    parts: Box<[Value]>,
    make: impl Fn(&mut Context, Type, &[Value]) -> Value,
) -> Box<[Value]> {
    match (cx.part_count(ty), cx.part_type(ty, 0)) {
        (Some(count @ 1..), Some(chunk))
            if parts.len() > count as usize && cx.lanes(chunk).1 > 1 && cx.global(parts[0]).ty != chunk =>
        {
            parts.chunks(parts.len() / count as usize).map(|lanes| make(cx, chunk, lanes)).collect()
        }
        _ => parts,
    }
}

/// As [`retype`], for a rule that makes pointers point to twins of what they did. Values keep their
/// types, so what is loaded, stored or copied whole gets a `copy_logical`.
pub fn retype_memory(
    module: &mut Module,
    rule: impl FnMut(&mut Context, Type) -> Option<Shape>,
) -> Result<Changed, Error> {
    if !retype(module, rule) {
        return Ok(false);
    }
    let mut twins = FxHashMap::default();
    for variable in module.cx.declared().collect::<Vec<_>>() {
        let cx = &mut module.cx;
        if let (&GlobalKind::Variable { initializer: Some(first) }, Some((_, ty))) =
            (&cx.global(variable).kind, cx.as_pointer(cx.global(variable).ty))
        {
            let initializer = Some(constant_twin(cx, first, ty, &mut twins)?);
            cx.declared_mut(variable).kind = GlobalKind::Variable { initializer };
        }
    }
    const ACCESSES: KindSet =
        KindSet::of(&[OpKind::Load, OpKind::Store, OpKind::CopyMemory, OpKind::Variable]);
    expand(module, &ACCESSES, |s, op| Ok(convert_access(s, op)))?;
    Ok(true)
}

fn convert_access(s: &Synth, op: &OpData) -> Option<Value> {
    let (pointer, position) = match op.kind {
        OpKind::CopyMemory => {
            let [to, from] = op.unpack().map(|pointer| s.pointee(pointer));
            return if to == from { None } else { load_and_store(s, op) };
        }
        OpKind::Variable => (op.result()?, 0),
        _ => (op.pointer()?, 1),
    };
    let held = Some(s.pointee(pointer)).filter(|&held| held != Type::VOID)?;
    if op.kind == OpKind::Load {
        let ty = Some(s.result_type()).filter(|&ty| ty != held)?;
        let literals = s.literals(op);
        let loaded = s.op_with(OpKind::Load, held, &op.operands, &literals);
        return Some(s.op(OpKind::CopyLogical, ty, &[loaded]));
    }
    let value = op.operands.get(position).copied().filter(|&value| s.ty(value) != held)?;
    let copy = s.op(OpKind::CopyLogical, held, &[value]);
    s.edit(|cursor, op| cursor.func.operands_mut(op)[position] = copy);
    None
}

fn constant_twin(
    cx: &mut Context,
    value: Value,
    ty: Type,
    known: &mut FxHashMap<(Value, Type), Value>,
) -> Result<Value, Error> {
    if let Some(twin) = known.get(&(value, ty)).copied().or((cx.global(value).ty == ty).then_some(value)) {
        return Ok(twin);
    }
    let kind = cx.global(value).kind.clone();
    let mut parts = kind.operands().to_vec();
    let is_spec = matches!(kind, GlobalKind::Generic { opcode: Opcode::SpecConstantComposite, .. });
    let twin = match kind {
        GlobalKind::Null => cx.null(ty),
        GlobalKind::Undef => cx.undef(ty),
        _ if is_spec || matches!(kind, GlobalKind::Composite(_)) => {
            for (part, index) in parts.iter_mut().zip(0..) {
                *part = constant_twin(cx, *part, cx.part_type(ty, index).unwrap_or(ty), known)?;
            }
            if is_spec { spec_composite(cx, ty, &parts) } else { cx.composite(ty, &parts) }
        }
        _ => {
            let name = cx.global_name(value);
            return Err(unsupported(format!(
                "the initialiser `{name}` has a layout, and can't be rid of it"
            )));
        }
    };
    known.insert((value, ty), twin);
    Ok(twin)
}
