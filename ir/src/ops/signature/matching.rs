//! Matches a call against one overload, without allocating.

use super::sets::{READ, WRITE, access_of, shape_of};
use super::{
    Condition, Constancy, Domain, Extent, Fit, ImageClass, MAX_VARIABLES, Overload, Param, Pattern, Word,
};
use crate::ops::check::Call;
use crate::spv::{AccessQualifier, Opcode};
use crate::{Context, GlobalKind, Type, TypeKind};

/// A word that is not bound, or that a specialisation constant decides.
pub(super) const UNKNOWN: u32 = u32::MAX;

/// The values of an overload's template parameters. A type that is not bound is void.
#[derive(Clone, Copy, Debug)]
pub(in crate::ops) struct Bindings {
    pub types: [Type; MAX_VARIABLES],
    pub words: [u32; MAX_VARIABLES],
}

impl Bindings {
    pub const NONE: Self = Self { types: [Type::VOID; MAX_VARIABLES], words: [UNKNOWN; MAX_VARIABLES] };

    pub(super) fn word(&self, word: Word) -> Option<u32> {
        match word {
            Word::Fixed(value, _) => Some(value),
            Word::Variable(index, _) => Some(self.words[index]).filter(|&value| value != UNKNOWN),
        }
    }
}

/// Why a call does not fit an overload. A later fault is a nearer miss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::ops) enum Fault {
    OperandCount,
    LiteralCount,
    Operand(usize),
    Literal(usize),
    NotConstant(usize),
    Result,
    Condition,
}

pub(in crate::ops) struct Matcher<'a> {
    cx: &'a Context,
    overload: &'a Overload,
    pub bindings: Bindings,
}

impl<'a> Matcher<'a> {
    #[inline]
    pub fn new(cx: &'a Context, overload: &'a Overload) -> Self {
        Self { cx, overload, bindings: Bindings::NONE }
    }

    /// Matches the operands and literals, and the result if the call states one.
    #[inline]
    pub fn call(&mut self, call: &Call) -> Result<(), Fault> {
        let Overload { params, literals, open, .. } = self.overload;
        let count_fits = |given: usize, named: usize| given == named || *open && given > named;
        if !count_fits(call.operands.len(), params.len()) {
            return Err(Fault::OperandCount);
        }
        if !count_fits(call.literals.len(), literals.len()) {
            return Err(Fault::LiteralCount);
        }
        for (index, param) in params.iter().enumerate() {
            if !self.param(call, param, call.ty(index)) {
                return Err(Fault::Operand(index));
            }
            if param.constancy == Constancy::Always && !call.is_constant(index) {
                return Err(Fault::NotConstant(index));
            }
        }
        for (index, &(_, word)) in literals.iter().enumerate() {
            // No literal is left to specialisation, though its word may look so.
            if call.literals[index] == UNKNOWN || !self.word(word, call.literals[index]) {
                return Err(Fault::Literal(index));
            }
        }
        match (call.result, &self.overload.result) {
            (None, _) | (Some(Type::VOID), None) => Ok(()),
            (Some(ty), Some(result)) if ty != Type::VOID && self.param(call, result, ty) => {
                match (self.overload.condition, params.is_empty()) {
                    (Some(condition), false) if !condition.holds(self.cx, call.ty(0), ty) => {
                        Err(Fault::Condition)
                    }
                    _ => Ok(()),
                }
            }
            _ => Err(Fault::Result),
        }
    }

    #[inline]
    fn param(&mut self, call: &Call, param: &Param, ty: Type) -> bool {
        param.like.is_some_and(|earlier| call.ty(earlier) == ty) || self.fits(&param.pattern, ty)
    }

    #[inline]
    pub fn fits(&mut self, pattern: &Pattern, ty: Type) -> bool {
        match pattern {
            Pattern::Vector(count, element) => match *self.cx.type_kind(ty) {
                TypeKind::Vector { element: inner, count: lanes } => {
                    self.word(*count, lanes) && self.leaf(element, inner)
                }
                TypeKind::Generic { .. } if is_foreign(self.cx, ty) => true,
                _ => self.word(*count, 1) && self.leaf(element, ty),
            },
            _ => self.leaf(pattern, ty),
        }
    }

    #[inline]
    fn leaf(&mut self, pattern: &Pattern, ty: Type) -> bool {
        match *pattern {
            Pattern::OneOf(set) => set.accepts(self.cx, ty),
            Pattern::Variable(index, fit) => self.variable(index, fit, ty),
            _ => self.constructed(pattern, ty),
        }
    }

    #[inline]
    fn variable(&mut self, index: usize, fit: Fit, ty: Type) -> bool {
        let (cx, bound) = (self.cx, self.bindings.types[index]);
        let Domain::Types(set) = self.overload.variables[index].domain else { return false };
        let candidate = match fit {
            Fit::Loose => return set.loosened().accepts(cx, ty),
            _ if bound == ty => return ty != Type::VOID,
            Fit::Width if bound != Type::VOID => return other_sign(ty) == bound,
            Fit::Exact if bound != Type::VOID => return false,
            Fit::Width if !set.accepts(cx, ty) => other_sign(ty),
            Fit::Exact | Fit::Width => ty,
        };
        let accepted = set.accepts(cx, candidate);
        if accepted {
            self.bindings.types[index] = candidate;
        }
        accepted
    }

    #[inline]
    fn word(&mut self, word: Word, value: u32) -> bool {
        match word {
            Word::Fixed(fixed, fit) => fixed == value || fit == Fit::Loose || value == UNKNOWN,
            Word::Variable(index, fit) if self.bindings.words[index] == UNKNOWN || fit == Fit::Loose => {
                let Domain::Words(set) = &self.overload.variables[index].domain else { return false };
                let accepted = value == UNKNOWN || set.accepts(value);
                if accepted && fit != Fit::Loose {
                    self.bindings.words[index] = value;
                }
                accepted
            }
            Word::Variable(index, _) => self.bindings.words[index] == value || value == UNKNOWN,
        }
    }

