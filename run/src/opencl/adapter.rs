//! Finds the OpenCL devices that take SPIR-V, and what each offers.

use super::failed;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::ClError;
use spirl_ir::spv::Capability;
use spirl_ir::{Env, Error, ErrorKind, Target};
use std::sync::OnceLock;

/// The capabilities, and the SPIR-V extensions, that come with an OpenCL extension.
const BY_EXTENSION: &[(&str, &[Capability], &[&str])] = &[
    ("cl_khr_fp16", &[Capability::Float16], &[]),
    ("cl_khr_fp64", &[Capability::Float64], &[]),
    ("cl_khr_int64_extended_atomics", &[Capability::Int64Atomics], &[]),
    ("cl_khr_subgroup_non_uniform_vote", &[Capability::GroupNonUniformVote], &[]),
    ("cl_khr_subgroup_ballot", &[Capability::GroupNonUniformBallot], &[]),
    ("cl_khr_subgroup_non_uniform_arithmetic", &[Capability::GroupNonUniformArithmetic], &[]),
    ("cl_khr_subgroup_shuffle", &[Capability::GroupNonUniformShuffle], &[]),
    ("cl_khr_subgroup_shuffle_relative", &[Capability::GroupNonUniformShuffleRelative], &[]),
    ("cl_khr_subgroup_clustered_reduce", &[Capability::GroupNonUniformClustered], &[]),
    ("cl_khr_subgroup_rotate", &[Capability::GroupNonUniformRotateKHR], &["SPV_KHR_subgroup_rotate"]),
    (
        "cl_ext_float_atomics",
        &[Capability::AtomicFloat32AddEXT, Capability::AtomicFloat32MinMaxEXT],
        &["SPV_EXT_shader_atomic_float_add", "SPV_EXT_shader_atomic_float_min_max"],
    ),
];

/// An OpenCL device that takes SPIR-V with 64-bit addresses.
pub struct OpenCl {
    pub name: String,
    pub is_gpu: bool,
    pub target: Target,
    pub(super) device: Device,
    opened: OnceLock<Result<(Context, CommandQueue), Error>>,
}

impl OpenCl {
    /// All devices, GPUs first. There is at least one.
    pub fn all() -> Result<Vec<Self>, Error> {
        let platforms = opencl3::platform::get_platforms()
            .map_err(|error| no_driver(format!("the loader says {error}")))?;
        let ids: Vec<_> =
            platforms.iter().flat_map(|it| it.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default()).collect();
        let mut all: Vec<_> = ids.iter().filter_map(|&id| Self::new(Device::new(id)).ok()?).collect();
        all.sort_by_key(|device| !device.is_gpu);
        match (all.is_empty(), ids.len()) {
            (false, _) => Ok(all),
            (true, 0) => Err(no_driver("the loader lists no device".into())),
            (true, _) => Err(no_driver("no device takes SPIR-V with 64-bit addresses".into())),
        }
    }

    fn new(device: Device) -> Result<Option<Self>, ClError> {
        let versions = device.il_version()?;
        if !versions.contains("SPIR-V") || device.address_bits()? != 64 || !device.endian_little()? {
            return Ok(None);
        }
        let extensions = device.extensions()?;
        let has_subgroups = versions.contains("SPIR-V_1.3") && extensions.contains("cl_khr_subgroup");
        let mut target = Target::new(if has_subgroups { Env::OPENCL_3_0_SPV_1_3 } else { Env::OPENCL_1_2 });
        let offered = BY_EXTENSION.iter().filter(|row| extensions.split(' ').any(|name| name == row.0));
        let optional = [
            (device.generic_address_space_support(), Capability::GenericPointer),
            (device.work_group_collective_functions_support(), Capability::Groups),
        ];
        let optional = optional.into_iter().filter(|it| matches!(it.0, Ok(true))).map(|it| it.1);
        target.capabilities = Some(offered.clone().flat_map(|row| row.1).copied().chain(optional).collect());
        target.extensions = Some(offered.flat_map(|row| row.2).map(|&name| name.to_owned()).collect());
        let narrow = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
        let sizes = device.max_work_item_sizes()?;
        target.limits.workgroup_size = sizes.first_chunk().map(|sizes| sizes.map(|size| narrow(size as u64)));
        target.limits.workgroup_invocations = Some(narrow(device.max_work_group_size()? as u64));
        target.limits.workgroup_bytes = Some(narrow(device.local_mem_size()?));
        target.limits.push_constant_bytes = Some(narrow(device.max_parameter_size()? as u64));
        let is_gpu = device.dev_type()? & CL_DEVICE_TYPE_GPU != 0;
        Ok(Some(Self { name: device.name()?, is_gpu, target, device, opened: OnceLock::new() }))
    }

    /// Its context and its one queue.
    pub(super) fn open(&self) -> Result<&(Context, CommandQueue), Error> {
        let make = || {
            let context = Context::from_device(&self.device).map_err(failed("make a context"))?;
            let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE);
            Ok((context, queue.map_err(failed("make a queue"))?))
        };
        self.opened.get_or_init(make).as_ref().map_err(Error::clone)
    }
}

fn no_driver(why: String) -> Error {
    Error::new(ErrorKind::Device, "no OpenCL driver was found")
        .with_note(why)
        .with_help("install your GPU's driver, or PoCL for the CPU; OPENCL_DYLIB_PATH can name the loader")
}
