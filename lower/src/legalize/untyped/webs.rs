//! Which pointers must become addresses: those that something untyped is done to, and all that they meet.

use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::spv::StorageClass;
use spirl_ir::{Contents, Context, Function, GlobalKind, OpData, OpKind, Role, Type, Value};

pub use crate::legalize::sized_copies::SIZED_COPY;

/// Whether a type is or holds a logical pointer.
pub fn has_pointer(cx: &Context, ty: Type) -> bool {
    cx.holds(ty, Contents::POINTER)
}

pub fn has_seed(cx: &Context, func: &Function) -> bool {
    func.ops_unordered().any(|(_, op)| pointers(cx, func, op).any(|it| is_seed(cx, func, op, it)))
}

pub fn passes_pointers(cx: &Context, func: &Function) -> bool {
    has_pointer(cx, func.result_type()) || func.params().iter().any(|&param| has_pointer(cx, func[param].ty))
}

/// Whether no other function need know how this one is lowered: it shares no root but buffers, and takes no
/// pointer from a number or from memory.
pub fn keeps_to_itself(cx: &Context, func: &Function) -> bool {
    let lowered = lowered_values(cx, func, false);
    let is_shared = |&value: &Value| {
        value.is_global()
            && cx.global(value).is_variable()
            && cx.storage_class(cx.global(value).ty) != Some(StorageClass::StorageBuffer)
    };
    let takes_one = |op: &OpData| match op.kind {
        OpKind::Load => true,
        OpKind::Bitcast | OpKind::ConvertUToPtr => !has_pointer(cx, func.type_of(cx, op.operands[0])),
        _ => false,
    };
    !lowered.iter().any(is_shared)
        && !lowered.iter().filter_map(|&it| func.def_op(it)).any(|op| takes_one(&func[op]))
}

/// The values that are or hold pointers to lower, module-level ones too.
pub fn lowered_values(cx: &Context, func: &Function, is_kernel: bool) -> FxHashSet<Value> {
    let (mut neighbours, mut pending) = (FxHashMap::<Value, Vec<Value>>::default(), Vec::new());
    let mut link = |a, b| {
        neighbours.entry(a).or_default().push(b);
        neighbours.entry(b).or_default().push(a);
    };
    for op in func.ops() {
        let data = &func[op];
        for (port, range) in func.sends(op) {
            let pairs = func.port_values(port).iter().zip(&data.operands[range]);
            pairs.filter(|pair| has_pointer(cx, func[*pair.0].ty)).for_each(|(&to, &from)| link(to, from));
        }
        let own: Vec<Value> = pointers(cx, func, data).collect();
        if !data.kind.is_control() {
            own.windows(2).for_each(|pair| link(pair[0], pair[1]));
        }
        let is_wanted =
            |&it: &Value| is_seed(cx, func, data, it) || is_kernel && is_memory(cx, func.type_of(cx, it));
        pending.extend(own.into_iter().filter(is_wanted));
    }
    let mut lowered = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if lowered.insert(value) {
            pending.extend(neighbours.remove(&value).unwrap_or_default());
        }
    }
    lowered
}

fn pointers<'a>(cx: &'a Context, func: &'a Function, op: &'a OpData) -> impl Iterator<Item = Value> + 'a {
    op.operands.iter().chain(op.results()).copied().filter(|&it| has_pointer(cx, func.type_of(cx, it)))
}

/// Whether a kernel's pointer is to plain memory, and not to what stands for its arguments and built-ins.
fn is_memory(cx: &Context, ty: Type) -> bool {
    cx.as_pointer(ty).is_none_or(|(storage, pointee)| {
        !matches!(storage, StorageClass::Input | StorageClass::PushConstant)
            && !cx.holds(pointee, Contents::HANDLE)
    })
}

/// Whether `op` does something untyped to `value`, which is one of its operands or results.
fn is_seed(cx: &Context, func: &Function, op: &OpData, value: Value) -> bool {
    let pointer = cx.as_pointer(func.type_of(cx, value));
    let is_untyped = op.kind.is(Role::STEP.or(Role::POINTER_TEST))
        || matches!(op.kind, OpKind::Bitcast | OpKind::ConvertPtrToU | OpKind::ConvertUToPtr | SIZED_COPY)
        || matches!(cx.global_kind(value), Some(GlobalKind::Null))
        || pointer
            .is_some_and(|(storage, pointee)| storage == StorageClass::Generic || has_pointer(cx, pointee));
    is_untyped && pointer.is_none_or(|(_, pointee)| !cx.holds(pointee, Contents::HANDLE))
}
