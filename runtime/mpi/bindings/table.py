"""Read the table of MPI functions, which is the file api.txt in the folder of each chapter. An entry reads:

    [MARK] [RESULT] Name(KIND name..., ...)

KINDS says what each kind of parameter means. The marks are:
    anytime     may be called before MPI_Init and after MPI_Finalize
    hot         on the short-message path: all that it calls is inlined, unless marked noinline
    hottest     is hot, and first tries its function in point_to_point/fast_paths.hpp
    collective  also has a nonblocking form. Both give the implementation a Schedule as its last argument
"""
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Kind:
    """One argument of the C++ function, made from some C parameters. {0}, {1}... are their names."""

    c_parameters: str
    cpp_type: str
    conversion: str


def buffers(direction: str, pointer: str) -> dict[str, Kind]:
    block = pointer + "{0}, int {1}, MPI_Datatype {2}"
    lists = pointer + "{0}, const int {1}[], const int {2}[], "
    return {
        direction: Kind(block, "const Data&", "checked_data({0}, {1}, {2})"),
        # The rest matter only on some ranks, or may be MPI_IN_PLACE, so the implementation checks them.
        f"Maybe{direction}": Kind(block, "const UncheckedData&", "UncheckedData{{{0}, {1}, {2}}}"),
        f"{direction}V": Kind(lists + "MPI_Datatype {3}", "const BlockList&", "BlockList{{{0}, {1}, {2}, {3}}}"),
        f"{direction}W": Kind(lists + "const MPI_Datatype {3}[]", "const BlockList&",
                              "BlockList{{{0}, {1}, {2}, MPI_DATATYPE_NULL, {3}}}"),
        f"{direction}WideW": Kind(pointer + "{0}, const int {1}[], const MPI_Aint {2}[], const MPI_Datatype {3}[]",
                                  "const BlockList&", "BlockList{{{0}, {1}, nullptr, MPI_DATATYPE_NULL, {3}, {2}}}"),
    }


# `on` is the call's communicator.
KINDS = buffers("In", "const void *") | buffers("Out", "void *") | {
    "Operands": Kind("const void *{0}, void *{1}, int {2}, MPI_Datatype {3}", "const Operands&",
                     "Operands{{{0}, {1}, {2}, {3}}}"),
    "Target": Kind("int {0}, MPI_Aint {1}, int {2}, MPI_Datatype {3}", "const Target&",
                   "Target{{{0}, {1}, {2}, {3}}}"),
    "int": Kind("int {0}", "int", "{0}"),
    "Logical": Kind("int {0}", "bool", "{0} != 0"),
    "MPI_Aint": Kind("MPI_Aint {0}", "MPI_Aint", "{0}"),
    "MPI_Count": Kind("MPI_Count {0}", "MPI_Count", "{0}"),
    "MPI_Offset": Kind("MPI_Offset {0}", "MPI_Offset", "{0}"),
    "Count": Kind("int {0}", "std::size_t", 'checked_count({0}, "{0}")'),
    "Dest": Kind("int {0}", "int", "checked_destination({0}, on)"),
    "Source": Kind("int {0}", "int", "checked_source({0}, on)"),
    "Root": Kind("int {0}", "int", "checked_root({0}, on)"),
    "Tag": Kind("int {0}", "int", "checked_tag({0})"),
    "AnyTag": Kind("int {0}", "int", "{0} == MPI_ANY_TAG ? {0} : checked_tag({0})"),
    "MPI_Comm": Kind("MPI_Comm {0}", "Comm&", "comm_of({0})"),
    "MPI_Group": Kind("MPI_Group {0}", "const Group&", "group_of({0})"),
    "MPI_Datatype": Kind("MPI_Datatype {0}", "const Datatype&", "datatype_of({0})"),
    "MPI_Op": Kind("MPI_Op {0}", "const Op&", "op_of({0})"),
    "MPI_Info": Kind("MPI_Info {0}", "Info&", "info_of({0})"),
    "MPI_Win": Kind("MPI_Win {0}", "Window&", "window_of({0})"),
    "MPI_File": Kind("MPI_File {0}", "File&", "file_of({0})"),
    # May be MPI_INFO_NULL.
    "Hints": Kind("MPI_Info {0}", "const Info&", "hints_of({0})"),
    "Status": Kind("MPI_Status *{0}", "MPI_Status*", "wanted_status({0})"),
    "Statuses": Kind("MPI_Status *{0}", "MPI_Status*", "wanted_status({0})"),
    "GivenStatus": Kind("const MPI_Status *{0}", "const MPI_Status&", 'required(wanted_status({0}), "{0}")'),
    "ChangedStatus": Kind("MPI_Status *{0}", "MPI_Status&", 'required(wanted_status({0}), "{0}")'),
    "Text": Kind("char *{0}", "char*", '&required({0}, "{0}")'),
    "GivenText": Kind("const char *{0}", "std::string_view", '&required({0}, "{0}")'),
    "Pointer": Kind("void *{0}", "void*&", 'required(static_cast<void**>({0}), "{0}")'),
    "Requests": Kind("int {0}, MPI_Request {1}[]", "std::span<MPI_Request>", 'checked_span({1}, {0}, "{0}")'),
    "Ints": Kind("int {0}, const int {1}[]", "std::span<const int>", 'checked_span({1}, {0}, "{0}")'),
    "Ranges": Kind("int {0}, int {1}[][3]", "std::span<RankRange>", 'checked_span({1}, {0}, "{0}")'),
    # Further arguments, which are ignored.
    "...": Kind("...", "", ""),
}


