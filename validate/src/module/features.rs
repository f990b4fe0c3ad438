//! Capabilities, extensions and versions: what a module declares, and whether that covers what it uses.

use std::collections::HashSet;

use spirl_spec::grammar::{self, Category, OperandKind, Requirements, mask_bits};
use spirl_spec::spv::{BuiltIn, GroupOperation};

use crate::prelude::*;

/// Every capability that the grammar knows is below this.
const CAPABILITIES: usize = 8192;

pub(super) struct Features {
    capabilities: [u64; CAPABILITIES / 64],
    extensions: HashSet<String>,

    /// Each operand that is an enumerant or a mask, after the position of its instruction.
    pub enumerants: Vec<(u32, OperandKind, u32)>,
}

impl Default for Features {
    fn default() -> Self {
        Self { capabilities: [0; CAPABILITIES / 64], extensions: HashSet::new(), enumerants: Vec::new() }
    }
}

impl Features {
    pub fn add_capability(&mut self, capability: Capability) {
        if let Some((entry, bits)) =
            capability.enumerant().zip(self.capabilities.get_mut(capability.0 as usize / 64))
        {
            *bits |= 1 << (capability.0 % 64);
            entry.requires.capabilities.iter().for_each(|&implied| self.add_capability(implied));
        }
    }

    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        let bits = self.capabilities.get(capability.0 as usize / 64);
        bits.is_some_and(|bits| bits >> (capability.0 % 64) & 1 != 0)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name)
    }

    pub fn add_extension(&mut self, name: String) {
        self.extensions.insert(name);
    }

    pub fn has_unknown_extension(&self) -> bool {
        let enumerants = OperandKind::all().flat_map(OperandKind::enumerants).map(|entry| &entry.requires);
        let all = enumerants.chain(grammar::instructions().iter().map(|entry| &entry.requires));
        let known: HashSet<_> =
            all.flat_map(|it| it.extensions).copied().chain(["SPV_KHR_non_semantic_info"]).collect();
        self.extensions.iter().any(|name| !known.contains(name.as_str()))
    }
}

impl Module<'_> {
    /// Checks that the module declares what its instructions and their enumerants need.
    pub fn check_features(&self) {
        // Reporting an opcode once is enough, and most are met early.
        let mut seen = [0u64; 1 << 10];
        for inst in self.insts() {
            let (bits, bit) = (&mut seen[usize::from(inst.op.0 / 64)], 1 << (inst.op.0 % 64));
            if *bits & bit == 0 {
                *bits |= bit;
                self.judge(inst, self.opcode_is_enabled(inst));
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        for &(position, kind, word) in &self.features.enumerants {
            let inst = self.at(position);
            if kind.category() == Category::ValueEnum {
                if kind == OperandKind::Capability || seen.insert((kind, word)) {
                    self.judge(inst, self.enumerant_is_enabled(kind, word));
                }
            } else {
                for bit in mask_bits(word).filter(|&bit| seen.insert((kind, bit))) {
                    self.judge(inst, self.enumerant_is_enabled(kind, bit));
                }
            }
        }
    }

    fn opcode_is_enabled(&self, inst: &Inst) -> Verdict {
        let Some(entry) = grammar::instruction(inst.op) else { return Ok(()) };
        ensure!(
            !is!(inst, ImageSparseSampleProjImplicitLod ImageSparseSampleProjExplicitLod
            ImageSparseSampleProjDrefImplicitLod ImageSparseSampleProjDrefExplicitLod),
            "{} is reserved",
            inst.op
        );
        if entry.name.ends_with("NonUniformAMD") && self.has_extension("SPV_AMD_shader_ballot") {
            return Ok(());
        }
        self.has_capability_for(&entry.name, &entry.requires)?;
        // A capability has a version and extensions of its own.
        let stands_alone = entry.requires.capabilities.is_empty() || is!(inst, TerminateInvocation);
        if stands_alone || entry.requires.last_version.is_some() {
            self.has_version_for(&entry.name, &entry.requires)?;
        }
        Ok(())
    }

    fn enumerant_is_enabled(&self, kind: OperandKind, value: u32) -> Verdict {
        let Some(entry) = kind.enumerant(value) else { return Ok(()) };
        let what = format!("the {kind} {}", entry.name);
        match kind {
            // A block of built-ins has these members, used or not.
            OperandKind::BuiltIn
                if matches!(BuiltIn(value), any!(BuiltIn: PointSize ClipDistance CullDistance)) =>
            {
                return Ok(());
            }
            OperandKind::GroupOperation
                if value <= GroupOperation::ExclusiveScan.0
                    && self.has_extension("SPV_AMD_shader_ballot") =>
            {
                return Ok(());
            }
            OperandKind::Decoration
                if Decoration(value) == Decoration::FPRoundingMode && self.is_vulkan() =>
            {
                ensure!(self.stores_16_bits(), ["2.16.2"] "in Vulkan, {what} needs a capability for 16-bit storage");
            }
            OperandKind::Capability => {}
            _ => self.has_capability_for(&what, &entry.requires)?,
        }
        self.has_version_for(&what, &entry.requires)
    }

    pub fn has_capability_for(&self, what: &dyn std::fmt::Display, requires: &Requirements) -> Verdict {
        let Some(first) = requires.capabilities.first() else { return Ok(()) };
        ensure!(requires.capabilities.iter().any(|&capability| self.has(capability)), ["2.16.1"]
            "{what} needs the capability {}", one_of(requires.capabilities); "add `OpCapability {first}`");
        Ok(())
    }

    fn has_version_for(&self, what: &dyn std::fmt::Display, requires: &Requirements) -> Verdict {
        let version = self.version;
        if let Some(last) = requires.last_version {
            ensure!(version <= last, "{what} ends with SPIR-V {last}, and the module is {version}");
        }
        if requires.version.is_some_and(|first| first <= version) {
            return Ok(());
        }
        match (requires.extensions, requires.version) {
            ([], Some(first)) => Err(fault!("{what} needs SPIR-V {first}, and the module is {version}")),
            ([], None) => Ok(()),
            (all @ [first, ..], _) => {
                ensure!(all.iter().any(|name| self.has_extension(name)), [*first]
                    "in SPIR-V {version}, {what} needs the extension {}", one_of(all); "add `OpExtension \"{first}\"`");
                Ok(())
            }
        }
    }
}
