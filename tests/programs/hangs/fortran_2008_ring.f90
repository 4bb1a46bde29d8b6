! A cycle of large sends, through use mpi_f08.
! Expect: deadlock 0-3
program fortran_2008_ring
  use mpi_f08
  implicit none
  integer :: rank, error
  real, save :: field(1000000)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  print '(a)', 'begun'
  flush(6)
  ! @0 MPI_Send 1 2; @3 MPI_Send 0 2
  call MPI_Send(field, size(field), MPI_REAL, mod(rank + 1, 4), 2, MPI_COMM_WORLD)
  call MPI_Recv(field, size(field), MPI_REAL, mod(rank + 3, 4), 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  call MPI_Finalize()
end program fortran_2008_ring
