//! Rules out most rules at a glance, by bits that say what is among an op's operands.

use super::parse::{Number, Rule, Term};
use super::splat_bits;
use crate::FuncContext;
use spirl_ir::{Op, OpKind, Value};

/// What is among some operands. The bits above these stand for the kinds of ops that make them.
type Signs = u64;

const CONSTANT: Signs = 1;
const ZERO: Signs = 1 << 1;
const ONE: Signs = 1 << 2;
/// One value twice.
const REPEATED: Signs = 1 << 3;
/// Two results of ops with the same bit.
const ALIKE: Signs = 1 << 4;
const ALL_ONES: Signs = 1 << 5;
const FIRST_KIND: usize = 6;

/// The signs with one more operand, which an op of this kind makes.
#[inline]
fn with_maker(signs: Signs, kind: OpKind) -> Signs {
    let bit = 1 << (FIRST_KIND + kind.index() % (Signs::BITS as usize - FIRST_KIND));
    signs | bit | if signs & bit == 0 { 0 } else { ALIKE }
}

/// What a rule needs of an op's operands, and of theirs.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    own: Signs,
    inner: Signs,
}

impl Needs {
    pub fn of(rule: &Rule) -> Self {
        let inner = |term: &Term| if let Term::Op(_, terms) = term { needed(terms) } else { 0 };
        Self {
            own: needed(&rule.operands),
            inner: rule.operands.iter().fold(0, |all, term| all | inner(term)),
        }
    }
}

fn needed(terms: &[Term]) -> Signs {
    let is_repeated =
        has_pair(terms, |a, b| matches!((a, b), (Term::Name(a, _), Term::Name(b, _)) if a == b));
    terms.iter().fold(if is_repeated { REPEATED } else { 0 }, |signs, term| match *term {
        Term::Op(kind, _) => with_maker(signs, kind),
        Term::Number(Number::Int(0) | Number::Bool(false)) => signs | ZERO,
        Term::Number(Number::Int(1) | Number::Bool(true)) => signs | ONE,
        Term::Number(Number::Int(-1)) => signs | ALL_ONES,
        Term::Number(Number::Float(value)) if value.to_bits() == 0 => signs | ZERO,
        Term::Number(_) | Term::Name(_, true) => signs | CONSTANT,
        Term::Name(_, false) => signs,
    })
}

#[inline]
fn has_pair<T>(items: &[T], are_same: impl Fn(&T, &T) -> bool) -> bool {
    match items {
        [a, b] => are_same(a, b),
        [a, b, c] => are_same(a, b) || are_same(a, c) || are_same(b, c),
        _ => false,
    }
}

/// What one op has to offer.
pub(super) struct Sieve {
    op: Op,
    own: Signs,
    inner: Option<Signs>,
}

impl Sieve {
    #[inline]
    pub fn new(cx: &FuncContext, op: Op) -> Self {
        Self { op, own: offered(cx, op), inner: None }
    }

    /// Whether a rule may match.
    #[inline]
    pub fn passes(&mut self, cx: &FuncContext, needs: Needs) -> bool {
        let inner = || {
            let makers = cx.func[self.op].operands.iter().filter_map(|&operand| cx.func.def_op(operand));
            makers.filter(|&op| cx.func[op].operands.len() <= 3).fold(0, |all, op| all | offered(cx, op))
        };
        needs.own & !self.own == 0
            && (needs.inner == 0 || needs.inner & !*self.inner.get_or_insert_with(inner) == 0)
    }
}

#[inline]
fn offered(cx: &FuncContext, op: Op) -> Signs {
    let operands = &cx.func[op].operands[..];
    let mut signs = if has_pair(operands, Value::eq) { REPEATED } else { 0 };
    for &operand in operands {
        if let Some(maker) = cx.func.def_op(operand) {
            signs = with_maker(signs, cx.func[maker].kind);
        } else if cx.cx.is_constant(operand) {
            signs |= CONSTANT
                | match splat_bits(cx.cx, operand) {
                    Some(0) => ZERO,
                    Some(1) => ONE,
                    Some(bits)
                        if cx.cx.width(cx.cx.lanes(cx.type_of(operand)).0) == Some(bits.trailing_ones()) =>
                    {
                        ALL_ONES
                    }
                    _ => 0,
                };
        }
    }
    signs
}
