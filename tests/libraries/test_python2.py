import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrate.source.python2 import is_python, modernize
from migrate.source.syntax import PARSE_ERRORS
from tests.contrib.rewriting import rewritten, severities

SYNTAX = [
    ('print "a", b', 'print("a", b)'),
    ("print a,  # why", 'print(a, end=" ")  # why'),
    ("print >>out", "print(file=out)"),
    ("print (a), b", "print((a), b)"),
    ('print("kept", end="")', 'print("kept", end="")'),
    ("if a: print b; print", "if a: print(b); print()"),
    ("print \\\n    a", "print(\\\n    a)"),
    ('print """a\n# b"""', 'print("""a\n# b""")'),
    ("print lambda a, b: a, c", "print(lambda a, b: a, c)"),
    ("x = 'print a'", "x = 'print a'"),
    ("try: pass\nexcept (A, B), e: pass", "try: pass\nexcept (A, B) as e: pass"),
    ("raise E, (a, b)", "raise E(a, b)"),
    ("raise E, 'a' % b, tb", "raise E('a' % b).with_traceback(tb)"),
    ("exec a in b, c", "exec(a, b, c)"),
    ("x = `a` <> 0755 + 0xFFL + 00 + 010.5", "x = repr(a) != 0o755 + 0xFF + 00 + 010.5"),
    ("f(lambda (a, (b, c)), d: g(a, c=c.a), a)", "f(lambda a_b_c, d: g(a_b_c[0], c=a_b_c[1][1].a), a)"),
    ("def f((a, b)): return a", "def f(a_b): (a, b) = a_b; return a"),
    ("if a:\n        b\n\tc", "if a:\n        b\n        c"),
    ("x.cuda(async=f(1, 2), y=1)", 'x.cuda(**{"async": f(1, 2)}, y=1)'),
    ("def f(async=0): f(async=async)", "def f(async_=0): f(async_=async_)"),
]


def migrated(code):
    return rewritten(
        code, "python2-names", "python2-division", "python2-lists", "python2-files", "python2-strings", "saved-objects"
    )


@pytest.mark.parametrize(("before", "after"), SYNTAX)
def test_syntax(before, after):
    assert modernize(before) == after


def test_print_stays_a_function_after_the_future_import_unless_it_cannot_be():
    future = "from __future__ import print_function\n"
    assert modernize(future + "print(a),\nprint 'b'") == future + "print(a),\nprint('b')"


@pytest.mark.parametrize("code", ["print 'a", "def f((a, b)):\n    if a: pass", "$ pip install", "lambda (: 1"])
def test_what_cannot_be_converted_is_refused(code):
    assert not is_python(code)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([before for before, _ in SYNTAX if "async" not in before]), min_size=1))
def test_lines_keep_their_numbers(statements):
    code = "\n".join(statements)
    converted = modernize(code)
    assert converted.count("\n") == code.count("\n")
    assert modernize(converted) == converted


WORDS = [
    *"()[],:;`=\n\t ",
    "\\\n",
    ">>",
    "'",
    "a",
    "print ",
    "exec ",
    "raise ",
    "except ",
    "lambda ",
    "def ",
    " in ",
    "async",
]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(WORDS)).map("".join))
def test_any_text_is_converted_or_refused(code):
    try:
        converted = modernize(code)
    except PARSE_ERRORS:
        return
    assert isinstance(ast.parse(converted), ast.Module)


@pytest.mark.parametrize(
    "code",
    [
        "7 / 2",
        "len(a) / int(b)",
        "a.shape[0] / 2",
        "(mnist.train.num_examples) / (2 * 3)",
        "n = 9\nn = n / 2",
        "for i, row in enumerate(rows): i / 2",
        "w, h = 4, 6\nmax(w, h) / 2",
        "flags.DEFINE_integer('size', 4, '')\nlen(a) / FLAGS.size",
        "parser.add_argument('--batch-size', type=int)\nlen(a) / args.batch_size",
    ],
)
def test_division_of_integers_rounds_down(code):
    result = migrated(f"print 1\n{code}")
    assert result.code == f"print(1)\n{code.replace('/', '//')}"
    assert severities(result) == [(code.count("\n") + 2, "note")]


