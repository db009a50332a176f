"""The runs of a group of programs, and the tensors that they feed or look up by name."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from migrate.native.analysis.activity import run_receiver
from migrate.native.analysis.values import TENSORS, Flow, Kind, Values, kinds_of
from migrate.native.diagnostics import Diagnostics
from migrate.native.ir import nodes as ir
from migrate.native.ir.walking import bound_arguments, is_none, method_name, text_of, walk

_NAME = re.compile(r"(?:[\w.-]+/)*([\w.-]+)(:\d+)?")
_FETCHABLE = frozenset({*TENSORS, Kind.UPDATE, Kind.OBJECT, Kind.SERVICE, Kind.TEXT})


class RunParts(NamedTuple):
    session: ir.Expression | None
    fetches: ir.Expression
    feeds: ir.Expression | None
    has_options: bool = False


@dataclass(frozen=True)
class Boundary:
    replaceable: frozenset[ir.Origin]
    """Expressions whose tensors are fed, though they are no placeholders."""
    named: frozenset[ir.Origin]
    """Calls whose tensors are looked up by their `name=`."""
    runs: int


def parts_of_run(flow: Flow, node: ir.Call) -> RunParts | None:
    """None if it is no run, or spreads its arguments."""
    receiver = run_receiver(flow, node)
    names = (
        ("fetches", "feed_dict", "options", "run_metadata") if receiver is Kind.SESSION else ("feed_dict", "session")
    )
    if not receiver or not isinstance(node.callee, ir.Attribute) or (bound := bound_arguments(node, names)) is None:
        return None
    given = {name: argument.value for name, argument in bound.items() if not is_none(argument.value)}
    if receiver is Kind.TENSOR:
        return RunParts(given.get("session"), node.callee.value, given.get("feed_dict"))
    has_options = "run_metadata" in given
    return (
        RunParts(node.callee.value, given["fetches"], given.get("feed_dict"), has_options)
        if "fetches" in given
        else None
    )


def analyse(flow: Flow, diagnostics: Diagnostics) -> Boundary:
    calls = [node for module in flow.modules.values() for node in walk(module) if isinstance(node, ir.Call)]
    by_name: dict[str | None, list[ir.Call]] = {}
    for node in calls:
        for argument in node.arguments if flow.roles.get(node.origin) else ():
            by_name.setdefault(text_of(argument.value) if argument.keyword == "name" else None, []).append(node)

    def makers(lookup: ir.Node) -> Iterator[ir.Call]:
        spelled = _NAME.fullmatch(text_of(lookup) or "")
        found = by_name.get(spelled[1], []) if spelled else []
        if not found and getattr(lookup, "name", "") != "name":
            diagnostics.obstacle("by-name", lookup, text_of(lookup) or "computed")
        yield from found

    lookups = {
        it.origin: it.arguments[0].value
        for it in calls
        if (method_name(it) or "").endswith("_by_name")
        and Kind.GRAPH in flow.kinds(getattr(it.callee, "value", None))
        and it.arguments
    }
    named = {maker for lookup in lookups.values() for maker in makers(lookup)}
    fed: set[ir.Origin] = set()
    runs = 0
    for node in calls:
        run = parts_of_run(flow, node)
        runs += bool((run and Kind.UPDATE not in flow.kinds(run.fetches)) or (run and run.feeds))
        feeds = (
            run.feeds
            if run
            else next(
                (it.value for it in node.arguments if it.keyword == "feed_dict" and flow.roles.get(node.origin)), None
            )
        )
        keys = flow.leaves(flow.keys(flow.of(feeds)))
        if any(it.kind in (Kind.TENSOR, Kind.TENSORS) and it.at is None for it in keys):
            diagnostics.obstacle("fed-value", node)
        for at in (it.at for it in keys if it.kind in (Kind.TENSOR, Kind.TENSORS) and it.at):
            fed |= {it.origin for it in makers(lookups[at]) if it.origin} if at in lookups else {at}
        for key in _names(flow, (entry.key for entry in getattr(feeds, "entries", ())), keys, node):
            fed.update(it.origin for it in makers(key) if it.origin)
        if run:
            fetched = flow.leaves(flow.of(run.fetches))
            named.update(
                maker
                for text in _names(flow, getattr(run.fetches, "items", [run.fetches]), fetched, node)
                for maker in makers(text)
            )
            if not kinds_of(fetched) & _FETCHABLE and Kind.DATA in kinds_of(fetched):
                diagnostics.obstacle("unknown-fetch", node)
    inputs = {it.origin for it in calls if flow.roles.get(it.origin, set()) & {"input", "variable"}}
    return Boundary(
        frozenset(fed - inputs), frozenset(it.origin for it in named if it.origin and it.origin not in inputs), runs
    )


def _names(flow: Flow, listed: Iterable[ir.Node | None], leaves: Values, run: ir.Call) -> list[ir.Node]:
    """The fetches or keys that are strings. Where those are not written out in the run, that is the run itself."""
    texts = [it for it in listed if it and flow.kinds(it) == {Kind.TEXT}]
    return texts or [run] * (Kind.TEXT in kinds_of(leaves) and kinds_of(leaves) <= {Kind.TEXT, Kind.DATA})
