// Open MPI 4's header has the C++ bindings that MPI 3.0 removed. It makes every C++ program refer to these
// five symbols of libmpi_cxx.so.40, even one that uses only the C functions. A program that really uses the
// classes needs other symbols too, and so mpirun hands it to Open MPI.
#include <mpi.h>
#include <stdio.h>

// An object of these classes is the address of its virtual functions, and then its handle.
struct Object {
  void* virtual_functions;
  union {
    MPI_Comm comm;
    MPI_Datatype datatype;
    MPI_Win win;
  };
};

void construct_comm(struct Object* object) __asm__("_ZN3MPI4CommC2Ev");
void construct_comm(struct Object* object) { object->comm = MPI_COMM_NULL; }

void free_datatype(struct Object* object) __asm__("_ZN3MPI8Datatype4FreeEv");
void free_datatype(struct Object* object) { MPI_Type_free(&object->datatype); }

void free_win(struct Object* object) __asm__("_ZN3MPI3Win4FreeEv");
void free_win(struct Object* object) { MPI_Win_free(&object->win); }

static void refuse_op(void) {
  fputs("berth: MPI::Op is not supported. Start the program with mpirun -mpi openmpi.\n", stderr);
  MPI_Abort(MPI_COMM_WORLD, MPI_ERR_UNSUPPORTED_OPERATION);
}

void ompi_mpi_cxx_op_intercept(void) { refuse_op(); }
void ompi_op_set_cxx_callback(void) { refuse_op(); }
