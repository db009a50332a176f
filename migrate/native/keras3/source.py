"""One file of a Keras program, with the meaning of its names."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from migrate.analysis.dotted import join
from migrate.compat.symbols import old_members
from migrate.native.ir import nodes as ir
from migrate.native.ir.variables import Variable, bindings
from migrate.native.ir.walking import children, walk
from migrate.native.keras3 import catalog

N = TypeVar("N", bound=ir.Node)


class Source:
    """`inherited` has the outside names that the file takes from others of the tree."""

    def __init__(self, module: ir.Module, inherited: Mapping[str, str], standalone: bool) -> None:
        self.module, self.standalone = module, standalone
        self.nodes = list(walk(module))
        self.parents = {child: node for node in self.nodes for child in children(node)}
        self.sites: dict[Variable, list[ir.Node]] = {}
        for site, bound in [(node, it) for node in self.nodes for it in bindings(node)]:
            self.sites.setdefault(bound, []).append(site)
        self._meanings: dict[Variable, str] = {}
        for node in self.all(ir.Import):
            self._meanings |= {(it.scope, it.local): imported_name(node, it) for it in node.names}
            if node.module and node.names[0].name == "*" and catalog.is_old(space := catalog.canonical(node.module)):
                members = [it.rpartition(".")[2] for it in catalog.rows(standalone) if it.rpartition(".")[0] == space]
                self._meanings |= {(None, it): f"{space}.{it}" for it in (*members, *old_members(space))}
        self._meanings |= {(scope, it): name for it, name in inherited.items() for scope in (None, module.origin)}
        self.stock_models: set[str] = set()
        """The variables of all the program's models, if Keras's own classes will do for them."""
        self.aliases: set[ir.Node] = set()
        for alias in self.all(ir.Assign):
            variable, row = next(iter(bindings(alias)), None), self.row(alias.value)
            if variable and row and len(self.sites[variable]) == 1 and row.kind in ("module", "layer", "model"):
                self._meanings[variable] = self.name(alias.value)
                self.aliases.add(alias.value)

    def new_name(self, name: str) -> str | None:
        row = catalog.look_up(name, self.standalone)
        return row and (name if self.stock_models and row.kind == "model" else row.new)

    def all(self, kind: type[N]) -> list[N]:
        return [it for it in self.nodes if isinstance(it, kind)]

    def name(self, node: ir.Node | None) -> str:
        """The canonical name of what is imported, or nothing."""
        if isinstance(node, ir.Attribute):
            return (above := self.name(node.value)) and catalog.canonical(f"{_spelled(above)}.{node.name}")
        meaning = self._meanings.get((node.scope, node.id), "") if isinstance(node, ir.Name) else ""
        return meaning and catalog.canonical(_spelled(meaning))

    def row(self, node: ir.Node | None) -> catalog.Row | None:
        name = self.name(node)
        return catalog.look_up(name, self.standalone) if name and catalog.is_old(name) else None

    def called(self, node: ir.Node | None) -> str:
        return self.name(node.callee) if isinstance(node, ir.Call) else ""

    def kind(self, node: ir.Node | None) -> str:
        """That of what a call calls."""
        return row.kind if isinstance(node, ir.Call) and (row := self.row(node.callee)) else ""

    def above(self, node: ir.Node) -> Iterator[ir.Node]:
        while node in self.parents:
            yield (node := self.parents[node])

    def owner(self, node: ir.Node) -> ir.Node:
        """The function or module whose code it is."""
        return next(it for it in self.above(node) if isinstance(it, ir.Function | ir.Lambda | ir.Module))

    def own_class(self, node: ir.Node, base: str = "keras.layers.Layer") -> ir.Class | None:
        """The class around the node, if it derives from that base."""
        around = next((it for it in self.above(node) if isinstance(it, ir.Class)), None)
        return around if around and any(self.name(it.value) == base for it in around.bases) else None


def imported_name(statement: ir.Import, item: ir.Imported) -> str:
    return join(statement.module, item.name) if statement.module else item.name if item.alias else item.local


def makes_layer(source: Source, node: ir.Node) -> bool:
    return (
        isinstance(node, ir.Call) and source.kind(node) == "layer" and source.called(node).split(".")[-1][0].isupper()
    )


def keyword(node: ir.Call, name: str) -> ir.Argument | None:
    return next((it for it in node.arguments if it.keyword == name), None)


def _spelled(name: str) -> str:
    """A canonical name as it would be imported."""
    root, dot, rest = name.replace("tf.v2", "tensorflow").partition(".")
    return ("tensorflow.compat.v1" if root == "tf" else root) + dot + rest
