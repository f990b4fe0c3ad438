#!/usr/bin/env python3
"""Generates spirl's grammar tables from the JSON files of SPIRV-Headers and additions.json.

HEADERS is the folder that holds spirv.core.grammar.json (include/spirv/unified1).
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Entry = dict[str, Any]

HERE = Path(__file__).resolve().parent
SOURCES = HERE.parents[1] / "spec" / "src"

# A grammar file doesn't state the name by which a module imports it.
IMPORT_NAMES = {
    "arm.motion-engine.100": "Arm.MotionEngine.100",
    "debuginfo": "DebugInfo",
    "glsl.std.450": "GLSL.std.450",
    "nonsemantic.clspvreflection": "NonSemantic.ClspvReflection",
    "nonsemantic.debugbreak": "NonSemantic.DebugBreak",
    "nonsemantic.debugprintf": "NonSemantic.DebugPrintf",
    "nonsemantic.shader.debuginfo": "NonSemantic.Shader.DebugInfo",
    "nonsemantic.vkspreflection": "NonSemantic.VkspReflection",
    "opencl.debuginfo.100": "OpenCL.DebugInfo.100",
    "opencl.std.100": "OpenCL.std",
    "spv-amd-gcn-shader": "SPV_AMD_gcn_shader",
    "spv-amd-shader-ballot": "SPV_AMD_shader_ballot",
    "spv-amd-shader-explicit-vertex-parameter": "SPV_AMD_shader_explicit_vertex_parameter",
    "spv-amd-shader-trinary-minmax": "SPV_AMD_shader_trinary_minmax",
    "tosa.001000.1": "TOSA.001000.1",
}
# The grammar without a version in its name has all that this one has.
SUPERSEDED = {"nonsemantic.shader.debuginfo.100"}
SET_TYPES = {"GLSL.std.450": "Glsl", "OpenCL.std": "OpenCl", "NonSemantic.Shader.DebugInfo": "ShaderDebug"}
QUANTIFIERS = {"": "one", "?": "opt", "*": "any"}


def load(path: Path) -> Entry:
    grammar: Entry = json.loads(path.read_text(encoding="utf-8"))
    return grammar


def value_of(entry: Entry) -> int:
    return int(str(entry.get("opcode", entry.get("value"))), 0)


def names_of(entry: Entry) -> list[str]:
    return [entry[key] for key in ("opname", "enumerant") if key in entry] + list(entry.get("aliases", []))


def merge(entries: list[Entry], additions: list[Entry]) -> None:
    """Adds new entries. One with `amends` replaces that entry's operands and extends its other lists."""
    by_name = {name: entry for entry in entries for name in names_of(entry)}
    values = {value_of(entry) for entry in entries}
    for addition in additions:
        amended = addition.pop("amends", None)
        if any(name in by_name for name in names_of(addition)) or (
            not amended and value_of(addition) in values
        ):
            sys.exit(f"the headers now have what additions.json adds for {amended or names_of(addition)[0]}")
        if amended:
            for key, more in addition.items():
                by_name[amended][key] = more if key == "operands" else by_name[amended].get(key, []) + more
        else:
            entries.append(addition)
    entries.sort(key=value_of)


def load_core(headers: Path) -> Entry:
    core, additions = load(headers / "spirv.core.grammar.json"), load(HERE / "additions.json")
    merge(core["instructions"], additions["instructions"])
    kinds = {kind["kind"]: kind for kind in core["operand_kinds"]}
    for kind in additions["operand_kinds"]:
        if kind["kind"] in kinds:
            merge(kinds[kind["kind"]]["enumerants"], kind["enumerants"])
        else:
            core["operand_kinds"].append(kind)
    return core


def load_sets(headers: Path) -> dict[str, Entry]:
    sets = {}
    for path in sorted(headers.glob("extinst.*.grammar.json")):
        stem = path.name.removeprefix("extinst.").removesuffix(".grammar.json")
        if stem in IMPORT_NAMES:
            sets[IMPORT_NAMES[stem]] = load(path)
        elif stem not in SUPERSEDED:
            sys.exit(f"{path.name} is new: add its import name to IMPORT_NAMES")
    return sets


def strings(items: list[str]) -> str:
    return "&" + json.dumps(items)


def class_name(tag: str) -> str:
    return "".join(part.capitalize() for part in re.findall("[A-Za-z]+", tag))


def version(text: str) -> str:
    return "None" if text == "None" else f"V{text.replace('.', '_')}"


