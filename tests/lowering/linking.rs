//! Specialising, linking and splitting.

use crate::{compiled, count, kernel, launch, parse, refusal, results, sanitized, source};
use spirl::spv::Capability;
use spirl::{Error, Level, Linker, Module, Options, Specialization, Variants};

fn with_constants() -> Module {
    let items = "
        spec @rows: u32 [SpecId(0)] = 1
        spec @bias: i32 [SpecId(1)] = 100i32
        spec @negates: bool [SpecId(2)] = false
        global @cells: u32 = OpSpecConstantOp imul(@rows, 2)
        global @negated: i32 = OpSpecConstantOp snegate(@bias)
        global @offset: i32 = OpSpecConstantOp select(@negates, @negated, @bias)
        global @size: vec3<u32> [BuiltIn(WorkgroupSize)] = OpSpecConstantComposite @cells, 1, 1
        var @tile: ptr<Workgroup, array<u32, @cells>>";
    let code = "%p = access_chain @tile, %id; %w = extract @size, 0; store %p, %w; %v = load %p
        %r: u32 = iadd %v, @offset; %out = access_chain @a, 0, %id; store %out, %r";
    kernel(1, items, code)
}

#[test]
fn constants_are_set_and_folded_into_lengths_and_the_workgroup_size() {
    let options = Options::new().specialize(Specialization::new().set(0, 2).set("negates", true));
    let legal = compiled(&with_constants(), &options).0;
    assert_eq!(
        [count(&legal, "array<u32, 4>"), count(&legal, "spec @"), count(&legal, "OpSpecConstantOp")],
        [1, 1, 1]
    );
    assert_eq!(
        results(&with_constants(), &options, &[0; 5], &[0])[0],
        [-96i32, -96, -96, -96, 0].map(|it| it as u32)
    );
}

#[test]
fn threads_get_variants_that_compute_what_a_whole_compilation_does() {
    let variants = &Variants::new(with_constants(), &Options::new().level(Level::Speed)).unwrap();
    std::thread::scope(|threads| {
        for (rows, negates) in [(1, false), (2, true), (3, false)] {
            threads.spawn(move || {
                let constants = Specialization::new().set("rows", rows).set(2, negates);
                let words = variants.compile(&constants).unwrap();
                spirl_testkit::validate(&words, "vulkan1.2");
                let whole =
                    results(&with_constants(), &Options::new().specialize(constants.clone()), &[0; 7], &[0]);
                assert_eq!(sanitized(&words, &launch(&[0; 7], &[0])).read::<u32>(0).unwrap(), whole[0]);
                assert_eq!(variants.compile(&constants).unwrap(), words);
            });
        }
    });
    let error = variants.compile(&Specialization::new().set("rows", 0)).unwrap_err();
    assert!(error.message().contains("zero"), "{error}");
}

#[test]
fn stripped_variants_take_constants_by_name_and_keep_none() {
    let variants =
        Variants::new(with_constants(), &Options::new().level(Level::Speed).strip_debug(true)).unwrap();
    let words = variants.compile(&Specialization::new().set("rows", 3)).unwrap();
    assert_eq!(words, variants.compile(&Specialization::new().set(0, 3)).unwrap());
    assert!(!spirl::disassemble(&words).unwrap().contains("OpName"));
}

#[test]
fn a_new_default_stays_open_until_it_is_frozen() {
    let defaults = Specialization::new().default_value(1, -1).default_value(99, 1);
    for (freezes, open) in [(false, 3), (true, 0)] {
        let options = Options::new().specialize(defaults.clone().freeze(freezes));
        let legal = compiled(&with_constants(), &options).0;
        assert_eq!((count(&legal, "spec @"), count(&legal, "OpSpec") > 0), (open, !freezes));
        assert_eq!(results(&with_constants(), &options, &[0; 3], &[0])[0], [1, 1, 0]);
    }
}

#[test]
fn values_that_do_not_suit_are_refused() {
    for (key, value, message) in [
        ("7", "1", "no specialisation constant `7`"),
        ("0", "-1", "is u32, and can't be `-1`"),
        ("0", "1.5", "is u32, and can't be `1.5`"),
        ("2", "yes", "is bool"),
        ("0", "0", "is zero with these"),
    ] {
        let error =
            refusal(&with_constants(), &Options::new().specialize(Specialization::new().set(key, value)));
        assert!(error.message().contains(message), "{error}");
    }
}

