! own_state NAME CELLS: each rank has its own units, saved variables and random numbers, and sweeps a strip.
module counting
   implicit none
   integer :: total = 0
end module

program own_state
   use mpi
   use counting
   implicit none
   character(32) :: name, word
   integer :: rank, ranks, error, cells, step, i, first, second, seeds
   integer, allocatable :: seed(:)
   real(8), allocatable :: now(:), next(:)
   real(8) :: drawn, change

   call MPI_Init(error)
   call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
   call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
   call get_command_argument(1, name)
   call get_command_argument(2, word)
   read (word, *) cells
   call random_seed(size=seeds)
   allocate (seed(seeds))
   seed = rank + 1
   call random_seed(put=seed)
   total = total + rank
   if (rank < 4) then
      write (word, '(a, i0)') trim(name), rank
      open (10, file='input', status='old')
      open (11, file=word)
      read (10, *) first
   end if
   call MPI_Barrier(MPI_COMM_WORLD, error)
   call random_number(drawn)
   if (rank < 4) then
      read (10, *) second
      write (11, *) first, second, total
   end if
   if (rank < 4 .or. rank == ranks - 1) print '(a, i0, f12.8)', 'drawn ', rank, drawn

   allocate (now(0:cells + 1))
   allocate (next(cells))
   now = rank
   do step = 1, 20
      call MPI_Sendrecv(now(cells), 1, MPI_REAL8, modulo(rank + 1, ranks), 0, now(0), 1, MPI_REAL8, &
                        modulo(rank - 1, ranks), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error) ! the exchange
      change = 0
      do i = 1, cells ! the sweep
         next(i) = sqrt(now(i - 1) + now(i + 1) + 1)
         change = change + next(i)
      end do
      now(1:cells) = next
      call MPI_Allreduce(MPI_IN_PLACE, change, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
   end do
   if (rank == 0) call MPI_Send(total, 1, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, error)
   if (rank == 1) call MPI_Recv(total, 1, MPI_INTEGER, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
   call MPI_Finalize(error)
   if (rank == 2) stop
end program
