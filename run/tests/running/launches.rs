//! Binding, specialisation, and the launches that every device refuses.

use crate::*;
use spirl_run::{Number, NumberType};

const SCALE: &str = "spirl 1
    struct $Values [Block] { values: array<f32, stride 4> offset 0 }
    var @y: ptr<StorageBuffer, $Values> [DescriptorSet(0), Binding(3)]
    var @spare: ptr<StorageBuffer, $Values> [DescriptorSet(0), Binding(4)]
    struct $Push [Block] { a: f32 offset 0, b: vec2<f32> offset 8 }
    var @push: ptr<PushConstant, $Push>
    var @id: ptr<Input, vec3<u32>> [BuiltIn(GlobalInvocationId)]
    spec @width: u32 [SpecId(0)] = 1
    spec @adds: bool [SpecId(5)] = false
    global @size: vec3<u32> [BuiltIn(WorkgroupSize)] = OpSpecConstantComposite @width, 1, 1
    global @double: u32 = OpSpecConstantOp imul(@width, 2)
    entry GLCompute @main
    func @main() mode LocalSize(1, 1, 1) {
      %ids = load @id
      %i = extract %ids, 0
      %p = access_chain @y, 0, %i
      %x = load %p
      %pa = access_chain @push, 0
      %a = load %pa
      %pb = access_chain @push, 1, 1
      %b = load %pb
      %scratch: ptr<Function, array<f32, @double>> = variable
      %at = iadd %i, @width
      %slot = access_chain %scratch, %at
      %product = fmul %x, %a
      store %slot, %product
      %kept = load %slot
      %sum = fadd %kept, %b
      %r = select @adds, %sum, %kept
      store %p, %r
      return
    }";

fn scale() -> Kernel {
    Kernel::new(&parse(SCALE)).unwrap()
}

fn constants() -> Launch {
    Launch::new([1, 1, 1]).push("a", 2).push_numbers("b", [0.0, 0.5])
}

#[test]
fn names_and_numbers_reach_the_same_places() {
    let y = [1f32, 2.0, 3.0];
    let by_name = constants().buffer("y", &y).specialize("width", 3).specialize("adds", true);
    let by_number = Launch::new([1, 1, 1]).numbers(3, 1..=3).push_constants(&[2f32, 0.0, 0.0, 0.5]);
    let from_words = Kernel::from_words(scale().words().unwrap()).unwrap();
    for (kernel, launch) in [(scale(), by_name), (from_words, by_number.specialize(0, 3).specialize(5, 1))] {
        on_all_devices(&kernel, &launch, |output, _| {
            assert_eq!(output.read::<f32>("y").unwrap(), [2.5, 4.5, 6.5]);
            assert_eq!(output.read::<f32>(3).unwrap(), [2.5, 4.5, 6.5]);
        });
    }
    on_all_devices(&scale(), &constants().buffer("y", &y).buffer("spare", &y), |output, _| {
        assert_eq!(output.read::<f32>("y").unwrap(), [2.0, 2.0, 3.0]);
        assert_eq!(output.read::<f32>("spare").unwrap(), y);
    });
}

