use crate::{compiled, count, kernel};
use spirl::ir::{Uniform, Uniformity};
use spirl::spv::Capability;
use spirl::{Module, Options, divergence_warnings};

const ITEMS: &str = "
    var @group: ptr<Input, vec3<u32>> [BuiltIn(WorkgroupId)]
    func @same(%v: u32) -> u32 { return %v }
    func @wait() { control_barrier Workgroup, Workgroup, AcquireRelease|WorkgroupMemory; return }";
const VALUES: &str = "
    %first = access_chain @a, 0, 0; %n = load %first; %all = ult %n, 5; %some = ult %id, 5
    %groups = load @group; %g = extract %groups, 0";

fn program(code: &str) -> Module {
    kernel(8, ITEMS, &format!("{VALUES}\n{code}"))
}

/// A loop that counts `%i` up to `end` and gives it as `%count`.
fn counting(end: &str, body: &str) -> String {
    format!(
        "%count: u32 = loop ^l (%i: u32 = 0) {{ %done = uge %i, {end}; if %done {{ exit ^l %i }}; {body}
        continue }} continuing {{ %next = iadd %i, 1; repeat %next }}"
    )
}

#[test]
fn values() {
    use Uniform::*;
    for (code, expected) in [
        ("%x = iadd %n, 1".into(), Everywhere),
        ("%x = iadd %n, %g".into(), InWorkgroup),
        ("%x = subgroup_broadcast_first Subgroup, %id".into(), InSubgroup),
        ("%x = subgroup_broadcast_first Subgroup, %n".into(), Everywhere),
        ("%p = access_chain @a, 0, %id; %x = load %p".into(), Nowhere),
        ("%x = atomic_iadd %first, 1, 0, 1".into(), Nowhere),
        ("%x: u32 = if %all { exit 1 } else { exit 2 }".into(), Everywhere),
        ("%x: u32 = if %some { exit 1 } else { exit 2 }".into(), Nowhere),
        ("%x: u32 = if %some { exit %n } else { exit %n }".into(), Everywhere),
        ("%x: u32 = scope ^s { if %some { exit ^s 1 }; exit 2 }".into(), Nowhere),
        ("if %some { %x: u32 = if %all { exit 1 } else { exit 2 } }".into(), Everywhere),
        (counting("%n", "") + "; %x = copy %count", Everywhere),
        (counting("%id", "") + "; %x = copy %count", Nowhere),
        (counting("%id", "%x = copy %i"), Everywhere),
        ("%v: ptr<Function, u32> = variable 0; if %all { store %v, 1 }; %x = load %v".into(), Everywhere),
        ("%v: ptr<Function, u32> = variable 0; if %some { store %v, 1 }; %x = load %v".into(), Nowhere),
        ("%v = variable %id; %x = std.peek %v".into(), Nowhere),
        ("%x = hit_t @query, 0".into(), Nowhere),
        ("%x = call @same(%n)".into(), Everywhere),
        ("%x = call @same(%id)".into(), Nowhere),
    ] {
        let more = "var @query: ptr<Private, RayQueryKHR>
            op std.peek { effects reads; overload \"(ptr<Function, u32>) -> u32\" }";
        let module = kernel(8, &format!("{ITEMS}\n{more}"), &format!("{VALUES}\n{code}"));
        let (main, cx) = (module.entry_points[0].func, &module.cx);
        let func = &module[main];
        let mut results = func.ops().flat_map(|op| func[op].results());
        let x = results.find(|&&value| func[value].name.is_some_and(|name| cx.name(name) == "x")).unwrap();
        assert_eq!(Uniformity::new(&module).value(main, *x), expected, "{code}");
    }
}

#[test]
fn a_barrier_that_only_some_reach_is_reported_and_the_sanitiser_agrees() {
    for (code, diverges) in [
        ("if %all { call @wait() }".into(), false),
        ("if %some { call @wait() }".into(), true),
        ("if %some { store %first, 0 }; call @wait()".into(), false),
        ("if %some { return }; call @wait()".into(), true),
        ("%low = ult %g, 1; if %low { call @wait() }".into(), false),
        ("%x = call @same(%id); %y = call @same(%n); %c = ult %y, 5; if %c { call @wait() }".into(), false),
        (counting("%n", "call @wait()"), false),
        (counting("%id", "call @wait()"), true),
        (counting("%id", "") + "; call @wait()", false),
        (counting("%n", "call @wait(); if %some { continue }; store %first, 3"), false),
        (counting("%n", "if %some { continue }; call @wait()"), true),
        (counting("%n", "call @wait(); if %some { exit ^l 0 }"), true),
    ] {
        let module = program(&code);
        assert_eq!(divergence_warnings(&module).len(), usize::from(diverges), "{code}");
        let output = crate::sanitized(&compiled(&module, &Options::new()).1, &crate::launch(&[3], &[0]));
        let is_seen = output.reports().iter().any(|report| report.fault() == spirl_run::Fault::Divergence);
        assert_eq!(is_seen, diverges, "{code}");
    }
}

#[test]
fn a_warning_names_the_branch_and_its_cause() {
    let warning = divergence_warnings(&program("if %some { call @wait() }")).remove(0);
    assert!(warning.notes()[0].contains("`if` at line"), "{warning}");
    assert!(warning.notes()[1].contains("LocalInvocationIndex, read at line"), "{warning}");
}

#[test]
fn a_cause_without_a_place_is_only_named() {
    let words = compiled(&program("if %some { call @wait() }"), &Options::new()).1;
    let warning = divergence_warnings(&spirl::read(&words).unwrap()).remove(0);
    assert_eq!(warning.notes()[1], "its condition depends on the built-in LocalInvocationIndex");
}

#[test]
fn a_derivative_under_a_branch_on_an_input() {
    let warnings = |code: &str| {
        let text = format!(
            "spirl 1; entry Fragment @main
            var @in: ptr<Input, f32> [Location(0)]; var @out: ptr<Output, f32> [Location(0)]
            func @main() mode OriginUpperLeft {{ %x = load @in; %c = flt %x, 0.5; {code}; return }}"
        );
        divergence_warnings(&crate::parse(&text)).len()
    };
    assert_eq!(warnings("if %c { %d = dpdx %x; store @out, %d }"), 1);
    assert_eq!(warnings("%d = dpdx %x; if %c { store @out, %d }"), 0);
    let centroid =
        "%y = interpolate_at_centroid @in; %low = flt %y, 0.5; if %low { %d = dpdx %x; store @out, %d }";
    assert_eq!(warnings(centroid), 1);
}

#[test]
fn descriptors_are_marked_where_their_index_may_differ() {
    let indexed = |index: &str| {
        let items = format!(
            "{ITEMS}\nvar @many: ptr<StorageBuffer, array<$Words, 8>> [DescriptorSet(0), Binding(2)]"
        );
        kernel(
            8,
            &items,
            &format!(
                "{VALUES}; %words = access_chain @many, {index}, 0; %p = access_chain %words, %id; store %p, 1"
            ),
        )
    };
    let marks = |module: &Module, options: Options| {
        let (legal, words) = compiled(module, &options);
        let needs = spirl::read(&words).unwrap().capabilities().to_vec();
        assert_eq!(
            needs.contains(&Capability::StorageBufferArrayNonUniformIndexing),
            count(&legal, "nonuniform") > 0
        );
        count(&legal, "nonuniform")
    };
    assert_eq!(marks(&indexed("%n"), Options::new()), 0);
    assert_eq!(marks(&indexed("%g"), Options::new()), 0);
    assert_eq!(marks(&indexed("%id"), Options::new()), 2);
    assert_eq!(marks(&indexed("%id"), Options::new().non_uniform_indices(true)), 3);

    let mut as_read = indexed("%id");
    as_read.set_provenance(spirl::ir::Provenance::Read);
    assert_eq!(marks(&as_read, Options::new()), 0);
    assert_eq!(marks(&as_read, Options::new().infer_non_uniform(true)), 2);
}
