//! What HLSL's compilers write that breaks a rule until it is inlined, unrolled or placed.

use crate::{compiled, results};
use spirl::{Env, Level, Module, Options};

/// The result as assembly, at each level.
fn legal(module: &Module) -> [String; 3] {
    [Level::None, Level::Speed, Level::Size].map(|level| {
        spirl::disassemble(&compiled(module, &Options::new().level(level).target_env(Env::VULKAN_1_2)).1)
            .unwrap()
    })
}

fn hlsl(stage: &str, source: &str) -> Option<Result<Module, spirl::Error>> {
    let words = spirl_testkit::glslang(&["-D", "-Od", "-e", "main", "--amb", "-S", stage], source)?;
    Some(spirl::read(&words))
}

#[track_caller]
fn assert_has(module: &Module, needle: &str, times: usize) {
    legal(module)
        .iter()
        .for_each(|text| assert_eq!(text.matches(needle).count(), times, "{needle} in {text}"));
}

/// A module of SPIR-V 1.5 from its parts, with some common types.
fn assembled(head: &str, declarations: &str, code: &str) -> Module {
    let text = format!(
        "; Version: 1.5
        OpCapability Shader
        {head}
        %void = OpTypeVoid  %Main = OpTypeFunction %void  %bool = OpTypeBool  %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32  %zero = OpConstant %uint 0  %one = OpConstant %uint 1
        {declarations}
        %main = OpFunction %void None %Main  %entry = OpLabel
        {code}
        OpReturn OpFunctionEnd"
    );
    spirl::load(text.as_bytes()).unwrap()
}

#[test]
fn an_attribute_is_evaluated_at_its_input_through_calls_and_swizzles() {
    let source = |value: &str| {
        format!(
            "struct In {{ float4 a : A; float2 b[2] : B; }};
            float2 at(float2 v) {{ return EvaluateAttributeAtSample(v, 1); }}
            float2 main(In i) : SV_Target {{ return at({value}); }}"
        )
    };
    for value in ["i.a.zx", "i.b[1]"] {
        let Some(module) = hlsl("frag", &source(value)) else { return };
        assert_has(&module.unwrap(), "InterpolateAtSample", 1);
    }
    let error = hlsl("frag", &source("i.a.xy * i.a.zw")).unwrap().unwrap_err();
    assert!(error.message().contains("needs an input"), "{error}");
}

