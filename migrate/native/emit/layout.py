"""Blank lines between statements, and line breaks within one."""

import io
import re
import tokenize
from contextlib import suppress

from migrate.native.ir import nodes as ir
from migrate.native.ir.printer import ATOM, Printer, precedence
from migrate.native.ir.walking import children, is_blank, is_cell_break, is_remark, walk

_BRACKETS = {"list": "[]", "set": "{}", "tuple": "()"}


def spaced(block: ir.Block, is_top: bool) -> list[ir.Statement]:
    """Puts blank lines around new definitions, and drops those that only a deleted statement kept apart."""
    found: list[ir.Statement] = []
    owed = 0
    for statement in block.statements:
        is_new = isinstance(statement, ir.Function | ir.Class) and statement.origin is None
        if is_new or (isinstance(statement, ir.Function | ir.Class) and found and _is_apart(found[-1], statement)):
            _make_room(found, 1 + is_top)
        elif is_blank(statement):
            if owed <= 0 and _is_spare(statement, found, block):
                continue
            owed -= 1
        elif not is_cell_break(statement):
            found += [ir.Comment()] * owed
        else:
            while found and _is_apart(found[-1], statement):
                found.pop()
        found.append(statement)
        owed = 1 + is_top if is_new else owed * is_blank(statement)
    while (
        found and is_blank(found[-1]) and (not is_top or (found[1:] and is_blank(found[-2]) and _is_apart(*found[-2:])))
    ):
        found.pop(-1 - is_top)
    return found


def _is_apart(before: ir.Statement, after: ir.Statement) -> bool:
    """Whether a blank line has come to stand before something that it did not in the source."""
    is_next = (
        before.origin and after.origin and 0 < after.origin.start - before.origin.end <= len(after.origin.indent) + 1
    )
    return is_blank(before) and not is_next


def _is_spare(blank: ir.Statement, found: list[ir.Statement], block: ir.Block) -> bool:
    if not found:
        return not (blank.origin and block.origin and blank.origin.start <= block.origin.start + 1)
    if is_cell_break(found[-1]):
        return bool(blank.origin and found[-1].origin and blank.origin.line > found[-1].origin.line + 1)
    is_after_definition = len(found) > 1 and isinstance(found[-2], ir.Function | ir.Class) and found[-2].origin
    return _is_apart(found[-1], blank) and not is_after_definition


def _make_room(found: list[ir.Statement], wanted: int) -> None:
    """Above the comments that lead to the definition."""
    at = len(found)
    while at and is_remark(found[at - 1]) and not getattr(found[at - 1], "trails", False):
        at -= 1
    blanks = next((count for count in range(at) if not is_blank(found[at - 1 - count])), at)
    if at > blanks and not is_cell_break(found[at - blanks - 1]):
        found[at:at] = [ir.Comment()] * (wanted - blanks)


def widest(text: str) -> int:
    return max(map(len, text.split("\n")))


def is_ragged(code: str) -> bool:
    """Whether a line within brackets fails to start under the first item, where that follows its bracket."""
    columns: list[int | None] = []
    before = None
    with suppress(tokenize.TokenError, IndentationError):
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if before and before.type == tokenize.OP and before.string in "([{":
                columns.append(None if token.type in (tokenize.NL, tokenize.COMMENT) else token.start[1])
            if token.type == tokenize.OP and token.string in ")]}":
                del columns[-1:]
            elif before and before.type == tokenize.NL and columns[-1:] not in ([], [None], [token.start[1]]):
                return True
            before = token
    return False


def can_fold(node: ir.Node, code: str) -> bool:
    """Joining lines would lose a comment, change a long string, or take the comma from a tuple of one."""
    if re.search(r"""['"]\s*\n\s*[a-z]?['"]""", code):  # The author has split a text where it is best split.
        return False
    is_single = any(isinstance(it, ir.Sequence) and it.kind == "tuple" and len(it.items) == 1 for it in walk(node))
    return not re.search("#|\"\"\"|'''|\\\\\n", code) and not (is_single and re.search(r",\s*\n\s*\)", code))


def fold(node: ir.Node, column: int, indent: str, printer: Printer, width: int) -> str:
    """The node's text from `column` on, with the contents of its last brackets on lines of their own if need be."""
    text = printer.operand(node, indent)
    flat = re.sub(r"\s*\n\s*", " ", re.sub(r",?\s*\n\s*(?=[)\]}])|(?<=[(\[{])\s*\n\s*", "", text))
    if column + len(flat) < width:
        return flat
    if isinstance(node, ir.Argument | ir.Entry) and flat.endswith(
        last := fold(node.value, 0, indent, printer, len(flat) + 1)
    ):
        return (head := flat.removesuffix(last)) + fold(node.value, column + len(head), indent, printer, width)
    member = node.callee if isinstance(node, ir.Call) and not node.arguments else node
    if isinstance(member, ir.Attribute) and precedence(member.value) == ATOM:
        ending = f".{member.name}" + "()" * (member is not node)
        return fold(member.value, column, indent, printer, width - len(ending)) + ending
    inner = indent + printer.unit
    if isinstance(node, ir.Call) and node.arguments and not isinstance(node.arguments[0].value, ir.Comprehension):
        head, brackets, items = fold(node.callee, column, indent, printer, width), "()", list[ir.Node](node.arguments)
        head = head if precedence(node.callee) == ATOM else printer.operand(node.callee, indent, ATOM)
    elif isinstance(node, ir.Dictionary | ir.Sequence) and children(node):
        head, brackets, items = "", _BRACKETS.get(getattr(node, "kind", ""), "{}"), children(node)
    elif isinstance(node, ir.Operation) and node.operator in "+-*/" and len(inner + flat) < width:
        return f"(\n{inner}{flat}\n{indent})" if column > len(inner) else flat
    else:
        return text
    texts = [fold(it, len(inner), inner, printer, width) for it in items]
    is_short = (
        len(inner + ", ".join(texts)) <= width
        and not any("\n" in it for it in texts)
        and (len(texts) > 1 or isinstance(node, ir.Call))
    )
    body = f"\n{inner}{', '.join(texts)}" if is_short else "".join(f"\n{inner}{it}," for it in texts)
    return f"{head}{brackets[0]}{body}\n{indent}{brackets[1]}"
