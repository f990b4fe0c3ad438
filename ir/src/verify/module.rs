//! What stands outside code: the header, the entry points and each function's signature.

use super::code::CodeChecker;
use super::reach::Reached;
use super::{Checked, Fault, Subject, invalid, operands, require};
use crate::spv::{Decoration, ExecutionModel, LinkageType, Opcode};
use crate::{EntryPoint, Env, Error, Function, Module, Place, SourceNote, Type, TypeKind, grammar};
use rustc_hash::FxHashSet;

/// The instructions that a [`SourceNote`] can be.
pub const NOTES: [Opcode; 5] = [
    Opcode::Source,
    Opcode::SourceContinued,
    Opcode::SourceExtension,
    Opcode::ModuleProcessed,
    Opcode::SamplerImageAddressingModeNV,
];

pub(super) fn check(module: &Module, known: &Checked) -> Result<(), Fault> {
    check_types(module, known)?;
    Ok(crate::ops::check_legality(module)?)
}

pub(super) fn check_types(module: &Module, known: &Checked) -> Result<(), Fault> {
    check_header(module)?;
    let mut reached = Reached::new(module, known.are_declarations_sound());
    for value in module.cx.declared() {
        reached.global(value).map_err(|fault| fault.of(Subject::Global(value)))?;
    }
    for (index, note) in module.notes.iter().enumerate() {
        check_note(module, &mut reached, note).map_err(|fault| fault.of(Subject::Note(index)))?;
    }
    for &func in module.funcs() {
        check_signature(module, &mut reached, &module[func]).map_err(|Fault { error, subject }| {
            let place = Place::Function { name: function_name(module, &module[func]).into() };
            Fault { error: error.at(module.cx.place(module[func].location).unwrap_or(place)), subject }
                .of(Subject::Function(func))
        })?;
    }
    let mut names = FxHashSet::default();
    for (index, entry) in module.entry_points.iter().enumerate() {
        let is_first = module.entry_points.len() == 1 || names.insert((entry.model, entry.name.as_str()));
        check_entry_point(module, &mut reached, entry, is_first)
            .map_err(|fault| fault.of(Subject::EntryPoint(index)))?;
    }
    let entries = module.entry_points.iter().map(|entry| module[entry.func].value()).collect();
    for &func in module.funcs().iter().filter(|&&func| !module[func].is_declaration()) {
        CodeChecker::new(module, &module[func], &mut reached, &entries, known.are_ops_sound(func)).check()?;
    }
    Ok(())
}

fn check_version(module: &Module) -> Result<(), Error> {
    let version = module.version;
    require!(Env::universal(version).is_some(), "there is no SPIR-V {version}");
    module.env.check_version(version)
}

pub(super) fn check_header(module: &Module) -> Result<(), Fault> {
    check_version(module).map_err(|error| Fault::from(error).of(Subject::Version))?;
    require!(
        module.addressing.enumerant().is_some(),
        "{} is not a known addressing model",
        module.addressing
    );
    require!(
        module.memory_model.enumerant().is_some(),
        "{} is not a known memory model",
        module.memory_model
    );
    Ok(())
}

fn check_note(module: &Module, reached: &mut Reached, note: &SourceNote) -> Result<(), Fault> {
    let instruction = grammar::instruction(note.opcode).filter(|_| NOTES.contains(&note.opcode));
    let instruction = instruction.ok_or_else(|| invalid(format_args!("`{}` is not a note", note.opcode)))?;
    reached.globals(note.operands.iter().copied())?;
    let cx = &module.cx;
    require!(note.operands.iter().all(|&file| cx.as_str(file).is_some()), "a file's name must be a string");
    Ok(operands::check(
        cx,
        instruction.name,
        instruction.operands,
        &note.operands,
        cx.literals(note.literals),
    )?)
}

fn function_name<'a>(module: &'a Module, func: &Function) -> &'a str {
    func.name.map_or("(unnamed)", |name| module.cx.name(name))
}

fn check_signature(module: &Module, reached: &mut Reached, func: &Function) -> Result<(), Fault> {
    let (cx, name) = (&module.cx, function_name(module, func));
    reached.global(func.value())?;
    let types = func.params().iter().map(|&param| func[param].ty);
    let is_own = matches!(cx.type_kind(cx.global(func.value()).ty), TypeKind::Function { params, .. } if types.eq(params.iter().copied()));
    require!(is_own, "the parameters of `@{name}` are not those that it was declared with");
    func.params().iter().try_for_each(|&param| reached.decorations(func[param].decorations))?;
    reached.decorations(func.decorations)?;
    func.modes.iter().try_for_each(|mode| reached.attribute(mode))?;
    reached.globals(func.debug_function)?;
    super::code::check_location(cx, reached, func.location)?;
    let is_known = grammar::mask_bits(func.control.0)
        .all(|bit| grammar::OperandKind::FunctionControl.enumerant(bit).is_some());
    require!(is_known, "{} is not a known function control", func.control);

    let linkage =
        cx.decoration(func.decorations, Decoration::LinkageAttributes).and_then(|it| it.literals.last());
    let is_import = linkage == Some(&LinkageType::Import.0);
    if func.is_declaration() && !is_import {
        let help = format!("give it code, or the decoration `LinkageAttributes({name:?}, Import)`");
        return Err(invalid(format_args!("`@{name}` has no code")).with_help(help).into());
    }
    require!(func.is_declaration() || !is_import, "`@{name}` is imported, but has code");
    require!(!func.is_declaration() || !func.has_free_form(), "the first block of `@{name}` is empty");
    Ok(())
}

fn check_entry_point(
    module: &Module,
    reached: &mut Reached,
    entry: &EntryPoint,
    is_first: bool,
) -> Result<(), Fault> {
    let EntryPoint { name, model, func, interface } = entry;
    require!(model.enumerant().is_some(), "{model} is not a known execution model");
    require!(is_first, "there are two {model} entry points named `{name}`");
    require!(module.has_func(*func), "the function of the entry point `{name}` has been erased");
    let (cx, func) = (&module.cx, &module[*func]);
    require!(!func.is_declaration(), "the entry point `{name}` has no code");
    require!(func.result_type() == Type::VOID, "the entry point `{name}` returns a value");
    require!(
        func.params().is_empty() || *model == ExecutionModel::Kernel,
        "the {model} entry point `{name}` has parameters"
    );
    for &value in interface {
        reached.global(value)?;
        let is_variable = cx.global(value).is_variable();
        require!(
            is_variable,
            "the entry point `{name}` lists `{}`, which is not a variable",
            cx.global_name(value)
        );
    }
    Ok(())
}
