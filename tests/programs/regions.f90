! A named region round a call in a module's procedure. Its test finds the line by its comment.
module phases
contains
  subroutine meet()
    use mpi
    integer :: status
    call MPI_Barrier(MPI_COMM_WORLD, status) ! meets
  end subroutine
end module

program regions
  use phases
  include 'mpif.h'
  integer :: status
  call MPI_Init(status)
  call MPI_Pcontrol(1, 'solve')
  call meet()
  call MPI_Pcontrol(-1, 'solve')
  call meet()
  call MPI_Finalize(status)
end program
