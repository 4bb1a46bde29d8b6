! A wait on a rank in MPI_Finalize, in a split communicator, through use mpi.
! Expect: deadlock 1,3
program fortran_module
  use mpi
  implicit none
  integer :: rank, error
  integer :: x, half, requests(1), statuses(MPI_STATUS_SIZE, 1)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  print '(a)', 'begun'
  flush(6)
  call MPI_Comm_split(MPI_COMM_WORLD, mod(rank, 2), rank, half, error)
  if (rank == 1) then
    call MPI_Irecv(x, 1, MPI_INTEGER, 1, 4, half, requests(1), error)
    ! @1 MPI_Waitall 3 4
    call MPI_Waitall(1, requests, statuses, error)
  end if
  ! @0,2-3 MPI_Finalize
  call MPI_Finalize(error)
end program fortran_module
