//! Execution modes: the stages that each is for, and those that exclude or demand each other.

use super::Models as M;
use crate::spv::ExecutionMode as E;

/// Modes that are for some stages only.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The modes.
    pub modes: &'static [E],
    /// The stages that may have them.
    pub models: M,
}

/// Modes of which an entry point has at most one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The stages that make the choice.
    pub models: M,
    /// The modes.
    pub modes: &'static [E],
    /// Whether it must have one.
    pub required: bool,
}

/// The stages that may have a mode.
pub fn models(mode: E) -> M {
    ROWS.iter().find(|row| row.modes.contains(&mode)).map_or(M::ALL, |row| row.models)
}

/// Whether an entry point may have a mode once for each width or type of float, its first operand.
pub fn is_per_float(mode: E) -> bool {
    PER_FLOAT.contains(&mode)
}

/// The VUID by which Vulkan forbids a mode, if it does.
pub fn forbidden_in_vulkan(mode: E) -> Option<&'static str> {
    match mode {
        E::OriginLowerLeft => Some("OriginLowerLeft-04653"),
        E::PixelCenterInteger => Some("PixelCenterInteger-04654"),
        _ => None,
    }
}

macro_rules! modes {
    ($($name:ident)*) => { &[$(E::$name),*] };
}

const PER_FLOAT: &[E] = modes!(DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE
    RoundingModeRTZ FPFastMathDefault RoundingModeRTPINTEL RoundingModeRTNINTEL FloatingPointModeALTINTEL
    FloatingPointModeIEEEINTEL);
const ORIGINS: &[E] = modes!(OriginUpperLeft OriginLowerLeft);
const DEPTHS: &[E] = modes!(DepthGreater DepthLess DepthUnchanged);
const FRONT_STENCILS: &[E] =
    modes!(StencilRefUnchangedFrontAMD StencilRefGreaterFrontAMD StencilRefLessFrontAMD);
const BACK_STENCILS: &[E] = modes!(StencilRefUnchangedBackAMD StencilRefGreaterBackAMD StencilRefLessBackAMD);
const SPACINGS: &[E] = modes!(SpacingEqual SpacingFractionalEven SpacingFractionalOdd);
const ORDERS: &[E] = modes!(VertexOrderCw VertexOrderCcw);

/// The modes that order the critical sections of fragments.
pub const INTERLOCKS: &[E] = modes!(PixelInterlockOrderedEXT PixelInterlockUnorderedEXT SampleInterlockOrderedEXT
    SampleInterlockUnorderedEXT ShadingRateInterlockOrderedEXT ShadingRateInterlockUnorderedEXT);
/// The modes that give a workgroup's invocations derivatives.
pub const DERIVATIVE_GROUPS: &[E] = modes!(DerivativeGroupQuadsKHR DerivativeGroupLinearKHR);
/// The modes that give a workgroup its size.
pub const WORKGROUP_SIZES: &[E] = modes!(LocalSize LocalSizeId TileShadingRateQCOM);

const fn only(models: M, modes: &'static [E]) -> Row {
    Row { modes, models }
}

/// Every row. A mode without one is for any stage.
pub static ROWS: &[Row] = &[
    only(M::KERNEL.or(M::WORKGROUPS), modes!(LocalSize LocalSizeId)),
    only(M::FRAGMENT, ORIGINS),
    only(M::GEOMETRY, modes!(Invocations InputPoints InputLines InputLinesAdjacency InputTrianglesAdjacency)),
    only(M::GEOMETRY, modes!(OutputLineStrip OutputTriangleStrip)),
    only(M::GEOMETRY.or(M::MESH), modes!(OutputPoints)),
    only(M::GEOMETRY.or(M::TESSELLATION), modes!(Triangles)),
    only(M::GEOMETRY.or(M::TESSELLATION).or(M::MESH), modes!(OutputVertices)),
    only(M::TESSELLATION, SPACINGS),
    only(M::TESSELLATION, ORDERS),
    only(M::TESSELLATION, modes!(PointMode Quads Isolines)),
    only(M::MESH, modes!(OutputLinesEXT OutputTrianglesEXT OutputPrimitivesEXT)),
    only(M::FRAGMENT, DEPTHS),
    only(M::FRAGMENT, FRONT_STENCILS),
    only(M::FRAGMENT, BACK_STENCILS),
    only(M::FRAGMENT, INTERLOCKS),
    only(
        M::FRAGMENT,
        modes!(PixelCenterInteger EarlyFragmentTests DepthReplacing EarlyAndLateFragmentTestsAMD),
    ),
    only(M::FRAGMENT, modes!(NonCoherentColorAttachmentReadEXT NonCoherentDepthAttachmentReadEXT)),
    only(M::FRAGMENT, modes!(NonCoherentStencilAttachmentReadEXT NonCoherentTileAttachmentReadQCOM)),
    only(M::FRAGMENT, modes!(RequireFullQuadsKHR PostDepthCoverage StencilRefReplacingEXT)),
    only(M::COMPUTE, modes!(TileShadingRateQCOM)),
    only(M::FRAGMENT.or(M::COMPUTE), modes!(QuadDerivativesKHR)),
    only(M::KERNEL, modes!(LocalSizeHint LocalSizeHintId VecTypeHint ContractionOff)),
];

const fn at_most_one(models: M, modes: &'static [E]) -> Choice {
    Choice { models, modes, required: false }
}

const fn exactly_one(models: M, modes: &'static [E]) -> Choice {
    Choice { models, modes, required: true }
}

/// Every choice that a shader makes.
pub static CHOICES: &[Choice] = &[
    exactly_one(M::FRAGMENT, ORIGINS),
    at_most_one(M::FRAGMENT, DEPTHS),
    at_most_one(M::FRAGMENT, INTERLOCKS),
    at_most_one(M::FRAGMENT, FRONT_STENCILS),
    at_most_one(M::FRAGMENT, BACK_STENCILS),
    at_most_one(M::TESSELLATION, SPACINGS),
    at_most_one(M::TESSELLATION, ORDERS),
    at_most_one(M::TESSELLATION, modes!(Triangles Quads Isolines)),
    exactly_one(
        M::GEOMETRY,
        modes!(InputPoints InputLines InputLinesAdjacency Triangles InputTrianglesAdjacency),
    ),
    exactly_one(M::GEOMETRY, modes!(OutputPoints OutputLineStrip OutputTriangleStrip)),
    exactly_one(M::MESH_EXT, modes!(OutputPoints OutputLinesEXT OutputTrianglesEXT)),
    exactly_one(M::MESH_EXT, modes!(OutputVertices)),
    exactly_one(M::MESH_EXT, modes!(OutputPrimitivesEXT)),
];
