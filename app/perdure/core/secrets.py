"""Recognising text that looks like a secret. It is a net for accidents, not a guarantee."""

import re
from collections.abc import Iterable, Mapping

from pydantic import BaseModel, SecretStr

SHORTEST = 8  # A shorter value is a placeholder, and would match ordinary words.
SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
SHAPES = re.compile(
    r"""
      -----BEGIN[A-Z ]{0,30}\ PRIVATE\ KEY[\s\S]*?(?:-----END[A-Z ]{0,40}-----|\Z)
    | (?<![\w-]) (?:
          (?:sk|rk|pdk|hf|gsk|npm|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|whsec|pypi)
          [-_] (?=[\w-]{0,200}?(?:\d|[A-Z])) [\w-]{16,}
        | (?:AKIA|ASIA)[A-Z0-9]{16}
        | (?:AIza|ya29\.)[\w-]{30,}
        | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
      )
    | (?<=://) [^\s:/@]{0,100}+ : [^\s/@]{1,200}+ (?=@)
    | (?i:\bbearer\ ) (?=\S{0,200}?\d) [\w.~+/=-]{16,}
    """,
    re.VERBOSE,
)
# A value that is called a secret. In prose it must be more than a word, unless it is a password.
NAMED = re.compile(
    r"""
    ( (?:(pass(?:word|wd|phrase))|secret|token|(?:api|access|private)[-_ ]?key) ["']?
      (?:\ (?:for|of|to)(?:\ \S{1,40}){1,4}?)? (?:\ is:?\ |\ ?[:=]\ ?) ["'`]? )
    (?!https?://|\[secret])
    (?: (?<=[="'`]) | (?=\S{0,200}?(?:\d|[!@\#%^&*+]\w))
      | (?(2) (?![a-z]{1,20}ed\b|(?:in)?(?:valid|correct)|missing|unknown)
             (?=\w{1,200}\W{0,2}(?:$|[.,;]))
            | (?!) ) )
    [^\s"'`]{6,}
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)


def secret_values(environ: Mapping[str, str]) -> list[str]:
    return [value for name, value in environ.items() if SECRET_NAME.search(name)]


def secret_settings(settings: BaseModel) -> list[str]:
    """These may come from `perdure.toml`, where no variable's name gives them away."""
    return [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]


def without_secrets(text: str, known: Iterable[str] = ()) -> str:
    for value in sorted(known, key=len, reverse=True):
        if len(value) >= SHORTEST:
            text = text.replace(value, "[secret]")
    return NAMED.sub(r"\1[secret]", SHAPES.sub("[secret]", text))
