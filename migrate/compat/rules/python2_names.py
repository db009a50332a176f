"""Replaces the built-ins, modules and methods of Python 2, and keeps the lists that it returned.

```diff
-import cPickle
-order = range(len(rows))
-for i in xrange(10):
-    if cache.has_key(i): print cache.keys()[0]
+import pickle as cPickle
+order = list(range(len(rows)))
+for i in range(10):
+    if i in cache: print(list(cache.keys())[0])
```

The syntax itself (`print`, `except E, e`, `raise E, text`, `exec`, backticks, `0777`, `10L`, `<>`, `ur""`, tuple
parameters, tabs mixed with spaces) is converted before any rule runs. A file counts as Python 2 if it has such syntax,
or uses a name such as `xrange` or `cPickle` with no fallback. [Python 2](values.md#python-2) has the other signs.
"""

import ast

from migrate.compat import calls
from migrate.compat.module import Module
from migrate.compat.rules._expressions import is_lazy, method_to_function, operand, wrap
from migrate.compat.rules._python2 import BUILT_INS, MODULES, is_only_python2, is_python2
from migrate.compat.rules._python2_values import gives_dict, is_range
from migrate.compat.rules._renames import has_fallback, object_calls
from migrate.findings import Severity
from migrate.source.edits import Edit

_CHANGED: dict[str, tuple[Severity, str]] = {
    "cmp": ("blocker", "cmp was removed: use (a > b) - (a < b)"),
    "execfile": ("blocker", "execfile was removed: use exec(open(path).read())"),
    "input": ("warning", "input now gives text, where Python 2 evaluated it"),
}
_ROUND = "round now takes halves to the even neighbour, and gives an int when it has one argument"
_DRAWS = tuple(f"random.{name}" for name in ("shuffle", "sample", "choice", "randint", "randrange"))
_SPECIAL_METHODS = {"next": "__next__", "__nonzero__": "__bool__", "__div__": "__truediv__", "__cmp__": "__lt__"}
_READ_ONCE = {"all", "any", "dict", "enumerate", "filter", "frozenset", "iter", "list", "map", "max", "min", "set",
              "sorted", "sum", "tuple", "zip", "join", "extend", "update", "apply_gradients"}  # fmt: skip


def apply(module: Module) -> None:
    if module.context.is_tf2 and not module.python2:
        return
    if is_python2(module):
        _keep_lists(module)
        _fix_methods(module)
        _fix_special_methods(module)
        _fix_calls(module)
        _report_changes(module)
    MODULES.follow(module)
    for old, new in BUILT_INS.items():
        for node in module.names.free(old) if module.python2 or old == "xrange" else ():
            if not has_fallback(module.names, node):
                _replace_built_in(module, node, new)


def _replace_built_in(module: Module, node: ast.Name, new: str) -> None:
    if "." in new:
        module.rename(node, new)
    elif module.names.site(new, node) is None:
        module.replace(node, new)
    else:
        module.rename(node, f"builtins.{new}")


def _keep_lists(module: Module) -> None:
    names = module.names
    for call in names.nodes(ast.Call):
        counts = is_range(module, call)
        was_list = counts or is_lazy(names, call)
        if was_list and not _is_read_once(module, call, is_range=counts) and not gives_dict(module, call):
            wrap(module, call, "list")


def _is_read_once(module: Module, call: ast.Call, *, is_range: bool) -> bool:
    match parent := module.names.parent(call):
        case ast.For():
            return is_range or not _changes_its_source(module, parent, call)
        case ast.Assign(targets=[ast.Tuple() | ast.List()]) | ast.Starred() | ast.Compare(ops=[ast.In() | ast.NotIn()]):
            return True
        case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name)):
            # np.sum and np.max share these names, but need a sequence.
            return name in _READ_ONCE and not (module.names.resolve(parent.func) or "").startswith(
                ("numpy", "tensorflow")
            )
    return any(getattr(loop, "iter", None) is call for loop in (parent, *getattr(parent, "generators", ())))


def _changes_its_source(module: Module, loop: ast.For, call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Attribute):
        return False
    source, body = module.text.of(call.func.value), "\n".join(map(module.text.of, loop.body))
    return any(change in body for change in (f"del {source}[", f"{source}.pop(", f"{source}["))


def _fix_methods(module: Module) -> None:
    names = module.names
    for call in (call for name in ("iterkeys", "itervalues", "has_key", "next") for call in object_calls(module, name)):
        method = call.func
        assert isinstance(method, ast.Attribute)
        if method.attr == "has_key" and len(call.args) == 1:
            test = f"{_term(module, call.args[0])} in {operand(module, method.value)}"
            binds_tighter = isinstance(names.parent(call), ast.BinOp | ast.Compare | ast.Attribute)
            module.replace(call, f"({test})" if binds_tighter else test)
        elif method.attr.startswith("iter"):
            end = module.text.span(method)[1]
            module.edit(call, Edit(end - len(method.attr), end, method.attr.removeprefix("iter")))
        elif method.attr == "next" and not call.args and not call.keywords:
            method_to_function(module, call, "next")


def _fix_special_methods(module: Module) -> None:
    for function in (it for it in module.names.nodes(ast.FunctionDef) if it.name in _SPECIAL_METHODS):
        owner, new = module.names.parent(function), _SPECIAL_METHODS[function.name]
        methods = [getattr(it, "name", None) for it in getattr(owner, "body", ())]
        is_plain = len(function.args.args) - len(function.args.defaults) == 1 and not function.decorator_list
        is_renamed = function.name in ("next", "__nonzero__")
        if is_renamed and is_plain and isinstance(owner, ast.ClassDef) and new not in module.text.of(owner):
            _forward(module, owner, function, new)
        elif new not in methods and (function.name != "next" or "__iter__" in methods):
            module.report(function, "warning", f"Python 3 does not call {function.name}: define {new}")


def _forward(module: Module, owner: ast.ClassDef, method: ast.FunctionDef, new: str) -> None:
    """The old method stays, since callers may name it and subclasses may override it."""
    text, last = module.text, method.end_lineno or method.lineno
    indent = text.lines[method.lineno - 1][: method.col_offset]
    step = indent[owner.col_offset :]
    end = text.line_start(last) + len(text.lines[last - 1])
    module.edit(method, Edit(end, end, f"\n\n{indent}def {new}(self):\n{indent}{step}return self.{method.name}()"))


def _term(module: Module, node: ast.expr) -> str:
    return module.text.of(node) if isinstance(node, ast.Constant) else operand(module, node)


def _fix_calls(module: Module) -> None:
    names = module.names
    for node in names.free("file"):
        if getattr(names.parent(node), "func", None) is node:
            module.replace(node, "open")
    for use in names.uses("sys.setdefaultencoding"):
        if use.call and isinstance(statement := names.parent(use.call), ast.Expr):
            module.remove(statement)
    for node in names.free("round"):
        if not is_only_python2(module):
            module.report(node, "warning", _ROUND)
        elif getattr(names.parent(node), "func", None) is node:
            module.rename(node, "tf1_python2.round")


def _report_changes(module: Module) -> None:
    names = module.names
    for name, (severity, message) in _CHANGED.items():
        for node in names.free(name):
            module.report(node, severity, message)
    for call in names.nodes(ast.Call):
        if calls.keyword(call, "cmp"):
            module.report(call, "blocker", "cmp= was removed: use key=functools.cmp_to_key(function)")
    for use in names.uses(*_DRAWS)[:1] if names.uses("random.seed") else ():
        module.report(use.node, "warning", f"for the same seed, {use.name} draws other values than in Python 2")
