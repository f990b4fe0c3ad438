//! Makes a buffer an array of words, and each access to it one to the words at its offset.
//!
//! Part of a word is stored [atomically](atomics), so that it does not race with the rest.

use super::lacks::Lacks;
use super::words::{from_bits, from_words, to_bits, to_words, width};
use super::{atomics, refuse, replace_in_interfaces};
use crate::support::{Expansion, Synth, first_mask_length, functions};
use rustc_hash::FxHashMap;
use spirl_ir::marks::{self, Marks};
use spirl_ir::spv::{Decoration, MemoryModel, Scope, StorageClass};
use spirl_ir::{
    Attribute, Contents, Context, Decorations, Error, GlobalKind, Member, Module, OpData, OpKind, Role, Type,
    TypeKind, Value,
};

/// The variables of words that stand for some buffers.
pub(super) struct Views<'a> {
    lacks: &'a Lacks,
    of: FxHashMap<Value, View>,
    /// Among whom parts of words are stored.
    scope: Scope,
}

#[derive(Clone, Copy)]
struct View {
    variable: Value,
    /// A uniform buffer's arrays have a stride of 16.
    has_quads: bool,
    /// Whether another invocation may store to a word of which this one reads a part.
    is_written: bool,
}

/// What a pointer leads to.
#[derive(Clone, Copy)]
struct Spot {
    ty: Type,
    /// The offset in bytes is the sum of these three. The first is in words.
    words: Option<Value>,
    bytes: Option<Value>,
    fixed: u32,
    /// The member that it is in, which has the layout of matrices.
    member: Decorations,
    /// For a column of a row-major matrix, the distance between its lanes.
    lane_stride: Option<u32>,
}

/// One access to a buffer.
struct Access<'a, 's> {
    s: &'a Synth<'s>,
    views: &'a Views<'a>,
    op: &'a OpData,
    view: View,
    /// The indices that pick the descriptor.
    descriptor: Vec<Value>,
}

impl<'a> Views<'a> {
    pub fn declare(module: &mut Module, lacks: &'a Lacks) -> Self {
        let binding = |cx: &Context, it| {
            [Decoration::DescriptorSet, Decoration::Binding]
                .map(|kind| cx.decoration_word(cx.global(it).decorations, kind))
        };
        let roots = functions(module).flat_map(|func| {
            let stores = func.ops_of(|kind| kind.is(Role::STORE)).filter_map(|(_, op)| op.pointer());
            stores.map(|pointer| func.root(&module.cx, pointer))
        });
        let written: Vec<_> =
            roots.filter(|root| lacks.buffers.contains(root)).map(|it| binding(&module.cx, it)).collect();
        let scope =
            if module.memory_model() == MemoryModel::Vulkan { Scope::QueueFamily } else { Scope::Device };
        let mut of = FxHashMap::default();
        for &old in &lacks.buffers {
            let cx = &mut module.cx;
            let Some((variable, has_quads)) = declare_view(cx, old) else { continue };
            of.insert(old, View { variable, has_quads, is_written: written.contains(&binding(cx, old)) });
            replace_in_interfaces(module, old, variable);
        }
        Self { lacks, of, scope }
    }

    pub fn expand(&self, s: &Synth, op: &OpData) -> Expansion {
        let path = s.look(|func, cx| func.path(cx, op.operands[0]));
        let (Some(&view), Some(indices)) = (self.of.get(&path.root), path.indices) else {
            return refuse(s, "its pointer does not lead straight into its buffer");
        };
        let (mut ty, mut indices) = (s.pointee(path.root), indices.iter().copied());
        let mut descriptor = Vec::new();
        while let TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } = s.kind_of(ty) {
            let Some(index) = indices.next() else { return refuse(s, "it takes a whole array of buffers") };
            descriptor.push(index);
            ty = element;
        }
        let access = Access { s, views: self, op, view, descriptor };
        let whole =
            Spot { ty, words: None, bytes: None, fixed: 0, member: Decorations::NONE, lane_stride: None };
        let spot = indices.try_fold(whole, |spot, index| access.step(spot, index))?;
        match op.kind {
            OpKind::Load => access.load(spot).map(Some),
            OpKind::Store => access.store(spot, op.operands[1]).map(|()| s.erase()),
            OpKind::ArrayLength => access.length(spot).map(Some),
            kind if kind.is(Role::ATOMIC) && matches!(spot.ty, Type::U32 | Type::I32 | Type::F32) => {
                Ok(atomics::on_word(s, op, access.locate(spot, 0).0, self.lacks))
            }
            kind if kind.is(Role::ATOMIC) && spot.ty == Type::F16 => {
                Ok(atomics::on_half(s, op, access.locate(spot, 0), self.lacks))
            }
            _ => refuse(s, "it can't be done on the words of its buffer"),
        }
    }
}

