//! `compile` writes a valid module or gives an error, whatever the level.

use spirl::spv::Opcode;
use spirl::{BlockLayout, Env, Error, Level, Module, Options, Place, Target, assemble, compile, read, text};
use spirl_testkit::{mutant, validate};

const LEVELS: [Level; 3] = [Level::None, Level::Speed, Level::Size];

const SHADER: &str = r#"spirl 1
target vulkan1.2
entry Fragment @main
struct $Settings [Block] { gain: f32 offset 0, tint: vec4<f32> offset 16, steps: array<f32, 2, stride 16> offset 32 }
var @settings: ptr<Uniform, $Settings> [DescriptorSet(0), Binding(0)]
var @uv: ptr<Input, vec2<f32>> [Location(0)]
var @index: ptr<Input, u32> [Location(1), Flat]
var @at: ptr<Input, vec4<f32>> [BuiltIn(FragCoord)]
var @colour: ptr<Output, vec4<f32>> [Location(0)]
var @depth: ptr<Output, f32> [BuiltIn(FragDepth)]
func @main() mode OriginUpperLeft, DepthReplacing {
  %dead = load @at
  %uv = load @uv
  %index = load @index
  %step = access_chain @settings, 2, %index
  %gain = load %step
  %colour: vec4<f32> = construct %uv, %gain, %gain
  memory_barrier Device, AcquireRelease | UniformMemory
  store @colour, %colour
  store @depth, %gain
}"#;

#[track_caller]
fn changed(old: &str, new: &str) -> Module {
    assert!(SHADER.contains(old), "{old}");
    text::parse(&SHADER.replace(old, new)).unwrap()
}

fn at_each_level(module: &Module, options: Options) -> [Result<Vec<u32>, Error>; 3] {
    LEVELS.map(|level| compile(&mut module.clone(), &options.clone().level(level)))
}

#[test]
fn a_fault_is_named_at_every_level() {
    for (old, new, expected) in [
        (
            "tint: vec4<f32> offset 16",
            "tint: vec4<f32>",
            "member 1 of `$Settings` is laid out, so it needs an Offset",
        ),
        ("offset 16", "offset 18", "member 1 (`tint`) of `$Settings` in Uniform breaks the scalar layout"),
        ("offset 32", "offset 28", "overlaps the member before it"),
        (", stride 16", "", "needs an ArrayStride"),
        (" [Block]", "", "must be a Block"),
        (", Binding(0)", "", "`@settings` has no Binding"),
        (
            "Location(1), Flat",
            "Location(0), Flat",
            "`@index` takes component 0 of location 0, which `@uv` has",
        ),
        ("vec2<f32>> [Location(0)]", "vec2<f32>>", "`@uv` has no Location"),
        (
            "vec2<f32>> [Location(0)]",
            "vec2<f32>> [Location(0), Component(3)]",
            "`@uv` can't start at component 3",
        ),
        ("Binding(0)]", "Binding(0), Binding(1)]", "has Binding twice"),
        ("Binding(0)]", "Binding(0), Flat]", "`@settings` in Uniform can't have Flat"),
        ("BuiltIn(FragDepth)", "BuiltIn(SampleMask)", "the built-in SampleMask is an array"),
        // The optimiser removes the only use.
        ("BuiltIn(FragCoord)", "BuiltIn(Position)", "but the Fragment entry point `main` uses it"),
        ("%dead =", "%dead: vec4<f32> [NoSignedWrap] =", "NoSignedWrap can't decorate OpLoad"),
        ("DepthReplacing {", "DepthReplacing, Triangles {", "Triangles is for"),
        ("OriginUpperLeft,", "OriginUpperLeft, DepthLess, DepthGreater,", "can have only one of"),
        ("memory_barrier Device", "memory_barrier ShaderCallKHR", "the memory scope ShaderCallKHR is for"),
    ] {
        for result in at_each_level(&changed(old, new), Options::new()) {
            let error = result.err().unwrap_or_else(|| panic!("`{new}` is taken"));
            assert!(error.message().contains(expected) && error.place().is_some(), "{expected}: {error}");
        }
    }
}

#[test]
fn a_variable_is_blamed_where_it_is_used() {
    let error = compile(&mut changed("Location(1), Flat", "Flat"), &Options::new()).unwrap_err();
    assert!(
        matches!(error.place(), Some(Place::Text { line: 14, .. } | Place::Source { line: 14, .. })),
        "{error}"
    );
    assert!(error.notes().iter().any(|note| note.contains("VUID-StandaloneSpirv-Location-04917")), "{error}");
}

