//! One broken rule at a time: a sample, a change to its text, and what the first error must say.

use spirl_spec::Env;
use spirl_validate::{Relaxation, UniversalLimits, Validator};

use crate::Sample;

#[rustfmt::skip]
const ERRORS: &[(&str, &str, &str, &str)] = &[
    ("fragment", "OpCapability InterpolationFunction\n", "", "needs the capability InterpolationFunction"),
    ("fragment", "OpExtension \"SPV_KHR_maximal_reconvergence\"\n", "", "needs the extension"),
    ("fragment", "OpName %uv \"uv\"", "OpName %uv \"uv\"\nOpCapability Int64", "stands after names"),
    ("fragment", "OpIAdd %u32 %i %n1", "OpIAdd %u32 %i %one", "OpIAdd can't make a `u32` from `u32`, `f32`"),
    ("fragment", "OpIAdd %u32 %i %n1", "OpIAdd %u32 %i %nothing", "is never defined"),
    ("fragment", "OpStore %depth %one", "OpStore %depth %one\n%late = OpIAdd %u32 %next %n1", "does not dominate its use"),
    ("fragment", "%start %next %onward", "%start", "the phi has no value for"),
    ("fragment", "OpLoopMerge %end %onward None\n", "", "not a loop's header"),
    ("fragment", "OpSelectionMerge %after None\n", "", "needs an OpSelectionMerge"),
    ("fragment", "0 %first 1 %second", "1 %second 0 %first", "does not follow it"),
    ("fragment", "%n1\nOpBranch %loop", "%n1\nOpReturn", "leaves the continue construct"),
    ("fragment", "OpDecorate %index Flat\n", "", "can't be interpolated"),
    ("fragment", "%index Location 1", "%index Location 0", "which `%uv` has"),
    ("fragment", "OpDecorate %buffer Binding 4\n", "", "has no Binding"),
    ("fragment", "1 Offset 16", "1 Offset 4", "straddles 16 bytes"),
    ("fragment", "OpMemberDecorate %block 1 Offset 16\n", "", "needs an Offset"),
    ("fragment", "\"main\" %uv", "\"main\"", "uses `%uv`, but does not list it"),
    ("fragment", "OpExecutionMode %main DepthReplacing\n", "", "needs the mode DepthReplacing"),
    ("fragment", "Bias|ConstOffset %one", "Lod|ConstOffset %one", "can't have the operand Lod"),
    ("fragment", "OpStore %depth %one", "OpStore %uv %at", "read-only"),
    ("fragment", "OpStore %depth %one", "OpControlBarrier %n1 %n1 %n0", "Workgroup or Subgroup, not Device"),
    ("fragment", "OpStore %depth %one", "OpMemoryBarrier %n1 %n4", "needs a kind of memory"),
    ("fragment", "OpGroupDecorate %set %texture", "OpGroupDecorate %set %texture %texture", "decorates `%"),
    ("variable_pointers", "%true %a %b", "%true %a %cell", "into a matrix"),
    ("variable_pointers", "%buffer %n1 %n0", "%buffer %n2 %n0", "has 2 members"),
    ("variable_pointers", "%pick %copy %local", "%pick %copy", "takes 2 arguments"),
    ("untyped_pointers", "%table %samplers", "%table %heap", "loaded from SamplerHeapEXT"),
    ("cooperative", "%c %left %right", "%c %right %left", "must have the use MatrixAKHR"),
    ("mesh", "OutputPrimitivesEXT 1", "OutputPrimitivesEXT 2", "each of the 2 primitives"),
    ("rays", "%n0 %call", "%n0 %payload", "must be a variable in CallableDataKHR"),
    ("kernel", "%global 4", "%global 2", "n must be the length"),
    ("kernel", "OpTypePipe ReadOnly", "OpTypePipe WriteOnly", "needs a pipe that is ReadOnly"),
    ("graph", "%tensor %n0 %n1", "%tensor %n0 %n0", "two OpGraphInputARM"),
    ("reflection", "Kernel %main %name", "Kernel %main %text", "entry point of that name"),
    ("shader_debug", "DebugLine %source %n1 %n1", "DebugLine %source %n1 %n6", "beyond the 5 lines"),
        ("fragment", "OpSelectionMerge %after None\nOpSwitch", "OpSelectionMerge %after None\nOpSwitch %one %after\n%rest = OpLabel\nOpSwitch", "must be an integer"),
    ("fragment", "OpDecorate %index Flat", "OpDecorate %index Flat\nOpDecorate %f32 PerVertexKHR", "PerVertexKHR is for an input"),
    ("opencl_debug", "DebugScope %block", "DebugScope %float", "must be a lexical scope"),
];

/// What the specifications forbid, and spirv-val lets pass.
#[rustfmt::skip]
const WARNINGS: &[(&str, &str, &str, &str)] = &[
    ("fragment", "OpStore %depth %one", "%again = OpSampledImage %sampled %picture %how", "loaded in another block"),
    ("fragment", "0 %first 1 %second", "0 %first 0 %second", "two cases for one value"),
    ("variable_pointers", "%buffers %n1", "%buffers %index", "StorageBufferArrayDynamicIndexing"),
    ("kernel", "OpCopyMemorySized %global", "OpCopyMemorySized %text", "read-only"),
];

#[test]
fn a_broken_rule_is_named() {
    for &(name, old, new, expected) in ERRORS {
        let report = Sample::named(name).with(old, new).checked_report();
        assert!(
            report.errors().iter().any(|error| error.message().contains(expected)),
            "{expected}: {report:?}"
        );
    }
}

