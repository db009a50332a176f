"""Gives each name and call of a Keras program its Keras 3 form. New names are left as symbols."""

import re
from dataclasses import replace
from typing import Any

from migrate.native.diagnostics import Diagnostics
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.variables import bindings
from migrate.native.ir.walking import call, children, in_place_of, last_name, map_children, method_name, text_of, walk
from migrate.native.keras3 import catalog
from migrate.native.keras3.arguments import changed, changed_for_op, with_arguments
from migrate.native.keras3.hazards import lists_its_state
from migrate.native.keras3.source import Source, keyword

GONE = ir.Simple("pass")
"""It holds the place of a statement of set-up, whose comments stay, until the imports are written."""
_OF_EVERY_LAYER = ("!seed", "!batch_input_shape", "!batch_size", "!dynamic", "!input_length")


class Lowering:
    def __init__(self, source: Source, diagnostics: Diagnostics) -> None:
        self._source, self._diagnostics = source, diagnostics
        assigned = [(it, source.called(it.value)) for it in source.all(ir.Assign)]
        self._graphs = {key for it, name in assigned if name == "tf.get_default_graph" for key in bindings(it)}
        self._optimizers = {"optimizer", *(last_name(it.targets[0]) for it, name in assigned if "optimizers." in name)}

    def lower(self, node: ir.Node) -> Any:
        source = self._source
        if isinstance(node, ir.Statement) and (statement := self._statement(node)):
            return statement
        if isinstance(node, ir.Name | ir.Attribute) and (name := source.name(node)) and catalog.is_old(name):
            return self._named(node, name)
        if isinstance(node, ir.Name) and (node.scope, node.id) in self._graphs:
            self._diagnostics.obstacle("graph", node, f"`{node.id}`")
        if isinstance(node, ir.Call):
            return self._call(node)
        if text_of(node) == "hard_sigmoid":
            if "activation" not in show(source.parents[source.parents[node]]).lower():
                self._diagnostics.obstacle("no-translation", node, "the name `hard_sigmoid` in this place")
            return ir.Symbol("keras3_layers.hard_sigmoid", origin=node.origin)
        if isinstance(node, ir.Function) and any(source.name(it).endswith(".batch_values") for it in node.decorators):
            node = replace(node, decorators=node.decorators[:-1])
        if isinstance(node, ir.Class):
            bases = tuple(it for it in node.bases if source.name(it.value) != "tf1_keras_layers.OldLayer")
            node = node if bases == node.bases else replace(node, bases=bases)
        new = map_children(node, self.lower)
        return self._attribute(new) if isinstance(new, ir.Attribute) else new

    def _statement(self, node: ir.Statement) -> ir.Node | None:
        source = self._source
        value = node.operands[0] if isinstance(node, ir.Simple) and not node.keyword else None
        if isinstance(node, ir.Simple) and node.keyword == "global":
            return node
        is_switch = isinstance(node, ir.Assign) and "TF_USE_LEGACY_KERAS" in map(text_of, walk(node.targets[0]))
        if is_switch or source.kind(value) == "set-up":
            return GONE
        if isinstance(node, ir.Assign) and (self._graphs.intersection(bindings(node)) or lists_its_state(source, node)):
            return ir.Block()
        if value and method_name(value) == "_make_predict_function":
            return ir.Block()
        managers = [show(it.manager) for it in getattr(node, "contexts", ())]
        if isinstance(node, ir.With) and any(managers == [f"{name}.as_default()"] for _, name in self._graphs):
            return map_children(node.body, self.lower)
        return self._with_input(node, value) if isinstance(value, ir.Call) and method_name(value) == "add" else None

    def _with_input(self, node: ir.Statement, added: ir.Call) -> ir.Node | None:
        """`model.add(layer)` right after `model = Sequential()` gets an `Input` in the place of `input_shape`."""
        model, block = show(children(added.callee)[0]), children(self._source.parents[node])
        made = next((it for it in reversed(block[: block.index(node)]) if model in show(it)), None)
        if not isinstance(made, ir.Assign) or not self._source.called(made.value).endswith(".Sequential"):
            return None
        is_empty = show(made.targets[0]) == model and all(it.keyword == "name" for it in children(made.value)[1:])  # type: ignore[attr-defined]
        if not is_empty or len(parts := self._input_and_layer(added.arguments[0].value)) == 1:
            return None
        layer = with_arguments(added, [replace(added.arguments[0], value=parts[1])])
        return ir.Block((ir.Simple("", (call(added.callee, parts[0]),)), replace(node, operands=(layer,))))  # type: ignore[call-arg]

    def _input_and_layer(self, node: ir.Expression) -> list[ir.Expression]:
        if isinstance(node, ir.Call) and not self._source.called(node).endswith(".InputLayer"):
            is_table = self._source.called(node).endswith(".Embedding")
            for name in ("batch_input_shape", "input_shape", "input_length" if is_table else "input_dim"):
                if (given := keyword(node, name)) and not keyword(node, "dtype") and self._source.kind(node) == "layer":
                    size = self.lower(given.value)
                    shape = size if name.endswith("shape") else ir.Sequence("tuple", (size,))
                    first = call("keras.Input", **{"batch_shape" if name.startswith("batch") else "shape": shape})
                    return [first, self._call(node, without=given)]
        return [self.lower(node)]

    def _named(self, node: ir.Expression, name: str) -> ir.Node:
        source, above = self._source, self._source.parents[node]
        row, new = source.row(node), source.new_name(name)
        if isinstance(node, ir.Attribute) and not row and (inner := source.row(node.value)) and inner.kind == "base":
            return map_children(node, self.lower)
        if isinstance(above, ir.Assign) and node in above.targets:
            return node
        if not row or not new or ("__version__" in new and "print" not in show(source.parents[above])):
            self._diagnostics.obstacle("no-translation", node, re.sub(r"^tf1_keras\w*", "keras", name))
            return node
        user = source.parents.get(above)
        if isinstance(user, ir.Call) and last_name(user.callee) == "isinstance":
            new = f"keras.{name.rpartition('.')[2]}" if row.kind == "model" else new
        elif isinstance(user, ir.Class) and row.kind != "base":
            self._diagnostics.obstacle("keras-subclass", node, name.rpartition(".")[2])
        elif node not in source.aliases and getattr(above, "callee", None) is not node:
            if row.kind == "module":
                self._diagnostics.obstacle("namespace", node, name)
            elif row.kind != "op" and any(it[0] not in "(!" for it in row.changes):
                self._diagnostics.obstacle("parameter", node, name)
        return self._spelled(node, new)

    def _spelled(self, node: ir.Expression, new: str) -> ir.Expression:
        """The node itself where the new import of its first name gives it that meaning."""
        first = next(it for it in walk(node) if isinstance(it, ir.Name))
        rest = show(node).removeprefix(first.id)
        start = self._source.new_name(self._source.name(first))
        is_starred = not first.scope and not rest and start != self._source.name(first)
        return node if f"{start}{rest}" == new and not is_starred else ir.Symbol(new, origin=node.origin)

    def _attribute(self, node: ir.Attribute) -> ir.Node:
        holder = show(node.value)
        if node.name == "lr" and last_name(node.value) in self._optimizers:
            return replace(node, name="learning_rate")
        if node.name == "value" and isinstance(node.value, ir.Subscript) and "shape" in holder:
            return node.value
        if node.name in ("input_shape", "output_shape") and "layer" in holder.lower():
            return in_place_of(node, ir.Attribute(ir.Attribute(node.value, node.name.removesuffix("_shape")), "shape"))
        return node

    def _call(self, old: ir.Call, without: ir.Argument | None = None) -> Any:
        source, name = self._source, self._source.called(old)
        if name in ("tf1_keras_attributes.editable", "tf1_keras_optimizers.get"):
            shapes = ("input_shape", "output_shape") * bool(re.search(r"(?i)layer|model", show(old)))
            if last_name(source.parents[old]) not in ("", "name", "trainable", "layers", *shapes):
                self._diagnostics.obstacle("keras-attribute", old, f"`{last_name(source.parents[old])}`")
            return self.lower(old.arguments[0].value)
        moved = catalog.rows(source.standalone).get(text_of(old.arguments[-1].value) or "") if old.arguments else None
        if name == "tf1_missing.moved" and moved and moved.kind == "plain" and not moved.changes:
            return ir.Symbol(moved.new)
        layers = old.arguments[0].value if name.endswith(".Sequential") and old.arguments else None
        if isinstance(layers, ir.Sequence) and layers.items:
            items = (*self._input_and_layer(layers.items[0]), *map(self.lower, layers.items[1:]))
            listed = replace(old.arguments[0], value=replace(layers, items=items))
            return replace(old, callee=self.lower(old.callee), arguments=(listed, *old.arguments[1:]))
        node = map_children(with_arguments(old, (it for it in old.arguments if it is not without)), self.lower)
        method = None if name else catalog.rows(source.standalone).get(f"*.{method_name(old)}")
        if row := source.row(old.callee):
            new = self._of_keras(old, node, row)
        elif method_name(old) == "predict" and show(children(old.callee)[0]) in source.stock_models:
            new = changed(node, ["verbose=0"])
        else:
            new = self._method(node, method) if method else node
        if new is None:
            self._diagnostics.obstacle("parameter", old, name.rpartition(".")[2] or f"`{method_name(old)}`")
        return new or node

    def _method(self, node: ir.Call, row: catalog.Row) -> ir.Call | None:
        method, renamed, changes = method_name(node), row.new[2:], row.changes
        if method == "add_weight" and node.arguments and getattr(node.arguments[0].value, "kind", "") == "tuple":
            node = with_arguments(node, [replace(node.arguments[0], keyword="shape"), *node.arguments[1:]])
            changes = ("()",)
        if method == "compile" and self._source.stock_models and (metrics := keyword(node, "metrics")):
            short = replace(metrics, value=ir.Sequence("list", (ir.Constant("acc"),)))
            node = with_arguments(node, (short if it is metrics else it for it in node.arguments))
        new = changed(node, changes)
        return new and (new if renamed == method else replace(new, callee=replace(new.callee, name=renamed)))  # type: ignore[call-arg]

    def _of_keras(self, old: ir.Call, node: ir.Call, row: catalog.Row) -> ir.Expression | None:
        source, short, values = self._source, row.new.rpartition(".")[2], [it.value for it in node.arguments]
        if row.op:
            return changed_for_op(node, row.op) if not keyword(node, "seed") else None
        if row.new.startswith("tf.keras.backend.") and (plainer := self._of_backend(old, node, short, values)):
            return plainer
        changes = [*row.changes, *["!seed"] * (row.kind != "plain")]
        if row.kind == "layer":
            node = with_arguments(node, (self._of_layer(it, short) for it in node.arguments))
            changes += [*_OF_EVERY_LAYER * (not short.startswith("Input")), *["!weights"] * (short != "Embedding")]
        elif "optimizers." in row.new:
            if keyword(node, "decay") and source.called(old).startswith("keras."):
                node = replace(node, callee=ir.Symbol(f"keras3_optimizers.{short}"))
                changes.append("ahead=False")
            changes += ["!clipvalue"] if keyword(node, "clipnorm") else []
        new = changed(node, changes)
        if new and row.kind == "random" and source.kind(source.parents.get(source.parents[old])) != "layer":
            return call("keras3_layers.get_initializer", new)
        if new and short == "to_categorical":  # It gives float64 now.
            return call(ir.Attribute(new, "astype"), ir.Constant("float32"))
        return new

    def _of_layer(self, argument: ir.Argument, layer: str) -> ir.Argument:
        name, value = argument.keyword, argument.value
        if name == "input_length" and layer == "Embedding":
            return ir.Argument(ir.Sequence("tuple", (value,)), "input_shape")
        if name == "output_shape" and isinstance(value, ir.Sequence) and value.kind == "list":
            return replace(argument, value=ir.Sequence("tuple", value.items))
        if name == "activity_regularizer" and self._source.standalone:
            return replace(argument, value=call("keras3_layers.Summed", value))
        return argument

    def _of_backend(self, old: ir.Call, node: ir.Call, name: str, values: list[ir.Expression]) -> ir.Expression | None:
        """The functions under `tf.keras.backend` take TensorFlow's tensors, and some fail on those of Keras 3."""
        source = self._source
        if name in ("get_value", "eval"):
            return call(ir.Attribute(values[0], "numpy"))
        if name == "set_value":
            return call(ir.Attribute(values[0], "assign"), values[-1])
        takes_weight = values and (
            show(values[0])[:5] == "self." or getattr(source.owner(old), "name", "") == "__call__"
        )
        if name in ("ndim", "dtype") or (name in ("mean", "var", "std") and takes_weight):
            return replace(node, callee=ir.Symbol(f"keras.ops.{name}"))
        layer = source.own_class(old) if name == "variable" else None
        if layer and any(isinstance(it, ir.Assign) and lists_its_state(source, it) for it in walk(layer)):
            return changed(replace(node, callee=ir.Symbol("keras.Variable")), ["(value/dtype,name)", "dtype='float32'"])
        return None
