//! Parses a function's statements. Open bodies are frames on a stack, so depth costs no recursion.

use super::Parser;
use super::control::Holder;
use super::errors::shown;
use super::lexer::{Kind, Token};
use super::locals::{Definition, Locals, Scope};
use super::operands::Encoded;
use super::strings::Key;
use crate::{FLAG_NAMES, operand_list};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirl_ir::spv::Opcode;
use spirl_ir::{
    At, Block, Error, Flags, Line, Location, LocationData, Op, OpData, OpKind, Operands, Origin, Record,
    Type, grammar, ops,
};

/// Where the parser is in a function.
pub(super) struct Code<'t> {
    /// The innermost body.
    pub body: OpenBody<'t>,
    /// The structured ops around it, each with the body that it is in.
    pub holders: Vec<(Holder<'t>, OpenBody<'t>)>,
    /// The position among them of each that has a label.
    pub labels: FxHashMap<Key<'t>, usize>,
    /// What the last `loc` said.
    location: LocationData,
    /// The records that wait for an op.
    records: Vec<(Token<'t>, Record)>,
}

pub(super) struct OpenBody<'t> {
    /// The block that gets the next op.
    pub block: Block,
    pub scope: Scope,
    blocks: FxHashMap<Key<'t>, (Token<'t>, Block)>,
    /// Branches get their edges when the body closes and all its labels are known.
    branches: Vec<(Op, Vec<PendingEdge<'t>>)>,
}

struct PendingEdge<'t> {
    label: Token<'t>,
    arguments: Operands,
    selector_bits: u64,
}

impl OpenBody<'_> {
    pub fn new(block: Block, scope: Scope) -> Self {
        Self { block, scope, blocks: FxHashMap::default(), branches: Vec::new() }
    }
}

pub(super) type Results<'t> = SmallVec<[Definition<'t>; 1]>;

impl<'t> Parser<'t> {
    /// All that follows a function's `{`.
    pub fn code(&mut self) -> Result<(), Error> {
        let body = OpenBody::new(self.function_mut().entry(), Locals::OUTERMOST);
        let (labels, location) = (FxHashMap::default(), LocationData::default());
        let code = &mut Code { body, holders: Vec::new(), labels, location, records: Vec::new() };
        loop {
            self.lexer.skip_breaks();
            self.locals.early_use = None;
            let first = self.peek();
            if self.eat(b'}') {
                self.close_body(code, first)?;
                if code.holders.is_empty() {
                    return Ok(());
                }
                self.after_body(code)?;
            } else if first.kind == Kind::Symbol(b'^') {
                self.block_label(code)?;
            } else if self.eat_word("loc") {
                code.location = self.location()?;
                self.expect_end()?;
            } else if self.eat_word("record") {
                self.record(code, first)?;
            } else {
                self.op(code)?;
            }
        }
    }

    fn op(&mut self, code: &mut Code<'t>) -> Result<(), Error> {
        let (first, mut results) = (self.peek(), Results::new());
        if first.kind == Kind::Symbol(b'%') {
            self.separated(|this| this.local_definition().map(|result| results.push(result)))?;
            self.expect(b'=')?;
        }
        let kind = self.op_kind()?;
        if kind.is_structured() {
            return self.open_structured(code, first, kind, results);
        }
        if let Some(extra) = results.get(usize::from(!kind.is_control())) {
            let count = if kind.is_control() { "no result" } else { "at most one result" };
            return Err(self.error(extra.symbol, format!("`{}` has {count}", kind.name())));
        }
        match kind {
            OpKind::Br | OpKind::BrCond | OpKind::BrTable => self.branch(code, first, kind)?,
            _ if kind.is_control() => self.jump(code, first, kind)?,
            _ => self.instruction(code, first, kind, results.pop())?,
        }
        self.expect_end()
    }

    fn instruction(
        &mut self,
        code: &mut Code<'t>,
        first: Token<'t>,
        kind: OpKind,
        result: Option<Definition<'t>>,
    ) -> Result<(), Error> {
        let mut encoded = Encoded::default();
        match operand_list(kind) {
            _ if kind == OpKind::FunctionCall => {
                encoded.values.push(self.use_global()?);
                self.arguments(&mut encoded.values)?;
            }
            Some(list) => self.operands(kind.name(), list, &mut encoded)?,
            None => self.free_operands(&mut encoded)?,
        }
        let ty = self.type_of_result(first, kind, result, &encoded)?;
        let literals = self.module.cx.intern_literals(&encoded.literals);
        let op =
            self.finish_op(code, first, OpData::from_operands(kind, encoded.values).with_literals(literals))?;
        let Some(ty) = ty else { return Ok(()) };
        let value = match result {
            Some(result) => self.define(result, ty, code.body.scope)?,
            None => self.unnamed_value(ty)?,
        };
        self.function_mut().attach_result(op, value);
        Ok(())
    }