def requirements(entry: Entry) -> str:
    capabilities = ", ".join(f"C::{name}" for name in entry.get("capabilities", []))
    extensions = entry.get("extensions", [])
    first = version(entry.get("version", "None" if extensions else "1.0"))
    last = version(entry.get("lastVersion", "None"))
    if (capabilities, extensions, first, last) == ("", [], "V1_0", "None"):
        return "ALWAYS"
    return f"needs(&[{capabilities}], {strings(extensions)}, {first}, {last})"


class Scope:
    """Spells the rows of one grammar, whose own operand kinds hide the core's."""

    def __init__(self, core: Entry, own: list[Entry], first_number: int) -> None:
        self.spelling = {kind["kind"]: f"K::{kind['kind']}" for kind in core["operand_kinds"]}
        self.spelling |= {kind["kind"]: f"K({first_number + at})" for at, kind in enumerate(own)}
        self.ids = {kind["kind"] for kind in core["operand_kinds"] if kind["category"] == "Id"}
        self.ids.add("PairIdRefIdRef")

    def operands(self, operands: list[Entry]) -> str:
        def spell(operand: Entry) -> str:
            # A repeated operand's name runs on: "Argument 0, Argument 1, ...".
            name = re.split("[,\n]", str(operand.get("name", operand["kind"])))[0].strip("' ")
            quantifier = QUANTIFIERS[operand.get("quantifier", "")]
            return f"{quantifier}({self.spelling[operand['kind']]}, {json.dumps(name)})"

        return f"&[{', '.join(map(spell, operands))}]"

    def instruction(self, entry: Entry) -> str:
        operands = [o for o in entry.get("operands", []) if o["kind"] not in ("IdResultType", "IdResult")]
        results = len(entry.get("operands", [])) - len(operands) if "class" in entry else 2
        name, *aliases = names_of(entry)
        only_ids = json.dumps(all(operand["kind"] in self.ids for operand in operands))
        return (
            f'op("{name}", {strings(aliases)}, {value_of(entry)}, {class_name(entry.get("class", "Extended"))}, '
            f"{('NO_RESULT', 'UNTYPED', 'TYPED')[results]}, {self.operands(operands)}, {only_ids}, "
            f"{requirements(entry)}),"
        )

    def kind(self, kind: Entry) -> Iterator[str]:
        bases = ", ".join(self.spelling[base] for base in kind.get("bases", []))
        yield f'    kind("{kind["kind"]}", Category::{kind["category"]}, &[{bases}], table!(Enumerant: ['
        for entry in kind.get("enumerants", []):
            name, *aliases = names_of(entry)
            parameters = self.operands(entry.get("parameters", []))
            yield f'        value("{name}", {strings(aliases)}, {value_of(entry)}, {parameters}, {requirements(entry)}),'
        yield "    ])),"


def scopes(core: Entry, sets: dict[str, Entry]) -> Iterator[tuple[str, Entry, Scope, range]]:
    """Each extended set, with the numbers that its operand kinds get after the core's."""
    number = len(core["operand_kinds"])
    for name, grammar in sets.items():
        own = grammar.get("operand_kinds", [])
        yield name, grammar, Scope(core, own, number), range(number, number + len(own))
        number += len(own)


def instruction_table(core: Entry) -> Iterator[str]:
    yield "use super::rows::*;\n"
    yield "pub(in crate::grammar) static INSTRUCTIONS: Table<Instruction> = table!(Instruction: ["
    scope = Scope(core, [], 0)
    yield from (f"    {scope.instruction(entry)}" for entry in core["instructions"])
    yield "]);"


def kind_table(core: Entry, sets: dict[str, Entry]) -> Iterator[str]:
    yield "use super::rows::*;\n"
    yield "#[allow(non_upper_case_globals, missing_docs)]\nimpl K {"
    for number, kind in enumerate(core["operand_kinds"]):
        yield f"    pub const {kind['kind']}: Self = Self({number});"
    yield "}\n"
    yield f"pub(in crate::grammar) const CORE_KINDS: u32 = {len(core['operand_kinds'])};\n"
    yield "pub(in crate::grammar) static KINDS: &[KindInfo] = &["
    for kind in core["operand_kinds"]:
        yield from Scope(core, [], 0).kind(kind)
    for name, grammar, scope, numbers in scopes(core, sets):
        for number, kind in zip(numbers, grammar.get("operand_kinds", []), strict=True):
            yield f"    // K({number}), of {name}"
            yield from scope.kind(kind)
    yield "];"


