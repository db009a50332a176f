"""Hands the compat form of a tree to the native converter, and takes its result into the drafts."""

from collections.abc import Collection, Mapping
from copy import copy
from pathlib import Path
from typing import NamedTuple

from migrate.analysis.dotted import within
from migrate.analysis.graph import ImportGraph
from migrate.codemod.drafts import Draft, Opened
from migrate.codemod.linking import support_imports, unlink
from migrate.codemod.options import Form
from migrate.compat import project_of
from migrate.findings import Finding
from migrate.native_options import NativeOptions
from migrate.support import with_dependencies

_COMPAT_PACKAGES = frozenset({"tensorflow-estimator", "tf-keras", "tf-slim"})
_COMPAT_SWITCHES = ("legacy-keras", "v1-behavior")
"""These rules ask for settings that native code does not need."""


class Converted(NamedTuple):
    forms: dict[Path, Form]
    copies: dict[Path, tuple[Path, Draft]]
    """For each module that keeps its compat form for other programs, the new file that holds its native form."""


def convert_drafts(
    opened: Mapping[Path, Opened],
    drafts: Mapping[Path, Draft],
    graph: ImportGraph,
    keep_compat: Collection[Path],
    fixed: Mapping[Path, str],
    options: NativeOptions,
) -> Converted:
    """`fixed` holds the files that will not be written, each with the reason."""
    from migrate.native import convert

    # Each copy shares its list of findings with the draft.
    plain = {path: copy(draft) for path, draft in drafts.items() if not draft.failed}
    for draft in plain.values():
        draft.edit(unlink(draft.code))
    modules = {path: draft.code for path, draft in plain.items()}
    project = project_of(modules)
    standalone = {path for path in modules if any(within(name, "keras") for name in opened[path].survey.names)}
    conversion = convert(project, keep_compat, options, standalone)
    obstacles = {path: reason for path, reason in fixed.items() if path in conversion.texts or path not in modules}
    stuck = {
        program: min(blocking)
        for program, form in conversion.programs.items()
        if form == "native" and obstacles and (blocking := graph.reach(program) & obstacles.keys())
    }
    if stuck:
        conversion = convert(project, {*keep_compat, *stuck}, options, standalone)
    for program, path in stuck.items():
        message = f"kept in compat form, because it needs {path}, which {obstacles[path]}"
        drafts[program].findings.append(Finding("native", str(program), 1, "warning", message))
    for finding in conversion.findings:
        path = Path(finding.path)
        plain[path].add([finding], opened[path].document.code)
    copies = {old: (new, copy(drafts[old])) for new, old in conversion.copies.items()}
    for written, code in conversion.texts.items():
        path = conversion.copies.get(written, written)
        draft = copies[path][1] if path in copies else drafts[path]
        draft.code, draft.lines = code, plain[path].lines.after_rewrite(modules[path], code)
        draft.packages, draft.applied = draft.packages - _COMPAT_PACKAGES, {"native": 1}
        if "TensorBoard(" in code:  # Keras 3's callback needs the package, which TensorFlow no longer brings.
            draft.packages |= {"tensorboard"}
        draft.findings = [finding for finding in draft.findings if finding.rule not in _COMPAT_SWITCHES]
        draft.support = with_dependencies(support_imports(code))
    return Converted(dict(conversion.programs), copies)