    pub fn unnamed_value(&mut self, ty: Type) -> Result<spirl_ir::Value, Error> {
        self.check_room(self.module[self.current()].value_count())?;
        Ok(self.function_mut().new_value(ty))
    }

    /// An op may have a result that the text doesn't name.
    fn type_of_result(
        &mut self,
        first: Token<'t>,
        kind: OpKind,
        result: Option<Definition<'t>>,
        encoded: &Encoded,
    ) -> Result<Option<Type>, Error> {
        let is_typed =
            kind.has_row() && kind.instruction().is_none_or(|instruction| instruction.has_result_type);
        match result {
            Some(Definition { ty: Some(ty), .. }) => return Ok(Some(ty)),
            Some(result) => self.require_types(result.symbol)?,
            None if !is_typed || self.locals.early_use.is_some() => return Ok(None),
            None => {}
        }
        let (func, cx) = self.module.edit(self.current());
        match (ops::infer(cx, func, kind, &encoded.values, &encoded.literals), result) {
            (Ok(None), Some(result)) => {
                Err(self
                    .error(result.symbol, format!("this `{}` has no result", self.module.cx.op_name(kind))))
            }
            (Ok(ty), _) => Ok(ty),
            (Err(error), _) => Err(self.locate(self.since(first), error)),
        }
    }

    /// Reads an op's flags, and appends it.
    pub fn finish_op(
        &mut self,
        code: &mut Code<'t>,
        first: Token<'t>,
        mut data: OpData,
    ) -> Result<Op, Error> {
        if self.eat(b'[') {
            self.until(b']', |this| this.flag().map(|flag| data.set_flags(data.flags() | flag)))?;
        }
        let location = self.location_here(code, self.since(first));
        Ok(self.append(code, data.located(location)))
    }

    fn flag(&mut self) -> Result<Flags, Error> {
        let word = self.lexer.take();
        FLAG_NAMES.iter().find(|(name, _)| word.is_word(name)).map(|&(_, flags)| flags).ok_or_else(|| {
            let error = self.mismatch(word, "a flag, such as `fast` or `nonuniform`");
            error
                .with_note("decorations stand before the `=`")
                .suggesting(word.text, FLAG_NAMES.map(|(name, _)| name))
        })
    }

    fn append(&mut self, code: &mut Code<'t>, data: OpData) -> Op {
        let func = self.function_mut();
        let op = func.insert(At::End(code.body.block), data);
        code.records.drain(..).for_each(|(_, record)| func.add_record(op, record));
        op
    }

    fn location_here(&mut self, code: &Code, token: Token) -> Location {
        let origin = Some(self.origin(token));
        self.module.cx.add_location(LocationData { origin, ..code.location })
    }

    pub fn origin(&mut self, token: Token) -> Origin {
        let (line, column) = self.lines.line_and_column(self.text, token.start);
        let length = token.text.lines().next().map_or(0, |first| first.chars().count());
        Origin::Text { line, column, length: length.try_into().unwrap_or(u32::MAX) }
    }

    /// What follows `loc`.
    pub fn location(&mut self) -> Result<LocationData, Error> {
        let mut location = LocationData::default();
        if self.eat_word("none") {
            return Ok(location);
        }
        if matches!(self.peek().kind, Kind::String | Kind::Symbol(b'@')) {
            let file = self.global_value(None)?;
            self.expect(b':')?;
            let line = self.word()?;
            location.line = Some(Line { file, line, column: if self.eat(b':') { self.word()? } else { 0 } });
        }
        let keyword = self.peek();
        if self.eat_word("span") {
            let mut values = Operands::new();
            self.arguments(&mut values)?;
            let span = values[..]
                .try_into()
                .map_err(|_| self.error(keyword, "a span has a source, two lines and two columns"))?;
            location.span = Some(span);
        }
        for (keyword, field) in [("scope", &mut location.scope), ("inlined", &mut location.inlined_at)] {
            *field = if self.eat_word(keyword) { Some(self.global_value(None)?) } else { None };
        }
        if location == LocationData::default() {
            return Err(self.expected("`none`, or a place such as `\"blur.comp\":12:8`"));
        }
        Ok(location)
    }

