//! Functions, calls, phis and the operands of terminators. Their graphs are the concern of `flow`.

use spirl_spec::judge::code::hints;
use spirl_spec::spv::AddressingModel;

use crate::prelude::*;

pub(super) fn check(m: &Module, inst: &Inst) -> Verdict {
    let first = inst.arg(0);
    let returned = || m.at(m.functions[inst.function as usize].insts.start).ty;
    match inst.op {
        op!(Function) => function(m, inst)?,
        op!(FunctionCall) => call(m, inst)?,
        op!(Phi) => phi(m, inst)?,
        op!(LoopMerge) => loop_merge(m, inst)?,
        op!(BranchConditional) => {
            m.value_is(first, BOOL)?;
            ensure!(matches!(inst.args.len(), 3 | 5), "a branch has two weights or none");
            advise!(m, inst, inst.args_from(3) != [0, 0], "a branch's weights can't both be 0");
            ensure!(m.version < Version::V1_6 || inst.arg(1) != inst.arg(2),
                "from SPIR-V 1.6, the two targets of a branch must differ"; "use OpBranch");
        }
        op!(Switch) => {
            m.value_is(first, INT)?;
            let (cases, limit) = (m.uses(inst).len() - 2, m.options.limits.switch_branches);
            ensure!(cases <= limit as usize, ["2.17"] "the switch has {cases} cases, over the limit of {limit}");
            let width = inst.args_from(2).len().checked_div(cases).unwrap_or(2);
            let mut literals: Vec<_> =
                inst.args_from(2).chunks(width).map(|case| &case[..width - 1]).collect();
            literals.sort_unstable();
            advise!(
                m,
                inst,
                literals.windows(2).all(|pair| pair[0] != pair[1]),
                "the switch has two cases for one value"
            );
        }
        op!(Return) => {
            ensure!(is!(m.def(returned()), TypeVoid), "the function must return a %{}", returned(); "use OpReturnValue")
        }
        op!(ReturnValue) => {
            ensure!(!is!(m.type_def(first), TypeVoid), "%{first} is void, and can't be returned"; "use OpReturn");
            m.value_has_type(first, returned())?;
        }
        op!(LifetimeStart LifetimeStop) => {
            let (class, pointee) = m.pointer_value(first)?;
            ensure!(class == StorageClass::Function, "%{first} must point into Function, not {class}");
            let is_untyped = pointee == 0 || is!(m.def(pointee), TypeVoid) || m.fits(pointee, INT.bits(8));
            ensure!(
                inst.arg(1) == 0 || has!(m, Addresses),
                "a size other than 0 needs the capability Addresses"
            );
            advise!(
                m,
                inst,
                inst.arg(1) == 0 || is_untyped,
                "the size must be 0 for a pointer to %{pointee}"
            );
        }
        op!(AbortKHR) => {
            ensure!(m.def(first).is_type(), "%{first} must be a type");
            ensure!(
                m.match_logically(first, m.type_of(inst.arg(1)))?,
                "the message %{} does not match %{first}",
                inst.arg(1)
            );
        }
        _ => {}
    }
    Ok(())
}

fn function(m: &Module, inst: &Inst) -> Verdict {
    let signature = m.def(inst.arg(1));
    ensure!(is!(signature, TypeFunction), "%{} must be an OpTypeFunction", signature.id);
    m.result_has_type(inst, signature.arg(0))?;
    let body = m.span(&m.functions[inst.function as usize].insts);
    let parameters =
        || body.iter().take_while(|inst| !is!(inst, Label)).filter(|inst| is!(inst, FunctionParameter));
    let (wanted, found) = (signature.args_from(1), parameters().count());
    if found != wanted.len() {
        let fault = fault!("%{} has {found} parameters, but its type has {}", inst.id, wanted.len());
        m.judge_if(found > wanted.len(), inst, Err(fault));
    }
    for (parameter, &ty) in parameters().zip(wanted) {
        m.judge(parameter, m.result_has_type(parameter, ty));
    }
    let (locals, limit) =
        (body.iter().filter(|inst| inst.is_variable()).count(), m.options.limits.local_variables);
    ensure!(locals <= limit as usize, ["2.17"] "the function has {locals} variables, over the limit of {limit}");
    Ok(())
}

fn call(m: &Module, inst: &Inst) -> Verdict {
    let (callee, arguments) = (m.def(inst.arg(0)), inst.args_from(1));
    ensure!(is!(callee, Function), "%{} is not a function", callee.id);
    m.result_has_type(inst, callee.ty)?;
    let parameters = m.def(callee.arg(1)).args_from(1);
    ensure!(
        arguments.len() == parameters.len(),
        "%{} takes {} arguments, but is given {}",
        callee.id,
        parameters.len(),
        arguments.len()
    );
    let is_early = m.relaxes(Relaxation::BeforeHlslLegalization);
    for (&argument, &parameter) in arguments.iter().zip(parameters) {
        let given = m.def(argument);
        ensure!(!is!(given, Function), "%{argument} is a function, and can't be an argument");
        match (m.pointer(given.ty), m.pointer(parameter)) {
            (Some(ours), Some(theirs)) if is_early && m.match_logically(ours.1, theirs.1)? => {}
            _ => m.value_has_type(argument, parameter)?,
        }
        if let Some((class, _)) =
            m.pointer(parameter).filter(|_| m.is_logical() && !m.relaxes(Relaxation::LogicalPointer))
        {
            pointer_argument(m, given, class)?;
        }
    }
    Ok(())
}

fn pointer_argument(m: &Module, argument: &Inst, class: StorageClass) -> Verdict {
    let may_be_part = match class {
        StorageClass::PhysicalStorageBuffer | StorageClass::UniformConstant => true,
        StorageClass::StorageBuffer => {
            m.need(Capability::VariablePointersStorageBuffer, "passing a pointer into StorageBuffer")?;
            true
        }
        StorageClass::Workgroup => has!(m, VariablePointers),
        any!(StorageClass: Function Private AtomicCounter TileImageEXT TileAttachmentQCOM ShaderRecordBufferKHR) => {
            false
        }
        _ => {
            return Err(fault!(["2.16.1"] "a pointer into {class} can't be an argument";
                    "pass the value, or inline the function"));
        }
    };
    ensure!(may_be_part || argument.is_variable() || is!(argument, FunctionParameter), ["2.16.1"]
        "the argument %{} must be a variable or a parameter, but is an {}", argument.id, argument.op;
        "copy it to a variable, and pass that");
    Ok(())
}

fn phi(m: &Module, inst: &Inst) -> Verdict {
    let ty = m.def(inst.ty);
    ensure!(!is!(ty, TypeVoid), "a phi can't be void");
    if is!(ty, TypePointer TypeUntypedPointerKHR) && m.addressing == AddressingModel::Logical {
        m.need(Capability::VariablePointersStorageBuffer, "a phi of pointers")?;
    }
    let is_handle = is!(ty, TypeSampledImage) || has!(m, Shader) && is!(ty, TypeImage TypeSampler);
    ensure!(!is_handle || has!(m, BindlessTextureNV) || m.relaxes(Relaxation::BeforeHlslLegalization), ["2.16.1"]
        "a phi can't choose between images or samplers");
    inst.args.iter().step_by(2).try_for_each(|&value| m.value_has_type(value, inst.ty))
}

fn loop_merge(m: &Module, inst: &Inst) -> Verdict {
    ensure!(m.def(inst.arg(0)).block != inst.block, "a loop's header can't be its own merge block");
    ensure!(inst.arg(0) != inst.arg(1), "a loop's merge block and continue target must differ");
    hints::loop_controls(inst.args_from(2))
}
