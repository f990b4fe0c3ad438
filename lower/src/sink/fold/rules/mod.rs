//! Applies the algebraic rules of [`table`] to scalars and vectors.

mod parse;
mod sieve;
mod table;
#[cfg(test)]
mod tests;

use super::{Rewrite, evaluate, made_by};
use crate::FuncContext;
use parse::{MAX_NAMES, Number, Rule, Term, Test};
use sieve::Sieve;
pub use sieve::{Classes, Look};
use spirl_ir::marks::Marks;
use spirl_ir::{Context, Flags, GlobalKind, Literals, Op, OpKind, Operands, Type, TypeKind, Value, ops};
use std::sync::OnceLock;

/// The rules whose outermost op is of one kind.
struct Family {
    sieve: Sieve,
    rules: Vec<Rule>,
}

impl Family {
    /// They are parsed when such an op is first met.
    #[inline(always)]
    fn of(kind: OpKind) -> Option<&'static Self> {
        static FAMILIES: [OnceLock<Option<Box<Family>>>; OpKind::ROW_COUNT] =
            [const { OnceLock::new() }; OpKind::ROW_COUNT];
        FAMILIES.get(kind.row_number())?.get_or_init(|| Self::parse(kind)).as_deref()
    }

    #[cold]
    fn parse(kind: OpKind) -> Option<Box<Self>> {
        let name = kind.name();
        let is_own = |text: &&str| text.strip_prefix(name).is_some_and(|rest| rest.starts_with('('));
        let rules: Vec<Rule> = table::RULES.iter().copied().filter(is_own).filter_map(parse::parse).collect();
        assert!(rules.len() <= sieve::Rules::BITS as usize, "`{name}` has more rules than a sieve holds");
        (!rules.is_empty()).then(|| Box::new(Self { sieve: Sieve::new(kind, &rules), rules }))
    }
}

/// How many ops the left side of a rule may have below its outermost.
const MAX_OPS: usize = 4;

/// What a match has found so far.
#[derive(Clone, Copy)]
struct Match {
    values: [Option<Value>; MAX_NAMES],
    /// The flags that all float ops in it share.
    flags: Flags,
    /// The ops in it but the outermost.
    inner: [Option<Op>; MAX_OPS],
}

/// Whether any rule may match an op of this kind.
#[inline(always)]
pub(super) fn may_match(kind: OpKind, look: Look) -> bool {
    Family::of(kind).is_some_and(|family| family.sieve.pass(look) != 0)
}

pub(super) fn simplify(cx: &mut FuncContext, op: Op, ty: Type, look: Look) -> Option<Rewrite> {
    let family = Family::of(cx.func[op].kind).filter(|_| is_plain(cx.cx, ty))?;
    let mut left = family.sieve.narrow(cx, op, family.sieve.pass(look));
    while left != 0 {
        if let Some(rewrite) = apply(cx, &family.rules[left.trailing_zeros() as usize], op, ty) {
            return Some(rewrite);
        }
        left &= left - 1;
    }
    None
}

fn is_plain(cx: &Context, ty: Type) -> bool {
    matches!(cx.type_kind(cx.lanes(ty).0), TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. })
}

fn apply(cx: &mut FuncContext, rule: &Rule, op: Op, ty: Type) -> Option<Rewrite> {
    let nothing = Match { values: [None; MAX_NAMES], flags: Flags::FAST, inner: [None; MAX_OPS] };
    let found = match_op(cx, &rule.operands, op, nothing, &|found| {
        (found.flags & cx.facts.fast_math).contains(rule.flags).then_some(found)
    })?;
    let site = Site { found, op, ty };
    found.values.iter().flatten().all(|&value| is_plain(cx.cx, cx.type_of(value))).then_some(())?;
    rule.tests.iter().all(|test| site.passes(cx, test)).then_some(())?;
    let Term::Op(kind, terms) = &rule.result else {
        let value = site.build(cx, &rule.result, ty)?;
        // Integers of one width differ only in what their types say of the sign.
        let is_other_sign = cx.type_of(value) != ty
            && super::signs::are_alike(cx.cx, cx.type_of(value), ty)
            && rule.kind != OpKind::Bitcast
            && !cx.cx.holds(ty, cx.facts.only_stored);
        return match is_other_sign {
            true => Some(Rewrite::op(cx, OpKind::Bitcast, &[value], &[])),
            false => (cx.type_of(value) == ty).then_some(Rewrite::Value(value)),
        };
    };
    let operands = site.build_operands(cx, terms, ty)?;
    // A bitcast to the same type is well typed, and the next step removes it.
    ops::check_call(cx.cx, cx.func, *kind, &operands, &[], Some(ty)).ok()?;
    let mut marks = Marks::of_op(cx.func, op);
    for &inner in found.inner.iter().flatten() {
        let own = Marks::of_op(cx.func, inner);
        marks = marks.shared_licences(
            cx.cx,
            if cx.func[inner].kind.is_float_math() { own } else { own.with_all_fast_math() },
        );
    }
    marks.put_on(cx.func, op);
    Some(Rewrite::Op(*kind, operands, Literals::NONE))
}

