//! What Vulkan asks for an op, where that depends on its types, its storage class or its operands.

use super::Needs;
use spirl_ir::grammar::Class;
use spirl_ir::spv::{Opcode, Scope, StorageClass};
use spirl_ir::{Contents, Context, Module, OpKind, Type, Value};
use spirl_spec::offer;
use spirl_spec::vulkan::Offer;

pub fn of_ops(module: &Module, needs: &mut Needs) {
    let cx = &module.cx;
    for func in module.funcs().iter().map(|&func| &module[func]) {
        for op in func.ops().map(|op| &func[op]) {
            let (Some(opcode), Some(instruction)) = (op.kind.opcode(), op.kind.instruction()) else {
                continue;
            };
            let type_of = |value: Value| func.type_of(cx, value);
            let lane_of = |value: Value| cx.lanes(type_of(value)).0;
            match (instruction.class, opcode, &op.operands[..]) {
                (Class::Atomic, _, &[pointer, .., last]) => {
                    // An untyped pointer has no pointee to ask.
                    let ty = type_of(op.result().unwrap_or(last));
                    of_atomic(cx, op.kind, cx.storage_class(type_of(pointer)), ty, needs);
                }
                (_, Opcode::ReadClockKHR, &[scope]) => match cx.as_u32(scope).map(Scope) {
                    Some(Scope::Device) => needs.add("the device's clock", [offer!("shaderDeviceClock")]),
                    _ => needs.add("a subgroup's clock", [offer!("shaderSubgroupClock")]),
                },
                (Class::NonUniform | Class::Group, _, &[_, value, ref rest @ ..]) => {
                    of_subgroup_op(cx, op.kind, lane_of(value), rest, needs);
                }
                (_, Opcode::FmaKHR, &[factor, ..]) => {
                    let width = cx.width(lane_of(factor)).unwrap_or_default();
                    needs.add(
                        format_args!("OpFmaKHR on f{width}"),
                        Offer::named(&format!("shaderFmaFloat{width}")),
                    );
                }
                (
                    _,
                    Opcode::BitCount
                    | Opcode::BitReverse
                    | Opcode::BitFieldInsert
                    | Opcode::BitFieldSExtract
                    | Opcode::BitFieldUExtract,
                    &[base, ..],
                ) if cx.width(lane_of(base)) != Some(32) => {
                    needs.add("a bit op on integers that don't have 32 bits", [offer!("maintenance9")]);
                }
                _ => {}
            }
        }
    }
}

fn of_atomic(cx: &Context, kind: OpKind, storage: Option<StorageClass>, ty: Type, needs: &mut Needs) {
    let number = match ty {
        Type::U64 | Type::I64 => "Int64",
        Type::F16 => "Float16",
        Type::F32 => "Float32",
        Type::F64 => "Float64",
        // Vectors have a capability of their own.
        _ => return,
    };
    let (place, shown) = match storage {
        Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => {
            ("Shared", "workgroup memory")
        }
        Some(StorageClass::Image) => ("Image", "an image"),
        _ => ("Buffer", "a buffer"),
    };
    let family = match kind {
        OpKind::AtomicFAddEXT => "AtomicAdd",
        OpKind::AtomicFMinEXT | OpKind::AtomicFMaxEXT => "AtomicMinMax",
        _ => "Atomics",
    };
    needs.add_new(
        format_args!("`{}` on {} in {shown}", kind.name(), cx.type_name(ty)),
        Offer::named(&format!("shader{place}{number}{family}")).into_iter(),
    );
}

/// `rest` is the operands after the scope and the value.
fn of_subgroup_op(cx: &Context, kind: OpKind, lane: Type, rest: &[Value], needs: &mut Needs) {
    if cx.holds(lane, Contents::NARROW) || matches!(lane, Type::U64 | Type::I64) {
        needs.add(
            "a subgroup op on narrow numbers or 64-bit integers",
            [offer!("shaderSubgroupExtendedTypes")],
        );
    }
    match (kind, rest) {
        (OpKind::GroupNonUniformBroadcast | OpKind::GroupNonUniformQuadBroadcast, [id])
            if !id.is_global() =>
        {
            needs.add("a broadcast from a lane that is not constant", [offer!("subgroupBroadcastDynamicId")]);
        }
        (OpKind::GroupNonUniformRotateKHR, [_, _cluster_size]) => {
            needs.add("a rotation in clusters", [offer!("shaderSubgroupRotateClustered")]);
        }
        _ => {}
    }
}
