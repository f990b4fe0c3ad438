//! Which location and component each number of a stage's inputs or outputs has.

use spirl_ir::spv::{Decoration, ExecutionModel, StorageClass};
use spirl_ir::{Context, Decorations, Module, Type, TypeKind, Value};

/// More numbers than any device passes between two stages.
const MAX_LEAVES: usize = 1024;

/// A place between two stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    pub is_patch: bool,
    pub location: u32,
    pub component: u32,
}

/// One number of a variable.
pub(super) struct Leaf {
    /// The indices that lead to it, after that of the vertex.
    pub path: Vec<u32>,
    pub slot: Slot,
    pub ty: Type,
}

pub(super) struct Varying {
    pub variable: Value,
    /// Whether its first index picks a vertex or a primitive.
    pub is_arrayed: bool,
    pub leaves: Vec<Leaf>,
}

impl Varying {
    /// The numbers within what a path leads to.
    pub fn under<'a>(&'a self, path: &'a [u32]) -> impl Iterator<Item = &'a Leaf> {
        self.leaves.iter().filter(move |leaf| leaf.path.starts_with(path))
    }
}

/// The variables of a class that are not built-ins. `None` if the place of any depends on a specialisation constant.
pub(super) fn varyings(module: &Module, storage: StorageClass) -> Option<Vec<Varying>> {
    let (cx, model, mut all) = (&module.cx, module.entry_points.first()?.model, Vec::new());
    for variable in cx.declared().filter(|&it| cx.storage_class(cx.global(it).ty) == Some(storage)) {
        let (list, (_, whole)) = (cx.global(variable).decorations, cx.as_pointer(cx.global(variable).ty)?);
        let has = |kind| {
            let is_on = |list| cx.decoration(list, kind).is_some();
            let members = match cx.type_kind(cx.innermost_element(whole)) {
                TypeKind::Struct { members } => &members[..],
                _ => &[],
            };
            is_on(list) || members.iter().any(|member| is_on(member.decorations))
        };
        if has(Decoration::BuiltIn) || has(Decoration::PerTaskNV) {
            continue;
        }
        let (is_patch, is_input) = (has(Decoration::Patch), storage == StorageClass::Input);
        let is_arrayed = match model {
            ExecutionModel::TessellationControl => !is_patch,
            ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry => is_input && !is_patch,
            ExecutionModel::Fragment => has(Decoration::PerVertexKHR),
            _ => matches!(model, ExecutionModel::MeshEXT | ExecutionModel::MeshNV) && !is_input,
        };
        (has(Decoration::Location) && !has(Decoration::PerViewNV) && !has(Decoration::PassthroughNV))
            .then_some(())?;
        let mut walk = Walk {
            cx,
            next: Slot { is_patch, location: 0, component: 0 },
            path: Vec::new(),
            leaves: Vec::new(),
            steps: 0,
        };
        walk.place(list);
        walk.visit(if is_arrayed { cx.part_type(whole, 0)? } else { whole })?;
        all.push(Varying { variable, is_arrayed, leaves: walk.leaves });
    }
    Some(all)
}

struct Walk<'a> {
    cx: &'a Context,
    /// Where the next scalar or vector starts.
    next: Slot,
    path: Vec<u32>,
    leaves: Vec<Leaf>,
    steps: usize,
}

impl Walk<'_> {
    fn place(&mut self, list: Decorations) {
        self.next.location =
            self.cx.decoration_word(list, Decoration::Location).unwrap_or(self.next.location);
        self.next.component = self.cx.decoration_word(list, Decoration::Component).unwrap_or(0).min(3);
    }

    fn visit(&mut self, ty: Type) -> Option<()> {
        self.steps = Some(self.steps + 1).filter(|&steps| steps <= MAX_LEAVES)?;
        let (cx, (lane, lanes)) = (self.cx, self.cx.lanes(ty));
        if let Some(width) = cx.width(lane) {
            let (first, size) = (self.next, width.div_ceil(32));
            for index in 0..lanes {
                let at = first.component + index * size;
                let slot = Slot { location: first.location.checked_add(at / 4)?, component: at % 4, ..first };
                let path = self.path.iter().copied().chain((lanes > 1).then_some(index)).collect();
                self.leaves.push(Leaf { path, slot, ty: lane });
                self.next.location = slot.location.checked_add(1)?;
            }
            return Some(());
        }
        for index in 0..cx.part_count(ty)? {
            if let TypeKind::Struct { members } = cx.type_kind(ty) {
                self.place(members[index as usize].decorations);
            }
            self.path.push(index);
            self.visit(cx.part_type(ty, index)?)?;
            self.path.pop();
        }
        Some(())
    }
}
