"""The C++ of the procedures that Fortran programs call."""
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from arguments import NO_COMMAND_LINE, Binding, arguments
from choice_buffers import completion, guarded_call, has_descriptors, with_descriptors
from fortran_constants import PREDEFINED_CALLBACKS
from link_names import external_names, link_names, sizeof_names


@dataclass(frozen=True)
class Definition:
    result: str
    parameters: str
    statements: tuple[str, ...]

    def text(self, names: list[str]) -> str:
        """All names but the first are weak, so that a profiling library can replace them."""
        body = "".join(f"  {statement}\n" for statement in self.statements if statement)
        aliases = "".join(f".weak {name}; .set {name}, {names[0]};" for name in names[1:])
        return f'{self.result} {names[0]}({self.parameters}) {{\n{body}}}\nasm("{aliases}");\n'


def entry_point(binding: Binding) -> Definition:
    function = binding.function
    listed = with_descriptors(binding) if has_descriptors(binding) else arguments(binding)
    parameters = [f"{a.arrives_as} {a.name}" for a in listed]
    parameters += [f"std::size_t {a.name}_length" for a in listed if a.is_text]
    passed = [NO_COMMAND_LINE.get(function.name, ""), *(a.passed for a in listed)]
    # A profiling library relies on its MPI's habit: MPICH's Fortran calls go through MPI_, and Open MPI's do not.
    call = f"{'MPI' if binding.abi == 'mpich' else 'PMPI'}_{function.c_name}({', '.join(filter(None, passed))})"
    start = ""
    middle = [f"return {call};" if function.result else f"[[maybe_unused]] const int outcome = {call};"]
    if any("sections." in a.before for a in listed):
        start = f'Sections sections("MPI_{function.name}", Completion::{completion(binding)});'
        middle = guarded_call(binding, call)
    return Definition(function.result or "void", ", ".join(parameters),
                      (start, *(a.before for a in listed), *middle, *(a.after for a in listed)))


def predefined_callback(name: str) -> Definition:
    value = "MPI_Aint" if name.startswith(("COMM_", "TYPE_", "WIN_")) else "MPI_Fint"
    start = f"MPI_Fint*, MPI_Fint*, {value}*"
    if name.endswith("DUP_FN"):
        parameters, body = f"{start}, {value}* in, {value}* out, int* flag", "*out = *in; *flag = 1;"
    elif name.endswith("COPY_FN"):
        parameters, body = f"{start}, {value}*, {value}*, int* flag", "*flag = 0;"
    elif name.endswith("DELETE_FN"):
        parameters, body = f"{start}, {value}*", ""
    else:
        # Only its address has a meaning.
        parameters, body = "void*, MPI_Fint*, MPI_Fint*, void*, MPI_Offset*, MPI_Aint*", "*ierror = MPI_ERR_CONVERSION;"
    return Definition("void", parameters + ", MPI_Fint* ierror", ("*ierror = MPI_SUCCESS;", body))


def definitions(abi: str, bindings: list[Binding]) -> Iterator[tuple[Definition, list[str]]]:
    yield from ((entry_point(binding), link_names(binding)) for binding in bindings)
    yield from ((predefined_callback(name), external_names(name)) for name in PREDEFINED_CALLBACKS)
    # MPI_F_SYNC_REG does nothing. The caller's compiler must assume that it has changed the buffer.
    f08_names = [f"{prefix}_f_sync_reg_f08ts_" for prefix in ("pmpi", "mpi", "pmpir")] if abi == "mpich" else [
        f"{prefix}_f_sync_reg_f08_" for prefix in ("pmpi", "mpi")]
    yield Definition("void", "void*", ()), external_names("F_sync_reg") + f08_names
    for name, size in sizeof_names(abi):
        yield Definition("void", "void*, MPI_Fint* size, MPI_Fint* ierror",
                         (f"*size = {size};", "if (ierror) *ierror = MPI_SUCCESS;")), [name]


def source(abi: str, bindings: list[Binding]) -> str:
    """Most procedures of mpi_f08 get their arguments as those of mpif.h do, and so share their definitions."""
    names: dict[Definition, list[str]] = defaultdict(list)
    for definition, more in definitions(abi, bindings):
        names[definition] += more
    return ('using namespace berth::runtime::fortran;\n\n#pragma GCC visibility push(default)\nextern "C" {\n\n'
            + "\n".join(definition.text(listed) for definition, listed in names.items())
            + "\n}\n#pragma GCC visibility pop")
