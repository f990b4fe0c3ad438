//! Drops what only tools read, and with it the extensions that a device would have to know.

use crate::Changed;
use crate::support::{filtered, retype};
use spirl_ir::spv::{Decoration, Opcode};
use spirl_ir::{Context, Error, LocationData, Module, OpData, TypeKind, Value};

const REFLECTION: [Decoration; 3] =
    [Decoration::UserSemantic, Decoration::UserTypeGOOGLE, Decoration::CounterBuffer];
const EXTENSIONS: [&str; 3] =
    ["SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type", "SPV_GOOGLE_decorate_string"];

pub fn strip_reflection(module: &mut Module) -> Result<Changed, Error> {
    // The emitter declares again any that is still needed.
    module.extensions_mut().retain(|name| !EXTENSIONS.contains(&name.as_str()));
    let plain = |cx: &mut Context, list| filtered(cx, list, |kind| !REFLECTION.contains(&kind));
    retype(module, |cx, ty| {
        let old = (cx.type_kind(ty).clone(), cx.type_data(ty).decorations);
        let mut new = (old.0.clone(), plain(cx, old.1));
        if let TypeKind::Struct { members } = &mut new.0 {
            members.iter_mut().for_each(|member| member.decorations = plain(cx, member.decorations));
        }
        (new != old).then_some(new)
    });
    for value in module.cx.declared().collect::<Vec<_>>() {
        let cx = &mut module.cx;
        cx.declared_mut(value).decorations = plain(cx, cx.global(value).decorations);
    }
    for id in module.funcs().to_vec() {
        let (func, cx) = module.edit(id);
        func.set_decorations(plain(cx, func.decorations()));
        func.values_mut().for_each(|value| value.decorations = plain(cx, value.decorations));
    }
    Ok(true)
}

pub fn strip_non_semantic(module: &mut Module) -> Result<Changed, Error> {
    module
        .extensions_mut()
        .retain(|name| name != "SPV_KHR_non_semantic_info" && name != "SPV_KHR_relaxed_extended_instruction");
    let cx = &mut module.cx;
    let is_going = |&value: &Value| cx.ext_set_of(value).is_some_and(|set| is_non_semantic(cx, set));
    let going: Vec<Value> = cx.declared().filter(is_going).collect();
    let loses_debug_information = going.iter().any(|&value| cx.is_debug_information(value));
    going.into_iter().for_each(|value| cx.erase_global(value));
    for id in module.funcs().to_vec() {
        let (func, cx) = module.edit(id);
        let is_going = |data: &OpData| {
            matches!(data.kind.opcode(), Some(Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR))
                && data.operands.first().is_some_and(|&set| is_non_semantic(cx, set))
        };
        for op in func.ops().filter(|&op| is_going(&func[op])).collect::<Vec<_>>().into_iter().rev() {
            func.erase(op);
        }
        if loses_debug_information {
            let mut without_scope = |location| {
                let LocationData { line, origin, .. } = cx.location(location).to_owned();
                cx.add_location(LocationData { line, origin, ..Default::default() })
            };
            func.set_debug_function(None);
            func.set_location(without_scope(func.location()));
            func.retain_records(|_| false);
            func.ops_unordered_mut().for_each(|data| data.set_location(without_scope(data.location())));
        }
    }
    Ok(true)
}

fn is_non_semantic(cx: &Context, set: Value) -> bool {
    cx.as_str(set).is_some_and(|name| name.starts_with("NonSemantic."))
}
