//! What an op is for, and which of its operands is its pointer, image, scope or value.
//!
//! A row says its roles, and the names of its operands say the rest. So a pass never lists opcodes.

use super::OpKind;
use crate::spv::Opcode;
use crate::{OpData, Value};

/// A set of the families that an op can belong to.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Role(u16);

impl Role {
    /// No family.
    pub const NONE: Self = Self(0);
    /// It gives a pointer to a part of what its base points to, by a path in the base's own type.
    pub const CHAIN: Self = Self(1);
    /// It first steps its base by whole elements, and then goes on as a chain.
    pub const STEP: Self = Self(1 << 1);
    /// It is a chain or a step whose first operand is the type that the path goes through.
    pub const UNTYPED_CHAIN: Self = Self(1 << 2);
    /// Its result leads to the same memory or descriptor as its first operand, if that is a pointer or a handle.
    pub const FORWARD: Self = Self(1 << 3);
    /// It reads through a pointer, and is not atomic.
    pub const LOAD: Self = Self(1 << 4);
    /// It writes through a pointer, and is not atomic.
    pub const STORE: Self = Self(1 << 5);
    /// It reads or writes through a pointer atomically.
    pub const ATOMIC: Self = Self(1 << 6);
    /// It orders accesses, or waits for other invocations.
    pub const BARRIER: Self = Self(1 << 7);
    /// It works across a subgroup or a workgroup.
    pub const GROUP: Self = Self(1 << 8);
    /// It takes one component of four texels.
    pub const GATHER: Self = Self(1 << 9);
    /// It makes a vector out of the lanes of others.
    pub const REARRANGE: Self = Self(1 << 10);
    /// It compares two pointers.
    pub const POINTER_TEST: Self = Self(1 << 11);
    /// It is of an extended set, yet costs no more than an addition.
    pub const CHEAP: Self = Self(1 << 12);
    /// It takes an image or a sampled image first.
    pub const IMAGE: Self = Self(1 << 13);
    /// It takes only numbers and booleans, and touches no memory.
    pub const NUMERIC: Self = Self(1 << 14);
    /// Every kind of access chain.
    pub const ANY_CHAIN: Self = Self::CHAIN.or(Self::STEP).or(Self::UNTYPED_CHAIN);
    /// Every access through a pointer.
    pub const ACCESS: Self = Self::LOAD.or(Self::STORE).or(Self::ATOMIC);

    /// Both sets.
    #[inline]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub(super) const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The roles of instructions that have no row, and so keep the most cautious effects.
pub(super) const WITHOUT_ROWS: &[(Opcode, Role)] = &[
    (Opcode::UntypedAccessChainKHR, Role::UNTYPED_CHAIN),
    (Opcode::UntypedInBoundsAccessChainKHR, Role::UNTYPED_CHAIN),
    (Opcode::UntypedPtrAccessChainKHR, Role::UNTYPED_CHAIN.or(Role::STEP)),
    (Opcode::UntypedInBoundsPtrAccessChainKHR, Role::UNTYPED_CHAIN.or(Role::STEP)),
    (Opcode::RawAccessChainNV, Role::FORWARD),
    (Opcode::GenericCastToPtrExplicit, Role::FORWARD),
    (Opcode::CopyMemorySized, Role::LOAD.or(Role::STORE)),
    (Opcode::CooperativeMatrixLoadNV, Role::LOAD),
    (Opcode::CooperativeMatrixStoreNV, Role::STORE),
    (Opcode::CooperativeMatrixLoadTensorNV, Role::LOAD),
    (Opcode::CooperativeMatrixStoreTensorNV, Role::STORE),
    (Opcode::CooperativeVectorLoadNV, Role::LOAD),
    (Opcode::CooperativeVectorStoreNV, Role::STORE),
    (Opcode::AtomicCompareExchangeWeak, Role::ATOMIC),
    (Opcode::AtomicFlagTestAndSet, Role::ATOMIC),
    (Opcode::AtomicFlagClear, Role::ATOMIC),
];

/// The operands of an access chain of any kind.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Chain<'a> {
    /// The pointer that it starts from.
    pub base: Value,
    /// For an untyped chain, the type that `base` is taken to point to.
    pub base_type: Option<Value>,
    /// By how many elements it first steps `base`.
    pub element: Option<Value>,
    /// The path from there. These are the op's last operands.
    pub indices: &'a [Value],
}

/// These read the operands as they stand, so during a pass some may be aliases. An op that is not of the
/// family asked for gives `None`.
#[doc(hidden)]
impl OpData {
    /// Its first operands, to give them names: `let [x, low, high] = op.unpack()`.
    #[inline]
    pub fn unpack<const N: usize>(&self) -> [Value; N] {
        *self.operands.first_chunk().expect("an op that verifies has the operands of its row")
    }

