! The calls of MPI 4 and 5 whose arguments differ from C's. Debian's MPIs lack most of them.
module mpi5_checks
  use, intrinsic :: iso_c_binding
  implicit none

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine sized_strings
    use mpi_f08
    type(MPI_Session) :: session
    type(MPI_Info) :: info
    type(MPI_Group) :: group
    character(20) :: text
    integer :: length
    logical :: found
    call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session)
    text = 'untouched'
    length = 0
    call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, text)
    call check(length == len('mpi://WORLD') .and. text == 'untouched', "the length of a set's name")
    call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, text)
    call check(text == 'mpi://WORLD', "a set's name")
    call MPI_Group_from_session_pset(session, text, group)
    call MPI_Group_free(group)
    call MPI_Session_finalize(session)
    call MPI_Info_create(info)
    call MPI_Info_set(info, 'key', 'a value')
    length = 3
    call MPI_Info_get_string(info, 'key', length, text, found)
    call check(found .and. length == 7 .and. text == 'a v', 'a truncated value')
  end subroutine

  subroutine indices
    use mpi
    integer :: requests(3), index, count, found(3), status(MPI_STATUS_SIZE), e
    integer, volatile :: got
    type(MPI_Status) :: converted
    logical :: done
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(got, 1, MPI_INTEGER, 0, 7, MPI_COMM_SELF, requests(2), e)
    call MPI_Ssend(42, 1, MPI_INTEGER, 0, 7, MPI_COMM_SELF, e)
    call MPI_Request_get_status_any(3, requests, index, done, status, e)
    call MPI_Request_get_status_some(3, requests, count, found, MPI_STATUSES_IGNORE, e)
    call check(done .and. index == 2 .and. count == 1 .and. found(1) == 2, 'indices')
    call MPI_Status_f2f08(status, converted, e)
    call check(converted%MPI_TAG == 7, 'a converted status')
    call MPI_Wait(requests(2), MPI_STATUS_IGNORE, e)
    call MPI_Comm_attach_buffer(MPI_COMM_SELF, MPI_BUFFER_AUTOMATIC, 0, e)
    call MPI_Bsend(43, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, e)
    call MPI_Recv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE, e)
    call MPI_Comm_detach_buffer(MPI_COMM_SELF, found, count, e)
    call check(got == 43, "the mpi module's MPI_BUFFER_AUTOMATIC")
  end subroutine

  subroutine automatic_buffer
    use mpi_f08
    type(c_ptr) :: detached
    integer :: size
    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
    call MPI_Bsend(44, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Recv(size, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call MPI_Buffer_detach(detached, size)
    call check(c_associated(detached, c_loc(MPI_BUFFER_AUTOMATIC)), 'a detached MPI_BUFFER_AUTOMATIC')
  end subroutine

  subroutine partitions
    use mpi_f08
    type(MPI_Request) :: requests(2)
    integer, asynchronous :: sent(4), got(4)
    sent = [1, 2, 3, 4]
    call MPI_Psend_init(sent, 2, 2_MPI_COUNT_KIND, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, requests(1))
    call MPI_Precv_init(got, 2, 2_MPI_COUNT_KIND, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, requests(2))
    call MPI_Startall(2, requests)
    call MPI_Pready_list(2, [1, 0], requests(1))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call check(all(got == sent), 'partitions')
    call MPI_Request_free(requests(1))
    call MPI_Request_free(requests(2))
  end subroutine

  subroutine subtract(invec, inoutvec, len, datatype)
    use mpi_f08
    type(c_ptr), value :: invec, inoutvec
    integer(MPI_COUNT_KIND) :: len
    type(MPI_Datatype) :: datatype
    integer, pointer :: left(:), right(:)
    call c_f_pointer(invec, left, [len])
    call c_f_pointer(inoutvec, right, [len])
    if (datatype == MPI_INTEGER) right = left - right
  end subroutine

  subroutine large_counts
    use mpi_f08
    integer(MPI_COUNT_KIND), parameter :: many = 2_MPI_COUNT_KIND**33
    integer(MPI_COUNT_KIND) :: size, integers, addresses, counts, datatypes
    type(MPI_Datatype) :: long
    type(MPI_Op) :: op
    integer :: values(3), combiner
    call MPI_Type_contiguous(many, MPI_INTEGER, long)
    call MPI_Type_size(long, size)
    call MPI_Type_get_envelope(long, integers, addresses, counts, datatypes, combiner)
    call check(size == 4 * many .and. counts == 1 .and. combiner == MPI_COMBINER_CONTIGUOUS, 'a large datatype')
    call MPI_Op_create_c(subtract, .false., op)
    values = 1
    call PMPI_Reduce_local([5, 7], values(::2), 2_MPI_COUNT_KIND, MPI_INTEGER, op)
    call check(all(values == [4, 1, 6]), 'an operation with a large count')
  end subroutine

end module

program mpi5
  use mpi_f08
  use mpi5_checks
  call MPI_Init
  call sized_strings
  call indices
  call automatic_buffer
  call partitions
  call large_counts
  call MPI_Finalize
end program
