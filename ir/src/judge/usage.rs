//! Which types and variables would be emitted, and for which entry point.

use crate::analysis::Reach;
use crate::{Def, Func, Function, GlobalKind, Module, Type, Value, ValueData};
use rustc_hash::FxHashSet;
use slotmap::SecondaryMap;

pub(super) struct Usage {
    pub reach: Reach,
    types: Vec<Use>,
    /// By index, the module-level values that an op or an initializer names.
    named: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    None,
    /// It is only part of other types.
    Inner,
    OfValue,
}

pub(super) fn is_live(func: &Function, value: &ValueData) -> bool {
    match value.def() {
        Def::Result(op, _) => func.has_op(op),
        Def::Param(block, _) => func.has_block(block),
        Def::Alias(_) | Def::Detached => false,
    }
}

impl Usage {
    pub fn new(module: &Module) -> Self {
        let cx = &module.cx;
        let (mut types, mut named) = (vec![Use::None; cx.type_count()], vec![false; cx.global_count()]);
        let mut globals: Vec<_> = cx.declared().collect();
        for func in module.funcs().iter().map(|&func| &module[func]) {
            func.values().filter(|it| is_live(func, it)).for_each(|it| types[it.ty.index()] = Use::OfValue);
            types[func.result_type().index()] = Use::OfValue;
            let operands = func.ops_unordered().flat_map(|(_, data)| &data.operands);
            globals.extend(
                operands.filter(|it| it.is_global() && !std::mem::replace(&mut named[it.index()], true)),
            );
        }
        while let Some(value) = globals.pop() {
            let global = cx.global(value);
            types[global.ty.index()] = Use::OfValue;
            if let GlobalKind::Type(ty) = global.kind
                && types[ty.index()] == Use::None
            {
                types[ty.index()] = Use::Inner;
            }
            if !cx.is_debug_information(value) {
                let operands = global.kind.operands().iter();
                globals.extend(operands.filter(|it| !std::mem::replace(&mut named[it.index()], true)));
            }
        }
        let mut pending: Vec<Type> = cx.types().filter(|ty| types[ty.index()] != Use::None).collect();
        while let Some(ty) = pending.pop() {
            cx.for_each_inner_type(cx.type_kind(ty), |inner| {
                if types[inner.index()] == Use::None {
                    types[inner.index()] = Use::Inner;
                    pending.push(inner);
                }
            });
        }
        Self { reach: Reach::new(module), types, named }
    }

    pub fn of_type(&self, ty: Type) -> Use {
        self.types[ty.index()]
    }

    pub fn is_named(&self, value: Value) -> bool {
        self.named[value.index()]
    }
}

/// Finds what each entry point reaches. The ops of a function are looked at once, however many of them call it.
pub(super) struct CallWalk<'m> {
    module: &'m Module,
    named_by: SecondaryMap<Func, Vec<Value>>,
}

impl<'m> CallWalk<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, named_by: SecondaryMap::new() }
    }

    /// The functions and declared values that a function and its callees name, with its own, in order of index.
    pub fn reached_from(&mut self, start: Func) -> Vec<Value> {
        let (module, cx) = (self.module, &self.module.cx);
        let (mut reached, mut pending) = (FxHashSet::from_iter([module[start].value()]), vec![start]);
        while let Some(func) = pending.pop() {
            if !self.named_by.contains_key(func) {
                let operands = module[func].ops_unordered().flat_map(|(_, data)| &data.operands).copied();
                let counts = |&it: &Value| cx.global(it).is_declared() || cx.as_function(it).is_some();
                self.named_by.insert(func, in_order(operands.filter(|it| it.is_global()).filter(counts)));
            }
            let new = self.named_by[func].iter().filter(|&&value| reached.insert(value));
            pending.extend(new.filter_map(|&value| cx.as_function(value)));
        }
        in_order(reached)
    }
}

/// Each of the values once, in order of index.
pub(super) fn in_order(values: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by_key(|value| value.index());
    values.dedup();
    values
}
