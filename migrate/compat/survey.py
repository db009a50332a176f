"""The first pass over a file: its imports, and the signs of which TensorFlow it was written for."""

import re
from collections.abc import Mapping
from functools import cache, reduce
from operator import or_
from pathlib import Path

from migrate.analysis.dotted import canonical, within
from migrate.analysis.names import Names
from migrate.analysis.project import Project
from migrate.analysis.scan import code_only, scan_aliases, scan_chains, scan_imports
from migrate.analysis.signs import Sign, Survey
from migrate.compat import keras_3, saved_files, symbols
from migrate.compat.importer import FRAMEWORKS
from migrate.compat.opt_out import read_directives
from migrate.source.syntax import PARSE_ERRORS, parse
from migrate.support import support_name

KERAS = ("keras", "tensorflow.keras", "tensorflow.python.keras")
_GRAPH_NAMES = {
    f"tensorflow.{name}"
    for name in ("placeholder", "sparse_placeholder", "placeholder_with_default", "global_variables_initializer",
                 "initialize_all_variables", "Session", "train.MonitoredTrainingSession", "keras.backend.get_session")
}  # fmt: skip
_EAGER_NAMES = ("tensorflow.GradientTape", "tensorflow.function", "tensorflow.Module")
_GONE = ("tensorflow.contrib", "tensorflow.estimator", "tensorflow.examples", "tensorflow.models")
CHANGED_IN_KERAS = re.compile(r"keras\..*\b(LSTM|GRU|ConvLSTM2D|hard_sigmoid)")
# The clue is a quick test that spares most files the pattern.
_PATTERNS = (
    (Sign.EAGER, ".numpy()", re.compile(r"\.numpy\(\)")),
    (Sign.EAGER_ON, "enable_", re.compile(r"\n[\w.]*enable_(?:eager_execution|v2_behavior)\(")),
    (Sign.GRAPH, "feed_dict", re.compile(r"feed_dict *=")),
    (Sign.OLD, "].value", re.compile(r"shape(\(\))?\[[^][]*\]\.value\b")),
    (Sign.OLD, ".tf.", re.compile(r"\.tf\.(placeholder|Session)\(")),
    (Sign.OLD, "_iterator()", re.compile(r"\.make_(one_shot|initializable)_iterator\(\)")),
)
_PYTHON2 = re.compile(r"\n[ \t]*print +[^(=\s]|\nimport cPickle|xrange\(")
_PYTHON2_AND_3 = re.compile(r"\bPY[23]\b|version_info|\bxrange *=|import .*\bxrange|\.xrange\(")
_SCRIPT = re.compile(r"\nif +__name__ *==")
_OLD_KERAS_CALL = re.compile(
    r"\.(predict_classes|fit_generator|predict_generator|evaluate_generator)\("
    r"|[(,]\s*(nb_epoch|border_mode|batch_input_shape)=|(SGD|Adam|RMSprop|Ada\w+|Nadam)\([^()]*\b(lr|decay) *="
)
_OLD_HISTORY_KEY = re.compile(r"""[\w\]]\[["'](val_)?acc["']\]|["']val_acc["']""")
_ACCURACY_METRIC = re.compile(r"""["']accuracy["']""")
_NEW_KERAS_STYLE = re.compile(
    r"""[(,]\s*learning_rate=|val_accuracy|[\w\]]\[["']accuracy["']\]|\.keras["']|from_logits"""
)
_TF2_STEP = re.compile(r"create_file_writer|\bstep *=")
_KEYWORD = re.compile(r"(\w+) *=(?!=)")
_BRACKETS = re.compile(r"\([^()]*\)")
_ARGUMENTS_READ = 400


def project_of(codes: Mapping[Path, str], surveys: Mapping[Path, Survey] | None = None) -> Project:
    """`surveys` are those of the codes, for a caller that has them already."""
    found = surveys or {path: survey(code) for path, code in codes.items()}
    return Project(codes, {path: _with_saved_files(path, codes[path], it) for path, it in found.items()}, survey)


def _with_saved_files(path: Path, code: str, found: Survey) -> Survey:
    """A file that shows nothing else was written for the Keras that saved what it loads."""
    if found.signs & (Sign.OLD | Sign.NEW | Sign.OLD_KERAS) or not any("keras" in name for name in found.names):
        return found
    is_old = {"old pickle", "old bytecode"}.intersection(saved_files.origins(path, code).values())
    return found._replace(signs=found.signs | Sign.OLD_KERAS) if is_old else found


