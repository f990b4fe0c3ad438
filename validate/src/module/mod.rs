//! A module as flat tables over its words, and the faults found in it so far.
//!
//! Every question has an answer, whatever the module holds: a missing operand is 0, and the definition of an id
//! that has none is an `OpNop` without a type. So a rule need not check what another rule has refused.

mod decode;
mod decorations;
mod features;
mod operands;
mod sections;
mod types;
mod values;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use spirl_spec::grammar::{self, Class, ExtSet};
use spirl_spec::spv::{AddressingModel, MemoryModel};
use spirl_spec::{Api, ErrorKind};

pub(crate) use decorations::Decorated;
pub(crate) use operands::Piece;
pub(crate) use types::{Holds, Image};

use crate::Validator;
use crate::code::OpTable;
use crate::code::pointers::Inflows;
use crate::prelude::*;

/// The index of no block, function or member.
pub(crate) const NONE: u32 = u32::MAX;

/// Enough to mend at one sitting. More would only bury the first, and cost time on hostile input.
pub(crate) const MAX_FINDINGS: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct Inst<'a> {
    pub op: Opcode,
    pub class: Class,
    /// The result type and the result, or 0.
    pub ty: u32,
    pub id: u32,
    /// The words after those.
    pub args: &'a [u32],
    pub offset: u32,
    /// Its position among the instructions. Those of its function and its block follow.
    pub index: u32,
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
    op: Opcode::Nop,
    class: Class::Miscellaneous,
    ty: 0,
    id: 0,
    args: &[],
    offset: 0,
    index: NONE,
    function: NONE,
    block: NONE,
    uses_end: 0,
    first_decoration: NONE,
    holds: Holds::NOTHING,
};

impl<'a> Inst<'a> {
    #[inline]
    pub fn arg(&self, index: usize) -> u32 {
        self.args.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn args_from(&self, index: usize) -> &'a [u32] {
        self.args.get(index..).unwrap_or_default()
    }

    pub fn string(&self, index: usize) -> String {
        grammar::decode_string(self.args_from(index)).unwrap_or_default().0
    }

    #[inline]
    pub fn is_type(&self) -> bool {
        self.class == Class::TypeDeclaration && self.id != 0
    }

    pub fn is_variable(&self) -> bool {
        is!(self, Variable UntypedVariableKHR)
    }

    /// Whether it is a constant or a specialisation constant.
    pub fn is_constant(&self) -> bool {
        self.class == Class::ConstantCreation
    }

    pub fn is_specialized(&self) -> bool {
        is!(self, SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantComposite SpecConstantOp
            SpecConstantCompositeReplicateEXT SpecConstantStringAMDX SpecConstantDataKHR SpecConstantTargetINTEL
            SpecConstantArchitectureINTEL SpecConstantCapabilitiesINTEL ConstantSizeOfEXT)
    }

    pub fn is_access_chain(&self) -> bool {
        is!(self, AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain)
            || self.is_untyped_chain()
    }

    pub fn is_untyped_chain(&self) -> bool {
        is!(self, UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR
            UntypedInBoundsPtrAccessChainKHR)
    }
}

/// The positions of a function's instructions, and of its blocks in [`Module::blocks`].
pub(crate) struct Function {
    pub insts: Range<u32>,
    pub blocks: Range<u32>,
}

