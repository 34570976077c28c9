"""Adds and drops arguments, elements, parameters and imported names, in the list's own layout."""

import ast
from typing import TYPE_CHECKING

from hflint.edits.draft import Draft, Order, Unsafe

if TYPE_CHECKING:
    from hflint.edits.layout import Item


class ListEdit:
    """All the changes to one list, written together so that its commas come out right."""

    def __init__(self, draft: Draft, owner: ast.AST) -> None:
        from hflint.edits.layout import layout_of

        self._draft = draft
        self._owner = owner
        self._layout = layout_of(draft, owner)
        self._items = self._layout.items
        self._removed: set[int] = set()
        self._added: dict[int, list[str]] = {}

    def texts(self) -> list[str]:
        return [self._draft.text[item.start : item.end] for item in self._items]

    def index_of(self, node: ast.AST) -> int:
        # By overlap, because a sole generator takes in the brackets of its call.
        start, end = self._draft.extent(node)
        for index, item in enumerate(self._items):
            if start < item.end and item.start < end:
                return index
        raise Unsafe("the node is no item of the list")

    def remove(self, node: ast.AST) -> None:
        self._removed.add(self.index_of(node))

    def add(self, code: str, before: int | None = None) -> None:
        codes = self._added.setdefault(len(self._items) if before is None else before, [])
        if code not in codes:
            codes.append(code)

    def size(self) -> int:
        """How many items the list will have."""
        return len(self._items) - len(self._removed) + sum(map(len, self._added.values()))

    def write(self) -> None:
        if not self.size() and (isinstance(self._owner, ast.Set) or not self._layout.is_bracketed):
            raise Unsafe("this list cannot be empty")
        if not self._items:
            added = ", ".join(self._added.get(0, ())) + "," * self._is_single_tuple()
            self._draft.insert(self._layout.opening, added, Order.AFTER_ITEM)
            return
        last = len(self._items) - 1
        if last in self._removed and last + 1 in self._added:
            self._added.setdefault(last, []).extend(self._added.pop(last + 1))
        kept = [i for i in range(last + 1) if i not in self._removed or i in self._added]
        if self._layout.is_bare_generator and self._added and not self._removed:
            self._draft.insert(self._items[0].start, "(", Order.OPEN_WRAP, -len(self._draft.text))
            self._draft.insert(self._items[0].end, ")", Order.AFTER_ITEM)
        for index, codes in self._added.items():
            self._write_addition(index, codes)
        if not kept:
            self._clear()
            return
        for index in self._removed - set(kept):
            self._delete(index, is_trailing=index > kept[-1])
        self._settle_last_comma(self._items[kept[-1]])

    def _write_addition(self, index: int, codes: list[str]) -> None:
        """Before the item at `index`, or in its place if it is removed, or after the last."""
        draft = self._draft
        item = self._items[min(index, len(self._items) - 1)]
        separator = ", "
        if self._is_one_per_line(item):
            separator = ",\n" + draft.before(item.start)
        added = separator.join(codes)
        if index in self._removed:
            draft.replace(item.start, item.end, added)
        elif index < len(self._items):
            draft.insert(item.start, added + separator, Order.BEFORE_ITEM)
        elif separator != ", " and self._ends_line(item):
            # After the line's comment, which belongs to the old item.
            if item.comma is None:
                draft.insert(item.end, ",", Order.AFTER_ITEM)
            lines = separator[1:] + added + "," * (item.comma is not None)
            draft.insert(draft.line_end(_end(item)), lines, Order.AFTER_ITEM)
        else:
            draft.insert(item.end, separator + added, Order.AFTER_ITEM)

    def _delete(self, index: int, *, is_trailing: bool) -> None:
        """With its comma, and never with a comment. It `is_trailing` if no later item stays."""
        draft, item = self._draft, self._items[index]
        if item.comma is not None and self._has_comment(item.end, item.comma):
            draft.replace(item.start, item.end)
            draft.replace(item.comma, item.comma + 1)
            return
        if self._starts_line(item) and self._ends_line(item):
            draft.delete_lines(item.start, _end(item))
            return
        if not is_trailing:
            following = self._items[index + 1].start
            is_first = draft.before(item.start).rstrip().endswith(("(", "[", "{"))
            if not self._ends_line(item) or (
                is_first and not self._has_comment(item.end, following)
            ):
                draft.replace(item.start, following)
                return
        start = item.start
        if index and not self._has_comment(self._items[index - 1].end, start):
            start = _end(self._items[index - 1])
        draft.replace(start, _end(item))

    def _clear(self) -> None:
        closing = _end(self._items[-1])
        rest = self._draft.text[closing:]
        closing += len(rest) - len(rest.lstrip())
        gaps = zip(
            [self._layout.opening, *(item.end for item in self._items)],
            [*(item.start for item in self._items), closing + 1],
            strict=True,
        )
        if not any(self._has_comment(*gap) for gap in gaps):
            self._draft.replace(self._layout.opening, closing)
            return
        for index in range(len(self._items)):
            self._delete(index, is_trailing=True)

    def _settle_last_comma(self, last: "Item") -> None:
        """The list ends in a comma if it did before, or if a tuple of one needs it."""
        wanted = self._items[-1].comma is not None or self._is_single_tuple()
        if last.comma is None and wanted:
            self._draft.insert(last.end, ",", Order.AFTER_ITEM)
        elif last.comma is not None and not wanted:
            self._draft.replace(last.comma, last.comma + 1)

    def _is_single_tuple(self) -> bool:
        return isinstance(self._owner, ast.Tuple) and self.size() == 1

    def _is_one_per_line(self, item: "Item") -> bool:
        if not self._layout.is_bracketed or not self._starts_line(item):
            return False
        return item is self._items[-1] or self._ends_line(item)

    def _starts_line(self, item: "Item") -> bool:
        return self._layout.is_bracketed and not self._draft.before(item.start).strip()

    def _ends_line(self, item: "Item") -> bool:
        return self._draft.after(_end(item)).lstrip()[:1] in ("", "#")

    def _has_comment(self, start: int, end: int) -> bool:
        """Whether the gap between two items holds a comment."""
        return "#" in self._draft.text[start:end]


def _end(item: "Item") -> int:
    return item.end if item.comma is None else item.comma + 1
