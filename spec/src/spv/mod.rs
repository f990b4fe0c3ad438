//! The numbers of SPIR-V, by the names that the specification gives them.
//!
//! Each kind is a newtype with constants and not an `enum`, since extensions keep adding values
//! and a module may hold one that has no name here yet. The constants work as patterns.

use std::fmt;

use crate::grammar;

#[macro_use]
mod newtype;
#[rustfmt::skip]
mod generated;

pub use generated::*;

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;

/// The low half of an instruction's first word. The constants drop the `Op` of the specification's names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(pub u16);

impl Opcode {
    /// The specification's name, with its `Op`.
    pub fn name(self) -> Option<&'static str> {
        grammar::instruction(self).map(|instruction| instruction.name)
    }

    /// The opcode of this name or alias, given with or without its `Op`.
    pub fn from_name(name: &str) -> Option<Self> {
        let found =
            grammar::instruction_named(name).or_else(|| grammar::instruction_named(&format!("Op{name}")));
        found.map(|instruction| instruction.opcode())
    }
}

display_by_name!(Opcode);

/// A version of SPIR-V, as the second word of a module holds it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32);

#[allow(missing_docs)]
impl Version {
    pub const V1_0: Self = Self::new(1, 0);
    pub const V1_1: Self = Self::new(1, 1);
    pub const V1_2: Self = Self::new(1, 2);
    pub const V1_3: Self = Self::new(1, 3);
    pub const V1_4: Self = Self::new(1, 4);
    pub const V1_5: Self = Self::new(1, 5);
    pub const V1_6: Self = Self::new(1, 6);
}

impl Version {
    /// The version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self((major as u32) << 16 | (minor as u32) << 8)
    }

    /// The number before the dot.
    pub const fn major(self) -> u8 {
        (self.0 >> 16) as u8
    }

    /// The number after the dot.
    pub const fn minor(self) -> u8 {
        (self.0 >> 8) as u8
    }

    /// Reads a version as it is displayed, such as `1.3`.
    pub fn from_name(name: &str) -> Option<Self> {
        let (major, minor) = name.split_once('.')?;
        Some(Self::new(major.parse().ok()?, minor.parse().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major(), self.minor())
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl ShaderDebug {
    /// Whether it is about the code around it, and so stands inside a function.
    #[doc(hidden)]
    pub fn describes_code(self) -> bool {
        matches!(
            self,
            Self::DebugDeclare
                | Self::DebugValue
                | Self::DebugScope
                | Self::DebugNoScope
                | Self::DebugLine
                | Self::DebugNoLine
                | Self::DebugFunctionDefinition
        )
    }
}