/// An imported set of extended instructions.
#[derive(Clone, Copy)]
pub(crate) struct Import {
    pub grammar: Option<&'static ExtSet>,
    pub kind: SetKind,
    /// The number after the last dot of its name.
    pub version: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SetKind {
    Glsl,
    OpenCl,
    /// `DebugInfo`, whose rules are those of its grammar.
    OldDebug,
    OpenClDebug,
    ShaderDebug,
    Reflection,
    NonSemantic,
    Other,
}

/// Something that only some entry points may reach.
pub(crate) struct Demand {
    pub inst: u32,
    pub need: Need,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    /// One of these stages, for what the first string names, by the rule that the second does.
    Stage(Models, &'static str, &'static str),
    Storage(StorageClass),
    Derivatives,
    Interlock,
    /// The operand of a mode is at least this.
    AtLeast(ExecutionMode, u32),
    NoFastMathDefault,
    /// With what that mode would forbid.
    NoMaximalReconvergence(&'static str),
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
    decorated: Vec<Decorated<'a>>,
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
    budget: Cell<u64>,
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
            imports: Default::default(),
            features: Default::default(),
            op_table: Default::default(),
            line_lengths: Default::default(),
            inflows: OnceCell::new(),
            demands: Default::default(),
            findings: Default::default(),
            counts: Cell::default(),
            budget: Cell::new((1 << 22) + 32 * words.len() as u64),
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

    pub fn import(&self, id: u32) -> Option<Import> {
        self.imports.get(&id).copied()
    }

    /// The set of an extended instruction.
    #[inline]
    pub fn set_of(&self, inst: &Inst) -> Option<SetKind> {
        is!(inst, ExtInst ExtInstWithForwardRefsKHR).then(|| Some(self.import(inst.arg(0))?.kind)).flatten()
    }

    pub fn is_non_semantic(&self, inst: &Inst) -> bool {
        matches!(self.set_of(inst), Some(any!(SetKind: ShaderDebug Reflection NonSemantic)))
    }

    pub fn is_debug_info(&self, inst: &Inst) -> bool {
        matches!(self.set_of(inst), Some(any!(SetKind: OldDebug OpenClDebug ShaderDebug)))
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

    #[inline]
    pub fn is_vulkan(&self) -> bool {
        self.options.env.api() == Api::Vulkan
    }

    pub fn is_opencl(&self) -> bool {
        self.options.env.api() == Api::OpenCl
    }

    /// Whether pointers are abstract, apart from those into `PhysicalStorageBuffer`.
    pub fn is_logical(&self) -> bool {
        matches!(self.addressing, any!(AddressingModel: Logical PhysicalStorageBuffer64))
    }

    pub fn relaxes(&self, relaxation: Relaxation) -> bool {
        self.options.relaxes(relaxation)
    }

    /// Notes what an instruction needs of the entry points that reach it.
    pub fn demand(&self, inst: &Inst, need: Need) {
        let mut demands = self.demands.borrow_mut();
        let mut recent = demands.iter().rev().take(4);
        if !recent.any(|other| other.need == need && self.at(other.inst).function == inst.function) {
            demands.push(Demand { inst: inst.index, need });
        }
    }

    /// Keeps an instruction to some stages.
    pub fn only_in(&self, inst: &Inst, models: Models) {
        self.demand(inst, Need::Stage(models, inst.op.name().unwrap_or_default(), ""));
    }

    /// Pays for work that a small module could ask any amount of.
    pub fn spend(&self, steps: usize) -> Verdict {
        let left = self.budget.get().checked_sub(steps as u64);
        self.budget.set(left.unwrap_or(0));
        left.map(drop)
            .ok_or_else(|| fault!("the module takes too long to judge for its size").kind(ErrorKind::Limit))
    }

    #[inline]
    pub fn judge(&self, inst: &Inst, verdict: Verdict) {
        if let Err(fault) = verdict {
            self.record(Some(inst.offset).filter(|&offset| offset != 0), fault, true);
        }
    }

    pub fn judge_whole(&self, verdict: Verdict) {
        self.judge(&MISSING, verdict);
    }

    /// As [`Self::judge`], with a warning for a fault.
    pub fn advise(&self, inst: &Inst, verdict: Verdict) {
        if let Err(fault) = verdict {
            self.record(Some(inst.offset), fault, false);
        }
    }

    /// For a rule that spirv-val enforces only in some cases.
    pub fn judge_if(&self, is_enforced: bool, inst: &Inst, verdict: Verdict) {
        if is_enforced { self.judge(inst, verdict) } else { self.advise(inst, verdict) }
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
