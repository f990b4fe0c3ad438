//! Spells ids, types and instructions for messages.

use std::collections::HashMap;
use std::fmt::Write;

use spirl_spec::grammar::{Category, OperandKind};

use crate::module::Piece;
use crate::prelude::*;

/// How many characters of a name, and how many operands of an instruction, are shown.
const MAX_NAME: usize = 60;
const MAX_OPERANDS: usize = 16;

pub(super) struct Spelling<'m, 'a> {
    m: &'m Module<'a>,
    /// The name of each id that has one, and how many ids have each name.
    names: HashMap<u32, String>,
    bearers: HashMap<String, u32>,
}

impl<'m, 'a> Spelling<'m, 'a> {
    pub fn new(m: &'m Module<'a>) -> Self {
        let (mut names, mut bearers) = (HashMap::new(), HashMap::new());
        for inst in m.globals().iter().filter(|inst| is!(inst, Name) && !m.options.raw_ids) {
            let name: String = inst.string(1).chars().take(MAX_NAME).collect();
            if !name.is_empty() {
                *bearers.entry(name.clone()).or_default() += 1;
                names.insert(inst.arg(0), name);
            }
        }
        Self { m, names, bearers }
    }

    /// A message with each `%7` spelled out.
    pub fn message(&self, message: &str) -> String {
        spirl_spec::judge::spell_ids(message, |id| format!("`{}`", self.ty(id, 4)))
    }

    fn id(&self, id: u32) -> String {
        match self.names.get(&id) {
            Some(name) if self.bearers[name] == 1 => format!("%{name}"),
            Some(name) => format!("%{name}.{id}"),
            None => format!("%{id}"),
        }
    }

    /// A type that has only one declaration is spelled by its structure. Any other has its id too.
    fn ty(&self, id: u32, depth: u32) -> String {
        let def = self.m.def(id);
        let inner = |index| self.ty(def.arg(index), depth - 1);
        match (def.op, def.args) {
            _ if depth == 0 => self.id(id),
            (Opcode::TypeVoid, _) => "void".into(),
            (Opcode::TypeBool, _) => "bool".into(),
            (Opcode::TypeInt, [width, 0]) => format!("u{width}"),
            (Opcode::TypeInt, [width, _]) => format!("i{width}"),
            (Opcode::TypeFloat, [width]) => format!("f{width}"),
            (Opcode::TypeVector, [_, count]) => format!("vec<{count}, {}>", inner(0)),
            (Opcode::TypeMatrix, [_, count]) => format!("mat<{count}, {}>", inner(0)),
            (Opcode::TypePointer, &[class, _]) => {
                format!("{} = ptr<{}, {}>", self.id(id), StorageClass(class), inner(1))
            }
            _ => self.id(id),
        }
    }

    pub fn instruction(&self, inst: &Inst<'a>) -> String {
        let mut text = if inst.id == 0 { String::new() } else { format!("{} = ", self.id(inst.id)) };
        let _ = write!(text, "{}", inst.op);
        if inst.ty != 0 {
            let _ = write!(text, " {}", self.id(inst.ty));
        }
        let mut count = 0;
        // What can't be decoded is left out, and the message says why.
        let _ = self.m.for_each_operand(inst, |piece| {
            count += 1;
            match count {
                ..=MAX_OPERANDS => self.operand(inst, piece, &mut text),
                _ if count == MAX_OPERANDS + 1 => text += " …",
                _ => {}
            }
        });
        text
    }

    fn operand(&self, inst: &Inst, Piece { operand, words }: Piece, text: &mut String) {
        text.push(' ');
        let _ = match (operand.kind, operand.kind.category()) {
            (_, Category::Id) => text.write_str(&self.id(words[0])),
            (_, Category::ValueEnum | Category::BitEnum) => operand.kind.write_value(words[0], text),
            (OperandKind::LiteralExtInstInteger, _) => text.write_str(self.m.name_of(inst)),
            (OperandKind::LiteralString, _) => {
                let string = spirl_spec::judge::Inst { args: words, ..inst.plain }.string(0);
                write!(text, "{:?}", string.chars().take(MAX_NAME).collect::<String>())
            }
            (OperandKind::LiteralContextDependentNumber, _) if self.m.fits(inst.ty, F32) => {
                write!(text, "{}", f32::from_bits(words[0]))
            }
            _ => write!(
                text,
                "{}",
                words.iter().take(2).rev().fold(0u64, |bits, &word| bits << 32 | u64::from(word))
            ),
        };
    }
}
