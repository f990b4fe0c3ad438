//! Kernels from clang, with the same arguments on every device.

use super::{ENV, compiled, devices};
use spirl::run::{Device, Image, Interpreter, Kernel, Launch, Output, Sampler};
use spirl::{Env, KernelArgument, Level, Module, Options, Specialization, Target, Variants};

pub const KERNELS: &str = include_str!("kernels.spvasm");

pub fn module(assembly: &str) -> Module {
    spirl::read(&spirl::assemble(assembly).unwrap()).unwrap()
}

fn outputs(entry: &str, launch: &Launch) -> Vec<Output> {
    static VERSIONS: std::sync::OnceLock<Vec<Kernel>> = std::sync::OnceLock::new();
    let mut all = Vec::new();
    for kernel in VERSIONS.get_or_init(|| super::versions(&module(KERNELS))) {
        all.extend(devices().iter().map(|device| device.run(&kernel.clone().entry(entry), launch).unwrap()));
    }
    all.iter().for_each(|output| assert!(output.reports().is_empty(), "{:?}", output.reports()));
    all
}

#[track_caller]
fn leaves(entry: &str, launch: &Launch, data: &[u32]) {
    outputs(entry, launch).iter().for_each(|output| assert_eq!(output.read::<u32>("data").unwrap(), data));
}

#[test]
fn the_host_gives_sizes_and_each_invocation_has_its_own_struct() {
    let launch = Launch::new([1, 1, 1]).buffer("data", &[1u32, 2, 3, 4]).push_numbers("plan", [10, 100, 200]);
    for output in outputs("rotate_left", &launch.specialize("local_size_x", 4).specialize("ring", 16)) {
        assert_eq!(output.read::<u32>("data").unwrap(), [120, 132, 140, 110]);
    }
}

#[test]
fn each_argument_has_its_place() {
    let module = module(KERNELS);
    let entry = module.entry_points.iter().find(|entry| entry.name == "rotate_left").unwrap();
    let expected = [
        KernelArgument::Buffer { set: 0, binding: 0 },
        KernelArgument::Local { spec_id: 4 },
        KernelArgument::PushConstant { offset: 0, size: 12 },
    ];
    assert_eq!(spirl::kernel_arguments(&module, entry.func).unwrap(), expected);
}

#[test]
fn a_pointer_before_its_buffer_compares_as_lower() {
    for output in outputs("backwards", &Launch::new([1, 1, 1]).buffer("data", &[1u32, 0, 2, 3])) {
        assert_eq!(output.read::<u32>("data").unwrap(), [9401, 0, 2, 3]);
    }
}

#[test]
fn halves_are_rounded_as_asked() {
    // To nearest, to zero, up and down.
    let cases: [(f32, [u16; 4]); 7] = [
        (2049.0, [0x6800, 0x6800, 0x6801, 0x6800]),
        (-2051.0, [0xe802, 0xe801, 0xe801, 0xe802]),
        (65520.0, [0x7c00, 0x7bff, 0x7c00, 0x7bff]),
        (-1e30, [0xfc00, 0xfbff, 0xfbff, 0xfc00]),
        (f32::INFINITY, [0x7c00; 4]),
        (1.5 / 16_777_216.0, [2, 1, 2, 1]),
        (1e-30, [0, 0, 1, 0]),
    ];
    let launch = Launch::new([7, 1, 1]).buffer("wide", &cases.map(|it| it.0)).buffer("narrow", &[0u16; 28]);
    for output in outputs("halves", &launch) {
        assert_eq!(output.read::<u16>("narrow").unwrap(), cases.map(|it| it.1).concat());
    }
}

