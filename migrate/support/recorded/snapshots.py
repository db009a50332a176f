"""Snapshots of the Python values that a function can reach, so that it can run again on what it saw the first time."""

import argparse
import collections
import copy
import functools
import os
import random
import re
import site
import sys
import types
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from absl import flags

Path = tuple[Any, ...]
Swap = Callable[[Any], Any]

_LARGE = 50_000  # A longer container holds data, so its items are not looked into.
_RUNTIME = __name__.removesuffix("snapshots")
_TREE = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
# Packages may also come from the user's own site, a .pth file or PYTHONPATH.
_SITES = (*site.getsitepackages(), *(it for it in sys.path if it.endswith(("site-packages", "dist-packages"))))
_LIBRARIES = tuple(folder + os.sep for folder in (os.path.dirname(os.__file__), *_SITES))
# Their objects hold locks, files or devices, or belong to other threads, so they are left as they are.
_BUSY = re.compile(
    r"(builtins|tensorflow|absl|google|logging|threading|queue|multiprocessing|concurrent|_?io|socket|subprocess"
    r"|asyncio|os|h5py|matplotlib|tqdm|IPython|ipykernel|pandas)\b"
)
_GENERATORS = (np.random.RandomState, np.random.Generator, random.Random)
_VALUES = (tf.Tensor, tf.Operation, tf.TensorArray, tf.__internal__.CompositeTensor)
_EMPTY_CELL = types.CellType()
_array_copies: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


class Shared:
    """A base for state that belongs to the whole program, which no snapshot takes back."""


def is_value(thing: Any) -> bool:
    """Whether it is a result of TensorFlow's that holds for one call only. A variable outlives calls."""
    return issubclass(type(thing), _VALUES) and not isinstance(thing, tf.Variable)


class Snapshot:
    """The contents of everything that `root` leads to, and the tensors among them."""

    def __init__(self, root: Any, generators: tuple[Any, ...] = (np.random, random)) -> None:
        reached = [thing for thing, _ in walk(root)]
        self.values = [thing for thing in reached if is_value(thing)]
        self.generators = (*generators, *(thing for thing in reached if isinstance(thing, _GENERATORS)))
        self._saved = [(thing, contents) for thing in reached if (contents := _read(thing)) is not None]
        self._saved += [(generator, _state_of(generator)) for generator in generators]

    def rewind(self, swap: Swap | None = None) -> "Snapshot":
        """Puts the contents back, with `swap(tensor)` in the place of each tensor. The result undoes that."""
        present = copy.copy(self)
        present._saved = [(it, _state_of(it) if _is_generator(it) else _read(it)) for it, _ in self._saved]
        for thing, contents in self._saved:
            _write(thing, contents, swap)
        return present


def walk(root: Any) -> Iterator[tuple[Any, Path]]:
    """All that `root` leads to, with the keys on the way. An attribute counts once code that is reached names it."""
    pending = collections.deque[tuple[Any, Path, bool]]([(root, (), False)])
    seen: dict[int, Any] = {}
    names: set[str] = set()
    waiting: dict[str, list[tuple[Any, Path, bool]]] = collections.defaultdict(list)
    while pending:
        thing, path, is_namespace = pending.popleft()
        # A proxy, such as that of an .npz file, may refuse even to give its class.
        if id(thing) in seen or isinstance(thing, (int, float, bytes, type(None))) or not hasattr(thing, "__class__"):
            continue
        seen[id(thing)] = thing
        for name in _names_in(thing) - names:
            names.add(name)
            pending.extend(waiting.pop(name, ()))
        yield thing, path
        by_name = is_namespace or isinstance(thing, flags.FlagValues) or _is_plain_class(thing)
        for key, child in children(thing).items():
            item = (child, (*path, key), key == "__dict__" and not isinstance(thing, flags.Flag))
            is_named = not by_name or key in names or str(key).startswith("__") or is_value(child)
            (pending if is_named else waiting[key]).append(item)


