import codecs
import json

import pytest

from hflint.source.document import Document
from hflint.source.stored import SourceError, decode


def replaced(stored, old, new):
    cells = (cell._replace(text=cell.text.replace(old, new)) for cell in stored.document.cells)
    return stored.encode(Document(stored.document.path, tuple(cells)))


def notebook(source, language="python"):
    output = {"source": ["old"], "text": 'é "source": ["old"]', "number": 1.50}
    cells = [
        {"cell_type": "markdown", "source": ["old"]},
        {"outputs": [output], "cell_type": "code", "source": source, "metadata": {}},
    ]
    return {"metadata": {"kernelspec": {"language": language}}, "nbformat": 4, "cells": cells}


@pytest.mark.parametrize(
    "data",
    [
        "old = 'é'\r\n".encode(),
        "old = 'é'".encode("utf-8-sig"),
        "#!/bin/python\r# -*- coding: latin-1 -*-\rold = 'é'".encode("latin-1"),
    ],
)
def test_a_script_keeps_its_encoding(data):
    stored = decode("a.py", data)
    assert "old = 'é'" in stored.document.cells[0].text
    assert "\ufeff" not in stored.document.cells[0].text
    assert replaced(stored, "old", "new") == data.replace(b"old", b"new")


def test_text_that_the_encoding_lacks_is_refused():
    with pytest.raises(SourceError, match="cannot be written as ascii"):
        replaced(decode("a.py", b"# coding: ascii\nold"), "old", "é")


@pytest.mark.parametrize(
    "layout",
    [{"indent": 1, "ensure_ascii": False}, {"indent": "\t"}, {"separators": (",", ":")}, {}],
)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["a = 'é\u2028'\n", "old('é')"], ["a = 'é\u2028'\n", "b\n", "new('é')"]),
        (["old"], ["b\n", "new"]),
        ("a = '😀'\nold", "a = '😀'\nb\nnew"),
    ],
)
def test_a_notebook_changes_only_in_the_source_of_the_cell(layout, old, new):
    def dumped(source):
        return (
            codecs.BOM_UTF8 + json.dumps(notebook(source), **layout).replace("\n", "\r\n").encode()
        )

    stored = decode("a.ipynb", dumped(old))
    assert stored.document.cells == ((2, "".join(old)),)
    assert replaced(stored, "old", "b\nnew") == dumped(new)


def test_a_notebook_keeps_its_way_of_escaping():
    data = json.dumps(notebook(["x = old < a / b"])).replace("<", "\\u003c").replace("/", "\\/")
    edited = replaced(decode("a.ipynb", data.encode()), "= old", "= new")
    assert edited.decode() == data.replace("= old", "= new")


def test_a_notebook_in_another_language_has_no_cells():
    assert decode("a.ipynb", json.dumps(notebook(["x <- 1"], "R")).encode()).document.cells == ()


@pytest.mark.parametrize(
    ("path", "data", "message"),
    [
        ("a.py", b"a = 1\nb = '\xe9'", "line 2 is not valid utf-8"),
        ("a.py", b"# coding: nonsense", "unknown encoding"),
        ("a.py", b"# coding: hex", "unknown encoding"),
        ("a.py", "a = 1".encode("utf-16"), "UTF-16"),
        ("a.py", b"a\0", "null bytes"),
        ("a.ipynb", b"", "not valid JSON"),
        ("a.ipynb", b"\xff", "not valid UTF-8"),
        ("a.ipynb", b"[" * 100_000, "nested too deeply"),
        ("a.ipynb", b"[]", "not a notebook"),
        ("a.ipynb", b"{}", "not a notebook"),
        ("a.ipynb", b'{"nbformat": 3}', "nbformat 3"),
        ("a.ipynb", b'{"cells": [1]}', "cell 1"),
        ("a.ipynb", b'{"cells": [{"cell_type": "code", "source": [1]}]}', "cell 1"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_gets_a_clear_message(path, data, message):
    with pytest.raises(SourceError, match=message):
        decode(path, data)
