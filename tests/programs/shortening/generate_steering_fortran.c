/* generate_steering_fortran SEED: as generate_steering.c, in Fortran. */
#include "generating.h"

/* Each adds to all n elements of `a`, on its first line. */
static const char *const kernels[] = {
    "a = a + 1", "a(n:1:-1) = a(n:1:-1) + 1", "do i = 1, n; a(i) = a(i) + 1; end do",
    "do i = n, 1, -1; a(i) = a(i) + 1; end do", "do i = 1, n - 1, 2; a(i:i + 1) = a(i:i + 1) + 1; end do",
    "do shared = 1, n; call bump(a(shared)); end do",
    "do j = 0, 99; do i = 1, n / 100; a(j * (n / 100) + i) = a(j * (n / 100) + i) + 1; end do; end do",
    /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma) */
    "do j = 0, rank + 1 - rank; do k = 0, rank + 19 - rank; do l = 0, 24; do i = 1, 20; a(((j * 20 + k) * 25 + l) * 20 "
    "+ i) = a(((j * 20 + k) * 25 + l) * 20 + i) + 1; end do; end do; end do; end do",
    "do i = 1, n; call put(k, n + 1 - i); a(k) = a(k) + 1; end do",
    "k = n; do i = 1, n; a(k) = a(k) + 1; call put(k, n - i); end do", "where (a >= 0) a = a + 1",
    "forall (i = 1:n) a(i) = a(i) + 1", "do concurrent (i = 1:n); a(i) = a(i) + 1; end do"};

/* Each is the body of `function route@(v) result(r)`. The first HARMLESS ones steer nothing themselves. */
enum {
    HARMLESS = 9
};
static const char *const routes[] = {
    "integer :: held\ncommon /block@/ held\nheld = v; r = held",
    "type(pair) :: one, two\nallocate(one%values(4)); one%values(rank + 1) = v; two = one; r = two%values(rank + 1)",
    "integer, target :: held(3, 3)\ninteger, pointer :: part(:)\npart => held(2, :); part(rank + 1) = v; r = held(2, "
    "rank + 1)",
    "integer :: many(200 + @)\nmany(1) = v; call MPI_Bcast(many, 200 + @, MPI_INTEGER, 0, MPI_COMM_WORLD, e); r = "
    "many(1)",
    "integer :: many(200 + @)\nmany(1) = v\n"
    "call MPI_Allreduce(MPI_IN_PLACE, many, 200 + @, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, e); r = many(1)",
    "real(8) :: x, y\nx = v; call MPI_Sendrecv(x, 1, MPI_DOUBLE_PRECISION, 1 - rank, 100 + @, y, 1, "
    "MPI_DOUBLE_PRECISION, "
    "1 - rank, 100 + @, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e); r = nint(y)",
    "character(20) :: text\nwrite(text, *) v; read(text, *) r",
    "real :: x\ninteger :: bits\nequivalence (x, bits)\nx = v; r = modulo(bits / 4096, 9973)",
    "r = modulo(transfer(real(v), r) / 4096, 9973)",

    "call inner()\ncontains\nsubroutine inner()\nr = v\nend subroutine",
    "procedure(put), pointer :: chosen\nchosen => put; call chosen(r, v)",
    "class(pair), allocatable :: object\nallocate(object); call object%keep(v); r = object%values(1)",
    "integer :: held(8)\nheld = 0; call put_all(held(1:8:2), v); r = held(3)",
    "character(:), allocatable :: text\ncharacter(20) :: word\nwrite(word, '(i0)') v; text = ' ' // "
    "trim(adjustl(word)); read(text, *) r",
    "integer :: unit\nopen(newunit=unit, status='scratch'); write(unit, *) v; rewind(unit); read(unit, *) r; "
    "close(unit)",
    "integer :: held(3)\nheld = v; open(30 + @, status='scratch', form='unformatted'); write(30 + @) held(1:3:2); held "
    "= 0\n"
    "rewind(30 + @); read(30 + @) held(2:3); r = held(3)",
    "integer :: held\nnamelist /group/ held\nheld = v; open(50 + @, status='scratch'); write(50 + @, nml=group); held "
    "= 0\n"
    "rewind(50 + @); read(50 + @, nml=group); r = held",
    "open(70 + @, file='passed@' // achar(48 + rank)); write(70 + @, *) v; close(70 + @); call "
    "MPI_Barrier(MPI_COMM_WORLD, e)\n"
    "open(70 + @, file='passed@' // achar(49 - rank)); read(70 + @, *) r; close(70 + @)",
    "open(90 + @, status='scratch', access='stream'); write(90 + @) repeat('x', modulo(v, 499)); inquire(90 + @, "
    "size=r)",
    "real(8), allocatable :: x(:, :), y(:, :)\nallocate(x(40, 40)); x = 0; x(1, 1) = v; x(2, 1) = 1; y = matmul(x, x); "
    "r = nint(y(2, 1))",
    "real(8) :: x(997)\nx = 0; x(modulo(v, 997) + 1) = 1; r = maxloc(x, 1)",
    "real(8) :: x(3)\nx = [1d0, dble(v), 2d0]; r = nint(maxval(x))",
    "integer :: x(5)\nx = 0; x(1) = v; x = cshift(x, 1); r = x(5)",
    "real(8) :: x\nx = 1; if (modulo(v, 2) == 0) x = 2; if (modulo(v / 2, 2) == 0) x = x * 3\n"
    "select case (modulo(v / 4, 5)); case (0); x = x + 7; case (1:2); x = x + 50; end select; r = nint(x)",
    "r = 0; do while (r < v); r = r + 1; end do",
    "integer, allocatable :: x(:)\nallocate(x(v + 1)); r = size(x)",
    "integer, allocatable :: x(:)\nallocate(x(1)); r = 1; if (v > 3) then; r = v; return; end if; r = v / 2",
    "complex(8) :: z\nz = cmplx(0, v, 8); z = z * z; r = nint(sqrt(-real(z)))",
    "integer :: request\ninteger, asynchronous :: got\ncall MPI_Irecv(got, 1, MPI_INTEGER, 1 - rank, @, "
    "MPI_COMM_WORLD, request, e)\n"
    "call MPI_Send(v, 1, MPI_INTEGER, 1 - rank, @, MPI_COMM_WORLD, e); call MPI_Wait(request, MPI_STATUS_IGNORE, e); r "
    "= got"};

