#include "sim/check/barriers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <string_view>

#include "sim/device/block.hpp"

namespace warpbook::sim::check {
namespace {

std::string mask_text(unsigned mask) {
  std::array<char, sizeof "mask 0x12345678"> text{};
  std::snprintf(text.data(), text.size(), "mask 0x%08x", mask);
  return text.data();
}

}  // namespace

void Barriers::start_block() {
  gathering_.first = nullptr;
  gathering_.ended.clear();
}

void Barriers::reach_block_barrier(const Thread& thread) {
  const Site site = thread.site();
  if (!gathering_.first) {
    gathering_.first = &thread;
    gathering_.site = site;
  } else if (site != gathering_.site) {
    findings_.add({Kind::divergent_barrier, gathering_.site, nullptr, site}, [&] {
      return Story{grid_.where(gathering_.first->rank), "waits here for the whole block",
                   grid_.name_of(grid_.block, thread.rank) + " waits at another barrier,"};
    });
  }
}

void Barriers::open_block_barrier() {
  for (const Thread* absent : gathering_.ended) {
    if (!absent->path.went_around(gathering_.first->path)) continue;
    findings_.add({Kind::divergent_barrier, gathering_.site}, [&] {
      return Story{grid_.where(gathering_.first->rank), "waits here for the whole block",
                   grid_.name_of(grid_.block, absent->rank) + " goes around the barrier"};
    });
  }
  start_block();
}

void Barriers::meet_in_warp(const Thread& thread, unsigned mask, unsigned present) {
  const auto report = [&](const std::string& what) {
    findings_.add({Kind::bad_warp_mask, thread.site()}, [&] {
      return Story{grid_.where(thread.rank), mask_text(mask) + what};
    });
  };
  if (const unsigned unnamed = present & ~mask) {
    report(" leaves out lane " + std::to_string(std::countr_zero(unnamed)) + ", the caller");
  }
  for (unsigned absent = mask & ~present; absent != 0; absent &= absent - 1) {
    const int lane = std::countr_zero(absent);
    const int rank = thread.rank / warpSize * warpSize + lane;
    if (rank >= std::ssize(grid_.threads)) return;
    if (grid_.threads[rank].has_ended && grid_.threads[rank].path.went_around(thread.path)) {
      return report(" names lane " + std::to_string(lane) + ", which goes around the call");
    }
  }
}

void Barriers::shuffle_from_absent_lane(const Thread& thread, int lane, unsigned mask,
                                        bool is_shift) {
  // Sound scans and reductions shift past the edge of the mask or block, and ignore what they get.
  const bool exists = thread.rank / warpSize * warpSize + lane < std::ssize(grid_.threads);
  if (is_shift && !(exists && mask >> lane & 1)) return;
  findings_.add({Kind::bad_warp_mask, thread.site()}, [&] {
    return Story{grid_.where(thread.rank), "shuffles from lane " + std::to_string(lane) +
                                               ", which takes no part, with " + mask_text(mask)};
  });
}

void Barriers::explain_deadlock() {
  const auto waiting_thread = [&](auto condition) -> const Thread* {
    const auto found = std::find_if(grid_.threads.begin(), grid_.threads.end(),
                                    [&](const Thread& t) { return !t.has_ended && condition(t); });
    return found == grid_.threads.end() ? nullptr : &*found;
  };
  // A warp primitive that is stuck is the likely cause, and a block's barrier only a victim.
  const Thread* in_warp =
      waiting_thread([](const Thread& t) { return std::string_view(t.awaited) == awaits_warp; });
  const Thread& stuck = in_warp ? *in_warp : *waiting_thread([](const Thread&) { return true; });
  const Thread* other = waiting_thread([&](const Thread& t) {
    return t.paused_at != stuck.paused_at &&
           (!in_warp || t.rank / warpSize == stuck.rank / warpSize);
  });
  const Site other_site = other ? other->paused_at : Site::unknown;
  findings_.add(
      {in_warp ? Kind::bad_warp_mask : Kind::deadlock, stuck.paused_at, nullptr, other_site}, [&] {
        return Story{
            grid_.where(stuck.rank), "waits for ever for " + std::string(stuck.awaited),
            other ? grid_.name_of(grid_.block, other->rank) + " waits for " + other->awaited : ""};
      });
}

}  // namespace warpbook::sim::check
