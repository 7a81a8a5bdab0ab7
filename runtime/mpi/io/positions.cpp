#include <utility>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/agreement.hpp"
#include "runtime/mpi/io/file.hpp"

// Views, and the two pointers into them.
namespace berth::runtime::mpi {
namespace {

MPI_Offset sought(const File& file, MPI_Offset current, MPI_Offset offset, int whence) {
  file.check_not_sequential();
  switch (whence) {
    case MPI_SEEK_SET: break;
    case MPI_SEEK_CUR: offset += current; break;
    case MPI_SEEK_END: offset += file.view.position_from(file.posix->size()); break;
    default: reject(MPI_ERR_ARG, "whence", whence, "not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END");
  }
  if (offset < 0) reject(MPI_ERR_ARG, "the new position", offset, "which is negative");
  return offset;
}

}  // namespace

void api::file_set_view(File& file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
                        std::string_view representation, MPI_Info info) {
  const MPI_Offset shared = file.shared->collective_position(file.comm);
  io::View view;
  io::FileHints hints;
  on_all_ranks(file.comm, [&] {
    if (displacement == MPI_DISPLACEMENT_CURRENT) {
      if (!file.has(MPI_MODE_SEQUENTIAL))
        fail(MPI_ERR_ARG, "MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL");
      file_get_byte_offset(file, shared, displacement);
    }
    view = {displacement, datatype_of(etype), datatype_of(filetype), io::representation_named(representation),
            file.has(MPI_MODE_RDONLY) ? io::Overlap::allowed : io::Overlap::refused};
    hints = file.hints.updated_by(hints_of(info));
  });
  file.view = std::move(view);
  file.hints = hints;
  file.position = 0;
  file.shared->shift(-shared);
}

void api::file_get_view(File& file, MPI_Offset& displacement, MPI_Datatype& etype, MPI_Datatype& filetype,
                        TextBuffer representation) {
  displacement = file.view.displacement();
  etype = world().datatypes.handle_for(file.view.etype());
  filetype = world().datatypes.handle_for(file.view.filetype());
  copy_text(file.view.representation().name, representation);
}

void api::file_get_type_extent(File& file, const Datatype& type, MPI_Aint& extent) {
  extent = file.view.representation().layout_of(type)->extent;
}

void api::file_get_byte_offset(File& file, MPI_Offset position, MPI_Offset& offset) {
  offset = file.view.offset_of(file.view.range_at(position, 0).start);
}

void api::file_seek(File& file, MPI_Offset offset, int whence) {
  file.position = sought(file, file.position, offset, whence);
}

void api::file_get_position(File& file, MPI_Offset& position) {
  file.check_not_sequential();
  position = file.position;
}

void api::file_seek_shared(File& file, MPI_Offset offset, int whence) {
  const MPI_Offset current = file.shared->collective_position(file.comm);
  MPI_Offset target = 0;
  agree_on("the new position", file.comm, [&] { return target = sought(file, current, offset, whence); });
  file.shared->shift(target - current);
}

void api::file_get_position_shared(File& file, MPI_Offset& position) { position = file.shared->advance(0); }

}  // namespace berth::runtime::mpi
