"""Sees to it that a step, which runs later, finds the Python values that its units saw where they stood.

A variable that is bound again in the meantime gets a name of its own, and a local one of `__init__` an attribute.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from math import inf

from migrate.native.analysis.values import Kind
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.variables import Variable
from migrate.native.ir.walking import fresh, identifiers, last_name, walk
from migrate.native.lift import syntax
from migrate.native.lift.aliases import Aliases
from migrate.native.lift.definitions import Definitions, Item, by_position
from migrate.native.lift.edits import Edits
from migrate.native.lift.placing import Places
from migrate.native.lift.stages import Stages, Value
from migrate.native.lift.syntax import Modules, NotPlain, those


def as_attributes(values: Iterable[Value], definitions: Definitions, taken: set[str]) -> dict[ir.Node, ir.Attribute]:
    """For each store and read of those definitions, the attribute of `self` that takes its place."""
    changes: dict[ir.Node, ir.Attribute] = {}
    for item, (scope, name) in sorted(values, key=lambda it: (it.item.position, it.item.binds.index(it.variable))):
        nodes = definitions.web(item, (scope, name))[1]
        if any(isinstance(it, ir.Function | ir.Class | ir.Imported) for it in nodes):
            raise NotPlain(item.node, f"its model needs `{name}`, which it defines within a method")
        if changes.keys().isdisjoint(nodes):
            taken.add(attribute := fresh([name, f"own_{name}", f"other_{name}"], taken))
            origins = {it: it.origin if isinstance(it, ir.Name) else None for it in nodes}
            changes |= {it: ir.Attribute(ir.Name("self", scope), attribute, origin=origins[it]) for it in nodes}
    return changes


def keep_captures(modules: Modules, stages: Stages) -> Modules:
    captures = _Captures(stages)
    for item in stages.items:
        if item in stages.units or (item in stages.runs and stages.values[item]):
            captures.note(item)
        elif item.calls("tf.constant_initializer"):
            captures.check_first_values(item)
    edits = captures.edits(set[str]().union(*map(identifiers, modules.values())))
    return {path: edits.apply(module) for path, module in modules.items()}


class _Captures:
    def __init__(self, stages: Stages) -> None:
        self._stages, self._definitions, self._aliases = stages, stages.definitions, Aliases(stages)
        self._renamed: dict[Value, None] = {}
        self._kept: dict[ir.Origin, dict[Value, list[tuple[Item, ir.Node]]]] = defaultdict(lambda: defaultdict(list))
        self._until: dict[Item, float] = {}
        """The last position at which a step may evaluate each item."""
        deletions = (it for item in stages.items for it in those(ir.Simple, [item.node]) if it.keyword == "del")
        self._deleted = {last_name(it) for node in deletions for it in walk(node)}
        # Python deletes the name of an exception when its handler ends.
        handlers = (it for item in stages.items if isinstance(item.node, ir.Try) for it in item.node.handlers)
        self._deleted |= {it.name for it in handlers if it.name}
        extents = Places(stages).extents
        for run in stages.runs:
            units = stages.slice(stages.needs(run))
            loops = (it for it in those(ir.Loop, run.around) if not all(it in unit.around for unit in units))
            last = extents[next(loops, run.node)][1]
            for item in (run, *units):
                self._until[item] = max(self._until.get(item, 0), last if item.home is run.home else inf)

    def note(self, item: Item) -> None:
        stages = self._stages
        # A run's own statement finds the object whose tensors it fetches.
        owners = {it for node in stages.values[item] for it in walk(node) if item in stages.runs}
        for reader, node in stages.captured(item):
            if node not in owners:
                self._note_read(item, reader, reader.reads[node], node)
        for variable, node in stages.effects.outer_reads(item.nodes, self._definitions):
            self._note_read(item, item, variable, node)
        called = (node for it in stages.effects.called(item.nodes) for node in walk(it.body))
        for node in those(ir.Attribute, (*item.nodes, *called)):
            for other in self._aliases.setters[node.name]:
                is_again = other.home is item.home and self._definitions.is_repeated(item.home)
                if is_again or not self._aliases.is_earlier(other, item):
                    raise NotPlain(other.node, f"it changes `{node.name}` after its model has read it")

    def check_first_values(self, item: Item) -> None:
        """A layer reads the array that it starts from only at its first call."""
        for node, variable in item.reads.items():
            if changer := self._aliases.changer(variable, node, item, inf):
                raise NotPlain(changer.node, f"it may change `{variable[1]}` before a layer has started from it")

    def _note_read(self, item: Item, reader: Item, variable: Variable, node: ir.Node) -> None:
        stages, definitions, name = self._stages, self._definitions, variable[1]
        sources, home = definitions.reaching(reader, variable), definitions.home_of(variable)
        is_local = home is item.home and node in reader.reads and isinstance(node, ir.Name)
        until = self._until.get(item, item.position) if home is item.home else inf
        since = item.position if home is item.home else min(map(by_position, sources), default=0)
        binders = (it for it in definitions.bound[variable] if it not in stages.units and it not in stages.inputs)
        # What a class's body binds is there before any object is.
        later = [
            it for it in binders if (since < it.position <= until if it.home is home else it.home is not variable[0])
        ]
        if any(it in stages.units or it in stages.inputs for it in sources):
            raise NotPlain(node, f"its model code reads the tensor `{name}` from outside")
        if name in self._deleted or last_name(node) in self._deleted - {""}:
            raise NotPlain(node, f"it deletes `{name}`, which its model reads")
        if Kind.ITERATOR in stages.flow.kinds(node):
            raise NotPlain(node, "its model reads an iterator")
        if changer := self._aliases.changer(variable, node, item, inf if item in stages.runs else until):
            raise NotPlain(changer.node, f"it may change `{name}` in place after its model has read it")
        if (
            is_local
            and name != "self"
            and item in stages.units
            and stages.owner(item)
            and definitions.functions[home].name == "__init__"
        ):
            for source in sources:
                self._kept[item.home][Value(source, variable)].append((reader, node))
        elif later:
            source = next(iter(sources), item)
            is_own = is_local and source.value and definitions.web(source, variable)[0] == {source}
            is_seen_outside = any(variable in it.reads.values() and it not in stages.does for it in definitions.items)
            if not is_own or is_seen_outside or any(it.home is not home for it in later):
                raise NotPlain(later[0].node, f"it changes `{name}` after its model has read it")
            self._renamed[Value(source, variable)] = None

    def edits(self, taken: set[str]) -> Edits:
        changes: dict[ir.Node, ir.Node] = {}
        edits = Edits()
        for value in self._renamed:
            taken.add(name := fresh([f"{value.name}_{'variable' if value.item.makes_state else 'at_build'}"], taken))
            changes |= {it: replace(it, id=name) for it in those(ir.Name, self._definitions.web(*value)[1])}
        for home, reads in self._kept.items():
            keepers = {value: self._keeper(value, found) for value, found in reads.items()}
            changes |= {
                node: replace(it, origin=None) for value, it in keepers.items() if it for _, node in reads[value]
            }
            bound, init = self._definitions.bound.items(), self._definitions.functions[home]
            members = {
                name
                for (scope, name), items in bound
                if scope is self._definitions.classes[home].origin and not self._stages.units.issuperset(items)
            }
            start = next(it for it in init.body.statements if not show(it).startswith(("'", '"', "super(")))
            for node, new in as_attributes((it for it in reads if not keepers[it]), self._definitions, members).items():
                if isinstance(node, ir.Parameter):
                    edits.before[start].append(ir.Assign((new,), ir.Name(node.name, home)))
                else:
                    changes[node] = new
        for old, changed in changes.items():
            edits.replace(old, changed)
        return edits

    def _keeper(self, value: Value, reads: list[tuple[Item, ir.Node]]) -> ir.Expression | None:
        """The attribute in which the author already keeps the value, by the time that the units read it."""
        definitions = self._definitions
        sources, nodes = definitions.web(*value)
        for item in self._stages.items:
            target = syntax.target_of(item.node)
            if item.value in nodes and isinstance(target, ir.Attribute) and target in item.stores and len(sources) == 1:
                is_sure = (
                    item.around[-1] is definitions.functions.get(value.item.home)
                    and len(definitions.bound[item.binds[0]]) == 1
                )
                if is_sure and all(item.position < it.position for it, _ in reads):
                    return target
        return None
