//! Does an op on numbers of 8 or 16 bits in 32: each operand is widened, and the result is cut or rounded.

use super::floats::Format;
use super::lacks::Lacks;
use super::words::{from_bits, from_lanes, lanes, recast, to_bits, width};
use super::{computes, only_moves, refuse, with_word_indices};
use crate::support::{Expansion, Synth};
use spirl_ir::spv::{Decoration, FPRoundingMode};
use spirl_ir::{OpData, OpKind, Role, Type, TypeKind, Value};

pub(super) fn expand(s: &Synth, op: &OpData, lacks: &Lacks) -> Expansion {
    let mut this = Narrow { s, lacks, is_signed: false, is_exact: lacks.has_exact_halves, saturates: false };
    let index = |value| {
        let is_signed = matches!(s.kind_of(s.ty(value)), TypeKind::Int { signed: true, .. });
        Narrow { is_signed, ..this }.widen(value)
    };
    let size = |ty| width(s, s.lanes(ty).0) * s.lanes(ty).1;
    match op.kind {
        kind if only_moves(kind) => return Ok(None),
        OpKind::CompositeConstruct | OpKind::VectorShuffle | OpKind::Select => return Ok(None),
        kind if kind.is(Role::CHAIN) => return with_word_indices(s, op, 1, index),
        OpKind::VectorExtractDynamic | OpKind::VectorInsertDynamic => {
            return with_word_indices(s, op, op.operands.len() - 1, index);
        }
        // It stands between a number and its carrier.
        OpKind::Bitcast if size(s.ty(op.operands[0])) != size(s.result_type()) => return Ok(None),
        OpKind::Bitcast if s.storage(op.operands[0]).is_none() => {
            return Ok(Some(recast(s, op.operands[0], s.result_type(), lacks)));
        }
        _ => {}
    }
    let types = || op.operands.iter().map(|&it| s.ty(it)).chain([s.result_type()]);
    let is_plain = |ty| {
        !matches!(s.kind_of(ty), TypeKind::Pointer { .. } | TypeKind::Struct { .. } | TypeKind::Array { .. })
    };
    if !computes(op) || !types().all(is_plain) {
        return refuse(s, "it has no form for 32 bits");
    }
    if types().any(|ty| lacks.is_narrow(s.lanes(ty).0) && Format::of(s, s.lanes(ty).0).is_none()) {
        let meaning = op.kind.combiner().unwrap_or(op.kind);
        this.is_signed = match takes_signed(meaning) {
            Some(is_signed) => is_signed,
            None if op.kind.is(Role::GROUP) => false,
            None => return refuse(s, "it has no form for 32 bits"),
        };
    }
    if op.kind.converts() {
        return this.convert(op);
    }
    let operands: Vec<Value> = op.operands.iter().map(|&it| this.widen(it)).collect();
    let wide = s.piece(op.kind, this.widened(s.result_type()), &operands, &s.literals(op));
    // A scan gives its first invocation the identity, which depends on the width.
    let top = || 1u64 << (s.width(s.result_type()) - 1);
    let wide = match op.kind.combiner().filter(|_| lacks.is_narrow(s.lanes(s.result_type()).0)) {
        Some(OpKind::SMin) => s.with_int(OpKind::SMin, wide, top() - 1),
        Some(OpKind::SMax) => s.with_int(OpKind::SMax, wide, top().wrapping_neg()),
        _ => wide,
    };
    Ok(Some(this.cut(wide, s.result_type())))
}

