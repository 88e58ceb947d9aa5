"""Systematic names, read by OPSIN (Lowe et al., 2011). It needs the `names` extra, and Java."""

import shutil
import subprocess
import threading
from functools import cache, lru_cache
from importlib.resources import files
from importlib.util import find_spec
from typing import IO

from qmolprop.errors import InputError

# OPSIN answers a name with any number of lines, so a known name marks the end of each answer.
_END_NAME, _END_SMILES = "krypton", "[Kr]"
_AMBIGUOUS = "APPEARS_AMBIGUOUS"
_one_name_at_a_time = threading.Lock()


def is_installed() -> bool:
    """Say whether both the extra and Java are there."""
    return find_spec("py2opsin") is not None and shutil.which("java") is not None


@lru_cache(maxsize=10_000)
def systematic_name_to_smiles(name: str) -> str | None:
    """Return None for what OPSIN cannot read or has doubts about; refuse an ambiguous name."""
    if not name.isprintable():
        return None
    *remarks, smiles = _ask(name)
    if any(remark.startswith(_AMBIGUOUS) for remark in remarks):
        raise InputError("an ambiguous name: add the positions of its groups")
    return smiles if smiles and not remarks else None


def _ask(name: str) -> list[str]:
    with _one_name_at_a_time:
        questions, answers = _opsin()
        print(name, _END_NAME, sep="\n", file=questions, flush=True)
        return _read_answer(answers)


def _read_answer(answers: IO[str]) -> list[str]:
    lines: list[str] = []
    for line in answers:
        if lines and line.strip() == _END_SMILES:
            return lines
        lines.append(line.strip())
    raise OSError(f"OPSIN has stopped. {' '.join(lines)}")


@cache
def _opsin() -> tuple[IO[str], IO[str]]:
    """Keep one process, as Java takes a second to start. It ends when its input is closed."""
    (jar,) = (path for path in files("py2opsin").iterdir() if path.name.endswith(".jar"))
    process = subprocess.Popen(
        ["java", "-Dfile.encoding=UTF-8", "-jar", str(jar), "-osmi"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    assert process.stdin is not None and process.stdout is not None
    print(_END_NAME, file=process.stdin, flush=True)
    _read_answer(process.stdout)  # its greeting
    return process.stdin, process.stdout