def kind_named(name: str) -> Kind:
    """Besides KINDS: Raw<T> and T[] are passed on as they are, and T* is a result that must not be null."""
    c_type = name.replace("-", " ")
    if name in KINDS:
        return KINDS[name]
    if name.startswith("Raw<"):
        return Kind(c_type[4:-1] + " {0}", c_type[4:-1], "{0}")
    if name.endswith("[]"):
        return Kind(c_type[:-2] + " {0}[]", c_type[:-2] + "*", "{0}")
    if name.endswith("*"):
        return Kind(c_type[:-1] + " *{0}", c_type[:-1] + "&", 'berth::runtime::mpi::required({0}, "{0}")')
    sys.exit(f"the MPI table: {name} is not a kind of parameter")


@dataclass(frozen=True)
class Parameter:
    kind_name: str
    names: list[str]

    @property
    def kind(self) -> Kind:
        return kind_named(self.kind_name)


@dataclass(frozen=True)
class Function:
    name: str
    result: str | None
    # As in the table, or "nonblocking" for the other form of a collective.
    mark: str | None
    parameters: list[Parameter]

    def signature(self, prefix: str) -> str:
        listed = ", ".join(p.kind.c_parameters.format(*p.names) for p in self.parameters)
        return f"{self.result or 'int'} {prefix}_{self.name}({listed or 'void'})"


def read_chapter(path: Path) -> Iterator[Function]:
    for entry in re.sub(r"#.*", "", path.read_text()).replace(",\n", ",").splitlines():
        if not entry.strip():
            continue
        match = re.fullmatch(r"(?:(anytime|hot|hottest|collective) )?(?:(\w+) )?(\w+)\((.*)\)", entry)
        if not match:
            sys.exit(f"{path}: cannot read {entry!r}")
        mark, result, name, listed = match.groups()
        parameters = [Parameter(words[0], words[1:]) for item in listed.split(",") if (words := item.split())]
        yield Function(name, result, mark, parameters)
        if mark == "collective":
            yield Function("I" + name.lower(), None, "nonblocking",
                           [*parameters, Parameter("MPI_Request*", ["request"])])


def read_table() -> list[Function]:
    return [function for path in sorted(HERE.parent.glob("*/api.txt")) for function in read_chapter(path)]
