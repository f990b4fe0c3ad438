//! The structurizer: free-form bodies become structured ops.
//!
//! It follows Ramsey, "Beyond Relooper" (ICFP 2022). A block with one way in is placed where that
//! edge is; any other *follows* a structured op in its immediate dominator, and is reached by `exit`.
//! No block is copied and each op moves once. Three things are added to that:
//!
//! - merges that SPIR-V declares are pinned, so that invocations reconverge where the input said;
//! - other loops are kept minimal, by moving the paths that leave them to after their end;
//! - a cycle with several entries gets one, which dispatches on a value.
//!
//! Afterwards [`repair_scopes`] threads the values that dominance made visible and nesting does not.

mod build;
mod irreducible;
mod loops;
mod plan;
mod repair;

pub use repair::repair_scopes;

use crate::analysis::{Node, Use};
use crate::{Block, Body, Context, Event, Function, Literals};
use plan::{Obstacle, Plan};

/// What a block of SPIR-V declares with `OpSelectionMerge` or `OpLoopMerge`.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    /// The merge block.
    pub merge: Node,
    /// A loop's continue target.
    pub continue_target: Option<Node>,
    /// A loop's control words. A selection's are on its branch.
    pub loop_hints: Literals,
}

crate::pooled!(Option<Merge>);

/// Gives structured form to every free-form body of a function that verifies. Returns whether it had any.
pub fn structurize(func: &mut Function, cx: &mut Context) -> bool {
    if !func.has_free_form() {
        return false;
    }
    let (mut bodies, mut continuing_depth) = (Vec::new(), 0);
    for event in func.events() {
        match event {
            Event::Enter(block) if func[func[block].body()].blocks().get(1) == Some(&block) => {
                bodies.push((func[block].body(), continuing_depth > 0));
            }
            Event::Enter(block) if func.is_continuing(block) => continuing_depth += 1,
            Event::Leave(block) if func.is_continuing(block) => continuing_depth -= 1,
            _ => {}
        }
    }
    for (body, is_in_continuing) in bodies {
        // It may have been in a block that could not be reached.
        if func.has_body(body) {
            let plan = plan_body(func, cx, body, &[], false);
            build::build(func, cx, body, &plan, &[], is_in_continuing);
        }
    }
    repair_scopes(func, cx);
    true
}

/// Gives structured form to a function just read, whose one body has the merges listed for its blocks.
///
/// Merges that don't describe the graph, and all unless `are_binding`, only lend their hints. The
/// function need not verify: a use that its definition does not dominate may be the error. The result says
/// whether every value was in scope as it stood.
///
/// `crossings` has a defining and a using block for each value that leaves its own, the entry aside.
pub fn structurize_declared(
    func: &mut Function,
    cx: &mut Context,
    merges: &[Option<Merge>],
    are_binding: bool,
    crossings: &[(Node, Node)],
) -> Result<bool, Use> {
    if !func.has_free_form() {
        return Ok(true);
    }
    let plan = plan_body(func, cx, func.body(), merges, are_binding);
    let homes = build::build(func, cx, func.body(), &plan, merges, false);
    let home = |node: Node| homes.get(node as usize).copied().filter(|&block| block != Block::NONE);
    let is_in_scope = |&(defines, uses): &(Node, Node)| match (home(defines), home(uses)) {
        (Some(outer), Some(inner)) => {
            let around = std::iter::successors(Some(inner), |&block| Some(func[func.holder(block)?].block()));
            plan.dominators.dominates(defines, uses) && around.take(MAX_LOOKOUT).any(|block| block == outer)
        }
        (_, inner) => inner.is_none(),
    };
    if !crossings.iter().all(is_in_scope) {
        return repair_scopes(func, cx).map_or(Ok(false), Err);
    }
    func.resolve_aliases();
    func.prune_records();
    Ok(true)
}

/// How many blocks around a use are searched for its definition, before all scopes are walked instead.
const MAX_LOOKOUT: usize = 24;

fn plan_body(
    func: &mut Function,
    cx: &mut Context,
    body: Body,
    merges: &[Option<Merge>],
    mut pin: bool,
) -> Plan {
    loop {
        match Plan::new(func, body, if pin { merges } else { &[] }) {
            Ok(plan) => break plan,
            Err(Obstacle::Irreducible) if !pin => irreducible::add_dispatchers(func, cx, body),
            Err(_) => pin = false,
        }
    }
}
