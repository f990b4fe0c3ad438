"""Runs kernels on NumPy's arrays. NumPy is imported only here, so that build scripts don't need it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from . import _native

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ._native import Data
    from ._options import RunOptions

Key = TypeVar("Key", bound=str | int)


def run(
    data: Data,
    buffers: Mapping[Key, ArrayLike],
    *,
    groups: int | Sequence[int] = 1,
    push: Mapping[Any, ArrayLike] | None = None,
    spec: Mapping[Any, float] | None = None,
    **options: Unpack[RunOptions],
) -> dict[Key, NDArray[Any]]:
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
    returned, printed = _native.run(
        data,
        [*counts, 1, 1][:3],
        given,
        [(str(key), np.ravel(it).tolist()) for key, it in (push or {}).items()],
        [(str(key), np.asarray(it).item()) for key, it in (spec or {}).items()],
        **options,
    )
    for line in printed:
        print(line.removesuffix("\n"))
    results = {}
    for (key, array), (number_type, contents) in zip(arrays.items(), returned, strict=True):
        flat = np.frombuffer(contents, np.dtype(number_type or array.dtype).newbyteorder("<"))
        results[key] = flat.reshape(array.shape) if flat.size == array.size else flat
    return results


def is_raw(contents: object) -> bool:
    return isinstance(contents, bytes | bytearray)
