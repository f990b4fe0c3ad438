//! What an op needs because of its operands.

use super::Usage;
use super::resources::of_storage_image;
use crate::emitter::needs::Needs;
use spirl_ir::grammar::OperandKind;
use spirl_ir::marks::Marks;
use spirl_ir::spv::{Capability, Dim, FPEncoding, GroupOperation, ImageFormat, MemoryModel, Opcode, Scope};
use spirl_ir::{Function, KindSet, OpData, OpKind, Role, Type, TypeKind};

const TEXEL_ACCESSES: KindSet =
    KindSet::of(&[OpKind::ImageRead, OpKind::ImageSparseRead, OpKind::ImageWrite]);
const INTEGER_DOTS: KindSet = KindSet::of(&[
    OpKind::SDot,
    OpKind::UDot,
    OpKind::SUDot,
    OpKind::SDotAccSat,
    OpKind::UDotAccSat,
    OpKind::SUDotAccSat,
]);
const ALWAYS_SUSPECT: KindSet =
    KindSet::with_role(Role::ATOMIC.or(Role::GROUP)).or(TEXEL_ACCESSES).or(INTEGER_DOTS);

impl Usage<'_> {
    pub fn of_ops(&mut self, needs: &Needs, has_descriptor_arrays: bool) {
        let (module, mut suspects) = (self.module, ALWAYS_SUSPECT);
        if has_descriptor_arrays && !self.is_read {
            suspects = suspects.or(const { KindSet::with_role(Role::CHAIN) });
        }
        if needs.has(Capability::BFloat16TypeKHR) {
            suspects.insert(OpKind::Dot);
        }
        let has_scopes = module.memory_model() == MemoryModel::Vulkan
            && !needs.has(Capability::VulkanMemoryModelDeviceScope);
        if has_scopes {
            const ORDERED: KindSet = KindSet::with_role(Role::ACCESS.or(Role::BARRIER));
            suspects = suspects.or(ORDERED).or(KindSet::WITHOUT_ROWS);
        }
        for func in
            module.funcs().iter().map(|&func| &module[func]).filter(|it| it.kinds().intersects(&suspects))
        {
            for (_, op) in func.ops_of(|kind| suspects.contains(kind)) {
                self.of_op(func, op);
                if has_scopes {
                    self.of_memory_scope(op);
                }
            }
        }
    }

    fn of_op(&mut self, func: &Function, op: &OpData) {
        let (Some(opcode), Some(&first)) = (op.kind.opcode(), op.operands.first()) else { return };
        let (cx, first_type) = (self.cx, func.type_of(self.cx, first));
        match op.kind {
            kind if kind.is(Role::CHAIN) => self.of_index(func, op),
            kind if kind.is(Role::ATOMIC) => {
                let value = op.result().or(op.operands.last().copied()).unwrap_or(first);
                self.of_atomic(opcode, func.type_of(cx, value));
            }
            // The grammar lets any of several capabilities stand for the instruction and for its operation.
            kind if kind.is(Role::GROUP)
                && kind.combiner().is_some()
                && cx.literals(op.literals()).first() <= Some(&GroupOperation::ExclusiveScan.0) =>
            {
                self.demand(Capability::GroupNonUniformArithmetic);
            }
            OpKind::Dot if cx.float_encoding(cx.lanes(first_type).0) == Some(FPEncoding::BFloat16KHR) => {
                self.demand(Capability::BFloat16DotProductKHR);
            }
            kind if INTEGER_DOTS.contains(kind) => match cx.lanes(first_type) {
                (_, 1) => self.demand(Capability::DotProductInput4x8BitPacked),
                (Type::U8 | Type::I8, 4)
                    if !self.module.capabilities().contains(&Capability::DotProductInputAll) =>
                {
                    self.demand(Capability::DotProductInput4x8Bit)
                }
                _ => self.demand(Capability::DotProductInputAll),
            },
            kind if TEXEL_ACCESSES.contains(kind) && !self.module.is_kernel() => {
                let TypeKind::Image(image) = cx.type_kind(first_type) else { return };
                of_storage_image(image).filter(|_| image.sampled == 2).for_each(|it| self.demand(it));
                if image.format == ImageFormat::Unknown && image.dim != Dim::SubpassData {
                    self.demand_in_vulkan(match kind {
                        OpKind::ImageWrite => Capability::StorageImageWriteWithoutFormat,
                        _ => Capability::StorageImageReadWithoutFormat,
                    });
                }
            }
            _ => {}
        }
    }

    fn of_index(&mut self, func: &Function, op: &OpData) {
        let Some((index, [dynamic, non_uniform])) = op.descriptor_choice(self.cx) else { return };
        self.imply(dynamic);
        if op.result().into_iter().chain([index]).any(|it| Marks::of(func, self.cx, it).bind_uses(self.cx)) {
            self.imply(non_uniform);
        }
    }

    fn of_atomic(&mut self, opcode: Opcode, ty: Type) {
        let [half, single, double] = match opcode {
            Opcode::AtomicFAddEXT => [
                Capability::AtomicFloat16AddEXT,
                Capability::AtomicFloat32AddEXT,
                Capability::AtomicFloat64AddEXT,
            ],
            Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => [
                Capability::AtomicFloat16MinMaxEXT,
                Capability::AtomicFloat32MinMaxEXT,
                Capability::AtomicFloat64MinMaxEXT,
            ],
            _ if matches!(ty, Type::U64 | Type::I64) => return self.demand(Capability::Int64Atomics),
            _ if self.cx.lanes(ty).1 == 1 => return,
            _ => [Capability::AtomicFloat16VectorNV; 3],
        };
        self.demand(match ty {
            Type::F16 => half,
            Type::F32 => single,
            Type::F64 => double,
            _ => Capability::AtomicFloat16VectorNV,
        });
    }

    fn of_memory_scope(&mut self, op: &OpData) {
        let Some(instruction) = op.kind.opcode().and(op.kind.instruction()) else { return };
        let is_device = |value| self.cx.as_u32(value) == Some(Scope::Device.0);
        let uses_device = if instruction.only_ids {
            let mut operands = op.operands.iter().zip(instruction.operands);
            operands.any(|(&value, operand)| {
                operand.kind == OperandKind::IdScope && operand.name == "Memory" && is_device(value)
            })
        } else {
            op.operands[op.access_scopes(self.cx)].iter().copied().any(is_device)
        };
        if uses_device {
            self.demand(Capability::VulkanMemoryModelDeviceScope);
        }
    }
}
