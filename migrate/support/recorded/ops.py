"""Ops that TF2 dropped, or whose namesakes there give other results."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from .effects import effect
from .initializers import filled as constant

__all__ = ["constant"]


def dropout(
    x: Any, keep_prob: Any = None, noise_shape: Any = None, seed: Any = None, name: Any = None, rate: Any = None
) -> Any:
    """Takes the share to keep, where `tf.nn.dropout` takes the share to drop."""
    x, rate = tf.convert_to_tensor(x), 1.0 - keep_prob if rate is None else rate
    if not tf.is_tensor(rate) and rate == 0:
        return x
    rate = tf.convert_to_tensor(rate, x.dtype)
    if noise_shape is not None and not tf.is_tensor(noise_shape):
        noise_shape = [tf.shape(x)[axis] if size is None else size for axis, size in enumerate(noise_shape)]
    noise = tf.random.uniform(tf.shape(x) if noise_shape is None else noise_shape, seed=seed, dtype=x.dtype)
    return tf.ensure_shape(x * (1 / (1 - rate)) * tf.cast(noise >= rate, x.dtype), x.shape, name)


def softmax_cross_entropy_with_logits(
    *, labels: Any, logits: Any, dim: int = -1, name: Any = None, axis: int | None = None
) -> Any:
    """No gradient flows into the labels."""
    return tf.nn.softmax_cross_entropy_with_logits(
        tf.stop_gradient(labels), logits, dim if axis is None else axis, name
    )


def where(condition: Any, x: Any = None, y: Any = None, name: Any = None) -> Any:
    """A vector of conditions picks whole rows, where `tf.where` would pick columns."""
    return tf.where(condition, name=name) if x is None else tf.raw_ops.Select(condition=condition, x=x, y=y, name=name)


def div(x: Any, y: Any, name: Any = None) -> Any:
    """Rounds down between whole numbers, as Python 2 did."""
    x = tf.convert_to_tensor(x, y.dtype if tf.is_tensor(y) and not tf.is_tensor(x) else None)
    return (tf.math.floordiv if x.dtype.is_integer else tf.realdiv)(x, tf.convert_to_tensor(y, x.dtype), name=name)


def _casting(dtype: Any) -> Callable[..., Any]:
    return lambda x, name=None: tf.cast(x, dtype, name)


to_float, to_double, to_int32, to_int64 = map(_casting, (tf.float32, tf.float64, tf.int32, tf.int64))


def xw_plus_b(x: Any, weights: Any, biases: Any, name: Any = None) -> Any:
    return tf.nn.bias_add(tf.matmul(x, weights), biases, name=name)


def relu_layer(x: Any, weights: Any, biases: Any, name: Any = None) -> Any:
    return tf.nn.relu(xw_plus_b(x, weights, biases), name)


def batch_gather(params: Any, indices: Any, name: Any = None) -> Any:
    return tf.gather(params, indices, batch_dims=tf.convert_to_tensor(indices).shape.rank - 1, name=name)


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: Any = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Any:
    """Rows are dealt to several tables in turn, where `tf.nn.embedding_lookup` fills one table after the other."""
    if isinstance(params, (list, tuple)) and len(params) > 1 and partition_strategy == "mod":
        ids = tf.convert_to_tensor(ids)
        starts = tf.cumsum([tf.shape(table, ids.dtype)[0] for table in params], exclusive=True)
        ids = tf.gather(starts, ids % len(params)) + ids // len(params)
    return tf.nn.embedding_lookup(params, ids, max_norm, name)


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: Any = None,
) -> tuple[Any, ...]:
    """The result, with the batch's mean and its unbiased variance."""
    moments = {"mean": [] if mean is None else mean, "variance": [] if variance is None else variance}
    options = {"epsilon": max(epsilon, 1.001e-5), "data_format": data_format, "is_training": bool(is_training)}
    return tuple(tf.raw_ops.FusedBatchNormV3(x=x, scale=scale, offset=offset, **moments, **options, name=name)[:3])


class ResizeMethod:
    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(4)


def _resizing(op: Callable[..., Any]) -> Callable[..., Any]:
    def resize(
        images: Any, size: Any, align_corners: bool = False, name: Any = None, half_pixel_centers: bool = False
    ) -> Any:
        options = {"half_pixel_centers": True} if half_pixel_centers else {}
        return op(images=images, size=size, align_corners=align_corners, name=name, **options)

    return resize


