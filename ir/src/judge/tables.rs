//! The ids by which the rules know things, and types with their operands as SPIR-V has them.

use crate::grammar::{self, Category, Operand, OperandWalk, Quantifier};
use crate::spv::Opcode;
use crate::{Context, Decorations, GlobalKind, MAX_TYPE_DEPTH, Spare, Type, TypeKind, Value};
use spirl_spec::judge::Holds;
use std::cell::Cell;

/// The ids of types start at 1, those of module-level values here, and those of a function's values after them.
pub(super) const GLOBALS: u32 = 1 << 30;
pub(super) const LOCALS: u32 = 1 << 31;

#[inline]
pub(super) fn type_id(ty: Type) -> u32 {
    ty.index() as u32 + 1
}

#[inline]
pub(super) fn global_id(cx: &Context, value: Value) -> u32 {
    match cx.global(value).kind {
        GlobalKind::Type(ty) => type_id(ty),
        _ => GLOBALS + value.index() as u32,
    }
}

#[derive(Clone, Copy)]
pub(super) struct TypeRow {
    pub ty: Type,
    pub op: Opcode,
    pub decorations: Decorations,
    args: (u32, u32),
}

/// What a type is made of, once a rule has asked.
#[derive(Clone, Default)]
pub(super) struct KnownHolds(pub Cell<Option<Holds>>);

crate::pooled!(TypeRow, KnownHolds);

pub(super) struct TypeTable {
    pub rows: Spare<TypeRow>,
    pub holds: Spare<KnownHolds>,
    /// By index, the operands of each module-level extended instruction. It is empty if there is none.
    extended: Vec<(u32, u32)>,
    words: Spare<u32>,
}

impl TypeTable {
    pub fn new(cx: &Context) -> Self {
        let (mut rows, mut words) = (Spare::new(), Spare::new());
        static FIXED: std::sync::OnceLock<(Vec<TypeRow>, Vec<u32>)> = std::sync::OnceLock::new();
        let fixed = FIXED.get_or_init(|| {
            let mut words = Vec::with_capacity(2 * Type::FIXED_COUNT);
            (cx.types().take(Type::FIXED_COUNT).map(|ty| row(cx, ty, &mut words)).collect(), words)
        });
        rows.extend_from_slice(&fixed.0);
        words.extend_from_slice(&fixed.1);
        rows.extend(cx.types().skip(Type::FIXED_COUNT).map(|ty| row(cx, ty, &mut words)));
        let mut extended = Vec::new();
        for value in cx.declared() {
            let (Some(set), GlobalKind::Generic { operands, literals, .. }) =
                (cx.ext_set_of(value), &cx.global(value).kind)
            else {
                continue;
            };
            let (start, [number, literals @ ..]) = (words.len() as u32, cx.literals(*literals)) else {
                continue;
            };
            let entry = cx
                .as_str(set)
                .filter(|_| !literals.is_empty())
                .and_then(|name| grammar::ext_set(name)?.instruction(*number));
            words.extend([global_id(cx, set), *number]);
            interleave(
                entry.map_or(&[], |it| it.operands),
                operands[1..].iter().map(|&it| global_id(cx, it)),
                literals,
                &mut words,
            );
            extended.resize(cx.global_count(), (0, 0));
            extended[value.index()] = (start, words.len() as u32);
        }
        Self { holds: Spare::filled(KnownHolds::default(), rows.len()), rows, extended, words }
    }

    pub fn extended_args(&self, value: Value) -> &[u32] {
        self.extended
            .get(value.index())
            .map_or(&[], |&(start, end)| &self.words[start as usize..end as usize])
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> Option<&TypeRow> {
        self.rows.get(id.wrapping_sub(1) as usize)
    }

    #[inline(always)]
    pub fn args(&self, row: &TypeRow) -> &[u32] {
        self.words.get(row.args.0 as usize..row.args.1 as usize).unwrap_or_default()
    }
}

#[inline]
fn row(cx: &Context, ty: Type, words: &mut Vec<u32>) -> TypeRow {
    let (data, start) = (cx.type_data(ty), words.len() as u32);
    let mut with = |op, args: &[u32]| {
        args.iter().for_each(|&word| words.push(word));
        op
    };
    let op = match data.kind {
        // The verifier has passed all that is used, and the rules recurse.
        _ if data.depth > MAX_TYPE_DEPTH => Opcode::Nop,
        TypeKind::Void => Opcode::TypeVoid,
        TypeKind::Bool => Opcode::TypeBool,
        TypeKind::Sampler => Opcode::TypeSampler,
        TypeKind::Int { width, signed } => with(Opcode::TypeInt, &[width, signed.into()]),
        TypeKind::Float { width } => with(Opcode::TypeFloat, &[width]),
        TypeKind::Vector { element, count } => with(Opcode::TypeVector, &[type_id(element), count]),
        TypeKind::Matrix { column, count } => with(Opcode::TypeMatrix, &[type_id(column), count]),
        TypeKind::Array { element, length, .. } => {
            with(Opcode::TypeArray, &[type_id(element), global_id(cx, length)])
        }
        TypeKind::RuntimeArray { element, .. } => with(Opcode::TypeRuntimeArray, &[type_id(element)]),
        TypeKind::Pointer { storage, pointee, .. } => {
            with(Opcode::TypePointer, &[storage.0, type_id(pointee)])
        }
        TypeKind::SampledImage { image } => with(Opcode::TypeSampledImage, &[type_id(image)]),
        TypeKind::Function { .. } => Opcode::TypeFunction,
        TypeKind::Image(it) => {
            let [arrayed, multisampled] = [it.arrayed, it.multisampled].map(u32::from);
            with(
                Opcode::TypeImage,
                &[type_id(it.texel), it.dim.0, it.depth, arrayed, multisampled, it.sampled, it.format.0],
            );
            with(Opcode::TypeImage, it.access.map(|access| access.0).as_slice())
        }
        TypeKind::Struct { ref members } => {
            words.extend(members.iter().map(|member| type_id(member.ty)));
            Opcode::TypeStruct
        }
        TypeKind::Generic { opcode, ref operands, literals } => {
            let list = grammar::instruction(opcode).map_or(&[][..], |entry| entry.operands);
            interleave(list, operands.iter().map(|&it| global_id(cx, it)), cx.literals(literals), words);
            opcode
        }
    };
    TypeRow { ty, op, decorations: data.decorations, args: (start, words.len() as u32) }
}

/// Appends ids and literals in the grammar's order. A string is taken for one word, and so must come last.
pub(super) fn interleave(
    list: &'static [Operand],
    mut ids: impl Iterator<Item = u32>,
    literals: &[u32],
    out: &mut Vec<u32>,
) {
    let is_id = |operand: &&Operand| operand.kind.category() == Category::Id;
    // A lone literal stands where the ids first stop, unless they repeat.
    if literals.is_empty()
        || literals.len() == 1 && list.iter().take_while(is_id).all(|it| it.quantifier == Quantifier::One)
    {
        let start = out.len();
        ids.for_each(|id| out.push(id));
        if let &[literal] = literals {
            out.insert((start + list.iter().take_while(is_id).count()).min(out.len()), literal);
        }
        return;
    }
    let (mut walk, mut literals) = (OperandWalk::new(list), literals.iter().copied());
    while let Some(operand) = walk.peek().filter(|_| literals.len() > 0) {
        let word = if operand.kind.category() == Category::Id { ids.next() } else { literals.next() };
        out.extend(word);
        if word.is_none_or(|word| walk.advance(word).is_err()) {
            break;
        }
    }
    out.extend(ids.chain(literals));
}
