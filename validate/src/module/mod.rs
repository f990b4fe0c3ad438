//! A module as flat tables over its words, and the faults found in it so far.
//!
//! Every question has an answer, whatever the module holds: a missing operand is 0, and the definition of an id
//! that has none is an `OpNop` without a type. So a rule need not check what another rule has refused.

mod decode;
mod decorations;
mod features;
mod operands;
mod sections;
mod view;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::{Deref, Range};

use spirl_spec::grammar::{self, Class};
use spirl_spec::judge;
use spirl_spec::spv::{AddressingModel, MemoryModel};

pub(crate) use operands::Piece;

use crate::Validator;
use crate::code::OpTable;
use crate::code::pointers::Inflows;
use crate::prelude::*;

/// Enough to mend at one sitting. More would only bury the first, and cost time on hostile input.
pub(crate) const MAX_FINDINGS: usize = 100;

/// An instruction, with where it stands.
#[derive(Clone, Copy)]
pub(crate) struct Inst<'a> {
    pub plain: judge::Inst<'a>,
    pub offset: u32,
    /// The positions of its function and of its block.
    pub function: u32,
    pub block: u32,
    /// Where its operands that are ids end in [`Module::uses`].
    pub uses_end: u32,
    /// Where its decorations start in [`Module::decorated`].
    pub first_decoration: u32,
    /// For a type, what it is made of.
    pub holds: Holds,
}

static MISSING: Inst = Inst {
    plain: judge::Inst::MISSING,
    offset: 0,
    function: NONE,
    block: NONE,
    uses_end: 0,
    first_decoration: NONE,
    holds: Holds::NOTHING,
};

impl<'a> Deref for Inst<'a> {
    type Target = judge::Inst<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.plain
    }
}

impl<'a> Inst<'a> {
    /// The same place and result, with another opcode and operands.
    pub fn recast(&self, op: Opcode, args: &'a [u32]) -> Self {
        let class = grammar::instruction(op).map_or(self.class, |entry| entry.class);
        Self { plain: judge::Inst { op, class, args, ..self.plain }, ..*self }
    }
}

/// The positions of a function's instructions, and of its blocks in [`Module::blocks`].
pub(crate) struct Function {
    pub insts: Range<u32>,
    pub blocks: Range<u32>,
}

/// Something that only some entry points may reach.
pub(crate) struct Demand {
    pub inst: u32,
    pub need: Need,
}

pub(crate) struct Finding {
    pub fault: Fault,
    /// The word at fault, if it is not the module as a whole.
    pub offset: Option<u32>,
    pub is_error: bool,
}

pub(crate) struct Module<'a> {
    pub options: &'a Validator,
    pub words: &'a [u32],
    pub version: Version,
    pub addressing: AddressingModel,
    pub memory_model: MemoryModel,
    /// The narrow numbers that the module may store but not compute with.
    pub stored_only: Holds,
    pub functions: Vec<Function>,
    /// The positions of each block's instructions, from its label to its terminator.
    pub blocks: Vec<Range<u32>>,
    pub entry_points: Vec<u32>,
    /// Each `OpExecutionMode` and `OpExecutionModeId`, in order of their functions.
    modes: Vec<u32>,
    insts: Vec<Inst<'a>>,
    /// The position of each id's definition. Ids too large for the module's size are in `sparse`.
    dense: Vec<u32>,
    sparse: HashMap<u32, u32>,
    uses: Vec<u32>,
    decorated: Vec<Decorated>,
    /// The offset of the instruction that is being decoded.
    decoding: u32,
    imports: rustc_hash::FxHashMap<u32, Import>,
    features: features::Features,
    pub op_table: RefCell<OpTable>,
    /// The length of each line, for each `DebugSource` that has been asked about.
    pub line_lengths: RefCell<HashMap<u32, Vec<u32>>>,
    pub inflows: OnceCell<Inflows>,
    pub demands: RefCell<Vec<Demand>>,
    pub findings: RefCell<Vec<Finding>>,
    counts: Cell<[usize; 2]>,
    /// How many more steps the rules that are not linear may take.
    budget: Cell<usize>,
    /// Whether the module has something unknown, which may lift any rule.
    pub is_beyond_grammar: bool,
    errors_are_doubtful: Cell<bool>,
}

