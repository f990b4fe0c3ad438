//! Erases the functions and module-level values that nothing uses.
//!
//! What the host sees stays, unless the pass for its kind is run: bindings, inputs, outputs,
//! specialisation constants with an id, and exports. Debug information stays too, but keeps no variable or function alive.

use crate::Changed;
use crate::support::{forget_in_debug_information, is_exported};
use spirl_ir::spv::{BuiltIn, Decoration, StorageClass};
use spirl_ir::{Context, Error, GlobalKind, Module, Spare, TypeKind, Value};

pub fn dead_globals(module: &mut Module) -> Result<Changed, Error> {
    erase_unused(module, |_, _| false)
}

pub fn dead_bindings(module: &mut Module) -> Result<Changed, Error> {
    erase_unused(module, |cx, value| {
        cx.decoration(cx.global(value).decorations, Decoration::Binding).is_some()
    })
}

/// Outputs stay, since the next stage may expect them. So does an input that makes the shader run for each sample.
pub fn dead_inputs(module: &mut Module) -> Result<Changed, Error> {
    erase_unused(module, |cx, value| {
        cx.storage_class(cx.global(value).ty) == Some(StorageClass::Input) && !asks_for_samples(cx, value)
    })
}

fn asks_for_samples(cx: &Context, input: Value) -> bool {
    let asks = |list| {
        let built_in = cx.decoration_word(list, Decoration::BuiltIn).map(BuiltIn);
        matches!(built_in, Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
            || cx.decoration(list, Decoration::Sample).is_some()
    };
    let held = cx.as_pointer(cx.global(input).ty).map(|(_, held)| cx.type_kind(cx.innermost_element(held)));
    asks(cx.global(input).decorations)
        || matches!(held, Some(TypeKind::Struct { members }) if members.iter().any(|it| asks(it.decorations)))
}

pub fn dead_spec_constants(module: &mut Module) -> Result<Changed, Error> {
    erase_unused(module, |cx, value| matches!(cx.global(value).kind, GlobalKind::Spec(_)))
}

/// `may_go` picks what is erased if unused although the host sees it.
fn erase_unused(module: &mut Module, may_go: fn(&Context, Value) -> bool) -> Result<Changed, Error> {
    let live = live_globals(module, may_go);
    let is_live = |value: Value| live[value.index()];
    let dead: Vec<Value> = module.cx.declared().filter(|&value| !is_live(value)).collect();
    let dead_functions: Vec<_> =
        module.funcs().iter().copied().filter(|&func| !is_live(module[func].value())).collect();
    if dead.is_empty() && dead_functions.is_empty() {
        return Ok(false);
    }
    let is_gone = |cx: &Context, value: Value| is_weakly_held(cx, value) && !is_live(value);
    forget_in_debug_information(&mut module.cx, is_gone);
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        let is_kept = |&value: &Value| {
            !value.is_global() || !cx.global(value).is_declared() || live.get(value.index()) != Some(&false)
        };
        func.retain_records(|record| record.operands.iter().all(is_kept));
    }
    module.entry_points.iter_mut().for_each(|entry| entry.interface.retain(|&value| is_live(value)));
    dead.iter().for_each(|&value| module.cx.erase_global(value));
    module.retain_functions(|_, func| is_live(func.value()));
    Ok(true)
}

fn is_weakly_held(cx: &Context, value: Value) -> bool {
    cx.global(value).is_variable() || cx.as_function(value).is_some()
}

fn is_seen_outside(cx: &Context, value: Value) -> bool {
    let global = cx.global(value);
    let has = |kind| cx.decoration(global.decorations, kind).is_some();
    let is_internal =
        matches!(cx.storage_class(global.ty), Some(StorageClass::Private | StorageClass::Workgroup));
    // Workgroup blocks share their memory, so the initialiser of one is that of all.
    let initializes_others = || has(Decoration::Aliased) && !global.kind.operands().is_empty();
    (global.is_variable() && (!is_internal || initializes_others()))
        || cx.ext_set_of(value).is_some()
        || has(Decoration::SpecId)
        || has(Decoration::BuiltIn)
        || is_exported(cx, global.decorations)
}

/// What has been found live, and how much that could be erased has not.
struct Search<'a> {
    module: &'a Module,
    /// The last entry is for the values of functions.
    live: Spare<bool>,
    pending: Spare<Value>,
    unproven: usize,
}

impl Search<'_> {
    #[inline(always)]
    fn reach(&mut self, value: Value) {
        let place = std::hint::select_unpredictable(value.is_global(), value.index(), self.live.len() - 1);
        if !std::mem::replace(&mut self.live[place], true) {
            self.note(value);
        }
    }

    fn note(&mut self, value: Value) {
        let (module, global) = (self.module, self.module.cx.global(value));
        let is_function = module.cx.as_function(value).is_some_and(|func| module.has_func(func));
        self.unproven -= usize::from(global.is_declared() || is_function);
        if is_function || !global.kind.operands().is_empty() {
            self.pending.push(value);
        }
    }
}

/// The search ends once all that could be erased is found live, which is often before any code is looked at.
fn live_globals(module: &Module, may_go: fn(&Context, Value) -> bool) -> Spare<bool> {
    let cx = &module.cx;
    let (mut live, unproven) =
        (Spare::filled(false, cx.global_count()), cx.declared().count() + module.funcs().len());
    live.push(true);
    let mut search = Search { module, live, pending: Spare::new(), unproven };
    module.entry_points.iter().for_each(|entry| search.reach(module[entry.func].value()));
    let functions = module.funcs().iter().map(|&func| &module[func]);
    functions.filter(|func| is_exported(cx, func.decorations())).for_each(|func| search.reach(func.value()));
    cx.declared()
        .filter(|&value| is_seen_outside(cx, value) && !may_go(cx, value))
        .for_each(|it| search.reach(it));
    // Types and decorations are not traced. They name few values, and those cost no code.
    cx.decoration_parameters().for_each(|value| search.reach(value));
    for ty in cx.types() {
        match cx.type_kind(ty) {
            TypeKind::Array { length, .. } => search.reach(*length),
            TypeKind::Generic { operands, .. } => operands.iter().for_each(|&value| search.reach(value)),
            _ => {}
        }
    }

    while let Some(value) = search.pending.pop().filter(|_| search.unproven != 0) {
        let is_debug = cx.is_debug_information(value);
        let operands = cx.global(value).kind.operands().iter();
        operands.filter(|&&it| !(is_debug && is_weakly_held(cx, it))).for_each(|&it| search.reach(it));
        let Some(func) = cx.as_function(value) else { continue };
        module[func].modes().iter().flat_map(|mode| &mode.values).for_each(|&it| search.reach(it));
        for (_, data) in module[func].ops_unordered() {
            data.operands.iter().for_each(|&operand| search.reach(operand));
            if search.unproven == 0 {
                break;
            }
        }
    }
    search.live.pop();
    search.live
}
