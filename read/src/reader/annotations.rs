//! Names and decorations, which come before what they describe and wait here for it.

use super::ids::{Entry, Ids, Meaning};
use super::{endless_string, fault, instruction_at, leading};
use rustc_hash::FxHashSet;
use spirl_ir::binary::RawInstruction;
use spirl_ir::grammar::OperandKind;
use spirl_ir::spv::{Decoration, Opcode};
use spirl_ir::{Attribute, Context, Decorations, Error, ErrorKind, Member, Name, Spare};

/// Decoration groups multiply, so their expansion has a limit.
const MAX_ANNOTATIONS: usize = 1 << 22;

pub(super) type DecorationList = Vec<Attribute<Decoration>>;

#[derive(Clone, Copy)]
enum Content {
    /// Where its parameters start in the module.
    Decoration(Decoration, u32),
    MemberName(Name),
}

#[derive(Clone, Copy)]
struct Annotation {
    /// Where its instruction is.
    offset: u32,
    member: Option<u32>,
    content: Content,
    /// The position of the next on the same id. The last leads round to the first.
    next: u32,
}

spirl_ir::pooled!(Annotation);

pub(super) struct Annotations<'w> {
    words: &'w [u32],
    all: Spare<Annotation>,
    /// The decorations that were last asked for.
    list: Spare<Attribute<Decoration>>,
    may_repeat: bool,
    has_ids: bool,
}

pub(super) fn is_annotation(opcode: Opcode) -> bool {
    matches!(
        opcode,
        Opcode::Name
            | Opcode::MemberName
            | Opcode::Decorate
            | Opcode::DecorateId
            | Opcode::DecorateString
            | Opcode::MemberDecorate
            | Opcode::MemberDecorateIdEXT
            | Opcode::MemberDecorateString
            | Opcode::DecorationGroup
            | Opcode::GroupDecorate
            | Opcode::GroupMemberDecorate
    )
}

/// Removes a decoration from a list, and returns it.
pub(super) fn take(list: &mut DecorationList, kind: Decoration) -> Option<Attribute<Decoration>> {
    let found = list.remove(list.iter().position(|decoration| decoration.kind == kind)?);
    list.retain(|decoration| decoration.kind != kind);
    Some(found)
}

#[inline]
fn name(cx: &mut Context, inst: &RawInstruction, words: &[u32]) -> Result<Name, Error> {
    cx.add_encoded_name(words).ok_or_else(|| endless_string(inst))
}

/// The annotations of an id, in the order of the input.
#[inline]
fn of(all: &[Annotation], entry: Entry) -> impl Iterator<Item = Annotation> {
    let last = entry.last_annotation.wrapping_sub(1);
    let first = all.get(last as usize).map(|it| it.next);
    std::iter::successors(first, move |&it| (it != last).then(|| all[it as usize].next))
        .map(|it| all[it as usize])
}

impl<'w> Annotations<'w> {
    pub fn new(words: &'w [u32]) -> Self {
        Self { words, all: Spare::new(), list: Spare::new(), may_repeat: false, has_ids: false }
    }

    #[inline]
    pub fn add(&mut self, ids: &mut Ids, cx: &mut Context, inst: &RawInstruction<'w>) -> Result<(), Error> {
        let ([id], rest) = leading(inst)?;
        let decoration =
            |kind, rest: &[u32]| Content::Decoration(Decoration(kind), (inst.end() - rest.len()) as u32);
        let (member, content) = match inst.opcode {
            Opcode::Name => {
                ids.entry(inst, id)?.name = Some(name(cx, inst, rest)?);
                return Ok(());
            }
            Opcode::MemberName => {
                let ([_, member], rest) = leading(inst)?;
                (Some(member), Content::MemberName(name(cx, inst, rest)?))
            }
            Opcode::Decorate | Opcode::DecorateId | Opcode::DecorateString => {
                let ([_, kind], rest) = leading(inst)?;
                self.has_ids |= inst.opcode == Opcode::DecorateId;
                self.may_repeat |=
                    matches!(Decoration(kind), Decoration::NoSignedWrap | Decoration::NoUnsignedWrap);
                (None, decoration(kind, rest))
            }
            Opcode::DecorationGroup => return ids.define(inst, id, Meaning::Unusable).map(drop),
            Opcode::GroupDecorate | Opcode::GroupMemberDecorate => {
                return self.add_group(ids, inst, id, rest);
            }
            _ => {
                let ([_, member, kind], rest) = leading(inst)?;
                (Some(member), decoration(kind, rest))
            }
        };
        self.push(ids, inst, id, Annotation { offset: inst.offset as u32, member, content, next: 0 })
    }

