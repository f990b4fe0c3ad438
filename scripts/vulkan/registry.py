#!/usr/bin/env python3
"""Generates the table of what Vulkan devices can offer, and of what SPIR-V asks of them.

REGISTRY is the vk.xml of Vulkan-Headers (share/vulkan/registry in conda-forge's libvulkan-headers).
"""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring, parse

TABLE = Path(__file__).resolve().parents[2] / "spec" / "src" / "vulkan" / "table.rs"

# What the rules for SPIR-V and for pipelines name, beside capabilities and extensions.
# A structure without members stands for all that it has.
OTHER_FEATURES = {
    "Features": "robustBufferAccess vertexPipelineStoresAndAtomics fragmentStoresAndAtomics",
    "Vulkan12Features": "scalarBlockLayout uniformBufferStandardLayout shaderSubgroupExtendedTypes"
    " subgroupBroadcastDynamicId vulkanMemoryModelAvailabilityVisibilityChains",
    "Vulkan13Features": "maintenance4 shaderZeroInitializeWorkgroupMemory subgroupSizeControl"
    " computeFullSubgroups shaderTerminateInvocation",
    "Vulkan14Features": "shaderSubgroupRotateClustered",
    "CooperativeMatrix2FeaturesNV": "",
    "CooperativeMatrixFeaturesKHR": "",
    "CooperativeMatrixFeaturesNV": "",
    "Maintenance8FeaturesKHR": "",
    "Maintenance9FeaturesKHR": "",
    "Robustness2FeaturesEXT": "robustBufferAccess2",
    "ShaderAtomicFloat2FeaturesEXT": "",
    "ShaderAtomicFloatFeaturesEXT": "",
    "ShaderClockFeaturesKHR": "",
    "ShaderMaximalReconvergenceFeaturesKHR": "",
    "ShaderRelaxedExtendedInstructionFeaturesKHR": "",
    "ShaderSubgroupUniformControlFlowFeaturesKHR": "",
    "ShaderUniformBufferUnsizedArrayFeaturesEXT": "",
    "WorkgroupMemoryExplicitLayoutFeaturesKHR": "",
}
OTHER_EXTENSIONS = ("VK_KHR_spirv_1_4", "VK_KHR_relaxed_block_layout")
# SPIR-V's grammar has no number for these capabilities.
UNNUMBERED = ("ClusterCullingShadingHUAWEI",)
# What drivers take though vk.xml has no entry: the capability that SPV_AMD_shader_ballot's ops need, and an
# extension that SPIR-V 1.4 has in its core.
UNLISTED = """<registry>
<spirvcapability name="Groups"><enable extension="VK_AMD_shader_ballot"/></spirvcapability>
<spirvextension name="SPV_KHR_no_integer_wrap_decoration">
<enable version="VK_VERSION_1_2"/><enable extension="VK_KHR_spirv_1_4"/>
</spirvextension>
</registry>"""
PREFIX = "VkPhysicalDevice"
# These structures gather the features of a version. Later versions' are asked for one extension at a time,
# in the structure that serves both a device with the version and one with the extension.
LAST_GATHERED = 2
SIZES = {"uint8_t": 1, "char": 1, "uint64_t": 8, "VkDeviceSize": 8}


@dataclass(frozen=True)
class Structure:
    """A structure in which a driver reports features or properties."""

    name: str
    s_type: int
    since: int | None
    extensions: tuple[str, ...]

    @property
    def constant(self) -> str:
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", self.name.removeprefix("Vk")).upper()


def is_vulkan(element: Element) -> bool:
    return "vulkan" in element.get("api", element.get("supported", "vulkan")).split(",")


