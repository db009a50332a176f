"""Each program in `fixtures`, once on Keras 3, prints what its original printed on TF 1.15 (the `.txt` beside it)."""

import shutil
from pathlib import Path

import pytest

from migrate.codemod import migrate_copy
from migrate.execution import process
from migrate.execution.environments import default_environment, ensure
from migrate.native_options import NativeOptions
from tests.libraries.test_both_sides import NEW_LIBRARIES
from tests.rules.test_programs_run import DECIMAL, NEWEST, OLDEST, RUNNER

FIXTURES = Path(__file__).with_name("fixtures")
PROGRAMS = sorted(file.stem for file in FIXTURES.glob("*.txt"))
QUICK = ["adversaries", "fitting", "stock_classes"]
WITHOUT_RACES = FIXTURES.parents[1] / "old_keras" / "without_races.py"

pytestmark = [pytest.mark.tensorflow, pytest.mark.xdist_group("keras3")]


def check(folder, environment, runner, names):
    command = [ensure(environment), runner, folder, *names]
    done = process.run(command, cwd=folder, env=process.clean_environment(), timeout=1200)
    assert done.code == 0, done.output
    for name in names:
        output = (folder / f"{name}.out").read_text()
        found, expected = DECIMAL.split(output), DECIMAL.split((FIXTURES / f"{name}.txt").read_text() + "FINISHED\n")
        assert found[::2] == expected[::2], output
        assert [*map(float, found[1::2])] == pytest.approx([*map(float, expected[1::2])], rel=1.5e-4, abs=1.5e-4), name


@pytest.mark.parametrize("names", [QUICK, pytest.param(sorted({*PROGRAMS} - {*QUICK}), marks=pytest.mark.slow)])
def test_keras_3_prints_the_recorded_output(tmp_path, names):
    folder = shutil.copytree(FIXTURES, tmp_path / "tree")
    plan = migrate_copy(folder, to="native", native=NativeOptions(strict=True))
    assert plan.programs == {Path(f"{name}.py"): "native" for name in PROGRAMS}
    assert [file.name for file in folder.rglob("*.py") if "compat.v1" in file.read_text()] == []
    assert "tensorboard" in plan.requirements
    check(
        folder,
        default_environment(NEWEST, [*NEW_LIBRARIES, "tensorboard"] if "progress" in names else NEW_LIBRARIES),
        RUNNER,
        names,
    )


@pytest.mark.slow
def test_the_recorded_output_is_that_of_the_original(tmp_path):
    environment = default_environment(OLDEST, ["keras==2.2.4", "scikit-learn", "pyyaml"])
    check(shutil.copytree(FIXTURES, tmp_path / "tree"), environment, WITHOUT_RACES, PROGRAMS)
