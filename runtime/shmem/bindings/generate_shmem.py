#!/usr/bin/env python3
"""Turn the table of OpenSHMEM functions into the headers and the entry points.

usage: generate_shmem.py VERSION INCLUDE_DIRECTORY BINDINGS_CPP
"""
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
NOTICE = "Generated from runtime/shmem/bindings. Do not edit."
FLAGS = {"ctx", "generic", "hot", "anytime"}
TYPE_SETS = {
    "none": "none",
    "rma": "float double longdouble char schar short int long longlong uchar ushort uint ulong ulonglong "
           "int8 int16 int32 int64 uint8 uint16 uint32 uint64 size ptrdiff",
    "amo": "int long longlong uint ulong ulonglong int32 int64 uint32 uint64 size ptrdiff",
    "bitwise_amo": "uint ulong ulonglong int32 int64 uint32 uint64",
    "bitwise": "uchar ushort uint ulong ulonglong int8 int16 int32 int64 uint8 uint16 uint32 uint64 size",
    "old_amo": "int long longlong",
    "old_integers": "short int long longlong",
    "shorts": "short ushort",
    "floats": "float double",
    "reals": "float double longdouble",
    "complex": "complexf complexd",
    "sized": "8 16 32 64 128",
    "words": "32 64",
    "mem": "mem",
}
C_TYPES = {
    "longdouble": "long double", "schar": "signed char", "longlong": "long long", "uchar": "unsigned char",
    "ushort": "unsigned short", "uint": "unsigned int", "ulong": "unsigned long", "ulonglong": "unsigned long long",
    "complexf": "float _Complex", "complexd": "double _Complex",
}
# _Generic may list a type only once, and these are other names for types on 64-bit Linux.
ALIASES = {
    "int8": "schar", "int16": "short", "int32": "int", "int64": "long", "ptrdiff": "long",
    "uint8": "uchar", "uint16": "ushort", "uint32": "uint", "uint64": "ulong", "size": "ulong",
}
OLD_CONSTANTS = """SYNC_VALUE BCAST_SYNC_SIZE REDUCE_SYNC_SIZE BARRIER_SYNC_SIZE COLLECT_SYNC_SIZE
    REDUCE_MIN_WRKDATA_SIZE MAJOR_VERSION MINOR_VERSION MAX_NAME_LEN VENDOR_STRING
    CMP_EQ CMP_NE CMP_LT CMP_LE CMP_GT CMP_GE""".split()


def is_untyped(type_name: str) -> bool:
    return type_name == "mem" or type_name.isdigit()


def c_type(type_name: str) -> str:
    if is_untyped(type_name):
        return "void"
    return type_name + "_t" if type_name in ALIASES else C_TYPES.get(type_name, type_name)


@dataclass
class Function:
    result: str
    name: str
    parameters: str
    statements: str

    def signature(self, prefix: str = "") -> str:
        return f"{self.result} {prefix}{self.name}({self.parameters})"

    def definition(self) -> str:
        return (f"{self.signature('p')} {{ {self.statements} }}\n"
                f'{self.signature()} __attribute__((weak, alias("p{self.name}")));')


