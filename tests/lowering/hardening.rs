use crate::{compiled, count, kernel, launch, parse, results, sanitized, source};
use spirl::{Bounds, Hardening, Module, Options};
use spirl_run::{Fault, Launch};

/// `%x` is `a[id]`, and `%y` is `b[id]`, to which `%out` points.
const INPUTS: &str =
    "%in = access_chain @a, 0, %id; %x = load %in; %out = access_chain @b, 0, %id; %y = load %out";

/// What a hardened kernel leaves in its buffers. Without hardening, the sanitiser must find `fault`.
#[track_caller]
fn hardened(module: &Module, hardening: Hardening, fault: Fault, a: &[u32], b: &[u32]) -> [Vec<u32>; 2] {
    let plain = sanitized(&compiled(module, &Options::new()).1, &launch(a, b));
    assert!(plain.reports().iter().any(|report| report.fault() == fault), "{:?}", plain.reports());
    results(module, &Options::new().harden(hardening), a, b)
}

#[track_caller]
fn computed(code: &str, hardening: Hardening, fault: Fault, a: &[u32], b: &[u32]) -> Vec<u32> {
    let module = kernel(a.len() as u32, "", &format!("{INPUTS}; {code}; store %out, %r"));
    let [_, b] = hardened(&module, hardening, fault, a, b);
    b
}

#[test]
fn integer_arithmetic() {
    let (min, neg) = (i32::MIN as u32, |n: i32| -n as u32);
    let run =
        |code, fault, a: &[u32], b: &[u32]| computed(code, Hardening::new().arithmetic(true), fault, a, b);
    assert_eq!(run("%r = udiv %x, %y", Fault::DivisionByZero, &[7, 7], &[0, 2]), [7, 3]);
    assert_eq!(run("%r = umod %x, %y", Fault::DivisionByZero, &[7, 7], &[0, 2]), [0, 1]);
    assert_eq!(
        run("%r = sdiv %x, %y", Fault::DivisionByZero, &[7, min, 7], &[0, neg(1), neg(1)]),
        [7, min, neg(7)]
    );
    assert_eq!(run("%r = srem %x, %y", Fault::DivisionByZero, &[7, min, 7], &[0, neg(1), 4]), [0, 0, 3]);
    assert_eq!(run("%r = shl %x, %y", Fault::OversizedShift, &[3, 3], &[33, 2]), [6, 12]);
    assert_eq!(
        run("%r = bit_field_uextract %x, %y, 8", Fault::UndefinedResult, &[0xabcd_1234; 3], &[4, 28, 99]),
        [0x23, 0xa, 0]
    );
    assert_eq!(run("%r = uclamp %x, %y, 5", Fault::UndefinedResult, &[1, 1], &[9, 2]), [5, 2]);
}

#[test]
fn conversions_from_floats_saturate_as_rusts_do() {
    let floats =
        [1.5, -1.5, -0.5, 3e9, -3e9, 5e9, 2147483648.0, -2147483648.0, 4294967040.0, f32::INFINITY, f32::NAN];
    let run = |op| {
        let code = format!("%f: f32 = bitcast %x; %r: u32 = {op} %f");
        computed(
            &code,
            Hardening::new().arithmetic(true),
            Fault::UndefinedResult,
            &floats.map(f32::to_bits),
            &[0; 11],
        )
    };
    assert_eq!(run("convert_f_to_u"), floats.map(|float| float as u32));
    assert_eq!(run("convert_f_to_s"), floats.map(|float| float as i32 as u32));
}

#[test]
fn ops_that_constants_show_to_be_defined_stay() {
    let module = kernel(1, "", &format!("{INPUTS}; %q = udiv %x, 3; %r = shl %q, 31; store %out, %r"));
    let options = Options::new().harden(Hardening::new().arithmetic(true));
    assert_eq!(compiled(&module, &options).1, compiled(&module, &Options::new()).1);
}

