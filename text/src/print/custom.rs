//! Prints the declaration of a user's op. Closures have no text, so an evaluation or such a lowering is left out.

use spirl_ir::Effects;
use spirl_ir::ops::{Lowering, OpDefinition};
use spirl_ir::spell::Speller;

pub(super) fn custom_op(speller: &mut Speller, op: &OpDefinition) {
    speller.text("\nop ").text(op.name()).text(" {\n");
    if op.effects() != Effects::PURE {
        speller.text("  effects ").show(op.effects()).text("\n");
    }
    for overload in op.overloads() {
        speller.text("  overload ").quoted(overload.text()).text("\n");
    }
    if let Some(Lowering::Snippet(snippet)) = &op.lowering {
        // Within a string, indentation and empty lines are part of the text.
        let has_strings = snippet.text().contains('"');
        let lines = snippet.text().split('\n').map(|line| if has_strings { line } else { line.trim() });
        for line in lines.filter(|line| has_strings || !line.is_empty()) {
            speller.text("  snippet ").quoted(line).text("\n");
        }
    }
    speller.text("}\n");
}