#[test]
fn what_has_one_mend_is_mended() {
    let unbound = "var @spare: ptr<UniformConstant, sampler>\nvar @uv";
    for (old, new) in [
        (", Flat", ""),
        (", DepthReplacing", ""),
        ("DepthReplacing", "DepthReplacing, DepthReplacing"),
        ("var @uv", unbound),
    ] {
        let [mended, whole] = [changed(old, new), changed("", "")]
            .map(|it| at_each_level(&it, Options::new()).map(Result::unwrap));
        assert_eq!(mended, whole, "{new}");
        mended.iter().for_each(|words| validate(words, "vulkan1.2"));
    }
}

#[test]
fn what_nothing_uses_is_no_fault() {
    let module = changed(
        "var @uv",
        "var @other: ptr<Input, u32> [BuiltIn(VertexIndex), Flat]\nvar @twin: ptr<Input, f32> [Location(0)]\nvar @uv",
    );
    at_each_level(&module, Options::new())
        .into_iter()
        .for_each(|words| validate(&words.unwrap(), "vulkan1.2"));
}

#[test]
fn each_entry_point_is_judged_by_what_it_reaches() {
    for count in [2, 12] {
        let module = |last: &str| {
            let stage = |number| {
                let more = if number == count { last } else { "" };
                format!(
                    "entry Vertex @v{number}; var @in{number}: ptr<Input, f32> [Location(0)]
                    func @v{number}() {{ %it = load @in{number}; {more} }}\n"
                )
            };
            let stages: String = (1..=count).map(stage).collect();
            text::parse(&format!("spirl 1; target vulkan1.2; {stages} func @reads() {{ %it = load @in1 }}"))
                .unwrap()
        };
        at_each_level(&module(""), Options::new())
            .into_iter()
            .for_each(|words| validate(&words.unwrap(), "vulkan1.2"));
        for result in at_each_level(&module("call @reads()"), Options::new()) {
            assert!(result.unwrap_err().message().contains("location 0, which `@in1` has"));
        }
    }
}

#[test]
fn a_layout_is_the_hosts_choice_unless_the_target_lists_its_own() {
    let takes = |old, new, layouts: Option<&[BlockLayout]>| {
        let mut target = Target::new(Env::VULKAN_1_2);
        target.layouts = layouts.map(<[_]>::to_vec);
        at_each_level(&changed(old, new), Options::new().target(target)).map(|result| result.is_ok())
    };
    for (layouts, scalar, standard) in [
        (None, true, true),
        (Some(&[][..]), false, false),
        (Some(&[BlockLayout::UniformStandard]), false, true),
        (Some(&[BlockLayout::Scalar]), true, true),
    ] {
        assert_eq!(takes("offset 16", "offset 4", layouts), [scalar; 3], "{layouts:?}");
        assert_eq!(takes("stride 16", "stride 4", layouts), [standard; 3], "{layouts:?}");
    }
}

#[test]
#[cfg(feature = "validate")]
fn mutants_give_an_error_or_a_valid_module() {
    use spirl::validate::{Relaxation, Validator};
    let validator = Validator::new().env(Env::VULKAN_1_2).relax(Relaxation::ScalarBlockLayout);
    let (words, mut refused) = (compile(&mut changed("", ""), &Options::new()).unwrap(), 0);
    for seed in 0..1500 {
        let Ok(module) = read(&mutant(&words, seed)) else { continue };
        let results = at_each_level(&module, Options::new().target_env(Env::VULKAN_1_2));
        assert!(
            results.iter().all(|result| result.is_ok() == results[0].is_ok()),
            "mutant {seed}: {results:?}"
        );
        refused += usize::from(results[0].is_err());
        for words in results.into_iter().flatten() {
            validator.validate(&words).into_result().unwrap_or_else(|error| panic!("mutant {seed}: {error}"));
        }
    }
    assert!(refused > 20, "only {refused} mutants are read and then refused");
}

/// A kernel with a capability and three decorations that no grammar has.
fn newer() -> Vec<u32> {
    assemble(
        "OpCapability Shader
        OpCapability Int64
        OpCapability !7777
        OpExtension \"SPV_EXT_of_tomorrow\"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %shared
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %shared !7001 !5 !6
        OpDecorate %sum !7002
        OpMemberDecorate %pair 0 !7003 !9
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %u32 = OpTypeInt 32 0
        %zero = OpConstant %u32 0
        %pair = OpTypeStruct %u32 %u32
        %to_pair = OpTypePointer Workgroup %pair
        %to_u32 = OpTypePointer Workgroup %u32
        %shared = OpVariable %to_pair Workgroup
        %main = OpFunction %void None %signature
        %start = OpLabel
        %cell = OpAccessChain %to_u32 %shared %zero
        %first = OpLoad %u32 %cell
        %second = OpLoad %u32 %cell
        %sum = OpIAdd %u32 %first %zero
        %both = OpIMul %u32 %sum %second
        OpStore %cell %both
        OpReturn
        OpFunctionEnd",
    )
    .unwrap()
}

