//! Each report, beside the nearest kernel that must not raise it.

use crate::*;
use spirl_ir::Place;
use spirl_run::{Fault, Report};

const TILE: &str = "var @tile: ptr<Workgroup, array<u32, 16>>";

fn reports(groups: u32, items: &str, body: &str) -> Vec<Report> {
    let interpreter = Interpreter::new().subgroup_size(8).sanitize(true).step_budget(100_000);
    let output = Device::from(interpreter).run(&kernel(16, items, body), &zeros(groups, 32)).unwrap();
    output.reports().to_vec()
}

/// Runs `body` with `wrong` for its `?`, which gives one report, and with each of `right`, which gives none.
#[track_caller]
fn only_with(groups: u32, items: &str, body: &str, wrong: &str, right: &[&str], fault: Fault) -> Report {
    for right in right {
        let found = reports(groups, items, &body.replace('?', right));
        assert!(found.is_empty(), "with {right}: {}", found[0]);
    }
    let mut found = reports(groups, items, &body.replace('?', wrong));
    assert_eq!(found.iter().map(Report::fault).collect::<Vec<_>>(), [fault], "{found:#?}");
    found.remove(0)
}

fn message(report: &Report) -> String {
    spirl_ir::Error::from(report.clone()).message().to_owned()
}

#[test]
fn an_access_past_a_buffer() {
    let body = "%at = iadd %i, ?\n%p = access_chain @data, 0, %at\nstore %p, 1\nreturn";
    let report = only_with(2, "", body, "1", &["0"], Fault::OutOfBounds);
    assert_eq!(
        message(&report),
        "out of bounds: a write of 4 bytes at byte 128 of buffer `data`, which has 128"
    );
    let occurrence = report.occurrence();
    assert_eq!(
        (occurrence.op, occurrence.workgroup, occurrence.invocation),
        ("store", [1, 0, 0], [15, 0, 0])
    );
    assert!(matches!(occurrence.place, Some(Place::Text { line: 13, .. })), "{report}");
}

#[test]
fn an_index_past_its_array_though_inside_the_variable() {
    let body = "
        %grid: ptr<Function, array<array<u32, 4>, 4>> = variable null<array<array<u32, 4>, 4>>
        %at = umod %i, ?
        %unused = access_chain %grid, %i, 0
        %p = access_chain %grid, 1, %at
        %x = load %p
        return";
    let report = only_with(1, "", body, "5", &["4"], Fault::OutOfBounds);
    assert_eq!(message(&report), "out of bounds: a read at index 4 of an array of 4 in `grid`");
    let body = "%at = umod %i, ?\n%x = extract_dynamic %ids, %at\nreturn";
    only_with(1, "", body, "4", &["3"], Fault::OutOfBounds);
}

#[test]
fn a_read_of_what_was_never_written() {
    let body = "
        %sum: ptr<Function, u32> = variable
        %some = ult %i, ?
        if %some { store %sum, 0 }
        %x = load %sum
        %y = iadd %x, 1
        store %own, %y
        return";
    let report = only_with(1, "", body, "5", &["16"], Fault::Uninitialized);
    assert_eq!(message(&report), "a read of byte 0 of `sum`, which was never written");
    assert_eq!((report.occurrence().op, report.occurrence().invocation), ("load", [5, 0, 0]));
    assert_eq!(report.other().unwrap().op, "store");
}

#[test]
fn workgroup_memory_is_unwritten_in_each_workgroup() {
    let body = "
        %l = umod %i, 16
        %p = access_chain @tile, %l
        %writes = ult %i, ?
        if %writes { store %p, 1 }
        %x = load %p
        %zero = ieq %x, 0
        if %zero { return }
        return";
    assert_eq!(
        only_with(2, TILE, body, "16", &["32"], Fault::Uninitialized).occurrence().workgroup,
        [1, 0, 0]
    );
}

#[test]
fn an_undefined_number_may_be_copied_beside_defined_ones() {
    let body = "
        %pair: ptr<Function, vec2<u32>> = variable
        %blank = load %pair
        %half = insert_dynamic %blank, %i, 0
        %twice = iadd %half, %half
        %x = extract %twice, ?
        store %own, %x
        return";
    only_with(1, "", body, "1", &["0"], Fault::Uninitialized);
    only_with(
        1,
        "",
        "%x = select ?, undef<u32>, %i\nstore %own, %x\nreturn",
        "true",
        &["false"],
        Fault::Uninitialized,
    );
}

const EXCHANGE: &str = "
    %mine = access_chain @tile, %i
    store %mine, %i ACCESS
    ?
    %k = bitwise_xor %i, PARTNER
    %theirs = access_chain @tile, %k
    %x = load %theirs ACCESS
    store %own, %x
    return";

