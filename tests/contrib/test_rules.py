import re
from pathlib import Path

import pytest

from migrate import support
from migrate.codemod import migrate_copy
from migrate.compat import contrib
from tests.contrib.rewriting import rewritten, severities

TF = "import tensorflow.compat.v1 as tf\n"
OLD_TF = "import tensorflow as tf\n"
LOADER = "from tensorflow.examples.tutorials.mnist import input_data\n"


def migrated(code, **options):
    return rewritten(code, "contrib", "mnist-seed", "tensorflow-import", **options)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (OLD_TF + "tf.contrib.rnn.GRUCell(2)\n", TF + "tf.nn.rnn_cell.GRUCell(2)\n"),
        (OLD_TF + "tf.contrib.layers.xavier_initializer(seed=1)\n", TF + "tf.glorot_uniform_initializer(seed=1)\n"),
        (OLD_TF + "tf.contrib.layers.flatten(x)\n", TF + "import tf1_slim\ntf1_slim.flatten(x)\n"),
        (OLD_TF + "slim = tf.contrib.slim\nslim.conv2d\n", TF + "import tf1_slim\nslim = tf1_slim\nslim.conv2d\n"),
        ("import tensorflow.contrib.slim as slim\nslim.conv2d\n", "import tf1_slim as slim\nslim.conv2d\n"),
        ("from tensorflow.contrib import rnn\nrnn.LSTMCell\n", "import tf1_rnn as rnn\nrnn.LSTMCell\n"),
        ("from tensorflow.contrib.layers import flatten as f, conv2d\n", "from tf1_slim import flatten as f, conv2d\n"),
        ("from tensorflow.contrib.framework.python.ops import arg_scope\n", "from tf1_slim import arg_scope\n"),
        ("from tensorflow.contrib.framework.python.ops.arg_scope import *\n", "from tf1_slim import *\n"),
        (
            "from tensorflow.contrib.framework.python.ops.arg_scope import arg_scope\n",
            "from tf1_slim import arg_scope\n",
        ),
        ("from tensorflow.contrib.crf import *\ncrf_decode\n", "from tf1_crf import *\ncrf_decode\n"),
        ("from tensorflow.contrib.training import *\nHParams()\n", "from tf1_hparams import *\nHParams()\n"),
        ("import tensorflow.contrib as tc\ntc.crf.crf_decode\n", "import tf1_crf\ntf1_crf.crf_decode\n"),
        ("from tensorflow import contrib\ncontrib.crf.crf_decode\n", "import tf1_crf\ntf1_crf.crf_decode\n"),
        ("import tensorflow.contrib.crf\ntensorflow.contrib.crf.crf_decode\n", "import tf1_crf\ntf1_crf.crf_decode\n"),
        ("from tensorflow.contrib.layers.python.layers import initializers\n", "from tf1_slim import initializers\n"),
        ("from tensorflow.contrib.slim.nets import vgg\n", "import tf1_slim\nvgg = tf1_slim.nets.vgg\n"),
        ("def f():\n    from tensorflow.contrib import slim\n", "def f():\n    import tf1_slim as slim\n"),
        (
            "try:\n    from tensorflow.contrib import slim\nexcept ImportError:\n    slim = None\n",
            "try:\n    import tf1_slim as slim\nexcept ImportError:\n    slim = None\n",
        ),
        (
            OLD_TF + "learn = tf.contrib.learn\nlearn.preprocessing.tokenizer\n",
            TF + "import tf1_text\ntf1_text.tokenizer\n",
        ),
        ("from tensorflow.contrib import learn\nx = 1\n", "x = 1\n"),
        (OLD_TF + "if type(tf.contrib) != type(tf):\n    tf.contrib._warning = None\n", TF),
        (OLD_TF + "tf.contrib.slim.mine = 1\n", TF + "import tf1_slim\ntf1_slim.mine = 1\n"),
        (LOADER, "import tf1_mnist as input_data\n"),
    ],
)
def test_every_form_of_import(before, after):
    result = migrated(before)
    assert "".join(line for line in result.code.splitlines(keepends=True) if line != "pass\n") == after
    assert result.findings == []


@pytest.mark.parametrize(
    "code",
    [
        "def f(tf):\n    return tf.contrib.slim\n",
        "from tensorflow.contrib import slim  # tf-migrate: skip\nslim.conv2d\n",
    ],
)
def test_left_alone(code):
    assert migrated(code).code == code


@pytest.mark.parametrize(
    ("code", "packages"),
    [
        ("tf.contrib.layers.flatten", {"tf-slim", "tf-keras"}),
        ("tf.contrib.learn.datasets.load_iris()", {"scikit-learn"}),
        ("tf.contrib.tensorboard.plugins.projector", {"tensorboard"}),
        ("tf.contrib.training.HParams", set()),
        ("tf.contrib.learn.ModeKeys.TRAIN", set()),
        ("tf.contrib.learn.Estimator", {"tensorflow-estimator", "tf-keras"}),
    ],
)
def test_packages_are_named(code, packages):
    assert migrated(OLD_TF + code).packages == packages


