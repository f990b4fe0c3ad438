//! Finds what code does with each variable and parameter, by following uses back to where a pointer came from.

use super::Access;

use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use spirl_ir::analysis::{CallGraph, Senders};
use spirl_ir::grammar::Class;
use spirl_ir::spv::{Opcode, OpenCl, StorageClass};
use spirl_ir::{Contents, Context, Effects, Func, Function, Module, OpData, OpKind, Role, Value};

const NONE: Access = Access { reads: false, writes: false };
const READ: Access = Access { reads: true, writes: false };
const WRITE: Access = Access { reads: false, writes: true };
const BOTH: Access = Access { reads: true, writes: true };

impl Access {
    pub(super) fn and(self, other: Self) -> Self {
        Self { reads: self.reads || other.reads, writes: self.writes || other.writes }
    }
}

/// For each function, what it and its callees do with each variable of the module and each of its parameters.
pub(super) type Accesses = SecondaryMap<Func, FxHashMap<Value, Access>>;

pub(super) fn accesses(module: &Module, graph: &CallGraph) -> Accesses {
    let mut all = Accesses::new();
    for &id in graph.bottom_up() {
        let (func, cx) = (&module[id], &module.cx);
        let mut pending = Vec::new();
        for data in func.ops_unordered().map(|(_, data)| data) {
            let callee = data.as_call().and_then(|(callee, _)| cx.as_function(callee));
            let callee = callee.filter(|&it| !module[it].is_declaration());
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
        let mut found = trace_back(cx, func, pending);
        found.retain(|&value, _| value.is_global() || func.def_op(value).is_none());
        all.insert(id, found);
    }
    for &id in graph.bottom_up() {
        // In a cycle, a callee may not have heard from its own yet.
        let callees: Vec<Func> = if graph.is_recursive(id) {
            graph.reachable([id]).keys().collect()
        } else {
            graph.callees(id).collect()
        };
        let theirs = callees.iter().flat_map(|&callee| &all[callee]).filter(|(value, _)| value.is_global());
        for (value, access) in theirs.map(|(&value, &access)| (value, access)).collect::<Vec<_>>() {
            all[id].entry(value).and_modify(|own| *own = own.and(access)).or_insert(access);
        }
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
            data.pointer().and_then(|it| cx.storage_class(func.type_of(cx, it)))
                == Some(StorageClass::UniformConstant)
        }
        kind => {
            kind.is(Role::ANY_CHAIN.or(Role::FORWARD))
                || !kind.effects().intersects(Effects::READS | Effects::WRITES)
        }
    };
    is_derived
        && data.kind != OpKind::Variable
        && data.result().is_some_and(|result| refers(cx, func, result))
}

fn by_op(cx: &Context, func: &Function, data: &OpData, index: usize) -> Access {
    use OpenCl as Cl;
    const UNTYPED_LENGTH: OpKind = OpKind::core(Opcode::UntypedArrayLengthKHR);
    let is_any = |all: &[Cl]| all.iter().any(|&it| OpKind::opencl(it) == data.kind);
    match data.kind {
        OpKind::Return => BOTH,
        kind if kind.is_control() || kind.is(Role::POINTER_TEST) || passes_on(cx, func, data) => NONE,
        OpKind::ArrayLength | UNTYPED_LENGTH => NONE,
        OpKind::ImageQuerySize
        | OpKind::ImageQuerySizeLod
        | OpKind::ImageQueryLevels
        | OpKind::ImageQuerySamples
        | OpKind::ImageQueryLod => NONE,
        kind if [Opcode::ImageQueryFormat, Opcode::ImageQueryOrder].map(OpKind::core).contains(&kind) => NONE,
        kind if index == 0
            && (kind.is(Role::STORE) || matches!(kind, OpKind::AtomicStore | OpKind::ImageWrite)) =>
        {
            WRITE
        }
        kind if kind.is(Role::LOAD) || kind == OpKind::AtomicLoad => READ,
        kind if kind.opcode().and(kind.instruction()).is_some_and(|it| it.class == Class::Image) => READ,
        _ if is_any(&[Cl::vloadn, Cl::vload_half, Cl::vload_halfn, Cl::vloada_halfn]) => READ,
        _ if is_any(&[
            Cl::vstoren,
            Cl::vstore_half,
            Cl::vstore_half_r,
            Cl::vstore_halfn,
            Cl::vstore_halfn_r,
        ]) =>
        {
            WRITE
        }
        _ if is_any(&[Cl::vstorea_halfn, Cl::vstorea_halfn_r]) => WRITE,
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
