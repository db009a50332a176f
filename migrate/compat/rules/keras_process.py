"""Restores the behaviour of Keras 2.2 that applies to a whole process, in the programs that rely on it.

```diff
 from keras.models import load_model
+tf1_keras_process.share_session()
```

| The program | Gets | Because |
|---|---|---|
| Uses threads or a web server | `share_session` | Each thread now has its own session |
| Reads names such as `dense_1` | `number_names_from_one` | That is now the name of the second layer |
| Makes TensorFlow variables | `initialize_all_variables` | Keras now initializes only its own |
| Has activity regularizers | `sum_activity_penalties` | They are now divided by the batch size |
| Weighs samples, or computes a loss in a layer | `weigh_losses_as_before` | Samples of weight 0 now count |
| Has a sparse `Input` | `feed_sparse_matrices` | SciPy's matrices can no longer be given for it |
| Has own metrics or outputs, or a generator | `average_by_samples` | A small last batch now counts in full |
| Trains on batches after `fit` or `evaluate` | `start_batches_afresh` | Their metrics now carry over |
| Asks a regression for its accuracy | `round_for_accuracy` | Predictions are now taken as 0 or 1 |
| Reads `validation_data` in a callback | `share_validation_data` | It is now None |
| Fills a `History` in its own loop | `allow_history_alone` | It now needs a model |
| Names the cosine loss in a string | `name_cosine_loss` | The name is gone |
| Shifts, turns, zooms or brightens images | `augment_as_before` | Rows and columns are now swapped |
| Unpickles a tokenizer | `find_old_tokenizers` | Its module is gone |
| Pickles or copies a model | `allow_pickled_models` | That now works only in eager execution |
"""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile

from migrate.analysis.names import position
from migrate.compat import statements
from migrate.compat.calls import argument, keyword, literal
from migrate.compat.importer import FRAMEWORKS
from migrate.compat.module import Module
from migrate.compat.rules._keras import OLD_COSINES, is_standalone, strings, uses_keras
from migrate.compat.rules._keras_support import VARIABLE_MAKERS
from migrate.compat.survey import KERAS

_THREADS = (
    "threading", "_thread", "thread", "concurrent", "multiprocessing.dummy", "multiprocessing.pool", "asyncio",
    "socketserver", "SocketServer", "http.server", "xmlrpc", "wsgiref", "flask", "django", "bottle", "cherrypy",
    "tornado", "fastapi", "dash", "grpc", "rospy", "PyQt4", "PyQt5", "PySide2", "telegram", "joblib.Parallel",
)  # fmt: skip
_AUTOMATIC_NAME = re.compile(
    r"""["'](val_)?(dense|conv[123]d\w*|\w*pooling[123]d|flatten|dropout|activation|lstm|gru|simple_rnn|embedding"""
    r"""|batch_normalization|leaky_re_lu|bidirectional|time_distributed|lambda|reshape|concatenate|add|model"""
    r"""|sequential)_(\d+(["'/]|_loss|_acc|_input)|%d|\{|["'])"""
)
_ACTIVITY = re.compile(r"activity_regularizer *= *(?!None)\w|ActivityRegularization\(")
_SPARSE_INPUT = re.compile(r"\bInput\(.*\bsparse *= *True")
_AUGMENTS = re.compile(
    r"\b(rotation|(width|height)_shift|shear|zoom|brightness)_range\b|\brandom_(rotation|shift|shear|zoom)\("
    r"|\.apply_transform\("
)
_REGRESSION = re.compile(r"(?i)\b(mse|mae|mape|msle|logcosh|poisson|(squared_)?hinge|mean_\w+_error)\b")
_MODEL_NAME = re.compile(r"(?i)(model|hist|net|clf|classifier|regressor|estimator|pipe|grid)\w*$")
_NAME_READERS = ("metrics_names", "output_names", "summary", "Saver", "convert_variables_to_constants")
_PICKLERS = ("pickle", "cPickle", "_pickle", "dill", "joblib", "sklearn.externals.joblib", "six.moves.cPickle")
_TOKENIZING = ("texts_to_sequences", "texts_to_matrix", "sequences_to_texts", "sequences_to_matrix")
_VOCABULARY = ("word_index", "index_word", "word_counts")
_USING_MODEL = ("predict", "predict_classes", "predict_proba", "evaluate", "summary", "history", "layers")


