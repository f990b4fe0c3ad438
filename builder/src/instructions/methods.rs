//! A method for each row of the op table, and the inference behind them.

use crate::args::{Arg, Number};
use crate::state::State;
use crate::{Builder, Operand, Result, nothing};
use spirl_ir::grammar::Class;
use spirl_ir::ops::{self, Stages};
use spirl_ir::{OpKind, Type, Value};

macro_rules! method {
    // These have methods by the same names that ask for less.
    ($form:tt Select $($row:tt)*) => {};
    ($form:tt AtomicLoad $($row:tt)*) => {};
    ($form:tt AtomicStore $($row:tt)*) => {};
    ($form:tt AtomicExchange $($row:tt)*) => {};
    ($form:tt AtomicCompareExchange $($row:tt)*) => {};
    ($form:tt ImageQuerySize $($row:tt)*) => {};
    ([_] $($row:tt)*) => {};
    ([] $kind:ident $name:ident($($operand:ident)*)) => {
        #[doc = concat!("Builds [`OpKind::", stringify!($kind), "`].")]
        #[inline]
        #[track_caller]
        pub fn $name(&self, $($operand: impl Operand),*) -> Value {
            self.row(OpKind::$kind, [$($operand.arg()),*])
        }
    };
    ([Type] $kind:ident $name:ident($($operand:ident)*)) => {
        #[doc = concat!("Builds [`OpKind::", stringify!($kind), "`], with a result of type `ty`.")]
        #[track_caller]
        pub fn $name(&self, $($operand: impl Operand,)* ty: Type) -> Value {
            self.stated(OpKind::$kind, ty, &[$($operand.arg()),*])
        }
    };
    ([()] $kind:ident $name:ident($($operand:ident)*)) => {
        #[doc = concat!("Builds [`OpKind::", stringify!($kind), "`].")]
        #[track_caller]
        pub fn $name(&self, $($operand: impl Operand),*) {
            self.stated(OpKind::$kind, Type::VOID, &[$($operand.arg()),*]);
        }
    };
}

/// One method for each op of the table, under its name in the text form. [`op`](Self::op) builds those that
/// take literals or lists.
impl Builder<'_> {
    spirl_ir::for_each_method!(method);

    #[inline]
    #[track_caller]
    fn row<const N: usize>(&self, kind: OpKind, args: [Arg; N]) -> Value {
        match values(args) {
            Some(operands) => self.row_of_values(kind, operands),
            None => self.value(|s| s.any_op(kind, None, &args)),
        }
    }

    #[track_caller]
    fn row_of_values<const N: usize>(&self, kind: OpKind, operands: [Value; N]) -> Value {
        self.value(|s| s.checked(kind, operands))
    }

    #[track_caller]
    pub(crate) fn stated(&self, kind: OpKind, ty: Type, args: &[Arg]) -> Value {
        self.value(|s| s.check_type(ty).and_then(|()| s.any_op(kind, Some(ty), args)))
    }
}

/// The operands, if none is a literal.
#[inline]
pub fn values<const N: usize>(args: [Arg; N]) -> Option<[Value; N]> {
    let mut values = [nothing(); N];
    for (slot, arg) in values.iter_mut().zip(args) {
        let Arg::Value(value) = arg else { return None };
        *slot = value;
    }
    Some(values)
}

impl State<'_> {
    /// The type of an op of the table, after giving its literals the first of a few likely types that fit.
    ///
    /// `numbers` are the literals with their places among `operands`, which hold a last guess for each.
    pub fn resolve_row(
        &mut self,
        (kind, stated): (OpKind, Option<Type>),
        operands: &mut [Value],
        literals: &[u32],
        numbers: &[(usize, Number)],
        args: &[Arg],
    ) -> Result<Type> {
        let last_guess: spirl_ir::Operands = numbers.iter().map(|&(index, _)| operands[index]).collect();
        let mut first_error = None;
        // Without a row any guess would pass, and a subgroup op's lanes and counts are unsigned whatever its value is.
        let class = kind.instruction().map(|instruction| instruction.class);
        let has_peers =
            !numbers.is_empty() && class.is_none_or(|class| kind.has_row() && class != Class::NonUniform);
        for guess in if has_peers { &GUESSES } else { &GUESSES[3..] } {
            let mut attempt = || {
                for (&(index, number), &last) in numbers.iter().zip(&last_guess) {
                    let peer = self.peer_type(number, args)?;
                    let (lane, count) = self.cx().lanes(peer);
                    let ty = match guess {
                        Guess::Peer => peer,
                        Guess::Lane => lane,
                        Guess::Widened => self.cx_mut().vector_type(number.natural, count),
                        Guess::Last => self.ty(last),
                    };
                    operands[index] = self.literal(number, ty)?;
                }
                let (func, cx) = self.edit();
                match stated {
                    Some(ty) => ops::check_call(cx, func, kind, operands, literals, Some(ty)).map(|()| ty),
                    None => Ok(ops::infer(cx, func, kind, operands, literals)?.unwrap_or(Type::VOID)),
                }
            };
            match attempt() {
                Ok(ty) => return Ok(ty),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error.expect("there is always a guess"))
    }
}

/// A type for a literal: that of the values beside it, of one of their lanes, or its own with as many lanes.
enum Guess {
    Peer,
    Lane,
    Widened,
    Last,
}

const GUESSES: [Guess; 4] = [Guess::Peer, Guess::Lane, Guess::Widened, Guess::Last];

pub fn runs_anywhere(stages: Stages) -> bool {
    stages & Stages::SHADERS == Stages::SHADERS
}
