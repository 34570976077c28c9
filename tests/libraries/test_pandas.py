"""Tables on their way to a dataset: pandas, the csv module and scikit-learn's split."""

import pytest

from hflint.flow.scalars import Text
from hflint.flow.trace import assumptions
from hflint.flow.values import Unknown
from hflint.libraries.pandas.state import Series
from tests.support.programs import infer

START = """
import csv
import pandas as pd
from datasets import Dataset
from sklearn.model_selection import train_test_split
df = pd.read_csv("a.csv")
"""
FILES = {"a.csv": "text,stars,mood\nyes please,1,good\nno,2,bad\nmaybe not,3,bad\nfine,3,good\n"}
FILES["long.csv"] = "id,text,label\n" + "".join(f"{n},text {n},{n % 2}\n" for n in range(40))


def value(source):
    return infer(START + source, files=FILES)


def spelled(fields):
    names = [name if entry.certain else f"{name}?" for name, entry in fields.items()]
    return " ".join([*names, *([] if fields.closed else ["..."])])


@pytest.mark.parametrize(
    ("change", "columns"),
    [
        ("", "text stars mood"),
        ("df = df.rename(columns={'stars': 'label'})", "text label mood"),
        ("df.rename({'stars': 'label'}, axis=1, inplace=True)", "text label mood"),
        ("df.rename(columns={'stars': 'label'})", "text stars mood"),
        ("df = df.rename(columns=str.upper)", "..."),
        ("df.drop(['mood'], axis=1, inplace=True)", "text stars"),
        ("del df['mood']\ndf['n'] = 1", "text stars n"),
        ("df.columns = ['a', 'b', 'c']", "a b c"),
        ("df = df[['text']].assign(n=lambda frame: frame.text.str.len())", "text n"),
        ("df = df[['text']][:2]", "text"),
        ("df = df[df.stars > 1][['text']]", "text __index_level_0__?"),
        ("df = df[['text']].sample(frac=1).reset_index(drop=True)", "text"),
        ("df = df[['text']].dropna().reset_index()", "index text"),
        ("df = pd.concat([df[['text']], df[['mood']]], ignore_index=True)", "text mood"),
        ("df = pd.DataFrame([('a', 1)], columns=['text', 'label'])", "text label"),
        ("df = pd.DataFrame([{'text': 'a'}, {'text': 'b'}])", "text"),
        ("df = Dataset.from_dict({'a': [1]}).to_pandas()", "a"),
        ("df.loc[df.stars > 1, 'good'] = 1", "text stars mood good"),
        ("df.describe()\nprint(df.head(), df.mood.value_counts())", "text stars mood"),
        ("df.insert(0, 'n', 1)", "..."),
        ("df.set_index('text', inplace=True)", "..."),
        ("df.columns.values[0] = 'body'", "..."),
        ("df.index.name = 'row'\ndf = df.reset_index()", "..."),
        ("df.index.rename('row', inplace=True)", "..."),
        ("print(df.index.name, df.columns.values[0])", "text stars mood"),
        ("unknown_function(df)", "..."),
    ],
)
def test_columns_of_the_dataset(change, columns):
    assert spelled(value(f"{change}\nDataset.from_pandas(df)").columns) == columns


@pytest.mark.parametrize(
    ("options", "part", "is_added"),
    [("", 0, True), ("", 1, True), ("test_size=2", 1, None), ("shuffle=False", 0, None)],
)
def test_the_index_of_many_shuffled_rows_becomes_a_column(options, part, is_added):
    frame = f"train_test_split(pd.read_csv('long.csv'), {options})[{part}]"
    assert value(f"Dataset.from_pandas({frame})").columns.has("__index_level_0__") is is_added


@pytest.mark.parametrize(
    ("rows", "varies"),
    [
        ("long[long.id == 7]", None),
        ("long.loc[(long['id'] == 7) & (long.label > 0)]", None),
        ("df[df.stars > 2]", None),
        ("long[long.label == 1]", True),
        ("long[long.id > 7]", True),
    ],
)
def test_texts_differ_only_if_a_mask_keeps_several(rows, varies):
    assert value(f"long = pd.read_csv('long.csv')\n{rows}['text']").cell.varies is varies


def test_the_index_can_be_left_out():
    dataset = value("Dataset.from_pandas(df[['text']].sample(2), preserve_index=False)")
    assert spelled(dataset.columns) == "text"


@pytest.mark.parametrize(
    ("change", "kind", "occurs"),
    [
        ("", "int", {1, 2, 3}),
        ("df['stars'] -= 1", "int", {0, 1, 2}),
        ("df.stars = df.stars.apply(lambda n: n - 1)", "int", {0, 1, 2}),
        ("df['stars'] = df.mood.map({'good': 2, 'bad': 1, 'other': 9})", "int", {1, 2}),
        ("df['stars'] = df['stars'].astype(float)", "float", {1, 2, 3}),
        ("df = df[df.stars < 3]", "int", set()),
        ("df['stars'] = -1", "int", {-1}),
    ],
)
def test_values_of_a_column(change, kind, occurs):
    member = value(f"{change}\ndf['stars'].tolist()").member()
    assert (member.kind, member.occurs) == (kind, occurs)


@pytest.mark.parametrize(
    "change",
    [
        "df.loc[df.stars == 3, 'stars'] = 0",
        "df['stars'].replace(3, 0, inplace=True)",
        "df['stars'][df.stars == 3] = 0",
        "df.replace(3, 0, inplace=True)",
        "df['stars'] = df.mood.map({'good': 1})",
    ],
)
def test_values_are_forgotten_when_they_may_change(change):
    assert isinstance(value(f"{change}\ndf['stars']").cell, Unknown)


def test_rows():
    assert isinstance(value("df.iloc[0]['text']"), Text)
    assert isinstance(value("[row['text'] for _, row in df.iterrows()]").member(), Text)
    assert value("df['stars'].nunique()").value == 3
    assert value("len(df.text.head(1))").value == value("len(df.text.sample())").value == 1
    assert value("df.stars.values").shape[0].exact == 4


def test_train_test_split_keeps_the_kind_of_each_argument():
    parts = value("train_test_split(df.text, df.stars.tolist(), test_size=0.25)").items
    assert isinstance(parts[0], Series)
    assert [part.size.exact for part in parts[2:]] == [3, 1]
    assert parts[2].member().occurs == {1, 2, 3}
    assert assumptions(parts[2].member().trace)


def test_the_csv_module_gives_strings():
    row = value("list(csv.DictReader(open('a.csv')))").member()
    assert spelled(row.fields) == "text stars mood"
    assert isinstance(row.fields.value("stars"), Text)
