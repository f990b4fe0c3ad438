//! The sizes of a run, and the ids and built-ins that they give each invocation.

use super::lanes::low_bits;
use spirl_ir::spv::BuiltIn;

/// The sizes of a run.
#[derive(Clone, Copy)]
pub struct Grid {
    pub groups: [u32; 3],
    pub workgroup: [u32; 3],
    pub subgroup: usize,
}

impl Grid {
    pub fn lanes(&self) -> usize {
        self.workgroup.iter().product::<u32>() as usize
    }

    pub fn local_id(&self, lane: usize) -> [u32; 3] {
        coordinates(lane as u32, self.workgroup)
    }

    pub fn group_id(&self, group: u32) -> [u32; 3] {
        // A launch of no workgroups is translated too.
        coordinates(group, self.groups.map(|count| count.max(1)))
    }

    /// The numbers of a built-in, if the machine has it. Those that it does not need are 0.
    pub fn built_in(&self, kind: BuiltIn, group: u32, lane: usize) -> Option<[u32; 4]> {
        let vector = |[x, y, z]: [u32; 3]| [x, y, z, 0];
        let scalar = |value: usize| [value as u32, 0, 0, 0];
        let mask =
            |bits: u128| std::array::from_fn(|word| ((bits & low_bits(self.subgroup)) >> (32 * word)) as u32);
        let id = lane % self.subgroup;
        Some(match kind {
            BuiltIn::NumWorkgroups => vector(self.groups),
            BuiltIn::WorkgroupSize => vector(self.workgroup),
            BuiltIn::WorkgroupId => vector(self.group_id(group)),
            BuiltIn::LocalInvocationId => vector(self.local_id(lane)),
            BuiltIn::GlobalInvocationId => {
                let (group, local) = (self.group_id(group), self.local_id(lane));
                vector(
                    [0, 1, 2]
                        .map(|axis| group[axis].wrapping_mul(self.workgroup[axis]).wrapping_add(local[axis])),
                )
            }
            BuiltIn::LocalInvocationIndex => scalar(lane),
            BuiltIn::SubgroupSize => scalar(self.subgroup),
            BuiltIn::NumSubgroups => scalar(self.lanes().div_ceil(self.subgroup)),
            BuiltIn::SubgroupId => scalar(lane / self.subgroup),
            BuiltIn::SubgroupLocalInvocationId => scalar(id),
            BuiltIn::SubgroupEqMask => mask(1 << id),
            BuiltIn::SubgroupLtMask => mask(low_bits(id)),
            BuiltIn::SubgroupLeMask => mask(low_bits(id + 1)),
            BuiltIn::SubgroupGtMask => mask(!low_bits(id + 1)),
            BuiltIn::SubgroupGeMask => mask(!low_bits(id)),
            BuiltIn::DeviceIndex => scalar(0),
            _ => return None,
        })
    }
}

fn coordinates(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}
