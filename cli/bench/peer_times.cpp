#include "cli/bench/peer_times.hpp"

#include <fmt/format.h>

#include "common/errors.hpp"

namespace warpbook::bench {

void require_timed_on(const std::string& device, const CsvRow& row) {
  if (row.text("device") == device) return;
  throw BadInput(fmt::format("{}: it was timed on '{}', and this is '{}'", row.place(),
                             row.text("device"), device));
}

std::vector<std::vector<Result>> read_peer_times(const std::filesystem::path& path,
                                                 const std::string& device,
                                                 const std::vector<Layer>& layers, DataType type,
                                                 const std::vector<Layout>& layouts, Pass pass) {
  std::vector<std::string> columns = layer_columns();
  columns.insert(columns.end(), {"device", "peer", "dtype", "pass", "layout", "us"});

  std::vector<std::vector<Result>> times(layers.size());
  for (const CsvRow& row : read_csv(path, columns, {"left_out"})) {
    require_timed_on(device, row);
    if (row.text("dtype") != name_of(type) || row.text("pass") != name_of(pass)) continue;
    const ConvShape shape = layer_in(row).shape;
    for (const Layout layout : layouts) {
      if (row.text("layout") != name_of(layout)) continue;
      const Result timed{.algorithm = row.text("peer"),
                         .layout = layout,
                         .microseconds = row.positive_number("us"),
                         .fault = row.has("left_out") ? row.text("left_out") : ""};
      for (std::size_t i = 0; i < layers.size(); ++i) {
        if (layers[i].shape == shape) times[i].push_back(timed);
      }
    }
  }

  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (!times[i].empty()) continue;
    throw BadInput(fmt::format(
        "{} has no {} time for {} ({}) in the {} pass; time the same table, type, pass and batch",
        path.string(), name_of(type), layers[i].name, describe(layers[i].shape), name_of(pass)));
  }
  return times;
}

}  // namespace warpbook::bench
