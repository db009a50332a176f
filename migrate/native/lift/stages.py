"""Which items of a program's drivers are evaluated by each step that needs them, and which once, where they stand.

The first kind are its units. Each must be reached by exactly one definition of each tensor that it reads, so that the
slice of a run is the same whatever the program does at run time.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrate.native.analysis.activity import Activity
from migrate.native.ir import nodes as ir
from migrate.native.ir.variables import Variable
from migrate.native.ir.walking import last_name, method_name, receiver, walk
from migrate.native.lift import syntax
from migrate.native.lift.definitions import Definitions, Item, by_position
from migrate.native.lift.effects import DRAWS, FED, ONCE, READS, SHAPED, UPDATES, Effects, measured
from migrate.native.lift.syntax import INPUT, SUMMARIES, TAPE, Drivers, Modules, NotPlain, is_reference


class Value(NamedTuple):
    """What an item leaves in a variable."""

    item: Item
    variable: Variable

    @property
    def name(self) -> str:
        """That of a private attribute loses its underscore."""
        scope, name = self.variable
        return name if scope is self.item.home else name.lstrip("_") or name


class Feeds(NamedTuple):
    """A dictionary that a run may be given."""

    holder: Item
    node: ir.Dictionary
    values: list[Value]
    """What each of its keys stands for."""


def is_batch(item: Item) -> bool:
    return method_name(item.value or item.node) == "get_next"


def uses(item: Item, scope: ir.Origin) -> bool:
    """Whether it uses a step's TAPE or its SUMMARIES."""
    return any(it is scope for it, _ in item.reads.values())


def merges(item: Item) -> bool:
    return uses(item, SUMMARIES) and item.calls("merged")


