//! The rules of single instructions that need the words: those of the IR's own structure, and of pointers' origins.

mod control;
mod image_processing;
mod op_table;
pub(crate) mod pointers;

pub(crate) use op_table::OpTable;

use spirl_spec::grammar::Class;
use spirl_spec::judge::code as shared;

use crate::prelude::*;
use crate::{declarations, sets};

#[inline]
pub(crate) fn check(m: &Module, inst: &Inst) -> Verdict {
    by_family(m, inst)?;
    if inst.function != NONE && !m.is_remark(inst) {
        for &id in m.uses(inst) {
            check_operand(m, inst, m.def(id))?;
        }
    }
    pointers::check_result(m, inst)
}

fn by_family(m: &Module, inst: &Inst) -> Verdict {
    match inst.op {
        op!(Label Branch SelectionMerge FunctionEnd Unreachable NoLine Nop FunctionParameter) => Ok(()),
        op!(ExtInst ExtInstWithForwardRefsKHR) => sets::check(m, inst),
        op!(Variable UntypedVariableKHR) => declarations::variable(m, inst),
        op!(ArrayLength UntypedArrayLengthKHR) => {
            shared::check(m, inst).and_then(|()| pointers::check_length(m, inst))
        }
        op!(Undef PoisonKHR) => declarations::constants::undefined(m, inst),
        op!(Function FunctionCall Phi BranchConditional Switch Return ReturnValue LoopMerge LifetimeStart
            LifetimeStop AbortKHR) => control::check(m, inst),
        op!(SamplerImageAddressingModeNV) => declarations::preamble::check(m, inst),
        _ => match inst.class {
            Class::Image => image_processing::check(m, inst).and_then(|()| shared::check(m, inst)),
            Class::Graph => declarations::graphs::check(m, inst),
            Class::TypeDeclaration => declarations::types::check(m, inst),
            Class::ConstantCreation => declarations::constants::check(m, inst),
            Class::Debug | Class::Annotation | Class::Extension | Class::ModeSetting => {
                declarations::preamble::check(m, inst)
            }
            _ => shared::check(m, inst),
        },
    }
}

/// What holds wherever a value is used.
#[inline]
fn check_operand(m: &Module, user: &Inst, def: &Inst) -> Verdict {
    let (id, ty) = (def.id, m.def(def.ty));
    match def.op {
        Opcode::Function => {
            let takes_functions = is!(user, FunctionCall CooperativeMatrixPerElementOpNV CooperativeMatrixReduceNV
                CooperativeMatrixLoadTensorNV)
                || user.class == Class::DeviceSideEnqueue && user.args.len() >= 4;
            ensure!(takes_functions, "%{id} is a function, which {} can't use", user.op);
            return Ok(());
        }
        Opcode::SampledImage => {
            ensure!(def.block == user.block, ["2.16.1"] "the sampled image %{id} is made in another block";
                "repeat the OpSampledImage in this block");
            ensure!(user.class == Class::Image || is!(user, CopyObject ConvertSampledImageToUNV)
                || is!(user, Store) && has!(m, BindlessTextureNV),
                ["2.16.1"] "the result of OpSampledImage can't pass through {}", user.op);
        }
        _ => {}
    }
    if is!(ty, TypePointer TypeUntypedPointerKHR) {
        pointers::check_use(m, user, def, StorageClass(ty.arg(0)))
    } else if m.holds(def.ty, m.stored_only) {
        ensure!(is!(user, CopyObject Store FConvert UConvert SConvert), ["2.16.1"]
            "%{id} is a %{}, which the module may load, store and convert, but not use in {}", def.ty, user.op;
            "convert it to 32 bits first, or declare Int8, Int16 or Float16");
        Ok(())
    } else {
        Ok(())
    }
}
