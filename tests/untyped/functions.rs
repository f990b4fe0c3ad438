//! Calls a function of `OpenCL.std` on Vulkan, and holds the integer ones against Rust's arithmetic.

use super::devices;
use super::kernels::module;
use spirl::run::{Device, Element, Kernel, Launch};

/// A kernel that replaces the first of each three numbers by a function of `count` of them.
pub fn assembly(function: &str, number: &str, count: usize) -> String {
    let load = |n| format!("%p{n} = OpPtrAccessChain %pointer %start %c{n}\n%x{n} = OpLoad %number %p{n}\n");
    let (loads, operands) = ((0..3).map(load).collect::<String>(), ["%x0", "%x1", "%x2"][..count].join(" "));
    format!(
        r#"OpCapability Addresses
        OpCapability Kernel
        OpCapability Int64
        OpCapability Float64
        %cl = OpExtInstImport "OpenCL.std"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %main "apply" %ids
        OpExecutionMode %main ContractionOff
        OpName %data "data"
        OpDecorate %ids BuiltIn GlobalInvocationId
        %void = OpTypeVoid
        %size = OpTypeInt 64 0
        %number = {number}
        %sizes = OpTypeVector %size 3
        %input = OpTypePointer Input %sizes
        %pointer = OpTypePointer CrossWorkgroup %number
        %signature = OpTypeFunction %void %pointer
        %c0 = OpConstant %size 0
        %c1 = OpConstant %size 1
        %c2 = OpConstant %size 2
        %c3 = OpConstant %size 3
        %ids = OpVariable %input Input
        %main = OpFunction %void None %signature
        %data = OpFunctionParameter %pointer
        %entry = OpLabel
        %all = OpLoad %sizes %ids
        %id = OpCompositeExtract %size %all 0
        %first = OpIMul %size %id %c3
        %start = OpPtrAccessChain %pointer %data %first
        {loads}%result = OpExtInst %number %cl {function} {operands}
        OpStore %p0 %result
        OpReturn
        OpFunctionEnd"#
    )
}

/// The result for each case, on each device.
pub fn apply<T: Element + Copy>(function: &str, number: &str, count: usize, cases: &[[T; 3]]) -> Vec<Vec<T>> {
    let kernel = Kernel::new(&module(&assembly(function, number, count))).unwrap();
    let launch = Launch::new([cases.len() as u32, 1, 1]).buffer("data", &cases.concat());
    let results = |device: &Device| device.run(&kernel, &launch).unwrap().read::<T>("data").unwrap();
    devices().iter().map(|device| results(device).into_iter().step_by(3).collect()).collect()
}

/// Each choice of `count` operands from `numbers`.
pub fn choices<T: Copy>(numbers: &[T], count: usize) -> Vec<[T; 3]> {
    let choice =
        |index: usize| [0, 1, 2].map(|place| numbers[index / numbers.len().pow(place) % numbers.len()]);
    (0..numbers.len().pow(count as u32)).map(choice).collect()
}

#[test]
fn integer_functions_are_exact() {
    type Row = (&'static str, usize, fn([i128; 3]) -> i128);
    fn signed(x: i128) -> i128 {
        x.clamp(i32::MIN.into(), i32::MAX.into())
    }
    fn unsigned(x: i128) -> i128 {
        x.clamp(0, u32::MAX.into())
    }
    #[rustfmt::skip]
    const ROWS: &[Row] = &[
        ("clz", 1, |[x, ..]| (x as u32).leading_zeros().into()), ("ctz", 1, |[x, ..]| (x as u32).trailing_zeros().into()),
        ("rotate", 2, |[x, y, _]| (x as u32).rotate_left(y as u32).into()),
        ("s_abs_diff", 2, |[x, y, _]| (x - y).abs()), ("u_abs_diff", 2, |[x, y, _]| (x - y).abs()),
        ("s_hadd", 2, |[x, y, _]| (x + y) >> 1), ("u_hadd", 2, |[x, y, _]| (x + y) >> 1),
        ("s_rhadd", 2, |[x, y, _]| (x + y + 1) >> 1), ("u_rhadd", 2, |[x, y, _]| (x + y + 1) >> 1),
        ("s_add_sat", 2, |[x, y, _]| signed(x + y)), ("u_add_sat", 2, |[x, y, _]| unsigned(x + y)),
        ("s_sub_sat", 2, |[x, y, _]| signed(x - y)), ("u_sub_sat", 2, |[x, y, _]| unsigned(x - y)),
        ("s_mad_hi", 3, |[x, y, z]| ((x * y) >> 32) + z), ("u_mad_hi", 3, |[x, y, z]| ((x * y) >> 32) + z),
        ("s_mad_sat", 3, |[x, y, z]| signed(x * y + z)), ("u_mad_sat", 3, |[x, y, z]| unsigned(x * y + z)),
    ];
    let numbers = [0, 1, 2, 40, 65_536, 0x7fff_ffff, 0x8000_0000, 0xffff_fffe, 0xffff_ffff];
    for &(function, count, exact) in ROWS {
        let cases: Vec<[u32; 3]> = choices(&numbers, count);
        for results in apply(function, "OpTypeInt 32 0", count, &cases) {
            for (case, found) in cases.iter().zip(results) {
                let operands =
                    case.map(|x| if function.starts_with("s_") { (x as i32).into() } else { x.into() });
                assert_eq!(found, exact(operands) as u32, "{function} of {operands:?}");
            }
        }
    }
}

#[test]
fn a_function_of_the_wrong_types_is_refused() {
    let mut module = module(&assembly("rotate", "OpTypeFloat 32", 2));
    let error = spirl::compile(&mut module, &spirl::Options::new().target_env(super::ENV)).unwrap_err();
    assert!(error.kind() == spirl::ErrorKind::Invalid && error.message().contains("rotate"), "{error}");
}

#[test]
fn the_slips_of_llvm_spirv_are_taken() {
    let (plain, store) = (assembly("clz", "OpTypeInt 32 0", 1), "OpStore %p0 %result");
    // The block that uses a value comes before the one that defines it, and a mark is given twice.
    let blocks = "OpBranch %defines
        %uses = OpLabel
        OpStore %p0 %twice
        OpReturn
        %defines = OpLabel
        %twice = OpIAdd %number %result %result
        OpBranch %uses
        %unreached = OpLabel";
    let marks = "OpDecorate %twice NoSignedWrap\nOpDecorate %twice NoSignedWrap\n%void =";
    let module = module(&plain.replace(store, blocks).replace("%void =", marks));
    let launch = Launch::new([1, 1, 1]).buffer("data", &[1u32, 0, 0]);
    let output = Device::interpreter().run(&Kernel::new(&module).unwrap(), &launch).unwrap();
    assert_eq!(output.read::<u32>("data").unwrap(), [62, 0, 0]);
}