class Stages:
    def __init__(self, modules: Modules, activity: Activity, drivers: Drivers) -> None:
        self.activity, self.flow = activity, activity.flow
        self.definitions = Definitions(modules, activity, drivers)
        self.effects = Effects(modules, activity, drivers)
        self.items = [it for it in self.definitions.items if it.home in drivers]
        self._by_node = {it.node: it for it in reversed(self.items)}
        self.runs = {it: it.node for it in self.items if isinstance(it.node, ir.Run)}
        self.inputs = set(filter(_is_input, self.items))
        self.feeds = {run: list(self._feeds_of(run)) for run in self.runs}
        every = [it for found in self.feeds.values() for it in found]
        self.keys = {node for it in every for entry in it.node.entries for node in walk(entry.key or entry)}
        self._fed = {
            item: at for at, item in enumerate(dict.fromkeys(value.item for it in every for value in it.values))
        }
        self.defaults = self._fed.keys() - self.inputs
        """Constants that some run feeds."""
        self._sources = {
            item: [
                (it, source)
                for it in item.reads
                if it not in self.keys
                for source in self.definitions.sources(item, it)
            ]
            for item in self.items
        }
        self.does = {it: self.effects.of(it.nodes) | READS * uses(it, TAPE) for it in self.items}
        """With what it inherits from the tensors that it reads."""
        self.units: set[Item] = set()
        self._spread()
        self._demand()
        self._pull()
        self.values = {it: dict(self._values(it)) for it in self.items}
        """For each item, the tensors that it reads and that only a step has."""
        self.summaries = [it for it in self.items if it in self.units and uses(it, SUMMARIES) and not merges(it)]

    def owner(self, item: Item) -> ir.Class | None:
        return self.definitions.classes.get(item.home)

    def updates(self, item: Item) -> bool:
        return bool(self.does[item] & UPDATES)

    def is_operation(self, value: Value) -> bool:
        """Whether it is an update that has no value, or another name for one."""
        node = value.item.value
        alias = self.values[value.item].get(node) if node and value.item in self.units else None
        return self.is_operation(alias) if alias else isinstance(node, ir.Update) and not node.result

    def in_order(self, values: Iterable[Value]) -> list[Value]:
        """As parameters: what units compute, then batches, then inputs in the order that they are first fed."""

        def rank(it: Value) -> tuple[int, int, int]:
            kind = 0 if it.item in self.units else 1 if is_batch(it.item) else 2 if it.item in self._fed else 3
            return kind, self._fed.get(it.item, it.item.position), it.item.binds.index(it.variable)

        return sorted(values, key=rank)

    def needs(self, item: Item) -> list[Item]:
        return [it.item for it in self.values[item].values()] + self.summaries * merges(item)

    def slice(self, starts: Iterable[Item]) -> frozenset[Item]:
        """The units among the items, and all that they need."""
        found, pending = set(), list(starts)
        while pending:
            if (item := pending.pop()) not in found and item in self.units:
                found.add(item)
                pending += self.needs(item)
        return frozenset(found)

    def scopes(self, item: Item) -> list[Item]:
        """Those around it in its function."""
        around = (self._by_node.get(it) for it in item.around if syntax.is_scope(it))
        return [it for it in around if it and it.home is item.home]

    def captured(self, item: Item) -> Iterator[tuple[Item, ir.Node]]:
        """The reads of plain Python values and of state, by a unit or a run, or by the scopes around a unit."""
        for reader in (*(self.scopes(item) if item in self.units else ()), item):
            for node, (scope, _) in reader.reads.items():
                if node not in self.values[reader] and scope not in (TAPE, SUMMARIES):
                    yield reader, node

    def _feeds_of(self, run: Item) -> Iterator[Feeds]:
        feeds, holder = self.runs[run].feeds, self._by_node[run.around[-1]]
        sources = sorted(self.definitions.sources(holder, feeds), key=by_position) if feeds else []
        for item, node in [(it, it.value) for it in sources] or [(holder, feeds)] * bool(feeds):
            keys = [it.key for it in node.entries] if isinstance(node, ir.Dictionary) else [None]
            if not isinstance(node, ir.Dictionary) or not all(map(is_reference, keys)):
                raise NotPlain(run.node, "it works out what to feed as it goes")
            yield Feeds(item, node, [self._fed_by(item, it) for it in keys if it])

    def _fed_by(self, item: Item, key: ir.Node) -> Value:
        source, *others = self.definitions.sources(item, key) or [item]
        if others or source is item or self._by_node.get(source.node) is not source or not source.value:
            raise NotPlain(key, "it feeds a tensor that it has been given or has chosen")
        return self._fed_by(source, source.value) if is_reference(source.value) else Value(source, item.reads[key])

    def _varies(self, item: Item) -> bool:
        return item in self.units or item in self.inputs or item in self.defaults

    def _stays(self, item: Item) -> bool:
        """Whether it is the program's own business, whatever it reads."""
        node, done = item.node, syntax.expression_of(item.node)
        is_candidate = isinstance(node, ir.Assign | ir.If | ir.Loop | ir.Try | ir.With) or isinstance(done, ir.Call)
        is_given = item in self.inputs or item in self.defaults
        return not is_candidate or item.is_head or is_given or bool(self.does[item] & ONCE)

    def _spread(self) -> None:
        """A loop can bring a tensor back to an earlier item, so this goes on until nothing changes."""
        before = None
        while before != self.does:
            before = dict(self.does)
            for item in self.items:
                sizes = measured(item.nodes)
                for node, source in self._sources[item]:
                    if self._varies(source):
                        inherited = self.does[source] if source in self.units else FED
                        self.does[item] |= SHAPED if node in sizes else inherited
                if self.does[item] and not self._stays(item):
                    self.units.add(item)

    def _demand(self) -> None:
        """A size that the program itself needs is worked out once, and so is a draw for a first value."""
        drawn: set[Item] = set()
        pending = [it for it in self.items if not (it in self.units or it in self.runs or syntax.is_scope(it.node))]
        while pending:
            item = pending.pop()
            sizes, allowed = measured(item.nodes), SHAPED | DRAWS * (item in drawn or item.makes_state)
            for node, source in self._sources[item]:
                if source in self.units and node not in sizes and not self.does[source] & ~allowed:
                    self.units.remove(source)
                    pending.append(source)
                    if self.does[source] & DRAWS:
                        drawn.add(source)
        for item in self.items:
            if (item in self.units or item in self.runs) and any(it in drawn for _, it in self._sources[item]):
                raise NotPlain(item.node, "it uses one draw both as a first value and in a run")

    def _pull(self) -> None:
        """A list that a unit fills, or a sum that it adds to, is started by each step."""
        pending = sorted(self.units, key=by_position)
        while pending:
            item = pending.pop()
            for source in {it for variable in item.changes for it in self.definitions.reaching(item, variable)}:
                if not self._varies(source):
                    if source not in self.does or self._stays(source):
                        raise NotPlain(item.node, "its model code changes something that it has been given")
                    self.units.add(source)
                    pending.append(source)

    def _values(self, item: Item) -> Iterator[tuple[ir.Node, Value]]:
        is_moved = item in self.units or item in self.runs
        for node, source in self._sources[item]:
            if self._varies(source) and (is_moved or source not in self.defaults):
                branches = (it for it in source.around if isinstance(it, ir.If | ir.Loop | ir.Try))
                is_certain = source.home is not item.home or all(it in item.around for it in branches)
                if len(self.definitions.sources(item, node)) > 1 or not is_certain:
                    raise NotPlain(node, f"which `{last_name(node)}` it means depends on how it runs")
                yield node, Value(source, item.reads[node])


def _is_input(item: Item) -> bool:
    target = syntax.target_of(item.node)
    if target and item.value and is_batch(item) and is_reference(receiver(item.value)):
        return all(it in item.stores for it in syntax.items_of(target))
    return syntax.symbol(item.value) == INPUT and target in item.stores
