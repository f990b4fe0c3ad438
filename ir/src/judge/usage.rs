//! Which types and variables would be emitted, and for which entry point.

use crate::analysis::Reach;
use crate::{Def, Func, Function, GlobalKind, Module, Spare, Type, Value, ValueData};
use smallvec::SmallVec;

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

/// The module-level values that one function and its callees name. Finding them takes a walk for each function asked.
pub(super) struct Reached(Spare<bool>);

impl Reached {
    pub fn new(module: &Module, start: Func) -> Self {
        let (cx, mut pending) = (&module.cx, SmallVec::<[Func; 16]>::from_slice(&[start]));
        let mut named = Spare::filled(false, cx.global_count());
        named[module[start].value().index()] = true;
        while let Some(func) = pending.pop() {
            for (_, data) in module[func].ops_unordered() {
                for &value in &data.operands {
                    if value.is_global() && !std::mem::replace(&mut named[value.index()], true) {
                        pending.extend(cx.as_function(value));
                    }
                }
            }
        }
        Self(named)
    }

    #[inline]
    pub fn has(&self, value: Value) -> bool {
        self.0[value.index()]
    }
}
