"""What is left of placeholders: their specs, and the arguments that a step is given for them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from migrate.native.analysis.values import Kind
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.walking import call, fresh, holds, is_code, last_name, receiver, text_of, walk
from migrate.native.lift import syntax
from migrate.native.lift.comments import Remarks
from migrate.native.lift.definitions import Item, by_position
from migrate.native.lift.edits import Edits
from migrate.native.lift.stages import Feeds, Stages, Value, is_batch
from migrate.native.lift.steps import Step, default_of
from migrate.native.lift.syntax import NotPlain, arguments_of, copied, those

Owner = ir.Expression | None
"""The object that holds the inputs of a class, as the code in hand spells it."""


class Inputs:
    def __init__(self, stages: Stages, taken: set[str]) -> None:
        self._stages, self._definitions = stages, stages.definitions
        self._items = sorted((*stages.inputs, *stages.defaults), key=by_position)
        values = (Value(it, variable) for it in self._items for variable in it.binds)
        self._specs = {it: fresh([f"{it.name.strip('_') or it.name}_spec", f"{it.name}_spec"], taken) for it in values}

    def is_of_instance(self, item: Item) -> bool:
        """Whether the spec of an input in a class may differ from one object to the next."""
        sources = (it for node in walk(item.value or item.node) for it in self._definitions.sources(item, node))
        is_fixed = item in self._stages.inputs and all(not it.around and it.position < item.position for it in sources)
        return bool(self._stages.owner(item)) and (is_batch(item) or not is_fixed)

    def spec(self, value: Value, owner: Owner) -> ir.Expression:
        name = self._specs[value]
        return ir.Attribute(copied(owner), name) if owner and self._stages.owner(value.item) else ir.Name(name)

    def write_specs(self, edits: Edits, remarks: dict[ir.Node, Remarks]) -> None:
        """A spec that is the same for all objects of a class stands in the class, where decorators can see it."""
        for item, node in ((it, it.node) for it in self._items if isinstance(it.node, ir.Assign)):
            owner, me = self._stages.owner(item), ir.Name("self") if self.is_of_instance(item) else None
            specs = {it: self.spec(Value(item, variable), me) for it, variable in item.stores.items()}
            targets = (syntax.substitute(node.targets[0], specs),)
            if item in self._stages.defaults:
                like = call("tf.nest.map_structure", ir.Symbol("tf.TensorSpec.from_tensor"), copied(node.targets[0]))
                edits.after[node].append(ir.Assign(targets, like))
                continue
            iterator = receiver(node.value)
            spec = (
                ir.Attribute(iterator, "element_spec")
                if iterator
                else call("tf.TensorSpec", *arguments_of(node.value)[:2])
            )
            changed = replace(node, targets=targets, value=spec)
            if owner and not me:
                first = next(it for it in owner.body.statements if is_code(it) and not syntax.expression_of(it))
                edits.before.setdefault(first, [ir.Comment()])[-1:-1] = remarks[node].around(changed)
                edits.removed.add(node)
            else:
                edits.replace(node, changed)

    def check_placed(self, step: Step, position: float) -> None:
        for value in step.parameters:
            others = self._definitions.bound[value.variable]
            if any(it in self._stages.inputs and value.item.position < it.position < position for it in others):
                raise NotPlain(value.item.node, f"it has two placeholders called `{value.name}` at once")

    def arguments(self, run: Item, step: Step, lowered: ir.Expression | None, owner: Owner) -> list[ir.Argument]:
        """`lowered` are the run's feeds, with any runs within them turned into calls."""
        feeds = self._stages.feeds[run]
        batches = [self._batch(it, run, owner) for it in {value.item for value in step.parameters} if is_batch(it)]
        fed = {value for it in feeds for value in it.values}
        given = self._given(feeds[0], lowered) if isinstance(lowered, ir.Dictionary) else {}
        given = {it: node for it, node in given.items() if it in step.parameters}
        given |= {it: self._default(it, owner) for it in step.parameters if it not in fed and not is_batch(it.item)}
        spread = [ir.Argument(lowered, "**")] if lowered and not isinstance(lowered, ir.Dictionary) else []
        if any(it.name.startswith("_") for it in step.parameters):  # `tf.function` takes no such keyword.
            ordered = {it: given[it] for it in step.parameters if it in given}
            is_moved = list(ordered) != list(given) and any(holds(it, ir.Call) for it in given.values())
            if spread or is_moved:
                raise NotPlain(run.node, "it needs a keyword for a placeholder whose name starts with `_`")
            return batches + [ir.Argument(it) for it in ordered.values()]
        is_plain = list(given) == step.parameters and all(last_name(node) == it.name for it, node in given.items())
        return batches + [ir.Argument(node, None if is_plain else it.name) for it, node in given.items()] + spread

    def write_dictionaries(self, edits: Edits) -> None:
        """Feeds that have a name become keyword arguments, the same in each dictionary that a run may get."""
        stages, keys = self._stages, dict[ir.Node, dict[Value, None]]()
        named = {run: node.feeds for run, node in stages.runs.items() if syntax.is_reference(node.feeds)}
        for run in named:
            values = dict.fromkeys(value for it in stages.feeds[run] for value in it.values)
            for feeds in stages.feeds[run]:
                sources, nodes = self._definitions.web(feeds.holder, feeds.holder.binds[0])
                is_only_fed = set(nodes) <= {*named.values(), *(it for source in sources for it in source.stores)}
                if keys.setdefault(feeds.node, values).keys() != values.keys() or not is_only_fed:
                    raise NotPlain(feeds.node, "it does more with a dictionary of feeds than to feed it")
                edits.changes[feeds.node] = partial(self._dictionary, feeds, values)

    def _dictionary(self, feeds: Feeds, values: Iterable[Value], lowered: ir.Dictionary) -> ir.Node:
        given = self._given(feeds, lowered)
        owner = next((it.value for it in those(ir.Attribute, (it.key or it for it in feeds.node.entries))), None)
        pairs = zip(lowered.entries, given.items(), strict=True)
        entries = [replace(entry, key=ir.Constant(it.name), value=node) for entry, (it, node) in pairs]
        entries += [ir.Entry(ir.Constant(it.name), self._default(it, owner)) for it in values if it not in given]
        return replace(lowered, entries=tuple(entries))

    def _given(self, feeds: Feeds, lowered: ir.Dictionary) -> dict[Value, ir.Expression]:
        if len(set(feeds.values)) < len(feeds.values):
            raise NotPlain(feeds.node, "it feeds one tensor twice")
        rows = zip(feeds.values, feeds.node.entries, lowered.entries, strict=True)
        return {
            it: call("np.asarray", new.value) if self._may_not_fit(it, old.value) else new.value
            for it, old, new in rows
        }

    def _may_not_fit(self, value: Value, fed: ir.Expression) -> bool:
        """A session cast whatever it was fed. A step casts arrays, but makes no integers or booleans of other lists."""
        dtype = show(arguments_of(value.item.value)[1]) if value.item in self._stages.inputs else "str"
        sources = self._definitions.bound[variable] if (variable := self._definitions.variable(fed)) else []
        leaves = [leaf for it in [it.value or fed for it in sources] or [fed] for leaf in syntax.leaves_of(it)]
        if "str" not in dtype and any(map(text_of, leaves)):
            raise NotPlain(fed, "it feeds numbers as text")
        kind = bool if "bool" in dtype else int if "int" in dtype else None
        if not kind or {type(syntax.literal(it)) for it in leaves} == {kind}:
            return False
        is_written = any(isinstance(it, ir.Constant) for it in leaves)
        return kind is bool or is_written or bool(self._stages.flow.kinds(fed) & {Kind.LIST, Kind.TUPLE})

    def _default(self, value: Value, owner: Owner) -> ir.Expression:
        if not (default := default_of(value, self._stages)):
            raise NotPlain(value.item.node, f"it does not always feed `{value.name}`")
        return _seen_from(default, owner)

    def _batch(self, item: Item, run: Item, owner: Owner) -> ir.Argument:
        iterator = receiver(item.value or item.node)
        assert iterator
        first = min(map(by_position, self._definitions.sources(item, iterator)))
        starts = (it for it in self._definitions.bound[item.reads[iterator]] if first <= it.position < run.position)
        is_hidden = (
            isinstance(iterator, ir.Name) and item.home is not run.home and item.home in self._definitions.functions
        )
        if is_hidden or len({show(it.value or it.node) for it in starts}) > 1:
            raise NotPlain(item.node, "it reads an iterator whose name does not last")
        is_unpacked = isinstance(syntax.target_of(item.node), ir.Sequence)
        return ir.Argument(call(ir.Attribute(_seen_from(iterator, owner), "get_next")), "*" if is_unpacked else None)


def _seen_from(node: ir.Expression, owner: Owner) -> ir.Expression:
    is_member = isinstance(node, ir.Attribute) and last_name(node.value) == "self"
    return ir.Attribute(copied(owner), last_name(node)) if is_member and owner else copied(node)
