"""Imports what the lifted form needs besides TensorFlow: Keras, numpy and its support modules."""

from dataclasses import replace
from itertools import chain

from migrate.native.ir import nodes as ir
from migrate.native.ir.walking import fresh, is_code, is_text, plain_import, spell_symbols, walk
from migrate.native.lift.syntax import those
from migrate.native.lower.imports import write_imports

# Their members are called by the module's name, since `div` or `normal` alone would say too little.
_QUALIFIED = ("native_initializers", "native_optimizers", "native_ops", "native_losses", "native_layers", "native_rnn")
_LIBRARIES = {"keras": "keras", "np": "numpy"}


def write_lifted_imports(module: ir.Module, taken: set[str]) -> ir.Module:
    plain = (it for it in those(ir.Import, module.body.statements) if not it.module)
    present = {it.name: it.local for node in plain for it in node.names}
    local: dict[str, str] = {}
    libraries: list[ir.Statement] = []
    support: dict[str, ir.Import] = {}
    for name in sorted({it.name for it in those(ir.Symbol, walk(module))}):
        root, _, member = name.partition(".")
        source = _LIBRARIES.get(root, root)
        if root in (*_LIBRARIES, *_QUALIFIED) and root not in local:
            local[root] = present.get(source) or fresh([root.removeprefix("native_"), source], taken)
            if source not in present and root in _LIBRARIES:
                libraries.append(plain_import(source, local[root]))
            elif source not in present:
                support[root] = plain_import(source, local[root])
        elif root.startswith("native_") and root not in _QUALIFIED:
            local[name] = fresh([member, f"native_{member}"], taken)
            imported = ir.Imported(member, None if local[name] == member else local[name])
            support[root] = ir.Import(root, (*(support[root].names if root in support else ()), imported))

    changed = write_imports(spell_symbols(module, local), taken)
    if not libraries and not support:
        return changed
    statements = list(changed.body.statements)
    ours = (at for at, it in enumerate(statements) if isinstance(it, ir.Import) and not it.origin)
    code = (at for at, it in enumerate(statements) if is_code(it) and not is_text(it) and not _is_future(it))
    at = next(chain(ours, code))
    end = next((end for end in range(at, len(statements)) if not isinstance(statements[end], ir.Import)), at)
    statements[at:end] = [*libraries, *statements[at:end], *support.values()]
    return replace(changed, body=replace(changed.body, statements=tuple(statements)))


def _is_future(statement: ir.Statement) -> bool:
    return isinstance(statement, ir.Import) and statement.module == "__future__"
