! Requests and attributes that Fortran makes and C finishes with.
program with_c
  use iso_c_binding
  use mpi_f08
  implicit none
  interface
    subroutine wait_in_c(request) bind(c)
      import
      integer(c_int), value :: request
    end subroutine
    subroutine start_and_wait_in_c(request) bind(c)
      import
      integer(c_int), value :: request
    end subroutine
    integer(c_int) function key_from_c() bind(c)
      import
    end function
    integer(c_size_t) function bytes_allocated() bind(c)
      import
    end function
  end interface
  call MPI_Init
  call sections_are_copied_back
  call attributes_are_freed
  call MPI_Finalize

contains

  subroutine sections_are_copied_back
    integer, asynchronous :: mine(6), sums(6)
    type(MPI_Request) :: request
    integer :: ranks, round
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    mine = 1
    sums = 0
    call MPI_Iallreduce(mine(::2), sums(::2), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
    call wait_in_c(request%MPI_VAL)
    if (any(sums /= [1, 0, 1, 0, 1, 0] * ranks)) error stop 'a request that C has completed'
    call MPI_Allreduce_init(mine(::2), sums(::2), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, request)
    do round = 2, 3
      mine = round
      call start_and_wait_in_c(request%MPI_VAL)
      if (any(sums /= [1, 0, 1, 0, 1, 0] * ranks * round)) error stop 'a request that C has started'
    end do
    call MPI_Request_free(request)
  end subroutine

  ! C's copy function shares the value between the two communicators.
  subroutine attributes_are_freed
    integer(MPI_ADDRESS_KIND) :: round, found
    integer(c_size_t) :: before
    type(MPI_Comm) :: copy
    integer :: key
    logical :: is_set
    key = key_from_c()
    before = 0
    do round = 1, 5000
      if (round == 100) before = bytes_allocated()
      call MPI_Comm_set_attr(MPI_COMM_SELF, key, round)
      call MPI_Comm_dup(MPI_COMM_SELF, copy)
      call MPI_Comm_set_attr(MPI_COMM_SELF, key, -round)
      call MPI_Comm_get_attr(copy, key, found, is_set)
      if (.not. is_set .or. found /= round) error stop 'the copy of an attribute'
      call MPI_Comm_free(copy)
    end do
    if (bytes_allocated() > before + 50000) error stop 'the memory of old attributes'
  end subroutine
end program
