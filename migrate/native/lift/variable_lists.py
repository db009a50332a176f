"""Writes out the lists of variables that a program looks up, and the names under which it saves them."""

import re
from dataclasses import replace

from migrate.native.analysis.values import Flow, Kind, kinds_of
from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import show
from migrate.native.ir.walking import call, in_place_of, last_name, method_name, receiver, text_of, walk
from migrate.native.lift import syntax
from migrate.native.lift.hoisting import holders
from migrate.native.lift.naming import LOOKUPS, Named, Names
from migrate.native.lift.syntax import Modules, NotPlain, copied, given, picked, symbol, those

# Whether each holds only trainable variables.
_COLLECTIONS = {"TRAINABLE_VARIABLES": True, "GLOBAL_VARIABLES": False, "VARIABLES": False}
_SAVER = "checkpoints.Saver"


def write_lists(modules: Modules, names: Names, flow: Flow) -> Modules:
    lists = _Lists(modules, names, flow)
    nodes = syntax.all_nodes(modules)
    changes = {it: new for it in nodes if (new := lists.changed(it))}
    # A list that is only filtered has no use once each result is written out.
    filtered = {found[0] for it in changes if (found := filtered_by_name(it))}
    for node in those(ir.Assign, nodes):
        uses = {it for it in nodes if last_name(it) == last_name(node.targets[0])} if node.value in changes else set()
        if uses & filtered and uses - filtered == set(node.targets):
            changes[node] = ir.Block()
    return syntax.substitute_each(modules, changes)


def filtered_by_name(node: ir.Node) -> tuple[ir.Expression, str] | None:
    """The source and the pattern of `[v for v in source if v.name.startswith("a")]`, or of `"a" in v.name`."""
    if not isinstance(node, ir.Comprehension) or node.kind != "list" or len(node.clauses[0].conditions) != 1:
        return None
    clause, own = node.clauses[0], show(node.results[0])
    text = next(filter(None, map(text_of, walk(clause.conditions[0]))), "")
    patterns = {f"{own}.name.startswith({text!r})": re.escape(text), f"{text!r} in {own}.name": f".*{re.escape(text)}"}
    pattern = (
        patterns.get(show(clause.conditions[0])) if len(node.clauses) == 1 and show(clause.target) == own else None
    )
    return (clause.iterable, pattern) if pattern else None


