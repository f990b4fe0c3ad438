//! What a device offers to kernels, and the chain of structures in which that is asked about and enabled.

use super::adapter::Adapter;
use crate::misuse;
use ash::prelude::VkResult;
use ash::vk;
use spirl_ir::Error;
use spirl_reflect::Requirement;
use spirl_spec::offer;
use spirl_spec::vulkan::{Offer, Source, Structure};
use std::collections::BTreeSet;
use std::ffi::{CString, c_void};

/// The extensions that serve compute kernels, without their `VK_`. Others would be of no use with buffers alone,
/// and some exclude one another.
const FOR_KERNELS: &str = "AMD_gcn_shader AMD_gpu_shader_half_float AMD_gpu_shader_int16 AMD_shader_ballot \
    AMD_shader_trinary_minmax ARM_shader_core_builtins EXT_robustness2 EXT_shader_64bit_indexing \
    EXT_shader_atomic_float EXT_shader_atomic_float2 EXT_shader_float8 EXT_shader_long_vector \
    EXT_shader_replicated_composites EXT_shader_subgroup_ballot EXT_shader_subgroup_partitioned \
    EXT_shader_subgroup_vote EXT_shader_uniform_buffer_unsized_array EXT_subgroup_size_control \
    GOOGLE_decorate_string GOOGLE_hlsl_functionality1 GOOGLE_user_type INTEL_shader_integer_functions2 \
    KHR_compute_shader_derivatives KHR_cooperative_matrix KHR_maintenance4 KHR_maintenance8 KHR_maintenance9 \
    KHR_robustness2 KHR_shader_bfloat16 KHR_shader_clock KHR_shader_expect_assume KHR_shader_float_controls2 KHR_shader_fma \
    KHR_shader_integer_dot_product KHR_shader_maximal_reconvergence KHR_shader_non_semantic_info \
    KHR_shader_quad_control KHR_shader_relaxed_extended_instruction KHR_shader_subgroup_rotate \
    KHR_shader_subgroup_uniform_control_flow KHR_shader_terminate_invocation KHR_shader_untyped_pointers \
    KHR_workgroup_memory_explicit_layout KHR_zero_initialize_workgroup_memory NV_compute_shader_derivatives \
    NV_cooperative_matrix NV_cooperative_matrix2 NV_cooperative_vector NV_raw_access_chains \
    NV_shader_atomic_float16_vector NV_shader_sm_builtins NV_shader_subgroup_partitioned";

/// Features, each with one that Vulkan wants enabled beside it.
const COMPANIONS: [(Offer, Offer); 3] = [
    (offer!("variablePointers"), offer!("variablePointersStorageBuffer")),
    (offer!("robustBufferAccess2"), offer!("robustBufferAccess")),
    // Without the second, the first forbids the scope Device to every kernel, even of the older model.
    (offer!("vulkanMemoryModel"), offer!("vulkanMemoryModelDeviceScope")),
];

fn serves_kernels(extension: Offer) -> bool {
    FOR_KERNELS.split(' ').any(|name| extension.name().strip_prefix("VK_") == Some(name))
}

/// The versions, extensions, features and properties that a device has for kernels. All are enabled, so that any
/// two kernels can share buffers.
#[derive(Clone)]
pub struct Offers {
    offered: BTreeSet<Offer>,
    /// A device that is layered on another API must be told that the program knows.
    is_layered: bool,
}

impl Offers {
    /// # Safety
    ///
    /// The handle is the instance's, and the device has Vulkan 1.`minor`, which is 1.2 or later.
    pub unsafe fn of(instance: &ash::Instance, handle: vk::PhysicalDevice, minor: u32) -> VkResult<Self> {
        // SAFETY: as the caller promises.
        let listed = unsafe { instance.enumerate_device_extension_properties(handle) }?;
        let listed: BTreeSet<_> =
            listed.iter().filter_map(|it| it.extension_name_as_c_str().ok()?.to_str().ok()).collect();
        let may_have = |offer: &Offer| match offer.source() {
            Source::Version(since) => u32::from(since) <= minor,
            Source::Extension => listed.contains(offer.name()) && serves_kernels(*offer),
            Source::Feature(..) | Source::Property(..) => true,
        };
        let is_layered = listed.contains("VK_KHR_portability_subset");
        let mut offers = Self { offered: Offer::all().filter(may_have).collect(), is_layered };
        offers.settle();
        let mut features = Chain::new(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2);
        let mut properties = Chain::new(vk::StructureType::PHYSICAL_DEVICE_PROPERTIES_2);
        for offer in &offers.offered {
            match offer.source() {
                Source::Feature(structure, _) => _ = features.words(structure),
                Source::Property(structure, ..) => _ = properties.words(structure),
                Source::Version(_) | Source::Extension => {}
            }
        }
        // SAFETY: `settle` has left only structures that the device knows.
        unsafe {
            (instance.fp_v1_1().get_physical_device_features2)(handle, features.head().cast());
            (instance.fp_v1_1().get_physical_device_properties2)(handle, properties.head().cast());
        }
        offers.offered.retain(|offer| match offer.source() {
            Source::Feature(structure, word) => features.words(structure)[usize::from(word)] != 0,
            Source::Property(structure, word, bit) => {
                properties.words(structure)[usize::from(word)] & bit != 0
            }
            Source::Version(_) | Source::Extension => true,
        });
        offers.settle();
        Ok(offers)
    }

    pub fn has(&self, offer: Offer) -> bool {
        self.offered.contains(&offer)
    }

    pub fn has_named(&self, name: &str) -> bool {
        Offer::named(name).is_some_and(|offer| self.has(offer))
    }

