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
fn a_matrix_of_halves_loses_its_layout_with_its_type() {
    let items = "struct $Turn { mat2x2<f16> offset 0 [RowMajor, MatrixStride(8)] }
        struct $Turns [Block] { $Turn offset 0 }
        var @from: ptr<StorageBuffer, $Turns> [DescriptorSet(0), Binding(0)]";
    // A call keeps the struct whole.
    let items =
        format!("{items}\nfunc @second(%turn: $Turn) -> vec2<f16> {{ %c = extract %turn, 0, 1; return %c }}");
    let code = "%p = access_chain @from, 0; %turn = load %p; %column = call @second(%turn)
        %bits: u32 = bitcast %column; %q = access_chain @b, 0, 0; store %q, %bits";
    let module = kernel(1, &items, code);
    let words = compiled(&module, &with_only(&[])).1;
    assert!(!spirl::disassemble(&words).unwrap().contains("MatrixStride"));
    assert_eq!(results(&module, &with_only(&[]), &[0x4000_3C00, 0, 0x4400_4200, 0], &[0])[1], [0x4400_4000]);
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

#[test]
fn a_long_that_no_buffer_holds_is_emulated_after_optimising() {
    let code = "%x: u64 = uconvert %id; %y = imul %x, 0x300000005u64; %z = ushr %y, 31
        %low: u32 = uconvert %z; %p = access_chain @b, 0, %id; store %p, %low";
    // As a module that was read, it has capabilities, which the optimiser trims.
    let module = spirl::read(&compiled(&kernel(3, "", code), &Options::new()).1).unwrap();
    assert_eq!(results(&module, &with_only(&[]), &[0], &[0; 3])[1], [0, 6, 12]);
}

#[test]
fn a_switch_on_a_long() {
    let code = "%x: u64 = uconvert %id; %y = imul %x, 0x80000000u64
        %r: u32 = switch %y { case 0x100000000, 0x180000000 { exit 7 } case 0 { exit 8 } default { exit 9 } }
        %p = access_chain @b, 0, %id; store %p, %r";
    assert_eq!(results(&kernel(5, "", code), &with_only(&[]), &[0], &[0; 5])[1], [8, 9, 7, 7, 9]);
}

#[test]
fn float_atomics_in_workgroup_memory() {
    let items = "struct $Tile { u32, array<vec2<f32>, 2> }
        var @tile: ptr<Workgroup, $Tile>";
    let code = "%pair = access_chain @tile, 1, 1; %first = ieq %id, 0
        if %first { store %pair, vec2<f32>(1.5, 4.0) }
        control_barrier Workgroup, Workgroup, AcquireRelease | WorkgroupMemory
        %x: f32 = convert_u_to_f %id; %p = access_chain @tile, 1, 1, 0; %old = atomic_fadd %p, Workgroup, None, %x
        control_barrier Workgroup, Workgroup, AcquireRelease | WorkgroupMemory
        %both = load %pair; %sum = dot %both, vec2<f32>(1.0, 1.0); %bits: u32 = bitcast %sum
        %to = access_chain @b, 0, %id; store %to, %bits";
    assert_eq!(results(&kernel(5, items, code), &with_only(&[]), &[0], &[0; 5])[1], [15.5f32.to_bits(); 5]);
}

#[test]
fn of_two_stores_to_one_byte_one_stays_whole() {
    let items = "struct $Bytes [Block] { array<u8, stride 1> offset 0 }
        var @bytes: ptr<StorageBuffer, $Bytes> [DescriptorSet(0), Binding(1)]";
    let code =
        "%p = access_chain @bytes, 0, 1; %bit = shl 1, %id; %byte: u8 = uconvert %bit; store %p, %byte";
    let word = results(&kernel(4, items, code), &with_only(&[]), &[0], &[0])[1][0];
    assert!(word & !0xF00 == 0 && word.count_ones() == 1, "{word:#x}");
}

#[test]
fn halves_between_stages_become_floats() {
    let stage = |stage, code: &str| {
        let head = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n";
        let words = spirl_testkit::glslang(&["-S", stage], &format!("{head}{code}"))?;
        Some(compiled(&spirl::read(&words).unwrap(), &with_only(&[])).1)
    };
    let block = "Block { f16vec2 at; flat int16_t sign[2]; } block;";
    let vertex = format!(
        "layout(location = 0) out {block} void main() {{
            vec2 at = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
            gl_Position = vec4(at * 4 - 1, 0, 1); block.at = f16vec2(at); block.sign = int16_t[](-1s, 3s); }}"
    );
    let fragment = format!(
        "layout(location = 0) in {block} layout(location = 0) out f16vec4 colour;
        void main() {{ colour = f16vec4(block.at, block.sign[0] * -0.5, 1); }}"
    );
    let Some((vertex, fragment)) = stage("vert", &vertex).zip(stage("frag", &fragment)) else { return };
    let plain = [
        (
            "vert",
            "layout(location = 0) out vec2 at; void main() {
            at = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1); gl_Position = vec4(at * 4 - 1, 0, 1); }",
        ),
        (
            "frag",
            "layout(location = 0) in vec2 at; layout(location = 0) out vec4 colour;
            void main() { colour = vec4(unpackHalf2x16(packHalf2x16(at)), 0.5, 1); }",
        ),
    ];
    let [plain_vertex, plain_fragment] = plain.map(|(name, code)| stage(name, code).unwrap());
    assert_eq!(spirl_testkit::draw(&vertex, &fragment), spirl_testkit::draw(&plain_vertex, &plain_fragment));
}

