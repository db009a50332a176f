"""The CPU time of native conversion: beside tf_upgrade_v2 on tensor2tensor 1.14.1, and at ten times the size."""

import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from uv import find_uv_bin

from benchmarks.codemod import LIBRARY
from benchmarks.growth import AT_MOST
from benchmarks.measuring import MIGRATE, Figure, cost_of
from migrate.compat.context import NEWEST_TARGET
from migrate.execution.environments import default_environment, ensure

_HEAD = "import tensorflow as tf\n"
_INPUT = "x = tf.placeholder(tf.float32, [None, 8])\nh = x\n"
_SESSION = "sess = tf.Session()\nsess.run(tf.global_variables_initializer())\n"
_RUN = "print(sess.run(h, {x: [[1.0] * 8]}))\n"


def _layer(index: int, inner: str = "h") -> str:
    return f"def layer_{index}(h):\n    h = tf.layers.dense({inner}, 8)\n    return tf.nn.dropout(tf.tanh(h), 0.5)\n"


def _script(size: int) -> dict[str, str]:
    calls = "".join(f"h = layer_{index}(h)\n" for index in range(size))
    return {"main.py": _HEAD + "".join(map(_layer, range(size))) + _INPUT + calls + _SESSION + _RUN}


def _chain(size: int) -> dict[str, str]:
    """Each helper calls the one before it twice."""
    helpers = (_layer(index, f"layer_{index - 1}(layer_{index - 1}(h))" if index else "h") for index in range(size))
    return {"main.py": f"{_HEAD}{''.join(helpers)}{_INPUT}h = layer_{size - 1}(h)\n{_SESSION}{_RUN}"}


def _loops(depth: int) -> dict[str, str]:
    body = "pass\n"
    for level in range(depth):
        body = f"for i{level} in range(2):\n" + textwrap.indent(f"h = tf.layers.dense(h, 8)\n{body}", " ")
    functions = (
        f"def nest_{index}(h):\n{textwrap.indent(body, ' ')} return h\nh = nest_{index}(h)\n" for index in range(100)
    )
    return {"main.py": _HEAD + _INPUT + "".join(functions) + _SESSION + _RUN}


def _runs(size: int) -> dict[str, str]:
    runs = (f"y{at} = h * {at}\nz{at} = y{at} + x\nprint(sess.run(z{at}, {{x: [[1.0] * 8]}}))\n" for at in range(size))
    return {"main.py": _HEAD + _INPUT + _SESSION + "".join(runs)}


def _programs(size: int) -> dict[str, str]:
    main = f"{_HEAD}import blocks\n{_INPUT}h = blocks.layer_0(h)\n{_SESSION}{_RUN}"
    return {"blocks.py": _HEAD + _layer(0)} | {f"train{index}.py": main for index in range(size)}


SHAPES: dict[str, tuple[Callable[[int], dict[str, str]], int]] = {
    "layers in a script": (_script, 200),
    "helpers in a chain": (_chain, 200),
    "levels of loops": (_loops, 2),
    "runs in a script": (_runs, 150),
    "programs with one module": (_programs, 50),
}


def figures() -> Iterator[Figure]:
    yield from _beside_the_upgrade_script()
    start_up = min(_seconds(_script(1)) for _ in range(3))
    cases = [(f"{name}, recorded", files, usual, ["--no-lift"]) for name, (files, usual) in SHAPES.items()]
    # Ten times this size is just within the limit of lifting, and a smaller one would be lost in the start-up.
    cases += [(f"{name}, lifted", SHAPES[name][0], 48, []) for name in ("layers in a script", "helpers in a chain")]
    for name, files, usual, flags in cases:
        small, large = min(_seconds(files(usual), *flags) for _ in range(2)), _seconds(files(10 * usual), *flags)
        yield Figure(f"{usual} {name}: CPU time", small, "s")
        yield Figure(f"{10 * usual} {name}: CPU time", large, "s")
        yield Figure(f"{name}: growth, less start-up", (large - start_up) / (small - start_up), at_most=AT_MOST)


def _beside_the_upgrade_script() -> Iterator[Figure]:
    upgrade = ensure(default_environment(NEWEST_TARGET), print).with_name("tf_upgrade_v2")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        install = ["pip", "install", "--quiet", "--no-deps", "--link-mode", "copy", "--python", sys.executable]
        subprocess.run([find_uv_bin(), *install, "--target", str(scratch / "library"), LIBRARY], check=True)
        tree = scratch / "library" / "tensor2tensor"
        copy = shutil.copytree(tree, scratch / "copy" / tree.name)
        ours = cost_of([*MIGRATE, tree, "--to", "native"], variables={"TF_MIGRATE_STATE": name}, exit_codes=(0, 1))
        theirs = cost_of([upgrade, "--intree", copy, "--inplace", "--reportfile", scratch / "report.txt"])
    yield Figure("tensor2tensor: CPU time, tf_upgrade_v2", theirs.cpu_seconds, "s")
    yield Figure("tensor2tensor: CPU time, tf-migrate --to native", ours.cpu_seconds, "s")
    yield Figure("tensor2tensor: CPU time, ratio", ours.cpu_seconds / theirs.cpu_seconds, at_most=1)


def _seconds(files: dict[str, str], *flags: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        tree.mkdir()
        for name, text in files.items():
            (tree / name).write_text(text)
        cost = cost_of([*MIGRATE, tree, "--to", "native", *flags], variables={"TF_MIGRATE_STATE": scratch})
        if any("compat.v1" in (tree / name).read_text() for name in files):
            raise RuntimeError(f"the benchmark's program did not convert: {list(files)[-1]}")
    return cost.cpu_seconds
