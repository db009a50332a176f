"""Replaces `tf.contrib` and the tutorial MNIST loader, however they are imported.

```diff
-from tensorflow.contrib import slim
-from tensorflow.examples.tutorials.mnist import input_data
-cell = tf.contrib.rnn.GRUCell(64)
-hparams = tf.contrib.training.HParams(rate=0.1)
+import tf1_slim as slim
+import tf1_mnist as input_data
+cell = tf.nn.rnn_cell.GRUCell(64)
+hparams = tf1_hparams.HParams(rate=0.1)
```

A name goes to its twin in TensorFlow, to tf-slim, or to a short support module. A name with none of these is a
blocker: it fails with advice when it is used, not when it is imported. [tf.contrib](contrib.md) lists what goes where.
"""

import ast
import re
from collections import defaultdict

from migrate.analysis.dotted import within
from migrate.analysis.imports import Binding
from migrate.analysis.names import Use
from migrate.compat import contrib
from migrate.compat.module import Module
from migrate.compat.rules._expressions import is_assigned
from migrate.compat.rules._kernels import keep_kernels
from migrate.support import is_support, with_dependencies

_ON_LAYERS = """
    keras rnn seq2seq.python.ops.attention_wrapper seq2seq.AttentionWrapper seq2seq.BahdanauAttention
    seq2seq.LuongAttention legacy_seq2seq.attention_decoder legacy_seq2seq.embedding_attention_seq2seq
    legacy_seq2seq.embedding_rnn_seq2seq legacy_seq2seq.embedding_rnn_decoder legacy_seq2seq.embedding_attention_decoder
    legacy_seq2seq.python seq2seq.AttentionMechanism seq2seq.AttentionWrapperState seq2seq.BahdanauMonotonicAttention
    seq2seq.LuongMonotonicAttention cudnn_rnn estimator tpu learn.Estimator learn.DNNClassifier learn.DNNRegressor
    learn.LinearClassifier learn.LinearRegressor learn.RunConfig learn.MetricSpec learn.ModelFnOps learn.SKCompat
    factorization.KMeansClustering learn.estimators learn.python.learn.estimators learn.python.learn.metric_spec
"""
_SUPPORT_ON_LAYERS = """
    rnn cells research_cells cudnn wrappers attention mechanisms embedding_seq2seq learn learn_models estimator_extras
"""
LEGACY_KERAS = (
    *(f"tensorflow.contrib.{name}" for name in _ON_LAYERS.split()),
    *(f"tf1_{name}" for name in _SUPPORT_ON_LAYERS.split()),
)
_CAVEATS = {
    "tensorflow.data.experimental.shuffle_and_repeat": "shuffle_and_repeat gives another order for the same seed now",
    "tf1_experiments.Experiment": "an Experiment now runs on one machine, and evaluates only after it has trained",
    "tf1_mixtures.Mixture": "a Mixture's samples have the same distribution, but are other numbers for the same seed",
    **dict.fromkeys(
        (f"tf1_quantize.{kind}create_{mode}_graph" for kind in ("", "experimental_") for mode in ("training", "eval")),
        "quantization now refuses slim's batch_norm with fused=False",
    ),
    "tf1_eager.Network": "the variables of a Network lose its name as their prefix, so old checkpoints will not match",
}
_PROJECTOR = "tensorflow.contrib.tensorboard"
_XAVIER = "tf1_slim.xavier_initializer", "tf1_slim.xavier_initializer_conv2d"


def apply(module: Module) -> None:
    uses: dict[Binding, list[Use]] = defaultdict(list)
    dropped = {_drop_silencer(module, use) for use in module.names.uses("tensorflow.contrib._warning")}
    dropped |= keep_kernels(module, module.names.uses("tensorflow.contrib"))
    for use in module.names.uses(*contrib.REMOVED):
        if dropped and not dropped.isdisjoint(module.names.ancestors(use.node)):
            continue
        if is_assigned(use.node) and isinstance(use.node, ast.Attribute):
            use = use._replace(name=use.name.rpartition(".")[0], node=use.node.value)
        uses[use.binding].append(use)
    for binding in module.names.imports(*contrib.REMOVED):
        _move_import(module, binding, uses.pop(binding, []))
    for binding, remaining in uses.items():
        for use in remaining:
            _move_use(module, use)
        if _borrows_a_dropped_module(module, binding, remaining[0]):
            module.unbind(binding)
    _report_exports(module)
    _note_packages(module)


