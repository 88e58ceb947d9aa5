"""SD files and molfiles, as rows of text."""

import re
from collections.abc import Callable, Iterable, Iterator

from rdkit import Chem, rdBase

from qmolprop.errors import InputError
from qmolprop.tables.columns import plain_name

ENDINGS = (".sdf", ".sd", ".mol")
NUMBERED_ATOMS = "atoms as numbered in the file"
MAX_RECORD_LINES = 100_000
COUNTS_LINE = re.compile(r"[ \d]{6,}.*V[23]000\s*")

_HEADER_LINES = 3  # above the counts line
_FIELD_HEADER = re.compile(r">[^<]*<(.+?)>.*")
_USUAL_FIELD_HEADER = re.compile(r">\s+<.+>\s*(?:\(.*\))?\s*")
_OWN_COLUMNS = ("smiles", "name")
_SALT_FIELD = re.compile(r"(?<![a-z])(?:salt|counter.?ion|solvate|hydrate)", re.IGNORECASE)
_NO_SALT = re.compile(r"\W*(?:0|no\b|none|n/?a\b|free|parent|neutral|anhydrous|$)", re.IGNORECASE)
_EXTENSIONS = (
    Chem.CXSmilesFields.CX_ATOM_LABELS
    | Chem.CXSmilesFields.CX_POLYMER
    | Chem.CXSmilesFields.CX_LINKNODES
    | Chem.CXSmilesFields.CX_ENHANCEDSTEREO
)


def sd_rows(
    read_lines: Callable[[], Iterable[str]], with_atom_numbers: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Yield the header, then each record's SMILES, title and data fields, numbered from 1.

    `with_atom_numbers` adds `NUMBERED_ATOMS`: a SMILES whose map numbers are the record's own.
    """
    fields = list({name: 0 for record in _records(read_lines()) for name in _fields(record)})
    headings = [f"{name}_field" if plain_name(name) in _OWN_COLUMNS else name for name in fields]
    yield 0, [*_OWN_COLUMNS, *headings, *([NUMBERED_ATOMS] if with_atom_numbers else [])]
    for number, record in enumerate(_records(read_lines()), 1):
        values, title = _fields(record), "".join(record[:1]).strip()
        cells = [_smiles(record), title, *(values.get(name, "") for name in fields)]
        yield number, [*cells, _numbered_smiles(record)] if with_atom_numbers else cells


def _records(lines: Iterable[str]) -> Iterator[list[str]]:
    """Split the file here: RDKit's readers lose a damaged record's title, or the next record."""
    record: list[str] = []
    has_ended = False
    for line in (line.rstrip("\r\n") for line in lines):
        if line.startswith("$$$$"):
            yield record
            record, has_ended = [], False
            continue
        if has_ended and COUNTS_LINE.fullmatch(line):  # molfiles joined with nothing between them
            yield record[:-_HEADER_LINES]
            record, has_ended = record[-_HEADER_LINES:], False
        has_ended = has_ended or line.startswith("M  END")
        record.append(line)
        if len(record) > MAX_RECORD_LINES:
            raise InputError(f"a record has more than {MAX_RECORD_LINES:,} lines.")
    if "".join(record).strip():
        yield record


def _fields(record: list[str]) -> dict[str, str]:
    """Return the data fields. A value such as ">10 <uM>" is told from a header by its place."""
    fields: dict[str, list[str]] = {}
    value: list[str] | None = None
    for line in record[1:]:
        header = _FIELD_HEADER.fullmatch(line) if line.startswith(">") else None
        if header and (value is None or _USUAL_FIELD_HEADER.fullmatch(line)):
            name = header[1]
            while name in fields:
                name += "_again"
            value = fields[name] = []
        elif value is not None and line.strip():
            value.append(line)
        else:
            value = None
    return {name: "\n".join(lines).strip() for name, lines in fields.items()}


def _smiles(record: list[str]) -> str:
    """Return the structure, with all that `parse` needs to refuse it if it is no one compound."""
    text = "\n".join(record) + "\n"
    with rdBase.BlockLogs():
        mol = Chem.MolFromMolBlock(text) or Chem.MolFromMolBlock(text, sanitize=False)
        if mol is None:
            return ""
        if "\nA  " in text:
            for atom in mol.GetAtoms():
                if atom.HasProp("molFileAlias"):
                    _label(atom, atom.GetProp("molFileAlias"))
        for group in Chem.GetMolSubstanceGroups(mol):
            atoms, label = group.GetAtoms(), group.GetPropsAsDict().get("LABEL", "Me")
            if group.GetProp("TYPE") == "SUP" and len(atoms) == 1 and label != "Me":
                _label(mol.GetAtomWithIdx(atoms[0]), str(label))  # an abbreviation not drawn out
            field = str(group.GetPropsAsDict().get("FIELDNAME", ""))
            if _SALT_FIELD.search(field) and len(Chem.GetMolFrags(mol)) == 1:
                for salt in group.GetStringVectProp("DATAFIELDS"):  # named, and not drawn
                    if not _NO_SALT.match(salt):
                        _label(mol.GetAtomWithIdx(0), f"{field}: {salt}")
        return Chem.MolToCXSmiles(mol, Chem.SmilesWriteParams(), _EXTENSIONS)


def _numbered_smiles(record: list[str]) -> str:
    with rdBase.BlockLogs():
        mol = Chem.MolFromMolBlock("\n".join(record) + "\n", removeHs=False)
    if mol is None:
        return ""
    for number, atom in enumerate(mol.GetAtoms(), 1):
        atom.SetAtomMapNum(number)
    return Chem.MolToSmiles(mol, canonical=False)


def _label(atom: Chem.Atom, text: str) -> None:
    atom.SetProp("atomLabel", re.sub(r"[;$|]", "_", text))
