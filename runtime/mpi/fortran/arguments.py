"""How each parameter of a C function looks from Fortran, and how the one becomes the other.

The C++ in this file calls the helpers of the headers beside it.
"""
import re
import sys
from dataclasses import dataclass, replace

from constants import OBJECT_HANDLES
from table import Function

INTEGERS = {"MPI_Aint": "integer(MPI_ADDRESS_KIND)", "MPI_Count": "integer(MPI_COUNT_KIND)",
            "MPI_Offset": "integer(MPI_OFFSET_KIND)"}
HANDLES = {section.c_type: section for section in OBJECT_HANDLES}
LOGICALS = {"flag", "commute", "periods", "remain_dims", "weighted", "is_set"}
# The standard calls these array_of_NAME.
ARRAYS_OF = {"requests", "statuses", "indices"}
# The table lists these as results, but the call reads them too.
ALSO_READ = {"position", "buflen", "pset_len"}
# These are MPI-1's functions whose addresses and attribute values are plain INTEGERs.
NARROW = {"Address", "Attr_get", "Attr_put", "Keyval_create", "Type_extent", "Type_hindexed", "Type_hvector",
          "Type_lb", "Type_struct", "Type_ub"}
# Fortran's forms of these lack argc and argv, and C is given this in their place.
NO_COMMAND_LINE = {"Init": "nullptr, nullptr", "Init_thread": "nullptr, nullptr", "Info_create_env": "0, nullptr"}
# Each of these strings has its length in the argument that is named here.
SIZED_STRINGS = {"Info_get_string": "buflen", "Session_get_nth_pset": "pset_len"}
# TARGET tells the caller's compiler that MPI may keep the address.
ANY_TYPE = "!GCC$ ATTRIBUTES NO_ARG_CHECK :: {0}\ntype(*), target :: {0}(*)"


@dataclass(frozen=True)
class Binding:
    """One function, as one of Fortran's interfaces has it in one ABI."""

    function: Function
    abi: str
    # This is false for mpif.h and the mpi module.
    is_f08: bool

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def is_large(self) -> bool:
        return self.function.c_name.endswith("_c")


@dataclass(frozen=True)
class CParameter:
    kind_name: str
    type: str
    name: str
    const: bool
    stars: str
    # This is "", "[]" or "[][3]".
    brackets: str

    @property
    def intent(self) -> str:
        if self.const or not (self.stars or self.brackets):
            return ", intent(in)"
        if self.brackets or self.kind_name == "Status":
            # The standard gives these no intent, since they may be such as MPI_STATUS_IGNORE.
            return ""
        changed = self.kind_name.startswith(("Changed", "Field")) or self.name in ALSO_READ
        return ", intent(inout)" if changed else ", intent(out)"


@dataclass(frozen=True)
class Argument:
    name: str
    # This is Fortran, with {} for the name.
    declaration: str
    # The rest is C++: the type that arrives, what the C function is given, and statements around the call.
    # After the call, `outcome` holds its error code.
    arrives_as: str
    passed: str
    before: str = ""
    after: str = ""

    @property
    def is_text(self) -> bool:
        return self.declaration.startswith("character")

    @property
    def is_choice_buffer(self) -> bool:
        return self.passed == f"c_buffer({self.name})"

    @property
    def standard_name(self) -> str:
        return "array_of_" + self.name if self.name in ARRAYS_OF else self.name


def c_parameters(function: Function) -> list[CParameter]:
    found = []
    for each in function.arguments():
        if match := re.fullmatch(r"(const )?(\w+) ?(\**) ?\b(\w+)(\[.*)?", each.declaration):
            const, c_type, stars, name, brackets = match.groups()
            found.append(CParameter(each.kind_name, c_type, name, bool(const), stars, brackets or ""))
        elif each.declaration not in ("", "..."):
            sys.exit(f"MPI_{function.name}: cannot read {each.declaration!r}")
    return found[2:] if function.name in NO_COMMAND_LINE else found


def declared(binding: Binding, c: CParameter, fortran_type: str, bounds: str = "") -> str:
    bounds = bounds or {"[]": "(*)", "[][3]": "(3, *)"}.get(c.brackets, "")
    # MPI_Cancel takes a pointer in C, but does not change the request.
    intent = ", intent(in)" if binding.name == "Cancel" else c.intent
    return f"{fortran_type}{intent if binding.is_f08 else ''} :: {{}}{bounds}"


