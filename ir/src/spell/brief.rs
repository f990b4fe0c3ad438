//! Types and values as messages name them: as the text form does, but cut short where they are long.

use super::{Names, Speller, write_name};
use crate::{Context, GlobalKind, Type, Value};

/// How many bytes are written before the rest is left out. This also bounds the recursion.
const ROOM: usize = 160;

struct Brief<'a>(&'a Context);

impl Context {
    /// A type as the text form spells it, such as `ptr<Function, vec4<f32>>`. A long one is cut short.
    pub fn type_name(&self, ty: Type) -> String {
        let mut out = String::new();
        Brief(self).ty(ty, &mut out);
        cut(out)
    }

    /// A module-level value as the text form spells it, such as `1.5f16` or `@buffer`.
    /// One that is declared without a name is `@?`.
    pub fn global_name(&self, value: Value) -> String {
        let mut out = String::new();
        Brief(self).value(value, &mut out);
        cut(out)
    }
}

fn cut(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().find(|&(at, _)| at >= ROOM) {
        text.replace_range(end.., "…");
    }
    text
}

impl Names for Brief<'_> {
    fn ty(&mut self, ty: Type, out: &mut String) {
        let cx = self.0;
        if out.len() > ROOM {
        } else if let Some(name) = cx.type_data(ty).name {
            out.push('$');
            write_name(cx.name(name), out);
        } else {
            Speller { cx, names: self, out }.type_shape(ty);
        }
    }

    fn value(&mut self, value: Value, out: &mut String) {
        let cx = self.0;
        match value.is_global().then(|| cx.global(value)) {
            _ if out.len() > ROOM => {}
            None => out.push_str("%?"),
            Some(global) => match (global.name, &global.kind) {
                (Some(name), _) => {
                    out.push('@');
                    write_name(cx.name(name), out);
                }
                (None, &GlobalKind::Spec(bits)) => {
                    _ = Speller { cx, names: self, out }.text("spec ").scalar(global.ty, bits)
                }
                _ => _ = Speller { cx, names: self, out }.constant(value),
            },
        }
    }
}
