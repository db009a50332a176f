"""What lifting cannot show to be safe is recorded, and `--dump-ir` gives the reason."""

import pytest

from migrate.native.frontend.reader import read
from migrate.native.lift import calls, pipeline
from tests.native.compiling import IMPORTS, MAIN, compile_texts

BUILD = """import numpy as np
x = tf.placeholder(tf.float32, [None, 2])
w = tf.Variable(tf.random_normal([2, 1]))
y = tf.matmul(x, w)
train = tf.train.GradientDescentOptimizer(0.1).minimize(y)
"""
START = "sess = tf.Session()\nsess.run(tf.global_variables_initializer())\n"
RUN = "print(sess.run([y, train], {x: [[1, 2]]})[0])\n"
# The reason, with what is added before the session and between two runs.
NOT_PLAIN = {
    "chooses among updates": ("", "sess.run([y, train] if input() else [y], {x: [[1, 2]]})"),
    "initialises its variables more than once": ("", "sess.run(tf.global_variables_initializer())"),
    "two sessions open at once": ("", "other = tf.Session()\nother.run(w.initializer)\nother.run(w)"),
    "feeds a tensor that the model computes": ("", "sess.run(y + 1, {y: [[1]]})"),
    "does not feed `x`": ("", "sess.run(y)"),
    "compares variables": ("", "print(w in tf.trainable_variables())"),
    "may change `gains` in place": ("gains = np.ones(1)\nz = y * gains", "gains.fill(2)\nsess.run(z, {x: [[1, 2]]})"),
    "changes `gain` after its model has read it": (
        "gain = 2\ndef scaled(t):\n    return t * gain\na, b = [scaled(t) for t in (x, y)]",
        "gain = 3\nsess.run(b, {x: [[1, 2]]})",
    ),
    "repeat its last value": ("v = tf.get_variable('v', [3], initializer=tf.constant_initializer([1, 2]))", ""),
    "two updates of one variable": ("clip = w.assign(tf.tanh(w))", "sess.run([train, clip], {x: [[1, 2]]})"),
    "both reads and updates": ("", "sess.run([tf.tanh(x) @ w, w.assign([[0], [0]])], {x: [[1, 2]]})"),
    "both as a first value and in a run": ("r = tf.random_normal([])\nv = tf.Variable(r)", "sess.run(r)"),
    "depends on how it runs": ("", "for _ in range(9):\n    y = y + 1\n    sess.run(y, {x: [[1, 2]]})"),
    "each pass would be traced": ("", "for i in range(9):\n    sess.run([train, y * i], {x: [[1, 2]]})"),
    "works them out as it goes": (
        "with tf.variable_scope('a', reuse=bool(input())):\n    tf.get_variable('v', [1])",
        "",
    ),
    "a seed of its own": ("data = tf.data.Dataset.range(3).shuffle(3, seed=1)", ""),
    "may freeze a layer": ("z = tf.layers.dense(x, 1, trainable=False)", ""),
    "deletes `gains`": ("gains = np.ones(1)\nz = y * gains\ndel gains", "sess.run(z, {x: [[1, 2]]})"),
    "applies `+=` to a variable": ("total = w\ntotal += 1", ""),
    "default of a parameter": ("def noisy(t, noise=tf.random_normal([])):\n    return t + noise\nz = noisy(y)", ""),
    "hands a variable to another library": ("import functools\nz = functools.partial(tf.add, w)(1.0)", ""),
    "a feed that does not fit": ("", "try:\n    sess.run(y, {x: [1]})\nexcept ValueError:\n    pass"),
    "a loss over no examples": ("z = tf.losses.mean_squared_error(*[tf.boolean_mask(y, y > 0)] * 2)", ""),
    "a gradient for each variable": (
        "pairs = tf.train.AdamOptimizer().compute_gradients(y)\nsizes = [v if g is None else g for g, v in pairs]",
        "",
    ),
    "one data set in several sessions": (
        "item = tf.data.Dataset.range(3).make_one_shot_iterator().get_next()",
        "sess = tf.Session()",
    ),
    "before a layer has started from it": (
        "first = np.ones((2, 1))\nz = tf.layers.dense(x, 1, kernel_initializer=tf.constant_initializer(first))",
        "first *= 2\nsess.run(z, {x: [[1, 2]]})",
    ),
    "models share variables by name": (
        "class Model:\n    def __init__(self):\n        with tf.variable_scope('a', reuse=tf.AUTO_REUSE):\n"
        "            self.v = tf.get_variable('v', [])\nfirst = Model()\nsecond = Model()",
        "",
    ),
    "puts a tensor from outside into an object": (
        "def cell():\n    return tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.GRUCell(1), y)\nmade = cell()",
        "",
    ),
    "may change `rows` in place": (
        "rows = np.ones(2)\nz = x * rows",
        "np.add(rows, 1, rows)\nsess.run(z, {x: [[1, 2]]})",
    ),
    "may change `turns` in place": (
        "import collections\nturns = collections.deque([1, 2])\nz = x * turns[0]",
        "turns.rotate()\nsess.run(z, {x: [[1, 2]]})",
    ),
    "deletes `e`": ("e = 2\nz = x * e", "try:\n    input()\nexcept OSError as e:\n    sess.run(z, {x: [[1, 2]]})"),
    "a later star import": ("pi = 3\nz = x * pi", "from math import *"),
    "calls deep": (
        "f0 = tf.tanh\n" + "".join(f"def f{at + 1}(t):\n    return f{at}(t)\n" for at in range(calls.MOST_ROUNDS + 1)),
        "",
    ),
    "loads modules by name": ("", "setattr(np, 'kept', 1)"),
    "`apply`, which has no lifted form": ("ema = tf.train.ExponentialMovingAverage(0.5)\nkeep = ema.apply([w])", ""),
}


def compiled(before="", between=""):
    return compile_texts(f"{IMPORTS}{BUILD}{before}\n{START}{RUN}{between}\n{RUN}", dump_ir=True).texts[MAIN]


def reason_in(capsys):
    return capsys.readouterr().err.partition("main.py is not lifted: ")[2].partition("\n")[0]


def test_a_plain_script_is_lifted(capsys):
    code = compiled()
    assert "@tf.function" in code
    assert "nets" not in code
    assert not reason_in(capsys)


@pytest.mark.parametrize("reason", NOT_PLAIN)
def test_any_other_program_is_recorded(reason, capsys):
    assert "@nets.step" in compiled(*NOT_PLAIN[reason])
    assert reason in reason_in(capsys)


def test_a_long_program_is_recorded(capsys):
    assert "@nets.step" in compiled("\n" * pipeline.MOST_LINES)
    assert reason_in(capsys).startswith("it has more than 2,000 lines")


def test_a_result_that_reads_a_lost_name_is_not_taken(capsys, monkeypatch):
    monkeypatch.setattr(pipeline, "write_lifted_imports", lambda module, taken: read(MAIN, "print(x)\n"))
    assert "@nets.step" in compiled()
    assert reason_in(capsys).startswith("it reads `x` in code that lifting leaves without it")
