//! Copying a function's code through a callback, after the `transform` of OpenJDK's Babylon.
//!
//! The callback sees each op of the source in turn. It copies the op, builds something else and maps
//! the op's results to that, or drops it. Copying, lowering and inlining are all such callbacks.

use super::Cursor;
use spirl_ir::analysis::Cfg;
use spirl_ir::{
    At, Block, Body, Context, Function, Location, Op, OpData, OpKind, Operands, Record, SideTable, Value,
    ValueMap,
};

/// A copy in progress: the source, a cursor in the destination, and the map from old to new.
///
/// ```
/// use spirl::ir::{OpKind, Transform};
/// # let mut module = spirl::text::parse("spirl 1; func @twice(%x: u32) -> u32 { %y = imul %x, 2; return %y }")?;
///
/// let (func, cx) = module.edit(module.funcs()[0]);
/// Transform::rebuild(func, cx, |copy, op| match copy.source[op].result() {
///     Some(product) if copy.source[op].kind == OpKind::IMul => {
///         let first = copy.operands(op)[0];
///         copy.map(product, first);
///     }
///     _ => _ = copy.copy(op),
/// });
/// assert!(spirl::text::print(&module).contains("return %x"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Debug)]
pub struct Transform<'a> {
    /// The function being copied.
    pub source: &'a Function,
    /// Where copies go.
    pub cursor: Cursor<'a>,
    values: ValueMap<Option<Value>>,
    blocks: SideTable<Block, Block>,
    structured: SideTable<Op, Op>,
    /// Debug records of the source that wait for an op, and how many came before the op being visited.
    records: Vec<Record>,
    older_records: usize,
    /// The structured op that was last copied, and whose bodies are thus to be visited.
    entered: Option<Op>,
}

impl<'a> Transform<'a> {
    /// Replaces the code of `func` by what `visit` makes of each op.
    pub fn rebuild(func: &mut Function, cx: &mut Context, visit: impl FnMut(&mut Transform, Op)) {
        let mut twin = func.empty_twin(cx);
        twin.reserve(func.op_count() + func.op_count() / 2);
        let args = Operands::from_slice(twin.params());
        Transform::new(func, Cursor::new(&mut twin, cx), &args).run(visit);
        *func = twin;
    }

    /// Prepares to copy `source` to a cursor, with `args` for its parameters.
    ///
    /// If the source's own body is free form, its further blocks join the cursor's body.
    pub fn new(source: &'a Function, cursor: Cursor<'a>, args: &[Value]) -> Self {
        let mut values = ValueMap::new(source, None);
        for (&param, &arg) in source.params().iter().zip(args) {
            values[param] = Some(arg);
        }
        let (blocks, structured) =
            (SideTable::with_bound(source.block_bound()), SideTable::with_bound(source.op_bound()));
        Self {
            source,
            cursor,
            values,
            blocks,
            structured,
            records: Vec::new(),
            older_records: 0,
            entered: None,
        }
    }

    /// Calls `visit` for each op of the source. It enters the bodies of the structured ops that are copied.
    ///
    /// Definitions are visited before their uses, so free-form blocks that can't be reached are left out.
    pub fn run(&mut self, visit: impl FnMut(&mut Transform, Op)) {
        self.visit_body(self.source.body(), &[], visit);
    }

    /// As [`Self::run`] for one body of the source, with `args` for its parameters. A callback may do this
    /// for the bodies of the op that it is given, as often as it likes.
    pub fn visit_body(&mut self, body: Body, args: &[Value], mut visit: impl FnMut(&mut Transform, Op)) {
        enum Step {
            Block(Block),
            Ops(Option<Op>, At),
        }
        let (source, mut steps) = (self.source, Vec::new());
        source[source[body].entry()]
            .params()
            .iter()
            .zip(args)
            .for_each(|(&param, &arg)| self.map(param, arg));
        self.copy_later_blocks(body, self.cursor.block(), |block| steps.push(Step::Block(block)));
        steps.push(Step::Ops(source[source[body].entry()].first(), self.cursor.at));
        while let Some(step) = steps.pop() {
            let (mut next, at) = match step {
                Step::Block(block) => (source[block].first(), At::End(self.blocks[block])),
                Step::Ops(next, at) => (next, at),
            };
            self.cursor.at = at;
            while let Some(op) = next {
                self.older_records = self.records.len();
                if source.has_records() {
                    self.records.extend_from_slice(source.records(op));
                }
                self.cursor.location = source[op].location();
                self.entered = None;
                visit(self, op);
                next = source[op].next();
                if self.entered == Some(op) {
                    steps.push(Step::Ops(next, self.cursor.at));
                    for &body in source[op].bodies().iter().rev() {
                        let entry = source[body].entry();
                        self.copy_later_blocks(body, self.blocks[entry], |block| {
                            steps.push(Step::Block(block))
                        });
                        steps.push(Step::Block(entry));
                    }
                    break;
                }
            }
        }
    }

