//! The short spellings that keep a generated entry on one line.

pub(super) use crate::grammar::Class::*;
pub(super) use crate::grammar::kind::KindInfo;
pub(super) use crate::grammar::table::{Table, table};
pub(super) use crate::grammar::{Category, Enumerant, ExtSet, Instruction, OperandKind as K};
use crate::grammar::{Class, Operand, Quantifier, Requirements};
pub(super) use crate::spv::Capability as C;
use crate::spv::Version;

type Name = &'static str;

pub(super) const V1_0: Option<Version> = Some(Version::V1_0);
pub(super) const V1_1: Option<Version> = Some(Version::V1_1);
pub(super) const V1_2: Option<Version> = Some(Version::V1_2);
pub(super) const V1_3: Option<Version> = Some(Version::V1_3);
pub(super) const V1_4: Option<Version> = Some(Version::V1_4);
pub(super) const V1_5: Option<Version> = Some(Version::V1_5);
pub(super) const V1_6: Option<Version> = Some(Version::V1_6);

pub(super) const ALWAYS: Requirements = needs(&[], &[], V1_0, None);

pub(super) const NO_RESULT: (bool, bool) = (false, false);
pub(super) const UNTYPED: (bool, bool) = (false, true);
pub(super) const TYPED: (bool, bool) = (true, true);

pub(super) const fn needs(
    capabilities: &'static [C],
    extensions: &'static [Name],
    version: Option<Version>,
    last_version: Option<Version>,
) -> Requirements {
    Requirements { capabilities, extensions, version, last_version }
}

pub(in crate::grammar) const fn one(kind: K, name: Name) -> Operand {
    Operand { kind, quantifier: Quantifier::One, name }
}

pub(super) const fn opt(kind: K, name: Name) -> Operand {
    Operand { kind, quantifier: Quantifier::Optional, name }
}

pub(in crate::grammar) const fn any(kind: K, name: Name) -> Operand {
    Operand { kind, quantifier: Quantifier::Any, name }
}

#[expect(clippy::too_many_arguments, reason = "one for each column of the table")]
pub(super) const fn op(
    name: Name,
    aliases: &'static [Name],
    number: u32,
    class: Class,
    (has_result_type, has_result): (bool, bool),
    operands: &'static [Operand],
    only_ids: bool,
    requires: Requirements,
) -> Instruction {
    Instruction {
        name,
        aliases,
        number,
        class,
        has_result_type,
        has_result,
        operands,
        only_ids,
        shape: crate::grammar::entry::Shape::of(operands),
        requires,
    }
}

pub(super) const fn value(
    name: Name,
    aliases: &'static [Name],
    value: u32,
    parameters: &'static [Operand],
    requires: Requirements,
) -> Enumerant {
    Enumerant { name, aliases, value, parameters, requires }
}

pub(super) const fn kind(
    name: Name,
    category: Category,
    bases: &'static [K],
    enumerants: Table<Enumerant>,
) -> KindInfo {
    KindInfo { name, category, bases, enumerants }
}

pub(super) const fn set(name: Name, kinds: &'static [K], instructions: Table<Instruction>) -> ExtSet {
    ExtSet { name, kinds, instructions }
}
