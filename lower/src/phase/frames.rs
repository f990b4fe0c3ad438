//! The locations of inlined ops, which gain a `DebugInlinedAt` frame for the call.

use rustc_hash::FxHashMap;
use spirl_ir::spv::{Opcode, ShaderDebug};
use spirl_ir::{Context, GlobalKind, Location, LocationData, Place, Type, Value};

/// How many of a callee's own frames are kept, so that a long chain of calls does not cost its square.
const MAX_FRAMES: usize = 16;

pub(super) struct InlinedFrames {
    call: Location,
    has_scope: bool,
    locations: FxHashMap<Location, Location>,
    /// The copy of each frame that the callee had, and for `None`, the call's own.
    frames: FxHashMap<Option<Value>, Value>,
}

impl InlinedFrames {
    pub fn new(cx: &Context, call: Location) -> Self {
        Self {
            call,
            has_scope: cx.location(call).scope.is_some(),
            locations: FxHashMap::default(),
            frames: FxHashMap::default(),
        }
    }

    /// The location of the copy of an op that had this one.
    #[inline]
    pub fn inlined(&mut self, cx: &mut Context, location: Location) -> Location {
        if location == Location::NONE {
            return self.call;
        }
        if self.has_scope { self.with_frame(cx, location) } else { location }
    }

    fn with_frame(&mut self, cx: &mut Context, location: Location) -> Location {
        if cx.location(location).scope.is_none() {
            return location;
        }
        if let Some(&known) = self.locations.get(&location) {
            return known;
        }
        let data = *cx.location(location);
        let inlined_at = self.frame(cx, data.inlined_at, MAX_FRAMES);
        *self.locations.entry(location).or_insert(cx.add_location(LocationData { inlined_at, ..data }))
    }

    /// A copy of a chain of frames that goes on to the call.
    fn frame(&mut self, cx: &mut Context, old: Option<Value>, depth: usize) -> Option<Value> {
        let old = old.filter(|_| depth > 0);
        if let Some(&known) = self.frames.get(&old) {
            return Some(known);
        }
        let call = *cx.location(self.call);
        let set = cx.ext_set_of(call.scope?)?;
        // The older sets have the line as a literal, and so one operand less.
        let has_only_ids = cx.as_str(set)?.starts_with("NonSemantic.");
        let (operands, literals) = match old.map(|old| cx.global(old).kind.clone()) {
            Some(GlobalKind::Generic { operands, literals, .. }) => {
                let (own, outer) = operands.split_at_checked(2 + usize::from(has_only_ids))?;
                (
                    own.iter().copied().chain(self.frame(cx, outer.first().copied(), depth - 1)).collect(),
                    literals,
                )
            }
            Some(_) => return None,
            None => {
                let line =
                    if let Some(Place::Source { line, .. }) = cx.source_place(self.call) { line } else { 0 };
                let operands = [Some(set), has_only_ids.then(|| cx.u32(line)), call.scope, call.inlined_at];
                let literals = [ShaderDebug::DebugInlinedAt.0, line];
                (
                    operands.into_iter().flatten().collect(),
                    cx.intern_literals(&literals[..2 - usize::from(has_only_ids)]),
                )
            }
        };
        let frame =
            cx.declare(Type::VOID, GlobalKind::Generic { opcode: Opcode::ExtInst, operands, literals });
        self.frames.insert(old, frame);
        Some(frame)
    }
}
