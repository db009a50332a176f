"""TF2 code that Keras 3 breaks is kept on Keras 2 or named, and TF2 code that works stays as it is."""

import pytest

from migrate.codemod import migrate_copy
from migrate.execution import process
from tests.rules.test_programs_run import NEWEST, RUNNER, run_alone
from tests.rules.tools import LEGACY, migrate, migrate_tree, reported

HEAD = """import tensorflow as tf
model = tf.keras.Sequential([tf.keras.Input((2,)), tf.keras.layers.Dense(1, kernel_initializer="ones")])
model.compile(tf.keras.optimizers.SGD(learning_rate=0.1), "mse")
x = tf.ones((1, 2)).numpy()
"""
BROKEN = [
    'model.save_weights("w.h5")',
    'path = "run/cp-{}.ckpt".format(1); model.save_weights(path)',
    'import os; model.save(os.path.join(".", "exported"))',
    'tf.keras.models.save_model(model, f"{len(x)}/model")',
    'tf.keras.callbacks.ModelCheckpoint("best-{epoch}.h5", save_weights_only=True)',
    'tf.keras.callbacks.ModelCheckpoint(filepath="best.hdf5")',
    "model.fit(x, x[:, 0], workers=1, verbose=0)",
    "model.predict_generator(iter([x]), steps=1)",
    "model.optimizer.lr",
    "mean = tf.keras.metrics.Mean(); mean.reset_states()",
    "tf.keras.optimizers.legacy.Adam()",
    "tf.keras.optimizers.Adam(lr=0.1)",
    "tf.keras.layers.experimental.preprocessing.Rescaling(2)",
    "tf.keras.layers.Dense(1, batch_input_shape=(1, 2))",
]
WORKING = [
    'model.save_weights("w.weights.h5"); model.load_weights("w.weights.h5")',
    'model.save("m.keras"); model.save("m.h5"); tf.keras.models.load_model("m.keras")',
    'name = "w.weights"; model.save_weights(name + ".h5".strip())',
    'tf.train.Checkpoint(model=model).save("state")',
    'import numpy as np; np.save("values", x)',
    'tf.keras.callbacks.ModelCheckpoint("best.keras")',
    'try:\n    model.save_weights("w.h5")\nexcept ValueError:\n    pass',
]


@pytest.mark.parametrize("line", BROKEN)
def test_break_selects_keras_2(line):
    result = migrate(f"{HEAD}{line}\n")
    assert result.code.startswith(LEGACY + HEAD)
    assert (reported(result), result.packages) == ([(5, "keras-3", "note")], {"tf-keras"})


@pytest.mark.parametrize("line", WORKING)
def test_working_code_stays(line):
    result = migrate(f"{HEAD}{line}\n")
    assert (result.code, result.findings) == (f"{HEAD}{line}\n", [])


def test_target_with_keras_2_needs_nothing():
    assert migrate(f"{HEAD}{BROKEN[0]}\n", target="2.15").code == f"{HEAD}{BROKEN[0]}\n"


def test_break_in_a_program_that_needs_keras_3_is_a_blocker():
    code = f"{HEAD}{BROKEN[0]}\ntf.keras.ops.sum(x)\n"
    assert (migrate(code).code, reported(migrate(code))) == (code, [(5, "keras-3", "blocker")])


@pytest.mark.parametrize("line", ["", "Dense(1).compile(from_logits=True)"], ids=["no sign", "the style of TF2"])
def test_private_copy_of_keras_moves_to_keras_2(line):
    code = migrate(f"from tensorflow.python.keras.layers import Dense\n{line}\nDense(1)\n").code
    assert code.index(LEGACY) < code.index("from tensorflow.compat.v1.keras.layers import Dense")


def test_library_is_warned():
    assert reported(migrate(f"{HEAD}{BROKEN[0]}\n", library=True)) == [(5, "keras-3", "warning")]


def test_entry_selects_keras_2_for_a_break_in_another_file():
    files = {"store.py": 'def keep(net):\n    net.save_weights("w.h5")\n', "main.py": f"import store\n{HEAD}"}
    results = migrate_tree(files)
    assert results["store.py"].code == files["store.py"]
    assert LEGACY in results["main.py"].code


@pytest.mark.tensorflow
def test_program_runs_on_keras_2_with_its_old_rate(tf_python, tmp_path):
    (tmp_path / "main.py").write_text(
        "import os, keras.layers\nfrom keras.optimizers import SGD\nimport tensorflow as tf\n"
        'model = keras.Sequential([keras.layers.Dense(1, input_dim=1, kernel_initializer="ones", use_bias=False)])\n'
        'model.compile(SGD(lr=0.25), "mse")\nmodel.train_on_batch(tf.ones((1, 1)), tf.zeros((1, 1)))\n'
        'model.save_weights(os.path.join(os.path.dirname(__file__), "w.h5"))\nprint(model.weights[0].numpy())\n'
    )
    migrate_copy(tmp_path)
    assert run_alone(tf_python(NEWEST), tmp_path / "main.py") == "[[0.5]]\n"


@pytest.mark.slow
@pytest.mark.tensorflow
@pytest.mark.parametrize("legacy", ["0", "1"])
def test_the_lists_are_true_of_real_keras(tf_python, tmp_path, legacy):
    lines = {f"line_{index}": line for index, line in enumerate([*BROKEN, *(WORKING if legacy == "0" else ())])}
    for name, line in lines.items():
        (tmp_path / f"{name}.py").write_text(f"import os; os.chdir({str(tmp_path)!r})\n{HEAD}{line}\n")
    variables = process.clean_environment(extra={"TF_USE_LEGACY_KERAS": legacy})
    assert process.run([tf_python(NEWEST), RUNNER, tmp_path, *lines], env=variables, timeout=900).code == 0
    failed = [line for name, line in lines.items() if "FINISHED" not in (tmp_path / f"{name}.out").read_text()]
    assert failed == (BROKEN if legacy == "0" else [])