#[test]
fn a_wrong_launch_is_refused_on_every_device() {
    let (good, bare) = (|| constants().buffer("y", &[1f32]), || Launch::new([1, 1, 1]).buffer("y", &[1f32]));
    let launches = [
        (constants(), "no buffer is given for `y` (binding 3)"),
        (good().zeros(7, 1), "the kernel has no buffer `7`"),
        (good().zeros(3, 1), "buffer `3`: `y` (binding 3) is given twice"),
        (constants().zeros("values", 1), "`values` names both `y` (binding 3) and `spare` (binding 4)"),
        (constants().buffer("y", &[1.0]), "buffer `y` holds f32, not f64"),
        (constants().buffer("y", &[1]), "buffer `y` holds f32, not i32"),
        (constants().zeros("y", 0), "buffer `y`: it has 0 bytes, and the kernel needs at least 1"),
        (
            constants().zeros("y", 1 << 30),
            "buffer `y` would have 4294967296 bytes, and the limit is 4294967295",
        ),
        (bare().push("a", 1), "these push constants are not given: `b` (1)"),
        (bare().push_constants(&[1f32, 2.0, 3.0]), "these push constants are not given: `b` (1)"),
        (bare().push_constants(&[0u8; 20]), "20 bytes of push constants are given, and the kernel has 16"),
        (bare().push("a", 1).push("b", 1), "push constant `b`: it takes 2 numbers, not 1"),
        (good().push("c", 1), "the kernel has no push constant `c`"),
        (good().specialize("widht", 1), "the kernel has no specialisation constant `widht`"),
        (good().specialize(0, 1.5), "specialisation constant `0`: 1.5 is not a value of the type u32"),
        (good().specialize(0, 0), "a workgroup of 0x1x1 has no invocations"),
    ];
    for device in [&Device::interpreter()].into_iter().chain(vulkan()) {
        for (launch, message) in &launches {
            assert_eq!(device.run(&scale(), launch).unwrap_err().message(), *message);
        }
        for launch in
            [good().specialize(0, 1 << 20), Launch::new([u32::MAX; 3]).zeros(3, 1).push_constants(&[0u8; 16])]
        {
            assert_eq!(device.run(&scale(), &launch).unwrap_err().kind(), ErrorKind::Limit);
        }
    }
}

#[test]
fn unknown_keys_can_be_allowed() {
    let launch = constants()
        .buffer("y", &[1f32])
        .buffer("gone", &[5i16])
        .push("c", 1)
        .specialize(9, 1)
        .allow_unknown(true);
    on_all_devices(&scale(), &launch, |output, _| assert_eq!(output.read::<i16>("gone").unwrap(), [5]));
    let error = Device::interpreter().run(&scale(), &launch.allow_unknown(false)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Misuse);
}

#[test]
fn one_of_several_entry_points_is_chosen_by_name() {
    let items = "entry GLCompute @other
        func @other() mode LocalSize(1, 1, 1) {
          %p = access_chain @data, 0, 0
          store %p, 2
          return
        }";
    let both = kernel(1, items, "store %own, 1\nreturn");
    let error = Device::interpreter().run(&both, &zeros(1, 1)).unwrap_err();
    assert_eq!(error.message(), "the module has several compute entry points");
    for (name, result) in [("main", 1), ("other", 2)] {
        on_all_devices(&both.clone().entry(name), &zeros(1, 1), |output, _| {
            assert_eq!(output.read::<u32>(0).unwrap(), [result])
        });
    }
    let other = both.clone().entry("other");
    for kernel in [both.clone().compiled_from(&other), other.compiled_from(&both)] {
        assert_eq!(Device::interpreter().run(&kernel, &zeros(1, 1)).unwrap().read::<u32>(0).unwrap(), [2]);
    }
}

#[test]
fn ids_have_three_axes() {
    let text = SCALE
        .replace("@width, 1, 1", "@width, 2, 3")
        .replace("%i = extract %ids, 0", FLAT_ID)
        .replace("iadd %i, @width", "copy 0");
    let launch =
        Launch::new([2, 3, 2]).numbers("y", 0..144).push_constants(&[2f32; 4]).specialize("width", 2);
    on_all_devices(&Kernel::new(&parse(&text)).unwrap(), &launch, |output, _| {
        assert_eq!(output.read::<f32>("y").unwrap(), Vec::from_iter((0..144).map(|it| it as f32 * 2.0)));
    });
}

const FLAT_ID: &str = "%scaled = imul %ids, vec3<u32>(1, 4, 24)
    %along = extract %scaled, 0
    %down = extract %scaled, 1
    %deep = extract %scaled, 2
    %flat = iadd %along, %down
    %i = iadd %flat, %deep";

