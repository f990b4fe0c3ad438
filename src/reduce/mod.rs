//! Shrinks a module for as long as something holds of it.
//!
//! Each round lists the edits of one sort, and tries them on a copy: many at once where most are likely to
//! succeed, as in delta debugging, then one by one. A copy is kept if it verifies, is smaller and is still
//! interesting. The edits are the reducer's own, since the fault being chased may be in the optimiser.

mod control;
mod edits;
mod sorts;
mod values;

use edits::Edit;
use sorts::SORTS;
use spirl_ir::{Error, ErrorKind, Flags, Literals, Location, Module, OpKind, verify};

/// A smaller module of which `is_interesting` still holds.
///
/// The predicate sees only modules that [`verify()`] accepts, and the last one that it accepts is the result.
/// They need not compute what `module` does: they may loop for ever, or read out of bounds. It is an error
/// if `module` does not verify, or is not interesting itself.
///
/// ```
/// let module = spirl::load(b"spirl 1
///     func @f(%a: u32, %c: bool) -> u32 {
///       %b = iadd %a, 1
///       if %c { return %b }
///       %q = udiv %a, %b
///       return %q
///     }")?;
/// let small = spirl::reduce(&module, |module| spirl::text::print(module).contains("udiv"))?;
/// assert_eq!(small.op_count(), 2);
/// # Ok::<(), spirl::Error>(())
/// ```
pub fn reduce(module: &Module, mut is_interesting: impl FnMut(&Module) -> bool) -> Result<Module, Error> {
    verify(module)?;
    if !is_interesting(module) {
        return Err(Error::new(
            ErrorKind::Misuse,
            "the test does not hold of the module before it is reduced",
        ));
    }
    let mut reducer = Reducer { best: module.clone(), size: Size::of(module), is_interesting };
    loop {
        let before = reducer.size;
        for sort in SORTS {
            let mut at_once = if sort.in_bulk { usize::MAX } else { 1 };
            while at_once > 0 {
                let edits = (sort.list)(&reducer.best);
                at_once = at_once.min(edits.len()).max(1);
                // From the end, so that users go before what they use.
                edits.rchunks(at_once).for_each(|edits| reducer.attempt(edits));
                at_once = if at_once == 1 { 0 } else { at_once.div_ceil(4) };
            }
        }
        if reducer.size == before {
            return Ok(reducer.best);
        }
    }
}

struct Reducer<F> {
    best: Module,
    size: Size,
    is_interesting: F,
}

impl<F: FnMut(&Module) -> bool> Reducer<F> {
    fn attempt(&mut self, edits: &[Edit]) {
        if !edits.iter().any(|edit| edit.is_current(&self.best)) {
            return;
        }
        let mut copy = self.best.clone();
        if !edits::apply(&mut copy, edits) {
            return;
        }
        let size = Size::of(&copy);
        if size < self.size && verify(&copy).is_ok() && (self.is_interesting)(&copy) {
            (self.best, self.size) = (copy, size);
        }
    }
}

/// Every edit that is kept lowers this, so the reduction ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    code: usize,
    declarations: usize,
    details: usize,
}

impl Size {
    fn of(module: &Module) -> Self {
        let mut size = Self {
            code: module.op_count() + module.funcs().len(),
            declarations: module.cx.declared().count() + module.entry_points.len() + module.notes().len(),
            details: module.entry_points.iter().map(|entry| entry.interface.len()).sum(),
        };
        for func in module.funcs().iter().map(|&func| &module[func]) {
            for (op, data) in func.ops_unordered() {
                let has_source = |at: Location| module.cx.source_place(at).is_some();
                let marks = [
                    data.flags() != Flags::NONE,
                    data.literals() != Literals::NONE,
                    has_source(data.location()),
                    data.kind.is_structured() && data.kind != OpKind::Scope,
                    func.parent(op)
                        .is_some_and(|parent| data.kind.is_terminator() && !func.exits(op, parent)),
                ];
                let locals = data.operands.iter().filter(|operand| !operand.is_global()).count();
                size.details += marks.into_iter().filter(|&mark| mark).count() + func.records(op).len();
                size.details += data.operands.len() + locals + data.results().len() + data.edges().len();
            }
        }
        size
    }
}
