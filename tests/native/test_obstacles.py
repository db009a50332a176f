"""What the compiler cannot translate keeps its compat form, with each obstacle named on its line."""

import re

import pytest

from migrate.native.diagnostics import MOST_LINES, MOST_VALUES, OBSTACLES
from tests.native.compiling import IMPORTS, MAIN, ROOT, compile_texts

HEAD = f"""{IMPORTS}x = tf.placeholder(tf.float32, [None, 2])
w = tf.Variable(tf.ones([2, 1]))
y = tf.matmul(x, w)
train = tf.train.GradientDescentOptimizer(0.1).minimize(y)
sess = tf.Session()
sess.run(tf.global_variables_initializer())
sess.run(train, {{x: [[1, 2]]}})
"""
# The line that is marked with "here" must get the finding.
CASES = {
    "no-translation": "tf.train.export_meta_graph(input())  # here",
    "parameter": "tf.assign(w, tf.ones([3]), validate_shape=False)  # here",
    "namespace": "names = list(vars(tf.train))  # here",
    "graph": "print(sess.graph.get_operations())  # here",
    "by-name": "sess.run('MatMul:0', {x: [[1, 2]]})  # here",
    "fed-value": "sess.run(y, {tf.get_collection('inputs')[0]: [[1, 2]]})  # here",
    "fed-initial-value": "table = tf.Variable(tf.placeholder(tf.float32), validate_shape=False)  # here",
    "unknown-fetch": "import pickle\nsess.run(pickle.loads(input()))  # here",
    "session": "step = sess.make_callable(train)  # here",
    "run-in-model": "with tf.control_dependencies([train]):  # here\n    sess.run(tf.identity(w))",
    "class-body": "class Net:\n    a = tf.placeholder(tf.float32)\n    b = 2 * a  # here",
    "tensor-identity": "def net():\n    keep = tf.placeholder(tf.float32)\n    defaults = {keep: 1.0}  # here\n"
    "    return y * keep, defaults\nscaled, feeds = net()\nsess.run(scaled, feeds)",
    "tensor-iterator": "pairs = zip(tf.gradients(y, [w]), [w])\nsess.run(w)\n"
    "later = tf.train.AdamOptimizer().apply_gradients(pairs)  # here",
    "other-library": "import tflearn  # here",
    "threads": "import threading\ndef work():\n    sess.run(train, {x: [[1, 2]]})\n"
    "threading.Thread(target=work).start()  # here",
    "stale-gradient": "with tf.control_dependencies([train]):  # here\n"
    "    second = tf.train.AdamOptimizer().minimize(y)",
    "racing-update": "def normalized():\n    with tf.variable_scope('net', reuse=tf.AUTO_REUSE):\n"
    "        u = tf.get_variable('u', [1, 2])\n    power = tf.nn.l2_normalize(u + 1)\n"
    "    with tf.control_dependencies([u.assign(power)]):  # here\n        return power @ w\n"
    "sess.run(normalized() + normalized())",
    "seeded-op": "noise = tf.random_normal([], seed=1)  # here\nsess.run(noise)\nsess.run(noise + w)",
    "uninitialized": "try:\n    sess.run(w)\nexcept tf.errors.FailedPreconditionError:  # here\n    pass",
    "meta-graph": "import os\ntf.train.Saver().save(sess, 'model')  # here\nprint(os.path.exists('model.meta'))",
    "dynamic-code": "activation = eval('tf.nn.' + input())  # here",
    "syntax": "if (value := sess.run(w)).any():  # here\n    pass",
}


def obstacles(conversion):
    found = (it for it in conversion.findings if it.severity == "warning")
    return [(re.search(r"\[([a-z-]+)\]; to convert it, ", it.message)[1], it.line) for it in found]


def marked(code):
    return [number for number, line in enumerate(code.splitlines(), 1) if line.endswith("# here")]


def test_each_obstacle_has_a_test():
    assert {*CASES, "shared-program", "test-case", "too-large", "too-tangled"} == {
        it for it in OBSTACLES if not it.startswith("keras-")
    }


def test_the_common_part_converts():
    assert compile_texts(HEAD, lift=False).programs == {MAIN: "native"}


@pytest.mark.parametrize("name", CASES)
def test_obstacle_is_named_on_its_line(name):
    code = f"{HEAD}{CASES[name]}\n"
    conversion = compile_texts(code, lift=False)
    assert (conversion.programs, conversion.texts) == ({MAIN: "compat"}, {})
    assert obstacles(conversion) == [(name, *marked(code))]
    assert conversion.findings[0].message.endswith(OBSTACLES[name].advice)


