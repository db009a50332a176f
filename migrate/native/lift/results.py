"""`_, loss = run([train, cost])` needs no `_`, and neither do the callers of a function that returns such a run."""

from dataclasses import replace

from migrate.native.analysis.values import Flow, Kind
from migrate.native.ir import nodes as ir
from migrate.native.ir.variables import reads
from migrate.native.ir.walking import last_name, walk
from migrate.native.lift import syntax
from migrate.native.lift.edits import Edits
from migrate.native.lift.syntax import Modules, is_reference, those, together


def drop_idle_results(modules: Modules, flow: Flow) -> Modules:
    nodes, edits = syntax.all_nodes(modules), Edits()
    read = {name.id for module in modules.values() for name in reads(module)} - {"_"}
    holders = {it.value: it for it in those(ir.Assign, nodes)}
    dropped = {syntax.expression_of(it) for it in nodes}

    def drop(run: ir.Run, users: list[ir.Assign]) -> None:
        fetches = run.fetches.items if isinstance(run.fetches, ir.Sequence) else ()
        targets = those(ir.Sequence, (syntax.target_of(it) or it for it in users))
        if not users or len(targets) < len(users) or any(len(it.items) != len(fetches) for it in targets):
            return
        kept = []
        for at, fetch in enumerate(fetches):
            names = [it.items[at] for it in targets]
            is_idle = all(isinstance(it, ir.Name) and it.id not in read for it in names)
            if not (
                is_idle and is_reference(fetch) and (flow.kinds(fetch) == {Kind.UPDATE} or last_name(names[0]) == "_")
            ):
                kept.append(at)
        if 0 < len(kept) < len(fetches):
            edits.changes[run] = lambda it: _giving(it, kept)
            edits.changes |= dict.fromkeys(targets, lambda it: together(it.items[at] for at in kept))

    for node in nodes:
        if isinstance(node, ir.Run) and node in holders:
            drop(node, [holders[node]])
        elif isinstance(node, ir.Subscript) and isinstance(node.value, ir.Run):
            fetches, index = node.value.fetches, syntax.literal(node.index)
            if (
                isinstance(fetches, ir.Sequence)
                and index in range(len(fetches.items))
                and all(map(is_reference, fetches.items))
            ):
                edits.changes[node] = lambda it: _giving(it.value, [it.index.value])
        elif isinstance(node, ir.Function):
            results = [it.operands for it in those(ir.Simple, walk(node.body)) if it.keyword == "return"]
            if len(results) == 1 and (runs := those(ir.Run, results[0])):
                edges = {it: flow.edges.get(it.origin, ()) for it in nodes if it not in dropped}
                sites = [it for it, found in edges.items() if any(edge.function is node.origin for edge in found)]
                if all(it in holders and len(edges[it]) == 1 for it in sites):
                    drop(runs[0], [holders[it] for it in those(ir.Expression, sites)])
    return {path: edits.apply(module) for path, module in modules.items()}


def _giving(run: ir.Run, kept: list[int]) -> ir.Run:
    fetches = syntax.items_of(run.fetches)
    others = tuple(it for at, it in enumerate(fetches) if at not in kept)
    return replace(run, fetches=together(fetches[at] for at in kept), updates=others)
