//! Arithmetic by meaning: the operands' type chooses the instruction.

use crate::args::Arg;
use crate::instructions::{answers::Call, methods::values};
use crate::state::State;
use crate::{Builder, Operand, Result, misuse, nothing};
use spirl_ir::spv::{Opcode, Version};
use spirl_ir::{Error, OpKind, Type, TypeKind, Value};

/// What the lanes of a type are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Unsigned,
    Signed,
    Float,
    Bool,
}

/// A call by meaning, with its op for each [`Sort`].
struct Meaning {
    name: &'static str,
    call: Call,
    kinds: [Option<OpKind>; 4],
}

macro_rules! meaning {
    (@op _) => { None };
    (@op $kind:ident) => { Some(OpKind::$kind) };
    ($name:ident: $first:tt $($kind:tt)*) => {
        &const {
            let kinds = [Some(OpKind::$first), $(meaning!(@op $kind)),*];
            Meaning { name: stringify!($name), call: Call::meaning(OpKind::$first), kinds }
        }
    };
}

macro_rules! meanings {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),*): $unsigned:tt $signed:tt $float:tt $bool:tt;)*) => {$(
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $name(&self, $($operand: impl Operand),*) -> Value {
            self.by_meaning(meaning!($name: $unsigned $signed $float $bool), [$($operand.arg()),*])
        }
    )*};
}

/// Arithmetic by meaning. The operands have one type, except that a scalar beside a vector fills its lanes.
#[allow(clippy::should_implement_trait)]
impl Builder<'_> {
    meanings! {
        /// `a + b`. Integers wrap.
        add(a, b): IAdd IAdd FAdd _;
        /// `a - b`.
        sub(a, b): ISub ISub FSub _;
        /// `a * b`: lane by lane, or the product of linear algebra if one is a matrix.
        mul(a, b): IMul IMul FMul _;
        /// `a / b`. Integers round towards zero.
        div(a, b): UDiv SDiv FDiv _;
        /// The remainder of `a / b`, with the sign of `a`.
        rem(a, b): UMod SRem FRem _;
        /// `-x`.
        neg(x): SNegate SNegate FNegate _;
        /// The magnitude of `x`.
        abs(x): CopyObject SAbs FAbs _;
        /// The smaller. Where one is NaN, the other.
        min(a, b): UMin SMin NMin _;
        /// The larger. Where one is NaN, the other.
        max(a, b): UMax SMax NMax _;
        /// `min(max(x, low), high)`, for `low <= high`.
        clamp(x, low, high): UClamp SClamp NClamp _;
        /// `a & b`, of integers or booleans.
        and(a, b): BitwiseAnd BitwiseAnd _ LogicalAnd;
        /// `a | b`.
        or(a, b): BitwiseOr BitwiseOr _ LogicalOr;
        /// `a ^ b`.
        xor(a, b): BitwiseXor BitwiseXor _ LogicalNotEqual;
        /// `!x`.
        not(x): Not Not _ LogicalNot;
        /// `a >> b`, which keeps the sign of a signed `a`.
        shr(a, b): ShiftRightLogical ShiftRightArithmetic _ _;
        /// `a == b`.
        eq(a, b): IEqual IEqual FOrdEqual LogicalEqual;
        /// `a != b`, which holds where one is NaN.
        ne(a, b): INotEqual INotEqual FUnordNotEqual LogicalNotEqual;
        /// `a < b`.
        lt(a, b): ULessThan SLessThan FOrdLessThan _;
        /// `a <= b`.
        le(a, b): ULessThanEqual SLessThanEqual FOrdLessThanEqual _;
        /// `a > b`.
        gt(a, b): UGreaterThan SGreaterThan FOrdGreaterThan _;
        /// `a >= b`.
        ge(a, b): UGreaterThanEqual SGreaterThanEqual FOrdGreaterThanEqual _;
    }

    /// `if_true` where `condition` holds, else `if_false`. Both are computed.
    #[track_caller]
    pub fn select(&self, condition: impl Operand, if_true: impl Operand, if_false: impl Operand) -> Value {
        let (condition, sides) = (condition.arg(), [if_true.arg(), if_false.arg()]);
        self.value(|s| {
            let (condition, [a, b]) = (s.operand_or(condition, Type::BOOL)?, s.lane_peers(sides)?);
            s.answer(Call::meaning(OpKind::Select), [condition, a, b], &State::select)
        })
    }

    #[inline]
    #[track_caller]
    fn by_meaning<const N: usize>(&self, meaning: &Meaning, args: [Arg; N]) -> Value {
        match values(args) {
            Some(operands) => self.of_values(meaning, operands),
            None => self.of_literals(meaning, args),
        }
    }

    #[track_caller]
    fn of_values<const N: usize>(&self, meaning: &Meaning, operands: [Value; N]) -> Value {
        self.value(|s| s.answer(meaning.call, operands, &|s, operands| s.by_meaning(meaning, operands)))
    }

    #[track_caller]
    fn of_literals<const N: usize>(&self, meaning: &Meaning, args: [Arg; N]) -> Value {
        let Some(operands) = self.attempt(|s| s.lane_peers(args)) else { return nothing() };
        self.of_values(meaning, operands)
    }
}

