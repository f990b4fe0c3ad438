//! Memory outside functions: buffers, push constants, workgroup memory and private variables.

use crate::state::State;
use crate::{Builder, Field, Operand, Result, ensure, misuse};
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::layout::{Layout, Layouts};
use spirl_ir::spv::{BuiltIn, Decoration, StorageClass, Version};
use spirl_ir::{Attribute, Context, GlobalKind, Place, Type, TypeKind, Value};

/// What a shader does with a buffer or a storage image. The builder holds it to that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// It only reads, so the resource is `NonWritable`.
    Read,
    /// It only writes, so the resource is `NonReadable`.
    Write,
    /// It does both, as atomics do.
    ReadWrite,
}

/// A resource's name, and what the host dictates about it. A string converts to a slot with only a name.
///
/// Without a binding, a resource gets the one after that of the resource before it, starting from
/// binding 0 of set 0.
///
/// ```
/// use spirl::Type;
/// use spirl::builder::{Access, Slot};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// b.buffer(Slot::new("weights").binding(1, 4), Type::F32, Access::Read);
/// b.buffer("sums", Type::F32, Access::Write); // binding 5 of set 1
/// # b.finish()?;
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Slot<'n> {
    name: &'n str,
    binding: Option<(u32, u32)>,
    layout: Option<Layout>,
    count: Count,
}

#[derive(Clone, Copy, Debug)]
enum Count {
    One,
    Fixed(u32),
    Unbounded,
}

impl<'n> Slot<'n> {
    /// A slot with only a name.
    pub fn new(name: &'n str) -> Self {
        Self { name, binding: None, layout: None, count: Count::One }
    }

    /// Puts it at a binding of a descriptor set. Several resources may be put at one, and storage
    /// buffers that share one are `Aliased`, so that each sees what is written through another.
    pub fn binding(self, set: u32, binding: u32) -> Self {
        Self { binding: Some((set, binding)), ..self }
    }

    /// Lays out its contents by other rules than the default.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Makes it an array of descriptors. The first step of a path then chooses one.
    pub fn array(self, count: u32) -> Self {
        Self { count: Count::Fixed(count), ..self }
    }

    /// Makes it an array of as many descriptors as the host binds.
    pub fn unbounded(self) -> Self {
        Self { count: Count::Unbounded, ..self }
    }
}

impl<'n> From<&'n str> for Slot<'n> {
    fn from(name: &'n str) -> Self {
        Self::new(name)
    }
}

/// The numbers that have been given out, and what is declared only once.
#[derive(Default)]
pub struct Bindings {
    next: (u32, u32),
    /// Each binding in use, and whether the user chose it.
    taken: FxHashMap<(u32, u32), bool>,
    /// The first storage buffer at each binding.
    buffers: FxHashMap<(u32, u32), Value>,
    pub spec_ids: FxHashSet<u32>,
    /// By the type of the texel, the struct that a sparse access gives.
    pub sparse_results: FxHashMap<Type, Type>,
    /// The copy that fragment shaders got of an input that a vertex shader has too.
    pub flat_twins: FxHashMap<Value, Value>,
    pub builtins: FxHashMap<(BuiltIn, StorageClass, Type), Value>,
    /// Where each variable was declared whose use `finish` checks.
    pub places: FxHashMap<Value, Place>,
}

