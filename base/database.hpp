#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace berth {

// Bytes that need not be text.
struct Blob {
  std::string_view bytes;
};
using SqlValue = std::variant<std::int64_t, std::string_view, Blob>;

// The result of a query, one row at a time.
class Rows {
 public:
  bool next();
  std::int64_t integer(int column) const;
  std::string_view bytes(int column) const;

 private:
  friend class Database;
  explicit Rows(sqlite3_stmt* statement);
  // The Database owns the statement. The deleter only resets it, so that it can be used again.
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

// What a commit survives. A power cut never corrupts the file, but may undo the last commits.
enum class Survives { crash, power_cut };

// An SQLite file that only its owner can read. Its format version is SQLite's user_version.
class Database {
 public:
  // migrations[N] is the SQL that takes format N to N + 1; a new file has format 0.
  Database(const std::filesystem::path& path, std::span<const char* const> migrations,
           Survives survives = Survives::power_cut);

  // Each SQL text has one cached statement, so destroy the Rows before using the same text again.
  Rows query(std::string_view sql, std::initializer_list<SqlValue> values = {});
  void execute(std::string_view sql, std::initializer_list<SqlValue> values = {});

 private:
  friend class Transaction;
  std::int64_t format_version();
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> prepared_;
};

// Holds the write lock, and rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
};

}  // namespace berth
