"""How much of a steps file was there before. It may have grown, been trimmed or been replaced."""

from collections import Counter


def count_known(old: list[bytes], new: list[bytes]) -> int:
    """How many of the new file's first lines have been read before."""
    if not Counter(new) - Counter(old):
        return len(new)
    # A half-written last line was skipped, and has been completed since.
    if old and not old[-1].endswith(b"}"):
        old = old[:-1]
    return len(old) if new[: len(old)] == old else _longest_border([*new, None, *old])


def _longest_border(lines: list[bytes | None]) -> int:
    """The length of the longest start that is also an end, in linear time (Knuth-Morris-Pratt)."""
    borders = [0]
    for line in lines[1:]:
        length = borders[-1]
        while length and line != lines[length]:
            length = borders[length - 1]
        borders.append(length + (line == lines[length]))
    return borders[-1]