def survey(code: str, inherited: Mapping[str, str] | None = None) -> Survey:
    """Never raises. `inherited` gives the meaning of the local names that come from other files."""
    bare = code_only(code)
    imports = scan_imports(bare)
    meanings = scan_aliases(bare, {**{it.local: it.bound for it in imports if it.local != "*"}, **(inherited or {})})
    spelled = {
        it.spelled for it in imports if within(canonical(it.spelled)[0], *FRAMEWORKS) or support_name(it.spelled)
    }
    signs = Sign.V1_ROOT if any(canonical(name)[1] for name in spelled) else Sign.NONE
    for local, meaning in meanings.items():
        if within(canonical(meaning)[0], "tensorflow", "keras"):
            for chain in scan_chains(bare, local):
                spelled.add(meaning + chain)
                signs |= _call_signs(bare, local + chain, meaning + chain)
    stars = {it.spelled: _star_members(it.spelled) for it in imports if it.local == "*"}
    for star, members in stars.items():
        spelled.update(f"{star}.{member}" for member in members if re.search(rf"(?<![\w.]){member}\b", bare))
    names = frozenset(support_name(name) or canonical(name)[0] for name in spelled)
    for name in spelled:
        signs |= _name_signs(name)
    signs |= _text_signs(bare) if names else Sign.NONE
    if any(within(name, *KERAS) for name in names):
        signs |= _keras_signs(code, bare, signs)
    signs |= _keras_release_signs(code, bare, names, signs)
    if any(clue in bare for clue in ("print ", "cPickle", "xrange(")) and _PYTHON2.search(bare):
        signs |= Sign.NONE if _PYTHON2_AND_3.search(bare) else Sign.PYTHON2
    if _SCRIPT.search(bare):
        signs |= Sign.SCRIPT
    directives = read_directives(code).file
    if "%tensorflow_version 1" in code:
        signs |= Sign.OLD
    if directives & {"tf1", "tf2"}:
        signs = signs & ~(Sign.OLD | Sign.NEW) | (Sign.OLD if "tf1" in directives else Sign.NEW)
    if "library" in directives:
        signs |= Sign.LIBRARY
    borrows = any(it.local in ("*", "tf") and not within(canonical(it.spelled)[0], *FRAMEWORKS) for it in imports)
    return Survey(tuple(imports), meanings, names, signs, stars, borrows)


def _star_members(module: str) -> list[str]:
    """The names that a star import of a TensorFlow or Keras module binds."""
    name = canonical(module)[0]
    return symbols.members(symbols.twin(name) or name) if within(name, "tensorflow", "keras") else []


@cache
def _name_signs(spelled: str) -> Sign:
    name, explicit = canonical(spelled)
    signs = Sign.V1_PATH if explicit else Sign.NONE
    if name in _GRAPH_NAMES:
        signs |= Sign.GRAPH
    if name in _EAGER_NAMES:
        signs |= Sign.EAGER
    if name.endswith((".disable_v2_behavior", ".disable_eager_execution")):
        signs |= Sign.EAGER_OFF
    is_old_package = within(name, "keras", "tensorflow.python.keras")
    if is_old_package or CHANGED_IN_KERAS.search(name) or symbols.is_keras_2_only(name):
        signs |= Sign.OLD_KERAS
    if explicit or not within(name, "tensorflow", "keras"):
        return signs
    modern = f"tensorflow.{name}" if within(name, "keras") else name
    if within(name, *_GONE) or symbols.is_tf1_only(modern) or symbols.is_old_keras_path(name):
        return signs | Sign.OLD
    return signs | Sign.NEW if symbols.is_tf2_only(name) or spelled == "tensorflow.compat.v2" else signs


def _call_signs(bare: str, written: str, spelled: str) -> Sign:
    """A name that TF2 has too may be called with an argument that it lost."""
    lost = symbols.tf1_only_parameters(spelled)
    if spelled == "tensorflow.summary.scalar" and not _TF2_STEP.search(bare):
        return Sign.OLD
    for call in re.finditer(re.escape(f"{written}("), bare) if any(name in bare for name in lost) else ():
        arguments, found = bare[call.end() : call.end() + _ARGUMENTS_READ], 1
        while found:
            arguments, found = _BRACKETS.subn("", arguments)
        if set(lost).intersection(_KEYWORD.findall(arguments.partition(")")[0])):
            return Sign.OLD
    return Sign.NONE


def _text_signs(bare: str) -> Sign:
    return reduce(or_, (sign for sign, clue, pattern in _PATTERNS if clue in bare and pattern.search(bare)), Sign.NONE)


def _keras_signs(code: str, bare: str, signs: Sign) -> Sign:
    renames_metric = _OLD_HISTORY_KEY.search(code) and _ACCURACY_METRIC.search(code)
    # Early TF2 took these calls too, so beside eager code they prove nothing.
    if renames_metric or (Sign.EAGER not in signs and _OLD_KERAS_CALL.search(bare)):
        return Sign.OLD
    return Sign.NEW_KERAS if _NEW_KERAS_STYLE.search(code) else Sign.NONE


def _keras_release_signs(code: str, bare: str, names: frozenset[str], signs: Sign) -> Sign:
    """Only a TF2 file that may hold a break is parsed."""
    if "TF_USE_LEGACY_KERAS" in code:
        return Sign.CHOSE_KERAS
    own = [name for name in names if "keras" in name]
    if Sign.OLD in signs or not (own or "_weights(" in bare):
        return Sign.NONE
    found = Sign.KERAS_3 if "KERAS_BACKEND" in code or any(map(keras_3.needs_keras_3, own)) else Sign.NONE
    try:
        has_break = keras_3.CLUE.search(bare) and keras_3.breaks(Names(parse(code)))
    except PARSE_ERRORS:
        return found
    return found | Sign.KERAS_2 if has_break else found