@pytest.mark.parametrize(
    "code",
    [
        "a / 2",
        "def f(n=4): return n / 2",
        "n = 1\nif a: n = 0.5\nn / 2",
        "n = 1\nn += a\nn / 2",
        "n = 1\ndef f():\n    global n\n    n = 0.5\nn / 2",
        "sizes = [1]\nsizes.append(0.5)\nsizes[0] / 2",
        "2 ** -1 / 2",
    ],
)
def test_other_division_is_decided_when_it_runs(code):
    result = migrated(f"print 1\n{code}")
    assert "/" not in result.code
    assert (result.code.count("tf1_python2.divide("), result.findings) == (1, [])


@pytest.mark.parametrize(
    "code",
    [
        "print 1\nf'{7 / 2}'",
        "print 1\ndef f(a: int): return 7 / 2",
        "def never_called(): return raw_input()\na / 2",
        "print 1\nf()[0] /= a",
    ],
)
def test_doubtful_division_is_a_warning(code):
    result = migrated(code)
    assert (result.code.splitlines()[1], severities(result)) == (code.splitlines()[1], [(2, "warning")])


@pytest.mark.parametrize(
    "code",
    [
        "x = 7 / 2",
        "from __future__ import division\nraw_input = input\nx = 7 / 2",
        "try:\n    import cPickle as pickle\nexcept ImportError:\n    import pickle\nx = 7 / 2",
        "if six.PY2:\n    text = unicode\nx = 7 / 2",
        "try:\n    xrange\nexcept NameError:\n    xrange = range\nx = 7 / 2",
    ],
)
def test_code_that_already_runs_on_python3_is_left_alone(code):
    result = migrated(code)
    assert (result.code, result.findings) == (code, [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("xrange(7 / 2)", "range(7 // 2)"),
        ("a.has_key(7 / 2)", "(7 // 2) in a"),
        ("from __future__ import division\nxrange(7 / 2)", "from __future__ import division\nrange(7 / 2)"),
        ("print a / 2.0, float(a) / b", "print(a / 2.0, float(a) / b)"),
        ("f(async=7 / 2)", 'f(**{"async": 7 / 2})'),
        (
            "print 1\nx = [a for a in zip(b, c)], dict(zip(b, c))",
            "print(1)\nx = [a for a in zip(b, c)], dict(zip(b, c))",
        ),
        ("import numpy\nprint numpy.sum(map(f, a))", "import numpy\nprint(numpy.sum(list(map(f, a))))"),
    ],
)
def test_rewrites(before, after):
    result = migrated(before)
    assert result.code == after
    assert {finding.severity for finding in result.findings} <= {"note"}


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        ("input()", "warning"),
        ("sorted(a, cmp=f)", "blocker"),
        ("class A:\n  def __cmp__(self, b): pass", "warning"),
        ("class A:\n  @logged\n  def __nonzero__(self): pass", "warning"),
    ],
)
def test_changes_without_a_fix_are_findings(code, severity):
    assert [found for _, found in severities(migrated(f"print 1\n{code}"))] == [severity]


def test_what_is_hashed_is_encoded():
    result = migrated("import hashlib\nimport tensorflow as tf\nprint hashlib.md5(name).hexdigest()\n")
    assert result.code.endswith("print(hashlib.md5(tf1_python2.as_bytes(name)).hexdigest())\n")


@pytest.mark.parametrize(
    ("value", "count"), [("sess.run(names)[0]", 1), ("feature.bytes_list.value[0]", 1), ("line.split()[0]", 0)]
)
def test_comparing_tensorflow_s_string_with_text_is_a_warning(value, count):
    result = migrated(f"import tensorflow as tf\nname = {value}\nprint name == 'cat'\n")
    assert [it.rule for it in result.findings].count("python2-strings") == count
