"""The losses of `tf.contrib.losses` and slim. Predictions come before labels, and weights go with the first axes."""

from typing import Any

import tensorflow as tf

from . import losses as core
from .parts import builds

_EACH: dict[str, Any] = {"loss_collection": None, "reduction": core.Reduction.NONE}


@builds
def compute_weighted_loss(losses: Any, weights: Any = 1.0, scope: Any = None) -> Any:
    losses, weights = tf.convert_to_tensor(losses), tf.convert_to_tensor(weights)
    if weights.shape.rank > 1 and weights.shape[-1] == 1:
        weights = weights[..., 0]
    for _ in range(weights.shape.rank, losses.shape.rank):
        weights = weights[..., None]
    return core.compute_weighted_loss(losses, weights)


def absolute_difference(predictions: Any, labels: Any = None, weights: Any = 1.0, scope: Any = None) -> Any:
    return compute_weighted_loss(core.absolute_difference(labels, predictions, **_EACH), weights)


def mean_squared_error(predictions: Any, labels: Any = None, weights: Any = 1.0, scope: Any = None) -> Any:
    return compute_weighted_loss(core.mean_squared_error(labels, predictions, **_EACH), weights)


def log_loss(predictions: Any, labels: Any = None, weights: Any = 1.0, epsilon: float = 1e-7, scope: Any = None) -> Any:
    return compute_weighted_loss(core.log_loss(labels, predictions, epsilon=epsilon, **_EACH), weights)


def hinge_loss(logits: Any, labels: Any = None, scope: Any = None) -> Any:
    """Unlike the others, it is neither reduced nor collected."""
    return core.hinge_loss(labels, logits, **_EACH)


def sigmoid_cross_entropy(
    logits: Any, multi_class_labels: Any, weights: Any = 1.0, label_smoothing: float = 0, scope: Any = None
) -> Any:
    each = core.sigmoid_cross_entropy(multi_class_labels, logits, 1.0, label_smoothing, **_EACH)
    return compute_weighted_loss(each, weights)


def softmax_cross_entropy(
    logits: Any, onehot_labels: Any, weights: Any = 1.0, label_smoothing: float = 0, scope: Any = None
) -> Any:
    each = core.softmax_cross_entropy(onehot_labels, logits, 1.0, label_smoothing, **_EACH)
    return compute_weighted_loss(each, weights)


def sparse_softmax_cross_entropy(logits: Any, labels: Any, weights: Any = 1.0, scope: Any = None) -> Any:
    return compute_weighted_loss(core.sparse_softmax_cross_entropy(tf.reshape(labels, [-1]), logits, **_EACH), weights)