def children(thing: Any) -> dict[Any, Any]:
    """What an object holds, under keys that are the same for its counterpart in another call."""
    if isinstance(thing, (tf.SparseTensor, tf.IndexedSlices)):
        return {name: getattr(thing, name) for name in ("indices", "values", "dense_shape")}
    if isinstance(thing, (str, np.ndarray, tf.Variable, Shared, *_VALUES)):
        return {}
    if isinstance(thing, types.FunctionType):
        found = dict(enumerate((thing.__defaults__, thing.__kwdefaults__, vars(thing), *(thing.__closure__ or ()))))
        return {**found, "__dict__": thing.__globals__} if _is_own(thing.__globals__) else found
    if isinstance(thing, types.CellType):
        return dict(enumerate(_read(thing)))
    if isinstance(thing, types.MethodType):
        return {0: thing.__self__, 1: thing.__func__}
    if isinstance(thing, functools.partial):
        return {0: thing.func, 1: thing.args, 2: thing.keywords}
    if isinstance(thing, (property, staticmethod, classmethod)):
        return {name: getattr(thing, name, None) for name in ("fget", "fset", "__func__")}
    if isinstance(thing, types.ModuleType):
        return {"__dict__": vars(thing)} if _is_own(vars(thing)) else {}
    if isinstance(thing, type):
        return {**vars(thing), "__dict__": None, "__bases__": thing.__bases__} if _is_own_class(thing) else {}
    if isinstance(thing, flags.FlagValues):
        # Reading a flag parses the command line if that is still to do, which must not be taken back.
        return {name: thing[name] for name in thing if hasattr(thing, name)}
    return {**_items(thing), **_attributes(thing)}


def _items(thing: Any) -> dict[Any, Any]:
    if not isinstance(thing, (dict, list, tuple, collections.deque)) or len(thing) > _LARGE:
        return {}
    if not isinstance(thing, dict):
        return dict(enumerate(thing))
    pairs = enumerate(dict.items(thing))
    return {key if isinstance(key, str) else at: item for at, (key, item) in pairs if key != "__builtins__"}


def _attributes(thing: Any) -> dict[str, Any]:
    kind: Any = type(thing)
    is_bag = isinstance(thing, (argparse.Namespace, types.SimpleNamespace, dict, flags.Flag))
    is_busy = _BUSY.match(kind.__module__)
    if is_busy and not (is_bag or _is_own_class(kind)):
        return {}
    return {"__class__": kind, "__dict__": vars(thing) if kind.__dictoffset__ else None, **_slots(thing)}


def _slots(thing: Any) -> dict[str, Any]:
    kind = thing.__class__
    bases = kind.__mro__ if hasattr(kind, "__slots__") and _is_own_class(kind) else ()
    names = [name for base in bases for name, it in vars(base).items() if isinstance(it, types.MemberDescriptorType)]
    return {name: getattr(thing, name) for name in names if hasattr(thing, name)}


def _names_in(thing: Any) -> set[str]:
    if isinstance(thing, str):
        return {thing}  # for getattr
    if isinstance(thing, types.FunctionType) and _is_own(thing.__globals__):
        return _names_in_code(thing.__code__)
    if _is_runtime_class(thing.__class__):
        return set(getattr(thing, "__dict__", ()))
    return set()


@functools.cache
def _names_in_code(code: types.CodeType) -> set[str]:
    inner = (_names_in_code(it) if isinstance(it, types.CodeType) else _names_in(it) for it in code.co_consts)
    return {*code.co_names, *code.co_varnames}.union(*inner)


