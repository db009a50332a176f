"""Puts the body of a function that sets a model up in the place of its one call.

Such a function makes placeholders, sets up training or leaves tensors on `self`. None of that is left to do at that
point once the program is lifted, and its pieces go to different steps.
"""

from dataclasses import replace
from itertools import chain

from migrate.native.analysis.activity import Activity
from migrate.native.analysis.values import COMPUTED, Kind, kinds_of
from migrate.native.ir import nodes as ir
from migrate.native.ir.checker import escapes
from migrate.native.ir.printer import show
from migrate.native.ir.variables import assigned_in
from migrate.native.ir.walking import (
    bound_arguments,
    evaluated,
    fresh,
    holds,
    identifiers,
    is_code,
    last_name,
    receiver,
    rewrite,
    walk,
)
from migrate.native.lift import syntax
from migrate.native.lift.calls import MOST_ROUNDS, Calls, callees_first
from migrate.native.lift.syntax import Modules, NotPlain, expression_of, is_reference, items_of, substitute, those

_SETTING_UP = (
    *("nets.take", "nets.take_or", "nets.gradients", "nets.trainable_variables", "summaries.merge_all", "get_next"),
    *("minimize", "apply_gradients", "compute_gradients", "assign", "assign_add", "assign_sub"),
)


def inline_builders(modules: Modules, activity: Activity) -> Modules:
    """Callees come first, so a function that takes one in may then set the model up itself."""
    calls, count = Calls(modules, activity), 0
    for origin in chain(*callees_first(modules, activity)):
        function = calls.functions[origin]
        if function.name != "__init__" and _sets_up(function, activity) and (sites := calls.of(function)):
            if len(sites) > 1 or sites[0] not in walk(modules[origin.path]):
                raise NotPlain(function, f"it sets its model up in `{function.name}`, which it calls twice or imports")
            if (count := count + 1) > MOST_ROUNDS:
                raise NotPlain(function, f"it sets its model up in more than {MOST_ROUNDS} functions")
            modules = {**modules, origin.path: _inlined(modules[origin.path], function, sites[0])}
            calls = Calls(modules, activity)
    return syntax.change_each(modules, _split_pairs)


def _sets_up(function: ir.Function, activity: Activity) -> bool:
    flow, nodes = activity.flow, list(evaluated(function.body))
    members = those(ir.Attribute, (it for node in nodes for it in syntax.stored_by(node)))
    if any(kinds_of(flow.leaves(flow.of(it))) & {*COMPUTED, Kind.UPDATE} for it in members):
        return True
    return function.origin not in activity.drivers and any(syntax.callee_name(it) in _SETTING_UP for it in nodes)


def _inlined(module: ir.Module, function: ir.Function, site: ir.Call) -> ir.Module:
    parents = syntax.parents_in(walk(module))
    holder, is_method = parents[site], isinstance(parents[parents[function]], ir.Class)
    caller = next(it for it in syntax.ancestors(site, parents) if isinstance(it, ir.Function | ir.Module))
    body = [
        it
        for it in function.body.statements
        if it is not function.body.statements[0] or not isinstance(expression_of(it), ir.Constant)
    ]
    last, target = list(filter(is_code, body))[-1], syntax.target_of(holder)
    returned = last.operands[0] if isinstance(last, ir.Simple) and last.keyword == "return" and last.operands else None
    if (
        not (expression_of(holder) or (target and returned))
        or (is_method and (last_name(receiver(site)) != "self" or function.decorators))
        or any(escapes(it) and it is not last for it in evaluated(function.body))
        or any(syntax.keyword_of(it) in ("global", "nonlocal") for it in walk(function.body))
    ):
        raise NotPlain(site, f"it sets its model up in `{function.name}`, whose body cannot take the place of its call")
    values = _arguments(function, site, is_method)
    own = {name for scope, name in assigned_in(function.body) if scope is function.origin}
    own |= {name for name, it in values.items() if not isinstance(it, ir.Name | ir.Constant | ir.Symbol)}
    pairs = zip(items_of(target), items_of(returned), strict=False) if target and returned else ()
    taken = _callers_names(function, caller) - {show(new) for new, old in pairs if show(new) == show(old)}
    names = {name: fresh([name, f"{function.name.strip('_')}_{name}"], taken) for name in own}

    def rescope(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Function | ir.Class | ir.Imported) and node.scope is function.origin:
            return replace(node, scope=caller.origin)
        if not isinstance(node, ir.Name) or node.scope is not function.origin:
            return node
        return (
            replace(node, id=names[node.id], scope=caller.origin) if node.id in own else syntax.copied(values[node.id])
        )

    statements: list[ir.Statement] = [
        ir.Assign((ir.Name(names[it], caller.origin),), values[it]) for it in values if it in own
    ]
    statements += [rewrite(it, rescope) for it in body if not escapes(it)]
    if returned and (target or not all(map(is_reference, items_of(returned)))):
        statements.append(substitute(holder, {site: rewrite(returned, rescope)}))  # type: ignore[arg-type]
    return substitute(module, {function: ir.Block(), holder: ir.Block(tuple(statements))})


def _arguments(function: ir.Function, site: ir.Call, is_method: bool) -> dict[str, ir.Expression]:
    bound = bound_arguments(site, (it.name for it in function.parameters[is_method:]))
    if bound is None or any(it.kind in ("*", "**") for it in function.parameters):
        raise NotPlain(site, "it spreads the arguments of a function that sets its model up")
    values = {name: it.value for name, it in bound.items()}
    values |= {it.name: it.default for it in function.parameters if it.default and it.name not in values}
    if is_method and (owner := receiver(site)):
        values[function.parameters[0].name] = owner
    return values


def _callers_names(function: ir.Function, caller: ir.Function | ir.Module) -> set[str]:
    outer = substitute(caller, {function: ir.Block()})
    if isinstance(outer, ir.Function) and function.scope is not outer.origin:
        free = {it.id for it in those(ir.Name, walk(function.body)) if it.scope is not function.origin}
        if hidden := free & {*(name for _, name in assigned_in(outer.body)), *(it.name for it in outer.parameters)}:
            raise NotPlain(function, f"it has two meanings for `{min(hidden)}`")
    return identifiers(outer)


def _split_pairs(node: ir.Node) -> ir.Node:
    """`a, b = c, d` becomes two statements where it builds or has taken a function's results, and `a = a` none."""
    target, value = syntax.target_of(node), syntax.value_of(node)
    if not target or not value or len(items_of(target)) != len(items_of(value)) or type(target) is not type(value):
        return node
    pairs = list(zip(items_of(target), items_of(value), strict=True))
    is_returned = bool(value.origin and node.origin and not node.origin.start < value.origin.start < node.origin.end)
    is_read_later = any(
        identifiers(new) & identifiers(old) - {"self"}
        for at, (new, _) in enumerate(pairs)
        for _, old in pairs[at + 1 :]
    )
    if is_read_later or not (is_returned or (len(pairs) > 1 and holds(value, ir.Symbol))):
        return node
    if not all(is_reference(new) for new, _ in pairs):
        return node
    return ir.Block(tuple(ir.Assign((new,), old) for new, old in pairs if show(new) != show(old)))
