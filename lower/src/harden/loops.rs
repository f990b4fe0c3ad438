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
use super::lanes::{combine, compare_to};
use super::zero_locals::zero_of;
use crate::{Changed, FuncContext};
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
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
                bound(&mut cx.before(op), op, target, first_exits.get(&target).copied(), iterations);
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

fn bound(cursor: &mut Cursor, repeat: Op, target: Op, first_exit: Option<Op>, iterations: u32) {
    let (header, kind) = (cursor.func.arm(target, 0), cursor.func[repeat].kind);
    let params = Operands::from_slice(cursor.func[header].params());
    let (start, one) = (cursor.cx.u32(iterations.max(1)), cursor.cx.u32(1));
    let left = cursor.func.add_param(header, Type::U32);
    cursor.func[target].operands.push(start);
    let left = combine(cursor, OpKind::ISub, left, one);

    let old = cursor.func[repeat].operands.clone();
    let (next, results) = old[usize::from(kind != OpKind::Repeat)..].split_at(params.len());
    let mut results = Operands::from_slice(results);
    let (test, join) = match kind {
        OpKind::RepeatUnless => (OpKind::IEqual, OpKind::LogicalOr),
        _ => (OpKind::INotEqual, OpKind::LogicalAnd),
    };
    let mut condition = compare_to(cursor, test, left, 0);
    if kind == OpKind::Repeat {
        let count = cursor.func[target].results().len();
        let result = |index: usize| -> Value {
            let sent = first_exit.map(|exit| cursor.func[exit].operands[index]);
            let ty = cursor.func[cursor.func[target].results()[index]].ty;
            let latest = params.iter().position(|&param| Some(param) == sent).map(|position| next[position]);
            latest.or_else(|| zero_of(cursor.cx, ty)).unwrap_or_else(|| cursor.cx.undef(ty))
        };
        results = (0..count).map(result).collect();
    } else {
        condition = combine(cursor, join, old[0], condition);
    }
    let data = &mut cursor.func[repeat];
    data.operands = [&[condition], next, &[left], &results].concat().into();
    data.kind = if kind == OpKind::Repeat { OpKind::RepeatIf } else { kind };
}
