//! Does the work of a sampler that is a constant, by fetching texels. Vulkan has only samplers that the host makes.

use super::formula::Term;
use spirl_ir::spv::{Opcode, SamplerAddressingMode as Edge, SamplerFilterMode};
use spirl_ir::{Context, GlobalKind, OpKind, Type, Value};

#[derive(Clone, Copy)]
pub struct Sampler {
    edge: Edge,
    is_normalized: bool,
    is_linear: bool,
}

impl Sampler {
    pub fn of(cx: &Context, value: Value) -> Option<Self> {
        let &GlobalKind::Generic { opcode: Opcode::ConstantSampler, literals, .. } = cx.global_kind(value)?
        else {
            return None;
        };
        let &[edge, normalized, filter] = cx.literals(literals) else { return None };
        Some(Self {
            edge: Edge(edge),
            is_normalized: normalized != 0,
            is_linear: filter == SamplerFilterMode::Linear.0,
        })
    }

    /// `place` and `sizes` have a number for each axis, and last for the layer if the image `is_arrayed`.
    pub fn sample<'a, 's>(
        self,
        [place, sizes]: [&[Term<'a, 's>]; 2],
        is_arrayed: bool,
        fetch: &dyn Fn(Term<'a, 's>) -> Term<'a, 's>,
    ) -> Term<'a, 's> {
        let axes = place.iter().zip(sizes).enumerate().map(|(axis, (&at, &size))| match at.is_float() {
            _ if !is_arrayed || axis + 1 < place.len() => (self, self.neighbours(at, size), size),
            is_float => {
                let layer = if is_float { whole(at.map(OpKind::RoundEven)) } else { at };
                (Self { edge: Edge::ClampToEdge, ..self }, (layer, None), size)
            }
        });
        blend(&axes.collect::<Vec<_>>(), &[], fetch)
    }

    /// The index of the first texel along an axis, and the weight of the next if that counts too.
    fn neighbours<'a, 's>(self, at: Term<'a, 's>, size: Term<'a, 's>) -> Neighbours<'a, 's> {
        if !at.is_float() {
            return (at, None);
        }
        let at = match self.edge {
            _ if !self.is_normalized => at,
            Edge::Repeat => (at - at.map(OpKind::Floor)) * at.float_of(size),
            Edge::RepeatMirrored => (at - (at * 0.5).map(OpKind::RoundEven) * 2.0).abs() * at.float_of(size),
            _ => at * at.float_of(size),
        };
        let from = if self.is_linear { at - 0.5 } else { at };
        (whole(from.map(OpKind::Floor)), self.is_linear.then(|| from - from.map(OpKind::Floor)))
    }
}

type Neighbours<'a, 's> = (Term<'a, 's>, Option<Term<'a, 's>>);

fn whole<'a, 's>(x: Term<'a, 's>) -> Term<'a, 's> {
    x.within(1e9).convert(OpKind::ConvertFToS, Type::U32)
}

/// The texel at the indices that are `chosen`, blended along the `axes` that are left.
fn blend<'a, 's>(
    axes: &[(Sampler, Neighbours<'a, 's>, Term<'a, 's>)],
    chosen: &[Term<'a, 's>],
    fetch: &dyn Fn(Term<'a, 's>) -> Term<'a, 's>,
) -> Term<'a, 's> {
    let &[(sampler, (first, weight), size), ref others @ ..] = axes else {
        return fetch(Term::of_lanes(chosen));
    };
    let at = |index: Term<'a, 's>| {
        let inside = match sampler.edge {
            Edge::Repeat => (index + size).zip(OpKind::UMod, size),
            _ => index.zip(OpKind::SMax, 0).zip(OpKind::SMin, size - 1),
        };
        let texel = blend(others, &[chosen, &[inside]].concat(), fetch);
        if sampler.edge == Edge::Clamp { texel.unless(!index.lt(size), 0) } else { texel }
    };
    let texel = at(first);
    weight.filter(|_| texel.is_float()).map_or(texel, |weight| {
        let weight = weight.with(weight.s.splat(weight.value, 4));
        texel * (-weight + 1.0) + at(first + 1) * weight
    })
}
