! A receive cycle through mpif.h.
! Expect: deadlock 0-1
program fortran_header
  implicit none
  include 'mpif.h'
  integer :: rank, error
  integer :: x, status(MPI_STATUS_SIZE)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  print '(a)', 'begun'
  flush(6)
  if (rank < 2) then
    ! @0 MPI_Recv 1 7; @1 MPI_Recv 0 7
    call MPI_Recv(x, 1, MPI_INTEGER, 1 - rank, 7, MPI_COMM_WORLD, status, error)
  end if
  ! @2-3 MPI_Barrier
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program fortran_header