def apply(module: Module) -> None:
    context = module.context
    if context.shared or not (context.in_keras_program or context.near_standalone_keras):
        return
    is_migrated = any(binding.explicit_v1 for binding in module.names.imports("tensorflow"))
    calls = [] if is_migrated and not context.near_standalone_keras else _for_pickles(module)
    if is_standalone(module) or (context.near_standalone_keras and not uses_keras(module)):
        wanted = {
            "share_session": _uses_threads(module),
            "number_names_from_one": _reads_automatic_names(module),
            "sum_activity_penalties": _ACTIVITY.search(module.text.text),
            "weigh_losses_as_before": _weighs_losses(module),
            "feed_sparse_matrices": is_standalone(module) and _SPARSE_INPUT.search(module.text.text),
            "initialize_all_variables": is_standalone(module) and _makes_variables(module),
        }
        calls += [f"tf1_keras_process.{name}" for name, is_wanted in wanted.items() if is_wanted]
        calls += _for_training(module)
    if uses_keras(module) and not is_migrated and _AUGMENTS.search(module.text.text):
        calls.append("tf1_keras_images.augment_as_before")
    if not is_migrated and _fills_history(module):
        calls.append("tf1_keras_training.allow_history_alone")
    for call in calls:
        if not module.names.attributes(call.partition(".")[2]):
            _add_call(module, call)


def _for_training(module: Module) -> list[str]:
    names = module.names
    stored = names.attributes("validation_data")
    wanted = {
        "average_by_samples": _has_batch_means(module),
        "start_batches_afresh": names.method_calls("train_on_batch", "test_on_batch")
        and names.method_calls("fit", "fit_generator", "evaluate", "evaluate_generator")
        and any(argument(call, 2, "metrics") for call in names.method_calls("compile")),
        "round_for_accuracy": any(map(_counts_hits_of_regression, names.method_calls("compile"))),
        "share_validation_data": stored and all(isinstance(node.ctx, ast.Load) for node in stored),
        "name_cosine_loss": names.method_calls("compile") and strings(module, *OLD_COSINES),
    }
    return [f"tf1_keras_training.{name}" for name, is_wanted in wanted.items() if is_wanted]


def _fills_history(module: Module) -> bool:
    ends_epochs = module.names.method_calls("on_epoch_end")
    return bool(ends_epochs) and any(use.call and use.name.endswith(".History") for use in module.names.uses(*KERAS))


def _counts_hits_of_regression(compilation: ast.Call) -> bool:
    loss, metrics = argument(compilation, 1, "loss"), argument(compilation, 2, "metrics")
    return bool(loss and metrics and _REGRESSION.search(ast.unparse(loss)) and "'acc" in ast.unparse(metrics))


def _has_batch_means(module: Module) -> bool:
    """Whether some value may be averaged over batches where it was averaged over samples."""
    names = module.names
    if names.method_calls("evaluate_generator"):
        return True
    if any(keyword(call, "validation_data") for call in names.method_calls("fit_generator")):
        return True
    if not names.method_calls("fit", "fit_generator", "evaluate") and names.method_calls("train_on_batch"):
        return False
    metrics = filter(None, (argument(call, 2, "metrics") for call in names.method_calls("compile")))
    models = (use.call for use in names.uses("keras") if use.call and use.name.endswith(".Model"))
    outputs = (getattr(argument(call, 1, "outputs", "output"), "elts", ()) for call in models)
    has_own_metric = any(isinstance(node, ast.Name) for value in metrics for node in ast.walk(value))
    return has_own_metric or any(len(it) > 1 for it in outputs)


def _uses_threads(module: Module) -> bool:
    names = module.names
    return bool(names.imports(*_THREADS) or names.uses(*_THREADS) or names.attributes("_make_predict_function"))


def _reads_automatic_names(module: Module) -> bool:
    text, names = module.text.text, module.names
    if _AUTOMATIC_NAME.search(text) or "by_name" in text:
        return True
    readers = [node for name in _NAME_READERS for node in names.attributes(name)]
    reads_names = names.attributes("layers") and any(isinstance(it.ctx, ast.Load) for it in names.attributes("name"))
    return bool(reads_names) or any(names.resolve(it) != "tensorflow.summary" for it in readers)


