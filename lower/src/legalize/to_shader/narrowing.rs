//! Computes in 32 bits what is only ever cut to 32 bits, as most arithmetic on `size_t` is once it is an offset.
//!
//! ```text
//! uconvert (imul (uconvert %a), (sconvert %b))    =>    imul %a, %b
//! ```

use crate::support::Synth;
use rustc_hash::FxHashMap;
use spirl_ir::{Context, Func, Function, Module, OpKind, Type, Value};

/// How far back it looks from each conversion.
const MAX_DEPTH: u32 = 32;

pub fn narrow_sizes(module: &mut Module, id: Func) {
    let (func, cx) = module.edit(id);
    let mut narrowing = Narrowing { func, cx, known: FxHashMap::default() };
    for op in narrowing.func.ops().collect::<Vec<_>>() {
        let (func, data) = (&*narrowing.func, &narrowing.func[op]);
        if let (OpKind::UConvert | OpKind::SConvert, &[wide], Some(result)) =
            (data.kind, &*data.operands, data.result())
            && (func.type_of(narrowing.cx, wide), func[result].ty) == (Type::U64, Type::U32)
            && let Some(low) = narrowing.low_word(wide, 0)
        {
            narrowing.func.replace_op(op, low);
        }
    }
    narrowing.func.resolve_aliases();
}

struct Narrowing<'a> {
    func: &'a mut Function,
    cx: &'a mut Context,
    known: FxHashMap<Value, Option<Value>>,
}

impl Narrowing<'_> {
    /// The low word of a `u64`, if it can be had without the high one.
    fn low_word(&mut self, wide: Value, depth: u32) -> Option<Value> {
        if let Some(bits) = self.cx.as_bits(wide) {
            return Some(self.cx.u32(bits as u32));
        } else if let Some(&known) = self.known.get(&wide) {
            return known;
        }
        let low = (depth < MAX_DEPTH).then(|| self.compute(wide, depth + 1)).flatten();
        *self.known.entry(wide).or_insert(low)
    }

    fn compute(&mut self, wide: Value, depth: u32) -> Option<Value> {
        let op = self.func.def_op(wide)?;
        let (kind, operands) = (self.func[op].kind, self.func[op].operands.clone());
        let count = operands.get(1).and_then(|&it| self.cx.as_bits(it));
        match (kind, count) {
            (OpKind::UConvert | OpKind::SConvert, _) => {
                let narrow = self.func.resolve(operands[0]);
                let s = Synth::before(self.func, self.cx, op);
                Some(if kind == OpKind::UConvert {
                    s.zero_extend(narrow, Type::U32)
                } else {
                    s.sign_extend(narrow, Type::U32)
                })
            }
            // This is how LLVM extends the low word in place.
            (OpKind::ShiftRightArithmetic | OpKind::ShiftRightLogical, Some(count @ 1..=32)) => {
                let inner = &self.func[self.func.def_op(operands[0])?];
                (inner.kind == OpKind::ShiftLeftLogical && self.cx.as_bits(inner.operands[1]) == Some(32))
                    .then_some(())?;
                let low = self.low_word(inner.operands[0], depth)?;
                Some(Synth::before(self.func, self.cx, op).with_int(
                    OpKind::ShiftLeftLogical,
                    low,
                    32 - count,
                ))
            }
            (
                OpKind::IAdd
                | OpKind::ISub
                | OpKind::IMul
                | OpKind::BitwiseAnd
                | OpKind::BitwiseOr
                | OpKind::BitwiseXor,
                _,
            )
            | (OpKind::ShiftLeftLogical, Some(..32)) => {
                let lows = [operands[0], operands[1]].map(|it| (it, self.low_word(it, depth)));
                let s = Synth::before(self.func, self.cx, op);
                Some(s.same(
                    kind,
                    &lows.map(|(wide, low)| low.unwrap_or_else(|| s.zero_extend(wide, Type::U32))),
                ))
            }
            _ => None,
        }
    }
}
