import pytest

from migrate.compat import libraries
from migrate.compat.rules._successors import renames
from tests.contrib.rewriting import rewritten, severities
from tests.rules.tools import SWITCH, V1, migrate, migrate_tree, reported

TF = "import tensorflow as tf\ntf.log\n"
RULES = ("library-names", "library-members", "library-arguments", "library-calls", "h5py-values", "pandas-copies")


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        ("import scipy.stats\nscipy.stats.threshold(a)", "blocker"),
        ("import networkx as nx\nnx.Graph().adjacency_list()", "blocker"),
        ("from PIL import Image\nImage.open(path).mode = 'L'", "blocker"),
        ("from sklearn.cluster import KMeans\nKMeans(2, n_init=1, n_jobs=4)", "blocker"),
        ("import random\nrandom.shuffle(rows, random=draw)", "blocker"),
        ("import pandas\ndef f(table): return table.get_dtype_counts()", "warning"),
        ("import pandas\ntable = pandas.read_csv(path); table['age'][0] = 1", "warning"),
        ("import os\nimport imp", "warning"),
    ],
)
def test_what_cannot_be_fixed_is_a_finding_on_its_line(code, severity):
    assert severities(rewritten(code, *RULES)) == [(2, severity)]


@pytest.mark.parametrize(
    "code",
    [
        "import pandas as pd\ntable = pd.read_csv(path)\ntable.order, table.data, table['a'].tolist().sort()",
        "import pandas as pd\nrows = []\nrows.append(pd.read_csv(path))",
        "import networkx as nx\ngraph_def.node[0], [node for node in definition.node]",
        "import h5py\nx.get_shape()[1].value, FLAGS['rate'].value, [dim.value for dim in x.shape]",
        "import matplotlib.pyplot as plt\nplt.figure().canvas.draw(), plt.imshow(a).set_clim(0, 1)",
        "import scipy.sparse\nmatrix.todense().A, self.A",
    ],
)
def test_namesakes_on_other_objects_are_left_alone(code):
    result = rewritten(code, *RULES)
    assert (result.code, result.findings) == (code, [])


def test_a_module_of_the_tree_is_not_taken_for_a_library():
    main = f"{TF}from parser import parse\nimport symbol\nsymbol.table\n"
    result = migrate_tree({"main.py": main, "parser.py": "def parse(): pass\n", "symbol.py": "table = 1\n"})["main.py"]
    assert (result.code.endswith(main.removeprefix(TF)), result.findings) == (True, [])


def test_a_script_with_no_sign_of_its_age_keeps_todays_behaviour():
    code = "import networkx as nx\nfrom sklearn.cluster import KMeans\nKMeans(2).fit(nx.adjacency_matrix(graph))\n"
    assert migrate(code).code == code
    assert "KMeans(2, n_init=10).fit(tf1_networkx.adjacency_matrix(" in migrate(f"{code}nx.info(graph)\n").code


def test_a_group_that_another_file_opened():
    reader = "def read(group):\n    return [group[key].value for key in group], [it.value for it in group.values()]\n"
    main = f"{TF}import h5py\nfrom reader import read\nread(h5py.File(path, 'r'))\n"
    assert migrate_tree({"main.py": main, "reader.py": reader})["reader.py"].code.count("tf1_h5py.value(") == 2


def test_only_the_tables_of_imported_libraries_are_read(monkeypatch):
    read, real = set(), libraries.table
    renames.cache_clear()
    monkeypatch.setattr(libraries, "table", lambda name: read.add(name) or real(name))
    migrate(f"{TF}import scipy.misc\n")
    assert read == {"scipy"}