    /// Makes twins of a free-form body's blocks, and reports the old ones in the reverse of visiting order.
    fn copy_later_blocks(&mut self, body: Body, new_entry: Block, mut report: impl FnMut(Block)) {
        if self.source[body].blocks().len() == 1 {
            return;
        }
        let (cfg, new_body) = (Cfg::of_body(self.source, body), self.cursor.func[new_entry].body());
        let order = cfg.reverse_postorder();
        let blocks = order[1..].iter().map(|&node| self.source[body].blocks()[node as usize]);
        for block in blocks.clone() {
            let twin = self.cursor.func.add_block(new_body);
            self.adopt_block(block, twin);
        }
        blocks.rev().for_each(&mut report);
    }

    fn adopt_block(&mut self, old: Block, new: Block) {
        self.blocks.insert(old, new);
        for &param in self.source[old].params() {
            let twin = self.twin_value(param);
            self.cursor.func.attach_param(new, twin);
        }
    }

    #[inline]
    fn twin_value(&mut self, old: Value) -> Value {
        let new = self.cursor.func.new_value_like(self.source[old]);
        self.values[old] = Some(new);
        new
    }

    /// What stands for a value of the source. A result of an op that was dropped is undef.
    #[inline]
    pub fn value(&mut self, old: Value) -> Value {
        if let Some(new) = self.values[old] {
            return new;
        }
        let old = self.source.resolve(old);
        if old.is_global() {
            old
        } else {
            self.values[old].unwrap_or_else(|| self.cursor.cx.undef(self.source[old].ty))
        }
    }

    /// What stands for the operands of an op of the source.
    #[inline]
    pub fn operands(&mut self, op: Op) -> Operands {
        let mut operands = self.source[op].operands.clone();
        for operand in operands.iter_mut().filter(|operand| !operand.is_global()) {
            *operand = self.value(*operand);
        }
        operands
    }

    /// What stands for a block of the source, once its body is entered.
    pub fn block(&self, old: Block) -> Option<Block> {
        self.blocks.get(old).copied()
    }

    /// Makes `new` stand for a value of the source from now on.
    #[inline]
    pub fn map(&mut self, old: Value, new: Value) {
        self.values[old] = Some(new);
    }

    /// Makes copies of the exits of a structured op of the source leave `new`, whose results then stand for its own.
    pub fn map_exits(&mut self, old: Op, new: Op) {
        self.structured.insert(old, new);
        for &result in self.source[old].results() {
            let twin = self.twin_value(result);
            self.cursor.func.attach_result(new, twin);
        }
    }

    /// Copies an op to the cursor, and maps its results. Its bodies are filled by later visits.
    pub fn copy(&mut self, op: Op) -> Op {
        let (source, old) = (self.source, &self.source[op]);
        let operands = self.operands(op);
        if let Some(result) = old.result() {
            let data = OpData::from_operands(old.kind, operands)
                .with_literals(old.literals())
                .with_flags(old.flags());
            let (new, twin) = self.cursor.func.insert_plain(
                self.cursor.at,
                data.located(self.cursor.location),
                source[result],
            );
            self.map(result, twin);
            if !self.records.is_empty() {
                self.place_records(new);
            }
            return new;
        }
        let data = if let Some(case) = old.case() {
            OpData::fallthrough(self.cursor.func[self.blocks[source[case].entry()]].body(), &operands)
        } else if let Some(target) = source.target(op) {
            OpData::jump(old.kind, self.structured[target], &operands)
        } else if let Some(first) = old.edges().first() {
            let branch = OpData::new(old.kind, &operands[..first.args.start]);
            old.edges().iter().fold(branch, |branch, edge| {
                branch.with_edge(self.blocks[edge.block], &operands[edge.args.clone()], edge.label)
            })
        } else {
            OpData::from_operands(old.kind, operands)
        };
        let new = self.insert(data.with_literals(old.literals()).with_flags(old.flags()));
        if old.kind.is_structured() {
            self.map_exits(op, new);
            self.entered = Some(op);
        }
        for &body in old.bodies() {
            let entry = self.cursor.func.add_body(new);
            let twin = self.cursor.func[entry].body();
            if old.kind == OpKind::Switch {
                self.cursor.func[twin].set_case(source[body].case().clone());
            }
            self.adopt_block(source[body].entry(), entry);
        }
        new
    }

    /// Inserts an op at the cursor, with the debug records of the source that wait for one.
    #[inline]
    pub fn insert(&mut self, data: OpData) -> Op {
        let op = self.cursor.insert(data);
        if !self.records.is_empty() {
            self.place_records(op);
        }
        op
    }

    /// Changes the locations of the debug records that stand before the op being visited.
    #[doc(hidden)]
    #[inline]
    pub fn relocate_records(&mut self, mut change: impl FnMut(&mut Context, Location) -> Location) {
        for record in self.records.iter_mut().skip(self.older_records) {
            record.location = change(self.cursor.cx, record.location);
        }
    }

    /// Puts the debug records of the source that wait for an op before this one.
    #[doc(hidden)]
    pub fn place_records(&mut self, op: Op) {
        for mut record in std::mem::take(&mut self.records) {
            record.operands.iter_mut().for_each(|operand| *operand = self.value(*operand));
            self.cursor.func.add_record(op, record);
        }
    }
}