#[test]
fn integers_are_rounded_and_saturated_as_asked() {
    let whole = [16_777_217, -16_777_219, i32::MAX, i32::MIN, -5];
    let launch =
        Launch::new([5, 1, 1]).buffer("whole", &whole.map(|x| x as u32)).zeros("near", 15).zeros("cut", 15);
    let near = whole.map(|x| {
        let (exact, near) = (f64::from(x), x as f32);
        let up = if f64::from(near) < exact { near.next_up() } else { near };
        let down = if f64::from(near) > exact { near.next_down() } else { near };
        [if x < 0 { up } else { down }, up, down]
    });
    let cut =
        whole.map(|x| [x.clamp(-128, 127), x.clamp(0, 65535), (x as f32 * 2.0) as i32].map(|x| x as u32));
    for output in outputs("rounded", &launch) {
        assert_eq!(output.read::<f32>("near").unwrap(), near.concat());
        assert_eq!(output.read::<u32>("cut").unwrap(), cut.concat());
    }
}

#[test]
fn images_are_read_sampled_and_written() {
    let words = compiled(&module(include_str!("images.spvasm")), Target::new(ENV), Level::Speed);
    spirl_testkit::validate(&words, ENV.name());
    let launch = Launch::new([2, 1, 1])
        .image("from", Image::new(&[2, 1], 1..=8))
        .image("to", Image::new(&[2, 1], [0; 8]));
    let output = Device::interpreter().run(
        &Kernel::from_words(&words).unwrap().entry("mirror"),
        &launch.sampler("nearest", Sampler::nearest()),
    );
    assert_eq!(output.unwrap().read::<f32>("to").unwrap(), [15.0, 26.0, 37.0, 48.0, 51.0, 62.0, 73.0, 84.0]);
}

#[test]
fn a_constant_sampler_needs_no_binding() {
    let launch = Launch::new([4, 1, 1]).image("from", Image::new(&[2, 1], 1..=8)).zeros("found", 12);
    let kernel = Kernel::new(&module(include_str!("images.spvasm"))).unwrap().entry("edges");
    let output = Device::interpreter().run(&kernel, &launch).unwrap();
    // For each invocation: with a border, repeated, and blended.
    let expected = [[0.0, 5.0, 1.0], [1.0, 1.0, 3.0], [5.0, 5.0, 5.0], [0.0, 1.0, 5.0]];
    assert_eq!(output.read::<f32>("found").unwrap(), expected.concat());
}

#[test]
fn a_workgroup_of_any_size_scans_and_copies() {
    let launch = Launch::new([1, 1, 1]).buffer("data", &[3u32, 1, 4, 1, 5]).specialize("local_size_x", 5);
    for output in outputs("together", &launch) {
        assert_eq!(output.read::<u32>("data").unwrap(), [50_004, 50_304, 50_404, 50_804, 50_904]);
    }
}

#[test]
fn a_table_may_point_into_others() {
    for output in outputs("lookup", &Launch::new([3, 1, 1]).zeros("data", 3)) {
        assert_eq!(output.read::<u32>("data").unwrap(), [1, 9, u32::from(b'b')]);
    }
}

#[test]
fn a_list_in_a_buffer_is_linked_by_device_addresses() {
    let launch = Launch::new([1, 1, 1]).buffer("nodes", &[0u32; 12]).buffer("data", &[1u32, 2, 3]);
    for output in outputs("linked", &launch) {
        assert_eq!(output.read::<u32>("data").unwrap(), [321, 2, 3]);
    }
    let mut without = Target::new(ENV);
    without.capabilities = Some(Vec::new());
    let error = spirl::compile(&mut module(KERNELS), &spirl::Options::new().target(without)).unwrap_err();
    assert!(
        error.to_string().contains("allow PhysicalStorageBufferAddresses")
            && error.to_string().contains("linked"),
        "{error}"
    );
}

#[test]
fn printf_prints_strings_and_narrow_vectors() {
    let kernel = Kernel::new(&module(KERNELS)).unwrap().entry("report");
    let output = Device::interpreter().run(&kernel, &Launch::new([1, 1, 1]).push("x", -2)).unwrap();
    assert_eq!(output.printed(), ["x is -2,3 or -1.0, 100%\n"]);
}

#[test]
fn a_number_in_a_union_becomes_a_device_address() {
    for output in
        outputs("punned", &Launch::new([2, 1, 1]).buffer("target", &[10u32]).buffer("data", &[20u32]))
    {
        assert_eq!(["target", "data"].map(|name| output.read::<u32>(name).unwrap()), [[15], [25]]);
    }
}

