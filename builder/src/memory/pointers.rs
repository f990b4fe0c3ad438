//! Variables, pointers to parts of things, loads and stores.

use crate::args::Arg;
use crate::state::State;
use crate::{Args, Builder, Operand, Result, ensure, misuse};
use spirl_ir::spv::{Decoration, MemoryAccess, StorageClass};
use spirl_ir::{Attribute, Contents, Flags, OpKind, Operands, Type, TypeKind, Value};

/// A pointer, with what it points to.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub value: Value,
    pub storage: StorageClass,
    /// The type in memory.
    pub held: Type,
    /// The type that the user knows.
    pub plain: Type,
}

/// Memory. A *path* is one step or a tuple of them; a step is an index, a member's name, or a lane as in `"x"`.
impl Builder<'_> {
    /// A mutable local that starts as `first` each time control gets here. The optimiser makes SSA values of it.
    #[track_caller]
    pub fn var(&self, first: impl Operand) -> Value {
        let first = first.arg();
        self.value(|s| {
            let first = s.operand(first)?;
            s.variable(s.ty(first), &[first])
        })
    }

    /// A mutable local whose first value is undefined.
    #[track_caller]
    pub fn var_of(&self, ty: Type) -> Value {
        self.value(|s| s.variable(ty, &[]))
    }

    /// A pointer to a part of what `pointer` points to.
    #[track_caller]
    pub fn at(&self, pointer: Value, path: impl Args) -> Value {
        let path = path.args();
        self.value(|s| Ok(s.chain(s.pointer(pointer)?, &path.0)?.value))
    }

    /// What a pointer points to. Out of a buffer it comes in the plain type that the buffer was given.
    #[track_caller]
    pub fn load(&self, pointer: Value) -> Value {
        self.value(|s| s.load(s.readable(pointer)?))
    }

    /// Stores a value through a pointer.
    #[track_caller]
    pub fn store(&self, pointer: Value, value: impl Operand) {
        self.set(pointer, (), value);
    }

    /// A part of a composite value, or of what a pointer points to.
    #[track_caller]
    pub fn get(&self, base: Value, path: impl Args) -> Value {
        let path = path.args();
        self.value(|s| {
            if s.cx().as_pointer(s.check(base)?).is_none() {
                return s.extract(base, &path.0);
            }
            let part = s.chain(s.readable(base)?, &path.0)?;
            s.load(part)
        })
    }

    /// Stores a value into a part of what `pointer` points to.
    #[track_caller]
    pub fn set(&self, pointer: Value, path: impl Args, value: impl Operand) {
        let (path, value) = (path.args(), value.arg());
        self.attempt(|s| {
            let whole = s.pointer(pointer)?;
            s.check_writable(whole)?;
            let part = s.chain(whole, &path.0)?;
            let value = s.operand_of(value, part.plain, "the stored value")?;
            s.store(part, value)
        });
    }

    /// How many elements the array or buffer behind a pointer has. For a struct, that is its last member.
    #[track_caller]
    pub fn len(&self, pointer: Value) -> Value {
        self.value(|s| s.len(s.pointer(pointer)?))
    }

    /// An index into an array of descriptors that may differ between invocations. Accesses inherit the mark.
    #[track_caller]
    pub fn non_uniform(&self, index: Value) -> Value {
        self.value(|s| {
            let index = s.index(Arg::Value(index), "an index")?;
            let copy = s.emit(OpKind::CopyObject, s.ty(index), &[index], &[])?;
            s.mark_non_uniform(copy);
            Ok(copy)
        })
    }
}

