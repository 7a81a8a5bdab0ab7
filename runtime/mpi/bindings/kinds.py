"""The kinds of parameter that a table of MPI functions may use.

An argument changes form twice on its way in. The ABI's entry point translates each C parameter to the core's
terms, as its Slot says. The core's entry then checks and joins those values, as their Kind says.
"""
import re
import sys
from dataclasses import dataclass, replace

from constants import DOMAINS


@dataclass(frozen=True)
class Slot:
    """One C parameter. In the texts, {name} is its name, {names[0]} that of its kind's first parameter, and
    {first} that of the function's first."""

    # This is empty for a value that the entry point supplies by itself.
    declaration: str
    core_type: str
    # The helpers that this calls are in abi/arguments.hpp and abi/callbacks.hpp.
    to_core: str = "{name}"
    # What takes its place in the function's large-count form, if that differs.
    large: "Slot | None" = None


@dataclass(frozen=True)
class Kind:
    """One argument of the C++ function in the namespace api. {0}, {1}... are the names of its slots."""

    slots: tuple[Slot, ...]
    cpp_type: str
    conversion: str = "{0}"


def value(word: str) -> Slot:
    if domain := DOMAINS.get(word):
        return Slot(domain.c_type + " {name}", domain.c_type, f"domain::{domain.name}::to_core({{name}})")
    return Slot(re.sub(r"(\**)$", r" \1{name}", word, count=1), word)


def pointer(word: str, helper: str) -> Slot:
    if domain := DOMAINS.get(word):
        return Slot(domain.c_type + " *{name}", domain.c_type + "*", f"{helper}<domain::{domain.name}>({{name}})")
    return value(word + "*")


def array(word: str) -> Slot:
    """The core reads an array that needs translating through a view, so the boundary need not know its length."""
    item = word.removeprefix("const ")
    if not (domain := DOMAINS.get(item)):
        return Slot(word + " {name}[]", word + "*")
    const, view = ("const ", "InputArray") if item != word else ("", "OutputArray")
    helper = "input_array" if const else "output_array"
    return Slot(f"{const}{domain.c_type} {{name}}[]", f"{view}<{domain.c_type}>",
                f"{helper}<domain::{domain.name}>({{name}})")


def widening(small: str, large: str, declaration: str, core_type: str, to_core: str = "{name}") -> Slot:
    """A slot whose C type is wider in the large-count form. In the texts, WIDTH stands for that type."""
    def with_type(c_type: str) -> Slot:
        return Slot(declaration.replace("WIDTH", c_type), core_type, to_core.replace("WIDTH", c_type))
    return replace(with_type(small), large=with_type(large))


def numbers(small: str, large: str) -> Slot:
    return widening(small, large, "const WIDTH {name}[]", "CountArray", "input_array<Number<WIDTH>>({name})")


def number_pointer(small: str, large: str, helper: str = "Result") -> Slot:
    return widening(small, large, "WIDTH *{name}", "MPI_Count*", helper + "<Number<WIDTH>>({name})")


def result(slot: Slot, null_allowed: bool = False) -> Kind:
    if null_allowed:
        return Kind((slot,), slot.core_type)
    return Kind((slot,), slot.core_type.removesuffix("*") + "&", 'mpi::required({0}, "{0}")')


def unchecked(slot: Slot) -> Kind:
    return Kind((slot,), slot.core_type)


def callback(c_type: str, core_type: str, adapter: str, widens: bool = False) -> tuple[str, Kind]:
    slot = Slot(c_type + " *{name}", core_type, adapter + "({name})")
    return c_type, unchecked(replace(slot, large=replace(slot, declaration=c_type + "_c *{name}") if widens else None))


INT = value("int")
COUNT = widening("int", "MPI_Count", "WIDTH {name}", "MPI_Count")
COUNTS = numbers("int", "MPI_Count")
DISPLACEMENTS = numbers("int", "MPI_Aint")
DATATYPE = value("MPI_Datatype")
DATATYPES = array("const MPI_Datatype")
INPUT = Slot("const void *{name}", "const void*", "buffer_address({name})")
OUTPUT = Slot("void *{name}", "void*", "buffer_address({name})")
STATUS = Slot("MPI_Status *{name}", "Status*", "StatusResult({name})")


def buffers(direction: str, address: Slot) -> dict[str, Kind]:
    byte_displacements = Slot("const MPI_Aint {name}[]", "CountArray", "input_array<Number<MPI_Aint>>({name})")
    by_types = "BlockList{{{0}, {1}, {2}, MPI_DATATYPE_NULL, {3}}}"
    return {
        direction: Kind((address, COUNT, DATATYPE), "const Data&", "checked_data({0}, {1}, {2})"),
        # The rest matter only on some ranks, or may be MPI_IN_PLACE, so the implementation checks them.
        f"Maybe{direction}": Kind((address, COUNT, DATATYPE), "const UncheckedData&",
                                  "UncheckedData{{{0}, {1}, {2}}}"),
        f"{direction}V": Kind((address, COUNTS, DISPLACEMENTS, DATATYPE), "const BlockList&",
                              "BlockList{{{0}, {1}, {2}, {3}}}"),
        f"{direction}W": Kind((address, COUNTS, DISPLACEMENTS, DATATYPES), "const BlockList&", by_types),
        f"{direction}WideW": Kind((address, COUNTS, byte_displacements, DATATYPES), "const BlockList&", by_types),
        f"{direction}Buffer": unchecked(address),
    }


