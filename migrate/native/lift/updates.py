"""Writes training as a tape's gradients and an `Update`, and makes explicit what each update waits for."""

from dataclasses import replace

from migrate.native.analysis.activity import BUILDS, Activity
from migrate.native.analysis.values import CONTAINERS, TENSORS, Kind, kinds_of
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.variables import reads
from migrate.native.ir.walking import (
    call,
    fresh,
    identifiers,
    is_code,
    is_none,
    last_name,
    map_children,
    method_name,
    receiver,
    rewrite,
    walk,
)
from migrate.native.lift import syntax
from migrate.native.lift.state import Rates
from migrate.native.lift.syntax import TAPE, NotPlain, arguments_of, copied, given, is_reference, symbol, those


def lower_updates(module: ir.Module, activity: Activity, rates: Rates) -> ir.Module:
    changed = _Updates(module, activity, rates).lower(module, module.origin)
    for node in those(ir.Call, walk(changed)):
        if node.origin and _optimizer_method(node, activity):
            raise NotPlain(node, "it sets training up within a larger expression")
    assert isinstance(changed, ir.Module)
    return changed


def _optimizer_method(node: ir.Node, activity: Activity) -> str:
    name = method_name(node) or ""
    is_known = name in ("minimize", "compute_gradients", "apply_gradients") and activity.flow.roles.get(node.origin)
    return name if is_known else ""


def _of_tape(method: str, *arguments: ir.Expression) -> ir.Call:
    return call(ir.Attribute(ir.Name("tape", TAPE), method), *arguments)


def _method(owner: ir.Expression, name: str, *arguments: ir.Expression) -> ir.Call:
    return call(ir.Attribute(copied(owner), name), *arguments)


def _has_weights(state: ir.State) -> bool:
    is_frozen = any(it.keyword == "trainable" for it in getattr(state.value, "arguments", ()))
    return "optimizers." not in symbol(state.value) and not is_frozen


