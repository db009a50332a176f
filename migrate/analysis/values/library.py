"""What the functions and methods of Python, numpy, SciPy and TensorFlow give. What is not here is unknown."""

import ast
import re
from collections.abc import Callable
from typing import NamedTuple

from migrate.analysis.values import domain
from migrate.analysis.values.domain import BYTES, FLOAT, INTEGER, SOME, TEXT, UNKNOWN, Kind, Value, Values, one, union


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DTYPE = re.compile(r"(?:u?int|float)(?:8|16|32|64)")
_REDUCING = _words("sum mean max min prod std var amax amin median average argmax argmin norm any all count_nonzero")
_SAME_SHAPE = _words("""abs absolute negative square sqrt rsqrt exp log log2 log10 log1p tanh sigmoid relu elu selu sin
    leaky_relu softplus softmax log_softmax identity stop_gradient clip clip_by_value round floor ceil sign cos copy
    dropout l2_normalize transpose assign assign_add assign_sub check_numerics Print nan_to_num""")
_ELEMENTWISE = _words("add subtract multiply divide div truediv pow power maximum minimum squared_difference equal")
# They give an index for each value of this argument.
_LOOKING_UP = {"searchsorted": (1, "v"), "digitize": (0, "x")}
_SHAPED = _words("""zeros ones empty full fill random_normal truncated_normal random_uniform random random_sample""")
_CONVERTING = _words("array asarray constant Variable convert_to_tensor placeholder_with_default")
_SCALAR_OPS = _words("""l2_loss global_norm size rank get_global_step get_or_create_global_step create_global_step
    exponential_decay piecewise_constant polynomial_decay cosine_decay sequence_loss apply_regularization""")
_RANKS = {
    **dict.fromkeys(_words("matmul dense fully_connected xw_plus_b linear flatten multinomial"), 2),
    **dict.fromkeys(_words("shape range arange linspace ravel permutation flatnonzero"), 1),
    **dict.fromkeys(_words("conv2d conv2d_transpose max_pool avg_pool"), 4),
    **dict.fromkeys(_words("concat concatenate stack vstack hstack expand_dims tile bias_add one_hot"), SOME),
    **dict.fromkeys(_words("softmax_cross_entropy_with_logits softmax_cross_entropy_with_logits_v2"), 1),
    "sparse_softmax_cross_entropy_with_logits": 1,
    "argwhere": 2,
}
_IMAGES = _words("decode_png decode_jpeg decode_image decode_bmp decode_gif imread")
_SIMPLE = {
    **dict.fromkeys(_words("int long len ord random.randint random.randrange numpy.int"), INTEGER),
    **dict.fromkeys(_words("float numpy.float time.time random.random random.uniform"), FLOAT),
    **dict.fromkeys(_words("str repr unicode os.path.join os.path.basename json.dumps"), TEXT),
    **dict.fromkeys(_words("bytes struct.pack pickle.dumps cPickle.dumps zlib.compress tf1_python2.as_bytes"), BYTES),
}
_OPENING = _words("open file io.open gzip.open gzip.GzipFile GFile FastGFile Open")
_SIZES = domain.sequence(INTEGER, "tuple")


class Call(NamedTuple):
    node: ast.Call
    evaluate: Callable[[ast.expr], Values]
    receiver: Values | None = None
    """For a method. It counts as the first argument, so `x.sum(0)` reads as `np.sum(x, 0)` does."""

    def written(self, index: int, *names: str) -> ast.expr | None:
        named = next((item.value for item in self.node.keywords if item.arg in names), None)
        return named or next(iter(self.node.args[index - (self.receiver is not None) :]), None)

    def given(self, index: int, *names: str) -> Values:
        if index == 0 and self.receiver is not None:
            return self.receiver
        node = self.written(index, *names)
        return self.evaluate(node) if node else UNKNOWN

    def dtype(self) -> str:
        """A dtype among the arguments, as in `tf.uint8` or `"float32"`."""
        nodes = [*self.node.args, *(item.value for item in self.node.keywords if item.arg in ("dtype", "out_type"))]
        words = (getattr(node, "attr", None) or getattr(node, "value", None) for node in nodes)
        return next((word for word in words if isinstance(word, str) and _DTYPE.fullmatch(word)), "")