fn program() -> Module {
    let items = "struct $Pair { u32, u32 }
        var @gain: ptr<Private, u32> [LinkageAttributes(\"gain\", Import)]
        func @mix(%0: $Pair) -> u32 [LinkageAttributes(\"mix\", Import)]";
    kernel(
        2,
        items,
        "store @gain, 10; %pair: $Pair = construct %id, 5; %r = call @mix(%pair); %p = access_chain @a, 0, %id; store %p, %r",
    )
}

fn library(second_member: &str) -> Module {
    parse(&format!(
        "spirl 1; target spv1.5
        struct $Two {{ u32, {second_member} }}
        var @id: ptr<Input, u32> [BuiltIn(LocalInvocationIndex)]
        var @gain: ptr<Private, u32> [LinkageAttributes(\"gain\", Export)]
        func @unused() [LinkageAttributes(\"unused\", Export)] {{ return }}
        func @mix(%two: $Two) -> u32 [LinkageAttributes(\"mix\", Export)] {{
          %a = extract %two, 0; %b = extract %two, 1; %g = load @gain; %id = load @id
          %c = imul %a, %g; %d = iadd %c, %b; %e = iadd %d, %id; return %e
        }}"
    ))
}

fn link(linker: Linker, modules: Vec<Module>) -> Result<Module, Error> {
    modules
        .into_iter()
        .zip(["one", "two", "three"])
        .fold(linker, |linker, (module, name)| linker.input(name, module))
        .link()
}

#[test]
fn imports_become_their_exports() {
    let linked = link(Linker::new(), vec![program(), library("u32")]).unwrap();
    assert_eq!(results(&linked, &Options::new(), &[0; 2], &[0])[0], [5, 16]);
    assert_eq!(["Linkage", "BuiltIn", "@unused", "$Pair"].map(|it| count(&linked, it)), [0, 1, 0, 0]);
    let library = link(Linker::new().keep_exports(true), vec![program(), library("u32")]).unwrap();
    assert_eq!([count(&library, "Export"), count(&library, "Import")], [3, 0]);
}

#[test]
fn faults_of_linking_name_the_symbol_and_the_inputs() {
    let message = |modules| link(Linker::new(), modules).err().unwrap().to_string();
    let mismatch = message(vec![program(), library("i32")]);
    assert!(
        mismatch.contains("`mix` is")
            && mismatch.contains("in two")
            && mismatch.contains("`i32` is not `u32`"),
        "{mismatch}"
    );
    assert!(message(vec![program()]).contains("one imports `gain`, and nothing exports it"));
    assert!(message(vec![program(), library("u32"), library("u32")]).contains("two and three both export"));
    assert!(message(vec![program(), program()]).contains("both have a GLCompute entry point `main`"));
    assert_eq!(count(&link(Linker::new().allow_unresolved(true), vec![program()]).unwrap(), "Import"), 2);
}

#[test]
fn linked_kernels_keep_their_workgroup_sizes_and_split_again() {
    let filling = |name: &str, size: u32, buffer: &str| {
        let items = format!("global @size [BuiltIn(WorkgroupSize)] = const vec3<u32>({size}, 1, 1)");
        parse(
            &source(1, &items, &format!("%p = access_chain {buffer}, 0, %id; store %p, {size}"))
                .replace("@main", name),
        )
    };
    let both = link(Linker::new(), vec![filling("@two", 2, "@a"), filling("@three", 3, "@b")]).unwrap();
    assert_eq!(count(&compiled(&both, &Options::new()).0, "Binding"), 2);
    assert_eq!(results(&both, &Options::new().entry("two"), &[0; 4], &[0; 4]), [[2, 2, 0, 0], [0; 4]]);
    assert_eq!(
        results(&both, &Options::new().entry("three:GLCompute"), &[0; 4], &[0; 4]),
        [[0; 4], [3, 3, 3, 0]]
    );
    let alone = compiled(&both, &Options::new().entry("two")).0;
    assert_eq!([count(&alone, "Binding"), count(&alone, "func ")], [1, 1]);
    assert!(!alone.capabilities().contains(&Capability::Linkage));
    assert_eq!(refusal(&both, &Options::new().entry("thre")).help(), Some("did you mean `three`?"));
}

#[test]
fn one_entry_point_leaves_the_other_stages_capabilities() {
    let stages = parse(
        r#"spirl 1; target vulkan1.2
        capability Geometry; capability Tessellation; capability Float64; capability ImageCubeArray
        capability DemoteToHelperInvocation; extension "SPV_EXT_demote_to_helper_invocation"
        capability RayQueryKHR; extension "SPV_KHR_ray_query"
        entry Vertex @vertex; entry TessellationEvaluation @domain; entry Fragment @pixel
        var @primitive: ptr<Input, i32> [BuiltIn(PrimitiveId), Flat]
        var @out: ptr<Output, i32> [Location(0)]
        func @vertex() { return }
        func @domain() mode Triangles mode SpacingEqual mode VertexOrderCw { return }
        func @pixel() mode OriginUpperLeft { %id = load @primitive; store @out, %id; demote; return }"#,
    );
    let needs = |entry: &str| {
        let alone = spirl::read(&compiled(&stages, &Options::new().entry(entry)).1).unwrap();
        let mut names: Vec<String> = alone.capabilities().iter().map(Capability::to_string).collect();
        names.sort();
        (names.join(" "), alone.extensions().len())
    };
    assert_eq!(needs("vertex"), ("ImageCubeArray Shader".into(), 0));
    assert_eq!(needs("domain"), ("ImageCubeArray Shader Tessellation".into(), 0));
    assert_eq!(needs("pixel"), ("DemoteToHelperInvocation Geometry ImageCubeArray Shader".into(), 1));
}
