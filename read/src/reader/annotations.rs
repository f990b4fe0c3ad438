//! Names and decorations, which come before what they describe and wait here for it.

use super::ids::{Entry, Ids, Meaning};
use super::{endless_string, fault, leading};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirl_ir::binary::RawInstruction;
use spirl_ir::grammar::OperandKind;
use spirl_ir::spv::{Decoration, Opcode};
use spirl_ir::{Attribute, Context, Decorations, Error, ErrorKind, List, Member, Name};

/// Decoration groups multiply, so their expansion has a limit.
const MAX_ANNOTATIONS: usize = 1 << 22;

pub(super) type DecorationList = SmallVec<[Attribute<Decoration>; 4]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Content<'w> {
    Decoration(Decoration, &'w [u32]),
    MemberName(Name),
}

#[derive(Clone, Copy)]
struct Annotation<'w> {
    inst: RawInstruction<'w>,
    member: Option<u32>,
    content: Content<'w>,
    /// The one before it on the same id, counted from 1.
    earlier: u32,
}

pub(super) struct Annotations<'w> {
    list: Vec<Annotation<'w>>,
    has_groups: bool,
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
    let found = Some(list.iter().find(|decoration| decoration.kind == kind)?.clone());
    list.retain(|decoration| decoration.kind != kind);
    found
}

/// Removes a decoration from a list, and returns its number.
pub(super) fn take_word(list: &mut DecorationList, kind: Decoration) -> Option<u32> {
    take(list, kind)?.literals.first().copied()
}

fn name(cx: &mut Context, inst: &RawInstruction, words: &[u32]) -> Result<Name, Error> {
    cx.add_encoded_name(words).ok_or_else(|| endless_string(inst))
}

impl<'w> Annotations<'w> {
    pub fn with_capacity(count: usize) -> Self {
        Self { list: Vec::with_capacity(count), has_groups: false, has_ids: false }
    }

    pub fn add(&mut self, ids: &mut Ids, cx: &mut Context, inst: &RawInstruction<'w>) -> Result<(), Error> {
        let ([id], rest) = leading(inst)?;
        match inst.opcode {
            Opcode::Name => ids.entry(inst, id)?.name = Some(name(cx, inst, rest)?),
            Opcode::MemberName => {
                let ([_, member], rest) = leading(inst)?;
                self.push(ids, inst, id, Some(member), Content::MemberName(name(cx, inst, rest)?))?;
            }
            Opcode::Decorate | Opcode::DecorateId | Opcode::DecorateString => {
                let ([_, kind], rest) = leading(inst)?;
                self.has_ids |= inst.opcode == Opcode::DecorateId;
                self.push(ids, inst, id, None, Content::Decoration(Decoration(kind), rest))?;
            }
            Opcode::DecorationGroup => _ = ids.define(inst, id, Meaning::Unusable)?,
            Opcode::GroupDecorate | Opcode::GroupMemberDecorate => {
                self.has_groups = true;
                let group: Vec<_> = self.of(ids.get(id)).into_iter().copied().collect();
                for target in rest.chunks_exact(if inst.opcode == Opcode::GroupDecorate { 1 } else { 2 }) {
                    for annotation in &group {
                        self.push(
                            ids,
                            &annotation.inst,
                            target[0],
                            target.get(1).copied(),
                            annotation.content,
                        )?;
                    }
                }
            }
            _ => {
                let ([_, member, kind], rest) = leading(inst)?;
                self.push(ids, inst, id, Some(member), Content::Decoration(Decoration(kind), rest))?;
            }
        }
        Ok(())
    }

    fn push(
        &mut self,
        ids: &mut Ids,
        inst: &RawInstruction<'w>,
        id: u32,
        member: Option<u32>,
        content: Content<'w>,
    ) -> Result<(), Error> {
        if self.list.len() >= MAX_ANNOTATIONS {
            let message = format!("the module has more than {MAX_ANNOTATIONS} decorations");
            return Err(Error::new(ErrorKind::Limit, message).at(inst.place()));
        }
        let earlier =
            std::mem::replace(&mut ids.entry(inst, id)?.last_annotation, self.list.len() as u32 + 1);
        self.list.push(Annotation { inst: *inst, member, content, earlier });
        Ok(())
    }

    /// The annotations of an id, in the order of the input.
    fn of(&self, entry: Entry) -> SmallVec<[&Annotation<'w>; 24]> {
        let (mut all, mut number) = (SmallVec::<[&Annotation; 24]>::new(), entry.last_annotation);
        while let Some(annotation) = self.list.get((number as usize).wrapping_sub(1)) {
            all.push(annotation);
            number = annotation.earlier;
        }
        all.reverse();
        // Groups can say one thing twice, which a plain decoration may not.
        if self.has_groups {
            let mut seen = FxHashSet::default();
            all.retain(|annotation| seen.insert((annotation.member, annotation.content)));
        }
        all
    }

    /// Whether a decoration of this id names an id, which may be yet to come.
    pub fn names_ids(&self, entry: Entry) -> bool {
        self.has_ids && self.of(entry).iter().any(|annotation| annotation.inst.opcode == Opcode::DecorateId)
    }

    /// The decorations of an id itself.
    pub fn list(&self, ids: &Ids, cx: &mut Context, entry: Entry) -> Result<DecorationList, Error> {
        let mut list = DecorationList::new();
        if entry.last_annotation != 0 {
            for annotation in self.of(entry).iter().filter(|annotation| annotation.member.is_none()) {
                annotation.add_to(&mut list, ids, cx)?;
            }
        }
        Ok(list)
    }

    #[inline]
    pub fn decorations(&self, ids: &Ids, cx: &mut Context, entry: Entry) -> Result<Decorations, Error> {
        if entry.last_annotation == 0 {
            return Ok(Decorations::NONE);
        }
        let list = self.list(ids, cx, entry)?;
        Ok(cx.intern_decorations(&list))
    }

    /// Gives the members of a struct their names, offsets and decorations.
    pub fn annotate_members(
        &self,
        ids: &Ids,
        cx: &mut Context,
        entry: Entry,
        members: &mut [Member],
    ) -> Result<(), Error> {
        let mut decorated = List::new();
        for annotation in self.of(entry) {
            let Some(index) = annotation.member else { continue };
            let member = members.get_mut(index as usize);
            let member =
                member.ok_or_else(|| fault(&annotation.inst, format!("the struct has no member {index}")))?;
            match annotation.content {
                Content::MemberName(name) => member.name = Some(name),
                Content::Decoration(Decoration::Offset, &[offset]) => member.offset = Some(offset),
                Content::Decoration(..) => decorated.push((index, annotation)),
            }
        }
        decorated.sort_by_key(|&(index, _)| index);
        for group in decorated.chunk_by(|a, b| a.0 == b.0) {
            let mut list = DecorationList::new();
            group.iter().try_for_each(|(_, annotation)| annotation.add_to(&mut list, ids, cx))?;
            members[group[0].0 as usize].decorations = cx.intern_decorations(&list);
        }
        Ok(())
    }
}

impl Annotation<'_> {
    fn add_to(&self, list: &mut DecorationList, ids: &Ids, cx: &mut Context) -> Result<(), Error> {
        let Content::Decoration(kind, words) = self.content else { return Ok(()) };
        let (values, literals) = ids.parameters(cx, &self.inst, OperandKind::Decoration, kind.0, words)?;
        list.push(Attribute { kind, literals, values });
        Ok(())
    }
}
