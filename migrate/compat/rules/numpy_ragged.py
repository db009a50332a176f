"""Keeps arrays whose rows may differ in shape. numpy made an array of objects of them, and now raises.

```diff
-pair = np.array([[1, 2], [3]])
+pair = np.array([[1, 2], [3]], dtype=object)
-data = np.array(list(zip(sentences, labels)))
+data = tf1_numpy.array(list(zip(sentences, labels)))
```

The second form gives the old result whether the rows differ or not. It is written where the rows are records with
unlike fields, lists whose length comes from the data, or the values of a list of variables. The same goes for
`np.save`, `np.shape`, `np.reshape`, `np.random.permutation` and the like. A list of graph tensors also became an array
of objects, which `np.sum` could add up, so it is wrapped in `tf1_numpy.tensors`.
"""

import ast

from migrate.analysis.values import Value, Values, having
from migrate.analysis.values.domain import SOME, rank_of
from migrate.compat import calls
from migrate.compat.module import Module
from migrate.compat.rules._expressions import wrap_in

_MAKING = ("numpy.array", "numpy.asarray", "numpy.asanyarray")
_CONVERTING = ("numpy.shape", "numpy.reshape", "numpy.transpose", "numpy.take", "numpy.delete", "numpy.copy",
               "numpy.array_split", "numpy.random.permutation", "numpy.random.choice")  # fmt: skip
_SAVING = ("numpy.save", "numpy.savez", "numpy.savez_compressed")
_OF_OBJECTS = (*_MAKING, "numpy.sum", "numpy.prod", "numpy.reshape", "numpy.transpose")
_NUMERIC_METHODS = ("astype", "mean", "std", "dot")


def apply(module: Module) -> None:
    if module.context.is_tf2:
        return
    for use in module.names.uses(*_MAKING, *_CONVERTING, *_SAVING, *_OF_OBJECTS):
        call = use.call
        if call is None or not call.args or ast.Starred in map(type, call.args):
            continue
        if use.name in _SAVING:
            for rows in (*call.args[1:], *(item.value for item in call.keywords if item.arg)):
                if _may_be_ragged(values := module.flow.of(rows)) or _is_a_bundle(rows, values):
                    wrap_in(module, rows, "tf1_numpy.ragged")
            continue
        values = module.flow.of(call.args[0])
        if use.name in _OF_OBJECTS and _holds_tensors(values):
            wrap_in(module, call.args[0], "tf1_numpy.tensors")
        elif use.name in _MAKING:
            _make(module, call, use.name, values)
        elif use.name in _CONVERTING and _may_be_ragged(values):
            wrap_in(module, call.args[0], "tf1_numpy.ragged")


def _holds_tensors(values: Values) -> bool:
    return any(having(it.items, "tensor") or _holds_tensors(it.items) for it in having(values, "sequence"))


def _is_a_bundle(rows: ast.expr, values: Values) -> bool:
    """As in `np.save(path, [images, losses])`: several things that are put together only to share a file."""
    ranks = {rank_of(part) for value in values for _, part in value.fields or ()}
    return len(getattr(rows, "elts", ())) > 1 and not ranks.isdisjoint({None, SOME})


def _make(module: Module, call: ast.Call, name: str, values: Values) -> None:
    if calls.argument(call, 1, "dtype") or getattr(module.names.parent(call), "attr", "") in _NUMERIC_METHODS:
        return
    rows = call.args[0]
    written = module.names.assigned_value(rows) if isinstance(rows, ast.Name) else rows
    if isinstance(written, ast.List | ast.Tuple) and len(set(map(_written_length, written.elts)) - {None}) > 1:
        module.edit(call, calls.append_arguments(module.text, call, "dtype=object"))
    elif _may_be_ragged(values) and not module.skips(call):
        if name == "numpy.array" and not call.keywords:
            module.rename(call.func, "tf1_numpy.array")
        else:
            wrap_in(module, rows, "tf1_numpy.ragged")


def _written_length(row: ast.expr) -> int | None:
    if isinstance(row, ast.List | ast.Tuple) and ast.Starred not in map(type, row.elts):
        return len(row.elts)
    return -1 if isinstance(row, ast.Constant) else None


def _may_be_ragged(values: Values) -> bool:
    return any(_has_unlike_members(value, is_row=False) for value in having(values, "sequence"))


def _has_unlike_members(value: Value, *, is_row: bool) -> bool:
    if value.type == "variables":
        return value.fetched
    rows = having(value.items, "sequence")
    if any(_has_unlike_members(row, is_row=value.fields is None or row.type == "tuple") for row in rows):
        return True
    if value.fields is None:
        lengths = {row.fields and len(row.fields) for row in rows if not _is_counted(row)}
        return None in lengths or len(lengths) > 1
    if len(value.fields) < 2:
        return False
    ranks = {rank_of(part) for _, part in value.fields}
    if ranks - {SOME, 0, None}:
        ranks.discard(SOME)
    # A record that is collected, such as (state, action, reward), is seldom all of one shape.
    is_record = is_row or len(value.fields) > 3
    if is_row and value.type == "tuple" and ranks != {0}:
        return True
    return len(ranks - {None}) > 1 or (None in ranks and (is_record or bool(ranks - {None, 0})))


def _is_counted(row: Value) -> bool:
    """Whether it is like `[f(i) for i in range(width)]`, which has one length every time."""
    match row.origin:
        case ast.ListComp(_, [ast.comprehension(_, ast.Call(ast.Name("range" | "xrange"), [size]), [])]):
            return isinstance(size, ast.Name | ast.Attribute | ast.Constant)
    return False
