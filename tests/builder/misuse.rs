//! A misused builder gives an error that says what and where, and never panics.

use spirl::builder::{Access, Builder, Combine, Field, Layout, Lookup, Slot};
use spirl::ir::{ImageType, OpKind};
use spirl::spv::{BuiltIn, Decoration, Dim, ImageFormat, LoopControl, Opcode, Scope};
use spirl::{Env, Error, Place, Type};

fn error(build: impl FnOnce(&Builder)) -> Error {
    let b = Builder::new(Env::VULKAN_1_1);
    build(&b);
    b.finish().expect_err("the misuse went unnoticed")
}

/// Checks that `build` is refused with `message`, at a line of this file from that of the call on.
#[track_caller]
fn refused_module(message: &str, build: impl FnOnce(&Builder)) {
    let (error, start) = (error(build), std::panic::Location::caller().line());
    assert!(error.to_string().contains(message), "{error}");
    let is_near = |line: &u32| (start..start + 10).contains(line);
    assert!(
        matches!(error.place(), Some(Place::Source { file, line, .. }) if file == file!() && is_near(line)),
        "{error}"
    );
}

/// As `refused_module`, inside a compute shader.
#[track_caller]
fn refused<T>(message: &str, body: impl FnOnce(&Builder) -> T) {
    refused_module(message, |b| _ = b.compute("main", 1, || _ = body(b)));
}

#[test]
fn the_first_misuse_is_kept_with_its_line() {
    let mut line = 0;
    let error = error(|b| {
        b.compute("main", 1, || {
            let (x, y) = (b.global_id(0), b.constant(Type::F32, 1));
            assert!(b.error().is_none());
            line = line!() + 1;
            let bad = b.add(x, y);
            assert!(b.error().is_some());
            b.load(bad);
        });
    });
    assert_eq!(error.message(), "there is no `add` of u32 and f32");
    assert_eq!(error.help(), Some("`convert` one to the type of the other"));
    assert_eq!(error.place(), Some(&Place::Source { file: file!().into(), line, column: 25 }));
}

#[test]
fn a_front_end_s_location_comes_first() {
    let error = error(|b| {
        b.set_location("blur.lang", 12, 8);
        b.compute("main", 1, || _ = b.fadd(b.global_id(0), b.global_id(1)));
    });
    assert_eq!(error.place(), Some(&Place::Source { file: "blur.lang".into(), line: 12, column: 8 }));
}

#[test]
fn without_a_location_the_caller_is_the_place_again() {
    let error = error(|b| {
        b.set_location("blur.lang", 12, 8);
        b.clear_location();
        b.compute("main", 1, || _ = b.fadd(b.global_id(0), b.global_id(1)));
    });
    assert!(matches!(error.place(), Some(Place::Source { file, .. }) if file == file!()));
}

#[test]
fn after_a_misuse_closures_still_run_and_nothing_panics() {
    let mut runs = 0;
    error(|b| {
        let ty = b.vector(Type::F32, 5);
        let f = b.function("f", [ty; 2], ty, |[x, y]| {
            let (block, [z]) = b.block([ty]);
            b.br(block, z);
            let both = b.if_else(x, || vec![x, y], || vec![y, z]);
            let [sum] = b.fold(x, both[1], [y], |_, [sum]| {
                b.continue_with(b.loop_label(), sum);
                runs += 1;
                [sum]
            });
            b.switch(sum, |cases| cases.case(1, || runs += 1));
            b.scope(|label| b.exit(label, b.sample(x, y, ())));
        });
        b.compute("main", f, || b.set(b.buffer("out", ty, Access::Read), "x", b.call(f, ())));
        assert_eq!((b.type_of(f), b.layout_of(ty, Layout::Scalar).size()), (Type::VOID, 0));
    });
    assert_eq!(runs, 2);
}

