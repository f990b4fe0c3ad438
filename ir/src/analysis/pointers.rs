//! Where a pointer or a handle leads, what may alias it, and whether an access through it is volatile.
//!
//! A pointer is a *root* and a *path*. The root is what chains, copies and casts started from: a variable,
//! or else a parameter, a join or an address, of which only the storage class is known. The path is the
//! indices from there, constant or not, for as long as they follow the root's own type.

use crate::marks::Marks;
use crate::spv::{Decoration, StorageClass};
use crate::{
    Contents, Context, Decorations, Flags, Function, Module, OpData, OpKind, Operands, Role, Type, TypeKind,
    Value,
};

/// Real chains are short, and the limit keeps a long one from costing its length at each use.
const MAX_LINKS: usize = 32;

/// A part of memory. Two accesses can touch the same bytes only if their regions are equal, or one is `Anywhere`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// Nothing writes it while the program runs.
    Constant,
    /// All buffers, since the host may bind one twice, or pass its address.
    Buffers,
    /// All Workgroup blocks, which share their memory.
    WorkgroupBlocks,
    /// This variable.
    Variable(Value),
    /// Not known.
    Anywhere,
}

/// A pointer as indices into its root's own type.
#[derive(Clone, Debug)]
pub struct Path {
    /// Where it starts.
    pub root: Value,
    /// The indices, if no step, cast or untyped chain is on the way.
    pub indices: Option<Operands>,
}

impl Function {
    /// The pointer or handle that `value` is made from, and the op that makes it.
    #[inline(always)]
    fn origin(&self, cx: &Context, value: Value) -> Option<(Value, &OpData)> {
        let data = &self[self.def_op(value)?];
        let &first = data.operands.first()?;
        let origin = match data.kind {
            kind if kind.is(Role::CHAIN) => first,
            kind if kind.is(Role::ANY_CHAIN) => data.as_chain()?.base,
            // A handle leads to the descriptor that it was loaded from.
            OpKind::Load if cx.holds(self[value].ty, Contents::HANDLE) => {
                (cx.storage_class(self.type_of(cx, first)) == Some(StorageClass::UniformConstant))
                    .then_some(first)?
            }
            kind if kind.is(Role::FORWARD) => {
                let ty = self.type_of(cx, first);
                (cx.storage_class(ty).is_some() || cx.holds(ty, Contents::HANDLE)).then_some(first)?
            }
            _ => return None,
        };
        Some((origin, data))
    }

    /// What chains, copies and casts started from, on the way to this pointer or handle.
    #[doc(hidden)]
    #[inline]
    pub fn root(&self, cx: &Context, mut pointer: Value) -> Value {
        for _ in 0..MAX_LINKS {
            let Some((origin, _)) = self.origin(cx, pointer) else { break };
            pointer = origin;
        }
        self.resolve(pointer)
    }

    /// The root of a pointer, with the way from there.
    #[doc(hidden)]
    pub fn path(&self, cx: &Context, mut pointer: Value) -> Path {
        let mut indices = Some(Operands::new());
        for _ in 0..MAX_LINKS {
            let Some((origin, data)) = self.origin(cx, pointer) else { break };
            match (data.as_plain_chain(), &mut indices) {
                (Some(chain), Some(indices)) => indices.insert_from_slice(0, chain.indices),
                _ if data.kind == OpKind::CopyObject => {}
                _ => indices = None,
            }
            pointer = origin;
        }
        indices.iter_mut().flatten().for_each(|index| *index = self.resolve(*index));
        Path { root: self.resolve(pointer), indices }
    }

    /// Whether `value` is a variable of the function or of the module, typed or not.
    #[doc(hidden)]
    #[inline]
    pub fn is_variable(&self, cx: &Context, value: Value) -> bool {
        match self.def_op(value) {
            Some(op) => matches!(self[op].kind, OpKind::Variable | UNTYPED_VARIABLE),
            None => value.is_global() && cx.global(value).is_variable(),
        }
    }

