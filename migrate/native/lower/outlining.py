"""Turns each part into a function that `nets.build` calls."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from migrate.native.analysis.activity import Activity
from migrate.native.analysis.values import Kind
from migrate.native.catalog import python
from migrate.native.ir import nodes as ir
from migrate.native.ir.variables import Variable, assigned_in, bindings, reads, surely_assigned
from migrate.native.ir.walking import N, call, evaluated, fresh, holds, last_name, map_children, rewrite, walk

Scope = ir.Module | ir.Function | ir.Lambda


def outline_parts(module: ir.Module, activity: Activity, exported: Collection[str], taken: set[str]) -> ir.Module:
    """`exported` are the names that other modules may read in this one. New functions avoid the names in `taken`."""
    if not holds(module, ir.Part, ir.Built):
        return module
    return _Outliner(module, activity, exported, taken).outline(module, module, None)  # type: ignore[return-value]


class _Outliner:
    def __init__(self, module: ir.Module, activity: Activity, exported: Collection[str], taken: set[str]) -> None:
        self._module, self._activity, self._exported, self._taken = module, activity, exported, set(taken)
        self._reads = _counted(reads(module))
        self._writes = _writes(module)
        others = (
            it
            for it in walk(module)
            if isinstance(it, ir.Function | ir.Lambda) and it.origin and it.origin not in activity.drivers
        )
        self._captured = {
            (name.scope, name.id) for it in others for name in reads(it.body) if name.scope is not it.origin
        }
        applied = (
            activity.flow.applied(it, Kind.LIBRARY)
            for it in walk(module)
            if isinstance(it, ir.Call) and (not it.arguments or getattr(it.callee, "id", "") == "eval")
        )
        self._is_dynamic = any(python.DYNAMIC_NAMES.intersection(names) for names in applied)

    def outline(self, node: ir.Node, scope: Scope, owner: ir.Class | None) -> ir.Node:
        if isinstance(node, ir.Statement) and not holds(node, ir.Part, ir.Built):
            return node
        inner = node if isinstance(node, Scope) else scope
        changed = map_children(
            node, lambda child: self.outline(child, inner, node if isinstance(node, ir.Class) else owner)
        )
        if isinstance(changed, ir.Part):
            return self._function(_with_explicit_super(changed.body, scope, owner), scope)
        if not isinstance(changed, ir.Built):
            return changed
        value = changed.value
        if isinstance(value, ir.Call) and (changed.kind == "call" or _has_plain_operands(value)):
            return replace(
                value, callee=ir.Symbol("nets.build"), arguments=(ir.Argument(value.callee), *value.arguments)
            )
        return call("nets.build", ir.Lambda((), _with_explicit_super(value, scope, owner)))

    def _function(self, body: ir.Block, scope: Scope) -> ir.Block:
        """It returns the variables that are read later. Those that code in it shares with other code are declared."""
        early: set[Variable] = set()
        assigned, sure = (
            [it for it in assigned_in(body) if _is_statement_scope(it, self._activity)],
            surely_assigned(body, set(), early),
        )
        own_reads, own_writes = _counted(reads(body)), _writes(body)
        is_top = isinstance(scope, ir.Module)
        is_read = {it: self._reads[it] > own_reads[it] or (is_top and it[1] in self._exported) for it in assigned}
        is_shared = {it: is_read[it] or self._writes[it] > own_writes[it] for it in assigned}
        declared = [
            it
            for it in assigned
            if it[0] is not scope.origin
            or self._is_dynamic
            or (it in early and (is_shared[it] or _is_parameter(it, scope)))
            or (it in self._captured and is_shared[it])
            or (is_read[it] and it not in sure)
        ]
        results = [ir.Name(name, at) for at, name in assigned if is_read[at, name] and (at, name) not in declared]
        name = fresh(self._names(body, results), self._taken)
        self._taken.add(name)
        is_global = {it: it[0] is self._module.origin for it in declared}
        groups: dict[Literal["global", "nonlocal"], list[Variable]] = {
            "global": [it for it in declared if is_global[it]],
            "nonlocal": [it for it in declared if not is_global[it]],
        }
        head = [
            ir.Simple(keyword, tuple(ir.Name(it[1], it[0]) for it in names[at : at + 6]))
            for keyword, names in groups.items()
            for at in range(0, len(names), 6)
        ]
        result = results[0] if len(results) == 1 else ir.Sequence("tuple", tuple(results))
        tail = [ir.Simple("return", (result,))] * bool(results)
        function = ir.Function((), name, (), ir.Block((*head, *body.statements, *tail)))
        built = call("nets.build", ir.Name(name))
        unbound = [
            it
            for it in groups["nonlocal"]
            if it[0] is scope.origin and not _is_parameter(it, scope) and not _is_assigned_outside_parts(it, scope)
        ]
        locals_ = [ir.Simple("local", (ir.Name(it[1], it[0]),)) for it in unbound]
        return ir.Block((*locals_, function, ir.Assign((result,), built) if results else ir.Simple("", (built,))))

    def _names(self, body: ir.Block, results: list[ir.Name]) -> list[str]:
        roles = {role for node in evaluated(body) for role in self._activity.flow.roles.get(node.origin, ())}
        targets = [it for node in evaluated(body) if isinstance(node, ir.Assign) for it in node.targets]
        # A name in capitals is a switch or a constant, and says nothing of what is built.
        last = sorted(map(last_name, (*reversed(results), *reversed(targets))), key=str.isupper)
        is_training = any(getattr(it, "name", "") in ("minimize", "apply_gradients") for it in evaluated(body))
        is_whole = "input" in roles and len(roles) > 1 and (not is_training or bool(roles & {"tensor", "variable"}))
        subjects = ["model", "net"] * is_whole + ["inputs"] * (roles == {"input"}) + ["training"] * is_training
        subjects += ["_and_".join(it.id.strip("_") for it in results)] * (len(results) == 2)
        return [f"build_{subject.strip('_')}" for subject in (*subjects, *filter(None, last), "part")]


def _writes(node: ir.Node) -> Counter[Variable]:
    return Counter(variable for it in walk(node) for variable in bindings(it))


def _counted(names: list[ir.Name]) -> Counter[Variable]:
    return Counter((name.scope, name.id) for name in names)


def _is_statement_scope(variable: Variable, activity: Activity) -> bool:
    """False for the variable of a comprehension, or of a class that the part defines."""
    return variable[0] is not None and isinstance(activity.flow.definitions.get(variable[0]), Scope)


def _is_parameter(variable: Variable, scope: Scope) -> bool:
    return any(parameter.name == variable[1] for parameter in getattr(scope, "parameters", ()))


def _is_assigned_outside_parts(variable: Variable, scope: Scope) -> bool:
    in_parts = {node for part in evaluated(scope.body) if isinstance(part, ir.Part) for node in evaluated(part)}
    return variable in assigned_in(scope.body, lambda body: (node for node in evaluated(body) if node not in in_parts))


def _has_plain_operands(node: ir.Call) -> bool:
    """Whether the arguments can be worked out once, outside the part."""
    plain = (ir.Name, ir.Attribute, ir.Constant, ir.Argument, ir.Symbol, ir.Sequence)
    return all(isinstance(it, plain) for child in (node.callee, *node.arguments) for it in walk(child))


def _with_explicit_super(node: N, scope: Scope, owner: ir.Class | None) -> N:
    """A bare `super()` takes the first parameter of the function that it stands in, and the new one has none."""
    if owner is None or not isinstance(scope, ir.Function) or not scope.parameters:
        return node
    explicit = (ir.Argument(ir.Name("__class__")), ir.Argument(ir.Name(scope.parameters[0].name, scope.origin)))
    bare = {
        it
        for it in evaluated(node)
        if isinstance(it, ir.Call) and getattr(it.callee, "id", "") == "super" and not it.arguments
    }
    return rewrite(node, lambda it: replace(it, arguments=explicit) if it in bare else it)