def test_all_obstacles_are_reported_at_once():
    # A file with unknown syntax is not read any further.
    names = [name for name in CASES if name != "syntax"]
    code = HEAD + "".join(f"{CASES[name]}\n" for name in names)
    assert obstacles(compile_texts(code)) == list(zip(names, marked(code), strict=True))


def test_a_pool_that_maps_runs_is_an_obstacle_and_a_table_that_does_is_not():
    mapping = "rows.map(lambda row: sess.run(y, {x: row}))  # here\n"
    pool = f"{HEAD}import concurrent.futures\nrows = concurrent.futures.ThreadPoolExecutor()\n{mapping}"
    assert obstacles(compile_texts(pool, lift=False)) == [("threads", *marked(pool))]
    assert not obstacles(compile_texts(f"{HEAD}import pandas\nrows = pandas.Series()\n{mapping}", lift=False))


def test_a_unit_test_of_tf1_gets_one_finding():
    code = f"{HEAD}class Tests(tf.test.TestCase):\n    def test(self):\n        tf.GraphDef()\ntf.test.main()\n"
    assert obstacles(compile_texts(code)) == [("test-case", 1)]


def test_a_program_past_the_limit_of_size_is_declined_unread_and_its_sibling_converts():
    files = {"main.py": HEAD, "large.py": f"{HEAD}import data\n", "data.py": "\n" * MOST_LINES}
    shown = []
    conversion = compile_texts(files, lift=False, progress=shown.append)
    assert conversion.programs == {MAIN: "native", ROOT / "large.py": "compat"}
    assert obstacles(conversion) == [("too-large", 1)]
    assert [line.rpartition("/")[2] for line in shown] == ["main.py (9 lines)"]


def test_a_variable_past_the_limit_of_values_names_its_function():
    calls = "".join(f"    keep([{index}])\n" for index in range(MOST_VALUES + 1))
    code = f"{HEAD}def keep(value):\n    return value\ndef fill():  # here\n{calls}fill()\n"
    assert obstacles(compile_texts(code)) == [("too-tangled", *marked(code))]


def test_only_the_name_and_type_of_a_listed_device_convert():
    code = f"{HEAD}from tensorflow.python.client import device_lib\nprint(device_lib.list_local_devices()[0].FIELD)\n"
    assert obstacles(compile_texts(code.replace("FIELD", "name"), lift=False)) == []
    assert obstacles(compile_texts(code.replace("FIELD", "memory_limit"), lift=False)) == [
        ("no-translation", code.count("\n"))
    ]


def test_a_long_chain_of_helpers_converts():
    helpers = "".join(f"def f{index}(h):\n    return f{index + 1}(f{index + 1}(h)) * 2\n" for index in range(40))
    code = f"{HEAD}{helpers}def f40(h):\n    return h\nprint(sess.run(f0(w)))\n"
    assert compile_texts(code, lift=False).programs == {MAIN: "native"}


def test_a_program_that_a_compat_program_imports_cannot_be_copied():
    main = f"{HEAD}if __name__ == '__main__':\n    print(sess.run(w))\n"
    conversion = compile_texts({"main.py": main, "other.py": "import main\nmain.sess.graph.get_operations()\n"})
    assert conversion.programs == {MAIN: "compat", ROOT / "other.py": "compat"}
    assert sorted(obstacles(conversion)) == [("graph", 2), ("shared-program", 1)]


def test_a_program_stays_compat_for_a_sibling_that_reads_its_graph():
    saving = f"{HEAD}tf.train.Saver().save(sess, 'm')  # here\n"
    conversion = compile_texts({"main.py": saving, "predict.py": f"{IMPORTS}tf.train.import_meta_graph('m.meta')\n"})
    assert set(conversion.programs.values()) == {"compat"}
    assert ("meta-graph", *marked(saving)) in obstacles(conversion)


def test_an_obstacle_that_no_program_reaches_is_a_note():
    code = f"{HEAD}def load(path):\n    return tf.train.export_meta_graph(path)  # here\n"
    conversion = compile_texts(code)
    assert conversion.programs == {MAIN: "native"}
    assert [(it.severity, it.line) for it in conversion.findings] == [("note", *marked(code))]
    assert "def load(path):" in conversion.texts[MAIN]
