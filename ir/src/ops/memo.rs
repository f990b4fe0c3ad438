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

/// A small number that no other type of the module has, unless that has too many types.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeKey(u16);

impl TypeKey {
    /// That of `void`.
    pub const VOID: Self = Self(1);
    /// The keys from here on are those of plain pointers to fixed types.
    const FIRST_POINTER: usize = 0xF000;
    /// What all types past the last key share. No signature with it is remembered.
    const SHARED: Self = Self(Self::FIRST_POINTER as u16 - 1);

    /// Zero is left for no type at all.
    pub(crate) fn of_position(position: usize) -> Self {
        Self((position + 1).min(Self::SHARED.0.into()) as u16)
    }

    pub(crate) fn of_plain_pointer(storage: u32, pointee: Type) -> Self {
        Self((Self::FIRST_POINTER + storage as usize * Type::FIXED_COUNT + pointee.index()) as u16)
    }

    /// Whether it stands for the same type in every module.
    fn is_fixed(self) -> bool {
        !(Type::FIXED_COUNT + 1..Self::FIRST_POINTER).contains(&self.0.into())
    }
}

/// The keys of the types of an op's last four operands.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct OperandKeys(u64);

impl OperandKeys {
    /// How many operands a signature can have.
    pub const MAX: usize = 4;

    /// Adds an operand's.
    #[inline(always)]
    pub fn push(&mut self, key: TypeKey) {
        self.0 = self.0 << 16 | u64::from(key.0);
    }

    #[inline(always)]
    pub(super) fn of(cx: &Context, func: &Function, operands: &[Value]) -> Option<Self> {
        let mut keys = Some(Self::default()).filter(|_| operands.len() <= Self::MAX)?;
        operands.iter().for_each(|&value| keys.push(cx.type_data(func.type_of(cx, value)).key));
        Some(keys)
    }
}

/// All that decides how most ops are typed: the kind, the literals, and the types.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Typing {
    kind: OpKind,
    literals: Literals,
    result: TypeKey,
    operands: OperandKeys,
}

impl Typing {
    /// `result` is the key of the type to check, or the default if that is to be inferred.
    #[inline(always)]
    pub fn new(kind: OpKind, literals: Literals, operands: OperandKeys, result: TypeKey) -> Self {
        Self { kind, literals, result, operands }
    }

    #[inline(always)]
    fn words(&self) -> [u64; 2] {
        let head = self.kind.index() as u64 | u64::from(self.result.0) << 16;
        [head | u64::from(self.literals.number()) << 32, self.operands.0]
    }

    #[inline(always)]
    fn slot(&self) -> usize {
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        let [head, keys] = self.words();
        ((head.wrapping_mul(ODD) ^ keys).wrapping_mul(ODD) >> (u64::BITS - SLOTS.ilog2())) as usize
    }

    /// The result type, if it has passed before.
    #[inline(always)]
    pub fn recall(&self, cx: &Context) -> Option<Type> {
        let slot = self.slot();
        let entry = ENTRIES.with(|entries| entries[slot % SLOTS].get());
        (entry.words == self.words() && (entry.owner == EVERY_MODULE || entry.owner == cx.serial.get()))
            .then_some(entry.result)
    }

    pub(super) fn remember(&self, cx: &Context, result: Type) {
        let operands = (0..OperandKeys::MAX).map(|place| TypeKey((self.operands.0 >> (16 * place)) as u16));
        let keys = || operands.clone().chain([self.result]);
        if self.kind.is_checked_by_types() && keys().all(|key| key != TypeKey::SHARED) {
            let is_fixed = keys().all(TypeKey::is_fixed)
                && self.literals.is_fixed()
                && result.index() < Type::FIXED_COUNT;
            let owner = if is_fixed { EVERY_MODULE } else { cx.serial.get() };
            ENTRIES.with(|entries| entries[self.slot()].set(Entry { words: self.words(), owner, result }));
        }
    }
}
