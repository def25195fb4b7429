"""The model file: nested plain values and arrays in one safetensors file.

docs/file-format.md specifies it.
"""

import json
import math
import mmap
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nextword.files import FilePath, open_input, replacing

FORMAT_VERSION = 1

State = dict[str, Any]
"""What a model saves: JSON's values and NumPy arrays, nested in lists and dictionaries."""

_Arrays = dict[str, NDArray[Any]]
_ARRAY = "$array"
_DTYPES = {
    "BOOL": "?", "U8": "u1", "I8": "i1", "U16": "<u2", "I16": "<i2", "U32": "<u4", "I32": "<i4",
    "U64": "<u8", "I64": "<i8", "F16": "<f2", "F32": "<f4", "F64": "<f8",
}  # fmt: skip


def _take_arrays(value: Any, name: str, arrays: _Arrays) -> Any:
    """Returns `value` with a reference in place of each array, which goes into `arrays`."""
    if isinstance(value, np.ndarray):
        arrays[name] = np.require(value, requirements="C")
        return {_ARRAY: name}
    if isinstance(value, dict):
        return {key: _take_arrays(item, f"{name}/{key}", arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_take_arrays(item, f"{name}/{i}", arrays) for i, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def checksum(description: str, arrays: _Arrays) -> str:
    """A digest of a text and of contiguous arrays."""
    import xxhash

    digest = xxhash.xxh3_64(description.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {list(array.shape)}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def write(path: FilePath, state: State) -> None:
    """Saves `state`, replacing any file at `path` only once the new one is whole."""
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    arrays: _Arrays = {}
    description = json.dumps(_take_arrays(state, "", arrays))
    metadata = {
        "format": "nextword",
        "version": str(FORMAT_VERSION),
        "model": description,
        "checksum": checksum(description, arrays),
    }
    with replacing(path) as temporary:
        try:
            save_file(arrays, temporary, metadata)
        except SafetensorError as error:
            raise OSError(f"cannot write {os.fspath(path)}: {error}") from error


def is_model_file(path: FilePath) -> bool:
    """Whether this is a regular file that starts as a model file does."""
    return Path(path).is_file() and _starts_as_model(Path(path).open("rb"))


def is_compressed_model_file(path: FilePath) -> bool:
    """Whether it would, once decompressed."""
    return Path(path).is_file() and not is_model_file(path) and _starts_as_model(open_input(path))


def _starts_as_model(opened: AbstractContextManager[BinaryIO]) -> bool:
    with opened as file:
        return file.read(10)[5:] == b'\0\0\0{"'  # the length of a header, and then JSON


def read(path: FilePath) -> State:
    """Opens a model file. Its arrays are read-only views of the file, mapped into memory."""
    from safetensors import SafetensorError, safe_open

    name = os.fspath(path)
    with Path(path).open("rb") as file:
        try:
            with safe_open(name, "numpy") as library_view:  # checks every size and offset
                metadata = library_view.metadata() or {}
        except SafetensorError as error:
            raise ValueError(f"{name} is cut short, damaged or no model file ({error})") from error
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if metadata.get("format") != "nextword":
        raise ValueError(f"{name} is a safetensors file, but not a nextword model")
    if metadata.get("version") != str(FORMAT_VERSION):
        raise ValueError(
            f"{name} has format version {metadata.get('version')}, and this nextword reads "
            f"version {FORMAT_VERSION}; upgrade nextword"
        )
    # The library's own reader would copy each array, so they are viewed in place.
    start = 8 + int.from_bytes(mapped[:8], "little")
    header = json.loads(mapped[8:start])
    metadata = header.pop("__metadata__")
    arrays: _Arrays = {
        key: np.frombuffer(
            mapped,
            _DTYPES[entry["dtype"]],
            math.prod(entry["shape"]),
            start + entry["data_offsets"][0],
        ).reshape(entry["shape"])
        for key, entry in header.items()
        if entry["dtype"] in _DTYPES
    }
    description = metadata.get("model", "")
    if checksum(description, arrays) != metadata.get("checksum"):
        raise ValueError(f"{name} is damaged: its contents do not match its checksum")
    try:
        state: State = json.loads(
            description, object_hook=lambda item: arrays[item[_ARRAY]] if _ARRAY in item else item
        )
        return dict(state)
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{name} has a description that cannot be read: {error!r}") from error


def checked(state: Mapping[str, Any], key: str, dtype: DTypeLike, *shape: int | None) -> Any:
    """An array of a state, which must have this type and shape. None stands for any size."""
    array = state[key]
    if not isinstance(array, np.ndarray):
        raise ValueError(f"{key} is no array")
    sizes = zip(shape, array.shape, strict=False)
    fits = array.ndim == len(shape) and all(wanted in (None, found) for wanted, found in sizes)
    if array.dtype != dtype or not fits:
        raise ValueError(
            f"{key} is {array.dtype} of shape {array.shape}, not {np.dtype(dtype)} of shape {shape}"
        )
    return array
