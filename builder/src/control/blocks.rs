//! Raw blocks and branches, for front ends that have `goto` or bytecode.

use crate::args::Arg;
use crate::control::frames::Types;
use crate::state::{State, is_complete};
use crate::{Args, Builder, Operand, Params, Result, ensure, nothing};
use rustc_hash::FxHashSet;
use spirl_ir::{At, Block, OpData, OpKind, Value};
use std::mem::take;

/// The name of a raw block, for branches to it.
///
/// ```
/// use spirl::Type;
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// b.function("count_down", [Type::U32], Type::U32, |[first]| {
///     let (again, [n]) = b.block([Type::U32]);
///     let (done, []) = b.block([]);
///     b.br(again, first);
///     b.switch_to(again);
///     b.br_cond(b.gt(n, 9), (again, b.sub(n, 10)), (done, ()));
///     b.switch_to(done);
///     n
/// });
/// # b.finish()?;
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockLabel {
    block: Block,
    func: Value,
}

/// Free-form control flow: any graph of blocks inside one body, be it a function's or a closure's.
///
/// A value is in scope in the blocks that its own dominates. The block that is current when the closure
/// returns is ended as usual; all others need a terminator.
impl Builder<'_> {
    /// Adds a block to the current body, and returns it with its parameters.
    #[track_caller]
    pub fn block<P: Params>(&self, params: P) -> (BlockLabel, P::Values) {
        let types = params.types();
        let added = self.attempt(|s| {
            ensure(!s.is_outside_functions(), || "a block can only be added inside a function")?;
            let is_continuing = s.site.frames.last().is_some_and(|frame| frame.in_continuing);
            ensure(!is_continuing, || "here, raw blocks must be inside a `scope`")?;
            types.iter().try_for_each(|&ty| s.check_sized(ty, "a parameter"))?;
            s.needs_verifier = true;
            let body = s.func()[s.block()].body();
            let func = s.func_mut();
            let block = func.add_block(body);
            let params: Vec<Value> = types.iter().map(|&ty| func.add_param(block, ty)).collect();
            Ok((BlockLabel { block, func: func.value() }, params))
        });
        let (label, params) = added.unwrap_or_else(|| {
            (BlockLabel { block: Block::NONE, func: nothing() }, vec![nothing(); types.len()])
        });
        (label, P::values(params))
    }

    /// Goes on building at the end of a block of the current body.
    #[track_caller]
    pub fn switch_to(&self, target: BlockLabel) {
        self.attempt(|s| {
            let block = s.local_block(target)?;
            (s.site.at, s.site.open) = (At::End(block), !is_complete(s.func(), block));
            Ok(())
        });
    }

    /// Branches to a block, with its arguments.
    #[track_caller]
    pub fn br(&self, target: BlockLabel, args: impl Args) {
        let args = args.args();
        self.attempt(|s| {
            let branch = s.with_edge(OpData::new(OpKind::Br, &[]), target, &args.0, 0)?;
            s.terminate(branch)
        });
    }

    /// Branches to one of two blocks, each with its arguments.
    #[track_caller]
    pub fn br_cond(
        &self,
        condition: impl Operand,
        (then, then_args): (BlockLabel, impl Args),
        (otherwise, other_args): (BlockLabel, impl Args),
    ) {
        let (condition, then_args, other_args) = (condition.arg(), then_args.args(), other_args.args());
        self.attempt(|s| {
            let branch = OpData::new(OpKind::BrCond, &[s.condition(condition)?]);
            let branch = s.with_edge(branch, then, &then_args.0, 0)?;
            let branch = s.with_edge(branch, otherwise, &other_args.0, 0)?;
            let hint = take(&mut s.branch_hint);
            s.terminate(branch.with_literals(hint))
        });
    }

    /// Branches to the block of the case whose number is `selector`, or else to `default`.
    #[track_caller]
    pub fn br_table<N: Operand, A: Args>(
        &self,
        selector: impl Operand,
        cases: &[(N, BlockLabel, A)],
        (default, default_args): (BlockLabel, impl Args),
    ) {
        let (selector, default_args) = (selector.arg(), default_args.args());
        let cases: Vec<_> =
            cases.iter().map(|(number, target, args)| (number.arg(), *target, args.args())).collect();
        self.attempt(|s| {
            let selector = s.index(selector, "the selector of a branch")?;
            let mut branch =
                s.with_edge(OpData::new(OpKind::BrTable, &[selector]), default, &default_args.0, 0)?;
            let mut taken = FxHashSet::default();
            for (number, target, args) in cases {
                let label = s.case_label(number, s.ty(selector), &mut taken)?;
                branch = s.with_edge(branch, target, &args.0, label)?;
            }
            let hint = take(&mut s.branch_hint);
            s.terminate(branch.with_literals(hint))
        });
    }
}

impl State<'_> {
    fn local_block(&self, BlockLabel { block, func: owner }: BlockLabel) -> Result<Block> {
        let func = self.func();
        ensure(owner == func.value() && func.has_block(block), || "this block belongs to another function")?;
        let is_local = func[block].body() == func[self.block()].body();
        ensure(is_local, || "this block belongs to another body; only an exit can leave a closure")?;
        Ok(block)
    }

    fn with_edge(&mut self, branch: OpData, target: BlockLabel, args: &[Arg], label: u64) -> Result<OpData> {
        let block = self.local_block(target)?;
        let types: Types = self.func()[block].params().iter().map(|&param| self.ty(param)).collect();
        Ok(branch.with_edge(block, &self.operands_of(args, &types, "the block's arguments")?, label))
    }
}