    /// It as an access chain.
    #[inline]
    pub fn as_chain(&self) -> Option<Chain<'_>> {
        let mut rest = self.kind.is(Role::ANY_CHAIN).then_some(&self.operands[..])?;
        let base_type =
            if self.kind.is(Role::UNTYPED_CHAIN) { rest.split_off_first().copied() } else { None };
        let base = *rest.split_off_first()?;
        let element = if self.kind.is(Role::STEP) { rest.split_off_first().copied() } else { None };
        Some(Chain { base, base_type, element, indices: rest })
    }

    /// It as a chain that only follows a path in its base's own type.
    #[inline]
    pub fn as_plain_chain(&self) -> Option<Chain<'_>> {
        let (&base, indices) = self.kind.is(Role::CHAIN).then(|| self.operands.split_first())??;
        Some(Chain { base, base_type: None, element: None, indices })
    }

    /// For a chain that picks a descriptor at run time: the index, and the capabilities for one that is dynamic
    /// and for one that is not uniform.
    #[inline]
    pub fn descriptor_choice(&self, cx: &crate::Context) -> Option<(Value, [crate::spv::Capability; 2])> {
        let chain = self.as_plain_chain()?;
        let index = chain.indices.first().copied().filter(|index| !index.is_global())?;
        Some((index, cx.descriptor_indexing(chain.base)?))
    }

    /// Which operands are the scopes that its memory or image operands bring. If none are, it is where they would be.
    pub fn access_scopes(&self, cx: &crate::Context) -> std::ops::Range<usize> {
        use crate::grammar::OperandKind;
        use crate::spv::{ImageOperands, MemoryAccess};
        let grammar = self.kind.opcode().and(self.kind.instruction()).map_or(&[][..], |it| it.operands);
        let Some(fixed) = grammar
            .iter()
            .position(|it| matches!(it.kind, OperandKind::MemoryAccess | OperandKind::ImageOperands))
        else {
            return 0..0;
        };
        let mut words = cx.literals(self.literals).iter().copied();
        let (start, count) = if grammar[fixed].kind == OperandKind::ImageOperands {
            let mask = words.next().unwrap_or(0);
            let count = |bits: ImageOperands| (mask & bits.0).count_ones() as usize;
            // A gradient brings two ids.
            let before =
                count(ImageOperands(ImageOperands::MakeTexelAvailable.0 - 1)) + count(ImageOperands::Grad);
            (fixed + before, count(ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible))
        } else {
            let mut count = 0;
            for _ in grammar.iter().filter(|it| it.kind == OperandKind::MemoryAccess) {
                let mask = MemoryAccess(words.next().unwrap_or(0));
                count += (mask & (MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible))
                    .0
                    .count_ones() as usize;
                mask.contains(MemoryAccess::Aligned).then(|| words.next());
            }
            (fixed, count)
        };
        start.min(self.operands.len())..(start + count).min(self.operands.len())
    }

    /// The pointer of an access. For a copy, that is its target.
    #[inline]
    pub fn pointer(&self) -> Option<Value> {
        self.first_if(self.kind.is(Role::ACCESS))
    }

    /// The image or sampled image of an image op.
    #[inline]
    pub fn image(&self) -> Option<Value> {
        self.first_if(self.kind.is(Role::IMAGE))
    }

    /// The condition of an `if`, `select` or conditional `repeat`, or the selector of a `switch`.
    #[inline]
    pub fn chooser(&self) -> Option<Value> {
        self.first_if(matches!(
            self.kind,
            OpKind::If
                | OpKind::Select
                | OpKind::Switch
                | OpKind::RepeatIf
                | OpKind::RepeatUnless
                | OpKind::BrCond
                | OpKind::BrTable
        ))
    }

    /// The callee and the arguments of a `call`.
    #[inline]
    pub fn as_call(&self) -> Option<(Value, &[Value])> {
        let (&callee, arguments) =
            (self.kind == OpKind::FunctionCall).then(|| self.operands.split_first())??;
        Some((callee, arguments))
    }

    /// The operand that its row gives this name, such as `value`, `scope` or `semantics`.
    pub fn named(&self, name: &str) -> Option<Value> {
        self.operands.get(self.kind.operand_names().iter().position(|own| *own == name)?).copied()
    }

    #[inline]
    fn first_if(&self, is_of_family: bool) -> Option<Value> {
        if is_of_family { self.operands.first().copied() } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grammar::{self, Class};

    #[test]
    fn every_atomic_and_chain_of_the_grammar_has_its_role() {
        for instruction in grammar::instructions() {
            let (kind, name) = (OpKind::core(instruction.opcode()), instruction.name);
            assert_eq!(kind.is(Role::ATOMIC), instruction.class == Class::Atomic, "{name}");
            let is_chain =
                name.contains("AccessChain") && !name.contains("Raw") && !name.contains("Cooperative");
            assert_eq!(kind.is(Role::ANY_CHAIN), is_chain, "{name}");
            assert_eq!(kind.is(Role::STEP), is_chain && name.contains("Ptr"), "{name}");
        }
    }

    #[test]
    fn a_role_agrees_with_the_name_of_the_first_operand() {
        for kind in OpKind::rows() {
            let first = kind.operand_names().first().copied().unwrap_or_default();
            assert!(!kind.is(Role::ACCESS) || matches!(first, "pointer" | "target"), "{kind}");
            assert_eq!(kind.is(Role::IMAGE), first.ends_with("image"), "{kind}");
        }
    }
}
