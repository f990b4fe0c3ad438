"""`spirl.run`"""

import multiprocessing
import re
import signal

import numpy as np
import pytest

import spirl

PADDED = """spirl 1; target vulkan1.1; entry GLCompute @main
struct $Points [Block] { array<vec3<f32>, stride 16> offset 0 }
struct $Record [Block] { count: u32 offset 0, weight: f32 offset 4 }
var @points: ptr<StorageBuffer, $Points> [DescriptorSet(0), Binding(0)]
var @record: ptr<StorageBuffer, $Record> [DescriptorSet(1), Binding(3)]
func @main() mode LocalSize(1, 1, 1) {
  %from = access_chain @points, 0, 1, 0
  %to = access_chain @record, 1
  %x = load %from
  store %to, %x
}"""


@pytest.mark.parametrize("device", ["interpreter", None])
@pytest.mark.parametrize("level", [None, "speed"])
def test_arrays_keep_their_shape_and_get_the_kernels_type(scale, device, level):
    given = np.arange(6, dtype=">i8").reshape(3, 2).T
    settings = {"push": {"gain": np.float32(10)}, "spec": {"bias": 0.5}, "device": device, "level": level}
    result = spirl.run(scale, {"data": given}, groups=3, **settings)["data"]
    assert result.dtype == np.float32
    assert result.flags.writeable
    assert result.tolist() == [[0.5, 20.5, 40.5], [10.5, 30.5, 50.5]]
    assert given.tolist() == [[0, 2, 4], [1, 3, 5]]


def test_numbers_are_padded_and_records_are_not():
    points, record = [[1, 2, 3], [4, 5, 6]], np.array([(7, 0)], dtype="u4, f4")
    results = spirl.run(PADDED, {0: points, "1.3": record})
    assert (results[0].tolist(), results["1.3"].tolist()) == (points, [(7, 4)])
    assert spirl.run(PADDED, {0: points, "record": bytes(8)})["record"].view("f4").tolist() == [0, 4]
    with pytest.raises(spirl.Error, match="structured array"):
        spirl.run(PADDED, {0: points, "record": [7, 0]})


def test_the_sanitiser_raises_with_a_place(scale):
    with pytest.raises(spirl.Error) as caught:
        spirl.run(scale, {"data": [1.0]}, push={"gain": 1}, sanitize=True)
    assert "load %p" in scale.read_text().splitlines()[caught.value.place.line - 1]


@pytest.mark.parametrize(
    ("buffers", "more", "kind", "expected"),
    [
        ({"dta": [1, 2]}, {}, spirl.Error, "dta"),
        ({"data": [1j, 2]}, {}, TypeError, "c16"),
        ({"data": [None]}, {}, TypeError, "objects"),
        ({"data": [1, 2]}, {"spec": {"bias": "3"}}, TypeError, "bias"),
        ({"data": [1, 2]}, {"groups": (1, 1, 1, 1)}, ValueError, "groups"),
        ({"data": [1, 2]}, {"device": "vulkan", "sanitize": True}, spirl.OptionError, "interpreter"),
    ],
)
def test_bad_arguments_are_named(scale, buffers, more, kind, expected):
    with pytest.raises(kind, match=expected):
        spirl.run(scale, buffers, push={"gain": 1}, **more)


def test_the_manuals_listings_run(root, monkeypatch):
    listings = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.DOTALL)
    assert listings
    monkeypatch.chdir(root)
    exec("\n".join(listings), {})  # noqa: S102


def test_whole_floats_are_integers_and_memory_is_raw(scale):
    text = (
        scale.read_text()
        .replace("f32", "u32")
        .replace("fmul", "imul")
        .replace("fadd", "iadd")
        .replace("0.0", "0")
    )
    assert spirl.run(text, {"data": np.ones(2)}, push={"gain": 3.0})["data"].tolist() == [3, 3]
    raw = memoryview(np.array([1, 2], "<u4").tobytes())
    assert spirl.run(text, {"data": raw}, push={"gain": 2})["data"].view("<u4").tolist() == [2, 4]
    with pytest.raises(spirl.Error, match="1.5"):
        spirl.run(text, {"data": [1.5, 1]}, push={"gain": 3})


def test_opencl_integers_keep_the_sign_of_their_array(root):
    kernel, block = root / "examples/opencl/dequantize.spvasm", [3, 0, -104, 0, 0, 0]
    for given in (np.array(block, "i1"), np.array(block).astype("u1")):
        results = spirl.run(kernel, {"blocks": given, "weights": np.zeros(8)}, push={"gain": 1})
        assert results["blocks"].tolist() == given.tolist()


def test_no_workgroups_change_nothing(scale):
    results = spirl.run(scale, {"data": [1, 2]}, push={"gain": 3}, groups=(1, 0), device="interpreter")
    assert results["data"].tolist() == [1, 2]


def test_a_signal_ends_a_run():
    endless = "spirl 1; entry GLCompute @main; func @main() mode LocalSize(1, 1, 1) { loop { continue } }"
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            spirl.run(endless, {}, step_budget=1 << 62)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_a_forked_process_is_refused_the_driver(scale):
    arguments = ((scale, {"data": [1, 2]}), {"push": {"gain": 3}, "device": "vulkan"})
    spirl.run(*arguments[0], **arguments[1])
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(spirl.Error, match="spawn"):
        pool.apply_async(spirl.run, *arguments).get(60)
