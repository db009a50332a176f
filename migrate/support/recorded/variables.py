"""Variables that keep TF1's names, compare by identity, can start again, and whose assignments are updates."""

import functools
import operator
import re
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from .effects import on_host, update
from .parts import Net, builds, changed, current, is_direct, keep, now, once, recall, remember
from .snapshots import is_value
from .weights import Weights, in_use


class Keys:
    """The names of the collections, as TF1 spelled them in `GraphKeys`."""

    GLOBAL_VARIABLES = VARIABLES = "variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    LOCAL_VARIABLES = "local_variables"
    METRIC_VARIABLES = "metric_variables"
    MODEL_VARIABLES = "model_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    REGULARIZATION_LOSSES = "regularization_losses"
    UPDATE_OPS = "update_ops"
    LOSSES = "losses"
    SUMMARIES = "summaries"
    WEIGHTS = "weights"
    BIASES = "biases"
    ACTIVATIONS = "activations"
    GLOBAL_STEP = "global_step"
    TRAIN_OP = "train_op"
    TABLE_INITIALIZERS = "table_initializer"


class _Named:
    """What is added to a `tf.Variable`."""

    net: Net
    op: Any
    start: Any  # the initial value, as the first call traced it
    is_set = False  # whether the program has initialised, assigned or restored it
    is_fresh = True  # whether it still holds the value that it was given when the model was built
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__

    @property
    def name(self) -> str:
        return f"{self.op.name}:0"

    @property
    def initializer(self) -> Any:
        return initializer([self])

    def initialized_value(self: Any) -> Any:
        return self.read_value()

    def set(self: Any, value: Any) -> None:
        """Assigns at once, also inside model code."""
        with tf.init_scope():
            tf.raw_ops.AssignVariableOp(resource=self.handle, value=tf.ensure_shape(value, self.shape))
        self.is_set, self.is_fresh = True, False
        self.net.books.state["is trained"] = True

    def load(self: Any, value: Any, weights: Weights | None = None) -> Any:
        """Assigns data, once, and gives it back in the variable's type."""
        array = np.asarray(value, self.dtype.as_numpy_dtype)
        if not self.shape.is_compatible_with(array.shape):
            raise ValueError(f"a value of shape {array.shape} does not fit {self.name} of shape {self.shape}")
        once(lambda: (in_use(weights, self.net), self.set(array)))
        return array[()]

    def change(self: Any, op: Callable[..., Any], **values: Any) -> Any:
        """An update by a raw op. It gives the new value."""

        def action(*given: Any) -> Any:
            with tf.control_dependencies([op(resource=self.handle, **dict(zip(values, given)))]):
                return self.read_value()

        return update(action, *values.values(), variable=self)


class _Deferring(_Named):
    """A recorded model's variable. One that a direct call made is assigned at once, as TF2's optimizers expect."""

    def __repr__(self: Any) -> str:
        """Programs print lists of their variables, and expect no values."""
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}>"

    def _strided_slice_assign(self: Any, value: Any, name: Any = None, **part: Any) -> Any:
        """TensorFlow calls this for `variable[...].assign(value)`."""
        bounds = {key: part.pop(key) for key in ("begin", "end", "strides")}

        def assign(resource: Any, **given: Any) -> Any:
            return tf.raw_ops.ResourceStridedSliceAssign(ref=resource, **given, **part)

        return self.change(assign, value=tf.convert_to_tensor(value, self.dtype), **bounds)

    def sparse_read(self: Any, indices: Any, name: str | None = None) -> Any:
        return tf.gather(self.read_value(), indices, name=name)


def _assigning(op: Any) -> Callable[..., Any]:
    @builds
    def method(self: Any, value: Any, use_locking: Any = None, name: Any = None, read_value: bool = True) -> Any:
        value = tf.convert_to_tensor(value, self.dtype)
        self.shape.assert_is_compatible_with(value.shape)
        return self.change(op, value=value)

    return method


