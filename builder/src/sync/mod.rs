//! What invocations do together: barriers, atomics and subgroup ops.

mod cooperative;

use crate::args::Arg;
use crate::memory::pointers::Pointer;
use crate::state::State;
use crate::{Builder, Operand, Result, ensure, misuse};
use spirl_ir::ops::Stages;
use spirl_ir::spv::{GroupOperation, MemorySemantics, Opcode, Scope, StorageClass};
use spirl_ir::{OpKind, Operands, Type, TypeKind, Value};

/// How an atomic or a subgroup op combines two values. The type chooses the instruction.
///
/// ```
/// use spirl::builder::{Access, Combine};
/// use spirl::{Type, spv::GroupOperation};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// let most = b.buffer_of("most", Type::U32, Access::ReadWrite);
/// b.compute("main", 64, || {
///     let sum = b.subgroup(Combine::Add, GroupOperation::Reduce, b.global_id(0));
///     b.atomic(Combine::Max, most, sum);
/// });
/// # b.finish()?;
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Combine {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Combine {
    /// The atomic instruction for a scalar of this kind.
    fn atomic(self, kind: &TypeKind) -> Option<Opcode> {
        use {TypeKind::Float, TypeKind::Int};
        Some(match (self, kind) {
            (Self::Add, Int { .. }) => Opcode::AtomicIAdd,
            (Self::Add, Float { .. }) => Opcode::AtomicFAddEXT,
            (Self::Min, Int { signed: true, .. }) => Opcode::AtomicSMin,
            (Self::Min, Int { .. }) => Opcode::AtomicUMin,
            (Self::Min, Float { .. }) => Opcode::AtomicFMinEXT,
            (Self::Max, Int { signed: true, .. }) => Opcode::AtomicSMax,
            (Self::Max, Int { .. }) => Opcode::AtomicUMax,
            (Self::Max, Float { .. }) => Opcode::AtomicFMaxEXT,
            (Self::And, Int { .. }) => Opcode::AtomicAnd,
            (Self::Or, Int { .. }) => Opcode::AtomicOr,
            (Self::Xor, Int { .. }) => Opcode::AtomicXor,
            _ => return None,
        })
    }

    /// The subgroup instruction for lanes of this kind.
    fn subgroup(self, kind: &TypeKind) -> Option<Opcode> {
        use {TypeKind::Bool, TypeKind::Float, TypeKind::Int};
        Some(match (self, kind) {
            (Self::Add, Int { .. }) => Opcode::GroupNonUniformIAdd,
            (Self::Add, Float { .. }) => Opcode::GroupNonUniformFAdd,
            (Self::Mul, Int { .. }) => Opcode::GroupNonUniformIMul,
            (Self::Mul, Float { .. }) => Opcode::GroupNonUniformFMul,
            (Self::Min, Int { signed: true, .. }) => Opcode::GroupNonUniformSMin,
            (Self::Min, Int { .. }) => Opcode::GroupNonUniformUMin,
            (Self::Min, Float { .. }) => Opcode::GroupNonUniformFMin,
            (Self::Max, Int { signed: true, .. }) => Opcode::GroupNonUniformSMax,
            (Self::Max, Int { .. }) => Opcode::GroupNonUniformUMax,
            (Self::Max, Float { .. }) => Opcode::GroupNonUniformFMax,
            (Self::And, Int { .. }) => Opcode::GroupNonUniformBitwiseAnd,
            (Self::And, Bool) => Opcode::GroupNonUniformLogicalAnd,
            (Self::Or, Int { .. }) => Opcode::GroupNonUniformBitwiseOr,
            (Self::Or, Bool) => Opcode::GroupNonUniformLogicalOr,
            (Self::Xor, Int { .. }) => Opcode::GroupNonUniformBitwiseXor,
            (Self::Xor, Bool) => Opcode::GroupNonUniformLogicalXor,
            _ => return None,
        })
    }
}

/// Barriers, atomics and subgroup ops. Atomics are relaxed, and reach all invocations that share the memory.
impl Builder<'_> {
    /// Waits for the whole workgroup, and lets it see what each wrote to workgroup memory before.
    #[track_caller]
    pub fn barrier(&self) {
        self.attempt(|s| s.barrier(MemorySemantics::WorkgroupMemory));
    }

    /// As [`barrier`](Self::barrier), for buffers and images too.
    #[track_caller]
    pub fn storage_barrier(&self) {
        self.attempt(|s| {
            s.barrier(
                MemorySemantics::WorkgroupMemory
                    | MemorySemantics::UniformMemory
                    | MemorySemantics::ImageMemory,
            )
        });
    }

    /// Combines `value` into memory in one step, and returns what was there before.
    #[track_caller]
    pub fn atomic(&self, combine: Combine, pointer: Value, value: impl Operand) -> Value {
        let value = value.arg();
        self.value(|s| {
            let ty = s.pointer(pointer)?.plain;
            let opcode = combine.atomic(s.cx().type_kind(ty));
            let opcode =
                opcode.ok_or_else(|| misuse(format!("there is no atomic {combine:?} of {}", s.show(ty))))?;
            s.atomic(opcode, pointer, &[value])
        })
    }

    /// Stores `value` in one step, and returns what was there before.
    #[track_caller]
    pub fn atomic_exchange(&self, pointer: Value, value: impl Operand) -> Value {
        let value = value.arg();
        self.value(|s| s.atomic(Opcode::AtomicExchange, pointer, &[value]))
    }

    /// Stores the integer `value` if memory holds `expected`, and returns what was there before.
    #[track_caller]
    pub fn atomic_compare_exchange(
        &self,
        pointer: Value,
        expected: impl Operand,
        value: impl Operand,
    ) -> Value {
        let args = [value.arg(), expected.arg()];
        self.value(|s| s.atomic(Opcode::AtomicCompareExchange, pointer, &args))
    }

    /// Loads a number that other invocations may be changing.
    #[track_caller]
    pub fn atomic_load(&self, pointer: Value) -> Value {
        self.value(|s| s.atomic(Opcode::AtomicLoad, pointer, &[]))
    }

    /// Stores a number that other invocations may be using.
    #[track_caller]
    pub fn atomic_store(&self, pointer: Value, value: impl Operand) {
        let value = value.arg();
        self.attempt(|s| s.atomic(Opcode::AtomicStore, pointer, &[value]));
    }

    /// Combines `value` over the active invocations of the subgroup, as a reduction or a scan.
    #[track_caller]
    pub fn subgroup(&self, combine: Combine, operation: GroupOperation, value: impl Operand) -> Value {
        let value = value.arg();
        self.value(|s| {
            let value = s.operand(value)?;
            let ty = s.ty(value);
            let opcode = combine.subgroup(s.cx().type_kind(s.cx().lanes(ty).0));
            let opcode = opcode
                .ok_or_else(|| misuse(format!("there is no subgroup {combine:?} of {}", s.show(ty))))?;
            ensure(operation <= GroupOperation::ExclusiveScan, || {
                format!("{operation} has one more operand; use `op_as`")
            })?;
            let scope = s.cx_mut().u32(Scope::Subgroup.0);
            s.emit(OpKind::core(opcode), ty, &[scope, value], &[operation.0])
        })
    }
}