/// A kernel whose buffer `x`, push constant `p` and specialisation constant `s` all have one type.
fn taking(ty: &str) -> Kernel {
    let items = format!(
        "struct $One [Block] {{ {ty} offset 0 }}
        struct $Push [Block] {{ p: {ty} offset 0 }}
        var @x: ptr<StorageBuffer, $One> [DescriptorSet(0), Binding(1)]
        var @push: ptr<PushConstant, $Push>
        spec @s: {ty} [SpecId(0)] = {}",
        if ty.starts_with('f') { "0.0" } else { "0" }
    );
    kernel(1, &items, "return")
}

#[test]
fn an_integer_must_be_in_the_range_of_its_type_wherever_it_is_given() {
    let ranges: [(_, i64, i64); 4] = [
        ("u8", 0, 255),
        ("i16", -32768, 32767),
        ("u32", 0, u32::MAX.into()),
        ("i32", -1 << 31, (1 << 31) - 1),
    ];
    for (ty, least, most) in ranges {
        for number in [least - 1, least, most, most + 1] {
            let (base, bytes) = (|| zeros(1, 1), || number.to_le_bytes().to_vec());
            let launches = [
                base().numbers("x", [number]),
                base().packed("x", NumberType::I64, bytes()),
                base().push("p", number),
                base().push_packed(NumberType::I64, bytes()),
                base().specialize("s", number),
            ];
            let run = |launch: Launch| Device::interpreter().run(&taking(ty), &launch).err();
            let module = parse(&format!("spirl 1\nfunc @f(%x: {ty}) {{}}"));
            let called = Interpreter::new().call(&module, "f", &[number.into()]).err();
            for error in launches.map(run).into_iter().chain([called]) {
                let complaint = format!("{number} is not a value of the type {ty}");
                let is_refused = error.map(|error| error.message().ends_with(&complaint));
                assert_eq!(is_refused, (!(least..=most).contains(&number)).then_some(true), "{complaint}");
            }
        }
    }
}

#[test]
fn a_boolean_is_one_in_every_type() {
    for ty in ["u8", "i64", "f16", "f32", "f64"] {
        let launch = zeros(1, 1).packed("x", NumberType::Bool, vec![1]);
        let output = Device::interpreter().run(&taking(ty), &launch).unwrap();
        let one: Number = if ty.starts_with('f') { 1.0.into() } else { 1.into() };
        assert_eq!(output.buffer("x").unwrap().numbers(), [one]);
    }
}

#[test]
fn packed_push_constants_are_converted_and_laid_out() {
    let run = |numbers: &[f64]| {
        let bytes = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        let launch = Launch::new([1, 1, 1]).numbers("y", [3]).push_packed(NumberType::F64, bytes);
        let output = Device::interpreter().run(&scale(), &launch.specialize("adds", true));
        output.map(|output| output.read::<f32>("y").unwrap()).map_err(|error| error.message().to_owned())
    };
    assert_eq!(run(&[2.0, 9.0, 0.5]), Ok(vec![6.5]));
    assert_eq!(run(&[2.0, 9.0]), Err("these push constants are not given: `b` (1)".into()));
    assert_eq!(run(&[2.0; 4]), Err("4 numbers of push constants are given, and the kernel has 3".into()));
}

#[test]
fn a_block_of_scalars_takes_no_more_padding_than_they_need() {
    let run = |size| Device::interpreter().run(&taking("f32"), &zeros(1, 1).push_constants(&vec![0u8; size]));
    assert!(run(4).is_ok());
    assert_eq!(run(8).unwrap_err().message(), "8 bytes of push constants are given, and the kernel has 4");
}

#[test]
fn an_integer_from_opencl_c_takes_either_sign() {
    let kernel = kernel(1, "note Source OpenCL_C, 120", "return");
    let run = |numbers: [i64; 2]| {
        Device::interpreter().run(&kernel, &Launch::new([1, 1, 1]).numbers("data", numbers))
    };
    assert_eq!(run([-5, 1 << 31]).unwrap().read::<i32>("data").unwrap(), [-5, i32::MIN]);
    assert!(run([0, 1 << 32]).is_err());
}