for _name, _op in (("assign", "Assign"), ("assign_add", "AssignAdd"), ("assign_sub", "AssignSub")):
    setattr(_Deferring, _name, _assigning(getattr(tf.raw_ops, f"{_op}VariableOp")))


def _scattering(op: Any) -> Callable[..., Any]:
    def method(self: Any, sparse_delta: Any, use_locking: Any = None, name: Any = None) -> Any:
        return self.change(op, indices=sparse_delta.indices, updates=sparse_delta.values)

    return method


for _name in ("update", "add", "sub", "mul", "div", "min", "max"):
    setattr(_Deferring, f"scatter_{_name}", _scattering(getattr(tf.raw_ops, f"ResourceScatter{_name.title()}")))
# In TF1, `variable += x` bound the name to a new tensor and left the variable alone. TF2 refuses it.
for _name in ("add", "sub", "mul", "truediv", "pow"):
    setattr(_Named, f"__i{_name}__", functools.partialmethod(getattr(operator, _name)))


@functools.cache
def _named_class(added: type, base: type) -> type:
    return type("Variable", (added, base), {"op": None})


def create(
    initial: Callable[[], Any], name: str, trainable: bool, collections: Any = None, constraint: Any = None
) -> Any:
    """Makes a variable on the first call. `name` is unique, and `initial` gives its value."""
    net = current()
    with net.books.trace.as_default(), tf.control_dependencies(None), net.books.trace.name_scope(f"{name}/"):
        start = initial()
    with tf.init_scope():
        made = tf.Variable(tf.zeros(start.shape, start.dtype), trainable=trainable, constraint=constraint)
    made.__class__ = _named_class(_Named if is_direct() else _Deferring, made.__class__)
    made.net, made.op, made.start = net, types.SimpleNamespace(name=name), start
    net.by_name[name] = made
    keys = [Keys.GLOBAL_VARIABLES] if collections is None else list(collections)
    for key in dict.fromkeys(keys + [Keys.TRAINABLE_VARIABLES] * trainable):
        net.books.collections[key].append(made)
    if is_direct():
        with tf.init_scope():
            _start([made])
        made.is_set = True
        return made
    new = net.books.state.setdefault("new variables", [])
    if not new:
        net.books.when_built.append(lambda: _start(net.books.state.pop("new variables"), is_first=True))
    new.append(made)
    return made


@builds
def variable(
    initial_value: Any,
    trainable: bool | None = None,
    collections: Any = None,
    validate_shape: bool = True,
    caching_device: Any = None,
    name: str | None = None,
    variable_def: Any = None,
    dtype: Any = None,
    expected_shape: Any = None,
    import_scope: Any = None,
    constraint: Any = None,
    use_resource: Any = None,
) -> Any:
    """A variable of its own for each place in the model, named after the name scope. It takes no part in reuse."""

    def initial() -> Any:
        return tf.convert_to_tensor(initial_value() if callable(initial_value) else initial_value, dtype)

    def first() -> Any:
        unique = current().books.trace.unique_name(name or "Variable")
        return create(initial, unique, trainable is None or bool(trainable), collections, constraint)

    return recall(("variable", current().books.trace.get_name_scope(), name), first)


def _start(variables: Sequence[Any], is_first: bool = False, inputs: Any = None) -> None:
    """Computes initial values. One function does it all, since two eager ops with one seed would share their draws."""
    trace, waiting = variables[0].net.books.trace, []

    @tf.function(autograph=False)
    def assign_all() -> None:
        copies = {inner.op: [outer] for outer, inner in trace.captures}
        for first, value in (inputs or {}).items():
            first = trace.as_graph_element(first)
            copies[first.op] = [tf.constant(np.asarray(value, first.dtype.as_numpy_dtype))]
        for made in variables:
            try:
                tf.raw_ops.AssignVariableOp(resource=made.handle, value=_copy(made.start, copies))
            except _NotGiven:
                if not is_first:
                    raise
                waiting.append(made)

    assign_all.get_concrete_function()()
    # Others may start from a variable that waits for an input, so all start again when the program initialises them.
    for made in variables:
        made.is_fresh = is_first and not waiting


