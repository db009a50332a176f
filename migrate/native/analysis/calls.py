"""What the flow analysis takes a call to give: of the program's own code, of TensorFlow, and of other libraries."""

import re
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path

from migrate.native.analysis.heap import ANY
from migrate.native.analysis.objects import Arguments, Objects
from migrate.native.analysis.values import (
    CONTAINERS,
    DATA,
    NOTHING,
    TENSORS,
    TRAINING,
    Kind,
    Value,
    Values,
    kinds_of,
    one,
    places,
)
from migrate.native.catalog import python
from migrate.native.catalog import tensorflow as catalog
from migrate.native.ir import nodes as ir
from migrate.native.ir.walking import text_of

Loader = Callable[[Path, ir.Call], list[Path]]
"""The modules that a call such as `import_module(name)` may load."""

_CALLABLE = (Kind.FUNCTION, Kind.METHOD, Kind.PARTIAL, Kind.CLASS, Kind.INSTANCE, Kind.CATALOG)
_RESULTS = {
    "input": Kind.INPUT,
    "variable": Kind.VARIABLE,
    "object": Kind.OBJECT,
    "service": Kind.SERVICE,
    "context": Kind.SCOPE,
    "graph": Kind.GRAPH,
    "setting": Kind.SETTING,
    "shape": Kind.SHAPE,
    "size": Kind.SIZE,
}
# They call Python on numpy values while a step runs, and build nothing from it.
_CALLING_LATER = ("py_func", "numpy_function", "from_generator")
_HOOK = re.compile(
    r"_[^_].*|(__)?call(__)?|build|zero_state|.*_size|.*_gradients|initialize|sample|next_inputs|step|finalize"
)
# Unlike other optimizers, it builds when it is made, and runs the model in `minimize`.
_SOLVER = "ScipyOptimizerInterface"
_BY_SESSION = frozenset({"session", "weights"})