impl State<'_> {
    fn barrier(&mut self, memory: MemorySemantics) -> Result<Value> {
        let semantics = MemorySemantics::AcquireRelease | memory;
        let operands =
            [Scope::Workgroup.0, Scope::Workgroup.0, semantics.0].map(|word| self.cx_mut().u32(word));
        self.limit_stages(OpKind::ControlBarrier, Stages::WORKGROUPS | Stages::TESSELLATION_CONTROL);
        self.emit(OpKind::ControlBarrier, Type::VOID, &operands, &[])
    }

    fn atomic(&mut self, opcode: Opcode, pointer: Value, args: &[Arg]) -> Result<Value> {
        let pointer =
            if opcode == Opcode::AtomicStore { self.pointer(pointer)? } else { self.readable(pointer)? };
        let Pointer { value, storage, plain: ty, .. } = self.contents(pointer)?;
        let scope = match storage {
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => Scope::Workgroup,
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Image => {
                Scope::Device
            }
            _ => return Err(misuse(format!("there are no atomics in {storage} memory"))),
        };
        let is_number = match self.cx().type_kind(ty) {
            TypeKind::Int { width, .. } => *width >= 32,
            TypeKind::Float { .. } => opcode != Opcode::AtomicCompareExchange,
            _ => false,
        };
        ensure(is_number, || format!("there is no {opcode} of {}", self.show(ty)))?;
        if opcode != Opcode::AtomicLoad {
            self.check_writable(pointer)?;
        }
        let (scope, relaxed) = (self.cx_mut().u32(scope.0), self.cx_mut().u32(MemorySemantics::Relaxed.0));
        let mut operands = Operands::from_slice(&[value, scope, relaxed]);
        operands.extend((opcode == Opcode::AtomicCompareExchange).then_some(relaxed));
        for &arg in args {
            operands.push(self.operand_of(arg, ty, "the operand of an atomic")?);
        }
        self.emit(
            OpKind::core(opcode),
            if opcode == Opcode::AtomicStore { Type::VOID } else { ty },
            &operands,
            &[],
        )
    }
}
