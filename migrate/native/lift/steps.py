"""The steps of a program: for each kind of run, the units that it needs, its inputs and what it gives."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from migrate.native.analysis.values import TENSORS, Kind, kinds_of
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.walking import children, last_name, walk
from migrate.native.lift import syntax
from migrate.native.lift.definitions import Item, by_position
from migrate.native.lift.effects import measured
from migrate.native.lift.soundness import check_order
from migrate.native.lift.stages import Stages, Value, is_batch
from migrate.native.lift.syntax import NotPlain, leaves_of, substitute, those, together


@dataclass(eq=False)
class Step:
    result: ir.Expression | None
    values: dict[ir.Node, Value]
    """What the references in its result stand for."""
    waits: list[Value]
    """The updates that it makes without giving anything for them."""
    run: Item | None = None
    """The run, if the result has more of it than references to tensors."""
    units: frozenset[Item] = frozenset()
    parameters: list[Value] = field(default_factory=list)
    users: list[Item] = field(default_factory=list)

    @property
    def code(self) -> list[Item]:
        return [*sorted(self.units, key=by_position), *filter(None, [self.run])]

    @property
    def is_next_batch(self) -> bool:
        """Whether it gives a batch just as the iterator does, and so needs no function."""
        given = [self.values.get(it) for it in leaves_of(self.result)]
        is_list = isinstance(self.result, ir.Sequence) and self.result.kind == "list"
        is_run = all(isinstance(it.node, ir.Run) for it in self.users)
        return (
            bool(given)
            and given == self.parameters
            and all(is_batch(it.item) for it in self.parameters)
            and is_run
            and not is_list
        )


@dataclass
class Steps:
    all: list[Step] = field(default_factory=list)
    of_runs: dict[Item, Step] = field(default_factory=dict)
    """A run that needs no unit and no input has none. It is evaluated where it stands."""
    shown: dict[ir.Node, Step | Value | None] = field(default_factory=dict)
    """For each tensor that the program prints or measures, the step that gives it, the input, or None for the rest."""


def is_unused(run: Item) -> bool:
    """Whether the program drops a run's result. A notebook shows that of an expression at its top level."""
    return syntax.expression_of(run.around[-1]) is run.node and (run.path.suffix == ".py" or len(run.around) > 1)


def default_of(value: Value, stages: Stages) -> ir.Expression | None:
    """What a step is given for an input that a run does not feed."""
    if value.item in stages.defaults:
        return syntax.target_of(value.item.node)
    return None if is_batch(value.item) else next(iter(syntax.arguments_of(value.item.value)[2:]), None)


def find_steps(stages: Stages) -> Steps:
    return _Finder(stages).find()


