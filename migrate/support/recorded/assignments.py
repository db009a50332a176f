"""Updates of variables, as functions."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from .effects import update
from .flow import py_func
from .parts import builds, remember
from .variables import global_variables, local_variables


def assign(ref: Any, value: Any, validate_shape: Any = None, use_locking: Any = None, name: Any = None) -> Any:
    if validate_shape is False:
        raise NotImplementedError("a variable cannot change its shape")
    return ref.assign(value)


def assign_add(ref: Any, value: Any, use_locking: Any = None, name: Any = None) -> Any:
    return ref.assign_add(value)


def assign_sub(ref: Any, value: Any, use_locking: Any = None, name: Any = None) -> Any:
    return ref.assign_sub(value)


def _scattering(op: Any, handle: str = "resource") -> Callable[..., Any]:
    @builds
    def scatter(ref: Any, indices: Any, updates: Any, use_locking: Any = None, name: Any = None) -> Any:
        values = {"indices": tf.convert_to_tensor(indices), "updates": tf.convert_to_tensor(updates, ref.dtype)}
        return ref.change(lambda resource, **given: op(**{handle: resource}, **given), **values)

    return scatter


scatter_update = _scattering(tf.raw_ops.ResourceScatterUpdate)
scatter_add = _scattering(tf.raw_ops.ResourceScatterAdd)
scatter_sub = _scattering(tf.raw_ops.ResourceScatterSub)
scatter_mul = _scattering(tf.raw_ops.ResourceScatterMul)
scatter_div = _scattering(tf.raw_ops.ResourceScatterDiv)
scatter_min = _scattering(tf.raw_ops.ResourceScatterMin)
scatter_max = _scattering(tf.raw_ops.ResourceScatterMax)
scatter_nd_update = _scattering(tf.raw_ops.ResourceScatterNdUpdate, "ref")
scatter_nd_add = _scattering(tf.raw_ops.ResourceScatterNdAdd, "ref")
scatter_nd_sub = _scattering(tf.raw_ops.ResourceScatterNdSub, "ref")


def resource_scatter_add(resource: Any, indices: Any, updates: Any, name: Any = None) -> Any:
    """Optimizers that began as a copy of Adam's source have this."""
    add = tf.raw_ops.ResourceScatterAdd
    return update(lambda at, values: add(resource=resource, indices=at, updates=values), indices, updates)


@builds
def is_variable_initialized(variable: Any) -> Any:
    """Every variable has a value on TF2. This tells whether the program has given it one."""
    return tf.ensure_shape(py_func(lambda: variable.is_set, [], tf.bool), [])


@builds
def report_uninitialized_variables(var_list: Any = None, name: Any = None) -> Any:
    listed = remember(lambda: global_variables() + local_variables() if var_list is None else list(var_list))
    names = py_func(lambda: np.array([it.op.name.encode() for it in listed if not it.is_set], object), [], tf.string)
    return tf.reshape(names, [-1])
