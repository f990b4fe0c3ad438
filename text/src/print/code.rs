//! Prints a function.

use super::labels::Labels;
use super::symbols::{Symbols, defining};
use crate::{FLAG_NAMES, operand_list};
use spirl_ir::grammar::OperandKind;
use spirl_ir::spell::Speller;
use spirl_ir::verify::hint_operands;
use spirl_ir::{
    Block, Context, Event, Flags, Function, Literals, Location, LocationData, Op, OpKind, Type, TypeKind,
    Value, Walk, grammar, spv,
};

/// Deeper code is indented no further, so that the text stays linear.
const DEEPEST_INDENT: usize = 32;

struct Printer<'a, 'm> {
    cx: &'m Context,
    func: &'m Function,
    symbols: &'a mut Symbols<'m>,
    out: &'a mut String,
    labels: Labels,
    depth: usize,
    /// What the last `loc` said.
    location: LocationData,
    /// For each `switch` being printed, how many of its operands have been.
    switch_operands: Vec<usize>,
}

pub(super) fn print_function<'m>(
    cx: &'m Context,
    func: &'m Function,
    symbols: &mut Symbols<'m>,
    out: &mut String,
) {
    let defined = func.events().flat_map(|event| match event {
        Event::Enter(block) => func[block].params(),
        Event::Op(op) => func[op].results(),
        Event::Leave(_) | Event::End(_) => &[],
    });
    symbols.enter_function(func, defined.copied());
    let (labels, location) = (Labels::new(func), LocationData::default());
    let mut printer =
        Printer { cx, func, symbols, out, labels, depth: 1, location, switch_operands: Vec::new() };
    printer.signature();
    if !func.is_declaration() {
        printer.code();
    }
    printer.out.push('\n');
}

