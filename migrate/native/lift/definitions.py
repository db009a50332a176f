"""Reaching definitions: the items of a program, and for each variable that one reads, the items that may have set it.

An item is a simple statement, the head of a compound one, a run, or a whole `if` or loop that only builds. An
attribute of an object of the program counts as a variable of the object's class.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from migrate.native.analysis.activity import BUILDS, EFFECT, HASHES, RUNS, Activity
from migrate.native.analysis.values import COMPUTED, Kind, kinds_of, places
from migrate.native.catalog import python
from migrate.native.ir import nodes as ir
from migrate.native.ir.variables import Variable, bindings, surely_assigned
from migrate.native.ir.walking import children, evaluated, is_cell_break, is_code, method_name, receiver
from migrate.native.lift import syntax
from migrate.native.lift.syntax import INPUT, START, Drivers, Modules, all_nodes, those

Around = tuple[ir.Statement, ...]


@dataclass(eq=False)
class Item:
    node: ir.Node
    """For a function's parameters, the function."""
    around: Around
    """The statements that hold it, outermost first."""
    home: ir.Origin
    """Its function or module."""
    position: int
    cell: int
    nodes: list[ir.Node]
    """Those that it evaluates."""
    stores: dict[ir.Node, Variable] = field(default_factory=dict)
    changes: set[Variable] = field(default_factory=set)
    """The variables whose earlier value it may keep or change, and not just replace."""
    reads: dict[ir.Node, Variable] = field(default_factory=dict)

    @property
    def binds(self) -> list[Variable]:
        return list(dict.fromkeys([*self.stores.values(), *sorted(self.changes, key=lambda it: it[1])]))

    @property
    def path(self) -> Path:
        return self.home.path

    @property
    def is_head(self) -> bool:
        return self.nodes[:1] != [self.node]

    @property
    def value(self) -> ir.Expression | None:
        return syntax.value_of(self.node)

    @property
    def makes_state(self) -> bool:
        return bool(those(ir.State, self.nodes))

    def calls(self, *names: str) -> bool:
        """Whether it calls one of those symbols or methods."""
        return any((syntax.symbol(it) or method_name(it)) in names for it in self.nodes)


Reaching = dict[Variable, frozenset[Item]]


def by_position(item: Item) -> int:
    return item.position


