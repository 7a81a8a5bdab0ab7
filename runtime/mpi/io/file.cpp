#include "runtime/mpi/io/file.hpp"

#include <fcntl.h>

#include <bit>
#include <filesystem>
#include <utility>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/agreement.hpp"
#include "runtime/mpi/communicators/constructors.hpp"

// Opening and closing, and the properties of a file as a whole.
namespace berth::runtime::mpi {
namespace io {
namespace {

// The path is made absolute, since the program may change its directory. MPICH lets a prefix name the file
// system.
std::filesystem::path path_of(std::string_view name) {
  for (const std::string_view prefix : {"ufs:", "nfs:", "lustre:", "gpfs:"}) {
    if (!name.starts_with(prefix)) continue;
    name.remove_prefix(prefix.size());
    break;
  }
  if (name.empty()) fail(MPI_ERR_BAD_FILE, "the file's name is empty");
  return std::filesystem::absolute(name);
}

int checked_mode(int mode) {
  const auto has = [&](int flags) { return (mode & flags) != 0; };
  const auto refuse = [&](const char* rule) { reject(MPI_ERR_AMODE, "the mode", mode, rule); };
  if (mode < 0 || mode >= 2 * MPI_MODE_SEQUENTIAL) refuse("which has a flag that is not for files");
  if (!std::has_single_bit(static_cast<unsigned>(mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR))))
    refuse("and needs just one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
  if (has(MPI_MODE_RDONLY) && has(MPI_MODE_CREATE | MPI_MODE_EXCL))
    refuse("but MPI_MODE_RDONLY cannot create a file");
  if (has(MPI_MODE_RDWR) && has(MPI_MODE_SEQUENTIAL)) refuse("but MPI_MODE_RDWR cannot be sequential");
  return mode;
}

// The first rank goes first, since only it may create the file.
void open_on_all_ranks(File& file, const std::filesystem::path& path) {
  const int access = file.has(MPI_MODE_RDONLY) ? O_RDONLY : file.has(MPI_MODE_WRONLY) ? O_WRONLY : O_RDWR;
  const int create = file.has(MPI_MODE_CREATE) ? O_CREAT : 0;
  const int exclusive = create != 0 && file.has(MPI_MODE_EXCL) ? O_EXCL : 0;
  const auto open = [&](int flags) {
    file.posix = std::make_unique<PosixFile>(path, flags, file.hints.file_perm);
  };
  on_first_rank(file.comm, [&] { open(access | create | exclusive); });
  file.position = results_of(file.comm, [&] {
                    // With O_CREAT, NFS does not trust its memory that the file was absent.
                    if (!file.posix) open(access | create);
                    file.always_locks = file.name.starts_with("nfs:") || file.posix->is_on_nfs();
                    return file.has(MPI_MODE_APPEND) ? file.posix->size() : 0;
                  }).front();
}

// No rank changes the size before all have finished their earlier accesses.
void change_size(File& file, MPI_Offset size, void (PosixFile::*change)(MPI_Offset) const) {
  agree_on("the size", file.comm, [&] {
    if (size < 0) reject(MPI_ERR_ARG, "the size", size, "which is negative");
    file.check_allows(Direction::write);
    file.check_not_sequential();
    return size;
  });
  on_first_rank(file.comm, [&] { (*file.posix.*change)(size); });
}

}  // namespace
}  // namespace io

File* find_file(MPI_File handle) {
  const auto* const file = running_world != nullptr ? world().handles.files.find(handle) : nullptr;
  return file != nullptr ? file->get() : nullptr;
}

void File::check_allows(io::Direction direction) const {
  if (direction == io::Direction::write && has(MPI_MODE_RDONLY))
    throw Failure(MPI_ERR_READ_ONLY, name + " is open only for reading");
  if (direction == io::Direction::read && has(MPI_MODE_WRONLY))
    throw Failure(MPI_ERR_ACCESS, name + " is open only for writing");
}

void File::check_not_sequential() const {
  if (has(MPI_MODE_SEQUENTIAL))
    throw Failure(MPI_ERR_UNSUPPORTED_OPERATION, name + " is open with MPI_MODE_SEQUENTIAL");
}

void api::file_open(Comm& comm, std::string_view name, int mode, MPI_Info hints, MPI_File& handle) {
  handle = MPI_FILE_NULL;
  checked_intra(comm);
  const auto file = std::make_shared<File>();
  file->comm = private_copy(comm);
  file->name = name;
  file->errhandler = lasting().errors.default_file_handler;
  std::filesystem::path path;
  agree_on("the mode", file->comm, [&] {
    path = io::path_of(name);
    file->hints = file->hints.updated_by(hints_of(hints));
    keep_asserted_memory_kinds(hints_of(hints), file->comm.hints);
    return file->mode = io::checked_mode(mode);
  });
  io::open_on_all_ranks(*file, path);
  file->shared = std::make_unique<io::SharedPointer>(file->comm);
  file->shared->shift(file->position);
  handle = world().handles.files.add(file).handle;
}

// After an error the handle stays valid, because the error handler needs it. It can be closed again.
void api::file_close(MPI_File& handle) {
  File& file = file_of(handle);
  // The standard has this call sync the file first. For a file that is about to be deleted, nobody could
  // tell.
  const bool syncs = !file.has(MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
  on_all_ranks(file.comm, [&] { syncs ? file.posix->flush_and_close() : file.posix->close(); });
  on_all_ranks(file.comm, [&] {
    const bool deletes = file.comm.rank == 0 && file.has(MPI_MODE_DELETE_ON_CLOSE);
    file.mode &= ~MPI_MODE_DELETE_ON_CLOSE;
    // The file may be gone already, if another group of ranks has opened it with this mode too.
    if (deletes) io::remove_file(file.posix->path(), io::IfAbsent::pass);
  });
  file.shared->close();
  world().handles.files.remove(std::exchange(handle, MPI_FILE_NULL));
}

void api::file_delete(std::string_view name, const Info& /*none applies*/) {
  io::remove_file(io::path_of(name), io::IfAbsent::fail);
}

void api::file_set_size(File& file, MPI_Offset size) { io::change_size(file, size, &io::PosixFile::resize); }
void api::file_preallocate(File& file, MPI_Offset size) {
  io::change_size(file, size, &io::PosixFile::allocate);
}
void api::file_get_size(File& file, MPI_Offset& size) { size = file.posix->size(); }

void api::file_get_group(File& file, MPI_Group& group) {
  group = handle_for(group_of(file.comm.peers), file.comm.session);
}
void api::file_get_amode(File& file, int& mode) { mode = file.mode; }

void api::file_set_info(File& file, const Info& hints) { file.hints = file.hints.updated_by(hints); }

void api::file_get_info(File& file, MPI_Info& used) {
  Info info = file.hints.in_use();
  if (file.name.size() < MPI_MAX_INFO_VAL) info.set("filename", file.name);
  report_memory_kinds(file.comm, info);
  used = handle_for(std::move(info));
}

void api::file_set_atomicity(File& file, bool atomic) {
  agree_on("the flag", file.comm, [&] { return atomic ? 1 : 0; });
  file.atomic = atomic;
}

void api::file_get_atomicity(File& file, int& atomic) { atomic = file.atomic ? 1 : 0; }

// Nothing is needed for reads. The library caches no data, and on NFS each read's lock renews the cache.
void api::file_sync(File& file) {
  if (!file.has(MPI_MODE_RDONLY)) file.posix->flush();
}

}  // namespace berth::runtime::mpi
