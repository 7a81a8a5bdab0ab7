"""Fortran's declarations of the constants in mpi.h.in, in lines that suit both fixed and free form."""
import re
from collections.abc import Iterator

from table import HERE

PREDEFINED_CALLBACKS = ["CONVERSION_FN_NULL"] + [owner + name for owner in ("", "COMM_", "TYPE_", "WIN_")
                                                 for name in ("NULL_COPY_FN", "NULL_DELETE_FN", "DUP_FN")]
ONLY_IN_FORTRAN = {"MPI_STATUS_SIZE": 5, "MPI_SOURCE": 3, "MPI_TAG": 4, "MPI_ERROR": 5, "MPI_INTEGER_KIND": 4,
                   "MPI_ADDRESS_KIND": 8, "MPI_COUNT_KIND": 8, "MPI_OFFSET_KIND": 8}
# Their addresses are what matters. conversions.hpp has the same layout.
COMMON_BLOCKS = {
    "MPIPRIV1": ["MPI_BOTTOM", "MPI_IN_PLACE", "MPI_STATUS_IGNORE(MPI_STATUS_SIZE)"],
    "MPIPRIV2": ["MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1)", "MPI_ERRCODES_IGNORE(1)"],
    "MPIFCMB5": ["MPI_UNWEIGHTED(1)"],
    "MPIFCMB9": ["MPI_WEIGHTS_EMPTY(1)"],
}
ATTRIBUTE_KEYS = range(0x64000000, 0x68000000)


def values() -> dict[str, int]:
    found = dict(ONLY_IN_FORTRAN)
    for name, text in re.findall(r"^#define (MPI_[A-Z0-9_]+) (.*)", (HERE / "mpi.h.in").read_text(), re.MULTILINE):
        if "*" in text or name.removeprefix("MPI_") in PREDEFINED_CALLBACKS:
            continue
        word = re.sub(r"\(MPI_\w+\)", "", text).strip("()")
        if word in found:
            found[name] = found[word]
            continue
        value = (int(word, 0) + 2**31) % 2**32 - 2**31
        # A Fortran string has no terminator, and a predefined key tells which language it came from.
        found[name] = value - name.startswith("MPI_MAX_") + (value in ATTRIBUTE_KEYS)
    return found


def statements() -> Iterator[str]:
    for name, value in values().items():
        yield f"INTEGER(KIND=MPI_OFFSET_KIND) {name}" if name == "MPI_DISPLACEMENT_CURRENT" else f"INTEGER {name}"
        yield f"PARAMETER ({name}={value})"
    for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"):
        yield from (f"LOGICAL {name}", f"PARAMETER ({name}=.FALSE.)")
    for block, members in COMMON_BLOCKS.items():
        yield from (f"INTEGER {member}" for member in members)
        yield f"COMMON /{block}/ {', '.join(member.partition('(')[0] for member in members)}"
        yield f"SAVE /{block}/"
    yield from (f"EXTERNAL MPI_{name}" for name in PREDEFINED_CALLBACKS)
    clocks = "MPI_WTIME, MPI_WTICK, PMPI_WTIME, PMPI_WTICK"
    yield from (f"DOUBLE PRECISION {clocks}", f"EXTERNAL {clocks}")


def declarations() -> str:
    return "".join(f"      {statement}\n" for statement in statements())