impl<'a> Module<'a> {
    pub fn new(options: &'a Validator, words: &'a [u32]) -> Self {
        Self {
            options,
            words,
            version: Version::V1_0,
            addressing: AddressingModel::Logical,
            memory_model: MemoryModel::Simple,
            stored_only: Holds::NOTHING,
            functions: Vec::new(),
            blocks: Vec::new(),
            entry_points: Vec::new(),
            modes: Vec::new(),
            insts: Vec::new(),
            dense: Vec::new(),
            sparse: HashMap::new(),
            uses: Vec::new(),
            decorated: Vec::new(),
            decoding: 0,
            imports: Default::default(),
            features: Default::default(),
            op_table: Default::default(),
            line_lengths: Default::default(),
            inflows: OnceCell::new(),
            demands: Default::default(),
            findings: Default::default(),
            counts: Cell::default(),
            budget: Cell::new((1 << 22) + words.len().saturating_mul(32)),
            is_beyond_grammar: false,
            errors_are_doubtful: Cell::new(false),
        }
    }

    pub fn insts(&self) -> &[Inst<'a>] {
        &self.insts
    }

    /// The instructions before the first function.
    pub fn globals(&self) -> &[Inst<'a>] {
        &self.insts[..self.functions.first().map_or(self.insts.len(), |first| first.insts.start as usize)]
    }

    pub fn span(&self, positions: &Range<u32>) -> &[Inst<'a>] {
        &self.insts[positions.start as usize..positions.end as usize]
    }

    #[inline]
    pub fn at(&self, index: u32) -> &Inst<'a> {
        self.insts.get(index as usize).unwrap_or(&MISSING)
    }

    #[inline]
    pub fn def(&self, id: u32) -> &Inst<'a> {
        self.at(self.position(id))
    }

    #[inline]
    fn position(&self, id: u32) -> u32 {
        match self.dense.get(id as usize) {
            Some(&position) => position,
            None => self.sparse_position(id),
        }
    }

    #[cold]
    fn sparse_position(&self, id: u32) -> u32 {
        self.sparse.get(&id).copied().unwrap_or(NONE)
    }

    /// The operands that are ids, apart from the result type.
    #[inline]
    pub fn uses(&self, inst: &Inst) -> &[u32] {
        &self.uses[self.at(inst.index.wrapping_sub(1)).uses_end as usize..inst.uses_end as usize]
    }

    #[inline]
    pub fn type_def(&self, value: u32) -> &Inst<'a> {
        self.def(self.def(value).ty)
    }

    /// Whether it only says something about its operands, which may then be any ids.
    #[inline]
    pub fn is_remark(&self, inst: &Inst) -> bool {
        matches!(inst.class, Class::Debug | Class::Annotation)
            || self.set_of(inst).is_some_and(|set| !matches!(set, any!(SetKind: Glsl OpenCl Other)))
    }

    /// The execution modes of a function.
    pub fn modes(&self, function: u32) -> impl Iterator<Item = &Inst<'a>> + Clone {
        let first = self.modes.partition_point(|&mode| self.at(mode).arg(0) < function);
        self.modes[first..].iter().map(|&mode| self.at(mode)).take_while(move |mode| mode.arg(0) == function)
    }

    pub fn mode(&self, function: u32, mode: ExecutionMode) -> Option<&Inst<'a>> {
        self.modes(function).take(MAX_MODES).find(|inst| inst.arg(1) == mode.0)
    }

    pub fn judge_whole(&self, verdict: Verdict) {
        self.judge_at(NONE, verdict);
    }

    pub fn begin_rules_that_extensions_relax(&self) {
        self.errors_are_doubtful.set(self.is_beyond_grammar);
    }

    pub fn error_count(&self) -> usize {
        self.counts.get()[1]
    }

    #[cold]
    fn record(&self, offset: Option<u32>, fault: Fault, is_error: bool) {
        let is_error = is_error && !self.errors_are_doubtful.get();
        let mut counts = self.counts.get();
        counts[usize::from(is_error)] += 1;
        self.counts.set(counts);
        if counts[usize::from(is_error)] <= MAX_FINDINGS {
            self.findings.borrow_mut().push(Finding { fault, offset, is_error });
        }
    }
}

/// More than there are kinds of mode, so a function with more has one twice, which is refused.
pub(crate) const MAX_MODES: usize = 256;
