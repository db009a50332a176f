"""Which data a program may change in place, through any of its names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from migrate.native.analysis.activity import EFFECT
from migrate.native.analysis.values import CONTAINERS, TENSORS, Kind
from migrate.native.catalog import python
from migrate.native.ir import nodes as ir
from migrate.native.ir.variables import Variable
from migrate.native.ir.walking import bound_arguments, children, last_name, method_name, receiver
from migrate.native.lift import syntax
from migrate.native.lift.definitions import Item
from migrate.native.lift.stages import Stages
from migrate.native.lift.syntax import callee_name, those

# Their results are used, and they change their object too.
_REFITTING = re.compile(r"popitem|(partial_)?fit(_\w+)?")
_LAYOUT = ("shape", "dtype", "strides", "columns", "index")
_ONLY_READING = ("builtins.print", "matplotlib.", "numpy.save", "pickle.dump", "json.dump", "logging.", "pprint.")
_SHOWING = ("plot", "scatter", "imshow", "hist", "matshow", "write", "set_data", "info")


class Aliases:
    """Variables that may share an object are joined into sets, and each set knows the items that may change it."""

    def __init__(self, stages: Stages) -> None:
        self._stages, self._definitions, self._flow = stages, stages.definitions, stages.flow
        self._sets: dict[Variable, set[Variable]] = {}
        self._changers: dict[Variable, list[Item]] = defaultdict(list)
        self._scalars: dict[Variable, bool] = {}
        self.setters: dict[str, list[Item]] = defaultdict(list)
        """For each attribute of an object that is not of the program's own classes, the items that assign it."""
        for item in (it for it in self._definitions.items if it not in stages.units):
            for node in dict.fromkeys([item.node, *item.nodes]):
                self._look_at(item, node)

    def changer(self, variable: Variable, node: ir.Node, reader: Item, until: float) -> Item | None:
        """An item that may change what `reader` finds in the variable, up to the position `until`."""
        if not self._is_data(variable, node):
            return None
        members, function = self._sets.get(variable, {variable}), self._definitions.functions.get(reader.home)
        parameters = {it.name for it in function.parameters} if function else set()
        # If its function is called again with the same object, an earlier line also comes later.
        is_outer = any(scope is not reader.home or name in parameters for scope, name in members)
        comes_back = is_outer and self._definitions.is_repeated(reader.home)
        for item in (it for member in members for it in self._changers[member]):
            is_beside = item.home is reader.home
            if (is_beside and comes_back) or not (
                (is_beside and item.position > until) or self.is_earlier(item, reader)
            ):
                return item
        return None

    def is_earlier(self, item: Item, reader: Item, depth: int = 6) -> bool:
        """Whether the item is over before the reader first takes place. Each is followed out to its callers."""
        functions, callers = self._definitions.functions, self._definitions.callers
        if item.home is reader.home:
            return item.position < reader.position and not any(
                it in reader.around for it in those(ir.Loop, item.around)
            )
        if not depth:
            return False
        if item.home in functions and all(self.is_earlier(it, reader, depth - 1) for it in callers[item.home]):
            return True
        if reader.home in functions:
            return all(self.is_earlier(item, it, depth - 1) for it in callers[reader.home])
        return item.home not in functions and not any(it.path == item.path for it in self._stages.runs)

    def _is_data(self, variable: Variable, node: ir.Node) -> bool:
        is_mutable = bool(self._flow.kinds(node) & {Kind.DATA, *CONTAINERS})
        return is_mutable and variable[0] is not None and not self._is_scalar(variable)

    def _is_scalar(self, variable: Variable) -> bool:
        """Whether it only ever holds numbers and text that are written out or counted."""
        if variable not in self._scalars:
            self._scalars[variable] = False
            items = self._definitions.bound[variable]
            is_whole = all(isinstance(it.node, ir.Assign) and it.node.targets[0] in it.stores for it in items)
            self._scalars[variable] = bool(items) and is_whole and all(self._is_number(it.value) for it in items)
        return self._scalars[variable]

    def _is_number(self, node: ir.Node | None) -> bool:
        if isinstance(node, ir.Operation):
            return all(map(self._is_number, node.operands))
        if node and (variable := self._definitions.variable(node)):
            return self._is_scalar(variable)
        is_size = isinstance(node, ir.Subscript) and last_name(node.value) == "shape"
        return isinstance(node, ir.Constant) or is_size or callee_name(node) in ("len", "int", "float", "str")

    def _join(self, variables: Iterable[Variable]) -> None:
        joined = set[Variable]().union(*(self._sets.get(it, {it}) for it in variables))
        self._sets |= dict.fromkeys(joined, joined)

    def _shared(self, *nodes: ir.Node) -> Iterator[Variable]:
        """The variables whose objects the values may be, hold or be a view of."""
        for node in nodes:
            kinds = self._flow.kinds(node)
            is_arithmetic = syntax.operator_of(node) not in ("", "if", "and", "or", "star") and not kinds & CONTAINERS
            is_new = (
                is_arithmetic or kinds & TENSORS or method_name(node) in ("copy", "astype") or self._is_number(node)
            )
            if variable := self._definitions.variable(node):
                yield from [variable] if self._is_data(variable, node) else []
            elif not is_new and not isinstance(node, ir.Run | ir.State):
                yield from ((it.function, "return") for it in self._flow.edges.get(node.origin, ()))
                yield from self._shared(*([node.value] if isinstance(node, ir.Subscript) else children(node)))

    def _look_at(self, item: Item, node: ir.Node) -> None:
        targets = syntax.stored_by(node)
        source = (
            node.head
            if isinstance(node, ir.Loop)
            else node.iterable
            if isinstance(node, ir.Clause)
            else syntax.value_of(node)
        )
        if source and (shared := list(self._shared(source))):
            self._join([*shared, *self._shared(*targets)])
        if syntax.keyword_of(node) == "return":
            self._join([(item.home, "return"), *self._shared(node)])
        for target in those(ir.Attribute, targets):
            self.setters[target.name] += [] if self._definitions.variable(target) else [item]
        changed = [it.value for it in those(ir.Subscript, targets)]
        changed += [it.value for it in those(ir.Attribute, targets) if it.name in _LAYOUT]
        changed += targets if isinstance(node, ir.Assign) and node.operator else []
        changed += self._changed_by(node, syntax.expression_of(item.node) is node) if isinstance(node, ir.Call) else []
        for variable in self._shared(*changed):
            self._changers[variable].append(item)

    def _changed_by(self, node: ir.Call, is_dropped: bool) -> list[ir.Expression]:
        """A library's function whose result is dropped is called for what it changes."""
        arguments, owner = syntax.arguments_of(node), receiver(node)
        for edge in self._flow.edges.get(node.origin, ()):
            names = [it.name for it in getattr(self._flow.definitions[edge.function], "parameters", ())][edge.offset :]
            bound = bound_arguments(node, names) if edge.manner == "direct" else None
            pairs = bound.items() if bound else [(name, it) for name in names for it in node.arguments]
            for name, argument in pairs:
                self._join([(edge.function, name), *shared] if (shared := list(self._shared(argument))) else [])
        libraries, name = self._flow.applied(node, Kind.LIBRARY), callee_name(node)
        if syntax.symbol(node) or name in _SHOWING or any(it.startswith(_ONLY_READING) for it in libraries):
            return []
        if owner and not any(libraries) and (name in python.MUTATORS or _REFITTING.fullmatch(name)):
            self._join(self._shared(owner, *(arguments if name in python.MUTATORS else ())))
            return [owner]
        is_unknown = self._stages.activity.itself.get(node.origin, 0) & EFFECT and libraries and all(libraries)
        is_foreign = not self._flow.edges.get(node.origin) and not self._flow.roles.get(node.origin)
        if is_unknown or (is_dropped and is_foreign) or name in ("parse_args", "parse_known_args"):
            return [*filter(None, [owner]), *arguments]
        return [it.value for it in node.arguments if it.keyword == "out"]
