"""The passes of lifting, in order. Any of them may find that the programs are not plain."""

import sys
from collections.abc import Callable, Collection
from pathlib import Path

from migrate.native.analysis.activity import BUILDS
from migrate.native.diagnostics import Diagnostics
from migrate.native.driver import Translation, check_pass
from migrate.native.ir import nodes as ir
from migrate.native.ir.variables import assigned_in, unbound
from migrate.native.ir.walking import identifiers, last_name, rewrite, walk
from migrate.native.lift import naming
from migrate.native.lift.captures import keep_captures
from migrate.native.lift.closures import pass_tensors
from migrate.native.lift.imports import write_lifted_imports
from migrate.native.lift.inlining import inline_builders
from migrate.native.lift.modules import make_modules
from migrate.native.lift.pipelines import lower_pipelines
from migrate.native.lift.plainness import check_plain
from migrate.native.lift.restarts import check_restarts
from migrate.native.lift.results import drop_idle_results
from migrate.native.lift.sessions import has_several_graphs, remove_sessions
from migrate.native.lift.soundness import check_items
from migrate.native.lift.spellings import check_spelled, respell
from migrate.native.lift.stages import Stages
from migrate.native.lift.state import mark_state
from migrate.native.lift.steps import find_steps
from migrate.native.lift.syntax import (
    INPUT,
    Modules,
    NotPlain,
    all_nodes,
    change_each,
    substitute,
    symbol,
    those,
)
from migrate.native.lift.updates import lower_updates
from migrate.native.lift.variable_lists import filtered_by_name, write_lists
from migrate.native.lift.writing import write_steps
from migrate.native.lower import imports, renaming
from migrate.native.lower.members import lower_members
from migrate.native.lower.ops import lower_ops
from migrate.native.lower.runs import lower_runs
from migrate.native_options import NativeOptions

MOST_LINES = 2_000
"""Some passes take more than linear time, and a longer program is seldom plain."""


def lift(translation: Translation, entries: Collection[Path], lines: int, options: NativeOptions) -> Modules | None:
    """The modules in the lifted form, or None if they need the recorded one. The programs must have no obstacle."""
    if not options.lift or options.library:
        return None
    try:
        if lines > MOST_LINES:
            raise NotPlain(ir.Block(), f"it has more than {MOST_LINES:,} lines")
        if options.dump_ir:
            print(f"# Lifting starts again from the compat form of {min(entries).name}\n", file=sys.stderr)
        return _lifted(translation, entries, options)
    except NotPlain as reason:
        if options.dump_ir:
            print(f"# {min(entries).name} is not lifted: {reason}", file=sys.stderr)
        return None


def _lifted(translation: Translation, entries: Collection[Path], options: NativeOptions) -> Modules:
    activity, flow, repeated = translation.activity, translation.activity.flow, Diagnostics()
    modules: Modules = flow.modules

    def run(name: str, changed: Modules) -> Modules:
        check_pass(name, modules, changed, options)
        return changed

    def each(name: str, change: Callable[[ir.Module], ir.Module]) -> Modules:
        return run(name, {path: change(it) for path, it in modules.items()})

    if translation.boundary.named:
        raise NotPlain(modules[min(entries)], "it looks a tensor up by name")
    modules = each("runs", lambda it: lower_runs(it, flow, repeated))
    modules = each("ops", lambda it: lower_members(lower_ops(it, flow, repeated), flow, translation.model, repeated))
    has_graphs = has_several_graphs(modules)
    modules = run("sessions", remove_sessions(modules, activity))
    modules = run("inlining", inline_builders(modules, activity))
    modules = each("pipelines", lower_pipelines)
    check_plain(modules, activity)
    needs_names = naming.needs_names(modules, activity)
    if has_graphs and (needs_names or any(symbol(it) == "summaries.merge_all" for it in all_nodes(modules))):
        raise NotPlain(modules[min(entries)], "it has several graphs, and looks things up in one of them")
    names = naming.work_out_names(modules, [modules[it] for it in entries], activity) if needs_names else naming.Names()
    filters = {inner for it in all_nodes(modules) if filtered_by_name(it) for inner in walk(it)}
    keeps_names = not filters.issuperset(naming.reads_names(modules, activity))
    modules = run("spellings", respell(modules, flow, keeps_scopes=not keeps_names))
    drivers = _drivers(modules, translation)
    modules = run("closures", pass_tensors(modules, activity, drivers))
    marked, rates = mark_state(modules, flow, names, keeps_names)
    modules = run("state", marked)
    modules = run("modules", make_modules(modules, activity, drivers, names.shared))
    modules = run("lists", write_lists(modules, names, flow))
    modules = each("updates", lambda it: lower_updates(it, activity, rates))
    modules = run("results", drop_idle_results(modules, flow))
    check_spelled(modules)
    check_items(stages := Stages(modules, activity, drivers))
    modules = run("captures", keep_captures(modules, stages))
    stages = Stages(modules, activity, drivers)
    steps = find_steps(stages)
    for entry in entries:
        check_restarts(stages, steps, set(entries) - {entry})
    modules = run("steps", change_each(write_steps(modules, stages, steps), _unmarked))
    modules = each("declarations", _without_lost_globals)
    has_stars = any(isinstance(it, ir.Imported) and it.name == "*" for it in all_nodes(modules))
    modules = each("tf1 imports", lambda it: imports.drop_tf1_imports(it, flow, has_stars))
    new_names = renaming.new_names(modules.values(), flow)
    modules = each("renaming", lambda it: renaming.rename(it, new_names))
    # A star import carries a module's own names into others.
    shared = {name for it in modules.values() if has_stars for _, name in assigned_in(it)}
    modules = each("imports", lambda it: write_lifted_imports(it, shared | identifiers(it)))
    for path, module in modules.items():
        if lost := unbound(module) - unbound(flow.modules[path]) - shared:
            raise NotPlain(module, f"it reads `{min(lost)}` in code that lifting leaves without it")
    return modules


def _drivers(modules: Modules, translation: Translation) -> set[ir.Origin | None]:
    """The code whose statements are divided among steps: what runs the model, has inputs, or builds it on `self`."""
    activity = translation.activity
    found: set[ir.Origin | None] = set(activity.drivers)
    for function in (it for it in all_nodes(modules) if isinstance(it, ir.Function)):
        is_building = function.name == "__init__" and any(
            activity.with_callees.get(it.origin, 0) & BUILDS for it in walk(function)
        )
        if is_building or any(symbol(it) == INPUT for it in walk(function.body)):
            found.add(function.origin)
    return found


def _unmarked(node: ir.Node) -> ir.Node:
    return node.value if isinstance(node, ir.State | ir.Built) else node


def _without_lost_globals(module: ir.Module) -> ir.Module:
    """`global loss` has nothing left to declare once `loss` is local to a step."""
    lost = unbound(module)

    def change(node: ir.Node) -> ir.Node:
        if not isinstance(node, ir.Function):
            return node
        names = [last_name(it) for it in walk(node.body)]
        idle = (it for it in those(ir.Simple, node.body.statements) if it.keyword == "global")
        gone = (
            it for it in idle if all(name in lost and names.count(name) == 1 for name in map(last_name, it.operands))
        )
        return substitute(node, dict.fromkeys(gone, ir.Block()))

    return rewrite(module, change) if lost else module
