//! Makes workgroup memory start as zero, by code.
//!
//! An initialiser would need a feature of the device. So at the start of an entry point its invocations
//! share out the elements of each array, store zeros, and meet at a barrier.

use super::zero_locals::{uninitialized, zero_of};
use crate::Changed;
use crate::support::Synth;
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::analysis::{Reach, workgroup_size};
use spirl_ir::spv::{
    BuiltIn, Decoration, ExecutionModel, MemoryAccess, MemoryModel, MemorySemantics, Scope, StorageClass,
};
use spirl_ir::{Attribute, Context, Error, ErrorKind, GlobalKind, Module, OpKind, Type, TypeKind, Value};

/// How many more stores than it has members a struct may take, if it is zeroed member by member.
const SPARE_STORES: usize = 64;

pub fn zero_workgroup(module: &mut Module) -> Result<Changed, Error> {
    let all: FxHashSet<Value> = uninitialized(&module.cx, StorageClass::Workgroup).into_iter().collect();
    if all.is_empty() {
        return Ok(false);
    }
    let (reach, mut done) = (Reach::new(module), FxHashSet::default());
    let (mut index, mut stores) = (None, FxHashMap::default());
    let size_constant = module.cx.size_constant();
    for entry in module.entry_points.clone() {
        let mut variables = reach.used_by(module, entry.func);
        variables.retain(|variable| all.contains(variable));
        if variables.is_empty() || !done.insert(entry.func) {
            continue;
        }
        let size = workgroup_size(module, entry.func, size_constant);
        let size = size.filter(|_| entry.model != ExecutionModel::Kernel).ok_or_else(|| {
            let message = format!("the workgroup memory of `{}` can't be zeroed", entry.name);
            Error::new(ErrorKind::Unsupported, message).with_note("that needs a shader with a workgroup size")
        })?;
        let index = *index.get_or_insert_with(|| invocation_index(&mut module.cx));
        let is_vulkan_model = module.memory_model() == MemoryModel::Vulkan;
        let (func, cx) = module.edit(entry.func);
        let Some(first) = func.block_ops(func.entry()).next() else { continue };
        let s = &Synth::before(func, cx, first);
        let product = |all, more| {
            let folded = s.cx(|cx| spirl_ir::ops::fold(cx, OpKind::IMul, &[all, more], &[], Type::U32));
            folded.unwrap_or_else(|| s.same(OpKind::IMul, &[all, more]))
        };
        let [index, x, y, z] =
            [s.load(index), size[0], size[1], size[2]].map(|value| s.index(value, Type::U32));
        let invocations = product(product(x, y), z);
        let mut zeroer = Zeroer { s, index, invocations, is_vulkan_model, stores: &mut stores };
        for (position, &variable) in variables.iter().enumerate() {
            let ty = s.pointee(variable);
            zeroer.zero(variable, &mut Vec::new(), ty, false)?;
            // Blocks with a layout are views of the same memory, so their stores must not race.
            if s.cx(|cx| cx.is_block(ty)) || position + 1 == variables.len() {
                zeroer.barrier();
            }
        }
    }
    Ok(!done.is_empty())
}

/// The variable of `LocalInvocationIndex`, which is declared if the module has none.
fn invocation_index(cx: &mut Context) -> Value {
    let built_in = BuiltIn::LocalInvocationIndex.0;
    let found = cx.declared().find(|&it| cx.built_in(it) == Some(BuiltIn::LocalInvocationIndex));
    found.unwrap_or_else(|| {
        let ty = cx.pointer_type(StorageClass::Input, Type::U32);
        let variable = cx.declare(ty, GlobalKind::Variable { initializer: None });
        cx.declared_mut(variable).decorations =
            cx.intern_decorations(&[Attribute::new(Decoration::BuiltIn, &[built_in])]);
        variable
    })
}

struct Zeroer<'a, 'f> {
    s: &'a Synth<'f>,
    index: Value,
    invocations: Value,
    is_vulkan_model: bool,
    /// The [plan](Self::plan) of each struct.
    stores: &'a mut FxHashMap<Type, (usize, bool)>,
}

impl Zeroer<'_, '_> {
    /// Zeroes a part of a variable. With `is_alone`, only one invocation comes here for it.
    fn zero(
        &mut self,
        variable: Value,
        path: &mut Vec<Value>,
        ty: Type,
        is_alone: bool,
    ) -> Result<(), Error> {
        let s = self.s;
        match s.kind_of(ty) {
            TypeKind::Struct { members } if self.plan(ty).1 => {
                members.iter().zip(0..).try_for_each(|(member, number)| {
                    path.push(s.int(Type::U32, number));
                    self.zero(variable, path, member.ty, is_alone).map(|()| _ = path.pop())
                })
            }
            TypeKind::Array { element, length, .. } => {
                let alone = [0, 1].map(|number| s.int(Type::U32, number));
                let [first, step] = if is_alone { alone } else { [self.index, self.invocations] };
                s.count([first, step, s.index(length, Type::U32)], |counter| {
                    path.push(counter);
                    self.zero(variable, path, element, true).map(|()| _ = path.pop())
                })
            }
            _ => {
                let zero = s.cx(|cx| zero_of(cx, ty)).ok_or_else(|| {
                    let message = format!(
                        "workgroup memory can't be zeroed: `{}` has no zero",
                        s.cx(|cx| cx.type_name(ty))
                    );
                    Error::new(ErrorKind::Unsupported, message)
                })?;
                // In Vulkan's model, a barrier orders only the accesses that are not private.
                let literals =
                    if self.is_vulkan_model { &[MemoryAccess::NonPrivatePointer.0][..] } else { &[] };
                let store = || s.effect(OpKind::Store, &[s.chain(variable, path), zero], literals);
                if is_alone {
                    store()
                } else {
                    s.when(s.is_zero(self.index), store)
                }
                Ok(())
            }
        }
    }

    /// How many stores zero a type, and whether it is taken apart, as it is for the invocations to share an array.
    fn plan(&mut self, ty: Type) -> (usize, bool) {
        match self.s.kind_of(ty) {
            TypeKind::Array { element, .. } => (self.plan(element).0, true),
            TypeKind::Struct { members } => self.stores.get(&ty).copied().unwrap_or_else(|| {
                let plans: Vec<_> = members.iter().map(|member| self.plan(member.ty)).collect();
                let count = plans.iter().map(|plan| plan.0).sum();
                let is_split = plans.iter().any(|plan| plan.1) && count <= members.len() + SPARE_STORES;
                *self.stores.entry(ty).or_insert(if is_split { (count, true) } else { (1, false) })
            }),
            _ => (1, false),
        }
    }

    fn barrier(&self) {
        let mut semantics = MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory;
        if self.is_vulkan_model {
            semantics |= MemorySemantics::MakeAvailable | MemorySemantics::MakeVisible;
        }
        let operands = [Scope::Workgroup.0, Scope::Workgroup.0, semantics.0]
            .map(|word| self.s.int(Type::U32, word.into()));
        self.s.effect(OpKind::ControlBarrier, &operands, &[]);
    }
}
