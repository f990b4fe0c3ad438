//! What passes ask about the accesses to a variable, and about ops that might run needlessly.

use crate::FuncContext;
use spirl_ir::analysis::{Region, Uses};
use spirl_ir::marks::Marks;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Contents, Context, Effects, Function, Op, OpKind, Role, TypeKind, Value};

/// A local may be asked about at each of its uses, so one with more is not followed.
const MAX_FOLLOWED_USES: usize = 200;

/// The access chains, loads and stores that use a pointer, directly or through those chains.
/// `None` if it is used in any other way, or with memory operands that order it.
pub fn accesses(func: &Function, cx: &Context, uses: &Uses, pointer: Value) -> Option<Vec<Op>> {
    plain_uses(func, cx, uses, pointer, false)
}

/// Whether a pointer to a local may be kept in memory, or come back from a call.
pub fn keeps_pointers(cx: &Context) -> bool {
    cx.types().any(|ty| match *cx.type_kind(ty) {
        TypeKind::Pointer { pointee: inner, .. } | TypeKind::Function { result: inner, .. } => {
            cx.holds(inner, Contents::POINTER)
        }
        _ => false,
    })
}

/// Whether the only ways to a local are its own chains, and the parameters of a call that is given one of these.
/// That is so only in a module that [keeps no pointers](keeps_pointers).
pub fn has_no_alias(func: &Function, cx: &Context, uses: &Uses, local: Value) -> bool {
    uses.of(local).len() <= MAX_FOLLOWED_USES && plain_uses(func, cx, uses, local, true).is_some()
}

fn plain_uses(
    func: &Function,
    cx: &Context,
    uses: &Uses,
    pointer: Value,
    may_be_passed: bool,
) -> Option<Vec<Op>> {
    let (mut pointers, mut all) = (vec![pointer], Vec::new());
    while let Some(pointer) = pointers.pop() {
        for one in uses
            .of(pointer)
            .iter()
            .filter(|one| !(may_be_passed && func[one.op].kind == OpKind::FunctionCall))
        {
            let data = Some(&func[one.op]).filter(|_| one.index == 0)?;
            match data.kind {
                OpKind::Load | OpKind::Store if !data.has_memory_order(cx) => {}
                kind if kind.is(Role::CHAIN) => pointers.extend(data.result()),
                _ => return None,
            }
            all.push(one.op);
        }
    }
    Some(all)
}

impl FuncContext<'_> {
    /// Whether a value has no demand, so that it may be folded, split or promoted.
    #[inline]
    pub(crate) fn is_plain(&self, value: Value) -> bool {
        Marks::of(self.func, self.cx, value).are_optional(self.cx)
    }

    /// Whether nothing writes the memory behind a pointer while the program runs.
    pub(crate) fn is_read_only(&self, pointer: Value) -> bool {
        self.func.region(self.cx, self.func.root(self.cx, pointer)) == Region::Constant
    }

    /// Whether an op may run where it would not have, whatever its operands, once it has no promises.
    #[inline]
    pub(crate) fn is_harmless(&self, op: Op) -> bool {
        let data = &self.func[op];
        data.result().is_some_and(|result| match data.kind {
            OpKind::Load => {
                !self.is_volatile(op)
                    && data.pointer().is_some_and(|it| self.func.is_always_there(self.cx, it))
            }
            kind if kind.is(Role::CHAIN) => self.func.is_always_there(self.cx, result),
            OpKind::FunctionCall | OpKind::SampledImage => false,
            _ => self.effects(op) == Effects::PURE,
        })
    }

    /// Whether an access chain has an index that all invocations running it must agree on: one that picks
    /// a descriptor, or any into push constants. They may agree only where it stands.
    pub(crate) fn needs_uniform_index(&self, op: Op) -> bool {
        let Some(chain) = self.func[op].as_plain_chain() else { return false };
        let uniform = match self.cx.storage_class(self.type_of(chain.base)) {
            Some(StorageClass::PushConstant) => chain.indices,
            _ if self.cx.descriptor_indexing(chain.base).is_some() => {
                &chain.indices[..chain.indices.len().min(1)]
            }
            _ => &[],
        };
        !uniform.iter().all(|index| index.is_global())
    }
}
