"""What can keep a program from native form. Each obstacle has an id that does not change, and advice."""

from dataclasses import dataclass, field
from typing import NamedTuple

from migrate.native.ir import nodes as ir

RULE = "native"
MOST_LINES = 20_000
"""In a program, with all the files of the tree that it loads."""
MOST_VALUES = 200
"""The different things that one variable may hold, as the flow analysis tells them apart."""


class Obstacle(NamedTuple):
    what: str
    """`{}` stands for the name or the code at fault."""
    advice: str
    example: str


OBSTACLES = {
    "no-translation": Obstacle(
        "{}, which has no translation",
        "write it with other TensorFlow functions, or move it to a program of its own",
        "tf.train.import_meta_graph('model.meta')",
    ),
    "parameter": Obstacle(
        "an argument that has no translation in this call of {}",
        "leave that argument out, or name each argument in place of a star",
        "tf.assign(v, longer, validate_shape=False)",
    ),
    "namespace": Obstacle(
        "{}, a module of TF1 that is used as a value",
        "list the members that you need in a dictionary",
        "getattr(tf.contrib.rnn, flags.cell)",
    ),
    "graph": Obstacle(
        "{}, which looks into the graph or writes it out",
        "move that to a program of its own, which can stay in compat form",
        "sess.graph.get_operations()",
    ),
    "by-name": Obstacle(
        "a tensor that is looked up by a name ({}) which no `name=` in the program spells out",
        "keep the tensor in a variable, and use that",
        "sess.run('dense/BiasAdd:0')",
    ),
    "fed-value": Obstacle(
        "a feed for a tensor whose making cannot be found",
        "feed a `tf.placeholder_with_default` that is put in its place",
        "sess.run(loss, {tf.get_collection('inputs')[0]: batch})",
    ),
    "fed-initial-value": Obstacle(
        "a variable whose initial value is fed, and may have any shape",
        "give the placeholder its whole shape, and leave out `validate_shape`",
        "tf.Variable(tf.placeholder(tf.float32), validate_shape=False)",
    ),
    "unknown-fetch": Obstacle(
        "a run whose fetches come from code that cannot be followed",
        "build the model in code that is among the paths given, and call it by name",
        "sess.run(pickle.load(file).loss)",
    ),
    "session": Obstacle(
        "{}, a use of a session other than running, entering or closing it",
        "call `run` on it with plain arguments",
        "step = sess.make_callable(train_op)",
    ),
    "run-in-model": Obstacle(
        "a run in the middle of building: in an operand, a callback or a `control_dependencies` block",
        "run first, and keep the result in a variable",
        "loss = w * sess.run(scale)",
    ),
    "class-body": Obstacle(
        "tensors that are built from one another in the body of a class",
        "build them in `__init__`",
        "class Net:\n    x = tf.placeholder(tf.float32)\n    y = 2 * x",
    ),
    "tensor-identity": Obstacle(
        "a tensor that model code looks for with `in`, or uses as a key",
        "compare with `is`, and make the dictionary where the model is run",
        "self.defaults = {self.keep_prob: 1.0}",
    ),
    "tensor-iterator": Obstacle(
        "an iterator over tensors that is made before a run, and used up after it",
        "make it a list",
        "pairs = zip(gradients, variables)",
    ),
    "other-library": Obstacle(
        "{}, which is given a tensor or a session, or builds TF1 graphs itself",
        "fetch the value first, or copy that code into the tree",
        "tflearn.fully_connected(x, 10)",
    ),
    "threads": Obstacle(
        "a thread or process that uses the model, in an order that cannot be kept",
        "let threads prepare data only, and hand it over in a `queue.Queue`",
        "threading.Thread(target=worker.train).start()",
    ),
    "stale-gradient": Obstacle(
        "gradients that wait for another optimizer's step, and so mix old activations with new weights",
        "take the two steps in two runs",
        "with tf.control_dependencies([d_step]):\n    g_step = optimizer.minimize(g_loss)",
    ),
    "racing-update": Obstacle(
        "a variable that model code reads and assigns, which races with itself where that code is reused in one run",
        "make the assignment in only one use of the model, or put it in a collection that a later run carries out",
        "power = tf.nn.l2_normalize(u @ w)\nwith tf.control_dependencies([u.assign(power)]):\n    w = w / norm(power)",
    ),
    "seeded-op": Obstacle(
        "a random op with a seed of its own, whose draws several kinds of run would share",
        "leave out the seed, or use a stateless op",
        "tf.nn.dropout(h, keep_prob, seed=1)",
    ),
    "uninitialized": Obstacle(
        "a handler for reading a variable that is not initialised, which TF2 variables always are",
        "test with `tf.is_variable_initialized`",
        "except tf.errors.FailedPreconditionError:",
    ),
    "meta-graph": Obstacle(
        "checkpoints whose .meta file {} reads, and native code writes none",
        "let that code build the model and restore it with a `Saver`",
        "os.path.exists('model.meta')",
    ),
    "dynamic-code": Obstacle(
        "TensorFlow code that is held in a string, or a module whose file cannot be found",
        "write the code out, or choose it from a dictionary",
        "eval('tf.nn.' + flags.activation)",
    ),
    "syntax": Obstacle(
        "syntax from after Python 3.7, or code that is nested too deeply to follow",
        "write it with plain statements",
        "if (loss := sess.run(cost)) < best:",
    ),
    "test-case": Obstacle(
        "its base `tf.test.TestCase`, whose tests each get a graph and a session",
        "write the tests as plain `unittest` ones that open their own sessions",
        "class ModelTest(tf.test.TestCase):",
    ),
    "too-large": Obstacle(
        f"its size: it loads {{}} lines of the tree, and the limit is {MOST_LINES:,}",
        "import only the modules that it uses",
        "from framework import all_models",
    ),
    "too-tangled": Obstacle(
        f"a variable that may hold more than {MOST_VALUES} different things, which is the limit",
        "pass fewer of the program's functions and values through this one",
        "def wrapper(*args, **kwargs):  # around hundreds of functions",
    ),
    "shared-program": Obstacle(
        "{}, which stays in compat form and loads the same code in a way that a second copy cannot serve",
        "convert that program too, or move the shared code to a module that both import by name",
        "import train  # in a program that stays in compat form",
    ),
    "keras-symbolic": Obstacle(
        "{}, which computes with a model's tensors or variables outside its layers",
        "compute it in a `Lambda`, or in the `call` of a layer, which can pass a loss to `self.add_loss`",
        "model.compile('sgd', lambda y_true, y_pred: K.mean(hidden))",
    ),
    "keras-late-value": Obstacle(
        "{}, which Keras 2 evaluated as the model was built, and Keras 3 evaluates later",
        "pass the value in as a default argument, and keep effects out of functions of tensors",
        "for i in range(2):\n    parts.append(Lambda(lambda t: t[:, i])(x))",
    ),
    "keras-state": Obstacle(
        "{}, a variable or layer that Keras 3 would train otherwise, or make again on each call",
        "make a layer's variables with `add_weight` in `build`, and apply other layers outside it",
        "Lambda(lambda t: t * K.variable(2.0))",
    ),
    "keras-attribute": Obstacle(
        "{}, an attribute that Keras 3 lacks or treats otherwise",
        "do without it, or move that code to a program of its own",
        "model.metrics_tensors.append(loss)",
    ),
    "keras-subclass": Obstacle(
        "a class that derives from {}, whose methods have changed in Keras 3",
        "derive from `Layer` or `Callback`, or use the class as it is",
        "class Net(keras.Model): ...",
    ),
    "keras-mask": Obstacle(
        "{}, which may treat the model's masks otherwise in Keras 3",
        "leave out `mask_zero` and `Masking`, or this layer",
        "Add()([Embedding(9, 2, mask_zero=True)(words), other])",
    ),
    "keras-saved-model": Obstacle(
        "a saved model, checkpoint or pickle that would pass between Keras 2 and Keras 3",
        "build the model in code, and use `save_weights` and `load_weights` with a name that ends in .h5",
        "model = load_model('trained.h5')",
    ),
}


class Diagnostic(NamedTuple):
    id: str
    origin: ir.Origin
    subject: str = ""

    @property
    def cause(self) -> str:
        obstacle = OBSTACLES[self.id]
        return f"{obstacle.what.format(self.subject)} [{self.id}]; to convert it, {obstacle.advice}"


@dataclass
class Diagnostics:
    """Passes add to it and go on, so that the user sees every obstacle at once. No pass reads it."""

    obstacles: list[Diagnostic] = field(default_factory=list)
    notes: list[tuple[ir.Origin, str]] = field(default_factory=list)

    def obstacle(self, id: str, node: ir.Node, subject: str = "") -> None:
        assert id in OBSTACLES and node.origin
        self.obstacles.append(Diagnostic(id, node.origin, subject))

    def note(self, node: ir.Node, message: str) -> None:
        assert node.origin
        self.notes.append((node.origin, message))
