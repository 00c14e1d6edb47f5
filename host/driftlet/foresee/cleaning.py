"""From a text as it was typed to its terms."""

import functools
import html
import re
import unicodedata
from collections.abc import Callable

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from driftlet.foresee.extra import need

_NOISE = re.compile(r"(?:https?:/|www\.|pic\.twitter\.com/)\S*|^RT\b(?= @)|(?<![\w.+-])[\w.+-]*@\w[\w.]*:?", re.I)
_HASHTAG = re.compile(r"#(\w+)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_ENDING = re.compile(r"\b\w+n't\b|'(?:s|re|ve|ll|d|m)\b|(?<=[^\W\d_]{3})\d+")
_WORD = re.compile(r"\b[^\W\d_][^\W_]+")
_MEANINGFUL = "back bill bottom cry empty fill fire front full interest mill move side system thick thin top"
"""scikit-learn stops these, but a log may well be about them."""
_STOP_WORDS = (ENGLISH_STOP_WORDS - set(_MEANINGFUL.split())) | {"rt", "say", "says", "said", "did", "does", "just"}


def clean(text: str) -> str:
    """Without links, mentions and addresses, but still a sentence.

    >>> clean("RT @plant: Pump 3 &amp; fan are #LeakingOil http://t.co/x")
    'Pump 3 & fan are Leaking Oil'
    """
    text = unicodedata.normalize("NFKC", html.unescape(text)).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = _HASHTAG.sub(lambda tag: " " + _HUMP.sub(" ", tag[1]), _NOISE.sub(" ", text.strip()))
    return " ".join(text.split())


@functools.cache
def _stemmer() -> Callable[[str], str]:
    return need("snowballstemmer").stemmer("english").stemWord


@functools.lru_cache(200_000)
def stem(word: str) -> str:
    return _stemmer()(word)


def terms_of(text: str) -> dict[str, str]:
    """Each stem of a clean text, with the word that stood for it. Digits go, except from a code such as H7N9.

    >>> terms_of("Pump3 isn't leaking: 12 leaks at P7")
    {'pump': 'pump', 'leak': 'leaks', 'p7': 'p7'}
    """
    words = _WORD.findall(_ENDING.sub(" ", text.casefold()))
    return {stem(word): word for word in words if word not in _STOP_WORDS}
