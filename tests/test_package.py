"""The wheel, and the manual."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from typer.main import get_command

import qmolprop
from qmolprop.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXTRAS = ("ase", "distributed", "pennylane", "pyscf", "qiskit", "tblite", "openpyxl")


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text(encoding="utf-8"))


def test_the_wheel_runs_away_from_the_checkout_and_without_extras(molecules, tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path)
    assert sum(path.stat().st_size for path in tmp_path.rglob("weights/*/*")) < 30e6
    molecules.to_csv(tmp_path / "table.csv", index=False)
    script = f"""
import sys
sys.modules.update(dict.fromkeys({EXTRAS}))
from qmolprop.cli import main
assert main.__file__.startswith({str(tmp_path)!r})
for line in sys.argv[1:]:
    assert main.execute(line.split()) == 0, line
"""
    compare = "compare -i table.csv --target-columns y --models qsvr --folds 2 -j 1 -o compared"
    lines = ["predict MEA", "bde MEA --level g4", "screen -o screened", compare]
    subprocess.run([sys.executable, "-c", script, *lines], cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("*ed/report.html"))) == 2


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_a_pages_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in blocks(page, "python"):
        exec(code, names)
    assert len(names) > 1


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/tutorial-*.md")), ids=lambda p: p.name)
def test_a_tutorials_commands_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        status, _, error = cli(*line.split(" #")[0].split()[1:])
        assert status == 0, (line, error)


def commands(group=None, prefix=""):
    for name, command in (group or get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, {flag for option in command.params for flag in option.opts}


def test_the_manual_uses_real_options_and_the_reference_has_them_all():
    options = dict(commands())
    for page in PAGES:
        for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
            if found := re.match(r"qmolprop ((?:reproduce )?\w+)([^#]*)", line):
                assert set(re.findall(r" (--?[a-z][\w-]*)", found[2])) <= options[found[1]], line
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    flags = {flag for each in options.values() for flag in each if flag.startswith("--")}
    assert [n for n in (*options, *flags, *qmolprop.__all__) if f"`{n}" not in reference] == []


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))  # SMILES look like links
        for target, anchor in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", prose):
            path = page.parent / (target or page.name)
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, (page.name, anchor)