def function(name: str, call: Call) -> Values | None:
    """`name` is dotted, or that of a built-in."""
    package, last = name.partition(".")[0], name.rpartition(".")[2]
    if name in _SIMPLE:
        return _SIMPLE[name]
    if name in _OPENING or (package == "tensorflow" and last in _OPENING):
        mode = getattr(call.written(1, "mode"), "value", "r")
        is_binary = "b" in str(mode) or (package == "gzip" and "t" not in str(mode))
        return one(Value("file", "bytes" if is_binary else "str", origin=call.node))
    if package in ("tensorflow", "tf_slim", "tf1_slim"):
        return _tensor(name, last, call)
    if package == "numpy":
        return _numeric("array", last, call)
    if name.startswith(("scipy.sparse.", "networkx.")) and last.endswith(("_matrix", "_array")) and "numpy" not in last:
        return one(Value("sparse", last[:3] if package == "scipy" else "csr"))
    if package == "math":
        return UNKNOWN if last in ("floor", "ceil") else FLOAT
    if last == "imread":
        return one(Value("array", "uint8" if package != "matplotlib" else "", SOME))
    return _built_in(last, call) if package in (name, "collections", "copy", "random", "six", "tqdm") else None


def _built_in(name: str, call: Call) -> Values | None:
    node = call.node
    if name in ("range", "xrange", "trange"):
        return domain.sequence(INTEGER, "range", node)
    if name in ("list", "tuple", "sorted", "reversed", "set", "deque", "sample", "tqdm"):
        return domain.sequence(domain.elements(call.given(0)) if node.args else domain.NOTHING)
    if name in ("dict", "defaultdict", "OrderedDict"):
        fields = tuple((item.arg, call.evaluate(item.value)) for item in node.keywords)
        made = domain.sequence(domain.NOTHING) if getattr(call.written(0), "id", "") == "list" else None
        items = made or (UNKNOWN if node.args else union(part for _, part in fields))
        return one(Value("mapping", items=items, fields=fields or None))
    if name in ("zip", "enumerate"):
        if any(isinstance(item, ast.Starred) for item in node.args):
            return domain.sequence(domain.sequence(UNKNOWN, "tuple"), "iterator", node)
        parts = [domain.elements(call.evaluate(item)) for item in node.args]
        rows = domain.record(parts if name == "zip" else [INTEGER, *parts[:1]])
        return domain.sequence(rows, "iterator", node if name == "zip" else None)
    if name in ("map", "filter"):
        function = call.written(0)
        each = (
            BYTES if getattr(function, "attr", "") == "as_bytes" else _SIMPLE.get(getattr(function, "id", ""), UNKNOWN)
        )
        return domain.sequence(each if name == "map" else domain.elements(call.given(1)), "iterator", node)
    if name in ("sum", "max", "min", "next", "choice"):
        several = name in ("max", "min") and len(node.args) > 1
        return union(map(call.evaluate, node.args)) if several else domain.elements(call.given(0))
    return call.given(0) if name in ("abs", "copy", "deepcopy", "iter") else None


