//! What a module is judged against.

use spirl_spec::Env;
use spirl_spec::rules::environments::{Relaxation, UniversalLimits};

/// The options of validating. The default is SPIR-V 1.6, for no API in particular, with every rule.
#[derive(Clone, Debug)]
#[must_use]
pub struct Validator {
    pub(crate) env: Env,
    pub(crate) limits: UniversalLimits,
    pub(crate) raw_ids: bool,
    relaxations: u32,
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
