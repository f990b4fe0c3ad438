//! Compute shaders lowered to kernels, and run on OpenCL. Vulkan is never loaded here: some builds of
//! lavapipe and PoCL crash when both compile in one process.

mod resident;
#[path = "../targets/samples.rs"]
mod samples;

use spirl::builder::{Access, Builder, Layout};
use spirl::run::{Device, Kernel, Launch};
use spirl::{Env, ErrorKind, KernelArgument, Level, Module, Options, Type, compile, text};
use std::sync::OnceLock;

fn opencl() -> Option<&'static Device> {
    static DEVICE: OnceLock<Result<Device, spirl::Error>> = OnceLock::new();
    let skip = |error: &spirl::Error| spirl_testkit::skip(&format!("runs on OpenCL: {}", error.message()));
    DEVICE.get_or_init(Device::opencl).as_ref().map_err(skip).ok()
}

fn computes_the_same(sample: &samples::Sample) {
    if let Some(device) = opencl() {
        sample.check(device, &Kernel::new(&sample.module).unwrap());
    }
}

fn refusal(mut module: Module, env: Env) -> String {
    let error = compile(&mut module, &Options::new().target_env(env)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    error.message().to_owned()
}

#[test]
fn a_kernel_module_takes_the_arguments_of_its_shader() {
    let Some(device) = opencl() else { return };
    let words = spirl::assemble(include_str!("../untyped/kernels.spvasm")).unwrap();
    // No invocation's change to the struct is read by another, since some drivers share one copy.
    let launch = Launch::new([1, 1, 1]).buffer("data", &[1u32, 2]).push_numbers("plan", [10, 100, 200]);
    let launch = launch.specialize("local_size_x", 2).specialize("ring", 8);
    let output = device.run(&Kernel::from_words(&words).unwrap().entry("rotate_left"), &launch).unwrap();
    assert_eq!(output.read::<u32>("data").unwrap(), [120, 110]);
}

#[test]
fn samples_are_valid_kernels() {
    for sample in samples::all() {
        sample.compile(Env::OPENCL_1_2, Level::None);
        sample.compile(Env::OPENCL_2_2, Level::Speed);
        sample.compile(Env::OPENCL_3_0, Level::None);
    }
}

#[test]
fn samples_compute_the_same() {
    samples::all().iter().for_each(computes_the_same);
}

#[test]
fn optimised_binaries_for_vulkan_run_too() {
    let Some(device) = opencl() else { return };
    for sample in &samples::all()[..3] {
        sample.check(device, &Kernel::from_words(&sample.compile(Env::VULKAN_1_0, Level::Speed)).unwrap());
    }
}

#[test]
fn a_kernel_takes_pointers_sizes_and_scalars() {
    let mut module = samples::all()[0].module.clone();
    let arguments = spirl::kernel_arguments(&module, module.entry_points[0].func).unwrap();
    let buffer = |binding| {
        [KernelArgument::Buffer { set: 0, binding }, KernelArgument::BufferSize { set: 0, binding }]
    };
    let scalar = KernelArgument::PushConstant { offset: 0, size: 4 };
    assert_eq!(arguments, [&buffer(0)[..], &buffer(1), &[scalar]].concat());
    compile(&mut module, &Options::new().target_env(Env::OPENCL_1_2).level(Level::Speed)).unwrap();
    let printed = text::print(&module);
    let floats = "ptr<CrossWorkgroup, f32>";
    let signature = format!("@saxpy(%x: {floats}, %x_size: u64, %out: {floats}, %out_size: u64, %a: f32)");
    assert!(printed.contains(&signature) && printed.contains("ContractionOff"), "{printed}");
    assert!(!printed.contains("variable"), "{printed}");
}

#[test]
fn device_addresses_become_arguments() {
    let b = Builder::new(Env::VULKAN_1_2);
    let out = b.buffer("out", b.vector(Type::F32, 3), Access::Write);
    let packed = b.address(b.runtime_array(b.vector(Type::F32, 3)), Layout::Scalar);
    let push = b.push_constants([("points", packed)]);
    b.compute("gather", 2, || b.set(out, b.global_id(0), b.get(b.get(push, "points"), b.global_id(0))));
    let launch = Launch::new([1, 1, 1]).buffer("points", &[1f32, 2.0, 3.0, 4.0, 5.0, 6.0]).zeros("out", 2);
    let sample = samples::Sample::new("addresses", b.finish().unwrap(), launch);
    sample.compile(Env::OPENCL_1_2, Level::None);
    computes_the_same(&sample);
}

#[test]
fn matrices_by_rows_keep_their_layout() {
    let module = text::parse(
        "spirl 1
        struct $Data [Block] {
          rows: mat2x3<f32> offset 0 [RowMajor, MatrixStride(16)]
          columns: mat2x3<f32> offset 48 [ColMajor, MatrixStride(16)]
        }
        var @out: ptr<StorageBuffer, $Data> [DescriptorSet(0), Binding(0)]
        entry GLCompute @main
        func @main() mode LocalSize(1, 1, 1) {
          %rows = access_chain @out, 0
          %columns = access_chain @out, 1
          %second = access_chain @out, 1, 1
          %column = load %second
          copy_memory %columns, %rows
          %first = access_chain %rows, 0
          store %first, %column
          return
        }",
    );
    let sample = samples::Sample::new("rows", module.unwrap(), Launch::new([1, 1, 1]).numbers("out", 1..13));
    sample.compile(Env::OPENCL_1_2, Level::None);
    computes_the_same(&sample);
}

#[test]
fn a_device_gives_its_target() {
    let Some(device) = opencl() else { return };
    let most = device.target().limits.workgroup_invocations.unwrap();
    let b = Builder::new(Env::VULKAN_1_2);
    b.compute("huge", [most, 2], || {});
    let error = device.run(&Kernel::new(&b.finish().unwrap()).unwrap(), &Launch::new([1, 1, 1])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
}

#[test]
fn what_has_no_kernel_form_is_refused() {
    let b = Builder::new(Env::VULKAN_1_2);
    b.fragment("paint", || {});
    assert_eq!(
        refusal(b.finish().unwrap(), Env::OPENCL_1_2),
        "opencl1.2 has no Fragment stage, which `paint` is"
    );

    let vote = samples::computing("vote", |b, _, words| {
        vec![b.subgroup(spirl::builder::Combine::Add, spirl::spv::GroupOperation::Reduce, b.get(words, 1))]
    });
    let message = refusal(vote.module, Env::OPENCL_2_2);
    assert_eq!(message, "`subgroup_iadd`: opencl2.2 has no subgroup ops");
    let quad = shader("", "%r = quad_swap Subgroup, %id, 1");
    assert_eq!(refusal(quad, Env::OPENCL_3_0_SPV_1_3), "`quad_swap`: OpenCL has no quads");
    let items = "spec @f: f32 [SpecId(0)] = 1.0; global @half: f32 = OpSpecConstantOp quantize_to_f16(@f)";
    assert!(refusal(shader(items, "%r: u32 = bitcast @half"), Env::OPENCL_1_2).contains("QuantizeToF16"));
    let matrix = "%m: CooperativeMatrixKHR<u32, Subgroup, 8, 8, 2> = construct %id; %r = extract %m, 0";
    assert_eq!(refusal(shader("", matrix), Env::OPENCL_1_2), "opencl1.2 has no cooperative matrices");
    assert!(refusal(shader("", "%r = copy %id"), Env::OPENCL_1_2_EMBEDDED).contains("Int64"));
}

/// Four invocations, which each have `%id` and leave `%r` in `@out`.
fn shader(items: &str, code: &str) -> Module {
    let source = format!(
        "spirl 1; entry GLCompute @main
        struct $Words [Block] {{ words: array<u32, stride 4> offset 0 }}
        var @out: ptr<StorageBuffer, $Words> [DescriptorSet(0), Binding(0)]
        var @id: ptr<Input, u32> [BuiltIn(LocalInvocationIndex)]
        {items}
        func @main() mode LocalSize(4, 1, 1) {{
            %id = load @id; {code}; %at = access_chain @out, 0, %id; store %at, %r
        }}"
    );
    text::parse(&source).unwrap_or_else(|error| panic!("{error}"))
}

fn sample(module: Module) -> samples::Sample {
    samples::Sample::new("text", module, Launch::new([1, 1, 1]).zeros("out", 4))
}

#[test]
fn subgroup_ops_work_on_scalars() {
    let items = "var @lane: ptr<Input, u32> [BuiltIn(SubgroupLocalInvocationId)]
        var @size: ptr<Input, u32> [BuiltIn(SubgroupSize)]";
    let code = "%lane = load @lane; %size = load @size; %odd = bitwise_and %lane, 1; %is_odd = ieq %odd, 1
        %pair: vec2<u32> = construct %id, %size
        %swapped = subgroup_shuffle_xor Subgroup, %pair, 1
        %was_odd = subgroup_shuffle_xor Subgroup, %is_odd, 1
        %ballot = subgroup_ballot Subgroup, %was_odd; %bits = extract %ballot, 0
        %other = extract %swapped, 0; %seen = extract %swapped, 1; %fits = uge %seen, 4
        %tens = imul %other, 10; %sum = iadd %tens, %bits; %r = select %fits, %sum, 0";
    let moves = sample(shader(items, code));
    moves.compile(Env::OPENCL_3_0_SPV_1_3, Level::Speed);
    let needed =
        [spirl::spv::Capability::GroupNonUniformShuffle, spirl::spv::Capability::GroupNonUniformBallot];
    match opencl().filter(|device| needed.iter().all(|&it| device.target().allows(it))) {
        Some(device) => moves.check(device, &Kernel::new(&moves.module).unwrap()),
        None => spirl_testkit::skip("subgroup ops on OpenCL"),
    }
    assert_eq!(
        refusal(moves.module, Env::OPENCL_3_0),
        "SubgroupLocalInvocationId can't be lowered for opencl3.0"
    );

    // PoCL lacks these.
    let code = "%pair: vec2<u32> = construct %id, 7; %sums = subgroup_iadd Subgroup, InclusiveScan, %pair
        %same = subgroup_all_equal Subgroup, %pair; %x = extract %sums, 0; %y = extract %sums, 1; %r = select %same, %x, %y";
    let words = sample(shader("", code)).compile(Env::OPENCL_3_0_SPV_1_3, Level::None);
    let listing = spirl::disassemble(&words).unwrap();
    assert_eq!(
        ["OpGroupNonUniformIAdd", "OpGroupNonUniformAllEqual"].map(|it| listing.matches(it).count()),
        [2, 2]
    );
}

#[test]
fn pointers_are_compared_and_cast_as_addresses() {
    let items = "struct $Push [Block] { data: ptr<PhysicalStorageBuffer, u32> offset 0 }; var @push: ptr<PushConstant, $Push>";
    let code = "%own = access_chain @out, 0, %id; %second = access_chain @out, 0, 1; %is_second = ptr_eq %own, %second
        %slot = access_chain @push, 0; %data = load %slot; %bits: vec2<u32> = bitcast %data
        %again: ptr<PhysicalStorageBuffer, u32> = bitcast %bits; %n = load %again, Aligned(4)
        %r = select %is_second, %n, 0";
    let mut sample = sample(shader(items, code));
    sample.launch = sample.launch.numbers("data", [77]);
    sample.compile(Env::OPENCL_1_2, Level::None);
    computes_the_same(&sample);
}

#[test]
fn a_lane_inside_an_array_is_reached_in_two_steps() {
    let items = "var @shared: ptr<Workgroup, array<array<vec2<u32>, 2>, 4>>";
    let code = "%own = access_chain @shared, %id; store %own, null<array<vec2<u32>, 2>>
        %last = access_chain %own, 1, 1; store %last, %id
        %whole = load %own; %vector = extract %whole, 1; %r = extract %vector, 1";
    let sample = sample(shader(items, code));
    let printed = text::print(&spirl::read(&sample.compile(Env::OPENCL_1_2, Level::None)).unwrap());
    assert!(!printed.contains("extract %whole, 1, 1"), "{printed}");
    computes_the_same(&sample);
}

#[test]
fn things_of_one_name_stay_apart() {
    let items = "note Source GLSL, 450, \"a.comp\", \"#version 450\"
        var @tile: ptr<Workgroup, array<u32, 4>>; var @tile#2: ptr<Workgroup, array<u32, 4>>
        func @f(%x: u32) -> u32 { %y = iadd %x, 1; return %y }
        func @f#2(%x: u32) -> u32 { %y = imul %x, 10; return %y }";
    let code =
        "%a = call @f(%id); %b = call @f#2(%a); %p = access_chain @tile, %id; %q = access_chain @tile#2, %id
        store %p, %a; store %q, %b; %first = load %p; %r = iadd %first, %b";
    let sample = sample(shader(items, code));
    assert!(!text::print(&spirl::read(&sample.compile(Env::OPENCL_1_2, Level::None)).unwrap()).contains('#'));
    computes_the_same(&sample);

    let kernel = |name: &str| {
        let source = format!(
            "spirl 1; target opencl1.2; entry Kernel @{name}; func @helper() {{}}; func @{name}() {{ call @helper() }}"
        );
        text::parse(&source).unwrap()
    };
    let linked = spirl::Linker::new().input("a", kernel("a")).input("b", kernel("b")).link().unwrap();
    assert!(text::print(&linked).contains("call @helper.1()"));
}

#[test]
fn a_copy_between_layouts_goes_with_them() {
    let code = "%laid: array<u32, 2, stride 16> = construct 5, %id
        %plain: array<u32, 2> = copy_logical %laid; %r = extract %plain, 1";
    let sample = sample(shader("", code));
    sample.compile(Env::OPENCL_1_2, Level::None);
    computes_the_same(&sample);
}

#[test]
fn a_shader_that_was_written_for_opencl_can_be_hardened() {
    let items = "target opencl1.2; var @shared: ptr<Workgroup, array<u32, 8>>";
    let mut module = shader(items, "%p = access_chain @shared, %id; %r = load %p");
    let words = compile(&mut module, &Options::new().harden(spirl::Hardening::all())).unwrap();
    spirl_testkit::validate(&words, "opencl1.2");
    assert!(spirl::disassemble(&words).unwrap().contains("OpControlBarrier"));
}

#[test]
fn a_kernel_is_not_turned_into_a_shader_for_opengl() {
    let kernel = spirl::read(&samples::all()[0].compile(Env::OPENCL_1_2, Level::None)).unwrap();
    let message = refusal(kernel, Env::OPENGL_4_5);
    assert_eq!(message, "a module of the Kernel model can't be compiled for opengl4.5");
}

#[test]
fn functions_of_one_name_stay_apart() {
    let b = Builder::new(Env::VULKAN_1_2);
    let out = b.buffer("out", Type::U32, Access::Write);
    let one = b.function("overloaded", [], Type::U32, |[]| 1);
    let double = b.function("overloaded", [Type::U32], Type::U32, |[x]| b.add(x, x));
    b.compute("main", 1, || b.set(out, 0, b.call(double, b.call(one, ()))));
    let sample = samples::Sample::new("names", b.finish().unwrap(), Launch::new([1, 1, 1]).zeros("out", 1));
    let text = spirl::disassemble(&sample.compile(Env::OPENCL_1_2, Level::None)).unwrap();
    assert_eq!(text.matches("\"overloaded\"").count(), 1, "{text}");
    computes_the_same(&sample);
}

#[test]
fn a_lane_of_a_boolean_vector_is_reached_through_the_whole() {
    let items = "var @flags: ptr<Private, array<vec4<bool>, 4>>";
    let code = "%own = access_chain @flags, %id; store %own, vec4<bool>(false, true, false, false)
        %written = access_chain @flags, %id, 3; store %written, true
        %read = access_chain @flags, %id, %id; %flag = load %read; %r = select %flag, 5, 2";
    let sample = sample(shader(items, code));
    let text = spirl::disassemble(&sample.compile(Env::OPENCL_1_2, Level::None)).unwrap();
    assert!(text.contains("OpVectorInsertDynamic") && text.contains("OpVectorExtractDynamic"), "{text}");
    computes_the_same(&sample);

    let items = "var @flags: ptr<Workgroup, vec4<bool>>";
    let shared = shader(items, "%p = access_chain @flags, %id; store %p, true; %r = iadd %id, 1");
    assert!(refusal(shared, Env::OPENCL_1_2).contains("shared vector of booleans"));
}

#[test]
fn a_helper_shares_the_kernels_workgroup_memory() {
    let items = "var @shared: ptr<Workgroup, array<u32, 4>>
        func @inner(%at: u32) -> u32 { %p = access_chain @shared, %at; %v = load %p; return %v }
        func @outer(%at: u32) -> u32 { %v: u32 = call @inner(%at); return %v }";
    let code =
        "%own = access_chain @shared, %id; %v = iadd %id, 7; store %own, %v; %r: u32 = call @outer(%id)";
    let mut sample = sample(shader(items, code));
    computes_the_same(&sample);
    sample.compile(Env::OPENCL_1_2, Level::None);
    compile(&mut sample.module, &Options::new().target_env(Env::OPENCL_1_2)).unwrap();
    let printed = text::print(&sample.module);
    assert!(printed.contains("@inner(%at: u32, %shared: ptr<Workgroup,"), "{printed}");
}
