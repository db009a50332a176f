"""The parsers of this package, on input that nobody would think of."""

import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from migrate.source.documents import load_document
from migrate.source.encoding import SourceError, TextFile
from migrate.source.lines import LineMatcher
from migrate.source.syntax import parses, still_parses
from tests.source.samples import notebook, sources_of
from tests.source.strategies import examples


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.characters(codec="utf-8"), max_size=25).map("".join)


CELLS = made_of(*"\n\n\n\\'\"()[]#;?!% \t\r\x0c", "'''", "%%time", "%time ", "!ls", "x = ", "f(x)", "if x:\n  ", " or ")
PAGES = made_of(
    *"\n\n\n\t\r", "```", "~~~", "python\n", "> ", "- ", "    ", ">>> ", "... ", "::\n\n", "tf.f()", ".. code:: "
)
NAMES = st.sampled_from(["a.py", "a.ipynb", "a.md", "a.rst"]).map(Path)
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["code", "x\n", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["cells", "worksheets", "cell_type", "source", "input", "metadata"]), inner)
    ),
)


@examples(200)
@given(NAMES, st.binary() | PAGES.map(str.encode) | JSON.map(lambda value: json.dumps(value).encode()))
def test_any_bytes_are_refused_or_come_back_the_same(path, data):
    with suppress(SourceError):
        document = load_document(path, data)
        assert document.render(document.code) == data
        assert document.locate(document.code.count("\n") + 1)[0] >= 1


@examples(200)
@given(st.lists(CELLS, min_size=1, max_size=3), st.booleans())
def test_cells_parse_and_keep_every_character_around_an_edit(cells, as_lines):
    cells = [f"old_name\n{cell}" for cell in cells]
    document = load_document(Path("a.ipynb"), notebook(*cells, as_lines=as_lines))
    assert parses(document.code)
    data = document.render(document.code.replace("old_name", "new_name"))
    assert sources_of(data) == [cell.replace("old_name", "new_name") for cell in cells]


@examples(200)
@given(st.sampled_from(["a.md", "a.rst"]), PAGES)
def test_pages_parse_and_keep_every_character_around_an_edit(name, text):
    with suppress(SourceError):
        document = load_document(Path(name), text.encode())
        assert parses(document.code)
        data = document.render(document.code.replace("tf.f()", "tf.renamed()"))
        assert data.replace(b"tf.renamed()", b"tf.f()") == text.encode()


@examples(200)
@given(st.lists(st.sampled_from(["a", "b", "é", "\n", "\r", "\r\n", "\x0c"])), st.text("abc\n"))
def test_any_new_text_reads_back_as_it_was_given(pieces, new):
    assert TextFile(TextFile("".join(pieces).encode()).render(new)).text == new


@examples(200)
@given(*[st.lists(st.sampled_from(["a", "b", "c", "d", ""]), max_size=30)] * 2)
def test_opcodes_turn_the_old_lines_into_the_new(old, new):
    opcodes = LineMatcher(old, new).get_opcodes()
    assert [line for tag, a, b, c, d in opcodes for line in (old[a:b] if tag == "equal" else new[c:d])] == new


@examples(200)
@given(st.data(), made_of("(", "'''", "\n\ndef ", "\n\n@", "\n", " ", "x", ":", "\n    def m(self):"))
def test_parsing_the_changed_definitions_tells_as_much_as_parsing_all(data, text):
    old = "import a\n\n\n@b\n\ndef f():\n    return (1,\n        2)\n\n\nclass C:\n    x = 'y'\n"
    old += "".join(f"\n    @d\n    def {name}(self):\n        return 1\n" for name in "ghi")
    start = data.draw(st.integers(0, len(old)))
    new = old[:start] + text + old[data.draw(st.integers(start, len(old))) :]
    assert still_parses(old, new) == parses(new)
