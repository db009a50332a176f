"""Converts programs that use Keras 2 and no session to Keras 3. `docs/native-keras.md` says how."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from migrate.findings import Finding, Severity
from migrate.native import driver
from migrate.native.conversion import Conversion
from migrate.native.diagnostics import RULE, Diagnostic, Diagnostics
from migrate.native.frontend.reader import UnknownSyntax
from migrate.native.ir import nodes as ir
from migrate.native.ir.variables import reads
from migrate.native.ir.walking import last_name, method_name
from migrate.native.keras3 import hazards
from migrate.native.keras3.imports import write_imports
from migrate.native.keras3.lowering import Lowering
from migrate.native.keras3.source import Source
from migrate.native.keras3.stock import stock_models
from migrate.native.programs import Programs
from migrate.source.syntax import PARSE_ERRORS

Sources = dict[Path, Source]
_MODELS = re.compile(r"keras\.(models|Model|Sequential)\b|tf1_keras_(models|lambdas)\b")
_GRAPHS = re.compile(r"tensorflow\.(\w*Session|placeholder\w*|estimator|train\.\w*(Optimizer|Session|Supervisor))\b")
_ONLY_STANDALONE = re.compile(r"tf1_keras_(layers|process|attributes|models|optimizers|training)\b")
_LOADS_MODELS = re.compile(r"""\bload_model\((?:\s*["']([^"']*/)?([^"'%{]+)["']\s*[,)])?""")
_ONLY_A_LIBRARY = "kept in compat form, because no program among the paths given runs this code"
_NOTES: dict[str, tuple[Severity, str]] = {
    "summary": ("note", "Keras 3 lays out a summary otherwise"),
    "fit_generator": ("note", "batches are now made between the steps, and not ahead of them in other threads"),
    "load_model": ("warning", "this loads only what converted code has saved; `load_weights` reads older files"),
}


def programs_among(entries: list[Path], programs: Programs) -> list[Path]:
    """Those that make a Keras model, and no graph of their own."""
    surveys = programs.project.surveys
    names = {entry: " ".join(it for path in programs.files[entry] for it in surveys[path].names) for entry in entries}
    return [entry for entry, text in names.items() if _MODELS.search(text) and not _GRAPHS.search(text)]


def convert_group(group: list[Path], programs: Programs, standalone: Collection[Path]) -> Conversion:
    """Programs that share a file which changes convert together. `standalone` has the files that imported `keras`."""
    project, files = programs.project, sorted(programs.of(group))
    result = Conversion(programs=dict.fromkeys(group, "compat"))
    if not any(map(project.is_runnable, group)):
        result.findings = [Finding(RULE, str(entry), 1, "note", _ONLY_A_LIBRARY) for entry in group]
        return result
    is_standalone = any(it in standalone or _ONLY_STANDALONE.search(project.codes[it]) for it in files)
    diagnostics, sources, meanings = Diagnostics(), {}, cache(project.exports.local_meanings)
    for path in files:
        try:
            sources[path] = Source(programs.module(path), meanings(path), is_standalone)
        except (UnknownSyntax, *PARSE_ERRORS) as error:
            diagnostics.obstacles.append(Diagnostic("syntax", _start_of(path, getattr(error, "line", 1))))
    stock = stock_models(sources.values()) if sources else set()
    for source in sources.values():
        source.stock_models = stock
    lowered = {path: Lowering(it, diagnostics).lower(it.module) for path, it in sources.items()}
    changed = [path for path in sources if lowered[path] is not sources[path].module or path in programs.tf1]
    for other, loaded in project.programs.items():
        if other not in group and (shared := loaded.intersection(changed)):
            diagnostics.obstacles.append(Diagnostic("shared-program", _start_of(min(shared)), other.name))
    found = {entry: list(_reasons(entry, sources, diagnostics.obstacles, programs)) for entry in group}
    if any(found.values()):
        result.findings = [it for reasons in found.values() for it in reasons]
        for rest in programs.groups(entry for entry in group if not found[entry]):
            result.add(convert_group(rest, programs, standalone))
        return result
    for path in changed:
        users = project.graph.dependents(path).intersection(sources) - {path}
        exported = {it.id for user in users for it in reads(lowered[user]) if it.id in meanings(user)}
        module = write_imports(lowered[path], sources[path], exported)
        result.texts[path] = driver.emit(module, sources[path].module, project.codes[path])
        calls = {last_name(it.callee): it.origin for it in reversed(sources[path].all(ir.Call))}
        result.findings += [
            Finding(RULE, str(path), at.line, *note) for it, note in _NOTES.items() if (at := calls.get(it))
        ]
    result.programs = dict.fromkeys(group, "native")
    return result


def _start_of(path: Path, line: int = 1) -> ir.Origin:
    return ir.Origin(path, line, 0, 0, "")


def _reasons(entry: Path, sources: Sources, of_files: list[Diagnostic], programs: Programs) -> Iterator[Finding]:
    files = programs.files[entry]
    diagnostics = Diagnostics([it for it in of_files if it.origin.path in files])
    own = [it for path, it in sources.items() if path in files]
    hazards.report(own, diagnostics)
    listed = [*diagnostics.obstacles, *_saving_obstacles(entry, own, sources, programs)]
    for (path, line, _), it in sorted({(it.origin.path, it.origin.line, it.id): it for it in listed}.items()):
        yield Finding(RULE, str(path), line, "warning", f"{entry.name} is kept in compat form because of {it.cause}")


def _saving_obstacles(entry: Path, own: list[Source], sources: Sources, programs: Programs) -> Iterator[Diagnostic]:
    """Weights keep their layout. A whole model is saved in a form that only converted code loads."""
    calls = [(source, it) for source in own for it in source.all(ir.Call)]
    saves = [it for source, it in calls if _is_saving(source, it, "save")]
    loads = [it for source, it in calls if source.called(it).endswith(".load_model")]
    codes, code = programs.project.codes, "".join(programs.project.codes[it] for it in programs.files[entry])
    near = (codes[it] for it in codes if it not in sources and it.is_relative_to(entry.parent))
    is_own = saves and "Lambda(" not in code and all(code.count(it) > 1 for _, it in _LOADS_MODELS.findall(code))
    found = [] if is_own else loads
    found += saves if any(name in code for it in near for _, name in _LOADS_MODELS.findall(it)) else []
    # `tf.keras` wrote a TensorFlow checkpoint unless the name said HDF5.
    is_hdf5 = re.search(r"\.(h5|hdf5)\b", code) and ".ckpt" not in code
    has_pickles = re.search(r"ickle\b|joblib|dill", code)
    for source, it in calls:
        is_weights = method_name(it) == "load_weights" or _is_saving(source, it, "save_weights")
        found += [it] if is_weights and not (source.standalone or is_hdf5) else []
        found += [it] if has_pickles and source.called(it).endswith(".find_old_tokenizers") else []
    return (Diagnostic("keras-saved-model", it.origin) for it in found if it.origin)


def _is_saving(source: Source, node: ir.Call, method: str) -> bool:
    if source.called(node).endswith(".ModelCheckpoint"):
        return any(it.keyword == "save_weights_only" for it in node.arguments) == (method == "save_weights")
    return method_name(node) == method and not source.called(node)
