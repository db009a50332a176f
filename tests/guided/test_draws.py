"""`--keep-draws` on real TensorFlow: the migrated program, run alone, prints what the original printed on 1.15."""

import json
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.tensorflow

FIXTURES = Path(__file__).with_name("fixtures")
NEW_DRAWS = "its random draws are new"


def alone(python, *command):
    return subprocess.run([python, "-B", *command], capture_output=True, text=True, check=True)


def migrate(project, name, *flags, args=""):
    before = project.write({name: (FIXTURES / name).read_bytes()})
    return before, project.run(".", "--run", f"{name} {args}", "--keep-draws", *flags, "--format", "json")


@pytest.mark.parametrize("form", ["compat", pytest.param("native", marks=pytest.mark.slow)])
def test_weights_dropout_noise_shuffles_and_pythons_random(project, tf_python, form):
    expected = alone(tf_python("1.15.5"), FIXTURES / "graph_draws.py", "4").stdout
    before, result = migrate(project, "graph_draws.py", "--to", form, args="4")
    assert (result.code, result.json["programs"]) == (0, {"graph_draws.py": form})
    assert [finding["rule"] for finding in result.json["findings"]] == ["keep-draws", "verify"]
    assert json.loads(project.read("tf1_draws.json"))["version"] == 1

    found = alone(tf_python("2.22.0"), "graph_draws.py", "4", "--same-graph")
    assert (found.stdout, NEW_DRAWS in found.stderr) == (expected, False)
    assert alone(tf_python("2.22.0"), "graph_draws.py", "5").stderr.count(NEW_DRAWS) == 1

    project.run("undo", ".")
    assert project.snapshot() == before


@pytest.mark.slow
def test_the_seeds_of_keras(project):
    """The expected text is what the fixture prints with Keras 2.2.4 on TensorFlow 1.15.5."""
    _, result = migrate(project, "keras_draws.py", "--verbose")
    assert (result.code, result.json["runs"][0]["keeps_draws"]) == (0, True)
    assert result.errors.count("['0.5073', '0.3712', '0.2455']\n0.5471") == result.errors.count("running the ") >= 3


@pytest.mark.slow
def test_a_python2_original_runs_on_python2_and_keeps_its_shuffles(project, tf_python):
    _, result = migrate(project, "python2_draws.py")
    assert result.code == 0
    assert "The original ran on Python 2.7." in result.json["runs"][0]["notes"]
    assert "[4, 1, 6, 2, 3, 5, 7, 0, 8, 9] 3 60" in alone(tf_python("2.22.0"), "python2_draws.py").stdout


@pytest.mark.slow
def test_a_program_with_no_seed_gets_no_file_of_seeds(project):
    project.write({"a.py": "import tensorflow as tf\nprint(tf.Session().run(tf.random_normal([3])))\n"})
    result = project.run(".", "--run", "a.py", "--keep-draws")
    assert "warning: it sets no seed" in result.text
    assert (result.code, list(project.snapshot())) == (0, ["a.py"])
