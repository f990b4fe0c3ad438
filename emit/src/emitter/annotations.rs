//! Names and decorations.

use super::Emitter;
use super::words::Id;
use smallvec::SmallVec;
use spirl_ir::grammar::OperandKind;
use spirl_ir::spv::{BuiltIn, Decoration, Opcode};
use spirl_ir::{Attribute, Decorations, Member, Name};

impl Emitter<'_> {
    /// Names and decorates an id. The decorations' own ids must have been declared.
    #[inline]
    pub(super) fn annotate(&mut self, id: Id, name: Option<Name>, decorations: Decorations) {
        if let Some(name) = name {
            let start = self.names.begin(Opcode::Name);
            self.names.words.push(id);
            self.names.words.extend(self.cx.encoded_name(name));
            self.names.end(start);
        }
        if decorations != Decorations::NONE {
            for decoration in self.cx.decorations(decorations) {
                self.decorate(id, None, decoration);
            }
        }
    }

    pub(super) fn annotate_member(&mut self, id: Id, index: u32, member: &Member) {
        if let Some(name) = member.name {
            let start = self.names.begin(Opcode::MemberName);
            self.names.words.extend([id, index]);
            self.names.words.extend(self.cx.encoded_name(name));
            self.names.end(start);
        }
        if let Some(offset) = member.offset {
            self.annotations.push(Opcode::MemberDecorate, &[id, index, Decoration::Offset.0, offset]);
        }
        for decoration in self.cx.decorations(member.decorations) {
            self.decorate(id, Some(index), decoration);
        }
    }

    pub(super) fn decorate(&mut self, id: Id, member: Option<u32>, decoration: &Attribute<Decoration>) {
        let entry = OperandKind::Decoration.enumerant(decoration.kind.0);
        if decoration.values.is_empty()
            && entry.is_some_and(|entry| entry.takes_integers(decoration.literals.len()))
        {
            let start = self.annotations.begin(if member.is_some() {
                Opcode::MemberDecorate
            } else {
                Opcode::Decorate
            });
            self.annotations.words.push(id);
            self.annotations.words.extend(member);
            self.annotations.words.push(decoration.kind.0);
            self.annotations.words.extend(decoration.literals.iter().copied());
            self.annotations.end(start);
            return self.need_enumerant(OperandKind::Decoration, decoration.kind.0);
        }
        let parameters = entry.map_or(&[][..], |entry| entry.parameters);
        let is_text =
            !parameters.is_empty() && parameters.iter().all(|one| one.kind == OperandKind::LiteralString);
        let opcode = match (member, decoration.values.is_empty(), is_text) {
            (None, false, _) => Opcode::DecorateId,
            (None, true, true) => Opcode::DecorateString,
            (None, true, false) => Opcode::Decorate,
            (Some(_), false, _) => Opcode::MemberDecorateIdEXT,
            (Some(_), true, true) => Opcode::MemberDecorateString,
            (Some(_), true, false) => Opcode::MemberDecorate,
        };
        let mut ids: SmallVec<[Id; 4]> = smallvec::smallvec![id];
        ids.extend(decoration.values.iter().map(|&value| self.reference(value)));
        let mut literals: SmallVec<[u32; 8]> = member.into_iter().chain([decoration.kind.0]).collect();
        literals.extend_from_slice(&decoration.literals);

        if entry.is_none() {
            let words: Vec<_> = [id].iter().chain(&literals).chain(&ids[1..]).copied().collect();
            return self.annotations.push(opcode, &words);
        }
        // `gl_PerVertex` lists these whether or not a shader uses them, and only use needs the capability.
        let distances = [BuiltIn::ClipDistance.0, BuiltIn::CullDistance.0];
        if let (Some(index), Decoration::BuiltIn, &[built_in]) =
            (member, decoration.kind, &decoration.literals[..])
            && distances.contains(&built_in)
        {
            return self.annotations.push(opcode, &[id, index, decoration.kind.0, built_in]);
        }
        let need = self.annotations.push_mixed(opcode, &[], &ids, &literals, None, &mut self.needs);
        self.check(need);
    }
}
