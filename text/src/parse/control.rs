//! Parses structured ops, and the jumps that name them.

use super::Parser;
use super::code::{Code, OpenBody, Results};
use super::errors::shown;
use super::lexer::{Kind, Token};
use super::locals::{Definition, Scope};
use super::operands::Encoded;
use spirl_ir::verify::hint_operands;
use spirl_ir::{At, Block, Case, Error, Literals, Op, OpData, OpKind, Operands, Type, TypeKind, Value};

/// A structured op whose bodies are being read.
pub(super) struct Holder<'t> {
    pub op: Op,
    kind: OpKind,
    label: Option<Token<'t>>,
    /// Those without a type get it from the first jump that gives them values.
    results: Results<'t>,
    /// That of a loop's parameters, which both its bodies see.
    scope: Scope,
    /// How many bodies have been opened.
    arms: usize,
    /// The positions of the innermost loop and `switch`, this op included.
    innermost_loop: Option<usize>,
    innermost_switch: Option<usize>,
    /// The next case, if a `fallthrough` has had it made ahead of its text.
    next_case: Option<(Token<'t>, Block)>,
}

impl Holder<'_> {
    /// What ends a body whose text has no terminator.
    pub fn implied_jump(&self) -> OpKind {
        match (self.kind, self.arms) {
            (OpKind::Loop, 1) => OpKind::Continue,
            (OpKind::Loop, _) => OpKind::Repeat,
            _ => OpKind::Exit,
        }
    }
}

impl<'t> Parser<'t> {
    /// A structured op from after its name, up to its first statement.
    pub fn open_structured(
        &mut self,
        code: &mut Code<'t>,
        first: Token<'t>,
        kind: OpKind,
        results: Results<'t>,
    ) -> Result<(), Error> {
        let (label, mut data) = (self.eat_kind(Kind::Symbol(b'^')), OpData::new(kind, &[]));
        let mut params = Vec::new();
        match kind {
            OpKind::If | OpKind::Switch => data.operands.push(self.value(None)?),
            OpKind::Loop => params = self.initialised(&mut data.operands)?,
            _ => {}
        }
        data.set_literals(self.hints(kind)?);
        let (op, position) = (self.finish_op(code, first, data)?, code.holders.len());
        if let Some(label) = label
            && let Some(outer) = code.labels.insert(self.key(label)?, position)
        {
            return Err(self.defined_twice(label, code.holders[outer].0.label.unwrap_or(label)));
        }
        let outer = code.holders.last().map(|(outer, _)| outer);
        let innermost = |of: OpKind, outer: Option<usize>| if kind == of { Some(position) } else { outer };
        let holder = Holder {
            op,
            kind,
            label,
            results,
            scope: self.locals.open_scope(),
            arms: 0,
            innermost_loop: innermost(OpKind::Loop, outer.and_then(|outer| outer.innermost_loop)),
            innermost_switch: innermost(OpKind::Switch, outer.and_then(|outer| outer.innermost_switch)),
            next_case: None,
        };
        let (scope, inner) = (holder.scope, OpenBody::new(code.body.block, holder.scope));
        code.holders.push((holder, std::mem::replace(&mut code.body, inner)));
        if kind == OpKind::Switch {
            self.open_brace()?;
            return self.after_body(code);
        }
        let block = self.open_body(code)?;
        self.attach_params(block, &params, scope)
    }

    fn open_brace(&mut self) -> Result<(), Error> {
        if self.peek().kind == Kind::Break && self.lexer.second().is(b'{') {
            self.lexer.take();
        }
        self.expect(b'{')
    }

    fn open_body(&mut self, code: &mut Code<'t>) -> Result<Block, Error> {
        self.open_brace()?;
        let holder = innermost(code);
        holder.arms += 1;
        let block = holder
            .next_case
            .take()
            .map_or_else(|| self.function_mut().add_body(holder.op), |(_, block)| block);
        code.body = OpenBody::new(block, self.locals.open_scope());
        Ok(block)
    }

