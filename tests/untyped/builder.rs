//! The builder's calls, on the data structures that they are for.

use super::{ENV, compiled, devices, refusal, versions};
use spirl::builder::{Access, Builder, Layout, Slot};
use spirl::run::Launch;
use spirl::spv::{CooperativeMatrixLayout, CooperativeMatrixUse, StorageClass};
use spirl::{Level, Module, Target, Type, Value};

fn shader(body: impl FnOnce(&Builder, Value)) -> Module {
    let b = Builder::new(ENV);
    let data = b.buffer("data", Type::U32, Access::ReadWrite);
    b.compute("main", 4, || body(&b, data));
    b.finish().unwrap()
}

#[track_caller]
fn turns(module: &Module, before: &[u32], after: &[u32]) {
    for kernel in versions(module) {
        for device in devices() {
            let output = device.run(&kernel, &Launch::new([1, 1, 1]).buffer("data", before)).unwrap();
            assert_eq!(output.read::<u32>("data").unwrap(), after, "on {device}");
        }
    }
}

#[test]
fn a_local_that_is_only_reinterpreted_stays_in_registers() {
    let module = shader(|b, data| {
        let (id, pair) = (b.global_id(0), b.var_of(b.array(Type::U32, 2)));
        b.store(b.cast(pair, b.vector(Type::F32, 2)), b.vec((b.convert(b.get(data, id), Type::F32), 2.0)));
        b.set(data, id, b.xor(b.get(pair, 0), b.get(pair, 1)));
    });
    turns(&module, &[0, 1, 2, 3], &[0f32, 1.0, 2.0, 3.0].map(|x| x.to_bits() ^ 2f32.to_bits()));
    let words = compiled(&module, Target::new(ENV), Level::Speed);
    let printed = spirl::text::print(&spirl::read(&words).unwrap());
    assert!(!printed.contains("Function") && !printed.contains("Aliased"), "{printed}");
}

#[test]
fn a_list_is_walked_to_its_null() {
    let module = shader(|b, data| {
        let link = b.pointer(StorageClass::Function, Type::U32);
        let node = b.structure("Node", [("value", Type::U32), ("next", link)]);
        let (id, nodes, head, sum) =
            (b.global_id(0), b.var_of(b.array(node, 4)), b.var(b.zero(link)), b.var(0u32));
        b.for_range(0, b.get(data, id), |index| {
            b.set(nodes, index, b.construct(node, (b.add(index, 1), b.load(head))));
            b.store(head, b.cast(b.at(nodes, index), Type::U32));
        });
        b.while_loop(
            || b.not(b.is_null(b.load(head))),
            || {
                let now = b.cast(b.load(head), node);
                b.store(sum, b.add(b.mul(b.load(sum), 10), b.get(now, "value")));
                b.store(head, b.get(now, "next"));
            },
        );
        b.set(data, id, b.load(sum));
    });
    turns(&module, &[0, 1, 4, 2], &[0, 1, 4321, 21]);
}

#[test]
fn neighbours_write_the_bytes_of_one_word() {
    let module = shader(|b, data| {
        let (id, word) = (b.global_id(0), b.workgroup("word", Type::U32));
        b.fill_bytes(b.offset_bytes(word, id), b.get(data, id), 1);
        b.barrier();
        b.set(data, id, b.load(word));
    });
    turns(&module, &[0x101, 2, 3, 4], &[0x0403_0201; 4]);
}

#[test]
fn a_generic_pointer_crosses_a_call_and_has_a_distance() {
    let b = Builder::new(ENV);
    let data = b.buffer("data", Type::U32, Access::ReadWrite);
    let last = b.function("last", [b.pointer(StorageClass::Generic, Type::U32)], Type::U32, |[start]| {
        let end = b.offset(start, 2);
        b.add(b.load(b.offset(end, -1)), b.convert(b.offset_from(end, start), Type::U32))
    });
    b.compute("main", 4, || {
        let (id, own) = (b.global_id(0), b.var(b.construct(b.array(Type::U32, 2), (10, 20))));
        let start = b.select(b.lt(id, 2), b.generic(b.at(own, 0)), b.generic(b.at(data, 4)));
        b.set(data, id, b.call(last, start));
    });
    turns(&b.finish().unwrap(), &[0, 0, 0, 0, 30, 40], &[22, 22, 42, 42, 30, 40]);
}

#[test]
fn a_pointer_from_a_buffer_is_refused_at_its_access() {
    let error = refusal(shader(|b, data| {
        let slot = b.cast(data, b.pointer(StorageClass::Function, Type::U32));
        b.set_location("list.c", 7, 3);
        b.store(b.load(slot), 1);
    }));
    assert!(error.to_string().contains("list.c:7") && error.message().contains("no variable"), "{error}");
}

#[test]
fn a_step_whose_stride_is_in_doubt_is_refused() {
    let error = refusal(shader(|b, data| {
        let points =
            b.buffer(Slot::new("points").layout(Layout::Scalar), b.vector(Type::U32, 3), Access::Read);
        let chosen = b.select(b.lt(b.global_id(0), 2), b.at(points, 0), b.at(points, 2));
        b.set(data, 0, b.load(b.cast(b.offset(chosen, 1), Type::U32)));
    }));
    assert!(error.message().contains("stride"), "{error}");
}

#[test]
fn the_elements_of_a_cooperative_matrix_can_be_changed() {
    let module = shader(|b, data| {
        let ty = b.cooperative_matrix(Type::U32, 8, 8, CooperativeMatrixUse::MatrixAccumulatorKHR);
        let (first, order) = (b.at(data, 0), CooperativeMatrixLayout::RowMajorKHR);
        let matrix = b.var(b.cooperative_load(ty, first, order, 8));
        b.for_range(0, b.cooperative_length(ty), |index| b.store(b.cooperative_element(matrix, index), 7));
        b.cooperative_store(first, b.load(matrix), order, 8);
    });
    let words = compiled(&module, Target::new(ENV), Level::Speed);
    spirl_testkit::validate(&words, ENV.name());
    let printed = spirl::text::print(&spirl::read(&words).unwrap());
    assert!(printed.contains("length") && printed.contains("ptr<Function, u32>"), "{printed}");
}

#[test]
fn a_step_from_one_member_reaches_the_next() {
    let module = shader(|b, data| {
        let (id, pair) = (b.global_id(0), b.structure("Pair", [("first", Type::U32), ("second", Type::U32)]));
        let pair = b.var(b.construct(pair, (10, 20)));
        b.store(b.offset(b.at(pair, "first"), b.get(data, id)), 7);
        b.set(data, id, b.add(b.get(pair, "first"), b.get(pair, "second")));
    });
    turns(&module, &[0, 1, 1, 0], &[27, 17, 17, 27]);
}

#[test]
fn a_function_that_only_casts_a_buffer_is_not_inlined() {
    let b = Builder::new(ENV);
    let data = b.buffer("data", Type::U32, Access::ReadWrite);
    let word_at =
        b.function("word_at", [Type::U32], Type::U32, |[at]| b.load(b.offset_bytes(b.at(data, 0), at)));
    b.compute("main", 1, || b.set(data, 0, b.xor(b.call(word_at, 1), b.call(word_at, 4))));
    let module = b.finish().unwrap();
    turns(&module, &[0x0403_0201, 0x0807_0605], &[0x0504_0302 ^ 0x0807_0605, 0x0807_0605]);
    assert_eq!(spirl::read(&compiled(&module, Target::new(ENV), Level::None)).unwrap().funcs().len(), 2);
}
