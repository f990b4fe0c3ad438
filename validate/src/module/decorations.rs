//! The decorations of each id and member, with groups spelled out.

use crate::prelude::*;

impl Module<'_> {
    pub(super) fn index_decorations(&mut self) -> Verdict {
        let order = |it: &Decorated| (it.target, it.member, it.kind, it.site);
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
                let kind = Decoration(*kind);
                let value = if kind == Decoration::LinkageAttributes {
                    parameters.last()
                } else {
                    parameters.first()
                };
                all.push(Decorated {
                    target: inst.arg(0),
                    member,
                    kind,
                    value: value.copied().unwrap_or(0),
                    site: inst.index,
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
                    all.push(Decorated { target: target[0], member, site: inst.index, ..all[position] });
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
    pub fn all_decorations(&self) -> &[Decorated] {
        &self.decorated
    }

    /// The decorations of an id and of its members.
    pub fn decorations(&self, id: u32) -> &[Decorated] {
        let rest = self.decorated.get(self.def(id).first_decoration as usize..).unwrap_or_default();
        &rest[..rest.partition_point(|it| it.target == id)]
    }
}
