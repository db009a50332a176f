"""Turns the tensors that a function of the model reads from outside into parameters, since each step has its own."""

from collections.abc import Mapping
from dataclasses import replace

from migrate.native.analysis.activity import Activity
from migrate.native.analysis.values import COMPUTED, Kind, kinds_of
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.walking import identifiers, last_name, receiver, walk
from migrate.native.lift import syntax
from migrate.native.lift.calls import Calls, callees_first
from migrate.native.lift.syntax import SUMMARIES, Drivers, Modules, NotPlain, copied, substitute, those


def pass_tensors(modules: Modules, activity: Activity, drivers: Drivers) -> Modules:
    rounds, calls = callees_first(modules, activity), Calls(modules, activity)
    known = {*drivers}.union(*rounds)
    for idle in (it for origin, it in calls.functions.items() if origin not in known):
        if any(map(syntax.symbol, walk(idle))) and _outer_tensors(idle, activity):
            raise NotPlain(idle, f"its function `{idle.name}` puts a tensor from outside into an object")
    for origins in rounds:
        functions = (calls.functions[it] for it in origins if it not in drivers)
        if outer := {it: found for it in functions if (found := _outer_tensors(it, activity))}:
            modules = with_parameters(modules, outer, calls, activity)
            calls = Calls(modules, activity)
    return modules


def _outer_tensors(function: ir.Function, activity: Activity) -> list[ir.Expression]:
    flow, nodes = activity.flow, list(walk(function.body))
    inner = {None, function.origin, *(it.origin for it in nodes)}
    names = [it for it in those(ir.Name, nodes) if it.scope not in inner]
    members = [it for it in those(ir.Attribute, nodes) if Kind.INSTANCE in flow.kinds(it.value)]
    tensors = [it for it in (*names, *members) if kinds_of(flow.leaves(flow.of(it))) & COMPUTED]
    return [*tensors, *(it for it in names if it.scope is SUMMARIES)]


def with_parameters(
    modules: Modules, outer: Mapping[ir.Function, list[ir.Expression]], calls: Calls, activity: Activity
) -> Modules:
    """Each expression, a variable or an attribute of `self`, becomes a parameter that every caller gives."""
    changed: dict[ir.Function, ir.Function] = {}
    sites: dict[ir.Origin | None, tuple[int, dict[str, ir.Expression]]] = {}
    for function, reads in outer.items():
        local = {it: ir.Name(last_name(it).lstrip("_"), function.origin, origin=it.origin) for it in reads}
        added = {name.id: it for it, name in local.items()}
        paths = {it.origin.path for it in (function, *calls.of(function)) if it.origin}
        if (
            added.keys() & identifiers(substitute(function, dict.fromkeys(reads, ir.Constant(None))))
            or len(added) < len(set(map(show, reads)))
            or any(it in local for node in walk(function.body) for it in syntax.stored_by(node))
            or any(last_name(it.value) != "self" for it in those(ir.Attribute, reads))
            or any(it.kind != "plain" for it in function.parameters)
            or (len(paths) > 1 and not all(isinstance(it, ir.Name) and it.scope is SUMMARIES for it in reads))
        ):
            raise NotPlain(function, f"its function `{function.name}` reaches for tensors that are not its own")
        at = next((at for at, it in enumerate(function.parameters) if it.default), len(function.parameters))
        parameters = (*function.parameters[:at], *map(ir.Parameter, added), *function.parameters[at:])
        changed[function] = replace(substitute(function, local), parameters=parameters)
        sites |= {it.origin: (at, added) for it in calls.of(function)}

    def change(node: ir.Node) -> ir.Node:
        if not isinstance(node, ir.Call) or node.origin not in sites:
            return node
        owner, (edge,), (at, added) = receiver(node), activity.flow.edges[node.origin], sites[node.origin]
        values = {
            name: copied(replace(it, value=owner) if isinstance(it, ir.Attribute) and owner else it)
            for name, it in added.items()
        }
        count = at - edge.offset
        if sum(not it.keyword for it in node.arguments) < count:
            return replace(node, arguments=(*node.arguments, *(ir.Argument(it, name) for name, it in values.items())))
        return replace(
            node, arguments=(*node.arguments[:count], *map(ir.Argument, values.values()), *node.arguments[count:])
        )

    return syntax.change_each(syntax.substitute_each(modules, changed), change)
