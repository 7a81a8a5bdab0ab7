"""The source of the mpi_f08 module.

A program refers to the symbols of a module's types, operators and variables, and those hold the module's name. So
berth's own module is made of parts with MPICH's names, and Open MPI's parts are compiled only for their symbols.
"""
from collections import defaultdict
from collections.abc import Iterator

from arguments import Binding, arguments
from choice_buffers import has_descriptors, with_descriptors
from fortran_constants import handles, integers, parameters
from link_names import specific_name
from module_parts import Part, comparisons, derived_types, lines, module, procedure, sizeofs

SIZES = {"character": ("character(*)", 1), "logical": ("logical", 4),
         **{f"xint{8 * size}": (f"integer({size})", size) for size in (1, 2, 4, 8, 16)},
         **{f"xreal{8 * size}": (f"real({size})", size) for size in (4, 8, 16)},
         **{f"xcomplex{8 * size}": (f"complex({size})", 2 * size) for size in (4, 8, 16)}}
# Only their addresses matter. mpich_sentinels.cpp refers to their symbols.
SENTINELS = """\
integer(c_int), bind(C, name="MPIR_F08_MPI_BOTTOM"), target :: MPI_BOTTOM
integer(c_int), bind(C, name="MPIR_F08_MPI_IN_PLACE"), target :: MPI_IN_PLACE
type(MPI_Status), bind(C, name="MPIR_F08_MPI_STATUS_IGNORE_OBJ"), target :: MPI_STATUS_IGNORE
type(MPI_Status), bind(C, name="MPIR_F08_MPI_STATUSES_IGNORE_OBJ"), target :: MPI_STATUSES_IGNORE(1)
integer, target :: MPI_ERRCODES_IGNORE(1), MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1), MPI_BUFFER_AUTOMATIC(1)
character, target :: MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1, 1)
"""
# The standard's procedures for these cannot share a generic name, since they differ only in a callback.
OWN_LARGE_NAME = {"Op_create", "Register_datarep"}


def dummies(**types: str) -> dict[str, str]:
    return {name: fortran_type + " :: {}" for name, fortran_type in types.items()}


def callback_types() -> Iterator[tuple[str, dict[str, str]]]:
    """The name and the arguments of each abstract interface. Addresses, offsets and large counts have 8 bytes."""
    wide, address, datatype = "integer(8)", "type(c_ptr), value", "type(MPI_Datatype)"
    for suffix, count in (("", "integer"), ("_c", wide)):
        yield "User_function" + suffix, dummies(invec=address, inoutvec=address, len=count, datatype=datatype)
        yield "Datarep_conversion_function" + suffix, dummies(
            userbuf=address, datatype=datatype, count=count, filebuf=address, position=wide, extra_state=wide,
            ierror="integer")
    yield "Datarep_extent_function", dummies(datatype=datatype, extent=wide, extra_state=wide, ierror="integer")
    for owner in ("Comm", "Type", "Win"):
        name, handle = owner.lower(), datatype if owner == "Type" else f"type(MPI_{owner})"
        key = {name + "_keyval": "integer"}
        yield owner + "_copy_attr_function", dummies(
            **{"old" + name: handle}, **key, extra_state=wide, attribute_val_in=wide, attribute_val_out=wide,
            flag="logical", ierror="integer")
        yield owner + "_delete_attr_function", dummies(
            **{name.replace("type", "datatype"): handle}, **key, attribute_val=wide, extra_state=wide, ierror="integer")
    for owner in ("Comm", "File", "Session", "Win"):
        yield owner + "_errhandler_function", dummies(**{owner.lower(): f"type(MPI_{owner})"}, error_code="integer")
    yield "Grequest_query_function", dummies(extra_state=wide, status="type(MPI_Status)", ierror="integer")
    yield "Grequest_free_function", dummies(extra_state=wide, ierror="integer")
    yield "Grequest_cancel_function", dummies(extra_state=wide, complete="logical", ierror="integer")


