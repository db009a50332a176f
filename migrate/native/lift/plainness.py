"""Rules out programs that do something which no pass of lifting would notice, and which it would get wrong."""

from collections.abc import Iterator
from itertools import dropwhile

from migrate.native.analysis.activity import BUILDS, RUNS, Activity
from migrate.native.analysis.values import COMPUTED, TENSORS, Kind, kinds_of
from migrate.native.catalog import python
from migrate.native.ir import nodes as ir
from migrate.native.ir.walking import holds, is_none, last_name, method_name, receiver, walk
from migrate.native.lift.syntax import Modules, NotPlain, all_nodes, symbol

_REFLECTION = {*python.LOADERS, *python.DYNAMIC_NAMES, "builtins.setattr", "builtins.getattr"}
_NOT_OF_A_TENSOR = frozenset({"initializer", "op", "load", "initialized_value", "initial_value", "device"})
_SELECTING = ("tf.boolean_mask", "tf.dynamic_partition", "tf.gather_nd")
_MEMBERS = {
    Kind.OBJECT: "zero_state state_size output_size minimize compute_gradients apply_gradients get_next read",
    Kind.SERVICE: "save restore add_summary add_graph flush close request_stop should_stop join read readlines write",
}


def check_plain(modules: Modules, activity: Activity) -> None:
    for node in all_nodes(modules):
        for reason in _reasons(node, activity):
            raise NotPlain(node, reason)
    # TF1's losses gave 0 for no examples, where a mean gives NaN.
    losses = [it for it in all_nodes(modules) if symbol(it).startswith("losses.")]
    if losses and any(symbol(it) in _SELECTING for it in all_nodes(modules)):
        raise NotPlain(losses[0], "it may take a loss over no examples")


def _imports_all_late(block: ir.Block) -> bool:
    later = dropwhile(lambda it: not isinstance(it, ir.Assign) or not holds(it, ir.Symbol), block.statements)
    return any(isinstance(it, ir.Import) and it.names[0].name == "*" for it in later)


def _reasons(node: ir.Node, activity: Activity) -> Iterator[str]:
    flow = activity.flow
    if isinstance(node, ir.Attribute) and node.origin:
        owners = flow.kinds(node.value)
        is_odd = any(kind in owners and node.name not in names.split() for kind, names in _MEMBERS.items())
        if is_odd or node.name == "__dict__" or (owners & TENSORS and node.name in _NOT_OF_A_TENSOR):
            yield f"it uses `{node.name}`, which has no lifted form"
        if node.name == "name" and owners & {*COMPUTED, Kind.UPDATE, Kind.SCOPE}:
            yield "it reads the name of a tensor or a scope"
    elif isinstance(node, ir.Operation) and node.operator in ("==", "!=", "in", "not in"):
        if any(flow.kinds(it) & TENSORS for it in node.operands):
            yield "it compares variables"
    elif isinstance(node, ir.Assign) and node.operator and Kind.VARIABLE in flow.kinds(node.targets[0]):
        yield f"it applies `{node.operator}=` to a variable"
    elif isinstance(node, ir.Try) and activity.of(node.body) & RUNS:
        # A step refuses a feed of the wrong shape with a TypeError.
        if any(last_name(it) == "ValueError" for handler in node.handlers for it in walk(handler)):
            yield "it may catch the error of a feed that does not fit"
    elif isinstance(node, ir.Block) and _imports_all_late(node):
        yield "it may hide what its model has read behind a later star import"
    elif isinstance(node, ir.Parameter) and flow.kinds(node.default) & TENSORS:
        yield "it has a tensor for the default of a parameter"
    elif isinstance(node, ir.Function) and activity.of(node.body) & BUILDS:
        if any(last_name(it) != "staticmethod" for it in node.decorators):
            yield "its model code is decorated"
    elif isinstance(node, ir.Call):
        libraries = set(flow.applied(node, Kind.LIBRARY))
        if libraries & _REFLECTION:
            yield "it sets attributes or loads modules by name"
        operands = (flow.leaves(flow.of(it)) for it in (receiver(node), *(it.value for it in node.arguments)))
        compares = method_name(node) in ("remove", "index", "count") or "builtins.set" in libraries
        if compares and any(Kind.VARIABLE in kinds_of(it) for it in operands):
            yield "it compares variables"
        is_foreign = any(not it.startswith(("builtins.", "operator.")) for it in libraries)
        if is_foreign and any(Kind.VARIABLE in kinds_of(flow.leaves(flow.of(it.value))) for it in node.arguments):
            yield "it hands a variable to another library"
        # Eager ops with one seed share a stream. An initializer's support code sees to that.
        is_seeded = any(it.keyword == "seed" and not is_none(it.value) for it in node.arguments)
        if is_seeded and flow.roles.get(node.origin) and not symbol(node).startswith(("initializers.", "nets.set_")):
            yield "it gives an op a seed of its own"
        if "input" in flow.roles.get(node.origin, ()) and not symbol(node):
            yield "it makes placeholders through another name"
