"""Finds what a Keras program does that would raise on Keras 3, or give other numbers.

Keras 2 ran each function of tensors once, as the model was built. Keras 3 builds with symbolic tensors that only layers
accept, and runs those functions later. The analysis goes by names, and errs towards an obstacle.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from migrate.native.diagnostics import Diagnostics
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.variables import bindings, reads
from migrate.native.ir.walking import children, evaluated, last_name, method_name, text_of, walk
from migrate.native.keras3 import catalog
from migrate.native.keras3.source import Source, makes_layer

_ENDS = ("input", "output", "inputs", "outputs")
_GIVE_DATA = re.compile(r"predict.*|fit.*|evaluate.*|.*_on_batch|len|int|int_shape|ndim|shape|dtype|name|print")
_OF_TENSORS = ("get_shape", "set_shape", "as_list", "eval")
_CALLBACK = "keras.callbacks.Callback"
_SETTING_UP = ("__init__", "build")
_READ_ONLY = ("path", "variables", "metrics", "losses", "dtype", "weights", "input", "output", "non_trainable_weights")
_KEEP_MASKS = re.compile(r"Masking|Embedding|Input|Dense|Dropout|Activation|LSTM|GRU|SimpleRNN|Bidirectional")
_CHANGED_TEXT = re.compile(r"cosine(_proximity|_similarity)?|input_\d+|ce|crossentropy|batch")
_HAS_INERTIA = re.compile(r"(?i)adadelta|adamax|nadam|SGD\([^)]*(,|momentum)")
_DRAWS = re.compile(r"(numpy\.)?random\.")
_Key = tuple[ir.Origin | None, str] | str
"""A variable, or the name of an attribute or function."""


def report(sources: Collection[Source], diagnostics: Diagnostics) -> None:
    symbolic = Symbolic(sources)
    own = {last_name(it) for source in sources for node in source.all(ir.Assign) for it in node.targets if _is_own(it)}
    own |= {it.name for source in sources for it in source.all(ir.Function)}
    calls = [(source, it) for source in sources for it in source.all(ir.Call)]
    is_masked = any(source.called(it).endswith(".Masking") or _is_set(it, "mask_zero") for source, it in calls)
    for source in sources:
        found = [*_outside_layers(source, symbolic), *_read_late(source, symbolic), *_attributes(source, own)]
        for id, node in (*found, *_others(source), *(_masked(source) if is_masked else ())):
            diagnostics.obstacle(id, node, f"`{getattr(node, 'name', None) or show(node).splitlines()[0][:60]}`")


class Symbolic:
    """Which expressions may be symbolic tensors, and which functions compute with tensors."""

    def __init__(self, sources: Collection[Source]) -> None:
        self._keys: set[_Key] = set()
        self._functions: dict[str, list[ir.Function]] = {}
        for home, it in [(source, it) for source in sources for it in source.all(ir.Function)]:
            name = getattr(home.parents[home.parents[it]], "name", "") if it.name == "__init__" else it.name
            self._functions.setdefault(name, []).append(it)
        self.computing = {source.owner(it) for source in sources for it in source.nodes if source.kind(it) == "op"}
        flows = [(source, *it) for source in sources for node in source.nodes for it in self._flows(source, node)]
        while more := {key for source, key, value in flows if key not in self._keys and self.holds(source, value)}:
            self._keys |= more

    def holds(self, source: Source, node: ir.Node) -> bool:
        if isinstance(node, ir.Call):
            if source.kind(node) == "model" or _GIVE_DATA.fullmatch(last_name(node.callee)):
                return False
            if last_name(node.callee) in self._keys or source.called(node).endswith(".Input"):
                return True
        elif isinstance(node, ir.Name):
            return (node.scope, node.id) in self._keys
        elif isinstance(node, ir.Attribute):
            is_end = node.name in _ENDS and not _is_own(node) and not re.search(r"(?i)arg|opt|flag|conf", show(node))
            return is_end or node.name in self._keys
        parts = children(node)[:1] if isinstance(node, ir.Subscript) else children(node)
        return not isinstance(node, ir.Lambda) and any(self.holds(source, it) for it in parts)

    def _flows(self, source: Source, node: ir.Node) -> Iterator[tuple[_Key, ir.Node]]:
        if isinstance(node, ir.Assign | ir.Loop | ir.Clause):
            value = getattr(node, "value", None) or getattr(node, "iterable", None) or children(node)[1]
            yield from ((variable, value) for variable in bindings(node))
            stores = (it for target in getattr(node, "targets", ()) for it in getattr(target, "items", [target]))
            yield from ((_key(it), value) for it in stores if not isinstance(it, ir.Name))
        elif isinstance(node, ir.Simple) and node.keyword == "return" and node.operands:
            yield getattr(source.owner(node), "name", ""), node.operands[0]
        elif isinstance(node, ir.Call) and isinstance(node.callee, ir.Attribute) and node.callee.name == "append":
            yield from ((_key(node.callee.value), it) for it in node.arguments)
        elif isinstance(node, ir.Call) and not source.kind(node):
            for function in self._functions.get(last_name(node.callee), ()):
                names = [it.name for it in function.parameters if it.name != "self"] or [""]
                for at, it in enumerate(node.arguments):
                    yield (function.origin, it.keyword or names[min(at, len(names) - 1)]), it


def _key(node: ir.Node) -> _Key:
    if isinstance(node, ir.Subscript):
        return _key(node.value)
    return (node.scope, node.id) if isinstance(node, ir.Name) else last_name(node)


def _is_own(node: ir.Node) -> bool:
    return isinstance(node, ir.Attribute) and last_name(node.value) == "self"


def _is_set(node: ir.Call, name: str) -> bool:
    return any(it.keyword == name and show(it.value) != "False" for it in node.arguments)


def _outside_layers(source: Source, symbolic: Symbolic) -> Iterator[tuple[str, ir.Node]]:
    for node in source.all(ir.Call):
        kind, name, owner = source.kind(node), last_name(node.callee), source.owner(node)
        is_given = any(symbolic.holds(source, it) for it in node.arguments)
        is_evaluated = any(source.called(it).endswith((".eval", ".get_value")) for it in source.above(node))
        is_early = isinstance(owner, ir.Module) or getattr(owner, "name", "") in _SETTING_UP
        if (
            (is_given and (kind == "op" or makes_layer(source, node) or name in ("partial", "compile", "add_loss")))
            or (kind == "op" and not is_evaluated and (is_early or _builds(source, owner)))
            or (name in _OF_TENSORS and any(symbolic.holds(source, it) for it in walk(node)))
        ):
            yield "keras-symbolic", node
        elif (makes_layer(source, node) and source.own_class(node)) or (
            kind == "state" and owner in symbolic.computing
        ):
            yield "keras-state", node
    # What is computed from a variable where it is made would be computed once, and have no gradient.
    for made in (it for it in source.all(ir.Assign) if makes_state(source, it.value)):
        for use in evaluated(children(source.owner(made))[-1]):
            is_test = getattr(use, "operator", "") in ("is", "is not", "if")
            operands = children(use) if isinstance(use, ir.Operation | ir.Subscript) and not is_test else ()
            if _key(made.targets[0]) in map(_key, operands):
                yield "keras-symbolic", use


def makes_state(source: Source, node: ir.Node) -> bool:
    return source.kind(node) == "state" or method_name(node) == "add_weight"


def _builds(source: Source, function: ir.Node) -> bool:
    return any(makes_layer(source, it) or source.kind(it) == "model" for it in evaluated(children(function)[-1]))


def _read_late(source: Source, symbolic: Symbolic) -> Iterator[tuple[str, ir.Node]]:
    calls = [it for it in source.all(ir.Call) if source.called(it).endswith(".Lambda") or method_name(it) == "compile"]
    given = [it for call in calls for argument in call.arguments for it in evaluated(argument)]
    named = {last_name(it) for it in given if isinstance(it, ir.Name | ir.Attribute)}
    called = {last_name(it.callee) for it in given if isinstance(it, ir.Call)}
    stores = [(it, node) for node in source.all(ir.Assign) for it in node.targets if isinstance(it, ir.Attribute)]
    counts = Counter(it.name for it, _ in stores)
    later = (it.name for it, node in stores if getattr(source.owner(node), "name", "") not in _SETTING_UP)
    changed = {name for name in later if counts[name] > 1} - {"built", "trainable"}
    changed |= {it.name for it, node in stores if node.operator}
    for function in (*source.all(ir.Function), *source.all(ir.Lambda)):
        name, maker = getattr(function, "name", None), getattr(source.owner(function), "name", None)
        is_late = function in given or name in named - called or maker in called or (name == "call")
        if not is_late and (function not in symbolic.computing or _builds(source, function)):
            continue
        body, inside = children(function)[-1], {it.origin for it in walk(function)}
        for read in (it for it in reads(body) if it.scope not in inside and not source.name(it)):
            if symbolic.holds(source, read):
                yield "keras-symbolic", read
            elif _is_rebound(source, read, function):
                yield "keras-late-value", read
        for node in walk(body):
            if _is_own(node) and symbolic.holds(source, node):
                yield "keras-symbolic", node
            elif isinstance(node, ir.Attribute) and (node.name in changed or _DRAWS.match(source.name(node))):
                yield "keras-late-value", node
            elif is_late and makes_layer(source, node):
                yield "keras-state", node


def _is_rebound(source: Source, read: ir.Name, function: ir.Node) -> bool:
    """Whether the variable may get another value after the function is defined."""
    sites, around = source.sites.get((read.scope, read.id), []), set(source.above(function))
    is_parameter = any(
        it.name == read.id and source.parents[it].origin is read.scope for it in source.all(ir.Parameter)
    )
    for site in sites:
        loops = {it for it in (site, *source.above(site)) if isinstance(it, ir.Loop | ir.Comprehension)}
        is_after = source.nodes.index(site) > source.nodes.index(function) or source.owner(site) not in around
        if loops & around or (is_after and (loops or len(sites) + is_parameter > 1)):
            return True
    return False


def _attributes(source: Source, own: set[str]) -> Iterator[tuple[str, ir.Node]]:
    stored = {it for node in source.all(ir.Assign) for it in node.targets}
    for node in source.all(ir.Attribute):
        holder, above = last_name(node.value), source.parents[node]
        is_lost = node.name in catalog.lost_attributes() and (node.name not in own or source.own_class(node))
        if source.name(node) or re.search(r"(?i)^(args?|opts?|flags|conf\w*|cfg|df|data\w*)$", holder):
            continue
        if (
            is_lost
            or (holder == "optimizer" and (node in stored or node.name not in ("lr", "learning_rate", "iterations")))
            or (node in stored and node.name in (*_ENDS, "layers") and not _is_own(node) and "model" in holder.lower())
            or (node in stored and _is_own(node) and node.name in _READ_ONLY and source.own_class(node))
            or (node in stored and _is_own(node) and node.name == "model" and source.own_class(node, _CALLBACK))
            or (node.name == "as_list" and isinstance(node.value, ir.Name) and "shape" in holder)
            or (node.name == "add_loss" and not source.own_class(node))
            or (node.name.endswith("trainable_weights") and isinstance(above, ir.Attribute))
        ):
            yield "keras-attribute", node


def _others(source: Source) -> Iterator[tuple[str, ir.Node]]:
    # Keras 3 trains what a layer holds. Keras 2.2 trained what `add_weight` made, or what the layer listed.
    for node in source.all(ir.Assign):
        is_unlisted = last_name(node.targets[0]) == "trainable_weights" and not lists_its_state(source, node)
        if is_unlisted or (source.kind(node.value) == "state" and source.own_class(node) and not source.standalone):
            yield "keras-state", node.targets[0]
    # `tf.keras` left the rows of an embedding alone that a batch does not use.
    if not source.standalone and any(source.called(it).endswith(".Embedding") for it in source.nodes):
        steps = (it for it in source.all(ir.Call) if "optimizers." in source.called(it) or method_name(it) == "compile")
        yield from (("parameter", it.callee) for it in steps if _HAS_INERTIA.search(show(it)))
    names = {text_of(it.value) for it in source.all(ir.Argument) if it.keyword == "name"}
    for text in source.all(ir.Constant):
        is_setting = any(method_name(it) in ("compile", "fit", "predict", "get_layer") for it in source.above(text))
        if is_setting and _CHANGED_TEXT.fullmatch(text_of(text) or "") and text.value not in names:
            yield "no-translation", text


def lists_its_state(source: Source, node: ir.Assign) -> bool:
    """Whether it is `self.trainable_weights = [...]` with all the variables of its layer, as they were made."""
    made = [it for it in walk(source.own_class(node) or node) if makes_state(source, it)]
    targets = [show(children(source.parents[it])[0]) for it in made]
    is_list = isinstance(node.value, ir.Sequence) and not node.operator and _is_own(node.targets[0])
    is_plain = all(source.called(it).endswith(".variable") or not source.kind(it) for it in made)
    return bool(is_list and is_plain and made) and targets == list(map(show, children(node.value)))


def _masked(source: Source) -> Iterator[tuple[str, ir.Node]]:
    """Which layers pass a mask on, and how, has changed, also between the releases of Keras 3."""
    for node in source.all(ir.Call):
        is_known = _KEEP_MASKS.fullmatch(last_name(node.callee)) and not _is_set(node, "return_sequences")
        if source.kind(node) == "layer" and not is_known:
            yield "keras-mask", node.callee
    yield from (("keras-mask", it) for it in source.all(ir.Class) if source.own_class(it.body))
