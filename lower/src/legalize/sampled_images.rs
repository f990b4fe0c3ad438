//! Loads each image and sampler, and makes each `sampled_image`, again where control flow separates it from its use.
//!
//! SPIR-V wants the two in one block ("Universal Validation Rules"), and every structured op ends a block.

use crate::Changed;
use spirl_ir::spv::Capability;
use spirl_ir::{
    At, Contents, Context, Error, Event, Function, KindSet, Module, Op, OpKind, Role, Value, ValueMap, Walk,
};

/// How long a chain of loads, copies and `sampled_image`s is made again.
const MAX_DEPTH: u32 = 16;

/// For each handle that can be made again: the run of straight code where it last was, and what it is called there.
type Latest = ValueMap<Option<(u32, Value)>>;

pub fn place_sampled_images(module: &mut Module) -> Result<Changed, Error> {
    const STRUCTURED: KindSet = KindSet::of(&[OpKind::If, OpKind::Switch, OpKind::Loop, OpKind::Scope]);
    let (is_bindless, mut changed) = (module.capabilities().contains(&Capability::BindlessTextureNV), false);
    for index in 0..if module.cx.may_hold(Contents::HANDLE) { module.funcs().len() } else { 0 } {
        let id = module.funcs()[index];
        if module[id].kinds().intersects(&STRUCTURED)
            && (is_bindless || !are_plainly_placed(&module[id], &module.cx))
        {
            let (func, cx) = module.edit(id);
            changed |= place_in(func, cx);
        }
    }
    Ok(changed)
}

/// Whether each handle is made a few ops before its use, with no control flow in between. Only a bindless one can
/// have other users than these.
fn are_plainly_placed(func: &Function, cx: &Context) -> bool {
    const USERS: KindSet = KindSet::with_role(Role::IMAGE.or(Role::FORWARD))
        .or(KindSet::of(&[OpKind::SampledImage, OpKind::FunctionCall, OpKind::Return]))
        .or(KindSet::WITHOUT_ROWS);
    func.ops_of(|kind| USERS.contains(kind)).all(|(_, data)| {
        let handles = data.operands.iter().filter(|&&it| cx.holds(func.type_of(cx, it), Contents::HANDLE));
        handles.filter_map(|&handle| func.def_op(handle)).all(|maker| {
            let before = std::iter::successors(data.prev(), |&op| func[op].prev()).take(MAX_DEPTH as usize);
            before.take_while(|&op| !func[op].kind.is_structured()).any(|op| op == maker)
        })
    })
}

fn place_in(func: &mut Function, cx: &Context) -> Changed {
    let (mut walk, mut latest, mut run, mut changed) = (Walk::new(func), Latest::new(func, None), 0, false);
    while let Some(event) = walk.next(func) {
        let Event::Op(op) = event else {
            run += 1;
            continue;
        };
        changed |= bring_operands(func, &mut latest, op, run, MAX_DEPTH);
        if let Some(result) = func[op]
            .result()
            .filter(|&it| cx.holds(func[it].ty, Contents::HANDLE) && func.can_rebuild(cx, op))
        {
            latest[result] = Some((run, result));
        }
    }
    changed
}

fn bring_operands(func: &mut Function, latest: &mut Latest, op: Op, run: u32, depth: u32) -> Changed {
    let mut changed = false;
    for index in 0..func[op].operands.len() {
        let operand = func[op].operands[index];
        let (Some((made_in, mut current)), Some(maker)) = (latest[operand], func.def_op(operand)) else {
            continue;
        };
        if made_in != run && depth > 0 {
            let copy = func.insert_copy(At::Before(op), maker);
            bring_operands(func, latest, copy, run, depth - 1);
            current = func[copy].result().unwrap_or(operand);
            (latest[operand], latest[current], changed) = (Some((run, current)), Some((run, current)), true);
        } else if made_in != run {
            continue;
        }
        func.operands_mut(op)[index] = current;
    }
    changed
}
