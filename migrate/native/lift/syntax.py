"""What the passes of lifting share: the way out, and small readers and makers of nodes."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from migrate.native.ir import nodes as ir
from migrate.native.ir.walking import (
    bound_arguments,
    children,
    is_code,
    is_none,
    last_name,
    map_children,
    rewrite,
    walk,
)

N = TypeVar("N", bound=ir.Node)
Modules = Mapping[Path, ir.Module]
Drivers = Collection[ir.Origin | None]
"""The modules and functions whose statements are divided among steps."""
START = "lift.start"
"""The symbol of a call that marks where the program initialised its variables."""
INPUT = "lift.input"
"""That of a placeholder, whose arguments are its shape, its dtype and any default."""
TAPE, SUMMARIES = (ir.Origin(Path(), 0, 0, 0, "") for _ in range(2))
"""The scopes of the two variables that each step makes for itself."""


class NotPlain(Exception):
    """The programs get the recorded form. The reason is a clause that starts with "it"."""

    def __init__(self, node: ir.Node, reason: str) -> None:
        origin = next((it.origin for it in walk(node) if it.origin), None)
        super().__init__(f"{reason} ({origin.path.name}, line {origin.line})" if origin else reason)


def symbol(node: ir.Node | None) -> str:
    """The name of the symbol that the node calls, if it does."""
    return node.callee.name if isinstance(node, ir.Call) and isinstance(node.callee, ir.Symbol) else ""


def given(node: ir.Call, parameters: str, refused: str = "") -> dict[str, ir.Expression]:
    """The arguments by name, without those that are None. `refused` may stand in `parameters`, to hold a place."""
    bound = bound_arguments(node, names := parameters.split())
    found = {name: it.value for name, it in (bound or {}).items() if not is_none(it.value)}
    if bound is None or found.keys() - names or found.keys() & refused.split():
        raise NotPlain(node, "it gives an argument that has no lifted form")
    return found


def picked(found: Mapping[str, ir.Expression], names: str) -> dict[str, ir.Expression]:
    """A word is `name`, or `new=old`."""
    pairs = ((word.partition("=")[0], word.rpartition("=")[2]) for word in names.split())
    return {new: found[old] for new, old in pairs if old in found}


def calling(old: ir.Call, name: str, /, *arguments: ir.Expression, **keywords: ir.Expression) -> ir.Call:
    """Another call in the place of `old`. The arguments that it keeps, keep their layout."""
    before = {it.value: it for it in old.arguments}
    pairs = [*((None, it) for it in arguments), *keywords.items()]
    listed = (replace(before[it], keyword=key) if it in before else ir.Argument(it, key) for key, it in pairs)
    return replace(old, callee=ir.Symbol(name, origin=old.callee.origin), arguments=tuple(listed))


def literal(node: ir.Node | None) -> Any:
    return node.value if isinstance(node, ir.Constant) else None


def is_reference(node: ir.Node | None) -> bool:
    return isinstance(node, ir.Name) or (isinstance(node, ir.Attribute) and is_reference(node.value))


def target_of(node: ir.Node) -> ir.Expression | None:
    """What a plain assignment assigns."""
    return node.targets[0] if isinstance(node, ir.Assign) and len(node.targets) == 1 and not node.operator else None


def value_of(node: ir.Node) -> ir.Expression | None:
    """The right side of an assignment."""
    return node.value if isinstance(node, ir.Assign) else None


def items_of(node: ir.Expression) -> tuple[ir.Expression, ...]:
    """Those of a list or tuple that is written out, or else the node itself."""
    return node.items if isinstance(node, ir.Sequence) else (node,)


def leaves_of(node: ir.Expression | None) -> list[ir.Expression]:
    """The same to any depth, and for dictionaries too."""
    if isinstance(node, ir.Dictionary):
        return [leaf for it in node.entries for leaf in leaves_of(it.value)]
    if isinstance(node, ir.Sequence) or operator_of(node) == "star":
        return [leaf for it in getattr(node, "items", ()) or getattr(node, "operands", ()) for leaf in leaves_of(it)]
    return [node] if node else []


def stored_by(node: ir.Node) -> list[ir.Expression]:
    """The names, attributes and subscripts that the node itself assigns or deletes."""
    if isinstance(node, ir.Loop | ir.Clause | ir.Context):
        return leaves_of(node.target)
    targets = node.targets if isinstance(node, ir.Assign) else ()
    deleted = node.operands if isinstance(node, ir.Simple) and node.keyword == "del" else ()
    return [leaf for it in (*targets, *deleted) for leaf in leaves_of(it)]


def arguments_of(node: ir.Node | None) -> list[ir.Expression]:
    return [it.value for it in node.arguments] if isinstance(node, ir.Call) else []


def callee_name(node: ir.Node | None) -> str:
    return last_name(node.callee) if isinstance(node, ir.Call) else ""


def operator_of(node: ir.Node | None) -> str:
    return node.operator if isinstance(node, ir.Operation) else ""


def keyword_of(node: ir.Node) -> str:
    return node.keyword if isinstance(node, ir.Simple) else ""


def has_code(block: ir.Block | None) -> bool:
    return block is not None and any(map(is_code, block.statements))


def expression_of(node: ir.Node) -> ir.Expression | None:
    """That of a statement which is only an expression."""
    return node.operands[0] if isinstance(node, ir.Simple) and not node.keyword else None


def statement(node: ir.Expression) -> ir.Statement:
    return ir.Simple("", (node,))


def together(nodes: Iterable[ir.Expression]) -> ir.Expression:
    listed = tuple(nodes)
    return listed[0] if len(listed) == 1 else ir.Sequence("tuple", listed)


def copied(node: N) -> N:
    """Analyses tell nodes apart by identity, so none may stand in a tree twice."""
    return rewrite(node, replace)


def substitute(node: N, changes: Mapping[Any, Any]) -> N:
    """What is put in is not searched again."""
    changed: N = changes[node] if node in changes else map_children(node, lambda it: substitute(it, changes))
    return changed


def substitute_each(modules: Modules, changes: Mapping[Any, Any]) -> Modules:
    return {path: substitute(module, changes) for path, module in modules.items()} if changes else modules


def change_each(modules: Modules, change: Callable[[Any], ir.Node]) -> Modules:
    return {path: rewrite(module, change) for path, module in modules.items()}


def all_nodes(modules: Modules) -> list[ir.Node]:
    return [node for module in modules.values() for node in walk(module)]


def those(kind: type[N], nodes: Iterable[ir.Node]) -> list[N]:
    return [it for it in nodes if isinstance(it, kind)]


def parents_in(nodes: Iterable[ir.Node]) -> dict[ir.Node, ir.Node]:
    return {child: node for node in nodes for child in children(node)}


def ancestors(node: ir.Node, parents: Mapping[ir.Node, ir.Node]) -> Iterator[ir.Node]:
    while node in parents:
        yield (node := parents[node])


def is_scope(node: ir.Node) -> bool:
    """Whether it is a `with` that only names or places what is in it."""
    scopes = ("nets.name_scope", "nets.variable_scope", "nets.device", "tf.name_scope", "tf.device")
    return isinstance(node, ir.With) and all(symbol(it.manager) in scopes for it in node.contexts)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower().strip("_")


def trained_part(update: str) -> str:
    """What the name of a training op says that it trains: `gen` for `train_gen_op` or `gen_solver`."""
    return re.sub(r"(_(op|step|train|opt|optim|optimi[sz]er|solver))+$", "", update.strip("_")).removeprefix("train_")
