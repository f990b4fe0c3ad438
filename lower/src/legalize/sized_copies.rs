//! Spells out `OpCopyMemorySized`, which a shader has only with untyped pointers.
//!
//! ```text
//! OpCopyMemorySized %to, %from, 8    =>    store %to[0], (load %from[0]); store %to[1], (load %from[1])
//! ```
//!
//! Memory without a layout is taken to follow std430. What can't be spelled out stays between buffer addresses,
//! and is otherwise [untyped memory](super::untyped).

use crate::Changed;
use crate::support::{Synth, expand_where};
use spirl_ir::analysis::Substitutes;
use spirl_ir::layout::{Sizes, step};
use spirl_ir::spv::{Capability, MemoryAccess, Opcode, StorageClass};
use spirl_ir::{Context, Error, KindSet, Module, OpData, OpKind, Type, TypeKind, Value};

pub const SIZED_COPY: OpKind = OpKind::core(Opcode::CopyMemorySized);

const KINDS: KindSet = KindSet::of(&[SIZED_COPY]);

/// The most scalars that a copy of part of a value may move.
const MAX_SCALARS: usize = 1024;

pub fn spell_out_copies(module: &mut Module) -> Result<Changed, Error> {
    if !module.may_have(&KINDS)
        || module.is_kernel()
        || module.capabilities().contains(&Capability::UntypedPointersKHR)
    {
        return Ok(false);
    }
    super::untyped::or_untyped(module, spell_out_all)
}

fn spell_out_all(module: &mut Module) -> Result<Changed, Error> {
    expand_where(
        module,
        &KINDS,
        |_, _, op| op.kind == SIZED_COPY,
        |s, op| {
            let is_address = |pointer| s.storage(pointer) == Some(StorageClass::PhysicalStorageBuffer);
            if spell_out(s, op).is_some() || op.unpack::<2>().into_iter().all(is_address) {
                return Ok(None);
            }
            Err(s
                .error(
                    spirl_ir::ErrorKind::Unsupported,
                    "the size must be a constant that covers whole scalars, alike on both sides",
                )
                .with_help("copy the parts by their types, or declare the UntypedPointersKHR capability"))
        },
    )
}

fn spell_out(s: &Synth, op: &OpData) -> Option<()> {
    let ([target, source, size], defaults) = (op.unpack(), Substitutes::default());
    let (size, types) = (s.bits(size)?, [target, source].map(|pointer| s.pointee(pointer)));
    if types[0] == types[1] && s.cx(|cx| Sizes::new(cx, &defaults).of(types[0]).size) == size {
        let operands = [&[target, source], &op.operands[s.cx(|cx| op.access_scopes(cx))]].concat();
        s.rewrite(OpKind::CopyMemory, &operands, &s.literals(op));
        return Some(());
    }
    let [to, from] = types.map(|ty| {
        s.cx(|cx| {
            let mut finder = Finder { cx, sizes: Sizes::new(cx, &defaults), end: size, found: Vec::new() };
            (finder.sizes.of(ty).stride() >= size).then_some(())?;
            finder.visit(ty, 0, &mut Vec::new()).map(|()| finder.found)
        })
    });
    let (to, from, literals) = (to?, from?, s.literals(op));
    let is_plain = literals.len() <= crate::support::first_mask_length(&literals)
        && s.cx(|cx| op.access_scopes(cx).is_empty());
    (is_plain && to.iter().map(|it| &it.bytes).eq(from.iter().map(|it| &it.bytes))).then_some(())?;
    let mask = Vec::from_iter(
        literals.first().map(|mask| mask & !MemoryAccess::Aligned.0).filter(|&mask| mask != 0),
    );
    let part = |whole: Value, scalar: &Scalar| {
        s.chain(whole, &scalar.path.iter().map(|&index| s.int(Type::U32, index.into())).collect::<Vec<_>>())
    };
    for (to, from) in to.iter().zip(&from) {
        let value = s.op_with(OpKind::Load, from.ty, &[part(source, from)], &mask);
        s.effect(OpKind::Store, &[part(target, to), s.cast(value, to.ty)], &mask);
    }
    s.erase();
    Some(())
}

struct Scalar {
    ty: Type,
    bytes: std::ops::Range<u64>,
    path: Vec<u32>,
}

/// Finds the scalars of a type that lie before `end`.
struct Finder<'a> {
    cx: &'a Context,
    sizes: Sizes<'a>,
    end: u64,
    found: Vec<Scalar>,
}

impl Finder<'_> {
    fn visit(&mut self, ty: Type, start: u64, path: &mut Vec<u32>) -> Option<()> {
        let cx = self.cx;
        if cx.width(ty).is_some() {
            let bytes = start..start + self.sizes.of(ty).size;
            (bytes.end <= self.end && self.found.len() < MAX_SCALARS).then_some(())?;
            self.found.push(Scalar { ty, bytes, path: path.clone() });
            return Some(());
        }
        let is_struct = matches!(cx.type_kind(ty), TypeKind::Struct { .. });
        let offsets = self.sizes.offsets(ty);
        for index in 0..cx
            .part_count(ty)
            .filter(|&count| count > 0 && !matches!(cx.type_kind(ty), TypeKind::Matrix { .. }))?
        {
            let part = cx.part_type(ty, index)?;
            let offset = offsets.get(index as usize).copied().unwrap_or_else(|| {
                let stated = step(cx, ty, index, None).map(|it| u64::from(it.stride));
                stated.unwrap_or_else(|| self.sizes.of(part).stride()).saturating_mul(index.into())
            });
            if start.saturating_add(offset) < self.end {
                path.push(index);
                self.visit(part, start + offset, path)?;
                path.pop();
            } else if !is_struct {
                break;
            }
        }
        Some(())
    }
}
