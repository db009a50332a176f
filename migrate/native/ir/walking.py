"""Reading and rebuilding trees of nodes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any, TypeVar

from migrate.native.ir import nodes as ir
from migrate.source.cells import SEPARATOR

N = TypeVar("N", bound=ir.Node)
_NOT_CHILDREN = frozenset({"origin", "scope", "id", "name", "keyword", "operator", "alias", "module", "text", "trails"})


def child_fields(node: ir.Node) -> tuple[str, ...]:
    return _CHILD_FIELDS[type(node)]


def _child_fields(kind: type[ir.Node]) -> tuple[str, ...]:
    if kind is ir.Constant:
        return ()
    plain = _NOT_CHILDREN if kind is ir.Handler else _NOT_CHILDREN | {"kind"}
    return tuple(field.name for field in fields(kind) if field.name not in plain)


_CHILD_FIELDS = {
    kind: _child_fields(kind) for kind in vars(ir).values() if isinstance(kind, type) and issubclass(kind, ir.Node)
}
_EVALUATED_FIELDS = _CHILD_FIELDS | {kind: _CHILD_FIELDS[kind][:-1] for kind in (ir.Function, ir.Lambda)}
_KEPT = (ir.Module, ir.Block)
_NAMED = frozenset({ir.Parameter, ir.Function, ir.Class, ir.Handler})


def children(node: ir.Node) -> list[ir.Node]:
    """In the order of the source."""
    found: list[ir.Node] = []
    for name in _CHILD_FIELDS[type(node)]:
        child = getattr(node, name)
        if type(child) is tuple:
            found += child
        elif child is not None:
            found.append(child)
    return found


def walk(node: ir.Node) -> Iterator[ir.Node]:
    return iter(_walked(node) if type(node) in _KEPT else _gather(node, _CHILD_FIELDS, []))


def evaluated(node: ir.Node) -> Iterator[ir.Node]:
    """The nodes that run when this one does: not the bodies of the functions that it defines."""
    return iter(_evaluated(node) if type(node) is ir.Block else _gather(node, _EVALUATED_FIELDS, []))


# Nodes never change, and most passes leave most blocks alone, so each block is listed once.
@lru_cache(maxsize=1 << 16)
def _walked(node: ir.Node) -> list[ir.Node]:
    return _gather(node, _CHILD_FIELDS, [])


@lru_cache(maxsize=1 << 16)
def _evaluated(node: ir.Node) -> list[ir.Node]:
    return _gather(node, _EVALUATED_FIELDS, [])


def _gather(node: ir.Node, below: Mapping[Any, tuple[str, ...]], found: list[ir.Node]) -> list[ir.Node]:
    found.append(node)
    for name in below[type(node)]:
        child = getattr(node, name)
        if type(child) is tuple:
            for item in child:
                _gather(item, below, found)
        elif type(child) is ir.Block:
            found += _walked(child) if below is _CHILD_FIELDS else _evaluated(child)
        elif child is not None:
            _gather(child, below, found)
    return found


def holds(node: ir.Node, *kinds: type[ir.Node]) -> bool:
    """Whether a node of one of the kinds is in it. It is many times as quick as a pass, which can then be spared."""
    return not set(kinds).isdisjoint(map(type, walk(node)))


def map_children(node: N, change: Callable[[Any], ir.Node]) -> N:
    """The node itself if no child changes."""
    if isinstance(node, ir.Block):
        return with_statements(node, [change(statement) for statement in node.statements])  # type: ignore[return-value]
    changes: dict[str, Any] | None = None
    for name in _CHILD_FIELDS[type(node)]:
        old = getattr(node, name)
        new = tuple(map(change, old)) if type(old) is tuple else old and change(old)
        if new is not old and new != old:
            changes = {**(changes or {}), name: new}
    return replace(node, **changes) if changes else node


def rewrite(node: N, change: Callable[[Any], ir.Node]) -> N:
    """Applies `change` to each node, after it has been applied to that node's children."""

    def apply(item: ir.Node) -> ir.Node:
        return change(map_children(item, apply) if _CHILD_FIELDS[type(item)] else item)

    return apply(node)  # type: ignore[return-value]