#[test]
fn an_unknown_capability_or_decoration_passes_with_the_most_cautious_meaning() {
    let module = read(&newer()).unwrap();
    let stored = text::parse(&text::print(&module)).unwrap();
    let options = || Options::new().target_env(Env::VULKAN_1_3);
    for (words, by_text) in
        at_each_level(&module, options()).into_iter().zip(at_each_level(&stored, options()))
    {
        let words = words.unwrap();
        assert_eq!(words, by_text.unwrap());
        let count = |wanted: &[u32]| words.windows(wanted.len()).filter(|&window| window == wanted).count();
        assert_eq!([&[7777][..], &[7001, 5, 6], &[7002], &[0, 7003, 9]].map(count), [1; 4]);
        let has = |opcode| {
            spirl_ir::binary::instructions(&words).filter(|it| it.as_ref().unwrap().opcode == opcode).count()
        };
        assert_eq!(
            [Opcode::Capability, Opcode::Extension, Opcode::IAdd, Opcode::Load].map(has),
            [3, 1, 1, 2]
        );
    }
}

/// A vertex shader of SPIR-V 1.0, with a `%float` that is `%one`.
fn vertex_shader(imports: &str, decorations: &str, code: &str) -> Result<Module, Error> {
    read(&assemble(&format!(
        "; Version: 1.0
        OpCapability Shader  {imports}  OpMemoryModel Logical GLSL450  OpEntryPoint Vertex %main \"main\" %out
        OpDecorate %out Location 0  {decorations}
        %void = OpTypeVoid  %Main = OpTypeFunction %void  %float = OpTypeFloat 32  %one = OpConstant %float 1
        %O = OpTypePointer Output %float  %out = OpVariable %O Output
        %main = OpFunction %void None %Main  %entry = OpLabel  {code}  OpReturn  OpFunctionEnd"
    ))?)
}

#[test]
fn a_fault_on_what_the_optimiser_removes_is_refused_at_every_level() {
    let error = vertex_shader("", "", "%dead = OpLoad %float %out Aligned 3").unwrap_err();
    assert_eq!(error.message(), "`load` is aligned to 3, which is not a power of two");
    let module =
        vertex_shader("", "OpDecorate %dead FuncParamAttr Zext", "%dead = OpLoad %float %out").unwrap();
    for result in at_each_level(&module, Options::new()) {
        assert_eq!(result.unwrap_err().message(), "FuncParamAttr needs the capability Kernel");
    }
}

#[test]
fn a_shader_that_was_read_keeps_opencls_functions() {
    let code = "%x = OpLoad %float %out  %y = OpExtInst %float %cl sin %x  OpStore %out %y";
    let module = vertex_shader("%cl = OpExtInstImport \"OpenCL.std\"", "", code).unwrap();
    for words in at_each_level(&module, Options::new().target_env(Env::VULKAN_1_1)) {
        validate(&words.unwrap(), "vulkan1.1");
    }
}

#[test]
fn an_instruction_is_held_to_the_validators_rules() {
    let matrices = "%C = OpTypeCooperativeMatrixKHR %f32 %n3 %n8 %n8 %n2  %Small = OpTypeCooperativeMatrixKHR %f16 %n3 %n4 %n8 %n2
        %matrix = OpUndef %C";
    let private = format!("{matrices}  %L = OpTypePointer Private %f32  %own = OpVariable %L Private");
    let looping = |hints: &str| {
        format!(
            "OpBranch %loop  %loop = OpLabel  OpLoopMerge %end %loop {hints}
            OpBranchConditional %no %loop %end  %end = OpLabel"
        )
    };
    for (declarations, code, expected) in [
        (
            "",
            "%x = OpLoad %u32 %cell MakePointerAvailable|NonPrivatePointer %n2",
            "a pointer that is only read",
        ),
        ("", "OpStore %cell %n2 MakePointerAvailable %n2", "needs NonPrivatePointer"),
        ("", "OpStore %cell %n2 MakePointerAvailable|NonPrivatePointer %n8", "is not a scope"),
        ("", &looping("Unroll|DontUnroll"), "DontUnroll contradicts"),
        (matrices, "%x = OpFConvert %Small %matrix", "the number of rows"),
        (&private, "%x = OpCooperativeMatrixLoadKHR %C %own %n0 %n8", "must point into Workgroup"),
        (
            "%half = OpConstant %f32 0.5  %sum = OpSpecConstantOp %f32 FAdd %half %half",
            "",
            "needs the capability Kernel",
        ),
    ] {
        let text = format!(
            "; Version: 1.5
            OpCapability Shader  OpCapability VulkanMemoryModel  OpMemoryModel Logical Vulkan
            OpEntryPoint GLCompute %main \"main\" %cell  OpExecutionMode %main LocalSize 32 1 1
            %void = OpTypeVoid  %Main = OpTypeFunction %void  %bool = OpTypeBool  %no = OpConstantFalse %bool
            %u32 = OpTypeInt 32 0  %f32 = OpTypeFloat 32  %f16 = OpTypeFloat 16  %n0 = OpConstant %u32 0
            %n2 = OpConstant %u32 2  %n3 = OpConstant %u32 3  %n4 = OpConstant %u32 4  %n8 = OpConstant %u32 8
            %P = OpTypePointer Workgroup %u32  %cell = OpVariable %P Workgroup  {declarations}
            %main = OpFunction %void None %Main  %start = OpLabel  {code}  OpReturn  OpFunctionEnd"
        );
        for level in LEVELS {
            let options = Options::new().level(level).target_env(Env::VULKAN_1_2);
            let result =
                read(&assemble(&text).unwrap()).and_then(|mut module| compile(&mut module, &options));
            let error = result.err().unwrap_or_else(|| panic!("`{code}` is taken"));
            assert!(error.message().contains(expected), "{expected}: {error}");
        }
    }
}

