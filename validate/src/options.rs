//! What a module is judged against.

use spirl_spec::Env;
use spirl_spec::rules::environments::UniversalLimits;

/// The options of validating. The default is SPIR-V 1.6, for no API in particular, with every rule.
#[derive(Clone, Debug)]
#[must_use]
pub struct Validator {
    pub(crate) env: Env,
    pub(crate) limits: UniversalLimits,
    pub(crate) raw_ids: bool,
    relaxations: u32,
}

/// A rule that a device feature lifts, or that a module need not keep yet. Each is a flag of spirv-val.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Relaxation {
    /// Variables and functions may hold and return pointers under logical addressing.
    LogicalPointer,
    /// `VK_KHR_relaxed_block_layout`, which Vulkan has from 1.1.
    BlockLayout,
    /// The feature `uniformBufferStandardLayout`.
    UniformBufferStandardLayout,
    /// The feature `scalarBlockLayout`.
    ScalarBlockLayout,
    /// The feature `workgroupMemoryExplicitLayoutScalarBlockLayout`.
    WorkgroupScalarBlockLayout,
    /// Offsets and strides may be anything.
    SkipBlockLayout,
    /// A struct may be stored through a pointer to another of the same layout.
    StructStore,
    /// `LocalSizeId` before Vulkan 1.3, as with the feature `maintenance4`.
    LocalSizeId,
    /// The image operand `Offset` outside gathers, as with the feature `maintenance8`.
    OffsetTextureOperand,
    /// Bit operations on other widths than 32, as with the feature `maintenance9`.
    BitwiseWidths,
    /// What front ends for HLSL write before legalisation. It includes [`Self::LogicalPointer`].
    BeforeHlslLegalization,
}

impl Default for Validator {
    fn default() -> Self {
        Self { env: Env::SPV_1_6, limits: UniversalLimits::default(), raw_ids: false, relaxations: 0 }
    }
}

impl Validator {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the rules of an environment.
    pub fn env(self, env: Env) -> Self {
        Self { env, ..self }
    }

    /// Lifts a rule.
    pub fn relax(self, relaxation: Relaxation) -> Self {
        let implied = match relaxation {
            Relaxation::BeforeHlslLegalization => Relaxation::LogicalPointer,
            _ => relaxation,
        };
        Self { relaxations: self.relaxations | 1 << relaxation as u32 | 1 << implied as u32, ..self }
    }

    /// Replaces the universal limits.
    pub fn limits(self, limits: UniversalLimits) -> Self {
        Self { limits, ..self }
    }

    /// Leaves ids as numbers and quotes no instructions, for a caller that has the module's text.
    pub fn raw_ids(self, raw_ids: bool) -> Self {
        Self { raw_ids, ..self }
    }

    /// The environment whose rules apply.
    pub fn target_env(&self) -> Env {
        self.env
    }

    pub(crate) fn relaxes(&self, relaxation: Relaxation) -> bool {
        self.relaxations & 1 << relaxation as u32 != 0
    }
}