class Definitions:
    def __init__(self, modules: Modules, activity: Activity, drivers: Drivers) -> None:
        self._activity, self._flow, self._drivers = activity, activity.flow, drivers
        self.items: list[Item] = []
        self.functions: dict[ir.Origin | None, ir.Function] = {}
        self.bound: dict[Variable, list[Item]] = defaultdict(list)
        self.callers: dict[ir.Origin, list[Item]] = defaultdict(list)
        self._readers: dict[Variable, list[tuple[Item, ir.Node]]] = defaultdict(list)
        self._before: dict[Item, Reaching] = {}
        self._at_end: dict[ir.Origin | None, Reaching] = {}
        self._cell = 0
        classes = those(ir.Class, all_nodes(modules))
        methods = [(owner, it) for owner in classes for it in those(ir.Function, owner.body.statements)]
        self.classes = {it.origin: owner for owner, it in methods}
        """That of each method."""
        self._inits = {owner.origin: it.origin for owner, it in methods if it.name == "__init__"}
        for module in modules.values():
            assert module.origin
            self._at_end[module.origin] = self._block(module.body, {}, (), module.origin)

    def variable(self, node: ir.Node) -> Variable | None:
        if isinstance(node, ir.Name):
            return node.scope, node.id
        if not isinstance(node, ir.Attribute) or not syntax.is_reference(node.value):
            return None
        if isinstance(node.value, ir.Name) and node.value.id == "self" and node.value.scope in self.classes:
            return self.classes[node.value.scope].origin, node.name
        classes = places(owners := self._flow.of(node.value), Kind.INSTANCE)
        return (classes[0], node.name) if len(classes) == len(owners) == 1 else None

    def home_of(self, variable: Variable) -> ir.Origin | None:
        """The function or module whose statements are expected to bind it."""
        return self._inits.get(variable[0], variable[0])

    def reaching(self, item: Item, variable: Variable, seen: frozenset[ir.Origin] = frozenset()) -> set[Item]:
        """What another function binds may reach anything. A function sees what reaches the calls of it."""
        home = self.home_of(variable)
        found = {it for it in self.bound[variable] if it.home is not home}
        if item.home is home:
            return found | self._before[item].get(variable, frozenset())
        if callers := [it for it in self.callers[item.home] if it.home not in seen]:
            return found.union(*(self.reaching(it, variable, seen | {item.home}) for it in callers))
        return found | self._at_end.get(home, {}).get(variable, frozenset())

    def sources(self, item: Item, node: ir.Node) -> set[Item]:
        return self.reaching(item, item.reads[node]) if node in item.reads else set()

    def is_repeated(self, home: ir.Origin, depth: int = 8) -> bool:
        """Whether a function may be called more than once."""
        callers = self.callers[home]
        nodes = (node for it in callers for node in (*it.around, *it.nodes))
        is_looped = any(isinstance(it, ir.Loop | ir.Comprehension | ir.Lambda) for it in nodes)
        return len(callers) > 1 or is_looped or not depth or any(self.is_repeated(it.home, depth - 1) for it in callers)

    def web(self, item: Item, variable: Variable) -> tuple[set[Item], list[ir.Node]]:
        """The definitions that share a read with this one, with their stores and reads: all that one name covers."""
        reads = [(it, node, self.sources(it, node)) for it, node in self._readers[variable]]
        joined = [sources | {it} if variable in it.changes else sources for it, _, sources in reads]
        found = {item}
        while more := set[Item]().union(*(it for it in joined if it & found)) - found:
            found |= more
        stores = [node for it in found for node, stored in it.stores.items() if stored == variable]
        return found, stores + [node for _, node, sources in reads if sources & found]

    def holds_tensors(self, node: ir.Node) -> bool:
        return bool(kinds_of(self._flow.leaves(self._flow.of(node))) & COMPUTED)

    def _block(self, block: ir.Block | None, now: Reaching, around: Around, home: ir.Origin) -> Reaching:
        for statement in block.statements if block else ():
            self._cell += is_cell_break(statement)
            now = self._statement(statement, now, around, home) if is_code(statement) else now
        return now

    def _statement(self, node: ir.Statement, now: Reaching, around: Around, home: ir.Origin) -> Reaching:
        inside, first, parts = (*around, node), len(self.items), children(node)
        blocks = those(ir.Block, parts) + [it.body for it in those(ir.Handler, parts)]
        if not blocks or self._only_builds(node):
            return self._item(node, [node], now, around, home)
        now = self._item(node, [it for it in parts if not isinstance(it, ir.Block | ir.Handler)], now, around, home)
        if isinstance(node, ir.Function) and node.origin:
            self.functions[node.origin] = node
            entry = Item(node, inside, node.origin, len(self.items), self._cell, [])
            entry.stores = {it: (node.origin, it.name) for it in node.parameters}
            self._at_end[node.origin] = self._block(node.body, self._add(entry, {}), inside, node.origin)
        elif isinstance(node, ir.Class) and node.origin:
            self._block(node.body, {}, inside, node.origin)
        elif isinstance(node, ir.If):
            return _merged(self._block(node.body, now, inside, home), self._block(node.otherwise, now, inside, home))
        elif isinstance(node, ir.With):
            return self._block(node.body, now, inside, home)
        elif isinstance(node, ir.Loop | ir.Try):
            end = _merged(now, *(self._block(it, now, inside, home) for it in blocks))
            return _merged(end, self._jumps([it for it in self.items[first:] if it.home is home], node))
        return now

    def _jumps(self, items: list[Item], node: ir.Loop | ir.Try) -> Reaching:
        """All that the items bind. A jump or an exception brings it to each of them that is not sure of its own."""
        made = _merged({}, *({variable: frozenset({it}) for variable in it.binds} for it in items))
        inner = set(items)
        for item in items:
            before = self._before[item]
            brought = {
                variable: frozenset(it for it in sources if isinstance(node, ir.Loop) or it.position < item.position)
                for variable, sources in made.items()
                if not any(it in inner and _dominates(it, item) for it in before.get(variable, ()))
                or not before[variable] <= inner
            }
            self._before[item] = _merged(before, brought)
        return made

    def _only_builds(self, node: ir.Statement) -> bool:
        if syntax.is_scope(node) or isinstance(node, ir.Function | ir.Class):
            return False
        nodes, does = list(evaluated(node)), self._activity.of(node)
        if does & (EFFECT | HASHES | RUNS) or not (
            does & BUILDS or any(self._flow.kinds(it) & COMPUTED for it in nodes)
        ):
            return False
        called = (edge.function for it in nodes for edge in self._flow.edges.get(it.origin, ()))
        is_marked = any(
            isinstance(it, ir.Run | ir.State | ir.Update) or syntax.symbol(it) in (INPUT, START) for it in nodes
        )
        return not is_marked and not any(it in self._drivers for it in called)

    def _item(self, node: ir.Node, parts: list[ir.Node], now: Reaching, around: Around, home: ir.Origin) -> Reaching:
        is_declaration = syntax.keyword_of(node) in ("global", "nonlocal")
        nodes = [node] if is_declaration else [it for part in parts for it in _outside_runs(part, node)]
        for run in those(ir.Run, nodes) if isinstance(node, ir.Statement) else ():
            self._item(run, [run], now, (*around, node), home)  # type: ignore[arg-type]
        item = Item(node, around, home, len(self.items), self._cell, nodes)
        local = {it.origin for it in nodes if isinstance(it, ir.Comprehension | ir.Lambda | ir.Function)}
        self._note_stores(item)
        item.stores = {it: variable for it, variable in item.stores.items() if variable[0] not in local}
        item.changes = {variable for variable in item.changes if variable[0] not in local}
        # Within a compound statement, a variable that it sets before it reads it is its own affair.
        own = set(item.binds) - item.changes if those(ir.Block, nodes) else set()
        for it in nodes:
            if (variable := self.variable(it)) and variable[0] not in local:
                is_store = variable in own or (it in item.stores and variable not in item.changes)
                (item.stores if is_store else item.reads)[it] = variable
            for edge in self._flow.edges.get(it.origin, ()):
                self.callers[edge.function].append(item)
        return self._add(item, now)

    def _add(self, item: Item, now: Reaching) -> Reaching:
        self.items.append(item)
        self._before[item] = now
        for node, variable in item.reads.items():
            self._readers[variable].append((item, node))
        for variable in item.binds:
            self.bound[variable].append(item)
        return now | dict.fromkeys(item.binds, frozenset({item})) if item.binds else now

    def _note_stores(self, item: Item) -> None:
        node = item.node
        for it in dict.fromkeys([node, *item.nodes]):
            if isinstance(it, ir.Function | ir.Class | ir.Imported):
                item.stores[it] = bindings(it)[0]
            targets = syntax.stored_by(it)
            item.stores |= {target: variable for target in targets if (variable := self.variable(target))}
            filled = [target.value for target in those(ir.Subscript, targets)]
            filled += filter(None, [receiver(it)]) if method_name(it) in python.MUTATORS else []
            added_to = targets if isinstance(it, ir.Assign) and it.operator else []
            item.changes.update(filter(None, map(self.variable, [*filter(self.holds_tensors, filled), *added_to])))
        if not item.is_head and isinstance(node, ir.If | ir.Loop | ir.Try | ir.With):
            early: set[Variable] = set()
            sure = surely_assigned(ir.Block((node,)), set(), early)
            item.changes |= {
                it for it in item.stores.values() if it in early or (it not in sure and self._may_matter(it))
            }

    def _may_matter(self, variable: Variable) -> bool:
        """Whether a variable had a tensor before, which a statement that need not set it may leave there."""
        stores = (it.stores for it in self.bound[variable][-1:])
        return any(self.holds_tensors(node) for found in stores for node, it in found.items() if it == variable)


def _dominates(source: Item, item: Item) -> bool:
    return all(it in item.around or isinstance(it, ir.With) for it in source.around)


def _outside_runs(node: ir.Node, root: ir.Node) -> Iterator[ir.Node]:
    """A run's item has its fetches, and the statement has its feeds."""
    yield node
    below = children(node)
    if isinstance(node, ir.Run):
        below = [it for it in below if (it is node.feeds) != (node is root)]
    for child in below:
        yield from _outside_runs(child, root)


def _merged(first: Reaching, *others: Reaching) -> Reaching:
    merged = dict(first)
    for other in others:
        for variable, sources in other.items():
            if merged.get(variable) is not sources:
                merged[variable] = merged.get(variable, frozenset()) | sources
    return merged
