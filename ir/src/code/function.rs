//! A function: its arenas, and the questions that can be asked of them.

use super::{Block, BlockData, Body, BodyData, Def, Handle, Op, OpData, Record, Value, ValueData, handle};
use crate::spv::{ExecutionMode, FunctionControl};
use crate::{Attribute, Context, Decorations, Error, ErrorKind, Location, Name, OpKind, Place, Type};
use crate::{KindSet, Spare};
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};

/// A function. Index it with an [`Op`], [`Block`], [`Body`] or one of its own [`Value`]s.
///
/// Using a handle of something erased, or of another function, is a bug. It panics where that is cheap to notice.
///
/// ```
/// # let module = spirl::text::parse("spirl 1; func @twice(%x: u32) -> u32 { %y = imul %x, 2; return %y }")?;
/// let func = &module[module.funcs()[0]];
/// let names: Vec<_> = func.ops().map(|op| func[op].kind.name()).collect();
/// assert_eq!(names, ["imul", "return"]);
/// assert_eq!(func[func.params()[0]].ty, spirl::Type::U32);
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub name: Option<Name>,
    /// Inline, don't inline, pure, const.
    pub control: FunctionControl,
    pub(crate) decorations: Decorations,
    pub(crate) modes: Vec<Attribute<ExecutionMode>>,
    pub(crate) location: Location,
    pub(crate) debug_function: Option<Value>,
    pub(crate) value: Value,
    pub(crate) result_type: Type,
    pub(super) body: Body,
    /// The handle of its value number 0, whose mark all its values have.
    pub(super) first_value: Value,
    /// All that it ever had. What is erased keeps its place.
    pub(super) ops: Spare<OpData>,
    pub(super) blocks: Spare<BlockData>,
    /// The kinds of all that it ever had. Lending an op to be changed makes that every kind.
    pub(super) kinds: KindSet,
    pub(super) erased_ops: usize,
    /// How many blocks are not the entry of their body.
    pub(super) later_blocks: usize,
    pub(super) values: Spare<ValueData>,
    pub(super) records: FxHashMap<Op, Vec<Record>>,
    /// The least index of a replaced value that an operand may still name.
    pub(super) first_alias: usize,
}

crate::pooled!(OpData, BlockData, ValueData);

impl Function {
    /// A function with one empty block. `value` is the module-level value that names it.
    #[doc(hidden)]
    pub fn new(cx: &mut Context, value: Value, params: &[Type], result_type: Type) -> Self {
        let mut func = Self {
            name: None,
            control: FunctionControl::default(),
            decorations: Decorations::NONE,
            modes: Vec::new(),
            location: Location::NONE,
            debug_function: None,
            value,
            result_type,
            body: Body::NONE,
            first_value: Value::first_of(cx.next_function_serial()),
            ops: Spare::new(),
            blocks: Spare::new(),
            kinds: KindSet::NONE,
            erased_ops: 0,
            later_blocks: 0,
            values: Spare::new(),
            records: FxHashMap::default(),
            first_alias: super::aliases::NO_ALIAS,
        };
        func.body = func.new_body(None);
        for &ty in params {
            func.add_param(func.entry(), ty);
        }
        func
    }

    /// A function with this one's signature and attributes, and no code.
    #[doc(hidden)]
    pub fn empty_twin(&self, cx: &mut Context) -> Self {
        let mut twin = Self {
            name: self.name,
            control: self.control,
            decorations: self.decorations,
            modes: self.modes.clone(),
            location: self.location,
            debug_function: self.debug_function,
            ..Self::new(cx, self.value, &[], self.result_type)
        };
        for &param in self.params() {
            let copy = twin.new_value_like(self[param]);
            twin.attach_param(twin.entry(), copy);
        }
        twin
    }

    /// The module-level value that names it, as the first operand of a `call`.
    pub fn value(&self) -> Value {
        self.value
    }

    /// What it returns.
    pub fn result_type(&self) -> Type {
        self.result_type
    }

    /// Its outermost body.
    #[inline]
    pub fn body(&self) -> Body {
        self.body
    }

    /// The block where it starts.
    #[inline]
    pub fn entry(&self) -> Block {
        self.body.entry()
    }

    /// Its parameters.
    pub fn params(&self) -> &[Value] {
        self[self.entry()].params()
    }

    /// Whether it has no code, being imported.
    pub fn is_declaration(&self) -> bool {
        self[self.entry()].first.is_none()
    }

    /// How many ops it has, at any depth.
    #[inline]
    pub fn op_count(&self) -> usize {
        self.ops.len() - self.erased_ops
    }

    /// How many ops it ever had: a bound on their [`Handle::index`].
    #[doc(hidden)]
    #[inline]
    pub fn op_bound(&self) -> usize {
        self.ops.len()
    }

    /// How many blocks it ever had: a bound on their [`Handle::index`].
    #[doc(hidden)]
    #[inline]
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    #[inline(always)]
    pub(super) fn live_op(&self, op: Op) -> Option<&OpData> {
        self.ops.get(op.index()).filter(|data| data.kind != OpKind::ERASED)
    }

