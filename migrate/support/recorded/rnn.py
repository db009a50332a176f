"""Runs of a recurrent cell over a sequence. Past a row's length, its outputs are zero and its state holds still."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from . import ops
from .flow import while_loop
from .parts import builds
from .scopes import variable_scope

_map = tf.nest.map_structure


def swap_batch_and_time(value: Any) -> Any:
    value = tf.convert_to_tensor(value)
    return tf.transpose(value, [1, 0, *range(2, value.shape.rank)])


def has_rows(value: Any) -> bool:
    return not isinstance(value, tf.TensorArray) and value.shape.rank != 0


def shaped_like(old: Any, new: Any) -> Any:
    """What a loop carries must keep its structure, and all that was known of its shapes."""
    pairs = zip(tf.nest.flatten(old), tf.nest.flatten(new), strict=True)
    kept = [tf.ensure_shape(it, was.shape) if has_rows(it) and it.shape != was.shape else it for was, it in pairs]
    return tf.nest.pack_sequence_as(old, kept)


def held(is_over: Any, old: Any, new: Any) -> Any:
    pairs = zip(tf.nest.flatten(old), tf.nest.flatten(new), strict=True)
    return tf.nest.pack_sequence_as(new, [ops.where(is_over, was, it) if has_rows(it) else it for was, it in pairs])


def _step(cell: Any, inputs: Any, state: Any, time: Any, lengths: Any) -> tuple[Any, Any]:
    output, new_state = cell(inputs, state)
    if lengths is None:
        return output, new_state
    is_over = time >= tf.cast(lengths, tf.int32)
    return held(is_over, _map(tf.zeros_like, output), output), held(is_over, state, new_state)


def _start(cell: Any, initial_state: Any, rows: Any, axis: int, dtype: Any) -> Any:
    if initial_state is not None:
        return initial_state
    if not dtype:
        raise ValueError("If there is no initial_state, you must give a dtype.")
    first = tf.nest.flatten(rows)[0]
    return cell.zero_state(first.shape[axis] or tf.shape(first)[axis], dtype)


@builds
def static_rnn(
    cell: Any, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None, scope: Any = None
) -> tuple[list[Any], Any]:
    outputs = []
    with variable_scope(scope or "rnn") as entered:
        state = _start(cell, initial_state, inputs[0], 0, dtype)
        for time, given in enumerate(inputs):
            output, state = _step(cell, given, state, time, sequence_length)
            outputs.append(output)
            entered.reuse_variables()
    return outputs, state


@builds
def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    steps = _map(tf.convert_to_tensor if time_major else swap_batch_and_time, inputs)
    first = tf.nest.flatten(steps)[0]
    count = tf.shape(first)[0]
    sources = _map(lambda it: tf.TensorArray(it.dtype, count, element_shape=it.shape[1:]).unstack(it), steps)

    def advance(time: Any, state: Any, history: Any) -> tuple[Any, Any, Any]:
        output, new_state = _step(cell, _map(lambda it: it.read(time), sources), state, time, sequence_length)
        history = [array.write(time, it) for array, it in zip(history, tf.nest.flatten(output), strict=True)]
        return time + 1, shaped_like(state, new_state), history

    with variable_scope(scope or "rnn"):
        state = _start(cell, initial_state, steps, 1, dtype)
        dtype = dtype or tf.nest.flatten(state)[0].dtype
        shapes = [first.shape[1:2].concatenate(size) for size in tf.nest.flatten(cell.output_size)]
        start = 0, state, [tf.TensorArray(dtype, count, element_shape=shape) for shape in shapes]
        options = {"parallel_iterations": parallel_iterations or 32, "maximum_iterations": count}
        _, state, history = while_loop(lambda time, *rest: time < count, advance, start, **options)
    outputs = [tf.ensure_shape(array.stack(), first.shape[:1].concatenate(it)) for array, it in zip(history, shapes)]
    outputs = tf.nest.pack_sequence_as(cell.output_size, outputs)
    return outputs if time_major else _map(swap_batch_and_time, outputs), state


def _reversed(values: Any, lengths: Any, axis: int) -> Any:
    if lengths is None:
        return _map(lambda it: tf.reverse(it, [axis]), values)
    return _map(lambda it: tf.reverse_sequence(it, lengths, axis, 1 - axis), values)


@builds
def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    axis, options = 0 if time_major else 1, (dtype, parallel_iterations, swap_memory, time_major)
    with variable_scope(scope or "bidirectional_rnn"):
        forward, state_fw = dynamic_rnn(cell_fw, inputs, sequence_length, initial_state_fw, *options, "fw")
        turned = _reversed(inputs, sequence_length, axis)
        backward, state_bw = dynamic_rnn(cell_bw, turned, sequence_length, initial_state_bw, *options, "bw")
    return (forward, _reversed(backward, sequence_length, axis)), (state_fw, state_bw)


@builds
def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any, Any]:
    def turned(steps: Any) -> Any:
        return steps[::-1] if sequence_length is None else tf.unstack(_reversed(tf.stack(steps), sequence_length, 0))

    with variable_scope(scope or "bidirectional_rnn"):
        forward, state_fw = static_rnn(cell_fw, inputs, initial_state_fw, dtype, sequence_length, "fw")
        backward, state_bw = static_rnn(cell_bw, turned(inputs), initial_state_bw, dtype, sequence_length, "bw")
    return [tf.concat(pair, -1) for pair in zip(forward, turned(backward))], state_fw, state_bw


def _stacked(layer: Callable[..., Any], inputs: Any, scope: Any, *lists: Any) -> tuple[Any, ...]:
    """`lists` are the cells of both directions, and then their initial states."""
    states = []
    with variable_scope(scope or "stack_bidirectional_rnn"):
        for index, cells in enumerate(zip(*lists[:2], strict=True)):
            with variable_scope(f"cell_{index}") as entered:
                inputs, *pair = layer(cells, inputs, [given[index] if given else None for given in lists[2:]], entered)
            states.append(pair)
    return (inputs, *zip(*states))


@builds
def stack_bidirectional_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[Any, ...]:
    def layer(cells: Any, below: Any, starts: Any, entered: Any) -> Any:
        return static_bidirectional_rnn(*cells, below, *starts, dtype, sequence_length, entered)

    return _stacked(layer, inputs, scope, cells_fw, cells_bw, initial_states_fw, initial_states_bw)


@builds
def stack_bidirectional_dynamic_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[Any, ...]:
    def layer(cells: Any, below: Any, starts: Any, _: Any) -> Any:
        options = (dtype, parallel_iterations, swap_memory, time_major)
        outputs, pair = bidirectional_dynamic_rnn(*cells, below, sequence_length, *starts, *options)
        return tf.concat(outputs, 2), *pair

    return _stacked(layer, inputs, scope, cells_fw, cells_bw, initial_states_fw, initial_states_bw)


@builds
def rnn_decoder(
    decoder_inputs: Any,
    initial_state: Any,
    cell: Any,
    loop_function: Callable[..., Any] | None = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """With a `loop_function`, each input after the first is made from the output before it."""
    outputs: list[Any] = []
    state = initial_state
    with variable_scope(scope or "rnn_decoder") as entered:
        for time, given in enumerate(decoder_inputs):
            if time and loop_function:
                with variable_scope("loop_function"):
                    given = loop_function(outputs[-1], time)
            output, state = cell(given, state)
            outputs.append(output)
            entered.reuse_variables()
    return outputs, state
