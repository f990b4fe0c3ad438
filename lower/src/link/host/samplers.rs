//! Makes an image and a sampler of each combined image sampler, for APIs such as WebGPU that have none.
//!
//! ```text
//! %t = load @both    =>    %t = sampled_image (load @both_image), (load @both_sampler)
//! ```

use super::aggregates::held_by;
use super::bindings::descriptors;
use super::paths::{Place, Successor, redirect};
use crate::Changed;
use crate::support::with_innermost;
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::spv::{Dim, StorageClass};
use spirl_ir::{Context, Error, GlobalKind, Module, OpKind, Type, TypeKind, Value};

/// The image and the sampler of each variable.
struct Pairs(FxHashMap<Value, [Value; 2]>);

pub fn split_samplers(module: &mut Module) -> Result<Changed, Error> {
    let (cx, mut pairs, mut variables) = (&mut module.cx, Pairs(FxHashMap::default()), Vec::new());
    for (variable, _) in descriptors(cx) {
        let whole = held_by(cx, variable);
        let Some(halves) = halves(cx, cx.innermost_element(whole)) else { continue };
        let pair = [(halves[0], "image"), (halves[1], "sampler")].map(|(half, suffix)| {
            let held = with_innermost(cx, whole, half);
            let ty = cx.pointer_type(StorageClass::UniformConstant, held);
            let (old, new) =
                (cx.global(variable).clone(), cx.declare(ty, GlobalKind::Variable { initializer: None }));
            cx.declared_mut(new).name =
                old.name.map(|name| cx.add_name(&format!("{}_{suffix}", cx.name(name))));
            cx.declared_mut(new).decorations = old.decorations;
            new
        });
        pairs.0.insert(variable, pair);
        variables.push(variable);
    }
    if !variables.is_empty() {
        redirect(module, &variables, &mut pairs)?;
    }
    Ok(!variables.is_empty())
}

/// The types of the image and of the sampler. A texel buffer has no sampler, whatever its type says.
fn halves(cx: &mut Context, ty: Type) -> Option<[Type; 2]> {
    let &TypeKind::SampledImage { image } = cx.type_kind(ty) else { return None };
    let is_buffer = matches!(cx.type_kind(image), TypeKind::Image(image) if image.dim == Dim::Buffer);
    (!is_buffer).then(|| [image, cx.intern_type(TypeKind::Sampler)])
}

impl Successor for Pairs {
    fn pointer(&mut self, _: &mut Cursor, _: &Place) -> Result<Option<Value>, String> {
        Ok(None)
    }

    fn load(&mut self, cursor: &mut Cursor, place: &Place, ty: Type) -> Result<Value, String> {
        let types = halves(cursor.cx, ty).ok_or("a whole array of it is loaded")?;
        let halves = [0, 1].map(|half| {
            let pointer = place.chain(cursor, self.0[&place.variable][half], &place.indices, types[half]);
            let value = cursor.op(OpKind::Load, types[half], &[pointer], &[]);
            place.mark(cursor, value)
        });
        let both = cursor.op(OpKind::SampledImage, ty, &halves, &[]);
        Ok(place.mark(cursor, both))
    }
}
