"""Replaces or reports the methods and attributes that the classes of other libraries have lost.

```diff
-rows = table.ix[:, "age"].as_matrix()
-graph.node[0]["label"] = 1
+rows = tf1_pandas.ix(table)[:, "age"].values
+graph.nodes[0]["label"] = 1
```

A lost member is a blocker, as is assigning a property that has become read-only, where the file shows which library
made the object. Where it does not, a name that no class has any more gets a warning. The support functions leave
objects of other classes to their own members, so they are also used where the library is only likely.
"""

import ast
from functools import cache

from migrate.compat import calls, libraries
from migrate.compat.module import Module
from migrate.compat.rules._expressions import is_assigned, member_to_function, method_to_function
from migrate.compat.rules._origins import origin
from migrate.compat.rules._renames import has_fallback
from migrate.compat.rules._successors import imported_tables
from migrate.source.edits import Edit

_RENAMED = {
    ("networkx", "node"): "nodes",
    ("networkx", "edge"): "adj",
    ("networkx", "adjacency_iter"): "adjacency",
    ("pandas", "get_values"): "to_numpy",
}
_FUNCTIONS = {
    "pandas": {name: f"tf1_pandas.{name}" for name in ("append", "get_value", "set_value", "applymap")},
    "networkx": {
        **{name: f"networkx.{name}" for name in ("selfloop_edges", "number_of_selfloops", "nodes_with_selfloops")},
        **{name: f"networkx.{name}" for name in ("add_path", "add_cycle", "add_star")},
        **{name: f"tf1_networkx.{name}" for name in ("nodes_iter", "edges_iter", "neighbors_iter", "degree_iter")},
    },
    "PIL": {name: f"tf1_fonts.{name}" for name in ("getsize", "textsize")},
}
_ADVICE = {
    "convert_objects": "use pd.to_numeric or infer_objects",
    "multiline_textsize": "use multiline_textbbox",
    "get_feature_names": "use get_feature_names_out",
    "getchildren": "use list(element)",
    "sort": "use sort_values or sort_index",
}
_BY_NAME = {"sklearn": "get_feature_names", "xml": "getchildren", "PIL": "textsize", "networkx": "node", "pandas": "ix"}
"""Lost members that are worth acting on wherever the package is imported."""
_IN_OTHER_RULES = {
    "tostring",
    "ptp",
    "as_matrix",
    "itemset",
    "iteritems",
    "set_axis_bgcolor",
    "isAlive",
    "getiterator",
    "value",
}
_USES_A_VALUE = (ast.Assign, ast.Return, ast.Attribute, ast.Call, ast.keyword, ast.Subscript)
_OF_BUILT_INS = {name for kind in (list, dict, set, str) for name in dir(kind)}


def apply(module: Module) -> None:
    if module.context.is_tf2:
        return
    tables = imported_tables(module)
    if module.names.imports("scipy.sparse", "scipy.io", "networkx"):
        _fix_sparse(module)
    for call in module.names.method_calls("append") if "pandas" not in tables else ():
        if calls.keyword(call, "ignore_index"):
            method_to_function(module, call, "tf1_pandas.append")
    for node in module.names.attributes("delta") if "pandas" in tables else ():
        if getattr(node.value, "attr", "") == "freq":  # An offset, which the tables do not cover.
            member_to_function(module, node, "pandas.Timedelta")
    for source in tables:
        watched = _watched(source)
        for node in [node for node in module.names.nodes(ast.Attribute) if node.attr in watched]:
            if not _is_own(module, node) and not has_fallback(module.names, node):
                _check(module, node, source)


@cache
def _watched(source: str) -> frozenset[str]:
    changes = libraries.table(source)["classes"].values()
    names = {name for change in changes for key in ("gone", "read_only") for name in change.get(key, "").split()}
    return frozenset(names - _IN_OTHER_RULES)


def _is_own(module: Module, node: ast.Attribute) -> bool:
    return getattr(node.value, "id", None) == "self" or module.names.resolve(node) is not None


def _check(module: Module, node: ast.Attribute, source: str) -> None:
    kind = origin(module.names, node.value)
    if kind is None:
        _check_by_name(module, node, source)
    elif libraries.table_name(kind) == source:
        change = libraries.class_change(kind)
        if is_assigned(node):
            if node.attr in change.get("read_only", "").split():
                module.report(node, "blocker", f"{node.attr} is read-only in today's {kind}: pass it when you make one")
        elif node.attr in change.get("gone", "").split() and not _fix(module, node, kind):
            # An attribute of a table may be a column, and an item of one may be anything.
            is_plain_word = kind == "pandas" and "_" not in node.attr
            if not is_plain_word or getattr(module.names.parent(node), "func", None) is node:
                is_doubtful = is_plain_word or node.attr in _OF_BUILT_INS or _is_set_here(module, node)
                _report(module, node, kind, is_sure=not is_doubtful)


def _check_by_name(module: Module, node: ast.Attribute, source: str) -> None:
    names = module.names
    signs = libraries.table(source)["distinctive"]
    family = next((family for family, line in signs.items() if node.attr in line.split()), None)
    family = family or next((it for it, name in _BY_NAME.items() if name == node.attr and names.imports(it)), None)
    if source == "pandas" and node.attr == "append":
        _fix(module, node, source)
    elif family and not _is_set_here(module, node):
        # A GraphDef has a `node` too, but it is looped over and not indexed by name.
        is_likely = node.attr != "node" or isinstance(names.parent(node), ast.Subscript)
        if is_likely and "graph_def" not in ast.unparse(node.value).lower() and not _fix(module, node, family):
            _report(module, node, family, is_sure=False)


def _is_set_here(module: Module, node: ast.Attribute) -> bool:
    is_defined = any(function.name == node.attr for function in module.names.nodes(ast.FunctionDef))
    return is_defined or any(map(is_assigned, module.names.attributes(node.attr)))


def _report(module: Module, node: ast.Attribute, kind: str, *, is_sure: bool) -> None:
    advice = _ADVICE.get(node.attr, "see its release notes for what to use")
    if not (node.attr == "append" and kind == "pandas"):
        module.report(node, "blocker" if is_sure else "warning", f"{kind} removed .{node.attr}: {advice}")


def _fix(module: Module, node: ast.Attribute, family: str) -> bool:
    call, end = module.names.parent(node), module.text.span(node)[1]
    if new := _RENAMED.get((family, node.attr)):
        module.edit(node, Edit(end - len(node.attr), end, new))
    elif (family, node.attr) == ("pandas", "ix") and isinstance(call, ast.Subscript):
        member_to_function(module, node, "tf1_pandas.ix")
    elif node.attr in _FUNCTIONS.get(family, ()) and isinstance(call, ast.Call) and call.func is node:
        # The result of a list's `append` is never used.
        is_of_list = node.attr == "append" and not isinstance(module.names.parent(call), _USES_A_VALUE)
        if not is_of_list:
            method_to_function(module, call, _FUNCTIONS[family][node.attr])
    else:
        return False
    return True


def _fix_sparse(module: Module) -> None:
    """Sparse matrices answered `.A` without listing it, so no table knows of it."""
    for node in module.names.attributes("A"):
        is_dense = getattr(getattr(node.value, "func", None), "attr", "") in ("todense", "sum", "mean", "mat", "matrix")
        if not (is_dense or _is_own(module, node) or _is_set_here(module, node)):
            member_to_function(module, node, "tf1_matrices.as_array")
