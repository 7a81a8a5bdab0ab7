"""Read the table of MPI functions, which is the file api.txt in the folder of each chapter. An entry reads:

    [MARK...] [RESULT] Name(KIND name..., ...)

kinds.py says what each kind of parameter means. A function with a count also gets its large-count form, Name_c.
The marks are:
    anytime     may be called before MPI_Init and after MPI_Finalize
    hot         on the short-message path: all that it calls is inlined, unless marked noinline
    hottest     is hot, and first tries its function in point_to_point/fast_paths.hpp
    collective  also has a nonblocking and a persistent form. All give the implementation a Schedule as well
    legacy      is not in the standard ABI
    tool        belongs to the tools interface. It may be called at any time, and calls no error handler
"""
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from constants import HERE
from kinds import Kind, Slot, kind_named

MARKS = "anytime|hot|hottest|collective|legacy|tool"


@dataclass(frozen=True)
class Parameter:
    kind_name: str
    names: list[str]

    @property
    def kind(self) -> Kind:
        return kind_named(self.kind_name)


@dataclass(frozen=True)
class Argument:
    """A slot of one function, with the names filled in."""

    name: str
    kind_name: str
    declaration: str
    core_type: str
    to_core: str


@dataclass(frozen=True)
class Function:
    # A large-count form has the name of the other form here.
    name: str
    result: str | None
    # Besides the table's marks, the other forms of a collective have "nonblocking" or "persistent".
    marks: frozenset[str]
    parameters: list[Parameter]
    is_large: bool = False

    @property
    def c_name(self) -> str:
        """The name without MPI_ or PMPI_."""
        return self.name + "_c" if self.is_large else self.name

    def slots(self) -> Iterator[tuple[Parameter, str, Slot]]:
        for parameter in self.parameters:
            for name, slot in zip(parameter.names, parameter.kind.slots, strict=True):
                yield parameter, name, slot.large if self.is_large and slot.large else slot

    def arguments(self) -> list[Argument]:
        def filled(text: str, name: str, parameter: Parameter) -> str:
            return text.format(name=name, names=parameter.names, first=self.parameters[0].names[0])
        return [Argument(name, parameter.kind_name, filled(slot.declaration, name, parameter), slot.core_type,
                         filled(slot.to_core, name, parameter)) for parameter, name, slot in self.slots()]

    def signature(self, prefix: str) -> str:
        listed = ", ".join(argument.declaration for argument in self.arguments() if argument.declaration)
        return f"{self.result or 'int'} {prefix}_{self.c_name}({listed or 'void'})"


def read_chapter(path: Path) -> Iterator[Function]:
    for entry in re.sub(r"#.*", "", path.read_text()).replace(",\n", ",").splitlines():
        if not entry.strip():
            continue
        match = re.fullmatch(rf"((?:(?:{MARKS}) )*)(?:(\w+) )?(\w+)\((.*)\)", entry)
        if not match:
            sys.exit(f"{path}: cannot read {entry!r}")
        marks, result, name, listed = match.groups()
        # A kind that has no C parameter needs no name in the table.
        parameters = [Parameter(words[0], words[1:] or [f"implicit{index}"])
                      for index, item in enumerate(listed.split(",")) if (words := item.split())]
        yield Function(name, result, frozenset(marks.split()), parameters)
        if "collective" in marks:
            request = Parameter("MPI_Request*", ["request"])
            yield Function("I" + name.lower(), None, frozenset({"nonblocking"}), [*parameters, request])
            yield Function(name + "_init", None, frozenset({"persistent"}),
                           [*parameters, Parameter("Hints", ["info"]), request])


def read_table() -> list[Function]:
    """The functions that the core has an entry for. Each also serves its large-count form."""
    return [function for path in sorted(HERE.parent.glob("*/api.txt")) for function in read_chapter(path)]


def is_in_abi(function: Function, abi: str) -> bool:
    if abi == "standard":
        return "legacy" not in function.marks
    # Open MPI has no large counts, and a program such as mpi4py tells so by the absence of their functions.
    return abi != "openmpi" or not function.c_name.endswith("_c")


def c_functions(abi: str) -> Iterator[Function]:
    """The functions of an ABI, with any large-count forms."""
    for function in read_table():
        has_count = any(slot.large for _, _, slot in function.slots())
        forms = [function, replace(function, is_large=True)] if has_count else [function]
        yield from (form for form in forms if is_in_abi(form, abi))
