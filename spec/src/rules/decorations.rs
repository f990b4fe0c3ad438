//! Decorations: what each may be applied to.

use std::fmt;

use super::storage;
use crate::spv::{Decoration as D, StorageClass as S};

/// Decorations that have the same targets.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The decorations.
    pub decorations: &'static [D],
    /// The ids that they may decorate.
    pub target: Target,
    /// Whether they may decorate a member of a struct.
    pub on_members: bool,
    /// In Vulkan, a test of the target's storage class, and its VUID.
    pub storage: Option<(StorageTest, &'static str)>,
}

/// Whether a storage class suits.
pub type StorageTest = fn(S) -> bool;

/// The ids that a decoration may be applied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Target {
    Any,
    /// None: it is for members alone.
    Member,
    Struct,
    Array,
    ArrayOrPointer,
    ScalarSpecConstant,
    Variable,
    /// A variable, or a parameter that is a pointer.
    MemoryObject,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "anything",
            Self::Member => "a member of a struct",
            Self::Struct => "a struct type",
            Self::Array => "an array type",
            Self::ArrayOrPointer => "an array or pointer type",
            Self::ScalarSpecConstant => "a scalar specialisation constant",
            Self::Variable => "a variable",
            Self::MemoryObject => "a variable, or a parameter that is a pointer",
        })
    }
}

/// The row of a decoration. One without a row of its own may decorate anything.
#[inline]
pub fn row(decoration: D) -> &'static Row {
    static FREE: Row = on(Target::Any, &[]).and_members();
    static NEAR: [&Row; super::NEAR] = {
        let (mut rows, mut at) = ([&FREE; super::NEAR], 0);
        while at < ROWS.len() {
            let mut rest = ROWS[at].decorations;
            while let [decoration, others @ ..] = rest {
                if (decoration.0 as usize) < super::NEAR {
                    rows[decoration.0 as usize] = &ROWS[at];
                }
                rest = others;
            }
            at += 1;
        }
        rows
    };
    let far = || ROWS.iter().find(|row| row.decorations.contains(&decoration)).unwrap_or(&FREE);
    NEAR.get(decoration.0 as usize).copied().unwrap_or_else(far)
}

/// Whether one target may have a decoration several times.
pub fn may_repeat(decoration: D) -> bool {
    matches!(
        decoration,
        D::UserSemantic | D::FuncParamAttr | D::CacheControlLoadINTEL | D::CacheControlStoreINTEL
    )
}

/// Pairs that no target has both of.
pub static EXCLUSIVE: &[[D; 2]] = &[
    [D::Block, D::BufferBlock],
    [D::RowMajor, D::ColMajor],
    [D::Offset, D::OffsetIdEXT],
    [D::Restrict, D::Aliased],
    [D::RestrictPointer, D::AliasedPointer],
    [D::FPFastMathMode, D::NoContraction],
];

macro_rules! names {
    ($($name:ident)*) => { &[$(D::$name),*] };
}

/// The decorations that choose how an input is interpolated.
pub const INTERPOLATIONS: &[D] = names!(Flat NoPerspective Sample Centroid);

const fn on(target: Target, decorations: &'static [D]) -> Row {
    Row { decorations, target, on_members: false, storage: None }
}

impl Row {
    const fn and_members(self) -> Self {
        Self { on_members: true, ..self }
    }

    const fn within(self, test: StorageTest, rule: &'static str) -> Self {
        Self { storage: Some((test, rule)), ..self }
    }
}

fn has_locations(class: S) -> bool {
    storage::is(class, storage::LOCATIONS)
}

/// Every row.
pub static ROWS: &[Row] = &[
    on(Target::Member, names!(RowMajor ColMajor MatrixStride OffsetIdEXT)).and_members(),
    on(Target::Struct, names!(Block BufferBlock GLSLShared GLSLPacked CPacked)),
    on(Target::ArrayOrPointer, names!(ArrayStride)),
    on(Target::Array, names!(ArrayStrideIdEXT)),
    on(Target::Array, names!(UTFEncodedKHR)).and_members(),
    on(Target::ScalarSpecConstant, names!(SpecId)),
    on(Target::Variable, names!(Invariant)).and_members(),
    on(Target::Variable, names!(Constant)),
    on(Target::Variable, names!(Location)).and_members().within(has_locations, "Location-06672"),
    on(Target::Variable, names!(Index))
        .within(|class| class == S::Output, "Vulkan, Fragment Output Interface"),
    on(Target::Variable, names!(Binding DescriptorSet))
        .within(|class| storage::is(class, storage::DESCRIPTORS), "DescriptorSet-06491"),
    on(Target::Variable, names!(InputAttachmentIndex))
        .within(|class| class == S::UniformConstant, "InputAttachmentIndex-06678"),
    on(Target::MemoryObject, names!(Component)).and_members().within(has_locations, "Location-06672"),
    on(Target::MemoryObject, INTERPOLATIONS)
        .and_members()
        .within(|class| matches!(class, S::Input | S::Output), "Flat-04670"),
    on(Target::MemoryObject, names!(Patch Restrict Volatile Coherent NonWritable NonReadable)).and_members(),
    on(Target::MemoryObject, names!(XfbBuffer XfbStride Stream PerPrimitiveEXT)).and_members(),
    on(Target::MemoryObject, names!(Aliased RestrictPointer AliasedPointer)),
    on(Target::Any, names!(PerVertexKHR))
        .and_members()
        .within(|class| class == S::Input, "PerVertexKHR-06777"),
    on(Target::Any, names!(Uniform UniformId NonUniform SaturatedConversion FuncParamAttr LinkageAttributes)),
    on(Target::Any, names!(FPRoundingMode FPFastMathMode NoContraction NoSignedWrap NoUnsignedWrap)),
    on(Target::Any, names!(Alignment AlignmentId MaxByteOffset MaxByteOffsetId CounterBuffer)),
];