resize_bilinear = _resizing(tf.raw_ops.ResizeBilinear)
resize_nearest_neighbor = _resizing(tf.raw_ops.ResizeNearestNeighbor)
resize_bicubic = _resizing(tf.raw_ops.ResizeBicubic)
resize_area = _resizing(tf.raw_ops.ResizeArea)


def resize_images(
    images: Any,
    size: Any,
    method: int = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: Any = None,
) -> Any:
    """Samples at the corners of pixels, where `tf.image.resize` samples at their centres."""
    images, size = tf.convert_to_tensor(images), tf.convert_to_tensor(size, tf.int32)
    if preserve_aspect_ratio:
        present = tf.cast(tf.shape(images)[-3:-1], tf.float32)
        size = tf.cast(tf.round(tf.reduce_min(tf.cast(size, tf.float32) / present) * present), tf.int32)
    known = tf.get_static_value(size)
    if known is not None and images.shape[-3:-1] == list(known):
        return images
    resize = (resize_bilinear, resize_nearest_neighbor, resize_bicubic, resize_area)[method]
    return (
        resize(images[None], size, align_corners)[0] if images.shape.rank == 3 else resize(images, size, align_corners)
    )


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: Any = None,
) -> Any:
    values = {"sparse_values": sparse_values, "default_value": default_value, "validate_indices": validate_indices}
    return tf.raw_ops.SparseToDense(sparse_indices=sparse_indices, output_shape=output_shape, **values, name=name)


def string_split(source: Any, sep: Any = None, skip_empty: bool = True, delimiter: Any = None, name: Any = None) -> Any:
    """Splits at each character of the separator, into a sparse tensor."""
    sep = next(given for given in (sep, delimiter, " ") if given is not None)
    return tf.SparseTensor(*tf.raw_ops.StringSplit(input=source, delimiter=sep, skip_empty=skip_empty))


def with_dependencies(dependencies: Any, output_tensor: Any, name: Any = None) -> Any:
    with tf.control_dependencies(dependencies):
        return tf.identity(output_tensor, name)


def Print(
    input_: Any, data: Any, message: Any = None, first_n: Any = None, summarize: Any = None, name: Any = None
) -> Any:
    """Gives its input, and logs the data in each step that needs it."""
    options = {"message": message, "first_n": first_n, "summarize": summarize}
    shown = [tf.convert_to_tensor(item) for item in data]
    return with_dependencies(
        [effect(lambda data: tf.raw_ops.Print(input=0, data=data, **options), shown)], input_, name
    )


def _asserting(check: Callable[..., Any], *operands: str) -> Callable[..., Any]:
    """A check takes place only in steps that depend on it."""

    def assertion(*arguments: Any, message: Any = None, **keywords: Any) -> Any:
        given = dict(zip(operands, arguments)) | keywords
        return effect(lambda *values: tf.group(check(*values, message=message) or []), *map(given.get, operands))

    return assertion


assert_equal = _asserting(tf.debugging.assert_equal, "x", "y")
assert_none_equal = _asserting(tf.debugging.assert_none_equal, "x", "y")
assert_less = _asserting(tf.debugging.assert_less, "x", "y")
assert_less_equal = _asserting(tf.debugging.assert_less_equal, "x", "y")
assert_greater = _asserting(tf.debugging.assert_greater, "x", "y")
assert_greater_equal = _asserting(tf.debugging.assert_greater_equal, "x", "y")
assert_near = _asserting(tf.debugging.assert_near, "x", "y", "rtol", "atol")
assert_positive = _asserting(tf.debugging.assert_positive, "x")
assert_negative = _asserting(tf.debugging.assert_negative, "x")
assert_non_negative = _asserting(tf.debugging.assert_non_negative, "x")
assert_non_positive = _asserting(tf.debugging.assert_non_positive, "x")
assert_rank = _asserting(tf.debugging.assert_rank, "x", "rank")
assert_rank_at_least = _asserting(tf.debugging.assert_rank_at_least, "x", "rank")


def Assert(condition: Any, data: Any, summarize: Any = None, name: Any = None) -> Any:
    return effect(lambda *given: tf.debugging.Assert(*given, summarize), condition, data)


def executing_eagerly() -> bool:
    """Model code was written for a graph, and takes that path in an eager call too."""
    return False


def in_graph_mode() -> bool:
    return True
