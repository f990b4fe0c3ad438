//! `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo`, which number their instructions alike.
//!
//! What an operand must be follows from its name in the grammar, with few exceptions.

use crate::grammar::{Category, Instruction, Quantifier};
use crate::spv::ShaderDebug;

use crate::judge::prelude::*;

/// What an operand must be.
#[derive(Clone, Copy)]
enum Role {
    Free,
    Text,
    /// A literal in OpenCL's set, and a constant in the other.
    Number,
    /// A number of bits.
    Size,
    Scope,
    Type,
    Debug(&'static [ShaderDebug]),
}

const SOURCE: Role = Role::Debug(&[ShaderDebug::DebugSource]);
const FUNCTION: Role = Role::Debug(&[ShaderDebug::DebugFunction]);

/// Whether spirv-val takes any operands for it.
pub fn is_unchecked(instruction: ShaderDebug) -> bool {
    const MODULE_INTEL: u32 = 36;
    instruction.0 == MODULE_INTEL
        || matches!(
            instruction,
            any!(ShaderDebug: DebugTypePtrToMember DebugMacroDef DebugMacroUndef DebugImportedEntity
                DebugTypeTemplateParameterPack
            DebugTypeTemplateTemplateParameter DebugLexicalBlockDiscriminator DebugInlinedVariable)
        )
}

fn role(instruction: ShaderDebug, operand: &str) -> Role {
    match (instruction, operand) {
        (any!(ShaderDebug: DebugTypeInheritance), "Child" | "Parent") => {
            Role::Debug(&[ShaderDebug::DebugTypeComposite])
        }
        _ if is_unchecked(instruction) => Role::Free,
        (any!(ShaderDebug: DebugFunction DebugFunctionDeclaration), "Type") => {
            Role::Debug(&[ShaderDebug::DebugTypeFunction])
        }
        (ShaderDebug::DebugTypeComposite, "Tag") | (ShaderDebug::DebugGlobalVariable, "Flags") => Role::Free,
        (any!(ShaderDebug: DebugTypeMember DebugTypeTemplateParameter), "Value") => Role::Size,
        (any!(ShaderDebug: DebugTypeVector DebugTypedef), "Base Type") => {
            Role::Debug(&[ShaderDebug::DebugTypeBasic])
        }
        (ShaderDebug::DebugTypeMatrix, "Vector Type") => Role::Debug(&[ShaderDebug::DebugTypeVector]),
        (ShaderDebug::DebugTypeTemplate, "Target") => {
            Role::Debug(&[ShaderDebug::DebugTypeComposite, ShaderDebug::DebugFunction])
        }
        (ShaderDebug::DebugTypeTemplate, _) => Role::Debug(&[
            ShaderDebug::DebugTypeTemplateParameter,
            ShaderDebug::DebugTypeTemplateTemplateParameter,
        ]),
        (ShaderDebug::DebugExpression, _) => Role::Debug(&[ShaderDebug::DebugOperation]),
        (ShaderDebug::DebugOperation, _) => Role::Number,
        (ShaderDebug::DebugFunctionDefinition, "Function") | (_, "Entry Point") => FUNCTION,
        (ShaderDebug::DebugTypeMember, "Parent") => Role::Debug(&[ShaderDebug::DebugTypeComposite]),
        (ShaderDebug::DebugTypeCooperativeMatrixKHR | ShaderDebug::DebugTypeVectorIdEXT, _) => Role::Free,
        (
            _,
            "Name"
            | "Linkage Name"
            | "File"
            | "Text"
            | "Identifier"
            | "Path"
            | "Compiler Signature"
            | "Command-line Arguments",
        ) => Role::Text,
        (_, "Source") => SOURCE,
        (_, "Parent" | "Scope") => Role::Scope,
        (_, "Base Type" | "Type" | "Parameter Types" | "Return Type" | "Underlying Type" | "Actual Type") => {
            Role::Type
        }
        (_, "Size" | "Offset") => Role::Size,
        (_, "Inlined At" | "Inlined") => Role::Debug(&[ShaderDebug::DebugInlinedAt]),
        (_, "Local Variable") => Role::Debug(&[ShaderDebug::DebugLocalVariable]),
        (_, "Expression") => Role::Debug(&[ShaderDebug::DebugExpression]),
        (_, "Declaration") => Role::Debug(&[ShaderDebug::DebugFunctionDeclaration]),
        (_, "Static Member Declaration") => Role::Debug(&[ShaderDebug::DebugTypeMember]),
        (_, "Compilation Unit") => Role::Debug(&[ShaderDebug::DebugCompilationUnit]),
        (_, "Members") => Role::Debug(&[
            ShaderDebug::DebugTypeMember,
            ShaderDebug::DebugFunction,
            ShaderDebug::DebugTypeInheritance,
            ShaderDebug::DebugFunctionDeclaration,
        ]),
        (
            _,
            "Version" | "DWARF Version" | "Language" | "Encoding" | "Flags" | "Storage Class"
            | "Type Qualifier" | "Component Count" | "Line" | "Column" | "Tag" | "Scope Line" | "Arg Number"
            | "Line Start" | "Line End" | "Column Start" | "Column End" | "Vector Count",
        ) => Role::Number,
        _ => Role::Free,
    }
}

/// Which debug instruction an id is, if any.
pub fn debug_of(m: &impl View, id: u32) -> Option<ShaderDebug> {
    let def = m.def(id);
    m.is_debug_info(&def).then(|| ShaderDebug(def.arg(1)))
}

pub fn check(m: &impl View, inst: &Inst, import: Import, entry: &Instruction) -> Verdict {
    let (instruction, operands, name) = (ShaderDebug(inst.arg(1)), inst.args_from(2), entry.name);
    m.result_of(inst, Opcode::TypeVoid)?;
    let needed = entry.operands.iter().filter(|operand| operand.quantifier == Quantifier::One).count();
    ensure!(operands.len() >= needed, "{name} needs {needed} operands, and has {}", operands.len());
    let repeated = entry.operands.last().filter(|last| last.quantifier == Quantifier::Any);
    for (&id, operand) in operands.iter().zip(entry.operands.iter().chain(repeated.into_iter().cycle())) {
        if operand.kind.category() == Category::Id {
            ensure!(
                import.kind == SetKind::ShaderDebug || !is!(m.def(id), TypeFunction),
                "{name} can't take the type of a function"
            );
            check_operand(m, instruction, id, operand.name)?;
        }
    }
    let number = |index| number(m, inst, import, index);
    if matches!(instruction, any!(ShaderDebug: DebugValue DebugDeclare)) {
        let is_index = |&index: &u32| {
            m.fits(m.type_of(index), INT) || debug_of(m, index) == Some(ShaderDebug::DebugLocalVariable)
        };
        ensure!(operands[3..].iter().all(is_index), "an index is an integer or a DebugLocalVariable");
    }
    match instruction {
        any!(ShaderDebug: DebugTypeVector DebugTypeMatrix) => {
            ensure!(
                number(3).is_none_or(|count| (1..=4).contains(&count) || has!(m, LongVectorEXT)),
                "{name} has 1 to 4 parts"
            );
            if instruction == ShaderDebug::DebugTypeMatrix {
                m.advise(inst, m.constant_is(inst.arg(4), BOOL));
            }
        }
        ShaderDebug::DebugTypeArray => {
            operands[1..].iter().try_for_each(|&count| array_length(m, import, count))?
        }
        ShaderDebug::DebugTypeEnum => {
            ensure!(
                m.constant(operands[6]) != Some(0) && m.fits(m.type_of(operands[6]), INT),
                "an enumeration's size is above 0"
            );
            for pair in operands[8..].chunks_exact(2) {
                check_operand(m, instruction, pair[0], "Size")?;
                check_operand(m, instruction, pair[1], "Name")?;
            }
        }
        ShaderDebug::DebugDeclare => ensure!(
            m.def(inst.arg(3)).is_variable() || is!(m.def(inst.arg(3)), FunctionParameter),
            "%{} must be a variable or a parameter",
            inst.arg(3)
        ),
        ShaderDebug::DebugGlobalVariable => {
            let variable = m.def(inst.arg(9));
            ensure!(
                variable.is_variable()
                    || variable.is_constant()
                    || matches!(
                        debug_of(m, variable.id),
                        Some(any!(ShaderDebug: DebugInfoNone DebugExpression))
                    ),
                "%{} must be a variable, a constant or DebugInfoNone",
                variable.id
            );
        }
        ShaderDebug::DebugFunction if import.kind == SetKind::OpenClDebug => {
            ensure!(
                is!(m.def(inst.arg(11)), Function)
                    || debug_of(m, inst.arg(11)) == Some(ShaderDebug::DebugInfoNone),
                "%{} must be a function or DebugInfoNone",
                inst.arg(11)
            );
        }
        ShaderDebug::DebugLine => {
            let [first, last, left, right] = [3, 4, 5, 6].map(|index| number(index).unwrap_or(0));
            ensure!(number(3) != Some(0), "lines are counted from 1");
            ensure!(first < last || first == last && left <= right, "{name} ends before it starts");
        }
        _ => {}
    }
    Ok(())
}

/// An operand that is a literal in OpenCL's set, and a constant in the other.
pub fn number(m: &impl View, inst: &Inst, import: Import, index: usize) -> Option<u32> {
    if import.kind == SetKind::ShaderDebug { m.constant_u32(inst.arg(index)) } else { Some(inst.arg(index)) }
}

fn check_operand(m: &impl View, instruction: ShaderDebug, id: u32, name: &str) -> Verdict {
    let (def, debug) = (m.def(id), debug_of(m, id));
    let is_none = debug == Some(ShaderDebug::DebugInfoNone);
    match role(instruction, name) {
        Role::Free => {}
        Role::Text => ensure!(is!(def, String), "the {name} %{id} must be an OpString"),
        Role::Number => ensure!(
            def.is_constant() && m.fits(def.ty, U32),
            "the {name} %{id} must be a constant 32-bit unsigned integer"
        ),
        Role::Size => ensure!(
            def.is_constant() && m.fits(def.ty, NUMBER)
                || is_none
                    && matches!(
                        instruction,
                        any!(ShaderDebug: DebugTypeComposite DebugTypeTemplateParameter)
                    ),
            "the {name} %{id} must be a constant"
        ),
        Role::Scope => {
            ensure!(
                matches!(
                    debug,
                    Some(
                        any!(ShaderDebug: DebugCompilationUnit DebugFunction DebugLexicalBlock DebugTypeComposite)
                    )
                ),
                "the {name} %{id} must be a lexical scope"
            );
        }
        Role::Type => {
            let is_type = debug.is_some_and(|debug| {
                (ShaderDebug::DebugTypeBasic.0..=ShaderDebug::DebugTypeTemplateTemplateParameter.0)
                    .contains(&debug.0)
                    || debug.0 >= ShaderDebug::DebugTypeMatrix.0
            });
            let is_parameter = matches!(
                debug,
                Some(any!(ShaderDebug: DebugTypeTemplateParameter DebugTypeTemplateTemplateParameter))
            );
            ensure!(
                !is_parameter
                    || !matches!(instruction, any!(ShaderDebug: DebugTypeArray DebugGlobalVariable)),
                "the {name} %{id} can't be a template's parameter"
            );
            let may_be_none = instruction != ShaderDebug::DebugLocalVariable
                || m.set_of(&def) == Some(SetKind::OpenClDebug);
            ensure!(
                is_type || is_none && may_be_none || name == "Return Type" && is!(def, TypeVoid),
                "the {name} %{id} must be a debug type"
            );
        }
        Role::Debug(wanted) => ensure!(
            debug.is_some_and(|debug| wanted.contains(&debug)),
            "the {name} %{id} must be a {}",
            one_of(wanted)
        ),
    }
    Ok(())
}

fn array_length(m: &impl View, import: Import, id: u32) -> Verdict {
    let def = m.def(id);
    let fits = match debug_of(m, id) {
        Some(any!(ShaderDebug: DebugLocalVariable DebugGlobalVariable)) => {
            const UNSIGNED: u32 = 6;
            let ty = m.def(def.arg(3));
            let encoding =
                if import.kind == SetKind::ShaderDebug { m.constant_u32(ty.arg(4)) } else { Some(ty.arg(4)) };
            debug_of(m, ty.id) == Some(ShaderDebug::DebugTypeBasic)
                && encoding == Some(UNSIGNED)
                && matches!(m.constant(ty.arg(3)), Some(32 | 64))
        }
        // A shader's runtime array has the length 0.
        _ => {
            def.is_constant()
                && m.fits(def.ty, INT)
                && matches!(m.width(def.ty), 32 | 64)
                && (import.kind == SetKind::ShaderDebug || m.constant(id) != Some(0))
        }
    };
    ensure!(fits, "the length %{id} must be a constant integer, or a debug variable of an unsigned type");
    Ok(())
}
