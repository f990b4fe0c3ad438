//! Scopes, semantics, alignments and memory models, as a target takes them.

use crate::samples::Sample;
use crate::{assembly, check_everywhere, refusal, shader, words};
use spirl::{Env, Module, text};
use spirl_run::Launch;

/// The valid binary of a module, as IR text.
fn printed(module: &Module, env: Env) -> String {
    text::print(&spirl::read(&words(module, env).unwrap()).unwrap())
}

#[test]
fn semantics_that_vulkan_refuses_get_a_form_that_orders_as_much() {
    let cases = [
        (
            "atomic_iadd %first, Device, SequentiallyConsistent|UniformMemory, 1",
            "AcquireRelease|UniformMemory",
        ),
        ("atomic_iadd %first, Device, Acquire|Release|ImageMemory, 1", "AcquireRelease|ImageMemory"),
        ("atomic_iadd @count, Workgroup, Release, 0", "Release|WorkgroupMemory"),
        ("atomic_iadd %first, QueueFamily, UniformMemory, 1", "Device, Relaxed"),
        ("atomic_iadd %first, Invocation, Acquire|UniformMemory, 1", "Invocation, Relaxed"),
        ("atomic_load %first, Device, SequentiallyConsistent", "Acquire|UniformMemory"),
        (
            "atomic_store @count, Device, AcquireRelease|MakeAvailable|MakeVisible, 1",
            "Release|WorkgroupMemory",
        ),
        (
            "atomic_compare_exchange %first, Device, Release, AcquireRelease, 7, 1000",
            "AcquireRelease|UniformMemory, Acquire|UniformMemory",
        ),
        ("memory_barrier Device, UniformMemory", "AcquireRelease|UniformMemory"),
        ("control_barrier Workgroup, Workgroup, AcquireRelease", "Workgroup, Workgroup, Relaxed"),
    ];
    let items = "var @count: ptr<Workgroup, u32>";
    for (code, expected) in cases {
        let text = printed(&shader(items, code), Env::VULKAN_1_2).replace("None", "Relaxed");
        assert!(
            text.contains(&format!(", {expected}")) || text.contains(&format!(" {expected}\n")),
            "{code}\n{text}"
        );
    }
    let all = shader(items, &cases.map(|case| case.0).join("\n"));
    check_everywhere(&Sample::new("orders", all, Launch::new([1, 1, 1]).numbers("out", [1])));

    assert!(!assembly(&shader("", "memory_barrier Device, None"), Env::VULKAN_1_2).contains("Barrier"));
    let narrow = shader("", "memory_barrier Subgroup, AcquireRelease|UniformMemory");
    assert!(printed(&narrow, Env::VULKAN_1_0).contains("memory_barrier Device"));
    assert!(printed(&narrow, Env::VULKAN_1_1).contains("memory_barrier Subgroup"));
    assert!(printed(&shader("", cases[0].0), Env::SPV_1_5).contains("SequentiallyConsistent"));
}

#[test]
fn scopes_without_a_stand_in_are_refused() {
    for (code, expected) in [
        ("atomic_iadd %first, CrossDevice, None, 1", "Vulkan has no CrossDevice scope"),
        ("atomic_iadd %first, 77, None, 1", "77 is not a scope"),
        ("atomic_iadd %first, @scope, None, 1", "must be plain constants"),
        ("atomic_iadd %first, Device, Volatile, 1", "need the Vulkan memory model"),
        ("%v = variable %n; atomic_iadd %v, Device, None, 1", "no atomics on Function memory"),
        ("control_barrier Device, Device, None", "must be Subgroup or Workgroup, not Device"),
        ("subgroup_iadd Workgroup, Reduce, %n", "must be Subgroup under Vulkan, not Workgroup"),
        ("subgroup_rotate Subgroup, %n, 1, 3", "must be a power of two, not 3"),
        ("load %first, NonPrivatePointer", "goes with the Vulkan memory model, not with GLSL450"),
    ] {
        let message = refusal(&shader("spec @scope: u32 [SpecId(0)] = 1", code), Env::VULKAN_1_2);
        assert!(message.ends_with(expected), "{code}: {message}");
    }
}

#[test]
fn addresses_bring_their_model_and_alignments() {
    let items = "struct $Node { small: u32 offset 0, large: u64 offset 8 }
        struct $Push [Block] { node: ptr<PhysicalStorageBuffer, $Node> offset 0 }
        var @push: ptr<PushConstant, $Push>";
    let body = "%at = access_chain @push, 0; %node = load %at; %whole = load %node, Volatile
        %part = access_chain %node, 0; copy_memory %first, %part; %again = load %part, Aligned(16)";
    let module = shader(items, body);
    let text = printed(&module, Env::VULKAN_1_2);
    for part in [
        "PhysicalStorageBuffer64",
        "%node, Volatile|Aligned(8)",
        "load %part, Aligned(4)",
        "%part, Aligned(16)",
    ] {
        assert!(text.contains(part), "{part} is not in\n{text}");
    }
    let launch = Launch::new([1, 1, 1]).numbers("out", [1]).numbers("node", [5, 6]);
    check_everywhere(&Sample::new("addresses", module, launch));
}

