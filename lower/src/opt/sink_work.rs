//! Moves work down into the one arm that uses it, so that invocations which go elsewhere skip it.
//!
//! ```text
//! %q = udiv %a, %b; if %c { use %q }    =>    if %c { %q = udiv %a, %b; use %q }
//! ```
//!
//! Nothing moves into a loop, or into an arm that has no code yet. What a convergent op uses stays,
//! since a derivative reads it in neighbours that may not take the arm.

use crate::{Changed, FuncContext};
use spirl_ir::{Block, Effects, Event, Function, Handle, Op, OpKind, Spare};

/// How many blocks deep an op may move.
const MAX_DEPTH: usize = 12;

/// Where a value is used.
#[derive(Clone, Copy)]
struct Used {
    /// The block of its first use, and where that starts.
    first: (Block, u32),
    /// The position of its last use.
    last: u32,
}

const NOWHERE: Used = Used { first: (Block::NONE, u32::MAX), last: 0 };

spirl_ir::pooled!(Used);

pub fn sink_work(cx: &mut FuncContext) -> Changed {
    // The positions in `ops` at which each block starts and ends.
    let (mut ops, mut spans) = (Spare::<Op>::new(), Spare::filled((0, 0), cx.func.block_bound()));
    for event in cx.func.events() {
        match event {
            Event::Op(op) => ops.push(op),
            Event::Enter(block) => spans[block.index()].0 = ops.len() as u32,
            Event::Leave(block) => spans[block.index()].1 = ops.len() as u32,
            Event::End(_) => {}
        }
    }
    let (mut used, mut moves) = (Spare::filled(NOWHERE, cx.func.value_count() + 1), Vec::new());
    for (position, &op) in ops.iter().enumerate().rev() {
        let (data, mut position) = (&cx.func[op], position as u32);
        let (mut block, effects) =
            (data.block(), if data.kind.is_control() { Effects::UNIQUE } else { cx.effects(op) });
        let is_movable =
            !effects.intersects(Effects::READS | Effects::WRITES | Effects::CONVERGENT | Effects::UNIQUE);
        if let Some(Used { first: (first, _), last }) = data.result().map(|result| used[result.index()])
            && first != block
            && first != Block::NONE
            && is_movable
            && data.kind != OpKind::SampledImage
            && let Some(arm) = arm_for(cx.func, &spans, block, first, last)
        {
            moves.push((op, arm));
            (block, position) = (arm, spans[arm.index()].0);
        }
        let is_convergent = effects.intersects(Effects::CONVERGENT);
        // An op that has moved down is no longer the first use, if an earlier one has been seen.
        let (start, position) = (spans[block.index()].0, if is_convergent { u32::MAX } else { position });
        for &operand in &data.operands {
            let used = &mut used[cx.func.place_of(operand)];
            let first = std::hint::select_unpredictable(used.first.1 < start, used.first, (block, start));
            *used = Used { first, last: used.last.max(position) };
        }
    }
    // Records pile up on the next op, which only in the order of the code moves each once or so.
    moves.iter().rev().for_each(|&(op, _)| cx.func.hand_over_records(op, cx.func[op].next()));
    moves.iter().for_each(|&(op, arm)| cx.func.move_ops(op, op, cx.func.start(arm)));
    !moves.is_empty()
}

/// The deepest block under `home` that holds all uses, with no loop in between.
fn arm_for(func: &Function, spans: &[(u32, u32)], home: Block, first: Block, last: u32) -> Option<Block> {
    let (mut block, mut found) = (first, None);
    for _ in 0..MAX_DEPTH {
        if block == home {
            return found;
        }
        let holder = func.holder(block)?;
        if func[holder].kind == OpKind::Loop {
            found = None;
        } else if last < spans[block.index()].1
            && func[holder].kind != OpKind::Scope
            && func.lone_op(block).is_none()
        {
            found = found.or(Some(block));
        }
        block = func[holder].block();
    }
    None
}