#[test]
fn a_race_in_workgroup_memory() {
    let body = |partner| EXCHANGE.replace("ACCESS", "").replace("PARTNER", partner);
    let (wide, narrow) = ("control_barrier 2, 2, 264", "control_barrier 3, 3, 264");
    let report = only_with(1, TILE, &body("1"), "", &[wide, narrow], Fault::DataRace);
    let (read, write) = (report.occurrence(), report.other().unwrap());
    assert_eq!((read.op, read.invocation, write.op, write.invocation), ("load", [0; 3], "store", [1, 0, 0]));
    assert!(read.place.is_some() && write.place.is_some() && read.place != write.place);
    only_with(1, TILE, &body("8"), narrow, &[wide], Fault::DataRace);
    only_with(
        1,
        TILE,
        &body("8"),
        "memory_barrier 2, 264",
        &["memory_barrier 2, 264\ncontrol_barrier 2, 2, 0"],
        Fault::DataRace,
    );
}

#[test]
fn a_write_races_with_any_earlier_read() {
    let body = "
        %first = access_chain @data, 0, 0
        %x = load %first
        ?
        %last = ieq %i, 15
        if %last { store %first, 1 }
        return";
    let report =
        only_with(1, "", body, "control_barrier 3, 3, 72", &["control_barrier 2, 2, 264"], Fault::DataRace);
    assert_eq!(report.other().unwrap().op, "load");
}

#[test]
fn a_barrier_orders_only_the_memory_that_it_names() {
    let body = "
        store %own, 1
        control_barrier 2, 2, ?
        %k = isub 15, %i
        %p = access_chain @data, 0, %k
        %x = load %p
        return";
    only_with(1, "", body, "264", &["72"], Fault::DataRace);
}

#[test]
fn the_vulkan_memory_model_orders_only_accesses_that_are_not_private() {
    let body =
        EXCHANGE.replace('?', "control_barrier 2, 2, 24840").replace("PARTNER", "1").replace("ACCESS", "?");
    let report = only_with(
        1,
        &format!("model Logical, Vulkan\n{TILE}"),
        &body,
        "",
        &[", NonPrivatePointer"],
        Fault::DataRace,
    );
    assert!(report.to_string().contains("NonPrivatePointer"), "{report}");
}

#[test]
fn a_race_between_workgroups() {
    let body = "%l = umod %i, 16\n%p = access_chain @data, 0, %l\ncontrol_barrier 2, 1, 72\n?\nreturn";
    let report = only_with(
        2,
        "",
        body,
        "store %p, 1",
        &["%x = atomic_iadd %p, 1, 0, 1", "%x = load %p"],
        Fault::DataRace,
    );
    assert_eq!((report.occurrence().workgroup, report.other().unwrap().workgroup), ([1, 0, 0], [0; 3]));
}

#[test]
fn a_release_and_an_acquire_order_workgroups() {
    let body = "
        %value = access_chain @data, 0, 0
        %flag = access_chain @data, 0, 1
        %sends = ieq %i, 3
        if %sends {
          store %value, 7
          atomic_store %flag, 1, RELEASE, 1
        }
        %receives = ieq %i, 20
        if %receives {
          %ready = atomic_load %flag, 1, ACQUIRE
          %x = load %value
        }
        return";
    only_with(2, "", &body.replace("RELEASE", "?").replace("ACQUIRE", "66"), "0", &["68"], Fault::DataRace);
    only_with(2, "", &body.replace("RELEASE", "68").replace("ACQUIRE", "?"), "0", &["66"], Fault::DataRace);
}

#[test]
fn a_barrier_that_some_miss() {
    let body = "%leaves = uge %i, ?\nif %leaves { return }\ncontrol_barrier 2, 2, 264\nreturn";
    let report = only_with(2, "", body, "20", &["16", "32"], Fault::Divergence);
    assert_eq!(message(&report), "a barrier is reached by 4 of 16 invocations, and not by (4, 0, 0)");
}

#[test]
fn a_division_by_zero() {
    let body = "%d = isub %i, 9\n%safe = ine %i, ?\nif %safe {\n%x = umod 5, %d\n}\nreturn";
    let report = only_with(1, "", body, "8", &["9"], Fault::DivisionByZero);
    assert_eq!((report.occurrence().op, report.occurrence().invocation), ("umod", [9, 0, 0]));
    only_with(
        1,
        "",
        "%x = sdiv ?, -1i32\nreturn",
        "-2147483648i32",
        &["-2147483647i32"],
        Fault::DivisionByZero,
    );
}

#[test]
fn a_shift_by_too_much() {
    let body = "%by = iadd %i, 17\n%x = shl 1, %by\n%fits = ult %by, ?\n%r = select %fits, %x, 0\nstore %own, %r\nreturn";
    let report = only_with(1, "", body, "33", &["32"], Fault::OversizedShift);
    assert_eq!(message(&report), "a shift by 32, which is not less than the width of its type");
}

