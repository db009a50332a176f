"""Finds the programs for which Keras's own `Model` and `Sequential` give the old numbers."""

from collections.abc import Collection

from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.variables import reads
from migrate.native.ir.walking import bound_arguments, children, last_name, text_of
from migrate.native.keras3.source import Source

_PARAMETERS = {"add": "layer", "get_weights": "", "set_weights": "weights", "compile": "optimizer loss metrics"}
_PARAMETERS |= {"fit": "x y batch_size epochs verbose shuffle", "evaluate": "x y batch_size verbose"}
_PARAMETERS |= {"predict": "x batch_size", "predict_classes": "model x batch_size"}
_DISTANCES = ("mse", "mae", "mean_squared_error", "mean_absolute_error")
_CLASSES = ("categorical_crossentropy", "sparse_categorical_crossentropy")


def stock_models(sources: Collection[Source]) -> set[str]:
    """The variables that hold the models, or nothing if a use of any of them needs the habits of Keras 2."""
    source, *others = sorted(sources, key=lambda it: "model" not in map(it.kind, it.nodes))
    made = [(it, source.parents[it]) for it in source.nodes if source.kind(it) == "model"]
    names = {last_name(children(above)[0]) for _, above in made}
    is_plain = all(isinstance(up, ir.Assign) and isinstance(up.targets[0], ir.Name) for _, up in made)
    is_plain &= not any(source.called(it).endswith("Model") and "[" in show(it) for it, _ in made)
    is_plain &= not any("model" in map(it.kind, it.nodes) for it in others)
    elsewhere = (node for it in others for node in it.nodes if not isinstance(node, ir.Name) or not node.scope)
    is_plain &= names.isdisjoint(it.name if isinstance(it, ir.Imported) else last_name(it) for it in elsewhere)
    is_plain &= {"Embedding", "Masking", "trainable", "load_model"}.isdisjoint(map(last_name, source.nodes))
    histories = (source.parents[it] for it in source.all(ir.Attribute) if it.name == "history")
    uses = (source.parents[source.parents[it]] for it in reads(source.module) if it.id in names)
    is_plain = is_plain and all(isinstance(it, ir.Subscript) for it in histories)
    return names if is_plain and all(isinstance(it, ir.Call) and _is_plain(source, it) for it in uses) else set()


def _is_plain(source: Source, node: ir.Call) -> bool:
    method = last_name(node.callee)
    parameters = _PARAMETERS.get(method, "?")
    given = {name: it.value for name, it in (bound_arguments(node, parameters.split()) or {}).items()}
    if parameters == "?" or len(given) != len(node.arguments) or given.keys() - set(parameters.split()):
        return False
    if method == "add" and source.kind(given.get("layer")) != "layer":
        return False
    if method == "compile":
        optimizer, loss, metrics = given.get("optimizer", node), text_of(given.get("loss")), given.get("metrics")
        row = source.row(getattr(optimizer, "callee", None))
        is_stock = row and row.new.startswith("keras.") and "decay" not in show(optimizer)
        is_stock = is_stock or text_of(optimizer) in ("sgd", "adam")[: 2 - source.standalone]
        is_accuracy = metrics and node.arguments[-1].keyword and show(metrics) in ("['accuracy']", "['acc']")
        is_same = (loss in _DISTANCES and not metrics) or (loss in _CLASSES and not source.standalone)
        return bool(is_stock and is_same and (is_accuracy or not metrics))
    lists = {show(it.targets[0]) for it in source.all(ir.Assign) if show(it.value)[0] in "[{"}
    data = (show(given[it]) for it in ("x", "y") if it in given)
    is_ordered = method != "fit" or show(given.get("shuffle", node)) == "False"
    return is_ordered and not any(it[0] in "[{" or it.partition("[")[0] in lists for it in data)
