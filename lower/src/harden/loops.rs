//! Ends every loop after a number of iterations.
//!
//! ```text
//! loop { … } continuing { repeat }    =>    loop (%left = n) { … } continuing { repeat_if (ine %left, 1), %left - 1 }
//! ```
//!
//! The counter goes down, since some drivers hang on one that goes up. A result of a loop that is cut
//! short is the latest value of the parameter that its first exit gives, or else zero. The end of an
//! endless loop can now be reached, so `unreachable` becomes a return.

use super::Hardening;
use super::zero_locals::zero_of;
use crate::support::Synth;
use crate::{Changed, FuncContext};
use rustc_hash::FxHashMap;
use spirl_ir::{Op, OpData, OpKind, Operands, Type, Value};

pub fn bound_loops(cx: &mut FuncContext) -> Changed {
    bound_loops_to(cx, Hardening::LOOP_LIMIT)
}

pub fn bound_loops_to(cx: &mut FuncContext, iterations: u32) -> Changed {
    let (mut first_exits, mut changed) = (FxHashMap::default(), false);
    for op in cx.func.ops().collect::<Vec<_>>() {
        match (cx.func[op].kind, cx.func.target(op)) {
            (OpKind::Exit, Some(target)) => _ = first_exits.entry(target).or_insert(op),
            (OpKind::Repeat | OpKind::RepeatIf | OpKind::RepeatUnless, Some(target)) => {
                bound(
                    &Synth::before(cx.func, cx.cx, op),
                    target,
                    first_exits.get(&target).copied(),
                    iterations,
                );
                changed = true;
            }
            (OpKind::Unreachable, _) => {
                let ty = cx.func.result_type();
                let result =
                    (ty != Type::VOID).then(|| zero_of(cx.cx, ty).unwrap_or_else(|| cx.cx.undef(ty)));
                cx.func.overwrite(op, OpData::new(OpKind::Return, result.as_slice()));
                changed = true;
            }
            _ => {}
        }
    }
    changed
}

fn bound(s: &Synth, target: Op, first_exit: Option<Op>, iterations: u32) {
    let start = s.int(Type::U32, iterations.max(1).into());
    let (old, params, left) = s.edit(|cursor, repeat| {
        let header = cursor.func.arm(target, 0);
        let params = Operands::from_slice(cursor.func[header].params());
        cursor.func.operands_mut(target).push(start);
        (cursor.func[repeat].clone(), params, cursor.func.add_param(header, Type::U32))
    });
    let left = s.with_int(OpKind::ISub, left, 1);
    let (next, results) = old.operands[usize::from(old.chooser().is_some())..].split_at(params.len());
    let (test, join) = match old.kind {
        OpKind::RepeatUnless => (OpKind::IEqual, OpKind::LogicalOr),
        _ => (OpKind::INotEqual, OpKind::LogicalAnd),
    };
    let has_more = s.compare_to(test, left, 0);
    let (kind, condition, results) = match old.chooser() {
        Some(own) => (old.kind, s.same(join, &[own, has_more]), results.to_vec()),
        None => {
            let results = s.look(|func, _| func[target].results().to_vec());
            let result = |(index, &result): (usize, &Value)| {
                let (sent, ty) =
                    (first_exit.map(|exit| s.look(|func, _| func.operand(exit, index))), s.ty(result));
                let latest =
                    params.iter().position(|&param| Some(param) == sent).map(|position| next[position]);
                latest.unwrap_or_else(|| s.cx(|cx| zero_of(cx, ty).unwrap_or_else(|| cx.undef(ty))))
            };
            (OpKind::RepeatIf, has_more, results.iter().enumerate().map(result).collect())
        }
    };
    s.rewrite(kind, &[&[condition], next, &[left], &results].concat(), &s.literals(&old));
}