#[test]
fn values_from_elsewhere() {
    refused("belongs to another function", |b| {
        let outer = b.global_id(0);
        b.function("f", [], Type::U32, |[]| b.add(outer, 1))
    });
    refused("out of scope", |b| {
        let mut inner = None;
        b.if_then(true, || inner = Some(b.global_id(0)));
        b.add(inner.unwrap(), 1)
    });
    refused("out of scope", |b| {
        let inner = std::cell::Cell::new(None);
        b.if_else(true, || inner.set(Some(b.global_id(0))), || _ = b.var(inner.get().unwrap()))
    });
    refused("out of scope", |b| {
        let mut counter = None;
        b.for_range(0, 4, |i| counter = Some(i));
        b.neg(counter.unwrap())
    });
    refused("has no result", |b| b.neg(b.call(b.function("f", [], Type::VOID, |[]| ()), ())));
    let other = Builder::new(Env::VULKAN_1_1);
    let (ty, value) =
        (1..100).map(|n| (other.array(Type::U32, n), other.constant(Type::U32, n))).last().unwrap();
    refused("belongs to another module", |b| b.var(value));
    refused("belongs to another module", |b| b.var_of(ty));
}

#[test]
fn the_verifier_finds_a_raw_block_s_value_out_of_scope() {
    let error = error(|b| {
        b.compute("main", 1, || {
            let ((side, []), (join, [])) = (b.block([]), b.block([]));
            b.br_cond(true, (side, ()), (join, ()));
            b.switch_to(side);
            let x = b.global_id(0);
            b.br(join, ());
            b.switch_to(join);
            b.neg(x);
        });
    });
    assert!(error.message().contains("scope"), "{error}");
    assert!(matches!(error.place(), Some(&Place::Source { line, .. }) if line == line!() - 4), "{error}");
}

#[test]
fn operands_and_literals() {
    refused("the literal -1 is not a value of u32", |b| b.add(b.global_id(0), -1));
    refused("the literal 256 is not a value of u8", |b| b.constant(Type::U8, 256));
    refused("the literal 16777217 is not a value of f32", |b| b.constant(Type::F32, 16_777_217));
    refused("the literal 1000000.0 is not a value of f16", |b| b.constant(Type::F16, 1e6));
    refused("there is no `mul` of u32 and f32", |b| b.mul(b.global_id(0), 0.5));
    refused("there is no `lt` of u32 and i32", |b| b.lt(b.global_id(0), b.constant(Type::I32, 1)));
    refused("`load` gives what a pointer points to", |b| b.add(b.var(1), 1));
    refused("`fmul`", |b| b.fmul(b.splat(1.0, 2), b.splat(1.0, 3)));
    refused("can't be converted", |b| b.convert(b.splat(1.0, 2), b.vector(Type::U32, 3)));
    refused("the lanes must number 4, not 3", |b| b.construct(b.vector(Type::F32, 4), (1, 2, 3)));
    refused("has no part `z`", |b| b.swizzle(b.splat(1.0, 2), "xz"));
    refused("not the string", |b| b.add("one", 2));
    refused_module("only be built inside a function", |b| _ = b.add(1.0, 2.0));
}

#[test]
fn control_flow() {
    refused("a condition must be bool, not u32", |b| b.if_then(b.global_id(0), || ()));
    refused("must be u32, not f32", |b| b.if_else(true, || b.global_id(0), || b.constant(Type::F32, 1)));
    refused("`break_loop` is not inside a `loop`", |b| b.break_loop());
    refused("not that of an op around the call", |b| {
        let mut ended = None;
        b.scope(|label| ended = Some(label));
        b.exit(ended.unwrap(), ());
    });
    refused("only a loop can be continued", |b| b.scope(|label| b.continue_with(label, ())));
    refused("nothing can jump out", |b| {
        b.do_while(|| (), || b.if_else(true, || true, || (b.ret(()), false).1))
    });
    refused("its block has ended", |b| (b.ret(()), b.barrier()));
    refused("must be positive", |b| b.for_step(0, 4, 0, |_| ()));
    refused("two cases have the number 2", |b| {
        b.switch(1, |cases| (1..3).for_each(|n| cases.case([n, n + 1], || ())))
    });
    refused("needs a default", |b| b.switch(1, |cases| cases.case(1, || 5)));
    refused("nothing to fall through to", |b| b.switch(1, |cases| cases.default(|| b.fallthrough())));
    refused("has no terminator", |b| b.scope(|_| _ = b.block([])));
    refused("the block's arguments must number 1, not 0", |b| b.br(b.block([Type::U32]).0, ()));
    refused("another body", |b| [b.block([]).0].map(|block| b.if_then(true, || b.br(block, ()))));
    refused("lacks an integer", |b| _ = b.hint_loop(LoopControl::DependencyLength, ()));
}