#[test]
fn doubles_are_rounded_once() {
    // The second lies just above the middle of two halves, and on it as a single.
    let wide = [-2.0 / 3.0, 2_049.000_000_001, 1e300, 0.5];
    let launch = Launch::new([4, 1, 1]).buffer("wide", &wide).zeros("near", 12).buffer("narrow", &[0u16; 4]);
    let (third, most) = (-2f32 / 3.0, f32::MAX);
    let near = [
        [third.next_up(), third.next_up(), third],
        [2049.0, 2049f32.next_up(), 2049.0],
        [most, f32::INFINITY, most],
        [0.5; 3],
    ];
    for output in outputs("rounded_doubles", &launch) {
        assert_eq!(output.read::<f32>("near").unwrap(), near.concat());
        assert_eq!(output.read::<u16>("narrow").unwrap(), [0xb955, 0x6801, 0x7c00, 0x3800]);
    }
}

#[test]
fn a_required_size_may_stand_beside_open_ones() {
    for output in outputs("alone", &Launch::new([1, 1, 1]).zeros("data", 1)) {
        assert_eq!(output.read::<u32>("data").unwrap(), [1]);
    }
}

#[test]
fn a_local_struct_has_no_first_value() {
    let launch = Launch::new([1, 1, 1]).buffer("data", &[1u32, 2, 3]).specialize("local_size_x", 3);
    leaves("local_struct", &launch, &[103, 102, 101]);
}

#[test]
fn the_sanitiser_tells_the_bytes_of_a_word_apart() {
    let reports = |entry, launch: Launch| {
        let kernel = Kernel::new(&module(KERNELS)).unwrap().entry(entry);
        Device::from(Interpreter::new().sanitize(true)).run(&kernel, &launch).unwrap().reports().len()
    };
    let with = |data: [u32; 3]| Launch::new([1, 1, 1]).buffer("data", &data);
    assert_eq!(reports("one_byte", with([2, 2, 1])), 0);
    assert_eq!(reports("one_byte", with([2, 1, 1])), 1);
    assert_eq!(reports("one_byte", with([2, 2, 0])), 1);
    assert_eq!(reports("local_struct", with([1, 2, 3]).specialize("local_size_x", 3)), 0);
    assert_eq!(reports("local_struct", with([1, 2, 3]).specialize("local_size_x", 2)), 1);
    assert_eq!(reports("three", Launch::new([1, 1, 1]).zeros("data", 4)), 0);
}

#[test]
fn the_distance_of_two_pointers_is_a_number_at_any_width() {
    leaves(
        "numbers",
        &Launch::new([1, 1, 1]).buffer("data", &[2u32, 1]).buffer("other", &[5u32, 6]),
        &[8, 6],
    );
}

#[test]
fn a_packed_struct_is_passed_as_bytes() {
    let launch = Launch::new([1, 1, 1]).buffer("data", &[1u32, 0]).push_numbers("given", [9, 1, 2, 0, 0]);
    leaves("packed", &launch, &[9, 0x202]);
}

#[test]
fn pointers_are_addresses_if_a_buffer_is_cast_to_hold_them() {
    let launch = Launch::new([1, 1, 1]).buffer("data", &[1u32, 20, 30]).buffer("room", &[0u64; 2]);
    leaves("scratch", &launch, &[30, 20, 30]);
}

#[test]
fn an_axis_beyond_the_last_has_one_place() {
    leaves("axes", &Launch::new([1, 1, 1]).buffer("data", &[3u32, 9]), &[0, 1]);
}

#[test]
fn a_generic_pointer_knows_its_fence() {
    (0..2u32).for_each(|flag| leaves("spaces", &Launch::new([1, 1, 1]).buffer("data", &[flag]), &[flag]));
}

#[test]
fn infinities_signed_zeros_and_roundings_are_kept() {
    let launch = Launch::new([1, 1, 1]).buffer("data", &[f32::INFINITY, -0.0]).buffer("wide", &[0.1f64]);
    for output in outputs("specials", &launch) {
        let data = output.read::<f32>("data").unwrap();
        assert!(data[0].is_nan() && data[1].to_bits() == 0, "{data:?}");
        assert_eq!(output.read::<f64>("wide").unwrap(), [f64::from(0.1f32)]);
    }
}

