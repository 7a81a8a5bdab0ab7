"""How each parameter of a C function looks from Fortran, and how the one becomes the other."""
import re
import sys
from dataclasses import dataclass, replace

from table import Function

INTEGERS = {"MPI_Aint": "integer(MPI_ADDRESS_KIND)", "MPI_Count": "integer(MPI_COUNT_KIND)",
            "MPI_Offset": "integer(MPI_OFFSET_KIND)"}
LOGICALS = {"flag", "commute", "periods", "remain_dims", "weighted"}
# The standard calls these array_of_NAME.
ARRAYS_OF = {"requests", "statuses", "indices"}
# MPI-1's functions, whose addresses and attribute values are plain INTEGERs.
NARROW = {"Address", "Attr_get", "Attr_put", "Keyval_create", "Type_extent", "Type_hindexed", "Type_hvector",
          "Type_lb", "Type_struct", "Type_ub"}
# What C is given for a procedure, by the end of its C type. The first that fits counts.
CALLBACKS = {
    "copy_attr_function": "copy_attribute<MPI_Aint>", "delete_attr_function": "delete_attribute<MPI_Aint>",
    "Copy_function": "copy_attribute<MPI_Fint>", "Delete_function": "delete_attribute<MPI_Fint>",
    "query_function": "query_request", "free_function": "free_request", "cancel_function": "cancel_request",
    "conversion_function": "{name}_for({name})", "extent_function": "file_extent",
    "File_errhandler_function": "file_errhandler_for({name})",
    # These take all by address, so the two languages agree.
    "errhandler_function": "reinterpret_cast<{type}*>({name})", "Handler_function": "reinterpret_cast<{type}*>({name})",
    "User_function": "reinterpret_cast<{type}*>({name})",
}


@dataclass(frozen=True)
class CParameter:
    kind_name: str
    type: str
    name: str
    const: bool
    # "", "*", "[]" or "[][3]"
    shape: str


@dataclass(frozen=True)
class Argument:
    name: str
    # In Fortran, with {} for the name.
    declaration: str
    # The rest is C++: the type that arrives, what the C function is given, and statements around the call.
    arrives_as: str
    passed: str
    before: str = ""
    after: str = ""

    @property
    def is_text(self) -> bool:
        return self.declaration.startswith("character")

    @property
    def standard_name(self) -> str:
        return "array_of_" + self.name if self.name in ARRAYS_OF else self.name


ANY_TYPE = "!GCC$ ATTRIBUTES NO_ARG_CHECK :: {0}\ntype(*) :: {0}(*)"
IERROR = Argument("ierror", "integer :: {}", "MPI_Fint*", "")


def c_parameters(function: Function) -> list[CParameter]:
    found = []
    for parameter in function.parameters:
        for text in parameter.kind.c_parameters.format(*parameter.names).split(", "):
            if match := re.fullmatch(r"(const )?(\w+) ?(\**) ?\b(\w+)(\[.*)?", text):
                const, c_type, stars, name, brackets = match.groups()
                found.append(CParameter(parameter.kind_name, c_type, name, bool(const), stars or brackets or ""))
            elif text != "...":
                sys.exit(f"MPI_{function.name}: cannot read {text!r}")
    return found


def integer(function: Function, c: CParameter) -> Argument:
    name = c.name
    logical = c.kind_name == "Logical" or name in LOGICALS
    bounds = {"[]": "(*)", "[][3]": "(3, *)"}.get(c.shape, "")
    plain = Argument(name, f"{'logical' if logical else INTEGERS.get(c.type, 'integer')} :: {{}}{bounds}",
                     c.type + "*", name if c.shape else "*" + name)
    if c.type == "MPI_Aint" and function.name in NARROW:
        narrow = replace(plain, declaration="integer :: {}" + bounds, arrives_as="MPI_Fint*")
        if c.shape == "*":
            return replace(narrow, before="MPI_Aint wide = 0;", passed="&wide",
                           after=f"*{name} = static_cast<MPI_Fint>(wide);")
        return replace(narrow, passed=f"widened({name}, *count).data()") if c.shape else narrow
    if c.shape == "[][3]":
        return replace(plain, passed=f"reinterpret_cast<int (*)[3]>({name})")
    if name.endswith("weights"):
        return replace(plain, passed=f"c_weights({name})")
    if name == "index" and c.shape == "*":
        return replace(plain, before="*index = MPI_UNDEFINED;", after="if (*index >= 0) ++*index;")
    if name == "indices":
        return replace(plain, before="*outcount = 0;", after="for (int i = 0; i < *outcount; ++i) ++indices[i];")
    return plain