    /// `(%x: T = first, …)`, or nothing. All that it returns have types.
    fn initialised(&mut self, firsts: &mut Operands) -> Result<Vec<Definition<'t>>, Error> {
        let mut params = Vec::new();
        if !self.eat(b'(') {
            return Ok(params);
        }
        self.until(b')', |this| {
            let param = this.local_definition()?;
            this.expect(b'=')?;
            this.locals.early_use = None;
            let first = this.value(param.ty)?;
            firsts.push(first);
            this.typed_like(param, first).map(|param| params.push(param))
        })?;
        Ok(params)
    }

    fn typed_like(&self, definition: Definition<'t>, value: Value) -> Result<Definition<'t>, Error> {
        if definition.ty.is_some() {
            return Ok(definition);
        }
        self.require_types(definition.symbol)?;
        Ok(Definition { ty: Some(self.module[self.current()].type_of(&self.module.cx, value)), ..definition })
    }

    /// Opens the innermost op's next body, or ends that op.
    pub fn after_body(&mut self, code: &mut Code<'t>) -> Result<(), Error> {
        let &mut Holder { op, kind, arms, .. } = innermost(code);
        match (kind, arms) {
            (OpKind::If, 1) if self.eat_word_below("else") => return self.open_body(code).map(drop),
            (OpKind::Loop, 1) if self.eat_word_below("continuing") => {
                let params = if self.eat(b'(') { self.typed_definitions()? } else { Vec::new() };
                let block = self.open_body(code)?;
                return self.attach_params(block, &params, code.body.scope);
            }
            (OpKind::If, 1) => _ = self.implied_body(op, OpKind::Exit)?,
            (OpKind::Loop, 1) => _ = self.implied_body(op, OpKind::Repeat)?,
            (OpKind::Switch, _) => {
                self.lexer.skip_breaks();
                if !self.eat(b'}') {
                    return self.case(code);
                }
                self.end_cases(innermost(code))?;
            }
            _ => {}
        }
        self.end_structured(code)
    }

    /// A body that only jumps on. That of a loop hands its parameters to the next iteration.
    fn implied_body(&mut self, op: Op, jump: OpKind) -> Result<Block, Error> {
        let func = self.function_mut();
        let (block, location) = (func.add_body(op), func[op].location());
        let carried =
            if jump == OpKind::Repeat { func[func.arm(op, 0)].params().to_vec() } else { Vec::new() };
        for param in carried {
            let ty = self.function_mut()[param].ty;
            let value = self.unnamed_value(ty)?;
            self.function_mut().attach_param(block, value);
        }
        let func = self.function_mut();
        func.insert(At::End(block), OpData::jump(jump, op, func[block].params()).located(location));
        Ok(block)
    }

    fn case(&mut self, code: &mut Code<'t>) -> Result<(), Error> {
        let (op, mut case, mut firsts) = (innermost(code).op, Case::default(), Operands::new());
        if !self.eat_word("case") && !self.peek().is_word("default") {
            return Err(self.expected("`case`, `default` or `}`"));
        }
        let selector = self.function_mut()[op].operands[0];
        self.separated(|this| {
            if this.eat_word("default") {
                case.is_default = true;
                return Ok(());
            }
            this.case_label(selector).map(|bits| case.labels.push(bits))
        })?;
        let (params, block) = (self.initialised(&mut firsts)?, self.open_body(code)?);
        let func = self.function_mut();
        let body = func[block].body();
        func[body].set_case(case);
        func[op].operands.extend(firsts);
        self.attach_params(block, &params, code.body.scope)
    }

    /// The selector's bits for a label.
    pub fn case_label(&mut self, selector: Value) -> Result<u64, Error> {
        let (token, ty) = (self.peek(), self.module[self.current()].type_of(&self.module.cx, selector));
        let is_integer = |this: &Self, ty| matches!(this.module.cx.type_kind(ty), TypeKind::Int { .. });
        // The selector has no type yet if it is defined further down.
        let unknown = if token.text.starts_with('-') { Type::I32 } else { Type::U64 };
        let (ty, bits) = self.number(Some(if is_integer(self, ty) { ty } else { unknown }))?;
        if is_integer(self, ty) { Ok(bits) } else { Err(self.mismatch(token, "an integer")) }
    }

    fn end_cases(&mut self, holder: &Holder<'t>) -> Result<(), Error> {
        if let Some((jump, _)) = holder.next_case {
            return Err(self.error(jump, "there is no next case to fall through to"));
        }
        let func = self.function_mut();
        if !func[holder.op].bodies().iter().any(|&body| func[body].case().is_default) {
            let block = self.implied_body(holder.op, OpKind::Exit)?;
            let body = self.function_mut()[block].body();
            self.function_mut()[body].set_case(Case::DEFAULT);
        }
        Ok(())
    }

    fn end_structured(&mut self, code: &mut Code<'t>) -> Result<(), Error> {
        let (holder, outer) = code.holders.pop().expect("an op is open");
        code.body = outer;
        self.locals.close_scope(holder.scope);
        if let Some(label) = holder.label {
            code.labels.remove(&self.key(label)?);
        }
        for result in holder.results {
            let ty = result.ty.ok_or_else(|| {
                self.error(
                    result.symbol,
                    format!("no `exit` gives {} a value, so its type is unknown", shown(result.symbol)),
                )
            })?;
            let value = self.define(result, ty, code.body.scope)?;
            self.function_mut().attach_result(holder.op, value);
        }
        self.expect_end()
    }

    /// `hint Mask weights(a, b)`, or nothing.
    pub fn hints(&mut self, kind: OpKind) -> Result<Literals, Error> {
        let (keyword, list, mut encoded) = (self.peek(), hint_operands(kind), Encoded::default());
        if self.eat_word("hint") {
            if list.is_empty() {
                return Err(self.error(keyword, format!("`{}` takes no hints", kind.name())));
            }
            self.operands("hint", list, &mut encoded)?;
            if self.eat_word("weights") {
                self.expect(b'(')?;
                self.until(b')', |this| this.word().map(|weight| encoded.literals.push(weight)))?;
            }
        }
        Ok(self.module.cx.intern_literals(&encoded.literals))
    }

    /// `return`, or a jump that names a structured op, from after its name.
    pub fn jump(&mut self, code: &mut Code<'t>, first: Token<'t>, kind: OpKind) -> Result<(), Error> {
        let mut operands = Operands::new();
        if kind == OpKind::Return {
            self.values(&mut operands)?;
            return self.finish_op(code, first, OpData::from_operands(kind, operands)).map(drop);
        }
        let position = self.jump_target(code, first, kind)?;
        let holder = &mut code.holders[position].0;
        self.values(&mut operands)?;
        let first_result = match kind {
            OpKind::Exit => 0,
            OpKind::RepeatIf | OpKind::RepeatUnless => self.loop_results(first, holder.op, &mut operands)?,
            _ => operands.len(),
        };
        for (result, &value) in holder.results.iter_mut().zip(&operands[first_result..]) {
            *result = self.typed_like(*result, value)?;
        }
        let data = if kind == OpKind::Fallthrough {
            let func = self.function_mut();
            let (_, next) = *holder.next_case.get_or_insert_with(|| (first, func.add_body(holder.op)));
            OpData::fallthrough(func[next].body(), &operands)
        } else {
            OpData::jump(kind, holder.op, &operands)
        };
        let literals = self.hints(kind)?;
        self.finish_op(code, first, data.with_literals(literals)).map(drop)
    }

    /// The position of the op that a jump names, or that it means without a label.
    fn jump_target(&mut self, code: &Code<'t>, first: Token<'t>, kind: OpKind) -> Result<usize, Error> {
        let innermost = code.holders.last().map(|(holder, _)| holder);
        let (needs, what, bare) = match kind {
            OpKind::Exit => (None, "`if`, `switch`, `loop` or `scope`", code.holders.len().checked_sub(1)),
            OpKind::Fallthrough => {
                (Some(OpKind::Switch), "`switch`", innermost.and_then(|it| it.innermost_switch))
            }
            _ => (Some(OpKind::Loop), "`loop`", innermost.and_then(|it| it.innermost_loop)),
        };
        let Some(label) = self.eat_kind(Kind::Symbol(b'^')) else {
            return bare
                .ok_or_else(|| self.error(first, format!("`{}` is not inside any {what}", kind.name())));
        };
        let &position = code.labels.get(&self.key(label)?).ok_or_else(|| {
            let error = self
                .error(label, format!("no op around this `{}` has the label {}", kind.name(), shown(label)));
            error.suggesting(label.text, code.labels.keys().map(|key| &**key))
        })?;
        if needs.is_some_and(|needs| needs != code.holders[position].0.kind) {
            return Err(self.error(label, format!("`{}` must name a {what}", kind.name())));
        }
        Ok(position)
    }

    /// What follows `else` in a conditional `repeat`. Returns where that starts among the operands.
    fn loop_results(
        &mut self,
        first: Token<'t>,
        target: Op,
        operands: &mut Operands,
    ) -> Result<usize, Error> {
        let func = self.function_mut();
        let (carried, split) = (func[func.arm(target, 0)].params().len(), operands.len());
        if split != 1 + carried {
            let message = format!(
                "expected a condition and then one value for each of the loop's parameters, of which it has {carried}"
            );
            return Err(self.error(self.since(first), message).with_note("the loop's results follow `else`"));
        }
        if self.eat_word("else") {
            self.values(operands)?;
        }
        Ok(split)
    }
}

fn innermost<'c, 't>(code: &'c mut Code<'t>) -> &'c mut Holder<'t> {
    &mut code.holders.last_mut().expect("an op is open").0
}