/// Resources. Each call returns a pointer, and may be made inside a function or outside.
impl Builder<'_> {
    /// A storage buffer of as many `element`s as the host binds.
    #[track_caller]
    pub fn buffer<'n>(&self, slot: impl Into<Slot<'n>>, element: Type, access: Access) -> Value {
        self.buffer_of(slot, self.runtime_array(element), access)
    }

    /// A storage buffer that holds one value, such as a struct that ends in a runtime array.
    #[track_caller]
    pub fn buffer_of<'n>(&self, slot: impl Into<Slot<'n>>, contents: Type, access: Access) -> Value {
        let slot = slot.into();
        self.value(|s| {
            let block = s.block_type(contents, slot.layout.unwrap_or(Layout::Std430))?;
            s.resource(slot, StorageClass::StorageBuffer, block, access.mark())
        })
    }

    /// A uniform buffer that holds one value.
    #[track_caller]
    pub fn uniform<'n>(&self, slot: impl Into<Slot<'n>>, contents: Type) -> Value {
        let slot = slot.into();
        self.value(|s| {
            s.check_sized(contents, "what a uniform buffer holds")?;
            let block = s.block_type(contents, slot.layout.unwrap_or(Layout::Std140))?;
            s.resource(slot, StorageClass::Uniform, block, None)
        })
    }

    /// Push constants with these members, in `Std430`. An entry point can use one such set.
    #[track_caller]
    pub fn push_constants(&self, fields: impl IntoIterator<Item: Into<Field>>) -> Value {
        self.push_constants_of(self.structure("PushConstants", fields), Layout::Std430)
    }

    /// Push constants that hold one value.
    #[track_caller]
    pub fn push_constants_of(&self, contents: Type, layout: Layout) -> Value {
        self.value(|s| {
            s.check_sized(contents, "push constants")?;
            let block = s.block_type(contents, layout)?;
            Ok(s.placed_variable("push", StorageClass::PushConstant, block, &[]))
        })
    }

    /// Memory that the invocations of a workgroup share. It starts undefined.
    #[track_caller]
    pub fn workgroup(&self, name: &str, ty: Type) -> Value {
        self.value(|s| {
            s.check_storable(ty, "workgroup memory")?;
            Ok(s.placed_variable(name, StorageClass::Workgroup, ty, s.aliasing_of(ty).as_slice()))
        })
    }

    /// A typed view of the workgroup's memory. All views start at its first byte, so they overlay each other.
    ///
    /// It needs SPIR-V 1.4, and an entry point that has views can't also have [`workgroup`](Self::workgroup) memory.
    #[track_caller]
    pub fn workgroup_view(&self, name: &str, ty: Type, layout: Layout) -> Value {
        self.value(|s| {
            s.check_storable(ty, "workgroup memory")?;
            let version = s.module()?.version();
            ensure(version >= Version::V1_4, || {
                format!("a view of workgroup memory needs SPIR-V 1.4, not {version}")
            })?;
            let block = s.block_type(ty, layout)?;
            Ok(s.placed_variable(
                name,
                StorageClass::Workgroup,
                block,
                &[Attribute::new(Decoration::Aliased, &[])],
            ))
        })
    }

    /// A variable that each invocation has for itself in all functions, and that starts as a constant.
    #[track_caller]
    pub fn private(&self, name: &str, first: impl Operand) -> Value {
        let first = first.arg();
        self.value(|s| {
            let first = s.operand(first)?;
            let (ty, is_undef) = (s.ty(first), s.cx().is_undef(first));
            ensure(
                is_undef || s.is_spec_or_constant(first),
                || "a private variable must start as a constant",
            )?;
            let kind = GlobalKind::Variable { initializer: (!is_undef).then_some(first) };
            let pointer = s.cx_mut().pointer_type(StorageClass::Private, ty);
            Ok(s.declare(name, pointer, kind, s.aliasing_of(ty).as_slice()))
        })
    }

    /// A variable in any storage class, with its type as given and no decorations: a ray's payload, say.
    #[track_caller]
    pub fn global_variable(&self, name: &str, storage: StorageClass, ty: Type) -> Value {
        self.value(|s| {
            s.check_data(ty, "a variable")?;
            s.attribute(storage, &[])?;
            s.needs_verifier = true;
            Ok(s.placed_variable(name, storage, ty, &[]))
        })
    }

    /// A descriptor of an opaque type, such as an acceleration structure.
    #[track_caller]
    pub fn descriptor<'n>(&self, slot: impl Into<Slot<'n>>, ty: Type) -> Value {
        let slot = slot.into();
        self.value(|s| {
            s.check_type(ty)?;
            let is_opaque = matches!(
                s.cx().type_kind(ty),
                TypeKind::Image(_)
                    | TypeKind::Sampler
                    | TypeKind::SampledImage { .. }
                    | TypeKind::Generic { .. }
            );
            ensure(is_opaque, || format!("{} is not opaque, so it belongs in a buffer", s.show(ty)))?;
            s.resource(slot, StorageClass::UniformConstant, ty, None)
        })
    }
}

