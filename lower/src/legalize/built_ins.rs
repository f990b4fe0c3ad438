//! Makes one variable of two that are the same built-in of an entry point, which Vulkan allows only once.
//!
//! Two of different types, or a variable beside a member of a block, are an error there.

use crate::Changed;
use crate::support::{error_at_use, forget_in_debug_information};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirl_ir::analysis::Reach;
use spirl_ir::spv::{BuiltIn, Decoration, StorageClass};
use spirl_ir::{Api, Context, Error, ErrorKind, Module, TypeKind, Value};

pub fn merge_built_ins(module: &mut Module) -> Result<Changed, Error> {
    let (cx, mut all) = (&module.cx, SmallVec::<[_; 16]>::new());
    if !cx.may_have_decoration(Decoration::BuiltIn) {
        return Ok(false);
    }
    cx.declared().for_each(|value| built_ins_of(cx, value, |key| all.push(key)));
    all.sort_unstable();
    if all.windows(2).all(|pair| pair[0] != pair[1]) {
        return Ok(false);
    }
    let twins = find_twins(module)?;
    let kept = |value: Value| {
        std::iter::successors(Some(value), |it| twins.get(it).copied()).last().unwrap_or(value)
    };
    for id in module.funcs().to_vec() {
        module[id].ops_unordered_mut().flat_map(|op| &mut op.operands).for_each(|it| *it = kept(*it));
        module[id].retain_records(|record| !record.operands.iter().any(|it| twins.contains_key(it)));
    }
    module.entry_points.iter_mut().flat_map(|entry| &mut entry.interface).for_each(|it| *it = kept(*it));
    forget_in_debug_information(&mut module.cx, |_, value| twins.contains_key(&value));
    twins.keys().for_each(|&twin| module.cx.erase_global(twin));
    Ok(true)
}

/// Each variable that goes, with an earlier one that stands for it.
fn find_twins(module: &Module) -> Result<FxHashMap<Value, Value>, Error> {
    let (cx, reach, mut twins) = (&module.cx, Reach::new(module), FxHashMap::default());
    for entry in &module.entry_points {
        let mut variables =
            reach.variables(cx, entry.interface.iter().copied().chain([module[entry.func].value()]));
        variables.sort_unstable_by_key(|value| value.index());
        let (mut firsts, mut clashes) = (FxHashMap::default(), Vec::new());
        for value in variables {
            built_ins_of(cx, value, |key| {
                clashes.extend(
                    Some((key.1, *firsts.entry(key).or_insert(value), value)).filter(|it| it.1 != value),
                );
            });
        }
        for (built_in, first, second) in clashes {
            let [a, b] = [first, second].map(|it| cx.global(it));
            if a.ty == b.ty && a.kind == b.kind && a.decorations == b.decorations {
                twins.insert(second, first);
            } else if module.env.api() == Api::Vulkan {
                let [first_name, second_name] = [first, second].map(|it| cx.global_name(it));
                let message = format!(
                    "`{}` has the built-in {built_in} twice, as `{first_name}` and as `{second_name}`",
                    entry.name
                );
                return Err(error_at_use(module, second, ErrorKind::Invalid, message)
                    .with_help("declare it once, or both times with the same type and decorations"));
            }
        }
    }
    Ok(twins)
}

/// Visits the built-in that an input or output is, or those of its members.
#[inline]
fn built_ins_of(cx: &Context, variable: Value, mut visit: impl FnMut((StorageClass, BuiltIn))) {
    let Some((storage @ (StorageClass::Input | StorageClass::Output), held)) =
        cx.as_pointer(cx.global(variable).ty)
    else {
        return;
    };
    match (cx.built_in(variable), cx.type_kind(cx.innermost_element(held))) {
        (Some(built_in), _) => visit((storage, built_in)),
        (_, TypeKind::Struct { members }) => {
            let words = members
                .iter()
                .filter_map(|member| cx.decoration_word(member.decorations, Decoration::BuiltIn));
            words.for_each(|word| visit((storage, BuiltIn(word))));
        }
        _ => {}
    }
}
