//! Hardening: passes that give a meaning to what SPIR-V leaves undefined, for code that is not trusted.
//!
//! They run before the optimiser, which may assume that nothing undefined happens.

pub mod arithmetic;
pub mod bounds;
pub mod float_functions;
pub mod loops;
pub mod zero_locals;
pub mod zero_workgroup;

mod texels;

/// What becomes of an access with an index out of bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bounds {
    /// It is undefined.
    #[default]
    Unchecked,
    /// It goes to the last element.
    Clamp,
    /// A store is dropped, and a load or an atomic gives zero.
    Skip,
}

/// Which undefined behaviour to define. By default, none.
///
/// ```
/// use spirl::{Bounds, Hardening, Options};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// # let data = b.buffer("data", spirl::Type::U32, spirl::builder::Access::ReadWrite);
/// # b.compute("double", 4, || b.set(data, b.global_id(0), b.mul(b.get(data, b.global_id(0)), 2)));
/// # let mut module = b.finish()?;
///
/// let words = spirl::compile(&mut module, &Options::new().harden(Hardening::new().bounds(Bounds::Clamp)))?;
/// assert!(spirl::disassemble(&words)?.contains("OpArrayLength"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Hardening {
    pub(crate) bounds: Bounds,
    pub(crate) arithmetic: bool,
    pub(crate) float_functions: bool,
    pub(crate) zero_locals: bool,
    pub(crate) zero_workgroup: bool,
    pub(crate) loop_limit: Option<u32>,
}

impl Hardening {
    /// The iterations that the pass `bound-loops` allows a loop.
    pub const LOOP_LIMIT: u32 = 1 << 24;

    /// No hardening.
    pub fn new() -> Self {
        Self::default()
    }

    /// Everything, with [`Bounds::Skip`] and [`Self::LOOP_LIMIT`].
    pub fn all() -> Self {
        let checks = Self::new().bounds(Bounds::Skip).loop_limit(Self::LOOP_LIMIT);
        checks.arithmetic(true).float_functions(true).zero_locals(true).zero_workgroup(true)
    }

    /// Checks the indices of arrays, vectors and matrices.
    pub fn bounds(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }

    /// Defines integer division, remainder, shifts, bit fields, clamps and conversions from floats.
    pub fn arithmetic(self, arithmetic: bool) -> Self {
        Self { arithmetic, ..self }
    }

    /// Defines functions such as `sqrt`, `log` and `pow` outside their domains.
    pub fn float_functions(self, float_functions: bool) -> Self {
        Self { float_functions, ..self }
    }

    /// Starts local and `Private` variables as zero, and makes undef zero.
    pub fn zero_locals(self, zero_locals: bool) -> Self {
        Self { zero_locals, ..self }
    }

    /// Starts workgroup memory as zero.
    pub fn zero_workgroup(self, zero_workgroup: bool) -> Self {
        Self { zero_workgroup, ..self }
    }

    /// Ends each run of a loop after this many iterations, which is at least one.
    pub fn loop_limit(self, iterations: impl Into<Option<u32>>) -> Self {
        Self { loop_limit: iterations.into(), ..self }
    }
}
