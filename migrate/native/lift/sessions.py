"""Takes out sessions, graphs and initializers. A lifted variable has its first value as soon as it is made."""

import re
from collections.abc import Mapping
from dataclasses import replace

from migrate.native.analysis.activity import Activity
from migrate.native.analysis.values import Flow, Kind
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.walking import call, last_name, method_name, receiver, walk
from migrate.native.lift.comments import remarks_in
from migrate.native.lift.syntax import (
    START,
    Modules,
    NotPlain,
    all_nodes,
    ancestors,
    change_each,
    expression_of,
    has_code,
    is_reference,
    parents_in,
    symbol,
    target_of,
    those,
)
from migrate.native.lower.sessions import drop_settings, erase_sessions

_INITIALIZERS = ("nets.initializer", "nets.local_initializer")
_ON_SESSIONS = re.compile(r"sess|graph|launch", re.IGNORECASE)
_SELF_STARTING = ("data.one_shot_iterator", "queues.string_input_producer")
_GRAPHS = ("nets.Net", "nets.reset")


def has_several_graphs(modules: Modules) -> bool:
    """Whether a graph is made or reset after something has been built."""
    for module in modules.values():
        names = [name for node in walk(module) if (name := symbol(node))]
        names = [name for name in names if name != "nets.set_seed" and not name.startswith(("flags.", "logs."))]
        if any(name in _GRAPHS for name in names[1:]):
            return True
    return False


def remove_sessions(modules: Modules, activity: Activity) -> Modules:
    flow = activity.flow
    _check_one_at_a_time(modules, activity)
    erased = erase_sessions(change_each(modules, lambda it: _without_graph(it, flow)), activity, ())
    modules = {path: drop_settings(module, flow) for path, module in erased.items()}
    held = {last_name(target_of(it)) for it in all_nodes(modules) if _holds_initializer(it)}

    def change(node: ir.Node) -> ir.Node:
        run = expression_of(node)
        if isinstance(run, ir.Run) and (_is_initializer(run.fetches) or last_name(run.fetches) in held - {""}):
            return replace(node, operands=(call(START),))  # type: ignore[call-arg]
        if _holds_initializer(node):
            return ir.Block()
        if (
            isinstance(node, ir.If)
            and "__version__" in show(node.test)
            and not any(map(has_code, those(ir.Block, walk(node))))
        ):
            return ir.Block()
        return node

    modules = change_each(modules, change)
    for node in all_nodes(modules):
        if is_reference(node) and (flow.kinds(node) & {Kind.SESSION, Kind.GRAPH}):
            raise NotPlain(node, "it keeps or tests a session or a graph")
        if last_name(node) in held and Kind.UPDATE in flow.kinds(node):
            raise NotPlain(node, "it uses an initializer other than by running it alone")
    return modules


def _is_initializer(node: ir.Node) -> bool:
    if isinstance(node, ir.Sequence) or symbol(node) == "tf.group":
        parts = getattr(node, "items", None) or [it.value for it in getattr(node, "arguments", ())]
        return bool(parts) and all(map(_is_initializer, parts))
    return symbol(node) in _INITIALIZERS and not getattr(node, "arguments", ())


def _holds_initializer(node: ir.Node) -> bool:
    return isinstance(node, ir.Assign) and is_reference(target_of(node)) and _is_initializer(node.value)


def _without_graph(node: ir.Node, flow: Flow) -> ir.Node:
    def is_graph(value: ir.Node | None) -> bool:
        return flow.kinds(value) == {Kind.GRAPH} or symbol(value) == "nets.current"

    done = expression_of(node)
    if isinstance(node, ir.Block):
        return _without_remarks_on_sessions(node)
    if done and (symbol(done) == "nets.reset" or method_name(done) == "add_graph"):
        return ir.Block()
    if isinstance(node, ir.Assign) and symbol(node.value) == "nets.Net":
        return ir.Block()
    if isinstance(node, ir.With) and any(is_graph(receiver(it.manager)) for it in node.contexts):
        left = tuple(it for it in node.contexts if not is_graph(receiver(it.manager)))
        return replace(node, contexts=left) if left else node.body
    if isinstance(node, ir.Call) and symbol(node) == "summaries.FileWriter":
        return replace(node, arguments=tuple(it for it in node.arguments if not is_graph(it.value)))
    return node


def _without_remarks_on_sessions(block: ir.Block) -> ir.Block:
    """A `with` that opens a session leaves its body behind, which a comment on the opening does not describe."""
    opening = [
        it
        for it in block.statements
        if any(symbol(context.manager) == "nets.Weights" for context in getattr(it, "contexts", ()))
    ]
    above = [remarks_in(block)[it].above for it in opening]
    gone = {line for lines in above if any(_ON_SESSIONS.search(show(it)) for it in lines) for line in lines}
    return replace(block, statements=tuple(it for it in block.statements if it not in gone)) if gone else block


def _check_one_at_a_time(modules: Modules, activity: Activity) -> None:
    """Two sessions that are open together hold two values for each variable."""
    nodes = list(all_nodes(modules))
    parents = parents_in(nodes)
    opened: dict[ir.Origin, list[ir.Node]] = {}
    for node in nodes:
        if symbol(node) == "nets.Weights":
            opened.setdefault(activity.home[node.origin], []).append(node)
    _check_places(nodes, parents, [site for sites in opened.values() for site in sites])
    has_variables = any("variable" in roles for roles in activity.flow.roles.values())
    has_state = has_variables or any(symbol(it).startswith(("layers.", "slim.", "cells.", "data.")) for it in nodes)
    for sites in opened.values() if has_state else ():
        holders = {show(target_of(parents[it]) or getattr(parents[it], "target", None) or it) for it in sites}
        around = (it for site in sites for it in ancestors(parents[parents[site]], parents) if isinstance(it, ir.With))
        if len(holders) > 1 or any(context.manager in sites for it in around for context in it.contexts):
            raise NotPlain(sites[-1], "it may have two sessions open at once")


def _check_places(nodes: list[ir.Node], parents: Mapping[ir.Node, ir.Node], sessions: list[ir.Node]) -> None:
    """Each session had its own place in a data set, and began at the start."""
    for reader in (it for it in nodes if symbol(it) in _SELF_STARTING):
        shared = set(ancestors(reader, parents))
        own = (it for site in sessions for it in ancestors(site, parents) if it not in shared)
        if len(sessions) > 1 or any(isinstance(it, ir.Loop | ir.Function) for it in own):
            raise NotPlain(reader, "it may read one data set in several sessions")
