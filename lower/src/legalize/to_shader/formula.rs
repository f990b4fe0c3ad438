//! A value with operators, so that a formula reads as one. Its lanes are floats or unsigned integers.

use crate::support::Synth;
use spirl_ir::{Decorations, Member, OpKind, Type, TypeKind, Value};
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, RangeInclusive, Shl, Shr, Sub};

#[derive(Clone, Copy)]
pub struct Term<'a, 's> {
    pub s: &'a Synth<'s>,
    pub value: Value,
}

/// What can stand beside a term: another, or a number of its type.
pub trait Operand: Copy {
    fn beside(self, term: Term) -> Value;
}

impl Operand for Term<'_, '_> {
    fn beside(self, _: Term) -> Value {
        self.value
    }
}

impl Operand for u64 {
    fn beside(self, term: Term) -> Value {
        term.s.int(term.ty(), self)
    }
}

/// Formulas have no constants of `f16`.
impl Operand for f64 {
    fn beside(self, term: Term) -> Value {
        (if term.width() == 64 { self.to_bits() } else { (self as f32).to_bits().into() }).beside(term)
    }
}

impl<'a, 's> Term<'a, 's> {
    pub fn new(s: &'a Synth<'s>, value: Value) -> Self {
        Self { s, value }
    }

    pub fn with(self, value: Value) -> Self {
        Self { value, ..self }
    }

    /// A number of its type.
    pub fn number(self, number: impl Operand) -> Self {
        self.with(number.beside(self))
    }

    pub fn ty(self) -> Type {
        self.s.ty(self.value)
    }

    pub fn width(self) -> u64 {
        self.s.width(self.ty()).into()
    }

    pub fn is_float(self) -> bool {
        matches!(self.s.kind_of(self.s.lanes(self.ty()).0), TypeKind::Float { .. })
    }

    pub fn map(self, kind: OpKind) -> Self {
        self.with(self.s.same(kind, &[self.value]))
    }

    pub fn zip(self, kind: OpKind, other: impl Operand) -> Self {
        self.with(self.s.same(kind, &[self.value, other.beside(self)]))
    }

    /// Converts each lane to a `lane`.
    pub fn convert(self, kind: OpKind, lane: Type) -> Self {
        let ty = self.s.like(self.ty(), lane);
        if ty == self.ty() { self } else { self.with(self.s.op(kind, ty, &[self.value])) }
    }

    /// The bits of each lane, as an unsigned integer.
    pub fn bits(self) -> Self {
        self.cast(self.s.unsigned(self.ty(), self.width() as u32))
    }

    pub fn cast(self, ty: Type) -> Self {
        self.with(self.s.cast(self.value, ty))
    }

    pub fn is(self, kind: OpKind, other: impl Operand) -> Self {
        self.with(self.s.compare(kind, self.value, other.beside(self)))
    }

    pub fn lt(self, other: impl Operand) -> Self {
        self.is(if self.is_float() { OpKind::FOrdLessThan } else { OpKind::ULessThan }, other)
    }

    pub fn gt(self, other: impl Operand) -> Self {
        self.is(if self.is_float() { OpKind::FOrdGreaterThan } else { OpKind::UGreaterThan }, other)
    }

    pub fn eq(self, other: impl Operand) -> Self {
        self.is(if self.is_float() { OpKind::FOrdEqual } else { OpKind::IEqual }, other)
    }

    /// Whether the top bit is set.
    pub fn is_negative(self) -> Self {
        self.bits().is(OpKind::SLessThan, 0u64)
    }

    pub fn top_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The bits of a float but for its sign, and those of infinity.
    pub fn magnitude(self) -> (Self, u64) {
        let infinity = match self.width() {
            16 => 0x7c00,
            32 => f32::INFINITY.to_bits().into(),
            _ => f64::INFINITY.to_bits(),
        };
        (self.bits() & (self.top_bit() - 1), infinity)
    }

    /// By its bits, which no driver takes to be finite.
    pub fn is_nan(self) -> Self {
        let (magnitude, infinity) = self.magnitude();
        magnitude.gt(infinity)
    }

    pub fn is_finite(self) -> Self {
        let (magnitude, infinity) = self.magnitude();
        magnitude.lt(infinity)
    }

    pub fn abs(self) -> Self {
        self.map(OpKind::FAbs)
    }

    pub fn with_sign_of(self, other: Self) -> Self {
        (self.magnitude().0 | (other.bits() & self.top_bit())).cast(self.ty())
    }

