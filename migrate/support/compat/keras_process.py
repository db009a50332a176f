"""Habits of Keras 2.2 that hold for a whole process. Each function may be called more than once."""

import importlib.util
import re
import sys
import threading
import types
from typing import Any, Iterable

import numpy as np


def share_session() -> None:
    """All threads use one session. Keras now gives each its own, in which the weights have no values."""
    from tensorflow.python.framework.ops import has_default_graph

    backend = _backend()
    if isinstance(backend._SESSION, types.SimpleNamespace):
        return
    shared = backend._SESSION = types.SimpleNamespace(session=getattr(backend._SESSION, "session", None))
    new_session, own_graph = backend._get_session, backend.get_graph
    set_values, lock = backend.batch_set_value, threading.RLock()

    def get_session(op_input_list: Any = ()) -> Any:
        return _tf().get_default_session() or shared.session or new_session(op_input_list)

    def get_graph() -> Any:
        # TensorFlow gives a new thread an empty graph.
        is_lost = threading.current_thread() is not threading.main_thread() and not has_default_graph()
        return shared.session.graph if is_lost and shared.session else own_graph()

    def batch_set_value(pairs: Any) -> None:
        # `predict` now resets the metrics, and the first reset builds operations.
        with lock:
            set_values(pairs)

    backend._get_session, backend.get_graph, backend.batch_set_value = get_session, get_graph, batch_set_value


def initialize_all_variables() -> None:
    """Keras initializes every variable of the graph before it runs anything, and not only its own."""
    _backend()._get_variables = lambda graph=None: (graph or _tf().get_default_graph()).get_collection("variables")


def number_names_from_one() -> None:
    """The first unnamed Dense layer is `dense_1`, as in old weight files. Keras now gives that name to the second."""
    backend = _backend()
    if hasattr(backend.unique_object_name, "numbers_from_one"):
        return
    original = backend.unique_object_name

    def unique_object_name(name: str, *arguments: Any, **keywords: Any) -> str:
        # The layers of `tf.layers` pass a table of their own, and have always counted from zero.
        if "name_uid_map" in keywords or not keywords.get("zero_based"):
            return original(name, *arguments, **keywords)
        name = re.sub(r"^functional$", "model", name)
        return "{}_{}".format(name, backend.get_uid(name))

    unique_object_name.numbers_from_one = True  # type: ignore[attr-defined]
    backend.unique_object_name = unique_object_name


def sum_activity_penalties() -> None:
    """An activity regularizer's penalty is summed over the batch. Keras now divides it by the size of the batch."""
    _graph_class(_tf().keras.layers.Layer)._handle_activity_regularization = _penalize_activity


def _penalize_activity(layer: Any, inputs: Any, outputs: Any) -> None:
    for output in _tf().nest.flatten(outputs) if layer._activity_regularizer else ():
        penalty = layer._activity_regularizer(output)
        if isinstance(layer, _tf().layers.Layer):  # These have always divided.
            penalty /= _tf().cast(_tf().shape(output)[0], penalty.dtype)
        layer.add_loss(penalty, inputs=inputs)


def weigh_losses_as_before() -> None:
    """A sample of weight 0 does not count in the mean, `sample_weight` overrides `class_weight`, and an output that is
    one number for the whole batch can have a loss."""
    model = _graph_class(_tf().keras.Model)
    if hasattr(model._prepare_total_loss, "as_before"):
        return
    losses_utils = sys.modules[model.__module__].losses_utils
    total_loss, standardize = model._prepare_total_loss, model._standardize_user_data
    align = getattr(losses_utils, "squeeze_or_expand_dimensions", None)

    def prepare_total_loss(self: Any, masks: Any) -> Any:
        fed = [(it, it.sample_weight) for it in self._training_endpoints if it.sample_weight is not None]
        for output, weights in fed:
            output._sample_weight = weights / _tf().reduce_mean(_tf().sign(abs(weights)))
        try:
            return total_loss(self, masks)
        finally:
            for output, weights in fed:
                output._sample_weight = weights

    def standardize_user_data(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if keywords.get("sample_weight") is not None and len(self.outputs or ()) == 1:
            keywords["class_weight"] = None
        return standardize(self, *arguments, **keywords)

    def align_ranks(y_pred: Any, y_true: Any = None, sample_weight: Any = None) -> Any:
        is_scalar = y_true is not None and sample_weight is None and y_pred.shape.ndims == 0
        return (y_pred, y_true) if is_scalar or not align else align(y_pred, y_true, sample_weight)

    prepare_total_loss.as_before = True  # type: ignore[attr-defined]
    model._prepare_total_loss, model._standardize_user_data = prepare_total_loss, standardize_user_data
    losses_utils.squeeze_or_expand_dimensions = align_ranks


def feed_sparse_matrices() -> None:
    """A sparse input takes a SciPy matrix of any dtype, which is cut into batches like an array."""
    model = _graph_class(_tf().keras.Model)
    method = "_standardize_tensors" if hasattr(model, "_standardize_tensors") else "_standardize_user_data"  # 1.15
    if hasattr(getattr(model, method), "as_before"):
        return
    training = sys.modules[model.__module__]
    function = (getattr(training, "backend", None) or training.K).GraphExecutionFunction
    standardize, call = getattr(model, method), function.__call__

    def as_value(matrix: Any) -> Any:
        entries = matrix.tocoo()
        indices = np.stack([entries.row, entries.col], 1).astype("int64")
        return _tf().SparseTensorValue(indices, entries.data, np.array(entries.shape))

    def standardize_tensors(self: Any, x: Any, *arguments: Any, **keywords: Any) -> Any:
        """Keras checks its own inputs in the place of the matrices, and goes on with the matrices."""
        given = x if isinstance(x, (list, tuple)) else [x[it] for it in self.input_names] if type(x) is dict else [x]
        pairs = enumerate(zip(given, self.inputs or ()))
        sparse = {at: it for at, (it, to) in pairs if hasattr(it, "tocoo") and isinstance(to, _tf().SparseTensor)}
        if not sparse:
            return standardize(self, x, *arguments, **keywords)
        values = [self.inputs[at] if at in sparse else it for at, it in enumerate(given)]
        keywords.pop("check_steps", None)  # On 1.15 it would ask for a number of steps, as for data in tensors.
        checked, *others = standardize(self, values, *arguments, **keywords)
        return ([sparse[at].tocsr() if at in sparse else it for at, it in enumerate(checked)], *others)

    def call_with_values(self: Any, inputs: Any) -> Any:
        return call(self, _tf().nest.map_structure(lambda it: as_value(it) if hasattr(it, "tocoo") else it, inputs))

    standardize_tensors.as_before = True  # type: ignore[attr-defined]
    setattr(model, method, standardize_tensors)
    function.__call__ = call_with_values


def initialize_with_keras(values: Iterable[Any]) -> None:
    """Keras initializes the variables among the values as it does its own."""
    for value in values:
        if isinstance(value, _tf().Variable.__base__):
            _backend().track_variable(value)


def _graph_class(base: Any) -> Any:
    """From TensorFlow 2.1, the layers and models of a graph derive from classes of their own."""
    module = base.__module__.replace("_v1", "") + "_v1"
    return getattr(importlib.import_module(module), base.__name__) if importlib.util.find_spec(module) else base


def _backend() -> Any:
    """The module behind `keras.backend`, which lies elsewhere in each release."""
    return sys.modules[_tf().keras.backend.get_session.__module__]


def _tf() -> Any:
    # Not at the top: the program chooses its Keras before TensorFlow is first imported.
    import tensorflow.compat.v1 as tf

    return tf
