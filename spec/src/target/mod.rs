//! What a module is compiled for: an environment, narrowed to what some device or engine has.

mod env;

pub use env::{Api, Env};

use crate::error::{Error, ErrorKind};
use crate::rules::environments;
use crate::spv::Capability;
use std::str::FromStr;

/// An environment, and what is known of the devices that must run the result. It is plain data.
///
/// ```
/// # use spirl::{Env, Target, spv::Capability};
/// let mut target = Target::new(Env::VULKAN_1_1);
/// target.capabilities = Some(vec![Capability::Int16, Capability::GroupNonUniformVote]);
/// target.limits.push_constant_bytes = Some(128);
/// assert!(target.allows(Capability::GroupNonUniform) && !target.allows(Capability::Float64));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// The API and its version.
    pub env: Env,
    /// The optional capabilities that devices have. `None` allows whatever the environment could have.
    pub capabilities: Option<Vec<Capability>>,
    /// The SPIR-V extensions that devices have. `None` allows any.
    pub extensions: Option<Vec<String>>,
    /// The layouts of blocks that devices take beyond those of the environment. `None` leaves that to the host.
    pub layouts: Option<Vec<BlockLayout>>,
    /// How much devices take.
    pub limits: Limits,
    /// The widths of float for which devices can preserve signed zeros, infinities and NaNs.
    pub exact_float_widths: Vec<u32>,
    /// Whether Vulkan devices define the remainder of negative numbers, as with `maintenance8`.
    pub has_signed_remainder: bool,
    /// The faults of drivers to stay clear of.
    pub workarounds: Vec<Workaround>,
}

/// How much a device takes. `None` is not checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of an entry point's push constants.
    pub push_constant_bytes: Option<u32>,
    /// The size of an entry point's workgroup memory.
    pub workgroup_bytes: Option<u32>,
    /// The size of a workgroup along each axis.
    pub workgroup_size: Option<[u32; 3]>,
    /// The number of invocations in a workgroup.
    pub workgroup_invocations: Option<u32>,
}

/// Offsets and strides that take a feature of a Vulkan device. Parsed from its [name](Self::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlockLayout {
    /// `VK_KHR_relaxed_block_layout`, which every device has from Vulkan 1.1.
    Relaxed,
    /// `uniformBufferStandardLayout`.
    UniformStandard,
    /// `scalarBlockLayout`.
    Scalar,
    /// `workgroupMemoryExplicitLayoutScalarBlockLayout`.
    WorkgroupScalar,
}

/// Valid SPIR-V that some driver gets wrong. Parsed from its [name](Self::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Workaround {
    /// Refuses a module with several entry points.
    SingleEntryPoint,
    /// Drops the names of inputs and outputs.
    UnnamedInterface,
    /// Puts zero in the place of undef.
    NullForUndef,
    /// Returns where a loop would have `OpUnreachable`.
    NoUnreachableInLoops,
}

impl Target {
    /// All that an environment could have, without limits or workarounds.
    pub fn new(env: Env) -> Self {
        Self {
            env,
            capabilities: None,
            extensions: None,
            layouts: None,
            limits: Limits::default(),
            exact_float_widths: Vec::new(),
            has_signed_remainder: false,
            workarounds: Vec::new(),
        }
    }

    /// Whether a module may declare a capability.
    pub fn allows(&self, capability: Capability) -> bool {
        let is_open = self.capabilities.is_none() && !environments::is_of_api_extension(self.env, capability);
        self.env.could_have(capability)
            && (is_open || environments::always_has(self.env, capability) || self.lists(capability))
    }

    /// Whether a capability is listed, or implied by one that is. Only then is it used unasked.
    #[doc(hidden)]
    pub fn lists(&self, capability: Capability) -> bool {
        self.capabilities.iter().flatten().any(|listed| listed.implies(capability))
    }

    /// Whether a module may declare an extension.
    pub fn allows_extension(&self, name: &str) -> bool {
        self.extensions.is_none() || self.lists_extension(name)
    }

    /// Whether a block may have a layout.
    pub fn allows_layout(&self, layout: BlockLayout) -> bool {
        self.layouts.as_ref().is_none_or(|layouts| layouts.contains(&layout))
    }

    /// Whether an extension is listed. Only then is it used unasked.
    #[doc(hidden)]
    pub fn lists_extension(&self, name: &str) -> bool {
        self.extensions.iter().flatten().any(|listed| listed == name)
    }
}

impl From<Env> for Target {
    fn from(env: Env) -> Self {
        Self::new(env)
    }
}

impl Capability {
    /// Whether declaring this capability declares `other`, as it does itself.
    pub fn implies(self, other: Self) -> bool {
        self == other
            || self.enumerant().is_some_and(|it| it.requires.capabilities.iter().any(|it| it.implies(other)))
    }
}

impl Workaround {
    /// Every workaround.
    pub const ALL: &'static [Self] =
        &[Self::SingleEntryPoint, Self::UnnamedInterface, Self::NullForUndef, Self::NoUnreachableInLoops];

    /// Its name, such as `null-for-undef`.
    pub fn name(self) -> &'static str {
        match self {
            Self::SingleEntryPoint => "single-entry-point",
            Self::UnnamedInterface => "unnamed-interface",
            Self::NullForUndef => "null-for-undef",
            Self::NoUnreachableInLoops => "no-unreachable-in-loops",
        }
    }
}

impl FromStr for Workaround {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        named(name, "workaround", Self::ALL, Self::name)
    }
}

impl BlockLayout {
    /// Every layout.
    pub const ALL: &'static [Self] =
        &[Self::Relaxed, Self::UniformStandard, Self::Scalar, Self::WorkgroupScalar];

    /// Its name, such as `uniform-standard`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Relaxed => "relaxed",
            Self::UniformStandard => "uniform-standard",
            Self::Scalar => "scalar",
            Self::WorkgroupScalar => "workgroup-scalar",
        }
    }
}

impl FromStr for BlockLayout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        named(name, "layout", Self::ALL, Self::name)
    }
}

fn named<T: Copy>(name: &str, what: &str, all: &[T], name_of: fn(T) -> &'static str) -> Result<T, Error> {
    all.iter().copied().find(|&it| name_of(it) == name).ok_or_else(|| {
        let names: Vec<_> = all.iter().copied().map(name_of).collect();
        Error::new(ErrorKind::Misuse, format!("there is no {what} `{name}`"))
            .with_note(format!("the {what}s are {}", names.join(", ")))
            .suggesting(name, names)
    })
}
