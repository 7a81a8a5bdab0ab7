! What mpi_f08 adds to the mpi module. It uses only MPI 3.1, so that Open MPI 4's module can compile it.
module f08_checks
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  integer, parameter :: aint = MPI_ADDRESS_KIND
  type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
  type(MPI_Comm) :: seen_comm
  integer :: rank, ranks, seen_code

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine messages
    type(MPI_Request) :: requests(3)
    type(MPI_Status) :: statuses(3)
    integer, asynchronous :: got(3), sent(2)
    integer :: count, e
    sent = [5, 6]
    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(got, 3, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, requests(2))
    call MPI_Isend(sent, 2, MPI_INTEGER, 0, 7, MPI_COMM_SELF, requests(3))
    e = -1
    call MPI_Waitall(3, requests, statuses, e)
    call MPI_Get_count(statuses(2), MPI_INTEGER, count)
    call check(e == MPI_SUCCESS .and. all(requests == MPI_REQUEST_NULL), 'completed requests')
    call check(count == 2 .and. all(got(1:2) == sent) .and. statuses(2)%MPI_TAG == 7, 'a status')
    call MPI_Sendrecv_replace(got, 1, MPI_INTEGER, 0, 8, 0, 8, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call check(MPI_STATUS_IGNORE%MPI_TAG == 0, 'an ignored status is not written')
  end subroutine

  subroutine buffers
    integer, target, asynchronous :: room(100), value
    integer :: size
    integer(aint) :: address(1)
    type(c_ptr) :: detached
    type(MPI_Datatype) :: absolute
    value = rank + 5
    call MPI_Get_address(value, address(1))
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute)
    call MPI_Type_commit(absolute)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, world)
    call MPI_F_sync_reg(value)
    call MPI_Type_free(absolute)
    call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, MPI_SUM, world)
    call check(value == 5 * ranks, 'MPI_BOTTOM and MPI_IN_PLACE')
    call MPI_Buffer_attach(room, 400)
    call MPI_Buffer_detach(detached, size)
    call check(size == 400 .and. c_associated(detached, c_loc(room)), 'detach')
    call MPI_Sizeof(address, size, value)
    call check(size == 8, 'sizeof')
  end subroutine

  subroutine arrays_of_datatypes
    type(MPI_Datatype) :: pair, types(3)
    type(MPI_Comm) :: ring
    integer :: integers(3), got(2)
    integer(aint) :: addresses(2)
    call MPI_Type_create_struct(2, [1, 1], [0_aint, 8_aint], [MPI_REAL, MPI_LOGICAL], pair)
    types = MPI_BYTE
    call MPI_Type_get_contents(pair, 3, 2, 2, integers, addresses, types)
    call check(all(types == [MPI_REAL, MPI_LOGICAL, MPI_BYTE]), 'contents')
    call MPI_Type_free(pair)
    call MPI_Dist_graph_create_adjacent(world, 2, [rank, rank], MPI_UNWEIGHTED, 2, [rank, rank], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., ring)
    types = MPI_INTEGER
    call MPI_Neighbor_alltoallw([3, 4], [1, 1], [0_aint, 4_aint], types, got, [1, 1], [0_aint, 4_aint], types, ring)
    call check(sum(got) == 7 .and. product(got) == 12, 'a datatype for each neighbour')
  end subroutine

  subroutine append_digits(invec, inoutvec, len, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer :: len
    type(MPI_Datatype) :: datatype
    integer, pointer :: left(:), right(:)
    call c_f_pointer(invec, left, [len])
    call c_f_pointer(inoutvec, right, [len])
    if (datatype == MPI_INTEGER) right = 10 * left + right
  end subroutine

  subroutine note_error(comm, error_code)
    type(MPI_Comm) :: comm
    integer :: error_code
    seen_comm = comm
    seen_code = error_code
  end subroutine

  subroutine callbacks
    type(MPI_Op) :: op
    type(MPI_Comm) :: copy
    type(MPI_Errhandler) :: handler
    integer :: digits(2), key
    integer(aint) :: value
    logical :: found
    call MPI_Op_create(append_digits, .false., op)
    digits = [2, 4]
    call MPI_Reduce_local([1, 3], digits, 2, MPI_INTEGER, op)
    call check(all(digits == [12, 34]), 'an operation')
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_aint)
    call MPI_Comm_set_attr(world, key, 2_aint**40)
    call MPI_Comm_dup(world, copy)
    call MPI_Comm_get_attr(copy, key, value, found)
    call check(found .and. value == 2_aint**40 .and. copy /= world, 'a copied attribute')
    call MPI_Comm_create_errhandler(note_error, handler)
    call MPI_Comm_set_errhandler(copy, handler)
    call MPI_Comm_call_errhandler(copy, MPI_ERR_ROOT)
    call check(seen_comm == copy .and. seen_code == MPI_ERR_ROOT, 'an error handler')
  end subroutine

end module

program f08
  use f08_checks
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: length
  call MPI_Init
  call MPI_Comm_rank(world, rank)
  call MPI_Comm_size(world, ranks)
  call messages
  call buffers
  call arrays_of_datatypes
  call callbacks
  call MPI_Get_library_version(version, length)
  print '(a)', version(1:5)
  call MPI_Finalize
end program
