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

    #[inline]
    pub(super) fn decorate(&mut self, id: Id, member: Option<u32>, decoration: &Attribute<Decoration>) {
        let kind = decoration.kind;
        match (member, &decoration.literals[..], decoration.values.is_empty()) {
            (None, [], true) => self.annotations.push(Opcode::Decorate, &[id, kind.0]),
            (Some(index), [], true) => self.annotations.push(Opcode::MemberDecorate, &[id, index, kind.0]),
            (None, &[word], true) if takes_a_word(kind) => {
                self.annotations.push(Opcode::Decorate, &[id, kind.0, word])
            }
            (Some(index), &[word], true) if takes_a_word(kind) => {
                self.annotations.push(Opcode::MemberDecorate, &[id, index, kind.0, word])
            }
            _ => return self.decorate_by_grammar(id, member, decoration),
        }
        self.need_enumerant(OperandKind::Decoration, kind.0);
        if let (Decoration::BuiltIn, &[built_in]) = (kind, &decoration.literals[..]) {
            // `gl_PerVertex` lists these whether or not a shader uses them, and only use needs the capability.
            if member.is_none() || !matches!(BuiltIn(built_in), BuiltIn::ClipDistance | BuiltIn::CullDistance)
            {
                self.need_enumerant(OperandKind::BuiltIn, built_in);
            }
        }
    }

    #[inline(never)]
    fn decorate_by_grammar(&mut self, id: Id, member: Option<u32>, decoration: &Attribute<Decoration>) {
        let entry = OperandKind::Decoration.enumerant(decoration.kind.0);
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
        let need = self.annotations.push_mixed(opcode, &[], &ids, &literals, None, &mut self.needs);
        self.check(need);
    }
}

/// Whether a decoration is one of the common ones whose parameter is a number or a built-in.
#[inline]
fn takes_a_word(kind: Decoration) -> bool {
    matches!(
        kind,
        Decoration::SpecId
            | Decoration::MatrixStride
            | Decoration::BuiltIn
            | Decoration::Location
            | Decoration::Component
            | Decoration::Binding
            | Decoration::DescriptorSet
    )
}
