"""The names that a step or a group could have, the best first."""

import re

from migrate.native.ir import nodes as ir
from migrate.native.ir.walking import last_name, walk
from migrate.native.lift.functions import Group
from migrate.native.lift.stages import Stages, Value, merges
from migrate.native.lift.steps import Step
from migrate.native.lift.syntax import callee_name, is_reference, leaves_of, operator_of, target_of

_SUFFIX = re.compile(r"(?<=.)_(op|ops|tensor)$")
_OPTIMIZER = re.compile(r"optimi[sz]er|^optim$|^opt$")
_MOST_NAMED = 3


def of_step(step: Step, stages: Stages, is_alone: bool) -> list[str]:
    """For all that it changes, or else for what it gives. `is_alone` if no other function has its result."""
    leaves = [it for it in leaves_of(step.result) if not isinstance(it, ir.Constant)]
    values = dict.fromkeys([*step.waits, *(step.values[it] for it in leaves if it in step.values)])
    updates = sorted((it for it in values if stages.updates(it.item)), key=lambda it: it.item.position)
    giving = list(dict.fromkeys(_described(it, step) for it in leaves if step.values.get(it) not in updates))
    if updates:
        base = _joined([_verb(it) for it in updates])
        others = [f"{base}_with_{it}" for it in sorted(giving, key=lambda it: it != "summaries")]
        suffixed = base if base.endswith("step") else f"{base}_step"
        return [base, *(others if "summaries" in giving else ()), suffixed, *others, f"apply_{base}"]
    if giving == ["summaries"]:
        return ["summarize", "compute_summaries"]
    base = "_and_".join(giving[:_MOST_NAMED]) or "values"
    plain = [base] if is_alone and len(leaves) == len(step.values) == 1 else ["evaluate"] if len(giving) > 2 else []
    return [
        *plain,
        f"compute_{base}",
        f"evaluate_{base}",
        *(f"compute_{base}_from_{it.name}" for it in step.parameters),
    ]


def of_group(group: Group) -> list[str]:
    names = list(dict.fromkeys(_stem(it.name) for it in group.results))
    if not names:
        return ["add_summaries", *(f"add_summaries_of_{it.name}" for it in group.parameters)]
    bases = ["_and_".join(names)] if len(names) <= 2 else [names[-1], "_and_".join(names[-2:])]
    operation = callee_name(group.code[-1].value).rpartition(".")[2] or "derive"
    return [*(f"compute_{it}" for it in bases), f"{operation}_{bases[0]}", f"derive_{bases[0]}"]


def _stem(name: str) -> str:
    return _SUFFIX.sub("", name).strip("_") or "value"


def _verb(update: Value) -> str:
    name = _OPTIMIZER.sub("train", _stem(update.name))
    return "train_step" if name == "step" else name


def _joined(names: list[str]) -> str:
    """`train_gen` and `train_disc` make `train_gen_and_disc`."""
    start = names[0].partition("_")[0]
    return "_and_".join(dict.fromkeys([names[0], *(it.removeprefix(f"{start}_") for it in names[1:])]))


def _described(leaf: ir.Node, step: Step) -> str:
    if leaf in step.values:
        return "summaries" if merges(step.values[leaf].item) else _stem(step.values[leaf].name)
    if is_reference(leaf):
        return _stem(last_name(leaf))
    target = last_name(target_of(step.run.around[-1])) if step.run and leaf is step.result else ""
    if len(target) > 3:
        return target
    inner = next((step.values[it].name for it in walk(leaf) if it in step.values), "values")
    if operator_of(leaf) in ("*", "/"):
        return f"scaled_{inner}"
    operation = callee_name(leaf).rpartition(".")[2] or ("part" if isinstance(leaf, ir.Subscript) else "result")
    return f"{operation}_of_{inner}"
