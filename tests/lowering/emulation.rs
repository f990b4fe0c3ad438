//! Numbers and atomics that the target lacks, each held against the real op.

use crate::{compiled, kernel, launch, refusal, results, sanitized};
use spirl::spv::Capability;
use spirl::{Env, Level, Module, Options, Target};

fn with_only(capabilities: &[Capability]) -> Options {
    let mut target = Target::new(Env::VULKAN_1_1);
    target.capabilities = Some(capabilities.to_vec());
    Options::new().target(target)
}

/// What the module leaves in its buffers, which must be the same with each of these sets of capabilities.
#[track_caller]
fn assert_same(module: &Module, sets: &[&[Capability]], a: &[u32], b: &[u32], what: &str) {
    let real = sanitized(&compiled(module, &Options::new()).1, &launch(a, b));
    for capabilities in sets {
        let emulated = results(module, &with_only(capabilities), a, b);
        for (binding, emulated) in emulated.iter().enumerate() {
            let real = real.read::<u32>(binding as u32).unwrap();
            let wrong = (0..real.len()).find(|&at| real[at] != emulated[at]);
            assert_eq!(wrong.map(|at| (at, real[at], emulated[at])), None, "{what} with {capabilities:?}");
        }
    }
}

fn words(numbers: impl IntoIterator<Item = u64>) -> Vec<u32> {
    numbers.into_iter().flat_map(|it| [it as u32, (it >> 32) as u32]).collect()
}

/// A kernel in which invocation `i` has the `ty` in the low bytes of `@a[i % n]` and `@a[i / n]` as `%x` and `%y`.
/// Each line of `formulas` gives `%r`, of the type before its colon, which is stored in eight bytes of its own.
fn table(ty: &str, n: usize, formulas: &[String]) -> (Module, Vec<u32>) {
    let (mut items, mut seen) = (String::new(), Vec::new());
    let mut view = |binding: u32, ty: &str| {
        let name = format!("v{binding}_{}", ty.replace(|it: char| !it.is_alphanumeric(), ""));
        if !seen.contains(&name) {
            items += &format!(
                "struct ${name} [Block] {{ array<{ty}, stride 8> offset 0 }}
                var @{name}: ptr<StorageBuffer, ${name}> [DescriptorSet(0), Binding({binding})]\n"
            );
            seen.push(name.clone());
        }
        name
    };
    let input = view(0, ty);
    let mut code = format!(
        "%i = umod %id, {n}; %j = udiv %id, {n}; %px = access_chain @{input}, 0, %i; %py = access_chain @{input}, 0, %j
        %x = load %px; %y = load %py\n"
    );
    for (row, line) in formulas.iter().enumerate() {
        let (result, formula) = line.split_once(':').unwrap();
        let formula = ["r", "s", "t", "u"]
            .iter()
            .fold(formula.to_owned(), |all, it| all.replace(&format!("%{it}"), &format!("%{it}{row}")));
        let (output, first) = (view(1, result), row * n * n);
        code += &format!(
            "{formula}\n%k{row} = iadd %id, {first}; %p{row} = access_chain @{output}, 0, %k{row}; store %p{row}, %r{row}\n"
        );
    }
    (kernel((n * n) as u32, &items, &code), vec![0xA5A5_A5A5; 2 * n * n * formulas.len()])
}

fn integer_formulas(ty: &str, width: u32) -> Vec<String> {
    let mut all = Vec::new();
    for op in
        ["iadd", "isub", "imul", "bitwise_and", "bitwise_or", "bitwise_xor", "umin", "umax", "smin", "smax"]
    {
        all.push(format!("{ty}: %r = {op} %x, %y"));
    }
    let divisions = ["udiv", "umod", "sdiv", "srem", "smod"];
    for op in divisions.iter().filter(|op| op.starts_with('s') || ty.starts_with('u')) {
        // The divisor is neither zero nor minus one.
        all.push(format!(
            "{ty}: %s = bitwise_or %y, 2{ty}; %u = bitwise_not %s; %t = bitwise_or %u, 4{ty}; %r = {op} %x, %t"
        ));
        all.push(format!("{ty}: %s = shl %y, 2; %t = bitwise_or %s, 2{ty}; %r = {op} %x, %t"));
    }
    for op in ["shl", "ushr", "sshr"] {
        all.push(format!("{ty}: %s = bitwise_and %y, {}{ty}; %r = {op} %x, %s", width - 1));
    }
    for op in ["ieq", "ine", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"] {
        all.push(format!("{ty}: %s = {op} %x, %y; %t = bitwise_not %x; %r = select %s, %x, %t"));
    }
    all.extend(["snegate", "sabs", "ssign", "bit_reverse"].map(|op| format!("{ty}: %r = {op} %x")));
    all.extend(["u32: %r: u32 = uconvert %x", "i32: %r: i32 = sconvert %x"].map(String::from));
    all.extend(["convert_u_to_f", "convert_s_to_f"].map(|op| format!("f32: %r: f32 = {op} %x")));
    all.push(format!("{ty}: %s = sshr %x, 1; %t: f32 = convert_s_to_f %s; %r: {ty} = convert_f_to_s %t"));
    all.push(format!("{ty}: %s: vec2<{ty}> = construct %x, %y; %t = imul %s, %s; %u = bitwise_and %id, 1; %r = extract_dynamic %t, %u"));
    all
}

