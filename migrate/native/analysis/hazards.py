"""Code that has a translation line by line, but would not give the same numbers as a whole."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from migrate.native.analysis.activity import BUILDS, HASHES, RUNS, Activity, code_of
from migrate.native.analysis.boundary import Boundary
from migrate.native.analysis.model_code import ModelCode
from migrate.native.analysis.values import TENSORS, TRAINING, Flow, Kind, Value, places
from migrate.native.catalog import python
from migrate.native.catalog import tensorflow as catalog
from migrate.native.diagnostics import Diagnostics
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.variables import bindings, reads
from migrate.native.ir.walking import (
    bound_arguments,
    evaluated,
    identifiers,
    is_none,
    method_name,
    receiver,
    text_of,
    walk,
)

_GRADIENTS = ("minimize", "compute_gradients", "gradients")
# They only show what they are given.
_PRINTING = re.compile(r"(.*\.)?(print|pprint|debug|info|warn|warning|error|write|log)|builtins\..*")
# What they keep is out of a snapshot's reach.
_CACHING = re.compile(r"(cache|cached|memoize)$")
# They could do nothing with a tensor of a graph, so one that seems to reach them comes from merging two calls.
_FOR_DATA = ("tqdm", "pandas.", "matplotlib.", "sklearn.", "cv2.", "PIL.", "skimage.", "imageio.")
_OF_A_POOL = ("submit", "apply_async", "map_async", "starmap", "imap", "imap_unordered", "Thread", "Process")
_MAPPING = ("map", "apply")  # Tables have these too.
_CODE = re.compile(r"\b(tf|slim)\.")


def report(activity: Activity, model: ModelCode, boundary: Boundary, diagnostics: Diagnostics) -> None:
    flow = activity.flow
    nodes = [node for module in flow.modules.values() for node in walk(module)]
    starts = _initial_values(flow, nodes, diagnostics)
    has_code_in_text = any(_CODE.match(text_of(node) or "") for node in nodes)
    if any(map(_reuses, nodes)):
        for update in (it for function in model.functions for it in _racing_updates(flow, flow.definitions[function])):
            diagnostics.obstacle("racing-update", update)
    for node in nodes:
        if node.origin in model.nodes and activity.itself.get(node.origin, 0) & HASHES:
            diagnostics.obstacle("tensor-identity", node)
        if isinstance(node, ir.Call):
            _check_libraries(activity, node, has_code_in_text, diagnostics)
            if boundary.runs > 1 and node.origin not in starts and _has_own_seed(flow, node):
                diagnostics.obstacle("seeded-op", node)
        elif isinstance(node, ir.With) and _takes_stale_gradients(activity, node):
            diagnostics.obstacle("stale-gradient", node)
        elif isinstance(node, ir.Class) and any(
            map(python.is_concurrent, (name for it in node.bases for name in places(flow.of(it.value), Kind.LIBRARY)))
        ):
            if any(it.origin in activity.drivers for it in node.body.statements):
                diagnostics.obstacle("threads", node)
        elif isinstance(node, ir.Function) and node.origin in model.functions and activity.of(node.body) & BUILDS:
            used = (
                name for it in node.decorators for inner in walk(it) for name in places(flow.of(inner), Kind.LIBRARY)
            )
            for name in filter(_CACHING.search, used):
                diagnostics.obstacle("other-library", node, name)
        elif isinstance(node, ir.Handler) and node.kind and "FailedPreconditionError" in show(node.kind):
            diagnostics.obstacle("uninitialized", node)
        elif isinstance(node, ir.Imported):
            for name in filter(python.rests_on_tf1, places(flow.of(node), Kind.LIBRARY)):
                diagnostics.obstacle("other-library", node, name)


def _reuses(node: ir.Node) -> bool:
    is_asked = isinstance(node, ir.Argument) and node.keyword == "reuse" and show(node.value) not in ("None", "False")
    return is_asked or method_name(node) == "reuse_variables"


def _racing_updates(flow: Flow, function: ir.Node) -> Iterator[ir.Call]:
    """As in spectral normalization. Whether a second use saw the first one's assignment was up to the session."""
    nodes = list(code_of(function))
    contexts = (it for it in nodes if isinstance(it, ir.Context) and method_name(it.manager) == "control_dependencies")
    waited_for = {it for context in contexts for it in walk(context)}
    assignments = (it for it in nodes if isinstance(it, ir.Call) and method_name(it) == "assign")
    for node in assignments if waited_for else ():
        owner = [receiver(node)] if Kind.VARIABLE in flow.kinds(receiver(node)) else []
        operands = chain(owner, (it.value for it in node.arguments))
        variable, value = next(operands, None), next(operands, None)
        if isinstance(variable, ir.Name) and isinstance(value, ir.Name) and flow.kinds(value) != {Kind.VARIABLE}:
            # The new value comes from the old one, and the model goes on with it.
            read = {it.id for it in reads(function) if it not in walk(node)}
            if {variable.id, value.id} <= read and variable.id in _sources(value.id, nodes):
                yield node


