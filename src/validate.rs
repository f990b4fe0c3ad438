//! Judges SPIR-V as it is, by the rules of the specification, of its extensions and of an environment.
//!
//! ```
//! use spirl::{Env, validate::Validator};
//!
//! let words = spirl::assemble("OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450")?;
//! assert!(Validator::new().validate(&words).is_valid());
//!
//! let report = Validator::new().env(Env::VULKAN_1_3).validate(&words);
//! assert!(report.errors()[0].message().contains("Linkage"));
//! # Ok::<(), spirl::Error>(())
//! ```

pub use spirl_validate::{Relaxation, Report, UniversalLimits, Validator};

use crate::load::assemble_for;
use crate::{Error, ErrorKind, Input};

impl Input {
    /// Judges a binary or assembly. For assembly, the report has the text's lines and its names for ids.
    ///
    /// It fails for assembly that can't be assembled, and for IR text.
    pub fn validate(&self, validator: &Validator) -> Result<Report, Error> {
        match self {
            Self::Binary(words) => Ok(validator.validate(words)),
            Self::Assembly(text) => {
                let report = validator
                    .clone()
                    .raw_ids(true)
                    .validate(&assemble_for(text, Some(validator.target_env()))?);
                // `locate` takes a `%` for an id only in errors about words.
                Ok(report.map(|error| {
                    let kind = error.kind();
                    self.locate(error.with_kind(ErrorKind::Binary)).with_kind(kind)
                }))
            }
            Self::Ir(_) => {
                Err(Error::new(ErrorKind::Unsupported, "expected SPIR-V or its assembly, found IR text")
                    .with_help("compile it first"))
            }
        }
    }
}