    #[cold]
    fn add_group(
        &mut self,
        ids: &mut Ids,
        inst: &RawInstruction,
        group: u32,
        targets: &[u32],
    ) -> Result<(), Error> {
        let group: Vec<_> = of(&self.all, ids.get(group)).collect();
        for target in targets.chunks_exact(if inst.opcode == Opcode::GroupDecorate { 1 } else { 2 }) {
            let (id, member) = (target[0], target.get(1).copied());
            for &annotation in &group {
                self.push(ids, inst, id, Annotation { member, ..annotation })?;
            }
        }
        self.may_repeat = true;
        Ok(())
    }

    #[inline(always)]
    fn push(
        &mut self,
        ids: &mut Ids,
        inst: &RawInstruction,
        id: u32,
        annotation: Annotation,
    ) -> Result<(), Error> {
        let position = self.all.len() as u32;
        if position as usize >= MAX_ANNOTATIONS {
            return Err(too_many(inst));
        }
        let earlier = std::mem::replace(&mut ids.entry(inst, id)?.last_annotation, position + 1);
        let earlier = self.all.get_mut(earlier.wrapping_sub(1) as usize);
        let next = earlier.map_or(position, |earlier| std::mem::replace(&mut earlier.next, position));
        self.all.push(Annotation { next, ..annotation });
        Ok(())
    }

    /// Whether a decoration of this id names an id, which may be yet to come.
    #[inline]
    pub fn names_ids(&self, entry: Entry) -> bool {
        self.has_ids
            && of(&self.all, entry)
                .any(|it| instruction_at(self.words, it.offset).opcode == Opcode::DecorateId)
    }

    /// The decorations of an id itself.
    pub fn list(&mut self, ids: &Ids, cx: &mut Context, entry: Entry) -> Result<&mut DecorationList, Error> {
        self.list.clear();
        for annotation in of(&self.all, entry).filter(|annotation| annotation.member.is_none()) {
            annotation.add_to(&mut self.list, self.words, ids, cx)?;
        }
        self.drop_repeats();
        Ok(&mut self.list)
    }

    /// Groups can say one thing twice, which a plain decoration may not. llvm-spirv does so with promises not to wrap.
    #[inline]
    fn drop_repeats(&mut self) {
        if self.may_repeat {
            let mut seen = FxHashSet::default();
            self.list.retain(|decoration| seen.insert(decoration.clone()));
        }
    }

    #[inline]
    pub fn decorations(&mut self, ids: &Ids, cx: &mut Context, entry: Entry) -> Result<Decorations, Error> {
        if entry.last_annotation == 0 {
            return Ok(Decorations::NONE);
        }
        let list = self.list(ids, cx, entry)?;
        Ok(cx.intern_decorations(list))
    }

    /// Gives the members of a struct their names, offsets and decorations.
    pub fn annotate_members(
        &mut self,
        ids: &Ids,
        cx: &mut Context,
        entry: Entry,
        members: &mut [Member],
    ) -> Result<(), Error> {
        let mut decorated = Spare::new();
        for annotation in of(&self.all, entry) {
            let Some(index) = annotation.member else { continue };
            let inst = || instruction_at(self.words, annotation.offset);
            let member = members.get_mut(index as usize);
            let member = member.ok_or_else(|| fault(&inst(), format!("the struct has no member {index}")))?;
            match annotation.content {
                Content::MemberName(name) => member.name = Some(name),
                Content::Decoration(Decoration::Offset, start) if start as usize + 1 == inst().end() => {
                    member.offset = Some(self.words[start as usize])
                }
                Content::Decoration(..) => decorated.push(annotation),
            }
        }
        decorated.sort_by_key(|annotation| annotation.member);
        for group in decorated.chunk_by(|a, b| a.member == b.member) {
            self.list.clear();
            group.iter().try_for_each(|annotation| annotation.add_to(&mut self.list, self.words, ids, cx))?;
            self.drop_repeats();
            members[group[0].member.unwrap_or(0) as usize].decorations = cx.intern_decorations(&self.list);
        }
        Ok(())
    }
}

#[cold]
fn too_many(inst: &RawInstruction) -> Error {
    Error::new(ErrorKind::Limit, format!("the module has more than {MAX_ANNOTATIONS} decorations"))
        .at(inst.place())
}

impl Annotation {
    #[inline(always)]
    fn add_to(
        self,
        list: &mut DecorationList,
        words: &[u32],
        ids: &Ids,
        cx: &mut Context,
    ) -> Result<(), Error> {
        let Content::Decoration(kind, start) = self.content else { return Ok(()) };
        let inst = instruction_at(words, self.offset);
        let parameters = &words[start as usize..inst.end()];
        let (values, literals) = ids.parameters(cx, &inst, OperandKind::Decoration, kind.0, parameters)?;
        list.push(Attribute { kind, literals, values });
        Ok(())
    }
}
