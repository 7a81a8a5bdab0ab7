#!/usr/bin/env python3
"""Turn the tables into the core's constants, the declarations of its functions, and its entries.

usage: generate_core.py DIRECTORY
An entry is what every ABI calls. It checks its arguments, calls the function of the same name in the namespace api,
and passes any exception to an error handler.
"""
import sys
from pathlib import Path

from constants import SECTIONS, Section
from output import in_namespace, write_cpp
from table import Function, read_table

CORE = "berth::runtime::mpi"


def constants_of(section: Section) -> str:
    if section.kind == "addresses":
        # A pointer with such a value cannot be a constant expression, so the core compares addresses.
        return "".join(f"inline constexpr MPI_Aint {c.name} = {c.core};\n" for c in section.constants)
    enum = f"enum class {section.c_type} : std::uint32_t {{}};\n" if section.kind == "handles" else ""
    return enum + "".join(f"inline constexpr {section.c_type} {c.name}{{{c.core}}};\n" for c in section.constants)


def first_of_kind(function: Function, kind: str) -> str | None:
    return next((p.names[0] for p in function.parameters if p.kind_name == kind), None)


def error_route(function: Function) -> str:
    """The call that passes an error to the handler of the object that the function works on."""
    if "tool" in function.marks:
        return "caught_failure().code"
    name = f'"MPI_{function.name}"'
    if function.name == "Session_init":
        return f"handle_error_with(errhandler, {name}, MPI_SESSION_NULL)"
    if "_create_from_group" in function.name:
        return f"handle_error_with(errhandler, {name}, MPI_COMM_NULL)"
    if function.name in ("File_open", "File_delete", "Register_datarep"):
        return f"handle_error({name}, MPI_FILE_NULL)"
    if file := first_of_kind(function, "Raw<MPI_File>"):
        return f"handle_error({name}, {file})"
    for handle in ("File", "Win", "Session", "Comm"):
        if given := first_of_kind(function, f"MPI_{handle}"):
            return f"handle_error({name}, {given})"
        if freed := first_of_kind(function, f"Changed<MPI_{handle}>"):
            return f"handle_error({name}, {freed} != nullptr ? *{freed} : MPI_{handle.upper()}_NULL)"
    return f"handle_error({name}, MPI_COMM_NULL)"


def api_declaration(function: Function) -> str:
    types = [p.kind.cpp_type for p in function.parameters if p.kind.cpp_type]
    types += ["Schedule&"] if "collective" in function.marks else []
    return f"{function.result or 'void'} {function.name.lower()}({', '.join(types)});"


def statements(function: Function) -> str:
    comm = first_of_kind(function, "MPI_Comm")
    arguments = [p.kind.conversion.format(*p.names).replace(f"comm_of({comm})", "on")
                 for p in function.parameters if p.kind.conversion]
    start = f"Comm& on = comm_of({comm}); " if comm else ""
    name = function.name.lower()
    if "collective" in function.marks:
        return f"{start}Schedule schedule(on); api::{name}({', '.join(arguments)}, schedule); schedule.finish();"
    if not function.marks & {"nonblocking", "persistent"}:
        return f"{start}api::{name}({', '.join(arguments)});"
    start += f"MPI_Request& made = {arguments.pop()}; "
    if "persistent" in function.marks:
        start += arguments.pop() + "; "
    blocking, finish = (name[1:], "start") if "nonblocking" in function.marks else (name[:-5], "persistent_request")
    return (f"{start}auto schedule = nonblocking_schedule(on); "
            f"api::{blocking}({', '.join(arguments)}, *schedule); made = mpi::{finish}(std::move(schedule));")


def entry_signature(function: Function, name: str) -> str:
    listed = ", ".join(f"{a.core_type} {a.name}" for a in function.arguments() if a.core_type)
    return f"{function.result or 'int'} {name}({listed})"


def general_name(function: Function) -> str:
    return ("general_" if "hottest" in function.marks else "") + function.name.lower()


def fast_path_call(function: Function) -> str:
    return f"fast_path::{function.name.lower()}({', '.join(a.name for a in function.arguments())})"


def entry_declaration(function: Function) -> str:
    declaration = entry_signature(function, general_name(function)) + ";"
    if "hottest" not in function.marks:
        return declaration
    # This is inline, so that each ABI has its own copy of the fast path.
    name = function.name.lower()
    names = ", ".join(a.name for a in function.arguments())
    return (f"{declaration}\ninline {entry_signature(function, name)} {{\n"
            f"  if (library_state == LibraryState::running && {fast_path_call(function)}) return MPI_SUCCESS;\n"
            f"  return general_{name}({names});\n}}")


def entry_definition(function: Function) -> str:
    if function.result:
        body = f"  return {statements(function)}"
    else:
        when = ", CallGuard::anytime" if function.marks & {"anytime", "tool"} else ""
        # Under MPI_THREAD_MULTIPLE, the fast path is tried only now that the guard holds the lock.
        fast = (f"if (library_state != LibraryState::running && {fast_path_call(function)}) return MPI_SUCCESS;\n    "
                if "hottest" in function.marks else "")
        body = (f'  try {{\n    const CallGuard guard("MPI_{function.name}"{when});\n'
                f"    {fast}{statements(function)}\n"
                f"    return MPI_SUCCESS;\n  }} catch (...) {{\n    return {error_route(function)};\n  }}")
    flatten = "BERTH_FLATTEN " if function.marks & {"hot", "hottest"} else ""
    return f"{flatten}{entry_signature(function, general_name(function))} {{\n{body}\n}}\n"


def main(directory: Path) -> None:
    functions = read_table()
    own = [function for function in functions if not function.marks & {"nonblocking", "persistent"}]
    folder = directory / "runtime/mpi"
    write_cpp(folder / "constants.hpp", ["<cstdint>"],
              in_namespace(CORE, "using MPI_Aint = long;\nusing MPI_Count = long;\nusing MPI_Offset = long;\n",
                           *map(constants_of, SECTIONS)))
    write_cpp(folder / "api.hpp", ["runtime/mpi/core/arguments.hpp"],
              in_namespace(CORE + "::api", *map(api_declaration, own)))
    write_cpp(folder / "entries.hpp", ["runtime/mpi/point_to_point/fast_paths.hpp", "runtime/support/flatten.hpp"],
              in_namespace(CORE + "::entry", *map(entry_declaration, functions)))
    # The entries whose speed matters most are compiled together with the functions that they call.
    hot = [f for f in functions if f.marks & {"hot", "hottest", "collective"}]
    for name, listed in (("hot_entries.cpp", hot), ("entries.cpp", [f for f in functions if f not in hot])):
        write_cpp(directory / name,
                  ["runtime/mpi/entries.hpp", "runtime/mpi/api.hpp", "runtime/mpi/collectives/schedule/schedule.hpp"],
                  in_namespace(CORE + "::entry", *map(entry_definition, listed)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