def test_a_name_that_one_branch_binds_does_not_decide_the_call():
    code = "if wide:\n    make = tf.layers.dense\nelse:\n    make = tf.keras.utils.HDF5Matrix\nmake(x)\n"
    result = migrate(TF + code)
    assert result.code.endswith("\nmake(x)\n")
    assert [line for line, _, _ in reported(result)] == [6]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tf.mul(tf.pack(rows), tf.neg(a))", "tf.multiply(tf.stack(rows), tf.negative(a))"),
        ("tf.concat(1, [tf.sub(a, b), c])", "tf.concat([tf.subtract(a, b), c], 1)"),
        ("tf.split(-1, 4, gates), tf.split(gates, 4, 1)", "tf.split(gates, 4, -1), tf.split(gates, 4, 1)"),
        ("tf.concat(concat_dim=0, values=v)", "tf.concat(axis=0, values=v)"),
        ("tf.batch_matmul(a, b, adj_y=True)", "tf.matmul(a, b, adjoint_b=True)"),
        (
            "tf.nn.sigmoid_cross_entropy_with_logits((a), y_)",
            "tf.nn.sigmoid_cross_entropy_with_logits(logits=(a), labels=y_)",
        ),
        ("tf.train.SummaryWriter(folder)", "tf.summary.FileWriter(folder)"),
    ],
)
def test_names_of_tensorflow_0(before, after):
    result = migrate(f"{TF}{before}\n")
    assert (result.code, result.findings) == (f"{V1}{SWITCH}tf.log\n{after}\n", [])


@pytest.mark.parametrize(
    "shim",
    [
        "try:\n    image = tf.image_summary\nexcept:\n    image = tf.summary.image\n",
        "try:\n    join = tf.concat\nexcept AttributeError:\n    join = tf.nn.seq2seq\n",
        "if 'concat_v2' in dir(tf):\n    join = tf.concat_v2\n",
        "cells = tf.nn.rnn_cell2 if hasattr(tf.nn, 'rnn_cell2') else None\n",
        "if tf.__version__.startswith('0.'):\n    y = tf.concat(1, tf.nn.seq2seq)\n",
    ],
)
def test_a_branch_for_other_versions_stays_and_gets_no_warning(shim):
    result = migrate(TF + shim)
    assert (result.code, result.findings) == (f"{V1}{SWITCH}tf.log\n{shim}", [])


@pytest.mark.parametrize("arguments", ["a, b", "labels, logits"])
def test_the_order_of_a_loss_is_not_guessed(arguments):
    call = f"tf.nn.softmax_cross_entropy_with_logits({arguments})\n"
    result = migrate(TF + call)
    assert (result.code.endswith(call), reported(result)) == (True, [(3, "tf0-names", "warning")])


def test_the_branch_that_does_run_gets_its_warning():
    result = migrate(f"{TF}if hasattr(tf, 'stack'):\n    tf.nn.seq2seq\n")
    assert reported(result) == [(4, "removed-names", "warning")]


def test_a_star_import_still_gives_what_keras_passed_on():
    stars = "from keras.layers.convolutional import *\nfrom keras.layers.core import *\n"
    result = migrate(stars + "K.relu(np.ones(conv_utils.normalize_tuple(1, 2, '')))\n")
    assert [name for name in ("backend as K", "numpy as np", "conv_utils = ") if name not in result.code] == []


def test_arguments_that_keras_has_reordered_or_renamed():
    head = f"{TF}from keras.utils import plot_model\nfrom keras.preprocessing.text import one_hot\n"
    result = migrate(head + "plot_model(model, 'a.png', True, False), one_hot(text='a', n=2)\n")
    assert result.code.endswith(
        "plot_model(model, 'a.png', True, show_layer_names=False), one_hot(input_text='a', n=2)\n"
    )


def test_keras_applications_is_installed_and_keras_preprocessing_is_moved():
    result = migrate(f"{TF}import keras_applications.vgg16\nfrom keras_preprocessing.text import Tokenizer\n")
    assert result.packages == {"keras-applications", "tf-keras"}
    assert "from tensorflow.compat.v1.keras.preprocessing.text import Tokenizer" in result.code


def test_the_length_of_a_frequency():
    result = rewritten("import pandas as pd\ntimes.freq.delta.total_seconds()", *RULES)
    assert result.code.endswith("pd.Timedelta(times.freq).total_seconds()")
