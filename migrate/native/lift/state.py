"""Marks each expression that makes state, and spells it as TF2 does."""

import re
from collections import Counter, defaultdict

from migrate.native.analysis.values import TENSORS, Flow, Kind, places
from migrate.native.ir import nodes as ir
from migrate.native.ir.variables import Variable
from migrate.native.ir.walking import children, last_name, method_name, text_of, walk
from migrate.native.lift import layers, optimizers, syntax, variables
from migrate.native.lift.naming import Names
from migrate.native.lift.syntax import INPUT, Modules, NotPlain, symbol, those

_NOT_FLOAT32 = ("float64", "double", "float16", "half", "complex64", "complex128")
_SPARSE = re.compile("gather|embedding_lookup|nce_loss|sampled_softmax_loss|sparse_segment")
Rates = dict[ir.Origin | None, ir.Expression]
"""The learning rate of each optimizer whose rate is a tensor."""


def mark_state(modules: Modules, flow: Flow, names: Names, keeps_names: bool) -> tuple[Modules, Rates]:
    """With `keeps_names`, each variable's `name` is to be all that it was."""
    program, rates = _Program(syntax.all_nodes(modules), flow), Rates()
    full_names = {it.calls[-1]: it.name for it in names.made if keeps_names}
    if keeps_names and (len(full_names) < len(names.made) or any(it.member for it in names.made)):
        raise NotPlain(ir.Block(), "it reads the names of variables that layers or helpers make")

    def change(node: ir.Node) -> ir.Node:
        if not isinstance(node, ir.Call):
            return node
        name = symbol(node)
        if name.startswith(("keras.", *layers.LAYERS)) and not program.is_float32:
            raise NotPlain(node, "its layers may get another dtype than float32")
        if name in variables.GLOBAL_STEPS and sum(program.calls[it] for it in variables.GLOBAL_STEPS) > 1:
            raise NotPlain(node, "it asks for the global step in several places")
        if name in variables.MAKERS:
            return ir.State(variables.variable(node, flow, full_names.get(node.origin)), origin=node.origin)
        if name in layers.LAYERS:
            return layers.weighted_layer(node, flow, program.is_a(int, layers.size_of(node)), program.is_seeded)
        if name in layers.CELLS:
            return ir.State(layers.cell(node), origin=node.origin)
        return ir.State(_optimizer(node, program, rates), origin=node.origin) if name in optimizers.OPTIMIZERS else node

    return syntax.change_each(modules, change), rates


def _optimizer(node: ir.Call, program: "_Program", rates: Rates) -> ir.Call:
    rate = optimizers.settings_of(node).get("learning_rate")
    if rate and program.flow.kinds(rate) & TENSORS:
        if program.has_other_dtypes:
            raise NotPlain(node, "its learning rate may have another dtype than float32")
        rates[node.origin], rate = rate, None
    elif rate and not program.is_a(float, rate):
        rate = optimizers.as_float(rate)
    # Keras ties an optimizer to one set of variables. Its slots also differ from TF1's, for sparse gradients, for a
    # rate that changes, and in a checkpoint.
    calls = program.calls
    is_shared = calls["minimize"] + calls["apply_gradients"] > sum(calls[it] for it in optimizers.OPTIMIZERS)
    slots_matter = node.origin in rates or "Saver" in program.words or any(map(_SPARSE.search, program.words))
    return optimizers.optimizer(node, rate, is_shared or (slots_matter and "GradientDescent" not in symbol(node)))


class _Program:
    """What the choice of a spelling depends on."""

    def __init__(self, nodes: list[ir.Node], flow: Flow) -> None:
        self.flow, self.words = flow, {last_name(it).rpartition(".")[2] for it in nodes}
        self.calls = Counter(symbol(it) or method_name(it) for it in nodes)
        libraries = {name for it in those(ir.Name, nodes) for name in places(flow.of(it), Kind.LIBRARY)}
        self.is_seeded = bool(self.words & {"set_seed", "seed"}) or "random" in libraries
        given = (inner for it in nodes if symbol(it) for inner in walk(it))
        self.has_other_dtypes = any((text_of(it) or last_name(it).rpartition(".")[2]) in _NOT_FLOAT32 for it in given)
        # Keras computes in float32, where TF1 followed the input. Arrays that no placeholder takes are often float64.
        has_arrays = self.calls["get_next"] or not self.calls[INPUT]
        is_converted = bool(self.words & {"read_data_sets", "astype", "decode_csv"})
        self.is_float32 = not self.has_other_dtypes and (is_converted or not has_arrays)
        self._values: dict[Variable, list[ir.Node | None]] = defaultdict(list)
        for node, name in ((it, name) for it in nodes for name in those(ir.Name, syntax.stored_by(it))):
            self._values[name.scope, name.id].append(syntax.value_of(node) if name in children(node) else None)

    def is_a(self, kind: type, node: ir.Node | None, depth: int = 5) -> bool:
        """Whether it is sure to be one of Python's own integers or floats, which are all that Keras takes."""
        if isinstance(node, ir.Name) and depth:
            return all(self.is_a(kind, it, depth - 1) for it in self._values[node.scope, node.id] or [None])
        if isinstance(node, ir.Operation) and node.operator in ("+", "-", "*", "//"):
            return all(self.is_a(kind, it, depth) for it in node.operands)
        callee = syntax.callee_name(node)
        return type(syntax.literal(node)) is kind or callee == kind.__name__ or (callee == "len" and kind is int)