#[test]
fn longs_and_float_atomics_behind_an_address() {
    let source = "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_shader_atomic_float : require
        layout(buffer_reference) buffer Node { uint64_t next; float sum; };
        layout(push_constant) uniform Push { uint64_t first; };
        void main() { atomicAdd(Node(Node(first).next + 16).sum, 1.0); }";
    let Some(words) = spirl_testkit::glslang(&["-S", "comp"], source) else { return };
    let options = with_only(&[Capability::PhysicalStorageBufferAddresses]);
    let (module, _) = compiled(&spirl::read(&words).unwrap(), &options);
    assert_eq!(crate::count(&module, "atomic_compare_exchange"), 1);
}

#[test]
fn a_builder_has_bfloat16_and_a_refusal_names_its_line() {
    use spirl::Type;
    use spirl::builder::{Access, Builder};
    let b = Builder::new(Env::VULKAN_1_1);
    let (from, to) = (b.buffer("a", Type::F32, Access::Read), b.buffer("b", Type::BF16, Access::Write));
    b.compute("main", 2, || {
        let id = b.local_id(0);
        b.set(to, id, b.convert(b.get(from, id), Type::BF16));
        b.set(to, b.add(id, 2), 0.5);
    });
    let module = b.finish().unwrap();
    let native =
        spirl::disassemble(&compiled(&module, &Options::new().target_env(Env::VULKAN_1_3)).1).unwrap();
    assert!(native.contains("OpTypeFloat 16 BFloat16KHR"), "{native}");
    let [_, found] = results(&module, &with_only(&[]), &[0x3F80_8000, 0xC001_8000], &[0; 2]);
    assert_eq!(found, [0xC002_3F80, 0x3F00_3F00]);

    let b = Builder::new(Env::VULKAN_1_1);
    let longs = b.buffer("longs", Type::U64, Access::ReadWrite);
    let line = line!() + 1;
    b.compute("main", 1, || _ = b.atomic_iadd(b.at(longs, 0), spirl::spv::Scope::Device, 0, 1));
    let error = refusal(&b.finish().unwrap(), &with_only(&[]).level(Level::Speed));
    assert!(
        error.help().is_some() && error.to_string().contains(&format!("emulation.rs:{line}:")),
        "{error}"
    );
}

#[test]
fn debug_information_keeps_no_number_that_can_only_be_stored() {
    let source = |more: &str| {
        format!(
            "#version 450
            #extension GL_EXT_shader_explicit_arithmetic_types : require
            layout(binding = 0) buffer A {{ uint8_t a[]; }}; layout(constant_id = 0) const uint N = 3;
            {more} void main() {{ uint8_t x = a[0]; a[1] = x; a[2] = uint8_t(M); }}"
        )
    };
    for more in ["uint M = N;", "const uint64_t M = uint64_t(N) + 1;"] {
        let Some(words) = spirl_testkit::glslang(&["-gVS", "-S", "comp"], &source(more)) else { return };
        let module = spirl::read(&words).unwrap();
        let stores = [Capability::UniformAndStorageBuffer8BitAccess];
        for options in [Options::new(), with_only(&stores), with_only(&[])] {
            compiled(&module, &options.level(Level::Speed));
        }
    }
}

#[test]
fn a_helper_invocation_does_not_wait_for_its_atomic() {
    for (code, needle) in [
        ("bytes[1] = uint8_t(at);", Some("BuiltIn HelperInvocation")),
        ("if (at > 0) demote; bytes[1] = uint8_t(at);", Some("OpIsHelperInvocationEXT")),
        ("colour = float(bytes[1]);", None),
    ] {
        let source = format!(
            "#version 450
            #extension GL_EXT_shader_explicit_arithmetic_types : require
            #extension GL_EXT_demote_to_helper_invocation : require
            layout(binding = 0) buffer B {{ uint8_t bytes[]; }};
            layout(location = 0) in float at; layout(location = 0) out float colour; void main() {{ {code} }}"
        );
        let Some(words) = spirl_testkit::glslang(&["-S", "frag"], &source) else { return };
        let options = with_only(&[Capability::DemoteToHelperInvocation]);
        let text = spirl::disassemble(&compiled(&spirl::read(&words).unwrap(), &options).1).unwrap();
        assert!(needle.map_or(!text.contains("Helper"), |it| text.contains(it)), "{text}");
    }
}
