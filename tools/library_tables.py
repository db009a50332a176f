"""Writes migrate/compat/tables/libraries from real old and new installs: `python -m tools.library_tables`.

A name that an old release had and the new one lacks goes to another name of the same object. Failing that, it goes to
the package's only namesake that takes the same arguments. Otherwise it is gone.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from migrate.analysis.dotted import prefixes_of, within
from migrate.compat.libraries import FAMILIES, FOLDER, PACKAGES, STANDARD, table_name
from tools.installs import NEW, NEWER_PYTHONS, OLD
from tools.library_facts import Facts, ask
from tools.library_signatures import call_change, is_same_function
from tools.symbol_tables import grouped, topmost

Table = dict[str, Any]
# What an install has of these depends on how its Python was built, or on what else is installed.
OPTIONAL = ("tkinter", "dbm", "curses", "readline", "nis", "ossaudiodev", "ssl", "socket", "errno", "posix", "termios")


def is_public(name: str) -> bool:
    return "._" not in f".{name}"


def package_of(name: str) -> str:
    return name.partition(".")[0]


class History:
    def __init__(self, olds: Sequence[Facts], new: Facts) -> None:
        """The old installs come newest first."""
        self.olds, self.new = olds, new
        self.names = sorted({name for old in olds for name in old.names if is_reachable(name, old)})
        lost = {name for name in self.names if name not in new}
        self.moved = {name: place for name in sorted(lost) if (place := self._destination(name))}
        self.gone = [name for name in topmost(lost) if name not in self.moved]

    def last_with(self, name: str) -> Facts:
        return next(old for old in self.olds if name in old)

    def _destination(self, name: str) -> str | None:
        old = self.last_with(name)
        if old[name]["kind"] == "module":
            home = old[name]["home"]
            return home if name not in old.modules and home in self.new.modules else None
        twins = [it for it in old.twins(name) if it in self.new and self._is_at_home(it)]
        namesakes = [it for it in self.new.namesakes(name) if self._is_at_home(it) and self._is_like(name, it)]
        if len({self.new.names[it] for it in namesakes}) > 1:
            namesakes = []
        end = name.rpartition(".")[2]
        places = [it for it in (*twins, *namesakes) if is_public(it) or it.endswith(f".{end}")]

        def rank(place: str) -> tuple[object, ...]:
            is_abroad = package_of(place) != package_of(name)
            return not is_public(place), place not in twins, not place.endswith(f".{end}"), is_abroad, place.count(".")

        return min(sorted(places), key=rank, default=None)

    def _is_at_home(self, name: str) -> bool:
        """As opposed to a module that merely imports the thing for its own use."""
        module, home = name.rpartition(".")[0], self.new[name]["home"]
        if not home:
            return name.count(".") <= 2 and package_of(name) in ("numpy", "scipy", "math", "builtins")
        return within(home.lstrip("_"), module) or within(home.replace("._", "."), module)

    def _is_like(self, name: str, namesake: str) -> bool:
        old, new = self.last_with(name)[name], self.new[namesake]
        # A namesake that the old release had as well was another thing.
        was_other = namesake in self.last_with(name) and not self._was_left_as_a_copy(name, namesake)
        is_same_kind = old["kind"] == new["kind"] != "constant" and package_of(name) in PACKAGES
        return is_same_kind and not was_other and is_same_function(old["signature"], new["signature"])

    def _was_left_as_a_copy(self, name: str, namesake: str) -> bool:
        """These two kept wrappers and copies under the old names for some releases."""
        return within(name, "sklearn", "scipy.misc", "scipy.signal", "pandas.tools") or (
            name.count(".") == 1 and namesake.startswith("pandas.plotting")
        )

    def _has_numbers(self, name: str) -> bool:
        """Whether the defaults of the last old release decide results that a program prints."""
        return name in self.olds[0] and within(name, "numpy", "scipy", "sklearn", "pandas", "networkx")

    def calls(self) -> Iterator[tuple[str, Table]]:
        for name in self.names:
            place = self.moved.get(name, name)
            if place in self.new and is_public(name) and self.new[place]["kind"] in ("function", "class"):
                is_own = package_of(self.new[place]["home"]) == package_of(place) or package_of(name) == "pylab"
                if is_own and (name != place or self._is_at_home(name) or within(name, "matplotlib.pyplot", "pylab")):
                    signatures = [old[name].get("signature") for old in self.olds if name in old]
                    if change := call_change(signatures, self.new[place]["signature"], self._has_numbers(name)):
                        yield name, change

    def classes(self) -> Table:
        """By package and last part, since a class has many paths. The shortest path speaks for it."""
        names: dict[str, str] = {}
        for name in sorted(filter(is_public, self.names), key=lambda it: it.count(".")):
            if name in self.new and self.new[name]["kind"] == "class" and self._is_at_home(name):
                names.setdefault(f"{package_of(name)}:{name.rpartition('.')[2]}", name)
        groups = {key: [name] for key, name in names.items()}
        for family, members in FAMILIES.items():
            groups[family] = [names[f"{package_of(family)}:{member}"] for member in members.split()]
        return {key: change for key, group in sorted(groups.items()) if (change := self._class_change(group))}

    def _class_change(self, group: list[str]) -> Table:
        olds = [old[name].get("members", {}) for old in self.olds for name in group if name in old]
        new = {member: it for name in reversed(group) for member, it in self.new[name]["members"].items()}
        members = sorted({member for old in olds for member in old})
        calls = {}
        for member in (member for member in members if isinstance(new.get(member), list)):
            owner = next(name for name in group if member in self.new[name]["members"])
            found = [old[owner].get("members", {}).get(member) for old in self.olds if owner in old]
            is_recent = self._has_numbers(owner) and isinstance(found[0], list)
            if change := call_change([it for it in found if isinstance(it, list)], new[member], is_recent):
                calls[member] = change
        was_writable = {member for old in olds for member, it in old.items() if it in (None, "property")}
        # A plain attribute may still be set, somewhere other than in the constructor.
        has_few_attributes = within(group[0], "numpy", "networkx", "pandas", "h5py", "xml")
        sure = {member for old in olds for member, it in old.items() if it is not None or has_few_attributes}
        fields = {
            "gone": " ".join(member for member in members if member not in new and member in sure),
            "read_only": " ".join(it for it in members if new.get(it) == "read-only" and it in was_writable),
            "calls": calls,
        }
        return {key: value for key, value in fields.items() if value}

    def moves(self, source: str) -> Table:
        """Module, then new module, then members: `name` or `old=new`, and `+` if the last old release needs `old`."""
        found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name, place in self.moved.items():
            if table_name(name) == source:
                (module, _, old), (home, _, new) = name.rpartition("."), place.rpartition(".")
                mark = "+" if name in self.olds[0] and place not in self.olds[0] else ""
                found[module][home].append((old if old == new else f"{old}={new}") + mark)
        return {module: {home: " ".join(it) for home, it in homes.items()} for module, homes in found.items()}


def is_reachable(name: str, old: Facts) -> bool:
    """Leaves out what inner modules import for their own use, which would treble the tables."""
    module, _, member = name.rpartition(".")
    if not table_name(name) or within(name, *OPTIONAL):
        return False
    if table_name(name) == STANDARD and not is_public(name):
        return False
    if name in old.modules:
        return True
    home, is_outer = old[name]["home"], is_public(name) and module.count(".") <= (table_name(name) != STANDARD)
    if old[name]["kind"] == "constant":
        return not member.startswith("_") and is_public(module)
    is_own = within(home, module) and old[name]["kind"] != "module"
    return is_own or is_outer or (is_public(name) and f"{module}.{home.rpartition('.')[2]}" in old.modules)


def without_accepted(calls: Table) -> Table:
    """Drops the lost keywords that a decorator still takes."""
    pairs = [[name, it] for name, change in calls.items() for it in change.get("lost", "").split()]
    for name, keyword in ask(NEW, {"keywords": [it for it in pairs if package_of(it[0]) in PACKAGES]})["taken"]:
        calls[name]["lost"] = " ".join(it for it in calls[name]["lost"].split() if it != keyword)
    return calls


def later_removals(history: History) -> Table:
    """What each newer Python drops of the names that are left."""
    left = [name for name in history.names if table_name(name) == STANDARD and name in history.new]
    # Which of its constants exist depends on the machine that built the interpreter.
    left = [name for name in left if not within(name, "select")]
    found, seen = {}, set[str]()
    for install in NEWER_PYTHONS:
        newer = Facts(install, (), left)
        lost = {name for name in left if name not in newer}
        found[install.python] = grouped(name for name in topmost(lost) if seen.isdisjoint(prefixes_of(name)))
        seen |= lost
    return found


def distinctive(history: History, classes: Table) -> dict[str, str]:
    """The lost members of each family whose names no class has today, so that the name alone is a sign."""
    in_use = {member for name in history.new.names for member in history.new[name].get("members", ())}
    lost = {family: classes.get(family, {}).get("gone", "").split() for family in FAMILIES}
    return {family: " ".join(it for it in names if "_" in it and it not in in_use) for family, names in lost.items()}


def build() -> dict[str, Table]:
    olds = [Facts(install, PACKAGES) for install in reversed(OLD)]
    wanted = {name for old in olds for name in old.names if table_name(name) and not within(name, *OPTIONAL)}
    history = History(olds, Facts(NEW, PACKAGES, wanted))
    calls, classes = without_accepted(dict(history.calls())), history.classes()
    signs = distinctive(history, classes)
    tables = {
        source: {
            "moved": history.moves(source),
            "gone": grouped(name for name in history.gone if table_name(name) == source),
            "calls": {name: it for name, it in calls.items() if table_name(name) == source},
            "classes": {key: it for key, it in classes.items() if table_name(key.partition(":")[0]) == source},
            "distinctive": {family: it for family, it in signs.items() if package_of(family) == source},
        }
        for source in (*PACKAGES, STANDARD)
    }
    tables[STANDARD]["later"] = later_removals(history)
    settings = {key for old in olds for key in old.settings}.difference(history.new.settings)
    tables["matplotlib"]["settings"] = {"gone": " ".join(sorted(settings))}
    return tables


def rendered(table: Table) -> str:
    """One line for each entry, so that a new release gives a diff that can be read."""
    sections = ['"format": 1']
    for section, entries in table.items():
        lines = [f"{json.dumps(key)}: {json.dumps(it, separators=(',', ':'))}" for key, it in entries.items()]
        sections.append(f'"{section}": {{\n' + ",\n".join(lines) + "\n}")
    return "{\n" + ",\n".join(sections) + "\n}\n"


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for source, table in build().items():
        (FOLDER / f"{source}.json").write_text(rendered(table), encoding="utf-8")
