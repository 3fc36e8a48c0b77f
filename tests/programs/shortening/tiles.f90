! Loops whose bounds lie in a table. Their work follows a dummy argument, which is a key, or a table that changes.
module tiles
    implicit none
    integer :: width(2), growing(2)
    real(8) :: field(400, 100)
contains
    subroutine relax(tile)
        integer :: tile, i, j
        do j = 1, size(field, 2) ! steady
            do i = 1, width(tile)
                field(i, j) = sqrt(field(i, j) + 1)
            end do
        end do
        do j = 1, size(field, 2) ! varies
            do i = 1, growing(tile)
                field(i, j) = sqrt(field(i, j) + 2)
            end do
        end do
    end subroutine
end module

program sweep
    use mpi
    use tiles
    implicit none
    integer :: step, tile, error

    call MPI_Init(error)
    width = [20, 400] - command_argument_count()
    do step = 1, 400
        growing = step
        do tile = 1, 2
            call relax(tile)
            call MPI_Barrier(MPI_COMM_WORLD, error)
        end do
    end do
    print *, field(1, 1)
    call MPI_Finalize(error)
end program