def _report_exports(module: Module) -> None:
    """`tf.estimator` has a method of the same name, so a file that has both kinds gets only a warning."""
    calls = module.names.method_calls("export_savedmodel")
    if not calls or module.support.isdisjoint({"tf1_learn", "tf1_learn_models"}):
        return
    makers = (use.name.rpartition(".")[2] for use in module.names.uses("tensorflow.estimator", "tf1_estimator"))
    is_sure = not any(name.endswith(("Estimator", "Classifier", "Regressor")) for name in makers)
    for call in calls:
        message = "a model of tf.contrib.learn can no longer be exported: port it to tf.estimator, which can"
        module.report(call, "blocker" if is_sure else "warning", message)


def _borrows_a_dropped_module(module: Module, binding: Binding, use: Use) -> bool:
    """As in `from common import learn`, where `common` no longer imports it."""
    name = module.names.resolve(use.root) or ""
    return use.root.id == binding.local and name in contrib.modules() and not _home(module, name)


def _drop_silencer(module: Module, use: Use) -> ast.stmt:
    """`tf.contrib._warning = None` hid the notice of contrib's end, often under an `if` of its own."""
    statement = next(node for node in module.names.ancestors(use.node) if isinstance(node, ast.stmt))
    guard = module.names.parent(statement)
    if isinstance(guard, ast.If) and guard.body == [statement] and not guard.orelse:
        statement = guard
    module.remove(statement)
    return statement


def _destinations(module: Module, name: str) -> list[str]:
    places = contrib.destinations(name)
    if module.context.settings.has_keras_3:
        return [re.sub(r"^tensorflow\.estimator\b", "tf1_estimator", place) for place in places]
    return places


def _home(module: Module, name: str) -> str | None:
    return next(iter(_destinations(module, name)), None)


def _move_import(module: Module, binding: Binding, uses: list[Use]) -> None:
    home = _home(module, binding.name)
    blocked = [use for use in uses if not _home(module, use.name)]
    if binding.local == "*":
        _move_star(module, binding, home and home.removesuffix(".arg_scope"))
    elif binding.binds_root:
        others = [use for use in module.names.uses("tensorflow") if use.binding == binding and use not in uses]
        if others:
            module.rebind(binding, "tensorflow")
        else:
            module.unbind(binding)
    elif home and is_support(home.partition(".")[0]) and home.count(".") > 1:
        # A support module is one file, so `import` cannot reach below its own names.
        module.restate(binding, f"{binding.local} = {module.spell(home, binding.statement)}")
    elif home:
        module.rebind(binding, home)
    elif blocked or (not uses and _is_for_others(module, binding)):
        module.block_import(binding, contrib.advice(blocked[0].name if blocked else binding.name))
        # The stand-in has every attribute, so the blocked uses can stay as they are.
        for use in blocked:
            _report(module, use.node, use.name)
            uses.remove(use)
    else:
        module.unbind(binding)
    for use in uses:
        _move_use(module, use)


def _is_for_others(module: Module, binding: Binding) -> bool:
    """Whether an unused import looks meant for other files, or as a test of the version."""
    line = module.text.lines[binding.alias.lineno - 1]
    is_marked = "noqa" in line or "unused-import" in line
    return is_marked or module.context.path.name == "__init__.py" or module.is_guarded(binding.statement)


def _move_star(module: Module, binding: Binding, home: str | None) -> None:
    """Replace each name that the file takes from the star. Other files may take more, so keep a star if one works."""
    keeps_star = home is not None and is_support(home)
    if home and keeps_star:
        module.rebind(binding, home)
    else:
        module.unbind(binding)
    for member in contrib.members(binding.name):
        name = f"{binding.name}.{member}"
        if keeps_star and f"{home}.{member}" in _destinations(module, name):
            continue
        for node in module.names.free(member):
            _replace(module, node, name)