static const char *const sinks[] = {
    "call MPI_Bcast(spare, modulo(v, 997), MPI_CHARACTER, 0, MPI_COMM_SELF, e)",
    "do step = 1, modulo(v, 199); call MPI_Barrier(MPI_COMM_SELF, e); end do",
    "do step = 0, 11\nif (btest(v, step)) then\ncall MPI_Barrier(MPI_COMM_SELF, e)\nelse\n"
    "call MPI_Bcast(spare, 0, MPI_CHARACTER, 0, MPI_COMM_SELF, e)\nend if\nend do"};

static void print_chain(const char *name, int first, size_t choices)
{
    const int length = 1 + (int)below(3);
    for (int i = first; i < first + length; i++) {
        printf("function route%d(v) result(r)\ninteger :: v, r, e\n", i);
        for (const char *at = routes[below(choices)]; *at; at++) {
            printf(*at == '@' ? "%d" : "%c", *at == '@' ? i : *at);
        }
        printf("\nend function\n");
    }
    printf("integer function %s(v)\ninteger, value :: v\n", name);
    for (int i = first; i < first + length; i++) {
        printf("v = route%d(v)\n", i);
    }
    printf("%s = v\nend function\n", name);
}

static void print_kernel(const char *name, int line)
{
    printf("#line %d\nsubroutine %s(a); real(8) :: a(n); integer :: i, j, k, l\n%s\nend subroutine\n", line, name,
           kernels[below(COUNT(kernels))]);
}

int main(int argc, char **argv)
{
    state = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    printf("module routes\nuse mpi\nimplicit none\ninteger, parameter :: n = 20000\ninteger :: rank, shared\n"
           "type pair\ninteger, allocatable :: values(:)\ncontains\nprocedure :: keep\nend type\ncontains\n"
           "subroutine keep(self, v)\nclass(pair) :: self\ninteger :: v\nself%%values = [v]\nend subroutine\n"
           "subroutine put(to, v)\ninteger :: to, v\nto = v\nend subroutine\n"
           "subroutine put_all(to, v)\ninteger :: to(4), v\nto = v\nend subroutine\n"
           "subroutine bump(x)\nreal(8) :: x\nx = x + 1\nend subroutine\n");
    print_kernel("steering_kernel", 1000);
    print_kernel("printed_kernel", 2000);
    print_chain("steering", 1, COUNT(routes));
    print_chain("printed", 11, HARMLESS);
    printf(
        "end module\nuse routes\nreal(8), allocatable :: a(:), b(:)\ncharacter :: spare(1000)\ninteger :: step, v, e\n"
        "call MPI_Init(e); call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)\nallocate(a(n), b(n), source=0d0)\n"
        "do step = 1, %zu\ncall steering_kernel(a); call printed_kernel(b)\nif (step < 0) call "
        "MPI_Barrier(MPI_COMM_WORLD, e)\nend do\n"
        "v = steering(nint(a(%zu)))\n%s\nprint *, printed(nint(b(7)))\ncall MPI_Finalize(e)\nend\n",
        400 + below(100), 1 + below(20000), sinks[below(COUNT(sinks))]);
    return 0;
}