fn declare_view(cx: &mut Context, old: Value) -> Option<(Value, bool)> {
    let global = cx.global(old).clone();
    let (storage, all) = cx.as_pointer(global.ty)?;
    let block = cx.innermost_element(all);
    let TypeKind::Struct { members } = cx.type_kind(block).clone() else { return None };
    let has_quads = storage == StorageClass::Uniform && cx.is_block(block);
    let (element, stride) = if has_quads { (cx.vector_type(Type::U32, 4), 16) } else { (Type::U32, 4) };
    let words = match has_quads || storage == StorageClass::PushConstant {
        true => {
            let size = extent(cx, block, Decorations::NONE)?;
            TypeKind::Array { element, length: cx.u32(size.div_ceil(stride)), stride: Some(stride) }
        }
        false => TypeKind::RuntimeArray { element, stride: Some(stride) },
    };
    // What only some members promise, the whole can't. What any demands, the whole must.
    let promised = [Decoration::NonWritable, Decoration::Restrict].into_iter();
    let mut kinds: Vec<Decoration> = promised
        .filter(|&kind| members.iter().all(|it| cx.decoration(it.decorations, kind).is_some()))
        .collect();
    kinds.extend(
        [Decoration::Coherent, Decoration::Volatile]
            .into_iter()
            .filter(|&it| cx.holds(block, Contents::VOLATILE) && cx.may_have_decoration(it)),
    );
    let decorations =
        cx.intern_decorations(&kinds.into_iter().map(|it| Attribute::new(it, &[])).collect::<Vec<_>>());
    let view = cx.declare_struct(cx.type_data(block).name, cx.type_data(block).decorations);
    let member = Member { offset: Some(0), decorations, ..Member::new(cx.intern_type(words)) };
    cx.define_struct(view, [member]);
    let held = crate::support::with_innermost(cx, all, view);
    let pointer = cx.pointer_type(storage, held);
    let variable = cx.declare(pointer, GlobalKind::Variable { initializer: None });
    cx.declared_mut(variable).name = global.name;
    cx.declared_mut(variable).decorations =
        cx.filter_decorations(global.decorations, |it| it.kind != Decoration::NonReadable);
    Some((variable, has_quads))
}

/// Where the last byte of a type ends.
fn extent(cx: &Context, ty: Type, member: Decorations) -> Option<u32> {
    let past =
        |count: u32, stride: u32, last: u32| count.checked_sub(1)?.checked_mul(stride)?.checked_add(last);
    match *cx.type_kind(ty) {
        TypeKind::Struct { ref members } => {
            let last = members.iter().max_by_key(|it| it.offset)?;
            last.offset?.checked_add(extent(cx, last.ty, last.decorations)?)
        }
        TypeKind::Array { element, stride, .. } => {
            past(cx.part_count(ty)?, stride?, extent(cx, element, member)?)
        }
        TypeKind::Matrix { column, count } => {
            let (lane, rows) = cx.lanes(column);
            let (major, minor) = if cx.decoration(member, Decoration::RowMajor).is_some() {
                (rows, count)
            } else {
                (count, rows)
            };
            past(
                major,
                cx.decoration_word(member, Decoration::MatrixStride)?,
                minor * extent(cx, lane, member)?,
            )
        }
        TypeKind::Vector { element, count } => Some(count * extent(cx, element, member)?),
        _ => Some(cx.number_type(ty).map_or(8, |number| number.width() / 8)),
    }
}

impl Access<'_, '_> {
    fn word(&self, bits: u32) -> Value {
        self.s.int(Type::U32, bits.into())
    }