def _move_use(module: Module, use: Use) -> None:
    root_name = module.names.resolve(use.root) or ""
    options = _destinations(module, use.name)
    _check_data_set(module, use)
    _check_keywords(module, use)
    _warn(module, use)
    # Where an import or alias hides part of the name, the rewrite of that statement gives the root a new meaning.
    if (home := _home(module, root_name)) and home + use.name.removeprefix(root_name) in options:
        return
    if options and options[0] in _XAVIER and _is_plain_call(use.call):
        module.rename(use.node, "tensorflow.glorot_uniform_initializer")
    elif not _drop_alias(module, use):
        _replace(module, use.node, use.name)


def _is_plain_call(call: ast.Call | None) -> bool:
    return call is not None and not call.args and all(keyword.arg == "seed" for keyword in call.keywords)


def _drop_alias(module: Module, use: Use) -> bool:
    """Each use of `learn = tf.contrib.learn` gets its own replacement, which leaves the alias nothing to do."""
    statement = module.names.parent(use.node)
    if _home(module, use.name) or use.name not in contrib.modules() or not isinstance(statement, ast.Assign):
        return False
    if not all(isinstance(target, ast.Name) for target in statement.targets):
        return False
    module.remove(statement)
    return True


def _replace(module: Module, node: ast.expr, name: str) -> None:
    if home := _home(module, name):
        if imported := _through_import(module, node, home):
            module.replace(node, imported)
        else:
            module.rename(node, home)
    elif not module.skips(node):
        _report(module, node, name)
        module.replace(node, module.missing(name, contrib.advice(name), node))


def _through_import(module: Module, node: ast.expr, dotted: str) -> str | None:
    """Spell a name of a support module through an import that is about to bind that module."""
    for binding in module.names.imports(*contrib.REMOVED):
        if binding.local == "*" or binding.binds_root or module.skips(binding.statement):
            continue
        home = _home(module, binding.name) or ""
        has_run = module.names.parent(binding.statement) is module.tree and binding.alias.lineno < node.lineno
        if is_support(home) and within(dotted, home) and has_run and module.names.site(binding.local, node) == binding:
            return binding.local + dotted.removeprefix(home)
    return None


def _report(module: Module, node: ast.expr, name: str) -> None:
    module.report(node, "blocker", f"{name} has no replacement: {contrib.advice(name)}")


def _warn(module: Module, use: Use) -> None:
    if caveat := _CAVEATS.get(_home(module, use.name) or ""):
        module.report(use.node, "warning", caveat)
    match module.names.parent(use.node):
        case ast.Call(func=ast.Name("getattr")) if use.name in contrib.modules():
            module.report(
                use.node, "warning", f"the names of {use.name} are now in several places; getattr may miss some"
            )


def _check_keywords(module: Module, use: Use) -> None:
    for keyword in use.call.keywords if use.call else ():
        if keyword.arg in contrib.lost_parameters(use.name):
            message = f"{_home(module, use.name)}, which replaces {use.name}, has no `{keyword.arg}`: do without it"
            module.report(keyword, "blocker", message)


def _check_data_set(module: Module, use: Use) -> None:
    """Two of the data sets were files inside TensorFlow."""
    home = _home(module, use.name)
    if use.call is None or home is None or not within(home, "tf1_datasets"):
        return
    first = next(iter([*use.call.args, *(keyword.value for keyword in use.call.keywords)]), None)
    if home.endswith(".load_dataset") and isinstance(first, ast.Constant):
        wanted = str(first.value)
    else:
        wanted = "" if first else home.rpartition("_")[2]
    if wanted == "iris":
        module.need("scikit-learn")
    elif wanted in ("boston", "dbpedia"):
        advice = "copy its CSV file from a TensorFlow 1 install, and read that with load_csv_with_header"
        module.report(use.node, "blocker", f"the {wanted} data set left with TensorFlow 1: {advice}")


def _note_packages(module: Module) -> None:
    settings, support = module.context.settings, with_dependencies(module.support)
    if "tf1_slim" in support and settings.release >= (2, 0):
        module.need("tf-slim")
        if settings.has_keras_3:
            module.need("tf-keras")
    if "tf1_estimator" in support and settings.has_keras_3:
        module.need("tensorflow-estimator")
        module.need("tf-keras")
    if "tf1_scipy_optimizer" in module.support:
        module.need("scipy")
    if module.names.imports(_PROJECTOR) or module.names.uses(_PROJECTOR):
        module.need("tensorboard")
