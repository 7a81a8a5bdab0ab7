"""Sorts random numbers across the ranks, many times, as Python objects. Prints the seconds that this took."""
import bisect
import importlib
import random

# The type checker runs without mpi4py.
MPI = importlib.import_module("mpi4py.MPI")

ROUNDS = 1500
KEYS_PER_RANK = 2000


def sample_sort(keys: list[float]) -> list[float]:
    """Returns this rank's part of all ranks' keys, in order."""
    comm = MPI.COMM_WORLD
    keys.sort()
    samples = sorted(key for some in comm.allgather(keys[::len(keys) // 16]) for key in some)
    splitters = [samples[len(samples) * rank // comm.size] for rank in range(1, comm.size)]
    cuts = [0, *(bisect.bisect(keys, splitter) for splitter in splitters), len(keys)]
    parts = comm.alltoall([keys[start:end] for start, end in zip(cuts, cuts[1:])])
    return sorted(key for part in parts for key in part)


def main() -> None:
    comm = MPI.COMM_WORLD
    numbers = random.Random(comm.rank)
    comm.Barrier()
    start = MPI.Wtime()
    for _ in range(ROUNDS):
        part = sample_sort([numbers.random() for _ in range(KEYS_PER_RANK)])
        assert comm.allreduce(len(part)) == KEYS_PER_RANK * comm.size
    if comm.rank == 0:
        print(MPI.Wtime() - start)


if __name__ == "__main__":
    main()
