"""`spirl.run`"""

import re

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
