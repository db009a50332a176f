"""Steps: functions that call the model with inputs, and return some of its outputs as numpy values.

    @nets.step
    def train(x, y):
        model = nets.call(self, x=x, y=y)
        model.train_op()
        return model.loss

A step is first rehearsed on the tensors of the model's first call, which shows what it asks for. It is traced as a
`tf.function` once for each such request. With `tf.config.run_functions_eagerly(True)`, the model's code runs on real
values each time. Updates take place when the step returns, so its tensors are from before them, and its
variables from after.
"""

import collections
import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from .calls import Outputs, mapped
from .effects import tensors_in
from .parts import Net, Replay, as_handle, changed, current, now, once
from .plans import Plan
from .snapshots import Shared, is_value
from .weights import Weights, in_use

SparseValue = collections.namedtuple("SparseValue", ["indices", "values", "dense_shape"])
SlicesValue = collections.namedtuple("SlicesValue", ["values", "indices", "dense_shape"])
_RESULTS = (tf.Tensor, tf.Variable, tf.TensorArray, tf.__internal__.CompositeTensor)
# TensorFlow would otherwise run every stateful op that is traced, such as a loop whose result the step does not use.
_ONLY_WHAT_IS_NEEDED = {"_disable_acd": True}


class Update(Shared):
    """Calling it, or returning it, makes it a part of the step."""

    def __init__(self, op: Any, called: list[Any]) -> None:
        self._op, self._called = op, called

    def __call__(self) -> None:
        self._called.append(self._op)


