"""Hangs for good. Ranks 0 and 1 receive from each other, and the rest wait in a barrier."""

from mpi4py import MPI


def exchange(peer):
    print("stuck", flush=True)
    return MPI.COMM_WORLD.recv(source=peer, tag=7)  # @receive


def main():
    rank = MPI.COMM_WORLD.Get_rank()
    if rank < 2:
        sorted([1 - rank], key=exchange)  # @exchange
    print("stuck", flush=True)
    MPI.COMM_WORLD.Barrier()  # @barrier


main()  # @start