#[test]
fn integers_of_every_width() {
    let numbers = [
        0,
        1,
        7,
        0x21,
        0x80,
        0x7FFF,
        0xFFFF_FFFF,
        1 << 32,
        1 << 63,
        u64::MAX,
        0x8000_0080_0000_8001,
        0x0123_4567_89AB_CDEF,
    ];
    for (ty, width) in [("u8", 8), ("i8", 8), ("u16", 16), ("i16", 16), ("u64", 64), ("i64", 64)] {
        let formulas = integer_formulas(ty, width);
        let (module, output) = table(ty, numbers.len(), &formulas);
        let own = [Capability::Int8, Capability::Int16, Capability::Int64];
        let sets: &[&[Capability]] = if width == 8 { &[&[], &own] } else { &[&[]] };
        assert_same(&module, sets, &words(numbers), &output, &format!("{ty}, in rows of 288 words"));
    }
}

#[test]
fn halves() {
    // Results are exact, since a device may round a half either way.
    let numbers = [0.0f32, 1.0, -2.0, 0.5, 3.0, -0.25, 12.0].map(|it| {
        let bits = u64::from(it.to_bits());
        if it == 0.0 { 0 } else { bits >> 16 & 0x8000 | ((bits & 0x7FFF_FFFF) - (112 << 23)) >> 13 }
    });
    let formulas = [
        "f16: %r = fadd %x, %y",
        "f16: %s = fmul %x, %y; %r = fadd %s, 1.5f16",
        "f16: %s = flt %x, %y; %r = select %s, %x, 8.0f16",
        "f32: %r: f32 = fconvert %x",
        "f16: %r: f16 = convert_u_to_f %id",
        "u32: %s: vec2<f16> = construct %x, %y; %r: u32 = bitcast %s",
        "vec2<f16>: %s: vec2<f16> = construct %x, %y; %r = fabs %s",
        "vec3<f16>: %r: vec3<f16> = construct %x, %y, %x",
        "f16: %s: vec2<f16> = construct %x, %y; %r = dot %s, %s",
    ];
    let (module, output) = table("f16", numbers.len(), &formulas.map(String::from));
    let sets: [&[Capability]; 3] = [&[], &[Capability::Float16], &[Capability::StorageBuffer16BitAccess]];
    assert_same(&module, &sets, &words(numbers), &output, "f16");
}

/// The value of a float that has so many bits of exponent and of mantissa, if it is finite.
fn small_float(bits: u32, exponent: u32, mantissa: u32) -> Option<f32> {
    let (field, fraction) = (bits >> mantissa & ((1 << exponent) - 1), bits & ((1 << mantissa) - 1));
    let is_special = field == (1 << exponent) - 1 && (exponent != 4 || fraction == 7);
    let power = field.max(1) as i32 - ((1 << (exponent - 1)) - 1) - mantissa as i32;
    let size = f64::from(fraction | u32::from(field > 0) << mantissa) * 2f64.powi(power);
    (!is_special).then_some(if bits >> (exponent + mantissa) == 1 { -size } else { size } as f32)
}

