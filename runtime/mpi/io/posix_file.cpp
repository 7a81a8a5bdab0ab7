#include "runtime/mpi/io/posix_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/compat/file_lock.hpp"
#include "runtime/mpi/common/failure.hpp"

namespace berth::runtime::mpi::io {
namespace {

int class_of(int error) {
  switch (error) {
    case ENOENT: return MPI_ERR_NO_SUCH_FILE;
    case EEXIST: return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM: return MPI_ERR_ACCESS;
    case EROFS: return MPI_ERR_READ_ONLY;
    case ENOSPC: return MPI_ERR_NO_SPACE;
    case EDQUOT: return MPI_ERR_QUOTA;
    case EBUSY:
    case ETXTBSY: return MPI_ERR_FILE_IN_USE;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR: return MPI_ERR_BAD_FILE;
    case ENOMEM: return MPI_ERR_NO_MEM;
    default: return MPI_ERR_IO;
  }
}

[[noreturn]] void cannot(const char* action, const std::string& path, int error = errno) {
  throw Failure(class_of(error),
                std::string("cannot ") + action + " " + path + ": " + std::generic_category().message(error));
}

template <class Call>
auto despite_signals(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace

PosixFile::PosixFile(std::string path, int flags, mode_t permissions)
    : path_(std::move(path)),
      descriptor_(despite_signals([&] { return ::open(path_.c_str(), flags | O_CLOEXEC, permissions); })) {
  if (descriptor_ < 0) cannot("open", path_);
  struct stat status {};
  if (::fstat(descriptor_, &status) == 0 && S_ISDIR(status.st_mode)) {
    ::close(descriptor_);
    cannot("open", path_, EISDIR);
  }
}

PosixFile::~PosixFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

bool PosixFile::is_on_nfs() const {
  struct statfs system {};
  return ::fstatfs(descriptor_, &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
}

MPI_Offset PosixFile::size() const {
  // Unlike fstat, this makes NFS ask its server.
  const off_t size = ::lseek(descriptor_, 0, SEEK_END);
  if (size < 0) cannot("find the size of", path_);
  return size;
}

std::size_t PosixFile::read(MPI_Offset offset, std::span<std::byte> bytes) const {
  const std::size_t wanted = bytes.size();
  while (!bytes.empty()) {
    const ssize_t done =
        despite_signals([&] { return ::pread(descriptor_, bytes.data(), bytes.size(), offset); });
    if (done < 0) cannot("read", path_);
    if (done == 0) break;
    bytes = bytes.subspan(static_cast<std::size_t>(done));
    offset += done;
  }
  return wanted - bytes.size();
}

void PosixFile::write(MPI_Offset offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done =
        despite_signals([&] { return ::pwrite(descriptor_, bytes.data(), bytes.size(), offset); });
    if (done <= 0) cannot("write", path_, done < 0 ? errno : EIO);
    bytes = bytes.subspan(static_cast<std::size_t>(done));
    offset += done;
  }
}

void PosixFile::resize(MPI_Offset size) const {
  if (despite_signals([&] { return ::ftruncate(descriptor_, size); }) != 0) cannot("resize", path_);
}

void PosixFile::allocate(MPI_Offset size) const {
  int error = size > 0 ? EINTR : 0;
  while (error == EINTR) error = ::posix_fallocate(descriptor_, 0, size);
  if (error != 0) cannot("allocate space for", path_, error);
}

void PosixFile::flush() const {
  // EINVAL comes from a device such as /dev/null, which has nothing to flush.
  if (despite_signals([&] { return ::fdatasync(descriptor_); }) != 0 && errno != EINVAL)
    cannot("flush", path_);
}

void PosixFile::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR)
    cannot("close", path_);
}

void PosixFile::flush_and_close() {
  if (descriptor_ < 0) return;
  try {
    flush();
  } catch (const Failure&) {
    ::close(std::exchange(descriptor_, -1));
    throw;
  }
  close();
}

PosixFile::Lock::Lock(const PosixFile& file, Direction direction, FileRange range)
    : descriptor_(file.descriptor_), range_(range) {
  if (set(direction == Direction::read ? F_RDLCK : F_WRLCK) != 0) cannot("lock", file.path_);
}

PosixFile::Lock::~Lock() { set(F_UNLCK); }

int PosixFile::Lock::set(short type) const {
  struct flock lock {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = range_.begin;
  lock.l_len = range_.end - range_.begin;
  return compat::lock_range(descriptor_, lock, compat::IfLocked::wait) ? 0 : -1;
}

void remove_file(const std::string& path, IfAbsent if_absent) {
  if (::unlink(path.c_str()) != 0 && (errno != ENOENT || if_absent == IfAbsent::fail)) cannot("delete", path);
}

}  // namespace berth::runtime::mpi::io
