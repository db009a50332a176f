import pytest

from tests.rules.tools import migrate, migrate_tree, reported

HEAD = "import keras\nfrom keras import backend as K\nfrom keras.layers.core import Dense, Layer\n"
EDITABLE = "tf1_keras_attributes.editable"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a.b.layers.pop(0)", f"{EDITABLE}(a.b).layers.pop(0)"),
        ("del m.layers[-1]", f"del {EDITABLE}(m).layers[-1]"),
        ("for l in m.layers: l.name += '_b'", f"for l in m.layers: {EDITABLE}(l).name += '_b'"),
        ("m.layers[0].trainable_weights.append(w)", f"{EDITABLE}(m.layers[0]).trainable_weights.append(w)"),
        ("type(l).__name__ != 'Model'", "type(l).__name__ not in ('Model', 'Functional')"),
        ("o.get_updates(weights, [], cost)", "o.get_updates(params=weights, loss=cost)"),
        ("K.function([x], [], updates=u)", "tf1_keras.function([x], [], updates=u)"),
        ("K.function([x], [y])", "tf1_keras.function([x], [y])"),
        ("K.control_flow_ops.while_loop(a, b, c)", "tf.while_loop(a, b, c)"),
        (
            "m.layers[0].input_shape, m.layers[-1].output_shape",
            f"{EDITABLE}(m.layers[0]).input_shape, m.layers[-1].output_shape",
        ),
        ("keras.optimizers.get(name)", "tf1_keras_optimizers.get(name)"),
        ("K._BACKEND", "tf1_keras.BACKEND"),
        ("keras.__version__", "tf1_keras.KERAS_VERSION"),
        ("keras.optimizers.SGD(clipnorm=1)", "tf1_keras_optimizers.SGD(clipnorm=1)"),
        (
            "Dense(1, bias_initializer=lambda shape: K.variable(f(shape)))",
            "Dense(1, bias_initializer=lambda shape, dtype=None: K.variable(f(shape)).initial_value)",
        ),
    ],
)
def test_rewrites(before, after):
    result = migrate(f"{HEAD}{before}\n")
    assert (result.code.splitlines()[-1], result.findings) == (after, [])


@pytest.mark.parametrize(
    "code",
    [
        "first = m.layers[0].name.upper",
        "table.index.name = 'id'",
        "import argparse\nflags = argparse.Namespace()\nflags.name = 'a'",
        "class Net:\n    def __init__(self):\n        self.name, self.layers = 'a', []\n        self.layers.append(1)",
        "keras.optimizers.SGD(lr=0.1, momentum=0.9)",
        "keras.optimizers.Adam(learning_rate=0.1)",
        "keras.layers.Lambda(f)",
        "m.input_shape, batch.targets, agent.model",
        "if hasattr(m, 'uses_learning_phase'): m.uses_learning_phase",
        "class Log:\n    def on_batch_end(self, batch, logs):\n        print(logs['loss'])",
    ],
)
def test_what_works_stays(code):
    assert migrate(f"{HEAD}{code}\n").code.endswith(f"\n{code}\n")


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("from flask import Flask", "share_session"),
        ("m.get_layer('conv2d_3')", "number_names_from_one"),
        ("m.load_weights(path, by_name=True)", "number_names_from_one"),
        ("Dense(2, activity_regularizer=l1(1))", "sum_activity_penalties"),
        ("import tensorflow as tf\ntf.get_variable('a', [1])", "initialize_all_variables"),
        ("import joblib\ntokenizer = joblib.load(path)", "find_old_tokenizers"),
        ("import copy\ncopy.deepcopy(best_model)", "allow_pickled_models"),
    ],
)
def test_habit_is_restored_where_it_is_needed(code, call):
    assert f".{call}()\n" in migrate(f"{HEAD}{code}\n").code


def test_lost_member_is_a_blocker_unless_the_file_makes_it():
    assert reported(migrate(f"{HEAD}board._write_logs(logs, 1)\n")) == [(4, "keras-members", "blocker")]
    assert reported(migrate(f"{HEAD}m.stateful_metric_names = []\nprint(m.stateful_metric_names)\n")) == []


def test_plain_training_needs_no_support():
    assert migrate(f"{HEAD}m.compile('sgd', 'mse', metrics=['mae'])\nm.fit(x, y)\n").support == set()


def test_pickled_data_needs_no_support():
    code = "import pickle\npickle.dump(run.history, file)\ndata = pickle.load(file)\nm = build()\nm.predict(data)"
    assert migrate(f"{HEAD}{code}\n").support == set()


def test_tf_keras_always_gave_a_copy_of_the_layers():
    code = migrate("import tensorflow as tf\ntf.placeholder\nm = tf.keras.Model(a, b)\nm.layers.pop()\n").code
    assert code.endswith("\nm.layers.pop()\n")


def test_file_without_keras_is_edited_only_if_its_program_has_keras():
    helper = "def cut(net):\n    net.layers.pop()\n"
    results = migrate_tree({"a.py": helper, "b.py": helper, "main.py": f"{HEAD}import a\n"})
    assert (EDITABLE in results["a.py"].code, results["b.py"].code) == (True, helper)


def test_wrappers_of_tf_keras_are_supplied():
    result = migrate("from tensorflow.keras.wrappers.scikit_learn import KerasRegressor\n")
    assert ("from tf1_keras_scikit_learn import KerasRegressor" in result.code, reported(result)) == (True, [])


def test_migrated_code_keeps_its_loader():
    code = "import tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()\ntf.keras.models.load_model(path)\n"
    assert migrate(code, target="2.15").code == code
