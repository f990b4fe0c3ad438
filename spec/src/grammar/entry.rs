//! What the grammar says of an instruction, an operand, an enumerant and an extended set.

use std::fmt;

use super::table::Table;
use super::{Category, Class, OperandKind};
use crate::spv::{Capability, Opcode, Version};

/// An instruction of the core grammar or of an extended set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// The specification's name, which begins with `Op` outside the extended sets.
    pub name: &'static str,
    /// Other names, mostly from before an extension was promoted.
    pub aliases: &'static [&'static str],
    /// The opcode, or the number within the extended set.
    pub number: u32,
    /// Where the specification lists it.
    pub class: Class,
    /// Whether the id of a result type comes first.
    pub has_result_type: bool,
    /// Whether it defines an id.
    pub has_result: bool,
    /// What follows the result type and the result, or an extended instruction's number.
    pub operands: &'static [Operand],
    /// Whether every word of `operands` is an id.
    pub only_ids: bool,
    pub(super) shape: Shape,
    /// What a module needs to use it.
    pub requires: Requirements,
}

/// The start of an operand list, which is all that most instructions have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    /// How many ids it must start with.
    ids: u8,
    rest: Rest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rest {
    /// Nothing, or only what may be left out.
    Optional,
    Ids,
    Integers,
    Other,
}

impl Shape {
    pub const fn of(mut operands: &[Operand]) -> Self {
        let mut ids = 0;
        while let [
            Operand {
                kind: OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics,
                quantifier: Quantifier::One,
                ..
            },
            rest @ ..,
        ] = operands
        {
            (ids, operands) = (ids + 1, rest);
        }
        let rest = match operands {
            [Operand { kind: OperandKind::IdRef, quantifier: Quantifier::Any, .. }] => Rest::Ids,
            [Operand { kind: OperandKind::LiteralInteger, quantifier: Quantifier::Any, .. }] => {
                Rest::Integers
            }
            [Operand { quantifier: Quantifier::One, .. }, ..] => Rest::Other,
            _ => Rest::Optional,
        };
        Self { ids, rest }
    }
}

impl Instruction {
    /// The words of its operands as ids and then integers, if they are so simple that no [walk](super::OperandWalk) is needed.
    #[doc(hidden)]
    #[inline(always)]
    pub fn split_plainly<'w>(&self, words: &'w [u32]) -> Option<(&'w [u32], &'w [u32])> {
        let (ids, rest) = words.split_at_checked(self.shape.ids.into())?;
        match self.shape.rest {
            Rest::Optional if rest.is_empty() => Some((ids, rest)),
            Rest::Ids => Some((words, &[])),
            Rest::Integers => Some((ids, rest)),
            _ => None,
        }
    }

    /// The opcode in the first word, which is `OpExtInst` for the instructions of an extended set.
    #[inline]
    pub fn opcode(&self) -> Opcode {
        if self.class == Class::Extended { Opcode::ExtInst } else { Opcode(self.number as u16) }
    }
}

/// What a module needs to use an instruction or an enumerant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirements {
    /// Any one of these enables it. For a capability, these are the ones that declaring it implies.
    pub capabilities: &'static [Capability],
    /// Any one of these provides it before `version`.
    pub extensions: &'static [&'static str],
    /// The first version of SPIR-V that has it without an extension, if any has.
    pub version: Option<Version>,
    /// The last version that has it, if it was removed.
    pub last_version: Option<Version>,
}

/// One place in an operand list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operand {
    /// What stands there.
    pub kind: OperandKind,
    /// How many times.
    pub quantifier: Quantifier,
    /// The specification's name for it, or the name of its kind where it has none.
    pub name: &'static str,
}

impl Operand {
    /// Any number of ids.
    #[doc(hidden)]
    pub const ANY_IDS: Self = Self { kind: OperandKind::IdRef, quantifier: Quantifier::Any, name: "Operand" };

    /// What must stand here, in words for a message: "an id for `Pointer`".
    pub fn describe(&self) -> String {
        let what = match (self.kind, self.kind.category()) {
            (OperandKind::IdResultType, _) => return "the id of the result type".into(),
            (OperandKind::IdResult, _) => return "the id of the result".into(),
            (OperandKind::LiteralExtInstInteger, _) => return "an instruction of the extended set".into(),
            (OperandKind::LiteralSpecConstantOpInteger, _) => return "the opcode of an operation".into(),
            (OperandKind::LiteralString, _) => "a string".into(),
            (OperandKind::LiteralFloat, _) => "a float".into(),
            (OperandKind::LiteralContextDependentNumber, _) => "a number".into(),
            (_, Category::Id) => "an id".into(),
            (_, Category::Literal) => "an integer".into(),
            (_, Category::Composite) => "a pair".into(),
            (kind, Category::ValueEnum) => format!("a value of {kind}"),
            (kind, Category::BitEnum) => format!("a mask of {kind}"),
        };
        if self.name == self.kind.name() { what } else { format!("{what} for `{}`", self.name) }
    }
}

/// How many times an operand appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    /// Once.
    One,
    /// At most once, and only if those before it do.
    Optional,
    /// Any number of times, to the end of the instruction.
    Any,
}

/// A named value of an enumeration, or a named bit of a mask.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Enumerant {
    /// The specification's name.
    pub name: &'static str,
    /// Other names, mostly from before an extension was promoted.
    pub aliases: &'static [&'static str],
    /// The word that stands for it.
    pub value: u32,
    /// The operands that follow when it is used.
    pub parameters: &'static [Operand],
    /// What a module needs to use it.
    pub requires: Requirements,
}

impl Enumerant {
    /// Whether these words are its parameters, and are integers or a built-in, as most are. They then need no walk.
    #[doc(hidden)]
    #[inline]
    pub fn takes_plainly(&self, words: &[u32]) -> bool {
        let is_plain = |(it, &word): (&Operand, &u32)| {
            it.quantifier == Quantifier::One
                && (it.kind == OperandKind::LiteralInteger
                    || it.kind == OperandKind::BuiltIn && it.kind.enumerant(word).is_some())
        };
        self.parameters.len() == words.len() && self.parameters.iter().zip(words).all(is_plain)
    }
}

/// An extended instruction set, such as `GLSL.std.450`.
pub struct ExtSet {
    pub(super) name: &'static str,
    pub(super) kinds: &'static [OperandKind],
    pub(super) instructions: Table<Instruction>,
}

impl ExtSet {
    /// The name to import, less the version that a non-semantic set may take after a dot.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The instruction with this number.
    #[inline]
    pub fn instruction(&self, number: u32) -> Option<&'static Instruction> {
        self.instructions.numbered(number)
    }

    /// The instruction with this name.
    pub fn instruction_named(&self, name: &str) -> Option<&'static Instruction> {
        self.instructions.named(name)
    }

    /// Every instruction of the set.
    pub fn instructions(&self) -> &'static [Instruction] {
        self.instructions.entries
    }

    /// The operand kinds that the set defines for itself.
    pub fn operand_kinds(&self) -> &'static [OperandKind] {
        self.kinds
    }

    pub(super) fn is_imported_as(&self, import_name: &str) -> bool {
        let Some(rest) = import_name.strip_prefix(self.name) else { return false };
        let is_version = rest.strip_prefix('.').is_some_and(|version| version.parse::<u32>().is_ok());
        rest.is_empty() || is_version && self.name.starts_with("NonSemantic.")
    }
}

impl PartialEq for ExtSet {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for ExtSet {}

impl fmt::Debug for ExtSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
