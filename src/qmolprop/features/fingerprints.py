"""Fingerprints and descriptors: each is a function from a molecule to a vector."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rdkit import Chem, DataStructs
from rdkit.Avalon import pyAvalonTools
from rdkit.Chem import rdFingerprintGenerator as generators
from rdkit.Chem import rdMolDescriptors

from qmolprop.errors import InputError

Fingerprint = Callable[[Chem.Mol], ArrayLike]

# No chi2v or chi2n: their values differ between RDKit 2026.03 and 2026.09.
_MASS_AND_DONORS = rdMolDescriptors.Properties(["amw", "NumRotatableBonds", "NumHBD"])
# NumHBA, written out: releases before 2025.09 also counted substituted pyrrole-like nitrogens.
_ACCEPTOR = Chem.MolFromSmarts(
    "[$([O,S;H1;v2]-[!$(*=[O,N,P,S])]),$([O,S;H0;v2]),$([O,S;-]),"
    "$([N;v3;!$(N-*=!@[O,N,P,S])]),$([nH0X2,o,s;+0])]"
)
_PROPERTIES = rdMolDescriptors.Properties([
    "NumHeavyAtoms", "NumAtoms", "NumHeteroatoms",
    "NumAmideBonds", "FractionCSP3", "NumRings", "NumAromaticRings", "NumSaturatedRings",
    "NumHeterocycles", "NumSpiroAtoms", "NumBridgeheadAtoms", "labuteASA", "tpsa", "CrippenClogP",
    "CrippenMR", "chi0v", "chi1v", "chi0n", "chi1n", "hallKierAlpha", "kappa1", "kappa2",
])  # fmt: skip
_BULK = rdMolDescriptors.Properties([
    "amw", "NumHeavyAtoms", "NumAtoms", "NumRotatableBonds", "NumHBD", "FractionCSP3", "NumRings",
    "NumAromaticRings", "labuteASA", "tpsa", "CrippenClogP", "CrippenMR", "kappa1", "kappa2",
])  # fmt: skip
_FEATURE_ATOMS = generators.GetMorganFeatureAtomInvGen()
_EXTENDED_PATHS = generators.GetRDKitFPGenerator(
    maxPath=7, branchedPaths=False, fpSize=999, numBitsPerFeature=1
)


def descriptor_names() -> tuple[str, ...]:
    """Return the names of this RDKit's descriptors. A model stores them: the list grows."""
    return tuple(_descriptors())


def rdkit_descriptors(mol: Chem.Mol, names: Sequence[str] | None = None) -> list[float]:
    """Return RDKit's descriptors: all of them, or those named."""
    functions = _descriptors()
    return [functions[name](mol) for name in names or functions]


def _physchem(mol: Chem.Mol) -> list[float]:
    """Size, shape, polarity and atom counts: most of what `rdesc` knows, in a tenth of its time."""
    return [
        *_MASS_AND_DONORS.ComputeProperties(mol),
        len(mol.GetSubstructMatches(_ACCEPTOR)),
        *_PROPERTIES.ComputeProperties(mol),
        *rdMolDescriptors.MQNs_(mol),
        *rdMolDescriptors.SlogP_VSA_(mol),
        *rdMolDescriptors.SMR_VSA_(mol),
        *rdMolDescriptors.PEOE_VSA_(mol),
    ]


def _bulk(mol: Chem.Mol) -> ArrayLike:
    """What a graph network is slow to learn: size, shape, polarity and symmetry."""
    distinct = len(set(Chem.CanonicalRankAtoms(mol, breakTies=False)))
    return np.arcsinh([*_BULK.ComputeProperties(mol), distinct / mol.GetNumAtoms()])


def _bits(vector: DataStructs.ExplicitBitVect) -> NDArray[np.uint8]:
    return np.frombuffer(vector.ToBitString().encode(), dtype=np.uint8) - ord("0")


def _extended(mol: Chem.Mol) -> ArrayLike:
    """999 path bits, 15 for mass in steps of 10, and 10 for the number of rings."""
    mass, rings = rdMolDescriptors.CalcExactMolWt(mol), mol.GetRingInfo().NumRings()
    paths = _EXTENDED_PATHS.GetFingerprintAsNumPy(mol)
    return np.concatenate([paths, mass > 10 * np.arange(1, 16), rings > np.arange(10)])


def _pubchem(mol: Chem.Mol) -> ArrayLike:
    try:
        from skfp.fingerprints import PubChemFingerprint
    except ImportError:
        raise InputError(
            "The pcfp fingerprint needs the `pubchem` extra: pip install scikit-fingerprints"
        ) from None
    return PubChemFingerprint().transform([mol])[0]


@cache
def _descriptors() -> dict[str, Callable[[Chem.Mol], float]]:
    from rdkit.Chem import Descriptors

    return dict(Descriptors.descList)


FINGERPRINTS: dict[str, Fingerprint] = {
    "physchem": _physchem,
    "bulk": _bulk,
    "maccs": lambda mol: _bits(rdMolDescriptors.GetMACCSKeysFingerprint(mol))[1:],
    "avalon": lambda mol: _bits(pyAvalonTools.GetAvalonFP(mol, 1024)),
    "ecfp6": generators.GetMorganGenerator(radius=3, fpSize=1024).GetFingerprintAsNumPy,
    "fcfp4": generators.GetMorganGenerator(
        radius=2, fpSize=1024, atomInvariantsGenerator=_FEATURE_ATOMS
    ).GetFingerprintAsNumPy,
    "pcfp": _pubchem,
    "extended": _extended,
    "morgan": generators.GetMorganGenerator(radius=2, fpSize=2048).GetFingerprintAsNumPy,
    "rdesc": rdkit_descriptors,
    "rpair": generators.GetAtomPairGenerator(fpSize=2048).GetCountFingerprintAsNumPy,
    "rtorsion": generators.GetTopologicalTorsionGenerator(fpSize=2048).GetCountFingerprintAsNumPy,
    "standard": generators.GetRDKitFPGenerator(
        maxPath=7, branchedPaths=False, fpSize=1024, numBitsPerFeature=1
    ).GetFingerprintAsNumPy,
}