#[test]
fn float_functions_at_their_poles() {
    let run = |op: &str, a: [f32; 2]| {
        let code = format!("%f: f32 = bitcast %x; %g = {op}; %r: u32 = bitcast %g");
        let bits = computed(
            &code,
            Hardening::new().float_functions(true),
            Fault::UndefinedResult,
            &a.map(f32::to_bits),
            &[0; 2],
        );
        bits.into_iter().map(f32::from_bits).collect::<Vec<_>>()
    };
    assert_eq!(run("log2 %f", [0.0, 1.0]), [f32::NEG_INFINITY, 0.0]);
    assert_eq!(run("pow 0.0, %f", [0.0, -1.0]), [1.0, f32::INFINITY]);
    assert!(matches!(run("sqrt %f", [-1.0, 4.0])[..], [nan, 2.0] if nan.is_nan()));
}

/// Each op on every pair of awkward bit patterns, as scalars and as vectors.
#[test]
fn the_sanitiser_is_silent_on_hardened_arithmetic() {
    let edges = [
        0,
        1,
        31,
        32,
        77,
        u32::MAX,
        1 << 31,
        0x7f80_0000,
        0xff80_0000,
        0x7fc0_0000,
        0x3f80_0000,
        0xbf80_0000,
        0x4f80_0000,
    ];
    let (a, b): (Vec<u32>, Vec<u32>) = edges.iter().flat_map(|&a| edges.map(|b| (a, b))).unzip();
    let ints = "udiv sdiv umod srem smod shl ushr sshr".split(' ').map(|op| format!("%r = {op} %i, %j"));
    let more = [
        "uclamp %i, %j, %i",
        "sclamp %i, %j, %i",
        "bit_field_sextract %i, %x, %y",
        "bit_field_insert %i, %j, %x, %y",
    ];
    let conversions = ["convert_f_to_u", "convert_f_to_s"].map(|op| format!("%r: U = {op} %f"));
    let unary =
        "sqrt inverse_sqrt log log2 asin acos acosh atanh normalize".split(' ').map(|op| format!("{op} %f"));
    let binary = "frem fmod pow atan2".split(' ').map(|op| format!("{op} %f, %g"));
    let ternary = "fclamp nclamp smooth_step".split(' ').map(|op| format!("{op} %f, %g, %f"));
    let floats = unary.chain(binary).chain(ternary).map(|op| format!("%h = {op}; %r: U = bitcast %h"));
    let scalars = ("%i = copy %x; %j = copy %y", "store %out, %r", "u32", "f32");
    let vectors = (
        "%i: U = construct %x, %y; %j: U = construct %y, %x",
        "%s = extract %r, 1; store %out, %s",
        "vec2<u32>",
        "vec2<f32>",
    );
    for op in ints.chain(more.map(|op| format!("%r = {op}"))).chain(conversions).chain(floats) {
        for (start, end, int, float) in [scalars, vectors] {
            let code = format!("{start}; %f: F = bitcast %i; %g: F = bitcast %j; {op}; {end}")
                .replace('U', int)
                .replace('F', float);
            let module = kernel(a.len() as u32, "", &format!("{INPUTS}; {code}"));
            let output =
                sanitized(&compiled(&module, &Options::new().harden(Hardening::all())).1, &launch(&a, &b));
            assert!(output.reports().is_empty(), "{code}: {}", output.reports()[0]);
        }
    }
}

#[test]
fn exponents_and_inverses_are_defined_for_all_operands() {
    let run = |code: &str, a: &[f32], b: &[i32]| {
        let code = format!("%f: f32 = bitcast %x; {code}; %r: u32 = bitcast %g");
        let (a, b): (Vec<u32>, Vec<u32>) = a.iter().zip(b).map(|(a, &b)| (a.to_bits(), b as u32)).unzip();
        let bits = computed(&code, Hardening::new().float_functions(true), Fault::UndefinedResult, &a, &b);
        bits.into_iter().map(f32::from_bits).collect::<Vec<_>>()
    };
    let (inf, power) = (f32::INFINITY, |exponent| 2f32.powi(exponent));
    assert_eq!(
        run("%g = ldexp %f, %y", &[3.0, 3.0, -1.0, power(-120), 0.0, inf], &[2, -1, i32::MAX, 240, 999, -5]),
        [12.0, 1.5, -inf, power(120), 0.0, inf]
    );
    let parts = "%n: f32 = convert_s_to_f %e; %g = fadd %m, %n";
    for split in [
        "%pair = frexp %f; %m = extract %pair, 0; %e = extract %pair, 1",
        "%v = variable 0i32; %m = frexp_to %f, %v; %e = load %v",
    ] {
        assert_eq!(run(&format!("{split}; {parts}"), &[12.0, -inf], &[0, 0]), [4.75, -inf]);
    }
    let inverse = "%c: vec2<f32> = construct %f, 0.0; %m: mat2x2<f32> = construct %c, vec2<f32>(0.0, 1.0)
        %i = matrix_inverse %m; %g = extract %i, 0, 0";
    assert!(matches!(run(inverse, &[4.0, 0.0], &[0, 0])[..], [0.25, nan] if nan.is_nan()));
}

