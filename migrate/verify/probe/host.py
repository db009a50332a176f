"""Makes Python and numpy repeat themselves: their generators, and the order of sets of strings."""

import collections
import functools
import importlib.machinery
import random
import re
import time
from typing import Any, Callable, DefaultDict, Dict, Iterator, List

from . import frames
from .hooks import on_import, wrap

_CHANGING_SEED = re.compile(r"\b(time|time_ns|now|getpid|urandom)\(")
_DAY = 86400
_clock = time.time

_unseeded: DefaultDict[str, int] = collections.defaultdict(int)
_used_unseeded: Dict[str, Callable[[], bool]] = {}


def align(own_draws: bool, python2_random: bool) -> None:
    """With `own_draws`, the generators only get a fixed start, and libraries draw from them as they would anyway."""
    random.seed(0)
    if python2_random:
        random.Random._randbelow = lambda self, n: int(self.random() * n)  # type: ignore[attr-defined]
    wrap(random.Random, "seed", _seed_instance)
    if own_draws:
        _watch_seeding("random", random, random.getstate)
        on_import(r"numpy\.random", _watch_numpy)
    else:
        wrap(random, "seed", _seed_global)
        _keep_frameworks_off(random, random.Random(1), "randint", "getrandbits")
        on_import(r"numpy\.random", _align_numpy)
    on_import(r"numpy\.random\._?bit_generator", lambda module: wrap(module, "randbits", _entropy))
    wrap(importlib.machinery.SourceFileLoader, "exec_module", _execute_with_sorted_sets)


def sort_arguments() -> None:
    """Up to Python 3.8, printing argparse's result listed the arguments by name."""
    on_import("argparse", lambda module: setattr(module.Namespace, "_get_kwargs", _by_name))


def _by_name(namespace: Any) -> List[Any]:
    return sorted(vars(namespace).items())


def unseeded() -> List[str]:
    """The generators that were drawn from, and never seeded."""
    return sorted(name for name, was_used in _used_unseeded.items() if was_used())


def _watch_numpy(module: Any) -> None:
    module.seed(0)
    _watch_seeding("numpy", module, lambda: [*module.get_state()[1].tolist(), module.get_state()[2]])


def _watch_seeding(name: str, module: Any, state: Callable[[], Any]) -> None:
    start = state()
    _used_unseeded[name] = lambda: state() != start

    def seed(original: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        given = args[0] if args else kwargs.get("seed", kwargs.get("a"))
        steady = _steady(given)
        if steady is given:
            _used_unseeded.pop(name, None)
        original(steady)

    wrap(module, "seed", seed)


def skew_clock() -> None:
    """Make every duration that the program measures come out unlike the last run's, so that none repeats by luck."""
    for name in ("time", "perf_counter", "monotonic", "process_time", "clock"):
        wrap(time, name, _SkewedClock())


class _SetType(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, set) if cls is SortedSet else super().__instancecheck__(instance)


class SortedSet(set, metaclass=_SetType):  # type: ignore[type-arg]
    """`set` in the user's modules. Python 3.11 changed the hash of strings, and with it `list(set(words))`."""

    def __iter__(self) -> Iterator[Any]:
        items = list(super().__iter__())
        return iter(sorted(items) if all(isinstance(item, str) for item in items) else items)

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self)) + "}" if self else "set()"


def _execute_with_sorted_sets(execute: Callable[..., Any], loader: Any, module: Any) -> Any:
    if frames.user_file(loader.path):
        module.set = SortedSet
    return execute(loader, module)


def _align_numpy(module: Any) -> None:
    module.seed(0)
    wrap(module, "seed", _seed_global)
    _keep_frameworks_off(module, module.RandomState(1), "randint")


def _keep_frameworks_off(module: Any, private: Any, *names: str) -> None:
    """Each Keras draws its own seeds from the global generators, which must not shift the program's draws."""

    def draw(name: str, shared: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        caller = frames.caller()
        for_itself = frames.is_framework(caller) and "preprocessing" not in frames.module_of(caller)
        return (getattr(private, name) if for_itself else shared)(*args, **kwargs)

    for name in names:
        wrap(module, name, functools.partial(draw, name))


def _seed_global(seed: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    if not frames.is_framework(frames.caller()):
        seed(_steady(args[0] if args else kwargs.get("seed", kwargs.get("a"))))


def _seed_instance(seed: Callable[..., None], generator: Any, a: Any = None, *args: Any, **kwargs: Any) -> None:
    owner = next((frame for frame in frames.stack() if frames.module_of(frame) != "random"), None)
    seed(generator, _steady(a) if owner and frames.is_users(owner) else a, *args, **kwargs)


def _steady(seed: Any) -> Any:
    """The program's own seed, unless it would be another on the next run."""
    is_now = isinstance(seed, (int, float)) and abs(seed - _clock()) < _DAY
    if seed is None or is_now or _CHANGING_SEED.search(frames.source_line(frames.caller())):
        return _next_seed()
    return seed


def _entropy(from_system: Callable[[int], int], bits: int) -> int:
    return _next_seed()


def _next_seed() -> int:
    # Each library has its own count, because its releases do not all make the same number of generators.
    caller = frames.caller()
    owner = "" if frames.is_users(caller) else frames.module_of(caller).split(".")[0]
    _unseeded[owner] += 1
    return 1000 + _unseeded[owner]


class _SkewedClock:
    def __init__(self) -> None:
        self._ahead = 0.0

    def __call__(self, read: Callable[[], float]) -> float:
        caller = frames.caller()
        if not (frames.is_users(caller) or frames.module_of(caller) == "timeit"):
            return read()
        self._ahead += 1.37
        return read() + self._ahead
