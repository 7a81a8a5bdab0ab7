"""The C++ that translates each domain of constants.txt between one ABI and the core.

A domain becomes a struct with the types Core and Program, and the functions to_core and to_program. One of
handles also has to_integer and from_integer, for the handle's form in Fortran.
"""
from constants import SECTIONS, Section
from output import in_namespace


def switch(subject: str, cases: dict[str, str], otherwise: str) -> str:
    listed = "".join(f"case {label}: return {outcome}; " for label, outcome in cases.items())
    return f"switch ({subject}) {{ {listed}default: return {otherwise}; }}" if cases else f"return {otherwise};"


def functions(**bodies: str) -> str:
    signatures = {"to_core": "Core to_core(Program value)", "to_program": "Program to_program(Core value)",
                  "to_integer": "int to_integer(Core value)", "from_integer": "Core from_integer(int value)"}
    return "".join(f"  static {signatures[name]} {{ {body} }}\n" for name, body in bodies.items())


def values(section: Section, abi: str) -> str:
    pairs = [(constant.name, constant.core, value.number) for constant, value in section.of(abi)]
    inward = {str(own): name for name, core, own in pairs if own != core}
    # A number that is special only to the core must not reach it as that special value.
    taken = {own for _, _, own in pairs}
    inward |= {str(constant.core): "invalid_value" for constant in section.distinct() if constant.core not in taken}
    outward = {name: str(own) for name, core, own in pairs if own != core}
    if section.name == "ErrorCode":
        other = next(str(own) for name, _, own in pairs if name == "MPI_ERR_OTHER")
        outward |= {constant.name: other for constant in section.distinct() if abi not in constant.values}
    return functions(to_core=switch("value", inward, "value"), to_program=switch("value", outward, "value"))


def flags(section: Section, abi: str) -> str:
    pairs = [(constant.core, value.number) for constant, value in section.of(abi)]
    unknown = f"((value & ~{sum(own for _, own in pairs)}) != 0 ? invalid_value : 0)"
    inward = [f"((value & {own}) != 0 ? {core} : 0)" for core, own in pairs]
    return functions(
        to_core="return " + " | ".join([*inward, unknown]) + ";",
        to_program="return " + " | ".join(f"((value & {core}) != 0 ? {own} : 0)" for core, own in pairs) + ";")


def integer_forms(section: Section, abi: str) -> str:
    """Only the predefined handles have other numbers in an ABI than in the core."""
    pairs = [(constant.name, value.number) for constant, value in section.of(abi) if value.number != constant.core]
    inward = switch("value", {str(own): name for name, own in pairs}, "static_cast<Core>(value)")
    if len(pairs) > 8:
        # Every send translates a datatype, and a lookup costs less than the jump that a switch would make.
        names = {own: name for name, own in pairs}
        first, size = min(names), max(names) - min(names) + 1
        table = ", ".join(names.get(first + index, "Core{}") for index in range(size))
        inward = (f"static constexpr Core table[] = {{{table}}}; "
                  f"const unsigned index = static_cast<unsigned>(value) - {first}; "
                  f"return index < {size} ? table[index] : static_cast<Core>(value);")
    return functions(to_integer=switch("value", {name: str(own) for name, own in pairs}, "static_cast<int>(value)"),
                     from_integer=inward)


def handles(section: Section, abi: str) -> str:
    objects = {constant.name: f"reinterpret_cast<Program>(&::{value.symbol})"
               for constant, value in section.of(abi) if value.symbol}
    if objects:
        return integer_forms(section, abi) + functions(
            to_core="return from_object_address<Core>(value);",
            to_program=switch("value", objects, "tagged_handle<Program>(value)"))
    return integer_forms(section, abi) + functions(to_core="return from_integer(number_in(value));",
                                                   to_program="return handle_with<Program>(to_integer(value));")


def domain(section: Section, abi: str) -> str:
    body = {"handles": handles, "flags": flags}.get(section.kind, values)(section, abi)
    program = "::" + section.c_type if section.kind == "handles" else section.c_type
    return f"struct {section.name} {{\n  using Core = {section.c_type};\n  using Program = {program};\n{body}}};\n"


def predefined_objects(abi: str) -> list[tuple[str, str]]:
    """Each symbol whose address is a handle, with the handle's name."""
    return [(value.symbol, constant.name) for section in SECTIONS for constant, value in section.of(abi)
            if value.symbol]


def source(abi: str) -> str:
    declaration = '[[gnu::visibility("default")]] extern berth::runtime::mpi::boundary::PredefinedObject'
    objects = "".join(f"{declaration} {symbol};\n" for symbol, _ in predefined_objects(abi))
    # An address that the ABI lacks gets the core's value, which no program of that ABI gives.
    constants = [f"inline constexpr long {c.name} = {c.values.get(abi, c.values['mpich']).number};"
                 for section in SECTIONS if not section.is_domain for c in section.constants]
    return (f'extern "C" {{\n{objects}}}\n'
            + in_namespace("berth::runtime::mpi::boundary::constant", *constants)
            + in_namespace("berth::runtime::mpi::boundary::domain",
                           *(domain(section, abi) for section in SECTIONS if section.is_domain)))
