//! The environment that a module is written for.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, ErrorKind};
use crate::spv::Version;

/// The API that consumes a module, whose rules come on top of SPIR-V's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// None in particular.
    Universal,
    /// Vulkan.
    Vulkan,
    /// OpenCL.
    OpenCl,
    /// OpenGL.
    OpenGl,
}

/// An API at a version, with the newest SPIR-V that it must accept.
/// Parsed from and displayed as the names that SPIRV-Tools takes after `--target-env`, which has
/// none for OpenCL 3.0.
///
/// ```
/// use spirl::{Env, spv::Version};
///
/// let env: Env = "vulkan1.1".parse()?;
/// assert_eq!((env, env.version()), (Env::VULKAN_1_1, Version::V1_3));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Env {
    name: &'static str,
    api: Api,
    api_version: (u8, u8),
    version: Version,
}

macro_rules! environments {
    ($($constant:ident $name:literal $api:ident $api_version:tt $version:ident,)*) => {
        impl Env {
            $(
                #[doc = concat!("`", $name, "`")]
                pub const $constant: Self =
                    Self { name: $name, api: Api::$api, api_version: $api_version, version: Version::$version };
            )*
            /// Every environment.
            pub const ALL: &'static [Self] = &[$(Self::$constant),*];
        }
    };
}

environments! {
    SPV_1_0 "spv1.0" Universal (1, 0) V1_0,
    SPV_1_1 "spv1.1" Universal (1, 1) V1_1,
    SPV_1_2 "spv1.2" Universal (1, 2) V1_2,
    SPV_1_3 "spv1.3" Universal (1, 3) V1_3,
    SPV_1_4 "spv1.4" Universal (1, 4) V1_4,
    SPV_1_5 "spv1.5" Universal (1, 5) V1_5,
    SPV_1_6 "spv1.6" Universal (1, 6) V1_6,
    VULKAN_1_0 "vulkan1.0" Vulkan (1, 0) V1_0,
    VULKAN_1_1 "vulkan1.1" Vulkan (1, 1) V1_3,
    VULKAN_1_1_SPV_1_4 "vulkan1.1spv1.4" Vulkan (1, 1) V1_4,
    VULKAN_1_2 "vulkan1.2" Vulkan (1, 2) V1_5,
    VULKAN_1_3 "vulkan1.3" Vulkan (1, 3) V1_6,
    VULKAN_1_4 "vulkan1.4" Vulkan (1, 4) V1_6,
    OPENCL_1_2 "opencl1.2" OpenCl (1, 2) V1_0,
    OPENCL_1_2_EMBEDDED "opencl1.2embedded" OpenCl (1, 2) V1_0,
    OPENCL_2_0 "opencl2.0" OpenCl (2, 0) V1_0,
    OPENCL_2_0_EMBEDDED "opencl2.0embedded" OpenCl (2, 0) V1_0,
    OPENCL_2_1 "opencl2.1" OpenCl (2, 1) V1_0,
    OPENCL_2_1_EMBEDDED "opencl2.1embedded" OpenCl (2, 1) V1_0,
    OPENCL_2_2 "opencl2.2" OpenCl (2, 2) V1_2,
    OPENCL_2_2_EMBEDDED "opencl2.2embedded" OpenCl (2, 2) V1_2,
    OPENCL_3_0 "opencl3.0" OpenCl (3, 0) V1_0,
    OPENCL_3_0_SPV_1_3 "opencl3.0spv1.3" OpenCl (3, 0) V1_3,
    OPENGL_4_0 "opengl4.0" OpenGl (4, 0) V1_0,
    OPENGL_4_1 "opengl4.1" OpenGl (4, 1) V1_0,
    OPENGL_4_2 "opengl4.2" OpenGl (4, 2) V1_0,
    OPENGL_4_3 "opengl4.3" OpenGl (4, 3) V1_0,
    OPENGL_4_5 "opengl4.5" OpenGl (4, 5) V1_0,
}

impl Env {
    /// The environment with no rules but those of this version of SPIR-V, if there is such a version.
    pub fn universal(version: Version) -> Option<Self> {
        Self::ALL.iter().copied().find(|env| env.api == Api::Universal && env.version == version)
    }

    /// The name, such as `vulkan1.2`.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// The version of SPIR-V to write.
    pub const fn version(self) -> Version {
        self.version
    }

    /// The API.
    pub const fn api(self) -> Api {
        self.api
    }

    /// The API's own version, major and minor.
    pub const fn api_version(self) -> (u8, u8) {
        self.api_version
    }

    /// Checks that it takes modules of this version of SPIR-V.
    #[doc(hidden)]
    pub fn check_version(self, version: Version) -> Result<(), Error> {
        if version <= self.version {
            return Ok(());
        }
        let message = format!("the module is SPIR-V {version}, but {self} takes at most {}", self.version);
        Err(Error::new(ErrorKind::Unsupported, message)
            .with_help("state an older version, or retarget the module, which moves it down"))
    }

    /// Whether this is an embedded profile of OpenCL.
    pub fn is_embedded(self) -> bool {
        self.name.ends_with("embedded")
    }
}

impl FromStr for Env {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|env| env.name == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|env| env.name).collect();
            Error::new(ErrorKind::Unsupported, format!("unknown target environment `{name}`"))
                .with_note(format!("the environments are {}", names.join(", ")))
                .suggesting(name, names)
        })
    }
}

impl fmt::Display for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
