//! What differs between Vulkan, OpenGL and the versions of OpenCL.

use crate::{assembly, refusal, shader, words};
use spirl::spv::Version;
use spirl::{Env, Module, Target, text};

fn stage(model: &str, modes: &str, items: &str, code: &str) -> Module {
    let text =
        format!("spirl 1; target spv1.0; entry {model} @main\n{items}\nfunc @main() {modes} {{\n{code}\n}}");
    text::parse(&text).unwrap()
}

fn fragment(items: &str, code: &str) -> Module {
    stage("Fragment", "mode OriginUpperLeft", items, code)
}

#[test]
fn an_origin_moves_unless_the_position_is_read() {
    let items = "var @at: ptr<Input, vec4<f32>> [BuiltIn(FragCoord)]";
    let modes = "mode OriginLowerLeft mode PixelCenterInteger";
    let moved = assembly(&stage("Fragment", modes, items, ""), Env::VULKAN_1_0);
    assert!(moved.contains("OriginUpperLeft") && !moved.contains("PixelCenterInteger"), "{moved}");
    let reads = stage("Fragment", modes, items, "%at = load @at");
    assert!(refusal(&reads, Env::VULKAN_1_0).contains("under the mode OriginLowerLeft"));
    assert!(assembly(&reads, Env::OPENGL_4_5).contains("OriginLowerLeft"));
}

#[test]
fn a_vertex_has_the_index_of_its_api() {
    let (gl, vulkan) = ((Env::OPENGL_4_5, "Id"), (Env::VULKAN_1_0, "Index"));
    for ((_, from), (env, to)) in [(gl, vulkan), (vulkan, gl)] {
        let items = format!(
            "var @vertex: ptr<Input, i32> [BuiltIn(Vertex{from})]; var @instance: ptr<Input, i32> [BuiltIn(Instance{from})]"
        );
        let moved = assembly(&stage("Vertex", "", &items, "%v = load @vertex"), env);
        assert!(moved.contains(&format!("BuiltIn Vertex{to}")) && !moved.contains("Instance"), "{moved}");
        assert!(
            refusal(&stage("Vertex", "", &items, "%i = load @instance"), env)
                .contains(&format!("Instance{from}"))
        );
    }
}

#[test]
fn resources_that_an_api_lacks_are_refused_where_they_are_used() {
    let block = "struct $B [Block] { f32 offset 0 }; spec @n: u32 [SpecId(0)] = 2";
    let (gl, vulkan) = (Env::OPENGL_4_5, Env::VULKAN_1_0);
    let bound = "[DescriptorSet(0), Binding(0)]";
    for (env, ty, marks, expected) in [
        (vulkan, "UniformConstant, f32", "[Location(0)]", "loose uniform"),
        (vulkan, "UniformConstant, sampler", "[Location(0)]", "without a Binding"),
        (vulkan, "UniformConstant, array<array<sampler, @n>, 2>", bound, "arrays of descriptors"),
        (gl, "PushConstant, $B", "", "push constants"),
        (gl, "UniformConstant, sampler", bound, "separate sampler"),
        (gl, "Uniform, $B", "[DescriptorSet(1), Binding(0)]", "set other than 0"),
    ] {
        let items = format!("{block}; var @it: ptr<{ty}> {marks}");
        assert!(refusal(&fragment(&items, "%it = copy @it"), env).contains(expected), "{ty}");
        assert!(!assembly(&fragment(&items, ""), env).contains("OpVariable"), "{ty}");
    }
    for (env, image, expected) in
        [(vulkan, "Rect", "Vulkan has no Rect images"), (gl, "SubpassData, storage", "InputAttachment")]
    {
        let items = format!("var @it: ptr<UniformConstant, image<f32, {image}>> {bound}");
        assert!(refusal(&fragment(&items, "%it = load @it"), env).contains(expected), "{image}");
    }
    let placed =
        fragment("var @it: ptr<UniformConstant, sampler> [Location(3), Binding(1)]", "%it = load @it");
    let moved = assembly(&placed, vulkan);
    assert!(moved.contains("DescriptorSet 0") && !moved.contains("Location"), "{moved}");
}

#[test]
fn opencl_1_2_has_one_barrier_and_relaxed_atomics() {
    let printed =
        |code: &str| text::print(&spirl::read(&words(&shader("", code), Env::OPENCL_1_2).unwrap()).unwrap());
    let barrier = printed("control_barrier Workgroup, Device, AcquireRelease|UniformMemory");
    assert!(
        barrier.contains("control_barrier Workgroup, Workgroup, SequentiallyConsistent|Cross"),
        "{barrier}"
    );
    for (order, expected) in
        [("None", [0, 0]), ("Release", [1, 0]), ("Acquire", [0, 1]), ("AcquireRelease", [1, 1])]
    {
        let text = printed(&format!("atomic_iadd %first, Workgroup, {order}|UniformMemory, 1"));
        let (before, after) = text.split_once("atomic_iadd").unwrap();
        assert_eq!(
            [before, after].map(|it| it.matches("memory_barrier Workgroup, Seq").count()),
            expected,
            "{text}"
        );
        assert!(after.contains(", Device, CrossWorkgroupMemory, 1"), "{text}");
    }
}

#[test]
fn opencl_refuses_what_its_version_lacks() {
    let kernel = |code: &str| {
        let head =
            "spirl 1; target opencl2.0; entry Kernel @k; func @k(%p: ptr<CrossWorkgroup, u64>, %x: u32)";
        text::parse(&format!("{head} {{ {code} }}")).unwrap()
    };
    for (code, expected) in [
        ("%sum: u32 = OpGroupIAdd Workgroup, Reduce, %x", "Groups"),
        ("%any: ptr<Generic, u64> = ptr_cast_to_generic %p", "GenericPointer"),
    ] {
        assert!(refusal(&kernel(code), Env::OPENCL_1_2).contains(expected), "{code}");
        words(&kernel(code), Env::OPENCL_2_0).unwrap();
    }
    assert!(
        refusal(&kernel("%y: u64 = uconvert %x; atomic_iadd %p, Device, None, %y"), Env::OPENCL_2_0)
            .contains("Int64Atomics")
    );
    let raw = shader("", "%p: ptr<StorageBuffer, u32> = OpRawAccessChainNV @out, 4, %n, 0");
    assert!(refusal(&raw, Env::OPENCL_2_2).contains("OpRawAccessChainNV"));
}

#[test]
fn a_module_with_subgroups_is_raised_to_1_6_only_if_it_must_be() {
    let version =
        |items: &str, code: &str, target: Target| Version(words(&shader(items, code), target).unwrap()[1]);
    let (size, elect) =
        ("var @size: ptr<Input, u32> [BuiltIn(SubgroupSize)]", "%e: bool = OpGroupNonUniformElect Subgroup");
    let plain = || Target::new(Env::VULKAN_1_3);
    assert_eq!(version("target vulkan1.1", "", plain()), Version::V1_6);
    assert_eq!(version("target vulkan1.1", elect, plain()), Version::V1_5);
    assert_eq!(version(&format!("target vulkan1.1\n{size}"), "%s = load @size", plain()), Version::V1_5);
    assert_eq!(version("target vulkan1.3", elect, plain()), Version::V1_6);
    let mut bare = plain();
    bare.extensions = Some(Vec::new());
    let dot = format!("{elect}; %d: u32 = OpUDot %n, %n, PackedVectorFormat4x8Bit");
    assert_eq!(version("target vulkan1.1", &dot, plain()), Version::V1_5);
    assert_eq!(version("target vulkan1.1", &dot, bare), Version::V1_6);
}