class Registry:
    """The parts of vk.xml that the table is made of."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.types = {it.attrib["name"]: it for it in root.iterfind("types/type[@category='struct']")}
        self.extensions = {
            it.attrib["name"]: it for it in root.iterfind("extensions/extension") if is_vulkan(it)
        }
        self.versions = [it for it in root.iterfind("feature") if is_vulkan(it)]
        self.enums: dict[str, tuple[Element, str]] = {}
        for owner in (*root.iterfind("enums"), *self.versions, *self.extensions.values()):
            for enum in owner.iter("enum"):
                if enum.attrib.keys() & {"value", "bitpos", "offset", "alias"}:
                    self.enums.setdefault(enum.attrib["name"], (enum, owner.get("number", "")))

    def number(self, name: str) -> int:
        enum, extension = self.enums[name]
        if alias := enum.get("alias"):
            return self.number(alias)
        if offset := enum.get("offset"):
            return 1_000_000_000 + (int(enum.get("extnumber", extension)) - 1) * 1000 + int(offset)
        return 1 << int(enum.attrib["bitpos"]) if "bitpos" in enum.attrib else int(enum.attrib["value"], 0)

    def unaliased(self, name: str) -> str:
        return self.types[name].get("alias", name) if name in self.types else name

    def words(self, name: str) -> dict[str, int]:
        """Each member, with how many words after `pNext` it starts."""
        offsets, end = {}, 0
        for member in filter(is_vulkan, self.types[self.unaliased(name)].iterfind("member")):
            if (field := member.findtext("name", "")) not in ("sType", "pNext"):
                size, length = SIZES.get(member.findtext("type", ""), 4), member.findtext("enum")
                start = -(-end // size) * size
                offsets[field], end = start // 4, start + size * (self.number(length) if length else 1)
        return offsets

    def structure(self, name: str) -> Structure:
        name = self.unaliased(name)

        def has_it(owner: Element) -> bool:
            return any(self.unaliased(it.attrib["name"]) == name for it in owner.iterfind("require/type"))

        # The first features have no `sType`, and are asked for inside their successor.
        header = self.types[f"{name}2" if name == f"{PREFIX}Features" else name].find("member")
        assert header is not None
        since = min((int(it.attrib["number"][2:]) for it in self.versions if has_it(it)), default=None)
        owners = tuple(key for key, it in self.extensions.items() if has_it(it))
        is_gathered = since is not None and since <= LAST_GATHERED
        return Structure(name, self.number(header.attrib["values"]), since, () if is_gathered else owners)

    def home(self, name: str, member: str) -> Structure:
        """The one structure through which a feature is reached. Vulkan forbids chaining two that have it."""
        structure = self.structure(name)
        if structure.since is None or re.fullmatch(f"{PREFIX}(Vulkan1[12]\\w+|Features)", structure.name):
            return structure
        if structure.since <= LAST_GATHERED:
            kind = "Features" if "Features" in name else "Properties"
            return self.structure(f"{PREFIX}Vulkan1{structure.since}{kind}")
        others = (it for it in self.types if it.endswith("Features") and member in self.words(it))
        return next(it for it in map(self.structure, others) if it.extensions and it.since == structure.since)

    def dependencies(self, name: str) -> list[str]:
        """The device extensions that one needs on a device of Vulkan 1.2."""
        named = re.findall(r"\w+", self.extensions[name].get("depends", ""))
        found = (self.extensions[it] for it in named if it in self.extensions)
        return [
            it.attrib["name"]
            for it in found
            if it.get("type") == "device" and not it.get("promotedto", "").startswith("VK_VERSION")
        ]

    def revision(self) -> str:
        names = (it.find("name") for it in self.root.iter("type") if is_vulkan(it))
        return next(
            it.tail or "" for it in names if it is not None and it.text == "VK_HEADER_VERSION"
        ).strip()


def spell(enable: Element) -> str:
    fields = enable.attrib
    if "struct" in fields:
        return f"{fields['struct']}::{fields['feature']}"
    if "property" in fields:
        bit = "" if fields["value"] == "VK_TRUE" else f" & {fields['value']}"
        return f"{fields['property']}::{fields['member']}{bit}"
    return fields.get("version") or fields["extension"]


class Offers:
    """The rows of the table, numbered as they are first named."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.numbers: dict[str, int] = {}
        self.sources: dict[str, str] = {}
        self.structures: dict[Structure, str] = {}
        self.dependencies: list[str] = []

    def add(self, name: str) -> str:
        if name not in self.numbers:
            self.numbers[name] = len(self.numbers)
            self.sources[name] = self.source(name)
        return f"Offer({self.numbers[name]})"

    def source(self, name: str) -> str:
        if name.startswith("VK_VERSION_1_"):
            return f"Version({name.removeprefix('VK_VERSION_1_')})"
        if "::" not in name:
            for other in self.registry.dependencies(name):
                self.dependencies.append(f"({self.add(name)}, {self.add(other)}), // {name}")
            return "Extension"
        owner, member, *bit = re.split("::| & ", name)
        home = self.registry.home(owner, member)
        # The array has room for an extension and the one that it was promoted to.
        extensions = ", ".join(
            [f"Some({self.add(it)})" for it in home.extensions] + ["None"] * (2 - len(home.extensions))
        )
        since = "None" if home.since is None else f"Some({home.since})"
        self.structures[home] = (
            f"Structure {{ s_type: {home.s_type}, since: {since}, extensions: [{extensions}] }}"
        )
        place = f"{home.constant}, {self.registry.words(home.name)[member]}"
        if "Features" in owner:
            return f"Feature({place})"
        return f"Property({place}, {self.registry.number(bit[0]) if bit else 1})"


