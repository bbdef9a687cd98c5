"""Lets conda-forge's libhwy load with an old libgcc_s.

It asks GCC 12's for one function, which only Highway's debugging output of half floats calls. That reference becomes
weak and loses its version.
"""

import os
import sys

import lief

path = os.path.realpath(sys.argv[1])
library = lief.ELF.parse(path)
symbol = library.get_dynamic_symbol("__extendhfdf2")
if symbol.binding != symbol.BINDING.WEAK:
    symbol.binding = symbol.BINDING.WEAK
    symbol.symbol_version.as_global()
    library.find_version_requirement("libgcc_s.so.1").remove_aux_requirement("GCC_12.0.0")
    os.remove(path)  # it is a hard link into the package cache
    library.write(path)
