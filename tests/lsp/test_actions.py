import pytest

from tests.support.scripts import CALL, ENCODE, LISTS, RULE, SETUP, TENSORS

pytestmark = pytest.mark.asyncio(loop_scope="session")

FIX_ALL = "source.fixAll.hflint"
FIX_NOTEBOOK = "notebook.source.fixAll.hflint"
NO_LABELS = TENSORS + "outputs.loss.backward()\n"


def preferred(actions):
    (action,) = [action for action in actions if action.is_preferred]
    return action


@pytest.mark.parametrize("at", ['tokenizer("A fine day")', "model(**inputs)"])
async def test_a_fix_is_offered_at_the_cause_and_where_it_fails(editor, tmp_path, at):
    uri = editor.open(tmp_path / "a.py", LISTS)
    found = await editor.diagnostics(uri, [RULE])
    actions = await editor.actions(uri, at)
    assert actions[0] is preferred(actions)
    assert list(actions[0].diagnostics) == found
    editor.apply(actions[0])
    assert editor.texts[uri] == TENSORS
    await editor.diagnostics(uri, [])


async def test_edits_are_versioned_for_a_client_that_can_take_that(neovim, minimal, tmp_path):
    uri = neovim.open(tmp_path / "a.py", TENSORS)
    neovim.replace(uri, TENSORS, LISTS)
    (change,) = preferred(await neovim.actions(uri, "inputs")).edit.document_changes
    assert change.text_document.version == 2
    plain = preferred(await minimal.actions(minimal.open(uri, LISTS), "inputs")).edit
    assert (list(plain.changes), plain.document_changes) == ([uri], None)


async def test_other_lines_have_no_actions(neovim, tmp_path):
    assert not await neovim.actions(neovim.open(tmp_path / "a.py", LISTS), "from transformers")


@pytest.mark.parametrize("scope", ["for this statement", "in this cell", "in this notebook"])
async def test_a_finding_in_a_notebook_can_be_suppressed(vscode, tmp_path, scope):
    _, cell = vscode.open_notebook(tmp_path / "a.ipynb", SETUP, ENCODE + CALL)
    (found,) = await vscode.diagnostics(cell, [RULE])
    actions = await vscode.actions(cell, vscode.text_at(cell, found.range))
    (action,) = [action for action in actions if action.title == f"Ignore {RULE} {scope}"]
    vscode.apply(action)
    await vscode.diagnostics(cell, [])


async def test_a_script_has_no_cell_to_suppress_in(neovim, tmp_path):
    uri = neovim.open(tmp_path / "a.py", LISTS)
    actions = (await neovim.actions(uri, ENCODE + CALL))[-2:]
    assert [action.title for action in actions] == [
        f"Ignore {RULE} for this statement",
        f"Ignore {RULE} in this file",
    ]
    neovim.apply(actions[0])
    await neovim.diagnostics(uri, [])


@pytest.mark.parametrize("only", [FIX_ALL, "source.fixAll", "source"])
async def test_fix_all_replaces_only_the_lines_it_mends(neovim, tmp_path, only):
    uri = neovim.open(tmp_path / "a.py", (LISTS + ENCODE + CALL).replace("\n", "\r\n"))
    (action,) = await neovim.actions(uri, "from", only=[only])
    assert action.kind == FIX_ALL
    assert [edit.range.start.line for edit in action.edit.document_changes[0].edits] == [4, 6]
    neovim.apply(action)
    assert neovim.texts[uri] == (TENSORS + TENSORS.removeprefix(SETUP)).replace("\n", "\r\n")
    await neovim.diagnostics(uri, [])


async def test_fix_all_leaves_a_finding_with_no_safe_fix(neovim, tmp_path):
    uri = neovim.open(tmp_path / "a.py", NO_LABELS)
    await neovim.diagnostics(uri, ["missing-labels"])
    assert not await neovim.actions(uri, "from", only=[FIX_ALL])


async def test_fix_all_for_a_cell_and_for_the_notebook(vscode, tmp_path):
    sources = ("## Moods", SETUP, ENCODE + CALL, ENCODE, CALL)
    heading, *cells = vscode.open_notebook(tmp_path / "a.ipynb", *sources)
    assert not await vscode.actions(cells[0], "from", only=[FIX_ALL])
    (own,) = await vscode.actions(cells[1], "mood", only=[FIX_ALL])
    assert [change.text_document.uri for change in own.edit.document_changes] == [cells[1]]
    (whole,) = await vscode.actions(heading, "##", only=["notebook.source.fixAll"])
    assert whole.kind == FIX_NOTEBOOK
    vscode.apply(whole)
    assert "".join(vscode.texts[cell] for cell in cells) == TENSORS + TENSORS.removeprefix(SETUP)


async def test_a_fix_edits_another_cell(vscode, tmp_path):
    cells = vscode.open_notebook(tmp_path / "a.ipynb", SETUP + ENCODE, CALL)
    vscode.apply(preferred(await vscode.actions(cells[1], "model")))
    assert "".join(vscode.texts[cell] for cell in cells) == TENSORS
