//! Kernels that are built once and run everywhere. The OpenCL tests, which need a process of their own, share them.

use spirl::builder::{Access, Builder, Combine, Layout, Slot};
use spirl::ir::OpKind;
use spirl::ops::Encoding;
use spirl::{Env, Level, Module, Options, Type, Value};
use spirl_run::{Device, Kernel, Launch, Number};

/// A kernel that leaves its results in the buffer `out`.
pub struct Sample {
    pub name: &'static str,
    pub module: Module,
    pub launch: Launch,
    /// What the host computes. Without it, the interpreter's run of the module as it was built counts.
    known: Option<Vec<f64>>,
}

impl Sample {
    pub fn new(name: &'static str, module: Module, launch: Launch) -> Self {
        Self { name, module, launch, known: None }
    }

    pub fn results(&self, device: &Device, kernel: &Kernel) -> Vec<Number> {
        let output =
            device.run(kernel, &self.launch).unwrap_or_else(|error| panic!("{}: {error}", self.name));
        output.buffer("out").unwrap().numbers()
    }

    pub fn compile(&self, env: Env, level: Level) -> Vec<u32> {
        let options = Options::new().target_env(env).level(level).verify_each(true);
        let words = spirl::compile(&mut self.module.clone(), &options);
        let words = words.unwrap_or_else(|error| panic!("{} for {env}: {error}", self.name));
        spirl_testkit::validate(&words, env.name());
        words
    }

    /// Checks that a version of the kernel computes what it should on a device.
    pub fn check(&self, device: &Device, kernel: &Kernel) {
        let expected = self.results(&Device::interpreter(), &Kernel::new(&self.module).unwrap());
        let found = self.results(device, kernel);
        assert_eq!(found.len(), expected.len());
        for (index, (&found, &expected)) in found.iter().zip(&expected).enumerate() {
            let agrees = match (found, expected, &self.known) {
                (Number::Float(a), _, Some(known)) => found == expected && a == known[index],
                (Number::Int(a), _, Some(known)) => found == expected && a as f64 == known[index],
                (Number::Float(a), Number::Float(b), _) => (a - b).abs() <= 1e-4 * b.abs().max(1.0),
                _ => found == expected,
            };
            assert!(agrees, "{} on {device}: result {index} is {found}, not {expected}", self.name);
        }
    }
}

pub fn all() -> [Sample; 8] {
    [saxpy(), matmul(), reduction(), functions(), layouts(), bits(), wide_vectors(), ambient()]
}

fn saxpy() -> Sample {
    let b = Builder::new(Env::VULKAN_1_2);
    let (x, y) = (b.buffer("x", Type::F32, Access::Read), b.buffer("out", Type::F32, Access::ReadWrite));
    let push = b.push_constants([("a", Type::F32)]);
    b.compute("saxpy", 64, || {
        let i = b.global_id(0);
        b.if_then(b.lt(i, b.len(y)), || {
            b.set(y, i, b.add(b.mul(b.get(push, "a"), b.get(x, i)), b.get(y, i)))
        });
    });
    let (x, y): (Vec<f32>, Vec<f32>) = (0..150).map(|i| (i as f32, (i % 7) as f32)).unzip();
    let launch = Launch::new([3, 1, 1]).buffer("x", &x).buffer("out", &y).push("a", 2.5);
    let known = x.iter().zip(&y).map(|(x, y)| f64::from(2.5 * x + y)).collect();
    Sample { known: Some(known), ..Sample::new("saxpy", b.finish().unwrap(), launch) }
}

fn matmul() -> Sample {
    const SIDE: u32 = 12;
    let b = Builder::new(Env::VULKAN_1_2);
    let inputs = ["a", "b"].map(|name| b.buffer(name, Type::F32, Access::Read));
    let out = b.buffer("out", Type::F32, Access::Write);
    let tiles = ["a_tile", "b_tile"].map(|name| b.workgroup(name, b.array(b.array(Type::F32, 4), 4)));
    b.compute("matmul", [4, 4], || {
        let (x, y, column, row) = (b.local_id(0), b.local_id(1), b.global_id(0), b.global_id(1));
        let (sum, at) = (b.var(0.0), |row, column| b.add(b.mul(row, SIDE), column));
        b.for_step(0, SIDE, 4, |start| {
            b.set(tiles[0], (y, x), b.get(inputs[0], at(row, b.add(start, x))));
            b.set(tiles[1], (y, x), b.get(inputs[1], at(b.add(start, y), column)));
            b.barrier();
            let term = |i| b.mul(b.get(tiles[0], (y, i)), b.get(tiles[1], (i, x)));
            b.for_range(0, 4, |i| b.store(sum, b.add(b.load(sum), term(i))));
            b.barrier();
        });
        b.set(out, at(row, column), b.load(sum));
    });
    let n = SIDE as usize;
    let (left, right): (Vec<f32>, Vec<f32>) =
        (0..n * n).map(|i| ((i % 13) as f32 - 6.0, (i % 5) as f32 * 0.5)).unzip();
    let launch = Launch::new([3, 3, 1]).buffer("a", &left).buffer("b", &right).zeros("out", n * n);
    let dot = |at: usize| (0..n).map(|k| f64::from(left[at / n * n + k] * right[k * n + at % n])).sum();
    Sample {
        known: Some((0..n * n).map(dot).collect()),
        ..Sample::new("matmul", b.finish().unwrap(), launch)
    }
}