    /// Where the pointers with this root may lead.
    #[doc(hidden)]
    #[inline]
    pub fn region(&self, cx: &Context, root: Value) -> Region {
        let ty = self.type_of(cx, root);
        let held = || cx.as_pointer(ty).map(|(_, held)| cx.innermost_element(held));
        match cx.storage_class(ty) {
            Some(StorageClass::UniformConstant | StorageClass::PushConstant | StorageClass::Input) => {
                Region::Constant
            }
            // With `BufferBlock` instead, it is a storage buffer.
            Some(StorageClass::Uniform) if root.is_global() && held().is_some_and(|it| cx.is_block(it)) => {
                Region::Constant
            }
            Some(
                StorageClass::StorageBuffer
                | StorageClass::Uniform
                | StorageClass::PhysicalStorageBuffer
                | StorageClass::CrossWorkgroup,
            ) => Region::Buffers,
            _ if !self.is_variable(cx, root) => Region::Anywhere,
            Some(StorageClass::Workgroup) if held().is_none_or(|it| cx.is_block(it)) => {
                Region::WorkgroupBlocks
            }
            Some(
                StorageClass::Function
                | StorageClass::Private
                | StorageClass::Workgroup
                | StorageClass::Output,
            ) => Region::Variable(root),
            _ => Region::Anywhere,
        }
    }

    /// Whether an access through one pointer may touch what one through the other does.
    #[doc(hidden)]
    pub fn may_alias(&self, cx: &Context, a: Value, b: Value) -> bool {
        let (a, b) = (self.path(cx, a), self.path(cx, b));
        if a.root != b.root {
            let regions = [a.root, b.root].map(|root| self.region(cx, root));
            return regions[0] == regions[1] || regions.contains(&Region::Anywhere);
        }
        // Two descriptors of one array may be the same buffer.
        let are_descriptors = cx.descriptor_indexing(a.root).is_some();
        let (Some(a), Some(b)) = (a.indices, b.indices) else { return true };
        let differ = |(&a, &b): (&Value, &Value)| cx.as_u32(a).zip(cx.as_u32(b)).is_some_and(|(a, b)| a != b);
        let mut steps = a.iter().zip(&b);
        are_descriptors && a.first() != b.first() || !steps.any(differ)
    }

    /// Whether a pointer is to a fixed place in memory that is the invocation's own or is always provided.
    /// A descriptor is not: one that is never reached need not be bound.
    #[doc(hidden)]
    pub fn is_always_there(&self, cx: &Context, pointer: Value) -> bool {
        let is_own = |storage| {
            matches!(
                storage,
                StorageClass::PushConstant
                    | StorageClass::Input
                    | StorageClass::Private
                    | StorageClass::Function
            )
        };
        if !cx.storage_class(self.type_of(cx, pointer)).is_some_and(is_own) {
            return false;
        }
        let Path { root, indices: Some(indices) } = self.path(cx, pointer) else { return false };
        let part = |ty: Type, &index: &Value| cx.part_within(ty, cx.as_u32(index)?);
        let whole = cx.as_pointer(self.type_of(cx, root)).filter(|_| self.is_variable(cx, root));
        whole.is_some_and(|(_, ty)| indices.iter().try_fold(ty, part).is_some())
    }
}

const UNTYPED_VARIABLE: OpKind = OpKind::core(crate::spv::Opcode::UntypedVariableKHR);

/// Tells which accesses of a module must happen just as they are written.
#[derive(Clone, Debug, Default)]
pub struct Volatility {
    is_possible: bool,
    /// The one mark that counts, if not all that bind accesses do.
    only: Option<Decoration>,
    /// The storage classes that have such a variable, to which a pointer of unknown origin may lead.
    classes: Vec<StorageClass>,
}

impl Volatility {
    /// Looks at the variables and parameters, if any mark of this sort is there.
    pub fn new(module: &Module) -> Self {
        let is_possible = module.cx.may_have_mark(crate::marks::Traits::OF_ACCESSES);
        Self { is_possible, ..Self::default() }.with_classes(module)
    }

