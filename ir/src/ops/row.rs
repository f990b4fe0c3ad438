//! One row of the op table, and the macro that rows are written in.

use super::check::Call;
use super::rules::Gives;
use super::{Effects, Lanes, OpKind, Role, Stages};
use crate::Error;

/// Types an op that no signature can describe.
pub(super) type Rule = fn(&Call) -> Result<Gives, Error>;

pub(super) const COMMUTES: u8 = 1;
pub(super) const FLOAT_MATH: u8 = 1 << 1;
pub(super) const CONTRACTS: u8 = 1 << 2;
pub(super) const APPROXIMATE: u8 = 1 << 3;
pub(super) const CONVERTS: u8 = 1 << 4;
/// Its stages, environment or model may bar it.
pub(super) const PLACED: u8 = 1 << 5;

/// What the table knows of one kind of op.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub kind: OpKind,
    pub name: &'static str,
    pub operands: &'static [&'static str],
    pub signatures: &'static [&'static str],
    pub rule: Option<Rule>,
    pub effects: Effects,
    pub traits: u8,
    pub roles: Role,
    pub stages: Stages,
    pub eval: Option<fn(&mut Lanes)>,
    pub combiner: Option<OpKind>,
}

/// What a row can say after its overloads. Without them an op is pure, and legal wherever its instruction is.
impl Row {
    pub const fn new(
        kind: OpKind,
        name: &'static str,
        operands: &'static [&'static str],
        signatures: &'static [&'static str],
    ) -> Self {
        let (effects, stages) = (Effects::PURE, Stages::ALL);
        Self {
            kind,
            name,
            operands,
            signatures,
            rule: None,
            effects,
            traits: 0,
            roles: if matches!(operands, [first, ..] if matches!(first.as_bytes(), b"image" | b"sampled_image"))
            {
                Role::IMAGE
            } else {
                Role::NONE
            },
            stages,
            eval: None,
            combiner: None,
        }
    }

    /// It is typed by a function, and has no overloads.
    pub const fn rule(self, rule: Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    /// It is legal in these stages alone.
    pub const fn only(self, stages: Stages) -> Self {
        Self { stages, ..self }.placed()
    }

    /// An overload of it has a scope, or says `in`. A test holds rows to that.
    pub const fn placed(self) -> Self {
        self.with(PLACED)
    }

    /// It belongs to this family.
    pub const fn is(self, role: Role) -> Self {
        Self { roles: self.roles.or(role), ..self }
    }

    /// How to compute it.
    pub const fn eval(self, eval: fn(&mut Lanes)) -> Self {
        Self { eval: Some(eval), ..self }
    }

    /// It reduces values, or updates memory, with this op.
    pub const fn combines(self, with: OpKind) -> Self {
        Self { combiner: Some(with), ..self }
    }

    pub const fn effects(self, effects: Effects) -> Self {
        Self { effects: self.effects.and(effects), ..self }
    }

    /// Some operands make its behaviour undefined, not just its result.
    pub const fn guarded(self) -> Self {
        self.effects(Effects::GUARDED)
    }

    /// It reads through a pointer or a handle.
    pub const fn reads(self) -> Self {
        self.effects(Effects::READS).guarded()
    }

    /// It writes through a pointer or a handle.
    pub const fn writes(self) -> Self {
        self.effects(Effects::WRITES).guarded()
    }

    pub const fn convergent(self) -> Self {
        self.effects(Effects::CONVERGENT)
    }

    /// It takes differences across a quad of invocations.
    pub const fn derives(self) -> Self {
        self.convergent().only(Stages::DERIVATIVES)
    }

    /// It works across a group, so it also depends on which invocations are active.
    pub const fn collective(self) -> Self {
        self.convergent().reads().placed().is(Role::GROUP)
    }

    /// It reads and writes, and may order other accesses.
    pub const fn atomic(self) -> Self {
        self.reads().writes().placed().is(Role::ATOMIC)
    }

    /// It orders other accesses, among the invocations that run it together.
    pub const fn barrier(self) -> Self {
        self.reads().writes().placed().convergent().is(Role::BARRIER)
    }

    pub const fn commutes(self) -> Self {
        self.with(COMMUTES)
    }

    /// It computes with floats.
    pub const fn math(self) -> Self {
        self.with(FLOAT_MATH)
    }

    /// It is float arithmetic that a driver may fuse.
    pub const fn contracts(self) -> Self {
        self.math().with(CONTRACTS)
    }

    /// It computes with floats, and devices differ in the last bits.
    pub const fn approximate(self) -> Self {
        self.math().with(APPROXIMATE)
    }

    pub const fn converts(self) -> Self {
        self.with(CONVERTS)
    }

    const fn with(self, traits: u8) -> Self {
        Self { traits: self.traits | traits, ..self }
    }
}

/// Declares rows, each as
///
/// ```text
/// Kind name(operand, …; rest) -> form [overload, …].trait().trait(argument);
/// ```
///
/// `Kind` is the instruction, in the set that the first line names; `Kind = instruction` renames it.
/// `rest` names any further operands. The form says what the builder's method looks like: nothing
/// for an inferred result, `-> Type` for one that the caller states, `-> ()` for none, and `-> _` for
/// an op without a generated method. The traits are the methods of [`Row`].
macro_rules! rows {
    ($methods:ident in $set:ident($numbers:ident); $(
        $kind:ident $(= $number:ident)? $name:ident($($operand:ident),* $(; $rest:ident)?) $(-> $form:tt)?
        [$($signature:expr),*] $(.$trait:ident($($argument:expr),*))*;
    )*) => {
        #[allow(non_upper_case_globals)]
        impl OpKind {$(
            #[doc = concat!("`", stringify!($name($($operand),*)), "`")]
            pub const $kind: Self = Self::$set(rows!(@number $numbers $kind $($number)?));
        )*}

        pub(super) const ROWS: &[Row] = &[$(
            Row::new(OpKind::$kind, stringify!($name), &[$(stringify!($operand)),*], &[$($signature),*])
                $(.$trait($($argument),*))*
        ),*];

        pub(in crate::ops) mod views {
            $(view!($kind $name($($operand),* $(; $rest)?));)*
        }

        #[doc(hidden)]
        #[macro_export]
        macro_rules! $methods {
            ($method:ident) => { $($method!([$($form)?] $kind $name($($operand)*));)* };
        }
    };
    (@number $numbers:ident $kind:ident) => { crate::spv::$numbers::$kind };
    (@number $numbers:ident $kind:ident $number:ident) => { crate::spv::$numbers::$number };
}

/// Declares the typed view of one kind.
macro_rules! view {
    ($kind:ident $name:ident($($operand:ident),* $(; $rest:ident)?)) => {
        #[doc = concat!("The operands of `", stringify!($name), "`.")]
        #[derive(Clone, Debug)]
        #[allow(missing_docs)]
        #[non_exhaustive]
        pub struct $kind {
            /// The op itself.
            pub op: crate::Op,
            $(pub $operand: crate::Value,)*
            $(pub $rest: crate::Operands,)?
        }

        impl crate::ops::View for $kind {
            const KIND: crate::OpKind = crate::OpKind::$kind;

            #[inline]
            #[allow(unused_mut, unused_variables)]
            fn of(func: &crate::Function, op: crate::Op) -> Option<Self> {
                let data = &func[op];
                if data.kind != Self::KIND {
                    return None;
                }
                let mut operands = data.operands.iter().map(|&value| func.resolve(value));
                Some(Self { op, $($operand: operands.next()?,)* $($rest: operands.collect(),)? })
            }
        }
    };
}
