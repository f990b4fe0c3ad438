//! Each mark, held against what happens, beside the nearest kernel in which it holds.

use crate::*;
use spirl_run::{Fault, Image, Key, Sampler};

fn run(kernel: &Kernel, launch: &Launch, relaxes: bool) -> Output {
    let interpreter = Interpreter::new().subgroup_size(8).sanitize(true).relax_precision(relaxes);
    Device::from(interpreter).run(kernel, launch).unwrap_or_else(|error| panic!("{error}"))
}

fn faults(kernel: &Kernel, launch: &Launch) -> Vec<Fault> {
    run(kernel, launch, false).reports().iter().map(|report| report.fault()).collect()
}

/// With each of `right` for its `?`, `body` has no fault. With each of `wrong` it has this one.
#[track_caller]
fn holds(items: &str, body: &str, launch: &Launch, right: &[&str], wrong: &[&str], fault: Fault) {
    for (fillings, expected) in [(right, &[][..]), (wrong, &[fault])] {
        for filling in fillings {
            assert_eq!(
                faults(&kernel(16, items, &body.replace('?', filling)), launch),
                expected,
                "{filling}"
            );
        }
    }
}

#[test]
fn no_wrap() {
    let check = |mark, right, wrong| {
        holds("", &format!("%x: u32 [{mark}] = ?"), &zeros(1, 16), right, wrong, Fault::Wraps);
    };
    check(
        "NoUnsignedWrap",
        &["iadd %i, 4294967280", "isub 15, %i", "imul %i, 286331153", "shl %i, 28"],
        &["iadd %i, 4294967281", "isub 14, %i", "imul %i, 286331154", "shl %i, 29"],
    );
    check(
        "NoSignedWrap",
        &["iadd %i, 2147483632", "isub 0, %i", "imul %i, 4294967295", "shl %i, 27", "snegate 2147483649"],
        &[
            "iadd %i, 2147483633",
            "isub 2147483662, %i",
            "imul %i, 143165577",
            "shl %i, 28",
            "snegate 2147483648",
        ],
    );
}

#[test]
fn a_promise_binds_only_the_invocations_that_get_to_it() {
    let guarded = |op| format!("%odd = bitwise_and %i, ?\n%c = ine %odd, 0\nif %c {{ {op} }}");
    let launch = zeros(1, 16);
    let body = guarded("%low = bitwise_and %i, 1\n%x: u32 [NoUnsignedWrap] = isub %low, 1");
    holds("", &body, &launch, &["1"], &["3"], Fault::Wraps);
    holds("", &guarded("%x: u32 [Uniform] = bitwise_and %i, 1"), &launch, &["1"], &["3"], Fault::NotUniform);
}

#[test]
fn uniform_is_within_a_subgroup_unless_it_names_a_scope() {
    let (right, wrong) = (
        ["[Uniform] = bitwise_and %i, 8", "[UniformId(2)] = bitwise_and %i, 16"],
        ["[Uniform] = bitwise_and %i, 4", "[UniformId(2)] = bitwise_and %i, 8"],
    );
    holds("", "%x: u32 ?", &zeros(1, 16), &right, &wrong, Fault::NotUniform);
    let items = "func @f(%x: u32 [Uniform]) { return }";
    holds(items, "call @f(?)", &zeros(1, 16), &["7"], &["%i"], Fault::NotUniform);
}

#[test]
fn alignment() {
    let items = "
        model PhysicalStorageBuffer64, GLSL450
        struct $Push [Block] { far: ptr<PhysicalStorageBuffer, $Data> offset 0 }
        var @push: ptr<PushConstant, $Push>";
    let body = "%at = access_chain @push, 0\n%far = load %at\n%even = imul %i, 2\n?";
    let access = |bytes| format!("%p = access_chain %far, 0, %even\n%x = load %p, Aligned({bytes})");
    let marked = |bytes| {
        format!("%p: ptr<PhysicalStorageBuffer, u32> [Alignment({bytes})] = access_chain %far, 0, %even")
    };
    let launch = zeros(1, 16).zeros("far", 32);
    holds(items, body, &launch, &[&access(8), &marked(8)], &[&access(16), &marked(16)], Fault::Misaligned);
}

