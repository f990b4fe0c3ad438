//! A user's own passes, which build with the checked builder at a cursor.

use crate::support::{assert_mapping, mapping};
use spirl::ir::{Cursor, OpKind, Transform};
use spirl::pass::{Changed, FuncContext, Pass, Pipeline};
use spirl::spv::{BuiltIn, Capability};
use spirl::{Module, Place, Value};

/// Copies a function, with each unsigned division made safe: `a / 0` is `a`.
fn guard_divisions(cx: &mut FuncContext) -> Changed {
    cx.transform(|copy: &mut Transform, op| {
        let source = &copy.source[op];
        let (OpKind::UDiv, Some(quotient)) = (source.kind, source.result()) else {
            copy.copy(op);
            return;
        };
        let operands = copy.operands(op);
        let (x, y) = (operands[0], operands[1]);
        let guarded = copy.cursor.build(|b| b.if_else(b.eq(y, 0), || x, || b.div(x, y)));
        copy.map(quotient, guarded.unwrap());
    })
}

fn count(module: &Module, kind: OpKind) -> usize {
    let func = &module[module.funcs()[0]];
    func.ops().filter(|&op| func[op].kind == kind).count()
}

#[test]
fn a_pass_through_transform() {
    let mut module = mapping(|b, n| b.fold(0, 3, 0u32, |i, sum| b.add(sum, b.div(b.div(1000, n), i))));
    let pipeline = Pipeline::new().push(Pass::function("guard-divisions", guard_divisions)).verify_each(true);
    let ifs = count(&module, OpKind::If);
    pipeline.run(&mut module).unwrap();
    assert_eq!(count(&module, OpKind::If), ifs + 2);
    assert_mapping(module, |n| (0..3).map(|i| 1000 / n.max(1) / i.max(1)).sum());
}

/// Runs `rewrite` on each multiplication of a module's one function, with its operands.
fn rewrite_products(
    module: &mut Module,
    mut rewrite: impl FnMut(&mut Cursor, Value, Value) -> Option<Value>,
) {
    let (func, cx) = module.edit(module.funcs()[0]);
    Cursor::new(func, cx).rewrite(|cursor, op| match (cursor.func[op].kind, &cursor.func[op].operands[..]) {
        (OpKind::IMul, &[x, y]) => rewrite(cursor, x, y),
        _ => None,
    });
    func.resolve_aliases();
}

#[test]
fn a_rewrite_in_place_builds_a_loop_and_finds_the_module_s_built_in() {
    let mut module = mapping(|b, n| b.mul(n, 7));
    let globals = module.cx.declared().count();
    rewrite_products(&mut module, |cursor, x, y| {
        let sum = cursor.build(|b| {
            b.fold(0, y, b.get(b.builtin(BuiltIn::GlobalInvocationId), "y"), |_, sum| b.add(sum, x))
        });
        Some(sum.unwrap())
    });
    assert_eq!((count(&module, OpKind::IMul), module.cx.declared().count()), (0, globals));
    assert_mapping(module, |n| 7 * n);
}

#[test]
fn a_misuse_at_a_cursor_has_the_location_of_the_op() {
    let mut module = mapping(|b, n| {
        b.set_location("square.lang", 3, 9);
        b.mul(n, n)
    });
    let mut errors = Vec::new();
    rewrite_products(&mut module, |cursor, x, _| {
        errors.extend(cursor.build(|b| b.sqrt(x)).err());
        errors.extend(cursor.build(|b| b.ret(())).err());
        errors.extend(cursor.build(|b| b.require_capability(Capability::Int8)).err());
        None
    });
    assert_eq!(errors.len(), 3);
    for (error, part) in errors.iter().zip(["`sqrt`", "before another op", "only one function"]) {
        assert!(error.message().contains(part), "{error}");
        assert_eq!(error.place(), Some(&Place::Source { file: "square.lang".into(), line: 3, column: 9 }));
    }
}

#[test]
fn a_rewrite_keeps_non_uniform() {
    let text = "spirl 1; func @f(%a: u32, %b: u32) -> u32 { %y: u32 [NonUniform] = imul %a, %b; return %y }";
    let mut module = spirl::text::parse(text).unwrap();
    rewrite_products(&mut module, |cursor, x, y| cursor.build(|b| b.add(x, y)).ok());
    let printed = spirl::text::print(&module).to_lowercase().replace('_', "");
    assert!(printed.contains("nonuniform") && !printed.contains("imul"), "{printed}");
}
