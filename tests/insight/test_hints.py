import pytest

from hflint.insight.hints import hints
from tests.support.cursor import REVIEWS
from tests.support.programs import analyse_in, folder_with

TOKENIZE = 'reviews.map(lambda row: tokenizer(row["text"])'


def found(source, files=None):
    with folder_with(files) as folder:
        _, session = analyse_in(folder, REVIEWS + source, rules=())
        return hints(session.occurrences, str(folder / "main.py"))


@pytest.mark.parametrize(
    ("source", "labels"),
    [
        (f'd = {TOKENIZE}, remove_columns="text")', ["+input_ids +attention_mask -text"]),
        ('d = reviews.rename_column("label", "y").remove_columns("text")', ["+y -label", "-text"]),
        ('d = load_dataset("imdb").map(lambda row: {"n": 1})', ["+n"]),
        ('d = load_dataset("a/b").map(lambda row: {"n": 1})', ["+n"]),
        ('for _ in range(3):\n    d = reviews.remove_columns("text")', ["-text"]),
        ('d = reviews.map(lambda row: {"a\\nb": 1})', [r"+'a\nb'"]),
        ("d = reviews.shuffle().filter(f).map(lambda row: {'text': ''})", []),
        ("d = reviews.map(unknown)", []),
        ('def f(c):\n    return reviews.remove_columns(c)\nf("text")\nf("label")', []),
    ],
)
def test_labels(source, labels):
    assert [hint.label for hint in found(source)] == labels


def test_a_trainer_tells_how_rows_differ_from_what_the_model_gets():
    source = (
        "tokenizer.pad_token = tokenizer.eos_token\n"
        f"rows = {TOKENIZE})\n"
        "trainer = Trainer(model, TrainingArguments(), DataCollatorWithPadding(tokenizer), rows)\n"
        "trainer.train()\n"
    )
    hint = found(source)[-1]
    assert (hint.span.end.line, hint.label) == (10, "+labels -text -label")


def test_a_long_hint_is_shortened():
    (hint,) = found(f"d = reviews.map(lambda row: {dict.fromkeys('abcdef', 1)})")
    assert (hint.label, hint.whole) == ("+a +b +c +3 more", "+a +b +c +d +e +f")


def test_a_change_in_another_file_gets_no_hint_here():
    files = {"helper.py": "def slim(rows):\n    return rows.remove_columns('text')\n"}
    assert found("from helper import slim\nd = slim(reviews)", files) == []