#[test]
fn one_operand_may_decide_whatever_the_other_is() {
    let start =
        "%by = iadd %i, 17\n%x = shl 1, %by\n%set = ine %x, 0\n%fits = ult %by, ?\n%over = logical_not %fits";
    for rest in [
        "%c = logical_and %fits, %set\n%r = select %c, 1, 2",
        "%c = logical_or %set, %over\n%r = select %c, 1, 2",
        "%v: vec2<bool> = construct %set, %fits\n%c = all %v\n%r = select %c, 1, 2",
        "%v: vec2<bool> = construct %set, %over\n%c = any %v\n%r = select %c, 1, 2",
        "%mask = select %fits, 255, 0\n%r = bitwise_and %x, %mask",
        "%factor = select %fits, 1, 0\n%r = imul %factor, %x",
    ] {
        only_with(
            1,
            "",
            &format!("{start}\n{rest}\nstore %own, %r\nreturn"),
            "33",
            &["32"],
            Fault::OversizedShift,
        );
    }
    // The machine keeps zeros for what is undefined, and those decide nothing.
    let body = "%r = bitwise_and undef<u32>, ?\nstore %own, %r\nreturn";
    only_with(1, "", body, "undef<u32>", &["0"], Fault::Uninitialized);
}

#[test]
fn a_question_that_a_ballot_cannot_answer() {
    for op in ["subgroup_ballot_find_lsb", "subgroup_ballot_find_msb"] {
        let body = format!("%r: u32 = {op} 3, vec4<u32>(?, 0, 0, 0)\nstore %own, %r\nreturn");
        only_with(1, "", &body, "256", &["128"], Fault::UndefinedResult);
    }
    let body = "%c = subgroup_ballot_bit_extract 3, vec4<u32>(1, 0, 0, 0), ?\nif %c { return }\nreturn";
    only_with(1, "", body, "8", &["7"], Fault::UndefinedResult);
}

#[test]
fn a_cluster_larger_than_the_subgroup_is_a_fault_only_if_it_runs() {
    let body =
        "%some = ult %i, ?\nif %some {\n%x = subgroup_iadd Subgroup, ClusteredReduce, %i, 16\n}\nreturn";
    let report = only_with(1, "", body, "1", &["0"], Fault::UndefinedResult);
    assert_eq!(message(&report), "clusters of 16 are not defined in subgroups of 8");
}

#[test]
fn a_pointer_that_is_moved_before_its_buffer() {
    let body = "
        %first: ptr<StorageBuffer, u32, stride 4> = access_chain @data, 0, 1
        %p = ptr_access_chain %first, ?
        %x = load %p
        return";
    let report =
        only_with(1, "capability VariablePointersStorageBuffer", body, "-2", &["-1"], Fault::OutOfBounds);
    assert_eq!(
        message(&report),
        "out of bounds: a read of 4 bytes at byte -4 of buffer `data`, which has 128"
    );
}

#[test]
fn other_undefined_results() {
    only_with(1, "", "%x: u32 = convert_f_to_u ?\nreturn", "-1.0", &["-0.5"], Fault::UndefinedResult);
    let body = "%some = ine %i, ?\nif %some {\n%x = subgroup_shuffle 3, %i, 2\nstore %own, %x\n}\nreturn";
    only_with(1, "", body, "2", &["3"], Fault::UndefinedResult);
}

#[test]
fn a_run_that_cannot_go_on() {
    let endless = "
        loop ^l (%n = 0) {
          %done = uge %n, %i
          if %done { exit ^l }
          %m = iadd %n, ?
          continue %m
        }
        return";
    let report = only_with(1, "", endless, "0", &["1"], Fault::StepBudget);
    assert_eq!((report.occurrence().op, report.occurrence().invocation), ("loop", [1, 0, 0]));
    only_with(
        1,
        "",
        "%never = ieq %i, ?\nif %never { unreachable }\nreturn",
        "3",
        &["99"],
        Fault::Unreachable,
    );

    let plain = Device::from(Interpreter::new().step_budget(1000));
    let error = plain.run(&kernel(2, "", &endless.replace('?', "0")), &zeros(1, 2)).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Limit, "a workgroup has run more than 1000 ops"));
}

#[test]
fn an_op_without_operands_is_watched_too() {
    let seven = spirl::ops::CustomOp::new("my.seven", &["() -> u32"]).unwrap();
    let seven = seven.eval(|lanes| lanes.map(|[]| 7u64));
    let b = spirl::builder::Builder::new(spirl_ir::Env::VULKAN_1_1);
    b.function("f", [], spirl_ir::Type::U32, |[]| b.custom(&seven, ()));
    let result = Interpreter::new().sanitize(true).call(&b.finish().unwrap(), "f", &[]);
    assert_eq!(result.unwrap(), [7.into()]);
}
