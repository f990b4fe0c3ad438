//! Questions about values, and the demands that most rules make of them. Each takes the id of a value.

use crate::prelude::*;

impl<'a> Module<'a> {
    #[inline]
    pub fn type_of(&self, value: u32) -> u32 {
        self.def(value).ty
    }

    #[inline]
    pub fn type_def(&self, value: u32) -> &Inst<'a> {
        self.def(self.type_of(value))
    }

    /// The bits of an integer constant that specialisation can't change.
    #[inline]
    pub fn constant(&self, value: u32) -> Option<u64> {
        let def = self.def(value);
        (is!(def, Constant ConstantNull) && is!(self.def(def.ty), TypeInt))
            .then(|| u64::from(def.arg(0)) | u64::from(def.arg(1)) << 32)
    }

    pub fn constant_u32(&self, value: u32) -> Option<u32> {
        self.constant(value).and_then(|bits| bits.try_into().ok())
    }

    /// Whether an integer constant, or the default of a specialisation constant, is below zero.
    pub fn is_negative(&self, value: u32) -> bool {
        let def = self.def(value);
        is!(def, Constant SpecConstant)
            && self.def(def.ty).arg(1) == 1
            && def.args.last().is_some_and(|&high| high >> 31 == 1)
    }

    /// What a variable holds, or 0 if it is untyped and doesn't say.
    pub fn data_type(&self, variable: &Inst) -> u32 {
        if is!(variable, UntypedVariableKHR) { variable.arg(1) } else { self.def(variable.ty).arg(1) }
    }

    /// The pointer that a chain of accesses and copies starts from.
    pub fn root(&self, pointer: u32) -> Verdict<&Inst<'a>> {
        let (mut def, mut steps) = (self.def(pointer), 0);
        while def.is_access_chain() || is!(def, CopyObject) {
            def = self.def(def.arg(usize::from(def.is_untyped_chain())));
            steps += 1;
        }
        self.spend(steps).map(|()| def)
    }

    #[inline]
    pub fn value_is(&self, value: u32, shape: Shape) -> Verdict {
        if self.fits(self.type_of(value), shape) { Ok(()) } else { Err(self.wrong_type(value, &shape)) }
    }

    #[inline]
    pub fn value_has_type(&self, value: u32, ty: u32) -> Verdict {
        if self.type_of(value) == ty { Ok(()) } else { Err(self.wrong_type(value, &format_args!("a %{ty}"))) }
    }

    /// Demands a value whose type is declared with this opcode, and gives the type.
    pub fn value_of(&self, value: u32, op: Opcode) -> Verdict<&Inst<'a>> {
        let ty = self.type_def(value);
        if ty.op == op { Ok(ty) } else { Err(self.wrong_type(value, &format_args!("of an {op}"))) }
    }

    /// Demands a constant or a specialisation constant.
    pub fn constant_is(&self, value: u32, shape: Shape) -> Verdict {
        self.value_is(value, shape)?;
        ensure!(
            self.def(value).is_constant(),
            "%{value} must be a constant, but is an {}",
            self.def(value).op
        );
        Ok(())
    }

    /// Demands a pointer, and gives its storage class and its pointee, which is 0 if it is untyped.
    #[inline]
    pub fn pointer_value(&self, value: u32) -> Verdict<(StorageClass, u32)> {
        let def = self.def(value);
        self.pointer(def.ty)
            .filter(|_| !is!(def, Function))
            .ok_or_else(|| self.wrong_type(value, &"a pointer"))
    }

    #[inline]
    pub fn result_is(&self, inst: &Inst, shape: Shape) -> Verdict {
        if self.fits(inst.ty, shape) { Ok(()) } else { Err(self.wrong_result(inst, &shape)) }
    }

    #[inline]
    pub fn result_has_type(&self, inst: &Inst, ty: u32) -> Verdict {
        if inst.ty == ty { Ok(()) } else { Err(self.wrong_result(inst, &format_args!("%{ty}"))) }
    }

    /// Demands a result type that is declared with this opcode, and gives it.
    pub fn result_of(&self, inst: &Inst, op: Opcode) -> Verdict<&Inst<'a>> {
        let ty = self.def(inst.ty);
        if ty.op == op { Ok(ty) } else { Err(self.wrong_result(inst, &format_args!("an {op}"))) }
    }

    /// Demands a result that is a pointer, and gives what [`Self::pointer_value`] does.
    pub fn pointer_result(&self, inst: &Inst) -> Verdict<(StorageClass, u32)> {
        self.pointer(inst.ty).ok_or_else(|| self.wrong_result(inst, &"a pointer"))
    }

    #[cold]
    pub fn wrong_type(&self, value: u32, wanted: &dyn std::fmt::Display) -> Fault {
        match self.def(value) {
            def if def.ty == 0 || is!(def, Function) => {
                fault!("%{value} must be {wanted}, but is an {}", def.op)
            }
            def => {
                fault!("%{value} must be {wanted}, but its type is %{}", def.ty; "convert it, or pass another value")
            }
        }
    }

    #[cold]
    pub fn wrong_result(&self, inst: &Inst, wanted: &dyn std::fmt::Display) -> Fault {
        fault!("the result type of {} must be {wanted}, but is %{}", self.name_of(inst), inst.ty;
            "change the result type")
    }
}