impl Printer<'_, '_> {
    fn speller(&mut self) -> Speller<'_> {
        Speller { cx: self.cx, names: self.symbols, out: self.out }
    }

    /// Starts a line, this many levels less deep than the ops around it.
    fn line(&mut self, outdent: usize) -> Speller<'_> {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", self.depth.min(DEEPEST_INDENT) - outdent));
        self.speller()
    }

    fn signature(&mut self) {
        let (func, location) = (self.func, self.printed(self.func.location()));
        let mut speller = self.speller();
        defining(speller.text("func "), func.name, |this| _ = this.value(func.value()));
        speller.text("(");
        speller.list(func.params(), |this, &param| definition(this, func, param)).text(")");
        speller.result_type(func.result_type()).decorations(func.decorations());
        if !func.control.is_empty() {
            speller.text(" control ").show(func.control);
        }
        let one_line = speller.out.len();
        for mode in func.modes() {
            speller.text("\n  mode ").attribute(mode);
        }
        if let Some(value) = func.debug_function() {
            speller.text("\n  defines ").value(value);
        }
        if location != LocationData::default() {
            spell_location(speller.text("\n  "), &location);
        }
        if !func.is_declaration() {
            let brace = if speller.out.len() == one_line { " {" } else { "\n{" };
            speller.text(brace);
        }
    }

    fn code(&mut self) {
        let (func, mut walk) = (self.func, Walk::new(self.func));
        while let Some(event) = walk.next(func) {
            match event {
                Event::Enter(block) if self.is_implied_else(block) => _ = (walk.next(func), walk.next(func)),
                Event::Enter(block) => self.enter(block),
                Event::Op(op) => {
                    self.records(op);
                    self.locate(func[op].location());
                    self.line(0);
                    self.op(op);
                    if self.fits_one_line(op) {
                        self.arms_in_line(op);
                        walk.skip_bodies();
                    } else if func[op].kind.is_structured() {
                        self.out.push_str(" {");
                        self.depth += 1;
                        self.switch_operands.extend((func[op].kind == OpKind::Switch).then_some(1));
                    }
                }
                Event::Leave(block) => self.leave(block),
                Event::End(op) => {
                    self.switch_operands.pop_if(|_| func[op].kind == OpKind::Switch);
                    self.depth -= 1;
                    self.line(0).text("}");
                }
            }
        }
        self.out.push_str("\n}");
    }

    fn enter(&mut self, block: Block) {
        let (func, params) = (self.func, self.func[block].params());
        let plain_params = |speller: &mut Speller, open| {
            speller.enclosed(open, ")", |this| {
                _ = this.list(params, |this, &param| definition(this, func, param))
            });
        };
        if func[func[block].body()].entry() != block {
            let label = self.labels.of_block(block).to_owned();
            plain_params(self.line(1).text(&label), "(");
            return self.out.push(':');
        }
        let Some(holder) = func.holder(block) else { return };
        if func[holder].kind == OpKind::Switch {
            self.case(holder, block);
        } else if func.arm(holder, 0) != block {
            let keyword = if func[holder].kind == OpKind::Loop { "} continuing" } else { "} else" };
            plain_params(self.line(1).text(keyword), " (");
            self.out.push_str(" {");
        }
    }

    fn leave(&mut self, block: Block) {
        let func = self.func;
        let is_in_case = func.holder(block).is_some_and(|holder| func[holder].kind == OpKind::Switch);
        if is_in_case && func[func[block].body()].blocks().last() == Some(&block) {
            self.depth -= 1;
            self.line(0).text("}");
        }
    }

    fn case(&mut self, switch: Op, block: Block) {
        let (func, params, selector) = (self.func, self.func[block].params(), self.selector_type(switch));
        let case = func[func[block].body()].case();
        let start =
            self.switch_operands.last_mut().map_or(0, |used| std::mem::replace(used, *used + params.len()));
        let mut speller = self.line(0);
        speller.enclosed("case ", if case.is_default { ", " } else { "" }, |this| {
            this.list(&case.labels, |this, &bits| label(this, selector, bits));
        });
        speller.text(if case.is_default { "default" } else { "" });
        initialised(&mut speller, func, params, func[switch].operands.get(start..).unwrap_or(&[]));
        speller.text(" {");
        self.depth += 1;
    }

    fn selector_type(&self, op: Op) -> Type {
        let selector = self.func[op].operands.first().filter(|&&selector| self.symbols.is_defined(selector));
        selector.map_or(Type::U64, |&selector| self.func.type_of(self.cx, selector))
    }

    /// The only op of an arm, if it needs no line for a record or a location other than the holder's.
    fn plain_lone_op(&self, holder: Op, block: Block) -> Option<Op> {
        let func = self.func;
        let is_simple = func[func[block].body()].blocks().len() == 1 && func[block].params().is_empty();
        func.lone_op(block).filter(|&op| {
            is_simple
                && func[op].kind.is_terminator()
                && func.records(op).is_empty()
                && self.printed(func[op].location()) == self.printed(func[holder].location())
        })
    }

    /// Whether a block is what the parser makes for an `if` without `else`.
    fn is_implied_else(&self, block: Block) -> bool {
        let func = self.func;
        let holder = func.holder(block).filter(|&op| func[op].kind == OpKind::If && func.arm(op, 0) != block);
        holder.is_some_and(|holder| {
            self.plain_lone_op(holder, block).is_some_and(|op| {
                func.exits(op, holder) && func[op].operands.is_empty() && func[op].flags() == Flags::NONE
            })
        })
    }

    fn fits_one_line(&self, op: Op) -> bool {
        let (func, bodies) = (self.func, self.func[op].bodies());
        func[op].kind == OpKind::If
            && bodies.len() == 2
            && bodies.iter().all(|&body| self.plain_lone_op(op, func[body].entry()).is_some())
    }

    fn arms_in_line(&mut self, op: Op) {
        for (arm, open) in [(self.func.arm(op, 0), " { "), (self.func.arm(op, 1), " else { ")] {
            if let Some(only) = self.func.lone_op(arm).filter(|_| !self.is_implied_else(arm)) {
                self.out.push_str(open);
                self.op(only);
                self.out.push_str(" }");
            }
        }
    }

    /// A location, less its place in spirl's input.
    fn printed(&self, location: Location) -> LocationData {
        LocationData { origin: None, ..*self.cx.location(location) }
    }

    fn locate(&mut self, location: Location) {
        let location = self.printed(location);
        if std::mem::replace(&mut self.location, location) != location {
            spell_location(&mut self.line(0), &location);
        }
    }

    /// A record whose value is gone means nothing, and is left out.
    fn records(&mut self, op: Op) {
        for record in self.func.records(op) {
            if record.operands.iter().all(|&value| self.symbols.is_defined(value)) {
                let list = grammar::instruction(spv::Opcode::ExtInst).map_or(&[][..], |it| it.operands);
                self.locate(record.location);
                self.line(0).text("record ").operands(list, &record.operands, &[record.instruction]);
            }
        }
    }

    /// An op, up to the brace of its first body.
    fn op(&mut self, op: Op) {
        let (func, data, literals) = (self.func, &self.func[op], self.cx.literals(self.func[op].literals()));
        let mut speller = self.speller();
        speller.enclosed("", " = ", |this| {
            _ = this.list(data.results(), |this, &it| definition(this, func, it))
        });
        speller.text(speller.cx.op_name(data.kind));
        match (data.kind, &data.operands[..]) {
            (kind, _) if kind.is_control() => self.control(op),
            (OpKind::FunctionCall, [callee, arguments @ ..]) => {
                speller.text(" ").value(*callee).text("(").values(arguments).text(")");
            }
            (kind, operands) => {
                speller.enclosed(" ", "", |this| {
                    _ = this.operands(operand_list(kind).unwrap_or(&[]), operands, literals)
                });
            }
        }
        let mut left = data.flags();
        let flags = FLAG_NAMES.iter().filter(|&&(_, flags)| {
            let is_set = left.contains(flags);
            left = if is_set { left.without(flags) } else { left };
            is_set
        });
        self.speller()
            .enclosed(" [", "]", |this| _ = this.list(flags, |this, (name, _)| _ = this.text(name)));
    }

    fn control(&mut self, op: Op) {
        let (func, data, selector) = (self.func, &self.func[op], self.selector_type(op));
        let (labels, operands) = (&self.labels, &data.operands[..]);
        let mut speller = Speller { cx: self.cx, names: self.symbols, out: self.out };
        speller.enclosed(" ", "", |this| _ = this.text(labels.of_op(func, op).unwrap_or("")));
        let header =
            |target: Op| func[target].bodies().first().map_or(&[][..], |&it| func[func[it].entry()].params());
        let leading = match data.kind {
            OpKind::Loop => 0,
            OpKind::Switch => 1,
            OpKind::RepeatIf | OpKind::RepeatUnless => {
                1 + func
                    .target(op)
                    .filter(|&target| func.has_op(target))
                    .map_or(0, |target| header(target).len())
            }
            _ => data.edges().first().map_or(operands.len(), |edge| edge.args.start),
        };
        let (leading, rest) = operands.split_at(leading.min(operands.len()));
        speller.enclosed(" ", "", |this| _ = this.values(leading));
        match data.kind {
            OpKind::Loop => initialised(&mut speller, func, header(op), rest),
            OpKind::RepeatIf | OpKind::RepeatUnless => {
                _ = speller.enclosed(" else ", "", |this| _ = this.values(rest))
            }
            _ => {}
        }
        for (index, edge) in data.edges().iter().enumerate() {
            speller.text(if index == 0 && leading.is_empty() { " " } else { ", " });
            if data.kind == OpKind::BrTable && index > 0 {
                label(&mut speller, selector, edge.label);
                speller.text(": ");
            }
            let arguments = operands.get(edge.args.clone()).unwrap_or(&[]);
            speller.text(labels.of_block(edge.block)).enclosed("(", ")", |this| _ = this.values(arguments));
        }
        if data.literals() != Literals::NONE {
            hints(&mut speller, data.kind, self.cx.literals(data.literals()));
        }
    }
}

