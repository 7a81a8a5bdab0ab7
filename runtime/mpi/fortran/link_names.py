"""The symbols by which programs call the Fortran entry points. The first of each list is the one that is defined."""
from collections.abc import Iterator

from arguments import Binding
from choice_buffers import has_descriptors

# The mpi modules of MPICH and Open MPI call these under a second name if BASEPTR is a TYPE(C_PTR).
WITH_CPTR = {"Alloc_mem", "Win_allocate", "Win_allocate_shared", "Win_shared_query"}


def external_names(name: str) -> list[str]:
    """Compilers differ in case and underscores."""
    return [form for base in (f"pmpi_{name.lower()}", f"mpi_{name.lower()}")
            for form in (base + "_", base, base + "__", base.upper())]


def specific_name(binding: Binding) -> str:
    """The standard's name of a procedure of mpi_f08, without MPI_."""
    return binding.function.c_name + ("_f08ts" if has_descriptors(binding) else "_f08")


def link_names(binding: Binding) -> list[str]:
    name = binding.name.lower()
    # Open MPI 4 has the persistent collectives as an extension.
    is_extension = binding.abi == "openmpi" and "persistent" in binding.function.marks
    if not binding.is_f08:
        names = external_names(name) + (external_names(name + "_cptr") if binding.name in WITH_CPTR else [])
        return names + ([f"pmpix_{name}_", f"mpix_{name}_"] if is_extension else [])
    specific = specific_name(binding).lower()
    if binding.abi == "openmpi":
        return [f"{prefix}_{specific}_" for prefix in ("pmpi", "mpi", *(("pmpix", "mpix") if is_extension else ()))]
    # MPICH 4.0 marks a large-count form at the end of the name.
    forms = [specific, specific.replace("_c_f08", "_f08") + "_large"] if binding.is_large else [specific]
    names = [f"{prefix}_{form}_" for form in forms for prefix in ("pmpi", "mpi", "pmpir")]
    if name in ("status_f2f08", "status_f082f"):
        names += [f"__mpi_f08_types_MOD_{prefix}_{name}" for prefix in ("pmpi", "mpi")]
    return names


def sizeof_names(abi: str) -> Iterator[tuple[str, int]]:
    """Each specific MPI_SIZEOF that berth's own modules do not define, with the bytes that it reports."""
    if abi == "mpich":
        # MPICH 4.0 has letters for the default kinds, and later releases give each size. The v is for arrays.
        sizes = {"i": 4, "r": 4, "d": 8, "q": 16, "cx": 8, "dcx": 16, "qcx": 32, "l": 4, "ch": 1}
        yield from ((f"__mpi_sizeofs_MOD_mpi_sizeof_{suffix}v", size) for suffix, size in sizes.items())
        kinds = {"i": (1, 2, 4, 8, 16), "l": (1, 2, 4, 8, 16), "r": (4, 8, 16), "cx": (8, 16, 32), "ch": (1,)}
        for letters, widths in kinds.items():
            for size in widths:
                is_own = letters == "i" and size != 4
                yield from ((f"__mpi_sizeofs_MOD_mpi_sizeof_{letters}{size}{rank}", size)
                            for rank in (("v",) if is_own else ("", "v")))
        return
    sizes = {"character": 1, "logical": 4, **{f"int{8 * size}": size for size in (1, 2, 4, 8)},
             **{f"real{8 * size}": size for size in (4, 8, 16)},
             **{f"complex{8 * size}": 2 * size for size in (4, 8, 16)}}
    for suffix, size in sizes.items():
        for rank in ("scalar", *(f"r{rank}" for rank in range(1, 16))):
            yield from ((f"{prefix}_sizeof_{suffix}_{rank}_", size) for prefix in ("pmpi", "mpi"))
