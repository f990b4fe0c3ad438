//! Draws one triangle on the first Vulkan device, to see what a pair of stages does.

#![allow(unsafe_code)]

use ash::prelude::VkResult;
use ash::vk;

const SIDE: u32 = 16;
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

/// The pixels, in rows, that three vertices without attributes give. Both entry points are named `main`.
///
/// Without a driver, that is reported as a [`skip`](super::skip).
#[track_caller]
pub fn draw(vertex: &[u32], fragment: &[u32]) -> Option<Vec<[u8; 4]>> {
    // SAFETY: the system's loader is trusted, and each structure outlives the call that reads it.
    let opened = unsafe {
        ash::Entry::load().ok().and_then(|entry| {
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None).ok()?;
            // Unloading a driver while another test uses it is not safe.
            std::mem::forget(entry);
            Some((*instance.enumerate_physical_devices().ok()?.first()?, instance))
        })
    };
    let Some((adapter, instance)) = opened else {
        super::skip("draws on Vulkan");
        return None;
    };
    Some(draw_on(&instance, adapter, [vertex, fragment]).expect("the device draws"))
}

/// Its objects live until the test's process ends.
fn draw_on(
    instance: &ash::Instance,
    adapter: vk::PhysicalDevice,
    code: [&[u32]; 2],
) -> VkResult<Vec<[u8; 4]>> {
    // SAFETY: all handles are this device's, and the pixels are read only once the queue is idle.
    unsafe {
        let families = instance.get_physical_device_queue_family_properties(adapter);
        let draws = |it: &vk::QueueFamilyProperties| it.queue_flags.contains(vk::QueueFlags::GRAPHICS);
        let family = families.iter().position(draws).ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)? as u32;
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let device = instance.create_device(
            adapter,
            &vk::DeviceCreateInfo::default().queue_create_infos(&queues),
            None,
        )?;
        let allocate = |needs: vk::MemoryRequirements, flags| {
            let types = instance.get_physical_device_memory_properties(adapter).memory_types;
            let suits = |&index: &u32| {
                needs.memory_type_bits >> index & 1 != 0
                    && types[index as usize].property_flags.contains(flags)
            };
            let index = (0..32).find(suits).ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)?;
            device.allocate_memory(
                &vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index),
                None,
            )
        };

        let (color, extent) = (vk::ImageAspectFlags::COLOR, vk::Extent2D { width: SIDE, height: SIDE });
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
        let image = device.create_image(&info, None)?;
        let memory = allocate(device.get_image_memory_requirements(image), vk::MemoryPropertyFlags::empty())?;
        device.bind_image_memory(image, memory, 0)?;
        let range = vk::ImageSubresourceRange::default().aspect_mask(color).level_count(1).layer_count(1);
        let info = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D);
        let views = [device.create_image_view(&info.format(FORMAT).subresource_range(range), None)?];
        let info = vk::BufferCreateInfo::default().size((SIDE * SIDE * 4).into());
        let buffer = device.create_buffer(&info.usage(vk::BufferUsageFlags::TRANSFER_DST), None)?;
        let shared = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let memory = allocate(device.get_buffer_memory_requirements(buffer), shared)?;
        device.bind_buffer_memory(buffer, memory, 0)?;

        let pass = render_pass(&device)?;
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
        let frame = device.create_framebuffer(&info.width(SIDE).height(SIDE).layers(1), None)?;
        let pool = device
            .create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(family), None)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info)?;
        let (list, clear) = (commands[0], [vk::ClearValue::default()]);
        device.begin_command_buffer(list, &Default::default())?;
        let info = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(frame);
        device.cmd_begin_render_pass(
            list,
            &info.render_area(extent.into()).clear_values(&clear),
            vk::SubpassContents::INLINE,
        );
        device.cmd_bind_pipeline(list, vk::PipelineBindPoint::GRAPHICS, pipeline(&device, pass, code)?);
        device.cmd_draw(list, 3, 1, 0, 0);
        device.cmd_end_render_pass(list);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(color).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent.into());
        device.cmd_copy_image_to_buffer(
            list,
            image,
            vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
            buffer,
            &[region],
        );
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (from, to) = (vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::HOST);
        device.cmd_pipeline_barrier(list, from, to, Default::default(), &[barrier], &[], &[]);
        device.end_command_buffer(list)?;
        let queue = device.get_device_queue(family, 0);
        device.queue_submit(
            queue,
            &[vk::SubmitInfo::default().command_buffers(&commands)],
            vk::Fence::null(),
        )?;
        device.queue_wait_idle(queue)?;
        let pixels = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?;
        Ok(std::slice::from_raw_parts(pixels.cast(), (SIDE * SIDE) as usize).to_vec())
    }
}

fn render_pass(device: &ash::Device) -> VkResult<vk::RenderPass> {
    let attachments = [vk::AttachmentDescription::default()
        .format(FORMAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .final_layout(vk::ImageLayout::TRANSFER_SRC_OPTIMAL)];
    let colors = [vk::AttachmentReference::default().layout(vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
    let before_copy = [vk::SubpassDependency::default()
        .dst_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT)
        .src_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE)
        .dst_stage_mask(vk::PipelineStageFlags::TRANSFER)
        .dst_access_mask(vk::AccessFlags::TRANSFER_READ)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: each structure outlives the call.
    unsafe { device.create_render_pass(&info.dependencies(&before_copy), None) }
}

fn pipeline(device: &ash::Device, pass: vk::RenderPass, code: [&[u32]; 2]) -> VkResult<vk::Pipeline> {
    let mut stages = Vec::new();
    for (words, stage) in code.into_iter().zip([vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT])
    {
        // SAFETY: tests validate what they draw with.
        let module =
            unsafe { device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)? };
        stages.push(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"));
    }
    let viewports = [vk::Viewport::default().width(SIDE as f32).height(SIDE as f32).max_depth(1.0)];
    let scissors = [vk::Extent2D { width: SIDE, height: SIDE }.into()];
    let targets =
        [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let (inputs, assembly, viewport, raster, samples, blend) = (
        vk::PipelineVertexInputStateCreateInfo::default(),
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST),
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors),
        vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0),
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1),
        vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets),
    );
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&inputs)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .render_pass(pass);
    // SAFETY: each structure outlives the calls.
    unsafe {
        let info = info.layout(device.create_pipeline_layout(&Default::default(), None)?);
        let made = device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
        made.map(|all| all[0]).map_err(|(_, error)| error)
    }
}
