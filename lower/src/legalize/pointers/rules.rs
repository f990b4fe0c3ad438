//! What logical addressing forbids, and the error for each thing that could not be mended.
//!
//! The rules are those of "Universal Validation Rules" in the SPIR-V specification. A type is *bound*
//! if it holds a pointer or handle that must be traceable to its variable.

use spirl_ir::spv::{Capability, StorageClass};
use spirl_ir::{
    Contents, Context, Def, Error, ErrorKind, Function, KindSet, Module, Op, OpData, OpKind, Role, Type,
    TypeKind, Value,
};

/// The kinds that can offend where no type has a pointer or handle inside another.
const SUSPECTS: KindSet = {
    let joins = KindSet::of(&[
        OpKind::Select,
        OpKind::If,
        OpKind::Scope,
        OpKind::Loop,
        OpKind::Switch,
        OpKind::FunctionCall,
    ]);
    let casts = KindSet::of(&[OpKind::Bitcast, OpKind::ConvertPtrToU, OpKind::ConvertUToPtr]);
    joins.or(casts).or(KindSet::with_role(Role::STEP.or(Role::POINTER_TEST)))
};
const ALL_SUSPECTS: KindSet =
    SUSPECTS.or(KindSet::of(&[OpKind::Variable, OpKind::CompositeConstruct, OpKind::CompositeInsert]));

#[derive(Clone, Copy)]
pub(super) struct Rules {
    frees_buffers: bool,
    frees_workgroup: bool,
    bound: Contents,
}

#[derive(Clone, Copy, PartialEq)]
enum Offence {
    Join(Type),
    Variable(Type),
    Composite(Type),
    Result(Type),
    Argument(Type),
    Cast(Type),
    Arithmetic(Type),
}

impl Rules {
    pub fn new(module: &Module) -> Self {
        let has = |capability| module.capabilities().contains(&capability);
        let frees_workgroup = has(Capability::VariablePointers);
        let handles = if has(Capability::BindlessTextureNV) { Contents::default() } else { Contents::HANDLE };
        Self {
            frees_buffers: frees_workgroup || has(Capability::VariablePointersStorageBuffer),
            frees_workgroup,
            bound: Contents::POINTER | handles,
        }
    }

    pub fn without_variable_pointers(self) -> Self {
        Self { frees_buffers: false, frees_workgroup: false, ..self }
    }

    #[inline]
    pub fn binds(self, cx: &Context, ty: Type) -> bool {
        cx.holds(ty, self.bound)
            && match cx.as_pointer(ty) {
                Some((StorageClass::StorageBuffer, _)) => !self.frees_buffers,
                Some((StorageClass::Workgroup, _)) => !self.frees_workgroup,
                Some(_) => true,
                // With variable pointers, those in composites are taken to be such.
                None => {
                    !self.frees_buffers
                        || cx.holds(ty, Contents::HANDLE) && self.bound.intersects(Contents::HANDLE)
                }
            }
    }