#[test]
fn what_spirv_val_misses_is_a_warning() {
    for &(name, old, new, expected) in WARNINGS {
        let report = Sample::named(name).with(old, new).checked_report();
        assert!(
            report.is_valid() && report.warnings()[0].message().contains(expected),
            "{expected}: {report:?}"
        );
    }
}

#[test]
fn a_relaxation_lifts_its_rule() {
    let cases = [
        (Relaxation::ScalarBlockLayout, "fragment", "1 Offset 16", "1 Offset 4"),
        (Relaxation::SkipBlockLayout, "fragment", "1 Offset 16", "1 Offset 1"),
        (
            Relaxation::BeforeHlslLegalization,
            "rays",
            "%scene = OpVariable",
            "%spare = OpVariable %to_structure UniformConstant\n%scene = OpVariable",
        ),
        (Relaxation::LogicalPointer, "variable_pointers", "%true %a %b", "%true %a %cell"),
        (
            Relaxation::BeforeHlslLegalization,
            "fragment",
            "OpTypeStruct %f16 %four",
            "OpTypeStruct %f16 %four\n%pack = OpTypeStruct %image",
        ),
    ];
    for (relaxation, name, old, new) in cases {
        let sample = Sample::named(name).with(old, new);
        assert!(!sample.report().is_valid(), "{relaxation:?}");
        Validator::new().env(sample.env).relax(relaxation).validate(&sample.words()).into_result().unwrap();
    }
}

#[test]
fn each_limit_can_be_lowered() {
    let lowerings: [fn(&mut UniversalLimits); 9] = [
        |limits| limits.struct_members = 1,
        |limits| limits.struct_depth = 0,
        |limits| limits.local_variables = 1,
        |limits| limits.global_variables = 1,
        |limits| limits.switch_branches = 1,
        |limits| limits.function_args = 1,
        |limits| limits.control_flow_nesting_depth = 1,
        |limits| limits.access_chain_indexes = 1,
        |limits| limits.id_bound = 9,
    ];
    let samples = ["fragment", "variable_pointers"].map(Sample::named);
    for (position, lower) in lowerings.into_iter().enumerate() {
        let mut limits = UniversalLimits::default();
        lower(&mut limits);
        let refuses = |sample: &Sample| {
            !Validator::new().env(sample.env).limits(limits).validate(&sample.words()).is_valid()
        };
        assert!(samples.iter().any(refuses), "limit {position}");
    }
}

/// A compute shader from its parts, with some common types.
fn shader(env: Env, head: &str, decorations: &str, declarations: &str, code: &str) -> Sample {
    let text = format!(
        "OpCapability Shader  {head}  OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1  {decorations}
        %void = OpTypeVoid  %Main = OpTypeFunction %void  %u32 = OpTypeInt 32 0  %f32 = OpTypeFloat 32
        %zero = OpConstant %u32 0  %one = OpConstant %u32 1  {declarations}
        %main = OpFunction %void None %Main  %start = OpLabel  {code}  OpReturn  OpFunctionEnd"
    );
    Sample { env, text }
}

#[test]
fn what_is_odd_and_allowed_is_taken() {
    let long = "OpCapability LongVectorEXT  OpExtension \"SPV_EXT_long_vector\"";
    for sample in [
        shader(Env::VULKAN_1_1_SPV_1_4, "OpCapability Linkage", "", "", ""),
        shader(
            Env::SPV_1_5,
            long,
            "",
            "%v2 = OpTypeVector %f32 2  %v16 = OpTypeVector %f32 16  %Wide = OpTypeMatrix %v16 2
            %wide = OpUndef %Wide  %pair = OpUndef %v2",
            "%product = OpMatrixTimesVector %v16 %wide %pair",
        ),
        shader(
            Env::SPV_1_3,
            "",
            "",
            "%P = OpTypePointer Workgroup %u32  %cell = OpVariable %P Workgroup
            %acquire = OpConstant %u32 258  %release = OpConstant %u32 260",
            "%old = OpAtomicCompareExchange %u32 %cell %one %release %acquire %one %zero",
        ),
    ] {
        sample.checked_report().into_result().unwrap();
    }
}

#[test]
fn a_rule_that_no_sample_meets_is_named() {
    let tiny = "OpCapability Float4EXT  OpExtension \"SPV_EXT_ocp_microscaling_types\"";
    let long = "OpCapability LongVectorEXT  OpExtension \"SPV_EXT_long_vector\"";
    let held = |ty: &str, class: &str| {
        format!("%T = {ty}  %P = OpTypePointer {class} %T  %it = OpVariable %P {class}")
    };
    let levels = format!("%two = OpConstant %u32 2  {}", held("OpTypeArray %f32 %two", "Input"));
    for (head, decorations, declarations, expected) in [
        (tiny, "", &*held("OpTypeFloat 4 Float4E2M1EXT", "Workgroup"), "a float of 4 or 6 bits"),
        (long, "", &held("OpTypeVector %f32 5", "Input"), "a vector of more than 4"),
        ("OpCapability Tessellation", "OpDecorate %it BuiltIn TessLevelInner", &levels, "must be Patch"),
        (
            "OpCapability GroupNonUniform",
            "OpMemberDecorate %S 0 BuiltIn SubgroupSize",
            "%S = OpTypeStruct %u32",
            "can't be a member",
        ),
    ] {
        let error =
            shader(Env::VULKAN_1_3, head, decorations, declarations, "").checked_report().into_result();
        assert!(error.unwrap_err().message().contains(expected), "{expected}");
    }
}
