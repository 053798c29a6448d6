#include "sim/check/report.hpp"

#include <set>
#include <sstream>
#include <tuple>

namespace warpbook::sim::check {
namespace {

struct Advice {
  const char* title;
  const char* cure;
};

Advice advice_for(const Finding& finding) {
  switch (finding.kind) {
    case Kind::out_of_bounds:
      if (finding.region && finding.region->space == Space::shared) {
        return {"out-of-bounds access",
                "Check the index against the array's size. That of extern __shared__ is in bytes."};
      }
      return {"out-of-bounds access",
              "Guard the index, as in if (i < n), and check that every size is given in bytes."};
    case Kind::index_out_of_range:
      return {"out-of-bounds access", "An array of N elements ends at index N - 1."};
    case Kind::wrapped_index:
      return {"out-of-bounds access",
              "Guard the low end too, as in if (i > 0). threadIdx is unsigned."};
    case Kind::null_pointer:
      return {"null pointer", "Allocate the buffer before the launch, and check that this worked."};
    case Kind::misaligned:
      return {"misaligned access",
              "A vector such as float4 must start at a multiple of its size. Take the first and "
              "last few elements one by one."};
    case Kind::use_after_free:
      return {"use after free", "Free a buffer only after its last use."};
    case Kind::leak:
      return {"leak", "Give it back with cudaFree, or with cudaFreeHost if it is pinned."};
    case Kind::wrong_free:
      return {"wrong free", "Use cudaFree, or cudaFreeHost if the memory is pinned."};
    case Kind::uninitialised:
      return {"uninitialised read",
              "New memory is not zero. Write or copy all of it first; copies count in bytes."};
    case Kind::shared_race:
      return {"race in shared memory",
              "Put __syncthreads() between the two accesses, or __syncwarp() within a warp. To "
              "sum into one place, use an atomic."};
    case Kind::cluster_race:
      return {"race in a cluster",
              "Call cluster_arrive() after the earlier access, and cluster_wait() before the later "
              "one. __syncthreads() orders only one block."};
    case Kind::global_race:
      return {"race in global memory",
              "Give each thread its own element, use an atomic such as atomicAdd, or split the "
              "kernel in two. A flag or lock needs __threadfence() before it is set."};
    case Kind::stream_race:
      return {"race between streams",
              "Put both in one stream, or have one wait for the other with cudaStreamWaitEvent."};
    case Kind::divergent_barrier:
      return {"divergent barrier",
              "Every thread must reach the same __syncthreads(). Move it out of the branch, and "
              "guard only the work."};
    case Kind::bad_warp_mask:
      return {"bad warp mask",
              "The mask must name exactly the lanes that make the call. Compute it before the "
              "branch, with __ballot_sync."};
    case Kind::deadlock:
      return {"deadlock",
              "Make sure that what is awaited will come. Blocks run in any order, so none may "
              "wait for one that has not started."};
    case Kind::host_touches_device:
      return {"host touches device memory",
              "Copy it with cudaMemcpy, or allocate it with cudaMallocManaged."};
    case Kind::host_pointer:
      return {"kernel given a host pointer",
              "Pass memory from cudaMalloc or cudaMallocManaged, and copy the data there."};
    case Kind::symbol_as_pointer:
      return {"symbol used as a pointer",
              "Copy with cudaMemcpyToSymbol and let kernels name it, or ask cudaGetSymbolAddress."};
    case Kind::not_launched:
      return {"kernel called as a function", "Launch it, as in kernel<<<grid, block>>>(...)."};
    case Kind::missing_synchronisation:
      return {"missing synchronisation",
              "Launches return at once. Call cudaDeviceSynchronize() before the host touches "
              "what they use."};
    case Kind::api_error:
      return {"API error", "Check what every call returns, and cudaGetLastError() after a launch."};
    case Kind::failed_assertion:
      return {"failed assertion", "Print the condition's values in this thread, with printf."};
    case Kind::fault:
      return {"fault", "Look at the pointers and divisors here, after any other finding."};
  }
  return {};
}

/// "  label   text", with the text wrapped under itself.
std::string field(const std::string& label, const std::string& text) {
  constexpr std::size_t indent = 10;
  constexpr std::size_t width = 100;
  if (text.empty()) return "";
  std::string done;
  std::string line = "  " + label;
  line.resize(indent - 1, ' ');
  std::istringstream words(text);
  for (std::string word; words >> word; line += " " + word) {
    if (line.size() < indent || line.size() + 1 + word.size() <= width) continue;
    done += line + "\n";
    line.assign(indent - 1, ' ');
  }
  return done + line + "\n";
}

/// A field whose text leads to a line of source, with that line's code below it.
std::string field(const std::string& label, const std::string& text, const SourceLine& line) {
  if (line.number == 0) return field(label, text);
  return field(label, text + " at " + line.place()) + field("", line.code());
}

/// Whether `echo` is merely how `cause` looks to another check.
bool is_echo_of(const Finding& echo, const Finding& cause, const SourceLines& lines) {
  const auto shares_line = [&] {
    const SourceLine line = lines.at(echo.site);
    return line == lines.at(cause.site) || line == lines.at(cause.other_site);
  };
  switch (echo.kind) {
    case Kind::uninitialised:  // the read came before the write that it races with
      return (cause.kind == Kind::shared_race || cause.kind == Kind::global_race ||
              cause.kind == Kind::cluster_race || cause.kind == Kind::stream_race) &&
             cause.region == echo.region && shares_line();
    case Kind::index_out_of_range:
      return (cause.kind == Kind::out_of_bounds || cause.kind == Kind::wrapped_index) &&
             shares_line();
    case Kind::api_error:  // the copy that was refused for it
      return (cause.kind == Kind::out_of_bounds || cause.kind == Kind::use_after_free) &&
             lines.at(cause.site) == lines.at(echo.site);
    default:
      return false;
  }
}

}  // namespace

std::vector<Finding> fold(const std::vector<Finding>& findings, const SourceLines& lines) {
  // Buffers from one line of source count as one, and a race is the same from either side.
  using Key = std::tuple<Kind, std::set<SourceLine>, SourceLine>;
  std::map<Key, std::size_t> places;
  std::vector<Finding> folded;
  for (const Finding& finding : findings) {
    const auto causes_it = [&](const Finding& cause) { return is_echo_of(finding, cause, lines); };
    if (std::any_of(findings.begin(), findings.end(), causes_it)) continue;
    const Key key{finding.kind,
                  {lines.at(finding.site), lines.at(finding.other_site)},
                  lines.at(finding.region ? finding.region->made_at : Site::unknown)};
    const auto [place, is_new] = places.try_emplace(key, folded.size());
    if (is_new) {
      folded.push_back(finding);
    } else {
      Finding& first = folded[place->second];
      first.times += finding.times;
      if (finding.writes && !first.writes) first.writes_among_reads += finding.times;
    }
  }
  return folded;
}

std::string describe(const Finding& finding, const SourceLines& lines) {
  const std::vector<SourceLine> calls = lines.calls_to(finding.site);
  const Advice advice = advice_for(finding);
  std::string text = calls.front().place() + ": " + advice.title + "\n";
  text += field("code", calls.front().code());
  // The outermost line is the launch, or main's call of the rest, which says little.
  const std::size_t shown = calls.size() - (finding.kind == Kind::not_launched ? 0 : 1);
  for (std::size_t i = 1; i < shown; ++i) text += field("from", calls[i].place());
  text += field("where", finding.where) + field("what", finding.what);
  if (!finding.other.empty()) text += field("but", finding.other, lines.at(finding.other_site));
  if (const Region* region = finding.region; region && finding.kind != Kind::leak) {
    const SourceLine origin = lines.at(region->made_at);
    const char* const made =
        region->space == Space::shared || region->is_variable ? ", declared" : ", allocated";
    text += field("buffer", region->description + (origin.number > 0 ? made : ""), origin);
  }
  if (finding.times > 1) {
    const std::string writes =
        ", and " + std::to_string(finding.writes_among_reads) + " of them write";
    text += field("seen", std::to_string(finding.times) + " times" +
                              (finding.writes_among_reads > 0 ? writes : ""));
  }
  return text + field("cure", advice.cure);
}

}  // namespace warpbook::sim::check
