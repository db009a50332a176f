"""The command as a user runs it, on TensorFlow 1.15 and 2.22."""

import json
import shutil
from pathlib import Path

import pytest

from migrate.cli import main

pytestmark = pytest.mark.tensorflow

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def verify(tmp_path, monkeypatch, capsys, tf_python):
    tf_python("1.15.5")
    shutil.copytree(FIXTURES, tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")

    def run(*arguments):
        main(["verify", *arguments, "--format", "json", "--max-seconds", "0"])
        return json.loads(capsys.readouterr().out)

    return run


def test_every_kind_of_draw_agrees_between_versions_and_differs_between_steps(verify):
    report = verify("sampling.py", "--max-steps", "12")
    assert (report["verdict"], report["alignment"], report["set_aside"], report["cut"]) == ("same", "full", 0, True)
    assert report["compared"] > 1000


def test_layers_built_late_and_in_another_order_are_matched_and_cut_at_the_same_update(verify):
    report = verify("endless.py", "--against", "endless_native.py", "--max-steps", "8")
    assert (report["verdict"], report["alignment"], report["compared"]) == ("same", "full", 40)


@pytest.mark.slow
@pytest.mark.parametrize("other", [(), ("--against", "keras_3.py")], ids=["compat", "Keras 3"])
def test_fit_shuffles_and_drops_alike(verify, other):
    code = Path("keras_fit.py").read_text()
    Path("keras_3.py").write_text(code.replace("tf.set_random_seed", "tf.keras.utils.set_random_seed"))
    report = verify("keras_fit.py", *other)
    assert (report["verdict"], report["alignment"]) == ("same", "full")
    assert report["compared"] >= 48


@pytest.mark.slow
def test_printed_arguments_are_compared_in_one_order(verify):
    Path("options.py").write_text(
        "import argparse\n"
        "import tensorflow as tf\n"
        "print(argparse.Namespace(steps=20, batch=4), tf.Session().run(tf.constant(1.5)))\n"
    )
    assert verify("options.py")["verdict"] == "same"


@pytest.mark.slow
def test_checkpoints_are_written_in_the_copy_even_over_large_files(verify):
    Path("save.py").write_text(
        "import tensorflow as tf\n"
        "w = tf.Variable(tf.random_normal([3]))\n"
        "with tf.Session() as sess:\n"
        "    sess.run(w.initializer)\n"
        "    tf.train.Saver().save(sess, './model')\n"
        "tf.gfile.GFile('notes.bin', 'w').write('new')\n"
        "tf.python_io.TFRecordWriter('train.tfrecords').close()\n"
    )
    names, large = ("model.data-00000-of-00001", "model.meta", "notes.bin", "train.tfrecords"), bytes(5_000_000)
    for name in names:
        Path(name).write_bytes(large)
    assert verify("save.py")["verdict"] == "same"
    assert all(Path(name).read_bytes() == large for name in names)
    assert not Path("checkpoint").exists()
