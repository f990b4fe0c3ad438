//! Spells operands in the order of the grammar, which says how ids and literals interleave.
//!
//! What an enumerant brings stands in parentheses after it: `Volatile|Aligned(16)`.

use super::Speller;
use crate::grammar::{self, Category, Operand, OperandKind, Quantifier};
use crate::spv::Opcode;
use crate::{Attribute, Decorations, OpKind, Type, Value};

/// What is still to be written.
struct Rest<'a> {
    values: &'a [Value],
    literals: &'a [u32],
    /// The value written last, which for an extended instruction is its set.
    last: Option<Value>,
}

impl Speller<'_> {
    /// Operands that follow `list`. Any that it has no place for come last, literals with a `!`.
    pub fn operands(&mut self, list: &[Operand], values: &[Value], literals: &[u32]) -> &mut Self {
        let (start, mut rest) = (self.out.len(), Rest { values, literals, last: None });
        self.operand_list(list, &mut rest);
        for &value in rest.values {
            self.comma_unless_at(start).value(value);
        }
        for &word in rest.literals {
            self.comma_unless_at(start).text("!").show(word);
        }
        self
    }

    /// ` [A, B(1)]`, unless there are none.
    pub fn decorations(&mut self, list: Decorations) -> &mut Self {
        let list = self.cx.decorations(list);
        self.enclosed(" [", "]", |this| {
            _ = this.list(list, |this, decoration| _ = this.attribute(decoration))
        })
    }

    /// A decoration or an execution mode.
    pub fn attribute<Kind: grammar::Enumerated>(&mut self, attribute: &Attribute<Kind>) -> &mut Self {
        let (kind, word) = attribute.kind.kind_and_value();
        let _ = kind.write_value(word, self.out);
        let list = kind.enumerant(word).map_or(&[][..], |enumerant| enumerant.parameters);
        self.enclosed("(", ")", |this| _ = this.operands(list, &attribute.values, &attribute.literals))
    }

    /// What `write` writes, between `open` and `close`; nothing if it writes nothing.
    pub fn enclosed(&mut self, open: &str, close: &str, write: impl FnOnce(&mut Self)) -> &mut Self {
        let before = self.out.len();
        write(self.text(open));
        if self.out.len() == before + open.len() {
            self.out.truncate(before);
            return self;
        }
        self.text(close)
    }

    fn comma_unless_at(&mut self, start: usize) -> &mut Self {
        if self.out.len() == start { self } else { self.text(", ") }
    }

    fn operand_list(&mut self, list: &[Operand], rest: &mut Rest) {
        let start = self.out.len();
        for operand in list {
            let pair = operand.kind.bases();
            loop {
                for &kind in if pair.is_empty() { std::slice::from_ref(&operand.kind) } else { pair } {
                    if kind.category() == Category::Id {
                        let Some(&value) = rest.values.split_off_first() else { return };
                        rest.last = Some(value);
                        self.comma_unless_at(start).id(kind, value);
                    } else if rest.literals.is_empty() {
                        return;
                    } else {
                        self.comma_unless_at(start).literal(kind, rest);
                    }
                }
                if !repeats(operand) {
                    break;
                }
            }
        }
    }

    fn id(&mut self, kind: OperandKind, value: Value) {
        let named = named_constants(kind).and_then(|names| {
            let (word, global) = (self.cx.as_u32(value)?, self.cx.global(value));
            let is_known = match names.category() {
                Category::BitEnum => grammar::mask_bits(word).all(|bit| names.enumerant(bit).is_some()),
                _ => names.enumerant(word).is_some(),
            };
            (is_known && global.ty == Type::U32 && !global.is_declared()).then_some((names, word))
        });
        match named {
            Some((names, word)) => _ = names.write_value(word, self.out),
            None => _ = self.value(value),
        }
    }

    fn literal(&mut self, kind: OperandKind, rest: &mut Rest) {
        if kind == OperandKind::LiteralString {
            return self.string(&mut rest.literals);
        }
        let Some(&word) = rest.literals.split_off_first() else { return };
        if kind.category() == Category::BitEnum && word != 0 {
            for (index, bit) in grammar::mask_bits(word).enumerate() {
                self.text(if index == 0 { "" } else { "|" }).enumerant(kind, bit, rest);
            }
            return;
        }
        match kind {
            OperandKind::LiteralFloat => _ = self.digits(Type::F32, word.into()),
            OperandKind::LiteralExtInstInteger => {
                let set = rest.last.and_then(|set| grammar::ext_set(self.cx.as_str(set)?));
                match set.and_then(|set| set.instruction(word)) {
                    Some(instruction) => self.applied(instruction.name, instruction.operands, rest),
                    None => _ = self.show(word),
                }
            }
            OperandKind::LiteralSpecConstantOpInteger => {
                let opcode = u16::try_from(word).ok().map(Opcode).filter(|&it| it != Opcode::SpecConstantOp);
                match opcode.and_then(grammar::instruction) {
                    Some(inner) => self.applied(OpKind::core(inner.opcode()).name(), inner.operands, rest),
                    None => _ = self.show(word),
                }
            }
            _ => self.enumerant(kind, word, rest),
        }
    }

    fn enumerant(&mut self, kind: OperandKind, word: u32, rest: &mut Rest) {
        match kind.enumerant(word) {
            Some(enumerant) => self.applied(enumerant.name, enumerant.parameters, rest),
            None => _ = self.digits(Type::U32, word.into()),
        }
    }

    fn applied(&mut self, name: &str, parameters: &[Operand], rest: &mut Rest) {
        self.text(name).enclosed("(", ")", |this| this.operand_list(parameters, rest));
    }

    /// A string that is not UTF-8, or not padded with zeroes, is kept as words.
    fn string(&mut self, literals: &mut &[u32]) {
        let (text, used) = grammar::decode_string(literals).unwrap_or((String::new(), literals.len()));
        let (words, mut again) = (literals.split_off(..used).unwrap_or_default(), Vec::new());
        grammar::encode_string(&text, &mut again);
        if again == words {
            self.quoted(&text);
        } else {
            self.text("words(")
                .list(words, |this, word| _ = this.show(format_args!("{word:#010x}")))
                .text(")");
        }
    }
}

/// A number whose width a type gives is written as its words.
pub fn repeats(operand: &Operand) -> bool {
    operand.quantifier == Quantifier::Any || operand.kind == OperandKind::LiteralContextDependentNumber
}

/// The enumeration whose names stand for `u32` constants in an operand of this kind.
pub fn named_constants(kind: OperandKind) -> Option<OperandKind> {
    match kind {
        OperandKind::IdScope => Some(OperandKind::Scope),
        OperandKind::IdMemorySemantics => Some(OperandKind::MemorySemantics),
        _ => None,
    }
}