    /// A named access is what the op needs; a template parameter takes what is offered.
    fn access(&mut self, word: Word, offered: u32) -> bool {
        match word {
            Word::Fixed(needed, fit) => fit == Fit::Loose || offered & needed == needed,
            Word::Variable(..) => self.word(word, offered),
        }
    }

    fn constructed(&mut self, pattern: &Pattern, ty: Type) -> bool {
        let cx = self.cx;
        match (pattern, cx.type_kind(ty)) {
            (Pattern::Pointer { storage, pointee, access }, _) => cx.storage_class(ty).is_some_and(|class| {
                self.word(*storage, class.0)
                    && self.access(*access, access_of(class))
                    && cx.as_pointer(ty).is_none_or(|(_, inner)| self.fits(pointee, inner))
            }),
            (Pattern::Vector(..), _) => self.fits(pattern, ty),
            (Pattern::Matrix { columns, rows, element }, &TypeKind::Matrix { column, count }) => {
                let (inner, lanes) = cx.lanes(column);
                self.word(*columns, count) && self.word(*rows, lanes) && self.fits(element, inner)
            }
            (Pattern::Array(length, element), &TypeKind::Array { element: inner, .. }) => {
                self.word(*length, cx.part_count(ty).unwrap_or(UNKNOWN)) && self.fits(element, inner)
            }
            (Pattern::Pair(both), TypeKind::Struct { members }) => {
                members.len() == 2 && self.fits(&both[0], members[0].ty) && self.fits(&both[1], members[1].ty)
            }
            (Pattern::Cooperative { element, rows, columns, usage }, _) => match cooperative_matrix(cx, ty) {
                Some((inner, [r, c, u])) => {
                    self.fits(element, inner)
                        && self.word(*rows, r)
                        && self.word(*columns, c)
                        && self.word(*usage, u)
                }
                None => is_foreign(cx, ty),
            },
            (Pattern::Image { class, shape, texel, access }, kind) => {
                let kind = match (class, kind) {
                    (ImageClass::Sampled, TypeKind::SampledImage { image }) => cx.type_kind(*image),
                    (ImageClass::Sampled, _) => return false,
                    _ => kind,
                };
                let TypeKind::Image(image) = kind else { return false };
                let offered = match image.access {
                    Some(AccessQualifier::ReadOnly) => READ,
                    Some(AccessQualifier::WriteOnly) => WRITE,
                    _ => READ | WRITE,
                };
                // A kernel's image does not say what its texels are.
                !matches!((class, image.sampled), (ImageClass::Texture, 2) | (ImageClass::Storage, 1))
                    && self.word(*shape, shape_of(image))
                    && self.access(*access, offered)
                    && (image.texel == Type::VOID || self.fits(texel, image.texel))
            }
            (Pattern::Sampler, TypeKind::Sampler) => true,
            (Pattern::Extent(extent, shape, element), _) => {
                let (inner, lanes) = cx.lanes(ty);
                let enough = |shape| match extent {
                    Extent::Size => lanes == extent.count(shape),
                    _ => lanes >= extent.count(shape),
                };
                is_foreign(cx, ty)
                    || self.bindings.word(*shape).is_none_or(enough) && self.fits(element, inner)
            }
            _ => false,
        }
    }
}

/// Whether `ty` is a generic type that may stand where a vector does, for all that the table knows.
fn is_foreign(cx: &Context, ty: Type) -> bool {
    let TypeKind::Generic { opcode, .. } = *cx.type_kind(ty) else { return false };
    matches!(opcode, Opcode::TypeVectorIdEXT | Opcode::TypeCooperativeMatrixNV)
        || crate::grammar::instruction(opcode).is_none()
}

/// The integer of the same width and the other signedness; any other type itself.
fn other_sign(ty: Type) -> Type {
    const TWINS: [[Type; 2]; 4] =
        [[Type::U32, Type::I32], [Type::U8, Type::I8], [Type::U16, Type::I16], [Type::U64, Type::I64]];
    TWINS.iter().find(|twins| twins.contains(&ty)).map_or(ty, |twins| twins[usize::from(twins[0] == ty)])
}

/// The element type of a cooperative matrix, and its rows, columns and use.
pub(in crate::ops) fn cooperative_matrix(cx: &Context, ty: Type) -> Option<(Type, [u32; 3])> {
    let TypeKind::Generic { opcode: Opcode::TypeCooperativeMatrixKHR, operands, .. } = cx.type_kind(ty)
    else {
        return None;
    };
    let &[element, _scope, rows, columns, usage] = &operands[..] else { return None };
    let &GlobalKind::Type(element) = cx.global_kind(element)? else { return None };
    Some((element, [rows, columns, usage].map(|value| cx.as_u32(value).unwrap_or(UNKNOWN))))
}

impl Condition {
    pub(in crate::ops) fn holds(self, cx: &Context, operand: Type, result: Type) -> bool {
        let lanes = |ty| cooperative_matrix(cx, ty).map_or(cx.lanes(ty), |(element, _)| (element, 1));
        let ((from, from_count), (to, to_count)) = (lanes(operand), lanes(result));
        let (Some(from), Some(to)) = (cx.width(from), cx.width(to)) else { return true };
        match self {
            Self::Resized => from != to,
            Self::SameSize => u64::from(from) * u64::from(from_count) == u64::from(to) * u64::from(to_count),
            Self::NoNarrower => from <= to,
        }
    }
}