def _sources(name: str, nodes: list[ir.Node]) -> set[str]:
    """The variables from which a function computes one of its own."""
    uses: dict[str, set[str]] = defaultdict(set)
    for node in (it for it in nodes if isinstance(it, ir.Assign)):
        for _, target in bindings(node):
            uses[target] |= identifiers(node.value)
    found: set[str] = set()
    pending = [name]
    while pending:
        pending += (new := uses[pending.pop()] - found)
        found |= new
    return found


def _initial_values(flow: Flow, nodes: list[ir.Node], diagnostics: Diagnostics) -> set[ir.Origin | None]:
    """The expressions that give variables their first values."""
    found: set[ir.Origin | None] = set()
    for node in nodes:
        if isinstance(node, ir.Call) and "variable" in flow.roles.get(node.origin, ()):
            for argument in node.arguments:
                found |= {at for it in walk(argument) for at in places(flow.of(it), Kind.TENSOR)}
                has_any_shape = argument.keyword == "validate_shape" and show(argument.value) != "True"
                if has_any_shape and any(Kind.INPUT in flow.kinds(it.value) for it in node.arguments):
                    diagnostics.obstacle("fed-initial-value", node)
    return found


def _check_libraries(activity: Activity, node: ir.Call, has_code_in_text: bool, diagnostics: Diagnostics) -> None:
    flow = activity.flow
    given = [flow.kinds(argument.value) for argument in node.arguments]
    for name in flow.applied(node, Kind.LIBRARY):
        spelled = name or method_name(node) or show(node.callee)
        is_mapping = spelled in _MAPPING and activity.with_callees.get(node.origin, 0) & RUNS and _has_threads(flow)
        if python.is_concurrent(name) or spelled in _OF_A_POOL or is_mapping:
            if activity.with_callees.get(node.origin, 0) & (RUNS | BUILDS):
                diagnostics.obstacle("threads", node)
        elif (name in ("builtins.eval", "builtins.exec") and (has_code_in_text or name.endswith("exec"))) or (
            name in python.LOADERS and name.startswith("runpy") and Kind.MODULE not in flow.kinds(node)
        ):
            diagnostics.obstacle("dynamic-code", node)
        elif (
            python.is_pure(name)
            or python.is_pure_method(spelled)
            or _PRINTING.fullmatch(spelled)
            or name.startswith(_FOR_DATA)
            or _is_undefined(flow, node.callee)
        ):
            continue
        elif (
            not flow.edges.get(node.origin)
            and not flow.roles.get(node.origin)
            and not activity.itself.get(node.origin, 0) & RUNS
            and any(kinds and kinds <= {*TENSORS, Kind.SESSION, Kind.UPDATE} for kinds in given)
        ):
            diagnostics.obstacle("other-library", node, spelled)


def _has_threads(flow: Flow) -> bool:
    applied = (values for key, values in flow.cells.items() if key[0] == "applied")  # type: ignore[index]
    return any(python.is_concurrent(name) for values in applied for name in places(values, Kind.LIBRARY))


def _is_undefined(flow: Flow, node: ir.Node) -> bool:
    """Whether it is a name that nothing binds, so that the call raised on TF1 too."""
    stars = (it for module in flow.modules.values() for it in walk(module) if getattr(it, "name", "") == "*")
    return isinstance(node, ir.Name) and not node.scope and all(flow.kinds(it) == {Kind.MODULE} for it in stars)


def _has_own_seed(flow: Flow, node: ir.Call) -> bool:
    """An initializer's seed is harmless: it serves one draw."""
    for name in flow.applied(node, Kind.CATALOG):
        entry = catalog.look_up(name)
        if entry and entry.kind in ("tensor", "tensors", "object") and "initializer" not in name:
            seed = (bound_arguments(node, entry.old_parameters or map(str, range(99))) or {}).get("seed")
            if seed and not is_none(seed.value) and flow.of(seed.value):
                return True
    return False


def _takes_stale_gradients(activity: Activity, node: ir.With) -> bool:
    flow = activity.flow
    waits = (
        it
        for context in node.contexts
        if method_name(context.manager) == "control_dependencies"
        for it in walk(context)
    )
    if not any(Value(Kind.UPDATE, TRAINING) in flow.of(it) for it in waits):
        return False
    inside = list(evaluated(node.body))
    called = activity.reached(edge.function for it in inside for edge in flow.edges.get(it.origin, ()))
    inside += [it for function in called for it in code_of(flow.definitions[function])]
    return any(method_name(it) in _GRADIENTS for it in inside)