/// What to do with a match of some terms. It may refuse, and then the other order of operands is tried.
type Then<'a> = &'a dyn Fn(Match) -> Option<Match>;

fn match_op(cx: &FuncContext, terms: &[Term], op: Op, mut found: Match, then: Then) -> Option<Match> {
    let data = &cx.func[op];
    if data.kind.is_float_math() {
        found.flags = found.flags & data.flags();
    }
    match_all(cx, terms, &data.operands, found, then).or_else(|| match data.operands[..] {
        [a, b] if data.kind.commutes() => match_all(cx, terms, &[b, a], found, then),
        _ => None,
    })
}

fn match_all(
    cx: &FuncContext,
    terms: &[Term],
    values: &[Value],
    mut found: Match,
    then: Then,
) -> Option<Match> {
    let ([term, terms @ ..], [value, values @ ..]) = (terms, values) else { return then(found) };
    let value = cx.func.resolve(*value);
    let is_match = match *term {
        Term::Op(kind, ref operands) => {
            let op = made_by(cx, value, kind)?;
            *found.inner.iter_mut().find(|inner| inner.is_none())? = Some(op);
            return match_op(cx, operands, op, found, &|found| match_all(cx, terms, values, found, then));
        }
        Term::Name(name, is_constant) => {
            (!is_constant || cx.cx.is_constant(value)) && *found.values[name].get_or_insert(value) == value
        }
        Term::Number(number) => splat_bits(cx.cx, value)
            .is_some_and(|bits| Some(bits) == bits_of(cx.cx, number, cx.cx.lanes(cx.type_of(value)).0, 0)),
    };
    is_match.then(|| match_all(cx, terms, values, found, then))?
}

/// The bits that every lane of a constant has.
fn splat_bits(cx: &Context, value: Value) -> Option<u64> {
    match cx.global_kind(value)? {
        GlobalKind::Scalar(bits) => Some(*bits),
        GlobalKind::Null => Some(0),
        GlobalKind::Composite(parts) if parts.iter().all(|part| *part == parts[0]) => {
            cx.as_bits(*parts.first()?)
        }
        _ => None,
    }
}

fn bits_of(cx: &Context, number: Number, ty: Type, result_width: u32) -> Option<u64> {
    match (number, cx.type_kind(ty)) {
        (Number::Bool(value), TypeKind::Bool) => Some(value.into()),
        (Number::Int(value), TypeKind::Int { width, .. }) => Some(value as u64 & u64::MAX >> (64 - width)),
        (Number::Width, TypeKind::Int { .. }) => Some(result_width.into()),
        (Number::Float(value), TypeKind::Float { width: 16 }) => {
            Some(spirl_ir::grammar::to_half(value).into())
        }
        (Number::Float(value), TypeKind::Float { width: 32 }) => Some((value as f32).to_bits().into()),
        (Number::Float(value), TypeKind::Float { .. }) => Some(value.to_bits()),
        _ => None,
    }
}

/// An op that a rule's left side matches.
struct Site {
    found: Match,
    op: Op,
    ty: Type,
}

impl Site {
    fn passes(&self, cx: &mut FuncContext, test: &Test) -> bool {
        match test {
            Test::Holds(term) => {
                self.build(cx, term, self.ty).and_then(|value| splat_bits(cx.cx, value)) == Some(1)
            }
            &Test::Widens(name) => {
                let width = |value| cx.cx.width(cx.cx.lanes(cx.type_of(value)).0);
                self.found.values[name].is_some_and(|value| {
                    cx.func[self.op].operands.first().is_some_and(|&own| width(value) < width(own))
                })
            }
        }
    }

    /// The value of a term of the right side. A number takes the type `ty`.
    fn build(&self, cx: &mut FuncContext, term: &Term, ty: Type) -> Option<Value> {
        match term {
            Term::Name(name, _) => self.found.values[*name],
            Term::Number(number) => {
                let ((element, count), result_width) = (cx.cx.lanes(ty), cx.cx.width(cx.cx.lanes(self.ty).0));
                let scalar =
                    cx.cx.scalar(element, bits_of(cx.cx, *number, element, result_width.unwrap_or(0))?);
                Some(if count == 1 {
                    scalar
                } else {
                    cx.cx.composite(ty, &Operands::from_elem(scalar, count as usize))
                })
            }
            Term::Op(kind, terms) => {
                let operands = self.build_operands(cx, terms, ty)?;
                let ty = ops::infer(cx.cx, cx.func, *kind, &operands, &[]).ok()??;
                evaluate(cx, *kind, &operands, Literals::NONE, ty, Flags::NONE)
            }
        }
    }

    /// A number takes the type of the operand before it, and the first one `ty`.
    fn build_operands(&self, cx: &mut FuncContext, terms: &[Term], mut ty: Type) -> Option<Operands> {
        let mut operands = Operands::new();
        for term in terms {
            let value = self.build(cx, term, ty)?;
            ty = cx.type_of(value);
            operands.push(value);
        }
        Some(operands)
    }
}