def block(opening: str, rows: list[str], closing: str) -> str:
    return f"\n{opening}\n" + "".join(f"    {row}\n" for row in rows) + f"{closing}\n"


def table(registry: Registry) -> str:
    offers = Offers(registry)
    for minor in sorted({it.attrib["number"][2:] for it in registry.versions}):
        offers.add(f"VK_VERSION_1_{minor}")
    capabilities = [
        f"(Capability::{entry.attrib['name']}, {offers.add(spell(it))}),"
        for entry in registry.root.iter("spirvcapability")
        if entry.attrib["name"] not in UNNUMBERED
        for it in entry
    ]
    extensions = list(registry.root.iter("spirvextension"))
    ways = [
        f"({number}, {offers.add(spell(it))}), // {entry.attrib['name']}"
        for number, entry in enumerate(extensions)
        for it in entry
    ]
    for name in OTHER_EXTENSIONS:
        offers.add(name)
    for owner, members in OTHER_FEATURES.items():
        for member in members.split() or registry.words(PREFIX + owner):
            offers.add(f"{PREFIX}{owner}::{member}")
    return (
        "//! What a Vulkan device can offer, and which of it gives each capability and extension of SPIR-V.\n"
        "//!\n"
        f"//! Generated by `scripts/vulkan/registry.py` from revision {registry.revision()} of `vk.xml`."
        " Don't edit it.\n\n"
        "use super::Source::{Extension, Feature, Property, Version};\n"
        "use super::{Names, Offer, Source, Structure};\n"
        "use crate::spv::Capability;\n\n"
        + "".join(f"const {it.constant}: Structure = {value};\n" for it, value in offers.structures.items())
        + block("offers! {", [f'{n} "{it}" {offers.sources[it]},' for it, n in offers.numbers.items()], "}")
        + block("pub(super) const DEPENDENCIES: &[(Offer, Offer)] = &[", offers.dependencies, "];")
        + block("pub(super) const CAPABILITIES: &[(Capability, Offer)] = &[", capabilities, "];")
        + block(
            "pub(super) const EXTENSION_NAMES: Names = names![",
            [f'"{it.get("name")}",' for it in extensions],
            "];",
        )
        + block("pub(super) const EXTENSIONS: &[(u16, Offer)] = &[", ways, "];")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", metavar="REGISTRY", type=Path)
    root = parse(parser.parse_args().registry).getroot()
    root.extend(fromstring(UNLISTED))
    TABLE.write_text(table(Registry(root)), encoding="utf-8")


if __name__ == "__main__":
    main()
