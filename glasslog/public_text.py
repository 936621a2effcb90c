"""People's own text, less any word that is an address, a host or a credential."""

import re
from collections.abc import Collection

MAX_CHARS = 300
GAP = "…"

_DOMAINS = (
    "com|net|org|edu|gov|info|dev|app|cloud|biz|xyz|tech|site|online|internal|intranet|corp|lan"
    "|local|localdomain|svc|test|example|invalid"
)
# Any other ending of two letters is taken for a country.
_FILE_ENDINGS = "md|js|ts|py|sh|rs|go|rb|cs|gz|xz|so|mk|cc|hs|ml|db|kt|el|ex|tf|po|mo|pm|id"
_ENDING = rf"({_DOMAINS}|(?!{_FILE_ENDINGS})[a-z]{{2}})(?![\w-]|\.\w)"
_PRIVATE_WORD = re.compile(
    rf"""
    ://
    | [\w+]@(?!\dx\.|v?\d+(\.[\dx]+)*(?![\w.]*[a-z]))\w   # an address, but not `package@1.2`
    | \w\.(?-i:{_ENDING}) | \.[\w-]+\.{_ENDING}           # a host, but not ASP.NET
    | \w\.(?!({_FILE_ENDINGS})/)[a-z]{{2,}}(/|:\d+/|:[~/a-z])  # a host before a path
    | (?<![\w.])\d{{1,3}}(\.\d{{1,3}}){{3}}(?!\.?\d)      # IPv4
    | \b[\da-f]{{4}}:([\da-f]{{0,4}}:)+[\da-f]{{1,4}}\b   # IPv6
    | [:/][^/:]*\.git\b
    | (passw(or)?d|secret|token|key)=.
    | \b(gh[pousr]_|github_pat_|glpat-|sk[-_]|xox[a-z]-|(?-i:AKIA|AIza|eyJ))[\w-]{{12}}
    """,
    re.IGNORECASE | re.VERBOSE,
)
# `git pull` names where it pulled from, which may be a bare path or an SSH alias.
_PULLED_FROM = re.compile(
    r"""(?<=')\ of\ .+?(?=\ into\ \S+$|"*$) | (?<=Merge)\ (\.{0,2}/|~|\S+:)[^\s"]+""", re.VERBOSE
)
# These could make one text read as another, or cannot be written as UTF-8.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    return _INVISIBLE.sub("\ufffd", text)


def public_text(text: str, own_hosts: Collection[str] = ()) -> str:
    """Judges whole words and cuts last, so that no part of a private word is left."""

    def judged(word: re.Match[str]) -> str:
        own = word[0].lower().strip(".,:;()'\"") in own_hosts
        return word[0] if own or not _PRIVATE_WORD.search(word[0]) else GAP

    text = _INVISIBLE.sub("", text)
    if len(text) > 4 * MAX_CHARS:
        text = text[: 4 * MAX_CHARS].rpartition(" ")[0]
    if "Merge " in text:
        text = _PULLED_FROM.sub("", text)
    text = re.sub(r" <\S+@\S+>$", "", text)
    text = re.sub(r"\S+", judged, text).strip()
    if text == GAP:
        return ""
    return text if len(text) <= MAX_CHARS else text[: MAX_CHARS - 1] + GAP