    fn step(&self, mut spot: Spot, index: Value) -> Result<Spot, Error> {
        let (s, known) = (self.s, self.s.bits(index).map(|bits| bits as u32));
        let size = |lane| width(s, lane) / 8;
        let (part, stride) = match s.kind_of(spot.ty) {
            TypeKind::Struct { members } => {
                let Member { ty, offset, decorations, .. } = members[known.unwrap_or(0) as usize];
                let Some(offset) = offset else { return refuse(s, "its buffer has no layout") };
                return Ok(Spot { ty, fixed: spot.fixed.wrapping_add(offset), member: decorations, ..spot });
            }
            TypeKind::Array { element, stride, .. } | TypeKind::RuntimeArray { element, stride } => {
                (element, stride)
            }
            TypeKind::Matrix { column, .. } => {
                let stride = s.cx(|cx| cx.decoration_word(spot.member, Decoration::MatrixStride));
                spot.lane_stride =
                    stride.filter(|_| s.cx(|cx| cx.decoration(spot.member, Decoration::RowMajor).is_some()));
                (column, spot.lane_stride.map(|_| size(s.lanes(column).0)).or(stride))
            }
            _ => (s.lanes(spot.ty).0, spot.lane_stride.or(Some(size(s.lanes(spot.ty).0)))),
        };
        let Some(stride) = stride else { return refuse(s, "its buffer has no layout") };
        match known {
            Some(known) => spot.fixed = spot.fixed.wrapping_add(known.wrapping_mul(stride)),
            None => {
                let (sum, factor) =
                    if stride % 4 == 0 { (&mut spot.words, stride / 4) } else { (&mut spot.bytes, stride) };
                let term = s.with_int(OpKind::IMul, s.zero_extend(index, Type::U32), factor.into());
                *sum = Some(s.reduce(OpKind::IAdd, sum.iter().copied().chain([term])));
            }
        }
        Ok(Spot { ty: part, ..spot })
    }

    /// A pointer to the word that has a spot's first byte, or to one that many later, and the byte's first bit in it.
    fn locate(&self, spot: Spot, later: u32) -> (Value, Value) {
        let s = self.s;
        let (word, bit) = match spot.bytes.map(|bytes| s.with_int(OpKind::IAdd, bytes, spot.fixed.into())) {
            Some(bytes) => {
                let word =
                    s.with_int(OpKind::IAdd, s.with_int(OpKind::ShiftRightLogical, bytes, 2), later.into());
                (word, s.with_int(OpKind::ShiftLeftLogical, s.with_int(OpKind::BitwiseAnd, bytes, 3), 3))
            }
            None => (self.word(spot.fixed / 4 + later), self.word(spot.fixed % 4 * 8)),
        };
        let word = s.reduce(OpKind::IAdd, spot.words.into_iter().chain([word]));
        match self.view.has_quads {
            true => (
                self.chain(&[
                    self.word(0),
                    s.with_int(OpKind::ShiftRightLogical, word, 2),
                    s.with_int(OpKind::BitwiseAnd, word, 3),
                ]),
                bit,
            ),
            false => (self.chain(&[self.word(0), word]), bit),
        }
    }

    fn chain(&self, indices: &[Value]) -> Value {
        let pointer = self.s.chain(self.view.variable, &[&self.descriptor, indices].concat());
        if !pointer.is_global() {
            self.s.edit(|cursor, _| {
                let old = Marks::of(cursor.func, cursor.cx, self.op.operands[0]);
                marks::expand(cursor.func, cursor.cx, old, pointer)
            });
        }
        pointer
    }

    /// The memory operands of the access, for one word.
    fn literals(&self) -> Vec<u32> {
        let mut literals = self.s.literals(self.op);
        if first_mask_length(&literals) == 2 {
            literals[1] = 4;
        }
        literals
    }

    /// The operands of an atomic that orders nothing.
    fn relaxed(&self, pointer: Value) -> [Value; 3] {
        [pointer, self.word(self.views.scope.0), self.word(0)]
    }

