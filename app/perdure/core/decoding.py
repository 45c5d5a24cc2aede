"""A person's file as text."""


def decoded(data: bytes, charset: str | None = None) -> str | None:
    """By its stated charset, or else the one that it seems to have. None if it is not text."""
    from chardet import EncodingEra, detect

    # Excel still saves a "CSV (Macintosh)" in the Mac's old encodings.
    era, whole = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC, max(len(data), 1)
    charset = (
        charset or detect(data, encoding_era=era, max_bytes=whole, prefer_superset=True)["encoding"]
    )
    try:
        text = data.decode(charset or "utf-8")
    except (ValueError, LookupError):
        return None
    return None if "\0" in text else text.removeprefix("\ufeff")