def step(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def run(*arguments: Any, **keywords: Any) -> Any:
        return once(lambda: _run(function, arguments, keywords))

    return run


def traced(function: Callable[[], Any]) -> Callable[[], Any]:
    """A step without inputs as a function of tensors, for use inside a data set."""
    rehearsal = _Rehearsal(function, (), {})
    concrete = _Traced(rehearsal).concrete
    return lambda: concrete()[:-1]


def _run(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    rehearsal = _Rehearsal(function, arguments, keywords)
    # Steps that make the same request share a trace, so one of them warms the other up.
    key = (*map(id, rehearsal.inputs), None, *map(id, rehearsal.results), None, *rehearsal.called)
    # A variable that is given as an input has that value for the length of the step.
    kept = [(variable, variable.numpy(), variable.is_set) for variable in rehearsal.overridden]
    try:
        for variable, value in rehearsal.overridden.items():
            variable.load(value, rehearsal.weights)
        values = iter(rehearsal.weights.own(key, lambda: _Traced(rehearsal)).run(rehearsal))
        return mapped(lambda output: _as_numpy(output, values), rehearsal.result)
    finally:
        for variable, value, is_set in kept:
            variable.set(value)
            variable.is_set = is_set


class _Rehearsal:
    """What a step asks for, found by running it on the tensors of the first call."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.function, self.arguments, self.keywords = function, arguments, keywords
        self.inputs: list[Any] = []
        self.given: list[Any] = []
        self.overridden: dict[Any, Any] = {}
        self.asked: list[Any] = []
        self.called: list[Any] = []
        self._chosen: Weights | None = None
        with changed(step=self):
            self.result = function(*arguments, **keywords)
        self.results = []
        for output in _leaves(self.result):
            if isinstance(output, Update):
                output()
            elif isinstance(output, _RESULTS):
                self.results.append(output)
        self.weights = in_use(self._chosen, _net_of([*self.asked, *self.inputs]))

    def start(self, pairs: list[tuple[Any, Any]], weights: Weights | None) -> Callable[[Any], Any]:
        self._chosen = weights
        for first, value in pairs:
            self._take(self._named(first), value)
        return self._look_up

    def _take(self, first: Any, value: Any) -> None:
        if isinstance(first, tf.Tensor):
            self.inputs.append(first)
            self.given.append(value)
        elif isinstance(first, tf.Variable):
            self.overridden[first] = value
        elif isinstance(first, tf.SparseTensor):
            self._take((first.indices, first.values, first.dense_shape), tuple(value))
        elif isinstance(first, (tuple, list)) and len(first) == len(value):
            for pair in zip(first, value):
                self._take(*pair)
        else:
            raise TypeError(f"{first!r} is not an input of the model, or its value has another structure")

    def _look_up(self, first: Any) -> Any:
        first = self._named(first)
        if not is_value(first) and not isinstance(first, tf.Variable):
            raise TypeError(f"{first!r} is not an output of the model")
        self.asked.append(first)
        return Update(first, self.called) if isinstance(first, tf.Operation) else first

    def _named(self, first: Any) -> Any:
        chosen = self._chosen or now.weights
        return named(first, chosen and chosen.net) if isinstance(first, str) else first


def named(name: str, net: Net | None = None) -> Any:
    """The variable, input or output that the model's code gave this name."""
    net = net or current()
    return net.by_name[name[:-2]] if name[:-2] in net.by_name else as_handle(net.books.trace.as_graph_element(name))


def _net_of(firsts: list[Any]) -> Net | None:
    for first in firsts[:1]:
        return first.net if isinstance(first, tf.Variable) else first.graph.net
    return None


class _Traced:
    """One request of one step."""

    def __init__(self, rehearsal: _Rehearsal) -> None:
        self._rehearsal = rehearsal
        outputs = [*filter(is_value, rehearsal.results), *rehearsal.called]
        self._plan = Plan(rehearsal.weights.net, rehearsal.inputs, outputs)
        self._formats = [(first, first.dtype.as_numpy_dtype, first.shape) for first in rehearsal.inputs]
        self._checked: set[Any] = set()

    @functools.cached_property
    def concrete(self) -> Any:
        signature = [tf.TensorSpec(first.shape, first.dtype) for first in self._plan.inputs]
        options = {"autograph": False, "experimental_attributes": _ONLY_WHAT_IS_NEEDED}
        self._prepare()
        return tf.function(lambda *inputs: self._perform(inputs), **options).get_concrete_function(*signature)

    def _prepare(self) -> None:
        for prepare in self._plan.preparations:
            prepare(self._rehearsal.weights)

    def _perform(self, inputs: Any) -> list[Any]:
        with changed(weights=self._rehearsal.weights):
            return _Performance(self._plan, self._rehearsal, inputs).perform()

    def run(self, rehearsal: _Rehearsal) -> list[Any]:
        self._rehearsal = rehearsal  # An earlier step's variables may have other values by now.
        for action in self._plan.on_host:
            with changed(weights=rehearsal.weights, inputs=dict(zip(rehearsal.inputs, rehearsal.given))):
                action()
        if self._plan.is_empty:
            return [output for output in rehearsal.results if isinstance(output, tf.Variable)]
        if self._plan.changes_state:
            rehearsal.weights.net.books.state["is trained"] = True
        for variable in self._plan.assigned:
            variable.is_set = True
        inputs = [self._as_tensor(value, *form) for value, form in zip(rehearsal.given, self._formats)]
        if now.is_lifted or not tf.config.functions_run_eagerly():
            # The inputs have been checked, and checking them again would be a fifth of a small step's time.
            return self.concrete._call_flat(inputs, self.concrete.captured_inputs)
        self._prepare()
        return self._perform(inputs)

    def _as_tensor(self, value: Any, first: Any, dtype: Any, shape: Any) -> Any:
        if tf.is_symbolic_tensor(value):
            raise TypeError(f"the value for {first.name} is a tensor of the model, not data")
        array = np.asarray(value, dtype)
        if (id(first), array.shape) not in self._checked:
            if not shape.is_compatible_with(array.shape):
                raise ValueError(f"a value of shape {array.shape} does not fit the input {first.name} of shape {shape}")
            self._checked.add((id(first), array.shape))
        return tf.constant(array, first.dtype)


class _Performance:
    """A step on real inputs: traced, or eager."""

    def __init__(self, plan: Plan, rehearsal: _Rehearsal, inputs: Any) -> None:
        self._plan, self._rehearsal = plan, rehearsal
        self._replay = Replay(plan, dict(zip(map(id, plan.inputs), inputs)))
        self._tensors = dict(zip(map(id, rehearsal.given), inputs))
        self._called: list[Any] = []
        self._assigned = {id(update.result): update.variable for update in plan.deferred if update.variable is not None}

    def perform(self) -> list[Any]:
        arguments = [self._tensors.get(id(value), value) for value in self._rehearsal.arguments]
        keywords = {name: self._tensors.get(id(value), value) for name, value in self._rehearsal.keywords.items()}
        with changed(step=self):
            returned = _leaves(self._rehearsal.function(*arguments, **keywords))
        returned = [output for output in returned if is_value(output) or isinstance(output, tf.Variable)]
        last = tensors_in([returned, self._replay.done, self._called])
        for update in sorted(self._replay.deferred, key=self._plan.deferred.__getitem__):
            with tf.control_dependencies(last), changed(part=update.part, record=None):
                last = tensors_in(self._replay.deferred[update]())
        with tf.control_dependencies(last):
            values = [part for output in returned for part in _components(output)]
            # A step that returns nothing must still return something that waits for its updates.
            return [*map(tf.identity, values), tf.constant(True)]

    def start(self, pairs: Any, weights: Any) -> Callable[[Any], Any]:
        with self._tape():
            for part in self._plan.parts:
                self._replay.run(part)
        return self._look_up

    @contextlib.contextmanager
    def _tape(self) -> Iterator[None]:
        if not (tf.executing_eagerly() and self._plan.has_gradients):
            yield
            return
        with tf.GradientTape(persistent=True) as self._replay.tape:
            variables = self._rehearsal.weights.net.by_name.values()
            self._replay.tape.watch([variable for variable in variables if variable.dtype.is_floating])
            yield

    def _look_up(self, first: Any) -> Any:
        first = named(first, self._rehearsal.weights.net) if isinstance(first, str) else first
        value = self._assigned.get(id(first), self._replay.value_of(first))
        if isinstance(first, tf.Operation):
            return Update(None if value is first else value, self._called)
        if value is None or (value is first and tf.is_symbolic_tensor(first)):
            raise RuntimeError(f"no call of the model gives {first!r}; wrap the expression that makes it in nets.keep")
        return value


def _components(output: Any) -> list[Any]:
    if isinstance(output, (tf.SparseTensor, tf.IndexedSlices)):
        fields = (SparseValue if isinstance(output, tf.SparseTensor) else SlicesValue)._fields
        return [getattr(output, field) for field in fields]
    return [output]


def _as_numpy(output: Any, values: Iterator[Any]) -> Any:
    if isinstance(output, (tf.Tensor, tf.Variable)):
        return next(values).numpy()
    if isinstance(output, (tf.SparseTensor, tf.IndexedSlices)):
        kind = SparseValue if isinstance(output, tf.SparseTensor) else SlicesValue
        return kind(*(next(values).numpy() for _ in kind._fields))
    return None if isinstance(output, Update) else output


def _leaves(structure: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, structure)
    return found


@step
def evaluate(outputs: Any, inputs: Any = None, weights: Weights | None = None) -> Any:
    """A step for the runtime's own use, where the program hands over what is to be computed."""
    return Outputs(weights, None, inputs, {})[outputs]