#[test]
fn a_coherent_member_stays_so_under_the_vulkan_memory_model() {
    let items = "struct $Flag [Block] { flag: u32 offset 0 [Coherent] }
        var @flag: ptr<StorageBuffer, $Flag> [DescriptorSet(0), Binding(1)]";
    let body = "%m: CooperativeMatrixKHR<u32, Subgroup, 8, 8, 2> = construct %n
        %at = access_chain @flag, 0; store %at, %n
        memory_barrier Device, SequentiallyConsistent|UniformMemory";
    let text = printed(&shader(items, body), Env::VULKAN_1_3);
    for part in ["%n, MakePointerAvailable", "AcquireRelease|UniformMemory|MakeAvailable|MakeVisible"] {
        assert!(text.contains(part), "{part} is not in\n{text}");
    }
}

/// A shader that must move to the Vulkan memory model, as it is after that.
fn with_matrix(items: &str, body: &str, env: Env) -> String {
    let body = format!("%m: CooperativeMatrixKHR<u32, Subgroup, 8, 8, 2> = construct %n; {body}");
    printed(&shader(items, &body), env)
}

#[test]
fn a_buffer_block_is_shared_in_the_vulkan_model_and_a_uniform_buffer_is_not() {
    for (on_member, on_variable) in [("[Coherent]", ""), ("", ", Coherent")] {
        let items = format!(
            "target vulkan1.1
            struct $Flag [BufferBlock] {{ u32 offset 0 {on_member} }}; struct $Given [Block] {{ u32 offset 0 }}
            var @flag: ptr<Uniform, $Flag> [DescriptorSet(0), Binding(1){on_variable}]
            var @given: ptr<Uniform, $Given> [DescriptorSet(0), Binding(2)]"
        );
        let body =
            "%from = access_chain @given, 0; %x = load %from; %at = access_chain @flag, 0; store %at, %x";
        let text = with_matrix(&items, body, Env::VULKAN_1_1);
        assert!(text.contains("%x, MakePointerAvailable") && text.contains("load %from\n"), "{text}");
    }
}

#[test]
fn a_copy_with_memory_operands_is_shared_in_the_vulkan_model() {
    for (operands, stored) in [("Aligned(4)", "Aligned(4)|NonPrivate"), ("None, Aligned(4)", ", NonPrivate")]
    {
        let body = format!("copy_memory @shared, %first, {operands}");
        let text = with_matrix("var @shared: ptr<Workgroup, u32>", &body, Env::VULKAN_1_3);
        let has = |op: &str, part: &str| text.lines().any(|line| line.contains(op) && line.contains(part));
        assert!(has("load %first", "Aligned(4)|NonPrivate") && has("store @shared", stored), "{text}");
    }
}

#[test]
fn a_coherent_parameter_becomes_operands_in_the_vulkan_model() {
    let items = "type $Image = image<u32, 2D, storage, R32ui>
        var @image: ptr<UniformConstant, $Image> [DescriptorSet(0), Binding(1), Coherent]
        func @clear(%target: ptr<UniformConstant, $Image> [Coherent]) {
          %image = load %target; image_write %image, vec2<u32>(0, 0), vec4<u32>(0, 0, 0, 0)
        }";
    let text = with_matrix(items, "call @clear(@image)", Env::VULKAN_1_3);
    assert!(text.contains("MakeTexelAvailable") && !text.contains("Coherent"), "{text}");
}

#[test]
fn well_typed_uses_of_memory_that_the_target_forbids_are_refused() {
    let block = "struct $Settings [Block] { gain: u32 offset 0 }
        var @settings: ptr<Uniform, $Settings> [DescriptorSet(0), Binding(1)]";
    let uniform = |op: &str| shader(block, &format!("%gain = access_chain @settings, 0; {op}"));
    let shared = |first| shader(&format!("var @shared: ptr<Workgroup, u32> = {first}"), "store @shared, %n");
    for (module, message) in [
        (uniform("store %gain, %n"), "`store` writes to a uniform buffer, which can only be read"),
        (uniform("copy_memory %gain, %first"), "`copy_memory` writes to a uniform buffer"),
        (uniform("atomic_iadd %gain, Device, None, 1"), "`atomic_iadd` writes to a uniform buffer"),
        (shader("", "%all = load @out"), "`load` takes all of `$Words`, whose length only the host knows"),
        (shared(7), "`@shared` is in Workgroup, where only a null constant can be an initializer"),
    ] {
        let refusal = refusal(&module, Env::VULKAN_1_3);
        assert!(refusal.starts_with(message), "{refusal}");
    }
    for module in
        [uniform("copy_memory %first, %gain"), shader("", "store %first, %n, Aligned(4)"), shared(0)]
    {
        words(&module, Env::VULKAN_1_3).unwrap();
    }
}