def untyped(function: Function, c: CParameter) -> Argument:
    name = c.name
    value = "MPI_Fint" if function.name in NARROW else "MPI_Aint"
    number = Argument(name, INTEGERS.get(value, "integer") + " :: {}", value + "*", "")
    if name == "extra_state":
        procedures = ", ".join(p.name for p in c_parameters(function) if p.type.endswith("_function"))
        return replace(number, passed=f"request_state({procedures}, extra_state)" if function.name == "Grequest_start"
                       else f"lasting_state({{{{{procedures}}}, *extra_state}})")
    if name == "attribute_val" and c.kind_name == "Pointer":
        found = f"static_cast<{value}>(attribute_value(*{key_of(function)}, stored))"
        return replace(number, before="void* stored = nullptr; *flag = 0;", passed="&stored",
                       after=f"if (*flag) *{name} = {found};")
    if name == "attribute_val":
        return replace(number, before=f"void* const box = boxed(*{name});", passed="box",
                       after="if (*ierror != MPI_SUCCESS) discard_box(box);")
    if name == "buffer_addr":
        # Fortran gives the buffer itself, which has no use for an address.
        return Argument(name, ANY_TYPE, "[[maybe_unused]] void*", "&address", before="void* address = nullptr;")
    if name == "baseptr":
        # An address-sized integer, a Cray pointer or a TYPE(C_PTR).
        return Argument(name, ANY_TYPE, "void*", name)
    return Argument(name, ANY_TYPE, "void*", f"c_buffer({name})")


def key_of(function: Function) -> str | None:
    """The name of the key, in a function that reads an attribute."""
    reads = function.name.endswith(("_get_attr", "Attr_get"))
    return next(p.names[0] for p in function.parameters if p.names[0].endswith("keyval")) if reads else None


def argument(function: Function, c: CParameter) -> Argument:
    name = c.name
    if c.type == "void":
        return untyped(function, c)
    if c.type.endswith("_function"):
        passed = next(text for ending, text in CALLBACKS.items() if c.type.endswith(ending))
        return Argument(name, "external :: {}", "Procedure", passed.format(name=name, type=c.type))
    if c.type == "char":
        text = Argument(name, "character(*) :: {}", "char*", "")
        if c.const:
            trim = "stripped" if function.name.startswith("Info_") else "trimmed"
            return replace(text, passed=f"{trim}({name}, {name}_length).c_str()")
        given = "*ierror == MPI_SUCCESS" + (" && *flag" if function.name == "Info_get" else "")
        return replace(text, before="TextResult text;", passed="text.data()",
                       after=f"if ({given}) copy_padded(text.data(), {name}, {name}_length);")
    if c.type == "MPI_Status":
        bounds = "(MPI_STATUS_SIZE, *)" if c.kind_name == "Statuses" else "(MPI_STATUS_SIZE)"
        return Argument(name, "integer :: {}" + bounds, "MPI_Fint*", f"c_status({name})")
    if c.type == "MPI_File":
        file = Argument(name, "integer :: {}", "MPI_Fint*", f"PMPI_File_f2c(*{name})")
        start = "MPI_FILE_NULL" if function.name == "File_open" else file.passed
        return replace(file, before=f"MPI_File c_file = {start};", passed="&c_file",
                       after=f"*{name} = PMPI_File_c2f(c_file);") if c.shape else file
    if name == key_of(function):
        return Argument(name, "integer :: {}", "MPI_Fint*", f"c_key(*{name})")
    return integer(function, c)


def arguments(function: Function) -> list[Argument]:
    listed = [argument(function, c) for c in c_parameters(function) if c.name not in ("argc", "argv")]
    return listed if function.result or function.name == "Pcontrol" else [*listed, IERROR]
