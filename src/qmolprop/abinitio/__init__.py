"""Electronic structure: tblite and PySCF calculations, and descriptors from them."""
