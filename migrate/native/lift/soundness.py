"""What must hold of a program's units, for a step that evaluates whole statements to do what a session did."""

from collections.abc import Iterable
from itertools import takewhile

from migrate.native.analysis.activity import HASHES
from migrate.native.analysis.values import COMPUTED, TENSORS, Kind, kinds_of
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.walking import last_name, receiver, walk
from migrate.native.lift import syntax
from migrate.native.lift.definitions import Item, by_position
from migrate.native.lift.effects import DRAWS, ONCE, READS, UPDATES, assignments_in, is_assignment
from migrate.native.lift.stages import Stages, merges, uses
from migrate.native.lift.syntax import INPUT, SUMMARIES, TAPE, NotPlain, is_reference, target_of, those


def check_items(stages: Stages) -> None:
    for item in stages.items:
        if item not in stages.inputs and (item.calls(INPUT) or (item.calls("get_next") and item not in stages.runs)):
            raise NotPlain(item.node, "it has a placeholder or a batch with no name of its own")
        if item in stages.defaults and (stages.does[item] or len(stages.definitions.bound[item.binds[0]]) > 1):
            raise NotPlain(item.node, "it feeds a tensor that the model computes")
        _check_followed(item, stages)
        if item in stages.units:
            _check_stores(item, stages)
            _check_own_updates(item, stages)
        if item in stages.units or item in stages.runs:
            _check_updates_read(item, stages)
        else:
            does = stages.effects.of(item.nodes)
            if does & (READS | UPDATES) or uses(item, TAPE) or (does & DRAWS and does & ONCE and not item.makes_state):
                raise NotPlain(item.node, "it builds its model in code that also has effects")
        if item in stages.runs and stages.values[item] and stages.effects.of(item.nodes[1:]) & ONCE:
            raise NotPlain(item.node, "it has effects within what it fetches")
        for other in stages.summaries * merges(item):
            is_made_once = (
                stages.owner(other) and not stages.owner(item) and not stages.definitions.is_repeated(other.home)
            )
            if not (other.position < item.position if other.home is item.home else is_made_once):
                raise NotPlain(other.node, "it has a summary that may come after its summaries are merged")


def _check_followed(item: Item, stages: Stages) -> None:
    """Whatever else the flow analysis takes for a tensor must be a constant that the drivers have made."""
    flow = stages.flow
    for node in filter(is_reference, item.nodes):
        is_known = node in item.stores or node in stages.values[item] or node in stages.keys
        is_local = isinstance(node, ir.Name) and node not in item.reads
        is_part = isinstance(node, ir.Attribute) and flow.kinds(node.value) & {*TENSORS, Kind.OBJECT}
        if not (is_known or is_local or is_part) and kinds_of(flow.leaves(flow.of(node))) & {*COMPUTED, Kind.UPDATE}:
            sources = stages.definitions.sources(item, node)
            if not sources or any(isinstance(it.node, ir.Import) or it not in stages.does for it in sources):
                raise NotPlain(node, f"its tensor `{last_name(node)}` cannot be followed to where it is made")


def _check_stores(unit: Item, stages: Stages) -> None:
    """All that a unit sets must become local variables of a step."""
    definitions = stages.definitions
    targets = [it for node in unit.nodes for it in syntax.stored_by(node)]
    is_outer = any(definitions.home_of(it) is not unit.home for it in unit.binds)
    is_deep = any(definitions.variable(it.value) not in unit.changes for it in those(ir.Subscript, targets))
    if is_outer or is_deep or not all(map(definitions.variable, those(ir.Attribute, targets))):
        raise NotPlain(unit.node, "it keeps a tensor outside the code that builds it")
    if any(stages.activity.itself.get(it.origin, 0) & HASHES for it in unit.nodes):
        raise NotPlain(unit.node, "it has tensors for the keys of a dictionary that it does not feed")
    if not unit.binds and not uses(unit, SUMMARIES):
        raise NotPlain(unit.node, "it builds something that it does not keep")
    if unit.value and unit.value in unit.reads and stages.flow.kinds(unit.value) & {Kind.LIST, Kind.DICT}:
        names = (*unit.binds, unit.reads[unit.value])
        if any(name in it.changes for name in names for it in definitions.bound[name]):
            raise NotPlain(unit.node, "it has two names for a container that it fills")


def _check_own_updates(unit: Item, stages: Stages) -> None:
    """A unit takes place whole, so one that assigns may do nothing else."""
    value = unit.value
    actions = value.actions if isinstance(value, ir.Update) else ()
    parts = [*actions, value.result] if isinstance(value, ir.Update) else [value or unit.node]
    # The actions of a training op are this package's own, and have no origin.
    for part in (it for it in parts if it and it.origin):
        is_plain = is_reference(target_of(unit.node)) and assignments_in(part, stages.flow)
        if not is_plain and (part in actions or stages.effects.of(walk(part)) & UPDATES):
            raise NotPlain(part, "it makes an update together with other things")


def _check_updates_read(item: Item, stages: Stages) -> None:
    """A step makes each update that it reads, so Python must have no say in whether the result is used."""
    run, parents = stages.runs.get(item), syntax.parents_in(item.nodes)
    whole: set[ir.Node | None] = {*syntax.leaves_of(run.fetches), *run.updates} if run else {item.value}
    whole |= {it for update in those(ir.Update, item.nodes) for it in (*update.waits, update.result)}
    for node, source in stages.values[item].items():
        around = takewhile(
            lambda it: not isinstance(it, ir.Statement | ir.Run | ir.Update), syntax.ancestors(node, parents)
        )
        is_operand = all(
            isinstance(it, ir.Argument) or syntax.symbol(it) or syntax.operator_of(it) in ("+", "-", "*", "/")
            for it in around
        )
        is_tensor = stages.flow.kinds(node) <= TENSORS and not stages.is_operation(source)
        is_needed = (node in whole or (is_operand and is_tensor)) and (run or is_reference(target_of(item.node)))
        if stages.updates(source.item) and not is_needed:
            raise NotPlain(node, "it chooses among updates, or puts one in a container")


def check_order(units: Iterable[Item], run: ir.Run | None, stages: Stages) -> None:
    """A session chose for itself whether one assignment saw another. What the fetches compute comes last in a step."""
    changed, has_trained = set[str](), False
    for item in sorted(units, key=by_position):
        is_ordered = any(stages.updates(it.item) for it in stages.values[item].values())
        for node in (it for it in those(ir.Call, item.nodes) if it.origin and is_assignment(it, stages.flow)):
            operands = (it for argument in node.arguments for it in walk(argument))
            read = {show(it) for it in operands if Kind.VARIABLE in stages.flow.kinds(it)}
            if not is_ordered and (read & changed or (read and has_trained)):
                raise NotPlain(node, "it makes two updates of one variable in no set order")
            changed.add(show(receiver(node) or node))
        has_trained |= item.calls("apply_gradients")
    fetches = syntax.leaves_of(run.fetches) if run else []
    does = stages.effects.of(it for fetch in fetches for it in walk(fetch))
    is_one_update = len(fetches) == 1 and assignments_in(fetches[0], stages.flow)
    if run and ((does & UPDATES and not is_one_update) or (does & READS and (changed or has_trained))):
        raise NotPlain(run, "it both reads and updates variables within what it fetches")
