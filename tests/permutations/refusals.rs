//! Signatures just outside each overload are refused.
//!
//! A permutation is changed in one place. Changes that no overload can allow must be refused outright;
//! for the others, which an overload may well accept, `spirv-val` must agree with whatever is accepted.

use crate::{ALL, batches, test_each};
use spirl::ir::{At, Context, EntryPoint, Function, OpData, OpKind, TypeKind};
use spirl::ops::{Permutation, Stages, check_call};
use spirl::spv::{AddressingModel, Capability, ExecutionModel, MemoryModel};
use spirl::{Env, Module, Type, Value};

/// A permutation's types, with the result's last.
fn types(cx: &mut Context, permutation: &Permutation) -> Vec<Type> {
    let signature = permutation.signature(cx);
    signature.parameters.iter().map(|parameter| parameter.ty).chain([signature.result]).collect()
}

/// The operands of a call with these types, if the table accepts it.
fn accepted(
    func: &Function,
    cx: &mut Context,
    permutation: &Permutation,
    types: &[Type],
) -> Option<Vec<Value>> {
    let (&result, params) = types.split_last()?;
    let parameters = permutation.signature(cx).parameters;
    let operand = |(index, &ty): (usize, &Type)| match parameters.get(index).and_then(|it| it.test_value) {
        Some(value) if cx.width(ty).is_some() => cx.scalar(ty, value as u64),
        _ => cx.null(ty),
    };
    let operands: Vec<_> = params.iter().enumerate().map(operand).collect();
    let result = Some(result).filter(|&ty| ty != Type::VOID);
    check_call(cx, func, permutation.kind()?, &operands, permutation.literals(), result)
        .ok()
        .map(|()| operands)
}

#[test]
fn wrong_counts_and_alien_types_are_refused() {
    test_each(&batches(ALL.iter(), 1000, |_| ()), |batch| {
        let mut module = Module::new(Env::SPV_1_6);
        let func = module.add_function(&[], Type::VOID);
        let (func, cx) = module.edit(func);
        let (alien, mut complaints) = (cx.intern_type(TypeKind::Sampler), Vec::new());
        for permutation in batch {
            let right = types(cx, permutation);
            assert!(accepted(func, cx, permutation, &right).is_some(), "{permutation} is refused");
            let (last, kind) = (right.len() - 1, permutation.kind().unwrap());
            let mut wrong: Vec<Vec<Type>> = vec![[&right[..last], &[Type::BOOL], &right[last..]].concat()];
            // Without its stride, a cooperative load or store is another overload.
            let has_stride =
                matches!(kind, OpKind::CooperativeMatrixLoadKHR | OpKind::CooperativeMatrixStoreKHR);
            let has_cluster = kind == OpKind::GroupNonUniformRotateKHR && last == 4;
            if last > 0 && !has_stride && !has_cluster {
                wrong.push([&right[..last - 1], &right[last..]].concat());
            }
            wrong.extend((0..=last).map(|index| [&right[..index], &[alien], &right[index + 1..]].concat()));
            wrong.extend((right[last] != Type::VOID).then(|| [&right[..last], &[Type::VOID]].concat()));
            for types in wrong {
                if accepted(func, cx, permutation, &types).is_some() {
                    let names: Vec<_> = types.iter().map(|&ty| cx.type_name(ty)).collect();
                    complaints.push(format!("{permutation} is accepted as {names:?}"));
                }
            }
        }
        complaints
    });
}

/// The types that differ from a scalar or vector in one respect: sign, width, family or length.
fn neighbours(cx: &mut Context, ty: Type) -> Vec<Type> {
    let (element, count) = cx.lanes(ty);
    let scalars = match *cx.type_kind(element) {
        TypeKind::Int { width, signed } => {
            let other_sign = cx.intern_type(TypeKind::Int { width, signed: !signed });
            vec![other_sign, if width == 32 { Type::U64 } else { Type::U32 }, Type::F32]
        }
        TypeKind::Float { width } => vec![if width == 32 { Type::F64 } else { Type::F32 }, Type::U32],
        TypeKind::Bool => vec![Type::U32],
        _ => return Vec::new(),
    };
    let changed = scalars.into_iter().map(|scalar| (scalar, count)).chain([(element, count % 4 + 1)]);
    changed.map(|(scalar, count)| cx.vector_type(scalar, count)).collect()
}

#[test]
fn neighbouring_signatures_are_refused_or_valid() {
    let is_plain = |permutation: &&Permutation| {
        let is_resource =
            ["ptr<", "image", "coop<"].iter().any(|word| permutation.description().contains(word));
        !is_resource && !permutation.kind().unwrap().is_terminator()
    };
    let is_kernel = |permutation: &Permutation| !permutation.stages().intersects(Stages::SHADERS);
    test_each(&batches(ALL.iter().filter(is_plain), 2000, is_kernel), |batch| {
        let (mut module, is_kernel) = (Module::new(Env::SPV_1_6), is_kernel(batch[0]));
        let id = module.add_function(&[], Type::VOID);
        let model = if is_kernel { ExecutionModel::Kernel } else { ExecutionModel::Vertex };
        // No entry point reaches the ops, so any stage's will do.
        let start = module.add_function(&[], Type::VOID);
        module.entry_points.push(EntryPoint {
            name: "main".into(),
            model,
            func: start,
            interface: Vec::new(),
        });
        module.require_capability(Capability::Linkage);
        if is_kernel {
            module.set_addressing(AddressingModel::Physical64);
            module.set_memory_model(MemoryModel::OpenCL);
        }
        let (func, cx) = module.edit(id);
        let (end, mut refused) = (At::End(func.entry()), 0);
        for permutation in batch {
            let right = types(cx, permutation);
            for index in 0..right.len() {
                for neighbour in neighbours(cx, right[index]) {
                    let types = [&right[..index], &[neighbour], &right[index + 1..]].concat();
                    let is_signed =
                        matches!(cx.type_kind(cx.lanes(neighbour).0), TypeKind::Int { signed: true, .. });
                    match accepted(func, cx, permutation, &types) {
                        None => refused += 1,
                        Some(_) if is_kernel && is_signed => {}
                        Some(operands) => {
                            let data = OpData::new(permutation.kind().unwrap(), &operands);
                            let op = func
                                .insert(end, data.with_literals(cx.intern_literals(permutation.literals())));
                            types.last().filter(|&&ty| ty != Type::VOID).map(|&ty| func.add_result(op, ty));
                        }
                    }
                }
            }
        }
        for id in [id, start] {
            let at = At::End(module[id].entry());
            module[id].insert(at, OpData::new(OpKind::Return, &[]));
        }
        assert!(refused > batch.len());
        let emulated =
            spirl::pass::Pipeline::parse("emulate-bit-widths").and_then(|pass| pass.run(&mut module));
        let words = emulated.and_then(|()| spirl::pass::emit(&module)).map_err(|error| error.to_string());
        words
            .and_then(|words| spirl_testkit::verdict(&words, "spv1.6").unwrap_or(Ok(())))
            .err()
            .into_iter()
            .collect()
    });
}
