//! Decides which features and extensions to enable for a binary, or names what the device lacks.

use super::adapter::Adapter;
use super::features::Feature;
use super::requirements as table;
use crate::unsupported;
use spirl_ir::Error;
use spirl_ir::binary::{Header, instructions};
use spirl_ir::grammar::decode_string;
use spirl_ir::spv::{Capability, Opcode, Version};
use std::collections::BTreeSet;
use std::ffi::CStr;

/// What to make a logical device with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Enabled {
    pub features: BTreeSet<Feature>,
    pub extensions: BTreeSet<&'static CStr>,
}

impl Enabled {
    /// What `words` need, with `capabilities` more.
    pub fn for_binary(adapter: &Adapter, words: &[u32], capabilities: &[Capability]) -> Result<Self, Error> {
        let version = Header::parse(words)?.version;
        let newest = if adapter.has_version(3) { Version::V1_6 } else { Version::V1_5 };
        if version > newest {
            let name = &adapter.name;
            return Err(unsupported(format!(
                "the kernel is SPIR-V {version}, and {name} takes up to {newest}"
            )));
        }
        let mut enabled = Self::default();
        for &capability in capabilities {
            enabled.add_capability(adapter, capability)?;
        }
        for instruction in instructions(words) {
            let instruction = instruction?;
            match (instruction.opcode, instruction.operands) {
                (Opcode::Capability, &[number]) => enabled.add_capability(adapter, Capability(number))?,
                (Opcode::Extension, name) => {
                    enabled.add_extension(adapter, &decode_string(name).unwrap_or_default().0)?
                }
                _ => break,
            }
        }
        enabled.extensions.extend(enabled.features.iter().filter_map(|feature| feature.structure.extension));
        for (dependent, other) in table::DEPENDENCIES {
            if enabled.extensions.contains(dependent) {
                enabled.extensions.insert(other);
            }
        }
        // A device that is layered on another API must be told that the program knows.
        enabled
            .extensions
            .extend(Some(ash::khr::portability_subset::NAME).filter(|name| adapter.has_extension(name)));
        Ok(enabled)
    }

    pub fn add_capability(&mut self, adapter: &Adapter, capability: Capability) -> Result<(), Error> {
        let rows = |table: &'static [(Capability, Feature)]| {
            table.iter().filter(move |row| row.0 == capability).map(|row| row.1)
        };
        let offered = |feature: &Feature| adapter.features.contains(feature);
        let lacks = |what: String| Err(adapter.lacks(&what, &format!("the capability {capability}")));
        if let Some(first) = rows(table::FEATURES).next() {
            if !rows(table::FEATURES).any(|feature| offered(&feature)) {
                return lacks(format!("the feature `{}`", first.name));
            }
        } else if let Some((_, class)) = table::SUBGROUP_OPERATIONS.iter().find(|row| row.0 == capability) {
            if !adapter.subgroup_operations.contains(*class) {
                return lacks(format!("{class:?} subgroup operations in compute shaders"));
            }
        } else if let Some(widths) = adapter.float_control(capability) {
            if !widths.contains(&true) {
                return lacks(format!("the property `shader{capability}Float32`"));
            }
        } else if !table::CORE.contains(&capability) && !table::BY_EXTENSION.contains(&capability) {
            return Err(unsupported(format!(
                "spirl knows no Vulkan feature that gives kernels the capability {capability}"
            )));
        }
        self.features.extend(rows(table::FEATURES).chain(rows(table::COMPANIONS)).filter(offered));
        Ok(())
    }

    pub fn add_extension(&mut self, adapter: &Adapter, name: &str) -> Result<(), Error> {
        if let Some((_, feature)) = table::EXTENSION_FEATURES.iter().find(|row| row.0 == name) {
            if !adapter.features.contains(feature) {
                return Err(adapter.lacks(&format!("the feature `{}`", feature.name), name));
            }
            self.features.insert(*feature);
        }
        if let Some((_, extension)) = table::EXTENSIONS.iter().find(|row| row.0 == name) {
            if !adapter.has_extension(extension) {
                return Err(adapter.lacks(&extension.to_string_lossy(), name));
            }
            self.extensions.insert(extension);
        }
        Ok(())
    }
}
