//! Remembers the signatures that were found well typed. A module uses few, many times each.
//!
//! A signature of scalars, common vectors and plain pointers to them means the same in every module, so
//! each thread keeps those for good. A verdict is the same whether or not it was remembered.

use super::OpKind;
use crate::{Context, Function, Literals, Type, Value};
use std::cell::Cell;

const SLOTS: usize = 512;
/// The owner of an entry that holds for every module.
const EVERY_MODULE: u64 = u64::MAX;

#[derive(Clone, Copy)]
struct Entry {
    words: [u64; 2],
    owner: u64,
    result: Type,
}

thread_local! {
    static ENTRIES: [Cell<Entry>; SLOTS] = const { [const { Cell::new(Entry { words: [0; 2], owner: 0, result: Type::VOID }) }; SLOTS] };
}

/// All that decides how most ops are typed: the kind, the literals, and the keys of up to four types.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    kind: OpKind,
    literals: Literals,
    words: [u64; 2],
}

impl Signature {
    /// `result` is the type to check, or `None` if it is to be inferred.
    #[inline(always)]
    pub fn new(
        cx: &Context,
        func: &Function,
        kind: OpKind,
        operands: &[Value],
        literals: Literals,
        result: Option<Type>,
    ) -> Option<Self> {
        let key = |value| u64::from(cx.type_data(func.type_of(cx, value)).key);
        let keys = match *operands {
            [a] => key(a),
            [a, b] => key(a) | key(b) << 16,
            [a, b, c] => key(a) | key(b) << 16 | key(c) << 32,
            _ => return None,
        };
        let keys = keys | result.map_or(0, |ty| u64::from(cx.type_data(ty).key) << 48);
        let head = kind.index() as u64 | (operands.len() as u64) << 16 | u64::from(result.is_some()) << 24;
        (cx.type_count() <= Type::MAX_KEYED).then_some(Self {
            kind,
            literals,
            words: [head | u64::from(literals.number()) << 32, keys],
        })
    }

    #[inline(always)]
    fn slot(&self) -> usize {
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        ((self.words[0].wrapping_mul(ODD) ^ self.words[1]).wrapping_mul(ODD) >> (u64::BITS - SLOTS.ilog2()))
            as usize
    }

    /// The result type, if it has passed before.
    #[inline(always)]
    pub fn recall(&self, cx: &Context) -> Option<Type> {
        let entry = ENTRIES.with(|entries| entries[self.slot()].get());
        (entry.words == self.words && (entry.owner == EVERY_MODULE || entry.owner == cx.serial.get()))
            .then_some(entry.result)
    }

    pub fn remember(&self, cx: &Context, result: Type) {
        if self.kind.is_checked_by_types() {
            let are_types_fixed =
                (0..4).all(|place| Type::is_fixed_key((self.words[1] >> (16 * place)) as u16));
            let is_fixed = are_types_fixed && self.literals.is_fixed() && result.index() < Type::FIXED_COUNT;
            let owner = if is_fixed { EVERY_MODULE } else { cx.serial.get() };
            ENTRIES.with(|entries| entries[self.slot()].set(Entry { words: self.words, owner, result }));
        }
    }
}