    /// As [`Self::new`], where only this mark counts.
    pub fn of_mark(module: &Module, mark: Decoration) -> Self {
        Self { is_possible: module.cx.may_have_decoration(mark), only: Some(mark), classes: Vec::new() }
            .with_classes(module)
    }

    fn with_classes(self, module: &Module) -> Self {
        if !self.is_possible {
            return self;
        }
        let cx = &module.cx;
        let globals = cx.declared().map(|value| (cx.global(value).ty, cx.global(value).decorations));
        let locals =
            module.funcs().iter().flat_map(|&func| module[func].values()).map(|it| (it.ty, it.decorations));
        let marked = globals.chain(locals).filter(|&(ty, decorations)| self.is_marked(cx, ty, decorations));
        // A handle's marks are those of its descriptor.
        let mut classes: Vec<_> =
            marked.map(|(ty, _)| cx.storage_class(ty).unwrap_or(StorageClass::UniformConstant)).collect();
        classes.sort_unstable();
        classes.dedup();
        Self { classes, ..self }
    }

    /// Whether an access is volatile, coherent or ordered, by its own operands or by what it touches.
    #[inline(always)]
    pub fn of(&self, func: &Function, cx: &Context, access: &OpData) -> bool {
        matches!(access.kind, OpKind::Load | OpKind::Store) && access.has_memory_order(cx)
            || self.is_possible
                && access.pointer().or(access.image()).is_some_and(|it| self.of_pointer(func, cx, it))
    }

    /// Whether the very part that a pointer or handle leads to is marked. The mark of a member beside it does not count.
    pub fn of_part(&self, func: &Function, cx: &Context, pointer: Value) -> bool {
        if !self.is_possible || !self.of_pointer(func, cx, pointer) {
            return false;
        }
        let Path { root, indices } = func.path(cx, pointer);
        let whole = cx.as_pointer(func.type_of(cx, root)).filter(|_| func.is_variable(cx, root));
        let (Some((_, mut ty)), Some(indices)) = (whole, indices) else { return true };
        for number in indices.iter().map(|&index| cx.as_u32(index).unwrap_or(0)) {
            if let TypeKind::Struct { members } = cx.type_kind(ty)
                && members.get(number as usize).is_some_and(|member| self.counts(cx, member.decorations))
            {
                return true;
            }
            ty = cx.part_type(ty, number).unwrap_or(Type::VOID);
        }
        cx.holds(ty, Contents::VOLATILE)
            || [root, pointer].iter().any(|&it| self.counts(cx, decorations(func, cx, it)))
    }

    fn of_pointer(&self, func: &Function, cx: &Context, pointer: Value) -> bool {
        let root = func.root(cx, pointer);
        let ty = func.type_of(cx, root);
        let class = cx.storage_class(ty).unwrap_or(StorageClass::UniformConstant);
        let may_lead_there = match func.is_variable(cx, root) {
            // An untyped variable may be seen as a struct with such a member.
            true => cx.as_pointer(ty).is_none() && cx.may_hold(Contents::VOLATILE),
            false => self.classes.iter().any(|&marked| marked == class || class == StorageClass::Generic),
        };
        may_lead_there
            || self.is_marked(cx, ty, decorations(func, cx, root))
            || self.counts(cx, decorations(func, cx, func.resolve(pointer)))
    }

    fn counts(&self, cx: &Context, list: Decorations) -> bool {
        match self.only {
            Some(mark) => cx.decoration(list, mark).is_some(),
            None => Marks::new(Flags::NONE, list).bind_accesses(cx),
        }
    }

    fn is_marked(&self, cx: &Context, ty: Type, list: Decorations) -> bool {
        self.counts(cx, list) || cx.as_pointer(ty).is_some_and(|(_, held)| cx.holds(held, Contents::VOLATILE))
    }
}

fn decorations(func: &Function, cx: &Context, value: Value) -> Decorations {
    func.get(value).map_or_else(|| cx.global(value).decorations, |it| it.decorations)
}
