//! Checks what depends on where an op stands: the stages that reach it, the environment, and the model.
//!
//! One sweep finds the stages that each function allows. Only on a conflict is the call path looked for.

use super::check::Call;
use super::signature::Constancy;
use super::{Encoding, Stages};
use super::{KindSet, OpKind, Role};
use crate::spv::{ExecutionMode, Scope, StorageClass};
use crate::{Api, EntryPoint, Error, ErrorKind, Func, Function, Module, OpData, Provenance, Type};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

static PLACED: KindSet = super::table::kinds_with(Role::NONE, super::row::PLACED).or(KindSet::WITHOUT_ROWS);

/// Checks that each op is legal in its module and in every stage that reaches it. The ops must be well typed.
pub fn check_legality(module: &Module) -> Result<(), Error> {
    let stages = module.entry_points.iter().fold(Stages::NONE, |all, entry| all | stages_of(module, entry));
    let is_shared =
        |value| module.cx.storage_class(module.cx.global(value).ty) == Some(StorageClass::Workgroup);
    let lacks_workgroups =
        module.env.api() == Api::Vulkan && stages.without(Stages::WORKGROUPS) != Stages::NONE;
    let checker = Checker { module, watches_memory: lacks_workgroups && module.cx.declared().any(is_shared) };
    let mut allowed = FxHashMap::default();
    for &id in module.funcs() {
        let (func, mut all) = (&module[id], Stages::ALL);
        let is_suspect = |kind: OpKind| {
            checker.watches_memory || kind.depends_on_place() || kind.opcode().is_none() && !kind.is_control()
        };
        if !checker.watches_memory && !func.kinds().intersects(&PLACED) && module.env.api() == Api::Universal
        {
            continue;
        }
        for (_, data) in func.ops_of(is_suspect) {
            match checker.stages(func, data) {
                Ok((stages, _)) => all = all & stages,
                Err(_) => return checker.first_fault(func, Stages::ALL).map_or(Ok(()), Err),
            }
        }
        allowed.extend((all != Stages::ALL).then_some((id, all)));
    }
    let is_barred =
        |entry: &&EntryPoint| allowed.values().any(|all| !all.intersects(stages_of(module, entry)));
    module.entry_points.iter().filter(is_barred).try_for_each(|entry| checker.entry_point(entry, &allowed))
}

/// The stage of an entry point, and `QUADS` if it has derivatives by its execution mode.
fn stages_of(module: &Module, entry: &EntryPoint) -> Stages {
    let modes = &module[entry.func].modes;
    let has_quads = modes.iter().any(|mode| {
        matches!(mode.kind, ExecutionMode::DerivativeGroupQuadsKHR | ExecutionMode::DerivativeGroupLinearKHR)
    });
    Stages::of(entry.model) | if has_quads { Stages::QUADS } else { Stages::NONE }
}

struct Checker<'a> {
    module: &'a Module,
    /// Whether there is workgroup memory, and a stage that can have none.
    watches_memory: bool,
}