@dataclass
class Row:
    types: list[str]
    flags: set[str]
    result: str
    name: str
    parameters: str
    work: str

    def name_for(self, type_name: str, has_context: bool) -> str:
        name = self.name.replace("shmem_", "shmem_ctx_") if has_context else self.name
        if is_untyped(type_name):
            return re.sub(r"NAME_([a-z]+)", rf"\g<1>{type_name}", name)
        return name.replace("NAME", type_name)

    def function(self, type_name: str, has_context: bool) -> Function:
        name = self.name_for(type_name, has_context)
        size = str(int(type_name) // 8) if type_name.isdigit() else "1" if type_name == "mem" else "sizeof(TYPE)"

        def filled(text: str) -> str:
            text = text.replace("ACTIVE_SET", "int PE_start, int logPE_stride, int PE_size")
            text = re.sub(r"\bSET\b", "active_set(PE_start, logPE_stride, PE_size, pSync)", text)
            return text.replace("BYTES", size).replace("TYPE", c_type(type_name))

        parameters = f"shmem_ctx_t ctx, {self.parameters}".removesuffix(", void") if has_context else self.parameters
        if "hot" in self.flags:
            start = f'const Call call{{"{name}", {"ctx" if has_context else "SHMEM_CTX_DEFAULT"}}};'
        else:
            start = f'current_call = "{name}";' if "anytime" in self.flags else f'enter("{name}");'
        work = self.work if self.result.endswith("void") else f"return {self.work}"
        return Function(filled(self.result), name, filled(parameters), f"{start} {filled(work)};")

    def functions(self) -> Iterator[Function]:
        for type_name in self.types:
            for has_context in (False, True) if "ctx" in self.flags else (False,):
                yield self.function(type_name, has_context)

    def generic(self) -> str:
        types = [name for name in self.types if not is_untyped(name) and ALIASES.get(name) not in self.types]
        on_team = self.parameters.startswith("shmem_team_t")
        qualifiers = ("", "const ") if self.parameters.startswith("const") else ("",)

        def choice(argument: str, has_context: bool, first: str = "") -> str:
            cases = "".join(f"{qualifier}{c_type(name)}*: {self.name_for(name, has_context)}, "
                            for name in types for qualifier in qualifiers)
            return f"_Generic(BERTH_SHMEM_{argument}(__VA_ARGS__, 0), {first}{cases}default: shmem_unsupported_type)"

        by_context = f"shmem_ctx_t: {choice('SECOND', True)}, " if "ctx" in self.flags else ""
        chosen = choice("SECOND" if on_team else "FIRST", False, by_context)
        return f"#define {self.name.replace('NAME_', '')}(...) {chosen}(__VA_ARGS__)"


def read_table() -> Iterator[Row]:
    heading: list[str] = []
    for number, line in enumerate((HERE / "functions.txt").read_text().splitlines(), 1):
        if line.startswith("["):
            heading = line.strip("[]").split()
        elif match := re.fullmatch(r"([^=#]+) (\w+)\(([^=]*)\) = (.*)", line):
            types = [name for word in heading if word not in FLAGS for name in TYPE_SETS[word].split()]
            yield Row(types, FLAGS.intersection(heading), *match.groups())
        elif line and not line.startswith("#"):
            sys.exit(f"functions.txt:{number}: this is neither a heading nor PROTOTYPE = EXPRESSION")


def small_header(name: str, declarations: str) -> str:
    guard = f"BERTH_{name.upper()}_H"
    return (f'/* {NOTICE} */\n#ifndef {guard}\n#define {guard}\n#include "shmem.h"\n\n'
            f'#ifdef __cplusplus\nextern "C" {{\n#endif\n{declarations}\n#ifdef __cplusplus\n}}\n#endif\n#endif\n')


def main(version: str, include: Path, bindings: Path) -> None:
    rows = list(read_table())
    functions = [function for row in rows for function in row.functions()]
    extensions = [function for function in functions if function.name.startswith("shmemx_")]
    header = (HERE / "shmem.h.in").read_text()
    for mark, text in {
        "VERSION": version,
        "OLD_CONSTANTS": "\n".join(f"#define _SHMEM_{name} SHMEM_{name}" for name in OLD_CONSTANTS),
        "PROTOTYPES": "\n".join(f"BERTH_SHMEM_API {f.signature()};" for f in functions if f not in extensions),
        "GENERICS": "\n".join(row.generic() for row in rows if "generic" in row.flags),
    }.items():
        header = header.replace(f"@{mark}@", text)

    (include / "mpp").mkdir(parents=True, exist_ok=True)
    (include / "shmem.h").write_text(header)
    (include / "shmemx.h").write_text(small_header("shmemx", "\n".join(f.signature() + ";" for f in extensions)))
    (include / "pshmem.h").write_text(small_header("pshmem", "\n".join(f.signature("p") + ";" for f in functions)))
    for name in ("shmem.h", "shmemx.h", "pshmem.h"):
        (include / "mpp" / name).write_text(f'#include "../{name}"\n')
    parts = ("access", "allocation", "collectives", "contexts", "locks", "splits", "team_table", "waits")
    bindings.write_text(
        f"// {NOTICE}\n#pragma GCC visibility push(default)\n#include <pshmem.h>\n#include <shmemx.h>\n"
        "#pragma GCC visibility pop\n\n" + "".join(f'#include "runtime/shmem/{part}.hpp"\n' for part in parts)
        + "\nusing namespace berth::runtime::shmem;\n\n" + "\n".join(f.definition() for f in functions) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
