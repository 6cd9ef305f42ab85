"""Opens shared libraries, minding that the dynamic linker would hand back a stale one for a rebuilt file."""

import ctypes
import hashlib
import json
import os
import threading
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from . import _runtime
from ._errors import Error
from ._module import Module


class _Loaded(NamedTuple):
    digest: bytes
    module: Module


# Libraries stay open for good: a pending fault or a captured CUDA graph may point into them.
_loaded: dict[tuple[int, int], _Loaded] = {}  # By device and inode.
_times_opened: Counter[Path] = Counter()
_lock = threading.Lock()


def _open(name: str) -> Module:
    library = ctypes.CDLL(name)
    if not hasattr(library, "kc_this_module"):
        raise OSError("it is not a kernelc module; build one with `kernelc --shared`")
    library.kc_this_module.restype = ctypes.c_void_p
    address = library.kc_this_module()
    info = _runtime.ModuleInfo.from_address(address)
    if info.abi_version != _runtime.ABI_VERSION:
        raise OSError(f"it has ABI version {info.abi_version}, but this package needs {_runtime.ABI_VERSION}")
    _runtime.adopt(library)
    return Module(address, json.loads(info.reflection))


def _find_or_open(path: Path) -> Module:
    status = path.stat()
    inode, digest = (status.st_dev, status.st_ino), hashlib.sha256(path.read_bytes()).digest()
    if inode not in _loaded:
        # The linker knows a library by its name before it looks at the file, so each version gets its own spelling.
        name = f"{path.parent}/{'./' * _times_opened[path]}{path.name}"
        _times_opened[path] += 1
        _loaded[inode] = _Loaded(digest, _open(name))
    if _loaded[inode].digest != digest:
        raise OSError("it was overwritten in place while loaded; replace the file instead, or restart Python")
    return _loaded[inode].module


def load(path: str | os.PathLike[str]) -> Module:
    """Loads a libNAME.so. An unchanged file gives the same module again; a rebuilt one gives a new module."""
    try:
        with _lock:
            return _find_or_open(Path(path).resolve())
    except OSError as error:
        raise Error(f"cannot load '{os.fspath(path)}': {error.strerror or error}") from None
