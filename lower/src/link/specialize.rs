//! Gives specialisation constants their values, and folds all that is computed from them.
//!
//! ```text
//! spec @n = 4;  global @m = OpSpecConstantOp imul(@n, 2);  array<f32, @m>    =>    array<f32, 8>
//! ```
//!
//! An op that is undefined for the values, or that also depends on a constant that is still open, stays.

use crate::Changed;
use crate::support::{as_spec_op, expand_where, filtered, is_negative, replace_declared};
use rustc_hash::FxHashSet;
use spirl_ir::analysis::workgroup_size;
use spirl_ir::analysis::{Substitutes, fold_constants};
use spirl_ir::spv::{Decoration, Opcode};
use spirl_ir::{
    Contents, Context, Decorations, Error, ErrorKind, Function, GlobalKind, KindSet, Module, OpData, OpKind,
    Type, TypeKind, Value,
};
use std::fmt::Display;

/// Values for specialisation constants.
///
/// A constant is named by its id or by its name. A value is `true`, `false` or a number, spelled as in
/// SPIR-V's assembly, and must suit the constant's type.
///
/// ```
/// let mut module = spirl::text::parse("spirl 1; spec @n: u32 [SpecId(0)] = 1; func @f() -> u32 { return @n }")?;
/// spirl::Specialization::new().set(0, 64).apply(&mut module)?;
/// assert!(spirl::text::print(&module).contains("return 64"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Specialization {
    settings: Vec<Setting>,
    freezes_all: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Setting {
    key: String,
    value: String,
    freezes: bool,
}

impl Specialization {
    /// One that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a constant plain, with this value. The module must have it.
    pub fn set(self, key: impl Display, value: impl Display) -> Self {
        self.with(key, value, true)
    }

    /// Changes the default of a constant, if the module has it. The host can still set it.
    pub fn default_value(self, key: impl Display, value: impl Display) -> Self {
        self.with(key, value, false)
    }

    fn with(mut self, key: impl Display, value: impl Display, freezes: bool) -> Self {
        self.settings.push(Setting { key: key.to_string(), value: value.to_string(), freezes });
        self
    }

    /// Sets whether all other constants become plain too, with their defaults.
    pub fn freeze(self, freezes_all: bool) -> Self {
        Self { freezes_all, ..self }
    }

    /// Specialises a module that verifies. The types that depend on the constants get new handles.
    pub fn apply(&self, module: &mut Module) -> Result<Changed, Error> {
        let mut frozen = FxHashSet::default();
        for setting in &self.settings {
            let constants = constants_named(&module.cx, &setting.key);
            if constants.is_empty() && setting.freezes {
                return Err(unknown_constant(&module.cx, &setting.key));
            }
            for constant in constants {
                let bits = parse(&module.cx, module.cx.global(constant).ty, setting)?;
                module.cx.declared_mut(constant).kind = GlobalKind::Spec(bits);
                frozen.extend(setting.freezes.then_some(constant));
            }
        }
        let substitutes = fold_constants(&mut module.cx, |value| self.freezes_all || frozen.contains(&value));
        if substitutes.values.is_empty() {
            return Ok(!self.settings.is_empty());
        }
        check_sizes(module, &substitutes)?;
        keep_decorated(&mut module.cx, &substitutes);
        let checked = match replace_declared(module, &substitutes.values) {
            true => drop_absent_parts(module).and_then(|()| spirl_ir::verify(module)),
            false => spirl_ir::ops::check_legality(module),
        };
        checked
            .map(|()| true)
            .map_err(|error| error.with_note("that is with the specialisation constants set"))
    }
}

pub fn freeze_spec_constants(module: &mut Module) -> Result<Changed, Error> {
    Specialization::new().freeze(true).apply(module)
}

/// The specialisation constants, each with its id and name.
fn constants(cx: &Context) -> impl Iterator<Item = (Value, Option<u32>, Option<&str>)> {
    let all = cx.declared().map(|value| (value, cx.global(value)));
    all.filter(|(_, global)| matches!(global.kind, GlobalKind::Spec(_))).map(|(value, global)| {
        (
            value,
            cx.decoration_word(global.decorations, Decoration::SpecId),
            global.name.map(|name| cx.name(name)),
        )
    })
}

fn constants_named(cx: &Context, key: &str) -> Vec<Value> {
    let hexadecimal = || u32::from_str_radix(key.strip_prefix("0x").or(key.strip_prefix("0X"))?, 16).ok();
    let id = key
        .parse::<u32>()
        .ok()
        .or_else(hexadecimal)
        .or_else(|| constants(cx).find(|it| it.2 == Some(key))?.1);
    let is_meant =
        |it: &(Value, Option<u32>, Option<&str>)| if id.is_some() { it.1 == id } else { it.2 == Some(key) };
    constants(cx).filter(is_meant).map(|(value, ..)| value).collect()
}

