"""Iterators become Python's own, and a queue runner that reads lines of text in order becomes a data set."""

from dataclasses import replace
from itertools import pairwise

from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.variables import assigned_in, reads
from migrate.native.ir.walking import (
    call,
    evaluated,
    fresh,
    identifiers,
    is_code,
    last_name,
    method_name,
    receiver,
    rewrite,
    walk,
)
from migrate.native.lift import syntax
from migrate.native.lift.syntax import NotPlain, arguments_of, copied, given, substitute, symbol, those

_ITERATORS = ("data.one_shot_iterator", "data.initializable_iterator")
_OF_THREADS = ("tf.train.Coordinator", "queues.start_queue_runners")
_OF_LINES = ("queues.string_input_producer", "queues.TextLineReader", "read", "queues.batch")


def lower_pipelines(module: ir.Module) -> ir.Module:
    if any(symbol(it) == "queues.batch" for it in walk(module)):
        module = _without_threads(module)
        module = substitute(
            module, {old: new for it in those(ir.Block, walk(module)) for old, new in _queues(it, module).items()}
        )
    bodies = [module.body, *(it.body for it in those(ir.Function, walk(module)))]
    module = substitute(module, {old: new for it in bodies for old, new in _restarts(it).items()})
    return rewrite(module, lambda it: _iterator(arguments_of(it)[0]) if symbol(it) in _ITERATORS else it)


def is_iterator(node: ir.Node | None) -> bool:
    return isinstance(node, ir.State) and syntax.callee_name(node.value) == "iter"


def _iterator(dataset: ir.Expression) -> ir.Expression:
    return ir.State(call(ir.Name("iter"), dataset))


def _restarts(body: ir.Block) -> dict[ir.Node, ir.Node]:
    """Running an iterator's initializer becomes its assignment over again, unless that has only just taken place."""
    nodes, changes = list(evaluated(body)), dict[ir.Node, ir.Node]()
    assignments = [(show(it.targets[0]), it) for it in those(ir.Assign, nodes)]
    made = {f"<run {name}.initializer>": it for name, it in assignments if symbol(it.value) in _ITERATORS}
    for block in those(ir.Block, nodes) if made else ():
        for before, node in pairwise([None, *filter(is_code, block.statements)]):
            if node and (first := made.get(show(node))):
                dataset, later = (
                    arguments_of(first.value)[0],
                    assignments[[it for _, it in assignments].index(first) + 1 :],
                )
                if not syntax.is_reference(dataset) or any(
                    name in (show(dataset), show(first.targets[0])) for name, _ in later
                ):
                    raise NotPlain(node, "it starts an iterator whose data set has no name of its own")
                changes[node] = (
                    ir.Block() if before is first else ir.Assign((copied(first.targets[0]),), copied(first.value))
                )
    return changes


def _without_threads(module: ir.Module) -> ir.Module:
    names = {last_name(it.targets[0]) for it in those(ir.Assign, walk(module)) if symbol(it.value) in _OF_THREADS}

    def change(node: ir.Node) -> ir.Node:
        done = syntax.expression_of(node) or syntax.value_of(node)
        is_ending = done and method_name(done) in ("request_stop", "join") and last_name(receiver(done)) in names
        return ir.Block() if symbol(done) in _OF_THREADS or is_ending else node

    changed = rewrite(module, change)
    if any(it.id in names for it in reads(changed)):
        raise NotPlain(module, "it asks its coordinator when to stop")
    return changed


def _queues(block: ir.Block, module: ir.Module) -> dict[ir.Node, ir.Node]:
    """The statements between the read and the batch make one example of one line."""
    assignments = those(ir.Assign, block.statements)
    steps = [it for kind in _OF_LINES for it in assignments if (symbol(it.value) or method_name(it.value)) == kind]
    if len(calls := those(ir.Call, (it.value for it in steps))) != len(_OF_LINES):
        return {}
    producer, reader, read, batch = steps
    files = given(calls[0], "string_tensor num_epochs shuffle name capacity", "num_epochs")
    header, sizes = given(calls[1], "skip_header_lines name"), given(calls[3], "tensors batch_size capacity name")
    between = block.statements[block.statements.index(read) + 1 : block.statements.index(batch)]
    key, line = syntax.items_of(read.targets[0])[0], syntax.items_of(read.targets[0])[-1]
    inside = {name for it in (read, *between) for _, name in assigned_in(it)}
    outside = {it.id for it in reads(substitute(module, dict.fromkeys((read, *between, batch), ir.Block())))}
    is_used = inside & outside or any(it.id == last_name(key) for node in (*between, batch) for it in reads(node))
    is_in_order = syntax.literal(files.get("shuffle")) is False and isinstance(sizes["tensors"], ir.Sequence)
    if not isinstance(line, ir.Name) or is_used or not is_in_order:
        raise NotPlain(producer, "its queue runner does more than read lines in order")
    parse, batches = (ir.Name(fresh([it], identifiers(module)), line.scope) for it in ("parse_line", "batches"))
    body = ir.Block((*between, ir.Simple("return", (syntax.together(syntax.items_of(sizes["tensors"])),))))
    body = rewrite(body, lambda it: replace(it, scope=None) if isinstance(it, ir.Name) and it.id in inside else it)
    lines: ir.Expression = ir.Symbol("tf.data.TextLineDataset")
    if "skip_header_lines" in header:
        lines = ir.Lambda(
            (ir.Parameter("file"),), _chain(call(lines, ir.Name("file")), skip=[header["skip_header_lines"]])
        )
    names = _chain(syntax.calling(calls[0], "tf.data.Dataset.from_tensor_slices", files["string_tensor"]), repeat=[])
    examples = ir.Attribute(_chain(copied(reader.targets[0]), map=[parse]), "batch")
    start = ir.Assign((batches,), _iterator(call(examples, sizes["batch_size"], drop_remainder=ir.Constant(True))))
    return dict.fromkeys(between, ir.Block()) | {
        producer: replace(producer, value=names),
        reader: replace(reader, value=_chain(copied(producer.targets[0]), flat_map=[lines])),
        read: ir.Function((), parse.id, (ir.Parameter(line.id),), body, line.scope),
        batch: ir.Block((start, replace(batch, value=_chain(copied(batches), get_next=[])))),
    }


def _chain(start: ir.Expression, **methods: list[ir.Expression]) -> ir.Expression:
    for name, arguments in methods.items():
        start = call(ir.Attribute(start, name), *arguments)
    return start
