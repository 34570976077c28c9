import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from tests.support.scripts import CALL, ENCODE, FLAGGED, LISTS, RULE, SETUP, TENSORS

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_each_client_gets_push_or_pull_and_never_both(neovim, vscode, minimal, tmp_path):
    pulls = [e.capabilities.diagnostic_provider is not None for e in (neovim, vscode, minimal)]
    assert pulls == [True, False, False]
    for editor in (neovim, vscode, minimal):
        await editor.diagnostics(editor.open(tmp_path / "a.py", LISTS), [RULE])
    assert neovim.published == []


async def test_each_client_gets_the_encoding_it_prefers(neovim, vscode, minimal):
    encodings = [editor.capabilities.position_encoding for editor in (neovim, vscode, minimal)]
    assert encodings == ["utf-8", "utf-16", "utf-32"]


async def test_a_finding_has_its_place_and_its_trace(editor, tmp_path):
    uri = editor.open(tmp_path / "a b.py", LISTS)
    (found,) = await editor.diagnostics(uri, [RULE])
    assert (found.source, found.severity) == ("hflint", types.DiagnosticSeverity.Error)
    assert {related.location.uri for related in found.related_information} == {uri}
    spans = [found.range, *(related.location.range for related in found.related_information)]
    assert editor.text_at(uri, found.range) == FLAGGED
    assert {FLAGGED, "model(**inputs)"} <= {editor.text_at(uri, span) for span in spans}


async def test_findings_follow_edits(editor, tmp_path):
    uri = editor.open(tmp_path / "a.py", TENSORS)
    await editor.diagnostics(uri, [])
    editor.replace(uri, ', return_tensors="pt"', "")
    await editor.diagnostics(uri, [RULE])
    editor.replace(uri, 'day")', 'day 😀", return_tensors="pt")')
    await editor.diagnostics(uri, [])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_only_real_line_ends_count(neovim, tmp_path, line_end):
    text = ("# a\x0cb\u2028c\x85d\x0be\x1cf\n" + TENSORS).replace("\n", line_end)
    uri = neovim.open(tmp_path / "a.py", text)
    neovim.replace(uri, ', return_tensors="pt"', "")
    (found,) = await neovim.diagnostics(uri, [RULE])
    assert neovim.text_at(uri, found.range) == FLAGGED


async def test_half_typed_code_costs_only_its_own_line(neovim, tmp_path):
    await neovim.diagnostics(neovim.open(tmp_path / "a.py", SETUP + "x = (1 +\n" + LISTS), [RULE])


@pytest.mark.parametrize(
    "uri",
    [
        "untitled:Untitled-1",
        "file:///c%3A/My%20Work/train.py",
        "file://server/share/train.py",
        "vscode-vfs://example/repo/train.py",
    ],
)
async def test_a_document_need_not_be_a_local_file(vscode, uri):
    (found,) = await vscode.diagnostics(vscode.open(uri, LISTS), [RULE])
    assert {related.location.uri for related in found.related_information} == {uri}


async def test_spellings_of_a_windows_address_are_one_document(neovim):
    neovim.open("file:///c%3A/work/train.py", LISTS)
    await neovim.diagnostics("file:///C:/work/train.py", [RULE])


async def test_closing_clears_what_was_pushed(vscode, tmp_path):
    uri = vscode.open(tmp_path / "a.py", LISTS)
    await vscode.diagnostics(uri, [RULE])
    vscode.close(uri)
    await vscode.until(lambda: not vscode.last_published(uri).diagnostics)


async def test_a_limit_is_shown(neovim, tmp_path):
    uri = neovim.open(tmp_path / "a.py", "import transformers\nx = " + "(" * 500 + "1" + ")" * 500)
    (found,) = await neovim.diagnostics(uri, ["limit-exceeded"])
    assert neovim.text_at(uri, found.range)


async def test_a_code_links_to_a_page_only_if_the_client_can_show_it(vscode, neovim, tmp_path):
    (linked,) = await vscode.diagnostics(vscode.open(tmp_path / "a.py", LISTS), [RULE])
    (plain,) = await neovim.diagnostics(neovim.open(tmp_path / "a.py", LISTS), [RULE])
    assert linked.code_description.href == f"hflint-rule:/{RULE}.md"
    assert plain.code_description is None


async def test_the_page_of_a_rule(vscode):
    page = await vscode.request("hflint/rulePage", name=RULE)
    assert page.startswith(f"# {RULE}\n")
    assert "```python\n" in page
    with pytest.raises(JsonRpcInvalidParams, match=f"did you mean `{RULE}`"):
        await vscode.request("hflint/rulePage", name=RULE[:-1])


async def test_cells_form_one_program(vscode, tmp_path):
    path = tmp_path / "a.ipynb"
    _, setup, encode, call = vscode.open_notebook(
        path, "## Not `Python`", "%pip install torch\n" + SETUP, ENCODE, CALL
    )

    async def codes_become(expected):
        def codes():
            pushed = [vscode.last_published(uri) for uri in (setup, encode, call)]
            return all(pushed) and [d.code for params in pushed for d in params.diagnostics]

        await vscode.until(lambda: codes() == expected)

    await codes_become([RULE])
    (found,) = await vscode.diagnostics(encode)
    traced = {
        vscode.text_at(related.location.uri, related.location.range)
        for related in found.related_information
    }
    assert "model(**inputs)" in traced

    vscode.replace(setup, "tokenizer =", "other =")
    await codes_become([])
    vscode.replace(setup, "other =", "tokenizer =")
    await codes_become([RULE])
    vscode.splice_cells(path.as_uri(), 2, 2, cells=[call, encode])
    await codes_become([])
    vscode.splice_cells(path.as_uri(), 2, 2, cells=[encode, call])
    await codes_become([RULE])
    vscode.splice_cells(path.as_uri(), 3, 0, sources=["inputs = load()"])
    await codes_become([])
    vscode.splice_cells(path.as_uri(), 3, 1)
    await codes_become([RULE])
    vscode.splice_cells(path.as_uri(), 2, 2)
    await codes_become([])


async def test_closing_a_notebook_clears_its_cells(vscode, tmp_path):
    (cell,) = vscode.open_notebook(tmp_path / "a.ipynb", LISTS)
    await vscode.diagnostics(cell, [RULE])
    vscode.close((tmp_path / "a.ipynb").as_uri())
    await vscode.until(lambda: not vscode.last_published(cell).diagnostics)
