// What the checker has found.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/check/access.hpp"

namespace warpbook::sim::check {

enum class Kind {
  out_of_bounds,
  index_out_of_range,
  wrapped_index,
  null_pointer,
  misaligned,
  use_after_free,
  leak,
  wrong_free,
  uninitialised,
  shared_race,
  cluster_race,
  global_race,
  stream_race,
  divergent_barrier,
  bad_warp_mask,
  deadlock,
  host_touches_device,
  host_pointer,
  symbol_as_pointer,
  not_launched,
  missing_synchronisation,
  api_error,
  failed_assertion,
  fault,
};

/// Findings with the same identity are repeats of one another.
struct Identity {
  Kind kind;
  Site site;
  const Region* region = nullptr;
  Site other_site = Site::unknown;  // of the other party, where there are two

  auto operator<=>(const Identity&) const = default;
};

struct Story {
  std::string where;  // "the host", or the kernel, block and thread
  std::string what;
  std::string other;  // what the other party did
  bool writes = false;
};

struct Finding : Identity, Story {
  std::uint64_t place = 0;
  std::uint64_t times = 0;
  std::uint64_t writes_among_reads = 0;  // once reads and writes of one line are folded
};

class Findings {
 public:
  /// `tell()` gives the Story. It is seldom called, as repeats come by the million: the first
  /// time, and then only for an earlier `place`.
  template <class Tell>
  void add(const Identity& identity, Tell tell, std::uint64_t place = 0) {
    const auto [entry, is_new] = index_.try_emplace(identity, found_.size());
    if (is_new) found_.push_back({identity, tell(), place});
    Finding& finding = found_[entry->second];
    if (place < finding.place) finding = {identity, tell(), place, finding.times};
    ++finding.times;
  }

  /// For an access that is past its region's bounds, or its life. `where()` gives the Story's.
  template <class Where>
  void add_stray(const Access& access, const Region& region, Site site, Where where,
                 std::uint64_t place = 0) {
    const Kind kind = region.freed_at ? Kind::use_after_free : Kind::out_of_bounds;
    const auto tell = [&] {
      return Story{where(), access.text(region), region.freed_at ? "it was freed" : "",
                   access.writes()};
    };
    add({kind, site, &region, region.freed_at.value_or(Site::unknown)}, tell, place);
  }

  /// In the order in which they were first met.
  const std::vector<Finding>& all() const { return found_; }

 private:
  std::vector<Finding> found_;
  std::map<Identity, std::size_t> index_;
};

}  // namespace warpbook::sim::check
