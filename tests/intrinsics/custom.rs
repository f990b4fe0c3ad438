use crate::{ENV, assert_gives, compile, launch, mapping, placed};
use spirl::builder::Builder;
use spirl::ops::{CustomOp, Effects};
use spirl::pass::Pipeline;
use spirl::run::{Device, Kernel};
use spirl::spv::Capability;
use spirl::{ErrorKind, Level, Module, Options, Type, text};

fn saturate() -> CustomOp {
    let op = CustomOp::new("std.saturate", &["<T: float, N>(vec<N, T>) -> vec<N, T>"]).unwrap();
    op.snippet("$result = GLSL.FClamp $type $0 const($type, 0) const($type, 1)").unwrap()
}

/// Lowered by a closure, with a loop.
fn triangle() -> CustomOp {
    let op = CustomOp::new("std.triangle", &["<T: uint>(T) -> T"]).unwrap();
    op.lower(|b, arguments, ty| {
        b.fold(b.zero(ty), arguments[0], b.zero(ty), |i, sum| b.add(b.add(sum, i), 1))
    })
}

fn after(passes: &str, mut module: Module) -> String {
    Pipeline::parse(passes).unwrap().verify_each(true).run(&mut module).unwrap();
    text::print(&module)
}

fn uses(text: &str, op: &str) -> usize {
    text.lines().filter(|line| line.contains(op) && !line.starts_with("op ")).count()
}

#[test]
fn an_op_is_lowered_by_its_snippet_or_its_closure() {
    let module = mapping(Type::F32, Type::F32, |b, x| b.custom(&saturate(), x)).unwrap();
    assert_gives(&module, &launch(&[-1f32, 0.25, 1.0, 9.0]), &[0f32, 0.25, 1.0, 1.0]);
    let module = mapping(Type::U32, Type::U32, |b, x| b.custom(&triangle(), x)).unwrap();
    assert_gives(&module, &launch(&[0u32, 1, 4, 100]), &[0u32, 1, 10, 5050]);
}

#[test]
fn a_lowering_can_use_other_ops_but_not_for_ever() {
    let twice = CustomOp::new("std.twice", &["(u32) -> u32"]).unwrap();
    let nested =
        twice.clone().lower(|b, arguments, _| b.custom(&triangle(), b.custom(&triangle(), arguments[0])));
    let module = mapping(Type::U32, Type::U32, |b, x| b.custom(&nested, x)).unwrap();
    assert_gives(&module, &launch(&[0u32, 1, 2, 3]), &[0u32, 1, 6, 21]);
    let endless = twice.clone().lower(move |b, arguments, _| b.custom(&twice, arguments[0]));
    let mut module = mapping(Type::U32, Type::U32, |b, x| b.custom(&endless, x)).unwrap();
    let error = spirl::compile(&mut module, &Options::new()).unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Limit, "lowering `std.twice` does not come to an end")
    );
}

#[test]
fn an_evaluation_serves_the_interpreter_and_folding_without_a_lowering() {
    let op = CustomOp::new("std.halve", &["<N>(vec<N, u32>) -> vec<N, u32>"])
        .unwrap()
        .eval(|l| l.map(|[x]| x.u() / 2));
    let mut module =
        mapping(Type::U32, Type::U32, |b, x| b.add(b.custom(&op, x), b.custom(&op, 200u32))).unwrap();
    let output =
        Device::interpreter().run(&Kernel::new(&module).unwrap(), &launch(&[0u32, 1, 2, 9])).unwrap();
    assert_eq!(output.read::<u32>("y").unwrap(), [100, 100, 101, 104]);
    assert_eq!(uses(&after("fold", module.clone()), "std.halve"), 1);
    assert_eq!(
        spirl::compile(&mut module, &Options::new()).unwrap_err().message(),
        "`std.halve` has no lowering"
    );
}

#[test]
fn effects_decide_what_is_merged_and_removed() {
    let build = |effects| {
        let op = triangle().with_effects(effects);
        mapping(Type::U32, Type::U32, |b, x| {
            b.custom(&op, b.not(x));
            b.add(b.custom(&op, x), b.custom(&op, x))
        })
    };
    let left = |effects| uses(&after("cse,dce", build(effects).unwrap()), "std.triangle");
    assert_eq!([Effects::PURE, Effects::UNIQUE, Effects::WRITES].map(left), [1, 2, 3]);
    let assembly = spirl::disassemble(&compile(&build(Effects::PURE).unwrap(), Level::Speed)).unwrap();
    assert_eq!(assembly.matches("OpLoopMerge").count(), 1);
}

#[test]
fn an_op_with_effects_keeps_its_place_among_loads_and_stores() {
    let bump = CustomOp::new("std.bump", &["<S>(ptr<S, u32, read_write>)"]).unwrap();
    let bump = bump.with_effects(Effects::READS | Effects::WRITES | Effects::GUARDED);
    let bump = bump.snippet("%x = OpLoad u32 $0  %y = OpIAdd u32 %x const(u32, 1)  OpStore $0 %y").unwrap();
    let module = mapping(Type::U32, Type::U32, |b, x| {
        let local = b.var(x);
        let before = b.load(local);
        b.custom(&bump, local);
        b.mul(before, b.load(local))
    });
    assert_gives(&module.unwrap(), &launch(&[0u32, 1, 2, 3]), &[0u32, 2, 6, 12]);
}

