"""Fortran's declarations of the constants in constants.txt. Those for mpif.h suit both fixed and free form."""
from collections.abc import Iterator

from constants import OBJECT_HANDLES, SECTIONS

PREDEFINED_CALLBACKS = ["CONVERSION_FN_NULL"] + [owner + name for owner in ("", "COMM_", "TYPE_", "WIN_")
                                                 for name in ("NULL_COPY_FN", "NULL_DELETE_FN", "DUP_FN")]
ONLY_IN_FORTRAN = {"MPI_VERSION": 5, "MPI_SUBVERSION": 0, "MPI_INTEGER_KIND": 4, "MPI_ADDRESS_KIND": 8,
                   "MPI_COUNT_KIND": 8, "MPI_OFFSET_KIND": 8}
# Only their addresses matter. mpich_sentinels.cpp has the same layout.
COMMON_BLOCKS = {
    "MPIPRIV1": ["MPI_BOTTOM", "MPI_IN_PLACE", "MPI_STATUS_IGNORE(MPI_STATUS_SIZE)"],
    "MPIPRIV2": ["MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1)", "MPI_ERRCODES_IGNORE(1)"],
    "MPIPRIVC": ["MPI_ARGVS_NULL(1, 1)", "MPI_ARGV_NULL(1)"],
    "MPIFCMB5": ["MPI_UNWEIGHTED(1)"],
    "MPIFCMB9": ["MPI_WEIGHTS_EMPTY(1)"],
    "MPIFCMBA": ["MPI_BUFFER_AUTOMATIC"],
}


def signed(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


def handles(abi: str) -> Iterator[tuple[str, str, int]]:
    """The type, the name and the value of each predefined handle."""
    for section in OBJECT_HANDLES:
        yield from ((section.c_type, c.name, signed(c.values[abi].number))
                    for c in section.constants if abi in c.values)


def integers() -> dict[str, int]:
    """The constants of MPICH's ABI that are not handles."""
    found = dict(ONLY_IN_FORTRAN)
    for section in SECTIONS:
        for constant in section.constants if section.kind not in ("handles", "addresses") else []:
            name, value = constant.name, constant.core
            if name.startswith("MPI_F_"):
                # These are C's names for the size of a status and its subscripts, which start at 0 there.
                found[name.replace("_F_", "_")] = value + (name != "MPI_F_STATUS_SIZE")
            elif name.startswith("MPI_") and not name.startswith("MPI_T_"):
                # A Fortran string has no terminator, and a predefined key tells which language it came from.
                is_key = section.name == "Key" and name != "MPI_KEYVAL_INVALID"
                found[name] = value - name.startswith("MPI_MAX_") + is_key
    return found


def parameters(values: dict[str, int], subarrays_supported: bool) -> Iterator[str]:
    for name, value in values.items():
        yield f"INTEGER(KIND=MPI_OFFSET_KIND) {name}" if name == "MPI_DISPLACEMENT_CURRENT" else f"INTEGER {name}"
        yield f"PARAMETER ({name}={value})"
    for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"):
        yield from (f"LOGICAL {name}", f"PARAMETER ({name}=.{str(subarrays_supported).upper()}.)")


def shared_statements() -> Iterator[str]:
    """What mpif.h and the mpi module both declare."""
    yield from parameters(integers() | {name: value for _, name, value in handles("mpich")}, subarrays_supported=False)
    for block, members in COMMON_BLOCKS.items():
        yield from (f"{'CHARACTER' if 'ARGV' in member else 'INTEGER'} {member}" for member in members)
        yield f"COMMON /{block}/ {', '.join(member.partition('(')[0] for member in members)}"
        yield f"SAVE /{block}/"
    yield from (f"EXTERNAL MPI_{name}" for name in PREDEFINED_CALLBACKS)


def mpif_h() -> str:
    statements = list(shared_statements())
    for result, names in (("DOUBLE PRECISION", ("WTIME", "WTICK")),
                          ("INTEGER(KIND=MPI_ADDRESS_KIND)", ("AINT_ADD", "AINT_DIFF"))):
        statements += [f"{start} MPI_{name}, PMPI_{name}" for name in names for start in (result, "EXTERNAL")]
    return ("! berth's MPI, for fixed and free form. The values are MPICH's.\n"
            + "".join(f"      {statement}\n" for statement in statements))
