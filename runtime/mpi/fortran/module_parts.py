"""The pieces of Fortran that several modules have."""
from collections.abc import Iterable
from dataclasses import dataclass

from arguments import INTEGERS
from constants import OBJECT_HANDLES

STATUS_FIELDS = {"mpich": "count_lo, count_hi_and_cancelled, MPI_SOURCE, MPI_TAG, MPI_ERROR",
                 "openmpi": "MPI_SOURCE, MPI_TAG, MPI_ERROR, internal(3)"}


@dataclass(frozen=True)
class Part:
    """What one feature adds to a module, before and after CONTAINS."""

    specification: str
    procedures: str = ""


def lines(statements: Iterable[str]) -> str:
    return "".join(statement + "\n" for statement in statements)


def module(name: str, uses: list[str], *parts: Part) -> str:
    """The module keeps the names of iso_c_binding to itself, since a program may have its own."""
    return (f"module {name}\nuse, intrinsic :: iso_c_binding, only: c_int, c_ptr\n{lines('use ' + u for u in uses)}"
            f"implicit none\nprivate :: c_int, c_ptr\n{''.join(part.specification for part in parts)}"
            f"contains\n{''.join(part.procedures for part in parts)}end module\n")


def procedure(name: str, declarations: dict[str, str], result: str | None = None, body: str | None = None) -> str:
    """Without a body, this is for an interface block. Each declaration has {} for its argument's name."""
    start = f"{INTEGERS.get(result, 'double precision')} function" if result else "subroutine"
    declared = lines(text.format(dummy) for dummy, text in declarations.items())
    return (f"{start} {name}({', '.join(declarations)})\n"
            + (f"import\n{declared}" if body is None else f"{declared}{body}\n") + f"end {start.split()[-1]}\n")


def derived_types(abi: str) -> Part:
    fields = {section.c_type: "MPI_VAL" for section in OBJECT_HANDLES} | {"MPI_Status": STATUS_FIELDS[abi]}
    return Part("".join(f"type, bind(C) :: {name}\ninteger(c_int) :: {listed}\nend type\n"
                        for name, listed in fields.items()))


def comparisons(equal: str, unequal: str, sides: tuple[str, str] = ("handle", "handle")) -> Part:
    """The operators == and /= for each type of handle. The names of the functions have {} for the type."""
    specification = procedures = ""
    for section in OBJECT_HANDLES:
        types = [f"type({section.c_type})" if side == "handle" else "integer" for side in sides]
        left, right = (name + "%MPI_VAL" if side == "handle" else name for name, side in zip("ab", sides))
        for pattern, operator in ((equal, "=="), (unequal, "/=")):
            name = pattern.format(section.name.lower())
            specification += (f"interface operator({operator})\nmodule procedure {name}\nend interface\n"
                              f"private :: {name}\n")
            procedures += (f"elemental logical function {name}(a, b)\n{types[0]}, intent(in) :: a\n"
                           f"{types[1]}, intent(in) :: b\n{name} = {left} {operator} {right}\nend function\n")
    return Part(specification, procedures)


def sizeofs(specifics: dict[str, tuple[str, int]]) -> Part:
    """MPI_SIZEOF, from each specific's suffix, type and size. One procedure serves every rank."""
    names = lines(f"module procedure mpi_sizeof_{suffix}" for suffix in specifics)
    return Part(f"interface MPI_Sizeof\n{names}end interface\n", "".join(
        procedure(f"mpi_sizeof_{suffix}", {"x": fortran_type + " :: {}(..)", "size": "integer, intent(out) :: {}",
                                           "ierror": "integer, optional, intent(out) :: {}"},
                  body=f"size = {size}\nif (present(ierror)) ierror = 0")
        for suffix, (fortran_type, size) in specifics.items()))
