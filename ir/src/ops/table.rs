//! Look-ups in the op table. The indexes are built at compile time; a row's overloads are parsed when first needed.

use super::roles::WITHOUT_ROWS;
use super::row::{self, Row};
use super::rows::GROUPS;
use super::signature::Constancy;
use super::{Effects, Encoding, KindSet, OpKind, Overload, Role, Stages};
use crate::grammar;
use crate::spv::{Capability, Glsl, OpenCl};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

const ROW_COUNT: usize = {
    let (mut count, mut group) = (0, 0);
    while group < GROUPS.len() {
        count += GROUPS[group].len();
        group += 1;
    }
    count
};

static ROWS: [Row; ROW_COUNT] = {
    let mut rows = [GROUPS[0][0]; ROW_COUNT];
    let (mut next, mut group) = (0, 0);
    while group < GROUPS.len() {
        let start = next;
        while next - start < GROUPS[group].len() {
            rows[next] = GROUPS[group][next - start];
            next += 1;
        }
        group += 1;
    }
    rows
};

static OVERLOADS: [OnceLock<Box<[Overload]>>; ROW_COUNT] = [const { OnceLock::new() }; ROW_COUNT];

/// What passes ask of every op, in eight bytes a kind.
#[derive(Clone, Copy)]
struct Slot {
    row: u16,
    /// Its place in a [`KindSet`]: the rows come first, then control flow, and all others share the rest.
    bit: u16,
    roles: Role,
    effects: Effects,
    traits: u8,
}

pub(super) const FIRST_SHARED_BIT: usize = ROW_COUNT + CONTROL_NAMES.len() + 1;
const _: () = assert!(FIRST_SHARED_BIT + 32 <= KindSet::BITS);

/// Users' ops have the last bit before the shared ones.
const NO_ROW: Slot = Slot {
    row: u16::MAX,
    bit: FIRST_SHARED_BIT as u16 - 1,
    roles: Role::NONE,
    effects: Effects::ALL,
    traits: 0,
};

static SLOTS: [Slot; OpKind::COUNT] = {
    let (mut slots, rows) = ([NO_ROW; OpKind::COUNT], &ROWS);
    let mut index = 0;
    while index < OpKind::If.index() {
        slots[index].bit = (FIRST_SHARED_BIT + index % (KindSet::BITS - FIRST_SHARED_BIT)) as u16;
        index += 1;
    }
    while index < OpKind::COUNT {
        slots[index].effects = Effects::PURE;
        slots[index].bit = (ROW_COUNT + index - OpKind::If.index()) as u16;
        index += 1;
    }
    index = 0;
    while index < ROW_COUNT {
        let Row { kind, effects, traits, roles, .. } = rows[index];
        // These three can be evaluated too, but take pointers as well.
        let takes_any = matches!(kind, OpKind::Select | OpKind::Bitcast | OpKind::CopyObject);
        let is_numeric = rows[index].eval.is_some()
            && !takes_any
            && !effects.intersects(Effects::READS.and(Effects::WRITES));
        let roles = if is_numeric { roles.or(Role::NUMERIC) } else { roles };
        slots[kind.index()] = Slot { row: index as u16, bit: index as u16, roles, effects, traits };
        index += 1;
    }
    let mut others = WITHOUT_ROWS;
    while let [(opcode, roles), rest @ ..] = others {
        slots[opcode.0 as usize].roles = *roles;
        others = rest;
    }
    slots
};

/// The kinds with any of these roles or traits.
pub(super) const fn kinds_with(role: Role, traits: u8) -> KindSet {
    let (mut set, mut rows, mut others) = (KindSet::NONE, ROWS.as_slice(), WITHOUT_ROWS);
    while let [row, rest @ ..] = rows {
        if row.roles.intersects(role) || row.traits & traits != 0 {
            set.insert(row.kind);
        }
        rows = rest;
    }
    while let [(opcode, roles), rest @ ..] = others {
        if roles.intersects(role) {
            set.insert(OpKind::core(*opcode));
        }
        others = rest;
    }
    set
}

const CONTROL_NAMES: [&str; OpKind::COUNT - OpKind::If.index()] = [
    "if",
    "switch",
    "loop",
    "scope",
    "exit",
    "continue",
    "fallthrough",
    "repeat",
    "repeat_if",
    "repeat_unless",
    "return",
    "br",
    "brcond",
    "br_table",
];

impl OpKind {
    #[inline(always)]
    const fn slot(self) -> Slot {
        if self.index() < OpKind::COUNT {
            return SLOTS[self.index()];
        }
        // Fast-math flags on a user's op pass to what it becomes.
        Slot { effects: self.custom_effects(), traits: row::FLOAT_MATH | row::PLACED, ..NO_ROW }
    }

