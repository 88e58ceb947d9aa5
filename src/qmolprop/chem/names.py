"""From a trade abbreviation, a name, a CAS number or an InChI to a SMILES, with no network."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from string import ascii_lowercase
from typing import Any, NamedTuple

from rdkit.Chem import rdMolDescriptors

from qmolprop.chem import opsin
from qmolprop.chem.abbreviations import ABBREVIATIONS
from qmolprop.chem.inchi import inchi_to_smiles
from qmolprop.chem.industrial_amines import INDUSTRIAL_AMINES, Compound
from qmolprop.chem.molecules import is_smiles, parse, skeleton
from qmolprop.errors import InputError

_BUILT_IN = {
    key.casefold(): compound
    for abbreviation, compound in INDUSTRIAL_AMINES.items()
    for key in (abbreviation, compound.name, compound.cas)
}
_BUILT_IN |= {
    abbreviation.casefold(): Compound(name, "", smiles)
    for abbreviations, (name, smiles) in ABBREVIATIONS.items()
    for abbreviation in abbreviations
}
_INCHI_KEY = re.compile(r"(?:InChIKey=)?([A-Z]{14}-[A-Z]{10}-[A-Z])")
_CAS_NUMBER = re.compile(r"\d{2,10}-\d\d-\d")
_SMILES_LIKE = re.compile(r"(?:\[[^\]]*\]|Br|Cl|[BCNOPSFIbcnops\d()=#$%.+/\\:@*<>~-])*+")
_DASHES = re.compile("[\N{HYPHEN}-\N{EM DASH}\N{MINUS SIGN}]")
_PRIMES = re.compile("[\N{RIGHT SINGLE QUOTATION MARK}\N{PRIME}]")
_LOCANTS = re.compile(r"-?\b(?:\d+|[nomp])(?:'*,(?:\d+|n))*'*-")
# Locants as a keyboard without hyphens gives them: "2 amino 1 butanol", "N,N dimethyl...".
_LOOSE_LOCANTS = re.compile(r"[- ]?\b((?:\d+|[nosmp]|cis|trans|tert|sec)(?:'*,(?:\d+|n))*'*)[- ]")
_NAME_PART = re.compile(r"yl|amin|acid|oxy|nitro|chloro|(?:[aeio]ne|ol|ole|ate|ide)\b")
_POLYMER = re.compile(r"^chit(?:osan|in)$|poly|oligo|paraform|resin|latex|rubber|\bpeg\b")
# Capitals that chemists write for reagents, such as NBS, PIP, PFOS, CO and SO2.
_ABBREVIATION = re.compile(r"(?=.*[BIPSF])[A-Z]{2,5}|[A-Z]{2,5}\d|CO|NO|CN|NCO|OCN|NOC")
_USUAL_SYNONYMS = 12  # PubChem lists the most used first
_SHORTEST_SYNONYM = 6  # shorter ones are abbreviations, which mean too many things
_SHORTEST_NAME, _LONGEST_NAME = 4, 300
_SHORTEST_SYSTEMATIC = 8  # so that a heading such as "amine" does not start Java
_LONGEST_CORRECTED, _MOST_SUGGESTIONS = 50, 3
_WRONG_SYNONYMS = ("diaminopropane",)  # listed under 2,4-diaminophenol


class Resolved(NamedTuple):
    """A cell's SMILES, the compound that a name was taken for, and any remark on the reading."""

    smiles: object
    name: str = ""
    note: str = ""


def looks_like_smiles(text: str) -> bool:
    """Say whether the text has only what a SMILES is made of, valid or not."""
    return bool(_SMILES_LIKE.fullmatch(text)) and not _CAS_NUMBER.fullmatch(text)


def resolve(cell: object) -> Resolved:
    """Return the SMILES that a cell stands for, or raise `InputError` for an unknown name.

    What reads as a SMILES is one: CO is methanol. `parse` judges whether it is valid.
    """
    if not isinstance(cell, str):
        return Resolved(cell)
    text = cell.strip()
    if looks_like_smiles(text.partition(" |")[0]):
        return _smiles_or_abbreviation(text) if _ABBREVIATION.fullmatch(text) else Resolved(cell)
    if text.startswith("InChI="):
        return Resolved(inchi_to_smiles(text), note="read as an InChI, in its usual tautomer")
    if found := _find_compound(text):
        return Resolved(found.smiles, found.name)
    if _CAS_NUMBER.fullmatch(text) or _INCHI_KEY.fullmatch(text):
        raise InputError("an unknown CAS number or InChIKey: give the SMILES")
    name = _plain_spelling(text)
    may_be_systematic = _SHORTEST_SYSTEMATIC <= len(name) <= _LONGEST_NAME and bool(
        _NAME_PART.search(name.casefold())
    )
    can_read = may_be_systematic and opsin.is_installed()
    if can_read and (smiles := opsin.systematic_name_to_smiles(name)):
        return Resolved(smiles, name, "read as a systematic name, by OPSIN")
    if "[" in text or all(map(looks_like_smiles, text.split())):
        return Resolved(cell)  # a spoilt SMILES, of which the parser can say more
    problem = "invalid SMILES, and no known name, abbreviation or CAS number"
    if meant := _likely_meant(name.casefold()):
        problem += f"; did you mean {' or '.join(meant)}?"
    elif may_be_systematic and not can_read:
        problem += "; systematic names need the `names` extra, and Java"
    raise InputError(problem)


