//! What a module imports and exports.

use crate::support::filtered;
use spirl_ir::grammar::decode_string;
use spirl_ir::spv::{Capability, Decoration, LinkageType};
use spirl_ir::{Decorations, Module, Value};

/// A function, variable or constant with `LinkageAttributes`.
pub(super) struct Symbol {
    pub name: String,
    pub linkage: LinkageType,
    pub value: Value,
}

fn decorations(module: &Module, value: Value) -> Decorations {
    module
        .cx
        .as_function(value)
        .map_or(module.cx.global(value).decorations, |func| module[func].decorations())
}

pub(super) fn symbols(module: &Module) -> Vec<Symbol> {
    let symbol = |value| {
        let words =
            &module.cx.decoration(decorations(module, value), Decoration::LinkageAttributes)?.literals;
        Some(Symbol { name: decode_string(words)?.0, linkage: LinkageType(*words.last()?), value })
    };
    let functions = module.funcs().iter().map(|&func| module[func].value());
    module.cx.declared().chain(functions).filter_map(symbol).collect()
}

/// Takes a decoration off a function or a declared value.
pub(super) fn undecorate(module: &mut Module, value: Value, kind: Decoration) {
    let old = decorations(module, value);
    let list = filtered(&mut module.cx, old, |it| it != kind);
    match module.cx.as_function(value) {
        Some(func) => module[func].set_decorations(list),
        None => module.cx.declared_mut(value).decorations = list,
    }
}

/// Makes all exports internal.
pub(super) fn hide_exports(module: &mut Module) {
    for symbol in symbols(module).into_iter().filter(|symbol| symbol.linkage != LinkageType::Import) {
        undecorate(module, symbol.value, Decoration::LinkageAttributes);
    }
}

/// Drops the capability for linking if nothing is left to link. Vulkan does not allow it.
pub(super) fn drop_idle_linkage(module: &mut Module) {
    if symbols(module).is_empty() {
        module.capabilities_mut().retain(|&capability| capability != Capability::Linkage);
        module.extensions_mut().retain(|name| name != "SPV_KHR_linkonce_odr");
    }
}
