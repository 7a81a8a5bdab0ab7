/* usage: parallel_hdf5 write|read FILE
 * Ranks write columns of a table in turn, and read it back by rows. So any number can read what another
 * wrote. */
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { rows = 120, columns = 60 };

static hsize_t rank;
static hsize_t ranks;
static int values[rows * columns];

/* HDF5 has printed the cause. */
static hid_t checked(hid_t result) {
  if (result < 0) MPI_Abort(MPI_COMM_WORLD, 1);
  return result;
}

/* Moves every line along `axis` that is this rank's, and returns how many cells it has read right or written.
 */
static long move_lines(hid_t table, int axis, H5FD_mpio_xfer_t mode, int writing) {
  hsize_t start[2] = {0, 0};
  hsize_t stride[2] = {1, 1};
  hsize_t count[2] = {rows, columns};
  start[axis] = rank;
  stride[axis] = ranks;
  count[axis] = (count[axis] - rank + ranks - 1) / ranks;
  const hid_t in_file = checked(H5Dget_space(table));
  const hid_t in_memory = checked(H5Screate_simple(2, count, NULL));
  const hid_t transfer = checked(H5Pcreate(H5P_DATASET_XFER));
  checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, stride, count, NULL));
  checked(H5Pset_dxpl_mpio(transfer, mode));

  if (!writing) checked(H5Dread(table, H5T_NATIVE_INT, in_memory, in_file, transfer, values));
  long right = 0;
  for (hsize_t cell = 0; cell < count[0] * count[1]; ++cell) {
    const hsize_t row = start[0] + cell / count[1] * stride[0];
    const hsize_t column = start[1] + cell % count[1] * stride[1];
    const int value = (int)(1000 * row + column + 1);
    if (writing) values[cell] = value;
    right += values[cell] == value;
  }
  if (writing) checked(H5Dwrite(table, H5T_NATIVE_INT, in_memory, in_file, transfer, values));
  for (hsize_t cell = 0; cell < count[0] * count[1]; ++cell) values[cell] = 0;

  /* HDF5 falls back on independent calls without a word. */
  H5D_mpio_actual_io_mode_t actual = H5D_MPIO_NO_COLLECTIVE;
  checked(H5Pget_mpio_actual_io_mode(transfer, &actual));
  checked(H5Pclose(transfer));
  checked(H5Sclose(in_memory));
  checked(H5Sclose(in_file));
  return (actual != H5D_MPIO_NO_COLLECTIVE) == (mode == H5FD_MPIO_COLLECTIVE) ? right : 0;
}

static hid_t create_table(hid_t file, const char* name, int chunked) {
  const hid_t shape = checked(H5Screate_simple(2, (hsize_t[]){rows, columns}, NULL));
  const hid_t layout = checked(H5Pcreate(H5P_DATASET_CREATE));
  if (chunked) checked(H5Pset_chunk(layout, 2, (hsize_t[]){32, 16}));
  const hid_t table =
      checked(H5Dcreate2(file, name, H5T_NATIVE_INT, shape, H5P_DEFAULT, layout, H5P_DEFAULT));
  checked(H5Pclose(layout));
  checked(H5Sclose(shape));
  return table;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int writing = strcmp(argv[1], "write") == 0;
  int number = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &number);
  rank = (hsize_t)number;
  MPI_Comm_size(MPI_COMM_WORLD, &number);
  ranks = (hsize_t)number;

  const hid_t access = checked(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
  checked(H5Pset_coll_metadata_write(access, true));
  const hid_t file = checked(writing ? H5Fcreate(argv[2], H5F_ACC_TRUNC, H5P_DEFAULT, access)
                                     : H5Fopen(argv[2], H5F_ACC_RDONLY, access));
  const char* const names[] = {"collective", "independent", "collective in chunks", "independent in chunks"};
  long cells = 0;
  for (int kind = 0; kind < 4; ++kind) {
    const hid_t table = writing ? create_table(file, names[kind], kind / 2)
                                : checked(H5Dopen2(file, names[kind], H5P_DEFAULT));
    cells +=
        move_lines(table, writing, kind % 2 == 0 ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT, writing);
    checked(H5Dclose(table));
  }
  checked(H5Fclose(file));
  checked(H5Pclose(access));

  char library[MPI_MAX_LIBRARY_VERSION_STRING];
  long total = 0;
  MPI_Get_library_version(library, &number);
  MPI_Reduce(&cells, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%.5s: %ld cells\n", library, total);
  return MPI_Finalize();
}
