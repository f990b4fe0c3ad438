//! `SPV_KHR_untyped_pointers`, on a target that lacks it.

use super::kernels::module;
use super::{ENV, compiled, devices};
use spirl::run::{Kernel, Launch};
use spirl::{Level, Target};

/// Runs code that has the untyped buffer `%data` of words, and gives the text that it was compiled to.
fn turns(code: &str, before: &[u32], after: &[u32]) -> String {
    let module = module(&format!(
        r#"OpCapability Shader
        OpCapability UntypedPointersKHR
        OpExtension "SPV_KHR_untyped_pointers"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %data
        OpExecutionMode %main LocalSize 1 1 1
        OpName %data "data"
        OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0
        OpDecorate %words ArrayStride 4
        OpDecorate %Words Block
        OpMemberDecorate %Words 0 Offset 0
        OpDecorate %pairs ArrayStride 8
        OpDecorate %Pairs Block
        OpMemberDecorate %Pairs 0 Offset 0
        OpMemberDecorate %Pairs 1 Offset 8
        OpDecorate %pointer ArrayStride 8
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %word = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %pair = OpTypeVector %word 2
        %words = OpTypeRuntimeArray %word
        %pairs = OpTypeRuntimeArray %pair
        %Words = OpTypeStruct %words
        %Pairs = OpTypeStruct %word %pairs
        %pointer = OpTypeUntypedPointerKHR StorageBuffer
        %c0 = OpConstant %word 0
        %c1 = OpConstant %word 1
        %c8 = OpConstant %word 8
        %two = OpConstant %float 2
        %data = OpUntypedVariableKHR %pointer StorageBuffer %Words
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %first = OpUntypedAccessChainKHR %pointer %Words %data %c0 %c0
        %second = OpUntypedAccessChainKHR %pointer %Words %data %c0 %c1
        {code}
        OpReturn
        OpFunctionEnd"#
    ));
    let mut target = Target::new(ENV);
    target.capabilities = Some(Vec::new());
    let [_, text] = [Level::None, Level::Speed].map(|level| {
        let words = compiled(&module, target.clone(), level);
        spirl_testkit::validate(&words, ENV.name());
        for device in devices() {
            let output = device
                .run(&Kernel::from_words(&words).unwrap(), &Launch::new([1, 1, 1]).buffer("data", before));
            assert_eq!(output.unwrap().read::<u32>("data").unwrap(), after, "on {device}");
        }
        spirl::disassemble(&words).unwrap()
    });
    assert!(!text.contains("ntyped"), "{text}");
    text
}

#[test]
fn code_that_keeps_to_its_types_keeps_its_one_buffer() {
    let code = "%length = OpUntypedArrayLengthKHR %word %Words %data 0
        OpStore %first %length
        %old = OpAtomicIAdd %word %second %c1 %c0 %c8";
    assert!(!turns(code, &[0, 5, 0], &[3, 13, 0]).contains("Aliased"));
}

#[test]
fn a_buffer_is_seen_as_another_block() {
    let code = "%length = OpUntypedArrayLengthKHR %word %Pairs %data 1
        %last = OpUntypedAccessChainKHR %pointer %Pairs %data %c1 %c1
        OpCopyMemorySized %last %first %c8
        OpStore %data %length
        %stepped = OpUntypedPtrAccessChainKHR %pointer %word %second %c1
        OpStore %stepped %two";
    turns(code, &[10, 11, 12, 13, 14, 15], &[2, 11, 12, 2f32.to_bits(), 10, 11]);
}
