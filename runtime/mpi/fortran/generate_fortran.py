#!/usr/bin/env python3
"""Turn the tables into one ABI's Fortran entry points and modules. For MPICH's ABI, also write mpif.h.

usage: PYTHONPATH=../bindings generate_fortran.py mpich|openmpi DIRECTORY

A call of MPI_SEND takes this path:
 1. The program calls a symbol that link_names.py lists. mpi_module.py and f08_module.py declare it.
 2. fortran_entry_points.py defines it in C++. It converts each argument as arguments.py says, or as
    choice_buffers.py says for a buffer that arrives as an array descriptor.
 3. It calls the C function of the same ABI, and converts the results.
"""
import sys
from collections.abc import Iterator
from pathlib import Path

import f08_module
import fortran_constants
import fortran_entry_points
import mpi_module
from arguments import Binding
from output import NOTICE, write, write_cpp
from table import c_functions

ONLY_IN_C = {"Status_c2f", "Status_f2c", "Status_c2f08", "Status_f082c"}
# These were deprecated before mpi_f08 was made.
NOT_IN_F08 = {"Keyval_create", "Keyval_free", "Attr_put", "Attr_get", "Attr_delete"}


def bindings_of(abi: str) -> Iterator[Binding]:
    for function in c_functions(abi):
        if "tool" in function.marks or function.name in ONLY_IN_C:
            continue
        f08 = Binding(function, abi, is_f08=True)
        if not f08.is_large:
            yield Binding(function, abi, is_f08=False)
        is_removed = "legacy" in function.marks and "f08" not in function.name
        if not (is_removed or function.name in NOT_IN_F08):
            yield f08


def main(abi: str, directory: Path) -> None:
    bindings = list(bindings_of(abi))
    headers = ["attribute_values", "callbacks", "conversions", "strings"]
    if abi == "mpich":
        headers += ["array_sections"]
        modules = mpi_module.source(bindings) + f08_module.source(bindings)
        write(directory / "mpif.h", fortran_constants.mpif_h())
    else:
        headers += ["handle_arrays"]
        modules = f08_module.openmpi_source()
    write(directory / "modules.f90", f"! {NOTICE}\n{modules}")
    write_cpp(directory / "entry_points.cpp", [f"runtime/mpi/fortran/{name}.hpp" for name in headers],
              fortran_entry_points.source(abi, bindings))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("mpich", "openmpi"):
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