def callbacks_module() -> str:
    types = dict(callback_types())
    predefined = []
    for owner in ("Comm", "Type", "Win"):
        predefined += [
            (f"{owner}_dup_fn", f"{owner}_copy_attr_function", "attribute_val_out = attribute_val_in\nflag = .true."),
            (f"{owner}_null_copy_fn", f"{owner}_copy_attr_function", "flag = .false."),
            (f"{owner}_null_delete_fn", f"{owner}_delete_attr_function", "")]
    # Only the addresses of these two have a meaning.
    predefined += [(f"Conversion_fn_null{suffix}", f"Datarep_conversion_function{suffix}", "") for suffix in ("", "_c")]
    interfaces = "".join(procedure("MPI_" + name, declarations) for name, declarations in types.items())
    return module("mpi_f08_callbacks", ["mpi_f08_types"], Part(
        f"abstract interface\n{interfaces}end interface\n",
        "".join(procedure("MPI_" + name, types[kind], body=f"{body}\nierror = 0") for name, kind, body in predefined)))


def predefined_handles(abi: str) -> Part:
    return Part(lines(f"type({kind}), parameter :: {name} = {kind}({value})" for kind, name, value in handles(abi)))


def generic(name: str, specifics: dict[str, str]) -> Part:
    """The profiling names of the specifics are MPICH's, so that a program also runs there."""
    return Part(f"interface MPI_{name}\n{''.join(specifics.values())}end interface\n"
                + lines(f"procedure(MPI_{each}) :: PMPIR_{each}" for each in specifics)
                + f"interface PMPI_{name}\n{lines(f'procedure PMPIR_{each}' for each in specifics)}end interface\n")


def generics(bindings: list[Binding]) -> Iterator[Part]:
    specifics: dict[str, dict[str, str]] = defaultdict(dict)
    seen = set()
    for binding in bindings:
        listed = with_descriptors(binding) if has_descriptors(binding) else arguments(binding)
        name = binding.function.c_name if binding.name in OWN_LARGE_NAME else binding.name.removesuffix("_c")
        # A large-count form that only has counts in place of addresses is the same to Fortran.
        signature = (name, *(a.declaration.replace("COUNT_KIND", "ADDRESS_KIND") for a in listed))
        if signature not in seen:
            seen.add(signature)
            specifics[name][specific_name(binding)] = procedure(
                "MPI_" + specific_name(binding), {a.standard_name: a.declaration for a in listed},
                binding.function.result)
    specifics["F_sync_reg"]["F_sync_reg_f08ts"] = procedure(
        "MPI_F_sync_reg_f08ts", {"buf": "type(*), asynchronous, target :: {}(..)"})
    return (generic(name, listed) for name, listed in specifics.items())


def source(bindings: list[Binding]) -> str:
    parts = ["mpi_f08_" + name for name in ("types", "compile_constants", "link_constants", "callbacks")]
    return (module("mpi_f08_types", [], derived_types("mpich"), comparisons("mpi_{}_eq", "mpi_{}_neq"),
                   comparisons("mpi_{}_f08_eq_f", "mpi_{}_f08_neq_f", ("handle", "integer")),
                   comparisons("mpi_{}_f_eq_f08", "mpi_{}_f_neq_f08", ("integer", "handle")), sizeofs(SIZES))
            + module("mpi_f08_compile_constants", ["mpi_f08_types"],
                     Part(lines(parameters(integers(), subarrays_supported=True))), predefined_handles("mpich"))
            + module("mpi_f08_link_constants", ["mpi_f08_types"], Part(SENTINELS)) + callbacks_module()
            + module("mpi_f08", parts, *generics([binding for binding in bindings if binding.is_f08])))


def openmpi_source() -> str:
    """Open MPI 4 has the types in mpi_f08_types, and Open MPI 5 in mpi_types."""
    types = derived_types("openmpi"), comparisons("ompi_{}_op_eq", "ompi_{}_op_ne")
    return (module("mpi_types", [], *types) + module("mpi_f08_types", [], *types, predefined_handles("openmpi"))
            + callbacks_module())
