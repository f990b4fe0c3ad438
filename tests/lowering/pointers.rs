use crate::{compiled, count, kernel, refusal, results};
use spirl::pass::Pipeline;
use spirl::{ErrorKind, Module, Options, Place};

const WORD: &str = "ptr<StorageBuffer, u32>";
const IS_ODD: &str = "%bit = bitwise_and %id, 1; %odd = ieq %bit, 1";

/// Four invocations, on `@a` = 10, 11… and `@b` = 20, 21….
#[track_caller]
fn run(items: &str, code: &str) -> (Module, [Vec<u32>; 2]) {
    let module = kernel(4, items, &format!("{IS_ODD}\n{code}"));
    let [a, b] = [10, 20].map(|first| Vec::from_iter(first..first + 8));
    let legal = compiled(&module, &Options::new()).0;
    assert_eq!(count(&legal, "VariablePointers"), 0);
    (legal, results(&module, &Options::new(), &a, &b))
}

#[test]
fn a_select_within_one_buffer_selects_the_index() {
    let (legal, [a, _]) = run(
        "",
        "%far = iadd %id, 4; %p = access_chain @a, 0, %id; %words = access_chain @a, 0
        %q = access_chain %words, %far; %r = select %odd, %p, %q; store %r, %id",
    );
    assert_eq!(a, [10, 1, 12, 3, 0, 15, 2, 17]);
    assert_eq!((count(&legal, "store"), count(&legal, " if ")), (1, 0));
}

#[test]
fn a_choice_among_buffers_branches_at_each_use() {
    let (_, [a, b]) = run(
        "",
        "%block = select %odd, @a, @b; %p = access_chain %block, 0, %id
        %old = load %p; %new = iadd %old, 100; store %p, %new",
    );
    assert_eq!([&a[..4], &b[..4]], [[10, 111, 12, 113], [120, 21, 122, 23]]);
}

#[test]
fn pointers_that_a_loop_swaps_and_returns() {
    let (_, [a, b]) = run(
        "",
        &format!(
            "%pa = access_chain @a, 0, %id; %pb = access_chain @b, 0, %id
            %last: {WORD} = loop ^l (%p: {WORD} = %pa, %q: {WORD} = %pb, %i: u32 = 0) {{
              %done = ieq %i, %id
              if %done {{ exit ^l %q }}
              %old = atomic_iadd %p, 1, 0, 100
              continue
            }} continuing {{ %next = iadd %i, 1; repeat %q, %p, %next }}
            store %last, 0"
        ),
    );
    assert_eq!([&a[..4], &b[..4]], [[10, 0, 112, 0], [0, 21, 0, 123]]);
}

#[test]
fn a_switch_gives_one_of_three_locals_declared_in_its_cases() {
    let (_, [a, _]) = run(
        "",
        "%p: ptr<Function, u32> = switch %id {
          case 0 { %x: ptr<Function, u32> = variable 5; exit %x }
          case 1 { %y: ptr<Function, u32> = variable 6; exit %y }
          case default {
            %z: ptr<Function, array<u32, 4>> = variable array<u32, 4>(0, 0, 7, 8)
            %e = access_chain %z, %id
            exit %e
          }
        }
        %v = load %p; %out = access_chain @a, 0, %id; store %out, %v",
    );
    assert_eq!(a[..4], [5, 6, 7, 8]);
}

#[test]
fn a_pointer_to_a_variable_that_holds_a_pointer() {
    let (_, [a, b]) = run(
        "",
        &format!(
            "%pa = access_chain @a, 0, %id; %pb = access_chain @b, 0, %id
            %first: ptr<Function, {WORD}> = variable; %second: ptr<Function, {WORD}> = variable
            store %first, %pa; store %second, %pa
            %which = select %odd, %first, %second
            store %which, %pb
            %p = load %first; store %p, 0"
        ),
    );
    assert_eq!([&a[..4], &b[..4]], [[0, 11, 0, 13], [20, 0, 22, 0]]);
}

#[test]
fn pointers_in_a_struct_and_in_an_indexed_array() {
    let (_, [a, b]) = run(
        &format!("struct $Span {{ {WORD}, u32 }}"),
        &format!(
            "%pa = access_chain @a, 0, %id; %pb = access_chain @b, 0, %id
            %table: ptr<Function, array<{WORD}, 2>> = variable
            %both: array<{WORD}, 2> = construct %pa, %pb; store %table, %both
            %slot = access_chain %table, %bit; %p = load %slot
            %span: $Span = construct %p, 1
            %low = ult %id, 2
            %chosen: $Span = if %low {{ exit %span }} else {{ %other = insert 2, %span, 1; exit %other }}
            %q = extract %chosen, 0; %v = extract %chosen, 1; store %q, %v"
        ),
    );
    assert_eq!([&a[..4], &b[..4]], [[1, 11, 2, 13], [20, 1, 22, 2]]);
}

