"""What the functions of Python and of other libraries do. One that is not listed is taken to have effects."""

from migrate.analysis.dotted import within


def _names(prefix: str, words: str) -> frozenset[str]:
    return frozenset(f"{prefix}.{word}".lstrip(".") for word in words.split())


# They give the items of their arguments back, in a new container or one at a time.
COLLECTING = (
    _names("builtins", "list tuple sorted set frozenset")
    | _names("collections", "deque")
    | _names("numpy", "array asarray concatenate")
    | _names("random", "sample")
)
ITERATING = (
    _names("builtins", "iter reversed filter")
    | _names("itertools", "chain cycle islice repeat takewhile dropwhile compress accumulate")
    | _names("tqdm", "tqdm")
    | _names("six", "itervalues")
)
PICKING = _names("builtins", "next max min sum") | _names("random", "choice") | _names("numpy.random", "choice")
PAIRING = _names("builtins", "zip") | _names("itertools", "zip_longest izip product") | _names("six.moves", "zip")
MAPPINGS = (
    _names("builtins", "dict") | _names("collections", "OrderedDict defaultdict") | _names("easydict", "EasyDict")
)
UNCHANGING = (
    _names("copy", "copy deepcopy")
    | _names("tf1_numpy", "number tensors")
    | _names("functools", "wraps lru_cache")
    | _names("contextlib", "contextmanager closing")
)
ONE_SHOT = (
    _names("builtins", "open")
    | _names("io", "open")
    | _names("codecs", "open")
    | _names("csv", "reader DictReader")
    | _names("itertools", "count combinations permutations groupby starmap")
    | _names("", "os.walk glob.iglob re.finditer numpy.nditer numpy.ndindex numpy.ndenumerate")
)
# On tensors they build, and on the sizes of a shape they give a size.
ARITHMETIC = (
    _names("builtins", "abs pow")
    | _names("operator", "add sub mul truediv neg")
    | _names("numpy", "prod sum")
    | _names("tf1_python2", "divide")
)
TEXTUAL = _names("builtins", "str repr format") | _names("os.path", "join")
DYNAMIC_NAMES = _names("builtins", "eval exec globals locals vars")
LOADERS = (
    _names("importlib", "import_module")
    | _names("builtins", "__import__")
    | _names("imp", "load_source")
    | _names("runpy", "run_path run_module")
    | _names("importlib.machinery", "SourceFileLoader")
    | _names("importlib.util", "spec_from_file_location")
    | _names("pydoc", "locate")
)
MUTATORS = _names(
    "", "append extend insert pop remove clear sort reverse add discard update setdefault popleft appendleft fill"
)

_EFFECTFUL = (
    *_names("builtins", "print open input exec exit quit help breakpoint __import__ id"),
    *_names("numpy", "load loadtxt genfromtxt fromfile memmap save savez savez_compressed savetxt set_printoptions"),
    *_names("numpy.random", "default_rng"),
    *_names("os.path", "exists isfile isdir getsize getmtime abspath realpath"),
    *_names("json", "load dump"),
    "scipy.io",
)
# Draws from the global generators count as pure: a later call of the model starts from the same state.
_PURE = (
    *_names("", "builtins math numpy random collections functools itertools operator copy re json string os.path"),
    *_names("", "six scipy easydict types contextlib enum abc typing inspect ast"),
    *_names("absl.flags", "FLAGS"),
    *_names("argparse", "Namespace"),
    *_names("pprint", "pformat"),
    *_names("tf1_missing", "Missing"),
    *("tf1_hparams", "tf1_numpy", "tf1_python2.divide"),
)
_PURE_METHODS = MUTATORS | _names(
    "",
    """format join split rsplit strip lstrip rstrip lower upper startswith endswith replace find rfind count index
    title isdigit encode decode zfill ljust rjust capitalize partition rpartition splitlines keys values items
    iteritems get copy union intersection difference issubset astype reshape transpose flatten ravel squeeze tolist
    item sum mean std var min max prod dot argmax argmin argsort cumsum clip round any all nonzero swapaxes repeat
    tocoo tocsr tocsc todense toarray as_list is_fully_defined num_elements with_rank with_rank_at_least
    with_rank_at_most assert_has_rank merge_with concatenate is_compatible_with assert_is_compatible_with
    as_numpy_dtype match search group groups sub _replace _asdict rand randn randint normal uniform choice shuffle
    permutation random_sample standard_normal binomial __init__ __contains__""",
)
_CONCURRENT = ("threading.Thread", "threading.Timer", "multiprocessing", "concurrent.futures", "_thread", "joblib")
# They build TF1 graphs themselves.
_ON_TF1 = _names(
    "",
    """tflearn tensorlayer tensorpack sonnet prettytensor edward zhusuan gpflow tensorflow_probability tensorflow_hub
    tensorflow_addons tensor2tensor horovod baselines stable_baselines cleverhans graph_nets texar trfl lucid
    magenta""",
)


def is_pure(name: str) -> bool:
    return within(name, *_PURE) and not within(name, *_EFFECTFUL)


def is_pure_method(name: str) -> bool:
    return name in _PURE_METHODS


def is_concurrent(name: str) -> bool:
    return within(name, *_CONCURRENT)


def rests_on_tf1(name: str) -> bool:
    return name.partition(".")[0] in _ON_TF1
