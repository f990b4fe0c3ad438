"""The type stubs. Those of the options are made from the command's flags, and `SPIRL_BLESS=1` writes them."""

import os
import sys
import textwrap

from spirl import _native

HEAD = """# Generated from the command's flags by bindings/tests/test_stubs.py.

from collections.abc import Collection, Mapping
from typing import Any, Literal, TypedDict
"""


def annotation(option):
    value = option["value"] or ""
    choices = option["choices"] or (value.split("|") if "|" in value else [])
    one = "Literal[" + ", ".join(f'"{it}"' for it in choices) + "]" if choices else "str"
    if option["is_switch"]:
        return "bool"
    if value in ("N", "BYTES", "COUNT"):
        return "int"
    if "=" in value:
        return "Mapping[Any, float | str] | Collection[str]"
    if value == "X,Y,Z":
        return "Collection[int]"
    if option["repeats"] or "," in value:
        return f"Collection[{one}] | {one}"
    return one


def test_the_options_are_current(root):
    text = HEAD
    for name, options in _native.options().items():
        text += f"\nclass {name}(TypedDict, total=False):\n"
        for option in options:
            text += f"    {option['name'].replace('-', '_')}: {annotation(option)} | None\n"
            text += textwrap.indent(textwrap.fill(f'"""{option["help"]}."""', 106), "    ") + "\n"
    path = root / "bindings/python/python/spirl/_options.pyi"
    if os.environ.get("SPIRL_BLESS"):
        path.write_text(text)
    assert path.read_text() == text


def test_a_type_checker_knows_the_options(call, tmp_path):
    script = """import spirl
words: bytes = spirl.compile(b"", level="speed", harden=["clamp"], spec={0: 64})
print(spirl.run(words, {"x": [1.0]}, device="vulkan")["x"].shape)
spirl.compile(words, level="fast")
spirl.validate(words, level="speed")
"""
    report = call(
        sys.executable, "-m", "mypy", "--strict", "-c", script, cwd=tmp_path, status=1
    ).stdout.decode()
    assert [it.split(":")[1] for it in report.splitlines() if ": error:" in it] == ["4", "5"], report
