//! Makes workgroup memory start as zero, by code.
//!
//! An initialiser would need a feature of the device. So at the start of an entry point its invocations
//! share out the elements of each array, store zeros, and meet at a barrier.

use super::lanes::{combine, compare, compare_to};
use super::zero_locals::{uninitialized, zero_of};
use crate::Changed;
use crate::support::branches::{as_integer, branch};
use rustc_hash::FxHashSet;
use spirl_builder::rewrite::Cursor;
use spirl_ir::analysis::CallGraph;
use spirl_ir::analysis::{globals_used, workgroup_size};
use spirl_ir::spv::{
    BuiltIn, Decoration, ExecutionModel, MemoryAccess, MemoryModel, MemorySemantics, Scope, StorageClass,
};
use spirl_ir::{
    At, Attribute, Contents, Context, Error, ErrorKind, GlobalKind, Module, OpData, OpKind, Type, TypeKind,
    Value,
};

pub fn zero_workgroup(module: &mut Module) -> Result<Changed, Error> {
    let all = uninitialized(&module.cx, StorageClass::Workgroup);
    if all.is_empty() {
        return Ok(false);
    }
    let (graph, mut done) = (CallGraph::new(module), FxHashSet::default());
    for entry in module.entry_points.clone() {
        let used = globals_used(module, &graph, entry.func);
        let variables: Vec<Value> = all.iter().copied().filter(|variable| used.contains(variable)).collect();
        if variables.is_empty() || !done.insert(entry.func) {
            continue;
        }
        let size = workgroup_size(module, entry.func)
            .filter(|_| entry.model != ExecutionModel::Kernel)
            .ok_or_else(|| {
                let message = format!("the workgroup memory of `{}` can't be zeroed", entry.name);
                Error::new(ErrorKind::Unsupported, message)
                    .with_note("that needs a shader with a workgroup size")
            })?;
        let (index, is_vulkan_model) =
            (invocation_index(&mut module.cx), module.memory_model == MemoryModel::Vulkan);
        let (func, cx) = module.edit(entry.func);
        let at = func.start(func.entry());
        let mut cursor = Cursor { at, ..Cursor::new(func, cx) };
        let ty = cursor.cx.as_pointer(cursor.type_of(index)).map_or(Type::U32, |(_, ty)| ty);
        let index = cursor.op(OpKind::Load, ty, &[index], &[]);
        let [index, x, y, z] =
            [index, size[0], size[1], size[2]].map(|value| as_integer(&mut cursor, value, Type::U32));
        let invocations = [y, z].into_iter().fold(x, |all, more| {
            spirl_ir::ops::fold(cursor.cx, OpKind::IMul, &[all, more], &[], Type::U32)
                .unwrap_or_else(|| combine(&mut cursor, OpKind::IMul, all, more))
        });
        let mut zeroer = Zeroer { cursor, index, invocations, is_vulkan_model, budget: MAX_STORES };
        for (position, &variable) in variables.iter().enumerate() {
            let cx = &*zeroer.cursor.cx;
            let Some((_, ty)) = cx.as_pointer(cx.global(variable).ty) else { continue };
            // Blocks with a layout are views of the same memory, so their stores must not race.
            let is_overlaid = cx.is_block(ty);
            zeroer.zero(&mut vec![variable], ty, false)?;
            if is_overlaid || position + 1 == variables.len() {
                zeroer.barrier();
            }
        }
    }
    Ok(!done.is_empty())
}

/// The variable of `LocalInvocationIndex`, which is declared if the module has none.
fn invocation_index(cx: &mut Context) -> Value {
    let built_in = BuiltIn::LocalInvocationIndex.0;
    let found = cx
        .declared()
        .find(|&it| cx.decoration_word(cx.global(it).decorations, Decoration::BuiltIn) == Some(built_in));
    found.unwrap_or_else(|| {
        let ty = cx.pointer_type(StorageClass::Input, Type::U32);
        let variable = cx.declare(ty, GlobalKind::Variable { initializer: None });
        cx.declared_mut(variable).decorations =
            cx.intern_decorations(&[Attribute::new(Decoration::BuiltIn, &[built_in])]);
        variable
    })
}

/// How many stores one entry point may gain.
const MAX_STORES: usize = 20_000;

struct Zeroer<'a> {
    cursor: Cursor<'a>,
    index: Value,
    invocations: Value,
    is_vulkan_model: bool,
    budget: usize,
}

