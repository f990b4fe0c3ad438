//! Rules out most rules at a glance, by a small class for each operand of an op.

use super::parse::{Number, Rule, Term};
use super::splat_bits;
use crate::FuncContext;
use spirl_ir::{Op, OpKind, Spare, Value};

/// What a value looks like to the rules: a sort of constant, or the kind of its op and whether that has a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class(u8);

impl Class {
    const UNKNOWN: Self = Self(0);
    /// It also stands for an operand that is not there.
    const OTHER: Self = Self(1);
    const CAST: Self = Self(2);
    /// Only the classes of constants have this bit.
    const CONSTANT: Self = Self(1 << 7);
    const ZERO: Self = Self(Self::CONSTANT.0 + 1);
    const ONE: Self = Self(Self::CONSTANT.0 + 2);
    const ALL_ONES: Self = Self(Self::CONSTANT.0 + 3);

    #[inline(always)]
    fn of_op(kind: OpKind, has_constant: bool) -> Self {
        static KINDS: [u8; 1024] = {
            let (mut classes, mut index) = ([0; 1024], 0);
            while index < classes.len() {
                (classes[index], index) = (4 + 2 * (index % 62) as u8, index + 1);
            }
            classes[spirl_ir::spv::Opcode::Bitcast.0 as usize] = Class::CAST.0;
            classes
        };
        Self(KINDS[kind.index() % KINDS.len()] + u8::from(has_constant))
    }
}

spirl_ir::pooled!(Class);

/// The classes of an op's first operands.
#[derive(Clone, Copy)]
pub struct Look(u32);

impl Look {
    /// A byte for each of three classes, and one that says whether a value may be there twice.
    #[inline(always)]
    fn new([a, b, c]: [Class; 3], repeats: bool) -> Self {
        Self(u32::from_le_bytes([a.0, b.0, c.0, repeats.into()]))
    }

    const CONSTANTS: u32 = Class::CONSTANT.0 as u32 * 0x01_01_01;

    /// Whether all of them are constants.
    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.0 & Self::CONSTANTS == Self::CONSTANTS
    }

    /// Whether one of them is a `bitcast`.
    #[inline(always)]
    pub fn has_cast(self) -> bool {
        let [a, b, c, _] = self.0.to_le_bytes();
        (a == Class::CAST.0) | (b == Class::CAST.0) | (c == Class::CAST.0)
    }

    #[inline(always)]
    fn has_constant(self) -> bool {
        self.0 & Self::CONSTANTS != 0
    }
}

/// The class of each value met so far. Module-level values and the function's own take turns.
#[derive(Default)]
pub struct Classes(Spare<Class>);

impl Classes {
    #[inline(always)]
    fn position(value: Value) -> usize {
        2 * value.index() + usize::from(value.is_global())
    }

    #[inline(always)]
    fn of(&mut self, cx: &FuncContext, value: Value) -> Class {
        match self.0.get(Self::position(value)) {
            Some(&class) if class != Class::UNKNOWN => class,
            _ => self.classify(cx, value),
        }
    }

    fn classify(&mut self, cx: &FuncContext, value: Value) -> Class {
        let class = match cx.func.def_op(value) {
            Some(op) if cx.func.has_op(op) => {
                Class::of_op(cx.func[op].kind, cx.func[op].operands.iter().any(|&it| cx.cx.is_constant(it)))
            }
            _ if !cx.cx.is_constant(value) => Class::OTHER,
            _ => match splat_bits(cx.cx, value) {
                Some(0) => Class::ZERO,
                Some(1) => Class::ONE,
                Some(bits) if cx.cx.width(cx.cx.lanes(cx.type_of(value)).0) == Some(bits.trailing_ones()) => {
                    Class::ALL_ONES
                }
                _ => Class::CONSTANT,
            },
        };
        self.set(value, class);
        class
    }

    #[inline(always)]
    fn set(&mut self, value: Value, class: Class) {
        let position = Self::position(value);
        if position >= self.0.len() {
            self.grow(position);
        }
        self.0[position] = class;
    }

    #[cold]
    fn grow(&mut self, position: usize) {
        self.0.resize(2 * position + 512, Class::UNKNOWN);
    }

    /// Notes the class of the result of an op that stays as it is.
    #[inline(always)]
    pub fn note(&mut self, result: Value, kind: OpKind, look: Look) {
        self.set(result, Class::of_op(kind, look.has_constant()));
    }