impl State<'_> {
    pub fn variable(&mut self, ty: Type, first: &[Value]) -> Result<Value> {
        self.check_storable(ty, "a variable")?;
        let pointer = self.pointer_type(StorageClass::Function, ty);
        let variable = self.emit(OpKind::Variable, pointer, first, &[])?;
        if let Some(mark) = self.aliasing_of(ty) {
            self.func_mut()[variable].decorations = self.cx_mut().intern_decorations(&[mark]);
        }
        Ok(variable)
    }

    /// The decoration that a variable needs if it holds a device address, or an array of them.
    pub fn aliasing_of(&self, mut ty: Type) -> Option<Attribute<Decoration>> {
        while let TypeKind::Array { element, .. } = *self.cx().type_kind(ty) {
            ty = element;
        }
        let is_address = self.cx().storage_class(ty) == Some(StorageClass::PhysicalStorageBuffer);
        is_address.then(|| Attribute::new(Decoration::AliasedPointer, &[]))
    }

    #[inline]
    pub fn pointer(&self, value: Value) -> Result<Pointer> {
        let ty = self.check(value)?;
        let Some((storage, held)) = self.cx().as_pointer(ty) else {
            return Err(misuse(format!("expected a pointer, not {}", self.show(ty))));
        };
        let plain = self.site.disguised.get(&value).copied().unwrap_or_else(|| self.layouts.plain(held));
        Ok(Pointer { value, storage, held, plain })
    }

    /// As [`Self::pointer`], for one that is about to be read through.
    #[inline]
    pub fn readable(&self, value: Value) -> Result<Pointer> {
        let pointer = self.pointer(value)?;
        if pointer.storage == StorageClass::StorageBuffer {
            self.check_allowed(value, Decoration::NonReadable)?;
        }
        Ok(pointer)
    }

    pub fn chain(&mut self, base: Pointer, path: &[Arg]) -> Result<Pointer> {
        if path.is_empty() {
            return Ok(base);
        }
        let (mut operands, mut part) = (Operands::from_slice(&[base.value]), base);
        for &step in path {
            self.unwrap_block(&mut part, &mut operands);
            let (index, number) = self.step(part.plain, step)?;
            let inner = |ty| self.cx().part_type(ty, number.unwrap_or(0)).unwrap_or(Type::VOID);
            (part.held, part.plain) = (inner(part.held), self.layouts.plain(inner(part.plain)));
            operands.push(index);
        }
        self.emit_chain(part, &operands)
    }

    /// A pointer to the contents of a block that only wraps them; any other pointer as it is.
    pub fn contents(&mut self, mut pointer: Pointer) -> Result<Pointer> {
        let mut operands = Operands::from_slice(&[pointer.value]);
        self.unwrap_block(&mut pointer, &mut operands);
        if operands.len() == 1 { Ok(pointer) } else { self.emit_chain(pointer, &operands) }
    }

    #[inline]
    fn unwrap_block(&mut self, pointer: &mut Pointer, operands: &mut Operands) {
        if self.layouts.is_wrapper(pointer.held) {
            operands.push(self.cx_mut().u32(0));
            pointer.held = self.cx().part_type(pointer.held, 0).unwrap_or(Type::VOID);
        }
    }

    fn emit_chain(&mut self, part: Pointer, operands: &[Value]) -> Result<Pointer> {
        let ty = self.pointer_type(part.storage, part.held);
        let value = match *operands {
            [base, index] => self.emit_plain(OpKind::AccessChain, ty, [base, index]),
            [base, first, second] => self.emit_plain(OpKind::AccessChain, ty, [base, first, second]),
            _ => self.emit(OpKind::AccessChain, ty, operands, &[]),
        }?;
        self.inherit_non_uniform(value, operands);
        if part.plain != self.layouts.plain(part.held) {
            self.site.disguised.insert(value, part.plain);
        }
        Ok(Pointer { value, ..part })
    }

    /// The last pointer type to each pointee is kept, since interning one costs as much as an op.
    #[inline]
    fn pointer_type(&mut self, storage: StorageClass, pointee: Type) -> Type {
        let slot = pointee.index() % self.pointer_types.len();
        if self.cx().as_pointer(self.pointer_types[slot]) != Some((storage, pointee)) {
            self.pointer_types[slot] = self.cx_mut().pointer_type(storage, pointee);
        }
        self.pointer_types[slot]
    }

    /// One step of a path into `ty`: its index, and that as a number if it is constant.
    #[inline]
    pub fn step(&mut self, ty: Type, step: Arg) -> Result<(Value, Option<u32>)> {
        let kind = self.cx().type_kind(ty);
        let is_struct = matches!(kind, TypeKind::Struct { .. });
        let has_parts = is_struct || self.cx().part_type(ty, 0).is_some();
        ensure(has_parts, || format!("the path is too long: {} has no parts", self.show(ty)))?;
        let index = match step {
            Arg::Text(name) => self.named_part(ty, name).map(|number| self.cx_mut().u32(number))?,
            _ => self.index(step, "an index")?,
        };
        let Some(bits) = self.cx().as_bits(index) else {
            ensure(!is_struct, || format!("a member of {} must be chosen by a constant", self.show(ty)))?;
            return Ok((index, None));
        };
        let number = match *self.cx().type_kind(self.ty(index)) {
            TypeKind::Int { width, signed: true } => {
                i128::from((bits << (64 - width)) as i64 >> (64 - width))
            }
            _ => bits.into(),
        };
        // SPIR-V reads every index as signed.
        let count = self.cx().part_count(ty).unwrap_or(i32::MAX as u32);
        let is_inside = (0..count.into()).contains(&number);
        ensure(is_inside, || format!("the index {number} is outside {}", self.show(ty)))?;
        Ok((self.cx_mut().u32(number as u32), Some(number as u32)))
    }

    pub fn named_part(&self, ty: Type, name: &str) -> Result<u32> {
        let cx = self.cx();
        let names: Vec<&str> = match cx.type_kind(ty) {
            TypeKind::Struct { members } => {
                members.iter().map(|member| member.name.map_or("", |name| cx.name(name))).collect()
            }
            TypeKind::Vector { count, .. } => {
                let lanes = if "rgba".contains(name) { ["r", "g", "b", "a"] } else { ["x", "y", "z", "w"] };
                lanes.into_iter().take(*count as usize).collect()
            }
            _ => Vec::new(),
        };
        let position = names.iter().position(|&part| part == name).map(|position| position as u32);
        position
            .ok_or_else(|| misuse(format!("{} has no part `{name}`", self.show(ty))).suggesting(name, names))
    }

    #[inline]
    pub fn load(&mut self, pointer: Pointer) -> Result<Value> {
        self.check_whole(pointer)?;
        if pointer.held != pointer.plain {
            return self.load_plain(pointer);
        }
        let value = self.access(OpKind::Load, pointer, pointer.held, [pointer.value])?;
        if self.cx().holds(pointer.held, Contents::HANDLE) {
            self.inherit_non_uniform(value, &[pointer.value]);
        }
        Ok(value)
    }

    #[inline]
    pub fn store(&mut self, pointer: Pointer, value: Value) -> Result {
        if pointer.held != pointer.plain {
            return self.store_plain(pointer, value);
        }
        self.access(OpKind::Store, pointer, Type::VOID, [pointer.value, value]).map(drop)
    }

    /// Fails unless all that a pointer points to can be one value.
    #[inline]
    fn check_whole(&self, Pointer { storage, held, plain, .. }: Pointer) -> Result {
        if self.cx().type_data(held).depth == 0 {
            return Ok(());
        }
        let is_buffer = matches!(storage, StorageClass::StorageBuffer | StorageClass::Uniform);
        let is_list = is_buffer && matches!(self.cx().type_kind(held), TypeKind::Array { stride: None, .. });
        ensure(!is_list, || "an array of buffers can't be loaded; choose one with `at`")?;
        self.check_sized(plain, "a loaded value")
    }

    /// Inserts a load or a store, with the alignment that a device address needs.
    #[inline]
    pub fn access<const N: usize>(
        &mut self,
        kind: OpKind,
        pointer: Pointer,
        ty: Type,
        operands: [Value; N],
    ) -> Result<Value> {
        if pointer.storage != StorageClass::PhysicalStorageBuffer {
            return self.emit_plain(kind, ty, operands);
        }
        self.emit(kind, ty, &operands, &[MemoryAccess::Aligned.0, self.scalar_alignment(pointer.held)])
    }

    /// The alignment that a type has under every layout: that of its first scalar.
    fn scalar_alignment(&self, mut ty: Type) -> u32 {
        while let Some(part) = self.cx().part_type(ty, 0) {
            ty = part;
        }
        let otherwise = if self.cx().as_pointer(ty).is_some() { 8 } else { 1 };
        self.cx().number_type(ty).map_or(otherwise, |number| number.width().div_ceil(8))
    }

    #[inline]
    pub fn check_writable(&self, pointer: Pointer) -> Result {
        let storage = pointer.storage;
        if matches!(storage, StorageClass::Function | StorageClass::Workgroup) {
            return Ok(());
        }
        let is_constant = matches!(
            storage,
            StorageClass::Uniform
                | StorageClass::UniformConstant
                | StorageClass::PushConstant
                | StorageClass::Input
        );
        ensure(!is_constant, || format!("{storage} memory can't be written"))?;
        self.check_allowed(pointer.value, Decoration::NonWritable)
    }

    /// Fails if the variable behind a pointer has this decoration, which bars writing or reading.
    pub fn check_allowed(&self, pointer: Value, bar: Decoration) -> Result {
        let (cx, root) = (self.cx(), self.func().root(self.cx(), pointer));
        if !root.is_global() || cx.decoration(cx.global(root).decorations, bar).is_none() {
            return Ok(());
        }
        let name = cx.global(root).name.map_or("this resource", |name| cx.name(name));
        let only = if bar == Decoration::NonWritable { "read" } else { "written" };
        Err(misuse(format!("`{name}` can only be {only}")).with_help("declare it with `Access::ReadWrite`"))
    }

    fn len(&mut self, pointer: Pointer) -> Result<Value> {
        let cx = self.cx();
        let (last, array) = match cx.type_kind(pointer.held) {
            TypeKind::Struct { members } if !members.is_empty() => {
                (Some(members.len() as u32 - 1), members[members.len() - 1].ty)
            }
            _ => (None, pointer.held),
        };
        match *cx.type_kind(array) {
            TypeKind::Array { length, .. } => return Ok(length),
            TypeKind::RuntimeArray { stride: Some(_), .. }
                if pointer.storage == StorageClass::StorageBuffer => {}
            _ => return Err(misuse(format!("the length of {} is not known", self.show(pointer.plain)))),
        }
        let Some(last) = last else {
            // The instruction takes the struct around the array, so this undoes the last step.
            let func = self.func();
            let chain = func.def_op(pointer.value).filter(|&op| func[op].kind == OpKind::AccessChain);
            let chain = &func[chain.ok_or_else(|| misuse("the length of this array is not known"))?].operands;
            let (base, steps) = (chain[0], chain[1..chain.len() - 1].to_vec());
            let block = self.chain(self.pointer(base)?, &steps.args().0)?;
            return self.len(block);
        };
        self.emit(OpKind::ArrayLength, Type::U32, &[pointer.value], &[last])
    }

    /// Marks `result` as non-uniform if any of `sources` is.
    #[inline]
    pub fn inherit_non_uniform(&mut self, result: Value, sources: &[Value]) {
        let func = self.func();
        let is_marked = |&value: &Value| {
            func.def_op(value).is_some_and(|op| func[op].flags().contains(Flags::NON_UNIFORM))
        };
        if self.has_non_uniform && sources.iter().any(is_marked) {
            self.mark_non_uniform(result);
        }
    }

    fn mark_non_uniform(&mut self, value: Value) {
        self.has_non_uniform = true;
        let func = self.func_mut();
        if let Some(op) = func.def_op(value) {
            func.set_flags(op, func[op].flags() | Flags::NON_UNIFORM);
        }
    }
}