impl State<'_> {
    /// The scalar that a scalar, a vector or a matrix of either kind is made of.
    #[inline]
    pub fn scalar_of(&self, ty: Type) -> Type {
        match *self.cx().type_kind(ty) {
            TypeKind::Vector { element, .. } => element,
            TypeKind::Matrix { column, .. } => self.cx().lanes(column).0,
            TypeKind::Generic { .. } => self.matrix_element(ty).unwrap_or(ty),
            _ => ty,
        }
    }

    #[inline]
    pub(super) fn sort(&self, ty: Type) -> Option<Sort> {
        match self.cx().type_kind(self.scalar_of(ty)) {
            TypeKind::Int { signed: false, .. } => Some(Sort::Unsigned),
            TypeKind::Int { .. } => Some(Sort::Signed),
            TypeKind::Float { .. } | TypeKind::Generic { opcode: Opcode::TypeFloat, .. } => Some(Sort::Float),
            TypeKind::Bool => Some(Sort::Bool),
            _ => None,
        }
    }

    /// Operands whose literals are scalars of the type that the values beside them are made of.
    pub fn lane_peers<const N: usize>(&mut self, args: [Arg; N]) -> Result<[Value; N]> {
        let mut operands = [nothing(); N];
        for (operand, arg) in operands.iter_mut().zip(args) {
            *operand = match arg {
                Arg::Number(number) => {
                    self.literal(number, self.scalar_of(self.peer_type(number, &args)?))?
                }
                _ => self.operand(arg)?,
            };
        }
        Ok(operands)
    }

    fn by_meaning<const N: usize>(&mut self, meaning: &Meaning, mut operands: [Value; N]) -> Result<Value> {
        let types = operands.map(|operand| self.ty(operand));
        let Some(kind) = self.sort(types[0]).and_then(|sort| meaning.kinds[sort as usize]) else {
            return Err(self.no_meaning(meaning, &types));
        };
        if let (OpKind::FMul | OpKind::IMul, &[a, b]) = (kind, &operands[..])
            && let Some((kind, operands)) = self.product(kind, a, b)
        {
            return self.checked(kind, operands);
        }
        let lanes = types.iter().map(|&ty| self.cx().lanes(ty).1).max().unwrap_or(1);
        for operand in &mut operands {
            *operand = self.widen(*operand, lanes)?;
        }
        let ty = self.ty(operands[0]);
        let is_shift = matches!(kind, OpKind::ShiftRightLogical | OpKind::ShiftRightArithmetic);
        if !is_shift && operands.iter().any(|&operand| self.ty(operand) != ty) {
            return Err(self.no_meaning(meaning, &types));
        }
        match (kind, &operands[..]) {
            (OpKind::CopyObject, &[x]) => Ok(x),
            // Vulkan leaves `OpSRem` undefined for negative operands.
            (OpKind::SRem, &[a, b]) => {
                let quotient = self.checked(OpKind::SDiv, [a, b])?;
                let whole = self.checked(OpKind::IMul, [b, quotient])?;
                self.checked(OpKind::ISub, [a, whole])
            }
            _ if matches!(self.cx().type_kind(ty), TypeKind::Matrix { .. }) => {
                self.by_columns(meaning, kind, operands)
            }
            _ => self.checked(kind, operands),
        }
    }

    /// The instruction for a product that is not lane by lane.
    fn product(&self, kind: OpKind, a: Value, b: Value) -> Option<(OpKind, [Value; 2])> {
        let rank = |value| match self.cx().type_kind(self.ty(value)) {
            TypeKind::Vector { .. } => 1,
            TypeKind::Matrix { .. } | TypeKind::Generic { opcode: Opcode::TypeCooperativeMatrixKHR, .. } => 2,
            _ => 0,
        };
        Some(match (rank(a), rank(b), kind == OpKind::FMul) {
            (1, 0, true) => (OpKind::VectorTimesScalar, [a, b]),
            (0, 1, true) => (OpKind::VectorTimesScalar, [b, a]),
            (2, 0, _) => (OpKind::MatrixTimesScalar, [a, b]),
            (0, 2, _) => (OpKind::MatrixTimesScalar, [b, a]),
            (1, 2, _) => (OpKind::VectorTimesMatrix, [a, b]),
            (2, 1, _) => (OpKind::MatrixTimesVector, [a, b]),
            (2, 2, _) => (OpKind::MatrixTimesMatrix, [a, b]),
            _ => return None,
        })
    }

    /// SPIR-V adds and negates only vectors.
    fn by_columns<const N: usize>(
        &mut self,
        meaning: &Meaning,
        kind: OpKind,
        matrices: [Value; N],
    ) -> Result<Value> {
        let ty = self.ty(matrices[0]);
        if !matches!(kind, OpKind::FAdd | OpKind::FSub | OpKind::FNegate) {
            return Err(self.no_meaning(meaning, &[ty; N]));
        }
        let mut columns = spirl_ir::Operands::new();
        for index in 0..self.cx().part_count(ty).unwrap_or(0) {
            let mut operands = matrices;
            for operand in &mut operands {
                *operand = self.extract(*operand, &[index.arg()])?;
            }
            columns.push(self.checked(kind, operands)?);
        }
        self.emit(OpKind::CompositeConstruct, ty, &columns, &[])
    }

    #[cold]
    fn no_meaning(&self, Meaning { name, .. }: &Meaning, types: &[Type]) -> Error {
        let names: Vec<String> = types.iter().map(|&ty| self.show(ty)).collect();
        let error = misuse(format!("there is no `{name}` of {}", names.join(" and ")));
        if types.iter().any(|&ty| self.cx().as_pointer(ty).is_some()) {
            error.with_help("`load` gives what a pointer points to")
        } else if types.iter().any(|&ty| self.scalar_of(ty) != self.scalar_of(types[0])) {
            error.with_help("`convert` one to the type of the other")
        } else {
            error
        }
    }

    fn select(&mut self, [condition, a, b]: [Value; 3]) -> Result<Value> {
        let lanes =
            [condition, a, b].map(|value| self.cx().lanes(self.ty(value)).1).into_iter().max().unwrap_or(1);
        let (a, b) = (self.widen(a, lanes)?, self.widen(b, lanes)?);
        let ty = self.ty(a);
        self.expect("the second side of `select`", ty, self.ty(b))?;
        self.check_storable(ty, "a side of `select`")?;
        // Before SPIR-V 1.4, a vector needs a vector of conditions, and no other composite can be selected.
        let is_old = !self.has_version(Version::V1_4);
        let is_aggregate = lanes == 1 && self.cx().part_type(ty, 0).is_some();
        if is_old && is_aggregate || self.matrix_element(ty).is_some() {
            let hint = std::mem::take(&mut self.branch_hint);
            let condition = self.condition(Arg::Value(condition))?;
            self.open(OpKind::If, &[condition])?;
            for side in [a, b] {
                self.begin_arm();
                self.end_arm(&[Arg::Value(side)])?;
            }
            self.branch_hint = hint;
            return Ok(self.close()?[0]);
        }
        let condition = if is_old { self.widen(condition, lanes)? } else { condition };
        self.checked(OpKind::Select, [condition, a, b])
    }
}
