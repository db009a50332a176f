"""The runtime of recorded models gives TF 1.15's variable names and numbers, traced and eagerly."""

import functools
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from migrate.codemod import migrate_copy
from migrate.execution import process
from migrate.execution.environments import default_environment, ensure
from migrate.native_options import NativeOptions

FIXTURES = Path(__file__).with_name("fixtures") / "recorded"
PROGRAMS = sorted(file.name for file in FIXTURES.glob("*.py") if file.stem != "training")
DECIMAL = re.compile(r"-?\d+\.\d+")

pytestmark = [pytest.mark.tensorflow, pytest.mark.slow, pytest.mark.xdist_group("recorded")]


def with_scipy(version):
    return ensure(default_environment(version, ["scipy"]))


def run(python, folder, **variables):
    variables.update(TF_NUM_INTEROP_THREADS="1", TF_NUM_INTRAOP_THREADS="1", CUDA_VISIBLE_DEVICES="")
    command = [python, Path(__file__).with_name("fixed_draws.py"), *(folder / name for name in PROGRAMS)]
    done = process.run(command, cwd=folder, env=process.clean_environment(extra=variables))
    assert done.code == 0, done.output
    return {name: json.loads((folder / f"{name}.json").read_text()) for name in PROGRAMS}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = shutil.copytree(FIXTURES, tmp_path_factory.mktemp("recorded") / "tree")
    original = run(with_scipy("1.15.5"), folder)
    # The converted programs find the checkpoint that 1.15 left in the folder.
    plan = migrate_copy(folder, to="native", native=NativeOptions(lift=False, strict=True))
    converted = functools.cache(lambda eager: run(with_scipy("2.22.0"), folder, RUN_EAGERLY=eager))
    return plan, original, converted


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("eager", ["", "1"], ids=["traced", "eager"])
def test_prints_what_the_original_printed(results, eager, program):
    plan, original, converted = results
    assert plan.programs[Path(program)] == "native", plan.findings
    expected, found = original[program], converted(eager)[program]
    assert expected["error"] is None, expected["error"]
    assert found["error"] is None, found["error"]
    assert DECIMAL.sub("", found["output"]) == DECIMAL.sub("", expected["output"])
    numbers = [[float(text) for text in DECIMAL.findall(side["output"])] for side in (found, expected)]
    np.testing.assert_allclose(*numbers, rtol=1e-4, atol=5e-5)