class _Lists:
    def __init__(self, modules: Modules, names: Names, flow: Flow) -> None:
        self._names, self._flow, self._nodes = names, flow, syntax.all_nodes(modules)
        self._parents = syntax.parents_in(self._nodes)
        self._holders = {origin: path for it in modules.values() for origin, path in holders(it).items()}
        self._states = {it.origin: it for it in those(ir.State, self._nodes)}
        self._applied = {it.value.origin for it in those(ir.Built, self._nodes)}

    def changed(self, node: ir.Node) -> ir.Node | None:
        if isinstance(node, ir.Call) and symbol(node) == _SAVER:
            return self._saver(node)
        if (
            isinstance(node, ir.Call)
            and method_name(node) in ("save", "restore")
            and Kind.SERVICE in self._flow.kinds(receiver(node))
        ):
            found = given(node, "save_path global_step write_meta_graph")
            kept = (it for it in node.arguments if it.value in picked(found, "save_path global_step").values())
            return replace(
                node, arguments=tuple(replace(it, keyword=None) if it.keyword == "save_path" else it for it in kept)
            )
        is_lookup = symbol(node) in LOOKUPS or (
            filtered_by_name(node) and Kind.VARIABLE in kinds_of(self._flow.leaves(self._flow.of(node)))
        )
        if not is_lookup or _SAVER in map(symbol, syntax.ancestors(node, self._parents)):
            return None
        return self._list(self._listed(node), node)

    def _values_of(self, name: ir.Node) -> list[ir.Expression]:
        return [it.value for it in those(ir.Assign, self._nodes) if show(it.targets[0]) == show(name)]

    def _listed(self, node: ir.Node) -> list[Named]:
        if found := filtered_by_name(node):
            values = self._values_of(found[0])
            return [
                it
                for it in self._listed(values[0] if len(values) == 1 else found[0])
                if re.match(found[1], f"{it.name}:0")
            ]
        if not isinstance(node, ir.Call) or node.origin not in self._names.visible:
            raise NotPlain(node, "it picks variables from a list that cannot be told")
        arguments = given(node, "key scope" if symbol(node) == "nets.get_collection" else "scope")
        key = last_name(arguments.get("key")).rpartition(".")[2]
        is_trainable = _COLLECTIONS.get(key) if "key" in arguments else "trainable" in symbol(node)
        scope = text_of(arguments["scope"]) if "scope" in arguments else ""
        if is_trainable is None or scope is None:
            raise NotPlain(node, "it uses a collection, or works out the scope whose variables it wants")
        if not is_trainable and self._trained_before(node):
            raise NotPlain(node, "it lists all its variables, those of an optimizer among them")
        made = self._names.made[: self._names.visible[node.origin]]
        return [it for it in made if (it.is_trainable or not is_trainable) and re.match(scope, f"{it.name}:0")]

    def _trained_before(self, node: ir.Node) -> list[ir.Call]:
        earlier = set(list(self._names.order)[: list(self._names.order).index(node.origin)])
        return [it for it in those(ir.Call, self._nodes) if it.origin in earlier and it.origin in self._names.powers]

    def _sees(self, user: ir.Node, path: ir.Node) -> bool:
        homes = [it.origin for it in syntax.ancestors(user, self._parents)]
        return those(ir.Name, walk(path))[0].scope in homes

    def _path(self, variable: Named, user: ir.Node) -> tuple[ir.Expression, bool]:
        """Where `user` finds the variable, and whether it is made only by a first call."""
        calls = [it for it in variable.calls if it in self._states]
        # Modules are gone through by their attributes, down to a layer or to a call that gives the variable itself.
        count = next((at + 1 for at, it in enumerate(calls) if it not in self._applied), len(calls))
        is_variable = variable.member or kinds_of(self._flow.values.get(calls[count - 1], frozenset())) == {
            Kind.VARIABLE
        }
        first, *rest = parts = [self._holders.get(it) for it in calls[:count]]
        if not first or None in parts or not is_variable or not self._sees(user, first):
            raise NotPlain(user, f"it lists or saves `{variable.name}`, which has no name there")
        path = copied(first)
        for part in filter(None, rest):
            path = syntax.substitute(part, {it: path for it in walk(part) if last_name(it) == "self"})
        guards = those(ir.If, (it for site in calls for it in syntax.ancestors(self._states[site], self._parents)))
        return (
            (ir.Attribute(path, variable.member), True)
            if variable.member
            else (path, any(not it.origin for it in guards))
        )

    def _list(self, listed: list[Named], node: ir.Node) -> ir.Node:
        paths = [self._path(it, node) for it in listed]
        if not any(is_late for _, is_late in paths):
            return in_place_of(node, ir.Sequence("list", tuple(path for path, _ in paths)))
        owners = dict.fromkeys(next(it for it in variable.calls if it in self._states) for variable in listed)
        if listed != [it for owner in owners for it in self._names.made if owner in it.calls and it.is_trainable]:
            raise NotPlain(node, "it lists only some of the variables of a layer")
        return ir.Built(call("native_variables.trainable_variables", *(copied(self._holders[it]) for it in owners)))

    def _saver(self, node: ir.Call) -> ir.Node:
        found = given(node, "var_list reshape sharded max_to_keep", "reshape sharded")
        is_all = "var_list" not in found or show(found["var_list"]) == "<nets.global_variables>()"
        if node.origin not in self._names.visible or not is_all:
            raise NotPlain(node, "it saves only some of its variables")
        paths = {it.name: self._path(it, node) for it in self._names.made[: self._names.visible[node.origin]]}
        named: ir.Expression = ir.Dictionary(tuple(ir.Entry(ir.Constant(name), it) for name, (it, _) in paths.items()))
        named = ir.Lambda((), named) if any(is_late for _, is_late in paths.values()) else named
        options = {it.keyword: it.value for it in node.arguments if it.keyword == "max_to_keep"}
        return in_place_of(node, call("native_checkpoints.Checkpoint", named, **self._optimizers(node), **options))

    def _optimizers(self, saver: ir.Call) -> dict[str, ir.Expression]:
        """A checkpoint also holds the state of each optimizer that has been set up before it."""
        used = {
            show(it): (it, self._names.powers[site.origin])
            for site in self._trained_before(saver)
            if (it := receiver(site))
        }
        if any(
            scope is None or not syntax.is_reference(it) or not self._sees(saver, it) for it, scope in used.values()
        ):
            raise NotPlain(saver, "it saves an optimizer that it has set up in a variable scope, or elsewhere")
        powers = [
            f"{scope}beta2_power"
            for it, scope in used.values()
            if any(".Adam>" in show(made) for made in self._values_of(it))
        ]
        powers = [f"{name}_{count}" if (count := powers[:at].count(name)) else name for at, name in enumerate(powers)]
        options: dict[str, ir.Expression] = {
            "optimizers": ir.Sequence("list", tuple(copied(it) for it, _ in used.values()))
        }
        if powers not in ([], ["beta2_power"]):
            options["adam_powers"] = ir.Sequence("list", tuple(map(ir.Constant, powers)))
        return options if used else {}
