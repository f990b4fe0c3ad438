//! Describes a Vulkan device as a target for compute kernels.

use super::adapter::Adapter;
use spirl_ir::spv::Capability;
use spirl_ir::{Env, Target};
use spirl_spec::offer;
use spirl_spec::vulkan::{Offer, spirv_extensions};

pub fn describe(adapter: &Adapter) -> Target {
    let has = |offer| adapter.offers.has(offer);
    let versions = [(offer!("VK_VERSION_1_4"), Env::VULKAN_1_4), (offer!("VK_VERSION_1_3"), Env::VULKAN_1_3)];
    let mut target =
        Target::new(versions.into_iter().find(|it| has(it.0)).map_or(Env::VULKAN_1_2, |it| it.1));
    let capabilities = Capability::KIND.enumerants().iter().map(|it| Capability(it.value));
    target.capabilities = Some(capabilities.filter(|&it| Offer::for_capability(it).any(has)).collect());
    let extensions = spirv_extensions().filter(|name| Offer::for_extension(name).any(has));
    target.extensions = Some(extensions.map(str::to_owned).collect());

    let limits = &adapter.properties.limits;
    target.limits.push_constant_bytes = Some(limits.max_push_constants_size);
    target.limits.workgroup_bytes = Some(limits.max_compute_shared_memory_size);
    target.limits.workgroup_size = Some(limits.max_compute_work_group_size);
    target.limits.workgroup_invocations = Some(limits.max_compute_work_group_invocations);
    let preserves =
        |width: &u32| adapter.offers.has_named(&format!("shaderSignedZeroInfNanPreserveFloat{width}"));
    target.exact_float_widths = [16, 32, 64].into_iter().filter(preserves).collect();
    target.has_signed_remainder = has(offer!("maintenance8"));
    target
}