impl Checker<'_> {
    /// The stages that an op allows, and what about it rules out the others.
    #[inline(always)]
    fn stages(&self, func: &Function, data: &OpData) -> Result<(Stages, &'static str), Error> {
        let cx = &self.module.cx;
        let is_shared = |&value: &crate::Value| {
            value.is_global() && cx.storage_class(cx.global(value).ty) == Some(StorageClass::Workgroup)
        };
        if self.watches_memory && data.operands.iter().any(is_shared) {
            return Ok((Stages::WORKGROUPS, " of workgroup memory"));
        }
        // An API promises only its own set. Validators take any, and so do some drivers, so a producer's choice stays.
        let is_built = self.module.provenance() == Provenance::Built;
        match (data.kind.encoding(), self.module.env.api()) {
            (Encoding::OpenCl(_), Api::Vulkan | Api::OpenGl) if is_built => Ok((Stages::KERNEL, "")),
            (Encoding::Glsl(_), Api::OpenCl) if is_built => Ok((Stages::SHADERS, "")),
            _ if data.kind.depends_on_place() => self.overload_stages(func, data),
            _ => Ok((Stages::ALL, "")),
        }
    }

    fn overload_stages(&self, func: &Function, data: &OpData) -> Result<(Stages, &'static str), Error> {
        let (cx, kind) = (&self.module.cx, data.kind);
        let result = Some(data.result().map_or(Type::VOID, |value| func[value].ty));
        let call =
            Call { cx, func, kind, operands: &data.operands, literals: cx.literals(data.literals), result };
        let overload = call.resolve(cx.overloads(kind), |overload, _| overload)?;
        let mut stages = (overload.stages, "");
        for (index, param) in overload.params.iter().enumerate() {
            if param.constancy == Constancy::InShaders && !self.module.is_kernel() && !call.is_constant(index)
            {
                return Err(call.error(format!("needs a constant as argument {} in a shader", index + 1)));
            }
            let is_scope = kind
                .operand_names()
                .get(index)
                .is_some_and(|&name| matches!(name, "scope" | "execution" | "memory"));
            if is_scope && self.is_vulkan() && cx.as_u32(call.value(index)) == Some(Scope::Workgroup.0) {
                stages =
                    (stages.0 & (Stages::WORKGROUPS | Stages::TESSELLATION_CONTROL), " across a workgroup");
            }
        }
        Ok(stages)
    }

    fn is_vulkan(&self) -> bool {
        self.module.env.api() == Api::Vulkan
    }

    /// The first op, in the order of the code, that is illegal in the module or in `stage`.
    #[cold]
    fn first_fault(&self, func: &Function, stage: Stages) -> Option<Error> {
        let cx = &self.module.cx;
        func.ops().find_map(|op| {
            let message = match self.stages(func, &func[op]) {
                Ok((allowed, _)) if allowed.intersects(stage) => return None,
                Ok((allowed, what)) => {
                    let (name, stage) = (cx.op_name(func[op].kind), stage.without(Stages::QUADS));
                    format!("`{name}`{what} can't be used in the {stage} stage, only in: {allowed}")
                }
                Err(error) => error.message().to_owned(),
            };
            Some(func.error_at(cx, op, ErrorKind::Invalid, message))
        })
    }

    fn entry_point(&self, entry: &EntryPoint, allowed: &FxHashMap<Func, Stages>) -> Result<(), Error> {
        let (module, stage) = (self.module, stages_of(self.module, entry));
        let is_barred = |func| allowed.get(&func).is_some_and(|all| !all.intersects(stage));
        let Some((func, path)) = call_path(module, entry.func, is_barred) else { return Ok(()) };
        let note = format!("the entry point `{}` reaches it by {path}", entry.name);
        self.first_fault(&module[func], stage).map_or(Ok(()), |error| Err(error.with_note(note)))
    }
}

/// The nearest function that `start` reaches and that is `wanted`, with the path to it as `main -> shade -> blur`.
#[doc(hidden)]
pub fn call_path(module: &Module, start: Func, wanted: impl Fn(Func) -> bool) -> Option<(Func, String)> {
    let (mut callers, mut pending) = (FxHashMap::from_iter([(start, None)]), VecDeque::from([start]));
    while let Some(id) = pending.pop_front() {
        if wanted(id) {
            let name = |id: Func| module[id].name.map_or("(unnamed)", |name| module.cx.name(name));
            let mut path: Vec<_> = std::iter::successors(Some(id), |id| callers[id]).map(name).collect();
            path.reverse();
            return Some((id, path.join(" -> ")));
        }
        let operands = module[id].ops().flat_map(|op| &module[id][op].operands);
        for callee in operands.filter_map(|&operand| module.cx.as_function(operand)) {
            callers.entry(callee).or_insert_with(|| {
                pending.push_back(callee);
                Some(id)
            });
        }
    }
    None
}