fn unknown_constant(cx: &Context, key: &str) -> Error {
    let spell = |(_, id, name): (Value, Option<u32>, Option<&str>)| match (id, name) {
        (Some(id), Some(name)) => Some(format!("{id} (`{name}`)")),
        _ => id.map(|id| id.to_string()),
    };
    let known: Vec<String> = constants(cx).filter_map(spell).collect();
    let note = if known.is_empty() { "it has none".into() } else { format!("it has {}", known.join(", ")) };
    let error = Error::new(ErrorKind::Misuse, format!("the module has no specialisation constant `{key}`"));
    error.with_note(note).suggesting(key, constants(cx).filter_map(|(.., name)| name))
}

fn parse(cx: &Context, ty: Type, Setting { key, value, .. }: &Setting) -> Result<u64, Error> {
    let bits = match (cx.number_type(ty), value.as_str()) {
        (Some(number), text) => {
            // Assembly has no words for these.
            let special = text.parse().ok().filter(|_| matches!(text, "inf" | "-inf" | "nan" | "NaN"));
            special
                .map_or_else(|| number.parse(text), |float| number.encode_float(float))
                .map(|bits| bits & u64::MAX >> (64 - number.width().clamp(1, 64)))
        }
        (None, "true" | "1") => Ok(1),
        (None, "false" | "0") => Ok(0),
        (None, _) => Err(Error::new(ErrorKind::Misuse, "it takes `true` or `false`")),
    };
    bits.map_err(|why| {
        let message =
            format!("the specialisation constant `{key}` is {}, and can't be `{value}`", cx.type_name(ty));
        Error::new(ErrorKind::Misuse, message).with_note(why.message())
    })
}

/// Refuses values that leave an array or a workgroup without elements.
fn check_sizes(module: &mut Module, folded: &Substitutes) -> Result<(), Error> {
    let starts: Vec<_> = module.entry_points.iter().map(|entry| entry.func).collect();
    let constant = module.cx.size_constant();
    let sizes: Vec<Value> =
        starts.into_iter().filter_map(|func| workgroup_size(module, func, constant)).flatten().collect();
    let cx = &module.cx;
    let lengths = cx.types().filter_map(|ty| match *cx.type_kind(ty) {
        TypeKind::Array { length, .. } => Some((length, Some(ty))),
        _ => None,
    });
    for (size, array) in lengths.chain(sizes.into_iter().map(|size| (size, None))) {
        let Some(bits) = folded.values.get(&size).and_then(|&plain| cx.as_bits(plain)) else { continue };
        if bits == 0 || is_negative(cx, cx.global(size).ty, bits) {
            let what = array
                .map_or("the workgroup size".into(), |ty| format!("the length of `{}`", cx.type_name(ty)));
            let message = format!(
                "{what} is {} with these specialisation constants",
                if bits == 0 { "zero" } else { "negative" }
            );
            return Err(Error::new(ErrorKind::Misuse, message));
        }
    }
    Ok(())
}

/// Code that names a part beyond an array's end is valid while the length is open, and undefined if it runs.
fn drop_absent_parts(module: &mut Module) -> Result<(), Error> {
    let is_absent = |cx: &Context, whole: Type, path: &[u32]| {
        let part = |ty, &index: &u32| {
            cx.part_type(ty, index).filter(|_| cx.part_count(ty).is_none_or(|count| index < count))
        };
        cx.type_data(whole).depth > 0
            && !cx.holds(whole, Contents::GENERIC)
            && path.iter().try_fold(whole, part).is_none()
    };
    for value in module.cx.declared().collect::<Vec<_>>() {
        let cx = &mut module.cx;
        if let Some((opcode @ (Opcode::CompositeExtract | Opcode::CompositeInsert), &[.., whole])) =
            as_spec_op(cx, value)
            && let GlobalKind::Generic { literals, .. } = cx.global(value).kind
            && is_absent(cx, cx.global(whole).ty, &cx.literals(literals)[1..])
        {
            let stand_in =
                if opcode == Opcode::CompositeInsert { whole } else { cx.null(cx.global(value).ty) };
            cx.declared_mut(value).kind = cx.global(stand_in).kind.clone();
        }
    }
    const KINDS: KindSet = KindSet::of(&[OpKind::CompositeExtract, OpKind::CompositeInsert]);
    let wanted = |cx: &Context, func: &Function, op: &OpData| {
        op.named("composite")
            .is_some_and(|it| is_absent(cx, func.type_of(cx, it), cx.literals(op.literals())))
    };
    expand_where(module, &KINDS, wanted, |s, op| {
        let ty = s.result_type();
        Ok(if op.kind == OpKind::CompositeInsert {
            op.named("composite")
        } else {
            Some(s.cx(|cx| cx.undef(ty)))
        })
    })
    .map(drop)
}

/// Declares a constant for each folded value that is a built-in or an export, so that it stays one.
fn keep_decorated(cx: &mut Context, folded: &Substitutes) {
    for value in cx.declared().filter(|value| folded.values.contains_key(value)).collect::<Vec<_>>() {
        let old = cx.global(value).clone();
        let is_kept = |kind| matches!(kind, Decoration::BuiltIn | Decoration::LinkageAttributes);
        let decorations = filtered(cx, old.decorations, is_kept);
        if decorations != Decorations::NONE {
            let kept = cx.declare(old.ty, cx.global(folded.value(value)).kind.clone());
            let kept = cx.declared_mut(kept);
            (kept.name, kept.decorations) = (old.name, decorations);
        }
    }
}