def with_statements(block: ir.Block, statements: Iterable[Any]) -> ir.Block:
    """Splices nested blocks in. The comments right above a deleted statement go with it."""
    flat: list[ir.Statement] = []
    for statement in statements:
        if not isinstance(statement, ir.Block):
            flat.append(statement)
        elif statement.statements:
            flat += statement.statements
        else:
            while any(map(is_code, flat)) and is_remark(flat[-1]):
                flat.pop()
    return block if tuple(flat) == block.statements else replace(block, statements=tuple(flat))


def is_code(statement: ir.Statement) -> bool:
    return not isinstance(statement, ir.Comment)


def is_cell_break(statement: ir.Statement) -> bool:
    return isinstance(statement, ir.Comment) and statement.text.strip() == SEPARATOR


def is_remark(statement: ir.Statement) -> bool:
    return isinstance(statement, ir.Comment) and bool(statement.text) and not is_cell_break(statement)


def is_blank(statement: ir.Statement) -> bool:
    return isinstance(statement, ir.Comment) and not statement.text


def in_place_of(old: ir.Node, new: N) -> N:
    return replace(new, origin=old.origin)


def call(callee: str | ir.Expression, /, *arguments: ir.Expression, **keywords: ir.Expression) -> ir.Call:
    """A string is the name of a `Symbol`."""
    listed = [*map(ir.Argument, arguments), *(ir.Argument(value, name) for name, value in keywords.items())]
    return ir.Call(ir.Symbol(callee) if isinstance(callee, str) else callee, tuple(listed))


def method_name(node: ir.Node) -> str | None:
    return node.callee.name if isinstance(node, ir.Call) and isinstance(node.callee, ir.Attribute) else None


def receiver(node: ir.Node) -> ir.Expression | None:
    """The object whose method the node calls."""
    return node.callee.value if isinstance(node, ir.Call) and isinstance(node.callee, ir.Attribute) else None


def bound_arguments(node: ir.Call, parameters: Iterable[str]) -> dict[str, ir.Argument] | None:
    """The arguments by their parameters, or None if some are spread with a star or are too many."""
    names = iter(parameters)
    bound = {argument.keyword or next(names, "*"): argument for argument in node.arguments}
    return None if bound.keys() & {"*", "**"} else bound


def is_none(node: ir.Node | None) -> bool:
    return node is None or (isinstance(node, ir.Constant) and node.value is None)


def text_of(node: ir.Node | None) -> str | None:
    """The value of a string literal."""
    return node.value if isinstance(node, ir.Constant) and isinstance(node.value, str) else None


def is_text(node: ir.Node) -> bool:
    """Whether it is a statement that is only a string, such as a docstring."""
    return isinstance(node, ir.Simple) and not node.keyword and text_of(node.operands[0]) is not None


def last_name(node: ir.Node | None) -> str:
    return node.id if isinstance(node, ir.Name) else node.name if isinstance(node, ir.Attribute | ir.Symbol) else ""


def identifiers(node: ir.Node) -> set[str]:
    """Every name of a variable, parameter, function or class that occurs in the node."""
    found = set()
    for item in walk(node):
        if type(item) is ir.Name:
            found.add(item.id)
        elif type(item) in _NAMED:
            found.add(getattr(item, "name", None) or "")
        elif type(item) is ir.Imported:
            found.add(item.local)
    return found


def fresh(choices: Iterable[str], taken: set[str]) -> str:
    """The first choice that is free. Only if none is does the first get a number."""
    listed = list(choices)
    numbered = (f"{listed[0]}_{number}" for number in range(2, len(taken) + 3))
    return next(name for group in (listed, numbered) for name in group if name not in taken)


def spell_symbols(node: N, roots: Mapping[str, str]) -> N:
    """Writes each symbol as a dotted name. `roots` has the local name for its first word, or for all of it."""

    def spell(item: ir.Node) -> ir.Node:
        if not isinstance(item, ir.Symbol):
            return item
        root, *rest = [item.name] if item.name in roots else item.name.split(".")
        return dotted_name(roots[root], *rest) if root in roots else item

    return rewrite(node, spell)


def plain_import(module: str, local: str) -> ir.Import:
    return ir.Import(None, (ir.Imported(module, None if local == module else local),))


def dotted_name(root: str, *attributes: str) -> ir.Expression:
    written: ir.Expression = ir.Name(root)
    for name in attributes:
        written = ir.Attribute(written, name)
    return written
