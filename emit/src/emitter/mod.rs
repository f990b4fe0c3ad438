//! The emitter: legalised IR straight to SPIR-V words.
//!
//! It derives all that the IR leaves out: ids, capabilities, extensions, interface lists, layout
//! decorations, labels, merges and phis. Ids and declarations follow the order of first use, so the
//! bytes never depend on the order in which types or constants were interned.

mod annotations;
mod control;
mod debug;
mod declarations;
mod fit;
mod function;
mod joins;
mod limits;
mod needs;
mod ops;
mod usage;
mod words;

use function::FunctionEmitter;
use limits::{at_most, limits};
use needs::Needs;
use rustc_hash::FxHashSet;
use slotmap::SecondaryMap;
use spirl_ir::analysis::Reach;
use spirl_ir::grammar::{OperandKind, encode_string};
use spirl_ir::spv::{Capability, ExecutionMode, MAGIC, Opcode, StorageClass, Version};
use spirl_ir::{Context, EntryPoint, Error, ErrorKind, List, Module, Spare, Value};
use words::{Id, Section};

/// The SPIR-V of a module that verifies and has been legalised.
pub fn emit(module: &Module) -> Result<Vec<u32>, Error> {
    let mut emitter = Emitter::new(module);
    // A workgroup's size must be declared before any matrix type that spans the workgroup.
    let modes = module.entry_points.iter().flat_map(|entry| module[entry.func].modes());
    for value in modes.flat_map(|mode| &mode.values).copied().chain(module.cx.declared()) {
        emitter.global_id(value);
    }
    let mut mentions = SecondaryMap::new();
    // Imports come before all definitions.
    for imports in [true, false] {
        for &func in module.funcs().iter().filter(|&&func| module[func].is_declaration() == imports) {
            mentions.insert(func, FunctionEmitter::emit(&mut emitter, &module[func])?);
        }
    }
    emitter.finish(&Reach::of_lists(module, mentions))
}

/// The state that lasts for a whole module. The sections are in SPIR-V's order.
struct Emitter<'m> {
    module: &'m Module,
    cx: &'m Context,
    /// Whether control flow needs merges.
    is_shader: bool,
    /// Whether `FPFastMathDefault` is in use, which rules out `NoContraction`.
    has_float_defaults: bool,
    needs: Needs<'m>,
    plain_kinds: ops::PlainKinds,
    bound: Id,
    variable_count: usize,
    declared: declarations::Declared,
    /// The ids of module-level values that the current function has used, then those of its own values.
    value_ids: Spare<Id>,
    /// The first fault outside functions. It waits here, so that asking for an id can't fail.
    error: Option<Error>,
    imports: Section,
    strings: Section,
    names: Section,
    annotations: Section,
    declarations: Section,
    code: Section,
    /// Non-semantic instructions that name functions, and so must follow them.
    epilogue: Section,
}

impl<'m> Emitter<'m> {
    fn new(module: &'m Module) -> Self {
        let mut modes = module.funcs().iter().flat_map(|&func| module[func].modes());
        Self {
            module,
            cx: &module.cx,
            is_shader: !module.is_kernel(),
            has_float_defaults: modes.any(|mode| mode.kind == ExecutionMode::FPFastMathDefault),
            needs: Needs::new(module),
            plain_kinds: ops::PlainKinds::NONE,
            bound: 1,
            variable_count: 0,
            declared: declarations::Declared::new(&module.cx),
            value_ids: Spare::new(),
            error: None,
            imports: Section::spare(),
            strings: Section::default(),
            names: Section::spare(),
            annotations: Section::spare(),
            declarations: Section::spare(),
            code: Section::with_capacity(6 * module.op_count()),
            epilogue: Section::default(),
        }
    }

