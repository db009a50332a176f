"""Whether a text is Python."""

import ast
import re
import warnings
from collections.abc import Iterator

PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
STRING_OR_COMMENT = r"""\#[^\n]*
    | \"\"\"[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*\"\"\" | '''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''
    | "[^"\\\n]*(?:\\.[^"\\\n]*)*" | '[^'\\\n]*(?:\\.[^'\\\n]*)*'"""
"""A pattern for `re.VERBOSE | re.DOTALL`."""
_SECTION, _METHOD = (
    re.compile(rf"""(?: [^"'\#\n]+ | \n(?!{start}) | {STRING_OR_COMMENT} | ["'] )* \n?""", re.VERBOSE | re.DOTALL)
    for start in ("def[ ]|class[ ]", r"[ ]+def[ ]\w+\(self\b")
)
NEXT_DEFINITION = "class _: pass\n"
"""A section may end in the decorators of the next one, so it parses only with a definition after it."""


def parse(code: str) -> ast.Module:
    """`ast.parse`, without its warnings about the user's escape sequences. A byte that was not text reads as `?`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(code.encode(errors="replace").decode())


def parses(code: str) -> bool:
    try:
        parse(code)
    except PARSE_ERRORS:
        return False
    return True


def sections(code: str) -> Iterator[str]:
    """The text, cut before each top-level `def` and `class`. This is many times quicker than parsing it."""
    return (match[0] for match in _SECTION.finditer(code) if match[0])


def still_parses(old: str, new: str) -> bool:
    """`parses(new)`, given that `old` was Python. Sections and methods that are unchanged are not parsed again."""
    before, after = set(_closed_sections(old)), set(_closed_sections(new))
    methods = {method for section in before - after if section[:5] == "class" for method in _METHOD.findall(section)}
    return all(parses(_without(methods, section)) or parses(section) for section in after - before)


def _without(methods: set[str], section: str) -> str:
    """The last method stays, since decorators may end the one before it."""
    pieces = list(filter(None, _METHOD.findall(section))) if section[:5] == "class" else [section]
    return "".join(it for at, it in enumerate(pieces) if it not in methods or at in (0, len(pieces) - 1))


def _closed_sections(code: str) -> list[str]:
    parts = list(sections(code))
    return [part + NEXT_DEFINITION for part in parts[:-1]] + parts[-1:]
