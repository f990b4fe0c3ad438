//! Cooperative matrices.

use crate::args::Arg;
use crate::memory::pointers::Pointer;
use crate::state::State;
use crate::{Args, Builder, Operand, Result, ensure, misuse};
use spirl_ir::GlobalKind;
use spirl_ir::spv::{
    CooperativeMatrixLayout, CooperativeMatrixOperands, CooperativeMatrixUse, Opcode, Scope, StorageClass,
};
use spirl_ir::{OpKind, Type, TypeKind, Value};

/// Cooperative matrices, which a subgroup holds together. They bring the Vulkan memory model with them.
impl Builder<'_> {
    /// The type of a cooperative matrix. [`construct`](Self::construct) fills one with a scalar.
    #[track_caller]
    pub fn cooperative_matrix(
        &self,
        element: Type,
        rows: impl Operand,
        columns: impl Operand,
        role: CooperativeMatrixUse,
    ) -> Type {
        let (rows, columns) = (rows.arg(), columns.arg());
        self.new_type(|s| {
            s.vector(element, 2)?;
            ensure(element != Type::BOOL, || "a cooperative matrix holds numbers")?;
            s.attribute(role, &[])?;
            let (rows, columns) =
                (s.count(rows, "the number of rows")?, s.count(columns, "the number of columns")?);
            let operands = (element, Scope::Subgroup, rows, columns, role);
            s.generic_type(Opcode::TypeCooperativeMatrixKHR, &operands.args().0)
        })
    }

    /// Loads a matrix that starts at an element of an array, with `stride` elements from row to row or column to column.
    #[track_caller]
    pub fn cooperative_load(
        &self,
        ty: Type,
        first: Value,
        order: CooperativeMatrixLayout,
        stride: impl Operand,
    ) -> Value {
        let stride = stride.arg();
        self.value(|s| {
            s.check_type(ty)?;
            let (pointer, [order, stride]) = s.matrix_memory(ty, first, order, stride)?;
            s.readable(first)?;
            s.access(OpKind::CooperativeMatrixLoadKHR, pointer, ty, [first, order, stride])
        })
    }

    /// Stores a matrix as [`cooperative_load`](Self::cooperative_load) loads one.
    #[track_caller]
    pub fn cooperative_store(
        &self,
        first: Value,
        matrix: Value,
        order: CooperativeMatrixLayout,
        stride: impl Operand,
    ) {
        let stride = stride.arg();
        self.attempt(|s| {
            let (pointer, [order, stride]) = s.matrix_memory(s.check(matrix)?, first, order, stride)?;
            s.check_writable(pointer)?;
            let kind = OpKind::CooperativeMatrixStoreKHR;
            s.access(kind, pointer, Type::VOID, [first, matrix, order, stride])
        });
    }

    /// How many elements of a matrix of this type each invocation holds.
    #[track_caller]
    pub fn cooperative_length(&self, ty: Type) -> Value {
        self.value(|s| {
            s.check_type(ty)?;
            s.matrix_shape(ty)?;
            let named = s.cx_mut().type_value(ty);
            s.emit(OpKind::CooperativeMatrixLengthKHR, Type::U32, &[named], &[])
        })
    }

    /// A pointer to one of those elements, in a variable that holds a matrix. The device chooses which it is.
    #[track_caller]
    pub fn cooperative_element(&self, variable: Value, index: impl Operand) -> Value {
        let index = index.arg();
        self.value(|s| {
            let (pointer, index) = (s.pointer(variable)?, s.index(index, "an index")?);
            let (element, _) = s.matrix_shape(pointer.held)?;
            let ty = s.cx_mut().pointer_type(pointer.storage, element);
            s.emit(OpKind::AccessChain, ty, &[variable, index], &[])
        })
    }

    /// `a * b + c`.
    #[track_caller]
    pub fn cooperative_mul_add(&self, a: Value, b: Value, c: Value) -> Value {
        self.value(|s| {
            let (mut signed, mut shapes) = (0, Vec::new());
            // The bits for A, B, C and the result follow each other, as do the uses.
            for (role, matrix) in [a, b, c, c].into_iter().enumerate() {
                let ty = s.check(matrix)?;
                let (element, shape) = s.matrix_shape(ty)?;
                let wanted = CooperativeMatrixUse(role.min(2) as u32);
                ensure(s.cx().as_u32(shape[2]) == Some(wanted.0), || {
                    format!("{} is not a {wanted}", s.show(ty))
                })?;
                if matches!(s.cx().type_kind(element), TypeKind::Int { signed: true, .. }) {
                    signed |= CooperativeMatrixOperands::MatrixASignedComponentsKHR.0 << role;
                }
                shapes.push(shape.map(|size| s.cx().as_u32(size)));
            }
            let pairs =
                [(shapes[0][1], shapes[1][0]), (shapes[0][0], shapes[2][0]), (shapes[1][1], shapes[2][1])];
            let fit =
                pairs.iter().all(|&(one, other)| one.zip(other).is_none_or(|(one, other)| one == other));
            ensure(fit, || "the matrices must be M by K, K by N and M by N")?;
            let kind = OpKind::CooperativeMatrixMulAddKHR;
            s.emit(kind, s.ty(c), &[a, b, c], (signed != 0).then_some(signed).as_slice())
        })
    }
}

impl State<'_> {
    /// The element type of a cooperative matrix.
    pub fn matrix_element(&self, ty: Type) -> Option<Type> {
        let TypeKind::Generic { opcode: Opcode::TypeCooperativeMatrixKHR, operands, .. } =
            self.cx().type_kind(ty)
        else {
            return None;
        };
        if let GlobalKind::Type(element) = self.cx().global(operands[0]).kind { Some(element) } else { None }
    }

    /// The element of a cooperative matrix, and its rows, columns and use.
    fn matrix_shape(&self, ty: Type) -> Result<(Type, [Value; 3])> {
        match (self.matrix_element(ty), self.cx().type_kind(ty)) {
            (Some(element), TypeKind::Generic { operands, .. }) => {
                Ok((element, [2, 3, 4].map(|at| operands[at])))
            }
            _ => Err(misuse(format!("expected a cooperative matrix, not {}", self.show(ty)))),
        }
    }

    fn matrix_memory(
        &mut self,
        ty: Type,
        first: Value,
        order: CooperativeMatrixLayout,
        stride: Arg,
    ) -> Result<(Pointer, [Value; 2])> {
        self.matrix_shape(ty)?;
        self.attribute(order, &[])?;
        let pointer = self.pointer(first)?;
        let is_shared = matches!(
            pointer.storage,
            StorageClass::Workgroup | StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer
        );
        let is_element = self.cx().part_type(self.cx().lanes(pointer.held).0, 0).is_none();
        ensure(
            is_shared && is_element,
            || "a cooperative matrix starts at an element of a buffer or of workgroup memory",
        )?;
        Ok((pointer, [self.cx_mut().u32(order.0), self.index(stride, "a stride")?]))
    }
}
