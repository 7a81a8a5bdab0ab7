#include "maui_policy/config/lsf_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "maui_policy/config/setting.hpp"

namespace berth {
namespace {

// Splits a row into words, but keeps all that is within parentheses as one cell. The placeholders "!", "-"
// and "()" become empty cells.
std::vector<std::string> table_cells(std::string_view line, const SourcePosition& where) {
  std::vector<std::string> cells;
  for (line = trim(line); !line.empty(); line = trim(line)) {
    std::size_t length = std::min(line.find_first_of(" \t("), line.size());
    for (int depth = 0; line.front() == '(' && (length == 0 || depth > 0); ++length) {
      if (length == line.size()) throw Error(where, "a bracket is not closed.");
      depth += line[length] == '(' ? 1 : line[length] == ')' ? -1 : 0;
    }
    const std::string_view cell =
        line.front() == '(' ? trim(line.substr(1, length - 2)) : line.substr(0, length);
    cells.emplace_back(cell == "!" || cell == "-" ? "" : cell);
    line.remove_prefix(length);
  }
  return cells;
}

struct TableRow {
  SourcePosition where;
  // By the header's name in lower case.
  std::map<std::string, std::string> cells;
};

// The rows between "Begin SECTION" and "End SECTION", of which the first is the header.
std::vector<TableRow> read_table(std::string_view text, const std::string& file, std::string_view section,
                                 const std::string& key_column) {
  std::vector<TableRow> rows;
  std::optional<SourcePosition> begun;
  std::vector<std::string> header;
  for (const auto& [where, line] : logical_lines(text, file)) {
    const auto fields = words(line);
    const bool names_section = fields.size() == 2 && same_ignoring_case(fields[1], section);
    if (!begun) {
      if (names_section && same_ignoring_case(fields[0], "Begin")) begun = where;
      header.clear();
    } else if (names_section && same_ignoring_case(fields[0], "End")) {
      begun.reset();
    } else if (same_ignoring_case(fields[0], "Begin")) {
      break;
    } else if (header.empty()) {
      header = table_cells(lower_case(line), where);
      if (std::ranges::count(header, key_column) != 1)
        throw Error(where, fmt::format("the table's header needs a column {}.", upper_case(key_column)),
                    "Its first line names the columns.");
    } else {
      const auto cells = table_cells(line, where);
      if (cells.size() != header.size()) {
        throw Error(where,
                    fmt::format("this row has {}, and the header has {}.",
                                counted(std::ssize(cells), "column"), header.size()),
                    "Write ! or () for an empty one.");
      }
      rows.push_back({where, {}});
      for (std::size_t column = 0; column < cells.size(); ++column)
        rows.back().cells[header[column]] = cells[column];
    }
  }
  if (begun) throw Error(*begun, fmt::format("Begin {0} has no End {0}.", section));
  return rows;
}

}  // namespace

std::vector<std::string> parse_mpi_types(std::string_view text) {
  Setting setting;
  setting.value = text;
  std::vector<std::string> types = setting.list("\"',");
  for (const std::string& type : types) {
    if (!is_name(type))
      throw Error(fmt::format("{} has {}, which is not a name.", mpi_types_variable, quote(type)));
  }
  return types;
}

std::vector<std::string> parse_lsf_conf(std::string_view text, const std::string& file) {
  std::vector<std::string> types;
  for (const auto& [where, line] : logical_lines(text, file)) {
    const Assignment setting = split_assignment(line);
    if (same_ignoring_case(setting.name, mpi_types_variable))
      types = at_position(where, [&] { return parse_mpi_types(setting.value.value_or("")); });
  }
  return types;
}

std::set<std::string> parse_lsf_shared(std::string_view text, const std::string& file) {
  std::set<std::string> booleans;
  for (TableRow& row : read_table(text, file, "Resource", "resourcename")) {
    // Without that column, every resource is a Boolean.
    if (!row.cells.contains("type") || same_ignoring_case(row.cells["type"], "Boolean"))
      booleans.insert(lower_case(row.cells["resourcename"]));
  }
  return booleans;
}

void apply_lsf_cluster(std::string_view text, const std::string& file, const std::set<std::string>& booleans,
                       Cluster& cluster, Findings& findings) {
  const NodeNames names(cluster);
  for (TableRow& row : read_table(text, file, "Host", "hostname")) {
    const auto index = names.find(row.cells["hostname"]);
    if (!index) {
      if (!cluster.empty()) findings.add(row.where, "a host that the nodes file lacks", unsupported());
      continue;
    }
    Node& node = cluster[*index];
    for (const std::string trait : {"type", "model"}) node.traits[trait] = lower_case(row.cells[trait]);
    for (const std::string_view resource : words(row.cells["resources"])) {
      if (!booleans.contains(lower_case(resource)) || !is_name(resource)) {
        findings.add(row.where, "the resource " + quote(resource),
                     unsupported("lsf.shared does not declare it as a Boolean"));
      } else if (!node.has(resource)) {
        node.properties.emplace_back(resource);
      }
    }
  }
}

}  // namespace berth
