#!/usr/bin/env python3
"""Turn the table of MPI functions into mpi.h, the declarations of the implementation, and the C entry points.

usage: generate_c.py MPI_H API_HPP BINDINGS_CPP
"""
import sys
from pathlib import Path

from table import HERE, Function, read_table

NOTICE = "Generated from runtime/mpi/*/api.txt. Do not edit."


def first_of_kind(function: Function, *kinds: str) -> str | None:
    return next((p.names[0] for p in function.parameters if p.kind_name in kinds), None)


def error_route(function: Function) -> str:
    """The call that passes an error to the handler of the object that the function works on."""
    name = f'"MPI_{function.name}"'
    if function.name.startswith(("File_", "Register_")) and function.name != "File_create_errhandler":
        file = first_of_kind(function, "MPI_File", "Raw<MPI_File>") or "MPI_FILE_NULL"
        if function.name == "File_close":
            file = "fh != nullptr ? *fh : MPI_FILE_NULL"
        return f"handle_file_error({name}, {file})"
    window = "win != nullptr ? *win : MPI_WIN_NULL" if function.name == "Win_free" else None
    if window := window or first_of_kind(function, "MPI_Win"):
        return f"handle_window_error({name}, {window})"
    return f"handle_error({name}, {first_of_kind(function, 'MPI_Comm') or 'MPI_COMM_WORLD'})"


def declaration(function: Function) -> str:
    types = [p.kind.cpp_type for p in function.parameters if p.kind.cpp_type]
    types += ["Schedule&"] if function.mark == "collective" else []
    return f"{function.result or 'void'} {function.name.lower()}({', '.join(types)});"


def statements(function: Function) -> str:
    comm = first_of_kind(function, "MPI_Comm")
    arguments = [p.kind.conversion.format(*p.names).replace(f"comm_of({comm})", "on")
                 for p in function.parameters if p.kind.conversion]
    start = f"Comm& on = comm_of({comm}); " if comm else ""
    name = function.name.lower()
    if function.mark == "collective":
        return f"{start}Schedule schedule(on); api::{name}({', '.join(arguments)}, schedule); schedule.finish();"
    if function.mark == "nonblocking":
        return (f"{start}MPI_Request& made = {arguments.pop()}; "
                "auto schedule = std::make_unique<NonblockingSchedule>(on); "
                f"api::{name[1:]}({', '.join(arguments)}, *schedule); made = start(std::move(schedule));")
    return f"{start}api::{name}({', '.join(arguments)});"


def entry_points(function: Function) -> str:
    name = function.name
    if function.result:
        body = f"  return {statements(function)}"
    else:
        entry = f'const CallGuard guard("MPI_{name}"{", CallGuard::anytime" if function.mark == "anytime" else ""});'
        body = (f"  try {{\n    {entry}\n    {statements(function)}\n    return MPI_SUCCESS;\n  }} catch (...) {{\n"
                f"    return {error_route(function)};\n  }}")
    flatten = "__attribute__((flatten)) " if function.mark in ("hot", "hottest") else ""
    general_path = ""
    if function.mark == "hottest":
        names = ", ".join(name for p in function.parameters for name in p.names)
        signature = function.signature("general").replace(name, name.lower(), 1)
        general_path = f"{flatten}__attribute__((noinline)) static {signature} {{\n{body}\n}}\n"
        body = f"  return fast_path::{name.lower()}({names}) ? MPI_SUCCESS : general_{name.lower()}({names});"
    return (f"{general_path}{flatten}{function.signature('PMPI')} {{\n{body}\n}}\n"
            f"{function.signature('MPI')} __attribute__((weak, alias(\"PMPI_{name}\")));\n")


def main(outputs: list[Path]) -> None:
    functions = read_table()
    prototypes = "\n".join(f.signature(prefix) + ";" for prefix in ("MPI", "PMPI") for f in functions)
    declarations = "\n".join(declaration(f) for f in functions if f.mark != "nonblocking")
    definitions = "\n".join(entry_points(f) for f in functions)
    texts = [
        (HERE / "mpi.h.in").read_text().replace("@PROTOTYPES@", prototypes),
        f'// {NOTICE}\n#pragma once\n#include "runtime/mpi/core/arguments.hpp"\n\n'
        f"// NOLINTBEGIN(readability-named-parameter)\nnamespace berth::runtime::mpi::api {{\n{declarations}\n}}\n"
        "// NOLINTEND(readability-named-parameter)\n",
        f'// {NOTICE}\n#include "runtime/mpi/api.hpp"\n#include "runtime/mpi/point_to_point/fast_paths.hpp"\n'
        f'#include "runtime/mpi/collectives/schedule/schedule.hpp"\n\nusing namespace berth::runtime::mpi;\n\n'
        f'#pragma GCC visibility push(default)\nextern "C" {{\n\n{definitions}\n}}\n#pragma GCC visibility pop\n',
    ]
    for path, text in zip(outputs, texts):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main([Path(argument) for argument in sys.argv[1:]])