#[test]
fn an_atomic_on_a_copied_image_goes_to_the_descriptor() {
    let source = "RWTexture2D<uint> all[2]; static RWTexture2D<uint> chosen;
        void add(RWTexture2D<uint> to, uint2 at) { InterlockedAdd(to[at], 3); }
        [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { chosen = all[1]; add(chosen, id.xy); }";
    let Some(module) = hlsl("comp", source) else { return };
    assert_has(&module.unwrap(), "OpAtomicIAdd", 1);
}

#[test]
fn offsets_become_constants_however_long_the_loops() {
    let source = |code: &str| {
        format!(
            "Texture2D t; SamplerState s;
            float4 tap(float2 uv, int2 o) {{ return t.Sample(s, uv, o); }}
            float4 four(float2 uv, int2 o) {{ return t.GatherRed(s, uv, o, -o, o.yx, o * 2); }}
            float4 main(float2 uv : UV) : SV_Target {{ float4 sum = 0; {code} return sum; }}"
        )
    };
    let filter = "for (int y = 1; y < 8; y++) for (int x = -6; x < y; x++) sum += tap(uv, int2(x, y));";
    let Some(module) = hlsl("frag", &source(filter)) else { return };
    assert_has(&module.unwrap(), "ConstOffset ", 70);
    let gathers = hlsl("frag", &source("for (int i = 1; i < 4; i++) sum += four(uv, int2(i, 1));")).unwrap();
    assert_has(&gathers.unwrap(), "ConstOffsets ", 3);
    let mut varying = hlsl("frag", &source("sum = tap(uv, int2(uv));")).unwrap().unwrap();
    let error = spirl::compile(&mut varying, &Options::new().target_env(Env::VULKAN_1_2)).unwrap_err();
    assert!(error.message().contains("needs a constant offset"), "{error}");
}

#[test]
fn a_stage_may_have_an_op_that_it_forbids_only_where_that_is_dead() {
    let source = |flag: &str| {
        format!(
            "float slope(float x, bool real) {{ if (real) return ddx(x); return x; }}
            float4 main(float x : X) : SV_Position {{ return slope(x, {flag}); }}"
        )
    };
    let Some(module) = hlsl("vert", &source("false")) else { return };
    assert_has(&module.unwrap(), "OpDPdx", 0);
    let error = hlsl("vert", &source("x > 0")).unwrap().unwrap_err();
    assert!(error.message().contains("can't be used in the vertex stage"), "{error}");
}

#[test]
fn a_callee_works_on_the_buffer_that_it_is_given_as_a_local() {
    let head = "OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %main \"main\" %a %b
        OpExecutionMode %main LocalSize 1 1 1  OpDecorate %Word Block  OpMemberDecorate %Word 0 Offset 0
        OpDecorate %a DescriptorSet 0  OpDecorate %a Binding 0  OpDecorate %b DescriptorSet 0  OpDecorate %b Binding 1";
    let declarations = "%Word = OpTypeStruct %uint  %Buffer = OpTypePointer StorageBuffer %Word
        %Shared = OpTypePointer StorageBuffer %uint  %Local = OpTypePointer Function %uint
        %a = OpVariable %Buffer StorageBuffer  %b = OpVariable %Buffer StorageBuffer
        %Add = OpTypeFunction %void %Local %Local
        %add = OpFunction %void None %Add  %to = OpFunctionParameter %Local  %from = OpFunctionParameter %Local
        %start = OpLabel  OpStore %to %one  %x = OpLoad %uint %from  %same = OpUConvert %uint %x
        %y = OpIAdd %uint %same %x  OpStore %to %y  OpReturn OpFunctionEnd";
    let code = "%p = OpAccessChain %Shared %a %zero  %q = OpAccessChain %Local %b %zero
        %first = OpFunctionCall %void %add %p %q  %second = OpFunctionCall %void %add %q %q";
    let mut module = assembled(head, declarations, code);
    module.env = Env::VULKAN_1_2;
    assert_eq!(results(&module, &Options::new(), &[0], &[21]), [[42], [2]]);
}

#[test]
fn a_struct_of_descriptors_is_split_and_an_unsized_array_is_declared() {
    let head = "OpMemoryModel Logical GLSL450  OpEntryPoint Fragment %main \"main\" %pair %many %out
        OpExecutionMode %main OriginUpperLeft  OpDecorate %out Location 0
        OpDecorate %pair DescriptorSet 0  OpDecorate %pair Binding 5  OpDecorate %many DescriptorSet 1  OpDecorate %many Binding 0";
    let declarations = "%Image = OpTypeImage %float 2D 0 0 0 1 Unknown  %Sampler = OpTypeSampler  %two = OpConstant %uint 2
        %Both = OpTypeSampledImage %Image  %Images = OpTypeArray %Image %two  %Pair = OpTypeStruct %Images %Sampler
        %Many = OpTypeRuntimeArray %Image  %v2 = OpTypeVector %float 2  %v4 = OpTypeVector %float 4  %uv = OpConstantNull %v2
        %P = OpTypePointer UniformConstant %Pair  %M = OpTypePointer UniformConstant %Many  %O = OpTypePointer Output %v4
        %pair = OpVariable %P UniformConstant  %many = OpVariable %M UniformConstant  %out = OpVariable %O Output
        %L = OpTypePointer Function %Pair";
    let code = "%copy = OpVariable %L Function  %first = OpLoad %Pair %pair  OpStore %copy %first  %all = OpLoad %Pair %copy
        %image = OpCompositeExtract %Image %all 0 1  %sampler = OpCompositeExtract %Sampler %all 1
        %both = OpSampledImage %Both %image %sampler  %c = OpImageSampleImplicitLod %v4 %both %uv  OpStore %out %c";
    let module = assembled(head, declarations, code);
    ["Binding 5", "Binding 7", "OpCapability RuntimeDescriptorArray"]
        .iter()
        .for_each(|it| assert_has(&module, it, 1));
}

#[test]
fn interlocks_in_branches_and_callees_become_one_around_them_all() {
    let head =
        "OpCapability FragmentShaderPixelInterlockEXT  OpExtension \"SPV_EXT_fragment_shader_interlock\"
        OpMemoryModel Logical GLSL450  OpEntryPoint Fragment %main \"main\" %front %out
        OpExecutionMode %main OriginUpperLeft  OpExecutionMode %main PixelInterlockOrderedEXT
        OpDecorate %front BuiltIn FrontFacing  OpDecorate %out Location 0";
    let declarations = "%I = OpTypePointer Input %bool  %O = OpTypePointer Output %uint
        %front = OpVariable %I Input  %out = OpVariable %O Output
        %locked = OpFunction %void None %Main  %start = OpLabel
        OpBeginInvocationInterlockEXT  OpStore %out %one  OpEndInvocationInterlockEXT  OpReturn OpFunctionEnd";
    let code = "%c = OpLoad %bool %front  OpSelectionMerge %after None  OpBranchConditional %c %then %after
        %then = OpLabel  %first = OpFunctionCall %void %locked  OpBranch %after
        %after = OpLabel  OpBeginInvocationInterlockEXT  OpStore %out %zero  OpEndInvocationInterlockEXT";
    for text in legal(&assembled(head, declarations, code)) {
        let main = text.split("OpFunctionEnd").find(|it| it.contains("OpBranchConditional")).unwrap();
        let places =
            ["OpBeginInv", "OpBranchConditional", "OpStore", "OpEndInv"].map(|it| main.rfind(it).unwrap());
        assert!(places.is_sorted() && text.matches("InvocationInterlockEXT").count() == 2, "{text}");
    }
}

#[test]
fn a_lane_is_read_again_in_a_stage_where_it_may_change() {
    for model in ["GLSL450", "Vulkan"] {
        let more = if model == "Vulkan" { "OpCapability VulkanMemoryModel" } else { "" };
        let head = format!(
            "OpCapability RayTracingKHR  OpCapability GroupNonUniform  {more}  OpExtension \"SPV_KHR_ray_tracing\"
            OpMemoryModel Logical {model}  OpEntryPoint RayGenerationKHR %main \"main\" %lane %data
            OpDecorate %lane BuiltIn SubgroupLocalInvocationId"
        );
        let declarations = "%I = OpTypePointer Input %uint  %D = OpTypePointer CallableDataKHR %uint
            %lane = OpVariable %I Input  %data = OpVariable %D CallableDataKHR";
        let call = |id| {
            format!("%{id} = OpLoad %uint %lane  OpStore %data %{id}  OpExecuteCallableKHR %zero %data\n")
        };
        let module = assembled(&head, declarations, &(call("x") + &call("y")));
        assert_has(&module, "OpLoad", 2);
        assert_has(&module, "Volatile", if model == "Vulkan" { 2 } else { 1 });
    }
}

#[test]
fn an_acceleration_structure_leaves_its_local() {
    let head = "OpCapability RayTracingKHR  OpExtension \"SPV_KHR_ray_tracing\"  OpMemoryModel Logical GLSL450
        OpEntryPoint RayGenerationKHR %main \"main\" %scene %data  OpDecorate %scene DescriptorSet 0  OpDecorate %scene Binding 0";
    let declarations = "%Scene = OpTypeAccelerationStructureKHR  %S = OpTypePointer UniformConstant %Scene
        %L = OpTypePointer Function %Scene  %D = OpTypePointer RayPayloadKHR %uint  %v3 = OpTypeVector %float 3
        %scene = OpVariable %S UniformConstant  %data = OpVariable %D RayPayloadKHR
        %t = OpConstant %float 1  %ray = OpConstantComposite %v3 %t %t %t";
    let code = "%local = OpVariable %L Function  %given = OpLoad %Scene %scene  OpStore %local %given
        %copy = OpLoad %Scene %local  OpTraceRayKHR %copy %zero %one %zero %zero %zero %ray %t %ray %t %data";
    assert_has(&assembled(head, declarations, code), "OpStore", 0);
}

#[test]
fn loops_that_cannot_be_counted_are_unrolled_on_trial() {
    for (code, samples) in [
        ("for (int i = 1, j = 7; i < j; i++, j--) sum += tap(uv, int2(i, j));", 3),
        ("for (int2 o = int2(1, 2); o.x < 6; o += int2(1, -1)) sum += tap(uv, o);", 5),
        ("for (int i = 1; i < 5 && i < uv.x; i++) sum += tap(uv, int2(i, 0));", 4),
        ("for (int i = 1; i < 7; i++) { if (i == 2 || uv.x > i) continue; sum += tap(uv, i); }", 5),
        ("for (int n = 0; n < uv.y; n++) for (int2 o = 1; o.x < 3; o++) sum += tap(uv * n, o);", 2),
    ] {
        let source = format!(
            "Texture2D t; SamplerState s; float4 tap(float2 uv, int2 o) {{ return t.SampleLevel(s, uv, 0, o); }}
            float4 main(float2 uv : UV) : SV_Target {{ float4 sum = 0; {code} return sum; }}"
        );
        let Some(module) = hlsl("frag", &source) else { return };
        let mut module = module.unwrap();
        assert_has(&module, "ConstOffset ", samples);
        // Without a target too.
        spirl_testkit::validate(&spirl::compile(&mut module, &Options::new()).unwrap(), "vulkan1.0");
    }
}

#[test]
fn a_trial_keeps_the_results_whether_it_holds_or_not() {
    // The fetch only makes an offset needed. The later loop is tried first.
    let source = |bound: &str| {
        format!(
            "[[vk::binding(0)]] RWStructuredBuffer<uint> a; [[vk::binding(1)]] RWStructuredBuffer<uint> b;
            [[vk::binding(2)]] Texture2D<uint> t;
            [numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {{
                uint sum = 0; int2 at = 0;
                [unroll] for (int2 step = 0; step.x < 2; step++) at = step;
                [unroll] for (int2 o = int2(0, 9); o.x < {bound}; o += int2(1, -1)) {{
                    if (o.x == a[id]) continue;
                    sum = sum * 3 + o.y;
                    if (sum > 300 + a[id] * 300) break;
                }}
                if (a[id] > 100) sum += t.Load(int3(0, 0, 0), at);
                b[id] = sum;
            }}"
        )
    };
    let expected = |own: u32, goes_on: &dyn Fn(u32) -> bool| {
        let mut sum = 0;
        for x in (0..).take_while(|&x| goes_on(x)).filter(|&x| x != own) {
            sum = sum * 3 + 9 - x;
            if sum > 300 + own * 300 {
                break;
            }
        }
        sum
    };
    let input = [0, 1, 3, 7];
    for (bound, is_fixed) in [("o.y", true), ("a[id]", false)] {
        let Some(module) = hlsl("comp", &source(bound)) else { return };
        let (module, _) = compiled(&module.unwrap(), &Options::new().target_env(Env::VULKAN_1_2));
        assert_eq!(crate::count(&module, "loop "), usize::from(!is_fixed));
        let wanted = input.map(|own| expected(own, &|x| x < if is_fixed { 9 - x } else { own }));
        let launch = crate::launch(&input, &[0; 4]).image(2, spirl_run::Image::new(&[1, 1], [0; 4]));
        let kernel = spirl_run::Kernel::new(&module).unwrap();
        let output = spirl_run::Device::from(spirl_run::Interpreter::new()).run(&kernel, &launch).unwrap();
        assert_eq!(output.read::<u32>(1).unwrap(), wanted);
    }
}

#[test]
fn a_gather_at_four_varying_offsets_becomes_four() {
    let source = "Texture2D t; SamplerState s;
        float4 main(float2 uv : UV, int2 o : O) : SV_Target { return t.GatherRed(s, uv, o, -o, o.yx, o * 2); }";
    let Some(module) = hlsl("frag", source) else { return };
    assert_has(&module.unwrap(), "OpImageGather", 4);
}

#[test]
fn a_choice_of_inputs_or_images_is_followed() {
    for (value, times) in
        [("i.all[k]", 3), ("k > 0 ? i.all[0] : i.one.yx", 2), ("i.one[k]", 1), ("chosen", 2)]
    {
        let source = format!(
            "struct I {{ float2 all[3] : A; float2 one : B; }};
            float2 main(I i, uint k : K) : SV_Target {{
                float2 chosen = i.one; if (k > 2) {{ clip(k - 5.0); chosen = i.all[1]; }}
                return EvaluateAttributeAtCentroid({value});
            }}"
        );
        let Some(module) = hlsl("frag", &source) else { return };
        assert_has(&module.unwrap(), "InterpolateAtCentroid", times);
    }
    let source = "RWTexture2D<uint> a, b; [numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
        RWTexture2D<uint> to = a; if (id.x > 1) to = b; InterlockedAdd(to[id.xy], 3); }";
    assert_has(&hlsl("comp", source).unwrap().unwrap(), "OpAtomicIAdd", 2);
}

#[test]
fn append_buffers_are_passed_with_their_counters() {
    let source = "AppendStructuredBuffer<uint> to; ConsumeStructuredBuffer<uint> from;
        void pass_on(AppendStructuredBuffer<uint> a, ConsumeStructuredBuffer<uint> c) { a.Append(c.Consume()); }
        [numthreads(4, 1, 1)] void main() { pass_on(to, from); }";
    let Some(module) = hlsl("comp", source) else { return };
    assert_has(&module.unwrap(), "OpAtomicIAdd", 2);
}

#[test]
fn what_only_vulkan_forbids_in_a_stage_may_be_dead_too() {
    let head = "OpMemoryModel Logical GLSL450  OpEntryPoint Fragment %main \"main\" %tile
        OpExecutionMode %main OriginUpperLeft";
    let declarations = "%Shared = OpTypePointer Workgroup %uint  %tile = OpVariable %Shared Workgroup
        %two = OpConstant %uint 2";
    let code = "%never = OpIEqual %bool %zero %one  OpSelectionMerge %end None  OpBranchConditional %never %then %end
        %then = OpLabel  OpStore %tile %one  OpControlBarrier %two %two %zero  OpBranch %end  %end = OpLabel";
    assert_has(&assembled(head, declarations, code), "OpControlBarrier", 0);
}

#[test]
fn a_struct_is_passed_and_stored_whatever_its_layout() {
    let head = "OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %main \"main\" %a %b
        OpExecutionMode %main LocalSize 1 1 1  OpDecorate %Block Block  OpMemberDecorate %Block 0 Offset 0
        OpMemberDecorate %Laid 0 Offset 4  OpMemberDecorate %Laid 1 Offset 0
        OpDecorate %a DescriptorSet 0  OpDecorate %a Binding 0  OpDecorate %b DescriptorSet 0  OpDecorate %b Binding 1";
    let declarations = "%Laid = OpTypeStruct %uint %uint  %Plain = OpTypeStruct %uint %uint  %Block = OpTypeStruct %Laid
        %Buffer = OpTypePointer StorageBuffer %Block  %Guess = OpTypePointer Uniform %Laid
        %Tile = OpTypePointer Workgroup %Plain  %Get = OpTypeFunction %Plain %Tile
        %a = OpVariable %Buffer StorageBuffer  %b = OpVariable %Buffer StorageBuffer
        %get = OpFunction %Plain None %Get  %from = OpFunctionParameter %Tile  %start = OpLabel
        %old = OpLoad %Plain %from  %new = OpCompositeInsert %Plain %one %old 0  OpReturnValue %new  OpFunctionEnd";
    let code = "%p = OpAccessChain %Guess %a %zero  %q = OpAccessChain %Guess %b %zero
        %x = OpFunctionCall %Plain %get %p  OpStore %q %x";
    let mut module = assembled(head, declarations, code);
    module.env = Env::VULKAN_1_2;
    assert_eq!(results(&module, &Options::new(), &[5, 6], &[0, 0]), [[5, 6], [5, 1]]);
}

#[test]
fn a_ray_is_traced_in_the_scene_that_was_chosen() {
    let head = "OpCapability RayQueryKHR  OpExtension \"SPV_KHR_ray_query\"  OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %a %b %id  OpExecutionMode %main LocalSize 2 1 1
        OpDecorate %id BuiltIn LocalInvocationIndex
        OpDecorate %a DescriptorSet 0  OpDecorate %a Binding 0  OpDecorate %b DescriptorSet 0  OpDecorate %b Binding 1";
    let declarations =
        "%Scene = OpTypeAccelerationStructureKHR  %Bound = OpTypePointer UniformConstant %Scene
        %a = OpVariable %Bound UniformConstant  %b = OpVariable %Bound UniformConstant
        %In = OpTypePointer Input %uint  %id = OpVariable %In Input  %Local = OpTypePointer Function %Scene
        %Query = OpTypeRayQueryKHR  %Own = OpTypePointer Function %Query
        %vec3 = OpTypeVector %float 3  %at = OpConstantNull %vec3  %t = OpConstant %float 1";
    let code = "%scene = OpVariable %Local Function  %query = OpVariable %Own Function
        %first = OpLoad %Scene %a  OpStore %scene %first  %i = OpLoad %uint %id  %other = OpIEqual %bool %i %one
        OpSelectionMerge %end None  OpBranchConditional %other %then %end
        %then = OpLabel  %second = OpLoad %Scene %b  OpStore %scene %second  OpBranch %end
        %end = OpLabel  %chosen = OpLoad %Scene %scene  OpRayQueryInitializeKHR %query %chosen %zero %one %at %t %at %t
        %more = OpRayQueryProceedKHR %bool %query";
    assert_has(&assembled(head, declarations, code), "OpRayQueryInitializeKHR", 2);
}

#[test]
fn an_array_of_arrays_of_descriptors_gets_one_dimension() {
    let items = "var @grid: ptr<StorageBuffer, array<array<$Words, 3>, 2>> [DescriptorSet(1), Binding(0)]";
    let code = "%p = access_chain @grid, 1, 2, 0, %id; %x = load %p
        %row = access_chain @grid, %x; %q = access_chain %row, 1, 0, %id; store %q, %x";
    for text in legal(&crate::kernel(1, items, code)) {
        let has = |end: &str| text.lines().any(|line| line.contains(end));
        assert!(has("OpTypeArray %Words %uint_6") && has("%grid %uint_5 %uint_0") && has("OpIMul"), "{text}");
    }
}

/// Code under a condition that only folding decides.
fn under(is_live: bool, code: &str) -> String {
    let other = if is_live { "%zero" } else { "%one" };
    format!(
        "%flag = OpIEqual %bool %zero {other}  OpSelectionMerge %end None  OpBranchConditional %flag %then %end
        %then = OpLabel  {code}  OpBranch %end  %end = OpLabel"
    )
}

#[test]
fn what_is_forbidden_is_taken_at_every_level_if_it_is_dead_and_at_none_if_not() {
    let block = "OpDecorate %Word Block  OpMemberDecorate %Word 0 Offset 0";
    let bound = format!("{block}  OpDecorate %it DescriptorSet 0  OpDecorate %it Binding 0");
    let holding = |class: &str| {
        format!("%Word = OpTypeStruct %uint  %P = OpTypePointer {class} %Word  %it = OpVariable %P {class}")
    };
    let copy = "%word = OpLoad %Word %it  OpStore %it %word";
    let to_output = "%word = OpLoad %Word %it  %x = OpCompositeExtract %uint %word 0  OpStore %out %x";
    let (facing, is_front) = (
        "%B = OpTypePointer Input %bool  %it = OpVariable %B Input",
        "%front = OpLoad %bool %it  %x = OpSelect %uint %front %one %zero  OpStore %out %x",
    );
    for (env, decorations, declarations, code, refusal) in [
        (Env::SPV_1_5, "", "", "OpEmitVertex", "OpEmitVertex is for Geometry"),
        (Env::VULKAN_1_2, "", "", "OpEndPrimitive", "OpEndPrimitive is for Geometry"),
        (
            Env::VULKAN_1_2,
            "OpDecorate %it BuiltIn FrontFacing",
            facing,
            is_front,
            "FrontFacing is for Fragment",
        ),
        (Env::VULKAN_1_2, &bound, &holding("Uniform"), copy, "writes to a uniform buffer"),
        (Env::OPENGL_4_5, block, &holding("PushConstant"), to_output, "push constants"),
    ] {
        let head = format!(
            "OpMemoryModel Logical GLSL450  OpEntryPoint Vertex %main \"main\" %out
            OpDecorate %out Location 0  {decorations}"
        );
        let declarations =
            format!("%O = OpTypePointer Output %uint  %out = OpVariable %O Output  {declarations}");
        for level in [Level::None, Level::Speed, Level::Size] {
            let options = Options::new().level(level).target_env(env);
            let compile = |is_live| {
                spirl::compile(&mut assembled(&head, &declarations, &under(is_live, code)), &options)
            };
            spirl_testkit::validate(&compile(false).unwrap(), env.name());
            let error = compile(true).unwrap_err();
            assert!(error.message().contains(refusal), "{error}");
        }
    }
}

#[test]
fn hlsl_is_mended_for_vulkan_without_a_target() {
    let head = "OpMemoryModel Logical GLSL450  OpEntryPoint Fragment %main \"main\" %tile
        OpExecutionMode %main OriginUpperLeft  OpSource HLSL 600";
    let declarations = "%Shared = OpTypePointer Workgroup %uint  %tile = OpVariable %Shared Workgroup
        %two = OpConstant %uint 2";
    let code = "OpStore %tile %one  OpControlBarrier %two %two %zero";
    let compile = |mut module| spirl::compile(&mut module, &Options::new());
    spirl_testkit::validate(
        &compile(assembled(head, declarations, &under(false, code))).unwrap(),
        "vulkan1.2",
    );
    spirl_testkit::validate(&compile(assembled(head, declarations, &under(true, code))).unwrap(), "spv1.5");

    let head = "OpMemoryModel Logical GLSL450  OpEntryPoint Fragment %main \"main\" %both %out
        OpExecutionMode %main OriginUpperLeft  OpSource HLSL 600
        OpDecorate %both DescriptorSet 0  OpDecorate %both Binding 0  OpDecorate %out Location 0";
    let declarations = "%Image = OpTypeImage %uint Buffer 0 0 0 1 Unknown  %Both = OpTypeStruct %Image %uint
        %P = OpTypePointer UniformConstant %Both  %both = OpVariable %P UniformConstant
        %I = OpTypePointer UniformConstant %Image  %U = OpTypePointer UniformConstant %uint
        %O = OpTypePointer Output %uint  %out = OpVariable %O Output";
    let size = "%p = OpAccessChain %I %both %zero  %image = OpLoad %Image %p
        %size = OpImageQuerySize %uint %image  OpStore %out %size";
    spirl_testkit::validate(&compile(assembled(head, declarations, size)).unwrap(), "vulkan1.2");
    let loose = "%p = OpAccessChain %U %both %one  %x = OpLoad %uint %p  OpStore %out %x";
    let error = compile(assembled(head, declarations, loose)).unwrap_err();
    assert!(error.message().contains("is not a descriptor"), "{error}");
}

#[test]
fn the_varying_offset_of_a_fetch_is_added_to_its_coordinate() {
    let source = "Texture2DArray t;
        float4 main(nointerpolation int4 at : AT, nointerpolation int2 by : BY) : SV_Target { return t.Load(at, by); }";
    let Some(module) = hlsl("frag", source) else { return };
    let module = module.unwrap();
    assert_has(&module, "Offset", 0);
    assert_has(&module, "OpIAdd", 2);
}

#[test]
fn a_loop_that_only_computes_an_offset_is_unrolled_too() {
    let source = "Texture2D t; SamplerState s; static int2 start = int2(1, 2);
        float4 main(float2 uv : UV) : SV_Target {
            int2 by[3];
            for (int i = 0; i < 3; i++) { by[i] = start; start.x++; }
            float4 sum = 0;
            for (int j = 0; j < 3; j++) sum += t.Sample(s, uv, by[j]);
            return sum;
        }";
    let Some(module) = hlsl("frag", source) else { return };
    assert_has(&module.unwrap(), "ConstOffset ", 3);
}

#[test]
fn hlsl_is_known_by_its_debug_information() {
    let source = "AppendStructuredBuffer<uint> queue;
        void push(AppendStructuredBuffer<uint> to, uint it) { to.Append(it); }
        [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { push(queue, i); }";
    let flags = ["-D", "-Od", "-gV", "-e", "main", "--amb", "-S", "comp"];
    let Some(words) = spirl_testkit::glslang(&flags, source) else { return };
    spirl_testkit::validate(
        &spirl::compile(&mut spirl::read(&words).unwrap(), &Options::new()).unwrap(),
        "vulkan1.0",
    );
}