    /// Takes one away, with all that stands on it.
    pub fn hide(&mut self, name: &str) -> Result<(), Error> {
        let unknown = || {
            misuse(format!(
                "spirl knows no version, extension, feature or property of Vulkan called `{name}`"
            ))
            .suggesting(name, Offer::all().map(Offer::short_name))
        };
        let hidden = Offer::named(name).ok_or_else(unknown)?;
        if matches!(hidden.source(), Source::Version(..=2)) {
            return Err(misuse(format!("`{name}` can't be hidden, since kernels need Vulkan 1.2")));
        }
        self.offered.retain(|offer| match (offer.source(), hidden.source()) {
            (Source::Version(minor), Source::Version(first)) => minor < first,
            _ => offer.short_name() != hidden.short_name(),
        });
        self.settle();
        Ok(())
    }

    /// Drops what stands on something that is missing.
    fn settle(&mut self) {
        while let gone @ [_, ..] =
            &*self.offered.iter().copied().filter(|&offer| !self.can_have(offer)).collect::<Vec<_>>()
        {
            self.offered.retain(|offer| !gone.contains(offer));
        }
    }

    fn can_have(&self, offer: Offer) -> bool {
        let is_core = |minor| self.offered.iter().any(|it| it.source() == Source::Version(minor));
        match offer.source() {
            Source::Version(_) => true,
            Source::Extension => offer.dependencies().all(|other| self.has(other)),
            source @ (Source::Feature(structure, _) | Source::Property(structure, ..)) => {
                (structure.since.is_some_and(is_core)
                    || structure.extensions.iter().flatten().any(|&it| self.has(it)))
                    && COMPANIONS.iter().all(|&(one, other)| one.source() != source || self.has(other))
            }
        }
    }

    /// The extensions and the features to open the device with.
    pub fn to_enable(&self) -> (Vec<CString>, Chain) {
        let mut extensions =
            Vec::from_iter(self.is_layered.then(|| ash::khr::portability_subset::NAME.into()));
        let mut features = Chain::new(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2);
        for offer in &self.offered {
            match offer.source() {
                Source::Extension => extensions.extend(CString::new(offer.name())),
                Source::Feature(structure, word) => features.words(structure)[usize::from(word)] = vk::TRUE,
                Source::Version(_) | Source::Property(..) => {}
            }
        }
        (extensions, features)
    }
}

/// Names all that the device lacks of what a kernel needs.
pub fn check(adapter: &Adapter, requirements: &[Requirement]) -> Result<(), Error> {
    let is_unmet = |it: &&Requirement| !it.any_of.iter().any(|name| adapter.offers.has_named(name));
    let error = |Requirement { reason, any_of, .. }: &Requirement| {
        let mut names: Vec<_> = any_of
            .iter()
            .filter_map(|name| Some(format!("`{}`", Offer::named(name)?.short_name())))
            .collect();
        names.dedup();
        match names.is_empty() {
            true => crate::unsupported(format!("spirl knows no feature of Vulkan that allows {reason}")),
            false => adapter.lacks(&names.join(" or "), reason),
        }
    };
    // The last are the most exact: they come from the code, and the first from its capabilities.
    let unmet = requirements.iter().rev().filter(is_unmet).map(error);
    unmet.reduce(|first, other| first.with_note(other.message())).map_or(Ok(()), Err)
}

/// The layout that all structures of features and properties share, with room for the longest.
#[repr(C, align(8))]
struct Link {
    s_type: i32,
    next: *mut c_void,
    words: [u32; 256],
}

/// Structures chained behind a `VkPhysicalDeviceFeatures2` or a `VkPhysicalDeviceProperties2`.
pub struct Chain(Vec<Link>);

impl Chain {
    fn new(head: vk::StructureType) -> Self {
        Self(vec![Self::link(head.as_raw())])
    }

    fn link(s_type: i32) -> Link {
        Link { s_type, next: std::ptr::null_mut(), words: [0; 256] }
    }

    /// The members of a structure, which is added if it is new.
    fn words(&mut self, structure: Structure) -> &mut [u32] {
        let at = self.0.iter().position(|link| link.s_type == structure.s_type).unwrap_or_else(|| {
            self.0.push(Self::link(structure.s_type));
            self.0.len() - 1
        });
        &mut self.0[at].words
    }

    /// The first structure. The pointer is good until the chain is used again.
    pub fn head(&mut self) -> *mut c_void {
        let first = self.0.as_mut_ptr();
        for at in 1..self.0.len() {
            // SAFETY: both links are inside the vector.
            unsafe { (*first.add(at - 1)).next = first.add(at).cast() };
        }
        first.cast()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extensions_for_kernels_are_in_the_table_with_all_that_they_need() {
        for name in FOR_KERNELS.split(' ') {
            let extension = Offer::named(&format!("VK_{name}")).expect(name);
            assert!(extension.dependencies().all(serves_kernels), "{name}");
        }
    }

    #[test]
    fn a_device_that_can_check_the_bounds_of_matrix_accesses_is_told_to() {
        let mut offers = Offers { offered: Offer::all().collect(), is_layered: false };
        offers.settle();
        let (_, features) = offers.to_enable();
        for structure in [
            vk::StructureType::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
            vk::StructureType::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV,
        ] {
            // Its members are `cooperativeMatrix` and `cooperativeMatrixRobustBufferAccess`.
            let link = features.0.iter().find(|link| link.s_type == structure.as_raw()).unwrap();
            assert_eq!(link.words[..3], [vk::TRUE, vk::TRUE, 0]);
        }
    }
}