#[test]
fn arrays_by_value_and_rounded_pointers_need_no_capability() {
    let (mut module, mut target) = (module(KERNELS), Target::new(ENV));
    module.entry_points.retain(|entry| ["rotate_left", "aligned_down"].contains(&&*entry.name));
    target.capabilities = Some(Vec::new());
    spirl_testkit::validate(&compiled(&module, target, Level::Speed), ENV.name());
}

#[test]
fn a_required_size_holds_in_a_run() {
    let kernel = Kernel::new(&module(KERNELS)).unwrap().entry("alone");
    let launch = Launch::new([1, 1, 1]).zeros("data", 1).specialize("local_size_x", 2);
    let error = Device::interpreter().run(&kernel, &launch).map(drop).unwrap_err();
    assert!(error.message().contains("local_size_x"), "{error}");
}

#[test]
fn what_llvm_spirv_gets_wrong_is_mended_for_both_apis() {
    // One more slip is a storage class that no assembler takes.
    let assembly = include_str!("optimized.spvasm").replace("UniformConstant None", "!0xffffffff !0");
    assert!(assembly.contains("!0xffffffff"));
    let optimized = module(&assembly);
    for (env, level) in
        [Env::OPENCL_2_2, ENV].into_iter().flat_map(|env| [(env, Level::None), (env, Level::Speed)])
    {
        let words = compiled(&optimized, Target::new(env), level);
        spirl_testkit::validate(&words, env.name());
        let kernel = Kernel::from_words(&words).unwrap().entry("reversed");
        let output = Device::interpreter().run(&kernel, &Launch::new([1, 1, 1]).buffer("data", &[6u32, 1]));
        assert_eq!(output.unwrap().read::<u32>("data").unwrap(), [0x6000_0000, u32::from(b'r')]);
    }
}

#[test]
fn an_image_may_be_one_of_two() {
    let launch = Launch::new([1, 1, 1]).image("a", Image::new(&[1, 1], 1..=4)).zeros("found", 4);
    let launch = launch.image("b", Image::new(&[1, 1], 5..=8));
    for kernel in super::versions(&module(include_str!("choice.spvasm"))) {
        for (which, first) in [(1, 1.0), (0, 5.0)] {
            let output = Device::interpreter().run(&kernel, &launch.clone().push("which", which)).unwrap();
            assert_eq!(output.read::<f32>("found").unwrap()[0], first);
        }
    }
}

#[test]
fn a_buffer_has_the_numbers_of_its_declaration_however_it_is_accessed() {
    let launch = Launch::new([1, 1, 1]).buffer("data", &[-2f32]).buffer("pairs", &[-1.5f32, 2.0, 0.0, 0.0]);
    for output in outputs("by_bits", &launch) {
        assert_eq!(output.read::<f32>("data").unwrap(), [2.0]);
        assert_eq!(output.read::<f32>("pairs").unwrap(), [-1.5, 2.0, -1.5, 2.0]);
    }
}

#[test]
fn the_constants_that_a_kernel_gains_can_be_set_when_it_is_compiled() {
    let constants = Specialization::new().set("local_size_x", 4).set("ring", 16);
    let launch = Launch::new([1, 1, 1]).buffer("data", &[1u32, 2, 3, 4]).push_numbers("plan", [10, 100, 200]);
    for level in [Level::None, Level::Speed] {
        let options = Options::new().target_env(ENV).level(level).entry("rotate_left");
        let variant = Variants::new(module(KERNELS), &options).unwrap().compile(&constants).unwrap();
        let whole = spirl::compile(&mut module(KERNELS), &options.specialize(constants.clone())).unwrap();
        for words in [variant, whole] {
            spirl_testkit::validate(&words, ENV.name());
            let output = Device::interpreter().run(&Kernel::from_words(&words).unwrap(), &launch).unwrap();
            assert_eq!(output.read::<u32>("data").unwrap(), [120, 132, 140, 110]);
        }
    }
}
