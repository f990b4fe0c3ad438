//! Which locations and components the inputs and outputs of a Vulkan shader take.

use std::ops::Range;

use super::Models;
use crate::spv::{Decoration, StorageClass};

/// A location has this many components of 32 bits.
pub const COMPONENTS: u32 = 4;

/// How many components a scalar or a vector takes. Narrow numbers take a whole one each.
pub const fn components(width: u32, lanes: u32) -> u32 {
    lanes.saturating_mul(if width == 64 { 2 } else { 1 })
}

/// How many locations a scalar or a vector takes.
pub const fn locations(width: u32, lanes: u32) -> u32 {
    components(width, lanes).div_ceil(COMPONENTS)
}

/// Why a scalar or a vector can't start at a component, and the VUID.
pub fn component_fault(component: u32, width: u32, lanes: u32) -> Option<(&'static str, &'static str)> {
    let overflows = component.saturating_add(components(width, lanes)) > COMPONENTS;
    match width {
        _ if component >= COMPONENTS => Some(("a location has components 0 to 3", "Component-04920")),
        64 if lanes > 2 => {
            Some(("a 64-bit vector of more than two takes whole locations", "Component-07703"))
        }
        64 if component % 2 == 1 => Some(("a 64-bit number starts at component 0 or 2", "Component-04923")),
        64 if overflows => Some(("it would run past component 3", "Component-04922")),
        _ if overflows => Some(("it would run past component 3", "Component-04921")),
        _ => None,
    }
}

/// Whether a variable's outermost array counts vertices, and so takes no locations.
pub fn is_arrayed(model: Models, class: StorageClass, has: impl Fn(Decoration) -> bool) -> bool {
    let is_input = class == StorageClass::Input;
    match model {
        Models::CONTROL => !has(Decoration::Patch),
        Models::EVALUATION => is_input && !has(Decoration::Patch),
        Models::GEOMETRY => is_input,
        Models::FRAGMENT => is_input && has(Decoration::PerVertexKHR),
        Models::MESH_NV | Models::MESH_EXT => !is_input && !has(Decoration::PerTaskNV),
        _ => false,
    }
}

/// The components that are taken in one interface, each by an owner.
#[derive(Clone, Debug, Default)]
pub struct Taken<T> {
    owners: Vec<Option<T>>,
}

impl<T: Copy> Taken<T> {
    /// No device has this many locations, and those beyond it are not tracked.
    pub const MAX_LOCATIONS: u32 = 4096;

    /// How many components it has room for.
    pub fn span(&self) -> usize {
        self.owners.len()
    }

    /// Takes components, counted from the start of `location`. A clash gives its location and component, and
    /// their owner.
    pub fn take(&mut self, location: u32, components: Range<u32>, owner: T) -> Result<(), (u32, u32, T)> {
        let at = |component: u32| {
            location
                .saturating_mul(COMPONENTS)
                .saturating_add(component)
                .min(Self::MAX_LOCATIONS * COMPONENTS)
        };
        let end = at(components.end);
        if self.owners.len() < end as usize {
            self.owners.resize((end as usize).next_multiple_of(64), None);
        }
        for slot in at(components.start)..end {
            if let Some(other) = self.owners[slot as usize].replace(owner) {
                return Err((slot / COMPONENTS, slot % COMPONENTS, other));
            }
        }
        Ok(())
    }
}
