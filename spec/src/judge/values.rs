//! Questions about values, and the demands that most rules make of them. Each takes the id of a value.

use super::prelude::*;

impl<V: View> ValueQueries for V {}

pub trait ValueQueries: View {
    /// Whether an integer constant, or the default of a specialisation constant, is below zero.
    fn is_negative(&self, value: u32) -> bool {
        let def = self.def(value);
        let ty = self.def(def.ty);
        is!(def, Constant SpecConstant)
            && ty.arg(1) == 1
            && self.literal(value) >> (ty.arg(0).clamp(1, 64) - 1) & 1 == 1
    }

    fn constant_u32(&self, value: u32) -> Option<u32> {
        self.constant(value).and_then(|bits| bits.try_into().ok())
    }

    #[inline]
    fn value_is(&self, value: u32, shape: Shape) -> Verdict {
        if self.fits(self.type_of(value), shape) { Ok(()) } else { Err(self.wrong_type(value, &shape)) }
    }

    #[inline]
    fn value_has_type(&self, value: u32, ty: u32) -> Verdict {
        if self.type_of(value) == ty { Ok(()) } else { Err(self.wrong_type(value, &format_args!("a %{ty}"))) }
    }

    /// Demands a value whose type is declared with this opcode, and gives the type.
    fn value_of(&self, value: u32, op: Opcode) -> Verdict<Inst<'_>> {
        let ty = self.def(self.type_of(value));
        if ty.op == op { Ok(ty) } else { Err(self.wrong_type(value, &format_args!("of an {op}"))) }
    }

    /// Demands a constant or a specialisation constant.
    fn constant_is(&self, value: u32, shape: Shape) -> Verdict {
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
    fn pointer_value(&self, value: u32) -> Verdict<(StorageClass, u32)> {
        let def = self.def(value);
        self.pointer(def.ty)
            .filter(|_| !is!(def, Function))
            .ok_or_else(|| self.wrong_type(value, &"a pointer"))
    }

    #[inline]
    fn result_is(&self, inst: &Inst, shape: Shape) -> Verdict {
        if self.fits(inst.ty, shape) { Ok(()) } else { Err(self.wrong_result(inst, &shape)) }
    }

    #[inline]
    fn result_has_type(&self, inst: &Inst, ty: u32) -> Verdict {
        if inst.ty == ty { Ok(()) } else { Err(self.wrong_result(inst, &format_args!("%{ty}"))) }
    }

    /// Demands a result type that is declared with this opcode, and gives it.
    fn result_of(&self, inst: &Inst, op: Opcode) -> Verdict<Inst<'_>> {
        let ty = self.def(inst.ty);
        if ty.op == op { Ok(ty) } else { Err(self.wrong_result(inst, &format_args!("an {op}"))) }
    }

    /// The pointer that a chain of accesses and copies starts from. Its id is 0 if the view can't tell.
    fn root(&self, pointer: u32) -> Verdict<Inst<'_>> {
        let (mut def, mut steps) = (self.def(pointer), 0);
        while def.is_access_chain() || is!(def, CopyObject) {
            def = self.def(def.arg(usize::from(def.is_untyped_chain())));
            steps += 1;
        }
        self.spend(steps).map(|()| def)
    }

    /// Demands a result that is a pointer, and gives what [`Self::pointer_value`] does.
    fn pointer_result(&self, inst: &Inst) -> Verdict<(StorageClass, u32)> {
        self.pointer(inst.ty).ok_or_else(|| self.wrong_result(inst, &"a pointer"))
    }

    #[cold]
    fn wrong_type(&self, value: u32, wanted: &dyn std::fmt::Display) -> Fault {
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
    fn wrong_result(&self, inst: &Inst, wanted: &dyn std::fmt::Display) -> Fault {
        fault!("the result type of {} must be {wanted}, but is %{}", self.name_of(inst), inst.ty;
            "change the result type")
    }
}