    /// `special` in the lanes where the condition holds, and itself in the others.
    pub fn unless(self, condition: Self, special: impl Operand) -> Self {
        self.with(self.s.select(condition.value, special.beside(self), self.value))
    }

    pub fn negated_if(self, condition: Self) -> Self {
        self.unless(condition, -self)
    }

    /// A signed integer as a float of its own type.
    pub fn float_of(self, integer: Self) -> Self {
        integer.convert(OpKind::ConvertSToF, self.lane())
    }

    /// The upper half of a product, which `kind` makes.
    pub fn high_half(self, kind: OpKind, other: Self) -> Self {
        let (s, members) = (self.s, [Member::new(self.ty()); 2]);
        let pair = s.cx(|cx| cx.declare_struct(None, Decorations::NONE));
        s.cx(|cx| cx.define_struct(pair, members));
        self.with(s.part(s.op(kind, pair, &[self.value, other.value]), 1))
    }

    pub fn lane(self) -> Type {
        self.s.lanes(self.ty()).0
    }

    /// Those of a vector, or a scalar alone.
    pub fn lanes(self) -> Vec<Self> {
        match self.s.lanes(self.ty()).1 {
            1 => vec![self],
            _ => self.s.parts(self.value).into_iter().map(|it| self.with(it)).collect(),
        }
    }

    pub fn of_lanes(lanes: &[Self]) -> Self {
        let (first, values) = (lanes[0], lanes.iter().map(|it| it.value).collect::<Vec<_>>());
        let whole = || first.with(first.s.construct(first.s.vector(first.ty(), lanes.len() as u32), &values));
        if lanes.len() == 1 { first } else { whole() }
    }

    /// Applies a formula with branches or loops to each lane alone.
    pub fn by_lanes<const N: usize, const M: usize>(
        terms: [Self; N],
        formula: impl Fn([Self; N]) -> [Self; M],
    ) -> [Self; M] {
        let lanes = terms.map(Self::lanes);
        let results: Vec<_> =
            (0..lanes[0].len()).map(|at| formula(lanes.each_ref().map(|it| it[at]))).collect();
        std::array::from_fn(|which| Self::of_lanes(&results.iter().map(|it| it[which]).collect::<Vec<_>>()))
    }

    /// A variable that starts as this.
    pub fn variable(self) -> Variable<'a, 's> {
        let variable = Variable(self.with(self.s.local(self.ty(), None)));
        variable.set(self);
        variable
    }

    /// The polynomial in it whose coefficients, the lowest first, are the terms with these numbers.
    pub fn series(self, numbers: RangeInclusive<u32>, term: impl Fn(u32) -> f64) -> Self {
        let terms = numbers.rev().map(|n| self.number(term(n)));
        terms.reduce(|high, low| high * self + low).unwrap_or(self)
    }

    /// The first for floats and booleans, and the second for integers.
    fn either(self, [other, integer]: [OpKind; 2]) -> OpKind {
        if self.is_float() || self.width() == 0 { other } else { integer }
    }
}

pub struct Variable<'a, 's>(Term<'a, 's>);

impl<'a, 's> Variable<'a, 's> {
    pub fn get(&self) -> Term<'a, 's> {
        self.0.with(self.0.s.load(self.0.value))
    }

    pub fn set(&self, term: Term) {
        self.0.s.effect(OpKind::Store, &[self.0.value, term.value], &[]);
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $other:ident $integer:ident;)*) => {$(
        impl<T: Operand> $name<T> for Term<'_, '_> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.zip(self.either([OpKind::$other, OpKind::$integer]), other)
            }
        }
    )*};
}

operators! {
    Add add FAdd IAdd;
    Sub sub FSub ISub;
    Mul mul FMul IMul;
    Div div FDiv UDiv;
    BitAnd bitand LogicalAnd BitwiseAnd;
    BitOr bitor LogicalOr BitwiseOr;
    BitXor bitxor LogicalNotEqual BitwiseXor;
    Shl shl ShiftLeftLogical ShiftLeftLogical;
    Shr shr ShiftRightLogical ShiftRightLogical;
}

impl Neg for Term<'_, '_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.map(self.either([OpKind::FNegate, OpKind::SNegate]))
    }
}

impl Not for Term<'_, '_> {
    type Output = Self;
    fn not(self) -> Self {
        self.map(self.either([OpKind::LogicalNot, OpKind::Not]))
    }
}