/// Whether an op that gives the same low bits at any width needs the signs of its operands.
fn takes_signed(kind: OpKind) -> Option<bool> {
    match kind {
        OpKind::SDiv
        | OpKind::SRem
        | OpKind::SMod
        | OpKind::ShiftRightArithmetic
        | OpKind::SMin
        | OpKind::SMax
        | OpKind::SClamp
        | OpKind::SAbs
        | OpKind::SSign => Some(true),
        OpKind::SLessThan | OpKind::SLessThanEqual | OpKind::SGreaterThan | OpKind::SGreaterThanEqual => {
            Some(true)
        }
        OpKind::SConvert | OpKind::ConvertSToF | OpKind::ConvertFToS => Some(true),
        OpKind::IAdd
        | OpKind::ISub
        | OpKind::IMul
        | OpKind::SNegate
        | OpKind::UDiv
        | OpKind::UMod
        | OpKind::UMin
        | OpKind::UMax
        | OpKind::UClamp => Some(false),
        OpKind::Not
        | OpKind::BitwiseAnd
        | OpKind::BitwiseOr
        | OpKind::BitwiseXor
        | OpKind::ShiftLeftLogical
        | OpKind::ShiftRightLogical => Some(false),
        OpKind::IEqual
        | OpKind::INotEqual
        | OpKind::ULessThan
        | OpKind::ULessThanEqual
        | OpKind::UGreaterThan
        | OpKind::UGreaterThanEqual => Some(false),
        OpKind::UConvert | OpKind::ConvertUToF | OpKind::ConvertFToU => Some(false),
        // Its base is 32 bits wide by now, and only the result is narrow.
        OpKind::BitCount => Some(false),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Narrow<'a, 's> {
    s: &'a Synth<'s>,
    lacks: &'a Lacks,
    is_signed: bool,
    is_exact: bool,
    saturates: bool,
}

impl Narrow<'_, '_> {
    fn convert(mut self, op: &OpData) -> Expansion {
        let (s, ty) = (self.s, self.s.result_type());
        let (rounding, saturates) = s.look(|func, cx| {
            let list = op.result().map_or(spirl_ir::Decorations::NONE, |it| func[it].decorations);
            let saturation = cx.decoration(list, Decoration::SaturatedToLargestFloat8NormalConversionEXT);
            (cx.decoration_word(list, Decoration::FPRoundingMode), saturation.is_some())
        });
        if rounding.is_some_and(|mode| mode != FPRoundingMode::RTE.0) {
            return refuse(s, "only rounding to nearest even is emulated");
        }
        let value = self.widen(op.operands[0]);
        (self.is_exact, self.saturates) = (self.is_exact || rounding.is_some(), saturates);
        let wide = self.widened(ty);
        let converted = match op.kind {
            OpKind::UConvert => s.zero_extend(value, wide),
            OpKind::SConvert => s.sign_extend(value, wide),
            OpKind::FConvert if s.ty(value) == wide => value,
            OpKind::FConvert if rounding.is_some() && s.width(s.ty(value)) == 64 => {
                return refuse(s, "it would round twice");
            }
            kind => s.op(kind, wide, &[value]),
        };
        Ok(Some(self.cut(converted, ty)))
    }

    fn widened(self, ty: Type) -> Type {
        let (s, lane) = (self.s, self.s.lanes(ty).0);
        match s.kind_of(ty) {
            TypeKind::Matrix { column, count } => {
                let column = self.widened(column);
                s.cx(|cx| cx.intern_type(TypeKind::Matrix { column, count }))
            }
            _ if self.lacks.is_narrow(lane) => {
                s.like(ty, Format::of(s, lane).map_or(Type::U32, |_| Type::F32))
            }
            _ => ty,
        }
    }

    /// A value of type `ty`, of which each scalar is what `change` makes of that of `value`.
    fn map(self, value: Value, ty: Type, change: &dyn Fn(Value, Type) -> Value) -> Value {
        let s = self.s;
        let parts: Vec<Value> = match s.kind_of(ty) {
            _ if s.ty(value) == ty => return value,
            TypeKind::Matrix { column, .. } => {
                s.parts(value).into_iter().map(|it| self.map(it, column, change)).collect()
            }
            _ => lanes(s, value).into_iter().map(|it| change(it, s.lanes(ty).0)).collect(),
        };
        from_lanes(s, ty, &parts)
    }

    fn widen(self, value: Value) -> Value {
        let s = self.s;
        self.map(value, self.widened(s.ty(value)), &|scalar, _| {
            let (bits, spare) = (to_bits(s, scalar, self.lacks), u64::from(32 - width(s, s.ty(scalar))));
            match Format::of(s, s.ty(scalar)) {
                Some(format) => format.decode(s, bits, self.is_exact),
                None if self.is_signed => s.with_int(
                    OpKind::ShiftRightArithmetic,
                    s.with_int(OpKind::ShiftLeftLogical, bits, spare),
                    spare,
                ),
                None => bits,
            }
        })
    }

    fn cut(self, wide: Value, ty: Type) -> Value {
        let s = self.s;
        self.map(wide, ty, &|scalar, lane| match Format::of(s, lane) {
            Some(format) => s.cast(format.encode(s, scalar, self.is_exact, self.saturates), lane),
            None => from_bits(s, scalar, lane, self.lacks),
        })
    }
}
