"""Drops TF1's imports and set-up, writes each symbol out, and imports what those need."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from migrate.analysis.dotted import join
from migrate.native.analysis.values import Flow, Kind
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.variables import reads
from migrate.native.ir.walking import (
    evaluated,
    fresh,
    is_code,
    is_text,
    plain_import,
    rewrite,
    spell_symbols,
    text_of,
    walk,
    with_statements,
)

_OF_TF1 = frozenset({Kind.NAMESPACE, Kind.IMPORTED})
_HERE = ir.Simple("pass")
"""It holds the place of a dropped import until the new ones are written."""


def drop_tf1_imports(module: ir.Module, flow: Flow, is_os_shared: bool) -> ir.Module:
    """`is_os_shared` if another module may get `os` from this one by a star import."""

    def drop(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Import):
            names = tuple(it for it in node.names if not flow.kinds(it) or flow.kinds(it) - _OF_TF1)
            return node if names == node.names else ir.Block((replace(node, names=names), _HERE)) if names else _HERE
        if isinstance(node, ir.Assign) and any(text_of(it) == "TF_USE_LEGACY_KERAS" for it in walk(node.targets[0])):
            return _HERE
        if isinstance(node, ir.Try) and _is_empty(node.body):
            return with_statements(ir.Block(), [_HERE, *filter(None, (node.otherwise, node.final))])
        if isinstance(node, ir.If) and _is_empty(node.body) and _is_empty(node.otherwise) and not _acts(node.test):
            return _HERE
        return node

    changed = rewrite(module, drop)
    statements = list(changed.body.statements)
    imports_os = [at for at, it in enumerate(statements) if isinstance(it, ir.Import) and show(it) == "import os"]
    ours = next((at for at in imports_os if statements[at + 1 : at + 2] == [_HERE]), None)
    if ours is not None and "TF_USE_LEGACY_KERAS" in map(text_of, walk(module)):
        # The compat form imported it for that variable, and the program may have come to rely on that.
        own = next((at for at in imports_os if at > ours), None)
        is_used = any(name.id == "os" for it in statements[:own] for name in reads(it))
        if not is_used and (own or not is_os_shared):
            del statements[ours]
    return replace(changed, body=with_statements(changed.body, statements))


def _is_empty(block: ir.Block | None) -> bool:
    return block is None or all(it is _HERE for it in filter(is_code, block.statements))


def _acts(node: ir.Node) -> bool:
    return any(isinstance(it, ir.Call) for it in walk(node))


def write_imports(module: ir.Module, taken: set[str]) -> ir.Module:
    """The runtime's modules go by their short names where the program has no use of its own for those."""
    roots = sorted({it.name.partition(".")[0] for it in walk(module) if isinstance(it, ir.Symbol)})
    local = {
        root: fresh([root, "tensorflow" if root == "tf" else f"tf_{root}", f"recorded_{root}"], taken) for root in roots
    }
    imports = [plain_import("tensorflow", local["tf"])] if "tf" in roots else []
    imports += [plain_import(f"recorded_{root}", local[root]) for root in roots if root != "tf"]
    statements = list(module.body.statements)
    needing = (
        at
        for at, it in enumerate(statements)
        if any(node is _HERE or isinstance(node, ir.Symbol) for node in evaluated(it))
    )
    after_imports = (
        at for at, it in enumerate(statements) if is_code(it) and not isinstance(it, ir.Import) and not is_text(it)
    )
    first_here = next((at for at, it in enumerate(statements) if it is _HERE), None)
    at = min(next(needing, len(statements)), next(after_imports, len(statements)) if first_here is None else first_here)
    while (
        at
        and statements[min(at, len(statements) - 1)] is not _HERE
        and not is_code(statements[at - 1])
        and any(map(is_code, statements[:at]))
    ):
        at -= 1
    statements[at:at] = imports

    def tidy(node: ir.Node) -> ir.Node:
        if not isinstance(node, ir.Block):
            return node
        return with_statements(node, (it for it in node.statements if it is not _HERE))

    return spell_symbols(rewrite(replace(module, body=replace(module.body, statements=tuple(statements))), tidy), local)


def import_copies(module: ir.Module, copies: Mapping[Path, str], resolve: Callable[[str], Path | None]) -> ir.Module:
    """Imports the native copy of each module that keeps its compat form for other programs."""

    def change(node: ir.Node) -> ir.Node:
        if not isinstance(node, ir.Import):
            return node
        if node.module and (copy := copies.get(resolve(node.module) or Path())):
            return replace(node, module=node.module[: node.module.rfind(".") + 1] + copy)
        names = []
        for name in node.names:
            copy = copies.get(resolve(join(node.module, name.name) if node.module else name.name) or Path())
            names.append(ir.Imported(name.name[: name.name.rfind(".") + 1] + copy, name.local) if copy else name)
        return node if tuple(names) == node.names else replace(node, names=tuple(names))

    return rewrite(module, change)
