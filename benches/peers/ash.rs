//! A thousand dispatches of a small softmax on a resident buffer, beside the same calls made directly.
//!
//! Both sides record the dispatches with a barrier between each two, submit them once, and wait.

#![allow(unsafe_code)]

use crate::contest::{Contest, Contests, timed};
use ash::prelude::VkResult;
use ash::vk;
use spirl::run::{Device, Kernel, Launch};
use spirl::{Level, Options};
use spirl_benches::network::{GROUP, softmax};

const DISPATCHES: usize = 1000;
const WIDTH: u32 = 10;

pub fn compare(contests: &mut Contests) {
    let device = match Device::vulkan() {
        Ok(device) => device,
        Err(error) => return contests.skip(format!("resident dispatches: {}", error.message())),
    };
    let words = spirl::compile(&mut softmax().unwrap(), &Options::new().level(Level::Speed)).unwrap();
    let data: Vec<_> = (0..GROUP * WIDTH).map(|at| (at % 13) as f32).collect();
    let buffer = device.upload(&data).unwrap();
    let launch = Launch::new([1, 1, 1]).resident("x", &buffer).push("width", WIDTH);
    let dispatch = device.load(&Kernel::from_words(&words).unwrap()).unwrap().bind(&launch).unwrap();
    let direct = Direct::new(device.name(), &words, &data).unwrap();

    let ours = |count| device.submit(std::iter::repeat_n(&dispatch, count)).unwrap();
    // Many rounds would make every row uniform, whatever it held.
    ours(2);
    direct.submit(2).unwrap();
    assert!(buffer.read::<f32>().unwrap() == direct.read(data.len()), "the two sides must compute the same");
    let contest = Contest::new("1,000 resident dispatches", device.name(), "ash");
    contests.run(contest, timed(|| ours(DISPATCHES)), timed(|| direct.submit(DISPATCHES).unwrap()));
}

/// What a program without spirl would make. It stays until the process ends.
struct Direct {
    device: ash::Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
    mapped: *mut f32,
}

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

impl Direct {
    fn new(name: &str, words: &[u32], data: &[f32]) -> VkResult<Self> {
        // SAFETY: each call gets objects of this device and valid settings, and the mapping has the data's size.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load().expect("spirl has found the loader")));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let instance = entry
                .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let is_ours = |&it: &vk::PhysicalDevice| {
                instance
                    .get_physical_device_properties(it)
                    .device_name_as_c_str()
                    .is_ok_and(|it| it.to_str() == Ok(name))
            };
            let physical =
                instance.enumerate_physical_devices()?.into_iter().find(is_ours).expect("spirl has found it");
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family =
                families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE)).unwrap()
                    as u32;
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let device = instance.create_device(
                physical,
                &vk::DeviceCreateInfo::default().queue_create_infos(&queues),
                None,
            )?;

            let info = vk::BufferCreateInfo::default().size(size_of_val(data) as u64);
            let buffer = device.create_buffer(&info.usage(vk::BufferUsageFlags::STORAGE_BUFFER), None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let types = instance.get_physical_device_memory_properties(physical).memory_types;
            let suits = |&at: &u32| {
                needs.memory_type_bits >> at & 1 != 0 && types[at as usize].property_flags.contains(visible)
            };
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            let memory =
                device.allocate_memory(&info.memory_type_index((0..32).find(suits).unwrap()), None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<f32>();
            mapped.copy_from_nonoverlapping(data.as_ptr(), data.len());

            let bindings = [vk::DescriptorSetLayoutBinding::default()
                .descriptor_type(STORAGE)
                .descriptor_count(1)
                .stage_flags(COMPUTE)];
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let layouts = [device.create_descriptor_set_layout(&info, None)?];
            let sizes = [vk::DescriptorPoolSize { ty: STORAGE, descriptor_count: 1 }];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(device.create_descriptor_pool(&info, None)?);
            let set = device.allocate_descriptor_sets(&info.set_layouts(&layouts))?[0];
            let whole = [vk::DescriptorBufferInfo::default().buffer(buffer).range(vk::WHOLE_SIZE)];
            let write =
                vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(STORAGE).buffer_info(&whole);
            device.update_descriptor_sets(&[write], &[]);

            let ranges = [vk::PushConstantRange::default().stage_flags(COMPUTE).size(4)];
            let info =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&ranges);
            let layout = device.create_pipeline_layout(&info, None)?;
            let module =
                device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            let stage =
                vk::PipelineShaderStageCreateInfo::default().stage(COMPUTE).module(module).name(c"softmax");
            let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
            let pipeline =
                device.create_compute_pipelines(Default::default(), &info, None).map_err(|it| it.1)?[0];

            let pool = device.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(family),
                None,
            )?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let (commands, queue) =
                (device.allocate_command_buffers(&info)?[0], device.get_device_queue(family, 0));
            Ok(Self { device, queue, pool, commands, pipeline, layout, set, mapped })
        }
    }

    fn submit(&self, count: usize) -> VkResult<()> {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let Self { ref device, commands, layout, .. } = *self;
        let barrier = vk::MemoryBarrier::default().src_access_mask(Access::SHADER_WRITE);
        // SAFETY: the last submission has been waited for.
        unsafe {
            device.reset_command_pool(self.pool, Default::default())?;
            device.begin_command_buffer(commands, &Default::default())?;
            for left in (0..count).rev() {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, self.pipeline);
                device.cmd_bind_descriptor_sets(
                    commands,
                    vk::PipelineBindPoint::COMPUTE,
                    layout,
                    0,
                    &[self.set],
                    &[],
                );
                device.cmd_push_constants(commands, layout, COMPUTE, 0, &WIDTH.to_ne_bytes());
                device.cmd_dispatch(commands, 1, 1, 1);
                let (next, access) = match left {
                    0 => (Stage::HOST, Access::HOST_READ),
                    _ => (Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE),
                };
                let barrier = [barrier.dst_access_mask(access)];
                device.cmd_pipeline_barrier(
                    commands,
                    Stage::COMPUTE_SHADER,
                    next,
                    Default::default(),
                    &barrier,
                    &[],
                    &[],
                );
            }
            device.end_command_buffer(commands)?;
            device.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(self.queue)
        }
    }

    fn read(&self, length: usize) -> &[f32] {
        // SAFETY: the mapping has this many floats, and the device is idle.
        unsafe { std::slice::from_raw_parts(self.mapped, length) }
    }
}
