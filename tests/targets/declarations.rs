//! Declarations and ops that are well typed, and that SPIR-V or Vulkan still has no place for.

use crate::{assembly, refusal, shader, words};
use spirl::{Env, Options, Specialization};
use spirl_run::{Device, Kernel, Launch};

/// What the shader leaves in `@out`, for Vulkan 1.2.
fn results(module: &spirl::Module, out: &[u32]) -> Vec<u32> {
    let kernel = Kernel::from_words(&words(module, Env::VULKAN_1_2).unwrap()).unwrap();
    Device::interpreter().run(&kernel, &Launch::new([1, 1, 1]).buffer(0, out)).unwrap().read(0).unwrap()
}

#[test]
fn a_built_in_is_declared_once() {
    let twice = |ty: &str| {
        let items = format!(
            "var @a: ptr<Input, vec3<u32>> [BuiltIn(WorkgroupId)]; var @b: ptr<Input, {ty}> [BuiltIn(WorkgroupId)]"
        );
        shader(&items, "%a = load @a; %b = load @b")
    };
    assert_eq!(assembly(&twice("vec3<u32>"), Env::VULKAN_1_2).matches("BuiltIn WorkgroupId").count(), 1);
    assert!(refusal(&twice("vec3<i32>"), Env::VULKAN_1_2).contains("WorkgroupId twice"));
}

#[test]
fn small_floats_are_converted_but_not_computed_with() {
    for ty in ["Float<16, BFloat16KHR>", "Float<8, Float8E4M3EXT>"] {
        let with = |code: &str| shader("", &format!("%f: f32 = bitcast %n; %x: {ty} = fconvert %f; {code}"));
        words(&with("%y: f32 = fconvert %x"), Env::VULKAN_1_3).unwrap();
        for code in
            [format!("%y: {ty} = fadd %x, %x"), "%y: bool = flt %x, %x".into(), "%y: bool = is_nan %x".into()]
        {
            assert!(refusal(&with(&code), Env::VULKAN_1_3).contains("no arithmetic"), "{code}");
        }
    }
    let items = "struct $Tiny [Block] { Float<6, Float6E2M3EXT> offset 0 }
        var @tiny: ptr<StorageBuffer, $Tiny> [DescriptorSet(0), Binding(1)]";
    assert!(refusal(&shader(items, "%t = load @tiny"), Env::VULKAN_1_3).contains("can't hold Float6E2M3EXT"));
}

#[test]
fn only_a_buffer_holds_a_runtime_array() {
    for (items, code) in [
        ("", "%list: ptr<Function, array<u32>> = variable"),
        ("var @list: ptr<Workgroup, array<u32>>", "%p = access_chain @list, 0"),
    ] {
        assert!(refusal(&shader(items, code), Env::VULKAN_1_2).contains("runtime array"), "{code}");
    }
}

#[test]
fn notes_stand_where_their_set_allows() {
    let debug = "OpExtInst set(\"NonSemantic.Shader.DebugInfo.100\")";
    let message =
        |items: &str, code: &str| words(&shader(items, code), Env::VULKAN_1_2).unwrap_err().to_string();
    assert!(message("", &format!("{debug}, DebugSource(\"a\")")).contains("only outside functions"));
    assert!(message(&format!("global @no = {debug}, DebugNoScope"), "").contains("only inside a function"));
    let note = |name, next| format!("global @{name} = OpExtInst set(\"NonSemantic.Notes\"), 1, {next}\n");
    assert!(message(&[note("a", "@b"), note("b", "@c"), note("c", "@a")].concat(), "").contains("cycle"));
    words(&shader(&[note("a", "@b"), note("b", "@c"), note("c", "7")].concat(), ""), Env::VULKAN_1_2)
        .unwrap();
}

#[test]
fn a_part_beyond_a_specialised_length_may_be_named_by_dead_code() {
    let code =
        "%list: ptr<Function, array<u32, @count>> = variable; %whole = load %list; %long = ugt @count, 3
        if %long { %last = extract %whole, 3; %more = insert %last, %whole, 2; store %list, %more }";
    let mut module = shader("spec @count: u32 [SpecId(0)] = 4", code);
    let words =
        spirl::compile(&mut module, &Options::new().specialize(Specialization::new().set(0, 2))).unwrap();
    spirl_testkit::validate(&words, module.env.name());
}

#[test]
fn a_strict_test_for_nan_or_infinity_reads_the_bits() {
    let floats = [1.0, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN];
    for ty in ["f32", "f64", "f16"] {
        let code = format!(
            "%f: f32 = bitcast %n; %x: {ty} = {} %f; %nan = is_nan %x; %inf = is_inf %x; %same = feq %x, %x
            %a = select %nan, 1, %zero; %b = select %inf, 2, %zero; %c = select %same, 4, %zero
            %ab = iadd %a, %b; %all = iadd %ab, %c; %to = access_chain @out, 0, 1; store %to, %all",
            if ty == "f32" { "copy" } else { "fconvert" }
        );
        let module = shader("", &format!("%zero = isub %n, %n; {code}"));
        let text = assembly(&module, Env::VULKAN_1_2);
        assert!(
            ["OpIsNan", "OpIsInf", "OpFOrdEqual", "Int64", "Int16"].iter().all(|it| !text.contains(it)),
            "{text}"
        );
        let found = floats.map(|float| results(&module, &[float.to_bits(), 0])[1]);
        assert_eq!(found, [4, if ty == "f16" { 6 } else { 4 }, 6, 6, 1, 1], "{ty}");
        let mut exact = spirl::Target::new(Env::VULKAN_1_2);
        exact.exact_float_widths = vec![16, 32, 64];
        assert!(assembly(&module, exact).contains("OpIsNan"));
    }
}