    #[inline(always)]
    pub(super) const fn bit(self) -> usize {
        self.slot().bit as usize
    }

    /// Whether it has any of these roles.
    #[doc(hidden)]
    #[inline(always)]
    pub const fn is(self, role: Role) -> bool {
        self.slot().roles.intersects(role)
    }

    #[inline]
    pub(super) fn row(self) -> Option<&'static Row> {
        ROWS.get(usize::from(self.slot().row))
    }

    /// How many kinds have rows.
    #[doc(hidden)]
    pub const ROW_COUNT: usize = ROW_COUNT;

    /// The position of its row, or a number beyond them all.
    #[doc(hidden)]
    #[inline(always)]
    pub fn row_number(self) -> usize {
        self.slot().row.into()
    }

    /// Every kind that has a row, in the table's order.
    pub fn rows() -> impl Iterator<Item = Self> {
        ROWS.iter().map(|row| row.kind)
    }

    /// The IR's own control-flow ops.
    #[doc(hidden)]
    pub fn control() -> impl Iterator<Item = Self> {
        (Self::If.0..=Self::BrTable.0).map(Self)
    }

    /// Whether the table has a row for it, or it is a user's op. Control flow has none.
    #[inline]
    pub fn has_row(self) -> bool {
        self.slot().row != NO_ROW.row || self.is_custom()
    }

    /// What ops of this kind may do. Control flow has no effects of its own.
    /// [`effects_of`](super::effects_of) adds what one op's literals say, such as `Volatile`.
    #[inline]
    pub fn effects(self) -> Effects {
        self.slot().effects
    }

    /// Whether its two operands can be exchanged.
    #[inline]
    pub fn commutes(self) -> bool {
        self.slot().traits & row::COMMUTES != 0
    }

    /// Whether it computes with floats, so that fast-math flags apply.
    #[inline]
    pub fn is_float_math(self) -> bool {
        self.slot().traits & row::FLOAT_MATH != 0
    }

    /// Whether it is float arithmetic that `NoContraction` applies to.
    #[doc(hidden)]
    #[inline]
    pub fn contracts(self) -> bool {
        self.slot().traits & row::CONTRACTS != 0
    }

    /// Whether devices may differ in the last bits of its result, as for `sin`.
    #[inline]
    pub fn is_approximate(self) -> bool {
        self.slot().traits & row::APPROXIMATE != 0
    }

    /// Whether it converts a number to another type.
    #[doc(hidden)]
    #[inline]
    pub fn converts(self) -> bool {
        self.slot().traits & row::CONVERTS != 0
    }

    #[inline]
    #[doc(hidden)]
    pub fn depends_on_place(self) -> bool {
        self.slot().traits & row::PLACED != 0
    }

    /// Whether the table can compute it.
    pub fn has_evaluation(self) -> bool {
        self.row().is_some_and(|row| row.eval.is_some())
    }

    /// The op with which an atomic updates memory, or a subgroup op reduces values.
    #[doc(hidden)]
    pub fn combiner(self) -> Option<Self> {
        self.row()?.combiner
    }

    /// The names of the operands that it always has.
    pub fn operand_names(self) -> &'static [&'static str] {
        self.row().map_or(&[], |row| row.operands)
    }

    /// Whether an overload wants this operand to be a constant, at least in a shader.
    /// Which indices of an access chain must be constants depends on its types.
    #[doc(hidden)]
    pub fn needs_constant(self, operand: usize) -> bool {
        let mut params = self.overloads().iter().filter_map(|overload| overload.params.get(operand));
        params.any(|param| param.constancy != Constancy::Free)
    }

    /// Whether an op of this kind is well typed or not by its types and literals alone.
    pub(crate) fn is_checked_by_types(self) -> bool {
        let is_free = |overload: &Overload| {
            !matches!(overload.options, Some((grammar::OperandKind::ImageOperands, _)))
                && overload.params.iter().all(|param| param.constancy != Constancy::Always)
        };
        matches!(
            self,
            Self::CompositeExtract
                | Self::CompositeInsert
                | Self::CompositeConstruct
                | Self::VectorShuffle
                | Self::Variable
        ) || !self.overloads().is_empty() && self.overloads().iter().all(is_free)
    }

    /// The stages in which some overload of it is legal.
    pub fn stages(self) -> Stages {
        let needs = self.instruction().map_or(&[][..], |instruction| instruction.requires.capabilities);
        let by_grammar = match (self.encoding(), needs) {
            (Encoding::OpenCl(_), _) | (_, [Capability::Kernel]) => Stages::KERNEL,
            (Encoding::Glsl(_), _) | (_, [Capability::Shader]) => Stages::SHADERS,
            _ => Stages::ALL,
        };
        self.row().map_or(Stages::ALL, |row| row.stages & by_grammar)
    }

    /// Its overloads. A kind that is typed by a rule, or has no row, has none.
    #[inline]
    pub fn overloads(self) -> &'static [Overload] {
        let index = usize::from(self.slot().row);
        let Some(parsed) = OVERLOADS.get(index) else { return &[] };
        parsed.get_or_init(|| {
            let parse = |text: &&str| match Overload::parse(text) {
                Ok(overload) => overload.within(self.stages()),
                Err(error) => panic!("a test parses every row, yet `{text}` fails: {error}"),
            };
            ROWS[index].signatures.iter().map(parse).collect()
        })
    }

    /// Its name in the text form and in messages: `iadd` for a row, else `OpFoo`, `GLSL.Foo` or `OpenCL.foo`.
    pub fn name(self) -> &'static str {
        static EXTENDED: OnceLock<FxHashMap<OpKind, String>> = OnceLock::new();
        let extended = || {
            let kinds = (0..OpKind::If.0).map(Self);
            let names = kinds.filter_map(|kind| {
                let prefix = match kind.encoding() {
                    Encoding::Glsl(_) => "GLSL",
                    Encoding::OpenCl(_) => "OpenCL",
                    _ => return None,
                };
                Some((kind, format!("{prefix}.{}", kind.instruction()?.name)))
            });
            names.collect()
        };
        match (self.row(), self.encoding()) {
            (Some(row), _) => row.name,
            _ if self.is_control() => CONTROL_NAMES[self.index() - Self::If.index()],
            (_, Encoding::Custom) => "(a user's op)",
            (_, Encoding::Core(opcode)) => opcode.name().unwrap_or("(unknown)"),
            _ => EXTENDED.get_or_init(extended).get(&self).map_or("(unknown)", String::as_str),
        }
    }

    /// The kind of this name. One that has a row also goes by its instruction's name.
    pub fn from_name(name: &str) -> Option<Self> {
        static BY_NAME: OnceLock<FxHashMap<&str, OpKind>> = OnceLock::new();
        if let Some(name) = name.strip_prefix("GLSL.") {
            Glsl::from_name(name).map(Self::glsl)
        } else if let Some(name) = name.strip_prefix("OpenCL.") {
            OpenCl::from_name(name).map(Self::opencl)
        } else if name.starts_with("Op") {
            grammar::instruction_named(name).map(|instruction| Self::core(instruction.opcode()))
        } else {
            let all = || Self::rows().chain(Self::control()).map(|kind| (kind.name(), kind)).collect();
            BY_NAME.get_or_init(all).get(name).copied()
        }
    }
}

