#include "nn/drawing.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "common/chart/svg.hpp"

namespace warpbook::nn {
namespace {

using chart::Svg;

constexpr double row_height = 26;
constexpr double lane_width = 14;
constexpr double column_gap = 24;

using Row = std::array<std::string, 4>;  // name, kind, output, parameters

/// A line down the left, from a layer to one that reads it. Lane 0 runs through the dots, and the
/// others pass by them.
struct Edge {
  int from, to, lane;
};

Row row_for(const Graph& graph, const Node& node) {
  std::string parameters;
  for (const int input : node.inputs) {
    if (graph[input].op.as<Parameter>())
      parameters += (parameters.empty() ? "" : ", ") + describe(graph[input].shape);
  }
  return {node.name, node.op->kind(), describe(node.shape), parameters};
}

int free_lane(const std::vector<Edge>& earlier, int from, int to) {
  int lane = to == from + 1 ? 0 : 1;
  const auto is_in_the_way = [&](const Edge& edge) { return edge.lane == lane && edge.to > from; };
  while (lane > 0 && std::ranges::any_of(earlier, is_in_the_way)) ++lane;
  return lane;
}

}  // namespace

std::string draw(const Graph& graph, int last) {
  std::vector<Row> rows{{"Layer", "Operator", "Output", "Parameters"}};
  std::vector<Edge> edges;
  std::map<int, int> row_of;
  int lanes = 0;
  for (const int node : graph.order(last)) {
    if (graph[node].op.as<Parameter>()) continue;
    const int row = row_of[node] = static_cast<int>(rows.size());
    rows.push_back(row_for(graph, graph[node]));
    for (const int input : graph[node].inputs) {
      if (!row_of.contains(input)) continue;
      edges.push_back({row_of[input], row, free_lane(edges, row_of[input], row)});
      lanes = std::max(lanes, edges.back().lane);
    }
  }

  const auto x_of = [&](int lane) { return Svg::margin + (lanes - lane) * lane_width; };
  const auto y_of = [](double row) { return Svg::margin + row * row_height; };
  std::vector<double> columns{x_of(0) + column_gap};
  for (std::size_t column = 0; column < Row().size(); ++column) {
    double width = 0;
    for (const Row& row : rows) width = std::max(width, chart::text_width(row[column]));
    columns.push_back(columns.back() + width + column_gap);
  }

  Svg svg(columns.back(), y_of(std::ssize(rows)), "The layers of a network, and what each reads");
  for (const auto [from, to, lane] : edges) {
    svg.line({{x_of(0), y_of(from)},
              {x_of(lane), y_of(from + 0.5)},
              {x_of(lane), y_of(to - 0.5)},
              {x_of(0), y_of(to)}},
             {.colour = lane == 0 ? chart::grey : chart::palette(lane), .width = 1.5});
  }
  for (int row = 0; row < std::ssize(rows); ++row) {
    if (row > 0) svg.dot({x_of(0), y_of(row)}, chart::palette(0));
    for (std::size_t column = 0; column < Row().size(); ++column)
      svg.text({columns[column], y_of(row)}, rows[row][column], {.bold = row == 0});
  }
  return svg.document();
}

}  // namespace warpbook::nn
