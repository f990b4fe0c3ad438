//! The decorations of each id and member, with groups spelled out.

use super::NONE;
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(crate) struct Decorated<'a> {
    pub target: u32,
    /// `NONE` for the id itself.
    pub member: u32,
    pub kind: Decoration,
    pub parameters: &'a [u32],
    /// The position of the instruction that applies it.
    pub inst: u32,
}

impl Decorated<'_> {
    pub fn value(&self) -> u32 {
        self.parameters.first().copied().unwrap_or(0)
    }

    pub fn is_on_member(&self) -> bool {
        self.member != NONE
    }
}

impl<'a> Module<'a> {
    pub(super) fn index_decorations(&mut self) -> Verdict {
        let order = |it: &Decorated| (it.target, it.member, it.kind, it.inst);
        let mut all = Vec::new();
        for inst in self.globals() {
            let (member, rest) = match inst.op {
                op!(Decorate DecorateId DecorateString) => (NONE, inst.args_from(1)),
                op!(MemberDecorate MemberDecorateString MemberDecorateIdEXT) => {
                    (inst.arg(1).min(NONE - 1), inst.args_from(2))
                }
                _ => continue,
            };
            if let [kind, parameters @ ..] = rest {
                all.push(Decorated {
                    target: inst.arg(0),
                    member,
                    kind: Decoration(*kind),
                    parameters,
                    inst: inst.index,
                });
            }
        }
        all.sort_unstable_by_key(order);
        let direct = all.len();
        for inst in self.globals().iter().filter(|inst| is!(inst, GroupDecorate GroupMemberDecorate)) {
            let [first, end] = [0, 1].map(|after| {
                all[..direct].partition_point(|it| u64::from(it.target) < u64::from(inst.arg(0)) + after)
            });
            for target in inst.args_from(1).chunks(if is!(inst, GroupDecorate) { 1 } else { 2 }) {
                self.spend(16 * (end - first))?;
                let member = target.get(1).map_or(NONE, |&member| member.min(NONE - 1));
                for position in first..end {
                    all.push(Decorated { target: target[0], member, inst: inst.index, ..all[position] });
                }
            }
        }
        all.sort_by_key(order);
        for (position, decorated) in all.iter().enumerate().rev() {
            let target = self.position(decorated.target);
            if let Some(target) = self.insts.get_mut(target as usize) {
                target.first_decoration = position as u32;
            }
        }
        self.decorated = all;
        Ok(())
    }

    /// In order of target, member and kind.
    pub fn all_decorations(&self) -> &[Decorated<'a>] {
        &self.decorated
    }

    /// The first decoration of a kind on a member, or on the id itself for `NONE`.
    #[inline]
    pub fn member_decoration(&self, id: u32, member: u32, kind: Decoration) -> Option<&Decorated<'a>> {
        let rest = self.decorated.get(self.def(id).first_decoration as usize..)?;
        let found =
            rest.get(rest.partition_point(|it| (it.target, it.member, it.kind) < (id, member, kind)))?;
        ((found.target, found.member, found.kind) == (id, member, kind)).then_some(found)
    }

    /// The first parameter of a decoration, or 0 if it has none.
    #[inline]
    pub fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.member_decoration(id, NONE, kind).map(Decorated::value)
    }

    #[inline]
    pub fn is_decorated(&self, id: u32, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    /// The decorations of an id and of its members.
    pub fn decorations(&self, id: u32) -> &[Decorated<'a>] {
        let rest = self.decorated.get(self.def(id).first_decoration as usize..).unwrap_or_default();
        &rest[..rest.partition_point(|it| it.target == id)]
    }

    /// Whether a struct is a `Block` or a `BufferBlock`.
    pub fn is_block(&self, ty: u32) -> bool {
        self.is_decorated(ty, Decoration::Block) || self.is_decorated(ty, Decoration::BufferBlock)
    }

    /// Whether a struct's members are built-ins. If one is, all must be.
    pub fn has_built_in_members(&self, ty: u32) -> bool {
        self.member_decoration(ty, 0, Decoration::BuiltIn).is_some()
    }
}