#[test]
fn functions_and_entry_points() {
    refused("must return one u32", |b| b.function("f", [], Type::U32, |[]| ()));
    refused("number 1 of the arguments must be f32", |b| {
        b.call(b.function("f", [Type::F32], Type::VOID, |_| ()), b.local_id(0))
    });
    refused("never defined", |b| b.declare_function("f", &[], Type::VOID));
    refused("defined already", |b| b.define_function(b.function("f", [], Type::VOID, |[]| ()), |_| ()));
    refused("an entry point can't be called", |b| b.call(b.vertex("vs", || ()), ()));
    refused("two GLCompute entry points", |b| b.compute("main", 1, || ()));
    refused("must be at least 1", |b| b.compute("empty", [8, 0], || ()));
    refused("holds for every entry point", |b| {
        b.compute("other", b.spec_constant("n", 0, Type::U32, 8), || ())
    });
    refused("`main` can't run `dpdx`", |b| b.call(b.function("f", [], Type::F32, |[]| b.dpdx(1.0)), ()));
    refused("`main` can't run `kill`", |b| b.discard());
    refused("`vs` can't run `control_barrier`", |b| b.vertex("vs", || b.barrier()));
    refused("in PushConstant, and may have one", |b| {
        [1, 2].map(|_| b.load(b.push_constants([("x", Type::U32)])))
    });
    refused("of location 1, which `@m` has", |b| {
        b.vertex("vs", || _ = [0, 1].map(|at| b.input("m", at, b.matrix(Type::F32, 2, 2))))
    });
    refused("can't have the Input `FragCoord`", |b| b.builtin(BuiltIn::FragCoord));
    refused("can't have the Output `color`", |b| b.output("color", 0, Type::F32));
    refused("can't have the Input `Position`", |b| b.vertex("vs", || _ = b.builtin(BuiltIn::Position)));
    refused("has no one type", |b| b.builtin(BuiltIn::ClipDistance));
}

#[test]
fn memory_and_layouts() {
    refused("`in` can only be read", |b| b.set(b.buffer("in", Type::U32, Access::Read), 0, 1));
    refused("`in` can only be read", |b| {
        b.atomic(Combine::Or, b.at(b.buffer("in", Type::U32, Access::Read), 0), 1)
    });
    refused("`out` can only be written", |b| b.get(b.buffer("out", Type::U32, Access::Write), 0));
    refused("Uniform memory can't be written", |b| b.store(b.uniform("u", Type::U32), 1));
    refused("did you mean `count`", |b| b.get(b.push_constants([("count", Type::U32)]), "cuont"));
    refused("the index 4 is outside", |b| b.at(b.var_of(b.array(Type::U32, 4)), 4));
    refused("the path is too long", |b| b.at(b.var(1), 0));
    refused("chosen by a constant", |b| b.at(b.push_constants([("x", Type::U32)]), b.local_id(0)));
    refused("has no fixed size", |b| b.load(b.buffer("all", Type::U32, Access::Read)));
    refused("has no fixed size", |b| {
        b.structure("S", [("list", b.runtime_array(Type::U32)), ("x", Type::U32)])
    });
    refused("no atomics in Function memory", |b| b.atomic_load(b.var(1)));
    refused("went to an earlier resource", |b| (b.sampler("a"), b.sampler(Slot::new("b").binding(0, 0))));
    refused("have the id 3", |b| ["a", "b"].map(|name| b.spec_constant(name, 3, Type::BOOL, true)));
    refused("Std430 aligns it to 8", |b| b.push_constants([Field::new("x", Type::F64).at(4)]));
    refused("the member before it ends at 8", |b| {
        b.push_constants([("x", Type::F64).into(), Field::new("y", Type::U32).at(4)])
    });
    refused("smaller than 4 GiB", |b| b.uniform("u", b.array(Type::F32, 1 << 28)));
    refused("nests too deep", |b| (0..1000).fold(Type::F32, |ty, _| b.array(ty, 1)));
}

