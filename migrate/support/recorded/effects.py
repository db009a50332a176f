"""Inputs, updates and other effects. Model code only declares them; a step decides which of them take place."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from .parts import build, builds, changed, current, keep, now, remember
from .snapshots import Shared, is_value


class Effect(Shared):
    """An effect as the first call traced it."""

    def __init__(self, kind: str, action: Callable[..., Any], inputs: Sequence[Any]) -> None:
        self.kind, self.part, self.inputs = kind, now.part, tensors_in(inputs)
        books = current().books
        start = books.trace.num_operations()
        self.result = action(*inputs)
        self.span = range(start, books.trace.num_operations())
        self.ops = ops_of(self.result)
        self.is_nested = any(op.graph is not books.trace for op in self.ops)  # in a branch, a loop or a data set
        self.is_used = True  # False if the branch or loop that holds it has no use for it
        self.variable: Any = None
        self.host: Callable[[], Any] | None = None
        self.prepare: Callable[[Any], Any] | None = None
        books.effects.append(self)


def tensors_in(structure: Any) -> list[Any]:
    found = []
    for item in tf.nest.flatten(structure):
        if isinstance(item, tf.TensorArray):
            found.append(item.flow)
        elif is_value(item):
            found += [part for part in tf.nest.flatten(item, expand_composites=True) if part is not None]
    return found


def ops_of(structure: Any) -> list[Any]:
    """The ops that give a result of the first call."""
    found = tensors_in(structure)
    return [getattr(it, "op", it) for it in found if isinstance(it, tf.Operation) or tf.is_symbolic_tensor(it)]


def declare(kind: str, action: Callable[..., Any], inputs: Sequence[Any] = ()) -> Effect:
    """The record's entry for an effect. The action is traced on the first call, with no record of its own."""
    assert now.record is not None

    def first() -> Effect:
        with changed(record=None):
            return Effect(kind, action, inputs)

    return now.record.answer(kind, first)


def effect(action: Callable[..., Any], *inputs: Any, kind: str = "effect", prepare: Any = None) -> Any:
    """`action(*inputs)`, in steps that need its result, and a stand-in in the others.

    `prepare(weights)` runs outside the model, before such a step is traced and before each of its eager calls.
    """
    if now.part is None:
        return build(lambda: effect(action, *inputs, kind=kind, prepare=prepare))
    if now.record is None:
        return action(*inputs)
    declared, replay = declare(kind, action, inputs), now.replay
    if replay is None:
        declared.prepare = prepare
        return declared.result
    if not replay.plan.needs(declared):
        return stand_in(declared.result)
    with changed(record=None):
        result = action(*inputs)
    if kind != "gradients" and not declared.is_nested:
        replay.done.append(result)
    return result


def update(action: Callable[..., Any], *inputs: Any, variable: Any = None) -> Any:
    """A change of state. It waits for the end of the step that asks for it, unless a value of that step depends on it.

    The action may run after the model code has returned, so the only tensors that it may use are `inputs`. `variable`
    is the one whose new value it gives, if any.
    """
    if now.part is None:
        return build(lambda: update(action, *inputs, variable=variable))
    if now.record is None:
        return action(*inputs)
    declared, replay = declare("update", action, inputs), now.replay
    if replay is None:
        declared.variable = variable
        return declared.result
    if declared in replay.plan.deferred:
        # The no-op takes on the control dependencies that hold here.
        replay.done += [inputs, tf.no_op()]
        replay.deferred[declared] = lambda: action(*inputs)
    elif replay.plan.needs(declared):
        with changed(record=None):
            result = action(*inputs)
        replay.done += [] if declared.is_nested else [result]
        return result
    return variable.read_value() if variable is not None else stand_in(declared.result)


@builds
def on_host(action: Callable[[], Any], name: str | None = None) -> Any:
    """An update that plain Python carries out, before the rest of the step that asks for it."""
    declared = declare("host", lambda: tf.no_op(name))
    if now.replay is not None:
        return keep(tf.no_op())
    declared.host = action
    return keep(declared.result)


def stand_in(first: Any) -> Any:
    """Something of the type and shape that the first call had, for a result that this step does not use."""
    return tf.nest.map_structure(_stand_in, first)


