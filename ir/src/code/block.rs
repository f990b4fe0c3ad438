//! Blocks, and the bodies that hold them.

use super::{Block, Body, Op, Operands, Value};

/// Parameters, then a linked list of ops that ends with a terminator.
#[derive(Clone, Debug)]
pub struct BlockData {
    pub(super) params: Operands,
    pub(super) first: Option<Op>,
    pub(super) last: Option<Op>,
    /// `Body::NONE` once the block is erased.
    pub(super) body: Body,
    /// The next block of its body, or else the first of its holder's next body.
    pub(super) following: Option<Block>,
    /// Its body, if it is the entry. Every block has the right `parent` here.
    pub(super) headed: BodyData,
}

impl BlockData {
    /// Its parameters, which stand in for SPIR-V's phis.
    #[inline]
    pub fn params(&self) -> &[Value] {
        &self.params
    }

    /// Its first op.
    #[inline]
    pub fn first(&self) -> Option<Op> {
        self.first
    }

    /// Its last op: the terminator, once it is complete.
    #[inline]
    pub fn last(&self) -> Option<Op> {
        self.last
    }

    /// The block that a walk enters when this one is over, unless that ends its holder.
    #[doc(hidden)]
    #[inline]
    pub fn following(&self) -> Option<Block> {
        self.following
    }

    /// The body that it is in.
    #[inline]
    pub fn body(&self) -> Body {
        self.body
    }
}

/// Which selectors enter a case of a `switch`. There is at least one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Case {
    /// The selector's bits, zero-extended.
    pub labels: Vec<u64>,
    /// Whether all that no case lists enter here. One case of a `switch` is the default.
    pub is_default: bool,
}

impl Case {
    /// The default case, with no label of its own.
    pub const DEFAULT: Self = Self { labels: Vec::new(), is_default: true };
}

static NO_CASE: Case = Case { labels: Vec::new(), is_default: false };

/// One block in structured form; any graph of them in free form. No branch goes to the first.
#[derive(Clone, Debug)]
pub struct BodyData {
    pub(super) entry: Block,
    pub(super) parent: Option<Op>,
    pub(super) rare: Option<Box<Rare>>,
}

/// What only a case or a free-form body has.
#[derive(Clone, Debug)]
pub(super) struct Rare {
    case: Case,
    pub blocks: Vec<Block>,
}

impl BodyData {
    /// Its blocks, the entry first.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        self.rare.as_ref().map_or(std::slice::from_ref(&self.entry), |rare| &rare.blocks)
    }

    /// The block where it starts, whose parameters are the body's.
    #[inline]
    pub fn entry(&self) -> Block {
        self.entry
    }

    /// The op that holds it. The function's own body has none.
    #[inline]
    pub fn parent(&self) -> Option<Op> {
        self.parent
    }

    /// Its labels, if it is a case of a `switch`.
    #[inline]
    pub fn case(&self) -> &Case {
        self.rare.as_ref().map_or(&NO_CASE, |rare| &rare.case)
    }

    /// Sets its labels.
    #[inline]
    pub fn set_case(&mut self, case: Case) {
        if case != *self.case() {
            self.rare_mut().case = case;
        }
    }

    pub(super) fn rare_mut(&mut self) -> &mut Rare {
        self.rare.get_or_insert_with(|| Box::new(Rare { case: Case::default(), blocks: vec![self.entry] }))
    }

    #[inline]
    pub(super) fn last_block(&self) -> Block {
        self.blocks().last().copied().unwrap_or(self.entry)
    }
}
