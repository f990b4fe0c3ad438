"""Runs kernels on NumPy's arrays. NumPy is imported only here, so that build scripts don't need it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from . import _native

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ._native import Data
    from ._options import RunOptions


def run(
    data: Data,
    buffers: Mapping[Any, ArrayLike],
    *,
    groups: int | Sequence[int] = 1,
    push: Mapping[Any, ArrayLike] | None = None,
    spec: Mapping[Any, float] | None = None,
    **options: Unpack[RunOptions],
) -> dict[Any, NDArray[Any]]:
    """Runs a compute kernel, and gives its buffers afterwards as new arrays, under the same keys.

    A key is a name, a binding's number, or "SET.BINDING". An array of numbers is converted to the kernel's type
    and laid out with the kernel's padding. `bytes` and structured arrays are passed byte for byte.
    `groups` counts workgroups on up to three axes. `push` has the push constants, or an OpenCL kernel's
    arguments by value, and `spec` the specialisation constants. The options are the flags of `spirl run`.
    """
    import numpy as np

    counts = np.ravel(groups).tolist()
    if not 1 <= len(counts) <= 3 or not all(isinstance(it, int) and 0 <= it < 1 << 32 for it in counts):
        raise ValueError(f"`groups` is one, two or three counts of workgroups, not {groups!r}")
    if not isinstance(buffers, Mapping):
        raise TypeError("`buffers` is a dict, from each buffer's name or binding to its array")
    arrays = {
        key: np.frombuffer(it, np.uint8) if is_raw(it) else np.asarray(it)  # type: ignore[arg-type]
        for key, it in buffers.items()
    }
    given = []
    for key, array in arrays.items():
        if array.dtype.hasobject:
            raise TypeError(f"buffer `{key}` holds Python objects, and not numbers")
        little = array.dtype.newbyteorder("<")
        as_bytes = is_raw(buffers[key]) or array.dtype.kind == "V"
        given.append(
            (str(key), None if as_bytes else little.str[1:], array.astype(little, copy=False).tobytes())
        )
    constants = [(key, number) for key, numbers in named_numbers("spec", spec) for number in numbers]
    pushed = named_numbers("push", push)
    returned, printed = _native.run(data, [*counts, 1, 1][:3], given, pushed, constants, **options)
    for line in printed:
        print(line.removesuffix("\n"))
    results = {}
    for (key, array), (number_type, contents) in zip(arrays.items(), returned, strict=True):
        flat = np.frombuffer(contents, np.dtype(number_type or array.dtype).newbyteorder("<"))
        results[key] = flat.reshape(array.shape) if flat.size == array.size else flat
    return results


def is_raw(contents: object) -> bool:
    return (
        isinstance(contents, bytes | bytearray) or isinstance(contents, memoryview) and contents.format == "B"
    )


def named_numbers(keyword: str, given: Mapping[Any, Any] | None) -> list[tuple[str, list[float]]]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f"`{keyword}` is a dict, from names or numbers to values")
    return [(str(key), list(numbers_in(f"{keyword}[{key!r}]", it))) for key, it in (given or {}).items()]


def numbers_in(place: str, value: Any) -> Iterator[float]:
    """Flattens lists, tuples and arrays. NumPy would round an integer that stands beside a float."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        for part in value:
            yield from numbers_in(place, part)
    elif isinstance(value, int | float):
        yield value
    else:
        raise TypeError(f"{place} takes numbers, and not {value!r}")
