"""The order in which passes change functions, and the calls that must change with each."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

from migrate.native.analysis.activity import BUILDS, RUNS, Activity
from migrate.native.ir import nodes as ir
from migrate.native.ir.walking import walk
from migrate.native.lift.syntax import Modules, NotPlain, all_nodes, callee_name, those

MOST_ROUNDS = 16
"""Each goes over the whole program, so a limit keeps the time linear."""


def callees_first(modules: Modules, activity: Activity) -> list[list[ir.Origin]]:
    """The functions that build or run, in rounds. Those that one calls or holds are in earlier rounds."""
    functions = those(ir.Function, all_nodes(modules))
    active = {it.origin: it for it in functions if it.origin and activity.of(it.body) & (BUILDS | RUNS)}
    sorter: TopologicalSorter[ir.Origin] = TopologicalSorter()
    rounds = []
    for origin, function in active.items():
        called = (edge.function for it in walk(function) for edge in activity.flow.edges.get(it.origin, ()))
        held = (it.origin for it in those(ir.Function, walk(function.body)))
        sorter.add(origin, *(it for it in (*called, *held) if it and it in active))
    try:
        sorter.prepare()
    except CycleError as error:
        raise NotPlain(active[error.args[1][0]], "its model code is recursive") from None
    while ready := sorter.get_ready():
        rounds.append(list(ready))
        sorter.done(*ready)
    if len(rounds) > MOST_ROUNDS:
        raise NotPlain(active[rounds[-1][0]], f"its model code is more than {MOST_ROUNDS} calls deep")
    return rounds


class Calls:
    """An index of the modules as they are now."""

    def __init__(self, modules: Modules, activity: Activity) -> None:
        self._edges, self.nodes = activity.flow.edges, all_nodes(modules)
        self.functions = {it.origin: it for it in those(ir.Function, self.nodes)}
        self._sites: dict[ir.Origin | None, list[ir.Node]] = defaultdict(list)
        for node in (it for it in self.nodes if not isinstance(it, ir.State)):
            for edge in self._edges.get(node.origin, ()):
                self._sites[edge.function].append(node)

    def of(self, function: ir.Function) -> list[ir.Call]:
        """Of a function whose signature is to change. Each must name it, and call nothing else."""
        for node in self._sites[function.origin]:
            if [it.manner for it in self._edges[node.origin]] != ["direct"] or callee_name(node) != function.name:
                raise NotPlain(node, f"it passes `{function.name}` on, or calls it by another name")
        return those(ir.Call, self._sites[function.origin])