impl Access {
    pub(crate) fn mark(self) -> Option<Attribute<Decoration>> {
        match self {
            Self::Read => Some(Attribute::new(Decoration::NonWritable, &[])),
            Self::Write => Some(Attribute::new(Decoration::NonReadable, &[])),
            Self::ReadWrite => None,
        }
    }
}

impl State<'_> {
    pub fn with_layouts<T>(&mut self, step: impl FnOnce(&mut Layouts, &mut Context) -> T) -> T {
        let mut layouts = std::mem::take(&mut self.layouts);
        let result = step(&mut layouts, self.cx_mut());
        self.layouts = layouts;
        result
    }

    pub fn block_type(&mut self, contents: Type, layout: Layout) -> Result<Type> {
        self.check_type(contents)?;
        self.with_layouts(|layouts, cx| layouts.block(cx, contents, layout))
    }

    /// Declares a variable, and keeps the place of the call for what `finish` finds wrong with it.
    pub fn placed_variable(
        &mut self,
        name: &str,
        storage: StorageClass,
        ty: Type,
        marks: &[Attribute<Decoration>],
    ) -> Value {
        let pointer = self.cx_mut().pointer_type(storage, ty);
        let variable = self.declare(name, pointer, GlobalKind::Variable { initializer: None }, marks);
        self.bindings.places.insert(variable, self.place());
        variable
    }

    pub fn resource(
        &mut self,
        slot: Slot,
        storage: StorageClass,
        one: Type,
        mark: Option<Attribute<Decoration>>,
    ) -> Result<Value> {
        let (set, binding) = self.bind(slot)?;
        let ty = match slot.count {
            Count::One => one,
            Count::Fixed(count) => {
                let length = self.count(count.arg(), "the length of an array")?;
                self.cx_mut().intern_type(TypeKind::Array { element: one, length, stride: None })
            }
            Count::Unbounded => {
                self.cx_mut().intern_type(TypeKind::RuntimeArray { element: one, stride: None })
            }
        };
        let mut marks = vec![
            Attribute::new(Decoration::DescriptorSet, &[set]),
            Attribute::new(Decoration::Binding, &[binding]),
        ];
        marks.extend(mark);
        let pointer = self.cx_mut().pointer_type(storage, ty);
        let variable = self.declare(slot.name, pointer, GlobalKind::Variable { initializer: None }, &marks);
        if storage == StorageClass::StorageBuffer {
            let first = *self.bindings.buffers.entry((set, binding)).or_insert(variable);
            for view in [first, variable].into_iter().filter(|_| first != variable) {
                if self.cx().decoration(self.cx().global(view).decorations, Decoration::Restrict).is_none() {
                    self.add_decoration(view, Attribute::new(Decoration::Aliased, &[]));
                }
            }
        }
        Ok(variable)
    }

    fn bind(&mut self, slot: Slot) -> Result<(u32, u32)> {
        if slot.binding.is_none() && self.module().is_err() {
            return Err(misuse("at a cursor, a resource needs a `Slot` with a binding"));
        }
        let Bindings { next, taken, .. } = &mut self.bindings;
        while slot.binding.is_none() && taken.contains_key(next) {
            next.1 = next.1.wrapping_add(1);
        }
        let (set, binding) = slot.binding.unwrap_or(*next);
        let was_automatic = taken.insert((set, binding), slot.binding.is_some()) == Some(false);
        ensure(!was_automatic, || {
            format!("binding {binding} of set {set} went to an earlier resource that asked for none")
        })?;
        *next = (set, binding.wrapping_add(1));
        Ok((set, binding))
    }

    /// Gives a declared value one more decoration.
    pub fn add_decoration(&mut self, global: Value, mark: Attribute<Decoration>) {
        let old = self.cx().global(global).decorations;
        self.cx_mut().declared_mut(global).decorations = self.cx_mut().with_decoration(old, mark);
    }
}
