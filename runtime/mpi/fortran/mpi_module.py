"""The source of the mpi module. Its parts have MPICH's names, since programs refer to their symbols."""
from arguments import ANY_TYPE, Binding, arguments
from fortran_constants import shared_statements
from module_parts import Part, comparisons, derived_types, lines, module, procedure, sizeofs

SIZES = {"i1": ("integer(1)", 1), "i2": ("integer(2)", 2), "i": ("integer(4)", 4), "i8": ("integer(8)", 8),
         "i16": ("integer(16)", 16), "r": ("real(4)", 4), "d": ("real(8)", 8), "q": ("real(16)", 16),
         "cx": ("complex(4)", 8), "dcx": ("complex(8)", 16), "qcx": ("complex(16)", 32), "l": ("logical", 4),
         "ch": ("character(*)", 1)}


def interface(name: str, declarations: dict[str, str], result: str | None = None) -> Part:
    return Part(f"interface\n{procedure('MPI_' + name, declarations, result)}end interface\n"
                f"procedure(MPI_{name}) :: PMPI_{name}\n")


def source(bindings: list[Binding]) -> str:
    interfaces = [interface(b.name, {a.standard_name: a.declaration for a in arguments(b)}, b.function.result)
                  for b in bindings if not b.is_f08]
    return (module("mpi_constants", [], Part(lines(shared_statements())), derived_types("mpich"),
                   comparisons("{}eq", "{}neq"))
            + module("mpi_sizeofs", [], sizeofs(SIZES))
            + module("mpi", ["mpi_constants", "mpi_sizeofs, only: MPI_Sizeof"], *interfaces,
                     interface("F_sync_reg", {"buf": ANY_TYPE})))