def test_a_blocker_fails_on_use_and_not_on_import(monkeypatch, tmp_path):
    result = migrated(
        "from tensorflow.contrib.factorization import GMM\n"
        "from tensorflow.contrib.training import HParams\n"
        "class Mine(GMM): pass\n"
        "def cluster(): return GMM(HParams(k=2).k)\n"
    )
    assert severities(result) == [(1, "blocker"), (3, "blocker"), (4, "blocker")]
    support.write_all(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = {}
    exec(result.code, module)
    with pytest.raises(NotImplementedError, match=r"sklearn\.cluster"):
        module["cluster"]()


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("from tensorflow.contrib.seq2seq.python.ops import beam_search_ops\n", [(2, "warning")]),
        ("import tensorflow.contrib.image\ntf.train.import_meta_graph(path)\n", [(2, "warning")]),
        ("tf.contrib.resampler\n", [(2, "warning")]),
        ("dir(tf.contrib)\n", [(2, "warning")]),
        ("from tensorflow.contrib import tensor_forest\ntf.import_graph_def(graph)\n", [(2, "blocker")]),
        ("tf.contrib.seq2seq.tile_batch\ntf.train.import_meta_graph(path)\n", []),
    ],
)
def test_kernels_for_saved_graphs_are_still_registered(code, found):
    result = migrated(OLD_TF + code)
    assert result.code.startswith(TF)
    assert "import tf1_saved_graphs\n" in result.code
    assert "contrib" not in result.code
    assert severities(result) == found


def test_an_argument_that_the_replacement_lacks_is_a_blocker():
    code = OLD_TF + "tf.contrib.learn.LinearClassifier(columns, n_classes=3,\n    enable_centered_bias=True)\n"
    assert severities(migrated(code)) == [(3, "blocker")]


def test_a_name_chosen_at_run_time_is_a_warning():
    assert severities(migrated(OLD_TF + "getattr(tf.contrib.rnn, kind)\n")) == [(2, "warning")]


def test_estimator_names_depend_on_the_target():
    code = OLD_TF + "tf.contrib.tpu.TPUEstimator(f)\n"
    assert migrated(code).code == TF + "import tf1_estimator\ntf1_estimator.tpu.TPUEstimator(f)\n"
    assert migrated(code, target="2.15").code == TF + "tf.estimator.tpu.TPUEstimator(f)\n"


@pytest.mark.parametrize(
    ("call", "expected"),
    [("load_boston()", [(2, "blocker")]), ("load_dataset('boston')", [(2, "blocker")]), ("load_boston('own.csv')", [])],
)
def test_data_that_left_with_tensorflow(call, expected):
    assert severities(migrated(f"{OLD_TF}tf.contrib.learn.datasets.{call}\n")) == expected


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("tf.set_random_seed(7)\nLOAD('d')\n", "('d', seed=7)"),
        ("LOAD('d')\ntf.set_random_seed(7)\n", "('d')"),
        ("tf.set_random_seed(7)\nLOAD('d', seed=1)\n", "('d', seed=1)"),
        ("tf.set_random_seed(7)\ntf.reset_default_graph()\nLOAD('d')\n", "('d', seed=tf.get_seed(None)[0])"),
        ("def load(): LOAD('d')\ntf.set_random_seed(7)\n", "('d', seed=tf.get_seed(None)[0])"),
        ("if fixed: tf.set_random_seed(7)\nLOAD('d')\n", "('d', seed=tf.get_seed(None)[0])"),
    ],
)
def test_the_loader_gets_the_graph_seed(code, call):
    assert (
        f"read_data_sets{call}\n" in migrated(OLD_TF + LOADER + code.replace("LOAD", "input_data.read_data_sets")).code
    )


def test_the_manual_lists_every_support_module_that_a_name_can_go_to():
    manual = (Path(__file__).parents[2] / "docs" / "contrib.md").read_text(encoding="utf-8")
    used = set(re.findall(r"tf1_\w+", contrib.TABLE.read_text(encoding="utf-8")))
    assert used - set(re.findall(r"tf1_\w+", manual)) == set()


def test_a_module_that_comes_by_way_of_another_file(tmp_path):
    (tmp_path / "common.py").write_text("from tensorflow.contrib import learn, slim\n")
    (tmp_path / "main.py").write_text("from common import learn, slim\nlearn.preprocessing.tokenizer, slim.conv2d\n")
    assert migrate_copy(tmp_path).findings == []
    main = (tmp_path / "main.py").read_text()
    assert "from common import slim\n" in main
    assert main.endswith("\ntf1_text.tokenizer, slim.conv2d\n")