#[test]
fn each_chunk_of_a_wide_conversion_rounds_as_the_whole_did() {
    let items = "struct $Halves [Block] { vec8<f16> offset 0 }
        var @halves: ptr<StorageBuffer, $Halves> [DescriptorSet(0), Binding(1)]";
    let code = "%f: f32 = bitcast %n; %v: vec8<f32> = construct %f, %f, %f, %f, %f, %f, %f, %f
        %h: vec8<f16> [FPRoundingMode(RTZ)] = fconvert %v; %to = access_chain @halves, 0; store %to, %h";
    assert_eq!(assembly(&shader(items, code), Env::VULKAN_1_2).matches("FPRoundingMode RTZ").count(), 2);
}

#[test]
fn a_stepped_pointer_becomes_an_index_or_gets_a_stride() {
    let code = "%p = ptr_access_chain %first, %n; store %p, 9";
    let indexed = shader("", code);
    assert!(!assembly(&indexed, Env::VULKAN_1_2).contains("VariablePointers"));
    assert_eq!(results(&indexed, &[2, 0, 0]), [2, 0, 9]);
    assert!(
        assembly(&shader("capability VariablePointers", code), Env::VULKAN_1_2).contains("OpPtrAccessChain")
    );
    let address = "%w: u64 = uconvert %n; %a: ptr<PhysicalStorageBuffer, vec3<f32>> = convert_u_to_ptr %w
        %b = ptr_access_chain %a, %n; %v = load %b";
    assert!(assembly(&shader("", address), Env::VULKAN_1_2).contains("ArrayStride 16"));
}

#[test]
fn a_copy_with_a_size_needs_no_untyped_pointers_between_locals() {
    let copy = |size: &str| {
        let code = format!(
            "%from = variable array<u32, 3>(1, 2, 3); %to = variable array<i32, 3>(7, 8, 9); %twin = variable array<i32, 3>(0, 0, 0)
            OpCopyMemorySized %to, %from, {size}; OpCopyMemorySized %twin, %to, 12
            %p = access_chain %twin, %n; %x = load %p; %y: u32 = bitcast %x; %q = access_chain @out, 0, 1; store %q, %y"
        );
        shader("", &code)
    };
    assert!(!assembly(&copy("8"), Env::VULKAN_1_2).contains("Untyped"));
    assert_eq!([0, 1, 2].map(|index| results(&copy("8"), &[index, 0])[1]), [1, 2, 9]);
    for (size, expected) in [("6", [1, 2, 9]), ("%n", [7, 8, 9])] {
        assert!(!assembly(&copy(size), Env::VULKAN_1_2).contains("Untyped"));
        assert_eq!([0, 1, 2].map(|index| results(&copy(size), &[index, 0])[1]), expected);
    }
    let addresses = "%w: u64 = uconvert %n; %a: ptr<PhysicalStorageBuffer, u32> = convert_u_to_ptr %w
        OpCopyMemorySized %a, %a, %n";
    assert!(assembly(&shader("", addresses), Env::VULKAN_1_2).contains("Aligned 4"));
}

#[test]
fn the_vulkan_memory_model_gets_the_marks_of_members_parameters_and_atomics() {
    let items = "struct $Flags [Block] { u32 offset 0, u32 offset 4 [Volatile] }
        var @flags: ptr<StorageBuffer, $Flags> [DescriptorSet(0), Binding(1)]
        var @shared: ptr<Workgroup, u32>
        func @peek(%p: ptr<Workgroup, u32> [Coherent]) { %peeked = load %p }";
    let code = "%tile: CooperativeMatrixKHR<u32, Subgroup, 8, 8, 2> = construct %n
        %a = access_chain @flags, 0; %plain = load %a; %b = access_chain @flags, 1; %marked = load %b
        %counted = atomic_iadd %b, Device, None, 1; call @peek(@shared)";
    let text =
        spirl::text::print(&spirl::read(&words(&shader(items, code), Env::VULKAN_1_3).unwrap()).unwrap());
    let line = |name: &str| text.lines().find(|line| line.trim().starts_with(name)).unwrap();
    let has = |name| ["Volatile", "MakePointerVisible"].map(|word| line(name).contains(word));
    assert_eq!(
        ["%plain", "%marked", "%counted", "%peeked"].map(has),
        [[false; 2], [true; 2], [true, false], [false, true]]
    );
}

#[test]
fn opencl_copies_a_long_array_in_a_loop() {
    let items = "struct $Table [Block] { array<u32, 1000, stride 4> offset 0, array<u32, 1000, stride 4> offset 4000 }
        var @table: ptr<StorageBuffer, $Table> [DescriptorSet(0), Binding(1)]";
    let module = shader(
        items,
        "%a = access_chain @table, 0; %b = access_chain @table, 1; %all = load %a; store %b, %all",
    );
    assert!(words(&module, Env::OPENCL_2_0).unwrap().len() < 600);
}
