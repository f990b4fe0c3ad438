"""The calls of the Python package, but for `run`."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import spirl

MISTAKE = "spirl 1\nfunc @f(%gain: f32) {\n  if %gain { return }\n}"
MAIN = """spirl 1; entry GLCompute @main
func @one() -> u32 [LinkageAttributes("one", Import)]
func @main() mode LocalSize(1, 1, 1) { %x = call @one() }"""
LIBRARY = 'spirl 1; func @one() -> u32 [LinkageAttributes("one", Export)] { return 1 }'


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        ({"level": "speed"}, "-O"),
        ({"level": "size", "strip_debug": True}, "-Os --strip-debug"),
        (
            {"target_env": "vulkan1.3", "allow_capabilities": []},
            "--target-env vulkan1.3 --allow-capabilities=",
        ),
        ({"harden": ["clamp", "loops"], "loop_limit": 9}, "--harden clamp,loops --loop-limit 9"),
        ({"spec": {"bias": 0.5}, "move": {0: 2}}, "--spec bias=0.5 --move 0=2"),
        ({"spec": {7: float("-inf")}}, "--spec 7=-inf"),
        ({"passes": ("inline", "dce")}, "--passes inline,dce"),
        ({"level": "speed", "skip_pass": "fold"}, "-O --skip-pass fold"),
    ],
)
def test_options_are_the_commands_flags(scale, command, options, flags):
    words = spirl.compile(scale, **options)
    assert words == command("compile", scale, *flags.split(), "-o", "-")
    assert (words == spirl.compile(scale, strip_debug=False, level=None)) == (not options)


def test_every_form_of_input_gives_the_same(scale):
    words, text = spirl.compile(scale), scale.read_text()
    for form in (text, text.encode("utf-16"), "\ufeff" + text.replace("\n", "\r\n")):
        assert spirl.compile(form) == words
    again = spirl.compile(words)
    for form in (bytearray(words), memoryview(words).cast("I")):
        assert spirl.compile(form) == again
    assembly = spirl.disassemble(words, raw_id=True)
    assert spirl.assemble(assembly, preserve_numeric_ids=True)[12:] == words[12:]
    assert spirl.compile(assembly) == again
    with pytest.raises(TypeError, match="bytes, text or a Path, not int"):
        spirl.compile(3)
    with pytest.raises(spirl.Error, match="pathlib.Path"):
        spirl.compile("shaders/blur.spv")


def test_an_error_has_its_place(tmp_path):
    path = tmp_path / "blur.spirl"
    path.write_text(MISTAKE)
    with pytest.raises(spirl.Error, match="if %gain") as caught:
        spirl.compile(path)
    # A process pool pickles it.
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.place[:3]) == ("invalid", (str(path), 3, 3))
    assert not isinstance(error, spirl.OptionError)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"levle": "speed"}, "did you mean `level`"),
        ({"strip_debgu": False}, "no option `strip.debgu`"),
        ({"help": True}, "no option `help`"),
        ({"level": "fast"}, "none, speed and size"),
        ({"strip_debug": "yes"}, "true or false"),
        ({"allow_extensions": []}, "target-env"),
    ],
)
def test_a_wrong_option_is_named(scale, options, expected):
    with pytest.raises(spirl.OptionError, match=expected):
        spirl.compile(scale, **options)


def test_a_value_is_never_a_flag(scale):
    with pytest.raises(spirl.Error, match="--strip-debug"):
        spirl.compile(scale, entry="--strip-debug")


def test_validate_raises_with_every_fault(scale):
    words = spirl.compile(scale)
    assert spirl.validate(words, target_env="vulkan1.1") == []
    lines = spirl.disassemble(words).splitlines()
    faulty = "\n".join(it for it in lines if "Binding" not in it and "ArrayStride" not in it)
    with pytest.raises(spirl.Error) as caught:
        spirl.validate(faulty, target_env="vulkan1.1")
    assert len(caught.value.messages) >= 2
    assert all(it.place.line for it in caught.value.messages)


def test_reflect_and_link(scale, command):
    assert spirl.reflect(scale) == json.loads(command("reflect", scale))
    assert spirl.reflect(scale, spec={7: 1})["constants"] == []
    assert "Import" not in spirl.disassemble(spirl.link([MAIN, LIBRARY]))
    with pytest.raises(spirl.Error) as caught:
        spirl.link([MAIN, MISTAKE])
    assert caught.value.place.file == "<input 1>"


def test_threads_share_variants(scale):
    variants = spirl.Variants(scale, level="speed")
    biases = [it + 0.5 for it in range(40)]
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda bias: variants.compile({"bias": bias}), biases))
    for bias, words in zip(biases, made, strict=True):
        assert words == variants.compile({7: bias})
        assert f"OpConstant %float {bias}" in spirl.disassemble(words)
    with pytest.raises(spirl.Error, match="bais"):
        variants.compile({"bais": 1})


def test_other_threads_run_during_a_call():
    body = "\n".join(f"%v{it + 1} = imul %v{it}, %v{it}" for it in range(5000))
    head = 'spirl 1; target spv1.3; func @f(%v0: u32) -> u32 [LinkageAttributes("f", Export)]'
    text = f"{head} {{ {body}; return %v5000 }}"
    interval, done = sys.getswitchinterval(), []
    # Now a thread keeps the GIL until it lets it go, so `start` returns early only if the call does that.
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=lambda: done.extend(spirl.compile(text) for _ in range(20)))
        worker.start()
        seen = len(done)
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen < len(done) == 20


def test_the_command_has_its_exit_statuses(command):
    assert command("--version").decode() == f"spirl {spirl.__version__}\n"
    command("check", "-", input=MISTAKE.encode(), status=1)
    command("check", "--no-such-flag", status=2)
    command("check", "-", "--level", status=2)


def test_ctrl_c_ends_the_command(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = subprocess.Popen(
        [sys.executable, "-m", "spirl", "check", tmp_path / "pipe"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    )
    # This returns once the command has opened the pipe too.
    with (tmp_path / "pipe").open("w"):
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