impl std::fmt::Display for OpKind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grammar::{Category, Quantifier};

    #[test]
    fn every_row_agrees_with_the_grammar() {
        for row in &ROWS {
            let (name, instruction) = (row.name, row.kind.instruction().unwrap());
            assert_eq!(OpKind::from_name(name), Some(row.kind), "`{name}` names two rows");
            assert_ne!(
                row.rule.is_some(),
                !row.kind.overloads().is_empty(),
                "`{name}` needs a rule or overloads"
            );
            let required =
                instruction.operands.iter().filter(|operand| operand.quantifier == Quantifier::One);
            let ids = required.filter(|operand| operand.kind.category() == Category::Id).count();
            assert_eq!(row.operands.len(), ids, "`{name}` must name each operand");
            for overload in row.kind.overloads() {
                assert!(overload.params.len() >= ids, "`{name}`");
                let is_placed = overload.stages != row.kind.stages()
                    || overload.params.iter().any(|param| param.constancy == Constancy::InShaders);
                assert!(row.kind.depends_on_place() || !is_placed, "`{name}` must say `placed`");
                assert_eq!(overload.result.is_some(), instruction.has_result, "`{name}`");
            }
        }
    }

    #[test]
    fn every_kind_goes_by_its_name() {
        let kinds = (0..OpKind::COUNT as u16).map(OpKind);
        for kind in kinds.filter(|kind| kind.is_control() || kind.instruction().is_some()) {
            assert_eq!(OpKind::from_name(kind.name()), Some(kind));
        }
        assert_eq!(OpKind::from_name("OpIAdd").map(OpKind::name), Some("iadd"));
        assert_eq!(OpKind::from_name("OpenCL.erf").map(OpKind::name), Some("OpenCL.erf"));
    }
}
