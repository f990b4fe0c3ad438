//! Targets that lack something, or that list something optional.

use crate::{assembly, refusal, samples, shader, words};
use spirl::ir::Flags;
use spirl::spv::{Capability, GroupOperation};
use spirl::{Env, Place, Target, text};

fn having(capabilities: &[Capability]) -> Target {
    let mut target = Target::new(Env::VULKAN_1_2);
    target.capabilities = Some(capabilities.to_vec());
    target
}

#[test]
fn a_missing_capability_is_blamed_on_its_op() {
    let module = shader("", "%wide: f64 = convert_u_to_f %n");
    let error = words(&module, having(&[Capability::Int64])).unwrap_err();
    assert_eq!(
        error.message(),
        "`convert_u_to_f` on f64 needs the Float64 capability, which the target lacks"
    );
    assert!(matches!(error.place(), Some(Place::Text { line: 9, .. })), "{error}");
    words(&module, having(&[Capability::Float64])).unwrap();
}

#[test]
fn a_declared_width_that_nothing_uses_is_dropped_only_if_the_target_lacks_it() {
    let module = shader("capability Shader, Float64", "");
    assert!(!assembly(&module, having(&[])).contains("Float64"));
    assert!(assembly(&module, Env::VULKAN_1_2).contains("Float64"));
    let error = words(&shader("capability Shader, Geometry", ""), having(&[])).unwrap_err();
    assert_eq!(error.message(), "the module declares the Geometry capability, which the target lacks");
}

#[test]
fn a_missing_extension_is_blamed_on_its_op() {
    let module = shader("", "%dot: u32 = udot %n, %n, PackedVectorFormat4x8Bit");
    let mut target = Target::new(Env::VULKAN_1_2);
    target.extensions = Some(Vec::new());
    let message = refusal(&module, target.clone());
    assert!(
        message.starts_with("`udot` needs") && message.contains("SPV_KHR_integer_dot_product"),
        "{message}"
    );
    target.env = Env::VULKAN_1_3;
    words(&module, target).unwrap();
}

#[test]
fn limits_hold_to_the_byte() {
    let items = "struct $Push [Block] { a: u32 offset 0, b: vec2<f32> offset 120 }
        var @push: ptr<PushConstant, $Push>
        var @tile: ptr<Workgroup, array<vec3<f32>, 100>>
        var @count: ptr<Workgroup, u32>
        var @unused: ptr<Workgroup, array<u32, 100000>>";
    let module = shader(items, "%p = load @push; %t = load @tile; %c = load @count");
    let mut target = Target::new(Env::VULKAN_1_2);
    (target.limits.push_constant_bytes, target.limits.workgroup_bytes) = (Some(128), Some(1204));
    (target.limits.workgroup_size, target.limits.workgroup_invocations) = (Some([8, 2, 1]), Some(16));
    words(&module, target.clone()).unwrap();
    let refused = |narrow: fn(&mut spirl::Limits)| {
        let mut target = target.clone();
        narrow(&mut target.limits);
        refusal(&module, target)
    };
    assert!(refused(|it| it.push_constant_bytes = Some(127)).contains("128 bytes of push constants"));
    assert!(refused(|it| it.workgroup_bytes = Some(1203)).contains("1204 bytes of workgroup memory"));
    assert!(refused(|it| it.workgroup_size = Some([8, 1, 1])).contains("2 along y"));
    assert!(refused(|it| it.workgroup_invocations = Some(15)).contains("16 invocations"));
}

#[test]
fn strict_floats_ask_for_float_controls_where_they_are_listed() {
    let product = |flags| {
        let square = |b: &spirl::builder::Builder, x| b.with_fast_math(flags, || b.mul(x, x));
        samples::computing("product", |b, floats, _| vec![square(b, b.get(floats, 0))]).module
    };
    let mut target = having(&[Capability::SignedZeroInfNanPreserve]);
    target.exact_float_widths = vec![32, 64];
    let strict = assembly(&product(Flags::NONE), target.clone());
    assert!(strict.contains("SignedZeroInfNanPreserve 32") && !strict.contains("Preserve 64"), "{strict}");
    assert!(!assembly(&product(Flags::FAST), target.clone()).contains("Preserve"));
    assert!(!assembly(&product(Flags::NONE), Env::VULKAN_1_2).contains("Preserve"));
    target.env = Env::VULKAN_1_1;
    assert!(assembly(&product(Flags::NONE), target).contains("SPV_KHR_float_controls"));
}

#[test]
fn subgroup_ops_ask_for_maximal_reconvergence_where_it_is_listed() {
    let sum = samples::computing("sum", |b, _, words| {
        vec![b.subgroup(spirl::builder::Combine::Add, GroupOperation::Reduce, b.get(words, 1))]
    });
    let mut target = Target::new(Env::VULKAN_1_2);
    assert!(!assembly(&sum.module, target.clone()).contains("Reconverges"));
    target.extensions = Some(vec!["SPV_KHR_maximal_reconvergence".into()]);
    assert!(assembly(&sum.module, target.clone()).contains("MaximallyReconvergesKHR"));
    assert!(!assembly(&shader("", ""), target).contains("econverg"));
}