class _Finder:
    def __init__(self, stages: Stages) -> None:
        self._stages, self._steps = stages, Steps()
        self._known: dict[Hashable, Step] = {}

    def find(self) -> Steps:
        stages, steps = self._stages, self._steps
        # A run whose result is dropped can use the step of one that does the same and keeps it.
        for run in sorted(stages.runs, key=is_unused):
            step = self._of_run(run)
            check_order(step.units if step else (), stages.runs[run], stages)
            if step:
                self._check_inputs(run, step)
                steps.of_runs[run] = step
                step.users.append(run)
        for item in stages.items:
            if item not in stages.units and item not in stages.runs:
                steps.shown.update(self._shown(item))
        self._keep_the_rest()
        return steps

    def _of_run(self, run: Item) -> Step | None:
        stages, node, values = self._stages, self._stages.runs[run], self._stages.values[run]
        fed = {value for it in stages.feeds[run] for value in it.values}
        if all(it.item in stages.defaults and it not in fed for it in values.values()):
            return None
        leaves, holder = leaves_of(node.fetches), run.around[-1]
        idle = {
            it
            for it, value in values.items()
            if stages.is_operation(value) or (is_unused(run) and stages.updates(value.item))
        }
        kept = [it for it in leaves if it not in idle]
        result: ir.Expression | None = substitute(
            node.fetches, dict.fromkeys(idle.intersection(leaves), ir.Constant(None))
        )
        if is_unused(run) or node.fetches in idle:
            result = together(kept) if kept else None
        if (
            isinstance(result, ir.Sequence)
            and syntax.value_of(holder) is node
            and isinstance(syntax.target_of(holder), ir.Sequence)
        ):
            result = ir.Sequence("tuple", result.items)
        given = {it: values[it] for leaf in kept for it in walk(leaf) if it in values}
        waits = [values[it] for it in (*node.updates, *leaves) if it in values and it not in given]
        # A dictionary with a name is passed whole, and working out what is fed may have effects.
        entries = (
            (it.node is node.feeds, *pair)
            for it in stages.feeds[run]
            for pair in zip(it.node.entries, it.values, strict=True)
        )
        wanted = [value for is_inline, entry, value in entries if not is_inline or stages.effects.of(walk(entry.value))]
        step = self._completed(Step(result, given, waits, None if given.keys() >= set(kept) else run), wanted)
        return self._shared(step, takes_any=is_unused(run) and not step.run and bool(step.units))

    def _completed(self, step: Step, inputs: Iterable[Value] = ()) -> Step:
        stages, own = self._stages, [*step.values.values(), *step.waits]
        step.units = stages.slice([*(it.item for it in own), *(stages.needs(step.run) if step.run else ())])
        read = {
            it.item for it in (*own, *inputs, *(value for unit in step.units for value in stages.values[unit].values()))
        }
        step.parameters = stages.in_order(Value(it, variable) for it in read - step.units for variable in it.binds)
        return step

    def _shared(self, step: Step, takes_any: bool = False) -> Step:
        """The step itself, or an earlier one that does and gives the same. With `takes_any`, whatever that gives."""
        stages, work = self._stages, (step.units, tuple(step.parameters))
        tensors = {it: ir.Constant((value.item.position, value.name)) for it, value in step.values.items()}
        captured = [frozenset(stages.definitions.sources(*it)) for it in stages.captured(step.run)] if step.run else []
        key = work if takes_any else (*work, step.result and show(substitute(step.result, tensors)), *captured)
        if key not in self._known:
            self._known[key] = step
            self._steps.all.append(step)
            if not step.run:
                self._known.setdefault(work, step)
        return self._known[key]

    def _giving(self, values: list[Value]) -> Step:
        names: dict[ir.Node, Value] = {ir.Name(it.name): it for it in values if not self._stages.is_operation(it)}
        result = together(those(ir.Name, names)) if names else None
        return self._shared(self._completed(Step(result, names, [it for it in values if it not in names.values()])))

    def _check_inputs(self, run: Item, step: Step) -> None:
        feeds = self._stages.feeds[run]
        if len({it.item for it in step.parameters if is_batch(it.item)}) > 1:
            raise NotPlain(run.node, "it may choose between the batches of two iterators")
        for value in step.parameters:
            if is_batch(value.item) and any(value in it.values for it in feeds):
                raise NotPlain(run.node, "it feeds a batch")
            is_fed = feeds and all(value in it.values for it in feeds)
            if not (is_fed or is_batch(value.item) or default_of(value, self._stages)):
                raise NotPlain(run.node, f"it does not feed `{value.name}`")

    def _shown(self, item: Item) -> Iterator[tuple[ir.Node, Step | Value | None]]:
        stages, flow = self._stages, self._stages.flow
        prints = (it for it in item.nodes if flow.applied(it, Kind.LIBRARY) == ["builtins.print"])
        printed = [argument for it in prints for argument in syntax.arguments_of(it)]
        looked_at = {*printed, *measured(item.nodes), syntax.expression_of(item.node)}
        for node, value in stages.values[item].items():
            if node not in looked_at or stages.is_operation(value):
                raise NotPlain(node, f"it hands the tensor `{last_name(node)}` to plain Python")
            step = self._giving([value]) if value.item in stages.units else None
            if step:
                step.users.append(item)
            yield node, step or value
        for node in printed:
            described = list(self._described(node))
            if described not in ([], [node]):
                raise NotPlain(node, "it writes the description of a tensor into a text")
            if described and node not in stages.values[item]:
                yield node, None

    def _described(self, node: ir.Node) -> Iterator[ir.Node]:
        """The tensors whose own text would be part of the node's. TF2's would show their values."""
        flow = self._stages.flow
        if kinds_of(flow.leaves(flow.of(node))) & TENSORS:
            yield node
        elif not isinstance(node, ir.Run | ir.Attribute):
            yield from (it for child in children(node) for it in self._described(child))

    def _keep_the_rest(self) -> None:
        """What no run needs becomes a function all the same, since nothing that the author wrote is dropped."""
        stages = self._stages
        idle = stages.units.difference(*(it.units for it in self._steps.all))
        for item in sorted(idle.difference(*map(stages.needs, idle)), key=by_position):
            if not item.binds:
                raise NotPlain(item.node, "it has a summary that it never merges")
            names = [it for it in item.binds if it[1] != "_"] or item.binds
            self._giving([Value(item, it) for it in (names if item.value else names[-1:])])