    fn parts(&self, spot: Spot) -> Result<Option<Vec<Spot>>, Error> {
        match self.s.cx(|cx| cx.part_count(spot.ty)) {
            Some(count) => self
                .s
                .spend(count)
                .and_then(|()| (0..count).map(|it| self.step(spot, self.word(it))).collect())
                .map(Some),
            None if self.s.cx(|cx| cx.number_type(spot.ty).is_some() || cx.as_pointer(spot.ty).is_some()) => {
                Ok(None)
            }
            None => refuse(self.s, "the length of an array is not known"),
        }
    }

    fn load(&self, spot: Spot) -> Result<Value, Error> {
        let s = self.s;
        if let Some(parts) = self.parts(spot)? {
            return Ok(s.construct(
                spot.ty,
                &parts.into_iter().map(|it| self.load(it)).collect::<Result<Vec<_>, _>>()?,
            ));
        }
        let plain = |pointer| {
            s.op_with(
                OpKind::Load,
                Type::U32,
                &[&[pointer], &self.op.operands[1..]].concat(),
                &self.literals(),
            )
        };
        Ok(match width(s, spot.ty) / 32 {
            0 => {
                let (pointer, bit) = self.locate(spot, 0);
                let word = if self.view.is_written {
                    s.op(OpKind::AtomicLoad, Type::U32, &self.relaxed(pointer))
                } else {
                    plain(pointer)
                };
                from_bits(s, s.same(OpKind::ShiftRightLogical, &[word, bit]), spot.ty, self.views.lacks)
            }
            count => from_words(
                s,
                &(0..count).map(|it| plain(self.locate(spot, it).0)).collect::<Vec<_>>(),
                spot.ty,
            ),
        })
    }

    fn scalars(&self, spot: Spot, value: Value, all: &mut Vec<(Spot, Value)>) -> Result<(), Error> {
        match self.parts(spot)? {
            Some(parts) => parts
                .into_iter()
                .zip(0..)
                .try_for_each(|(part, at)| self.scalars(part, self.s.part(value, at), all))?,
            None => all.push((spot, value)),
        }
        Ok(())
    }

    fn store(&self, spot: Spot, value: Value) -> Result<(), Error> {
        let (s, mut all) = (self.s, Vec::new());
        self.scalars(spot, value, &mut all)?;
        let plain = |pointer, word| {
            s.effect(OpKind::Store, &[&[pointer, word], &self.op.operands[2..]].concat(), &self.literals())
        };
        for run in all.chunk_by(|a, b| spot.bytes.is_none() && a.0.fixed / 4 == b.0.fixed / 4) {
            let (first, scalar) = run[0];
            if width(s, first.ty) >= 32 {
                to_words(s, scalar)
                    .into_iter()
                    .zip(0..)
                    .for_each(|(word, at)| plain(self.locate(first, at).0, word));
                continue;
            }
            let placed = |spot, bits| s.same(OpKind::ShiftLeftLogical, &[bits, self.locate(spot, 0).1]);
            let bits = s.reduce(
                OpKind::BitwiseOr,
                run.iter().map(|&(spot, it)| placed(spot, to_bits(s, it, self.views.lacks))),
            );
            let pointer = self.locate(first, 0).0;
            if run.iter().map(|it| width(s, it.0.ty)).sum::<u32>() == 32 {
                plain(pointer, bits);
                continue;
            }
            let mask = s.reduce(
                OpKind::BitwiseOr,
                run.iter().map(|it| placed(it.0, self.word((1 << width(s, it.0.ty)) - 1))),
            );
            // An `and` and an `or` would mix the values of two invocations that store to one place.
            atomics::update(s, self.views.lacks, self.relaxed(pointer), |old| {
                atomics::merged(s, old, mask, bits)
            });
        }
        Ok(())
    }

    fn length(&self, block: Spot) -> Result<Value, Error> {
        let s = self.s;
        let array = self.step(block, self.word(s.literals(self.op)[0]))?;
        let stride = self.step(array, self.word(1))?.fixed.wrapping_sub(array.fixed);
        let bytes =
            s.with_int(OpKind::IMul, s.op_with(OpKind::ArrayLength, Type::U32, &[self.chain(&[])], &[0]), 4);
        let count = s.with_int(
            OpKind::UDiv,
            s.with_int(OpKind::ISub, bytes, array.fixed.into()),
            stride.max(1).into(),
        );
        Ok(s.zero_extend(count, s.result_type()))
    }
}
