"""Turns each function that both makes variables and uses them into a `tf.Module`, and each call into an object's."""

from collections import defaultdict
from dataclasses import replace

from migrate.native.analysis.activity import Activity
from migrate.native.analysis.values import Kind
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.walking import bound_arguments, fresh, holds, identifiers, last_name, walk
from migrate.native.lift.calls import Calls, callees_first
from migrate.native.lift.closures import with_parameters
from migrate.native.lift.effects import Effects
from migrate.native.lift.hoisting import Shared, hoist_state
from migrate.native.lift.loops import split_loops
from migrate.native.lift.splitting import Signature, Split
from migrate.native.lift.syntax import (
    Drivers,
    Modules,
    NotPlain,
    all_nodes,
    change_each,
    substitute_each,
    those,
)


def make_modules(modules: Modules, activity: Activity, drivers: Drivers, shared: Shared) -> Modules:
    """Callees come first, so that a caller finds a `State` wherever it makes one."""
    for node in (it for it in all_nodes(modules) if it.origin in shared):
        if any(it.function in drivers for it in activity.flow.edges.get(node.origin, ())):
            raise NotPlain(node, "its models share variables by name")
    for origins in callees_first(modules, activity):
        functions = Calls(modules, activity).functions
        hoisted = {
            functions[it]: split_loops(hoist_state(functions[it], modules[it.path], activity, shared), activity)
            for it in origins
            if holds(functions[it].body, ir.State)
        }
        modules = substitute_each(modules, hoisted)
        if making := [it for it in hoisted.values() if it.origin not in drivers]:
            modules = _convert(modules, making, activity, drivers, shared)
    for node in those(ir.Lambda, all_nodes(modules)):
        if holds(node, ir.State):
            raise NotPlain(node, "it makes variables in a lambda")
    return {path: split_loops(hoist_state(it, it, activity, shared), activity) for path, it in modules.items()}


def _convert(
    modules: Modules, functions: list[ir.Function], activity: Activity, drivers: Drivers, shared: Shared
) -> Modules:
    """None of the functions calls another. One that only makes state stays as it is, and its call is a `State`."""
    calls, effects = Calls(modules, activity), Effects(modules, activity, drivers)
    sites = {site.origin: it for it in functions for site in calls.of(it)}
    computing = [it for it in functions if Split(it, activity, effects, drivers).computes]
    # The class of a method stands beside the method's own, and is given the attributes that the method read.
    owners = {
        it.origin: owner for owner in those(ir.Class, calls.nodes) for it in those(ir.Function, owner.body.statements)
    }
    if members := {it: found for it in computing if it.origin in owners and (found := _members(it, activity))}:
        modules = with_parameters(modules, members, calls, activity)
        calls = Calls(modules, activity)
    taken = set[str]().union(*map(identifiers, modules.values()))
    classes: dict[ir.Origin | None, tuple[ir.Class, Signature]] = {}
    beside: dict[ir.Origin | None, list[ir.Statement]] = defaultdict(list)
    for function in (calls.functions[it.origin] for it in computing):
        camel = "".join(word[:1].upper() + word[1:] for word in function.name.split("_"))
        owner = owners.get(function.origin)
        taken.add(name := camel if camel == function.name and not owner else fresh([camel, f"{camel}Module"], taken))
        split = Split(function, activity, effects, drivers)
        made, _ = classes[function.origin] = split.as_class(name, has_self=bool(owner) and not function.decorators)
        if owner:
            beside[owner.origin].append(replace(made, scope=owner.scope))

    def change(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Class) and node.origin in beside:
            return ir.Block((*beside[node.origin], node))
        if isinstance(node, ir.Imported):
            names = (classes[it.at][0].name for it in activity.flow.of(node) if it.at in classes)
            return next((ir.Imported(it, None, node.scope) for it in names), node)
        if not isinstance(node, ir.Call) or node.origin not in sites:
            return node
        if (origin := sites[node.origin].origin) not in classes:
            return ir.State(node, origin=node.origin)
        made, signature = classes[origin]
        if isinstance(node.callee, ir.Attribute) and origin not in owners:
            return _applied(node, replace(node.callee, name=made.name), signature)
        scope = owners[origin].scope if origin in owners else getattr(node.callee, "scope", None)
        return _applied(node, ir.Name(made.name, scope), signature)

    gone = {calls.functions[it]: ir.Block() if it in owners else made for it, (made, _) in classes.items()}
    modules = change_each(substitute_each(modules, gone), change)
    made_at = {site: it for site, it in sites.items() if it.origin in classes}
    states = {it.origin: show(it) for it in those(ir.State, all_nodes(modules)) if it.origin in made_at}
    for site, text in states.items():
        if site in shared and text != states.get(shared[site], text):
            raise NotPlain(sites[site], f"it reuses the variables of `{sites[site].name}` with other settings")
    return modules


def _members(method: ir.Function, activity: Activity) -> list[ir.Expression]:
    members = [it for it in those(ir.Attribute, walk(method.body)) if last_name(it.value) == "self"]
    selves = [it for it in those(ir.Name, walk(method.body)) if it.id == "self"]
    if len(selves) > len(members) or any(Kind.METHOD in activity.flow.kinds(it) for it in members):
        raise NotPlain(method, f"its method `{method.name}` makes variables, and leans on other methods")
    return list(members)


def _applied(node: ir.Call, made: ir.Expression, signature: Signature) -> ir.Node:
    bound = bound_arguments(node, signature.of_function)
    unused = (it for name, it in (bound or {}).items() if name not in signature.of_init + signature.of_call)
    if bound is None or any(holds(it, ir.Call) for it in unused):
        raise NotPlain(node, "it spreads the arguments of a function that makes variables")

    def arguments(names: list[str]) -> tuple[ir.Argument, ...]:
        """One stays positional as long as those before it do."""
        listed = [(name, it) for name, it in bound.items() if name in names]
        count = next((at for at, (name, it) in enumerate(listed) if it.keyword or name != names[at]), len(listed))
        return tuple(
            it if at < count or it.keyword else replace(it, keyword=name) for at, (name, it) in enumerate(listed)
        )

    state = ir.State(ir.Call(made, arguments(signature.of_init)), origin=node.origin)
    return ir.Built(ir.Call(state, arguments(signature.of_call), origin=node.origin))