    /// Whether `ty` is a struct or array with something bound in it.
    pub fn binds_part(self, cx: &Context, ty: Type) -> bool {
        self.binds(cx, ty) && matches!(cx.type_kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. })
    }

    /// What a pointer to an invocation's own memory points to, if that is bound.
    #[inline]
    pub fn bound_pointee(self, cx: &Context, ty: Type) -> Option<Type> {
        let (storage, pointee) = cx.as_pointer(ty)?;
        (matches!(storage, StorageClass::Function | StorageClass::Private) && self.binds(cx, pointee))
            .then_some(pointee)
    }

    /// Whether a call may be given `value` as it is.
    pub fn allows_argument(self, cx: &Context, func: &Function, value: Value) -> bool {
        let ty = func.type_of(cx, value);
        if !self.binds(cx, ty) || is_parameter(func, value) {
            return true;
        }
        match cx.storage_class(ty) {
            Some(StorageClass::UniformConstant) => true,
            Some(
                StorageClass::Function
                | StorageClass::Private
                | StorageClass::Workgroup
                | StorageClass::AtomicCounter,
            ) => is_anchor(cx, func, value),
            Some(_) => false,
            // A `sampled_image` must be in the block that samples it.
            None => {
                !self.binds_part(cx, ty)
                    && func.def_op(value).is_none_or(|op| func[op].kind != OpKind::SampledImage)
            }
        }
    }

    #[inline(always)]
    fn offence(self, cx: &Context, func: &Function, data: &OpData) -> Option<Offence> {
        let bound = |values: &[Value]| {
            values.iter().map(|&value| func.type_of(cx, value)).find(|&ty| self.binds(cx, ty))
        };
        let logical = |values: &[Value]| {
            values.iter().map(|&value| func.type_of(cx, value)).find(|&ty| cx.holds(ty, Contents::POINTER))
        };
        match data.kind {
            OpKind::Select | OpKind::If | OpKind::Scope => bound(data.results()).map(Offence::Join),
            OpKind::Loop | OpKind::Switch => {
                let mut params = data.bodies().iter().map(|&body| func[func[body].entry()].params());
                bound(data.results()).or_else(|| params.find_map(bound)).map(Offence::Join)
            }
            OpKind::Variable => self.bound_pointee(cx, func[data.result()?].ty).map(Offence::Variable),
            OpKind::CompositeConstruct | OpKind::CompositeInsert => {
                bound(data.results()).map(Offence::Composite)
            }
            OpKind::FunctionCall => {
                let refused = data.as_call()?.1.iter().find(|&&value| !self.allows_argument(cx, func, value));
                let argument = refused.map(|&value| Offence::Argument(func.type_of(cx, value)));
                argument.or(bound(data.results()).map(Offence::Result))
            }
            OpKind::Bitcast | OpKind::ConvertPtrToU | OpKind::ConvertUToPtr => {
                // Between a typed and an untyped pointer, a cast is allowed.
                let types = || data.operands.iter().chain(data.results()).map(|&it| func.type_of(cx, it));
                let ty = logical(data.results()).or_else(|| logical(&data.operands))?;
                (!types().any(|ty| cx.holds(ty, Contents::GENERIC))).then_some(Offence::Cast(ty))
            }
            kind if kind.is(Role::STEP.or(Role::POINTER_TEST)) => {
                bound(&data.unpack::<1>()).map(Offence::Arithmetic)
            }
            _ => None,
        }
    }

    fn offences(self, cx: &Context, func: &Function) -> impl Iterator<Item = Offence> {
        func.ops_unordered().filter_map(move |(_, data)| self.offence(cx, func, data))
    }

    pub fn are_followed(self, module: &Module) -> bool {
        let (cx, suspects) = (&module.cx, suspects(&module.cx));
        let offends = |func: &Function| {
            func.kinds().intersects(suspects)
                && func
                    .ops_of(|kind| suspects.contains(kind))
                    .any(|(_, data)| self.offence(cx, func, data).is_some())
        };
        !crate::support::functions(module).any(offends) && self.private_offender(module).is_none()
    }

    /// Whether the function has nothing to mend but the arguments of its calls.
    pub fn are_followed_within(self, cx: &Context, func: &Function) -> bool {
        self.offences(cx, func).all(|offence| matches!(offence, Offence::Argument(_)))
    }

    /// A `Private` variable that holds something bound.
    pub fn private_offender(self, module: &Module) -> Option<Value> {
        module.cx.may_hold(Contents::NESTED).then_some(())?;
        module.cx.declared().find(|&value| self.is_private_offender(&module.cx, value))
    }

    pub fn is_private_offender(self, cx: &Context, value: Value) -> bool {
        value.is_global()
            && cx.global(value).is_variable()
            && self.bound_pointee(cx, cx.global(value).ty).is_some()
    }

    /// Refuses a `Private` variable that holds something bound and is still used, and erases unused ones.
    pub fn check_globals(self, module: &mut Module) -> Result<(), Error> {
        if self.private_offender(module).is_none() {
            return Ok(());
        }
        for func in module.funcs().iter().map(|&func| &module[func]) {
            for op in func.ops() {
                if let Some(&value) =
                    func[op].operands.iter().find(|&&it| self.is_private_offender(&module.cx, it))
                {
                    let name = module.cx.global_name(value);
                    let message = format!("the Private variable `{name}` holds a pointer or handle");
                    return Err(func
                        .error_at(&module.cx, op, ErrorKind::Unsupported, message)
                        .with_note("it can be removed only if one entry point loads and stores it")
                        .with_help("give each entry point a variable of its own, or hold an index in it"));
                }
            }
        }
        crate::cleanup::dead_globals::dead_globals(module).map(drop)
    }

    /// The error for what is still wrong with a function. Causes come before their consequences.
    pub fn check(self, cx: &Context, func: &Function) -> Result<(), Error> {
        let offences = func.ops().filter_map(|op| Some((op, self.offence(cx, func, &func[op])?)));
        // SPIR-V lets a function return a handle, so one that can't be inlined may.
        let offences = offences
            .filter(|(_, it)| !matches!(*it, Offence::Result(ty) if !cx.holds(ty, Contents::POINTER)));
        let rank = |offence: Offence| match offence {
            Offence::Cast(_) | Offence::Arithmetic(_) => 0,
            Offence::Result(_) | Offence::Variable(_) => 1,
            _ => 2,
        };
        let first = offences.min_by_key(|&(_, offence)| rank(offence));
        first.map_or(Ok(()), |(op, offence)| Err(explain(cx, func, op, offence)))
    }
}

