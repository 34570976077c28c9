"""Each feature in a script and in a notebook. What they say is tested in tests/insight."""

import pytest
from lsprotocol import types

from tests.support.cursor import REVIEWS

pytestmark = pytest.mark.asyncio(loop_scope="session")

SLIM = 'mood = "😀"; slim = reviews.remove_columns("text")\n'
EVERYTHING = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}


@pytest.fixture(params=["utf-8 script", "utf-16 notebook"])
def opened(request, neovim, vscode, tmp_path):
    """The editor, the address of the last lines, and the place of the dataset before them."""
    if "script" in request.param:
        return neovim, neovim.open(tmp_path / "a.py", REVIEWS + SLIM), "line 8"
    cells = vscode.open_notebook(tmp_path / "a.ipynb", "## Reviews", REVIEWS, SLIM)
    return vscode, cells[-1], "cell 2, line 8"


async def hints_in(editor, uri, span=EVERYTHING):
    return await editor.request("textDocument/inlayHint", textDocument={"uri": uri}, range=span)


async def test_hover(opened):
    editor, uri, place = opened
    hover = await editor.ask("textDocument/hover", uri, after="; sl")
    assert editor.text_at(uri, hover.range) == "slim"
    assert hover.contents.kind == types.MarkupKind.Markdown
    assert f"| `label` | `int` | {place} " in hover.contents.value
    assert await editor.ask("textDocument/hover", uri, after="moo") is None


async def test_inlay_hints(opened, tmp_path):
    editor, uri, _ = opened
    (hint,) = await hints_in(editor, uri)
    assert (hint.label, hint.position) == ("-text", editor.range_of(uri, '("text")').end)
    assert not await hints_in(editor, uri, {**EVERYTHING, "end": EVERYTHING["start"]})


async def test_a_setting_turns_hints_off(opened, tmp_path):
    editor, uri, _ = opened
    await editor.diagnostics(uri, [])
    before = len(editor.hint_refreshes)
    editor.configure(tmp_path, inlayHints=False)
    await editor.until(lambda: len(editor.hint_refreshes) > before)
    assert not await hints_in(editor, uri)


async def test_completion_on_a_line_that_does_not_parse(opened):
    editor, uri, _ = opened
    assert '"' in editor.capabilities.completion_provider.trigger_characters
    editor.replace(uri, '("text")', '(["te')
    items = await editor.ask("textDocument/completion", uri, after='(["te')
    assert [(item.label, item.detail) for item in items] == [
        ("text", "column: str"),
        ("label", "column: int"),
    ]
    assert editor.text_at(uri, items[0].text_edit.range) == "te"


async def test_a_cell_has_only_its_own_hints(vscode, tmp_path):
    cells = vscode.open_notebook(tmp_path / "a.ipynb", "## Reviews", REVIEWS, SLIM)
    assert [len(await hints_in(vscode, uri) or ()) for uri in cells] == [0, 0, 1]
