! Rank 1 fails in the way that the argument names, while the others wait for it.
subroutine go_wrong(how, rank)
  implicit none
  character(len=*), intent(in) :: how
  integer, intent(in) :: rank
  integer :: cells(4), beyond
  integer, pointer :: nowhere
  cells = rank
  beyond = 4 + rank
  nowhere => null()
  if (how == 'bounds') cells(beyond) = 0  ! @bounds
  if (how == 'stop') error stop 'no convergence'  ! @stop
  if (how == 'segv') nowhere = cells(1)  ! @segv
  cells(1) = beyond
end subroutine go_wrong

program fortran_faults
  use mpi
  implicit none
  character(len=16) :: how
  integer :: rank, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call get_command_argument(1, how)
  if (rank == 1) call go_wrong(trim(how), rank)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program fortran_faults