def _is_own(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of a module of the program, rather than of a library or of this runtime."""
    name, file = namespace.get("__name__") or "", namespace.get("__file__")
    if not file:
        return name == "__main__"
    is_installed_with_us = _TREE.startswith(_LIBRARIES) and os.path.dirname(file) + os.sep == _TREE
    return not name.startswith(_RUNTIME) and (is_installed_with_us or not file.startswith(_LIBRARIES))


@functools.cache
def _is_own_class(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    return module is None or _is_own(vars(module))


@functools.cache
def _is_runtime_class(kind: type) -> bool:
    return not issubclass(kind, Shared) and any(base.__module__.startswith(_RUNTIME) for base in kind.__mro__)


def _is_plain_class(thing: Any) -> bool:
    """The runtime calls methods of its own classes' subclasses that the program never names."""
    return isinstance(thing, type) and not _is_runtime_class(thing)


def _is_generator(thing: Any) -> bool:
    return thing is np.random or thing is random or isinstance(thing, _GENERATORS)


def _state_of(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if hasattr(generator, "getstate") else generator.get_state()


def _read(thing: Any) -> Any:
    """A shallow copy of what can change in an object, or None if nothing can."""
    if isinstance(thing, dict):
        return list(thing.items() if isinstance(thing, collections.OrderedDict) else dict.items(thing))
    if isinstance(thing, (list, set, collections.deque)):
        return list(thing)
    if isinstance(thing, types.CellType):
        return [] if thing == _EMPTY_CELL else [thing.cell_contents]
    if isinstance(thing, types.FunctionType):
        return thing.__defaults__
    if isinstance(thing, functools.partial):
        return thing.args
    if isinstance(thing, type) and _is_own_class(thing):
        return [(name, member) for name, member in vars(thing).items() if not name.startswith(("__", "_abc_"))]
    if type(thing) is np.ndarray and thing.flags.writeable and thing.dtype != object:
        # Snapshots share the copy of an array that has not changed.
        saved = _array_copies.get(id(thing))
        if saved is None or saved.dtype != thing.dtype or not np.array_equal(saved, thing):
            saved = _array_copies[id(thing)] = thing.copy()
        return saved
    if _is_table(thing) or (type(thing) is np.ndarray and thing.flags.writeable):
        return thing.copy()
    return _state_of(thing) if isinstance(thing, _GENERATORS) else list(_slots(thing).items()) or None


def _is_table(thing: Any) -> bool:
    return type(thing).__name__ in ("DataFrame", "Series") and type(thing).__module__.startswith("pandas")


def _write(thing: Any, contents: Any, swap: Swap | None) -> None:
    if isinstance(thing, np.random.Generator):
        thing.bit_generator.state = contents
    elif _is_generator(thing):
        (thing.setstate if hasattr(thing, "setstate") else thing.set_state)(contents)
    elif isinstance(thing, np.ndarray):
        if thing.dtype == object or not np.array_equal(thing, contents):
            thing[...] = contents
    elif _is_table(thing):
        if not thing.equals(contents):
            thing._update_inplace(contents.copy())
    elif isinstance(thing, (dict, type)):
        _write_entries(thing, {key: swapped(item, swap) for key, item in contents})
    elif hasattr(thing.__class__, "__slots__") and _slots(thing):
        for name, item in contents:
            object.__setattr__(thing, name, swapped(item, swap))
    else:
        _write_items(thing, [swapped(item, swap) for item in contents] if len(contents) <= _LARGE else contents)


def _write_entries(thing: Any, entries: dict[Any, Any]) -> None:
    kind: Any = collections.OrderedDict if isinstance(thing, collections.OrderedDict) else dict
    put, drop = (setattr, delattr) if isinstance(thing, type) else (kind.__setitem__, kind.__delitem__)
    present = dict(_read(thing))
    # A module's globals must stay readable throughout, and their order means nothing.
    is_reordered = "__builtins__" not in present and list(present)[: len(entries)] != list(entries)
    for key in [key for key in present if is_reordered or key not in entries]:
        drop(thing, key)
        del present[key]
    for key, item in entries.items():
        if key not in present or present[key] is not item:
            put(thing, key, item)


def _write_items(thing: Any, items: list[Any]) -> None:
    if isinstance(thing, types.FunctionType):
        thing.__defaults__ = tuple(items)
    elif isinstance(thing, functools.partial):
        thing.__setstate__((thing.func, tuple(items), thing.keywords, vars(thing)))  # type: ignore[attr-defined]
    elif not isinstance(thing, types.CellType):
        thing.clear()
        (thing.update if isinstance(thing, set) else thing.extend)(items)
    elif items:
        thing.cell_contents = items[0]
    else:
        del thing.cell_contents


def swapped(thing: Any, swap: Swap | None) -> Any:
    """A tuple cannot be changed, so one that holds a tensor is made anew."""
    if swap is not None and is_value(thing):
        return swap(thing)
    if swap is None or not isinstance(thing, tuple) or len(thing) > _LARGE:
        return thing
    items = [swapped(item, swap) for item in thing]
    return thing if all(new is old for new, old in zip(items, thing)) else tuple.__new__(type(thing), items)