    fn record(&mut self, code: &mut Code<'t>, keyword: Token<'t>) -> Result<(), Error> {
        let (list, mut encoded) =
            (grammar::instruction(Opcode::ExtInst).map_or(&[][..], |it| it.operands), Encoded::default());
        self.operands("record", list, &mut encoded)?;
        let &[instruction] = &encoded.literals[..] else {
            return Err(self.error(keyword, "a record takes no literals"));
        };
        let location = self.location_here(code, self.since(keyword));
        code.records.push((keyword, Record { instruction, operands: encoded.values, location }));
        self.expect_end()
    }

    fn block_label(&mut self, code: &mut Code<'t>) -> Result<(), Error> {
        let label = self.lexer.take();
        let params = if self.eat(b'(') { self.typed_definitions()? } else { Vec::new() };
        self.expect(b':')?;
        self.require_no_records(code)?;
        let (open, func) = (&mut code.body, self.function_mut());
        let body = func[open.block].body();
        let names_entry = open.blocks.is_empty() && func[open.block].first().is_none();
        if !names_entry {
            open.block = func.add_block(body);
        } else if let Some(param) = params.first() {
            return Err(self
                .error(param.symbol, "the first block of a body has the body's parameters, and no others"));
        }
        if let Some((first, _)) = open.blocks.insert(self.key(label)?, (label, open.block)) {
            return Err(self.defined_twice(label, first));
        }
        self.attach_params(open.block, &params, open.scope)
    }

    /// Gives a block parameters, which all have types.
    pub fn attach_params(
        &mut self,
        block: Block,
        params: &[Definition<'t>],
        scope: Scope,
    ) -> Result<(), Error> {
        for &param in params {
            let value = self.define(param, param.ty.unwrap_or(Type::VOID), scope)?;
            self.function_mut().attach_param(block, value);
        }
        Ok(())
    }

    fn require_no_records(&self, code: &Code<'t>) -> Result<(), Error> {
        code.records
            .first()
            .map_or(Ok(()), |&(keyword, _)| Err(self.error(keyword, "a record needs an op after it")))
    }

    fn branch(&mut self, code: &mut Code<'t>, first: Token<'t>, kind: OpKind) -> Result<(), Error> {
        let (mut data, mut edges) = (OpData::new(kind, &[]), Vec::new());
        if kind != OpKind::Br {
            data.operands.push(self.value(None)?);
            self.expect(b',')?;
        }
        self.separated(|this| {
            let is_labelled = kind == OpKind::BrTable && !edges.is_empty();
            let selector_bits = if is_labelled { this.case_label(data.operands[0])? } else { 0 };
            if is_labelled {
                this.expect(b':')?;
            }
            let (label, mut arguments) =
                (this.expect_kind(Kind::Symbol(b'^'), "a block's label")?, Operands::new());
            this.arguments(&mut arguments)?;
            edges.push(PendingEdge { label, arguments, selector_bits });
            Ok(())
        })?;
        data.set_literals(self.hints(kind)?);
        let op = self.finish_op(code, first, data)?;
        code.body.branches.push((op, edges));
        Ok(())
    }

    /// Ends the last block if the text didn't, and gives the branches their edges.
    fn close_body(&mut self, code: &mut Code<'t>, brace: Token<'t>) -> Result<(), Error> {
        let func = &self.module[self.current()];
        if !func[code.body.block].last().is_some_and(|last| func[last].kind.is_terminator()) {
            let data = match code.holders.last() {
                Some((holder, _)) => OpData::jump(holder.implied_jump(), holder.op, &[]),
                None => OpData::new(OpKind::Return, &[]),
            };
            let location = self.location_here(code, brace);
            self.append(code, data.located(location));
        }
        self.require_no_records(code)?;
        for (op, edges) in std::mem::take(&mut code.body.branches) {
            let mut data = self.function_mut()[op].clone();
            for PendingEdge { label, arguments, selector_bits } in edges {
                let &(_, block) = code.body.blocks.get(&self.key(label)?).ok_or_else(|| {
                    let error = self.error(label, format!("this body has no block {}", shown(label)));
                    error.suggesting(label.text, code.body.blocks.keys().map(|key| &**key))
                })?;
                data = data.with_edge(block, &arguments, selector_bits);
            }
            self.function_mut().overwrite(op, data);
        }
        self.locals.close_scope(code.body.scope);
        Ok(())
    }
}
