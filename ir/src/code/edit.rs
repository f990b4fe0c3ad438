//! Changing a function in place: inserting, moving and erasing.

use super::boxes::{Control, MaybeControl};
use super::{
    Block, BlockData, Body, BodyData, Def, Function, Handle, Head, Op, OpData, Operands, Value, ValueData,
    handle,
};
use crate::{Flags, List, Literals, OpKind, Type};
use std::mem::take;

/// A place for an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// Just before this op.
    Before(Op),
    /// After all that this block has.
    End(Block),
}

impl Function {
    /// Makes room for this many more ops.
    #[doc(hidden)]
    pub fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(ops);
        self.blocks.reserve(ops / 4);
    }

    /// The place just after `op`.
    #[inline]
    pub fn after(&self, op: Op) -> At {
        self[op].next.map_or(At::End(self[op].block), At::Before)
    }

    /// The place before all that `block` has.
    pub fn start(&self, block: Block) -> At {
        self[block].first.map_or(At::End(block), At::Before)
    }

    /// Inserts an op without results. A structured op then gets its bodies from [`Self::add_body`].
    #[inline(always)]
    pub fn insert(&mut self, at: At, data: OpData) -> Op {
        let op = Op(handle::number(self.ops.len()));
        let (block, prev, next) = self.neighbours(at);
        self.kinds.insert(data.kind);
        self.ops.push(OpData { block, prev, next, ..data });
        match prev {
            Some(prev) => self.op_mut(prev).next = Some(op),
            None => self[block].first = Some(op),
        }
        match next {
            Some(next) => self.op_mut(next).prev = Some(op),
            None => self[block].last = Some(op),
        }
        op
    }

    /// Inserts an op with one result, and returns that.
    #[inline]
    pub fn insert_value(&mut self, at: At, data: OpData, ty: Type) -> Value {
        if data.kind.is_structured() {
            let op = self.insert(at, data);
            return self.add_result(op, ty);
        }
        self.insert_plain(at, data, ValueData::new(ty)).1
    }

    /// Inserts an op that is not structured, with one result like `model`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn insert_plain(&mut self, at: At, data: OpData, model: ValueData) -> (Op, Value) {
        let value = self.first_value.sibling(self.values.len());
        let op = self.insert(at, OpData { result: Some(value), ..data });
        self.values.push(ValueData { def: Def::Result(op, 0), ..model });
        (op, value)
    }

    /// Appends an op that holds no bodies, with a result like `model` if there is one.
    ///
    /// It is what [`Self::insert`] does at a block's end, with the op built where it is to stay.
    #[doc(hidden)]
    #[inline(always)]
    pub fn append(
        &mut self,
        block: Block,
        head: Head,
        operands: &[Value],
        model: Option<&ValueData>,
    ) -> (Op, Option<Value>) {
        let op = Op(handle::number(self.ops.len()));
        let result = model.map(|model| {
            let value = self.first_value.sibling(self.values.len());
            self.values.push(ValueData { def: Def::Result(op, 0), ..*model });
            value
        });
        let data = &mut self.blocks[block.index()];
        let prev = data.last.replace(op);
        match prev {
            Some(prev) => self.ops[prev.index()].next = Some(op),
            None => data.first = Some(op),
        }
        let Head { kind, flags, literals, location, target } = head;
        self.kinds.insert(kind);
        // With room known to be there, the op is not first built on the stack.
        while self.ops.len() == self.ops.capacity() {
            self.grow_ops();
        }
        let (operands, control) = (Operands::from_slice(operands), MaybeControl::NONE);
        self.ops.push(OpData {
            kind,
            flags,
            literals,
            location,
            operands,
            result,
            target,
            control,
            block,
            prev,
            next: None,
        });
        (op, result)
    }

    #[cold]
    fn grow_ops(&mut self) {
        self.ops.reserve(16);
    }

    /// Inserts a copy of an op that is not control flow, with a result of its own.
    pub fn insert_copy(&mut self, at: At, op: Op) -> Op {
        let copy = self.insert(at, OpData { result: None, ..self[op].clone() });
        if let Some(result) = self[op].result {
            let twin = self.new_value_like(self[result]);
            self.attach_result(copy, twin);
        }
        copy
    }

    #[inline]
    fn neighbours(&self, at: At) -> (Block, Option<Op>, Option<Op>) {
        match at {
            At::Before(op) => {
                let data = self.live_op(op).expect("nothing can be put before an op that has been erased");
                (data.block, data.prev, Some(op))
            }
            At::End(block) => (block, self[block].last, None),
        }
    }

    /// Makes `second` follow `first` in `block`; `None` is the block's own end.
    #[inline]
    fn link(&mut self, block: Block, first: Option<Op>, second: Option<Op>) {
        match first {
            Some(op) => self.op_mut(op).next = second,
            None => self[block].first = second,
        }
        match second {
            Some(op) => self.op_mut(op).prev = first,
            None => self[block].last = first,
        }
    }

    /// Moves the ops from `first` to `last`, which are in one block, with all that they hold.
    pub fn move_ops(&mut self, first: Op, last: Op, to: At) {
        assert!(self.has_op(first) && self.has_op(last), "an op that has been erased can't be moved");
        self.link(self[first].block, self[first].prev, self[last].next);
        let (block, prev, next) = self.neighbours(to);
        self.link(block, prev, Some(first));
        self.link(block, Some(last), next);
        let mut moved = Some(first);
        while let Some(op) = moved.filter(|_| moved != next) {
            self.op_mut(op).block = block;
            moved = self[op].next;
        }
    }

    /// Moves all ops of `block`.
    pub fn move_block_ops(&mut self, block: Block, to: At) {
        if let (Some(first), Some(last)) = (self[block].first, self[block].last) {
            self.move_ops(first, last, to);
        }
    }

    /// Puts another op in the place of one that has no results or bodies. Its handle and location stay.
    pub fn overwrite(&mut self, op: Op, data: OpData) {
        assert!(self.has_op(op), "an op that has been erased can't be overwritten");
        self.kinds.insert(data.kind);
        let old = self.op_mut(op);
        *old = OpData { location: old.location, block: old.block, prev: old.prev, next: old.next, ..data };
    }

    /// Makes an op one of another kind, with the same results, bodies and target.
    #[inline]
    pub fn rewrite(&mut self, op: Op, kind: OpKind, operands: Operands, literals: Literals) {
        self.kinds.insert(kind);
        let data = self.op_mut(op);
        (data.kind, data.operands, data.literals) = (kind, operands, literals);
    }

    /// The operands of an op, to change.
    #[inline(always)]
    pub fn operands_mut(&mut self, op: Op) -> &mut Operands {
        &mut self.op_mut(op).operands
    }

    /// Sets the flags of an op.
    #[inline]
    pub fn set_flags(&mut self, op: Op, flags: Flags) {
        self.op_mut(op).flags = flags;
    }

    /// Sets the literals of an op.
    #[inline]
    pub fn set_literals(&mut self, op: Op, literals: Literals) {
        self.op_mut(op).literals = literals;
    }

    /// Erases an op that nothing names. If it was the last to be made, that leaves no trace.
    #[doc(hidden)]
    #[inline]
    pub fn retract(&mut self, op: Op) {
        let data = &self[op];
        let is_last = op.index() + 1 == self.ops.len()
            && data.result.is_none_or(|result| result.index() + 1 == self.values.len());
        if !is_last || !self.records(op).is_empty() {
            return self.erase(op);
        }
        let (block, prev, next, has_result) = (data.block, data.prev, data.next, data.result.is_some());
        self.link(block, prev, next);
        self.ops.pop();
        if has_result {
            self.values.pop();
        }
    }

    /// Erases an op and all that it holds. Its results must be unused or replaced.
    #[inline]
    pub fn erase(&mut self, op: Op) {
        let Some(data) = self.live_op(op) else { return };
        let (block, prev, next) = (data.block, data.prev, data.next);
        self.link(block, prev, next);
        self.hand_over_records(op, next);
        if let Some(first) = self.bury(op) {
            self.free_blocks(first);
        }
    }

    /// Marks an op as erased, and returns the first block that it held.
    #[inline]
    fn bury(&mut self, op: Op) -> Option<Block> {
        self.erased_ops += 1;
        let data = self.op_mut(op);
        data.kind = OpKind::ERASED;
        data.bodies().first().map(|body| body.entry())
    }

    /// Erases all that follows `op` in its block.
    pub fn erase_after(&mut self, op: Op) {
        while let Some(last) = self[self[op].block].last.filter(|&last| last != op) {
            self.erase(last);
        }
    }

    /// Erases a block, those that follow it, and all that they hold.
    fn free_blocks(&mut self, first: Block) {
        let (mut next_block, mut pending) = (Some(first), Vec::new());
        while let Some(block) = next_block.or_else(|| pending.pop()) {
            let data = &mut self[block];
            let (mut next, is_later) = (data.first, data.body.entry() != block);
            (next_block, data.body) = (data.following, Body::NONE);
            self.later_blocks -= usize::from(is_later);
            while let Some(op) = next {
                next = self[op].next;
                self.hand_over_records(op, None);
                pending.extend(self.bury(op));
            }
        }
    }

    /// A block of `body`, or else the entry of a new body.
    #[inline]
    fn new_block(&mut self, body: Option<Body>, parent: Option<Op>, following: Option<Block>) -> Block {
        let entry = Block(handle::number(self.blocks.len()));
        let (body, headed) = (body.unwrap_or(Body(entry.0)), BodyData { entry, parent, rare: None });
        self.blocks.push(BlockData { params: List::new(), first: None, last: None, body, following, headed });
        entry
    }

    #[inline]
    pub(super) fn new_body(&mut self, parent: Option<Op>) -> Body {
        Body(self.new_block(None, parent, None).0)
    }

    #[inline]
    fn nested(&mut self, op: Op) -> &mut Control {
        let data = self.op_mut(op);
        assert!(data.kind.is_structured(), "only a structured op has bodies or several results");
        data.control.get_or_new()
    }

    /// Gives an `if` or a `loop` its two bodies, and returns their entry blocks.
    #[doc(hidden)]
    #[inline]
    pub fn add_both_bodies(&mut self, op: Op) -> [Block; 2] {
        let second = Block(handle::number(self.blocks.len() + 1));
        let blocks = [self.new_block(None, Some(op), Some(second)), self.new_block(None, Some(op), None)];
        self.nested(op).bodies = List::from_slice(&blocks.map(|block| Body(block.0)));
        blocks
    }

    /// Gives a structured op one more body, and returns that body's entry block.
    #[inline]
    pub fn add_body(&mut self, op: Op) -> Block {
        let body = self.new_body(Some(op));
        let bodies = &mut self.nested(op).bodies;
        let before = bodies.last().copied();
        bodies.push(body);
        before.into_iter().for_each(|before| self.follow(before, Some(body)));
        body.entry()
    }

    /// Makes a walk go on with `next` after the last block of `body`.
    #[inline]
    fn follow(&mut self, body: Body, next: Option<Body>) {
        let last = self[body].last_block();
        self[last].following = next.map(Body::entry);
    }

    fn set_bodies(&mut self, op: Op, bodies: List<Body>) {
        for (index, &body) in bodies.iter().enumerate() {
            self.follow(body, bodies.get(index + 1).copied());
        }
        self.nested(op).bodies = bodies;
    }

    /// Erases the bodies of `op` for which `keep` is false.
    pub fn retain_bodies(&mut self, op: Op, mut keep: impl FnMut(Body) -> bool) {
        let (kept, erased): (List<_>, List<_>) =
            self[op].bodies().iter().copied().partition(|&body| keep(body));
        self.set_bodies(op, kept);
        for body in erased {
            self.follow(body, None);
            self.free_blocks(body.entry());
        }
    }

    /// Exchanges the arms of an `if`.
    pub fn swap_arms(&mut self, op: Op) {
        self.set_bodies(op, self[op].bodies().iter().rev().copied().collect());
    }

    /// Gives a body one more block, which makes it free form.
    pub fn add_block(&mut self, body: Body) -> Block {
        let last = self[body].last_block();
        let block = self.new_block(Some(body), self[body].parent, self[last].following);
        self[last].following = Some(block);
        self[body].rare_mut().blocks.push(block);
        self.later_blocks += 1;
        block
    }

    /// Makes room for this many more blocks in a body.
    #[doc(hidden)]
    pub fn reserve_blocks(&mut self, body: Body, count: usize) {
        self[body].rare_mut().blocks.reserve(count);
    }

    /// Erases all blocks of a body but its entry.
    #[doc(hidden)]
    pub fn erase_later_blocks(&mut self, body: Body) {
        let [entry, second, ..] = *self[body].blocks() else { return };
        let last = self[body].last_block();
        self[entry].following = self[last].following.take();
        self[body].rare_mut().blocks.truncate(1);
        self.free_blocks(second);
    }

    /// Sends an edge of a free-form branch elsewhere, keeping its arguments.
    pub fn redirect_edge(&mut self, op: Op, edge: usize, block: Block) {
        self.op_mut(op).control.get_or_new().edges[edge].block = block;
    }

    /// A value that nothing defines yet, for a use that is made before its definition.
    #[inline]
    pub fn new_value(&mut self, ty: Type) -> Value {
        self.new_value_like(ValueData::new(ty))
    }

    /// A value that nothing defines yet, with the type, name and decorations of another.
    #[inline]
    pub fn new_value_like(&mut self, model: ValueData) -> Value {
        self.values.push(ValueData { def: Def::Detached, ..model });
        self.first_value.sibling(self.values.len() - 1)
    }

    /// Gives an op one more result.
    #[inline]
    pub fn add_result(&mut self, op: Op, ty: Type) -> Value {
        let value = self.new_value(ty);
        self.attach_result(op, value);
        value
    }

    /// Makes a detached value the next result of an op.
    #[inline]
    pub fn attach_result(&mut self, op: Op, value: Value) {
        let data = self.op_mut(op);
        let index = if data.kind.is_structured() {
            let results = &mut self.nested(op).results;
            results.push(value);
            results.len() as u32 - 1
        } else {
            debug_assert!(data.result.is_none());
            data.result = Some(value);
            0
        };
        self[value].def = Def::Result(op, index);
    }

    /// Gives a block one more parameter.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.new_value(ty);
        self.attach_param(block, value);
        value
    }

    /// Makes a detached value the next parameter of a block.
    #[inline]
    pub fn attach_param(&mut self, block: Block, value: Value) {
        self[value].def = Def::Param(block, self[block].params.len() as u32);
        self[block].params.push(value);
    }

    /// Detaches all parameters of a block.
    pub fn take_params(&mut self, block: Block) -> Operands {
        let params = take(&mut self[block].params);
        self.detach(&params);
        params
    }

    /// Detaches all results of a structured op.
    pub fn take_results(&mut self, op: Op) -> Operands {
        let results = take(&mut self.nested(op).results);
        self.detach(&results);
        results
    }

    fn detach(&mut self, values: &[Value]) {
        for &value in values {
            if !matches!(self[value].def, Def::Alias(_)) {
                self[value].def = Def::Detached;
            }
        }
    }
}
