#include "common/io/layer_table.hpp"

#include <algorithm>

#include "common/errors.hpp"
#include "common/io/array.hpp"

namespace warpbook {
namespace {

using Names = std::vector<std::string>;

Names required_columns() {
  return {"name", "n", "c", "h", "w", "k", "r", "s"};
}

Names known_columns() {
  Names names = layer_columns();
  names.insert(names.end(), {"stride", "pad", "dilation", "count"});
  return names;
}

/// A setting may be left out only if no column could be it under another name. There is no end to
/// those ("padding", "u", "g", "Schritt"), so every unknown column is suspect, except for remarks.
void require_safe_to_default(const CsvRow& row, const std::string& setting) {
  Names harmless = known_columns();
  harmless.insert(harmless.end(), {"", "#", "note", "notes", "comment", "comments", "remark",
                                   "remarks", "description"});
  const Names columns = row.columns();
  const auto suspect = std::find_if(columns.begin(), columns.end(), [&](const std::string& column) {
    return std::find(harmless.begin(), harmless.end(), column) == harmless.end();
  });
  if (suspect == columns.end()) return;
  const std::string advice =
      "So that a misspelt setting is never ignored, columns of your own are allowed only if "
      "stride, pad, dilation and groups are all given. Add those that are missing (1, 0, 1 and 1 "
      "have no effect), or rename or remove the unknown column";
  throw BadInput(row.place() + ": the table has an unknown column, '" + printable(*suspect) +
                 "', and none for " + setting + ". " + advice);
}

/// From PREFIX_h and PREFIX_w, or from the one column `plain`, or else `least`, which is no effect.
HeightWidth pair_in(const CsvRow& row, const std::string& plain, const std::string& prefix,
                    int least) {
  const std::string down = prefix + "_h";
  const std::string across = prefix + "_w";
  if (!row.has_column(down) && !row.has_column(across)) {
    if (row.has_column(plain)) return {row.integer(plain, least), row.integer(plain, least)};
    require_safe_to_default(row, plain);
    return {least, least};
  }
  if (row.has_column(plain)) {
    throw BadInput(row.place() + ": the header must have " + plain + ", or " + down + " and " +
                   across + ", but not both");
  }
  if (row.has_column(down) != row.has_column(across)) {
    throw BadInput(row.place() + ": the header lacks " + (row.has_column(down) ? across : down));
  }
  return {row.integer(down, least), row.integer(across, least)};
}

int groups_in(const CsvRow& row) {
  if (row.has_column("groups")) return row.integer("groups", 1);
  require_safe_to_default(row, "groups");
  return 1;
}

}  // namespace

std::vector<std::string> layer_columns() {
  return {"name",     "n",        "c",     "h",     "w",     "k",     "r",     "s",
          "stride_h", "stride_w", "pad_h", "pad_w", "dil_h", "dil_w", "groups"};
}

Layer layer_in(const CsvRow& row) {
  Layer layer{.name = row.text("name"),
              .shape = {.batch = row.integer("n", 0),
                        .channels = row.integer("c", 1),
                        .height = row.integer("h", 1),
                        .width = row.integer("w", 1),
                        .filters = row.integer("k", 1),
                        .filter_height = row.integer("r", 1),
                        .filter_width = row.integer("s", 1),
                        .stride = pair_in(row, "stride", "stride", 1),
                        .padding = pair_in(row, "pad", "pad", 0),
                        .dilation = pair_in(row, "dilation", "dil", 1),
                        .groups = groups_in(row)},
              .count = row.has("count") ? row.integer("count", 1) : 1};
  try {
    validate(layer.shape);
  } catch (const BadInput& error) {
    throw BadInput(row.place() + " (" + printable(layer.name) + "): " + error.what());
  }
  return layer;
}

std::vector<Layer> read_layer_table(const std::filesystem::path& path) {
  std::vector<Layer> layers;
  for (const CsvRow& row : read_csv(path, required_columns(), known_columns())) {
    layers.push_back(layer_in(row));
  }
  return layers;
}

}  // namespace warpbook
