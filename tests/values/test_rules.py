"""What the rules leave alone, and the cases that need no TensorFlow to check. test_both_sides.py checks the values."""

import pytest

from migrate.analysis.values import nearby
from tests.contrib.rewriting import rewritten, severities
from tests.rules.tools import migrate_tree

HEAD = "import numpy as np\nimport tensorflow as tf\n"
RULES = ["numpy-scalars", "numpy-ragged", "scipy-order", "python2-names", "python2-division", "python2-lists",
         "python2-files", "python2-strings", "python2-imports", "saved-objects", "matplotlib-settings"]  # fmt: skip


@pytest.mark.parametrize(
    "code",
    [
        "loss = tf.reduce_mean(x) + penalty\nprint('%f' % sess.run([loss, x])[0])",
        "print('%d' % sess.run(model.step), '%s' % sess.run(tf.ones([1])))",
        "np.array([[np.cos(a), 0], [0, 1]]), np.array([[f(i, j) for i in range(n)] for j in rows])",
        "np.array(list(zip(a, b)), np.float32), np.array(unknown)",
        "memory = np.zeros(3, dtype=object)\nmemory[0] = sess.run(tf.ones([1]))",
        "values = hparams.values()\nprint(values[key], correct / total)",
        "import json\njson.loads(open(path).read())\n[ord(c) for line in open(path) for c in line]",
        "x = tf.reshape(images / 255, [-1, int(width / 2)])",
        "np.load(path)[0]",
    ],
)
def test_code_that_works_is_left_alone(code):
    result = rewritten(HEAD + code, *RULES)
    assert (result.code, result.findings) == (HEAD + code, [])


def test_a_value_that_may_be_a_python_number_gets_no_item():
    code = "cost = 0.0\nif trains:\n    cost = sess.run(tf.ones([1]))\nprint('%f' % cost)"
    assert "'%f' % tf1_numpy.number(cost)" in rewritten(HEAD + code, *RULES).code


def test_edits_that_start_at_one_place_nest():
    result = rewritten("print map(abs, a)[0] / b / c", *RULES)
    assert result.code.endswith("print(tf1_python2.divide(tf1_python2.divide(list(map(abs, a))[0], b), c))")


def test_bytes_that_also_serve_as_text_are_a_blocker():
    code = "import struct\ndata = open(path).read()\nprint struct.unpack('i', data), data == 'é'"
    assert severities(rewritten(code, *RULES)) == [(3, "blocker")]


def test_a_large_library_is_not_searched_across_files(monkeypatch):
    files = {
        "main.py": HEAD + "import data\ndata.batches(list(zip(a, b)))\n",
        "data.py": HEAD + "def batches(rows):\n    return np.array(rows)\n",
    }
    assert "tf1_numpy.array(rows)" in migrate_tree(files, only=RULES)["data.py"].code
    monkeypatch.setattr(nearby, "LARGE_LIBRARY", 10)
    assert migrate_tree(files, only=RULES)["data.py"].code == files["data.py"]


@pytest.mark.parametrize(
    ("main", "module", "expected"),
    [
        ("import nets.a", "import b\nb.f()", "from . import b\nb.f()"),
        ("import nets.a", "from b import f\nif __name__ == '__main__': f()", "if __package__:\n    from .b import f\n"),
        ("import nets.a", "import b\nb.of_an_installed_package()", "import b\n"),
        ("import sys\nsys.path.append('nets')\nimport nets.a", "import b\nb.f()", "import b\n"),
        ("import sys\nsys.path.append('..')\nimport nets.a\nprint 1", "import b\nb.f()", "from . import b\n"),
        ("import nets.a\nprint 1", "from __future__ import absolute_import\nimport b", "from __future__"),
        ("", "import b\nb.f()", "import b\n"),
    ],
)
def test_sibling_imports(main, module, expected):
    files = {"main.py": main, "nets/__init__.py": "", "nets/a.py": module, "nets/b.py": "def f(): pass"}
    code = migrate_tree(files, only=RULES)["nets/a.py"].code
    assert code.startswith(expected)
    assert ("from ." in code) == ("from ." in expected)


def test_a_module_that_python3_shares_keeps_its_division():
    files = {"old.py": "import shared\nprint 1", "new.py": "import shared", "shared.py": "def f(a, b): return a / b"}
    result = migrate_tree(files, only=RULES)["shared.py"]
    assert (result.code, severities(result)) == (files["shared.py"], [(1, "warning")])


def test_matplotlib_settings():
    code = (
        "import matplotlib as m\nm.rcParams['text.latex.unicode'] = True\nm.rcParams.update({'pgf.preamble': [a, b]})"
    )
    expected = "import matplotlib as m\nm.rcParams.update({'pgf.preamble': \"\\n\".join([a, b])})"
    assert rewritten(code, *RULES).code == expected


def test_a_pickled_vocabulary_loads_as_its_replacement():
    code = "import pickle\nfrom x import VocabularyProcessor\nwords = pickle.load(file)\nwords.transform(lines)"
    assert "words = tf1_text.load(file)" in rewritten(code, *RULES).code


def test_the_classes_of_protoc_2_are_left_to_the_builder():
    code = (
        "from google.protobuf import descriptor, message, reflection\n"
        "DESCRIPTOR = descriptor.FileDescriptor(name='a.proto', serialized_pb='\\n\\x07a.proto\\xff')\n"
        "_A = descriptor.Descriptor(name='A')\n"
        "class A(message.Message):\n  __metaclass__ = reflection.GeneratedProtocolMessageType\n  DESCRIPTOR = _A\n"
    )
    result = rewritten(code, "protobuf-modules").code
    assert "AddSerializedFile(b'\\n\\x07a.proto\\xff')" in result
    assert "_A" not in result


def test_a_setting_that_is_copied_to_an_attribute_does_not_hide_a_constant_with_a_shape():
    code = """class Model:
    def __init__(self, args):
        self.decay = args.decay
        self.loss = self.decay * tf.nn.l2_loss(w) + tf.constant(0.0, tf.float32, [1])
print('%f' % sess.run(Model(args).loss))"""
    assert rewritten(HEAD + code, *RULES).code.endswith(".loss).item())")


def test_things_that_are_saved_together_may_differ_in_shape():
    result = rewritten(HEAD + "np.save(path, [canvases, losses])\nnp.save(path, [1, 2])", *RULES)
    assert result.code.endswith("np.save(path, tf1_numpy.ragged([canvases, losses]))\nnp.save(path, [1, 2])")


def test_a_list_of_tensors_becomes_an_array_of_objects():
    code = "np.sum([tf.nn.l2_loss(it) for it in weights])\nnp.sum([len(it) for it in weights])"
    expected = code.replace(
        "[tf.nn.l2_loss(it) for it in weights]", "tf1_numpy.tensors([tf.nn.l2_loss(it) for it in weights])"
    )
    assert rewritten(HEAD + code, *RULES).code.endswith(expected)
