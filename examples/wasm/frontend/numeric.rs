//! Constants, arithmetic, comparisons and conversions.

use super::function::Translator;
use super::{Trap, is_wide};
use spirl::builder::Builder;
use spirl::{Type, Value};
use wasmparser::Operator::{self, *};

/// The value of `op`, if it is a constant number.
pub fn constant(b: &Builder, op: &Operator) -> Option<Value> {
    Some(match *op {
        I32Const { value } => b.constant(Type::U32, value as u32),
        I64Const { value } => b.constant(Type::U64, value as u64),
        F32Const { value } => b.constant_bits(Type::F32, value.bits().into()),
        F64Const { value } => b.constant_bits(Type::F64, value.bits()),
        _ => return None,
    })
}

impl Translator<'_> {
    /// Translates `op` if it is numeric.
    pub fn compute(&mut self, op: &Operator) -> bool {
        let b = self.b;
        let result = constant(b, op).or_else(|| self.unary(op)).or_else(|| self.binary(op));
        let number =
            |result| if b.type_of(result) == Type::BOOL { b.convert(result, Type::U32) } else { result };
        result.map(|result| self.push(number(result))).is_some()
    }

    fn unary(&mut self, op: &Operator) -> Option<Value> {
        let (b, [x]) = (self.b, self.peek()?);
        let extend = |bits| b.bit_field_sextract(x, 0u32, bits);
        let result = match op {
            I32Eqz | I64Eqz => b.eq(x, 0),
            I32Clz | I64Clz => b.leading_zeros(x),
            I32Ctz | I64Ctz => b.trailing_zeros(x),
            I32Popcnt | I64Popcnt => b.bit_count(x),
            I32Extend8S | I64Extend8S => extend(8u32),
            I32Extend16S | I64Extend16S => extend(16),
            I64Extend32S => extend(32),
            I32WrapI64 => b.convert(x, Type::U32),
            I64ExtendI32U => b.convert(x, Type::U64),
            I64ExtendI32S => b.sconvert(x, Type::U64),

            // These two change the sign bit alone, which a device's float ops don't promise.
            F32Abs | F64Abs => b.copy_sign(x, 1),
            F32Neg => b.bitcast(b.xor(bits(b, x), 1u32 << 31), Type::F32),
            F64Neg => b.bitcast(b.xor(bits(b, x), 1u64 << 63), Type::F64),
            F32Ceil | F64Ceil => b.ceil(x),
            F32Floor | F64Floor => b.floor(x),
            F32Trunc | F64Trunc => b.trunc(x),
            F32Nearest | F64Nearest => b.round_even(x),
            F32Sqrt | F64Sqrt => b.sqrt(x),

            I32TruncF32S | I32TruncF64S => b.convert_f_to_s(self.within(x, i32::MIN.into(), 31), Type::U32),
            I64TruncF32S | I64TruncF64S => b.convert_f_to_s(self.within(x, i64::MIN, 63), Type::U64),
            I32TruncF32U | I32TruncF64U => b.convert(self.within(x, 0, 32), Type::U32),
            I64TruncF32U | I64TruncF64U => b.convert(self.within(x, 0, 64), Type::U64),
            I32TruncSatF32S | I32TruncSatF64S => b.convert_f_to_s(x, Type::U32),
            I64TruncSatF32S | I64TruncSatF64S => b.convert_f_to_s(x, Type::U64),
            I32TruncSatF32U | I32TruncSatF64U => b.convert(x, Type::U32),
            I64TruncSatF32U | I64TruncSatF64U => b.convert(x, Type::U64),
            F32ConvertI32S | F32ConvertI64S => b.convert_s_to_f(x, Type::F32),
            F64ConvertI32S | F64ConvertI64S => b.convert_s_to_f(x, Type::F64),
            F32ConvertI32U | F32ConvertI64U | F32DemoteF64 => b.convert(x, Type::F32),
            F64ConvertI32U | F64ConvertI64U | F64PromoteF32 => b.convert(x, Type::F64),
            I32ReinterpretF32 | I64ReinterpretF64 => bits(b, x),
            F32ReinterpretI32 => b.bitcast(x, Type::F32),
            F64ReinterpretI64 => b.bitcast(x, Type::F64),
            _ => return None,
        };
        self.pop::<1>();
        Some(result)
    }

    fn binary(&mut self, op: &Operator) -> Option<Value> {
        let (b, [x, y]) = (self.b, self.peek()?);
        let result = match op {
            I32Add | I64Add | F32Add | F64Add => b.add(x, y),
            I32Sub | I64Sub | F32Sub | F64Sub => b.sub(x, y),
            I32Mul | I64Mul | F32Mul | F64Mul => b.mul(x, y),
            F32Div | F64Div => b.div(x, y),
            I32DivU | I64DivU => b.div(x, self.divisor(y)),
            I32RemU | I64RemU => b.rem(x, self.divisor(y)),
            I32RemS | I64RemS => b.srem(x, self.divisor(y)),
            I32DivS | I64DivS => {
                let least = if is_wide(b.type_of(x)) { 1u64 << 63 } else { 1 << 31 };
                self.trap_if(b.and(b.eq(x, least), b.eq(b.not(y), 0)), Trap::Overflow);
                b.sdiv(x, self.divisor(y))
            }
            I32And | I64And => b.and(x, y),
            I32Or | I64Or => b.or(x, y),
            I32Xor | I64Xor => b.xor(x, y),
            I32Shl | I64Shl => b.shl(x, y),
            I32ShrU | I64ShrU => b.ushr(x, y),
            I32ShrS | I64ShrS => b.sshr(x, y),
            I32Rotl | I64Rotl => b.rotate_left(x, y),
            I32Rotr | I64Rotr => b.rotate_right(x, y),
            F32Copysign | F64Copysign => b.copy_sign(x, y),
            F32Min | F64Min => extreme(b, [x, y], b.lt(x, y), b.or(bits(b, x), bits(b, y))),
            F32Max | F64Max => extreme(b, [x, y], b.gt(x, y), b.and(bits(b, x), bits(b, y))),

            I32Eq | I64Eq | F32Eq | F64Eq => b.eq(x, y),
            I32Ne | I64Ne | F32Ne | F64Ne => b.ne(x, y),
            I32LtU | I64LtU | F32Lt | F64Lt => b.lt(x, y),
            I32LeU | I64LeU | F32Le | F64Le => b.le(x, y),
            I32GtU | I64GtU | F32Gt | F64Gt => b.gt(x, y),
            I32GeU | I64GeU | F32Ge | F64Ge => b.ge(x, y),
            I32LtS | I64LtS => b.slt(x, y),
            I32LeS | I64LeS => b.sle(x, y),
            I32GtS | I64GtS => b.sgt(x, y),
            I32GeS | I64GeS => b.sge(x, y),
            _ => return None,
        };
        self.pop::<2>();
        Some(result)
    }

    fn divisor(&self, y: Value) -> Value {
        self.trap_if(self.b.eq(y, 0), Trap::DivisionByZero);
        y
    }

    /// The float `x`, after a trap unless its whole part is at least `least` and below 2 to the power `bits`.
    fn within(&self, x: Value, least: i64, bits: u32) -> Value {
        let (b, whole) = (self.b, self.b.trunc(x));
        self.trap_if(b.is_nan(x), Trap::NanToInteger);
        self.trap_if(b.or(b.lt(whole, least), b.ge(whole, (1u128 << bits) as f64)), Trap::Overflow);
        x
    }
}

/// The bits of a number, as an integer.
fn bits(b: &Builder, x: Value) -> Value {
    b.bitcast(x, if is_wide(b.type_of(x)) { Type::U64 } else { Type::U32 })
}

/// The minimum or maximum. Unlike SPIR-V's it is NaN if either is, and tells -0 from 0: that is what `tie` is for.
fn extreme(b: &Builder, [x, y]: [Value; 2], takes_x: Value, tie: Value) -> Value {
    let ordered = b.select(b.eq(x, y), b.bitcast(tie, b.type_of(x)), b.select(takes_x, x, y));
    b.select(b.or(b.is_nan(x), b.is_nan(y)), f32::NAN, ordered)
}
