! Array sections as buffers, where MPI_SUBARRAYS_SUPPORTED is true. Fortran's own assignments give the expected values.
program sections
  use mpi_f08
  implicit none
  type(MPI_Comm), parameter :: world = MPI_COMM_WORLD, self = MPI_COMM_SELF
  integer, asynchronous, target :: a(6, 5, 4), b(6, 5, 4)
  integer :: expected(6, 5, 4), rank, ranks, i
  if (.not. MPI_SUBARRAYS_SUPPORTED) error stop 'MPI_SUBARRAYS_SUPPORTED'
  call MPI_Init
  call MPI_Comm_rank(world, rank)
  call MPI_Comm_size(world, ranks)
  a = reshape([(i, i = 1, size(a))], shape(a))
  call every_count
  call components
  call items_across_gaps
  call collectives
  call windows
  call refusals
  call MPI_Finalize

contains

  subroutine start
    b = 0
    expected = 0
  end subroutine

  subroutine check(what)
    character(*), intent(in) :: what
    if (any(b /= expected)) error stop what
  end subroutine

  subroutine every_count
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    integer :: count, received, flat(24)
    do count = 0, 24
      call start
      call MPI_Irecv(b(2:4, 1:4, 4:1:-3), count, MPI_INTEGER, 0, 0, self, request)
      call MPI_Send(a(6:1:-2, ::4, :), count, MPI_INTEGER, 0, 0, self)
      call MPI_Wait(request, status)
      call MPI_Get_count(status, MPI_INTEGER, received)
      if (received /= count) error stop 'the count in the status'
      flat = reshape(a(6:1:-2, ::4, :), [24])
      flat(count + 1:) = 0
      expected(2:4, 1:4, 4:1:-3) = reshape(flat, [3, 4, 2])
      call check('a part of a section')
    end do
  end subroutine

  subroutine components
    type :: particle
      integer :: id
      real(8) :: mass
    end type
    type(particle), target :: particles(3)
    integer, pointer :: ids(:)
    call start
    particles = [(particle(i, 1.5), i = 7, 9)]
    ids => particles%id
    call MPI_Sendrecv(ids, 3, MPI_INTEGER, 0, 0, b, 3, MPI_INTEGER, 0, 0, self, MPI_STATUS_IGNORE)
    expected(1:3, 1, 1) = [7, 8, 9]
    call check('one component of an array of structures')
  end subroutine

  subroutine items_across_gaps
    type(MPI_Datatype) :: alternate
    type(MPI_Request) :: requests(2)
    logical :: done
    call start
    call MPI_Type_vector(2, 1, 2, MPI_INTEGER, alternate)
    call MPI_Type_commit(alternate)
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(b(1, :, 1), 1, alternate, 0, 0, self, requests(2))
    call MPI_Testall(2, requests, done, MPI_STATUSES_IGNORE)
    b(1, 2, 1) = -1
    call MPI_Send(a(2, :, 2), 1, alternate, 0, 0, self)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    expected(1, 1:3, 1) = [a(2, 1, 2), -1, a(2, 3, 2)]
    call check('a datatype that spans the gaps, and an element that it skips')
  end subroutine

  subroutine collectives
    type(MPI_Request) :: request
    call start
    call MPI_Allreduce(a(1, :, :), b(2, :, :), 20, MPI_INTEGER, MPI_SUM, world)
    expected(2, :, :) = ranks * a(1, :, :)
    call MPI_Iallgather(rank, 1, MPI_INTEGER, b(3, :, 1), 1, MPI_INTEGER, world, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    expected(3, :ranks, 1) = [(i, i = 0, ranks - 1)]
    call check('collectives')
    call MPI_Allreduce_init(MPI_IN_PLACE, b(4, 1, :), 4, MPI_INTEGER, MPI_SUM, world, MPI_INFO_NULL, request)
    do i = 1, 2
      b(4, 1, :) = i
      call MPI_Start(request)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
      expected(4, 1, :) = ranks * i
      call check('a persistent collective')
    end do
    b(4, 1, :) = 0
    expected(4, 1, :) = 0
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_Request_free(request)
    call check('an inactive request')
  end subroutine

  subroutine windows
    type(MPI_Win) :: win
    call start
    call MPI_Win_create(a, 4_MPI_ADDRESS_KIND * size(a), 4, MPI_INFO_NULL, world, win)
    call MPI_Win_fence(0, win)
    call MPI_Get(b(5, :, 2), 5, MPI_INTEGER, mod(rank + 1, ranks), 1_MPI_ADDRESS_KIND, 5, MPI_INTEGER, win)
    call MPI_Win_fence(0, win)
    call MPI_Win_free(win)
    expected(5, :, 2) = a(2:6, 1, 1)
    call check('get')
  end subroutine

  subroutine refusals
    type(MPI_Win) :: win
    integer :: e
    call MPI_Comm_set_errhandler(self, MPI_ERRORS_RETURN)
    call MPI_Recv(b(1, :, 1), 6, MPI_INTEGER, 0, 0, self, MPI_STATUS_IGNORE, e)
    if (e /= MPI_ERR_BUFFER) error stop 'a count beyond the section'
    call MPI_Win_create(b(1, :, 1), 20_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, self, win, e)
    if (e /= MPI_ERR_BUFFER) error stop 'a window with gaps'
  end subroutine

end program
