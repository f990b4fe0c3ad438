//! The verdict, with each fault in the user's names and at its place.

mod spelling;

use spirl_spec::rules::cite;
use spirl_spec::spv::ShaderDebug;
use spirl_spec::{Error, ErrorKind, Place};

use crate::module::{Finding, MAX_FINDINGS};
use crate::prelude::*;
use spelling::Spelling;

/// What is wrong with a module, in the order of its words.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Report {
    errors: Vec<Error>,
    warnings: Vec<Error>,
    is_complete: bool,
}

impl Report {
    /// Whether no error was found.
    pub fn is_valid(&self) -> bool {
        self.errors.is_empty()
    }

    /// Whether every rule was applied. A module that is newer than spirl's grammar is judged only in part, and a
    /// warning says so.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The faults that make the module invalid, up to a hundred. A note of each cites its rule.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// What the specifications forbid and spirv-val lets pass, and what spirl cannot judge.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// The first error, if there is one.
    pub fn into_result(self) -> Result<(), Error> {
        self.errors.into_iter().next().map_or(Ok(()), Err)
    }

    /// The same report, with each error and warning changed by `change`.
    #[doc(hidden)]
    pub fn map(self, change: impl Fn(Error) -> Error) -> Self {
        let [errors, warnings] =
            [self.errors, self.warnings].map(|list| list.into_iter().map(&change).collect());
        Self { errors, warnings, ..self }
    }

    pub(crate) fn new(m: &Module) -> Self {
        let mut report = Self { is_complete: !m.is_beyond_grammar, ..Self::default() };
        let mut findings = m.findings.take();
        if findings.is_empty() {
            return report;
        }
        findings.sort_by_key(|finding| finding.offset.unwrap_or(u32::MAX));
        findings.dedup_by(|a, b| {
            a.fault.0.message == b.fault.0.message
                && (a.offset == b.offset || a.fault.0.kind == ErrorKind::Limit)
        });
        let spelling = Spelling::new(m);
        for finding in findings {
            let list = if finding.is_error { &mut report.errors } else { &mut report.warnings };
            list.push(describe(m, &spelling, finding));
        }
        if let (Some(more @ 1..), Some(last)) =
            (m.error_count().checked_sub(MAX_FINDINGS), report.errors.last_mut())
        {
            *last = last.clone().with_note(format!("{more} more errors are not shown"));
        }
        report
    }
}

fn describe(m: &Module, spelling: &Spelling, Finding { fault, offset, .. }: Finding) -> Error {
    let facts = *fault.0;
    let mut error = Error::new(facts.kind, spelling.message(&facts.message));
    let position = offset.and_then(|offset| m.insts().binary_search_by_key(&offset, |inst| inst.offset).ok());
    let inst = position.map(|position| &m.insts()[position]);
    if let Some(offset) = offset {
        let opcode = m.words.get(offset as usize).filter(|_| offset >= 5).map(|&word| Opcode(word as u16));
        error = error.at(Place::Word { offset: offset as usize, instruction: opcode.and_then(Opcode::name) });
    }
    if let Some(inst) = inst {
        if !m.options.raw_ids {
            error = error.with_note(format!("in `{}`", spelling.instruction(inst)));
        }
        if let Some(place) = source_of(m, inst) {
            error = error.with_note(format!("from {place}"));
        }
    }
    let own_rule = || Some(format!("SPIR-V, the description of {}", m.name_of(inst?)));
    let rule = facts.rule.filter(|rule| !rule.is_empty()).map(|rule| cite(&rule)).or_else(own_rule);
    if let Some(rule) = rule.filter(|_| facts.kind != ErrorKind::Unsupported) {
        error = error.with_note(format!("rule: {rule}"));
    }
    facts.help.into_iter().fold(error, |error, help| error.with_help(spelling.message(&help)))
}

/// The place in a front end's source that the nearest line before an instruction gives, within its block.
fn source_of(m: &Module, inst: &Inst) -> Option<Place> {
    let before = m.insts()[..inst.index as usize].iter().rev().take(10_000);
    for line in before.take_while(|other| other.block == inst.block && other.function == inst.function) {
        let debug = (m.set_of(line) == Some(SetKind::ShaderDebug)).then(|| ShaderDebug(line.arg(1)));
        let (file, line, column) = match (line.op, debug) {
            (Opcode::NoLine, _) | (_, Some(ShaderDebug::DebugNoLine)) => return None,
            (Opcode::Line, _) => (line.arg(0), line.arg(1), line.arg(2)),
            (_, Some(ShaderDebug::DebugLine)) => {
                (m.def(line.arg(2)).arg(2), m.constant_u32(line.arg(3))?, m.constant_u32(line.arg(5))?)
            }
            _ => continue,
        };
        return Some(Place::Source { file: m.def(file).string(0), line, column });
    }
    None
}
