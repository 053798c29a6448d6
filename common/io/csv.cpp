#include "common/io/csv.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <climits>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>

#include "common/errors.hpp"
#include "common/io/array.hpp"
#include "common/io/files.hpp"
#include "common/io/text_encoding.hpp"

namespace warpbook {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t largest_file = std::size_t{4} << 20;  // tens of thousands of rows
// Every row gets a copy of the header, however short the row is, so the file's size is no bound.
constexpr std::size_t longest_header = 4096;
constexpr std::size_t most_cells = std::size_t{1} << 20;
constexpr std::string_view separators = ",;\t|";

std::string with_spaces_for(std::string_view special, std::string_view text) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(special)) != std::string_view::npos;) {
    result.append(text.substr(0, at)) += ' ';
    text.remove_prefix(at + special.size());
  }
  return result.append(text);
}

/// Without the space around it. Line breaks, control characters and no-break spaces become spaces.
std::string tidied(std::string cell) {
  for (const std::string_view space : {"\u00A0", "\u202F"}) cell = with_spaces_for(space, cell);
  std::replace_if(
      cell.begin(), cell.end(), [](unsigned char letter) { return std::iscntrl(letter); }, ' ');
  cell.erase(cell.find_last_not_of(' ') + 1);
  return cell.erase(0, cell.find_first_not_of(' '));
}

/// Takes one cell off the front of `text`, and leaves what ends it.
std::string take_cell(std::string_view& text, char separator) {
  std::string cell;
  while (text.starts_with(' ')) text.remove_prefix(1);
  if (text.starts_with('"')) {
    for (std::size_t close = 0; (close = text.find('"', 1)) != std::string_view::npos;) {
      cell += text.substr(1, close - 1);
      text.remove_prefix(close + 1);
      if (!text.starts_with('"')) break;
      cell += '"';  // written twice
    }
  }
  const std::string_view rest =
      text.substr(0, text.find_first_of(std::string{separator, '\r', '\n'}));
  text.remove_prefix(rest.size());
  return tidied(cell.append(rest));
}

bool take(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

/// Each row without the empty cells at its end, so that a blank row has none.
std::vector<Cells> split(std::string_view text, char separator) {
  std::vector<Cells> rows;
  while (!text.empty()) {
    Cells& cells = rows.emplace_back();
    do {
      cells.push_back(take_cell(text, separator));
    } while (take(text, separator));
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    take(text, '\r');
    take(text, '\n');
  }
  return rows;
}

/// "Stride H" is stride_h.
Cells as_column_names(Cells cells) {
  for (std::string& cell : cells) {
    for (char& letter : cell) {
      const bool is_gap = letter == ' ' || letter == '-';
      letter = is_gap ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  return cells;
}

std::ptrdiff_t count_in(const Cells& cells, const std::string& name) {
  return std::count(cells.begin(), cells.end(), name);
}

/// What a spreadsheet writes for a formula that failed: #REF!, #DIV/0!, #NAME? or #N/A.
bool is_formula_error(const std::string& cell) {
  const auto is_prose = [](unsigned char letter) { return letter == ' ' || std::islower(letter); };
  const bool ends_as_one = cell.ends_with('!') || cell.ends_with('?') || cell == "#N/A";
  return ends_as_one && std::none_of(cell.begin(), cell.end(), is_prose);
}

/// Not a blank row, a comment or a Markdown fence.
bool holds_data(const Cells& cells) {
  if (cells.empty() || cells[0].starts_with("```")) return false;
  return !cells[0].starts_with('#') || is_formula_error(cells[0]);
}

/// A spreadsheet's totals: the word is in a required column, or the row has gaps in those.
/// A whole row with "total" as its remark is data.
bool holds_totals(const Cells& cells, const Cells& names, const Cells& required) {
  const Cells words = as_column_names(cells);
  if (count_in(words, "total") == 0) return false;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (count_in(required, names[column]) == 0) continue;
    if (column >= words.size() || words[column].empty() || words[column] == "total") return true;
  }
  return false;
}

struct Sheet {
  std::vector<Cells> rows;
  std::size_t header;
};

Sheet find_header(const std::string& text, const Cells& required) {
  Cells fewest_missing = required;
  for (const char separator : separators) {
    std::vector<Cells> rows = split(text, separator);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows[row].empty()) continue;
      const Cells names = as_column_names(rows[row]);
      Cells missing = required;
      std::erase_if(missing, [&](const std::string& name) { return count_in(names, name) > 0; });
      if (missing.empty()) return {std::move(rows), row};
      if (missing.size() < fewest_missing.size()) fewest_missing = missing;
    }
  }
  std::string list;
  for (const std::string& name : fewest_missing) list += (list.empty() ? "" : ", ") + name;
  const bool has_header = fewest_missing.size() < required.size();
  throw BadInput((has_header ? "its header lacks " : "it needs a header row with ") + list);
}

