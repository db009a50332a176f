"""Version checks, seeds, and the other things that would change with no error."""

import pytest

from tests.rules.tools import SWITCH, V1, migrate, reported

HEAD = "import random, sys, tensorflow as tf\nfrom distutils.version import LooseVersion as V\ntf.log\n"


@pytest.mark.parametrize(
    "check",
    [
        "assert tf.__version__ < '2.0.0'",
        "assert tf.__version__ == '1.13.1', (\n    'wrong')",
        "assert V('1.4') <= V(tf.VERSION) < V('2')",
        "assert tuple(map(int, tf.__version__.split('.')))[:2] < (2, 0)",
        "if not tf.__version__.startswith('1.'):\n    print('no')\n    sys.exit(1)",
        "if [int(n) for n in tf.__version__.split('.')][0] != 1: raise ImportError",
    ],
)
def test_check_that_the_target_fails_is_removed(check):
    result = migrate(f"{HEAD}{check}\nrest\n")
    assert result.code.endswith("tf.log\nrest\n")
    assert reported(result) == [(4, "version-checks", "note")]


def test_removed_check_is_followed_through_names_and_leaves_no_empty_block():
    code = "import tensorflow as tf\nmajor, minor = tf.VERSION.split('.')[:2]\ndef f():\n    assert major == '1'\n"
    assert migrate(code).code == code.replace("import tensorflow as tf\n", V1 + SWITCH).replace(
        "assert major == '1'", "pass"
    )


@pytest.mark.parametrize("check", ["assert V(tf.__version__) >= V('1.0')", "if tf.__version__ < '1.0':\n    old()"])
def test_check_with_the_same_outcome_stays(check):
    result = migrate(f"{HEAD}{check}\n")
    assert result.code.endswith(f"{check}\n")
    assert result.findings == []


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("if tf.__version__[0] == '1': old()", "version-checks"),
        ("assert supported(tf.__version__)", "version-checks"),
        ("tf.set_random_seed(1)", "random-draws"),
        ("tf.get_default_graph().seed = 1", "random-draws"),
        ("data.shuffle(9, seed=1).repeat()", "random-draws"),
        ("tf.nn.rnn_cell.DropoutWrapper(cell, seed=1)", "random-draws"),
        ("type(x) in (list, tf.Tensor)", "changed-behavior"),
        ("print(tf.get_default_graph().as_graph_def())", "changed-behavior"),
        ("tf.layers.batch_normalization(tf.layers.conv3d(x))", "changed-behavior"),
        ("import tflearn", "tf1-libraries"),
    ],
)
def test_warnings(line, rule):
    result = migrate(f"{HEAD}{line}\n")
    assert result.code.endswith(f"{line}\n")
    assert reported(result) == [(4, rule, "warning")]


def test_python_seed_before_the_import():
    result = migrate("import random\nrandom.seed(1)\nimport tensorflow as tf\nrandom.seed(tf.log)\n")
    assert reported(result) == [(2, "random-draws", "warning")]


@pytest.mark.parametrize(
    ("rest", "warned"),
    [("tf.nn.dropout(x, 0.2)", True), ("tf.nn.dropout(x, rate=0.2)", False), ("tf.nn.dropout(tf.log(x), 0.2)", False)],
)
def test_half_migrated_call_with_two_meanings_is_named(rest, warned):
    result = migrate(f"import tensorflow as tf\nx = tf.compat.v1.placeholder(tf.float32)\n{rest}\n")
    assert reported(result) == ([(3, "tensorflow-import", "warning")] if warned else [])


def test_adagrad_by_name_still_starts_its_sums_at_zero():
    result = migrate("import tensorflow as tf\ntf.log\ntf.keras.Sequential().compile('adagrad', 'mse')\n")
    assert ".compile(tf.keras.optimizers.Adagrad(initial_accumulator_value=0.0), 'mse')" in result.code


@pytest.mark.parametrize(("counts", "given"), [("_", "tf.zeros_like(labels)"), ("counts", "labels")])
def test_a_sampler_gets_no_true_classes_if_their_counts_are_not_used(counts, given):
    line = "drawn, {}, _ = tf.nn.fixed_unigram_candidate_sampler({}, 1, 4, False, 3, unigrams=[1, 2, 3])\n"
    assert migrate(HEAD + line.format(counts, "labels")).code.endswith(line.format(counts, given))
