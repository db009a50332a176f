"""Findings, grouped by what causes them, so that one decision settles a whole group."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from migrate.codemod.plan import Plan
from migrate.findings import Finding
from migrate.report.programs import programs_with

SEVERITIES = ("blocker", "warning", "note")
RANDOM_DRAWS = "random-draws"
OF_RUNS = ("verify", "mend", "keep-draws")
"""The rules of what running the programs showed."""

_CELL = re.compile(r"^cell \d+[^:]*: ")
_PARTICULARS = re.compile(r"[\w/-]+(\.[\w/-]+)+|\d+")
"""Dotted names, paths and numbers: what tells two findings of one cause apart."""
_PLACES_NAMED = 5


class Cause(NamedTuple):
    findings: Sequence[Finding]
    programs: int
    """How many programs hold one of its lines."""


def by_cause(findings: Iterable[Finding], plan: Plan) -> list[Cause]:
    """Blockers first, and of those, the cause that stands in the way of most programs."""
    groups = defaultdict(list)
    for finding in findings:
        wording = _PARTICULARS.sub("", _CELL.sub("", finding.message))
        groups[finding.severity, finding.rule, wording].append(finding)
    causes = [Cause(group, len(programs_with(plan, group))) for group in groups.values()]
    return sorted(causes, key=lambda it: (SEVERITIES.index(it.findings[0].severity), -it.programs, -len(it.findings)))


def with_one_on_draws(findings: list[Finding]) -> list[Finding]:
    """One flag answers every warning about seeds, so a tree gets it once, with the other places named."""
    warnings = [finding for finding in findings if finding.rule == RANDOM_DRAWS]
    if len(warnings) < 2:
        return findings
    first, *others = warnings
    message = f"{first.message}. Draws also change at {places(others, _PLACES_NAMED)}"
    kept = (finding for finding in findings if finding is first or finding.rule != RANDOM_DRAWS)
    return [finding._replace(message=message) if finding is first else finding for finding in kept]


def places(findings: Sequence[Finding], most: int) -> str:
    return some(list(dict.fromkeys(f"{finding.path}:{finding.line}" for finding in findings)), most)


def some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