def integer(binding: Binding, c: CParameter) -> Argument:
    name = c.name
    logical = c.kind_name == "Logical" or name in LOGICALS
    plain = Argument(name, declared(binding, c, "logical" if logical else INTEGERS.get(c.type, "integer")),
                     c.type + "*", name if c.stars or c.brackets else "*" + name)
    if c.type == "MPI_Aint" and binding.name in NARROW:
        narrow = replace(plain, declaration=declared(binding, c, "integer"), arrives_as="MPI_Fint*")
        if c.stars:
            return replace(narrow, before="MPI_Aint wide = 0;", passed="&wide",
                           after=f"*{name} = static_cast<MPI_Fint>(wide);")
        return replace(narrow, passed=f"widened({name}, *count).data()") if c.brackets else narrow
    if c.brackets == "[][3]":
        return replace(plain, passed=f"reinterpret_cast<int (*)[3]>({name})")
    if name.endswith("weights"):
        return replace(plain, passed=f"c_weights({name})")
    if name == "array_of_errcodes":
        return replace(plain, passed=f"c_error_codes({name})")
    if name == "index" and c.stars:
        return replace(plain, before="*index = MPI_UNDEFINED;", after="if (*index >= 0) ++*index;")
    if name == "indices":
        return replace(plain, before="*outcount = 0;", after="count_from_one(indices, *outcount);")
    if name == key_of(binding):
        return replace(plain, passed=f"c_key(*{name})")
    if name == SIZED_STRINGS.get(binding.name):
        return replace(plain, passed="&text.size")
    if name == "valuelen" and not c.stars:
        return replace(plain, passed="std::min(*valuelen, static_cast<int>(value_length))")
    return plain


def conversion(c_type: str, direction: str) -> str:
    return f"PMPI_{HANDLES[c_type].name.replace('Datatype', 'Type')}_{direction}"


def handle_count(binding: Binding, c: CParameter) -> str:
    """How many handles of an array the call uses."""
    if c.name in ("sendtypes", "recvtypes"):
        if "eighbor" in binding.name:
            return f"neighbor_counts(*comm).{'destinations' if c.name == 'sendtypes' else 'sources'}"
        return ("c_buffer(sendbuf) == MPI_IN_PLACE ? 0 : " if c.name == "sendtypes" else "") + "peer_count(*comm)"
    if c.name == "array_of_info":
        return "is_root(*root, *comm) ? *count : 0"
    return "*max_datatypes" if c.name == "array_of_datatypes" else "*" + binding.function.parameters[0].names[0]


def handle(binding: Binding, c: CParameter) -> Argument:
    name, f2c, c2f = c.name, conversion(c.type, "f2c"), conversion(c.type, "c2f")
    plain = Argument(name, declared(binding, c, f"type({c.type})" if binding.is_f08 else "integer"), "MPI_Fint*",
                     f"{f2c}(*{name})")
    if c.brackets and binding.abi == "mpich":
        return replace(plain, passed=name)
    if c.brackets:
        given = "nullptr" if name == "array_of_datatypes" else name
        return replace(plain, before=f"auto {name}_in_c = c_handles({given}, {handle_count(binding, c)}, {f2c});",
                       passed=f"{name}_in_c.data()",
                       after="" if c.const else f"store_handles({name}, {name}_in_c, {c2f});")
    if not c.stars:
        return plain
    if c.kind_name.startswith("Changed"):
        start, after = plain.passed, f"store_if_changed({name}, {c2f}({name}_in_c));"
    else:
        start, after = HANDLES[c.type].constants[0].name, f"*{name} = {c2f}({name}_in_c);"
    return replace(plain, before=f"{c.type} {name}_in_c = {start};", passed=f"&{name}_in_c", after=after)


def key_of(binding: Binding) -> str | None:
    """The name of the key, in a function that reads an attribute."""
    return binding.function.parameters[1].names[0] if binding.name.endswith(("_get_attr", "Attr_get")) else None


def attribute_or_state(binding: Binding, c: CParameter) -> Argument:
    """C has these as pointers, and Fortran as integers."""
    name = c.name
    value = "MPI_Fint" if binding.name in NARROW else "MPI_Aint"
    as_integer = replace(c, stars="*" if c.kind_name == "Attribute" else "")
    number = Argument(name, declared(binding, as_integer, INTEGERS.get(value, "integer")), value + "*", "")
    if name == "extra_state":
        procedures = ", ".join(p.name for p in c_parameters(binding.function) if "_function" in p.type)
        if binding.name == "Grequest_start":
            return replace(number, declaration=INTEGERS[value] + ", target :: {}",
                           passed=f"request_state({procedures}, extra_state)")
        return replace(number, passed=f"lasting_state({{{{{procedures}}}, *extra_state}})")
    if c.kind_name == "Attribute":
        found = f"static_cast<{value}>(attribute_value(c_key(*{key_of(binding)}), stored))"
        return replace(number, before="void* stored = nullptr; *flag = 0;", passed="&stored",
                       after=f"if (*flag) *{name} = {found};")
    return replace(number, before=f"void* const box = boxed(*{name});", passed="box",
                   after="if (outcome != MPI_SUCCESS) discard_box(box);")


