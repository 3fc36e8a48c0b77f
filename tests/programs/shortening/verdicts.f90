! Fortran's loops, each with its verdict.
module grids
  implicit none
  integer :: shared_index
  type grid
    integer :: cells
    real(8), allocatable :: now(:, :), next(:, :)
  end type
contains
  subroutine relax(now, next)
    real(8), intent(in) :: now(:, :)
    real(8), intent(out) :: next(:, :)
    integer :: i, j
    do j = 2, size(now, 2) - 1 ! shortened
      do i = 2, size(now, 1) - 1 ! shortened
        next(i, j) = (now(i - 1, j) + now(i + 1, j) + now(i, j - 1) + now(i, j + 1)) / 4
      end do
    end do
  end subroutine

  subroutine bump(values, at)
    real(8) :: values(*)
    integer :: at
    values(at) = values(at) + 1
  end subroutine
end module

subroutine steer(count)
  use mpi_f08
  integer :: count
  character :: text(1000)
  call MPI_Bcast(text, modulo(count, 997), MPI_CHARACTER, 0, MPI_COMM_WORLD)
end subroutine

program verdicts
  use mpi
  use grids
  implicit none
  type(grid) :: field
  real(8), allocatable :: line(:), counted(:), filed(:)
  real(8) :: total
  integer :: n, step, i, status, number
  character(32) :: word

  call MPI_Init(status)
  call get_command_argument(1, word)
  read (word, *) n
  field%cells = n
  allocate (field%now(n, n), field%next(n, n), line(n * n), counted(n * n), filed(n * n))
  field%now = 1 ! shortened shortened
  field%next = 1 ! shortened shortened
  line = 0 ! shortened
  counted = 0 ! mpi_argument
  filed = 0 ! mpi_argument
  do step = 1, 300 ! contains_mpi
    call relax(field%now, field%next)
    field%now(2:n - 1, 2:n - 1) = field%next(2:n - 1, 2:n - 1) ! shortened shortened
    do i = n * n, 1, -3 ! shortened
      line(i) = line(i) + 1
    end do
    call steer(i)
    do shared_index = 1, n * n ! shortened
      call bump(line, shared_index)
    end do
    do i = n * n, 1, -1 ! mpi_argument
      counted(i) = counted(i) + 1
    end do
    call steer(i)
    filed = filed + 1 ! mpi_argument
    total = maxval(abs(line)) ! early_exit shortened
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD, status)
    if (total < 0) error stop "negative"
  end do
  write (word, *) nint(counted(7))
  read (word, *) number
  call steer(number)
  open (20, status="scratch")
  write (20, *) nint(filed(9))
  rewind (20)
  read (20, *) number
  call steer(number)
  do i = 1, n ! early_exit
    if (i * i > n) exit
  end do
  do while (n > 1) ! not_counted
    n = n / 2
  end do
  do i = 1, 3 ! too_short
    total = total + i
  end do
  print *, total, line(1), shared_index
  call MPI_Finalize(status)
end program
