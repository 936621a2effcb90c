"""From a shell command to its known program, its subcommand and its public paths."""

import posixpath
import re
from collections.abc import Iterator
from itertools import dropwhile, islice, pairwise

from glasslog.steps.narration import Label
from glasslog_narrator.labels import programs
from glasslog_narrator.labels.paths import Names

RUNNING_A_COMMAND = Label(target="running a command")

_MOST_WORDS = 200
_MOST_NESTED_SHELLS = 3
# shlex raises on the half-quoted text that agents send, and is quadratic in a long word.
_TOKEN = re.compile(
    r"""(?P<skip>\#[^\n]*|\\\n|\d*[<>]&\d*-?|&>) | (?P<body><<) | (?P<end>[;&|()\n])
    | (?P<word>(?:[^\s;&|()<>'"\\]++ | \\. | '[^']*+'? | "(?:[^"\\]++|\\.)*+"?)++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'?|"((?:[^"\\]++|\\.)*+)"?|\\(\W)""", re.DOTALL)
# What may stand before a program: an assignment, a wrapper's option, a time limit.
_BEFORE_PROGRAM = re.compile(r"\w+=|-|\d+[smh]?$")


def label_command(command: str, root: str | None, names: Names, depth: int = 0) -> Label:
    """Only the first command that matters is named. No word is copied unless it is on a list."""
    folder = ""
    for words in map(_unwrapped, _simple_commands(command)):
        if not words:
            continue
        program, arguments = _program(words[0]), words[1:]
        if program in programs.SHELLS and depth < _MOST_NESTED_SHELLS:
            scripts = [script for flag, script in pairwise(words) if re.match(r"-\w*c$", flag)]
            return (
                label_command(scripts[0], root, names, depth + 1) if scripts else RUNNING_A_COMMAND
            )
        if program in ("cd", "pushd"):
            folder = posixpath.join(folder, arguments[0] if arguments else "~")
        elif program in programs.SUBCOMMANDS:
            return _describe(program, arguments, folder, root, names)
        elif program not in programs.PREAMBLE:
            break
    return RUNNING_A_COMMAND


def _describe(
    program: str, arguments: list[str], folder: str, root: str | None, names: Names
) -> Label:
    operands = [
        word
        for before, word in pairwise(["", *arguments])
        if not word.startswith("-") and before not in programs.OPTIONS_WITH_VALUE
    ]
    shown = [program]
    while operands and operands[0] in programs.SUBCOMMANDS[program] and len(shown) < 3:
        shown.append(operands.pop(0))
        if shown[-1] not in programs.GROUPS:
            break
    if shown[-1] in programs.SEARCHES:
        # Even a query that happens to be a public name stays unsaid.
        operands = operands[:1] if program == "find" else operands[1:]
    found = (names.public(posixpath.join(folder, word), root) for word in operands)
    paths = list(dict.fromkeys(filter(None, found)))
    target = " ".join([*shown, *(path.target for path in paths)])
    return Label(target=target, about="command", path=paths[0].path if paths else None)


def _simple_commands(command: str) -> Iterator[list[str]]:
    words: list[str] = []
    for token in islice(_TOKEN.finditer(command), _MOST_WORDS):
        if token["body"]:
            break
        if token["word"]:
            words.append(_QUOTED.sub(lambda part: "".join(part.groups("")), token["word"]))
        elif token["end"]:
            yield words
            words = []
    yield words


def _unwrapped(words: list[str]) -> list[str]:
    while words := list(dropwhile(_BEFORE_PROGRAM.match, words)):
        start = (_program(words[0]), *words[1:2])
        if start not in programs.WRAPPERS and (start := start[:1]) not in programs.WRAPPERS:
            break
        words = words[len(start) :]
    return words


def _program(word: str) -> str:
    """`/usr/bin/git`, `git.exe`, `prettier@3`. A script that is merely named so is no program."""
    folder, _, name = word.replace("\\", "/").rpartition("/")
    if folder and not folder.endswith(("bin", "Scripts")):
        return ""
    return re.sub(r"(?<=^python3)\.\d+$|@.*|\.(exe|cmd)$", "", name)