class _Updates:
    def __init__(self, module: ir.Module, activity: Activity, rates: Rates) -> None:
        self._activity, self._flow, self._rates, self._nodes = activity, activity.flow, rates, list(walk(module))
        self._taken = identifiers(module)
        self._has_several = sum(method_name(it) in ("minimize", "compute_gradients") for it in self._nodes) > 1
        made = (it.value for it in those(ir.State, self._nodes))
        frozen = (
            it for it in those(ir.Call, made) if any(argument.keyword == "trainable" for argument in it.arguments)
        )
        self._has_frozen = any(type(syntax.literal(arguments_of(it)[0])) is not int for it in frozen)
        # The statement in hand: what is to stand before it, the scope of its variables, and the word for its update.
        self._before: list[ir.Statement] = []
        self._scope: ir.Origin | None = None
        self._stem = ""

    def lower(self, node: ir.Node, scope: ir.Origin | None) -> ir.Node:
        if isinstance(node, ir.Assign):
            name = last_name(node.targets[0])
            self._before, self._scope = [], scope
            self._stem = syntax.trained_part(name)
            value = self._update(rewrite(node.value, lambda it: self._gradients(it, node)))
            return node if value is node.value else ir.Block((*self._before, replace(node, value=value)))
        node = map_children(node, lambda it: self.lower(it, node.origin if isinstance(node, ir.Function) else scope))
        if isinstance(node, ir.With) and [symbol(it.manager) for it in node.contexts] == ["tf.control_dependencies"]:
            return self._waiting(node)
        return node

    def _waiting(self, node: ir.With) -> ir.Node:
        waits = syntax.items_of(arguments_of(node.contexts[0].manager)[0])
        code = list(filter(is_code, node.body.statements))
        if not all(map(is_reference, waits)) or len(those(ir.Assign, code)) < len(code):
            raise NotPlain(node, "it makes whole blocks wait, or waits for what has no name")
        changes: dict[ir.Node, ir.Node] = {}
        for origin, value in ((it.origin, it.value) for it in those(ir.Assign, code)):
            if isinstance(value, ir.Update):
                changes[value] = replace(value, waits=(*map(copied, waits), *value.waits))
            elif origin and not isinstance(value, ir.State) and self._activity.of(value) & BUILDS:
                changes[value] = ir.Update(tuple(map(copied, waits)), (), value)
        return syntax.substitute(node.body, changes)

    def _named(self, word: str, value: ir.Expression) -> ir.Expression:
        if is_reference(value):
            return value
        is_one_of_several = self._has_several and self._stem not in ("", "train", "optimizer")
        choices = [f"{self._stem}_{word}", word]
        name = fresh(choices if is_one_of_several else choices[::-1], self._taken)
        self._before.append(ir.Assign((ir.Name(name, self._scope),), value))
        return ir.Name(name, self._scope)

    def _pairs(self, loss: ir.Expression, wanted: ir.Expression | None) -> ir.Expression:
        if wanted and self._has_frozen:
            raise NotPlain(wanted, "it may train a variable that a tape does not watch")
        if wanted and not self._is_flat(wanted):
            wanted = call("tf.nest.flatten", wanted)
        loss, listed = self._named("objective", loss), self._named("variables", wanted or _of_tape("watched_variables"))
        return call(ir.Name("zip"), self._named("gradients", _of_tape("gradient", loss, listed)), copied(listed))

    def _is_flat(self, variables: ir.Expression) -> bool:
        """TF1 also took one variable, a dictionary or a list of lists."""
        values = self._flow.of(variables)
        items = (it for value in values for it in self._flow.cells.get(("items", value.at), ()))
        return kinds_of(values) <= {Kind.LIST, Kind.TUPLE} and all(it.kind not in CONTAINERS for it in items)

    def _gradients(self, node: ir.Node, holder: ir.Node) -> ir.Node:
        if isinstance(node, ir.Call) and symbol(node) == "nets.gradients":
            found = given(node, "ys xs name")
            wanted = self._flow.of(found["xs"])
            if kinds_of(self._flow.leaves(wanted)) != {Kind.VARIABLE} or self._has_frozen:
                raise NotPlain(node, "it takes gradients for something other than its trainable variables")
            listed = ir.Sequence("list", (found["xs"],)) if kinds_of(wanted) <= TENSORS else found["xs"]
            return _of_tape("gradient", self._named("objective", found["ys"]), listed)
        if isinstance(node, ir.Call) and _optimizer_method(node, self._activity) == "compute_gradients":
            found = given(node, "loss var_list")
            if "var_list" not in found:
                self._check_unlisted(node, holder)
            return call(ir.Name("list"), self._pairs(found["loss"], found.get("var_list")))
        return node

    def _check_unlisted(self, pairs: ir.Call, holder: ir.Node) -> None:
        """A tape lists only the variables that were read, and lists a layer's as late as its first call."""
        names = set(map(show, syntax.stored_by(holder)))
        counting = (
            it for it in self._nodes if isinstance(it, ir.Subscript) or syntax.callee_name(it) in ("len", "enumerate")
        )
        tests = [it.operands[1] for it in those(ir.Operation, self._nodes) if it.operator == "if"]
        tests += [it.test for it in those(ir.If, self._nodes)]
        if any(name.id in names for it in counting for name in reads(it)) or any(
            is_none(it) for test in tests for it in walk(test)
        ):
            raise NotPlain(pairs, "it may count on a gradient for each variable, even one that its loss does not use")
        makers = {symbol(it.value).startswith("tf.Variable") for it in those(ir.State, self._nodes) if _has_weights(it)}
        if len(makers) > 1:
            raise NotPlain(pairs, "it may count on the order of its gradients, and mixes layers with variables")

    def _update(self, value: ir.Expression) -> ir.Expression:
        name, optimizer = _optimizer_method(value, self._activity), receiver(value)
        if isinstance(value, ir.Call) and optimizer and name:
            found = given(
                value, "loss global_step var_list name" if name == "minimize" else "grads_and_vars global_step name"
            )
            moving = self._moving_rate(optimizer)
            rates = [self._as_scalar(self._named("learning_rate", copied(it)), it) for it in moving]
            actions = [_method(ir.Attribute(optimizer, "learning_rate"), "assign", it) for it in rates]
            pairs = found.get("grads_and_vars") or self._pairs(found["loss"], found.get("var_list"))
            actions.append(_method(optimizer, "apply_gradients", pairs))
            actions += [_method(found[it], "assign_add", ir.Constant(1)) for it in found if it == "global_step"]
            return ir.Update((), tuple(actions))
        parts = list(value.items) if isinstance(value, ir.Sequence) else []
        if isinstance(value, ir.Call) and symbol(value) in ("tf.group", "tf.no_op"):
            parts = [part for it in value.arguments if it.keyword != "name" for part in syntax.items_of(it.value)]
        elif not parts or any(self._flow.kinds(it) != {Kind.UPDATE} for it in parts):
            return value
        return ir.Update(tuple(filter(is_reference, parts)), tuple(it for it in parts if not is_reference(it)))

    def _as_scalar(self, name: ir.Expression, rate: ir.Expression) -> ir.Expression:
        """Keras assigns nothing of unknown rank, which a placeholder with no shape has."""
        pending: list[ir.Node] = [rate]
        for node in pending:
            if symbol(node) == syntax.INPUT and is_none(arguments_of(node)[0]):
                return call("tf.reshape", name, ir.Sequence("list", ()))
            used = {show(it) for it in walk(node) if is_reference(it)}
            values = (it.value for it in those(ir.Assign, self._nodes) if show(it.targets[0]) in used)
            pending += [it for it in values if it not in pending]
        return name

    def _moving_rate(self, optimizer: ir.Expression) -> list[ir.Expression]:
        """The optimizer's learning rate, if that is a tensor."""
        assignments = [(show(it.targets[0]), it.value) for it in those(ir.Assign, self._nodes if self._rates else ())]
        made = those(ir.State, (value for name, value in assignments if name == show(optimizer)))
        moving = [self._rates[it.origin] for it in made if it.origin in self._rates]
        read = {show(it) for rate in moving for it in walk(rate) if is_reference(it)}
        stored = [name for name, _ in assignments if name in read]
        if (self._rates and len(made) != 1) or len(set(stored)) < len(stored):
            raise NotPlain(optimizer, "it has a learning rate that changes, and an optimizer that cannot be told")
        return moving
