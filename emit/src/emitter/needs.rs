//! The capabilities and extensions that a module declares: those it was given, and those it turns out to need.
//!
//! A need that nothing can meet at the module's version is returned as the text of an error.

use super::words::Section;
use smallvec::SmallVec;
use spirl_ir::grammar::{Category, Instruction, OperandKind, Requirements};
use spirl_ir::spv::{Capability, GroupOperation, Opcode, Version};
use spirl_ir::{Error, Module, Target};

type Capabilities = SmallVec<[Capability; 16]>;

pub(super) struct Needs<'m> {
    version: Version,
    is_shader: bool,
    target: Option<&'m Target>,
    declared: Capabilities,
    /// The declared capabilities and all that they imply.
    enabled: Capabilities,
    extensions: Vec<&'m str>,
    /// Needs that any of several capabilities would meet. A later need may settle them.
    choices: Vec<&'static [Capability]>,
    /// A bit for each decoration, and each storage class, that has a small number and whose needs are met.
    met: [u64; 2],
}

fn requirements(capability: Capability) -> Option<&'static Requirements> {
    OperandKind::Capability.enumerant(capability.0).map(|enumerant| &enumerant.requires)
}

impl<'m> Needs<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut needs = Self {
            version: module.version(),
            is_shader: !module.is_kernel(),
            target: module.target(),
            declared: Capabilities::new(),
            enabled: Capabilities::new(),
            extensions: module.extensions().iter().map(String::as_str).collect(),
            choices: Vec::new(),
            met: [0; 2],
        };
        // Drivers tell a kernel by this very capability, though another may imply it. A module that was
        // read has one for its addresses, and keeps its list.
        let is_own = |it: &Capability| *it == Capability::Kernel || it.implies(Capability::Addresses);
        if module.is_kernel() && !module.capabilities().iter().any(is_own) {
            needs.declare(Capability::Kernel);
        }
        module.capabilities().iter().for_each(|&capability| needs.declare(capability));
        needs
    }

    /// Whether a capability is declared or implied so far.
    pub fn has(&self, capability: Capability) -> bool {
        self.enabled.contains(&capability)
    }

    /// Declares a capability unless it is implied already.
    pub fn add_capability(&mut self, capability: Capability) {
        if !self.has(capability) {
            self.declare(capability);
        }
    }

    pub fn add_extension(&mut self, name: &'m str) {
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    fn declare(&mut self, capability: Capability) {
        self.declared.push(capability);
        let requires = self.enable(capability).or_else(|| requirements(capability));
        requires.into_iter().for_each(|requires| self.add_extension_for(requires));
    }

    /// Returns what the capability requires, if it is new.
    fn enable(&mut self, capability: Capability) -> Option<&'static Requirements> {
        (!self.has(capability)).then(|| self.enabled.push(capability))?;
        requirements(capability)
            .inspect(|it| it.capabilities.iter().for_each(|&implied| _ = self.enable(implied)))
    }

    fn is_core(&self, requires: &Requirements) -> bool {
        requires.version.is_some_and(|version| version <= self.version)
    }

    fn add_extension_for(&mut self, requires: &Requirements) {
        if !self.is_core(requires) && !requires.extensions.iter().any(|name| self.extensions.contains(name)) {
            // Where a vendor's extension was promoted, the grammar lists both.
            let is_lacking = |name| self.target.is_some_and(|target| !target.allows_extension(name));
            let rank = |&&name: &&&'static str| {
                (is_lacking(name), !name.starts_with("SPV_KHR"), !name.starts_with("SPV_EXT"))
            };
            self.extensions.extend(requires.extensions.iter().min_by_key(rank));
        }
    }

    #[inline]
    pub fn instruction(&mut self, instruction: &Instruction) -> Result<(), String> {
        self.require(instruction.name, &instruction.requires)
    }

    /// Meets the needs of a value of an enum, or of each bit of a mask.
    #[inline]
    pub fn enumerant(&mut self, kind: OperandKind, value: u32) -> Result<(), String> {
        let met = match kind {
            OperandKind::Decoration if value < u64::BITS => &mut self.met[0],
            OperandKind::StorageClass if value < u64::BITS => &mut self.met[1],
            _ => return self.new_enumerant(kind, value),
        };
        if std::mem::replace(met, *met | 1 << value) >> value & 1 == 1 {
            Ok(())
        } else {
            self.new_enumerant(kind, value)
        }
    }

    fn new_enumerant(&mut self, kind: OperandKind, value: u32) -> Result<(), String> {
        // This extension allows the basic group operations without any of their capabilities.
        if kind == OperandKind::GroupOperation
            && value <= GroupOperation::ExclusiveScan.0
            && self.extensions.contains(&"SPV_AMD_shader_ballot")
        {
            return Ok(());
        }
        let mut one =
            |value| kind.enumerant(value).map_or(Ok(()), |entry| self.require(entry.name, &entry.requires));
        match kind.category() {
            Category::BitEnum => spirl_ir::grammar::mask_bits(value).try_for_each(one),
            _ => one(value),
        }
    }

    #[inline]
    fn require(&mut self, what: &str, requires: &Requirements) -> Result<(), String> {
        let is_enabled = || requires.capabilities.first().is_none_or(|&capability| self.has(capability));
        if requires.last_version.is_none() && self.is_core(requires) && is_enabled() {
            Ok(())
        } else {
            self.meet(what, requires)
        }
    }

    fn meet(&mut self, what: &str, requires: &Requirements) -> Result<(), String> {
        let version = self.version;
        if let Some(last) = requires.last_version.filter(|&last| last < version) {
            return Err(format!("{what} exists only up to SPIR-V {last}, and the module is {version}"));
        }
        if !requires.capabilities.is_empty() {
            // A capability as old as `Shader` does not bring the extension that a newer enumerant needs.
            let is_old = |&capability| requirements(capability).is_some_and(|it| it.extensions.is_empty());
            if requires.capabilities.iter().all(is_old) {
                self.add_extension_for(requires);
            }
            self.any_capability(what, requires.capabilities)?;
        }
        // An extension of its capability can bring it to an earlier version too.
        let has_extension = |requires: &Requirements| !requires.extensions.is_empty();
        let comes_early =
            |&it: &Capability| requirements(it).is_some_and(|it| has_extension(it) && !self.is_core(it));
        if let Some(first) = requires.version.filter(|&first| first > version)
            && !has_extension(requires)
            && !requires.capabilities.iter().any(comes_early)
        {
            return Err(format!("{what} needs SPIR-V {first}, and the module is {version}"));
        }
        if !requires.capabilities.is_empty() {
            return Ok(());
        }
        self.add_extension_for(requires);
        Ok(())
    }

    /// Meets the need of `what` for one of these capabilities.
    pub fn any_capability(&mut self, what: &str, options: &'static [Capability]) -> Result<(), String> {
        if options.iter().any(|&capability| self.has(capability)) || self.choices.contains(&options) {
            return Ok(());
        }
        match (self.first_possible(options), options) {
            (Some(capability), [_]) => self.declare(capability),
            (Some(_), _) => self.choices.push(options),
            (None, _) => {
                let model = if self.is_shader { "shader" } else { "kernel" };
                let (capability, version) = (options[0], self.version);
                return Err(format!(
                    "{what} needs the {capability} capability, which a {model} of SPIR-V {version} can't have"
                ));
            }
        }
        Ok(())
    }

    fn first_possible(&self, options: &[Capability]) -> Option<Capability> {
        let mut possible = options.iter().copied().filter(|&capability| self.is_possible(capability));
        let allowed = self.target.and_then(|target| possible.clone().find(|&it| target.allows(it)));
        allowed.or_else(|| possible.next())
    }

    fn is_possible(&self, capability: Capability) -> bool {
        let other_model = if self.is_shader { Capability::Kernel } else { Capability::Shader };
        self.has(capability)
            || capability != other_model
                && requirements(capability).is_none_or(|requires| {
                    (requires.version.is_none() || self.is_core(requires) || !requires.extensions.is_empty())
                        && requires.capabilities.iter().all(|&implied| self.is_possible(implied))
                })
    }

    /// Refuses what the module's target lacks, once all needs are known.
    pub fn check_fit(&self, module: &Module) -> Result<(), Error> {
        super::fit::check(module, &self.declared, &self.extensions)
    }

    /// The module's `OpCapability` and `OpExtension` instructions.
    pub fn finish(&mut self) -> Section {
        for options in std::mem::take(&mut self.choices) {
            if !options.iter().any(|&capability| self.has(capability))
                && let Some(capability) = self.first_possible(options)
            {
                self.declare(capability);
            }
        }
        let mut section = Section::spare();
        self.declared.iter().for_each(|capability| section.push(Opcode::Capability, &[capability.0]));
        self.extensions.iter().for_each(|name| section.push_text(Opcode::Extension, &[], name));
        section
    }
}
