"""A person's file as text."""

import codecs
import re
from contextlib import suppress
from itertools import islice

WESTERN = "Windows-1252"  # What Excel saves in most countries, and what browsers assume.
TURKISH = "Windows-1254"  # It differs from that in six letters, which a guess hardly sees.
CLEAR_LEAD = 2  # How many times the score of its rival a guess needs.
# Excel still saves a "CSV (Macintosh)". These of the Mac's are rare, and win by chance.
UNLIKELY = ("mac-greek", "mac-iceland", "mac-latin2", "mac-turkish")
SAMPLED_WORDS = 2000
NOT_ASCII_WORD = re.compile(rb"(?<![@-\xff])(?=[@-\xff]{2})[@-\x7f]*+[\x80-\xff][@-\xff]{0,2000}")
# A Latin letter beside a Greek, Cyrillic, Hebrew or Arabic one. A wrong guess has many.
MIXED = re.compile(r"[A-Za-z][\u0370-\u06ff]|[\u0370-\u06ff][A-Za-z]")
DECLARATION = re.compile(rb"<(meta|\?xml)[^>]{0,200}(charset|encoding)=", re.IGNORECASE)
CHARSET = re.compile(r";\s*charset=[\"']?([\w.:-]+)", re.IGNORECASE)
MARKED = "perdure.marked"  # For `errors`: it names the bytes that do not fit, in their place.


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    unfit = error.object[error.start : error.end].hex(" ").upper()
    return f"[not {error.encoding}: {unfit}]", error.end


codecs.register_error(MARKED, _mark)


def charset_in(media_type: str) -> str | None:
    return found[1] if (found := CHARSET.search(media_type)) else None


def decoded(data: bytes, charset: str | None = None) -> str | None:
    """By its stated charset, or else the one that it clearly has. None if it is no such text."""
    charset = charset or charset_of(data)
    text = _as(charset, data) if charset else None
    return None if text is None or "\0" in text else text.removeprefix("\ufeff")


def readable(data: bytes, charset: str | None) -> str:
    """For what nobody can be asked to save again."""
    with suppress(ValueError, LookupError):
        return data.decode(charset or charset_of(data) or "utf-8", MARKED).removeprefix("\ufeff")
    return data.decode("utf-8-sig", MARKED)


def charset_of(data: bytes) -> str | None:
    """None where a guess could well be wrong."""
    if b"\0" not in data and _is_mostly_utf_8(data):
        return "utf-8"
    if b"\0" in data or DECLARATION.search(data[:4096]):
        return next(iter(_scores(data)))
    # A table's figures and ASCII words would drown the few that tell. So would a sign like €.
    words = [found[0] for found in islice(NOT_ASCII_WORD.finditer(data), SAMPLED_WORDS)]
    if not words:
        return WESTERN
    scores = _scores(sample := b" %b " % b" ".join(dict.fromkeys(words)))
    readings = {name: _as(name, sample) for name in scores if name}
    plausible = [name for name, text in readings.items() if text and not _mixes_scripts(text)]
    if not plausible:
        return None
    best, western = plausible[0], _as(WESTERN, sample)
    chosen, rival = (WESTERN, TURKISH) if readings[best] == western else (best, WESTERN)
    is_clear = scores[best] > CLEAR_LEAD * scores.get(rival, 0)
    return chosen if is_clear or _as(rival, sample) == readings[best] else None


def _scores(sample: bytes) -> dict[str | None, float]:
    """Best first."""
    from chardet import EncodingEra, detect_all

    guesses = detect_all(
        sample,
        ignore_threshold=True,
        encoding_era=EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC,
        exclude_encodings=UNLIKELY,
        prefer_superset=True,
    )
    scores: dict[str | None, float] = {}
    for guess in guesses:
        scores.setdefault(guess["encoding"], guess["confidence"])
    return scores


def _mixes_scripts(text: str) -> bool:
    return 3 * len(MIXED.findall(text)) > len(text.split())


def _is_mostly_utf_8(data: bytes) -> bool:
    """A few damaged bytes must not have all the others read in another encoding."""
    fitting = len(data.decode(errors="ignore").encode())
    plain = len(data.decode("ascii", errors="ignore"))
    return fitting - plain >= 6 * (len(data) - fitting)


def _as(charset: str, data: bytes) -> str | None:
    try:
        return data.decode(charset)
    except (ValueError, LookupError):
        return None
