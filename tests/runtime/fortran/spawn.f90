! Each child prints its arguments, so the output shows how the arrays of strings arrived.
program spawn
  use mpi_f08
  implicit none
  type(MPI_Comm) :: parent, children
  character(200) :: commands(2)
  character(8) :: arguments(2, 3), argument
  character(:), allocatable :: line
  integer :: codes(2), each
  call MPI_Init
  call MPI_Comm_get_parent(parent)
  if (parent == MPI_COMM_NULL) then
    call get_command_argument(0, commands(1))
    commands(2) = '  ' // trim(commands(1))
    arguments(1, :) = [character(8) :: ' a b', 'c', '']
    arguments(2, :) = [character(8) :: 'fullsize', '', 'unread']
    codes = -1
    call MPI_Comm_spawn_multiple(2, commands, arguments, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_WORLD, &
                                 children, codes)
    if (any(codes /= MPI_SUCCESS)) error stop 'error codes'
    call MPI_Comm_disconnect(children)
    call spawn_without_arguments(commands(1))
  else
    line = 'child'
    do each = 1, command_argument_count()
      call get_command_argument(each, argument)
      line = line // '[' // trim(argument) // ']'
    end do
    print '(a)', line
    flush (6)
    call MPI_Comm_disconnect(parent)
  end if
  call MPI_Finalize
end program

subroutine spawn_without_arguments(command)
  implicit none
  include 'mpif.h'
  character(*) :: command
  integer :: children, e
  call MPI_Comm_spawn(command, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, children, MPI_ERRCODES_IGNORE, e)
  call MPI_Comm_disconnect(children, e)
end subroutine