const LISTED: &str = "capability Shader, ShaderNonUniform, StorageBufferArrayNonUniformIndexing";
const TABLE: &str = "var @table: ptr<StorageBuffer, array<$Data, 2>> [DescriptorSet(0), Binding(1)]";

fn tables() -> Launch {
    zeros(1, 16).zeros("table", 1).zeros(Key::from("table").element(1), 1)
}

#[test]
fn buffers_that_differ_need_a_mark_that_the_legaliser_can_find() {
    let chain = |index: &str, mark: &str| format!("%k = {index}\n%p = access_chain @table, %k, 0, 0 {mark}");
    let right = [
        chain("bitwise_and %i, 1", "[nonuniform]"),
        chain("bitwise_and %i, 1 [nonuniform]", ""),
        chain("bitwise_and %i, 16", ""),
    ];
    let wrong = [
        chain("bitwise_and %i, 1", ""),
        format!("%j = bitwise_and %i, 1 [nonuniform]\n{}", chain("bitwise_xor %j, 1", "")),
    ];
    let (right, wrong) = (right.each_ref().map(String::as_str), wrong.each_ref().map(String::as_str));
    holds(
        &format!("{LISTED}\n{TABLE}"),
        "?\n%x = load %p",
        &tables(),
        &right,
        &wrong,
        Fault::MissingNonUniform,
    );
    // Without the list, the marks are the legaliser's to infer.
    holds(TABLE, "?\n%x = load %p", &tables(), &wrong, &[], Fault::MissingNonUniform);
}

#[test]
fn a_binary_is_checked_whoever_placed_its_marks() {
    let body = "%k = bitwise_and %i, 1\n%p = access_chain @table, %k, 0, 0\n%x = load %p";
    for (list, expected) in [("", &[][..]), (LISTED, &[Fault::MissingNonUniform])] {
        let words = kernel(16, &format!("{list}\n{TABLE}"), body).words().unwrap().to_vec();
        assert_eq!(faults(&Kernel::from_words(&words).unwrap(), &tables()), expected);
    }
}

#[test]
fn a_sampler_that_differs_needs_a_mark_too() {
    let items = format!(
        "{LISTED}
        var @image: ptr<UniformConstant, image<u32, 1D, sampled>> [DescriptorSet(0), Binding(1)]
        var @samplers: ptr<UniformConstant, array<sampler, 2>> [DescriptorSet(0), Binding(2)]"
    );
    let body = "
        %k = bitwise_and %i, 1
        %p = access_chain @samplers, %k
        %sampler = load %p
        %image = load @image
        %both = sampled_image %image, %sampler ?
        %texel: vec4<u32> = image_sample_lod %both, 0.5, Lod(0.0)";
    let launch = zeros(1, 16).image("image", Image::new(&[1], [0; 4]));
    let launch =
        (0..2).fold(launch, |launch, at| launch.sampler(Key::from(2).element(at), Sampler::nearest()));
    holds(&items, body, &launch, &["[nonuniform]"], &[""], Fault::MissingNonUniform);
}

