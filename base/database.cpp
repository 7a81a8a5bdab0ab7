#include "base/database.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/fd.hpp"

namespace berth {
namespace {

constexpr int busy_timeout_ms = 60'000;

void check(sqlite3* database, int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  const char* const file = sqlite3_db_filename(database, "main");
  throw Error(fmt::format("{}: {}.", file != nullptr ? file : "database", sqlite3_errmsg(database)));
}

int bind_value(sqlite3_stmt* statement, int index, const SqlValue& value) {
  if (const auto* const number = std::get_if<std::int64_t>(&value)) {
    return sqlite3_bind_int64(statement, index, *number);
  }
  // SQLite would take the null pointer of an empty view for NULL.
  const auto start = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  if (const auto* const blob = std::get_if<Blob>(&value)) {
    return sqlite3_bind_blob64(statement, index, start(blob->bytes), blob->bytes.size(), SQLITE_TRANSIENT);
  }
  const auto text = std::get<std::string_view>(value);
  return sqlite3_bind_text64(statement, index, start(text), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

}  // namespace

Rows::Rows(sqlite3_stmt* statement) : statement_(statement, sqlite3_reset) {}

bool Rows::next() {
  const int result = sqlite3_step(statement_.get());
  check(sqlite3_db_handle(statement_.get()), result);
  return result == SQLITE_ROW;
}

std::int64_t Rows::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string_view Rows::bytes(int column) const {
  const auto* const start = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Database::Database(const std::filesystem::path& path, std::span<const char* const> migrations,
                   Survives survives)
    : handle_(nullptr, sqlite3_close) {
  // This creates the file with mode 0600. It avoids open(), because closing any descriptor of the file would
  // drop the locks that SQLite holds on it in this process.
  if (::mknod(path.c_str(), S_IFREG | 0600, 0) != 0 && errno != EEXIST)
    throw_errno("create " + path.string());
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
  handle_.reset(opened);
  if (result != SQLITE_OK)
    throw Error(fmt::format("cannot open {}: {}.", path.native(), sqlite3_errstr(result)));
  sqlite3_busy_timeout(opened, busy_timeout_ms);
  // A checkpoint of the write-ahead log at each close would be most of the cost of a short command. So a
  // database that need not survive a power cut keeps its log while that is small.
  constexpr std::uintmax_t longest_kept_log = 256 << 10;
  std::error_code no_log;
  const std::uintmax_t log_size = std::filesystem::file_size(path.native() + "-wal", no_log);
  const bool keep_log = survives == Survives::crash && (no_log || log_size < longest_kept_log);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep_log ? 1 : 0, nullptr);
  execute("PRAGMA foreign_keys = ON");
  execute(survives == Survives::power_cut ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");

  const auto newest = std::ssize(migrations);
  if (format_version() == newest) return;
  // If two processes change the journal mode at once, SQLite fails without waiting. So they take turns, by a
  // lock on the directory.
  const Fd creation_lock =
      lock(open_file(std::filesystem::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY), path);
  execute("PRAGMA journal_mode = WAL");
  Transaction transaction(*this);
  const std::int64_t found = format_version();
  if (found < 0 || found > newest) {
    throw Error(fmt::format("{} has format {}, and this berth reads up to {}.", path.native(), found, newest),
                "Use the newer berth that wrote it.");
  }
  for (const char* const migration : migrations.subspan(static_cast<std::size_t>(found))) {
    check(opened, sqlite3_exec(opened, migration, nullptr, nullptr, nullptr));
  }
  execute(fmt::format("PRAGMA user_version = {}", newest));
  transaction.commit();
}

std::int64_t Database::format_version() {
  Rows rows = query("PRAGMA user_version");
  rows.next();
  return rows.integer(0);
}

Rows Database::query(std::string_view sql, std::initializer_list<SqlValue> values) {
  auto known = prepared_.find(sql);
  if (known == prepared_.end()) {
    sqlite3_stmt* fresh = nullptr;
    check(handle_.get(),
          sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &fresh, nullptr));
    known = prepared_.try_emplace(std::string(sql), fresh, sqlite3_finalize).first;
  }
  sqlite3_stmt* const statement = known->second.get();
  Rows rows(statement);
  int index = 0;
  for (const SqlValue& value : values) check(handle_.get(), bind_value(statement, ++index, value));
  return rows;
}

void Database::execute(std::string_view sql, std::initializer_list<SqlValue> values) {
  for (Rows rows = query(sql, values); rows.next();) {
  }
}

Transaction::Transaction(Database& database) : database_(database) { database_.execute("BEGIN IMMEDIATE"); }

Transaction::~Transaction() {
  sqlite3* const handle = database_.handle_.get();
  if (sqlite3_get_autocommit(handle) == 0) sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.execute("COMMIT"); }

}  // namespace berth
