"""Points the imports of a lowered module at Keras 3, and adds those that its symbols need."""

from collections.abc import Collection
from dataclasses import replace
from itertools import groupby, takewhile

from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.variables import reads
from migrate.native.ir.walking import (
    fresh,
    identifiers,
    is_code,
    is_text,
    plain_import,
    rewrite,
    spell_symbols,
    walk,
    with_statements,
)
from migrate.native.keras3 import catalog
from migrate.native.keras3.lowering import GONE
from migrate.native.keras3.source import Source, imported_name


def write_imports(module: ir.Module, source: Source, exported: Collection[str]) -> ir.Module:
    """An import stays if the file still reads it, if another file does, or if it is of Keras and never was read."""
    used, was_used = ({*(it.id for it in reads(tree)), *exported} for tree in (module, source.module))
    roots = sorted({it.name.partition(".")[0] for it in walk(module) if isinstance(it, ir.Symbol)})
    leading = list(takewhile(lambda it: not _has_symbols(it), module.body.statements))
    bound: dict[str, str] = {}

    def moved(statement: ir.Import, item: ir.Imported) -> tuple[str | None, ir.Imported] | None:
        name = catalog.canonical(imported_name(statement, item).removesuffix(".*"))
        if not catalog.is_old(name):
            return (statement.module, item) if item.local in used or item.local not in was_used & {"os"} else None
        new, is_star = source.new_name(name), item.name == "*"
        is_idle = new and new.startswith("keras.") and item.local not in was_used
        if not new or not (item.local in used or is_idle or is_star):
            return None
        if statement in leading and new in ("tf", "keras"):
            bound[new] = item.local
        path = f"tensorflow{new[2:]}" if new.partition(".")[0] == "tf" else new
        parent, _, last = (f"{path}.*" if is_star else path).rpartition(".")
        alias = None if last == item.local else item.local
        return parent or None, item if (last, alias) == (item.name, item.alias) else ir.Imported(last, alias)

    def move(node: ir.Node) -> ir.Node:
        if not isinstance(node, ir.Import):
            return node
        pairs = list(filter(None, (moved(node, it) for it in node.names)))
        groups = groupby(sorted(pairs, key=lambda it: [pair[0] for pair in pairs].index(it[0])), lambda it: it[0])
        new = [ir.Import(parent, tuple(item for _, item in group)) for parent, group in groups]
        if [(it.module, it.names) for it in new] == [(node.module, node.names)]:
            return node
        return ir.Block((GONE, *(replace(it, origin=node.origin) for it in new[:1]), *new[1:], GONE))

    module = rewrite(module, move)
    statements, taken = list(module.body.statements), identifiers(module)
    taken -= {it for it in roots if source.name(ir.Name(it, module.origin)) == it}
    local = {it: bound.get(it) or fresh([it, "tensorflow" if it == "tf" else f"{it}_3"], taken) for it in roots}
    top, (first, last) = module.body.origin, _places(statements) if roots else (0, 0)
    for root in sorted(set(roots) - bound.keys(), key=lambda it: ("_" in it, it), reverse=True):
        name, at = "tensorflow" if root == "tf" else root, last if "_" in root else first
        statements.insert(at, plain_import(name, local[root]))

    def tidy(node: ir.Node) -> ir.Node:
        if not isinstance(node, ir.Block):
            return node
        kept = (it for it in node.statements if it is not GONE)
        return with_statements(node, (it for it in kept if node.origin is not top or show(it) != "pass"))

    return spell_symbols(rewrite(replace(module, body=replace(module.body, statements=tuple(statements))), tidy), local)


def _places(statements: list[ir.Statement]) -> tuple[int, int]:
    """Around the first run of imports of Keras or TensorFlow, and before the first symbol."""
    code = [at for at, it in enumerate(statements) if is_code(it) and not is_text(it)]
    needing = next(at for at in code if _has_symbols(statements[at]))
    start = next((at for at in code if statements[at] is GONE and at < needing), code[0])
    end = start
    while end < needing and (isinstance(statements[end], ir.Import) or statements[end] is GONE):
        end += 1
    held = [at for at in range(start, end) if statements[at] is GONE] or [end]
    return held[0], held[-1]


def _has_symbols(statement: ir.Statement) -> bool:
    return any(isinstance(it, ir.Symbol) for it in walk(statement))
