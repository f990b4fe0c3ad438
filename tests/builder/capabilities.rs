//! The capabilities that only types and usage imply: each where it is needed, and nowhere else.

use crate::support::{self, capabilities, compiled, module};
use spirl::builder::{Access, Builder, Combine, Layout, Lookup, Slot};
use spirl::ir::{ImageType, OpKind};
use spirl::spv::{
    BuiltIn, Capability, Dim, GroupOperation, ImageFormat, MemorySemantics, PackedVectorFormat, Scope,
};
use spirl::{Env, Level, Type, Value};

/// Checks the capabilities, in alphabetical order, of a compute shader.
#[track_caller]
fn assert_needs(expected: &str, body: impl FnOnce(&Builder)) {
    assert_eq!(capabilities(Env::VULKAN_1_2, |b| _ = b.compute("main", 1, || body(b))).join(" "), expected);
}

/// Widens a number from `source`, and stores it.
fn widen(b: &Builder, source: Value, to: Type) {
    b.set(b.buffer("out", to, Access::Write), 0, b.convert(b.get(source, 0), to));
}

#[test]
fn narrow_numbers_that_are_only_stored_need_no_arithmetic() {
    assert_needs("StorageBuffer16BitAccess", |b| {
        widen(b, b.buffer("in", Type::F16, Access::Read), Type::F32)
    });
    assert_needs("StorageBuffer8BitAccess", |b| widen(b, b.buffer("in", Type::U8, Access::Read), Type::I32));
    assert_needs("UniformAndStorageBuffer16BitAccess", |b| {
        widen(b, b.uniform("in", b.vector(Type::I16, 2)), Type::I32)
    });
    assert_needs("UniformAndStorageBuffer8BitAccess", |b| {
        widen(b, b.uniform("in", b.vector(Type::U8, 2)), Type::U32)
    });
    assert_needs("StoragePushConstant16", |b| widen(b, b.push_constants([("x", Type::U16)]), Type::U32));
    assert_needs("StoragePushConstant8", |b| widen(b, b.push_constants([("x", Type::I8)]), Type::I32));
    assert_needs("WorkgroupMemoryExplicitLayout16BitAccessKHR WorkgroupMemoryExplicitLayoutKHR", |b| {
        widen(b, b.workgroup_view("in", b.array(Type::F16, 2), Layout::Std430), Type::F32);
    });
    let fragment = |b: &Builder| {
        _ = b.fragment("main", || widen(b, b.input("in", 0, b.vector(Type::F16, 2)), Type::F32))
    };
    assert_eq!(capabilities(Env::VULKAN_1_0, fragment), ["StorageInputOutput16"]);
}

#[test]
fn any_other_use_of_a_narrow_number_is_arithmetic() {
    let with_half = |change: fn(&Builder, Value) -> Value| {
        assert_needs("Float16 StorageBuffer16BitAccess", |b| {
            let data = b.buffer("data", Type::F16, Access::ReadWrite);
            b.set(data, 1, change(b, b.get(data, 0)));
        });
    };
    with_half(|b, x| b.add(x, x));
    with_half(|b, _| b.constant(Type::F16, 1));
    with_half(|b, x| b.load(b.var(x)));
    with_half(|b, x| {
        b.if_else(b.eq(b.global_id(0), 0), || x, || b.convert(b.convert(x, Type::F32), Type::F16))
    });
    assert_needs("Int16 StorageBuffer16BitAccess", |b| {
        widen(b, b.buffer("in", Type::U16, Access::Read), Type::F32)
    });
    assert_needs("Int8", |b| widen(b, b.workgroup("in", b.array(Type::U8, 2)), Type::U32));
    // One capability stores both, and only the integer is computed with.
    assert_needs("Int16 StorageBuffer16BitAccess", |b| {
        widen(b, b.buffer("halves", Type::F16, Access::Read), Type::F32);
        b.var(1u16);
    });
}

#[test]
fn arrays_of_descriptors() {
    let image = |b: &Builder, slot: Slot, image| b.image(slot, image, Access::Read);
    let (texture, storage) =
        (|dim| ImageType::texture(dim, Type::F32), |dim| ImageType::storage(dim, ImageFormat::R32f));
    type Declare<'a> = &'a dyn Fn(&Builder, Slot) -> Value;
    let kinds: [(&str, Declare); 7] = [
        ("StorageBuffer", &|b, slot| b.buffer(slot, Type::F32, Access::Read)),
        ("UniformBuffer", &|b, slot| b.uniform(slot, Type::F32)),
        ("SampledImage", &|b, slot| b.texture(slot, texture(Dim::Dim2D))),
        ("SampledImage", &|b, slot| b.sampler(slot)),
        ("StorageImage", &|b, slot| image(b, slot, storage(Dim::Dim2D))),
        ("UniformTexelBuffer", &|b, slot| image(b, slot, texture(Dim::Buffer))),
        ("StorageTexelBuffer", &|b, slot| image(b, slot, storage(Dim::Buffer))),
    ];
    for (kind, declare) in kinds {
        let indexing = |slot: Slot, index: fn(&Builder) -> Value| {
            let mut all = capabilities(Env::VULKAN_1_2, |b| {
                _ = b.compute("main", 1, || _ = b.at(declare(b, slot), index(b)))
            });
            all.retain(|name| name.contains("Array"));
            all.join(" ").replace(kind, "")
        };
        let (four, any) = (Slot::new("all").array(4), Slot::new("all").unbounded());
        assert_eq!(indexing(four, |b| b.constant(Type::U32, 1)), "");
        assert_eq!(indexing(any, |b| b.workgroup_id(0)), "RuntimeDescriptorArray ArrayDynamicIndexing");
        assert_eq!(
            indexing(four, |b| b.non_uniform(b.local_id(0))),
            "ArrayDynamicIndexing ArrayNonUniformIndexing"
        );
    }
}

