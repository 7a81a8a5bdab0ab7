! Each way in which Fortran's arguments differ from C's. Standard MPI only, so that other MPIs can check it.
module checks
  use, intrinsic :: iso_c_binding
  use mpi
  implicit none
  integer, parameter :: aint = MPI_ADDRESS_KIND, world = MPI_COMM_WORLD
  integer(aint), parameter :: wide = 2_aint**40
  integer :: e, rank, ranks, seen_handle, seen_code
  integer(aint) :: deleted = 0
  logical :: flag
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version

  interface
    integer(c_int) function profiler_count_is_right() bind(C)
      import
    end function
    integer(c_intptr_t) function attribute_in_c(key) bind(C)
      import
      integer(c_int), value :: key
    end function
    integer(c_intptr_t) function set_pointer_in_c(key) bind(C)
      import
      integer(c_int), value :: key
    end function
    integer(c_int) function are_ignored_in_c(status, statuses) bind(C)
      import
      integer(c_int) :: status(*), statuses(*)
    end function
  end interface

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine messages
    integer :: requests(3), indices(3), status(MPI_STATUS_SIZE), statuses(MPI_STATUS_SIZE, 3), index, count, got
    requests = MPI_REQUEST_NULL
    call MPI_Waitany(3, requests, index, status, e)
    ! MPICH 4.0 adds one even to this.
    call check(index == MPI_UNDEFINED .or. version(1:5) == 'MPICH', 'no index')
    call MPI_Irecv(got, 1, MPI_INTEGER, rank, 7, world, requests(2), e)
    call MPI_Send(42, 1, MPI_INTEGER, rank, 7, world, e)
    call MPI_Waitany(3, requests, index, status, e)
    call MPI_F_sync_reg(got)
    call check(index == 2 .and. got == 42 .and. status(MPI_TAG) == 7 .and. status(MPI_SOURCE) == rank, 'waitany')
    call MPI_Irecv(got, 1, MPI_INTEGER, rank, 8, world, requests(3), e)
    call MPI_Send(43, 1, MPI_INTEGER, rank, 8, world, e)
    call MPI_Waitsome(3, requests, count, indices, statuses, e)
    call check(count == 1 .and. indices(1) == 3 .and. statuses(MPI_TAG, 1) == 8, 'waitsome')
    call MPI_Irecv(got, 1, MPI_INTEGER, rank, 9, world, requests(1), e)
    call MPI_Sendrecv(44, 1, MPI_INTEGER, rank, 9, count, 1, MPI_INTEGER, MPI_PROC_NULL, 0, world, MPI_STATUS_IGNORE, e)
    call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, e)
    call check(all(MPI_STATUS_IGNORE == 0) .and. all(MPI_STATUSES_IGNORE == 0), 'an ignored status is not written')
    call check(are_ignored_in_c(MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE) /= 0, 'MPI_F_STATUS_IGNORE')
    call MPI_Barrier(world, e)
    call check(profiler_count_is_right() /= 0, 'what a profiler in C sees')
  end subroutine

  subroutine buffers
    integer, volatile :: value, room(100)
    integer :: absolute, size
    integer(aint) :: address(1)
    type(c_ptr) :: memory
    real, pointer :: reals(:)
    value = rank + 5
    call MPI_Get_address(value, address(1), e)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, e)
    call MPI_Type_commit(absolute, e)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, world, e)
    call MPI_Type_free(absolute, e)
    call check(value == 5, 'MPI_BOTTOM')
    call check(MPI_Aint_diff(MPI_Aint_add(wide, wide), 1_aint) == 2 * wide - 1, 'address arithmetic')
    call MPI_Buffer_attach(room, 400, e)
    address = 3
    call MPI_Buffer_detach(address, size, e)
    ! MPICH 4.0 writes an address into the buffer.
    call check(size == 400 .and. (address(1) == 3 .or. version(1:5) == 'MPICH'), 'detach')
    call MPI_Alloc_mem(400_aint, MPI_INFO_NULL, memory, e)
    call c_f_pointer(memory, reals, [100])
    reals = 1
    call MPI_Free_mem(reals, e)
    call MPI_Sizeof(address, size, e)
    call check(size == 8, 'sizeof an array')
    call MPI_Sizeof(1.0, size, e)
    call check(size == 4, 'sizeof a scalar')
  end subroutine

  ! A persistent request outlives the C copy of its array of datatypes.
  subroutine persistent
    integer, volatile :: sent(ranks), got(ranks)
    integer :: ones(ranks), offsets(ranks), types(ranks), request, i
    ones = 1
    offsets = [(4 * i, i = 0, ranks - 1)]
    types = MPI_INTEGER
    call MPI_Alltoallw_init(sent, ones, offsets, types, got, ones, offsets, types, world, MPI_INFO_NULL, request, e)
    do i = 1, 2
      sent = 10 * i + rank
      call MPI_Start(request, e)
      call MPI_Wait(request, MPI_STATUS_IGNORE, e)
      call check(all(got == 10 * i + offsets / 4), 'a persistent collective')
    end do
    call MPI_Request_free(request, e)
  end subroutine

  subroutine strings
    character(MPI_MAX_OBJECT_NAME) :: text
    integer :: info, length
    call MPI_Comm_set_name(world, 'all of us   ', e)
    text = repeat('x', len(text))
    call MPI_Comm_get_name(world, text, length, e)
    call check(text == 'all of us' .and. length == 9, 'a name')
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', '  a value ', e)
    call MPI_Info_get(info, 'key', len(text), text, flag, e)
    call check(flag .and. text == 'a value', 'an info value')
    call MPI_Info_get(info, 'other', len(text), text, flag, e)
    call check(.not. flag .and. text == 'a value', 'no info value')
    text = '[.......]'
    call MPI_Info_get(info, 'key', 7, text(2:8), flag, e)
    call check(text == '[a value]', 'a variable that is just long enough')
  end subroutine

  subroutine topologies
    integer :: comm, dims(2), coords(2), sources, destinations
    logical :: periods(2)
    call MPI_Cart_create(world, 2, [ranks, 1], [.false., .true.], .false., comm, e)
    call MPI_Cart_get(comm, 2, dims, periods, coords, e)
    call check(all(periods .eqv. [.false., .true.]) .and. coords(1) == rank, 'periods')
    call MPI_Dist_graph_create_adjacent(world, 1, [rank], MPI_UNWEIGHTED, 1, [rank], MPI_UNWEIGHTED, MPI_INFO_NULL, &
                                        .false., comm, e)
    call MPI_Dist_graph_neighbors_count(comm, sources, destinations, flag, e)
    call check(sources == 1 .and. .not. flag, 'MPI_UNWEIGHTED')
  end subroutine

  subroutine note_deletion(object, key, value, extra_state, ierror)
    integer :: object, key, ierror
    integer(aint) :: value, extra_state
    seen_handle = object
    deleted = value + extra_state
    ierror = MPI_SUCCESS
  end subroutine

  subroutine attributes
    integer :: key, uncopied, copy
    integer(aint) :: value, address
    call MPI_Comm_get_attr(world, MPI_HOST, value, flag, e)
    call check(flag .and. value == MPI_PROC_NULL, 'a predefined attribute')
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, key, wide, e)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, uncopied, wide, e)
    call MPI_Comm_set_attr(world, key, wide + 1, e)
    call MPI_Comm_set_attr(world, uncopied, wide, e)
    call check(attribute_in_c(key) == wide + 1, "Fortran's attribute in C")
    call MPI_Comm_dup(world, copy, e)
    call MPI_Comm_get_attr(copy, uncopied, value, flag, e)
    call check(.not. flag, 'MPI_COMM_NULL_COPY_FN')
    address = set_pointer_in_c(key)
    call MPI_Comm_get_attr(world, key, value, flag, e)
    call check(value == address, "C's attribute in Fortran")
    call MPI_Comm_delete_attr(copy, key, e)
    call check(deleted == 2 * wide + 1, 'a copied attribute is deleted')
    ! Open MPI 4.1 gives the procedure another number.
    call check(seen_handle == copy .or. version(1:4) == 'Open', "the attribute's communicator")
  end subroutine

  subroutine note_error(handle, code)
    integer :: handle, code
    seen_handle = handle
    seen_code = code
  end subroutine

  subroutine append_digits(left, right, count, datatype)
    integer :: count, datatype, left(count), right(count)
    if (datatype == MPI_INTEGER) right = 10 * left + right
  end subroutine

  subroutine on_query(extra_state, status, ierror)
    integer(aint) :: extra_state
    integer :: status(MPI_STATUS_SIZE), ierror
    status(MPI_TAG) = int(extra_state)
    call MPI_Status_set_cancelled(status, .true., ierror)
  end subroutine

  subroutine on_free(extra_state, ierror)
    integer(aint) :: extra_state
    integer :: ierror
    deleted = extra_state
    ierror = MPI_SUCCESS
  end subroutine

  subroutine on_cancel(extra_state, complete, ierror)
    integer(aint) :: extra_state
    logical :: complete
    integer :: ierror
    if (.not. complete) extra_state = extra_state + 1
    ierror = MPI_SUCCESS
  end subroutine

  subroutine callbacks
    integer :: handler, comm, class, op, digits(1), request, status(MPI_STATUS_SIZE)
    integer(aint), save :: state = 20
    call MPI_Comm_dup(world, comm, e)
    call MPI_Comm_create_errhandler(note_error, handler, e)
    call MPI_Comm_set_errhandler(comm, handler, e)
    call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, comm, e)
    call check(seen_handle == comm .and. seen_code == e, 'an error handler')
    call MPI_Error_class(seen_code, class, e)
    call check(class == MPI_ERR_RANK, 'the error')
    call MPI_Op_create(append_digits, .false., op, e)
    digits = 2
    call MPI_Reduce_local([1], digits, 1, MPI_INTEGER, op, e)
    call MPI_Op_commutative(op, flag, e)
    call check(digits(1) == 12 .and. .not. flag, 'an operation')
    call MPI_Grequest_start(on_query, on_free, on_cancel, state, request, e)
    call MPI_Cancel(request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Wait(request, status, e)
    call MPI_Test_cancelled(status, flag, e)
    call check(flag .and. status(MPI_TAG) == 21 .and. deleted == 21, 'a generalized request')
  end subroutine

  subroutine windows
    integer :: win
    integer, pointer :: slots(:)
    integer(aint) :: base, size, unit
    type(c_ptr) :: memory
    call MPI_Win_allocate(16_aint, 4, MPI_INFO_NULL, world, memory, win, e)
    call c_f_pointer(memory, slots, [2])
    call MPI_Win_get_attr(win, MPI_WIN_BASE, base, flag, e)
    call MPI_Win_get_attr(win, MPI_WIN_SIZE, size, flag, e)
    call MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, unit, flag, e)
    call check(base == transfer(memory, base) .and. size == 16 .and. unit == 4, "a window's attributes")
    call MPI_Win_fence(0, win, e)
    call MPI_Put(ranks, 1, MPI_INTEGER, mod(rank + 1, ranks), 1_aint, 1, MPI_INTEGER, win, e)
    call MPI_Win_fence(0, win, e)
    call check(slots(2) == ranks, 'put')
    call MPI_Win_free(win, e)
  end subroutine

  subroutine files
    integer :: file, handler, got(ranks), etype, filetype, i
    integer(MPI_OFFSET_KIND) :: offset
    character(MPI_MAX_DATAREP_STRING) :: representation
    call MPI_File_open(world, 'ranks.dat  ', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, e)
    inquire (file='ranks.dat', exist=flag)
    call check(flag, "a file's name")
    call MPI_File_set_atomicity(file, .true., e)
    call MPI_File_set_view(file, 8_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'native ', MPI_INFO_NULL, e)
    call MPI_File_write_at_all(file, int(rank, MPI_OFFSET_KIND), rank, 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_Barrier(world, e)
    call MPI_File_read(file, got, ranks, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call check(all(got == [(i, i = 0, ranks - 1)]), 'what was written')
    call MPI_File_get_view(file, offset, etype, filetype, representation, e)
    call check(offset == 8 .and. representation == 'native', 'a view')
    call MPI_File_create_errhandler(note_error, handler, e)
    call MPI_File_set_errhandler(file, handler, e)
    call MPI_File_call_errhandler(file, MPI_ERR_IO, e)
    call check(seen_code == MPI_ERR_IO, "a file's error handler")
    ! MPICH 4.0 gives it C's handle.
    call check(seen_handle == file .or. version(1:5) == 'MPICH', "the handler's file")
    call MPI_File_close(file, e)
    call check(file == MPI_FILE_NULL, 'a closed file')
    if (version(1:5) == 'berth') call representations
  end subroutine

  subroutine negate(values, datatype, count, stored, position, extra_state, ierror)
    integer :: values(*), datatype, count, stored(count), ierror
    integer(MPI_OFFSET_KIND) :: position
    integer(aint) :: extra_state
    stored = int(extra_state) * values(position + 1:position + count)
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine

  subroutine native_extent(datatype, extent, extra_state, ierror)
    integer :: datatype, ierror
    integer(aint) :: extent, extra_state, lower_bound
    call MPI_Type_get_extent(datatype, lower_bound, extent, ierror)
  end subroutine

  ! The other MPIs have no conversion functions, and MPICH's module does not declare the null one.
  subroutine representations
    integer :: file, got(2)
#ifdef MPICH
    external :: MPI_CONVERSION_FN_NULL
#endif
    call MPI_Register_datarep('negated', MPI_CONVERSION_FN_NULL, negate, native_extent, -1_aint, e)
    call MPI_File_open(MPI_COMM_SELF, 'negated' // achar(65 + rank), MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, &
                       file, e)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'negated', MPI_INFO_NULL, e)
    call MPI_File_write(file, [3, 4], 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_read_at(file, 0_MPI_OFFSET_KIND, got, 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call check(all(got == [-3, -4]), 'a data representation')
    call MPI_File_close(file, e)
  end subroutine

end module

program bindings
  use checks
  integer :: length
  call MPI_Init_thread(MPI_THREAD_SINGLE, length, e)
  call MPI_Comm_rank(world, rank, e)
  call MPI_Comm_size(world, ranks, e)
  call MPI_Get_library_version(version, length, e)
  call messages
  call buffers
  call persistent
  call strings
  call topologies
  call attributes
  call callbacks
  call windows
  call files
  print '(a)', version(1:5)
  call MPI_Finalize(e)
end program
