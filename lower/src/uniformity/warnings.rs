//! Warns of a barrier or a derivative that only some of its invocations may reach.

use super::graph::Cause;
use super::{Uniform, Uniformity};
use crate::Pipeline;
use rustc_hash::FxHashSet;
use spirl_ir::analysis::CallGraph;
use spirl_ir::ops::Stages;
use spirl_ir::spv::{ExecutionModel, Scope};
use spirl_ir::{Context, Error, ErrorKind, Func, Module, Op, OpData, OpKind, Place};

/// Locals as values and calls as code let the analysis tell their uses apart.
const PREPARATION: &str = "split-aggregates, promote-locals, inline, localize-private, split-aggregates, \
                           promote-locals, fold, simplify-control";

/// A warning for each barrier or derivative in control flow that can't be shown to be uniform enough.
///
/// Each names the branch, and the value that makes it differ. The program may still be right, if its
/// inputs make all invocations go the same way. The module must verify.
pub fn divergence_warnings(module: &Module) -> Vec<Error> {
    let mut ops = module.funcs().iter().flat_map(|&func| module[func].ops_unordered());
    if module.entry_points.is_empty() || !ops.any(|(_, data)| demand(&module.cx, data).is_some()) {
        return Vec::new();
    }
    let mut prepared = module.clone();
    let is_prepared = Pipeline::parse(PREPARATION).and_then(|passes| passes.run(&mut prepared)).is_ok();
    let module = if is_prepared { &prepared } else { module };
    let (uniformity, cx) = (Uniformity::new(module), &module.cx);
    // In tessellation control, `InvocationId` and patches follow other rules.
    let entries =
        module.entry_points.iter().filter(|entry| entry.model != ExecutionModel::TessellationControl);
    let reached = CallGraph::new(module).reachable(entries.map(|entry| entry.func));

    let (mut warnings, mut seen) = (Vec::new(), FxHashSet::default());
    for &id in module.funcs().iter().filter(|&&func| reached.contains_key(func)) {
        let func = &module[id];
        for op in func.ops() {
            let Some((needed, group, help)) = demand(cx, &func[op]) else { continue };
            if uniformity.control(id, op) <= needed {
                continue;
            }
            let message =
                format!("`{}` may be reached by only some invocations of a {group}", func[op].kind.name());
            let warning = match cx.source_place(func[op].location()) {
                Some(place) => Error::new(ErrorKind::Invalid, message).at(place),
                None => func.error_at(cx, op, ErrorKind::Invalid, message),
            }
            .with_help(help);
            if seen.insert(warning.to_string()) {
                warnings.push(explained(warning, module, &uniformity, id, op));
            }
        }
    }
    warnings
}

/// How uniform the control at an op must be, the name of that group, and what would mend it.
fn demand(cx: &Context, data: &OpData) -> Option<(Uniform, &'static str, &'static str)> {
    match data.kind {
        OpKind::ControlBarrier
            if data.named("execution").and_then(|it| cx.as_u32(it)) == Some(Scope::Workgroup.0) =>
        {
            Some((
                Uniform::InWorkgroup,
                "workgroup",
                "let all invocations reach the barrier, and guard only their work",
            ))
        }
        kind if kind.has_row() && kind.stages() == Stages::DERIVATIVES => {
            Some((Uniform::InSubgroup, "quad", "compute it before the branch, or give the level of detail"))
        }
        _ => None,
    }
}

fn explained(mut warning: Error, module: &Module, uniformity: &Uniformity, func: Func, op: Op) -> Error {
    let cx = &module.cx;
    let at = |func: Func, op: Op| {
        let location = module[func][op].location();
        cx.source_place(location)
            .or(cx.place(location))
            .map_or(String::new(), |place: Place| format!(" at {place}"))
    };
    let Cause { source, branch } = uniformity.graph.cause(uniformity.functions[func].control[op]);
    if let Some((func, op)) = branch {
        warning = warning.with_note(format!(
            "they may part at the `{}`{}",
            module[func][op].kind.name(),
            at(func, op)
        ));
    }
    if let Some((func, op)) = source {
        let source = describe(module, func, op, &at(func, op));
        warning = warning.with_note(format!("its condition depends on {source}"));
    }
    warning
}

/// What an op gives, followed by `at`, which is empty if it has no place.
fn describe(module: &Module, func: Func, op: Op, at: &str) -> String {
    let read = if at.is_empty() { String::new() } else { format!(", read{at}") };
    let (func, cx) = (&module[func], &module.cx);
    match func[op]
        .pointer()
        .map(|it| func.root(cx, it))
        .filter(|it| it.is_global() && func[op].kind == OpKind::Load)
    {
        Some(variable) => match cx.built_in(variable) {
            Some(built_in) => format!("the built-in {built_in}{read}"),
            None => format!("`{}`{read}", cx.global_name(variable)),
        },
        None => format!("the `{}`{at}", func[op].kind.name()),
    }
}