class _NotGiven(ValueError):
    pass


def _copy(tensor: Any, copies: dict[Any, Any]) -> Any:
    if not tf.is_symbolic_tensor(tensor):
        return tensor
    op = tensor.op
    if op.type == "Placeholder" and op not in copies:
        raise _NotGiven(f"the initial value of a variable needs a value for the input {op.name}")
    if op not in copies:
        inputs = [_copy(source, copies) for source in op.inputs]
        attributes = {key: value for key, value in op.node_def.attr.items() if not key.startswith("_")}
        made = tf.no_op().graph.create_op(op.type, inputs, [it.dtype for it in op.outputs], attrs=attributes)
        copies[op] = made.outputs
    return copies[op][tensor.value_index]


def initialize(variables: Iterable[Any] | None = None, weights: Weights | None = None, inputs: Any = None) -> None:
    """Gives variables their initial values, as they had when they were made. The default is all that are not local."""

    def first() -> None:
        listed = None if variables is None else list(variables)
        net = in_use(weights, listed[0].net if listed else None).net
        listed = net.books.collections[Keys.GLOBAL_VARIABLES] if listed is None else listed
        stale = [made for made in listed if not made.is_fresh or made.is_set or net.books.state.get("is trained")]
        if stale:
            order = {made: position for position, made in enumerate(net.by_name.values())}
            _start(sorted(stale, key=order.__getitem__), inputs=inputs)
        for made in listed:
            made.is_set = True

    once(first)


@builds
def initializer(var_list: Iterable[Any] | None = None, name: str = "init") -> Any:
    """`initialize` as an update, for the variables that there are now."""
    listed = remember(lambda: global_variables() if var_list is None else list(var_list))
    return on_host(lambda: initialize(listed, inputs=now.inputs), name)


def local_initializer() -> Any:
    return initializer(local_variables())


@builds
def add_to_collection(name: str, value: Any) -> None:
    keep(value)
    remember(lambda: current().books.collections[name].append(value))
    if is_direct():
        now.part.collected.append((current().books.collections[name], value))


def add_to_collections(names: Any, value: Any) -> None:
    for name in [names] if isinstance(names, str) else dict.fromkeys(names):
        add_to_collection(name, value)


def get_collection(key: str, scope: str | None = None) -> list[Any]:
    def first() -> tuple[Any, ...]:
        items = current().books.collections[key]
        found = [it for it in items if scope is None or (hasattr(it, "name") and re.match(scope, it.name))]
        if part is not None and not is_direct():
            part.uses(list(filter(is_value, tf.nest.flatten(found))))
        return tuple(found)

    part, replay = now.part, now.replay
    found = list(remember(first))
    if key == Keys.REGULARIZATION_LOSSES:
        # Those of direct calls are computed here, so that the caller's tape sees them.
        for made, regularizer, memory in current().books.state.get("regularized", ()):
            with changed(part=memory):
                losses = [regularizer(made)] if re.match(scope or "", made.name) else []
            found += [loss for loss in losses if loss is not None]
    return found if replay is None else [tf.nest.map_structure(replay.value_of, item) for item in found]


def get_collection_ref(key: str) -> list[Any]:
    """The collection itself. Later calls get a copy, since the first has made its changes."""
    copy = get_collection(key)
    return current().books.collections[key] if now.replay is None else copy


def global_variables(scope: str | None = None) -> list[Any]:
    return get_collection(Keys.GLOBAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Any]:
    return get_collection(Keys.TRAINABLE_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Any]:
    return get_collection(Keys.LOCAL_VARIABLES, scope)