def _stand_in(first: Any) -> Any:
    if isinstance(first, tf.Operation):
        return tf.no_op()
    if isinstance(first, tf.TensorArray):
        element = _filled(first.element_shape, first.dtype)
        return tf.TensorArray(first.dtype, size=1, clear_after_read=False).write(0, element)
    if isinstance(first, (tf.SparseTensor, tf.IndexedSlices)):
        parts = {name: _stand_in(getattr(first, name)) for name in ("indices", "values", "dense_shape")}
        # Eager code may make it dense, which takes the true shape.
        if first.dense_shape is not None and (shape := tf.get_static_value(first.dense_shape)) is not None:
            parts["dense_shape"] = tf.constant(shape, first.dense_shape.dtype)
        return type(first)(**parts)
    return _filled(first.shape, first.dtype) if isinstance(first, tf.Tensor) else first


def _filled(shape: Any, dtype: Any) -> Any:
    assert now.replay is not None
    sizes = [
        now.replay.plan.guess_size(axis, now.replay) if size is None else size for axis, size in enumerate(shape or ())
    ]
    value = tf.ones(sizes, dtype) if dtype.is_floating else tf.zeros(sizes, dtype)
    return _watched(value) if tf.executing_eagerly() else tf.raw_ops.PlaceholderWithDefault(input=value, shape=shape)


def _watched(value: Any) -> Any:
    """A tape takes the gradient of all that it watches, wanted or not, and some ops have none that works."""
    is_wanted = value.dtype.is_floating and "differentiates tensors" in current().books.state
    if is_wanted and now.replay is not None and now.replay.tape is not None:
        now.replay.tape.watch(value)
    return value


@builds
def take(dtype: Any, shape: Any = None, name: str | None = None) -> Any:
    """An input of the model."""

    def first() -> Any:
        known = tf.get_static_value(shape) if tf.is_tensor(shape) else shape
        sizes = None if known is None else tf.TensorShape(known)
        return _feedable(tf.raw_ops.Placeholder(dtype=dtype, shape=sizes, name=name or "Placeholder"), True)

    declared = remember(first)
    if now.replay is None:
        return keep(declared)
    return keep(_watched(now.replay.inputs[id(declared)]) if id(declared) in now.replay.inputs else _stand_in(declared))


@builds
def take_or(input: Any, shape: Any, name: str | None = None) -> Any:
    """An input of the model that has a default."""
    default = tf.raw_ops.PlaceholderWithDefault(input=tf.convert_to_tensor(input), shape=shape, name=name)
    return _replaceable(default)


@builds
def take_sparse(dtype: Any, shape: Any = None, name: str | None = None) -> Any:
    """A sparse input of the model. A step is given its indices, values and shape."""
    sizes = remember(lambda: tf.get_static_value(shape) if tf.is_tensor(shape) else shape)
    rank = None if sizes is None else len(sizes)
    is_known = sizes is not None and all(size is not None and size >= 0 for size in sizes)
    dense_shape = take_or(tf.constant(list(sizes), tf.int64), [rank]) if is_known else take(tf.int64, [rank])
    sparse = tf.SparseTensor(take(tf.int64, [None, rank]), take(dtype, [None], name), dense_shape)
    if sizes is not None and not tf.executing_eagerly():
        sparse.set_shape([size if size is not None and size >= 0 else None for size in sizes])
    return keep(sparse)


@builds
def replaceable(value: Any) -> Any:
    """Marks tensors that a step may give as inputs, in place of what the model computes."""
    return tf.nest.map_structure(lambda it: _replaceable(tf.identity(it)) if isinstance(it, tf.Tensor) else it, value)


def _replaceable(computed: Any) -> Any:
    declared = remember(lambda: _feedable(computed, False))
    if now.replay is None or id(declared) not in now.replay.inputs:
        return keep(_watched(computed))
    given = now.replay.inputs[id(declared)]
    if not given.dtype.is_floating or not now.replay.plan.has_gradients:
        return keep(given)

    # As in TF1, gradients still flow back into what would have computed the value.
    @tf.custom_gradient
    def passing(unused: Any) -> tuple[Any, Callable[[Any], Any]]:
        return tf.identity(given), lambda gradient: gradient

    return keep(passing(_watched(computed)))


def _feedable(tensor: Any, is_required: bool) -> Any:
    current().books.inputs[tensor.op] = is_required
    return tensor