#[test]
fn a_dot_product_wraps_before_it_saturates() {
    let run = |op: &str, a: &[u32], b: &[u32]| {
        let code = format!("%v: vec2<u32> = construct %x, 3; %r = {op} %v, vec2<u32>(0x10000, 1), %y");
        computed(&code, Hardening::new().arithmetic(true), Fault::UndefinedResult, a, b)
    };
    assert_eq!(run("udot_acc_sat", &[0x1_0000, 1, 1], &[4, 4, u32::MAX]), [7, 0x1_0007, u32::MAX]);
    let (least, most) = (1 << 31, i32::MAX as u32);
    assert_eq!(run("sdot_acc_sat", &[0x1_0000, 1, u32::MAX], &[4, most, least]), [7, most, least]);
}

#[test]
fn a_skipped_load_of_addresses_gives_zeros() {
    let items = "struct $Link { ptr<PhysicalStorageBuffer, u32> offset 0, u32 offset 8 }
        struct $Links [Block] { array<$Link, stride 16> offset 0 }
        var @links: ptr<StorageBuffer, $Links> [DescriptorSet(0), Binding(0)]";
    let code = "%at = access_chain @links, 0, %id; %link = load %at; %address = extract %link, 0
        %bits: vec2<u32> = bitcast %address; %low = extract %bits, 0; %out = access_chain @b, 0, %id; store %out, %low";
    let options = Options::new().harden(Hardening::new().bounds(Bounds::Skip));
    assert_eq!(results(&kernel(2, items, code), &options, &[64, 0, 0, 0], &[9, 9])[1], [64, 0]);
}

#[test]
fn a_shuffle_leaves_no_lane_open() {
    let code = "%v: vec2<u32> = construct %x, %y; %s = shuffle %v, %v, 1, 0xffffffff; %r = extract %s, 1";
    assert_eq!(computed(code, Hardening::new().zero_locals(true), Fault::Uninitialized, &[5], &[6]), [5]);
}

#[test]
fn undef_is_zero_inside_constants_and_initialisers() {
    let pair = "vec2<u32>(1, undef<u32>)";
    for (items, code) in [
        (String::new(), format!("%r = extract_dynamic {pair}, %x")),
        (format!("var @p: ptr<Private, vec2<u32>> = {pair}"), "%v = load @p; %r = extract %v, 1".into()),
    ] {
        let module = kernel(1, &items, &format!("{INPUTS}; {code}; store %out, %r"));
        let options = Options::new().harden(Hardening::new().zero_locals(true));
        assert_eq!(count(&compiled(&module, &options).0, "undef"), 0, "{code}");
        assert_eq!(results(&module, &options, &[1], &[6])[1], [0]);
    }
}