#[test]
fn calls_whose_arguments_are_made_alike_share_a_copy() {
    let (legal, [a, b]) = run(
        &format!(
            "func @bump(%p: {WORD}, %by: u32) {{ %v = load %p; %w = iadd %v, %by; store %p, %w; return }}
            func @twice(%p: {WORD}) {{ call @bump(%p, 100); call @bump(%p, 100); return }}"
        ),
        "%far = iadd %id, 4; %p = access_chain @a, 0, %id; %q = access_chain @a, 0, %far; %r = access_chain @b, 0, %id
        call @twice(%p); call @bump(%q, 1); call @bump(%r, 2)",
    );
    assert_eq!((a, &b[..4]), (vec![210, 211, 212, 213, 15, 16, 17, 18], &[22, 23, 24, 25][..]));
    assert_eq!((count(&legal, "func @bump"), count(&legal, "func @twice")), (2, 1));
}

#[test]
fn part_of_a_local_as_an_argument_still_aliases_the_whole() {
    let (_, [a, _]) = run(
        "func @set(%part: ptr<Function, u32>, %whole: ptr<Function, array<u32, 2>>) -> u32 control DontInline {
          store %part, 9; %first = access_chain %whole, 0; %v = load %first; return %v
        }",
        "%t: ptr<Function, array<u32, 2>> = variable array<u32, 2>(1, 2); %e = access_chain %t, %bit
        %v = call @set(%e, %t); %out = access_chain @a, 0, %id; store %out, %v",
    );
    assert_eq!(a[..4], [9, 1, 9, 1]);
}

#[test]
fn a_function_that_returns_a_pointer_is_inlined() {
    let (legal, [a, b]) = run(
        &format!(
            "func @pick(%c: bool, %i: u32) -> {WORD} {{
              if %c {{ %p = access_chain @a, 0, %i; return %p }}
              %q = access_chain @b, 0, %i; return %q
            }}"
        ),
        "%p = call @pick(%odd, %id); store %p, 0",
    );
    assert_eq!([&a[..4], &b[..4]], [[10, 0, 12, 0], [0, 21, 0, 23]]);
    assert_eq!(count(&legal, "call"), 0);
}

#[test]
fn a_call_with_a_barrier_is_not_put_under_a_branch() {
    let (_, [a, b]) = run(
        &format!(
            "func @publish(%p: {WORD}) {{
              store %p, 0; control_barrier Workgroup, Workgroup, AcquireRelease|UniformMemory; return
            }}"
        ),
        "%block = select %odd, @a, @b; %p = access_chain %block, 0, %id; call @publish(%p)",
    );
    assert_eq!([&a[..4], &b[..4]], [[10, 0, 12, 0], [0, 21, 0, 23]]);
}

#[test]
fn a_private_variable_that_holds_a_pointer() {
    let (_, [a, _]) = run(
        &format!(
            "var @cursor: ptr<Private, {WORD}>\nfunc @put() {{ %p = load @cursor; store %p, 1; return }}"
        ),
        "%p = access_chain @a, 0, %id; store @cursor, %p; call @put()",
    );
    assert_eq!(a[..5], [1, 1, 1, 1, 14]);
}

#[test]
fn variable_pointers_are_left_alone() {
    let mut module = kernel(
        4,
        "",
        &format!("{IS_ODD}; %block = select %odd, @a, @b; %p = access_chain %block, 0, %id; store %p, 0"),
    );
    module.require_capability(spirl::spv::Capability::VariablePointers);
    let before = spirl::text::print(&module);
    Pipeline::parse("legalize-pointers").unwrap().run(&mut module).unwrap();
    assert_eq!(spirl::text::print(&module), before);
    compiled(&module, &Options::new());
}

#[test]
fn a_pointer_may_be_cast_or_null() {
    let (_, [a, _]) = run(
        "",
        &format!(
            "%p = access_chain @a, 0, %id; %q = select %odd, %p, null<{WORD}>; %r: ptr<StorageBuffer, f32> = bitcast %q
            if %odd {{ store %r, 1.0 }}"
        ),
    );
    assert_eq!(a[..4], [10, 1f32.to_bits(), 12, 1f32.to_bits()]);
}

#[test]
fn what_cannot_be_mended_is_explained_at_its_op() {
    let recursive = format!("func @f(%c: bool) -> {WORD} {{ %p = call @f(%c); return %p }}");
    for (items, code, message) in [
        (&*recursive, "%q = call @f(%odd); store %q, 1", "can't be inlined"),
        (
            "",
            "%n: u64 = uconvert %id; %q: ptr<Function, u32> = convert_u_to_ptr %n; store %q, 1",
            "no variable to point into",
        ),
    ] {
        let mut module = kernel(4, items, &format!("{IS_ODD}; %p = access_chain @a, 0, %id; {code}"));
        let error = Pipeline::parse("legalize-pointers").unwrap().run(&mut module).unwrap_err();
        assert!(error.message().contains(message), "{error}");
        assert!(matches!(error.place(), Some(Place::Text { .. })) && error.help().is_some(), "{error}");
    }
}

#[test]
fn inlining_that_doubles_at_each_level_has_a_budget() {
    let mut items = format!("func @f0(%p: {WORD}) -> {WORD} {{ store %p, 1; return %p }}\n");
    for level in 1..40 {
        let inner = level - 1;
        items += &format!(
            "func @f{level}(%p: {WORD}) -> {WORD} {{ %q = call @f{inner}(%p); %r = call @f{inner}(%q); return %r }}\n"
        );
    }
    let module = kernel(1, &items, "%p = access_chain @a, 0, 0; %q = call @f39(%p)");
    assert_eq!(refusal(&module, &Options::new()).kind(), ErrorKind::Limit);
}