def _tensor(name: str, last: str, call: Call) -> Values:
    if last in ("trainable_variables", "global_variables", "all_variables", "get_collection", "gradients"):
        return domain.sequence(one(Value("tensor")), "variables")
    if last in _SCALAR_OPS or (".losses." in name and not call.written(9, "reduction")):
        return one(Value("tensor", "float32" if "loss" in name or "decay" in name else "", 0))
    if last == "placeholder" or last == "get_variable":
        shape = call.written(1, "shape")
        rank = _length(shape, call) if shape else domain.rank_of(call.given(3, "initializer"))
        return one(Value("tensor", call.dtype() or "float32", rank))
    if last == "constant" and (shape := call.written(2, "shape")):
        dtype = call.dtype() or domain.dtype_of(call.given(0, "value"), "float32")
        return one(Value("tensor", dtype, _length(shape, call)))
    if last == "add_n":
        return domain.elements(call.given(0))
    if last in ("encode_png", "encode_jpeg", "encode_wav", "read_file"):
        return one(Value("tensor", "string", 0))
    if last == "as_bytes":
        return BYTES
    if last in _IMAGES:
        return one(Value("tensor", call.dtype() or "uint8", 3))
    if last in ("cast", "to_float", "to_int32", "to_int64", "decode_raw", "saturate_cast"):
        dtype = call.dtype() or {"to_float": "float32"}.get(last, last[3:] if last.startswith("to_") else "")
        return one(Value("tensor", dtype, SOME if last == "decode_raw" else domain.rank_of(call.given(0, "x"))))
    return _numeric("tensor", last.removeprefix("reduce_"), call) or one(Value("tensor"))


def _numeric(kind: Kind, name: str, call: Call) -> Values | None:
    """The functions that numpy and TensorFlow share, and the methods of arrays."""
    floats = "float32" if kind == "tensor" else "float64"
    if name in _SHAPED or name in ("normal", "uniform", "rand", "randn"):
        if name in ("rand", "randn"):
            return one(Value(kind, floats, len(call.node.args))) if call.node.args else FLOAT
        shape = call.written(0 if name in _SHAPED or kind == "tensor" else 2, "shape", "size")
        is_other_type = any(item.arg == "dtype" and "float" not in ast.unparse(item) for item in call.node.keywords)
        if name in ("fill", "full"):
            floats = domain.dtype_of(call.given(1, "value", "fill_value"), floats)
        dtype = call.dtype() or ("" if is_other_type else floats)
        return one(Value(kind, dtype, _length(shape, call))) if shape else FLOAT
    if name in ("frombuffer", "fromstring", "fromfile"):
        return one(Value(kind, call.dtype(), 1))
    if name in _LOOKING_UP and kind == "array":
        return one(Value(kind, "int64", domain.rank_of(call.given(*_LOOKING_UP[name]))))
    if name in ("choice", "randint") and kind == "array" and (size := call.written(1 + (name == "randint"), "size")):
        return one(Value(kind, "int64" * (name == "randint"), _length(size, call)))
    if name in _ELEMENTWISE:
        return frozenset(_as(kind, it, floats) for it in domain.combine(call.given(0, "x"), call.given(1, "y")))
    known = (_REDUCING, _SAME_SHAPE, _CONVERTING, _RANKS, ("reshape", "squeeze", "astype", "zeros_like", "dot"))
    if not (any(name in names for names in known) or _DTYPE.fullmatch(name)):
        return None
    first = call.given(0, "input_tensor", "initial_value", "value", "x", "a", "inputs")
    return frozenset(_applied(_as(kind, value, floats), name, call) for value in first if value.kind != "none")


def _as(kind: Kind, value: Value, floats: str) -> Value:
    fetched = kind == "array" and (value.fetched or any(item.fetched for item in value.items))
    return Value(kind, domain.dtype_of(one(value), floats), domain.rank_of(one(value)), fetched)


def _applied(value: Value, name: str, call: Call) -> Value:
    dtype, rank = name if _DTYPE.fullmatch(name) else call.dtype() or value.type, value.rank
    is_numpy = value.kind == "array"
    if name in _REDUCING:
        axis = call.written(2 if name == "norm" else 1, "axis", "reduction_indices", "dimension")
        if getattr(call.written(9, "keepdims", "keep_dims"), "value", False) is False:
            whole = axis is None and (is_numpy or not name.startswith("arg"))
            rank = 0 if whole else domain.without_axes(rank, len(getattr(axis, "elts", [axis])))
        if name.startswith(("arg", "count")) or (is_numpy and name in ("sum", "prod") and "int" in dtype):
            dtype = "int64"
        elif name == "mean" and not is_numpy:
            dtype = dtype or "float32"
    elif name == "reshape":
        sizes = call.node.args if call.receiver is not None else []
        rank = len(sizes) if len(sizes) > 1 else _length(call.written(1, "shape", "newshape"), call)
    elif name == "squeeze":
        axis = call.written(1, "axis", "squeeze_dims")
        rank = domain.without_axes(rank, len(getattr(axis, "elts", [axis]))) if axis else 0 if is_numpy else None
    elif name == "dot":
        rank = None if rank != 2 else domain.rank_of(call.given(1))
    elif name in _RANKS:
        rank = 1 if name == "flatten" and is_numpy else _RANKS[name]
        dtype = dtype or ("float32" if rank in (2, 4) and not is_numpy else "")
    if is_numpy and name in ("sqrt", "exp", "log", "log2", "log10", "mean", "std") and "int" in dtype:
        dtype = "float64"
    return value._replace(type=dtype, rank=rank)


