use crate::{kernel, parse};
use spirl::reflect::ResourceKind;
use spirl::spv::{BuiltIn, Capability};

/// For each resource, `r`, `w`, both, or `-` for neither.
fn accesses(items: &str, code: &str) -> Vec<&'static str> {
    let reflection = spirl::reflect(&kernel(1, items, code)).unwrap();
    let spell = |reads, writes| [["-", "w"], ["r", "rw"]][usize::from(reads)][usize::from(writes)];
    reflection.resources.iter().map(|it| spell(it.access.reads, it.access.writes)).collect()
}

#[test]
fn reads_and_writes_come_from_the_code() {
    let pointers = "%p = access_chain @a, 0, 0; %q = access_chain @b, 0, 0";
    assert_eq!(accesses("", &format!("{pointers}; %v = load %p; store %q, %v")), ["r", "w"]);
    assert_eq!(
        accesses("", &format!("{pointers}; %n = array_length @b, 0; %v = atomic_iadd %p, 1, 0, %n")),
        ["rw", "-"]
    );

    let copy = "func @copy(%to: ptr<StorageBuffer, u32>, %from: ptr<StorageBuffer, u32>) { %v = load %from; store %to, %v; return }";
    for items in [copy.to_owned(), format!("capability VariablePointersStorageBuffer\n{copy}")] {
        assert_eq!(accesses(&items, &format!("{pointers}; call @copy(%p, %q)")), ["w", "r"]);
        let chosen = "%c = ieq %id, 0; %r: ptr<StorageBuffer, u32> = if %c { exit %p } else { exit %q }; call @copy(%r, %q)";
        assert_eq!(accesses(&items, &format!("{pointers}; {chosen}")), ["w", "rw"]);
    }
}

#[test]
fn layouts_sizes_and_needs() {
    let items = "
        spec @n: u32 [SpecId(3)] = 5
        global @twice: u32 = OpSpecConstantOp imul(@n, 2)
        struct $Push [Block] { scale: f64 offset 0; turn: mat2x3<f32> offset 16 [RowMajor, MatrixStride(8)] }
        var @push: ptr<PushConstant, $Push>
        var @flag: ptr<Workgroup, u32>
        var @tile: ptr<Workgroup, array<vec3<f32>, @twice>>
        var @idle: ptr<Workgroup, array<u32, 1000>>";
    let reflection =
        spirl::reflect(&kernel(8, items, "store @flag, 1; %p = access_chain @tile, 0, 0; store %p, 1.0"))
            .unwrap();
    let (entry, push) = (&reflection.entry_points[0], &reflection.resources[2]);
    assert_eq!((entry.workgroup_size, entry.workgroup_bytes), (Some([8, 1, 1]), 16 + 10 * 16));
    assert_eq!(entry.inputs[0].built_in, Some(BuiltIn::LocalInvocationIndex));
    let block = &reflection.structs[push.shape.structure.unwrap()];
    assert_eq!(
        (push.kind, block.size, block.members[1].is_row_major),
        (ResourceKind::PushConstants, 40, true)
    );
    assert_eq!((reflection.constants[0].id, reflection.constants[0].default.as_str()), (3, "5"));
    assert!(reflection.capabilities.contains(&Capability::Float64));
}

#[test]
fn images_and_the_variables_of_a_stage() {
    let module = parse(
        "spirl 1; entry Fragment @main
        var @maps: ptr<UniformConstant, array<sampled_image<image<f32, 2D, sampled>>, 4>> [DescriptorSet(1), Binding(2)]
        var @target: ptr<UniformConstant, image<f32, 2D, storage, Rgba8>> [DescriptorSet(0), Binding(0)]
        var @uv: ptr<Input, vec2<f32>> [Location(3)]; var @color: ptr<Output, vec4<f32>> [Location(0)]
        func @main() mode OriginUpperLeft {
          %p = access_chain @maps, 1; %map = load %p; %uv = load @uv; %c = image_sample %map, %uv; store @color, %c
          %t = load @target; image_write %t, vec2<u32>(0, 0), %c; return
        }",
    );
    let reflection = spirl::reflect(&module).unwrap();
    let found: Vec<_> = reflection
        .resources
        .iter()
        .map(|it| (it.kind, it.set, it.binding, it.access.reads, it.access.writes))
        .collect();
    assert_eq!(
        found,
        [
            (ResourceKind::CombinedImageSampler, Some(1), Some(2), true, false),
            (ResourceKind::StorageImage, Some(0), Some(0), false, true)
        ]
    );
    assert_eq!(reflection.resources[0].shape.dimensions[0].length, Some(4));
    let entry = &reflection.entry_points[0];
    assert_eq!((entry.inputs[0].location, entry.outputs[0].shape.element.as_str()), (Some(3), "vec4<f32>"));
}

/// The last word of the first way to meet each requirement.
fn features(module: &spirl::Module) -> Vec<&'static str> {
    let requirements = spirl::reflect(module).unwrap().vulkan;
    requirements.iter().map(|it| it.any_of[0].rsplit([':', ' ']).next().unwrap()).collect()
}