/// The sum and the least of some signed numbers, by atomics in workgroup memory and then in a buffer.
fn reduction() -> Sample {
    let b = Builder::new(Env::VULKAN_1_2);
    let (data, out) =
        (b.buffer("data", Type::I32, Access::Read), b.buffer("out", Type::I32, Access::ReadWrite));
    let partial = b.workgroup("partial", Type::I32);
    b.compute("reduce", 32, || {
        let (i, leads) = (b.global_id(0), b.eq(b.local_id(0), 0));
        b.if_then(leads, || b.atomic_store(partial, 0));
        b.barrier();
        b.if_then(b.lt(i, b.len(data)), || {
            b.atomic(Combine::Add, partial, b.get(data, i));
            b.atomic(Combine::Min, b.at(out, 1), b.get(data, i));
        });
        b.barrier();
        b.if_then(leads, || _ = b.atomic(Combine::Add, b.at(out, 0), b.atomic_load(partial)));
    });
    let data: Vec<i32> = (0..300).map(|i| i * 37 % 101 - 40).collect();
    let known = [data.iter().sum(), *data.iter().min().unwrap()].map(f64::from).to_vec();
    let launch = Launch::new([10, 1, 1]).buffer("data", &data).zeros("out", 2);
    Sample { known: Some(known), ..Sample::new("reduction", b.finish().unwrap(), launch) }
}

/// One invocation that stores a struct of whatever `results` gives, from the buffers `floats` and `words`.
pub fn computing(name: &'static str, results: impl FnOnce(&Builder, Value, Value) -> Vec<Value>) -> Sample {
    let b = Builder::new(Env::VULKAN_1_2);
    let (floats, words) =
        (b.buffer("floats", Type::F32, Access::Read), b.buffer("words", Type::U32, Access::Read));
    b.compute(name, 1, || {
        let values = results(&b, floats, words);
        let names: Vec<_> = (0..values.len()).map(|index| format!("r{index}")).collect();
        let fields: Vec<_> =
            names.iter().zip(&values).map(|(name, &value)| (&**name, b.type_of(value))).collect();
        let out = b.buffer_of("out", b.structure("Results", fields), Access::Write);
        values.iter().zip(0u32..).for_each(|(&value, index)| b.set(out, index, value));
    });
    let floats: Vec<f32> = (0..32).map(|i| 0.11 + 0.027 * i as f32).collect();
    let words: Vec<u32> = [0, 1, 2, 3, 5, 8, 0xFFFF_FFFF]
        .into_iter()
        .chain((1..26u32).map(|i| i.wrapping_mul(0x9E37_79B9)))
        .collect();
    let launch = Launch::new([1, 1, 1]).buffer("floats", &floats).buffer("words", &words).zeros("out", 0);
    Sample::new(name, b.finish().unwrap(), launch)
}

pub fn vector(b: &Builder, buffer: Value, lanes: std::ops::Range<u32>) -> Value {
    b.vec(lanes.map(|index| b.get(buffer, index)).collect::<Vec<_>>())
}

/// Lists of operands, of which the first that an op takes is in its domain.
fn operand_lists(b: &Builder, floats: Value, words: Value, kind: OpKind) -> Vec<Vec<Value>> {
    let [x, y, z] = [0, 8, 16].map(|start| vector(b, floats, start..start + 3));
    let [i, j] = [7, 10].map(|start| vector(b, words, start..start + 3));
    let (small, large) = (vector(b, words, 0..3), vector(b, words, 3..6));
    let matrix = b.construct(b.matrix(Type::F32, 3, 3), (b.swizzle(x, "zxy"), b.neg(y), b.mul(z, z)));
    let (offset, count, float) = (b.get(words, 3), b.get(words, 5), b.get(floats, 30));
    let pair = vector(b, floats, 1..3);
    match kind {
        OpKind::Acosh => vec![vec![b.add(x, 1.0)]],
        OpKind::Ldexp => vec![vec![x, b.convert(small, Type::I32)]],
        OpKind::PackDouble2x32 => vec![vec![vector(b, words, 7..9)]],
        OpKind::UnpackDouble2x32 => vec![vec![b.convert(float, Type::F64)]],
        _ => [
            &[x][..],
            &[x, y],
            &[x, y, z],
            &[x, y, float],
            &[pair],
            &[b.vec((pair, b.neg(pair)))],
            &[i],
            &[i, j],
            &[i, small, large],
            &[b.get(words, 9)],
            &[i, offset, count],
            &[i, j, offset, count],
            &[matrix],
            &[matrix, x],
            &[x, matrix],
            &[matrix, matrix],
            &[matrix, float],
        ]
        .map(<[Value]>::to_vec)
        .to_vec(),
    }
}

