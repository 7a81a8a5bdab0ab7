#!/usr/bin/env python3
"""Turn the tables into one ABI's header, its translations, and its C entry points.

usage: generate_abi.py mpich|standard|openmpi MPI_H DIRECTORY
"""
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import domains
from constants import ABIS, HERE, OBJECT_HANDLES, SECTIONS, Section, Value
from output import write, write_cpp
from table import Function, c_functions

ABI_FOLDER = HERE.parent / "abi"


@dataclass(frozen=True)
class HandleConversion:
    """A function such as MPI_Comm_c2f. It only translates, so the core has no part in it."""

    name: str
    result: str
    parameter: str
    expression: str

    def signature(self, prefix: str) -> str:
        return f"{self.result} {prefix}_{self.name}({self.parameter} handle)"


def handle_conversions(abi: str) -> Iterator[HandleConversion]:
    spellings = [("toint", "fromint", "int")] + ([("c2f", "f2c", "MPI_Fint")] if abi != "standard" else [])
    for section in OBJECT_HANDLES:
        owner, domain = section.name.replace("Datatype", "Type"), "domain::" + section.name
        for outward, inward, integer in spellings:
            yield HandleConversion(f"{owner}_{outward}", integer, section.c_type,
                                   f"{domain}::to_integer({domain}::to_core(handle))")
            yield HandleConversion(f"{owner}_{inward}", section.c_type, integer,
                                   f"{domain}::to_program({domain}::from_integer(handle))")


def c_constant(section: Section, name: str, value: Value) -> str:
    if value.is_extern:
        return f"extern {section.c_type} const {name};"
    if value.symbol:
        return f"extern char {value.symbol}[];\n#define {name} (({section.c_type}){value.symbol})"
    if section.kind in ("handles", "addresses"):
        text = f"(({section.c_type}){hex(value.number) if value.number > 9 else value.number})"
        return f"#define {name} {text}" + (" /* NOLINT(performance-no-int-to-ptr) */" if value.number < 0 else "")
    return f"#define {name} " + (f"({value.number})" if value.number < 0 else str(value.number))


def conversion_macros(abi: str) -> Iterator[str]:
    """Most of MPICH's releases have these only as macros, so a program that is to run there must not call them."""
    for each in handle_conversions(abi):
        if abi == "mpich" and each.name.endswith(("c2f", "f2c")) and not each.name.startswith("File"):
            yield from (f"#define {prefix}_{each.name}(handle) (({each.result})(handle))" for prefix in ("MPI", "PMPI"))


def header(abi: str) -> str:
    constants = ["\n".join(c_constant(section, c.name, c.values[abi]) for c in section.constants
                           if abi in c.values and c.name.startswith("MPI_")) for section in SECTIONS]
    functions: list[Function | HandleConversion] = [*c_functions(abi), *handle_conversions(abi)]
    parts = [(ABI_FOLDER / abi / "types.h").read_text(), (ABI_FOLDER / "function_types.h").read_text(), *constants,
             *("\n".join(f.signature(prefix) + ";" for f in functions) for prefix in ("MPI", "PMPI")),
             "\n".join(conversion_macros(abi))]
    return (ABI_FOLDER / "mpi.h.in").read_text().replace("@CONTENTS@", "\n\n".join(map(str.strip, parts)))


def with_weak_name(signature: str, name: str, body: str) -> str:
    """A profiling library replaces the MPI_ name, and calls the PMPI_ one."""
    return (f"{signature.replace(' MPI_' + name, ' PMPI_' + name, 1)} {{\n  return {body};\n}}\n"
            f'{signature} __attribute__((weak, alias("PMPI_{name}")));\n')


def entry_point(function: Function) -> str:
    call = f"mpi::entry::{function.name.lower()}({', '.join(a.to_core for a in function.arguments() if a.core_type)})"
    flatten = "BERTH_FLATTEN " if function.marks & {"hot", "hottest"} else ""
    return flatten + with_weak_name(function.signature("MPI"), function.c_name,
                                    call if function.result else f"error_to_program({call})")


def variables(abi: str) -> Iterator[str]:
    for symbol, name in domains.predefined_objects(abi):
        yield f"PredefinedObject {symbol}{{mpi::number_of(mpi::{name})}};"
    for section in SECTIONS:
        for constant, value in section.of(abi):
            if value.is_extern:
                yield f"extern {section.c_type} const {constant.name} = ({section.c_type}){value.number};"


def main(abi: str, mpi_h: Path, directory: Path) -> None:
    write(mpi_h, header(abi))
    folder = f"runtime/mpi/abi/{abi}"
    write_cpp(directory / "runtime/mpi/domains.hpp",
              [f"{folder}/layout.hpp", "runtime/mpi/abi/function_types.h", "runtime/mpi/abi/handles.hpp"],
              domains.source(abi))
    definitions = [*variables(abi), *map(entry_point, c_functions(abi)),
                   *(with_weak_name(each.signature("MPI"), each.name, each.expression)
                     for each in handle_conversions(abi))]
    write_cpp(directory / "entry_points.cpp",
              ["runtime/mpi/abi/arguments.hpp", "runtime/mpi/abi/callbacks.hpp", "runtime/mpi/entries.hpp"],
              "namespace mpi = berth::runtime::mpi;\nusing namespace mpi::boundary;\n\n"
              '#pragma GCC visibility push(default)\nextern "C" {\n\n' + "\n".join(definitions)
              + "\n}\n#pragma GCC visibility pop")


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ABIS:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