def _weighs_losses(module: Module) -> bool:
    """A function that returns `y_pred` as the loss shows that a layer computed it, perhaps as one number."""
    text, names = module.text.text, module.names
    if "sample_weight" in text or ("class_weight" in text and any(map(_has_zero, names.nodes(ast.Dict)))):
        return True
    functions: list[ast.Lambda | ast.FunctionDef] = [*names.nodes(ast.Lambda), *names.nodes(ast.FunctionDef)]
    return bool(names.method_calls("compile")) and any(map(_returns_prediction, functions))


def _has_zero(weights: ast.Dict) -> bool:
    return any(literal(value) == 0 for value in weights.values)


def _returns_prediction(function: ast.Lambda | ast.FunctionDef) -> bool:
    parameters = [it.arg for it in function.args.args]
    result = function.body if isinstance(function, ast.Lambda) else getattr(function.body[-1], "value", function)
    used = {node.id for node in ast.walk(result or function) if isinstance(node, ast.Name)}
    return len(parameters) == 2 and parameters[1] in used and parameters[0] not in {*used, "self"}


def _makes_variables(module: Module) -> bool:
    return bool(module.names.uses(*VARIABLE_MAKERS, "tensorflow.train"))


def _for_pickles(module: Module) -> list[str]:
    names = module.names
    uses = [use for use in names.uses(*_PICKLERS, "copy.deepcopy") if use.call]
    loads = [use.call for use in uses if use.call and (".load" in use.name or "Unpickler" in use.name)]
    loads += names.method_calls("read_pickle")
    # The file that unpickles may be another one, so a tokenizer that this one does not fit counts too.
    tokenizes = names.method_calls(*_TOKENIZING) and not names.method_calls("fit_on_texts")
    names_one = loads and ("tokeniz" in module.text.text.lower() or any(map(names.attributes, _VOCABULARY)))
    calls = ["tf1_keras_pickles.find_old_tokenizers"] if tokenizes or names_one else []
    copied = [use.call.args[0] for use in uses if use.call and use.call.args and use.call not in loads]
    copied = [node for node in copied if getattr(node, "attr", "") != "history"]
    if any(_holds_model(module, node) for node in (*copied, *_receivers(module, loads))):
        calls.append("tf1_keras_pickled_models.allow_pickled_models")
    return calls


def _receivers(module: Module, loads: list[ast.Call]) -> Iterator[ast.expr]:
    """What is assigned from the calls, or from a function of the file that makes one of them."""
    names = module.names
    helpers = {getattr(names.scope(call), "name", None) for call in loads} - {None}
    for node in names.nodes(ast.Assign) if loads else ():
        function = getattr(node.value, "func", None)
        called = getattr(function, "id", None) or getattr(function, "attr", None)
        if called in helpers or any(part in loads for part in ast.walk(node.value)):
            yield from (part for target in node.targets for part in getattr(target, "elts", [target]))
    yield from loads


def _holds_model(module: Module, node: ast.expr) -> bool:
    text = module.text.of(node)
    users = (it.value for name in _USING_MODEL for it in module.names.attributes(name))
    return bool(_MODEL_NAME.search(text)) or text in map(module.text.of, users)


def _add_call(module: Module, function: str) -> None:
    """After the imports of Keras, but before a file of the tree can build a model as it is imported."""
    names = module.names
    loaders = {it.statement for it in names.imports() if it.spelled in module.context.loaders}
    frameworks = {it.statement for it in names.imports(*FRAMEWORKS)}
    candidates = sorted(loaders | frameworks, key=lambda it: (it not in module.tree.body, position(it)))
    if not candidates or module.skips(candidates[0]):
        return
    first = candidates[0]
    if first in loaders:
        insert, anchor = statements.insert_before, first
    else:
        block = names.block(first)
        following = block[block.index(first) :]
        imports = takewhile(lambda it: isinstance(it, ast.Import | ast.ImportFrom) and it not in loaders, following)
        insert, anchor = statements.insert_after, list(imports)[-1]  # type: ignore[assignment]
    module.edit(anchor, insert(module.text, anchor, f"{module.spell(function, anchor)}()"))
