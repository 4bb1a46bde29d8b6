! Different roots, through use mpi_f08.
! Expect: mismatch 0, root
program fortran_2008
  use mpi_f08
  implicit none
  integer :: rank, error
  integer :: x, root

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  print '(a)', 'begun'
  flush(6)
  root = merge(1, 0, rank == 0)
  ! @0-3 MPI_Bcast
  call MPI_Bcast(x, 1, MPI_INTEGER, root, MPI_COMM_WORLD)
  call MPI_Finalize()
end program fortran_2008
