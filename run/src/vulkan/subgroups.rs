//! Holds a pipeline to one size of subgroup. From SPIR-V 1.6 on, a driver may otherwise choose any that it has.

use super::adapter::Adapter;
use crate::interface::Plan;
use crate::{beyond_limit, misuse, unsupported};
use ash::vk;
use spirl_ir::Error;
use spirl_ir::spv::{Capability, Version};
use spirl_spec::offer;

/// The sizes that a device's subgroups can have.
#[derive(Clone, Copy, Debug)]
pub struct Subgroups {
    /// That of a kernel before SPIR-V 1.6 which requires none.
    pub usual: u32,
    least: u32,
    most: u32,
    can_require: bool,
    can_fill: bool,
    /// How many a workgroup may have, if their size is required.
    per_workgroup: u32,
}

/// What a kernel has to do with subgroups.
#[derive(Clone, Copy)]
struct Usage {
    sees_subgroups: bool,
    has_matrices: bool,
    may_vary: bool,
    width: u32,
    invocations: u64,
}

/// What a pipeline asks of the driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    pub size: Option<u32>,
    pub is_full: bool,
}

impl Subgroups {
    /// `sizes` is all zeros on a device that can't control them.
    pub fn new(usual: u32, sizes: &vk::PhysicalDeviceSubgroupSizeControlProperties) -> Self {
        let or_usual = |size| if size == 0 { usual } else { size };
        Self {
            usual,
            least: or_usual(sizes.min_subgroup_size),
            most: or_usual(sizes.max_subgroup_size),
            can_require: sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE),
            can_fill: true,
            per_workgroup: sizes.max_compute_workgroup_subgroups,
        }
    }

    /// Those of an adapter, as far as its features go.
    fn of(adapter: &Adapter) -> Self {
        Self {
            can_require: adapter.subgroups.can_require && adapter.offers.has(offer!("subgroupSizeControl")),
            can_fill: adapter.offers.has(offer!("computeFullSubgroups")),
            ..adapter.subgroups
        }
    }

    fn sizes(self) -> Vec<u32> {
        let powers = (self.least.ilog2()..=self.most.ilog2()).map(|power| 1 << power);
        if self.can_require { powers.collect() } else { vec![self.usual] }
    }

    fn demand(self, size: u32, usage: Usage) -> Result<Demand, Error> {
        // Other kernels can't tell, and the driver knows best what is fast.
        if !usage.sees_subgroups {
            return Ok(Demand::default());
        }
        let divides = usage.width.is_multiple_of(size);
        if usage.has_matrices && !divides {
            let width = usage.width;
            return Err(misuse(format!(
                "cooperative matrices need whole subgroups of {size}, and the workgroup is {width} wide"
            )));
        }
        if usage.has_matrices && !self.can_fill && !usage.may_vary {
            return Err(unsupported("cooperative matrices before SPIR-V 1.6 need `computeFullSubgroups`"));
        }
        let is_full = self.can_fill && divides;
        let (count, limit) = (usage.invocations.div_ceil(size.into()), self.per_workgroup);
        // Unless it is required, even the usual size may be met by smaller subgroups with lanes that never start.
        let must_trust = !self.can_require || count > limit.into();
        if self.least == self.most || must_trust && size == self.usual && !usage.may_vary {
            return Ok(Demand { size: None, is_full });
        }
        if !self.can_require {
            return Err(unsupported(format!(
                "the kernel uses subgroups, and without `subgroupSizeControl` their size may be any from {} to {}",
                self.least, self.most
            ))
            .with_help("compile it for vulkan1.2, where the size is fixed"));
        }
        if count > limit.into() {
            let message =
                format!("a workgroup has {count} subgroups of {size}, and the device allows {limit}");
            return Err(beyond_limit(message));
        }
        Ok(Demand { size: Some(size), is_full })
    }
}

/// The sizes that kernels can be held to.
pub fn sizes(adapter: &Adapter) -> Vec<u32> {
    Subgroups::of(adapter).sizes()
}

/// What gives a kernel subgroups of `size`, which is one of [`sizes`].
pub fn demand(adapter: &Adapter, size: u32, plan: &Plan) -> Result<Demand, Error> {
    let binary = &plan.kernel.module;
    let has_any = |wanted: &[Capability]| {
        binary.capabilities().iter().any(|it| wanted.iter().any(|&one| it.implies(one)))
    };
    let has_matrices = has_any(&[Capability::CooperativeMatrixKHR, Capability::CooperativeMatrixNV]);
    let usage = Usage {
        sees_subgroups: has_matrices
            || has_any(&[
                Capability::GroupNonUniform,
                Capability::SubgroupBallotKHR,
                Capability::SubgroupVoteKHR,
                Capability::Groups,
            ]),
        has_matrices,
        may_vary: binary.version() >= Version::V1_6,
        width: plan.workgroup_size[0],
        invocations: plan.invocations(),
    };
    Subgroups::of(adapter).demand(size, usage)
}

#[cfg(test)]
mod tests {
    use super::*;
    use spirl_ir::ErrorKind;

    /// As Intel's are. Lavapipe has one size, so no run shows these choices.
    const VARYING: Subgroups =
        Subgroups { usual: 32, least: 8, most: 32, can_require: true, can_fill: true, per_workgroup: 64 };
    const REDUCTION: Usage =
        Usage { sees_subgroups: true, has_matrices: false, may_vary: true, width: 64, invocations: 64 };

    #[test]
    fn a_size_is_required_wherever_the_driver_could_choose_another() {
        let size = |wanted, usage| VARYING.demand(wanted, usage).unwrap().size;
        assert_eq!(size(32, REDUCTION), Some(32));
        assert_eq!(size(32, Usage { may_vary: false, width: 8, ..REDUCTION }), Some(32));
        assert_eq!(size(32, Usage { may_vary: false, invocations: 4096, ..REDUCTION }), None);
        assert_eq!(size(16, Usage { may_vary: false, ..REDUCTION }), Some(16));
        assert_eq!(size(16, Usage { sees_subgroups: false, ..REDUCTION }), None);
        assert_eq!(VARYING.sizes(), [8, 16, 32]);
    }

    #[test]
    fn subgroups_are_full_only_where_their_size_divides_the_width() {
        let is_full = |size| VARYING.demand(size, Usage { width: 16, ..REDUCTION }).unwrap().is_full;
        assert_eq!([8, 16, 32].map(is_full), [true, true, false]);
    }

    #[test]
    fn a_size_that_cannot_be_promised_is_refused() {
        let helpless = Subgroups { can_require: false, ..VARYING };
        assert_eq!(helpless.sizes(), [32]);
        assert_eq!(helpless.demand(32, Usage { may_vary: false, ..REDUCTION }).unwrap().size, None);
        assert_eq!(helpless.demand(32, REDUCTION).unwrap_err().kind(), ErrorKind::Unsupported);
        let large = Usage { invocations: 1024, ..REDUCTION };
        assert_eq!(VARYING.demand(8, large).unwrap_err().kind(), ErrorKind::Limit);
    }
}
