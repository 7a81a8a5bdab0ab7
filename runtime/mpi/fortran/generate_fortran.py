#!/usr/bin/env python3
"""Turn the table of MPI functions into mpif.h, the source of the mpi module, and the Fortran entry points.

usage: PYTHONPATH=../bindings generate_fortran.py MPIF_H MPI_F90 BINDINGS_CPP
"""
import sys
from pathlib import Path

import constants
import modules
from arguments import IERROR, arguments
from table import Function, read_table

NOTICE = "Generated from runtime/mpi/*/api.txt. Do not edit."


def other_names(name: str) -> str:
    """Compilers differ in case and underscores. All are weak but pmpi_name_, so that a profiler can replace them."""
    own = f"pmpi_{name.lower()}_"
    forms = [form for base in (own[1:-1], own[:-1]) for form in (base.upper(), base, base + "_", base + "__")]
    return 'asm("' + "".join(f".weak {form}; .set {form}, {own};" for form in forms if form != own) + '");\n'


def entry_point(function: Function) -> str:
    """It calls MPI_ and not PMPI_, so a profiler that is written in C sees Fortran's calls too."""
    listed = arguments(function)
    parameters = [f"{a.arrives_as} {a.name}" for a in listed]
    parameters += [f"std::size_t {a.name}_length" for a in listed if a.is_text]
    passed = ["nullptr"] * 2 if function.name in ("Init", "Init_thread") else []
    passed += [a.passed for a in listed if a.passed]
    outcome = "return " if function.result else "*ierror = " if IERROR in listed else ""
    statements = [*(a.before for a in listed), f"{outcome}MPI_{function.name}({', '.join(passed)});",
                  *(a.after for a in listed)]
    body = "".join(f"  {statement}\n" for statement in statements if statement)
    return (f"{function.result or 'void'} pmpi_{function.name.lower()}_({', '.join(parameters)}) {{\n{body}}}\n"
            + other_names(function.name))


def predefined_callback(name: str) -> str:
    value = "MPI_Aint" if name.startswith(("COMM_", "TYPE_", "WIN_")) else "MPI_Fint"
    start = f"MPI_Fint*, MPI_Fint*, {value}*"
    if name.endswith("DUP_FN"):
        parameters, body = f"{start}, {value}* in, {value}* out, int* flag", "*out = *in; *flag = 1;"
    elif name.endswith("COPY_FN"):
        parameters, body = f"{start}, {value}*, {value}*, int* flag", "*flag = 0;"
    elif name.endswith("DELETE_FN"):
        parameters, body = f"{start}, {value}*", ""
    else:
        # Only its address has a meaning.
        parameters, body = "void*, MPI_Fint*, MPI_Fint*, void*, MPI_Offset*, MPI_Aint*", "*ierror = MPI_ERR_CONVERSION;"
    return (f"void pmpi_{name.lower()}_({parameters}, MPI_Fint* ierror) {{ *ierror = MPI_SUCCESS; {body} }}\n"
            + other_names(name))


def main(outputs: list[Path]) -> None:
    functions = [f for f in read_table() if not f.name.endswith(("_c2f", "_f2c"))]
    definitions = [*map(entry_point, functions), *map(predefined_callback, constants.PREDEFINED_CALLBACKS),
                   "// The caller's compiler must assume that the buffer has changed, which is all that it is for.\n"
                   "void pmpi_f_sync_reg_(void*) {}\n" + other_names("F_sync_reg")]
    includes = "".join(f'#include "runtime/mpi/fortran/{name}.hpp"\n'
                       for name in ("attribute_values", "callbacks", "conversions"))
    texts = [
        f"! berth's MPI, for fixed and free form. The values are MPICH's.\n{constants.declarations()}",
        f"! {NOTICE}\n{modules.source(functions)}",
        f"// {NOTICE}\n{includes}\nusing namespace berth::runtime::fortran;\n\n#pragma GCC visibility push(default)\n"
        'extern "C" {\n\n' + "\n".join(definitions) + "\n}\n#pragma GCC visibility pop\n",
    ]
    for path, text in zip(outputs, texts):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main([Path(argument) for argument in sys.argv[1:]])
