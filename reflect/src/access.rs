//! Finds what code does with each variable and parameter, by following uses back to where a pointer came from.

use super::Access;

use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use spirl_ir::analysis::{CallGraph, Senders};
use spirl_ir::grammar::Class;
use spirl_ir::spv::{Opcode, StorageClass};
use spirl_ir::{Contents, Context, Effects, Func, Function, Module, OpData, OpKind, Value};

const NONE: Access = Access { reads: false, writes: false };
const READ: Access = Access { reads: true, writes: false };
const WRITE: Access = Access { reads: false, writes: true };
const BOTH: Access = Access { reads: true, writes: true };

impl Access {
    pub(super) fn and(self, other: Self) -> Self {
        Self { reads: self.reads || other.reads, writes: self.writes || other.writes }
    }
}

/// For each function, what its own ops, and its callees through their parameters, do with each value.
pub(super) type Accesses = SecondaryMap<Func, FxHashMap<Value, Access>>;

pub(super) fn accesses(module: &Module, graph: &CallGraph) -> Accesses {
    let mut all = Accesses::new();
    for &id in graph.bottom_up() {
        let (func, cx) = (&module[id], &module.cx);
        let mut pending = Vec::new();
        for data in func.ops_unordered().map(|(_, data)| data) {
            let callee = data.operands.first().and_then(|&callee| cx.as_function(callee));
            let callee =
                callee.filter(|&it| data.kind == OpKind::FunctionCall && !module[it].is_declaration());
            for (index, &operand) in data.operands.iter().enumerate().filter(|&(_, &it)| refers(cx, func, it))
            {
                let access = match callee.and_then(|callee| Some((&module[callee], all.get(callee)?))) {
                    Some((callee, known)) if index > 0 => {
                        known.get(&callee.params()[index - 1]).copied().unwrap_or(NONE)
                    }
                    _ => by_op(cx, func, data, index),
                };
                pending.push((operand, access));
            }
        }
        all.insert(id, trace_back(cx, func, pending));
    }
    all
}

/// Whether a value may lead to a resource. A buffer address leads out of all that are bound.
fn refers(cx: &Context, func: &Function, value: Value) -> bool {
    let ty = func.type_of(cx, value);
    match cx.storage_class(ty) {
        Some(storage) => storage != StorageClass::PhysicalStorageBuffer,
        None => cx.holds(ty, Contents::POINTER | Contents::HANDLE),
    }
}

/// Whether the result of an op leads to the same resources as its operands.
fn passes_on(cx: &Context, func: &Function, data: &OpData) -> bool {
    let is_derived = match data.kind {
        OpKind::Load => {
            cx.storage_class(func.type_of(cx, data.operands[0])) == Some(StorageClass::UniformConstant)
        }
        kind => is_any_chain(kind) || !kind.effects().intersects(Effects::READS | Effects::WRITES),
    };
    is_derived
        && data.kind != OpKind::Variable
        && data.result().is_some_and(|result| refers(cx, func, result))
}

/// Whether it is an access chain of any kind, typed or not.
fn is_any_chain(kind: OpKind) -> bool {
    kind.opcode().and_then(Opcode::name).is_some_and(|name| name.contains("AccessChain"))
}

fn by_op(cx: &Context, func: &Function, data: &OpData, index: usize) -> Access {
    use OpKind as K;
    let name = data.kind.instruction().map_or("", |instruction| instruction.name);
    let class = data.kind.opcode().and(data.kind.instruction()).map(|instruction| instruction.class);
    match data.kind {
        K::Return => BOTH,
        kind if kind.is_control() || passes_on(cx, func, data) => NONE,
        K::Load | K::AtomicLoad => READ,
        K::Store | K::AtomicStore | K::CopyMemory | K::ImageWrite if index == 0 => WRITE,
        K::CopyMemory => READ,
        K::PtrEqual | K::PtrNotEqual | K::PtrDiff => NONE,
        _ if name.contains("ArrayLength") || name.starts_with("OpImageQuery") => NONE,
        _ if class == Some(Class::Image) => READ,
        // Most of these families have no row, and all are named for what they do.
        _ if name.starts_with("OpCooperative") && name.contains("Load") || name.starts_with("vload") => READ,
        _ if name.starts_with("OpCooperative") && name.contains("Store") || name.starts_with("vstore") => {
            WRITE
        }
        // A pointer that is stored, converted or given to an unknown op may be used for anything.
        _ => BOTH,
    }
}

fn trace_back(cx: &Context, func: &Function, mut pending: Vec<(Value, Access)>) -> FxHashMap<Value, Access> {
    let (senders, mut found) = (Senders::new(func), FxHashMap::default());
    while let Some((value, access)) = pending.pop() {
        let old = found.get(&value).copied();
        let new = access.and(old.unwrap_or(NONE));
        found.insert(value, new);
        if old == Some(new) || value.is_global() {
            continue;
        }
        pending
            .extend(senders.sources(func, value).map(|one| (func[one.op].operands[one.index as usize], new)));
        if let Some(op) = func.def_op(value).filter(|&op| passes_on(cx, func, &func[op])) {
            pending.extend(func[op].operands.iter().filter(|&&it| refers(cx, func, it)).map(|&it| (it, new)));
        }
    }
    found
}