void require_within_limits(const Sheet& sheet) {
  const Cells& header = sheet.rows[sheet.header];
  std::size_t header_bytes = header.size() - 1;  // the separators
  for (const std::string& name : header) header_bytes += name.size();
  if (header_bytes > longest_header) {
    throw BadInput("its header is past the limit of " + std::to_string(longest_header) + " bytes");
  }
  const auto below = sheet.rows.begin() + sheet.header + 1;
  const std::size_t rows = std::count_if(below, sheet.rows.end(), holds_data);
  if (rows * header.size() > most_cells) {
    throw BadInput("its " + std::to_string(rows) + " rows of " + std::to_string(header.size()) +
                   " columns are past the limit of " + std::to_string(most_cells) + " cells");
  }
}

Sheet read_sheet(const std::filesystem::path& path, const Cells& required) {
  const std::string bytes = read_file(path, largest_file);
  try {
    if (bytes.starts_with("PK\3\4")) throw BadInput("it is a workbook; save it as CSV");
    Sheet sheet = find_header(to_utf8(bytes), required);
    require_within_limits(sheet);
    return sheet;
  } catch (const BadInput& error) {
    throw BadInput(path.string() + ": " + error.what());
  }
}

std::optional<double> parse_number(std::string text) {
  std::replace(text.begin(), text.end(), ',', '.');
  if (text.starts_with('+')) text.erase(0, 1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// 65540 for "65,540", "65.540" or "65 540". Any other text comes back as it is.
std::string ungrouped(const std::string& text) {
  constexpr std::size_t group = 4;  // a mark and three digits
  const std::size_t first = text.find_first_of(",. '");
  if (first == 0 || first >= group || (text.size() - first) % group != 0) return text;
  std::string digits = text.substr(0, first);
  for (std::size_t mark = first; mark < text.size(); mark += group) {
    if (text[mark] != text[first]) return text;
    digits += text.substr(mark + 1, group - 1);
  }
  const bool is_number = digits.find_first_not_of("0123456789") == std::string::npos;
  return is_number && digits[0] != '0' ? digits : text;
}

}  // namespace

Cells CsvRow::columns() const {
  Cells names;
  for (const auto& [name, cell] : cells_) names.push_back(name);
  return names;
}

bool CsvRow::has(const std::string& column) const {
  return cells_.contains(column) && !cells_.at(column).empty();
}

const std::string& CsvRow::text(const std::string& column) const {
  if (!has(column)) refuse(column, "the cell is empty");
  return cells_.at(column);
}

int CsvRow::integer(const std::string& column, int least) const {
  const std::string& cell = text(column);
  const std::string digits = ungrouped(cell);
  const auto is_whole = [](std::optional<double> x) { return x && *x == std::floor(*x); };
  if (digits != cell && is_whole(parse_number(cell))) {
    refuse(column,
           "'" + printable(cell) + "' may have decimals or thousands; write it in digits alone");
  }
  const std::optional<double> value = parse_number(digits);
  if (!is_whole(value) || *value < least || *value > INT_MAX) {
    refuse(column, "'" + printable(cell) + "' is not a whole number from " + std::to_string(least) +
                       " to " + std::to_string(INT_MAX));
  }
  return static_cast<int>(*value);
}

double CsvRow::positive_number(const std::string& column) const {
  const std::optional<double> value = parse_number(text(column));
  if (!value || *value <= 0)
    refuse(column, "'" + printable(text(column)) + "' is not a positive number");
  return *value;
}

void CsvRow::refuse(const std::string& column, const std::string& why) const {
  throw BadInput(place_ + ", column " + column + ": " + why);
}

std::vector<CsvRow> read_csv(const std::filesystem::path& path, const Cells& required,
                             const Cells& optional) {
  const Sheet sheet = read_sheet(path, required);
  const Cells names = as_column_names(sheet.rows[sheet.header]);
  for (const std::string& name : names) {
    if (count_in(required, name) + count_in(optional, name) > 0 && count_in(names, name) > 1) {
      throw BadInput(path.string() + ": two columns are named " + name);
    }
  }

  std::vector<CsvRow> rows;
  for (std::size_t row = sheet.header + 1; row < sheet.rows.size(); ++row) {
    const Cells& cells = sheet.rows[row];
    if (!holds_data(cells) || as_column_names(cells) == names) continue;
    if (holds_totals(cells, names, required)) continue;

    std::string place = path.string() + ", row " + std::to_string(row + 1);
    if (cells.size() > names.size()) {
      throw BadInput(place + ": it has " + std::to_string(cells.size()) +
                     " cells, and the header " + std::to_string(names.size()));
    }
    std::map<std::string, std::string> named;
    for (std::size_t column = 0; column < names.size(); ++column) {
      named[names[column]] = column < cells.size() ? cells[column] : "";
    }
    rows.emplace_back(std::move(place), std::move(named));
  }
  if (rows.empty()) throw BadInput(path.string() + ": there is nothing below its header");
  return rows;
}

}  // namespace warpbook
