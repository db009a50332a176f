"""Functions that Keras 2.2 had and later releases dropped. Written by tf-migrate."""

from typing import Any

KERAS_VERSION = "2.2.4"
"""The release whose behaviour is kept, so that tests of `keras.__version__` go the way that they went."""
BACKEND = "tensorflow"
_DATA_FORMATS = {"tf": "channels_last", "th": "channels_first"}


def predict_proba(model: Any, *arguments: Any, **keywords: Any) -> Any:
    method = getattr(model, "predict_proba", None) or model.predict
    return method(*arguments, **keywords)


def predict_classes(model: Any, *arguments: Any, **keywords: Any) -> Any:
    """The most likely class; for a single output, whether it is above one half."""
    if hasattr(model, "predict_classes"):
        return model.predict_classes(*arguments, **keywords)
    scores = model.predict(*arguments, **keywords)
    return scores.argmax(axis=-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")


def image_dim_ordering() -> str:
    return "th" if _backend().image_data_format() == "channels_first" else "tf"


def set_image_dim_ordering(dim_ordering: str) -> None:
    _backend().set_image_data_format(_DATA_FORMATS[dim_ordering])


def function(inputs: Any, outputs: Any, updates: Any = None, **keywords: Any) -> Any:
    """`K.function`, which now fails if there are only updates, and deals the rows of a list out to the inputs."""
    import numpy as np
    import tensorflow as tf

    only_updates = isinstance(outputs, (list, tuple)) and not outputs
    run = _backend().function(inputs, [_backend().constant(0)] if only_updates else outputs, updates, **keywords)

    def call(values: Any) -> Any:
        if isinstance(inputs, (list, tuple)) and all(map(tf.is_tensor, inputs)):
            values = [np.asarray(it) if isinstance(it, (list, tuple)) else it for it in values]
        return run(values)[1:] if only_updates else run(values)

    call.__dict__ = vars(run)
    return call


def batch_dot(x: Any, y: Any, axes: Any = None) -> Any:
    """Multiplies the last two axes, and takes all the others as the batch. Today only the first one is."""
    import tensorflow.compat.v1 as tf

    ranks = _backend().ndim(x), _backend().ndim(y)
    first, second = (ranks[0] - 1, ranks[1] - 2) if axes is None else (axes, axes) if isinstance(axes, int) else axes
    rank, added = max(ranks), abs(ranks[0] - ranks[1])
    x, y = (it[(..., *[None] * (rank - own))] if own < rank else it for it, own in zip((x, y), ranks))
    if rank == 2:
        product = tf.reduce_sum((x if first == second else tf.transpose(x)) * y, second)
    else:
        product = tf.matmul(x, y, adjoint_a=first != rank - 1, adjoint_b=second == rank - 1)
    if added:
        start = sum(ranks) - 3 if ranks[0] > ranks[1] else ranks[0] - 1
        product = tf.squeeze(product, list(range(start, start + added)))
    return product[:, None] if product.shape.ndims == 1 else product


def cosine_proximity(y_true: Any, y_pred: Any) -> Any:
    """Minus the cosine of the angle between the two, as a loss and as a metric."""
    backend = _backend()
    return -backend.sum(backend.l2_normalize(y_true, -1) * backend.l2_normalize(y_pred, -1), -1)


class _Interfaces:
    """`keras.legacy.interfaces`, whose decorators let a method take the arguments of Keras 1. These change nothing."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("generate_legacy"):
            return lambda *arguments, **keywords: lambda method: method
        if name.startswith("legacy_"):
            return lambda method: method
        raise AttributeError(name)


interfaces = _Interfaces()


def _backend() -> Any:
    # Not at the top: the program chooses its Keras before TensorFlow is first imported.
    import tensorflow.compat.v1 as tf

    return tf.keras.backend
