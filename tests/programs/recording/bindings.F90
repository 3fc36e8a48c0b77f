! The same calls through each Fortran binding (-DBINDING=1, 2 or 3), with one more made from C, on 2 ranks.
program bindings
#if BINDING == 3
   use mpi_f08
   implicit none
   type(MPI_Request) :: requests(2)
   type(MPI_Comm) :: copy
#else
#if BINDING == 2
   use mpi
   implicit none
#else
   implicit none
   include 'mpif.h'
#endif
   integer :: requests(2), copy
#endif
   interface
      subroutine barrier_from_c() bind(c)
      end subroutine
   end interface
   integer :: rank, error
   double precision :: sent(4), received(4)

   call MPI_Init(error)
   call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
   sent = rank + 1
   call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
#if BINDING == 1
   call MPI_Pcontrol(1, 'exchange  ')
#endif
   call MPI_Irecv(received, 4, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 3, copy, requests(1), error)
   call MPI_Isend(sent, 2, MPI_DOUBLE_PRECISION, 1 - rank, 3, copy, requests(2), error) ! the send
   call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
   call MPI_Allreduce(MPI_IN_PLACE, received, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
   call barrier_from_c()
   if (rank == 0) print '(a, i0)', 'sum ', nint(received(1))
   call MPI_Finalize(error)
end program
