//! What a stage gets from the pipeline and hands on: built-ins, inputs and outputs, and discard.

use crate::state::State;
use crate::{Builder, Operand, Result, ensure, misuse};
use spirl_ir::rules::shape::{Component, Holder, Lanes};
use spirl_ir::rules::{Models, built_ins};
use spirl_ir::spv::{BuiltIn, Decoration, StorageClass, Version};
use spirl_ir::{Attribute, Context, GlobalKind, OpKind, Type, TypeKind, Value};

/// The interface of a stage. `Flat`, `DepthReplacing` and interface lists follow from use.
impl Builder<'_> {
    /// The value of a built-in input.
    #[track_caller]
    pub fn builtin(&self, builtin: BuiltIn) -> Value {
        self.value(|s| s.builtin(builtin))
    }

    /// A pointer to a built-in output. One that is an array needs [`builtin_variable`](Self::builtin_variable).
    #[track_caller]
    pub fn builtin_output(&self, builtin: BuiltIn) -> Value {
        self.value(|s| {
            let ty = s.builtin_type(builtin)?;
            s.builtin_variable(builtin, StorageClass::Output, ty)
        })
    }

    /// A pointer to a built-in `Input` or `Output` of a stated type. It is declared once, however often it is asked for.
    #[track_caller]
    pub fn builtin_variable(&self, builtin: BuiltIn, storage: StorageClass, ty: Type) -> Value {
        self.value(|s| {
            let is_interface = matches!(storage, StorageClass::Input | StorageClass::Output);
            ensure(is_interface, || format!("a built-in is an Input or an Output, not {storage}"))?;
            s.attribute(builtin, &[])?;
            s.check_passable(ty, "a built-in")?;
            s.builtin_variable(builtin, storage, ty)
        })
    }

    /// This invocation's number along an axis (0 to 2) of the whole dispatch.
    #[track_caller]
    pub fn global_id(&self, axis: u32) -> Value {
        self.get(self.builtin(BuiltIn::GlobalInvocationId), axis)
    }

    /// This invocation's number along an axis of its workgroup.
    #[track_caller]
    pub fn local_id(&self, axis: u32) -> Value {
        self.get(self.builtin(BuiltIn::LocalInvocationId), axis)
    }

    /// The number of this invocation's workgroup along an axis.
    #[track_caller]
    pub fn workgroup_id(&self, axis: u32) -> Value {
        self.get(self.builtin(BuiltIn::WorkgroupId), axis)
    }

    /// A pointer to the input at a location. Declared inside an entry point, it belongs to it even if unused.
    #[track_caller]
    pub fn input(&self, name: &str, location: u32, ty: Type) -> Value {
        self.value(|s| s.located(name, StorageClass::Input, location, ty))
    }

    /// A pointer to the output at a location.
    #[track_caller]
    pub fn output(&self, name: &str, location: u32, ty: Type) -> Value {
        self.value(|s| s.located(name, StorageClass::Output, location, ty))
    }

    /// Throws the fragment away and ends the invocation. It ends the block.
    #[track_caller]
    pub fn discard(&self) {
        self.attempt(|s| {
            // SPIR-V 1.6 deprecates `OpKill`, whose meaning drivers disagree on.
            let is_new = s.has_version(Version::V1_6);
            s.any_op(if is_new { OpKind::TerminateInvocation } else { OpKind::Kill }, None, &[])
        });
    }
}