#[test]
fn relaxed_precision_loses_bits_only_when_asked_to() {
    let items = "func @same(%x: u32 [RelaxedPrecision]) -> u32 { return %x }";
    let cases = [
        ("%x: u32 [RelaxedPrecision] = iadd 65535, 2", 65537, 1),
        ("%x: u32 [RelaxedPrecision] = udiv 65540, 2", 32770, 2),
        ("%x: u32 [RelaxedPrecision] = isub 1, 2", u32::MAX, u32::MAX),
        (
            "%y: f32 [RelaxedPrecision] = fadd 2048.0, 0.5\n%z = fmul %y, 2.0\n%x: u32 = convert_f_to_u %z",
            4097,
            4096,
        ),
        ("%v: ptr<Function, u32> [RelaxedPrecision] = variable 65543\n%x = load %v", 65543, 7),
        ("%x = call @same(65543)", 65543, 7),
    ];
    for (body, exact, relaxed) in cases {
        let kernel = kernel(1, items, &format!("{body}\nstore %own, %x"));
        let result = |relaxes| run(&kernel, &zeros(1, 1), relaxes).read::<u32>("data").unwrap()[0];
        assert_eq!([false, true].map(result), [exact, relaxed], "{body}");
    }
}

#[test]
fn volatile_accesses_are_counted_wherever_the_mark_is() {
    let items = "
        struct $Pair [Block] { vec2<u32> offset 0 [Volatile], u32 offset 8 }
        var @pair: ptr<StorageBuffer, $Pair> [DescriptorSet(0), Binding(1)]
        var @view: ptr<StorageBuffer, $Data> [DescriptorSet(0), Binding(0), Volatile]
        func @plain(%b: ptr<StorageBuffer, $Data>) { %p = access_chain %b, 0, 0; %x = load %p; return }
        func @marked(%b: ptr<StorageBuffer, $Data> [Volatile]) { call @plain(%b); return }";
    let cases = [
        ("%x = load %own\nstore %own, %x\ncall @plain(@data)", [0, 0]),
        ("%x = load %own, Volatile\n%y = load %own, Volatile\nstore %own, %x, Volatile", [2, 1]),
        ("%p = access_chain @view, 0, %i\nstore %p, 1\n%x = atomic_iadd %p, Device, None, 1", [1, 2]),
        ("%p = access_chain @pair, 0, 1\n%x = load %p\n%q = access_chain @pair, 1\n%y = load %q", [1, 0]),
        ("%x = load @pair", [2, 0]),
        ("call @plain(@view)\ncall @plain(@data)\ncall @marked(@data)", [2, 0]),
    ];
    for (body, each) in cases {
        let output = run(&kernel(3, items, body), &zeros(1, 3).zeros("pair", 0), false);
        assert_eq!(output.volatile_accesses(), Some(each.map(|count| 3 * count)), "{body}");
    }
}

#[test]
fn conversions_round_as_they_are_marked() {
    let converted = |op: &str, ty: &str, x: f64| {
        ["RTE", "RTZ", "RTP", "RTN"].map(|mode| {
            let from = if op == "fconvert" { "f32" } else { "i32" };
            let text = format!("spirl 1; func @f(%x: {from}) -> {ty} {{ %y: {ty} [FPRoundingMode({mode})] = {op} %x; return %y }}");
            let x = if op == "fconvert" { x.into() } else { (x as i32).into() };
            let spirl_run::Number::Float(y) = Interpreter::new().call(&parse(&text), "f", &[x]).unwrap()[0] else {
                panic!("it gives a float")
            };
            y
        })
    };
    assert_eq!(converted("fconvert", "f16", 2051.5), [2052.0, 2050.0, 2052.0, 2050.0]);
    assert_eq!(converted("fconvert", "f16", -2048.5), [-2048.0, -2048.0, -2048.0, -2050.0]);
    assert_eq!(converted("fconvert", "f16", 2050.0), [2050.0; 4]);
    assert_eq!(converted("fconvert", "f16", 1e9), [f64::INFINITY, 65504.0, f64::INFINITY, 65504.0]);
    assert_eq!(converted("fconvert", "f16", 1e-9), [0.0, 0.0, 0.5f64.powi(24), 0.0]);
    assert_eq!(
        converted("convert_s_to_f", "f32", -16777219.0),
        [-16777220.0, -16777218.0, -16777218.0, -16777220.0]
    );
}