def untyped(binding: Binding, c: CParameter) -> Argument:
    name = c.name
    if name in ("extra_state", "attribute_val"):
        return attribute_or_state(binding, c)
    if name.startswith("logical_"):
        return Argument(name, "logical :: {}", "void*", name)
    if c.kind_name in ("Pointer", "DetachedBuffer") and binding.is_f08:
        after = f"*{name} = f08_detached_buffer(*{name});" if c.kind_name == "DetachedBuffer" else ""
        return Argument(name, "type(c_ptr), intent(out) :: {}", "void**", name, after=after)
    if c.kind_name == "DetachedBuffer":
        # The program gives the buffer itself here, and has no use for its address.
        return Argument(name, ANY_TYPE, "void*", "&address", before="void* address = nullptr;")
    if c.kind_name == "Pointer":
        # This is an address-sized integer, a Cray pointer or a TYPE(C_PTR).
        return Argument(name, ANY_TYPE, "void**", name)
    return Argument(name, ANY_TYPE, "void*", f"c_buffer({name})")


def c_callback(binding: Binding, c: CParameter) -> str:
    """What C is given for one of the program's procedures."""
    if match := re.fullmatch(r"MPI_(?:(\w+)_(copy|delete)_attr|(Copy|Delete))_function", c.type):
        owner = "MPI_" + (match[1] or "Comm").replace("Type", "Datatype")
        adapter = f"{(match[2] or match[3]).lower()}_attribute<{'MPI_Aint' if match[1] else 'MPI_Fint'}>"
        return f"[]({owner} object, auto... rest) {{ return {adapter}({conversion(owner, 'c2f')}(object), rest...); }}"
    if match := re.fullmatch(r"MPI_Grequest_(\w+)_function", c.type):
        return match[1] + "_request"
    if "conversion" in c.type:
        direction = 0 if c.name.startswith("read") else 1
        return f"conversion_for<{direction}, {'MPI_Count' if binding.is_large else 'int'}>({c.name})"
    return "file_extent" if "extent" in c.type else f"reinterpret_cast<{c.type}*>(noted({c.name}))"


def string(binding: Binding, c: CParameter) -> Argument:
    name = c.name
    text = Argument(name, declared(binding, c, "character(*)"), "char*", "text.data()")
    if c.brackets:
        # Only the root's strings count, and the others' need not even have an end.
        shape = {"argv": "argv({0}, {0}_length)", "array_of_argv": "argvs({0}, {0}_length, *count)",
                 "array_of_commands": "commands({0}, {0}_length, *count)"}[name].format(name)
        bounds = "(count, *)" if name == "array_of_argv" else ""
        return replace(text, declaration=declared(binding, replace(c, const=True), "character(*)", bounds),
                       before=f"StringArrays {name}_in_c;",
                       passed=f"is_root(*root, *comm) ? {name}_in_c.{shape} : nullptr")
    if c.const:
        trim = "trimmed" if binding.name.endswith("_set_name") or binding.name == "Add_error_string" else "stripped"
        return replace(text, passed=f"{trim}({name}, {name}_length).c_str()")
    found = "outcome == MPI_SUCCESS" + (" && *flag" if binding.name in ("Info_get", "Info_get_string") else "")
    if size := SIZED_STRINGS.get(binding.name):
        # A length of 0 only asks for the length, so the string has no intent.
        return replace(text, declaration="character(*) :: {}", before=f"SizedText text(*{size}, {name}_length);",
                       after=f"if ({found}) *{size} = text.store({name}, {name}_length);")
    limit = re.fullmatch(r"Text<(\w+)>", c.kind_name)
    size = limit[1].replace("info_key_capacity", "MPI_MAX_INFO_KEY") if limit else name + "_length"
    return replace(text, before=f"std::string text = text_buffer({size});",
                   after=f"if ({found}) copy_padded(text.data(), {name}, {name}_length);")


def status(binding: Binding, c: CParameter) -> Argument:
    """A status has the same layout in C and in both of Fortran's forms."""
    several = c.kind_name == "Statuses"
    if c.type == "MPI_F08_status" or (binding.is_f08 and c.type == "MPI_Status"):
        declaration = declared(binding, replace(c, brackets="[]" if several else ""), "type(MPI_Status)")
    else:
        declaration = declared(binding, c, "integer", "(MPI_STATUS_SIZE, *)" if several else "(MPI_STATUS_SIZE)")
    return Argument(c.name, declaration, "MPI_Fint*", f"reinterpret_cast<{c.type}*>(c_status({c.name}))")


def argument(binding: Binding, c: CParameter) -> Argument:
    if "_function" in c.type:
        return Argument(c.name, f"procedure({c.type}) :: {{}}" if binding.is_f08 else "external :: {}", "Procedure",
                        c_callback(binding, c))
    if c.type == "MPI_Status" or c.kind_name.startswith("Opaque"):
        return status(binding, c)
    return {"void": untyped, "char": string}.get(c.type, handle if c.type in HANDLES else integer)(binding, c)


def arguments(binding: Binding) -> list[Argument]:
    listed = [argument(binding, c) for c in c_parameters(binding.function)]
    # Only MPICH's mpi_f08 gives MPI_Pcontrol an IERROR.
    if binding.function.result or (binding.name == "Pcontrol" and not (binding.is_f08 and binding.abi == "mpich")):
        return listed
    return [*listed, Argument("ierror", "integer, optional, intent(out) :: {}" if binding.is_f08 else "integer :: {}",
                              "MPI_Fint*", "", after="if (ierror) *ierror = outcome;")]
