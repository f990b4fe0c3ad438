//! What an op does: a SPIR-V instruction, or one of the IR's own control-flow ops.

use super::Effects;
use crate::grammar::{self, Instruction};
use crate::spv::{Glsl, Opcode, OpenCl};

/// The kind of an op. Every instruction has one, whether or not the op table has a row for it.
///
/// Instructions of `GLSL.std.450` and `OpenCL.std` are kinds of their own. Those of other sets are
/// `OpExtInst`, with the set as the first operand and the instruction's number as the first literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpKind(pub(super) u16);

// Core opcodes stand for themselves, and the rest lie above them.
const GLSL: u16 = 0x2000;
const OPENCL: u16 = 0x2100;
const CONTROL: u16 = 0x2200;
// A user's op is its number in the module, then its effects.
const CUSTOM: u16 = 0x4000;
const EFFECT_BITS: u32 = Effects::ALL.0.count_ones();

/// What an [`OpKind`] is emitted as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// An instruction of the core grammar.
    Core(Opcode),
    /// An instruction of `GLSL.std.450`.
    Glsl(Glsl),
    /// An instruction of `OpenCL.std`.
    OpenCl(OpenCl),
    /// No single instruction: control flow, whose labels, merges and phis the emitter derives.
    Control,
    /// Nothing yet: a user's op, which must be lowered first.
    Custom,
}

/// The control-flow ops. The literals of those that choose are hints: nothing, or the selection
/// control and then any branch weights. A loop's are its loop control with that mask's parameters.
#[allow(non_upper_case_globals)]
impl OpKind {
    /// `if condition`, with a body for true and one for false.
    pub const If: Self = Self(CONTROL);
    /// `switch selector`, with a body for each case. The other operands are what the cases'
    /// parameters hold when the selector enters them, case after case.
    pub const Switch: Self = Self(CONTROL + 1);
    /// `loop`, whose operands are the first values of its first body's parameters. The second body,
    /// `continuing`, is one block. It has parameters of its own, and sees the first body's too.
    pub const Loop: Self = Self(CONTROL + 2);
    /// `scope`: one body, which exits can leave.
    pub const Scope: Self = Self(CONTROL + 3);
    /// Leaves a structured op at any depth. The operands become its results.
    pub const Exit: Self = Self(CONTROL + 4);
    /// Goes from a loop's first body, at any depth, to its `continuing`.
    pub const Continue: Self = Self(CONTROL + 5);
    /// Goes from a case, at any depth, to the next case.
    pub const Fallthrough: Self = Self(CONTROL + 6);
    /// Ends a `continuing`, and starts the next iteration with its operands.
    pub const Repeat: Self = Self(CONTROL + 7);
    /// Ends a `continuing`. Its operands are a condition, the next iteration's values if that is true,
    /// and the loop's results if it is false.
    pub const RepeatIf: Self = Self(CONTROL + 8);
    /// As `RepeatIf`, with the condition the other way round.
    pub const RepeatUnless: Self = Self(CONTROL + 9);
    /// Leaves the function, with one operand or none.
    pub const Return: Self = Self(CONTROL + 10);
    /// A free-form branch with one edge.
    pub const Br: Self = Self(CONTROL + 11);
    /// A free-form branch on a condition: an edge for true, then one for false.
    pub const BrCond: Self = Self(CONTROL + 12);
    /// A free-form branch on a selector: the default edge, then the labelled ones.
    pub const BrTable: Self = Self(CONTROL + 13);
}

impl OpKind {
    /// What marks the place of an erased op in its arena.
    pub(crate) const ERASED: Self = Self(CUSTOM - 1);

    /// One more than the [`Self::index`] of any built-in kind.
    #[doc(hidden)]
    pub const COUNT: usize = Self::BrTable.0 as usize + 1;

    /// The kind of a core instruction that the grammar has.
    pub const fn core(opcode: Opcode) -> Self {
        assert!(opcode.0 < GLSL);
        Self(opcode.0)
    }

