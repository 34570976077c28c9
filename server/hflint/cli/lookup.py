"""Finds the rules whose pages show an error like the one that a user has met."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from hflint import pages
from hflint.rule import Rule

# A match scores from 0 to 1. It must reach the first, and be within the second of the best.
_LEAST_SCORE = 0.72
_BEHIND_BEST = 0.12
# The end of a traceback holds the message.
_LAST_WORDS = 400

Words = list[str]


class Match(NamedTuple):
    score: float
    rule: Rule
    error: str


def explaining(text: str, rules: Sequence[Rule]) -> list[Match]:
    """Best first. The text may be a part of a message, or a whole traceback."""
    errors = {rule: pages.error_texts(rule.page) for rule in rules}
    used = Counter(word for texts in errors.values() for word in set(_words(" ".join(texts))))
    weights = {word: 1 / math.sqrt(count) for word, count in used.items()}
    queries = [_words(part)[-_LAST_WORDS:] for part in {text, _message_of(text)}]
    matches = []
    for rule, texts in errors.items():
        scores = [(_likeness(q, _words(error), weights), error) for error in texts for q in queries]
        scores += [(1, error) for error in texts if "..." in error and _fits(text, error)]
        score, error = max(scores, default=(0, ""))
        if score >= _LEAST_SCORE:
            matches.append(Match(score, rule, error))
    matches.sort(key=lambda match: -match.score)
    return [match for match in matches if match.score >= matches[0].score - _BEHIND_BEST]


def _fits(text: str, error: str) -> bool:
    """Word for word, with `...` standing for anything."""
    for piece in error.split("..."):
        if piece not in text:
            return False
        text = text[text.index(piece) + len(piece) :]
    return True


def _message_of(traceback: str) -> str:
    starts = list(re.finditer(r"(?m)^\s*[\w.]*(?:Error|Exception|Warning)\b:", traceback))
    return traceback[starts[-1].start() :] if starts else traceback


def _words(text: str) -> Words:
    """All numbers are alike."""
    return re.findall(r"[^\W\d]\w*|0", re.sub(r"\b\d[\d.]*", "0", text.lower()))


def _likeness(query: Words, error: Words, weights: Mapping[str, float]) -> float:
    """The share of the lighter text that runs through the other. Rare words weigh more."""

    def weight(words: Words) -> float:
        # A word that no page has is most likely a name from the user's program.
        return sum(weights.get(word, 0.5) for word in words)

    # An exception's name alone tells nothing.
    if not query or len(error) < 2:
        return 0
    blocks = SequenceMatcher(None, query, error, autojunk=False).get_matching_blocks()
    if max(block.size for block in blocks) < min(2, len(query)):
        return 0
    shared = sum(weight(query[start : start + size]) for start, _, size in blocks)
    return shared / min(weight(query), weight(error))