    #[inline]
    fn new_id(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    fn fail(&mut self, kind: ErrorKind, message: String) {
        self.error.get_or_insert_with(|| Error::new(kind, message));
    }

    /// Keeps the complaint of a need that the target can't meet.
    #[inline]
    fn check(&mut self, need: Result<(), String>) {
        if let Err(message) = need {
            self.fail(ErrorKind::Unsupported, message);
        }
    }

    fn finish(mut self, mentions: &Reach) -> Result<Vec<u32>, Error> {
        let module = self.module;
        let mut entries = Section::spare();
        entries.push(Opcode::MemoryModel, &[module.addressing().0, module.memory_model().0]);
        self.need_enumerant(OperandKind::AddressingModel, module.addressing().0);
        self.need_enumerant(OperandKind::MemoryModel, module.memory_model().0);
        let (sources, processes) = self.source_notes(&mut entries);
        if module.entry_points.is_empty() {
            self.needs.add_capability(Capability::Linkage);
        }
        for entry in &module.entry_points {
            self.entry_point(entry, mentions, &mut entries);
        }
        self.execution_modes(&mut entries);

        self.need_for_usage(mentions);
        let requirements = self.needs.finish();
        let sections = [
            &requirements,
            &self.imports,
            &entries,
            &self.strings,
            &sources,
            &self.names,
            &processes,
            &self.annotations,
            &self.declarations,
            &self.code,
            &self.epilogue,
        ];
        if let Some(error) = self.error {
            return Err(error);
        }
        self.needs.check_fit(module)?;
        if let Some(opcode) = sections.iter().find_map(|section| section.too_long) {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("an {opcode} would be longer than 65,535 words"),
            ));
        }
        at_most(limits().id_bound, "the module", self.bound as usize, "ids")?;
        at_most(limits().global_variables, "the module", self.variable_count, "global variables")?;
        let header = [MAGIC, module.version().0, 0, self.bound, 0];
        let length: usize = sections.iter().map(|section| section.words.len()).sum();
        let mut words = Vec::with_capacity(header.len() + length);
        words.extend(header);
        for section in sections.iter().filter(|section| !section.words.is_empty()) {
            words.extend_from_slice(&section.words);
        }
        Ok(words)
    }

    #[inline]
    fn need_enumerant(&mut self, kind: OperandKind, value: u32) {
        let need = self.needs.enumerant(kind, value);
        self.check(need);
    }

    fn entry_point(&mut self, entry: &EntryPoint, mentions: &Reach, out: &mut Section) {
        self.need_enumerant(OperandKind::ExecutionModel, entry.model.0);
        let start = out.begin(Opcode::EntryPoint);
        out.words.extend([entry.model.0, self.global_id(self.module[entry.func].value())]);
        encode_string(&entry.name, &mut out.words);
        out.words
            .extend(self.interface(entry, mentions).into_iter().map(|variable| self.global_id(variable)));
        out.end(start);
    }

    /// The variables that an entry point lists: those it was given, then those it uses.
    fn interface(&self, entry: &EntryPoint, mentions: &Reach) -> Vec<Value> {
        let (cx, start) = (self.cx, self.module[entry.func].value());
        let mut found = mentions.variables(cx, entry.interface.iter().copied().chain([start]));
        found.retain(|&value| {
            let global = cx.global(value);
            let is_io =
                matches!(cx.storage_class(global.ty), Some(StorageClass::Input | StorageClass::Output));
            is_io || self.module.version() >= Version::V1_4
        });
        found
    }

    fn execution_modes(&mut self, out: &mut Section) {
        let module = self.module;
        let mut seen = FxHashSet::default();
        for entry in module
            .entry_points
            .iter()
            .filter(|entry| module.entry_points.len() == 1 || seen.insert(entry.func))
        {
            let func = self.global_id(module[entry.func].value());
            for mode in module[entry.func].modes() {
                let opcode =
                    if mode.values.is_empty() { Opcode::ExecutionMode } else { Opcode::ExecutionModeId };
                let mut ids = List::from_slice(&[func]);
                ids.extend(mode.values.iter().map(|&value| self.global_id(value)));
                let mut literals = List::from_slice(&[mode.kind.0]);
                literals.extend_from_slice(&mode.literals);
                let need = out.push_mixed(opcode, &[], &ids, &literals, None, &mut self.needs);
                self.check(need);
            }
        }
    }

    /// The notes that go before the names, and those that go after them. One goes with the memory model.
    fn source_notes(&mut self, models: &mut Section) -> (Section, Section) {
        let (mut sources, mut processes) = (Section::spare(), Section::default());
        for note in self.module.notes() {
            let ids: List<Id> = note.operands.iter().map(|&value| self.global_id(value)).collect();
            let out = match note.opcode {
                Opcode::ModuleProcessed => &mut processes,
                Opcode::SamplerImageAddressingModeNV => &mut *models,
                _ => &mut sources,
            };
            let need = out.push_mixed(
                note.opcode,
                &[],
                &ids,
                self.cx.literals(note.literals),
                None,
                &mut self.needs,
            );
            self.check(need);
        }
        (sources, processes)
    }
}
