//! Changes to what the host binds and enables.

use crate::{compiled, count, kernel, refusal, results};
use spirl::{Env, Host, Level, Module, Options};

const SHADER: &str = "#version 460
    #extension GL_EXT_debug_printf : require
    #extension GL_EXT_nonuniform_qualifier : require
    layout(set = 0, binding = 4) uniform sampler2D layers[3];
    layout(set = 1, binding = 0) coherent buffer Counts { uint seen; } counts[2];
    layout(location = 0) in mediump vec2 at;
    layout(location = 1) flat in int which;
    layout(location = 0) out vec4 colour;
    vec4 look(sampler2D map) { return texture(map, at); }
    vec4 last(sampler2D all[3]) { return texture(all[2], at); }
    void main() {
      mediump vec2 bent = at * at + at;
      colour = look(layers[0]) + last(layers) + vec4(bent, counts[1].seen, 0) * colour;
      debugPrintfEXT(\"%d\", which);
      MORE
    }";

fn shader(flags: &[&str], more: &str) -> Option<Module> {
    let flags = [flags, &["-S", "frag", "--target-env", "vulkan1.2"]].concat();
    let mut module = spirl::read(&spirl_testkit::glslang(&flags, &SHADER.replace("MORE", more))?).unwrap();
    module.retarget(Env::VULKAN_1_2.into());
    Some(module)
}

/// The result as assembly, at each level.
fn changed(module: &Module, host: Host) -> [String; 2] {
    [Level::None, Level::Speed].map(|level| {
        spirl::disassemble(&compiled(module, &Options::new().level(level).host(host.clone())).1).unwrap()
    })
}

#[track_caller]
fn assert_bindings(module: &Module, host: Host, expected: &[(&str, u32, u32)]) {
    for level in [Level::None, Level::Speed] {
        let words = compiled(module, &Options::new().level(level).host(host.clone())).1;
        let resources = spirl::reflect(&spirl::read(&words).unwrap()).unwrap().resources;
        let mut found: Vec<_> = resources
            .iter()
            .map(|it| (it.name.as_deref().unwrap(), it.set.unwrap(), it.binding.unwrap()))
            .collect();
        found.sort();
        assert_eq!(found, expected);
    }
}

#[test]
fn moves_are_made_at_once_and_a_binding_goes_before_its_set() {
    let Some(module) = shader(&[], "") else { return };
    assert_bindings(
        &module,
        Host::new().move_set(0, 1).move_set(1, 0),
        &[("counts", 0, 0), ("layers", 1, 4)],
    );
    let host = Host::new().move_binding((0, 4), (3, 2)).move_set(0, 5);
    assert_bindings(&module, host, &[("counts", 1, 0), ("layers", 3, 2)]);
}

#[test]
fn the_used_elements_of_an_array_get_the_bindings_after_its_own() {
    let Some(module) = shader(&["-gVS"], "") else { return };
    let mut expected = vec![("counts[1]", 1, 1), ("layers[0]", 0, 4), ("layers[2]", 0, 6)];
    assert_bindings(&module, Host::new().split_descriptors(), &expected);
    expected.insert(2, ("layers[1]", 0, 5));
    let module = shader(&[], "colour += texture(layers[which], at);").unwrap();
    assert_bindings(&module, Host::new().split_descriptors(), &expected);
}

#[test]
fn an_index_that_is_not_constant_still_picks_its_buffer() {
    let items = "var @both: ptr<StorageBuffer, array<$Words, 2>> [DescriptorSet(0), Binding(0)]";
    let code = "%first = access_chain @both, 0, 0, 0; %which = load %first; %to = access_chain @both, %which, 0, 1; store %to, 7";
    let options = Options::new().host(Host::new().split_descriptors());
    let options = options.passes(spirl::pass::Pipeline::parse("dead-bindings").unwrap());
    let module = kernel(1, items, code);
    assert_eq!(results(&module, &options, &[0, 0], &[0, 0]), [[0, 7], [0, 0]]);
    assert_eq!(results(&module, &options, &[1, 0], &[0, 0]), [[1, 0], [0, 7]]);
    let error = refusal(&kernel(1, &items.replace("2>>", "300>>"), code), &options);
    assert!(error.message().contains("can't be split: this op reaches more than 256"), "{error}");
}

#[test]
fn a_split_sampler_shares_its_binding_until_that_is_resolved() {
    let Some(module) = shader(&[], "colour += texture(layers[nonuniformEXT(which)], at);") else { return };
    let split = Host::new().split_samplers();
    let expected = |sampler| [("counts", 1, 0), ("layers_image", 0, 4), ("layers_sampler", 0, sampler)];
    assert_bindings(&module, split.clone(), &expected(4));
    assert_bindings(&module, split.clone().resolve_bindings(), &expected(5));
    let legal = compiled(&module, &Options::new().level(Level::Speed).host(split)).0;
    let text = spirl::text::print(&legal);
    let is_marked = |line: &&str| line.contains("= sampled_image") && line.to_lowercase().contains("uniform");
    assert_eq!((text.lines().filter(is_marked).count(), count(&legal, "= sampled_image")), (1, 3), "{text}");
}

#[test]
fn only_relaxed_arithmetic_is_done_in_halves() {
    let Some(module) = shader(&[], "") else { return };
    for text in changed(&module, Host::new().relaxed_to_half()) {
        assert!(
            ["OpFMul %v2half", "OpFAdd %v2half", "OpFMul %v4float"].iter().all(|it| text.contains(it)),
            "{text}"
        );
        assert_eq!(text.matches("OpFConvert %v2float").count(), 1, "{text}");
    }
    for text in changed(&module, Host::new().relax_floats().relaxed_to_half()) {
        assert!(!text.contains("OpFMul %v4float"), "{text}");
    }
}

#[test]
fn non_semantic_instructions_go_and_names_stay() {
    let Some(module) = shader(&["-gVS"], "") else { return };
    assert!(changed(&module, Host::new()).iter().all(|text| text.contains("NonSemantic.DebugPrintf")));
    for text in changed(&module, Host::new().strip_non_semantic()) {
        assert!(
            !text.contains("NonSemantic") && !text.contains("non_semantic") && text.contains("OpName"),
            "{text}"
        );
    }
}

#[test]
fn the_vulkan_memory_model_keeps_a_coherent_load_coherent() {
    let Some(module) = shader(&[], "") else { return };
    for text in changed(&module, Host::new().upgrade_memory_model()) {
        assert!(text.contains("Logical Vulkan") && text.contains("MakePointerVisible"), "{text}");
    }
}

#[test]
fn semantics_are_reflected_until_they_are_stripped() {
    let source = "RWStructuredBuffer<float> all;
        float4 main(float2 uv : TEXCOORD3) : SV_Target { return all[all.IncrementCounter()] * uv.x; }";
    let flags = ["-D", "-e", "main", "-S", "frag", "-fhlsl_functionality1", "--amb"];
    let Some(words) = spirl_testkit::glslang(&flags, source) else { return };
    let module = spirl::read(&words).unwrap();
    let entry = &spirl::reflect(&module).unwrap().entry_points[0];
    assert_eq!(entry.inputs[0].semantic.as_deref(), Some("TEXCOORD3"));
    for text in changed(&module, Host::new().strip_reflection()) {
        assert!(["Semantic", "CounterBuffer", "GOOGLE"].iter().all(|it| !text.contains(it)), "{text}");
    }
}
