"""The backward search from an expression to the values that it may hold.

Objects have no types here: an attribute is what any store of that name puts there, and a method is any of that name.
The file's own are preferred. An answer that rests on such a match is marked as a guess.
"""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from migrate.analysis.imports import Binding
from migrate.analysis.names import Names
from migrate.analysis.values import domain, library
from migrate.analysis.values.definitions import Definitions
from migrate.analysis.values.domain import NOTHING, UNKNOWN, Value, Values, elements, having, one, union
from migrate.analysis.values.nearby import names_of

MOST_STEPS, MOST_DEPTH, MOST_MATCHES = 600, 70, 6
"""For one question. What lies past them is unknown."""
_GLANCE, _BRIEF = 40, 10
FETCHING = (".run(", ".eval(", ".predict")
"""A file that takes values out of TensorFlow has one of these."""
_CONSTANTS = {int: domain.INTEGER, bool: domain.INTEGER, float: domain.FLOAT, str: domain.TEXT, bytes: domain.BYTES}
_USUAL_NAMES = {"tf": "tensorflow", "np": "numpy"}
Found = TypeVar("Found")


@dataclass
class _Search:
    """What the flows of all the files share while they answer one question."""

    codes: Sequence[str]
    first_step: int
    flows: "dict[str, Flow | None]" = field(default_factory=dict)
    open: set[ast.AST] = field(default_factory=set)
    callers: "dict[ast.AST, tuple[Flow, ast.Call]]" = field(default_factory=dict)
    """The call by which the search has entered each function."""
    clues: tuple[str, ...] = ()
    in_graph: bool = False
    steps: int = 0
    guessed: bool = False


