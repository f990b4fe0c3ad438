//! The walk over decorations, and what may use a value that is rounded in a chosen way.

use spirl_spec::judge::decorations;

use crate::prelude::*;

pub(super) fn check(m: &Module) {
    let (all, is_plain) = (m.all_decorations(), |it: &Decorated| is!(m.at(it.site), Decorate MemberDecorate));
    for (position, it) in all.iter().enumerate() {
        // Those of one kind are together.
        let is_repeated = all.get(position.wrapping_sub(1)).is_some_and(|other| {
            (other.target, other.member, other.kind) == (it.target, it.member, it.kind)
                && is_plain(other)
                && is_plain(it)
        });
        let is_direct = is_plain(it) || is!(m.at(it.site), DecorateId MemberDecorateIdEXT);
        match m.def(it.target) {
            group if is!(group, DecorationGroup) => {
                m.judge_at(it.site, decorations::company(m, it, is_repeated))
            }
            target => decorations::check(m, it, target, is_repeated, is_direct),
        }
    }
    if has!(m, Shader) && all.iter().any(|it| it.kind == Decoration::FPRoundingMode) {
        for inst in m.insts() {
            m.judge(inst, rounded_uses(m, inst));
        }
    }
}

/// A shader rounds in a chosen way only what it then stores as 16-bit floats.
fn rounded_uses(m: &Module, user: &Inst) -> Verdict {
    for &id in m.uses(user).iter().filter(|&&id| m.is_decorated(id, Decoration::FPRoundingMode)) {
        if m.is_remark(user) || is!(user, FConvert) || m.holds(m.type_of(id), Holds::BFLOAT16 | Holds::FLOAT8)
        {
            continue;
        }
        let is_stored = is!(user, Store)
            && m.pointer(m.type_of(user.arg(0))).is_some_and(|(class, pointee)| {
                m.fits(pointee, FLOAT.bits(16).or_vector())
                    && storage::row(class).holds_16_bits.is_some()
                    && class != StorageClass::Workgroup
            });
        ensure!(is_stored,
            ["2.16.2"]
            "%{id} has an FPRoundingMode, so it may only be stored as 16-bit floats to a buffer or an interface");
    }
    Ok(())
}