fn suspects(cx: &Context) -> &'static KindSet {
    if cx.may_hold(Contents::NESTED) { &ALL_SUSPECTS } else { &SUSPECTS }
}

fn explain(cx: &Context, func: &Function, op: Op, offence: Offence) -> Error {
    let (name, spell) = (func[op].kind.name(), |ty| cx.type_name(ty));
    let (message, help) = match offence {
        Offence::Cast(ty) => (
            format!("`{name}` can't convert a logical pointer such as `{}`", spell(ty)),
            "load the value and cast that, or use a buffer address (PhysicalStorageBuffer)",
        ),
        Offence::Arithmetic(ty) => (
            format!("`{name}` can't work on `{}`, which has no address", spell(ty)),
            "compute with indices; only StorageBuffer and Workgroup pointers can be variable pointers",
        ),
        Offence::Variable(ty) => (
            format!("a variable can't hold `{}`, and this one could not be removed", spell(ty)),
            "use it only in plain loads and stores, with at most 64 elements, or hold an index instead",
        ),
        Offence::Result(ty) => (
            format!("a function can't return `{}`, and this one can't be inlined", spell(ty)),
            "link the function in if it is imported, remove the recursion, or return an index",
        ),
        Offence::Argument(ty) => (
            format!(
                "this `{}` can't be an argument, and the function can't be specialised for it",
                spell(ty)
            ),
            "link the function in if it is imported, or pass a local variable that holds a copy",
        ),
        Offence::Join(ty) | Offence::Composite(ty) => (
            format!("`{name}` gives a `{}` that can't be traced to its variables", spell(ty)),
            "make it from variables and indices alone: not from null, from memory or from an import",
        ),
    };
    func.error_at(cx, op, ErrorKind::Unsupported, message).with_help(help)
}

/// Declares variable pointers where the module steps or compares pointers that can be such.
pub(super) fn allow_pointer_arithmetic(module: &mut Module) {
    let (rules, cx) = (Rules::new(module), &module.cx);
    let offences: Vec<_> =
        module.funcs().iter().flat_map(|&func| rules.offences(cx, &module[func])).collect();
    let steps = |class| move |offence: &Offence| matches!(*offence, Offence::Arithmetic(ty) if cx.storage_class(ty) == Some(class));
    // The lesser capability does not let a pointer choose between buffers.
    if offences.iter().all(steps(StorageClass::StorageBuffer)) && !offences.is_empty() {
        module.require_capability(Capability::VariablePointersStorageBuffer);
    } else if [StorageClass::StorageBuffer, StorageClass::Workgroup]
        .iter()
        .any(|&class| offences.iter().any(steps(class)))
    {
        module.require_capability(Capability::VariablePointers);
    }
}

fn is_parameter(func: &Function, value: Value) -> bool {
    !value.is_global() && matches!(func[value].def(), Def::Param(block, _) if block == func.entry())
}

/// Whether `value` is a variable or a parameter of the function, which all of its code can be made to see.
pub(super) fn is_anchor(cx: &Context, func: &Function, value: Value) -> bool {
    match func.def_op(value) {
        Some(op) => func[op].kind == OpKind::Variable,
        None if value.is_global() => cx.global(value).is_variable(),
        None => is_parameter(func, value),
    }
}