#[test]
fn ops_print_and_parse_and_get_their_closures_back() {
    let guarded = triangle().with_effects(Effects::GUARDED);
    let built = mapping(Type::U32, Type::F32, |b, x| {
        b.custom(&saturate(), b.div(b.convert(b.custom(&guarded, x), Type::F32), 4.0))
    });
    let printed = text::print(&built.unwrap());
    assert!(
        printed.contains("op std.triangle {\n  effects guarded\n  overload \"<T: uint>(T) -> T\"\n}"),
        "{printed}"
    );
    let mut parsed = text::parse(&printed).unwrap();
    assert_eq!(text::print(&parsed), printed);
    let error = spirl::compile(&mut parsed.clone(), &Options::new()).unwrap_err();
    assert!(placed(error).ends_with("`std.triangle` has no lowering"));
    assert_eq!(
        parsed.cx.register_op(&triangle()).unwrap_err().message(),
        "the module has another op named `std.triangle`"
    );
    parsed.cx.register_op(&guarded).unwrap();
    assert_gives(&parsed, &launch(&[0u32, 1, 2, 3]), &[0f32, 0.25, 0.75, 1.0]);
}

#[test]
fn a_bad_declaration_or_use_in_text_has_its_place() {
    let error = |clauses: &str, code: &str| {
        let text = format!("spirl 1\nop std.f {{\n{clauses}\n}}\nfunc @g(%x: f32) {{\n{code}\n}}");
        placed(text::parse(&text).err().unwrap())
    };
    let overload = "overload \"(u32) -> u32\"";
    assert_eq!(error("overload \"(u33) -> u32\"", ""), "3:12: there is no type or set named `u33`");
    assert_eq!(error("effects writs", ""), "3:9: expected an effect, such as `reads`, found `writs`");
    assert_eq!(error("", ""), "2:4: `std.f` has no overloads");
    let snippet = format!("{overload}\nsnippet \"%a = OpNot u32 $0\"\nsnippet \"$result = OpNot u32 $1\"");
    assert_eq!(error(&snippet, ""), "5:30: `$1` is out of range: the last argument is `$0`");
    let snippet = format!("{overload}\nsnippet \"%a = OpNot u32 $0\"");
    assert_eq!(error(&snippet, ""), "4:15: `std.f` has a result, but its snippet never defines `$result`");
    assert_eq!(
        error(overload, "%y: u32 = std.f %x"),
        "6:1: `std.f` can't take (f32): argument 1 must be u32, not f32"
    );
}

#[test]
fn names_need_a_prefix() {
    for name in ["saturate", "GLSL.Foo", "std.", "std.a b", "1.x"] {
        assert_eq!(CustomOp::new(name, &["()"]).unwrap_err().message(), format!("`{name}` can't name an op"));
    }
}

#[test]
fn a_lowering_of_the_wrong_type_is_refused() {
    let op = triangle().lower(|b, arguments, _| b.convert(arguments[0], Type::F32));
    let mut module = mapping(Type::U32, Type::U32, |b, x| b.custom(&op, x)).unwrap();
    let error = spirl::compile(&mut module, &Options::new()).unwrap_err();
    assert_eq!(error.message(), "`std.triangle` gives u32, but its lowering gives f32");
}

#[test]
fn an_overload_has_its_own_stages_and_capabilities() {
    let op = CustomOp::new("std.odd", &["(f32) -> f32 in fragment", "(u32) -> u32 needs Int64"]).unwrap();
    let op = op.lower(|_, arguments, _| arguments[0]);
    let words = compile(&mapping(Type::U32, Type::U32, |b, x| b.custom(&op, x)).unwrap(), Level::None);
    assert!(spirl::read(&words).unwrap().capabilities().contains(&Capability::Int64));
    let error = mapping(Type::F32, Type::F32, |b, x| b.custom(&op, x)).err().unwrap();
    assert_eq!(error.message(), "`std.odd` can't be used in the compute stage, only in: fragment");
}

#[test]
fn a_result_that_the_caller_states_is_checked() {
    let op = CustomOp::new("std.zero", &["<T: number>() -> as T"]).unwrap().lower(|b, _, ty| b.zero(ty));
    let build = |ty| {
        let b = Builder::new(ENV);
        b.compute("main", 1, || {
            _ = if ty == Type::VOID { b.custom(&op, ()) } else { b.custom_as(&op, ty, ()) }
        });
        b.finish().map(drop).map_err(|error| error.message().to_owned())
    };
    assert_eq!(build(Type::F32), Ok(()));
    assert_eq!(
        build(Type::BOOL).unwrap_err(),
        "`std.zero` can't take (): the result must be number, not bool"
    );
    assert_eq!(build(Type::VOID).unwrap_err(), "the operands of `std.zero` don't decide its result type");
}
