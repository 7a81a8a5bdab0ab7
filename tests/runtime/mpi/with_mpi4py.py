"""Print the MPI's name, the ranks, and some squares that spawned workers have computed."""
import importlib

# The type checker runs without mpi4py.
MPI = importlib.import_module("mpi4py.MPI")
futures = importlib.import_module("mpi4py.futures")


def square(number: int) -> int:
    return number * number


if __name__ == "__main__":
    ranks = MPI.COMM_WORLD.allgather(MPI.COMM_WORLD.rank)
    if MPI.COMM_WORLD.rank == 0:
        with futures.MPIPoolExecutor(max_workers=2) as pool:
            print(MPI.Get_library_version().split()[0], ranks, list(pool.map(square, range(4))))
