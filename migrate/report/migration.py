"""What `tf-migrate PATH` prints: the programs, what stands in their way, the files, and what to do next."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from migrate.codemod.plan import Change, Plan
from migrate.findings import Finding
from migrate.report import causes
from migrate.report.escaping import printable
from migrate.report.programs import STATES, State, likeliest_first, states_of
from migrate.support import is_support_file
from migrate.support.compat.draws import FILE as SEEDS

if TYPE_CHECKING:
    from migrate.verify.verification import Verification

FORMAT_VERSION = 1
_MOST_LISTED = 10
_MOST_CAUSES = 10
_MOST_NAMED = 3


@dataclass(frozen=True)
class Migration:
    """A run of the command, once all is written that will be."""

    plan: Plan
    changes: Sequence[Change]
    """What was written or, if not `written`, what would be."""
    written: bool
    verifications: Sequence["Verification"] = ()
    invocation: str = "tf-migrate ."
    """The command to which `--run` can be added."""
    stopped: bool = False
    """An original did not run, so nothing was migrated."""

    @cached_property
    def findings(self) -> list[Finding]:
        written = [change.path for change in self.changes] if self.written else []
        return causes.with_one_on_draws(self.plan.findings_after(written))

    @cached_property
    def states(self) -> dict[Path, State]:
        return states_of(self.plan, self.findings, self.verifications)


def as_json(migration: Migration) -> dict[str, Any]:
    plan = migration.plan
    worst_last = sorted(
        migration.verifications, key=lambda each: ("same", "inconclusive", "differs").index(each.comparison.verdict)
    )
    return {
        "version": FORMAT_VERSION,
        "written": migration.written and not migration.stopped,
        "changed": [str(change.path) for change in migration.changes if change.old is not None],
        "created": [str(change.path) for change in migration.changes if change.old is None],
        "programs": {str(path): form for path, form in plan.programs.items()},
        "requirements": plan.requirements,
        "findings": [finding._asdict() for finding in migration.findings],
        "verified": {each.program.as_posix(): each.comparison.verdict for each in worst_last},
        "states": {str(path): state for path, state in migration.states.items()},
        "runs": list(map(_run_as_json, migration.verifications)),
    }


def as_text(migration: Migration, *, in_full: bool = False) -> str:
    parts = (
        _programs(migration, in_full),
        _findings(migration, in_full),
        _changed_files(migration, in_full),
        _summary(migration),
    )
    return printable("\n\n".join(filter(None, map("\n".join, parts))))


def programs_in_words(migration: Migration) -> str:
    counts = Counter(migration.states.values())
    shown = [state for state in STATES if counts[state] or state != "inconclusive"]
    migrated = migration.written and not migration.stopped
    names = {"not run": "migrated but not run"} if migrated else {}
    return f"Programs: {', '.join(f'{counts[it]} {names.get(it, it)}' for it in shown)}." if counts else ""


def left_in_words(migration: Migration) -> str:
    left = []
    for severity in ("blocker", "warning"):
        if paths := [finding.path for finding in migration.findings if finding.severity == severity]:
            left.append(f"{count(len(paths), severity)} in {count(len(set(paths)), 'file')}")
    return f"Left to do: {', and '.join(left)}." if left else ""


def listed(lines: list[str], flag: str = "--format json") -> list[str]:
    if len(lines) <= _MOST_LISTED + 1:
        return lines
    return [*lines[:_MOST_LISTED], f"... and {len(lines) - _MOST_LISTED} more; {flag} lists them all"]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _run_as_json(verification: "Verification") -> dict[str, Any]:
    from migrate.report.verification import as_json

    return as_json(verification) | {"args": list(verification.args), "keeps_draws": verification.keeps_draws}


def _programs(migration: Migration, in_full: bool) -> Iterator[str]:
    if not migration.states:
        return
    yield programs_in_words(migration)
    for state in STATES:
        programs = likeliest_first(path for path, its in migration.states.items() if its == state)
        if programs:
            yield f"  {state:<13}{causes.some(list(map(str, programs)), len(programs) if in_full else _MOST_NAMED)}"


def _findings(migration: Migration, in_full: bool) -> Iterator[str]:
    """What the runs showed comes first, and is never left out."""
    by_weight = sorted(migration.findings, key=lambda finding: causes.SEVERITIES.index(finding.severity))
    yield from (_finding(finding) for finding in by_weight if finding.rule in causes.OF_RUNS)
    others = [finding for finding in by_weight if finding.rule not in causes.OF_RUNS]
    grouped = causes.by_cause(others, migration.plan)
    if in_full or len(others) <= _MOST_CAUSES:
        yield from (_finding(finding) for cause in grouped for finding in cause.findings)
        return
    for (first, *more), programs in grouped[:_MOST_CAUSES]:
        yield _finding(first)
        if more or programs > 1:
            also = f"likewise at {causes.places(more, _MOST_NAMED)}" if more else ""
            yield "    " + "; ".join(filter(None, [f"in {count(programs, 'program')}" * bool(programs), also]))
    rest = Counter(f"{it.severity}s of {it.rule}" for cause in grouped[_MOST_CAUSES:] for it in cause.findings)
    if rest:
        yield f"Other causes: {causes.some([f'{name}: {number}' for name, number in rest.items()], _MOST_CAUSES)}."
    if len(grouped[:_MOST_CAUSES]) < len(others):
        yield f"--all-findings lists all {len(others)} findings, and --explain RULE explains a rule."


def _changed_files(migration: Migration, in_full: bool) -> list[str]:
    create, change = ("created", "changed") if migration.written else ("would create", "would change")
    changes = sorted(migration.changes, key=lambda each: each.old is not None)
    lines = [f"{create if each.old is None else change} {each.path}" for each in changes]
    return lines if in_full else listed(lines, "--verbose")


def _finding(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}: {finding.severity}: {finding.message} [{finding.rule}]"


def _summary(migration: Migration) -> Iterator[str]:
    plan = migration.plan
    if migration.stopped:
        yield "Nothing was changed, because an original did not run; --verbose shows its output."
        yield "Put that right, or migrate without --run."
        return
    yield from _changes_in_words(migration)
    if plan.programs:
        forms = Counter(plan.programs.values())
        yield f"Forms: {forms['native']} native, {forms['compat']} compat."
    if migration.verifications:
        verdicts = Counter(each.comparison.verdict for each in migration.verifications)
        yield "Verified: " + ", ".join(f"{verdicts[each]} {each}" for each in ("same", "differs", "inconclusive")) + "."
    ran = {each.program for each in migration.verifications}
    unrun = likeliest_first(path for path in migration.states if path not in ran and path.suffix != ".rst")
    if left := left_in_words(migration):
        yield left
    elif ran and set(migration.states.values()) == {"verified"}:
        yield "Nothing is left to do for what these runs reached."
    if unrun:
        first = min(unrun, key=lambda path: migration.states[path] == "blocked")
        yield "Only a run can show that a program still prints its numbers. Add its arguments, and run:"
        command = re.sub(r"[^\w./+-]", r"\\\g<0>", str(first))
        yield f"  {migration.invocation} --run {shlex.quote(command)}"
    if plan.requirements:
        yield f"To run it: python -m pip install {shlex.join(plan.requirements)}"


def _changes_in_words(migration: Migration) -> Iterator[str]:
    plan = migration.plan
    if not migration.changes:
        yield f"Nothing {'changed' if migration.written else 'to change'} in {count(plan.files_read, 'file')}."
        return
    support = [change.path for change in migration.changes if is_support_file(change.path, change.new)]
    created = sum(path.stem != "__init__" for path in support)
    changed = sum(change.path not in support and change.path.name != SEEDS for change in migration.changes)
    files = f"{changed} of {count(plan.files_read, 'file')}"
    modules = f", {count(created, 'support module')} {'added' if migration.written else 'to add'}" * bool(created)
    yield f"{'Changed' if migration.written else 'Would change'} {files}{modules}."
    if plan.edits:
        yield "Edits by rule: " + ", ".join(f"{rule} {number}" for rule, number in plan.edits.most_common()) + "."