def set_table(core: Entry, sets: dict[str, Entry]) -> Iterator[str]:
    yield "use super::rows::*;\n"
    yield "pub(in crate::grammar) static SETS: &[ExtSet] = &["
    for name, grammar, scope, numbers in scopes(core, sets):
        yield f'    set("{name}", &[{", ".join(f"K({n})" for n in numbers)}], table!(Instruction: ['
        yield from (f"        {scope.instruction(entry)}" for entry in grammar["instructions"])
        yield "    ])),"
    yield "];"


def class_enum(core: Entry) -> Iterator[str]:
    tags = [entry["tag"] for entry in core["instruction_printing_class"]]
    yield "/// The part of the specification that lists an instruction."
    yield "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\n#[non_exhaustive]\n#[allow(missing_docs)]"
    yield "pub enum Class {"
    yield from (f"    {class_name(tag)}," for tag in tags)
    yield "    /// Of an extended instruction set.\n    Extended,\n}\n"
    yield '#[cfg(feature = "grammar-json")]'
    yield "pub(in crate::grammar) static CLASSES: &[(&str, Class)] = &["
    yield from (f'    ("{tag}", Class::{class_name(tag)}),' for tag in tags)
    yield "];"


def generator_table(headers: Path) -> Iterator[str]:
    yield "pub(in crate::grammar) static GENERATORS: &[(u32, &str)] = &["
    for entry in ElementTree.parse(headers.parent / "spir-v.xml").findall("ids[@type='vendor']/id"):
        name = f"{entry.get('vendor')} {entry.get('tool', '')}".strip()
        yield f"    ({entry.get('value')}, {json.dumps(name, ensure_ascii=False)}),"
    yield "];"


def constants(core: Entry, sets: dict[str, Entry]) -> Iterator[str]:
    def block(opening: str, entries: list[Entry], owner: str, prefix: str = "") -> Iterator[str]:
        yield opening
        for entry in entries:
            for name in names_of(entry):
                yield f"    {owner if name[0].isdigit() else ''}{name.removeprefix(prefix)} = {value_of(entry)},"
        yield "});\n"

    yield from block("constants!(super::Opcode {", core["instructions"], "Opcode", "Op")
    for kind in core["operand_kinds"]:
        if macro := {"ValueEnum": "value_enum", "BitEnum": "bit_enum"}.get(kind["category"]):
            yield from block(f"{macro}!({kind['kind']} {{", kind["enumerants"], kind["kind"])
    for name, owner in SET_TYPES.items():
        yield from block(f'ext_enum!({owner} "{name}" {{', sets[name]["instructions"], owner)
    yield "/// Calls the macro `$each` with the name of each enum that an operand can have."
    yield "#[doc(hidden)]\n#[macro_export]\nmacro_rules! for_each_enum {\n    ($each:ident) => {"
    yield from (
        f"        $each!({it['kind']});" for it in core["operand_kinds"] if it["category"].endswith("Enum")
    )
    yield "    };\n}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headers", type=Path, metavar="HEADERS")
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and fail if a table is out of date"
    )
    arguments = parser.parse_args()
    core, sets = load_core(arguments.headers), load_sets(arguments.headers)
    banner = (
        "// @generated by `scripts/grammar/generate.py HEADERS`; do not edit.\n"
        f"// From the grammars of SPIRV-Headers (SPIR-V {core['major_version']}.{core['minor_version']} "
        f"revision {core['revision']}), copyright The Khronos Group Inc., MIT licence.\n\n"
    )
    for name, lines in {
        "grammar/tables/classes.rs": class_enum(core),
        "grammar/tables/generators.rs": generator_table(arguments.headers),
        "grammar/tables/instructions.rs": instruction_table(core),
        "grammar/tables/kinds.rs": kind_table(core, sets),
        "grammar/tables/sets.rs": set_table(core, sets),
        "spv/generated.rs": constants(core, sets),
    }.items():
        text = banner + "\n".join(lines).replace("[\n    ])", "[])").rstrip() + "\n"
        if not arguments.check:
            (SOURCES / name).write_text(text, encoding="utf-8", newline="\n")
        elif (SOURCES / name).read_text(encoding="utf-8") != text:
            sys.exit(f"{name} is out of date")


if __name__ == "__main__":
    main()