/// Every function of `GLSL.std.450` on values, and the core ops that OpenCL lacks.
fn functions() -> Sample {
    let core = [
        OpKind::IAddCarry,
        OpKind::ISubBorrow,
        OpKind::UMulExtended,
        OpKind::SMulExtended,
        OpKind::QuantizeToF16,
        OpKind::Transpose,
    ];
    let more = [
        OpKind::BitFieldInsert,
        OpKind::BitFieldSExtract,
        OpKind::BitFieldUExtract,
        OpKind::BitReverse,
        OpKind::BitCount,
        OpKind::OuterProduct,
    ];
    let products = [
        OpKind::MatrixTimesScalar,
        OpKind::VectorTimesMatrix,
        OpKind::MatrixTimesVector,
        OpKind::MatrixTimesMatrix,
    ];
    let is_wanted = |kind: &OpKind| {
        matches!(kind.encoding(), Encoding::Glsl(_)) && kind.effects() == spirl::ops::Effects::PURE
    };
    let kinds: Vec<OpKind> =
        OpKind::rows().filter(is_wanted).chain(core).chain(more).chain(products).collect();
    assert!(kinds.len() > 85, "{} kinds", kinds.len());
    let takes = |kind, choice: usize| {
        let b = Builder::new(Env::VULKAN_1_2);
        let (floats, words) =
            (b.buffer("f", Type::F32, Access::Read), b.buffer("w", Type::U32, Access::Read));
        b.compute("trial", 1, || _ = b.op(kind, &operand_lists(&b, floats, words, kind)[choice][..]));
        b.finish().is_ok()
    };
    computing("functions", |b, floats, words| {
        let apply = |&kind: &OpKind| {
            let lists = operand_lists(b, floats, words, kind);
            let choice = (0..lists.len()).find(|&choice| takes(kind, choice));
            b.op(kind, &lists[choice.unwrap_or_else(|| panic!("no operands suit {}", kind.name()))][..])
        };
        kinds.iter().map(apply).collect()
    })
}

/// Counts, searches, fields and remainders of every width, with empty and full fields.
fn bits() -> Sample {
    computing("bits", |b, _, words| {
        let mut results = Vec::new();
        for (ty, width) in [(Type::U8, 8), (Type::I16, 16), (Type::I32, 32), (Type::U64, 64), (Type::I64, 64)]
        {
            let wide = |lanes| b.convert(vector(b, words, lanes), Type::U64);
            let shifted = |lanes| b.mul(wide(lanes), 1u64 << 32);
            let numbers = [wide(0..4), shifted(0..4), b.or(shifted(6..10), wide(5..9)), b.not(wide(0..4))];
            let numbers = numbers.map(|number| b.convert(number, ty));
            for x in numbers {
                results.extend(
                    [
                        OpKind::BitCount,
                        OpKind::BitReverse,
                        OpKind::FindILsb,
                        OpKind::FindUMsb,
                        OpKind::FindSMsb,
                    ]
                    .map(|kind| b.op(kind, x)),
                );
            }
            for (offset, count) in [(0u32, 0u32), (3, 4), (0, width), (width - 1, 1), (2, 0)] {
                let [offset, count] = [offset, count].map(|number| b.add(b.get(words, 0), number));
                results.extend(
                    [OpKind::BitFieldSExtract, OpKind::BitFieldUExtract]
                        .map(|kind| b.op(kind, (numbers[2], offset, count))),
                );
                results.push(b.op(OpKind::BitFieldInsert, (numbers[2], numbers[3], offset, count)));
            }
            let small = b.convert(b.add(vector(b, words, 2..6), 1), ty);
            for (a, divisor) in [(numbers[2], small), (numbers[3], small), (numbers[2], b.neg(small))] {
                results.extend([OpKind::SRem, OpKind::SMod].map(|kind| b.op(kind, (a, divisor))));
            }
        }
        results
    })
}