def objects(**types: str) -> dict[str, Kind]:
    """A handle stands for its object, which core/arguments.hpp looks up."""
    functions = {"MPI_Win": "window"}
    return {name: Kind((value(name),), cpp_type, functions.get(name, name[4:].lower()) + "_of({0})")
            for name, cpp_type in types.items()}


def status_field(declaration: str, const: str, field: str) -> Kind:
    return result(Slot(declaration, const + "int*", f"field_of({{name}}, &::MPI_Status::{field})"))


# In a conversion, `on` is the call's communicator.
KINDS = buffers("In", INPUT) | buffers("Out", OUTPUT) | objects(
    MPI_Comm="Comm&", MPI_Group="const Group&", MPI_Datatype="const Datatype&", MPI_Op="const Op&", MPI_Info="Info&",
    MPI_Win="Window&", MPI_File="File&", MPI_Session="Session&",
) | {
    "Operands": Kind((INPUT, OUTPUT, COUNT, DATATYPE), "const Operands&", "Operands{{{0}, {1}, {2}, {3}}}"),
    "Target": Kind((value("Rank"), value("MPI_Aint"), COUNT, DATATYPE), "const Target&",
                   "Target{{{0}, {1}, {2}, {3}}}"),
    "Logical": Kind((INT,), "bool", "{0} != 0"),
    "Dest": Kind((value("Rank"),), "int", "checked_destination({0}, on)"),
    "Source": Kind((value("Rank"),), "int", "checked_source({0}, on)"),
    "Root": Kind((value("Rank"),), "int", "checked_root({0}, on)"),
    "Tag": Kind((INT,), "int", "checked_tag({0})"),
    "AnyTag": Kind((value("Tag"),), "int", "{0} == MPI_ANY_TAG ? {0} : checked_tag({0})"),
    # This info object may be MPI_INFO_NULL.
    "Hints": Kind((value("MPI_Info"),), "const Info&", "hints_of({0})"),

    # A function that has any of these kinds, or a buffer with a count, also has a large-count form.
    "Count": Kind((COUNT,), "std::size_t", 'checked_count({0}, "{0}")'),
    "Signed": unchecked(COUNT),
    "Bytes": unchecked(widening("MPI_Aint", "MPI_Count", "WIDTH {name}", "MPI_Count")),
    "Unit": unchecked(widening("int", "MPI_Aint", "WIDTH {name}", "MPI_Aint")),
    "Count[]": unchecked(COUNTS),
    "Bytes[]": unchecked(numbers("MPI_Aint", "MPI_Count")),
    "Count*": result(number_pointer("int", "MPI_Count")),
    "Bytes*": result(widening("MPI_Aint", "MPI_Count", "WIDTH *{name}", "MPI_Count*")),
    "Unit*": result(number_pointer("int", "MPI_Aint")),
    "Changed<Count>": result(number_pointer("int", "MPI_Count", "Changed")),
    # This has no C parameter. It tells the implementation which of the two forms was called.
    "Form": unchecked(Slot("", "CountForm", "mpi::CountForm::small",
                           large=Slot("", "CountForm", "mpi::CountForm::large"))),

    # The first two may be MPI_STATUS_IGNORE. The array has as many statuses as the first parameter says.
    "Status": result(STATUS, null_allowed=True),
    "Statuses": result(replace(STATUS, to_core="StatusResults({name}, {first})"), null_allowed=True),
    "GivenStatus": result(Slot("const MPI_Status *{name}", "const Status*", "GivenStatus({name})")),
    "ChangedStatus": result(STATUS),
    # This has no C parameter. It is the size of a status in the program's ABI.
    "StatusSize": unchecked(Slot("", "std::size_t", "sizeof(MPI_Status)")),

    # An array of requests has its length before it.
    "Requests": Kind((INT, Slot("MPI_Request {name}[]", "MPI_Request*", "ChangedRequests({name}, {names[0]})")),
                     "std::span<MPI_Request>", 'checked_span({1}, {0}, "{0}")'),
    "GivenRequests": Kind((INT, Slot("const MPI_Request {name}[]", "const MPI_Request*",
                                     "GivenRequests({name}, {names[0]})")),
                          "std::span<const MPI_Request>", 'checked_span({1}, {0}, "{0}")'),
    "Ints": Kind((INT, array("const int")), "std::span<const int>", 'checked_span({1}, {0}, "{0}")'),
    "Ranges": Kind((INT, Slot("int {name}[][3]", "RankRange*")), "std::span<RankRange>",
                   'checked_span({1}, {0}, "{0}")'),
    "GivenWeights": unchecked(Slot("const int {name}[]", "const int*", "weights_of({name})")),
    "Weights": unchecked(Slot("int {name}[]", "int*", "weights_of({name})")),
    # MPI-1 had no const.
    "GivenDatatypes": unchecked(replace(DATATYPES, declaration="MPI_Datatype {name}[]")),
    "ContentsIntegers": unchecked(Slot("int {name}[]", "ContentsIntegers", "contents_integers({name})")),

    "Text": Kind((value("char*"),), "char*", '&mpi::required({0}, "{0}")'),
    "GivenText": Kind((value("const char*"),), "std::string_view", '&mpi::required({0}, "{0}")'),
    # The tools interface returns a string with its length, and either may be null.
    "ToolText": Kind((value("char*"), value("int*")), "SizedText", "SizedText{{{0}, {1}}}"),
    "AttachedBuffer": unchecked(Slot("void *{name}", "void*", "attached_buffer({name})")),
    # These three are results that C declares as void*.
    "Pointer": Kind((value("void*"),), "void*&", 'mpi::required(static_cast<void**>({0}), "{0}")'),
    "DetachedBuffer": result(Slot("void *{name}", "void**", "DetachedBuffer({name})")),
    "Attribute": result(Slot("void *{name}", "AttributeValue*", "AttributeResult({name})")),
    # Further arguments are ignored.
    "...": Kind((Slot("...", "", ""),), "", ""),
} | dict([
    callback("MPI_User_function", "UserFunction", "user_function", widens=True),
    callback("MPI_Copy_function", "CopyFunction", "copy_function<domain::Comm>"),
    callback("MPI_Delete_function", "DeleteFunction", "delete_function<domain::Comm>"),
    *(callback(f"MPI_{owner}_{action}_attr_function", f"{action.title()}Function",
               f"{action}_function<domain::{domain}>")
      for owner, domain in (("Comm", "Comm"), ("Type", "Datatype"), ("Win", "Win")) for action in ("copy", "delete")),
    callback("MPI_Handler_function", "ErrorFunction", "error_function<domain::Comm>"),
    *(callback(f"MPI_{owner}_errhandler_function", "ErrorFunction", f"error_function<domain::{owner}>")
      for owner in ("Comm", "File", "Session", "Win")),
    callback("MPI_Grequest_query_function", "QueryFunction", "query_function"),
    callback("MPI_Grequest_free_function", "FreeFunction", "request_function"),
    callback("MPI_Grequest_cancel_function", "CancelFunction", "request_function"),
    callback("MPI_Datarep_conversion_function", "ConversionFunction", "conversion_function", widens=True),
    callback("MPI_Datarep_extent_function", "ExtentFunction", "extent_function"),
])