/// `%x: T [decorations]`
fn definition(speller: &mut Speller, func: &Function, value: Value) {
    defining(speller, func[value].name, |this| _ = this.value(value));
    speller.text(": ").ty(func[value].ty).decorations(func[value].decorations);
}

/// ` (%x: T = first, …)`
fn initialised(speller: &mut Speller, func: &Function, params: &[Value], firsts: &[Value]) {
    speller.enclosed(" (", ")", |this| {
        this.list(params.iter().enumerate(), |this, (index, &param)| {
            definition(this, func, param);
            this.text(" = ").values(firsts.get(index..=index).unwrap_or(&[]));
        });
    });
}

/// A negative label states its width, since in free form the selector may be defined further down.
fn label(speller: &mut Speller, selector: Type, bits: u64) {
    match *speller.cx.type_kind(selector) {
        TypeKind::Int { width: width @ 1..=64, signed: true } if bits >> (width - 1) == 1 => {
            speller.scalar(selector, bits)
        }
        _ => speller.digits(Type::U64, bits),
    };
}

fn hints(speller: &mut Speller, kind: OpKind, literals: &[u32]) {
    let list = hint_operands(kind);
    let is_selection = list.first().is_some_and(|mask| mask.kind == OperandKind::SelectionControl);
    let (control, weights) = literals.split_at(if is_selection { 1 } else { literals.len() });
    speller.text(" hint ").operands(list, &[], control);
    speller.enclosed(" weights(", ")", |this| _ = this.list(weights, |this, weight| _ = this.show(weight)));
}

fn spell_location(speller: &mut Speller, location: &LocationData) {
    speller.text(if *location == LocationData::default() { "loc none" } else { "loc" });
    if let Some(line) = location.line {
        speller.text(" ").value(line.file).show(format_args!(":{}:{}", line.line, line.column));
    }
    if let Some(span) = &location.span {
        speller.text(" span(").values(span).text(")");
    }
    speller.enclosed(" scope ", "", |this| _ = this.values(location.scope.as_slice()));
    speller.enclosed(" inlined ", "", |this| _ = this.values(location.inlined_at.as_slice()));
}
