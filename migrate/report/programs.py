"""Where each program stands after a migration."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from migrate.codemod.plan import Plan
from migrate.findings import Finding

if TYPE_CHECKING:
    from migrate.verify.verification import Verification

State = Literal["verified", "inconclusive", "not run", "blocked"]
STATES: tuple[State, ...] = ("verified", "inconclusive", "not run", "blocked")

_STARTS_THINGS = re.compile(r"train|main|run|demo|exec")


def programs_with(plan: Plan, findings: Iterable[Finding]) -> set[Path]:
    """Those that hold the line of one of the findings."""
    paths = {Path(plan.copied_from.get(path, path)) for path in {finding.path for finding in findings}}
    return {program for program, files in plan.parts.items() if not paths.isdisjoint(files)}


def states_of(plan: Plan, findings: Iterable[Finding], verifications: Sequence["Verification"]) -> dict[Path, State]:
    """A run counts for more than a finding, whose line the program may never reach."""
    blocked = programs_with(plan, (finding for finding in findings if finding.severity == "blocker"))
    states: dict[Path, State] = {program: "blocked" if program in blocked else "not run" for program in plan.programs}
    for program in {each.program for each in verifications}:
        verdicts = {each.comparison.verdict for each in verifications if each.program == program}
        if verdicts == {"same"}:
            states[program] = "verified"
        else:
            states[program] = "blocked" if "differs" in verdicts or program in blocked else "inconclusive"
    return dict(sorted(states.items()))


def likeliest_first(programs: Iterable[Path]) -> list[Path]:
    """A file that nothing imports may as well be a test, or a module that nobody uses."""
    return sorted(
        programs,
        key=lambda path: (
            path.suffix != ".py",
            "test" in path.stem,
            not _STARTS_THINGS.search(path.stem),
            len(path.parts),
        ),
    )