class Calls(Objects):
    def __init__(self, modules: Mapping[Path, ir.Module], loader: Loader) -> None:
        super().__init__(modules)
        self._loader = loader
        self.imported: set[Path] = set()
        self._active: set[Hashable] = set()
        self._partials: dict[ir.Origin, tuple[int, list[str]]] = {}
        self._fields: dict[ir.Origin, list[str]] = {}

    def apply(
        self, callees: Values, arguments: Arguments, manner: str = "direct", node: ir.Call | None = None
    ) -> Values:
        found = NOTHING
        for callee in callees:
            if (key := (callee, arguments.site)) not in self._active:
                self._active.add(key)
                found |= self._apply(callee, arguments, manner, node)
                self._active.remove(key)
        return found

    def _apply(self, callee: Value, arguments: Arguments, manner: str, node: ir.Call | None) -> Values:
        kind, at = callee
        if kind in (Kind.FUNCTION, Kind.METHOD):
            return self.call(at, arguments, manner, kind is Kind.METHOD)
        if kind is Kind.CLASS:
            return self._instantiate(at, arguments, manner)
        if kind is Kind.INSTANCE:
            return self.apply(self.attribute(arguments.site, callee, "__call__"), arguments, manner)
        if kind is Kind.PARTIAL:
            count, names = self._partials[at]
            fixed = tuple(self.heap.read("fixed", at, position) for position in range(count))
            named = tuple((name, self.heap.read("fixed", at, name)) for name in names)
            joined = arguments._replace(positional=fixed + arguments.positional, keywords=named + arguments.keywords)
            return self.apply(self.heap.read("partial", at), joined, "implicit" if manner == "direct" else manner)
        if kind is Kind.CATALOG:
            self.heap.add(frozenset({callee}), "applied", arguments.site)
            entry = catalog.look_up(at)
            return self._of_tensorflow(at.rpartition(".")[2], entry.kind if entry else "object", arguments)
        if kind is Kind.LIBRARY:
            return self._of_library(at, arguments, node)
        if kind in (Kind.OBJECT, Kind.TENSOR, Kind.TENSORS):
            return self._of_tensorflow("", "tensor", arguments)
        if kind is Kind.SERVICE and Kind.SESSION in kinds_of(arguments.all):  # such as a function that restores
            return self._of_tensorflow("", "run", arguments)
        return self._of_library("", arguments, None)

    def _instantiate(self, at: ir.Origin, arguments: Arguments, manner: str) -> Values:
        instance = Value(Kind.INSTANCE, at)
        methods = self.attribute(arguments.site, instance, "__init__")
        self.apply(frozenset(it for it in methods if it.kind is Kind.METHOD), arguments, manner)
        for base in self.lineage(at):
            self.heap.add(frozenset({instance}), "selves", base.at)
            for position, name in enumerate(self._fields.get(base.at, ()) if base.kind is Kind.CLASS else ()):
                self.heap.put(
                    at, name if name != "?" else ANY, arguments.at(position, name) if name != "?" else arguments.all
                )
        outside = [base for base in self.lineage(at) if base.kind is not Kind.CLASS and base.at != "builtins.object"]
        is_mapping = any(base.at in python.MAPPINGS for base in outside)
        if is_mapping or (Kind.METHOD not in kinds_of(methods) and outside):
            for name, values in arguments.keywords:
                self.heap.put(at, name, values)
        if self.extends_runtime(at):
            # The runtime calls its methods, whenever the object is used.
            names = {
                name for base in self.lineage(at) for name in self.members.get(base.at, ()) if _HOOK.fullmatch(name)
            }
            own = NOTHING.union(*(self.class_member(at, name) for name in names))
            given = Arguments(arguments.site, spread=one(Kind.TENSORS, arguments.site))
            self.apply(self._bound(arguments.site, own, frozenset({instance})), given, "hook")
        return frozenset({instance})

    def method(self, receivers: Values, name: str, arguments: Arguments, node: ir.Call) -> Values:
        """Some methods tell by their name alone what they give, which serves code that nothing calls."""
        found = one(Kind.SHAPE) if name == "get_shape" else NOTHING
        for receiver in receivers:
            if receiver.kind is Kind.ITERATOR and name not in ("__next__", "next", "send"):
                found |= self._of_library("", arguments, None)
            elif receiver.kind in CONTAINERS:
                found |= self._of_container(receiver, name, arguments)
            elif (result := self._of_outside(receiver, name, arguments)) is not None:
                found |= result
            else:
                callees = self.attribute(node.callee.origin or arguments.site, receiver, name)
                self.heap.add(callees, "callees", arguments.site)
                found |= (
                    self._of_outside(Value(Kind.OBJECT), name, arguments) or NOTHING
                    if Value(Kind.OBJECT) in callees
                    else NOTHING
                )
                found |= self.apply(callees - one(Kind.OBJECT), arguments, node=node)
        return found

    def _of_outside(self, receiver: Value, name: str, arguments: Arguments) -> Values | None:
        kind = receiver.kind
        if kind is Kind.SESSION:
            return frozenset({receiver}) if name in ("as_default", "__enter__") else DATA
        if kind is Kind.GRAPH:
            by_name = one(Kind.TENSOR, arguments.site) if name.endswith("_by_name") else one(kind)
            return self._of_tensorflow(name, "collection", arguments) if name.startswith("get_coll") else by_name
        if kind in TENSORS or kind is Kind.UPDATE:
            if name in ("eval", "run", "load", "set_shape", "get_shape"):
                return NOTHING if name == "get_shape" else DATA
            return self._of_tensorflow(name, "tensor", arguments)
        if kind in (Kind.OBJECT, Kind.SERVICE, Kind.SCOPE):
            if receiver.at == _SOLVER:
                return self._of_tensorflow(name, "run", arguments)
            if kind is Kind.OBJECT and name in ("eval", "run"):  # An op that the object holds, such as its initializer.
                return DATA
            default = {Kind.OBJECT: "tensor", Kind.SERVICE: "service", Kind.SCOPE: "plain"}[kind]
            return self._of_tensorflow(name, catalog.method_kind(name) or default, arguments)
        if kind is Kind.SHAPE:
            return DATA if name in ("as_list", "num_elements") or name.startswith("is_") else one(kind)
        return one(kind) if kind is Kind.TEXT and name in ("format", "join", "replace") else None

    def _of_tensorflow(self, name: str, kind: str, arguments: Arguments) -> Values:
        site, heap = arguments.site, self.heap
        self.roles[site].add(kind)
        if kind == "same":
            return self._passed_on(arguments) or one(Kind.LIBRARY, "functools.wraps")
        is_later = name in _CALLING_LATER or kind in ("run", "effect", "service")
        given = Arguments(site, spread=DATA if is_later else one(Kind.TENSORS, site))
        functions = frozenset(it for it in heap.leaves(arguments.all) if it.kind in _CALLABLE[:3])
        self.apply(functions, given, "implicit" if name == "run" else "later" if is_later else "callback")
        if name == "run" and not functions:
            self.apply(self.global_name(site.path, "main"), given, "implicit")
        if name.startswith(("assign", "scatter_")) and name != "scatter_nd":
            heap.add(DATA, "assigns", site)
        if name.startswith("add_to_coll"):
            heap.add(arguments.at(1, "value"), "collected")
        if kind in ("variables", "collection"):
            items = heap.read("collected") | one(Kind.TENSORS) if kind == "collection" else NOTHING
            return heap.make(Kind.LIST, site, one(Kind.VARIABLE) | items)
        if name == _SOLVER:
            self.roles[site].add("note")
            return one(Kind.OBJECT, _SOLVER)
        if kind == "update":
            inner = places(heap.leaves(arguments.all), Kind.UPDATE)
            return one(Kind.UPDATE, TRAINING if name in ("minimize", "apply_gradients") or TRAINING in inner else None)
        if kind in ("tensor", "tensors", *_BY_SESSION):
            return one(Kind.SESSION if kind in _BY_SESSION else Kind[kind.upper()], site)
        return one(_RESULTS.get(kind, Kind.DATA))

    def _passed_on(self, arguments: Arguments) -> Values:
        """For `tf.nest` and decorators: the arguments, their leaves, and what functions among them make of those."""
        functions = frozenset(value for value in arguments.all if value.kind in _CALLABLE)
        data = arguments.all - functions
        if not data:
            return functions
        leaves = self.heap.leaves(data)
        results = self.apply(functions, Arguments(arguments.site, spread=leaves), "callback")
        return data | results | self.heap.make(Kind.LIST, arguments.site, leaves | results)

    def _of_container(self, receiver: Value, name: str, arguments: Arguments) -> Values:
        heap, site, (kind, at) = self.heap, arguments.site, receiver
        if name in ("append", "appendleft", "add", "insert"):
            heap.put(at, ANY, arguments.positional[-1] if arguments.positional else NOTHING)
        elif name == "update" and kind is Kind.DICT:
            self._fill(at, arguments)
        elif name in ("extend", "update"):
            heap.put(at, ANY, heap.each(arguments.all))
        elif name in ("get", "pop", "popleft", "setdefault", "__next__", "next"):
            if name == "setdefault":
                heap.store(frozenset({receiver}), ANY, arguments.at(1), arguments.at(0))
            return heap.get(at, ANY) | arguments.at(1)
        elif name in ("keys", "values", "itervalues"):
            return heap.make(Kind.LIST, site, heap.read("keys" if name == "keys" else "items", at))
        elif name in ("items", "iteritems"):
            return heap.make(Kind.LIST, site, heap.make_tuple((site, "pair"), heap.entries(frozenset({receiver}))))
        elif name not in python.MUTATORS and name not in ("index", "count"):
            return frozenset({receiver}) | DATA
        return DATA

    def _fill(self, at: Hashable, arguments: Arguments) -> None:
        keys, values = self.heap.entries(arguments.at(0) - arguments.spread)
        self.heap.add(keys, "keys", at)
        self.heap.put(at, ANY, values | arguments.spread)
        for name, given in arguments.keywords:
            self.heap.put(at, name, given)

    def _of_library(self, name: str, arguments: Arguments, node: ir.Call | None) -> Values:
        heap, site = self.heap, arguments.site
        heap.add(one(Kind.LIBRARY, name), "applied", site)
        first, last = arguments.at(0), name.rpartition(".")[2]
        if name in python.UNCHANGING or last in ("staticmethod", "classmethod"):
            return one(Kind.LIBRARY, "copy.copy") if last in ("wraps", "lru_cache") and node else first
        if name in python.LOADERS and node:
            self.imported.update(loaded := self._loader(site.path, node))
            return frozenset(Value(Kind.MODULE, path) for path in loaded) or DATA
        if (result := self._of_reflection(name, arguments, node)) is not None:
            return result
        functions = frozenset(value for value in arguments.all if value.kind in _CALLABLE[:3])
        items = heap.each(arguments.all - functions)
        if name in ("builtins.map", "six.moves.map", "functools.reduce", "six.moves.reduce"):
            items = heap.each(NOTHING.union(*arguments.positional[1:])) | (
                heap.get(site, ANY) if last == "reduce" else NOTHING
            )
            mapped = heap.make(Kind.ITERATOR, site, self.apply(first, Arguments(site, spread=items), "callback"))
            return mapped if last == "map" else items
        is_calling = not name.startswith("builtins.") or last in ("filter", "iter")
        called = functions if is_calling else functions & dict(arguments.keywords).get("key", NOTHING)
        self.apply(called, Arguments(site, spread=items | heap.leaves(arguments.all - functions)), "callback")
        if name in python.MAPPINGS:
            self._fill(site, arguments._replace(positional=arguments.positional[last == "defaultdict" :]))
            return heap.make(
                Kind.DICT, site, heap.make(Kind.LIST, (site, "default")) if last == "defaultdict" else NOTHING
            )
        if name in python.PAIRING or last == "enumerate":
            columns = [DATA] * (last == "enumerate") + [heap.each(values) for values in arguments.positional]
            heap.put((site, "pair"), ANY, heap.each(arguments.spread))
            return heap.make(Kind.ITERATOR, site, heap.make_tuple((site, "pair"), columns))
        if name in python.COLLECTING or name in python.ITERATING:
            items = heap.each(first if last not in ("chain", "filter") else arguments.all - functions)
            made = heap.make(Kind.LIST if name in python.COLLECTING else Kind.ITERATOR, site, items)
            return made if not name.startswith("numpy") or kinds_of(items) & {*TENSORS, Kind.UPDATE} else DATA
        if name in python.PICKING:
            picked = (
                heap.each(first) | NOTHING.union(*arguments.positional[1:]) if last != "choice" else heap.each(first)
            )
            return picked | (one(Kind.TENSOR, site) if last == "sum" and kinds_of(picked) & TENSORS else DATA)
        if name in python.ARITHMETIC and kinds_of(heap.leaves(arguments.all)) & TENSORS:
            return one(Kind.TENSOR, site) | (DATA if Kind.DATA in kinds_of(first) else NOTHING)
        if name in python.ARITHMETIC and Kind.SIZE in kinds_of(items | arguments.all):
            return one(Kind.SIZE) | DATA
        if last in ("Namespace", "SimpleNamespace", "HParams"):
            for keyword, values in arguments.keywords:
                heap.add(values - DATA, "loose", keyword)
        return (
            heap.make(Kind.ITERATOR, site, DATA)
            if name in python.ONE_SHOT
            else one(Kind.TEXT)
            if name in python.TEXTUAL
            else DATA
        )

    def _of_reflection(self, name: str, arguments: Arguments, node: ir.Call | None) -> Values | None:
        """Library functions that make or look into functions, classes and attributes."""
        site, first = arguments.site, arguments.at(0)
        second = text_of(node.arguments[1].value) if node and len(node.arguments) > 1 else None
        if name == "builtins.getattr":
            return arguments.at(2).union(*(self.attribute(site, owner, second or ANY) for owner in first))
        if name == "builtins.setattr":
            self.set_attribute(first, second or ANY, arguments.at(2))
            return DATA
        if name in ("builtins.property", "functools.cached_property", "abc.abstractproperty"):
            return frozenset(Value(Kind.PROPERTY, at) for at in places(first, Kind.FUNCTION))
        if name == "builtins.type":
            return frozenset(Value(Kind.CLASS, at) for at in places(first, Kind.INSTANCE)) | DATA
        if name == "builtins.vars" and first:
            return frozenset(Value(Kind.DICT, at) for at in places(first, Kind.INSTANCE)) | DATA
        if name in ("builtins.eval", "builtins.globals"):
            found = frozenset(
                it for it in self.global_name(site.path, ANY) if it.kind not in (Kind.NAMESPACE, Kind.IMPORTED)
            )
            callables = frozenset(it for it in found if it.kind in (Kind.FUNCTION, Kind.CLASS))
            return callables | DATA if name.endswith("eval") else self.heap.make(Kind.DICT, site, found)
        if name == "functools.partial":
            self._partials[site] = len(arguments.positional) - 1, [keyword for keyword, _ in arguments.keywords]
            self.heap.add(first, "partial", site)
            for key, values in (*enumerate(arguments.positional[1:]), *arguments.keywords):
                self.heap.add(values, "fixed", site, key)
            return one(Kind.PARTIAL, site)
        if name == "collections.namedtuple" and node and len(node.arguments) > 1:
            listed = getattr(node.arguments[1].value, "items", ())
            self._fields[site] = (
                (second or " ".join(text_of(it) or "?" for it in listed) or "?").replace(",", " ").split()
            )
            return one(Kind.CLASS, site)
        return None
