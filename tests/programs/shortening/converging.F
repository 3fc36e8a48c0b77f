C     Fixed form, with the preprocessor, COMMON, mpif.h, OpenMP, BLAS and a routine in C.
      PROGRAM RELAX
      INCLUDE 'mpif.h'
      PARAMETER (N = 200000)
      DOUBLE PRECISION A(N), B(N), WORST
      COMMON /ARRAYS/ A, B
      CALL MPI_INIT_THREAD(MPI_THREAD_FUNNELED, LEVEL, IERR)
      DO 10 I = 1, N
   10 A(I) = 1
      WORST = 1
      DO WHILE (WORST .GT. 0.01D0)
!$OMP PARALLEL DO
        DO 20 I = 1, N
          A(I) = A(I) * SHRINK
   20   CONTINUE
        CALL DAXPY(N, 1D0, A, 1, B, 1)
        CALL HALVE(B, N)
        CALL MPI_ALLREDUCE(A(N), WORST, 1, MPI_DOUBLE_PRECISION,
     &                     MPI_MAX, MPI_COMM_WORLD, IERR)
      END DO
      PRINT *, WORST, B(5)
      CALL MPI_FINALIZE(IERR)
      END
