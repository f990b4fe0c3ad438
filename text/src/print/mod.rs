//! Prints a module. This file has what stands outside functions.

mod code;
mod custom;
mod labels;
mod symbols;

use super::{FORMAT_VERSION, default_model};
use spirl_ir::spell::Speller;
use spirl_ir::{EntryPoint, GlobalKind, Module, OpKind, Provenance, SourceNote, Type, Value, grammar};
use symbols::Symbols;

/// A module as text, from which [`parse`](super::parse) makes a module that is emitted the same.
///
/// A module that does not verify is printed too, as far as the format has words for it.
pub fn print(module: &Module) -> String {
    let (cx, mut symbols) = (&module.cx, Symbols::new(module));
    let (mut head, mut tail) = (String::new(), String::new());

    let mut speller = Speller { cx, names: &mut symbols, out: &mut head };
    header(&mut speller, module);
    speller
        .enclosed("\n", "", |this| module.entry_points.iter().for_each(|it| entry_point(this, module, it)));
    cx.custom_ops().iter().for_each(|op| custom::custom_op(&mut speller, op));
    speller.out = &mut tail;
    speller.enclosed("\n", "", |this| module.notes().iter().for_each(|it| note(this, it)));
    speller.enclosed("\n", "", |this| cx.declared().for_each(|value| global(this, value)));
    for &func in module.funcs() {
        tail.push('\n');
        code::print_function(cx, &module[func], &mut symbols, &mut tail);
    }

    let definitions = symbols.into_definitions();
    let gap = if definitions.is_empty() { "" } else { "\n" };
    [&head, gap, &definitions, &tail].concat()
}

fn header(speller: &mut Speller, module: &Module) {
    speller.show(format_args!("spirl {FORMAT_VERSION}\ntarget {}\n", module.env));
    if module.version() != module.env.version() {
        speller.show(format_args!("version {}\n", module.version()));
    }
    if (module.addressing(), module.memory_model()) != default_model(module.env) {
        speller.show(format_args!("model {}, {}\n", module.addressing(), module.memory_model()));
    }
    // Stated for all that was read, so that it does not hang on the list below.
    match module.provenance() {
        Provenance::Read => _ = speller.text("provenance read\n"),
        own if own != super::implied_provenance(module) => _ = speller.text("provenance built\n"),
        _ => {}
    }
    for line in module.capabilities().chunks(4) {
        speller.text("capability ").list(line, |this, capability| _ = this.show(capability)).text("\n");
    }
    for extension in module.extensions() {
        speller.text("extension ").quoted(extension).text("\n");
    }
}

fn entry_point(speller: &mut Speller, module: &Module, entry: &EntryPoint) {
    speller.text("entry ").show(entry.model).text(" ");
    let func = module.has_func(entry.func).then(|| &module[entry.func]);
    match func {
        Some(func) => speller.value(func.value()),
        None => speller.text("@?"),
    };
    if func.and_then(|func| func.name).is_none_or(|name| module.cx.name(name) != entry.name) {
        speller.text(" as ").quoted(&entry.name);
    }
    speller.enclosed(" interface ", "", |this| _ = this.values(&entry.interface)).text("\n");
}

fn note(speller: &mut Speller, note: &SourceNote) {
    let (name, literals) = (note.opcode.to_string(), speller.cx.literals(note.literals));
    let list = grammar::instruction(note.opcode).map_or(&[][..], |instruction| instruction.operands);
    speller.text("note ").text(name.trim_start_matches("Op")).text(" ");
    speller.operands(list, &note.operands, literals).text("\n");
}

fn global(speller: &mut Speller, value: Value) {
    let (cx, global) = (speller.cx, speller.cx.global(value));
    let (keyword, shows_type) = match global.kind {
        GlobalKind::Variable { .. } => ("var ", true),
        GlobalKind::Spec(_) => ("spec ", true),
        GlobalKind::Generic { .. } => ("global ", global.ty != Type::VOID),
        _ => ("global ", false),
    };
    symbols::defining(speller.text(keyword), global.name, |this| _ = this.value(value));
    if shows_type {
        speller.text(": ").ty(global.ty);
    }
    speller.decorations(global.decorations);
    match &global.kind {
        GlobalKind::Variable { initializer } => {
            speller.enclosed(" = ", "", |this| _ = this.values(initializer.as_slice()))
        }
        &GlobalKind::Spec(bits) => speller.text(" = ").digits(global.ty, bits),
        GlobalKind::Generic { opcode, operands, literals } => match grammar::instruction(*opcode) {
            Some(instruction) => {
                speller.text(" = ").text(OpKind::core(*opcode).name());
                speller.enclosed(" ", "", |this| {
                    _ = this.operands(instruction.operands, operands, cx.literals(*literals))
                })
            }
            None => speller.text(" = ").show(opcode),
        },
        _ => speller.text(" = const ").constant(value),
    };
    speller.text("\n");
}