class Flow:
    def __init__(
        self, names: Names, nearby: Sequence[str] = (), *, brief: bool = False, home: "Flow | None" = None
    ) -> None:
        """`nearby` holds the texts of the other files that the search may enter. A `brief` search ends soon."""
        self.names, self.definitions = names, Definitions(names)
        self._home: Flow = home or self
        self._search: _Search = home._search if home else _Search(nearby, MOST_STEPS - _BRIEF if brief else 0)

    def of(self, node: ast.expr, clues: tuple[str, ...] = (), *, in_graph: bool = False) -> Values:
        """With `clues`, only files that have one of those words are entered, until the search reaches a fetch.

        The dtype and rank of a tensor are worked out only behind a fetch, or with `in_graph`.
        """
        search = self._search
        search.steps, search.guessed, search.clues, search.in_graph = search.first_step, False, clues, in_graph
        return self._values(node)

    def close(self) -> None:
        """The flows refer to each other. This frees their syntax trees without a search for garbage."""
        self._search.flows.clear()
        del self._home

    def enter_all_files(self) -> None:
        """Forgets the clues of the last question."""
        self._search.clues = ()

    @property
    def guessed(self) -> bool:
        """Whether the last answer rests on a match by name."""
        return self._search.guessed

    def others(self, word: str, pattern: str = "") -> "Iterator[Flow]":
        """The flows of the other files that have the word, and match the pattern."""
        search = self._search
        if self is not self._home:
            yield self._home
        for code in search.codes:
            if word in code and any(it in code for it in search.clues or [""]) and re.search(pattern, code):
                if code not in search.flows:
                    search.flows[code] = Flow(names, home=self._home) if (names := names_of(code)) else None
                if (flow := search.flows[code]) and flow is not self:
                    yield flow

    def _values(self, node: ast.expr) -> Values:
        search = self._search
        search.steps += 1
        if search.steps > MOST_STEPS or len(search.open) > MOST_DEPTH:
            return UNKNOWN
        if node in search.open:
            return NOTHING
        search.open.add(node)
        try:
            return self._evaluate(node)
        finally:
            search.open.remove(node)

    def _evaluate(self, node: ast.expr) -> Values:
        match node:
            case ast.Constant():
                return _CONSTANTS.get(type(node.value), one(Value("none")))
            case ast.Name():
                return self._filled(node, self._name(node))
            case ast.Attribute():
                return self._filled(node, self._attribute(node))
            case ast.Subscript():
                return self._filled(node, self._subscript(node))
            case ast.Call():
                return self._call(node)
            case ast.JoinedStr() | ast.BinOp(ast.Constant(str()), ast.Mod()):
                return domain.TEXT
            case ast.BinOp():
                values = domain.combine(self._values(node.left), self._values(node.right), node.op)
                # A negative power of an integer is a float.
                may_be_fraction = isinstance(node.op, ast.Pow) and not isinstance(node.right, ast.Constant)
                return values | UNKNOWN if may_be_fraction and values == domain.INTEGER else values
            case ast.UnaryOp(ast.USub() | ast.UAdd()):
                return self._values(node.operand)
            case ast.IfExp():
                return self._values(node.body) | self._values(node.orelse)
            case ast.BoolOp():
                return union(map(self._values, node.values))
            case ast.List() | ast.Tuple():
                parts = list(map(self._values, node.elts))
                is_open = any(isinstance(item, ast.Starred) for item in node.elts)
                return domain.sequence(union(parts)) if is_open else domain.record(parts, type(node).__name__.lower())
            case ast.Starred():
                return elements(self._values(node.value))
            case ast.ListComp() | ast.GeneratorExp():
                return domain.sequence(self._values(node.elt), origin=node)
            case ast.Dict():
                parts = list(map(self._values, node.values))
                pairs = zip(node.keys, parts, strict=True)
                fields = tuple((key.value, part) for key, part in pairs if isinstance(key, ast.Constant))
                return one(Value("mapping", items=union(parts), fields=fields))
            case ast.DictComp():
                return one(Value("mapping", items=self._values(node.value)))
        return UNKNOWN

    def _filled(self, node: ast.expr, values: Values) -> Values:
        """With what the file adds to the containers among them."""
        containers = having(values, "sequence", "mapping")
        additions = self.definitions.additions(node) if containers else []
        if not additions:
            return values
        added = union(map(self._added, additions))
        return values - containers | {it._replace(items=union([it.items, added]), fields=None) for it in containers}

    def _added(self, addition: ast.Call | ast.Subscript) -> Values:
        if isinstance(addition, ast.Subscript):
            return self._assigned(addition)
        values = self._values(addition.args[-1])
        return elements(values) if getattr(addition.func, "attr", "") == "extend" else values

    def _name(self, node: ast.Name) -> Values:
        sites = self.definitions.reaching(node)
        if not sites or isinstance(sites[0], Binding):
            member = sites[0].name.rpartition(".")[2] if sites and isinstance(sites[0], Binding) else node.id
            return self._global(member)
        return union(self._assigned(site) if isinstance(site, ast.AST) else UNKNOWN for site in sites)

    def _global(self, name: str) -> Values:
        found = self._matches(lambda flow: flow.names.sites(name, None), name, rf"(?m)^{name} *=", own=False)
        return union(flow._assigned(site) for flow, site in found if isinstance(site, ast.Name)) or UNKNOWN

    def _attribute(self, node: ast.Attribute) -> Values:
        if option := self.definitions.options.get(node.attr) if _names_options(node.value) else None:
            return _CONSTANTS[option]
        if self.names.resolve(node):
            return UNKNOWN if self.is_library(node) else self._global(node.attr)
        if known := library.attribute(node.attr, partial(self._values, node.value)):
            return known

        def sources(flow: Flow) -> list[ast.AST]:
            stores = [it for it in flow.names.attributes(node.attr) if isinstance(it.ctx, ast.Store)]
            return [*stores, *(it for it in flow._functions(node.attr) if it.decorator_list)]

        was_guess = self._search.guessed
        found = self._matches(sources, node.attr, rf"\.{node.attr}\b[\w., ]*=(?!=)|def {node.attr}\(self\)")
        if getattr(node.value, "id", "") == "self" and all(flow is self for flow, _ in found):
            self._search.guessed = was_guess
        parts = (flow._returned(it) if isinstance(it, ast.FunctionDef) else flow._assigned(it) for flow, it in found)
        return union(parts) or UNKNOWN  # `self.size = args.size` leads only back to itself.

    def _matches(
        self, find: "Callable[[Flow], Sequence[Found]]", word: str, pattern: str, *, own: bool = True
    ) -> "list[tuple[Flow, Found]]":
        """What `find` gives for this file, or failing that, for the others. Nothing, if there are too many."""
        found = [(self, it) for it in find(self)] if own else []
        found = found or [(flow, it) for flow in self.others(word, pattern) for it in find(flow)]
        self._search.guessed |= bool(found)
        return found if len(found) <= MOST_MATCHES else []

    def _subscript(self, node: ast.Subscript) -> Values:
        owners, index = self._values(node.value), node.slice
        if isinstance(index, ast.Slice):
            return frozenset(it._replace(fields=None) for it in owners)
        key = ast.literal_eval(index) if _is_constant(index) else None
        axes = sum(map(self._axes_taken, getattr(index, "elts", [index]))) if having(owners, "array", "tensor") else 1
        return union(domain.member(owner, key, axes) for owner in owners)

    def _axes_taken(self, index: ast.expr) -> int:
        if isinstance(index, ast.Slice):
            return 0
        if getattr(index, "attr", "") == "newaxis" or (isinstance(index, ast.Constant) and index.value is None):
            return -1
        return int(domain.rank_of(self._values(index)) in (0, None))

    def _assigned(self, target: ast.AST) -> Values:
        """What is stored in the target of an assignment or a loop, or passed for a parameter."""
        if isinstance(target, ast.arg):
            return self._parameter(target)
        holder = self.names.parent(target)
        # The parent of a comprehension's first target is the comprehension itself.
        match holder := getattr(holder, "generators", [holder])[0]:
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr() if holder.value:
                return self._values(holder.value)
            case ast.AugAssign():
                return domain.combine(self._values(holder.target), self._values(holder.value), holder.op)
            case ast.For() | ast.comprehension():
                return elements(self._values(holder.iter))
            case ast.withitem():
                return self._values(holder.context_expr)
            case ast.Tuple() | ast.List() if isinstance(target, ast.expr):
                index = None if ast.Starred in map(type, holder.elts) else holder.elts.index(target)
                return union(domain.member(value, index) for value in self._assigned(holder))
        return UNKNOWN

    def _call(self, call: ast.Call) -> Values:
        function = call.func
        last = getattr(function, "attr", None) or getattr(function, "id", "")
        dotted = self.dotted(function)
        evaluate = self._glance if last.startswith("reduce_") else self._values
        if dotted and dotted.startswith("tensorflow.") and not self._search.in_graph:
            evaluate = _unknown
        if dotted and (known := library.function(dotted, library.Call(call, evaluate))) is not None:
            return known
        is_method = isinstance(function, ast.Attribute) and not dotted
        if is_method and last == "run" and (call.args or call.keywords) and _names_a_session(function):
            named = [item.value for item in call.keywords if item.arg == "fetches"]
            return self._fetch([*named, *call.args, call][0])
        is_common = is_method and library.is_method(last) and not last.startswith("predict")
        found = [] if is_common else self.callees(call)
        if found:
            return union(flow._returned(definition, (self, call)) for flow, definition in found)
        if isinstance(function, ast.Attribute) and is_method:
            if last == "eval" or (last == "run" and call.args):
                return self._fetch(function.value if last == "eval" else call.args[0])
            if library.is_method(last):
                self._search.guessed |= last.startswith("predict")
                return library.method(last, library.Call(call, self._values, self._values(function.value))) or NOTHING
        return UNKNOWN

    def _glance(self, node: ast.expr) -> Values:
        """A short search. Behind a loss lies the whole network, which must not use up the steps."""
        before = self._search.steps
        if before >= MOST_STEPS - _GLANCE:
            return self._values(node)
        self._search.steps = MOST_STEPS - _GLANCE
        values = self._values(node)
        self._search.steps = before + _GLANCE // 4
        return values

    def dotted(self, function: ast.expr) -> str | None:
        """The library name of a function; a built-in has no dot."""
        if name := self.names.resolve(function):
            return name
        parts = []
        while isinstance(function, ast.Attribute):
            parts.append(function.attr)
            function = function.value
        if not isinstance(function, ast.Name) or self.names.sites(function.id, function):
            return None
        # In another file, `tf` may have come with a star import.
        root = _USUAL_NAMES.get(function.id) if parts else function.id
        return root and ".".join([root, *reversed(parts)])

    def _fetch(self, fetches: ast.expr) -> Values:
        search = self._search
        before = search.clues, search.guessed, search.in_graph
        search.clues, search.in_graph = (), True
        search.steps = min(search.steps, MOST_STEPS - _GLANCE) if search.first_step else search.steps
        values = domain.fetch(self._values(fetches) or UNKNOWN)
        search.clues, search.guessed, search.in_graph = before
        return values

    def _functions(self, name: str) -> list[ast.FunctionDef]:
        return self.definitions.functions.get(name, [])

    def _returned(self, function: ast.FunctionDef, caller: "tuple[Flow, ast.Call] | None" = None) -> Values:
        before = self._search.callers
        self._search.callers = {**before, function: caller} if caller else before
        yielded = self.definitions.results(function, ast.Yield)
        values = union(map(self._values, yielded or self.definitions.results(function, ast.Return)))
        self._search.callers = before
        return domain.sequence(values, "iterator") if yielded else values

    def _parameter(self, parameter: ast.arg) -> Values:
        listed = self.names.parent(parameter)
        function = self.names.parent(listed) if listed else None
        if not isinstance(function, ast.FunctionDef) or parameter not in function.args.args:
            return UNKNOWN
        parameters = function.args.args
        index = parameters.index(parameter) - (parameters[0].arg in ("self", "cls"))
        if index < 0:
            return UNKNOWN
        entered = self._search.callers.get(function)
        callers = [entered] if entered else self.callers(function)
        defaults = dict(zip(reversed(parameters), reversed(function.args.defaults), strict=False))
        default = self._values(defaults[parameter]) if parameter in defaults else UNKNOWN
        given = [(flow, library.Call(call, flow._values).written(index, parameter.arg)) for flow, call in callers]
        return union(flow._values(node) if node else default for flow, node in given) if given else default | UNKNOWN

    def callers(self, function: ast.FunctionDef) -> "list[tuple[Flow, ast.Call]]":
        owner = self.names.parent(function)
        name = owner.name if isinstance(owner, ast.ClassDef) and function.name == "__init__" else function.name
        return self._matches(lambda flow: flow._calls_of(name), f"{name}(", rf"(?<!def )\b{name}\(")

    def callees(self, call: ast.Call) -> "list[tuple[Flow, ast.FunctionDef]]":
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        return self._matches(lambda flow: flow._functions(name), f"def {name}(", "") if name else []

    def _calls_of(self, name: str) -> list[ast.Call]:
        plain = ((node, self.names.parent(node)) for node in self.names.reads(name))
        calls = [call for node, call in plain if isinstance(call, ast.Call) and call.func is node]
        return calls + [call for call in self.names.method_calls(name) if not self.is_library(call.func)]

    def is_library(self, node: ast.expr) -> bool:
        return (self.names.resolve(node) or "").startswith(("tensorflow.", "numpy."))


def _unknown(node: ast.expr) -> Values:
    return UNKNOWN


def _is_constant(node: ast.expr | None) -> bool:
    match node:
        case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant(int())):
            return True
    return False


def _names_a_session(method: ast.expr) -> bool:
    owner = getattr(method, "value", None)
    owner = owner.func if isinstance(owner, ast.Call) else owner
    return "sess" in (getattr(owner, "attr", None) or getattr(owner, "id", "")).lower()


def _names_options(owner: ast.expr) -> bool:
    name = getattr(owner, "attr", None) or getattr(owner, "id", "")
    return name.lower() in ("flags", "args", "opt", "opts", "options", "config")
