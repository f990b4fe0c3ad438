//! The ops that use a stage's inputs or outputs, and the numbers that each may touch.

use super::slots::{Slot, Varying};
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::analysis::Uses;
use spirl_ir::{Func, Module, Op, OpKind, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum How {
    Chain,
    Load,
    Store,
    /// It may read or write anything that its pointer leads to.
    Other,
}

#[derive(Clone)]
pub(super) struct Access {
    pub func: Func,
    pub op: Op,
    pub how: How,
    /// Which of the varyings it uses.
    pub varying: usize,
    /// The constant indices that its pointer starts with, after that of the vertex.
    pub path: Vec<u32>,
    /// Whether the pointer leads to just what `path` does.
    pub is_exact: bool,
}

#[derive(Clone)]
struct Pointer {
    varying: usize,
    path: Vec<u32>,
    awaits_vertex: bool,
    has_dynamic_index: bool,
}

/// In the order of the code.
pub(super) fn accesses(module: &Module, varyings: &[Varying]) -> Vec<Access> {
    let whole = |(varying, it): (usize, &Varying)| {
        (
            it.variable,
            Pointer { varying, path: Vec::new(), awaits_vertex: it.is_arrayed, has_dynamic_index: false },
        )
    };
    let mut all = Vec::new();
    for &id in module.funcs() {
        let (func, mut pointers): (_, FxHashMap<Value, Pointer>) =
            (&module[id], varyings.iter().enumerate().map(whole).collect());
        for op in func.ops() {
            let data = &func[op];
            for (position, operand) in data.operands.iter().enumerate() {
                let Some(mut pointer) = pointers.get(operand).cloned() else { continue };
                let how = match (position, data.kind, data.as_plain_chain()) {
                    (0, _, Some(chain)) => {
                        chain.indices.iter().for_each(|&index| pointer.step(module.cx.as_u32(index)));
                        pointers.extend(data.result().map(|result| (result, pointer.clone())));
                        How::Chain
                    }
                    (0, OpKind::Load, _) => How::Load,
                    (0, OpKind::Store, _) => How::Store,
                    _ => How::Other,
                };
                let is_exact = !pointer.awaits_vertex && !pointer.has_dynamic_index;
                all.push(Access {
                    func: id,
                    op,
                    how,
                    varying: pointer.varying,
                    path: pointer.path,
                    is_exact,
                });
            }
        }
    }
    all
}

impl Pointer {
    fn step(&mut self, index: Option<u32>) {
        if !std::mem::take(&mut self.awaits_vertex) {
            self.has_dynamic_index |= index.is_none();
            self.path.extend(index.filter(|_| !self.has_dynamic_index));
        }
    }
}

/// The places whose values the code may use.
pub(super) fn slots_read(module: &Module, varyings: &[Varying], accesses: &[Access]) -> FxHashSet<Slot> {
    let (mut read, mut uses) = (FxHashSet::default(), FxHashMap::default());
    for access in accesses.iter().filter(|it| matches!(it.how, How::Load | How::Other)) {
        let func = &module[access.func];
        let mut note = |inner: &[u32]| {
            let path = [&access.path, inner].concat();
            read.extend(varyings[access.varying].under(&path).map(|leaf| leaf.slot));
        };
        let Some(loaded) = func[access.op].result().filter(|_| access.how == How::Load && access.is_exact)
        else {
            note(&[]);
            continue;
        };
        for one in uses.entry(access.func).or_insert_with(|| Uses::new(func)).of(loaded) {
            let (user, literals) = (&func[one.op], module.cx.literals(func[one.op].literals()));
            match user.kind {
                OpKind::CompositeExtract => note(literals),
                OpKind::VectorShuffle => {
                    let first = module.cx.lanes(func.type_of(&module.cx, user.operands[0])).1 * one.index;
                    literals.iter().filter_map(|lane| lane.checked_sub(first)).for_each(|lane| note(&[lane]));
                }
                _ => note(&[]),
            }
        }
    }
    read
}