fn wide_vectors() -> Sample {
    computing("wide", |b, floats, words| {
        let (x, y, i) = (vector(b, floats, 0..8), vector(b, floats, 9..17), vector(b, words, 4..20));
        let lane = b.get(words, 4);
        let twice = b.function("twice", [b.type_of(x)], b.type_of(x), |[v]| b.add(v, v));
        let local = b.var(x);
        b.set(local, lane, 7.0);
        b.for_range(0, b.get(words, 2), |_| b.store(local, b.call(twice, b.load(local))));
        let bytes = b.convert(i, Type::U8);
        vec![
            b.mul(b.add(x, 1.5), y),
            b.load(local),
            b.get(local, 6),
            b.get(x, 7),
            b.get(y, lane),
            b.with_part(x, 5, 2.0),
            b.with_part(y, lane, 3.0),
            b.op(OpKind::Dot, (x, y)),
            b.op(OpKind::Length, x),
            b.op(OpKind::Distance, (x, y)),
            b.op(OpKind::Normalize, y),
            b.op(OpKind::Any, b.gt(x, 0.29)),
            b.op(OpKind::All, b.gt(y, 0.4)),
            b.select(b.gt(x, 0.2), x, y),
            b.select(b.eq(lane, 5), x, y),
            b.op(OpKind::BitCount, bytes),
            b.op(OpKind::UMulExtended, (i, b.not(i))),
            b.op(OpKind::FrexpStruct, y),
            b.vec((y, x)),
            b.op_as(OpKind::Bitcast, b.vector(Type::U64, 2), bytes),
            b.op_as(OpKind::Bitcast, b.vector(Type::U16, 16), x),
            b.op_as(OpKind::Bitcast, b.vector(Type::U64, 8), i),
            b.op_as(OpKind::VectorShuffle, b.vector(Type::F32, 3), (x, y, 15, 2, 8)),
        ]
    })
}

/// One struct copied through every layout, whole and by parts.
fn layouts() -> Sample {
    let b = Builder::new(Env::VULKAN_1_2);
    let vec3 = b.vector(Type::F32, 3);
    let fields = [
        ("on", Type::BOOL),
        ("at", vec3),
        ("turn", b.matrix(Type::F32, 2, 3)),
        ("list", b.array(Type::I32, 20)),
    ];
    let item = b.structure("Item", fields);
    let first = b.uniform("first", item);
    let middle = b.buffer(Slot::new("middle").layout(Layout::Std140), item, Access::ReadWrite);
    let out = b.buffer("out", item, Access::ReadWrite);
    let push = b.push_constants([("scale", Type::I32), ("shift", vec3)]);
    b.compute("layouts", 3, || {
        let i = b.global_id(0);
        b.set(middle, i, b.load(first));
        b.set(middle, (i, "at", i), b.get(push, ("shift", i)));
        b.set(middle, (i, "turn", 1), b.get(push, "shift"));
        b.set(
            middle,
            (i, "list", b.add(i, b.len(middle))),
            b.rem(b.get(push, "scale"), b.convert(b.add(i, 4), Type::I32)),
        );
        b.set(out, i, b.select(b.eq(i, 1), b.load(first), b.get(middle, i)));
    });
    let launch = Launch::new([1, 1, 1]).numbers("first", 1..31).zeros("middle", 5).zeros("out", 3);
    Sample::new(
        "layouts",
        b.finish().unwrap(),
        launch.push("scale", -23).push_numbers("shift", [0.5, 1.5, 2.5]),
    )
}

/// Helpers that name buffers, push constants, built-ins and private variables, under a specialised size.
fn ambient() -> Sample {
    use spirl::spv::BuiltIn;
    let b = Builder::new(Env::VULKAN_1_3);
    let (out, push) =
        (b.buffer("out", Type::U32, Access::ReadWrite), b.push_constants([("step", Type::U32)]));
    let (count, width) = (b.private("count", 100u32), b.spec_constant("width", 0, Type::U32, 2));
    let bump = b.function("bump", [], Type::U32, |[]| {
        b.store(
            count,
            b.add(b.load(count), b.mul(b.get(push, "step"), b.builtin(BuiltIn::LocalInvocationIndex))),
        );
        b.add(b.load(count), b.len(out))
    });
    let put = b.function("put", [Type::U32], Type::VOID, |[at]| {
        b.set(out, at, b.add(b.call(bump, ()), b.call(bump, ())))
    });
    b.compute("ambient", (width, 2, 3), || {
        let first = b.mul(b.workgroup_id(0), b.mul(width, 6));
        b.call(put, b.add(first, b.builtin(BuiltIn::LocalInvocationIndex)));
    });
    let launch = Launch::new([2, 1, 1]).zeros("out", 50).push("step", 7).specialize("width", 4);
    Sample::new("ambient", b.finish().unwrap(), launch)
}
