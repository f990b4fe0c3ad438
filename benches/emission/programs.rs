//! One compute shader, written with spirl's builder and with rspirv's.
//!
//! It repeats a step of 20 instructions: addressing, a load, integer and float arithmetic, a select,
//! an `if` and a store. Each side makes its types and constants once, ahead of the code.

use rspirv::dr::{self, Operand};
use rspirv::spirv as rs;
use spirl::builder::{Access, Builder};
use spirl_ir::{Env, Flags, Module, Type};

/// The instructions of one step, labels and branches included.
pub const STEP: usize = 20;

pub fn with_spirl(steps: usize) -> Module {
    let b = Builder::new(Env::VULKAN_1_1);
    let data = b.buffer("", Type::F32, Access::ReadWrite);
    let [three, mask] = [3, 1023].map(|number| b.constant(Type::U32, number));
    let (half, zero) = (b.constant(Type::F32, 0.5), b.constant(Type::F32, 0));
    // Strict floats would add a decoration to each, which the other side does not write.
    b.set_fast_math(Flags::FAST);
    b.compute("main", 64, || {
        let (mut i, mut sum) = (b.global_id(0), zero);
        for _ in 0..steps {
            i = b.and(b.add(b.mul(i, three), b.shr(i, three)), mask);
            let pointer = b.at(data, i);
            let x = b.load(pointer);
            let y = b.sub(b.add(b.mul(x, half), sum), b.mul(x, x));
            sum = b.select(b.lt(y, half), y, x);
            b.if_then(b.gt(i, three), || b.store(pointer, b.div(sum, half)));
        }
    });
    b.finish().unwrap()
}

pub fn with_rspirv(steps: usize) -> dr::Module {
    try_with_rspirv(steps).unwrap()
}

fn try_with_rspirv(steps: usize) -> Result<dr::Module, dr::Error> {
    let mut b = dr::Builder::new();
    b.set_version(1, 3);
    b.capability(rs::Capability::Shader);
    b.memory_model(rs::AddressingModel::Logical, rs::MemoryModel::GLSL450);
    let (void, bool, uint, float) = (b.type_void(), b.type_bool(), b.type_int(32, 0), b.type_float(32, None));
    let (array, uvec3) = (b.type_runtime_array(float), b.type_vector(uint, 3));
    let block = b.type_struct([array]);
    let [block_pointer, float_pointer] =
        [block, float].map(|ty| b.type_pointer(None, rs::StorageClass::StorageBuffer, ty));
    let id_pointer = b.type_pointer(None, rs::StorageClass::Input, uvec3);
    let data = b.variable(block_pointer, None, rs::StorageClass::StorageBuffer, None);
    let id = b.variable(id_pointer, None, rs::StorageClass::Input, None);
    b.decorate(array, rs::Decoration::ArrayStride, [Operand::LiteralBit32(4)]);
    b.decorate(block, rs::Decoration::Block, []);
    b.member_decorate(block, 0, rs::Decoration::Offset, [Operand::LiteralBit32(0)]);
    b.decorate(data, rs::Decoration::DescriptorSet, [Operand::LiteralBit32(0)]);
    b.decorate(data, rs::Decoration::Binding, [Operand::LiteralBit32(0)]);
    b.decorate(id, rs::Decoration::BuiltIn, [Operand::BuiltIn(rs::BuiltIn::GlobalInvocationId)]);
    let [first, three, mask] = [0, 3, 1023].map(|number| b.constant_bit32(uint, number));
    let [half, zero] = [0.5f32, 0.0].map(|number| b.constant_bit32(float, number.to_bits()));

    let signature = b.type_function(void, []);
    let main = b.begin_function(void, None, rs::FunctionControl::NONE, signature)?;
    b.begin_block(None)?;
    let ids = b.load(uvec3, None, id, None, [])?;
    let (mut i, mut sum) = (b.composite_extract(uint, None, ids, [0])?, zero);
    for _ in 0..steps {
        let (product, shifted) =
            (b.i_mul(uint, None, i, three)?, b.shift_right_logical(uint, None, i, three)?);
        let next = b.i_add(uint, None, product, shifted)?;
        i = b.bitwise_and(uint, None, next, mask)?;
        let pointer = b.access_chain(float_pointer, None, data, [first, i])?;
        let x = b.load(float, None, pointer, None, [])?;
        let scaled = b.f_mul(float, None, x, half)?;
        let (added, square) = (b.f_add(float, None, scaled, sum)?, b.f_mul(float, None, x, x)?);
        let y = b.f_sub(float, None, added, square)?;
        let is_small = b.f_ord_less_than(bool, None, y, half)?;
        sum = b.select(float, None, is_small, y, x)?;
        let is_late = b.u_greater_than(bool, None, i, three)?;
        let (then, merge) = (b.id(), b.id());
        b.selection_merge(merge, rs::SelectionControl::NONE)?;
        b.branch_conditional(is_late, then, merge, [])?;
        b.begin_block(Some(then))?;
        let quotient = b.f_div(float, None, sum, half)?;
        b.store(pointer, quotient, None, [])?;
        b.branch(merge)?;
        b.begin_block(Some(merge))?;
    }
    b.ret()?;
    b.end_function()?;
    b.entry_point(rs::ExecutionModel::GLCompute, main, "main", [id]);
    b.execution_mode(main, rs::ExecutionMode::LocalSize, [64, 1, 1]);
    Ok(b.module())
}
