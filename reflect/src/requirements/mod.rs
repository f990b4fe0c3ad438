//! What a Vulkan device must offer for a module, in Vulkan's own names.
//!
//! A capability is met by any of several features. Which of them the code needs is found from the code.

mod declarations;
mod ops;

use super::Requirement;
use spirl_ir::analysis::Reach;
use spirl_ir::layout::{Judge, Sizes};
use spirl_ir::spv::Version;
use spirl_ir::{Api, Module};
use spirl_spec::offer;
use spirl_spec::vulkan::{Offer, Source};

struct Needs {
    /// The minor version of Vulkan that the module's version of SPIR-V presumes.
    minor: u8,
    found: Vec<Requirement>,
    reasons: rustc_hash::FxHashSet<String>,
}

impl Needs {
    fn add(&mut self, reason: impl ToString, any_of: impl IntoIterator<Item = Offer, IntoIter: Clone>) {
        let any_of = any_of.into_iter();
        let is_given = |offer: Offer| matches!(offer.source(), Source::Version(minor) if minor <= self.minor);
        if any_of.clone().any(is_given) {
            return;
        }
        let requirement =
            Requirement { reason: reason.to_string(), any_of: any_of.map(Offer::name).collect() };
        if self.reasons.insert(requirement.reason.clone()) || !self.found.contains(&requirement) {
            self.found.push(requirement);
        }
    }

    /// Adds what no other reason has asked for.
    fn add_new(&mut self, reason: impl ToString, any_of: impl Iterator<Item = Offer> + Clone) {
        if !self.found.iter().any(|known| any_of.clone().map(Offer::name).eq(known.any_of.iter().copied())) {
            self.add(reason, any_of);
        }
    }
}

/// The module must list all its capabilities and extensions.
pub(super) fn requirements<'a>(module: &'a Module, reach: &Reach, sizes: &mut Sizes<'a>) -> Vec<Requirement> {
    if module.is_kernel() || module.env.api() == Api::OpenGl {
        return Vec::new();
    }
    let (minor, any_of): (u8, &[_]) = match module.version() {
        Version::V1_0 => (0, &[offer!("VK_VERSION_1_0")]),
        Version::V1_1 | Version::V1_2 | Version::V1_3 => (1, &[offer!("VK_VERSION_1_1")]),
        Version::V1_4 => (1, &[offer!("VK_VERSION_1_2"), offer!("VK_KHR_spirv_1_4")]),
        Version::V1_5 => (2, &[offer!("VK_VERSION_1_2")]),
        _ => (3, &[offer!("VK_VERSION_1_3")]),
    };
    let any_of = any_of.iter().map(|offer| offer.name()).collect();
    let version = Requirement { reason: format!("SPIR-V {}", module.version()), any_of };
    let (cx, mut needs) = (&module.cx, Needs { minor, found: vec![version], reasons: Default::default() });
    for &capability in module.capabilities() {
        needs.add(capability, Offer::for_capability(capability));
    }
    for name in module.extensions() {
        needs.add(name, Offer::for_extension(name));
    }
    declarations::of_layouts(cx, &mut Judge::new(cx, sizes), &mut needs);
    declarations::of_narrow_storage(cx, &mut needs);
    declarations::of_entry_points(module, reach, &mut needs);
    declarations::of_variables(cx, &mut needs);
    ops::of_ops(module, &mut needs);
    needs.found
}
