"""Run hflint over folders of real code: python tests/ecosystem/survey.py FOLDER... --help

It prints the findings that came and went since the last run, the library calls that most often
give an unknown value, and at how many Trainers and `generate` calls the analysis knows the model's
head and the keys that reach it.
"""

import argparse
import ast
import json
import os
from collections import Counter
from multiprocessing import Pool
from pathlib import Path

from hflint.checker import Checker
from hflint.libraries.events import Unmodelled
from hflint.libraries.registry import VERSIONED
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.state import Model
from hflint.libraries.transformers.trainer.state import Trainer
from hflint.project.settings import Overrides
from hflint.source.stored import SourceError, decode
from hflint.source.syntax import span_of

TRAINERS = ("Trainer", "Seq2SeqTrainer")
KNOWN = "head and keys known"
VERDICTS = (KNOWN, "some keys known", "no key known", "head unknown", "model unknown")


def sites(body):
    """By plain syntax, with no help from the analysis."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    imports = [n for n in nodes if isinstance(n, ast.ImportFrom)]
    trainers = {f"transformers.{name}" for name in TRAINERS} | {
        alias.asname or alias.name
        for statement in imports
        for alias in statement.names
        if (statement.module or "").startswith("transformers") and alias.name in TRAINERS
    }
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "generate":
            yield "generate", call
        elif isinstance(call.func, ast.Name | ast.Attribute) and ast.unparse(call.func) in trainers:
            yield "Trainer", call


def verdict(model, inputs):
    if not isinstance(model, Model):
        return "model unknown"
    if model.head is None:
        return "head unknown"
    if not inputs.names:
        return "no key known"
    return KNOWN if inputs.closed else "some keys known"


def knowledge(session, kind, call):
    events = [occurrence.event for occurrence in session.occurrences]
    if kind == "generate":
        seen = [e for e in events if isinstance(e, Generated) and e.node is call]
    else:
        calls = [e for e in events if isinstance(e, ModelCalled) and e.step]
        seen = [e for e in calls if e.step.arguments.node is call]
    pairs = [(event.model, event.inputs) for event in seen]
    if kind == "Trainer" and not pairs:
        built = [value for value in session.values_of(call) if isinstance(value, Trainer)]
        pairs = [(trainer.model, trainer.trip.inputs) for trainer in built]
    return min((verdict(*pair) for pair in pairs), key=VERDICTS.index, default=VERDICTS[-1])


def place(span):
    cell = f":cell {span.cell}" if span.cell else ""
    return f"{span.path}{cell}:{span.start.line + 1}"


def survey(job):
    path, targets = job
    try:
        document = decode(path, Path(path).read_bytes()).document
    except (OSError, SourceError) as error:
        return {"troubles": [f"{path}: {error}"]}
    checker = Checker()
    result = checker.check(document, Overrides.from_mapping({"target": targets}))
    session = checker.session(path)
    events = [occurrence.event for occurrence in session.occurrences]
    return {
        "findings": [
            f"{place(f.span)} {f.severity}[{f.code}] {f.message}" for f in result.findings
        ],
        "troubles": [f"{path}: {crash}" for crash in result.crashes]
        + [f"{place(limit.span)} {limit.message}" for limit in result.limits],
        "unmodelled": sorted({event.name for event in events if isinstance(event, Unmodelled)}),
        "sites": [
            (kind, knowledge(session, kind, call), place(span_of(call)))
            for kind, call in sites(session.syntax.body)
        ],
    }


def show_changes(findings, record):
    earlier = set(json.loads(record.read_text())) if record.exists() else set()
    for mark, lines in (("-", earlier - set(findings)), ("+", set(findings) - earlier)):
        for line in sorted(lines):
            print(mark, line)
    record.write_text(json.dumps(findings, indent=1))


def show_coverage(found):
    for kind in ("Trainer", "generate", None):
        counts = Counter(said for site, said, _ in found if kind in (site, None))
        shares = ", ".join(f"{said} {counts[said]}" for said in VERDICTS)
        share = counts[KNOWN] / max(counts.total(), 1)
        print(f"{kind or 'all'}: {share:.0%} of {counts.total()} ({shares})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--target", action="append", default=[], metavar="LIBRARY==VERSION")
    parser.add_argument("--record", type=Path, default=Path("survey.json"), help="the last run")
    parser.add_argument("--sites", action="store_true", help="list the places that are not known")
    options = parser.parse_args()
    paths = sorted(
        os.path.abspath(path)
        for folder in options.folders
        for path in folder.rglob("*")
        if path.suffix in (".py", ".ipynb") and path.is_file()
    )
    with Pool() as pool:
        results = pool.map(survey, [(path, options.target) for path in paths], chunksize=8)

    def gathered(key):
        return [item for result in results for item in result.get(key, ())]

    show_changes(gathered("findings"), options.record)
    print(
        f"\n{len(paths)} files, {len(gathered('findings'))} findings\n\nUnknown results, by files:"
    )
    names = [name for name in gathered("unmodelled") if name.partition(".")[0] in VERSIONED]
    for name, count in Counter(names).most_common(25):
        print(f"{count:6} {name}")
    print()
    for kind, said, where in gathered("sites") if options.sites else ():
        if said != KNOWN:
            print(where, kind, said)
    show_coverage(gathered("sites"))
    for trouble in gathered("troubles"):
        print("\nnot analysed in full:", trouble)
    return bool(gathered("troubles"))


if __name__ == "__main__":
    raise SystemExit(main())