    /// How many values it ever made: a bound on their [`Value::index`].
    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Whether `op` has not been erased.
    #[inline]
    pub fn has_op(&self, op: Op) -> bool {
        self.live_op(op).is_some()
    }

    /// Whether `block` has not been erased.
    #[inline]
    pub fn has_block(&self, block: Block) -> bool {
        self.blocks.get(block.index()).is_some_and(|data| data.body != Body::NONE)
    }

    /// Whether `body` has not been erased.
    pub fn has_body(&self, body: Body) -> bool {
        self.has_block(body.entry())
    }

    /// Whether `value` is one of this function's.
    #[doc(hidden)]
    #[inline]
    pub fn owns(&self, value: Value) -> bool {
        self.get(value).is_some()
    }

    /// The [`Value::index`] of one of its own values, and for any other a number beyond all of those.
    #[doc(hidden)]
    #[inline(always)]
    pub fn position_of(&self, value: Value) -> usize {
        self.first_value.distance_to(value)
    }

    /// The place of a value in a table of [`Self::value_count`] entries and one more, which all module-level values share.
    ///
    /// No processor can guess which operands are constants, so a sweep is much quicker if it need not ask.
    #[doc(hidden)]
    #[inline(always)]
    pub fn place_of(&self, value: Value) -> usize {
        self.position_of(value).min(self.values.len())
    }

    /// What is known of `value`, if it is one of this function's.
    #[inline]
    pub fn get(&self, value: Value) -> Option<&ValueData> {
        self.values.get(self.first_value.distance_to(value))
    }

    /// The kinds of op that it may have.
    #[doc(hidden)]
    #[inline]
    pub fn kinds(&self) -> &KindSet {
        &self.kinds
    }

    /// Whether it may have an op of this kind.
    #[doc(hidden)]
    #[inline]
    pub fn may_have(&self, kind: OpKind) -> bool {
        self.kinds.contains(kind)
    }

    /// Makes [`Self::kinds`] exact again, if ops have been lent to be changed.
    #[doc(hidden)]
    pub fn recount_kinds(&mut self) {
        if self.kinds == KindSet::ALL {
            let mut kinds = KindSet::NONE;
            self.ops_unordered().for_each(|(_, data)| kinds.insert(data.kind));
            self.kinds = kinds;
        }
    }

    /// Notes the kinds that it has, which the caller has found by looking at each op.
    #[doc(hidden)]
    pub fn set_kinds(&mut self, kinds: KindSet) {
        self.kinds = kinds;
    }

    /// An op to change in anything but its kind.
    #[inline(always)]
    pub(crate) fn op_mut(&mut self, op: Op) -> &mut OpData {
        debug_assert!(self.has_op(op));
        &mut self.ops[op.index()]
    }

    /// The op at this position of the arena, unless it is erased.
    #[doc(hidden)]
    #[inline(always)]
    pub fn op_at(&self, index: usize) -> Option<(Op, &OpData)> {
        let op = Op(handle::number(index));
        self.live_op(op).map(|data| (op, data))
    }

    /// All values that it ever made.
    #[doc(hidden)]
    pub fn values(&self) -> impl Iterator<Item = &ValueData> {
        self.values.iter()
    }

    /// All ops, in the arena's order. That is quicker than a walk, but the order must not reach any output.
    #[inline]
    pub fn ops_unordered(&self) -> impl Iterator<Item = (Op, &OpData)> {
        self.ops_of(|_| true)
    }

    /// Those of [`Self::ops_unordered`] whose kind is `wanted`, which is quicker than filtering them.
    #[doc(hidden)]
    #[inline]
    pub fn ops_of(&self, wanted: impl Fn(OpKind) -> bool) -> impl Iterator<Item = (Op, &OpData)> {
        let mut rest = self.ops.iter();
        std::iter::from_fn(move || {
            let data = rest.find(|data| wanted(data.kind) && data.kind != OpKind::ERASED)?;
            Some((Op(handle::number(self.ops.len() - rest.len() - 1)), data))
        })
    }

    /// As [`Self::ops_unordered`], the latest first.
    #[doc(hidden)]
    #[inline]
    pub fn ops_backwards(&self) -> impl Iterator<Item = (Op, &OpData)> {
        let all = self.ops.iter().enumerate().rev();
        all.filter(|(_, data)| data.kind != OpKind::ERASED)
            .map(|(index, data)| (Op(handle::number(index)), data))
    }

    /// The structured ops of one kind or more, in the arena's order. Blocks are few, so this is quicker than [`Self::ops_of`].
    #[doc(hidden)]
    #[inline]
    pub fn constructs(&self, wanted: impl Fn(OpKind) -> bool) -> impl Iterator<Item = (Op, &OpData)> {
        let lasts = self.blocks.iter().filter(|data| data.following.is_none() && data.body != Body::NONE);
        lasts
            .filter_map(|data| data.headed.parent)
            .map(|op| (op, &self[op]))
            .filter(move |it| wanted(it.1.kind))
    }