#[test]
fn indices_are_clamped_or_their_accesses_skipped() {
    let table = "%t: ptr<Function, array<vec2<u32>, 2>> = variable array<vec2<u32>, 2>(vec2<u32>(1, 2), vec2<u32>(3, 4))";
    let lanes = "%v = insert_dynamic vec2<u32>(1, 2), 7, %x";
    for (code, clamped, skipped) in [
        ("%p = access_chain @a, 0, %x; %r = load %p".into(), [9, !0, !0], [9, 0, 0]),
        (
            "%w = access_chain @a, 0; %s: i32 = bitcast %x; %p = access_chain %w, %s; %r = load %p".into(),
            [9, !0, !0],
            [9, 0, 0],
        ),
        (format!("{table}; %p = access_chain %t, %x, %y; %r = load %p"), [3, 4, 3], [3, 0, 0]),
        (
            format!(
                "{table}; %p = access_chain %t, %x, 0; store %p, 8; %q = access_chain %t, 1, 0; %r = load %q"
            ),
            [8; 3],
            [8, 3, 3],
        ),
    ] {
        for (bounds, expected) in [(Bounds::Clamp, clamped), (Bounds::Skip, skipped)] {
            let found =
                computed(&code, Hardening::new().bounds(bounds), Fault::OutOfBounds, &[1, 9, !0], &[0, 5, 0]);
            assert_eq!(found, expected, "{bounds:?}: {code}");
        }
    }
    for (code, clamped, skipped) in [
        ("%r = extract_dynamic vec2<u32>(1, 2), %x".into(), [2, 2], [2, 0]),
        (format!("{lanes}; %r = extract %v, 1"), [7, 7], [7, 2]),
    ] {
        let module = kernel(2, "", &format!("{INPUTS}; {code}; store %out, %r"));
        for (bounds, expected) in [(Bounds::Clamp, clamped), (Bounds::Skip, skipped)] {
            assert_eq!(
                results(&module, &Options::new().harden(Hardening::new().bounds(bounds)), &[1, 9], &[0; 2])
                    [1],
                expected
            );
        }
    }
}

#[test]
fn an_empty_runtime_array_is_never_touched() {
    let items = "struct $Tail [Block] { head: u32 offset 0; rest: array<u32, stride 4> offset 4 }
        var @c: ptr<StorageBuffer, $Tail> [DescriptorSet(0), Binding(2)]
        func @add(%p: ptr<StorageBuffer, u32>) -> u32 { %old = atomic_iadd %p, 1, 0, 1; return %old }";
    let module = kernel(
        1,
        items,
        "%p = access_chain @c, 1, 0; %old = call @add(%p); %h = access_chain @c, 0; store %h, %old",
    );
    for bounds in [Bounds::Clamp, Bounds::Skip] {
        let words = compiled(&module, &Options::new().harden(Hardening::new().bounds(bounds))).1;
        let output = sanitized(&words, &Launch::new([1; 3]).buffer(2, &[5u32]));
        assert!(output.reports().is_empty(), "{}", output.reports()[0]);
        assert_eq!(output.read::<u32>(2).unwrap(), [0]);
    }
}

#[test]
fn memory_starts_as_zero() {
    let own = kernel(
        2,
        "var @p: ptr<Private, u32>",
        &format!(
            "{INPUTS}; %v: ptr<Function, u32> = variable; %l = load %v; %m = load @p; %n = iadd %l, %m; %r = iadd %n, undef<u32>; store %out, %r"
        ),
    );
    assert_eq!(
        hardened(&own, Hardening::new().zero_locals(true), Fault::Uninitialized, &[1; 2], &[1; 2])[1],
        [0; 2]
    );

    let items = "spec @n: u32 [SpecId(0)] = 7\nstruct $Tile { u32, array<array<u32, 2>, @n> }\nvar @tile: ptr<Workgroup, $Tile>";
    let code = "%p = access_chain @tile, 1, %x, 1; %q = access_chain @tile, 0; %l = load %p; %m = load %q; %r = iadd %l, %m";
    let shared = source(3, items, &format!("{INPUTS}; {code}; store %out, %r"));
    let hardening = Hardening::new().zero_workgroup(true);
    assert_eq!(hardened(&parse(&shared), hardening, Fault::Uninitialized, &[6, 0, 4], &[1; 3])[1], [0; 3]);

    let in_vulkans_model = parse(&shared.replace("entry GL", "model Logical, Vulkan\nentry GL"));
    let legal = compiled(&in_vulkans_model, &Options::new().harden(hardening)).0;
    assert_eq!((count(&legal, "NonPrivatePointer"), count(&legal, "MakeVisible")), (2, 1));
}

#[test]
fn loops_end_at_their_limit() {
    let limited = |code: &str| {
        let module = kernel(2, "", &format!("{INPUTS}; {code}"));
        let options = Options::new().harden(Hardening::new().loop_limit(10));
        results(&module, &options, &[4, 1000], &[0; 2])[1].clone()
    };
    let head = "%r: u32 = loop ^l (%i: u32 = 0) { %c = ieq %i, %x; if %c { exit ^l %i }; continue } continuing { %n = iadd %i, 1; repeat %n }";
    let foot = |end: &str| {
        format!(
            "%r: u32 = loop (%i: u32 = 0) {{ continue }} continuing {{ %n = iadd %i, 1; {end} %c, %n else %n }}"
        )
    };
    for code in [head.into(), foot("%c = ine %n, %x; repeat_if"), foot("%c = ieq %n, %x; repeat_unless")] {
        assert_eq!(limited(&format!("{code}; store %out, %r")), [4, 10], "{code}");
    }
    let endless = "if true { loop { %v = load %out; %w = iadd %v, 1; store %out, %w; continue } continuing { repeat }; unreachable }";
    assert_eq!(limited(endless), [10, 10]);
}