def _length(shape: ast.expr | None, call: Call) -> int | None:
    """The rank that a shape argument gives."""
    values = call.evaluate(shape) if shape else UNKNOWN
    lengths = {1 if it.kind == "number" else None if it.fields is None else len(it.fields) for it in values}
    return lengths.pop() if len(lengths) == 1 else None


def attribute(name: str, owner: Callable[[], Values]) -> Values | None:
    if name == "shape":
        return _SIZES
    if name in ("ndim", "size", "num_examples"):
        return INTEGER
    return owner() if name in ("T", "flat") else None


def method(name: str, call: Call) -> Values | None:
    """For a name that `is_method` knows."""
    owner = call.given(0)
    if name in _METHODS:
        return _METHODS[name]
    if name.startswith("to") and name[2:] in _FORMATS:
        return one(Value("sparse", name[2:], origin=call.node))
    if (name := name.removeprefix("iter")) in ("keys", "values", "items"):
        held = union(value.items if value.kind == "mapping" else UNKNOWN for value in owner)
        each = {"keys": UNKNOWN, "values": held, "items": domain.record([UNKNOWN, held])}[name]
        return domain.sequence(each, "view", call.node)
    return union(_method(value, name, call._replace(receiver=one(value))) for value in owner)


def _method(owner: Value, name: str, call: Call) -> Values:
    if name in ("read", "readline", "readlines"):
        if owner.kind != "file":
            return UNKNOWN
        text = one(Value("text", owner.type, origin=call.node))
        return domain.sequence(text) if name == "readlines" else text
    if name in _STRING_METHODS:
        text = one(owner if owner.kind == "text" else Value("text"))
        return domain.sequence(text) if "split" in name else text
    if owner.kind in ("sequence", "mapping"):
        key = getattr(call.written(1), "value", None)
        return one(owner) if name == "copy" else domain.member(owner, key) if name in ("get", "pop") else UNKNOWN
    if owner.kind == "sparse":
        return one(owner) if name in ("astype", "copy", "transpose", "power") else UNKNOWN
    is_array = owner.kind == "array" or (owner.kind == "unknown" and name in ("astype", "reshape", "flatten", "ravel"))
    return (_numeric("array", name, call) if is_array else None) or UNKNOWN


_FORMATS = _words("coo csr csc lil dok")
_STRING_METHODS = _words("strip rstrip lstrip lower upper replace split splitlines")
_METHODS = {
    "item": one(Value("number", "", 0)),
    **dict.fromkeys(_words("as_list get_shape"), _SIZES),
    **dict.fromkeys(_words("format decode"), TEXT),
    **dict.fromkeys(_words("encode tostring tobytes SerializeToString"), BYTES),
    **dict.fromkeys(_words("predict predict_on_batch predict_proba"), one(Value("array", "float32", 2, fetched=True))),
    "tolist": domain.sequence(UNKNOWN),
}
_METHOD_NAMES = _REDUCING.union(
    _METHODS,
    _STRING_METHODS,
    (f"to{format}" for format in _FORMATS),
    _words("keys values items iteritems itervalues read readline readlines"),
    _words("get pop copy astype reshape flatten ravel squeeze transpose dot"),
)


def is_method(name: str) -> bool:
    return name in _METHOD_NAMES
