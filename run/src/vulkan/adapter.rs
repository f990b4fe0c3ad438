//! Loads Vulkan, and finds out what each physical device offers.

use super::failed;
use super::features::Offers;
use super::matrices::Matrices;
use super::subgroups::Subgroups;
use crate::{beyond_limit, unsupported};
use ash::vk;
use spirl_ir::{Error, ErrorKind};
use spirl_spec::offer;
use std::sync::OnceLock;

/// The loader and the instance. They stay until the process ends, since some drivers crash when unloaded.
struct Loaded {
    entry: ash::Entry,
    instance: ash::Instance,
}

fn load() -> Result<Loaded, Error> {
    // SAFETY: the system's Vulkan loader is trusted to be one, and is never unloaded.
    let entry = unsafe { ash::Entry::load() }
        .map_err(|error| no_driver(format!("the loader is missing: {error}")))?;
    // SAFETY: the entry is loaded, and what the structures point to outlives the calls.
    unsafe {
        let offered = entry.enumerate_instance_extension_properties(None).unwrap_or_default();
        let portability = ash::khr::portability_enumeration::NAME;
        let extensions = [portability.as_ptr()];
        let application = vk::ApplicationInfo::default()
            .engine_name(c"spirl")
            .api_version(vk::make_api_version(0, 1, 4, 0));
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // Without this the loader hides MoltenVK.
        if offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(portability)) {
            info = info
                .enabled_extension_names(&extensions)
                .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        let instance = entry
            .create_instance(&info, None)
            .map_err(|error| no_driver(format!("the loader says {error:?}")))?;
        Ok(Loaded { entry, instance })
    }
}

fn no_driver(why: String) -> Error {
    Error::new(ErrorKind::Device, "no Vulkan driver was found")
        .with_note(why)
        .with_help("install your GPU's driver, or Mesa's lavapipe for the CPU, or use the interpreter")
}

/// A physical device of Vulkan 1.2 or later that can compute.
#[derive(Clone)]
pub struct Adapter {
    pub instance: &'static ash::Instance,
    pub handle: vk::PhysicalDevice,
    pub name: String,
    pub properties: vk::PhysicalDeviceProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    /// The most bytes in one buffer.
    pub max_allocation: u64,
    pub queue_family: u32,
    /// How many bits its queue's timestamps have. Some have none.
    pub timestamp_bits: u32,
    /// Whether floats of different widths may differ in their denormals, and in their rounding.
    pub float_independence: [vk::ShaderFloatControlsIndependence; 2],
    pub offers: Offers,
    pub subgroups: Subgroups,
    pub matrices: Matrices,
}

impl Adapter {
    /// All adapters, the best first. There is at least one.
    pub fn all() -> Result<Vec<Self>, Error> {
        static LOADED: OnceLock<Result<Loaded, Error>> = OnceLock::new();
        let loaded = LOADED.get_or_init(load).as_ref().map_err(Error::clone)?;
        // SAFETY: the instance lives for ever.
        let handles = match unsafe { loaded.instance.enumerate_physical_devices() } {
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            handles => handles.map_err(failed("list its devices"))?,
        };
        let mut all: Vec<_> = handles.iter().filter_map(|&handle| Self::new(loaded, handle)).collect();
        all.sort_by_key(Self::rank);
        match (all.is_empty(), handles.len()) {
            (false, _) => Ok(all),
            (true, 0) => Err(no_driver("the loader lists no device".into())),
            (true, _) => Err(no_driver("no device has Vulkan 1.2 and a compute queue".into())),
        }
    }

    fn new(loaded: &'static Loaded, handle: vk::PhysicalDevice) -> Option<Self> {
        let instance = &loaded.instance;
        // SAFETY: the handle is this instance's, and only structures that the device knows are chained.
        unsafe {
            let properties = instance.get_physical_device_properties(handle);
            let families = instance.get_physical_device_queue_family_properties(handle);
            let queue_family =
                families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
            if properties.api_version < vk::API_VERSION_1_2 {
                return None;
            }
            let offers = Offers::of(instance, handle, vk::api_version_minor(properties.api_version)).ok()?;
            let mut basics = vk::PhysicalDeviceVulkan11Properties::default();
            let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
            let mut buffers = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
            let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
            let mut chained =
                vk::PhysicalDeviceProperties2::default().push_next(&mut basics).push_next(&mut floats);
            if offers.has(offer!("VK_VERSION_1_3")) || offers.has(offer!("VK_EXT_subgroup_size_control")) {
                chained = chained.push_next(&mut sizes);
            }
            if offers.has(offer!("maintenance4")) {
                chained = chained.push_next(&mut buffers);
            }
            instance.get_physical_device_properties2(handle, &mut chained);
            Some(Self {
                instance,
                handle,
                name: properties.device_name_as_c_str().ok()?.to_string_lossy().into_owned(),
                properties,
                memory: instance.get_physical_device_memory_properties(handle),
                max_allocation: basics.max_memory_allocation_size.min(buffers.max_buffer_size),
                queue_family: queue_family as u32,
                timestamp_bits: families[queue_family].timestamp_valid_bits,
                float_independence: [floats.denorm_behavior_independence, floats.rounding_mode_independence],
                subgroups: Subgroups::new(basics.subgroup_size, &sizes),
                matrices: Matrices::of(&loaded.entry, instance, handle, &offers).ok()?,
                offers,
            })
        }
    }

    fn rank(&self) -> usize {
        use vk::PhysicalDeviceType as Kind;
        let gpus = [Kind::DISCRETE_GPU, Kind::INTEGRATED_GPU, Kind::VIRTUAL_GPU];
        gpus.iter().position(|&kind| kind == self.properties.device_type).unwrap_or(gpus.len())
    }

    pub fn is_gpu(&self) -> bool {
        self.rank() < 3
    }

    pub fn lacks(&self, what: &str, needed_for: &str) -> Error {
        unsupported(format!("{} lacks {what}, which the kernel needs for {needed_for}", self.name))
    }

    /// Refuses more of something than the device allows.
    pub fn at_most(
        &self,
        what: impl std::fmt::Display,
        wanted: u64,
        limit: impl Into<u64>,
    ) -> Result<(), Error> {
        match limit.into() {
            limit if wanted <= limit => Ok(()),
            limit => Err(beyond_limit(format!("{what} is {wanted}, and {} allows {limit}", self.name))),
        }
    }
}
