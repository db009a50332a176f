"""Attributes and methods that TF1's tensors, shapes and data sets had, and TF2's lack."""

from dataclasses import replace

from migrate.native.analysis.model_code import ModelCode
from migrate.native.analysis.values import COMPUTED, TENSORS, Flow, Kind, one
from migrate.native.diagnostics import Diagnostics
from migrate.native.ir import nodes as ir
from migrate.native.ir.walking import call, in_place_of, map_children, walk

_OF_A_DATA_SET = {
    "make_one_shot_iterator": "data.one_shot_iterator",
    "make_initializable_iterator": "data.initializable_iterator",
}
_ENVIRONMENT = one(Kind.LIBRARY, "os.environ")
_GRAPH_STRUCTURE = frozenset(
    {"consumers", "outputs", "inputs", "control_inputs", "node_def", "get_attr", "value_index"}
)
_LISTING = "tensorflow.python.client.device_lib.list_local_devices"
_OF_OLD_DEVICES = ("memory_limit", "physical_device_desc", "incarnation", "locality")


def lower_members(module: ir.Module, flow: Flow, model: ModelCode, diagnostics: Diagnostics) -> ir.Module:
    targets = {target for node in walk(module) if isinstance(node, ir.Assign) for target in node.targets}

    def lower(node: ir.Node, is_owner: bool = False) -> ir.Node:
        if type(node) in (ir.Name, ir.Constant):
            return node
        changed = map_children(node, lambda child: lower(child, isinstance(node, ir.Attribute)))
        if (
            isinstance(changed, ir.Call)
            and isinstance(callee := changed.callee, ir.Attribute)
            and callee.name in _OF_A_DATA_SET
        ):
            is_own = Kind.INSTANCE in flow.kinds(callee.value)
            return changed if is_own else in_place_of(node, call(_OF_A_DATA_SET[callee.name], callee.value))
        if isinstance(changed, ir.Operation) and node.origin in model.nodes and _compares_tensors(flow, changed):
            same = call("nets.same", *changed.operands)
            return in_place_of(node, same if changed.operator == "==" else ir.Operation("not", (same,)))
        if isinstance(changed, ir.Subscript) and node.origin in model.nodes and flow.of(changed.value) == _ENVIRONMENT:
            return (
                changed
                if node in targets
                else in_place_of(node, call("nets.once", ir.Lambda((), replace(changed, origin=None))))
            )
        if not isinstance(node, ir.Attribute) or not isinstance(changed, ir.Attribute) or node in targets:
            return changed
        owners = flow.kinds(node.value)
        if node.name == "value" and Kind.SIZE in owners and Kind.INSTANCE not in owners:
            return changed.value
        if (
            node.name in ("output_types", "output_shapes")
            and owners & {*COMPUTED, Kind.OBJECT}
            and Kind.INSTANCE not in owners
        ):
            return in_place_of(node, call(f"data.{node.name}", changed.value))
        if node.name in _GRAPH_STRUCTURE and owners and owners <= {Kind.TENSOR, Kind.INPUT, Kind.VARIABLE, Kind.UPDATE}:
            diagnostics.obstacle("graph", node, f"`{node.name}`")
        if node.name in _OF_OLD_DEVICES and any(_LISTING in it for it in flow.symbols.values()):
            diagnostics.obstacle("no-translation", node, f"a device's `{node.name}`")
        if node.name == "op" and owners & TENSORS and not is_owner:
            return changed.value
        is_unknown = not owners and isinstance(node.value, ir.Name)  # a parameter of a function that nothing calls
        if node.name == "name" and (owners & {Kind.TENSOR, Kind.INPUT} or is_unknown) and node.origin in model.nodes:
            return in_place_of(node, call("nets.name_of", changed.value))
        return changed

    return map_children(module, lower)


def _compares_tensors(flow: Flow, node: ir.Operation) -> bool:
    """TF1 compared tensors by identity. With a string or None, TF2 gives the same answer."""
    is_plain = any(isinstance(it, ir.Constant) and not isinstance(it.value, int | float) for it in node.operands)
    return node.operator in ("==", "!=") and not is_plain and any(flow.kinds(it) & COMPUTED for it in node.operands)
