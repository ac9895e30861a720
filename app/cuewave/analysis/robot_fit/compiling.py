"""How numba compiles the kernels, and the arrays that they take."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
Codes = NDArray[np.uint8]
Integers = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "nsz", "reassoc"}}
_SHARED = (Path(__file__), Path(__file__).with_name("hierarchy_kernel.py"))


def inlined(function: Function) -> Function:
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def pasted(function: Function) -> Function:
    """Inlined before it is optimised, so that its sums are not reordered a second time."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def cached(function: Function) -> Function:
    """numba files compiled code by name, and renews it only when the function's own file changes.
    So the name takes a checksum of the other files that go into it."""
    function.__qualname__ += f"_{zlib.crc32(b''.join(map(Path.read_bytes, _SHARED))):x}"
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
