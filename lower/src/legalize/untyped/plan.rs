//! How each access is aligned, and from that what each root must be able to do.

use super::cells::{Needs, is_copied};
use super::flow::Flow;
use super::layout::{align_at, unsigned};
use super::transfers::only_moves;
use super::values::Types;
use super::webs::{SIZED_COPY, has_pointer};
use crate::support::first_mask_length;
use spirl_ir::spv::MemoryAccess;
use spirl_ir::{Context, OpData, OpKind, Role, Type, Value};

pub struct Plan<'a> {
    pub flow: Flow<'a>,
    pub types: Types<'a>,
    /// Those of each root, and last those of all that device addresses point to.
    pub needs: Vec<Needs>,
}

impl<'a> Plan<'a> {
    pub fn new(cx: &Context, flow: Flow<'a>, types: Types<'a>) -> Self {
        let plan = Self { flow, types, needs: Vec::new() };
        Self { needs: plan.find_needs(cx), ..plan }
    }

    pub fn device_needs(&self) -> &Needs {
        &self.needs[self.flow.roots.len()]
    }
    /// What a pointer pointed to before it was lowered.
    pub fn pointee(&self, cx: &Context, pointer: Value) -> Type {
        cx.as_pointer(self.flow.func.type_of(cx, pointer)).map_or(Type::VOID, |(_, pointee)| pointee)
    }

    /// The alignment of an access's pointer: the better of what is stated and what is known.
    ///
    /// A kernel that states none promises that of the type. A shader promises nothing.
    pub fn align(&self, cx: &Context, op: &OpData, operand: usize) -> u32 {
        let (pointer, literals) = (op.operands[operand], cx.literals(op.literals()));
        let (first, second) = literals.split_at(first_mask_length(literals).min(literals.len()));
        let stated = match if operand == 1 && !second.is_empty() { second } else { first } {
            &[mask, align, ..] if MemoryAccess(mask).contains(MemoryAccess::Aligned) => {
                align_at(1 << 8, align)
            }
            _ if self.types.layouts.is_kernel && op.kind != SIZED_COPY => {
                self.types.layouts.extent(self.pointee(cx, pointer)).map_or(1, |it| it.align)
            }
            _ => 1,
        };
        stated.max(self.flow.origin(cx, pointer).align)
    }

    pub fn is_step_in_doubt(&self, cx: &Context, pointer: Value) -> bool {
        let (layouts, ty) = (self.types.layouts, self.flow.func.type_of(cx, pointer));
        let is_odd =
            |&root: &usize| layouts.is_step_in_doubt(cx, ty, self.pointee(cx, self.flow.roots[root]));
        !layouts.is_kernel && self.flow.origin(cx, pointer).roots.iter().any(is_odd)
    }

    /// How many bytes a copy moves, if that is a constant.
    pub fn copied_size(&self, cx: &Context, op: &OpData) -> Option<u32> {
        match op.kind {
            SIZED_COPY => cx.as_u32(op.operands[2]),
            _ => self.types.layouts.extent(self.pointee(cx, op.operands[0])).map(|it| it.size),
        }
    }

    /// How many bytes a copy moves at a time.
    pub fn copied_piece(&self, cx: &Context, op: &OpData) -> u32 {
        align_at(4, self.align(cx, op, 0) | self.align(cx, op, 1) | self.copied_size(cx, op).unwrap_or(1))
    }

    fn find_needs(&self, cx: &Context) -> Vec<Needs> {
        let func = self.flow.func;
        let mut all = vec![Needs::default(); self.flow.roots.len() + 1];
        let mut add = |pointer, own: &Needs, op: OpKind| {
            let origin = self.flow.origin(cx, pointer);
            for root in origin.roots.into_iter().chain(origin.is_foreign.then_some(self.flow.roots.len())) {
                let needs = &mut all[root];
                (needs.sizes, needs.typed) = (needs.sizes | own.sizes, needs.typed | own.typed);
                needs.written |= if op == OpKind::Load { 0 } else { own.sizes };
                needs.unit = match own.unit.and_then(|unit| cx.width(unit)) {
                    Some(width) if only_moves(op) => Some(unsigned(width / 8)),
                    _ if op.is(Role::ATOMIC) => own.unit,
                    _ => needs.unit.or(own.unit),
                };
            }
        };
        let of_value = |ty, align| {
            let mut needs = Needs::default();
            self.types.note(cx, ty, align, &mut needs);
            needs
        };
        for op in func.ops().map(|op| &func[op]) {
            match (op.kind, op.pointer()) {
                (OpKind::CopyMemory | SIZED_COPY, _) => {
                    let own = Needs { sizes: self.copied_piece(cx, op), ..Needs::default() };
                    add(op.operands[0], &own, OpKind::Store);
                    add(op.operands[1], &own, OpKind::Load);
                }
                (kind, Some(pointer)) if has_pointer(cx, func.type_of(cx, pointer)) => {
                    let align = if kind.is(Role::ATOMIC) { 8 } else { self.align(cx, op, 0) };
                    add(pointer, &of_value(self.pointee(cx, pointer), align), kind);
                }
                _ => {}
            }
        }
        for &root in self.flow.roots.iter().filter(|&&root| self.starts_filled(cx, root)) {
            add(root, &of_value(self.pointee(cx, root), self.flow.origin(cx, root).align), OpKind::Store);
        }
        all
    }

    /// Whether code must put a root's first value into its cells.
    pub fn starts_filled(&self, cx: &Context, root: Value) -> bool {
        let func = self.flow.func;
        match cx.as_pointer(func.type_of(cx, root)) {
            Some((storage, held)) if root.is_global() => is_copied(storage) && !cx.is_buffer_block(held),
            _ => func.def_op(root).is_some_and(|op| !func[op].operands.is_empty()),
        }
    }
}