#[test]
fn dimensions_and_formats_of_images() {
    let (texture, storage) =
        (|dim| ImageType::texture(dim, Type::F32), |dim| ImageType::storage(dim, ImageFormat::R32f));
    let unknown = ImageType::storage(Dim::Dim2D, ImageFormat::Unknown);
    for (image, expected) in [
        (texture(Dim::Dim2D).arrayed().multisampled(), ""),
        (texture(Dim::Dim1D), "Sampled1D"),
        (storage(Dim::Dim1D), "Image1D Sampled1D"),
        (storage(Dim::Buffer), "ImageBuffer SampledBuffer"),
        (texture(Dim::Cube), ""),
        (texture(Dim::Cube).arrayed(), "SampledCubeArray"),
        (storage(Dim::Cube).arrayed(), "ImageCubeArray"),
        (storage(Dim::Dim2D).multisampled(), "StorageImageMultisample"),
        (storage(Dim::Dim2D).multisampled().arrayed(), "ImageMSArray StorageImageMultisample"),
        (ImageType::storage(Dim::Dim2D, ImageFormat::Rg16f), "StorageImageExtendedFormats"),
        (ImageType { texel: Type::U64, ..unknown }, "Int64 Int64ImageEXT"),
        (unknown, ""),
    ] {
        assert_needs(expected, |b| _ = b.image("image", image, Access::Read));
    }
    assert_needs("StorageImageReadWithoutFormat", |b| {
        _ = b.read(b.image("in", unknown, Access::Read), 0, ())
    });
    assert_needs("StorageImageWriteWithoutFormat", |b| {
        b.write(b.image("out", unknown, Access::Write), 0, 1, ())
    });
    assert_needs("", |b| _ = b.sample(b.texture("in", texture(Dim::Dim3D)), 0, Lookup::new().level(0)));
}

#[test]
fn atomics_by_type() {
    for (ty, combine, expected) in [
        (Type::U32, Combine::Add, ""),
        (Type::I64, Combine::Min, "Int64 Int64Atomics"),
        (Type::F32, Combine::Add, "AtomicFloat32AddEXT"),
        (Type::F32, Combine::Max, "AtomicFloat32MinMaxEXT"),
        (Type::F64, Combine::Add, "AtomicFloat64AddEXT Float64"),
        (Type::F16, Combine::Add, "AtomicFloat16AddEXT Float16 StorageBuffer16BitAccess"),
    ] {
        assert_needs(expected, |b| _ = b.atomic(combine, b.buffer_of("data", ty, Access::ReadWrite), 1));
    }
    assert_needs("Int64 Int64Atomics", |b| b.atomic_store(b.workgroup("data", Type::U64), 1));
}

#[test]
fn group_operations_dot_products_and_scopes() {
    let clustered = |b: &Builder| {
        _ = b.op(OpKind::GroupNonUniformIAdd, (Scope::Subgroup, GroupOperation::ClusteredReduce, 1, 4))
    };
    assert_needs("GroupNonUniformClustered", clustered);
    // The grammar would let these two stand in for arithmetic.
    assert_needs("GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformClustered", |b| {
        clustered(b);
        b.op(OpKind::GroupNonUniformBallot, (Scope::Subgroup, true));
        b.subgroup(Combine::Max, GroupOperation::Reduce, 1.0);
    });
    assert_needs("DotProduct DotProductInput4x8BitPacked", |b| {
        b.op_as(OpKind::SDot, Type::I32, (1, 2, PackedVectorFormat::PackedVectorFormat4x8Bit));
    });
    assert_needs("DotProduct DotProductInput4x8Bit Int8", |b| {
        _ = b.udot(b.splat(1u8, 4), b.splat(2u8, 4), Type::U32)
    });
    assert_needs("DotProduct DotProductInputAll", |b| _ = b.sdot(b.splat(1, 2), b.splat(2, 2), Type::I32));

    let mut module = module(Env::VULKAN_1_2, |b| {
        b.compute("main", 1, || {
            b.memory_barrier(Scope::Device, MemorySemantics::Release | MemorySemantics::UniformMemory)
        });
    });
    module.set_memory_model(spirl::spv::MemoryModel::Vulkan);
    assert!(
        spirl::disassemble(&compiled(module, Level::None)).unwrap().contains("VulkanMemoryModelDeviceScope")
    );
}

#[test]
fn built_ins_by_stage() {
    let layer = |b: &Builder| _ = b.vertex("main", || b.store(b.builtin_output(BuiltIn::Layer), 1));
    assert_eq!(capabilities(Env::VULKAN_1_1, layer), ["ShaderViewportIndexLayerEXT"]);
    assert_eq!(capabilities(Env::VULKAN_1_2, layer), ["ShaderLayer"]);
}

#[test]
fn only_a_module_with_a_list_of_its_own_keeps_to_it() {
    let build = |b: &Builder| {
        b.require_capability(Capability::Shader);
        b.compute("main", 1, || _ = b.at(b.sampler(Slot::new("all").array(4)), b.workgroup_id(0)));
    };
    assert_eq!(capabilities(Env::VULKAN_1_1, build), ["SampledImageArrayDynamicIndexing"]);
    // As glslang would write it.
    let text = support::assembly(Env::VULKAN_1_1, build)
        .replace("OpCapability SampledImageArrayDynamicIndexing", "");
    let read = spirl::read(&spirl::assemble(&text).unwrap()).unwrap();
    assert!(!spirl::disassemble(&compiled(read, Level::None)).unwrap().contains("DynamicIndexing"));
}