    /// The last op of each block, in the arena's order.
    #[doc(hidden)]
    #[inline]
    pub fn terminators(&self) -> impl Iterator<Item = (Op, &OpData)> {
        let blocks = self.blocks.iter().filter(|data| data.body != Body::NONE);
        blocks.filter_map(|data| data.last).map(|op| (op, &self[op]))
    }

    /// As [`Self::ops_unordered`], to change them.
    #[doc(hidden)]
    #[inline]
    pub fn ops_unordered_mut(&mut self) -> impl Iterator<Item = &mut OpData> {
        self.kinds = KindSet::ALL;
        self.ops.iter_mut().filter(|data| data.kind != OpKind::ERASED)
    }

    /// All values that it ever made, to change their names or decorations.
    #[doc(hidden)]
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut ValueData> {
        self.values.iter_mut()
    }

    /// The ops of one block, in order.
    #[inline]
    pub fn block_ops(&self, block: Block) -> impl Iterator<Item = Op> {
        std::iter::successors(self[block].first, |&op| self[op].next)
    }

    /// The entry block of a structured op's body of this number.
    #[inline]
    pub fn arm(&self, op: Op, index: usize) -> Block {
        self[op].bodies()[index].entry()
    }

    /// The structured op that holds `block`.
    #[inline]
    pub fn holder(&self, block: Block) -> Option<Op> {
        self[block].headed.parent
    }

    /// The structured op directly around `op`.
    #[inline]
    pub fn parent(&self, op: Op) -> Option<Op> {
        self.holder(self[op].block)
    }

    /// The value that stands for `value` after any replacements.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&ValueData { def: Def::Alias(next), .. }) = self.get(value) {
            value = next;
        }
        value
    }

    /// An op's operand, after any replacements.
    #[inline]
    pub fn operand(&self, op: Op, index: usize) -> Value {
        self.resolve(self[op].operands[index])
    }

    /// The op whose result `value` is, after any replacements.
    #[inline]
    pub fn def_op(&self, mut value: Value) -> Option<Op> {
        loop {
            match self.get(value)?.def {
                Def::Result(op, _) => return Some(op),
                Def::Alias(next) => value = next,
                _ => return None,
            }
        }
    }

    /// The block in which one of this function's values is defined, unless it is gone.
    #[inline]
    pub fn def_block(&self, value: Value) -> Option<Block> {
        match self[value].def {
            Def::Result(op, _) => self.live_op(op).map(OpData::block),
            Def::Param(block, _) => self.has_block(block).then_some(block),
            Def::Alias(_) | Def::Detached => None,
        }
    }

    /// The type of a value of this function or of the module.
    #[inline]
    pub fn type_of(&self, cx: &Context, value: Value) -> Type {
        self.get(value).map_or_else(
            || if value.is_global() { cx.global(value).ty } else { self[value].ty },
            |data| data.ty,
        )
    }

    /// An error at an op: at its location if it has one, else in this function.
    pub fn error_at(&self, cx: &Context, op: Op, kind: ErrorKind, message: impl Into<String>) -> Error {
        let name = || self.name.map_or("(unnamed)", |name| cx.name(name)).to_owned();
        let place = match cx.place(self[op].location) {
            Some(Place::Word { offset, .. }) => Place::Word {
                offset,
                instruction: self[op].kind.instruction().map(|instruction| instruction.name),
            },
            Some(place) => place,
            None => Place::Function { name: name() },
        };
        let source = cx.source_place(self[op].location).filter(|source| *source != place);
        let notes = source.into_iter().map(|source| format!("it comes from {source}"));
        notes.fold(Error::new(kind, message).at(place), Error::with_note)
    }
}

macro_rules! index_arenas {
    ($($handle:ty => $data:ty: $arena:ident[]$(.$field:ident)?, $exists:ident;)*) => {$(
        impl Index<$handle> for Function {
            type Output = $data;
            #[inline(always)]
            fn index(&self, handle: $handle) -> &$data {
                debug_assert!(self.$exists(handle));
                &self.$arena[handle.index()]$(.$field)?
            }
        }

        impl IndexMut<$handle> for Function {
            #[inline(always)]
            fn index_mut(&mut self, handle: $handle) -> &mut $data {
                debug_assert!(self.$exists(handle));
                &mut self.$arena[handle.index()]$(.$field)?
            }
        }
    )*};
}

index_arenas! {
    Block => BlockData: blocks[], has_block;
    Body => BodyData: blocks[].headed, has_body;
}

impl Index<Op> for Function {
    type Output = OpData;
    #[inline(always)]
    fn index(&self, op: Op) -> &OpData {
        debug_assert!(self.has_op(op));
        &self.ops[op.index()]
    }
}

impl IndexMut<Op> for Function {
    #[inline]
    fn index_mut(&mut self, op: Op) -> &mut OpData {
        self.kinds = KindSet::ALL;
        self.op_mut(op)
    }
}

impl Index<Value> for Function {
    type Output = ValueData;
    #[inline]
    fn index(&self, value: Value) -> &ValueData {
        debug_assert!(self.owns(value));
        &self.values[value.index()]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut ValueData {
        debug_assert!(self.owns(value));
        &mut self.values[value.index()]
    }
}