#[test]
fn what_vulkan_must_offer() {
    let of = |items, code| features(&kernel(1, items, code));
    assert_eq!(of("", ""), ["VK_VERSION_1_2"]);
    assert_eq!(
        of("", "%wide: u64 = uconvert %id; %x = subgroup_broadcast Subgroup, %wide, %id")[1..],
        [
            "shaderInt64",
            "VK_SUBGROUP_FEATURE_BALLOT_BIT",
            "shaderSubgroupExtendedTypes",
            "subgroupBroadcastDynamicId"
        ]
    );
    assert_eq!(
        of("var @w: ptr<Workgroup, u32> = null", "%x: u32 = udot %id, %id, PackedVectorFormat4x8Bit")[1..],
        [
            "shaderIntegerDotProduct",
            "shaderIntegerDotProduct",
            "VK_VERSION_1_3",
            "shaderZeroInitializeWorkgroupMemory"
        ]
    );
    for (marks, expected) in [("", &["fragmentStoresAndAtomics"][..]), (", NonWritable", &[])] {
        let module = parse(&format!(
            "spirl 1; entry Fragment @main; struct $Word [Block] {{ u32 offset 0 }}
            var @word: ptr<StorageBuffer, $Word> [DescriptorSet(0), Binding(0){marks}]
            func @main() mode OriginUpperLeft {{ %word = load @word }}"
        ));
        assert_eq!(features(&module)[1..], *expected);
    }
}

#[test]
fn an_atomic_needs_the_feature_of_its_type_its_memory_and_its_kind() {
    for (ty, storage, op, value, expected) in [
        ("f32", "StorageBuffer", "atomic_exchange", "1.0", "shaderBufferFloat32Atomics"),
        ("f32", "Workgroup", "atomic_exchange", "1.0", "shaderSharedFloat32Atomics"),
        ("f32", "Workgroup", "atomic_fadd", "1.0", "shaderSharedFloat32AtomicAdd"),
        ("f64", "StorageBuffer", "atomic_fmax", "1.0f64", "shaderBufferFloat64AtomicMinMax"),
        ("u64", "Workgroup", "atomic_iadd", "1u64", "shaderSharedInt64Atomics"),
    ] {
        let items = match storage {
            "Workgroup" => format!("var @cells: ptr<Workgroup, array<{ty}, 1>>"),
            _ => format!(
                "struct $Cells [Block] {{ {ty} offset 0 }}
                var @cells: ptr<StorageBuffer, $Cells> [DescriptorSet(0), Binding(7)]"
            ),
        };
        let code = format!("%cell = access_chain @cells, 0; %old = {op} %cell, Workgroup, None, {value}");
        let last = spirl::reflect(&kernel(1, &items, &code)).unwrap().vulkan.pop().unwrap();
        assert!(matches!(last.any_of[..], [only] if only.ends_with(expected)), "{last:?}");
    }
}

#[test]
fn a_narrow_member_needs_its_feature_though_the_module_declares_only_arithmetic() {
    for (ty, storage, expected) in [
        ("u16", "StorageBuffer", "storageBuffer16BitAccess"),
        ("u16", "Uniform", "uniformAndStorageBuffer16BitAccess"),
        ("u8", "StorageBuffer", "storageBuffer8BitAccess"),
    ] {
        let module = parse(&format!(
            "spirl 1; capability Shader, Int{}; entry GLCompute @main; struct $Narrow [Block] {{ {ty} offset 0 }}
            var @narrow: ptr<{storage}, $Narrow> [DescriptorSet(0), Binding(0)]
            func @main() mode LocalSize(1, 1, 1) {{ %p = access_chain @narrow, 0; %x = load %p }}",
            &ty[1..]
        ));
        assert_eq!(
            features(&module).iter().filter(|&&name| name == expected).count(),
            1,
            "{ty} in {storage}"
        );
    }
}

#[test]
fn a_layout_needs_a_feature_where_the_validator_refuses_it_without() {
    let (relaxed, standard, scalar) = ("VK_VERSION_1_1", "uniformBufferStandardLayout", "scalarBlockLayout");
    for (storage, members, expected) in [
        ("Uniform", "vec3<f32> offset 0, f32 offset 12", None),
        ("Uniform", "f32 offset 0, vec3<f32> offset 4", Some(relaxed)),
        ("Uniform", "array<f32, 2, stride 4> offset 0", Some(standard)),
        ("Uniform", "$Inner offset 0, f32 offset 16", None),
        ("Uniform", "mat2x2<f32> offset 0 [ColMajor, MatrixStride(8)]", Some(standard)),
        ("StorageBuffer", "array<f32, 2, stride 4> offset 0", None),
        ("StorageBuffer", "f32 offset 0, vec3<f32> offset 8", Some(scalar)),
        ("StorageBuffer", "array<vec3<f32>, stride 12> offset 0", Some(scalar)),
        ("StorageBuffer", "$Inner offset 0, f32 offset 12", Some(scalar)),
        ("StorageBuffer", "mat2x3<f32> offset 0 [RowMajor, MatrixStride(8)]", None),
        ("StorageBuffer", "mat3x2<f32> offset 0 [RowMajor, MatrixStride(12)]", Some(scalar)),
    ] {
        let mut module = parse(&format!(
            "spirl 1; target vulkan1.0; entry GLCompute @main
            struct $Inner {{ vec2<f32> offset 0, f32 offset 8 }}; struct $Data [Block] {{ {members} }}
            var @data: ptr<{storage}, $Data> [DescriptorSet(0), Binding(0)]
            func @main() mode LocalSize(1, 1, 1) {{ %first = access_chain @data, 0 }}"
        ));
        assert_eq!(features(&module).get(1).copied(), expected, "{members}");
        let words = spirl::compile(&mut module, &spirl::Options::new()).unwrap();
        let verdict = spirl_testkit::verdict(&words, "vulkan1.0");
        assert!(verdict.is_none_or(|it| it.is_ok() == expected.is_none()), "{members}");
    }
}
