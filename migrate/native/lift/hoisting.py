"""Gives a `State` a statement and a name of its own, where it stands in an expression that steps would evaluate."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import TypeVar

from migrate.native.analysis.activity import BUILDS, Activity
from migrate.native.analysis.values import TENSORS, Kind, kinds_of
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.walking import evaluated, fresh, holds, identifiers, last_name, walk
from migrate.native.lift import optimizers, syntax
from migrate.native.lift.edits import Edits
from migrate.native.lift.syntax import NotPlain, ancestors, substitute, symbol, target_of, those

Owner = TypeVar("Owner", ir.Function, ir.Module)
Shared = Mapping[ir.Origin | None, ir.Origin | None]
"""For a call that only finds variables again, the call that made them."""
Parents = Mapping[ir.Node, ir.Node]

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_KINDS = {"optimizers.": "optimizer", "native_rnn.": "cell", "tf.Variable": "weights", "layers.Conv": "conv"}


def hoist_state(owner: Owner, module: ir.Module, activity: Activity, shared: Shared) -> Owner:
    """Afterwards each `State` is on the right of an assignment, or in a container there."""
    nodes, edits = list(evaluated(owner.body)), Edits()
    parents = syntax.parents_in(nodes)
    # The end of a call is the moment at which TF1 made its variables.
    states = sorted(those(ir.State, nodes), key=lambda it: it.origin.end if it.origin else 0)
    loose = [it for it in states if it.origin not in shared and _is_evaluated_by_steps(it, parents, activity)]
    defined, is_saving = _survey(module)
    taken = identifiers(owner) | defined
    names = {it: ir.Name(name, owner.origin) for it, name in _names(loose, parents, taken, is_saving).items()}
    for state in states:
        statement, remark = those(ir.Statement, ancestors(state, parents))[0], optimizers.explanation(state.value)
        if state in names:
            made = ir.Assign((replace(names[state]),), replace(state, value=substitute(state.value, names)))
            edits.before[statement] += [made, remark] if remark else [made]
            edits.replace(state, names[state])
        elif remark:
            edits.after[statement].append(remark)
    return _share(edits.apply(owner), shared)


@lru_cache(maxsize=8)
def _survey(module: ir.Module) -> tuple[set[str], bool]:
    """The names of its functions and classes, and whether it saves. Each of its functions asks."""
    defined = {it.name for it in module.body.statements if isinstance(it, ir.Function | ir.Class)}
    return defined, any(symbol(it) == "checkpoints.Saver" for it in walk(module))


def _is_evaluated_by_steps(state: ir.State, parents: Parents, activity: Activity) -> bool:
    around = list(takewhile(lambda it: not isinstance(it, ir.Statement | ir.State), ancestors(state, parents)))
    flow = activity.flow

    def computes(node: ir.Node) -> bool:
        if isinstance(node, ir.Call) and Kind.OBJECT in flow.kinds(node):  # It wraps a cell.
            return any(kinds_of(flow.leaves(flow.of(it))) & TENSORS for it in syntax.arguments_of(node))
        if isinstance(node, ir.Operation):
            return bool(activity.itself.get(node.origin, 0) & BUILDS)
        return isinstance(node, ir.Call | ir.Attribute | ir.Subscript | ir.Built | ir.Run)

    is_chosen = any(isinstance(it, ir.Comprehension) or syntax.operator_of(it) in ("if", "and", "or") for it in around)
    if is_chosen and any(map(computes, around)):
        raise NotPlain(state, "it makes and uses variables in a comprehension or a conditional expression")
    return any(map(computes, around))


def _names(states: list[ir.State], parents: Parents, taken: set[str], is_saving: bool) -> dict[ir.State, str]:
    """For what it is if that tells it apart, else for what it gives, else for its place in the row."""
    kinds = [_kind(it) for it in states]
    results = [last_name(target_of(those(ir.Statement, ancestors(it, parents))[0])) for it in states]
    found: dict[ir.State, str] = {}
    for at, (state, kind, result) in enumerate(zip(states, kinds, results, strict=True)):
        stem = syntax.trained_part(result)
        word = kind if kind in ("optimizer", "cell", "iterator", "weights") else "layer"
        choices = [f"{stem}_{word}"] if stem and results.count(result) == 1 and not stem.endswith(word) else []
        # An object of the program's own takes the name that its function had.
        is_own = not symbol(state.value) and word == "layer"
        if kinds.count(kind) == 1:
            choices.insert(0 if is_own or word != "layer" else 1, kind)
            choices.append(syntax.snake_case(syntax.callee_name(state.value).rpartition(".")[2]))
        choices += [f"{it}_{kind}" for it in _ORDINALS[kinds[:at].count(kind) :][:1]]
        # Where an update was called `optimizer`, the optimizer takes the name over, unless a checkpoint comes between.
        free = {kind} if is_own or (kind == result == "optimizer" and not is_saving) else set()
        found[state] = fresh([*choices, kind], taken - free | set(found.values()))
    return found


def _kind(state: ir.State) -> str:
    name = syntax.callee_name(state.value)
    plain = "iterator" if name == "iter" else syntax.snake_case(name.rpartition(".")[2]).removesuffix("_variable")
    return next((kind for sign, kind in _KINDS.items() if sign in name), plain)


def holders(owner: ir.Node) -> dict[ir.Origin | None, ir.Expression]:
    """For the origin of each `State`, the expression that finds its value afterwards, where there is a lasting one."""
    assignments = [
        it for it in those(ir.Assign, walk(owner)) if syntax.is_reference(target_of(it)) and holds(it, ir.State)
    ]
    counts = Counter((it.scope, it.id) for it in those(ir.Name, (it.targets[0] for it in assignments)))
    found: dict[ir.Origin | None, ir.Expression] = {}

    def look(value: ir.Node, path: ir.Expression) -> None:
        if isinstance(value, ir.State):
            found[value.origin] = path
        for at, item in enumerate(value.items if isinstance(value, ir.Sequence) else ()):
            look(item, ir.Subscript(path, ir.Constant(at)))
        for entry in value.entries if isinstance(value, ir.Dictionary) else ():
            if isinstance(entry.key, ir.Constant):
                look(entry.value, ir.Subscript(path, entry.key))

    for node in assignments:
        if not isinstance(target := node.targets[0], ir.Name) or counts[target.scope, show(target)] == 1:
            look(node.value, target)
    return found


def _share(owner: Owner, shared: Shared) -> Owner:
    again = [it for it in those(ir.State, evaluated(owner.body)) if it.origin in shared]
    found = holders(substitute(owner, dict.fromkeys(again, ir.Constant(None)))) if again else {}
    for state in again:
        if shared[state.origin] not in found:
            raise NotPlain(state, "it finds variables by name that it has made elsewhere")
    return substitute(owner, {it: syntax.copied(found[shared[it.origin]]) for it in again})
