"""What `fit` and `evaluate` reported in Keras 2.2, and what they gave to callbacks."""

import functools
import inspect
import sys
import types
from typing import Any, Callable, List

import numpy as np

from .keras import cosine_proximity
from .keras_process import _graph_class, _tf


def average_by_samples() -> None:
    """A smaller last batch counts for less. It now counts in full in a metric that gives one number for the batch,
    in the loss of each of several outputs, and in the loss over a generator."""
    model = _graph_class(_tf().keras.Model)
    if hasattr(model._handle_per_output_metrics, "by_samples"):
        return
    handle_metrics, total_loss = model._handle_per_output_metrics, model._prepare_total_loss

    def handle_per_output_metrics(
        self: Any, metrics: Any, y_true: Any, y_pred: Any, mask: Any, weights: Any = None
    ) -> Any:
        for metric in metrics.values() if mask is None and weights is None else ():
            if hasattr(metric, "_fn"):
                metric._fn = _for_each_sample(metric._fn)
        return handle_metrics(self, metrics, y_true, y_pred, mask, weights)

    @functools.wraps(total_loss)
    def prepare_total_loss(self: Any, masks: Any) -> Any:
        means = [(it, it.output_loss_metric) for it in self._training_endpoints if it.output_loss_metric is not None]
        for output, mean in means:
            output.output_loss_metric = functools.partial(mean, sample_weight=_tf().shape(self.inputs[0])[0])
        try:
            return total_loss(self, masks)
        finally:
            for output, mean in means:
                output.output_loss_metric = mean

    handle_per_output_metrics.by_samples = True  # type: ignore[attr-defined]
    model._handle_per_output_metrics, model._prepare_total_loss = handle_per_output_metrics, prepare_total_loss
    _weigh_generated_batches(sys.modules[model.__module__.replace(".training", ".training_generator")])


def _for_each_sample(metric: Any) -> Any:
    @functools.wraps(metric)
    def repeated(y_true: Any, y_pred: Any, **options: Any) -> Any:
        value = _tf().convert_to_tensor(metric(y_true, y_pred, **options))
        return _tf().fill(_tf().shape(y_pred)[:1], value) if value.shape.ndims == 0 and y_pred.shape.ndims else value

    # AutoGraph would otherwise convert the metric, which was written for a plain graph.
    return _tf().autograph.experimental.do_not_convert(repeated)


def _weigh_generated_batches(loop: Any) -> None:
    aggregator = _utilities(loop).MetricsAggregator
    next_batch, aggregate, latest = loop._get_next_batch, aggregator.aggregate, [1]

    def get_next_batch(*arguments: Any) -> Any:
        batch = next_batch(*arguments)
        latest[0] = 1 if batch is None else int(np.shape(_tf().nest.flatten(batch)[0])[0])
        return batch

    def aggregate_by_size(self: Any, values: Any, batch_start: Any = None, batch_end: Any = None) -> None:
        if self.use_steps:
            self.num_samples = (self.num_samples or 0) + latest[0]
            values = [values[0] * latest[0], *values[1:]]
        aggregate(self, values, batch_start, batch_end)

    loop._get_next_batch, aggregator.aggregate = get_next_batch, aggregate_by_size


def start_batches_afresh() -> None:
    """The metrics of `train_on_batch` and `test_on_batch` now include the last epoch of a `fit` or `evaluate`."""

    def resetting(method: Any) -> Any:
        @functools.wraps(method)
        def wrapper(self: Any, *arguments: Any, **keywords: Any) -> Any:
            result = method(self, *arguments, **keywords)
            self.reset_metrics()
            return result

        wrapper.resets = True  # type: ignore[attr-defined]
        return wrapper

    model = _graph_class(_tf().keras.Model)
    for name in () if hasattr(model.fit, "resets") else ("fit", "fit_generator", "evaluate", "evaluate_generator"):
        setattr(model, name, resetting(getattr(model, name)))


def round_for_accuracy() -> None:
    """The accuracy of one output counts the predictions that round to their target. Now each is taken as 0 or 1."""

    def binary_accuracy(y_true: Any, y_pred: Any) -> Any:
        return _tf().reduce_mean(_tf().cast(_tf().equal(y_true, _tf().round(y_pred)), y_pred.dtype), -1)

    training = sys.modules[_graph_class(_tf().keras.Model).__module__]
    _utilities(training).metrics_module.binary_accuracy = binary_accuracy


def _utilities(module: Any) -> Any:
    return getattr(module, "training_utils_v1", None) or module.training_utils


def batch_values(on_batch_end: Callable[..., Any]) -> Callable[..., Any]:
    """The callback gets each metric of the batch itself. Keras now gives the mean over the epoch so far."""

    @functools.wraps(on_batch_end)
    def wrapper(self: Any, batch: int, logs: Any = None) -> Any:
        logs = dict(logs or {})
        seen, sums = vars(self).get("_sums_so_far", (0, {})) if batch else (0, {})
        size = logs.get("size", 1)
        totals = {name: float(logs[name]) * (seen + size) for name in self.model.metrics_names[1:] if name in logs}
        self._sums_so_far = seen + size, totals
        logs.update({name: np.float32((total - sums.get(name, 0)) / size) for name, total in totals.items()})
        return on_batch_end(self, batch, logs)

    return wrapper


def share_validation_data() -> None:
    """Each callback finds the inputs, targets and weights of the validation set in its `validation_data`."""
    model = _graph_class(_tf().keras.Model)
    if not hasattr(model.fit, "shares_validation_data"):
        model.fit, model.fit_generator = _sharing(model.fit), _sharing(model.fit_generator)


def _sharing(fit: Any) -> Any:
    @functools.wraps(fit)
    def wrapper(self: Any, *arguments: Any, **keywords: Any) -> Any:
        given = inspect.signature(fit).bind(self, *arguments, **keywords).arguments
        data, share = given.get("validation_data"), given.get("validation_split")
        if isinstance(data, (tuple, list)):
            arrays = _as_arrays(self, *data)
        elif data is None and share:
            arrays = _as_arrays(self, given["x"], given["y"], given.get("sample_weight"))
            arrays = [array[int(array.shape[0] * (1 - share)) :] for array in arrays]
        else:
            arrays = []
        for callback in (given.get("callbacks") or ()) if arrays else ():
            callback.validation_data = arrays
        return fit(self, *arguments, **keywords)

    wrapper.shares_validation_data = True  # type: ignore[attr-defined]
    return wrapper


def _as_arrays(model: Any, x: Any, y: Any, weights: Any = None) -> List[Any]:
    x, y, weights = model._standardize_user_data(x, y, weights)
    weights = [
        np.ones(len(target), "float32") if it is None else it for target, it in zip(y, weights or [None] * len(y))
    ]
    return [*x, *y, *weights]


def allow_history_alone() -> None:
    """A `History` that was never given a model records its epochs all the same."""
    history = _tf().keras.callbacks.History
    record = history.on_epoch_end

    def on_epoch_end(self: Any, epoch: int, logs: Any = None) -> None:
        # Keras now stores the history on the model.
        model = self.model
        self.model = types.SimpleNamespace() if model is None else model
        record(self, epoch, logs)
        self.model = model

    history.on_epoch_end = on_epoch_end


def name_cosine_loss() -> None:
    """`compile` and saved models find the cosine loss under its old names."""
    _tf().keras.utils.get_custom_objects().update(cosine=cosine_proximity, cosine_proximity=cosine_proximity)
