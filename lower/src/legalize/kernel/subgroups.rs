//! Fits subgroup ops to OpenCL's `cl_khr_subgroup_*` extensions, which take scalars and move no booleans.

use crate::support::{Synth, expand_where};
use spirl_ir::spv::Version;
use spirl_ir::{Env, Error, ErrorKind, KindSet, Module, OpData, OpKind, Type, Value};

/// The ops came with SPIR-V 1.3.
pub fn has_subgroups(module: &Module) -> bool {
    module.version() >= Version::V1_3
}

pub fn way_to_subgroups() -> String {
    format!("compile for {}", Env::OPENCL_3_0_SPV_1_3)
}

pub fn lower_subgroups(module: &mut Module) -> Result<(), Error> {
    let (env, has_them) = (module.env, has_subgroups(module));
    expand_where(
        module,
        &KindSet::ALL,
        |_, _, op| op.kind.is_collective(),
        |s, op| match op.kind {
            _ if !has_them => Err(s
                .error(ErrorKind::Unsupported, &format!("{env} has no subgroup ops"))
                .with_help(way_to_subgroups())),
            OpKind::GroupNonUniformQuadBroadcast | OpKind::GroupNonUniformQuadSwap => {
                s.refuse("OpenCL has no quads")
            }
            kind if !kind.has_row() => s.refuse("OpenCL has no such op"),
            kind if kind.operand_names().get(1) == Some(&"value") => Ok(by_lanes(s, op)),
            _ => Ok(None),
        },
    )
    .map(drop)
}

fn by_lanes(s: &Synth, op: &OpData) -> Option<Value> {
    let (value, compares) = (op.named("value")?, op.kind == OpKind::GroupNonUniformAllEqual);
    let (lane, count) = s.lanes(s.ty(value));
    let widens = lane == Type::BOOL && op.kind.combiner().is_none();
    let literals = s.literals(op);
    let one = |value| {
        let mut operands = op.operands.clone();
        operands[1] = if widens { s.select(value, s.int(Type::U32, 1), s.int(Type::U32, 0)) } else { value };
        let ty = if compares { Type::BOOL } else { s.ty(operands[1]) };
        let result = s.op_with(op.kind, ty, &operands, &literals);
        if widens && !compares { s.compare(OpKind::INotEqual, result, s.int(ty, 0)) } else { result }
    };
    if count == 1 {
        return widens.then(|| one(value));
    }
    let lanes: Vec<Value> = s.parts(value).into_iter().map(one).collect();
    Some(if compares { s.reduce(OpKind::LogicalAnd, lanes) } else { s.construct(s.result_type(), &lanes) })
}