def kind_named(name: str) -> Kind:
    """Besides KINDS, there are these. T is a C type with - for each blank, or a domain of constants.txt.

    T, Raw<T>      a value, which is not checked or looked up
    T*             a result, which must not be null
    Optional<T>    a result, which may be null
    Changed<T>     a value that the call reads and may replace
    T[]            an array
    Text<SIZE>     a string that the call returns, in a buffer whose size is that constant of the ABI
    Field<NAME>    a status, of which the call sets one field. With GivenField it reads the field
    Opaque<T>      a pointer whose target the core treats as bytes
    Unused<T>      a parameter that the core is not given
    Constant<NAME> a number of constants.txt that the core is given. It has no C parameter
    """
    if name in KINDS:
        return KINDS[name]
    text = name.replace("-", " ")
    match re.split(r"[<>]", text):
        case ["Raw", word, ""]:
            return unchecked(value(word))
        case ["Unused", word, ""]:
            return Kind((Slot(value(word).declaration, "", ""),), "", "")
        case ["Constant", constant, ""]:
            return Kind((Slot("", "long", "constant::" + constant),), "long")
        case ["Optional", word, ""]:
            return result(pointer(word, "Result"), null_allowed=True)
        case ["Changed", word, ""]:
            return result(pointer(word, "Changed"))
        case ["Text", size, ""]:
            return Kind((Slot("char *{name}", "TextBuffer", f"mpi::TextBuffer{{{{{{name}}, constant::{size}}}}}"),),
                        "TextBuffer", 'checked_text({0}, "{0}")')
        case ["Field", field, ""]:
            return status_field("MPI_Status *{name}", "", field)
        case ["GivenField", field, ""]:
            return status_field("const MPI_Status *{name}", "const ", field)
        case ["Opaque", word, ""]:
            const = "const " if word.startswith("const ") else ""
            return result(Slot(word + " *{name}", const + "std::byte*", "opaque_status({name})"))
        case [word] if word.endswith("[]"):
            return unchecked(array(word.removesuffix("[]")))
        case [word] if word.endswith("*"):
            return result(pointer(word.removesuffix("*"), "Result"))
        case [word] if word in DOMAINS or word in ("int", "MPI_Aint", "MPI_Count", "MPI_Offset"):
            return unchecked(value(word))
    sys.exit(f"the MPI table: {name} is not a kind of parameter")