impl State<'_> {
    fn builtin(&mut self, builtin: BuiltIn) -> Result<Value> {
        let ty = self.builtin_type(builtin)?;
        let variable = self.builtin_variable(builtin, StorageClass::Input, ty)?;
        self.load(self.pointer(variable)?)
    }

    fn builtin_variable(&mut self, builtin: BuiltIn, storage: StorageClass, ty: Type) -> Result<Value> {
        if let Some(&variable) = self.bindings.builtins.get(&(builtin, storage, ty)) {
            return Ok(variable);
        }
        // At a cursor the module may have it already, perhaps with the other signedness.
        let is_at_cursor = self.module().is_err();
        let cx = self.cx();
        let is_it = |&value: &Value| {
            let global = cx.global(value);
            matches!(global.kind, GlobalKind::Variable { .. })
                && cx.storage_class(global.ty) == Some(storage)
                && builtin_of(cx, value) == Some(builtin)
        };
        let variable = is_at_cursor.then(|| cx.declared().find(is_it)).flatten().unwrap_or_else(|| {
            let mark = Attribute::new(Decoration::BuiltIn, &[builtin.0]);
            self.placed_variable(builtin.name().unwrap_or(""), storage, ty, &[mark])
        });
        self.bindings.builtins.insert((builtin, storage, ty), variable);
        Ok(variable)
    }

    /// The type that Vulkan gives a built-in, with `u32` for an integer.
    fn builtin_type(&mut self, builtin: BuiltIn) -> Result<Type> {
        let row = built_ins::row(builtin).filter(|_| builtin != BuiltIn::WorkgroupSize);
        let no_type = || match builtin {
            BuiltIn::WorkgroupSize => {
                misuse("WorkgroupSize is no variable: use the size that `compute` was given")
            }
            _ => {
                misuse(format!("the built-in {builtin} has no one type")).with_help("use `builtin_variable`")
            }
        };
        let shape = row.ok_or_else(no_type)?.shape;
        let lane = match shape.component {
            Component::Bool => Type::BOOL,
            Component::Float => Type::F32,
            _ => Type::U32,
        };
        let part =
            self.cx_mut().vector_type(lane, if let Lanes::Exactly(count) = shape.lanes { count } else { 1 });
        match shape.holder {
            Holder::None => Ok(part),
            Holder::Matrix(count) => Ok(self.cx_mut().intern_type(TypeKind::Matrix { column: part, count })),
            Holder::Array(Some(length)) => self.array(part, length.arg()),
            Holder::Array(None) if builtin == BuiltIn::SampleMask => self.array(part, 1.arg()),
            Holder::Array(None) => Err(no_type()),
        }
    }

    fn located(&mut self, name: &str, storage: StorageClass, location: u32, ty: Type) -> Result<Value> {
        self.check_passable(ty, "an input or output")?;
        let has_bool = holds_scalar(self.cx(), ty, &|lane| lane == Type::BOOL);
        ensure(!has_bool, || "an input or output can't hold a boolean")?;
        let variable =
            self.placed_variable(name, storage, ty, &[Attribute::new(Decoration::Location, &[location])]);
        let func = self.site.func;
        if let Some(entry) = self.module()?.entry_points.iter_mut().rfind(|entry| Some(entry.func) == func) {
            entry.interface.push(variable);
        }
        Ok(variable)
    }
}

/// The stages that can have this input or output. All can, as far as this knows, for a rare built-in.
pub fn stages_of(cx: &Context, variable: Value) -> Models {
    let graphics = Models::VERTEX.or(Models::TESSELLATION).or(Models::GEOMETRY).or(Models::FRAGMENT);
    match (cx.storage_class(cx.global(variable).ty), builtin_of(cx, variable)) {
        (Some(StorageClass::Input), None) => graphics,
        (Some(StorageClass::Output), None) => graphics.or(Models::MESH),
        // OpenGL has it in vertex shaders too.
        (_, Some(BuiltIn::InstanceId)) => Models::ALL,
        (Some(storage), Some(builtin)) => {
            built_ins::row(builtin).map_or(Models::ALL, |row| row.models_in(storage))
        }
        _ => Models::ALL,
    }
}

pub fn builtin_of(cx: &Context, variable: Value) -> Option<BuiltIn> {
    cx.decoration_word(cx.global(variable).decorations, Decoration::BuiltIn).map(BuiltIn)
}

/// Whether any scalar of a type passes `test`.
pub fn holds_scalar(cx: &Context, ty: Type, test: &impl Fn(Type) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![ty], rustc_hash::FxHashSet::default());
    while let Some(ty) = pending.pop() {
        if test(ty) {
            return true;
        }
        cx.for_each_inner_type(cx.type_kind(ty), |inner| pending.extend(seen.insert(inner).then_some(inner)));
    }
    false
}
