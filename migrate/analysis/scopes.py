"""The one walk of a module: it indexes the nodes, and notes which scope binds and reads each name."""

import ast
from collections import defaultdict
from typing import Any

from migrate.analysis.imports import Binding, bindings_of

Site = Binding | ast.Name | ast.arg | ast.stmt | ast.ExceptHandler | ast.pattern
"""A place that gives a name a value."""

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_CAPTURES = (ast.ExceptHandler, ast.MatchAs, ast.MatchStar)
_BINDERS = frozenset(
    {*_FUNCTIONS, *_COMPREHENSIONS, *_CAPTURES, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal}
)
_NOT_CHILDREN = frozenset({"ctx", "op", "ops", "attr", "arg", "type_comment", "level", "module", "names"})


class Scope:
    def __init__(self, node: ast.AST, outer: "Scope | None") -> None:
        self.node = node
        self.outer = outer
        self.sites: dict[str, list[Site]] = defaultdict(list)
        self.borrowed: dict[str, ast.Global | ast.Nonlocal] = {}

    def owner(self, name: str) -> "Scope | None":
        """The scope whose variable this name is, seen from here."""
        scope: Scope | None = self
        while scope is not None:
            if name in scope.sites and (scope is self or not isinstance(scope.node, ast.ClassDef)):
                return scope
            scope = scope.outer
        return None


class _ChildFields(dict[type, tuple[str, ...]]):
    """The fields to walk, for each class. The strings and Nones that some fields hold have none."""

    def __missing__(self, kind: type) -> tuple[str, ...]:
        self[kind] = tuple(field for field in getattr(kind, "_fields", ()) if field not in _NOT_CHILDREN)
        return self[kind]


_CHILD_FIELDS = _ChildFields()


class Walk:
    """Not recursive, so that the depth of the code sets no limit."""

    def __init__(self, tree: ast.Module) -> None:
        self.module = Scope(tree, None)
        self.scopes = {self.module.node: self.module}
        self.by_type: dict[type[ast.AST], list[Any]] = defaultdict(list)
        self.parents: dict[ast.AST, ast.AST] = {}
        self.reads: dict[str, list[tuple[ast.Name, Scope]]] = defaultdict(list)
        self.bindings: list[Binding] = []
        self._outside: set[ast.AST] = set()
        self._pending: list[tuple[Scope, list[Any]]] = [(self.module, [tree])]
        for scope, queue in self._pending:
            self._visit(scope, queue)
        self._return_borrowed_names()

    def scope_of(self, node: ast.AST) -> Scope:
        """The scope that evaluates the node. That of a default value or a base class is the one further out."""
        while (parent := self.parents.get(node)) and (parent not in self.scopes or node in self._outside):
            node = parent
        return self.scopes[parent] if parent else self.module

    def _visit(self, scope: Scope, queue: list[Any]) -> None:
        by_type, parents, reads = self.by_type, self.parents, self.reads
        for node in queue:
            kind = type(node)
            if kind is ast.Name:
                if type(node.ctx) is ast.Store:
                    owner = _outside_comprehensions(scope) if type(parents[node]) is ast.NamedExpr else scope
                    owner.sites[node.id].append(node)
                else:
                    reads[node.id].append((node, scope))
                continue
            by_type[kind].append(node)
            # The commonest kinds come first: this loop is a quarter of the time of a whole migration.
            if kind is ast.Constant:
                continue
            if kind is ast.Attribute or kind is ast.keyword:
                parents[node.value] = node
                queue.append(node.value)
            elif kind is ast.Call:
                for child in (node.func, *node.args, *node.keywords):
                    parents[child] = node
                    queue.append(child)
            elif kind not in _BINDERS or not self._bind(node, scope, queue):
                for field in _CHILD_FIELDS[kind]:
                    child = getattr(node, field)
                    if type(child) is list:
                        for item in child:
                            parents[item] = node
                        queue += child
                    elif child is not None:
                        parents[child] = node
                        queue.append(child)

    def _bind(self, node: ast.AST, scope: Scope, queue: list[Any]) -> bool:
        """Record what the node binds. True if it opened a scope, and so has placed its own children."""
        if isinstance(node, ast.Import | ast.ImportFrom):
            for binding in bindings_of(node):
                self.bindings.append(binding)
                self.parents[binding.alias] = node
                scope.sites[binding.local].append(binding)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            scope.borrowed.update(dict.fromkeys(node.names, node))
        elif isinstance(node, _CAPTURES):
            if node.name:
                scope.sites[node.name].append(node)
        else:
            self._open_scope(node, scope, queue)
            return True
        return False

    def _open_scope(self, node: Any, scope: Scope, queue: list[Any]) -> None:
        inner = self.scopes[node] = Scope(node, scope)
        inside: list[ast.AST]
        outside: list[ast.AST]
        if isinstance(node, _COMPREHENSIONS):
            first, *rest = node.generators
            results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            inside, outside = [first.target, *first.ifs, *rest, *results], [first.iter]
        else:
            inside = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
            outside = [*node.bases, *node.keywords] if isinstance(node, ast.ClassDef) else [node.args]
            if not isinstance(node, ast.Lambda):
                outside += [*node.decorator_list, *filter(None, [getattr(node, "returns", None)])]
                scope.sites[node.name].append(node)
            if isinstance(node, _FUNCTIONS):
                listed = node.args
                for parameter in filter(
                    None, (*listed.posonlyargs, *listed.args, *listed.kwonlyargs, listed.vararg, listed.kwarg)
                ):
                    inner.sites[parameter.arg].append(parameter)
        self.parents.update(dict.fromkeys([*inside, *outside], node))
        self._outside.update(outside)
        queue += outside
        self._pending.append((inner, inside))

    def _return_borrowed_names(self) -> None:
        for scope in self.scopes.values():
            for name, declaration in scope.borrowed.items():
                if scope.outer and name in scope.sites:
                    owner = scope.outer.owner(name) if isinstance(declaration, ast.Nonlocal) else None
                    (owner or self.module).sites[name] += scope.sites.pop(name)


def _outside_comprehensions(scope: Scope) -> Scope:
    """Where `:=` binds."""
    while isinstance(scope.node, _COMPREHENSIONS) and scope.outer:
        scope = scope.outer
    return scope