#[test]
fn a_variable_pointer_is_checked_against_its_own_buffer() {
    let chosen =
        "%c = ieq %id, 0; %as = access_chain @a, 0; %bs = access_chain @b, 0; %words = select %c, %as, %bs
        %p = access_chain %words, 2; store %p, 9";
    let stepped = "%first = access_chain @b, 0, %id; %p = ptr_access_chain %first, 2; store %p, 9";
    let options = Options::new().harden(Hardening::new().bounds(Bounds::Skip));
    for code in [chosen, stepped] {
        let module = kernel(2, "capability VariablePointers", code);
        assert_eq!(results(&module, &options, &[0, 0], &[0, 0, 0]), [vec![0, 0], vec![0, 0, 9]], "{code}");
    }
}

#[test]
fn what_has_no_length_to_check_is_refused() {
    let options = Options::new().harden(Hardening::new().bounds(Bounds::Clamp));
    let raw = "%p: ptr<StorageBuffer, u32> = OpRawAccessChainNV @a, 4, %id, 0";
    let untyped = "%p: UntypedPointerKHR<StorageBuffer> = OpUntypedAccessChainKHR $Words, @a, 0, %id";
    for (code, expected) in [(raw, "raw access chain"), (untyped, "untyped pointer")] {
        let error = crate::refusal(&kernel(1, "", code), &options);
        assert!(error.message().contains(expected) && error.place().is_some(), "{error}");
    }
}

#[test]
fn an_index_that_was_never_set_is_one_number() {
    let code =
        "%local: ptr<Function, u32> = variable; %i = load %local; %p = access_chain @a, 0, %i; store %p, 9";
    let options = Options::new().harden(Hardening::new().bounds(Bounds::Skip));
    assert_eq!(results(&kernel(1, "", code), &options, &[0, 0], &[0])[0], [9, 0]);
}

#[test]
fn a_struct_that_doubles_is_zeroed_in_little_code() {
    for leaf in ["u32", "array<u32, 1>"] {
        let types = (0..10).map(|level| format!("struct $T{} {{ $T{level}, $T{level} }}\n", level + 1));
        let items = format!(
            "struct $T0 {{ {leaf} }}\n{}var @shared: ptr<Workgroup, $T10>",
            types.collect::<String>()
        );
        let module = kernel(1, &items, "%half = access_chain @shared, 0");
        assert!(
            compiled(&module, &Options::new().harden(Hardening::new().zero_workgroup(true))).1.len() < 1000
        );
    }
}

#[test]
fn a_texel_outside_its_image_is_skipped() {
    let options = Options::new().harden(Hardening::new().bounds(Bounds::Clamp));
    for (shape, lanes, access, comparisons) in [
        ("2D, sampled", 2, "%t: vec4<u32> = image_fetch %image, %at, Lod(%id)", 3),
        ("2D, arrayed, multisampled, sampled", 3, "%t: vec4<u32> = image_fetch %image, %at, Sample(%id)", 4),
        ("Cube, storage, R32ui", 3, "%t: vec4<u32> = image_read %image, %at", 3),
        ("3D, storage, R32ui", 3, "image_write %image, %at, vec4<u32>(1, 2, 3, 4)", 3),
    ] {
        let items =
            format!("var @image: ptr<UniformConstant, image<u32, {shape}>> [DescriptorSet(0), Binding(2)]");
        let at = format!("%at: vec{lanes}<u32> = construct {}", vec!["%id"; lanes].join(", "));
        let (hardened, _) =
            compiled(&kernel(1, &items, &format!("%image = load @image; {at}; {access}")), &options);
        assert_eq!([count(&hardened, "= ult "), count(&hardened, " if ")], [comparisons, 1], "{shape}");
    }
}
