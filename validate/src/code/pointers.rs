//! What may make and use a pointer under logical addressing (section 2.16.1), and in which stages.

use std::collections::{HashMap, HashSet};

use spirl_spec::grammar::Class;
use spirl_spec::judge::code::chains;

use crate::prelude::*;

fn is_abstract(m: &Module, class: StorageClass) -> bool {
    m.is_logical() && class != StorageClass::PhysicalStorageBuffer && !m.relaxes(Relaxation::LogicalPointer)
}

fn note_storage(m: &Module, user: &Inst, class: StorageClass) {
    if let Some(need) = spirl_spec::judge::entry_points::need_of_storage(m, class) {
        m.demand(user, need);
    }
}

fn varies(inst: &spirl_spec::judge::Inst) -> bool {
    is!(inst, Select Phi FunctionCall PtrAccessChain UntypedPtrAccessChainKHR Load ConstantNull Function)
}

#[inline]
pub(super) fn check_use(m: &Module, user: &Inst, pointer: &Inst, class: StorageClass) -> Verdict {
    if class == StorageClass::Function && is!(user, Load Store AccessChain) {
        return Ok(());
    }
    if is!(pointer, Variable) {
        note_storage(m, user, class);
    }
    if !is_abstract(m, class) {
        return Ok(());
    }
    let id = pointer.id;
    ensure!(user.class != Class::Image
        && !is!(user, CompositeConstruct CompositeInsert CompositeConstructReplicateEXT Bitcast CopyLogical LifetimeStart LifetimeStop),
        ["2.16.1"]
        "%{id} is a logical pointer, which {} can't take", user.op);
    if is!(user, ReturnValue PtrEqual PtrNotEqual PtrDiff PtrAccessChain UntypedPtrAccessChainKHR) {
        ensure!(m.may_vary(class), ["2.16.1"] "{} can take %{id} only as a variable pointer", user.op;
            "those point into StorageBuffer or Workgroup, and need a VariablePointers capability");
    }
    Ok(())
}

#[inline]
pub(super) fn check_result(m: &Module, inst: &Inst) -> Verdict {
    let Some((class, pointee)) = m.pointer(inst.ty) else { return Ok(()) };
    if pointee != 0 && class != StorageClass::Function && inst.function != NONE {
        note_storage(m, inst, class);
    }
    if !is_abstract(m, class) || inst.is_variable() {
        return Ok(());
    }
    let op = inst.op;
    if !varies(inst) {
        ensure!(inst.makes_pointers(), ["2.16.1"] "{op} can't give a logical pointer");
        return Ok(());
    }
    ensure!(m.may_vary(class), ["2.16.1"] "{op} can give a pointer into {class} only as a variable pointer";
        "those point into StorageBuffer or Workgroup, and need a VariablePointers capability");
    if is!(inst, Function) {
        return Ok(());
    }
    ensure!(!(m.is_array(pointee) && m.is_block(m.element(pointee))),
        ["2.16.1"] "a variable pointer can't point at an array of blocks");
    ensure!(!m.holds(pointee, Holds::MATRIX),
        ["2.16.1"] "a variable pointer can't point at a matrix, or at what holds one");
    check_sources(m, inst, class)
}

/// Follows a variable pointer back to the variables that it may point into.
fn check_sources(m: &Module, pointer: &Inst, class: StorageClass) -> Verdict {
    let (mut pending, mut seen) = (vec![pointer.id], HashSet::new());
    let mut variable = None;
    while let Some(id) = pending.pop() {
        if !seen.insert(id) || seen.len() > MAX_SOURCES {
            continue;
        }
        let def = m.def(id);
        match def.op {
            op!(Phi) => pending.extend(def.args.iter().step_by(2).take(MAX_SOURCES)),
            op!(Select) => pending.extend(def.args_from(1)),
            op!(CopyObject) => pending.push(def.arg(0)),
            op!(Load FunctionParameter FunctionCall) => {
                pending.extend(m.inflows(def).iter().take(MAX_SOURCES))
            }
            _ if def.is_access_chain() => {
                ensure!(!chains::enters_matrix(m, def),
                    ["2.16.1"] "a variable pointer can't point into a matrix, as %{id} does");
                pending.push(def.arg(usize::from(def.is_untyped_chain())));
            }
            _ if def.is_variable() => {
                let other = *variable.get_or_insert(id);
                let must_agree = is!(pointer, Phi Select)
                    && class == StorageClass::StorageBuffer
                    && !has!(m, VariablePointers);
                ensure!(!must_agree || other == id, ["2.16.1"]
                    "%{} may point into %{id} or %{other}, which needs the capability VariablePointers", pointer.id);
            }
            _ => {}
        }
    }
    Ok(())
}

/// For each place that pointers pass through, the pointers that flow into it. A place is a variable that holds them, a
/// parameter, or a function that returns them.
pub(crate) type Inflows = HashMap<u32, Vec<u32>>;

impl Module<'_> {
    /// The pointers that a load, a parameter or a call may give.
    fn inflows(&self, def: &Inst) -> &[u32] {
        let place = if is!(def, FunctionParameter) { def.id } else { def.arg(0) };
        self.inflows.get_or_init(|| find_inflows(self)).get(&place).map_or(&[], Vec::as_slice)
    }
}

fn find_inflows(m: &Module) -> Inflows {
    let mut inflows = Inflows::new();
    let mut note = |place: u32, value: u32| {
        if m.holds(m.type_of(value), Holds::LOGICAL_POINTER) {
            inflows.entry(place).or_default().push(value);
        }
    };
    for inst in m.insts() {
        match inst.op {
            op!(Store) => note(inst.arg(0), inst.arg(1)),
            op!(Variable) => note(inst.id, inst.arg(1)),
            op!(ReturnValue) => note(m.at(m.functions[inst.function as usize].insts.start).id, inst.arg(0)),
            op!(FunctionCall) => {
                let after = m.insts().iter().skip(m.def(inst.arg(0)).index as usize + 1);
                let parameters = after.take_while(|next| is!(next, FunctionParameter));
                inst.args_from(1)
                    .iter()
                    .zip(parameters)
                    .for_each(|(&value, parameter)| note(parameter.id, value));
            }
            _ => {}
        }
    }
    inflows
}

/// How far back a pointer is followed. Each step is itself checked, so little is lost beyond it.
const MAX_SOURCES: usize = 64;

/// The length of an array can't be asked through a variable pointer, or through one that derives from it.
pub(super) fn check_length(m: &Module, inst: &Inst) -> Verdict {
    let pointer = inst.arg(is!(inst, UntypedArrayLengthKHR).into());
    let is_variable = varies(m.def(pointer)) || varies(&m.root(pointer)?);
    ensure!(!is_variable || !is_abstract(m, m.pointer_value(pointer)?.0),
        ["2.16.1"] "%{pointer} is a variable pointer, which {} can't take", inst.op);
    Ok(())
}
