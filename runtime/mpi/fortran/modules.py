"""The source of the mpi module. Its parts have MPICH's names, since programs refer to their symbols."""
import constants
from arguments import ANY_TYPE, INTEGERS, arguments
from table import Function

HANDLES = ["Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Win"]
# The suffix of each specific MPI_SIZEOF, its type, and the bytes in one.
SIZES = {"i1": ("integer(1)", 1), "i2": ("integer(2)", 2), "i": ("integer(4)", 4), "i8": ("integer(8)", 8),
         "i16": ("integer(16)", 16), "r": ("real(4)", 4), "d": ("real(8)", 8), "q": ("real(16)", 16),
         "cx": ("complex(4)", 8), "dcx": ("complex(8)", 16), "qcx": ("complex(16)", 32), "l": ("logical", 4),
         "ch": ("character(*)", 1)}


def handle_type(name: str) -> str:
    return f"""type, bind(C) :: MPI_{name}
integer(c_int) :: MPI_VAL
end type
interface operator(==)
module procedure {name}eq
end interface
interface operator(/=)
module procedure {name}neq
end interface
private :: {name}eq, {name}neq
"""


def comparison(name: str, suffix: str, operator: str) -> str:
    return f"""elemental logical function {name}{suffix}(a, b)
type(MPI_{name}), intent(in) :: a, b
{name}{suffix} = a%MPI_VAL {operator} b%MPI_VAL
end function
"""


def constants_module() -> str:
    comparisons = "".join(comparison(name, "eq", "==") + comparison(name, "neq", "/=") for name in HANDLES)
    return f"""module mpi_constants
use, intrinsic :: iso_c_binding, only: c_int
implicit none
private :: c_int
{constants.declarations()}
type, bind(C) :: MPI_Status
integer(c_int) :: count_lo, count_hi_and_cancelled, MPI_SOURCE, MPI_TAG, MPI_ERROR
end type
{"".join(map(handle_type, HANDLES))}contains
{comparisons}end module
"""


def sizeof(suffix: str, fortran_type: str, size: int) -> str:
    return f"""subroutine mpi_sizeof_{suffix}(x, size, ierror)
{fortran_type} :: x(..)
integer, intent(out) :: size, ierror
size = {size}
ierror = 0
end subroutine
"""


def sizeofs_module() -> str:
    """One procedure serves every rank. Programs built with MPICH call the ones that end in v for arrays."""
    specifics = "".join(f"module procedure mpi_sizeof_{suffix}\n" for suffix in SIZES)
    bodies = "".join(sizeof(suffix + rank, *size) for suffix, size in SIZES.items() for rank in ("", "v"))
    return (f"module mpi_sizeofs\nimplicit none\ninterface MPI_SIZEOF\n{specifics}end interface\n"
            f"contains\n{bodies}end module\n")


def interface(name: str, result: str | None, declarations: dict[str, str]) -> str:
    start = f"{INTEGERS[result]} function" if result else "subroutine"
    body = "".join(text.format(dummy) + "\n" for dummy, text in declarations.items())
    return (f"interface\n{start} MPI_{name}({', '.join(declarations)})\nimport\n{body}end\nend interface\n"
            f"procedure(MPI_{name}) :: PMPI_{name}\n")


def source(functions: list[Function]) -> str:
    # The clocks are declared with the constants.
    interfaces = [interface(f.name, f.result, {a.standard_name: a.declaration for a in arguments(f)})
                  for f in functions if f.result != "double"]
    interfaces.append(interface("F_sync_reg", None, {"buf": ANY_TYPE}))
    return (f"{constants_module()}{sizeofs_module()}module mpi\nuse mpi_constants\nuse mpi_sizeofs, only: MPI_SIZEOF\n"
            f"implicit none\n{''.join(interfaces)}end module\n")
