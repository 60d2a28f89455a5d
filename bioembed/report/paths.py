"""Keep the layout of the user's disk out of a page that is made to be mailed.

Paths come inside sentences, from any reader, plugin or library, so they are found in the text.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

# Separators that a name follows. A folder's own closing one is not among them.
_SEPARATOR = r"""[/\\]+(?=[^\s,;:)'"/\\])(?!\.(?:\s|$))"""
# The root, a drive or a server, where a word begins and at least one folder follows.
_FULL_PATH = re.compile(
    rf"""(?<![^\s'"`(\[=,:])(?!(?<=:)//)(?:[A-Za-z]:)?[/\\]+(?=[^\s/\\][^/\\\n]*{_SEPARATOR})"""
)
# A folder that is not on this disk may have spaces in its name, but ends where a phrase does.
_ABSENT_FOLDERS = re.compile(rf"""(?:(?:(?![,;:.] |\.\w+ |[ =][/\\])[^/\\\n])+{_SEPARATOR})*""")


def data_folders(source: str, files: Iterable[Path]) -> list[str]:
    """The data's own folder, and the one that holds all clips outside it, innermost first."""
    given = Path(os.path.expanduser(source)).absolute()
    own = [given if given.is_dir() else given.parent] if os.path.exists(given) else []
    own += [folder.resolve() for folder in own]
    parents = {file.absolute().parent for file in set(files)}
    outside = [parent for parent in parents if not any(map(parent.is_relative_to, own))]
    with suppress(ValueError):  # there are none, or they are on several drives
        own.append(Path(os.path.commonpath(outside)))
    # Relative to one of these, a path would be as good as full.
    kept = {each for each in own if len(each.parts) > 1 and each not in Path.home().parents}
    return sorted(map(str, kept), key=len, reverse=True)


def without_full_paths(text: str, data_folders: Sequence[str] = ()) -> str:
    """Each full path becomes relative to one of the folders, or else is cut to its last name."""
    shown = ""
    while found := _FULL_PATH.search(text):
        shown, text = shown + text[: found.start()], text[found.start() :]
        text = text[_hidden_length(text, len(found[0]), data_folders) :]
    return shown + text


def _hidden_length(text: str, root_length: int, data_folders: Sequence[str]) -> int:
    """`text` begins with a full path, and may go on after it."""
    ends = [separator.end() for separator in re.finditer(_SEPARATOR, text)]
    for folder in data_folders:
        if text.startswith(folder) and len(folder) + 1 in ends:
            return len(folder) + 1
    on_disk = max((end for end in ends if os.path.isdir(text[:end])), default=root_length)
    absent = _ABSENT_FOLDERS.match(text, on_disk)
    return absent.end() if absent else on_disk