    /// The kind of a `GLSL.std.450` instruction that the grammar has.
    pub const fn glsl(instruction: Glsl) -> Self {
        assert!(instruction.0 < (OPENCL - GLSL) as u32);
        Self(GLSL + instruction.0 as u16)
    }

    /// The kind of an `OpenCL.std` instruction that the grammar has.
    pub const fn opencl(instruction: OpenCl) -> Self {
        assert!(instruction.0 < (CONTROL - OPENCL) as u32);
        Self(OPENCL + instruction.0 as u16)
    }

    /// How many users' ops one module can have.
    pub(super) const MAX_CUSTOM: usize = (u16::MAX - CUSTOM + 1) as usize >> EFFECT_BITS;

    pub(super) fn custom(index: usize, effects: Effects) -> Option<Self> {
        (index < Self::MAX_CUSTOM)
            .then(|| Self(CUSTOM + ((index as u16) << EFFECT_BITS | u16::from(effects.0))))
    }

    pub(super) fn custom_index(self) -> Option<usize> {
        self.0.checked_sub(CUSTOM).map(|number| usize::from(number >> EFFECT_BITS))
    }

    #[inline]
    pub(super) const fn custom_effects(self) -> Effects {
        Effects(self.0 as u8 & Effects::ALL.0)
    }

    /// Whether it is a user's op, which only its module's [`Context`](crate::Context) can name.
    #[inline]
    pub const fn is_custom(self) -> bool {
        self.0 >= CUSTOM
    }

    /// A small number, for side tables.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// What it is emitted as.
    #[inline]
    pub const fn encoding(self) -> Encoding {
        match self.0 {
            ..GLSL => Encoding::Core(Opcode(self.0)),
            GLSL..OPENCL => Encoding::Glsl(Glsl((self.0 - GLSL) as u32)),
            OPENCL..CONTROL => Encoding::OpenCl(OpenCl((self.0 - OPENCL) as u32)),
            CONTROL..CUSTOM => Encoding::Control,
            _ => Encoding::Custom,
        }
    }

    /// Its opcode, if it is a core instruction.
    #[inline]
    pub const fn opcode(self) -> Option<Opcode> {
        if self.0 < GLSL { Some(Opcode(self.0)) } else { None }
    }

    /// Its entry in the grammar. Control flow has none.
    #[inline]
    pub fn instruction(self) -> Option<&'static Instruction> {
        match self.encoding() {
            Encoding::Core(opcode) => grammar::instruction(opcode),
            Encoding::Glsl(number) => grammar::ext_set(Self::GLSL_SET)?.instruction(number.0),
            Encoding::OpenCl(number) => grammar::ext_set(Self::OPENCL_SET)?.instruction(number.0),
            Encoding::Control | Encoding::Custom => None,
        }
    }

    /// The name that imports `GLSL.std.450`.
    #[doc(hidden)]
    pub const GLSL_SET: &str = "GLSL.std.450";
    /// The name that imports `OpenCL.std`.
    #[doc(hidden)]
    pub const OPENCL_SET: &str = "OpenCL.std";

    /// Whether it is one of the IR's own control-flow ops.
    #[inline]
    pub const fn is_control(self) -> bool {
        self.0 >= CONTROL && self.0 <= Self::BrTable.0
    }

    /// Whether it holds bodies.
    #[inline]
    pub const fn is_structured(self) -> bool {
        self.0 >= Self::If.0 && self.0 <= Self::Scope.0
    }

    /// Whether it ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        (self.0 >= Self::Exit.0 && self.0 <= Self::BrTable.0) || self.ends_invocation()
    }

    /// Whether it is a terminator after which nothing runs, in this function or its callers.
    #[inline]
    pub const fn ends_invocation(self) -> bool {
        matches!(
            Opcode(self.0),
            Opcode::Unreachable
                | Opcode::Kill
                | Opcode::TerminateInvocation
                | Opcode::IgnoreIntersectionKHR
                | Opcode::TerminateRayKHR
                | Opcode::EmitMeshTasksEXT
                | Opcode::AbortKHR
        )
    }
}
