//! Bit operations that most languages have and a shader has no instruction for.

use crate::args::Arg;
use crate::state::State;
use crate::{Builder, Operand, Result, misuse};
use spirl_ir::{OpKind, Type, TypeKind, Value};

/// Bits. Each call works lane by lane, and has a result for all operands: the one that Rust gives.
impl Builder<'_> {
    /// How many zeros stand above the highest bit that is set; the width if none is.
    #[track_caller]
    pub fn leading_zeros(&self, x: impl Operand) -> Value {
        let x = x.arg();
        self.value(|s| {
            let (x, width) = s.integer(x, "leading_zeros")?;
            // The search gives -1 for zero.
            let highest = s.checked(OpKind::FindUMsb, [x])?;
            let last = s.operand_or((width - 1).arg(), s.ty(x))?;
            s.checked(OpKind::ISub, [last, highest])
        })
    }

    /// How many zeros stand below the lowest bit that is set; the width if none is.
    #[track_caller]
    pub fn trailing_zeros(&self, x: impl Operand) -> Value {
        let x = x.arg();
        self.value(|s| {
            let (x, width) = s.integer(x, "trailing_zeros")?;
            let lowest = s.checked(OpKind::FindILsb, [x])?;
            let width = s.operand_or(width.arg(), s.ty(x))?;
            s.checked(OpKind::UMin, [lowest, width])
        })
    }

    /// `x` rotated towards its highest bit. `count` is any integer, taken modulo the width.
    #[track_caller]
    pub fn rotate_left(&self, x: impl Operand, count: impl Operand) -> Value {
        let (x, count) = (x.arg(), count.arg());
        self.value(|s| {
            s.rotate(x, count, "rotate_left", [OpKind::ShiftLeftLogical, OpKind::ShiftRightLogical])
        })
    }

    /// `x` rotated towards its lowest bit. `count` is any integer, taken modulo the width.
    #[track_caller]
    pub fn rotate_right(&self, x: impl Operand, count: impl Operand) -> Value {
        let (x, count) = (x.arg(), count.arg());
        self.value(|s| {
            s.rotate(x, count, "rotate_right", [OpKind::ShiftRightLogical, OpKind::ShiftLeftLogical])
        })
    }

    /// The float `x` with the sign bit of `sign`. No other bit changes, even in a NaN.
    #[track_caller]
    pub fn copy_sign(&self, x: impl Operand, sign: impl Operand) -> Value {
        let operands = [x.arg(), sign.arg()];
        self.value(|s| {
            let [x, sign] = s.lane_peers(operands)?;
            let lanes = [x, sign].map(|value| s.cx().lanes(s.ty(value)).1);
            let (x, sign) = (s.widen(x, lanes[1])?, s.widen(sign, lanes[0])?);
            let ty = s.ty(x);
            let TypeKind::Float { width } = *s.cx().type_kind(s.cx().lanes(ty).0) else {
                return Err(misuse(format!("there is no `copy_sign` of {}", s.show(ty))));
            };
            s.expect("the sign", ty, s.ty(sign))?;
            let (bits, top) = (s.unsigned_twin(ty), 1u64 << (width - 1));
            let (rest, sign) = (s.masked_bits(x, bits, top - 1)?, s.masked_bits(sign, bits, top)?);
            let joined = s.checked(OpKind::BitwiseOr, [rest, sign])?;
            s.any_op(OpKind::Bitcast, Some(ty), &[Arg::Value(joined)])
        })
    }
}

impl State<'_> {
    /// An operand of `call` that is an integer or a vector of them, with its width.
    fn integer(&mut self, arg: Arg, call: &str) -> Result<(Value, u32)> {
        let value = self.operand(arg)?;
        let ty = self.ty(value);
        match *self.cx().type_kind(self.cx().lanes(ty).0) {
            TypeKind::Int { width, .. } => Ok((value, width)),
            _ => Err(misuse(format!("`{call}` takes integers, not {}", self.show(ty)))),
        }
    }

    fn rotate(&mut self, x: Arg, count: Arg, call: &str, [there, back]: [OpKind; 2]) -> Result<Value> {
        let ((x, width), (count, _)) = (self.integer(x, call)?, self.integer(count, call)?);
        let count = self.widen(count, self.cx().lanes(self.ty(x)).1)?;
        let mask = self.operand_or((width - 1).arg(), self.ty(count))?;
        let shift = |s: &mut Self, kind, count| {
            let count = s.checked(OpKind::BitwiseAnd, [count, mask])?;
            s.checked(kind, [x, count])
        };
        let rest = self.checked(OpKind::SNegate, [count])?;
        let halves = [shift(self, there, count)?, shift(self, back, rest)?];
        self.checked(OpKind::BitwiseOr, halves)
    }

    fn masked_bits(&mut self, float: Value, bits: Type, mask: u64) -> Result<Value> {
        let operands = [
            self.any_op(OpKind::Bitcast, Some(bits), &[Arg::Value(float)])?,
            self.operand_or(mask.arg(), bits)?,
        ];
        self.checked(OpKind::BitwiseAnd, operands)
    }
}