#[test]
fn each_of_thousands_of_entry_points_is_judged_by_what_it_reaches() {
    let mesh_shader = |name: &str, vertices: u32, callee: u32| {
        format!(
            "entry MeshEXT @{name}
            func @{name}() mode LocalSize(1, 1, 1), OutputVertices({vertices}), OutputPrimitivesEXT(1), OutputPoints {{
                call @set{callee}()
            }}\n"
        )
    };
    let mut source = "spirl 1\ntarget vulkan1.3\n".to_string();
    for count in 1..=3000 {
        source += &mesh_shader(&format!("fits{count}"), count, count);
        source += &format!("func @set{count}() {{ OpSetMeshOutputsEXT {count}u32, 1u32 }}\n");
    }
    let compiled = |source: &str| compile(&mut text::parse(source).unwrap(), &Options::new());
    compiled(&source).unwrap();
    let error = compiled(&(source + &mesh_shader("small", 4, 7))).unwrap_err();
    assert!(error.message().contains("asks for 7, but the MeshEXT entry point `small`"), "{error}");
}

#[test]
fn code_at_a_universal_limit_is_valid_and_one_more_is_refused() {
    fn each(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
        Vec::from_iter((0..count).map(item)).join(separator)
    }
    fn deep(count: usize, code: &str) -> [String; 2] {
        let ty = "array<".repeat(count) + "u32" + &", 1>".repeat(count);
        [format!("var @deep: ptr<Workgroup, {ty}>"), code.replace("PATH", &", 0".repeat(count))]
    }
    type Shape = fn(usize) -> [String; 2];
    let shapes: [(usize, &str, Shape); 6] = [
        (255, "indices", |n| deep(n, "%p = access_chain @deep PATH; store %p, 1")),
        (255, "indices", |n| deep(n, "%all = load @deep; %x = extract %all PATH")),
        (255, "indices", |n| deep(n, "%all = load @deep; %x = insert 1u32, %all PATH")),
        (255, "parameters", |n| {
            [format!("func @f({}) {{}}", each(n, ", ", |i| format!("%p{i}: u32"))), String::new()]
        }),
        (65_535, "global variables", |n| {
            [each(n, "\n", |i| format!("var @g{i}: ptr<Private, u32>")), String::new()]
        }),
        (524_287, "variables", |n| [String::new(), each(n, "\n", |i| format!("%v{i} = variable 1"))]),
    ];
    for (limit, things, shape) in shapes {
        let emitted = |count: usize| {
            let [declarations, code] = shape(count);
            let source = format!(
                "spirl 1\n{declarations}\nentry GLCompute @main\nfunc @main() mode LocalSize(1, 1, 1) {{\n{code}\n}}"
            );
            spirl::pass::emit(&text::parse(&source).unwrap())
        };
        // Longer ones take spirv-val too long.
        match emitted(limit).unwrap() {
            words if limit < 256 => validate(&words, "vulkan1.2"),
            words => assert!(words.len() > limit),
        }
        let error = emitted(limit + 1).unwrap_err();
        assert_eq!(error.kind(), spirl::ErrorKind::Limit);
        assert!(error.message().contains(&format!("has {} {things}", limit + 1)), "{error}");
    }
}
