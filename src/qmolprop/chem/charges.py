"""One way to write the charges of a compound that can be written in several."""

from rdkit import Chem
from rdkit.Chem.MolStandardize import rdMolStandardize

from qmolprop.chem.molecules import parse, usual_tautomer
from qmolprop.errors import InputError

_YLIDE = Chem.MolFromSmarts("[#15,#16,#53;+,+2,+3]-!@[C,N,O,S;-]")
_DIAZONIUM_YLIDE = Chem.MolFromSmarts("[C,N;-]-[N+]#N")
IONIC_BOND = Chem.MolFromSmarts(
    "[Li,Na,K,Rb,Cs,Mg,Ca,Sr,Ba,$([Al,Mn,Fe,Co,Ni,Cu,Zn,Ag,Cd]-O[C,P,S]=O)]-[N,n,O,S,F,Cl,Br,I]"
)
# Where an acid's proton or its charge may sit, from the strongest acid to water.
_ACID_SITES = [
    Chem.MolFromSmarts(pattern)
    for pattern in (
        "[Cl,Br,I;D0;H1+0,H0-]",
        "[O;D1;H1+0,H0-;$(OS(=O)=O)]",
        "[O;D1;H1+0,H0-;$(OP=O)]",
        "[O;D1;H1+0,H0-;$(OC=O)]",
        "[O;D0;H2+0,H1-]",
    )
]
_PROTON = Chem.MolFromSmarts("[#1+;D0]")
# A charge that resonance may move to another atom, as in an imidazolium or an amide anion.
_SPREAD_CHARGE = Chem.MolFromSmarts(
    "[$([#7+;!$(*~[O-])]=,:[#6]),$([#6,#7,#16;-]~*=,:,#*),$([O-]-[#6]=,:[!#8])]"
)
_MAX_RESONANCE_FORMS = 64
_HYDROGENS = Chem.RemoveHsParameters()
_HYDROGENS.removeDefiningBondStereo = True  # that of an imine's N-H, which exchanges freely
_NORMALISER, _UNCHARGER = rdMolStandardize.Normalizer(), rdMolStandardize.Uncharger()


def settle_charges(mol: Chem.Mol) -> Chem.Mol:
    """Return the compound with all its parts and its net charge, but as few charges as can be.

    A salt of a base becomes the base beside its acid, a zwitterion its neutral form, and a metal
    salt its ions.
    """
    charge = Chem.GetFormalCharge(mol)
    if mol.HasSubstructMatch(IONIC_BOND):
        disconnector = rdMolStandardize.MetalDisconnector()
        disconnector.SetMetalNof(IONIC_BOND)
        mol = disconnector.Disconnect(mol)
    mol = _NORMALISER.normalize(parse(Chem.MolToSmiles(Chem.RemoveHs(mol, _HYDROGENS))))
    use_common_resonance_form(mol)
    forms = _resonance_forms(mol)
    uncharged = [_uncharged(Chem.DeleteSubstructs(form, _PROTON)) for form in forms]
    kept = [form for form in uncharged if Chem.GetFormalCharge(form) == charge]
    return _usual_form([_with_usual_anions(form) for form in kept or forms])


def neutralise(mol: Chem.Mol) -> Chem.Mol:
    """Return one part of a compound, with protons added or taken wherever that removes a charge."""
    return _usual_form([_uncharged(form) for form in _resonance_forms(mol)])


def use_common_resonance_form(mol: Chem.Mol) -> bool:
    """Rewrite ylides and diazo groups in place, as the training data has them; say if any were."""

    def move_pair(donor: int, toward: int, acceptor: int) -> None:
        """Make the donor's lone pair a double bond, and pass its charge to the acceptor."""
        mol.GetBondBetweenAtoms(donor, toward).SetBondType(Chem.BondType.DOUBLE)
        for index, change in ((donor, 1), (acceptor, -1)):
            atom = mol.GetAtomWithIdx(index)
            atom.SetFormalCharge(atom.GetFormalCharge() + change)

    ylides, diazos = mol.GetSubstructMatches(_YLIDE), mol.GetSubstructMatches(_DIAZONIUM_YLIDE)
    for centre, donor in ylides:
        if (
            mol.GetAtomWithIdx(centre).GetFormalCharge()
            and mol.GetAtomWithIdx(donor).GetFormalCharge()
        ):
            move_pair(donor, centre, centre)
    for donor, middle, end in diazos:
        move_pair(donor, middle, end)
        mol.GetBondBetweenAtoms(middle, end).SetBondType(Chem.BondType.DOUBLE)
    if (ylides or diazos) and Chem.SanitizeMol(mol, catchErrors=True):
        raise InputError("separated charges that have no neutral form")
    return bool(ylides or diazos)


def _usual_form(forms: list[Chem.Mol]) -> Chem.Mol:
    """Prefer few charges, none on carbon, and aromatic rings."""

    def oddness(form: Chem.Mol) -> tuple[int, int, int]:
        charged = [atom.GetSymbol() for atom in form.GetAtoms() if atom.GetFormalCharge()]
        return len(charged), charged.count("C"), -len(form.GetAromaticAtoms())

    for form in forms:
        use_common_resonance_form(form)
    least = min(map(oddness, forms))
    return parse(usual_tautomer([form for form in forms if oddness(form) == least]))


def _with_usual_anions(mol: Chem.Mol) -> Chem.Mol:
    """Put a partial salt's charges on its strongest acids, whichever were drawn charged."""
    edited = Chem.Mol(mol)
    weakness = {
        index: place
        for place, pattern in enumerate(_ACID_SITES)
        for (index,) in mol.GetSubstructMatches(pattern)
    }
    charged = [index for index in weakness if mol.GetAtomWithIdx(index).GetFormalCharge()]
    if len(charged) in (0, len(weakness)):
        return mol

    def add_protons(indices: list[int], count: int) -> None:
        for atom in map(edited.GetAtomWithIdx, indices):
            atom.SetNumExplicitHs(atom.GetTotalNumHs() + count)
            atom.SetFormalCharge(atom.GetFormalCharge() + count)
            atom.SetNoImplicit(True)
        Chem.SanitizeMol(edited)

    add_protons(charged, 1)
    ranks = Chem.CanonicalRankAtoms(edited)
    add_protons(sorted(weakness, key=lambda i: (weakness[i], ranks[i]))[: len(charged)], -1)
    return edited


def _uncharged(mol: Chem.Mol) -> Chem.Mol:
    Chem.SanitizeMol(mol)
    result = _UNCHARGER.uncharge(mol)
    Chem.SanitizeMol(result)
    return result


def _resonance_forms(mol: Chem.Mol) -> list[Chem.Mol]:
    """Return the forms to choose from, since the atom drawn charged decides the tautomer."""
    if not mol.HasSubstructMatch(_SPREAD_CHARGE):
        return [mol]
    forms = Chem.ResonanceMolSupplier(mol, maxStructs=_MAX_RESONANCE_FORMS)
    parsed = (Chem.MolFromSmiles(Chem.MolToSmiles(form)) for form in forms if form)
    return [mol, *filter(None, parsed)]
