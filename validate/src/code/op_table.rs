//! Asks the IR's op table whether an instruction is well typed. This is the only file that knows the IR.
//!
//! The table knows plain scalars, vectors and matrices. Other types get a stand-in that keeps what the table's
//! signatures look at, and the callers check the rest.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirl_ir::ops::check_call;
use spirl_ir::{Context, Func, Member, OpKind, Type, TypeKind};
use spirl_spec::judge;
use spirl_spec::spv::Glsl;

use crate::prelude::*;

const MAX_OPERANDS: usize = 4;

#[derive(Default)]
pub(crate) struct OpTable {
    /// The opcode, the result type and the operands' types of what has passed.
    passed: FxHashSet<[u32; 2 + MAX_OPERANDS]>,
    ir: Option<Box<(spirl_ir::Module, Func)>>,
}

impl Module<'_> {
    /// Checks a core instruction or one of `GLSL.std.450`, as if its operands had these types. It passes if the
    /// table has no row for it.
    #[inline]
    pub fn ask_op_table(
        &self,
        inst: &judge::Inst,
        types: impl Iterator<Item = u32>,
        literals: &[u32],
    ) -> Verdict {
        let is_extended = is!(inst, ExtInst);
        let mut key = [0; 2 + MAX_OPERANDS];
        key[0] = if is_extended {
            1 << 16 | inst.arg(1)
        } else {
            u32::from(inst.op.0) | (literals.len() as u32) << 17
        };
        key[1] = inst.ty;
        let count = key[2..].iter_mut().zip(types).map(|(slot, ty)| *slot = ty).count();
        let mut table = self.op_table.borrow_mut();
        if table.passed.contains(&key) {
            return Ok(());
        }
        let kind = if is_extended { OpKind::glsl(Glsl(inst.arg(1))) } else { OpKind::core(inst.op) };
        if !table.accepts(self, kind, inst.ty, &key[2..2 + count], &[], literals) {
            return Err(self.mismatch(inst, kind, &key[2..2 + count]));
        }
        table.passed.insert(key);
        Ok(())
    }

    /// For a core instruction without literals, whose row may ask for constants. These are rare, so none is remembered.
    pub fn ask_op_table_with_constants(&self, inst: &Inst) -> Verdict {
        let (kind, types): (_, SmallVec<[_; MAX_OPERANDS]>) =
            (OpKind::core(inst.op), inst.args.iter().map(|&it| self.type_of(it)).collect());
        let is_accepted = self.op_table.borrow_mut().accepts(self, kind, inst.ty, &types, inst.args, &[]);
        if is_accepted { Ok(()) } else { Err(self.mismatch(inst, kind, &types)) }
    }

    #[cold]
    fn mismatch(&self, inst: &judge::Inst, kind: OpKind, types: &[u32]) -> Fault {
        let operands: Vec<_> = types.iter().map(|ty| format!("%{ty}")).collect();
        let overloads = kind.overloads().iter().map(|overload| overload.text());
        let overloads =
            one_of(overloads.filter(|text| !text.contains("coop")).map(|text| format!("`{text}`")));
        fault!("{} can't make a %{} from {}", self.name_of(inst), inst.ty, operands.join(", ");
                "its types are {overloads}, where `~T` is `T` of either signedness")
    }
}

impl OpTable {
    /// `ids` are the operands whose `types` these are, if it matters which of them are constants.
    fn accepts(
        &mut self,
        m: &Module,
        kind: OpKind,
        result: u32,
        types: &[u32],
        ids: &[u32],
        literals: &[u32],
    ) -> bool {
        let (module, func) = &mut **self.ir.get_or_insert_with(|| {
            let mut module = spirl_ir::Module::new(m.options.env);
            let func = module.add_function(&[], Type::VOID);
            Box::new((module, func))
        });
        let (func, cx) = module.edit(*func);
        let values: SmallVec<[_; MAX_OPERANDS]> = types
            .iter()
            .enumerate()
            .map(|(index, &ty)| match (stand_in(m, cx, ty, 3), ids.get(index)) {
                (own, Some(&id)) if m.def(id).is_constant() && m.fits(ty, INT) => {
                    cx.scalar(own, m.literal(id))
                }
                (own, _) => func.new_value(own),
            })
            .collect();
        let result = stand_in(m, cx, result, 3);
        check_call(cx, func, kind, &values, literals, Some(result)).is_ok()
    }
}

fn stand_in(m: &Module, cx: &mut Context, ty: u32, depth: u32) -> Type {
    let def = m.def(ty);
    let mut inner = |index| stand_in(m, cx, def.arg(index), depth - 1);
    let kind = match (def.op, def.args) {
        _ if depth == 0 => TypeKind::Sampler,
        (Opcode::TypeBool, _) => TypeKind::Bool,
        (Opcode::TypeInt, &[width, sign]) => {
            TypeKind::Int { width: width.clamp(8, 64).next_power_of_two(), signed: sign != 0 }
        }
        (Opcode::TypeFloat, &[width, ..]) => {
            TypeKind::Float { width: width.clamp(16, 64).next_power_of_two() }
        }
        (op!(TypeVector TypeVectorIdEXT TypeCooperativeMatrixKHR TypeCooperativeMatrixNV), _) => {
            let count = Some(m.lanes(ty)).filter(|count| matches!(count, 2..=4 | 8)).unwrap_or(16);
            TypeKind::Vector { element: inner(0), count }
        }
        (Opcode::TypeMatrix, &[_, count]) => TypeKind::Matrix { column: inner(0), count },
        (Opcode::TypeArray, _) => {
            let element = inner(0);
            TypeKind::Array { element, length: cx.u32(m.part_count(ty).unwrap_or(0)), stride: None }
        }
        (Opcode::TypePointer, _) => {
            TypeKind::Pointer { storage: StorageClass::Function, pointee: inner(1), stride: None }
        }
        (Opcode::TypeStruct, [_, _]) => {
            TypeKind::Struct { members: [0, 1].map(|index| Member::new(inner(index))).into() }
        }
        // No signature that is asked here takes one.
        _ => TypeKind::Sampler,
    };
    cx.intern_type(kind)
}