    #[inline(always)]
    pub fn look_at(&mut self, cx: &FuncContext, operands: &[Value]) -> Look {
        let (classes, repeats) = match *operands {
            [] => ([Class::OTHER; 3], false),
            [a] => ([self.of(cx, a); 3], false),
            [a, b] => {
                let second = self.of(cx, b);
                ([self.of(cx, a), second, second], a == b)
            }
            [a, b, c, ..] => ([self.of(cx, a), self.of(cx, b), self.of(cx, c)], a == b || a == c || b == c),
        };
        Look::new(classes, repeats)
    }
}

/// A set of the rules of one kind.
pub(super) type Rules = u32;

/// Which rules of one kind take each class in each place.
pub(super) struct Sieve {
    places: [[Rules; 256]; 3],
    commutes: bool,
    /// The rules that need one operand twice, and those that need one value below two operands.
    repeating: Rules,
    sharing: Rules,
}

impl Sieve {
    pub fn new(kind: OpKind, rules: &[Rule]) -> Self {
        let mut sieve = Self { places: [[0; 256]; 3], commutes: kind.commutes(), repeating: 0, sharing: 0 };
        for (rule, bit) in rules.iter().zip((0..Rules::BITS).map(|number| 1 << number)) {
            for (place, table) in sieve.places.iter_mut().enumerate() {
                let mut take =
                    |classes: &[Class]| classes.iter().for_each(|class| table[usize::from(class.0)] |= bit);
                match rule.operands.get(place) {
                    None | Some(Term::Name(_, false)) => table.iter_mut().for_each(|rules| *rules |= bit),
                    Some(Term::Op(kind, terms)) => {
                        let has_constant =
                            terms.iter().any(|term| matches!(term, Term::Number(_) | Term::Name(_, true)));
                        take(&[Class::of_op(*kind, true), Class::of_op(*kind, has_constant)]);
                    }
                    Some(Term::Number(Number::Int(0) | Number::Bool(false))) => take(&[Class::ZERO]),
                    Some(Term::Number(Number::Int(1) | Number::Bool(true))) => take(&[Class::ONE]),
                    Some(Term::Number(Number::Int(-1))) => take(&[Class::ALL_ONES]),
                    Some(Term::Number(Number::Float(value))) if value.to_bits() == 0 => take(&[Class::ZERO]),
                    Some(_) => take(&[Class::CONSTANT, Class::ZERO, Class::ONE, Class::ALL_ONES]),
                }
            }
            for (index, a) in rule.operands.iter().enumerate() {
                for b in rule.operands[index + 1..]
                    .iter()
                    .filter(|b| near_names(a).any(|name| near_names(b).any(|it| it == name)))
                {
                    let are_names = matches!((a, b), (Term::Name(..), Term::Name(..)));
                    *(if are_names { &mut sieve.repeating } else { &mut sieve.sharing }) |= bit;
                }
            }
        }
        sieve
    }

    /// The rules that may match an op.
    #[inline(always)]
    pub fn pass(&self, look: Look) -> Rules {
        let ([first, second, third], [a, b, c, repeats]) =
            (&self.places, look.0.to_le_bytes().map(usize::from));
        let swapped = if self.commutes { first[b] & second[a] } else { 0 };
        (first[a] & second[b] & third[c] | swapped) & if repeats != 0 { Rules::MAX } else { !self.repeating }
    }

    /// Takes out the rules that need one value below two operands, if the op has none.
    pub fn narrow(&self, cx: &FuncContext, op: Op, rules: Rules) -> Rules {
        let func = &*cx.func;
        let below = |value| func.def_op(value).map_or(&[][..], |op| &func[op].operands[..]);
        let share = |a: Value, b: Value| {
            let (below_a, below_b) = (below(a), below(b));
            let is_near_b = |value: Value| value == b || below_b.iter().any(|&it| func.resolve(it) == value);
            is_near_b(a) || below_a.iter().take(3).any(|&it| is_near_b(func.resolve(it)))
        };
        match func[op].operands[..] {
            [a, b] if rules & self.sharing != 0 && !share(a, b) => rules & !self.sharing,
            _ => rules,
        }
    }
}

/// The name that a term is, or the names that are its direct operands.
fn near_names(term: &Term) -> impl Iterator<Item = usize> {
    let terms = if let Term::Op(_, terms) = term { &terms[..] } else { std::slice::from_ref(term) };
    terms.iter().filter_map(|term| if let Term::Name(name, _) = term { Some(*name) } else { None })
}