#[test]
fn images_and_generic_ops() {
    let (flat, new) = (ImageType::texture(Dim::Dim2D, Type::F32), Lookup::new);
    let storage = ImageType::storage(Dim::Dim2D, ImageFormat::R32f);
    refused("can't run `image_sample`", |b| b.sample(b.texture("t", flat), 0.5, ()));
    refused("exclude each other", |b| b.sample(b.texture("t", flat), 0.5, new().level(0).bias(1)));
    refused("the coordinate must be", |b| b.sample(b.texture("t", flat), b.splat(0.5, 3), new().level(0)));
    refused("a pair of an image and a sampler", |b| b.sample(b.image("t", flat, Access::Read), 0.5, ()));
    refused("needs a sample", |b| b.fetch(b.texture("t", flat.multisampled()), 0, ()));
    refused("`t` can only be read", |b| b.write(b.image("t", storage, Access::Read), 0, 1, ()));
    refused("has no texels of u32", |b| b.image_type(ImageType { texel: Type::U32, ..storage }));
    refused("has too many operands", |b| b.op(OpKind::IAdd, (1, 2, 3)));
    refused("expects a value of GroupOperation", |b| {
        b.op(OpKind::GroupNonUniformIAdd, (Scope::Subgroup, b.local_id(0)))
    });
    refused("don't decide its result type", |b| b.op(OpKind::core(Opcode::ReadClockKHR), Scope::Subgroup));
    refused("no opcode 9999", |b| b.instruction(Opcode(9999), Type::VOID, ()));
    refused("did you mean `Sqrt`", |b| b.extended(("GLSL.std.450", "Sqr"), Type::F32, 1.0));
    refused("`Location` lacks", |b| b.decorate(b.private("p", 1), Decoration::Location, ()));
}

#[test]
fn bit_calls_check_their_types() {
    refused("`leading_zeros` takes integers, not f32", |b| b.leading_zeros(1.0));
    refused("`rotate_left` takes integers, not bool", |b| b.rotate_left(1, true));
    refused("there is no `copy_sign` of u32", |b| b.copy_sign(b.global_id(0), 1));
    refused("0x10000 has more bits than f16", |b| b.constant_bits(Type::F16, 1 << 16));
    refused("bool is not an integer or a float", |b| b.constant_bits(Type::BOOL, 1));
    refused("the sign", |b| b.copy_sign(b.zero(Type::F32), b.zero(Type::F64)));
}

#[test]
fn a_member_has_no_decoration_that_the_builder_would_contradict() {
    let buffer = |b: &Builder, decoration, words: &[u32]| {
        let field = Field::new("turn", b.matrix(Type::F32, 2, 2)).decorated(decoration, words);
        b.buffer_of("data", b.structure("Data", [field]), Access::ReadWrite);
    };
    let cases =
        [(Decoration::RowMajor, &[][..]), (Decoration::MatrixStride, &[32]), (Decoration::Offset, &[16])];
    for (decoration, words) in cases {
        let message = format!("member `turn` of $Data can't have {decoration}, since its layout is derived");
        assert_eq!(error(|b| buffer(b, decoration, words)).message(), message);
    }
}
