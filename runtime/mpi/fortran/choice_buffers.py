"""What an entry point adds when its buffers arrive as array descriptors, as they do from MPICH's mpi_f08.

array_sections.hpp explains the ways in which a section that is not contiguous reaches C.
"""
from dataclasses import replace

from arguments import Argument, Binding, arguments, c_parameters

# These calls use only the address of the first element.
ADDRESS_ONLY = {"Get_address", "Free_mem", "Win_detach", "Fetch_and_op", "Compare_and_swap", "F_sync_reg"}
# These calls use the memory until a time that no request tells.
OPEN_ENDED = {"Put", "Get", "Accumulate", "Get_accumulate", "Win_create", "Win_attach", "Buffer_attach",
              "Comm_attach_buffer", "Session_attach_buffer", "Psend_init", "Precv_init"}


def has_descriptors(binding: Binding) -> bool:
    return binding.is_f08 and binding.abi == "mpich" and any(a.is_choice_buffer for a in arguments(binding))


def completion(binding: Binding) -> str:
    """The value of the enum Completion."""
    if binding.name in OPEN_ENDED or binding.name.endswith("_begin"):
        return "unknown"
    if binding.function.parameters[-1].names != ["request"]:
        return "on_return"
    return "persistent_request" if binding.name.endswith("_init") else "request"


def count_and_datatype(binding: Binding, buffer: str) -> list[str]:
    """The two arguments that describe all that the call uses of a buffer, if there are such."""
    parameter = next(p for p in binding.function.parameters if buffer in p.names)
    is_collective = binding.function.marks & {"collective", "nonblocking", "persistent"}
    if is_collective and "bcast" not in binding.name.lower():
        return []
    return parameter.names[1:] if parameter.kind_name in ("In", "Out", "MaybeIn", "MaybeOut") else []


def with_descriptors(binding: Binding) -> list[Argument]:
    listed = {a.name: a for a in arguments(binding)}
    address_only = binding.name in ADDRESS_ONLY or binding.name.endswith("_end")
    for c in c_parameters(binding.function):
        if not listed[c.name].is_choice_buffer:
            continue
        name, access = c.name, "Access::read" if c.const else "Access::write"
        attributes = ", intent(in)" if c.const and binding.name != "Get_address" else ""
        if address_only or completion(binding) != "on_return":
            attributes += ", asynchronous, target"
        before, passed = "", f"first_element({name})"
        if described := count_and_datatype(binding, name):
            count, datatype = (listed[each] for each in described)
            before = f"const auto {name}_in_c = sections.typed({name}, {count.passed}, {datatype.passed}, {access});"
            passed = f"{name}_in_c.address"
            listed[count.name] = replace(count, passed=f"static_cast<{count.arrives_as[:-1]}>({name}_in_c.count)")
            listed[datatype.name] = replace(datatype, passed=f"{name}_in_c.datatype")
        elif not address_only:
            before, passed = f"void* const {name}_in_c = sections.contiguous({name}, {access});", f"{name}_in_c"
        listed[name] = Argument(name, f"type(*){attributes} :: {{}}(..)", "const ArrayDescriptor*", passed, before)
    return list(listed.values())


def guarded_call(binding: Binding, call: str) -> list[str]:
    """The statements that make the call, unless a section was refused, and then finish with the sections."""
    owners = {c.type: c.name for c in c_parameters(binding.function) if not (c.stars or c.brackets)}
    owner = next((name for name in ("Win", "File", "Comm", "Session") if "MPI_" + name in owners), None)
    handle = f"PMPI_{owner}_f2c(*{owners['MPI_' + owner]})" if owner else "MPI_COMM_SELF"
    request = "request_in_c" if completion(binding).endswith("request") else "MPI_REQUEST_NULL"
    return [f"int outcome = sections.refusal(); if (outcome == MPI_SUCCESS) outcome = {call}; "
            f"else PMPI_{owner or 'Comm'}_call_errhandler({handle}, outcome);", f"sections.finish({request});"]
