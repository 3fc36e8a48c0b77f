! stencil CELLS STEPS: Jacobi sweeps on a strip of a square grid, in array syntax.
program stencil
  use mpi_f08
  implicit none
  real(8), allocatable :: now(:, :), next(:, :)
  real(8) :: change
  integer :: n, rows, steps, step, rank, ranks, up, down
  character(32) :: word

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call get_command_argument(1, word)
  read (word, *) n
  call get_command_argument(2, word)
  read (word, *) steps
  rows = n / ranks
  up = modulo(rank + 1, ranks)
  down = modulo(rank - 1, ranks)
  allocate (now(0:n + 1, 0:rows + 1), next(n, rows))
  now = 1
  now(0, :) = 2
  do step = 1, steps
    call MPI_Sendrecv(now(1, rows), n, MPI_DOUBLE_PRECISION, up, 0, now(1, 0), n, MPI_DOUBLE_PRECISION, down, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(now(1, 1), n, MPI_DOUBLE_PRECISION, down, 1, now(1, rows + 1), n, MPI_DOUBLE_PRECISION, up, 1, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    next = (now(0:n - 1, 1:rows) + now(2:n + 1, 1:rows) + now(1:n, 0:rows - 1) + now(1:n, 2:rows + 1)) / 4
    change = maxval(abs(next - now(1:n, 1:rows)))
    now(1:n, 1:rows) = next
    call MPI_Allreduce(MPI_IN_PLACE, change, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
  end do
  if (rank == 0) print *, change
  call MPI_Finalize()
end program
