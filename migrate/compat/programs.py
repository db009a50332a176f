"""Decides which switches each file sets, and so what the rules are told about it.

The switches act on a whole process. So a file that a TF2 or eager program imports never gets them, and the TF1
programs that share the file set them for themselves.
"""

from functools import reduce
from operator import or_
from pathlib import Path

from migrate.analysis.dialects import Dialect, dialects
from migrate.analysis.dotted import within
from migrate.analysis.project import Project
from migrate.analysis.signs import Sign
from migrate.analysis.values import nearby_code
from migrate.compat.context import Behavior, Context, Keras2Verdict, Settings
from migrate.compat.importer import FRAMEWORKS
from migrate.compat.registry import selected_rules
from migrate.compat.survey import KERAS


def contexts(project: Project, settings: Settings) -> dict[Path, Context]:
    switches = _Switches(project, settings)
    return {path: switches.context(path) for path in project.surveys}


class _Switches:
    def __init__(self, project: Project, settings: Settings) -> None:
        self.project, self.settings, self.surveys = project, settings, project.surveys
        self.in_graph, self.in_eager = project.files_of("graph"), project.files_of("eager")
        self.in_tf2 = project.files_of("tf2")
        self.tf1 = set(filter(project.is_tf1, self.surveys))
        self.old_importers = {path for path in self.tf1 if project.imports_any(path, "tensorflow", "keras")}
        old = self.old_importers.intersection(project.having(Sign.OLD))
        self.setting = old.difference(self.in_tf2, self.in_eager, project.having(Sign.LIBRARY))
        """The files that are sure to get the switch to graph mode."""

        self.nearby, self.dialects = nearby_code(project), dialects(project)
        graph = project.graph
        self.loading = graph.dependents(*(path for path in self.surveys if project.imports_any(path, *FRAMEWORKS)))
        self.on_old_keras = graph.dependents(*filter(self._uses_keras, self.tf1))
        standalone = (path for path in self.tf1 if project.imports_any(path, "keras"))
        self.near_standalone_keras = graph.reach(*graph.dependents(*standalone))
        prefixes = tuple(prefix for rule in selected_rules(settings) for prefix in rule.legacy_keras)
        self.needing = {path for path in self.surveys if settings.has_keras_3 and self._needs_keras_2(path, prefixes)}
        self.on_keras_2 = graph.dependents(*self.needing)
        self.keras_2_verdicts = self._keras_2_verdicts()

    def context(self, path: Path) -> Context:
        project = self.project
        library = self.settings.library or Sign.LIBRARY in self.surveys[path].signs
        shared = library or project.serves_tf2(path)
        # A TF2 program keeps its Keras 3, unless it has no use for it.
        keeps_keras_3 = shared and (library or path not in project.programs or self._uses_plain_keras(path))
        loaded, verdict = project.graph.loaded[path], self.keras_2_verdicts.get(path)
        dialect = self.dialects.get(path, Dialect())
        return Context(
            path,
            self.settings,
            tf1=path in self.tf1,
            behavior=None if shared else self._behavior(path),
            legacy_keras=(self._selects_keras_2(path) and not keeps_keras_3)
            or (verdict == "kept" and path in project.programs),
            keras_2_in_tf2=verdict,
            in_keras_program=path in self.on_old_keras,
            near_standalone_keras=path in self.near_standalone_keras,
            shared=shared,
            undecided=project.is_undecided(path),
            loaders=frozenset(it for it, files in loaded.items() if self.loading.intersection(files)),
            own_packages=frozenset(it.partition(".")[0] for it, files in loaded.items() if files),
            namesakes=project.namesakes(path),
            python2=project.is_python2(path) or dialect.only_python2,
            dialect=dialect,
            nearby=self.nearby.get(path, ()),
            in_large_library=path not in self.nearby,
            exports=project.exports.imported_by(path),
        )

    def _behavior(self, path: Path) -> Behavior | None:
        """Each file whose imports move gets the switch, since any may be imported first. So does an entry with none."""
        signs, generation = self.surveys[path].signs, self.project.generations.get(path)
        enables_eager = Sign.EAGER_ON in signs or "tensorflow.enable_eager_execution" in self.surveys[path].names
        if enables_eager and path in self.in_eager and generation != "graph":
            return "eager" if Sign.OLD in signs else None
        if Sign.EAGER_OFF in signs and Sign.OLD not in signs:
            return None
        if generation == "graph" and not self._is_covered(path):
            return "graph"
        moves = path in self.old_importers and (Sign.OLD in signs or Sign.V1_ROOT not in signs)
        return "graph" if moves and path in self.in_graph and path not in self.in_eager else None

    def _is_covered(self, entry: Path) -> bool:
        """Whether another file of the entry's program sets the switch, or is going to."""
        return entry in self.project.switched or not self.setting.isdisjoint(self.project.programs[entry] - {entry})

    def _needs_keras_2(self, path: Path, prefixes: tuple[str, ...]) -> bool:
        found = self.surveys[path]
        if not (path in self.tf1 or Sign.V1_ROOT in found.signs or path in self.in_graph):
            # The imports of the private copy move to Keras 2 unless the file is known to be TF2.
            moved = ("tensorflow.python.keras",) if self.project.is_undecided(path) else ()
            prefixes = tuple(prefix for prefix in prefixes if prefix not in KERAS or prefix in moved)
        starts = tuple(f"{prefix}." for prefix in prefixes)
        return any(f"{name}.".startswith(starts) for name in found.names)

    def _selects_keras_2(self, path: Path) -> bool:
        """Whatever runs first does: a program's entry, or a package's `__init__`. Failing that, the file in need."""
        package = self.project.package_of(path)
        if path in self.project.programs or path == package:
            return path in self.on_keras_2
        return path in self.needing and (package not in self.on_keras_2 or package in self.in_tf2)

    def _keras_2_verdicts(self) -> dict[Path, Keras2Verdict]:
        """For the files of the TF2 programs that Keras 3 breaks."""
        project = self.project
        broken = set(project.having(Sign.KERAS_2)) - self.tf1
        is_wanted = self.settings.has_keras_3 and any(it.name == "keras-3" for it in selected_rules(self.settings))
        verdicts: dict[Path, Keras2Verdict] = {}
        for entry in sorted(project.graph.dependents(*broken).intersection(project.programs)) if is_wanted else ():
            files = project.programs[entry] - self.tf1
            signs = reduce(or_, (self.surveys[path].signs for path in project.programs[entry]))
            if entry in self.tf1 or Sign.CHOSE_KERAS in signs or not any(map(self._uses_keras, files)):
                continue
            is_library = self.settings.library or Sign.LIBRARY in self.surveys[entry].signs
            verdict: Keras2Verdict = "torn" if Sign.KERAS_3 in signs else "library" if is_library else "kept"
            verdicts.update((path, verdict) for path in files if verdicts.get(path) != "torn")
        return verdicts

    def _uses_keras(self, path: Path) -> bool:
        return any(within(name, *KERAS) for name in self.surveys[path].names)

    def _uses_plain_keras(self, entry: Path) -> bool:
        return any(self._uses_keras(path) and path not in self.tf1 for path in self.project.programs[entry])
