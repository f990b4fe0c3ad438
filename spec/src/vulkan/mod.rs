//! What a Vulkan device can offer, and which of it gives each capability and extension of SPIR-V.
//!
//! The facts are those of `vk.xml`. The table holds no pointers, so a process starts without relocating it.

/// A [`Names`] of these literals.
macro_rules! names {
    ($($name:literal,)*) => {
        Names { text: concat!($($name),*), ends: &super::running_sums([$($name.len()),*]) }
    };
}

/// The names and sources of the offers. Their numbers are there for the reader.
macro_rules! offers {
    ($($number:literal $name:literal $source:expr,)*) => {
        pub(super) const NAMES: Names = names![$($name,)*];
        pub(super) const SOURCES: &[Source] = &[$($source),*];
    };
}

#[rustfmt::skip]
mod table;

use crate::spv::Capability;
use std::fmt;

/// A version, an extension, a feature or a property of Vulkan.
///
/// ```
/// use spirl_spec::{spv::Capability, vulkan::Offer};
///
/// let ways: Vec<_> = Offer::for_capability(Capability::Int64).map(Offer::name).collect();
/// assert_eq!(ways, ["VkPhysicalDeviceFeatures::shaderInt64"]);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Offer(u16);

/// The [`Offer`] of a name. One that the table lacks stops the build.
#[doc(hidden)]
#[macro_export]
macro_rules! offer {
    ($name:literal) => {
        const { $crate::vulkan::Offer::named($name).expect("the table of Vulkan has no such name") }
    };
}

/// How a driver tells that it has an [`Offer`]. The features of two names have one source if one was promoted
/// from the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// It is of Vulkan 1.x or later.
    Version(u8),
    /// It lists the extension.
    Extension,
    /// A word of a structure of features is true. Words count from the one after `pNext`.
    Feature(Structure, u8),
    /// A word of a structure of properties has this bit.
    Property(Structure, u8, u32),
}

/// A `VkPhysicalDevice…` structure of features or properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Structure {
    /// Its `VkStructureType`.
    pub s_type: i32,
    /// The minor version of Vulkan from which every device knows it.
    pub since: Option<u8>,
    /// The extensions with either of which other devices do.
    pub extensions: [Option<Offer>; 2],
}

impl Offer {
    /// All that the table has.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..table::SOURCES.len() as u16).map(Self)
    }

    /// The offer of this name or [short name](Self::short_name). Of several it is the first, which is Vulkan's
    /// own where an extension has the same.
    pub const fn named(name: &str) -> Option<Self> {
        let mut number = 0;
        while number < table::SOURCES.len() {
            let whole = table::NAMES.get(number).as_bytes();
            if let Some(start) = whole.len().checked_sub(name.len())
                && (start == 0 || matches!(whole[start - 1], b':' | b' '))
                && are_equal(whole.split_at(start).1, name.as_bytes())
            {
                return Some(Self(number as u16));
            }
            number += 1;
        }
        None
    }

    /// Each of these gives a capability. There are none if Vulkan does not have it.
    pub fn for_capability(capability: Capability) -> impl Iterator<Item = Self> + Clone {
        table::CAPABILITIES.iter().filter(move |row| row.0 == capability).map(|row| row.1)
    }

    /// Each of these gives an extension of SPIR-V. There are none if Vulkan does not have it.
    pub fn for_extension(name: &str) -> impl Iterator<Item = Self> + Clone {
        let number = spirv_extensions().position(|it| it == name);
        table::EXTENSIONS.iter().filter(move |row| Some(row.0.into()) == number).map(|row| row.1)
    }

    /// Its name in full, such as `VK_VERSION_1_3` or `VkPhysicalDeviceFeatures::shaderInt64`.
    pub fn name(self) -> &'static str {
        table::NAMES.get(self.0.into())
    }

    /// The last word of its name, such as `shaderInt64`.
    pub fn short_name(self) -> &'static str {
        self.name().rsplit([':', ' ']).next().unwrap_or_default()
    }

    /// How a driver tells that it has it.
    pub fn source(self) -> Source {
        table::SOURCES[usize::from(self.0)]
    }

    /// The extensions that must be enabled with this one, on a device of Vulkan 1.2.
    pub fn dependencies(self) -> impl Iterator<Item = Self> {
        table::DEPENDENCIES.iter().filter(move |row| row.0 == self).map(|row| row.1)
    }
}

impl fmt::Debug for Offer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The extensions of SPIR-V that some Vulkan device takes.
pub fn spirv_extensions() -> impl Iterator<Item = &'static str> {
    (0..table::EXTENSION_NAMES.ends.len()).map(|number| table::EXTENSION_NAMES.get(number))
}

/// Strings, one after another.
struct Names {
    text: &'static str,
    ends: &'static [u16],
}

impl Names {
    const fn get(&self, number: usize) -> &'static str {
        let start = if number == 0 { 0 } else { self.ends[number - 1] };
        self.text.split_at(self.ends[number] as usize).0.split_at(start as usize).1
    }
}

const fn running_sums<const N: usize>(lengths: [usize; N]) -> [u16; N] {
    let (mut sums, mut sum, mut at) = ([0; N], 0, 0);
    while at < N {
        sum += lengths[at] as u16;
        sums[at] = sum;
        at += 1;
    }
    sums
}

/// `==` is not for constants yet.
const fn are_equal(mut one: &[u8], mut other: &[u8]) -> bool {
    while let ([a, rest @ ..], [b, other_rest @ ..]) = (one, other)
        && *a == *b
    {
        (one, other) = (rest, other_rest);
    }
    one.is_empty() && other.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_offer_is_found_by_its_name() {
        Offer::all().for_each(|offer| assert_eq!(Offer::named(offer.name()), Some(offer)));
        assert_eq!(Offer::named("Int64"), None);
    }

    #[test]
    fn a_promoted_feature_is_reached_by_its_version_and_by_its_extension() {
        let ways: Vec<_> = Offer::for_capability(Capability::DotProduct).map(Offer::source).collect();
        let [Source::Feature(structure, 0), other] = ways[..] else { panic!("{ways:?}") };
        assert_eq!(ways[0], other);
        assert_eq!((structure.s_type, structure.since), (1000280000, Some(3)));
        assert_eq!(structure.extensions[0].map(Offer::name), Some("VK_KHR_shader_integer_dot_product"));
    }
}
