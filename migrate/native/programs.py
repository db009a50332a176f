"""The programs of a tree as native conversion must see them: with what they load by name, and in groups."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from migrate.analysis.graph import closure
from migrate.analysis.project import Project
from migrate.native.frontend.reader import read
from migrate.native.ir import nodes as ir
from migrate.native.ir.walking import text_of, walk
from migrate.source.syntax import parses

_LOADING = re.compile(
    r"\b(import_module|__import__|load_source|run_path|run_module|SourceFileLoader|spec_from_file_location|locate)\("
)
_READS_GRAPHS = re.compile(r"import_meta_graph|\.meta['\"]|import freeze_graph|\bfreeze_graph\.")


class Programs:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._modules: dict[Path, ir.Module] = {}
        self._loaded: dict[ir.Origin | None, list[Path]] = {}

    def module(self, path: Path) -> ir.Module:
        if path not in self._modules:
            self._modules[path] = read(path, self.project.codes[path])
        return self._modules[path]

    @cached_property
    def tf1(self) -> set[Path]:
        return set(filter(self.project.uses_compat_v1, self.project.codes))

    @cached_property
    def files(self) -> dict[Path, set[Path]]:
        """For each program that holds TF1 code, all the files that it may load."""
        loads = {
            path: self._loads(path)
            for path, code in self.project.codes.items()
            if _LOADING.search(code) and parses(code)
        }
        found = {}
        for entry, files in self.project.programs.items():
            while more := {it for path in files for it in loads.get(path, ())} - files:
                files = files | self.project.graph.reach(*more)
            found[entry] = files
        return {entry: files for entry, files in found.items() if files & self.tf1}

    def _loads(self, path: Path) -> set[Path]:
        calls = (it for it in walk(self.module(path)) if isinstance(it, ir.Call))
        named = ((it, getattr(it.callee, "name", None) or getattr(it.callee, "id", "")) for it in calls)
        return {file for node, name in named if _LOADING.fullmatch(f"{name}(") for file in self.loaded_by(path, node)}

    def loaded_by(self, path: Path, node: ir.Call) -> list[Path]:
        """What a call such as `import_module(name)` may load."""
        if node.origin not in self._loaded:
            self._loaded[node.origin] = self._spelled_out(path, node) or self._candidates(path, node)
        return self._loaded[node.origin]

    def _spelled_out(self, path: Path, node: ir.Call) -> list[Path]:
        for text in filter(None, (text_of(argument.value) for argument in node.arguments)):
            is_file = text.endswith(".py") and (path.parent / text) in self.project.codes
            if file := path.parent / text if is_file else self.project.graph.index.resolve(path, text):
                return [file]
        return []

    def _candidates(self, path: Path, node: ir.Call) -> list[Path]:
        """With a name that is worked out, each module nearby that defines something which the loader may look up."""
        if all(text_of(argument.value) for argument in node.arguments):
            return []
        below = self.project.package_of(path) or path
        nearby = [
            it for it in self.project.codes if it.suffix == ".py" and it != path and it.is_relative_to(below.parent)
        ]
        wanted = {it.name for it in walk(self.module(path)) if isinstance(it, ir.Attribute)}
        is_open = "getattr(" in self.project.codes[path]
        defined = (
            (it, set(re.findall(r"^(?:def|class) (\w+)", self.project.codes[it], re.MULTILINE))) for it in nearby
        )
        return [
            it
            for it, names in defined
            if (names & wanted - {"main", "train", "run", "eval"}) or (is_open and not self.project.is_runnable(it))
        ]

    def groups(self, entries: Iterable[Path]) -> list[list[Path]]:
        """Programs that share TF1 code are converted together, so that the shared code suits them all."""
        links: dict[Path, set[Path]] = defaultdict(set)
        waiting = set(entries)
        for entry in waiting:
            for path in self.files[entry] & self.changing:
                links[entry].add(path)
                links[path].add(entry)
        groups = []
        for entry in sorted(waiting):
            if entry in waiting:
                groups.append(sorted(closure([entry], links.__getitem__) & waiting))
                waiting.difference_update(groups[-1])
        return groups

    @cached_property
    def users(self) -> dict[Path, set[Path]]:
        """For each file, all the programs that may load it, with or without TF1 code."""
        users: dict[Path, set[Path]] = defaultdict(set)
        for entry, files in self.project.programs.items():
            for path in self.files.get(entry, files):
                users[path].add(entry)
        return users

    @cached_property
    def graph_readers(self) -> list[Path]:
        """The files that may read the graph beside a checkpoint."""
        codes = ((path, code) for path, code in self.project.codes.items() if path.suffix in (".py", ".ipynb"))
        return sorted(path for path, code in codes if _READS_GRAPHS.search(re.sub("#.*", "", code)))

    def lines(self, files: Iterable[Path]) -> int:
        return sum(self.project.codes[path].count("\n") for path in files)

    @cached_property
    def changing(self) -> set[Path]:
        """The files that may hold TF1 code, which takes no import: a helper can be handed a session."""
        signs = re.compile(r"sess|feed_dict|\.eval\(|\.run\(|\.value\b", re.IGNORECASE)
        return self.project.graph.dependents(*self.tf1) | {
            it for it, code in self.project.codes.items() if signs.search(code)
        }

    def of(self, entries: Collection[Path]) -> set[Path]:
        return set[Path]().union(*(self.files[entry] for entry in entries))