#[test]
fn cooperative_matrices_bring_the_memory_model_and_its_operands() {
    let body = "%m: CooperativeMatrixKHR<u32, Subgroup, 8, 8, 2> = construct %n
        store @shared, %n
        control_barrier Workgroup, Workgroup, AcquireRelease|WorkgroupMemory";
    let words = words(&shader("var @shared: ptr<Workgroup, u32>", body), Env::VULKAN_1_3).unwrap();
    let printed = text::print(&spirl::read(&words).unwrap());
    for part in ["model Logical, Vulkan", "%n, NonPrivatePointer", "MakeAvailable|MakeVisible"] {
        assert!(printed.contains(part), "{part} is not in\n{printed}");
    }
}

#[test]
fn wide_vectors_stay_where_the_target_lists_them() {
    let module = shader("", "%v: vec8<u32> = construct %n, %n, %n, %n, %n, %n, %n, %n; %w = iadd %v, %v");
    assert_eq!(assembly(&module, Env::VULKAN_1_2).matches("OpIAdd").count(), 2);
    assert_eq!(assembly(&module, having(&[Capability::LongVectorEXT])).matches("OpIAdd").count(), 1);
}

#[test]
fn recursion_is_shown_as_a_cycle() {
    let items = "func @even(%n: u32) { call @odd(%n); return }
        func @odd(%n: u32) { call @leaf(); call @even(%n); return }
        func @leaf() { return }";
    let module = shader(items, "call @odd(%n)");
    assert_eq!(refusal(&module, Env::VULKAN_1_2), "vulkan1.2 allows no recursion: `even` -> `odd` -> `even`");
    words(&module, Env::SPV_1_5).unwrap();
    words(&shader(items, "call @leaf()"), Env::VULKAN_1_2).unwrap();
}

#[test]
fn vulkan_takes_a_library_only_from_who_asks_for_one() {
    let export = "func @f() [LinkageAttributes(\"f\", Export)] {}";
    let compile = |items: &str, env: Option<Env>| {
        let mut module = text::parse(&format!("spirl 1\n{items}")).unwrap();
        spirl::compile(&mut module, &spirl::Options::new().target_env(env))
            .map_err(|error| error.message().to_owned())
    };
    for env in [None, Some(Env::VULKAN_1_2)] {
        let message = compile("func @f() {}", env).unwrap_err();
        assert_eq!(message, "the module has no entry point, and vulkan1.2 takes no libraries");
    }
    let message = words(&shader(export, ""), Env::VULKAN_1_2).unwrap_err().message().to_owned();
    assert_eq!(message, "`f` is imported or exported, and vulkan1.2 has no linkage");
    let library = format!("capability Linkage\n{export}");
    assert!(compile(&library, Some(Env::VULKAN_1_2)).is_err());
    spirl_testkit::validate(&compile(&library, None).unwrap(), "spv1.5");
    spirl_testkit::validate(&compile(export, Some(Env::SPV_1_5)).unwrap(), "spv1.5");
}

#[test]
fn an_entry_point_needs_the_modes_of_its_stage() {
    let stage = |model: &str, rest: &str| {
        text::parse(&format!("spirl 1; entry {model} @main; func @main() {rest}")).unwrap()
    };
    for (model, rest, lacking) in [
        ("GLCompute", "{}", "LocalSize or LocalSizeId"),
        ("Fragment", "{}", "OriginUpperLeft or OriginLowerLeft"),
        ("Geometry", "mode Triangles {}", "OutputPoints, OutputLineStrip or OutputTriangleStrip"),
        ("MeshEXT", "mode LocalSize(1, 1, 1), OutputPoints, OutputVertices(1) {}", "OutputPrimitivesEXT"),
    ] {
        let expected = format!("the {model} entry point `main` needs the mode {lacking}");
        assert_eq!(refusal(&stage(model, rest), Env::VULKAN_1_2), expected);
    }
    words(&stage("GLCompute", "{}"), Env::SPV_1_5).unwrap();

    let sized = stage("GLCompute", "{}; global @size [BuiltIn(WorkgroupSize)] = const vec3<u32>(8, 8, 1)");
    let mut target = Target::new(Env::VULKAN_1_2);
    words(&sized, target.clone()).unwrap();
    target.limits.workgroup_invocations = Some(32);
    assert!(refusal(&sized, target).contains("64 invocations"));
}

#[test]
fn a_binary_that_only_implies_shader_gains_no_capability() {
    let items = "capability Shader, VariablePointersStorageBuffer, Int8
        struct $Byte [Block] { byte: u8 offset 0 }
        var @byte: ptr<StorageBuffer, $Byte> [DescriptorSet(0), Binding(1)]";
    let source = assembly(&shader(items, "%byte = load @byte"), Env::VULKAN_1_3);
    let binary = spirl::assemble(&source.replace("OpCapability Shader\n", "")).unwrap();
    assert!(!assembly(&spirl::read(&binary).unwrap(), Env::VULKAN_1_3).contains("8BitAccess"));
}