def is_known_name(text: str) -> bool:
    """Say whether `resolve` finds a compound for text that is no SMILES."""
    try:
        return resolve(text).smiles not in (text, text.strip())
    except InputError:
        return False


def starts_with_locant(line: str) -> bool:
    """Say whether a line is a name such as "N methyl morpholine", and no SMILES with its label."""
    first, _, rest = line.partition(" ")
    if not re.fullmatch(r"[nop]|\d+|[NOSPs]", first) or not _NAME_PART.search(rest.casefold()):
        return False
    if not is_smiles(first) or not is_known_name(rest):
        return True
    return skeleton(parse(resolve(rest).smiles)) != skeleton(parse(first))  # "S hydrogen sulfide"


def _smiles_or_abbreviation(text: str) -> Resolved:
    if not is_smiles(text):
        raise InputError("no known abbreviation, and invalid as a SMILES: give the name or SMILES")
    formula = rdMolDescriptors.CalcMolFormula(parse(text))
    return Resolved(text, note=f"read as the SMILES of {formula}, not as an abbreviation")


def _find_compound(text: str) -> Compound | None:
    if inchi_key := _INCHI_KEY.fullmatch(text):
        return _compound(_database().search_InChI_key(inchi_key[1]))
    key = _plain_spelling(text).casefold()
    if len(key) > _LONGEST_NAME:
        return None
    spellings = [key]
    if " " in key and _LOOSE_LOCANTS.search(key):
        hyphenated = _LOOSE_LOCANTS.sub(r"-\1-", key).strip("-")
        spellings += [hyphenated, hyphenated.replace(" ", "")]
    built_in = _BUILT_IN.get(key) or _BUILT_IN.get(key.replace("-", ""))
    return built_in or next(filter(None, map(_look_up, spellings)), None)


def _plain_spelling(text: str) -> str:
    return " ".join(_PRIMES.sub("'", _DASHES.sub("-", text)).split())


@lru_cache(maxsize=10_000)
def _likely_meant(key: str) -> list[str]:
    """Return the known names that are one slip of the keyboard away. None is ever taken unasked."""
    if not _SHORTEST_NAME <= len(key) <= _LONGEST_CORRECTED:
        return []
    found, index = {}, _database().name_index
    for slip in _one_slip_from(key):
        with suppress(InputError):
            if compound := _BUILT_IN.get(slip) or (slip in index and _look_up(slip)):
                is_abbreviation = slip in _BUILT_IN and slip != compound.name
                found[compound.smiles] = slip.upper() if is_abbreviation else slip
    return sorted(found.values())[:_MOST_SUGGESTIONS]


def _one_slip_from(word: str) -> Iterator[str]:
    """Yield the word with a letter added, changed or dropped, or with two swapped."""
    for start, rest in ((word[:n], word[n:]) for n in range(len(word) + 1)):
        yield from (start + letter + rest for letter in ascii_lowercase)
        if rest[:1].isalpha():
            yield from (start + letter + rest[1:] for letter in ("", *ascii_lowercase))
            yield start + rest[1:2] + rest[0] + rest[2:]


def _has_locants(name: str) -> bool:
    return bool(_LOCANTS.search(name))


@lru_cache(maxsize=10_000)
def _look_up(key: str) -> Compound | None:
    if len(key) < _SHORTEST_NAME or key in _WRONG_SYNONYMS:
        return None
    database = _database()
    entry = database.search_CAS(key) if _CAS_NUMBER.fullmatch(key) else database.search_name(key)
    if entry and _POLYMER.search(key) and key != entry.iupac_name:
        raise InputError("a polymer, and no single compound")  # PubChem lists it as its monomer
    is_own_name = entry and key in (entry.CASs, entry.common_name, entry.iupac_name)
    if entry and not is_own_name and not _has_locants(key):
        # A bare word may be a brand of some drug, or stand for several isomers.
        synonyms = [name.casefold() for name in entry.synonyms]
        if len(key) < _SHORTEST_SYNONYM or key not in synonyms[:_USUAL_SYNONYMS]:
            return None
        if _has_locants(entry.common_name) and key == _LOCANTS.sub("", entry.common_name):
            raise InputError(f"an ambiguous name: it may be {entry.common_name}, or an isomer")
    return _compound(entry)


def _database() -> Any:
    from chemicals.identifiers import get_pubchem_db  # takes seconds

    return get_pubchem_db()


def _compound(entry: Any) -> Compound | None:
    return Compound(entry.common_name, entry.CASs, entry.smiles) if entry and entry.smiles else None