impl Zeroer<'_> {
    /// Zeroes what a chain leads to. With `is_alone`, only one invocation comes here for it.
    fn zero(&mut self, chain: &mut Vec<Value>, ty: Type, is_alone: bool) -> Result<(), Error> {
        let refuse = |kind, why: String| Error::new(kind, format!("workgroup memory can't be zeroed: {why}"));
        match self.cursor.cx.type_kind(ty).clone() {
            TypeKind::Struct { members } => members.iter().zip(0..).try_for_each(|(member, number)| {
                chain.push(self.cursor.cx.u32(number));
                self.zero(chain, member.ty, is_alone).map(|()| _ = chain.pop())
            }),
            TypeKind::Array { element, length, .. } => {
                let length = as_integer(&mut self.cursor, length, Type::U32);
                let alone = [0, 1].map(|number| self.cursor.cx.u32(number));
                let [first, step] = if is_alone { alone } else { [self.index, self.invocations] };
                self.count(first, step, length, |this, counter| {
                    chain.push(counter);
                    this.zero(chain, element, true).map(|()| _ = chain.pop())
                })
            }
            _ => {
                let too_many = || refuse(ErrorKind::Limit, format!("it has more than {MAX_STORES} members"));
                self.budget = self.budget.checked_sub(1).ok_or_else(too_many)?;
                let zero = zero_of(self.cursor.cx, ty);
                let zero = zero.ok_or_else(|| {
                    refuse(ErrorKind::Unsupported, format!("`{}` has no zero", self.cursor.cx.type_name(ty)))
                })?;
                let is_vulkan_model = self.is_vulkan_model;
                let store = |cursor: &mut Cursor| store(cursor, chain, zero, is_vulkan_model);
                if is_alone {
                    store(&mut self.cursor);
                } else {
                    let is_first = compare_to(&mut self.cursor, OpKind::IEqual, self.index, 0);
                    branch(&mut self.cursor, (is_first, 2), (None, Contents::default()), |cursor, arm| {
                        (arm == 0).then(|| store(cursor)).and(None)
                    });
                }
                Ok(())
            }
        }
    }

    /// A loop from `first` up to `end`.
    fn count(
        &mut self,
        first: Value,
        step: Value,
        end: Value,
        body: impl FnOnce(&mut Self, Value) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let cursor = &mut self.cursor;
        let (op, after) = (cursor.insert(OpData::new(OpKind::Loop, &[first])), cursor.at);
        let (header, continuing) = (cursor.func.add_body(op), cursor.func.add_body(op));
        let counter = cursor.func.add_param(header, Type::U32);
        cursor.at = At::End(continuing);
        let next = combine(cursor, OpKind::IAdd, counter, step);
        cursor.insert(OpData::jump(OpKind::Repeat, op, &[next]));

        cursor.at = At::End(header);
        let goes_on = compare(cursor, OpKind::ULessThan, counter, end);
        let guard = cursor.insert(OpData::new(OpKind::If, &[goes_on]));
        for target in [guard, op] {
            let arm = cursor.func.add_body(guard);
            cursor.func.insert(At::End(arm), OpData::jump(OpKind::Exit, target, &[]));
        }
        body(self, counter)?;
        self.cursor.insert(OpData::jump(OpKind::Continue, op, &[]));
        self.cursor.at = after;
        Ok(())
    }

    fn barrier(&mut self) {
        let mut semantics = MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory;
        if self.is_vulkan_model {
            semantics |= MemorySemantics::MakeAvailable | MemorySemantics::MakeVisible;
        }
        let operands =
            [Scope::Workgroup.0, Scope::Workgroup.0, semantics.0].map(|word| self.cursor.cx.u32(word));
        self.cursor.insert(OpData::new(OpKind::ControlBarrier, &operands));
    }
}

fn store(cursor: &mut Cursor, chain: &[Value], zero: Value, is_vulkan_model: bool) {
    let ty = cursor.cx.pointer_type(StorageClass::Workgroup, cursor.type_of(zero));
    let pointer =
        if let [variable] = *chain { variable } else { cursor.op(OpKind::AccessChain, ty, chain, &[]) };
    // In Vulkan's model, a barrier orders only the accesses that are not private.
    let literals =
        cursor.cx.intern_literals(if is_vulkan_model { &[MemoryAccess::NonPrivatePointer.0] } else { &[] });
    cursor.insert(OpData::new(OpKind::Store, &[pointer, zero]).with_literals(literals));
}