#[test]
fn small_floats_convert_exactly_and_round_to_even() {
    for (ty, exponent, mantissa, step) in [
        ("Float<16, BFloat16KHR>", 8, 7, 509),
        ("Float<8, Float8E4M3EXT>", 4, 3, 1),
        ("Float<8, Float8E5M2EXT>", 5, 2, 1),
        ("f16", 5, 10, 251),
    ] {
        let value = |bits| small_float(bits, exponent, mantissa);
        // For two neighbours: the lower, the middle, and the floats on both sides of that.
        let (mut inputs, mut expected) = (Vec::new(), Vec::new());
        let lows = (u32::from(exponent == 8) << mantissa..1 << (exponent + mantissa)).step_by(step);
        for (bits, low, high) in
            lows.filter_map(|bits| Some((bits, value(bits)?, value(bits + 1).filter(|&it| it > 0.0)?)))
        {
            let middle = low + (high - low) / 2.0;
            inputs.extend([-low, middle, middle.next_down(), middle.next_up()]);
            expected.extend([-low, if bits % 2 == 0 { low } else { high }, low, high]);
        }
        inputs.extend([f32::MAX, f32::NAN]);
        let code = format!(
            "%from = access_chain @a, 0, %id; %bits = load %from; %x: f32 = bitcast %bits
            %small: {ty} [FPRoundingMode(RTE)] = fconvert %x; %y: f32 = fconvert %small
            %out: u32 = bitcast %y; %to = access_chain @b, 0, %id; store %to, %out"
        );
        let inputs: Vec<u32> = inputs.into_iter().map(f32::to_bits).collect();
        let [_, found] = results(
            &kernel(inputs.len() as u32, "", &code),
            &with_only(&[]),
            &inputs,
            &vec![0; inputs.len()],
        );
        let found: Vec<f32> = found.into_iter().map(f32::from_bits).collect();
        let (finite, &[too_large, nan]) = found.split_last_chunk().unwrap();
        assert_eq!(finite, expected, "{ty}");
        assert!(
            nan.is_nan() && if exponent == 4 { too_large.is_nan() } else { too_large == f32::INFINITY },
            "{ty}"
        );
    }
}

#[test]
fn neighbours_store_the_bytes_of_one_word_without_a_race() {
    let items = "struct $Bytes [Block] { u16 offset 0, array<u8, stride 1> offset 3 }
        var @bytes: ptr<StorageBuffer, $Bytes> [DescriptorSet(0), Binding(1)]";
    let code = "%p = access_chain @bytes, 1, %id; %old = load %p; %length = array_length @bytes, 1
        %low: u8 = uconvert %length; %new = iadd %old, %low; store %p, %new";
    assert_same(
        &kernel(11, items, code),
        &[&[]],
        &[0],
        &[0x0302_0100, 0x0706_0504, 0xFB0A_0908, 0x0F0E_0D0C],
        "bytes",
    );
}

#[test]
fn a_buffer_of_words_keeps_its_layout() {
    let items = "struct $Mixed [Block] { u8 offset 1, mat2x2<f32> offset 8 [RowMajor, MatrixStride(8)], vec2<u64> offset 32 }
        var @from: ptr<StorageBuffer, $Mixed> [DescriptorSet(0), Binding(0)]
        var @to: ptr<StorageBuffer, $Mixed> [DescriptorSet(0), Binding(1)]";
    let code = "%all = load @from; store @to, %all; %one = iadd %id, 1
        %p = access_chain @from, 1, %one, %id; %x = load %p; %q = access_chain @to, 1, 0, 0; store %q, %x";
    let input: Vec<u32> = (1..=12).map(|it| it * 0x0101_0101 + 0x100).collect();
    assert_same(&kernel(1, items, code), &[&[]], &input, &[7; 12], "a struct");
}

#[test]
fn float_atomics_compare_and_exchange() {
    let items = "struct $Floats [Block] { array<f32, stride 4> offset 0 }
        var @floats: ptr<StorageBuffer, $Floats> [DescriptorSet(0), Binding(1)]";
    let code = ["fadd", "fmin", "fmax"].iter().enumerate().fold(
        "%x: f32 = convert_u_to_f %id".to_owned(),
        |all, (at, op)| {
            all + &format!(
                "\n%p{at} = access_chain @floats, 0, {at}; %old{at} = atomic_{op} %p{at}, Device, None, %x"
            )
        },
    );
    let [_, found] = results(&kernel(20, items, &code), &with_only(&[]), &[0], &[5f32.to_bits(); 3]);
    assert_eq!(found, [195f32, 0.0, 19.0].map(f32::to_bits));
}

#[test]
fn what_is_beyond_emulation_is_refused_with_help() {
    let code =
        "%x: u64 = uconvert %id; %p = access_chain @longs, 0, 0; %old = atomic_iadd %p, Device, None, %x";
    let items = "struct $Longs [Block] { array<u64, stride 8> offset 0 }
        var @longs: ptr<StorageBuffer, $Longs> [DescriptorSet(0), Binding(1)]";
    let error = refusal(&kernel(1, items, code), &with_only(&[]).level(Level::Speed));
    assert!(
        error.message().contains("`atomic_iadd`") && error.to_string().contains("allow the capability"),
        "{error}"
    );
}
