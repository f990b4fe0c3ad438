//! Reduces a module to one entry point, with only the code and the variables that it uses.

use super::stages::forget_other_stages;
use super::symbols::{drop_idle_linkage, hide_exports};
use crate::cleanup::dead_globals::dead_globals;
use crate::cleanup::trim_capabilities::trim_capabilities;
use crate::support::forget_in_debug_information;
use crate::{Changed, Pass};
use spirl_ir::analysis::CallGraph;
use spirl_ir::analysis::globals_used;
use spirl_ir::{EntryPoint, Error, ErrorKind, Module, Value};

impl Pass {
    /// The pass that keeps only one entry point, and what that uses.
    ///
    /// Where stages share a name, the execution model tells them apart: `main:Fragment`.
    pub fn keep_entry(name: impl Into<String>) -> Self {
        let name = name.into();
        Self::module("keep-entry", move |module| keep_entry(module, &name))
    }
}

fn keep_entry(module: &mut Module, name: &str) -> Result<Changed, Error> {
    let entry = find(module, name)?.clone();
    for func in module.funcs().to_vec().into_iter().filter(|&func| func != entry.func) {
        module[func].modes_mut().clear();
    }
    let mut used = globals_used(module, &CallGraph::new(module), entry.func);
    used.extend(&entry.interface);
    let (model, has_others) = (entry.model, module.entry_points.len() > 1);
    module.entry_points = vec![entry];
    hide_exports(module);

    let is_unused = |&value: &Value| module.cx.global(value).is_variable() && !used.contains(&value);
    let unused: Vec<Value> = module.cx.declared().filter(is_unused).collect();
    unused.iter().for_each(|&variable| module.cx.erase_global(variable));
    let is_gone = |cx: &spirl_ir::Context, value: Value| value.is_global() && cx.global(value).is_erased();
    forget_in_debug_information(&mut module.cx, is_gone);
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        func.retain_records(|record| !record.operands.iter().any(|&value| is_gone(cx, value)));
    }
    dead_globals(module)?;
    drop_idle_linkage(module);
    if has_others {
        forget_other_stages(module, model);
        trim_capabilities(module)?;
    }
    Ok(true)
}

fn find<'a>(module: &'a Module, name: &str) -> Result<&'a EntryPoint, Error> {
    let full_name = |entry: &EntryPoint| format!("{}:{}", entry.name, entry.model);
    let mut found = module.entry_points.iter().filter(|entry| entry.name == name || full_name(entry) == name);
    let error = match (found.next(), found.next()) {
        (Some(entry), None) => return Ok(entry),
        (Some(entry), Some(_)) => {
            Error::new(ErrorKind::Misuse, format!("several entry points are named `{name}`"))
                .with_help(format!("add the execution model, as in `{}`", full_name(entry)))
        }
        (None, _) => Error::new(ErrorKind::Misuse, format!("the module has no entry point `{name}`"))
            .suggesting(name, module.entry_points.iter().map(|entry| entry.name.as_str())),
    };
    let names: Vec<String> =
        module.entry_points.iter().map(|entry| format!("`{}`", full_name(entry))).collect();
    Err(error.with_note(if names.is_empty() {
        "it has none".into()
    } else {
        format!("it has {}", names.join(", "))
    }))
}
