#include "sim/check/races.hpp"

#include <cstring>
#include <utility>

namespace warpbook::sim::check {

/// A volatile store is a flag being set only if a fence came first. Without one it is most likely
/// code that counts on a warp's lanes running in lockstep, which they have not done since Volta.
bool Races::counts_as_atomic(const Access& access, int thread) const {
  if (access.style == Style::volatile_) return !access.writes() || ordering_.has_fenced(thread);
  return access.style == Style::atomic;
}

void Races::check(const Access& access, Region& region, int thread, Site site) {
  const bool is_atomic = counts_as_atomic(access, thread);
  if (peek_ && is_atomic && peek_->access.start == access.start) peek_.reset();
  if (access.writes()) settle();
  if (is_atomic && !access.writes()) ordering_.subscribe(thread, access.start);

  const Record mine = ordering_.stamp(thread, site, is_atomic);
  std::optional<Race> race;
  const auto look_at = [&](const Record& other, bool wrote) {
    if (race || ordering_.has_seen(thread, other)) return;
    // The last block to count itself in may reset the counter.
    if (other.is_atomic && (is_atomic || ordering_.has_subscribed(thread, access.start))) return;
    race = Race{access, &region, mine, other, wrote};
  };
  region.by_kernel.for_each_history(access.start - region.start, access.bytes, [&](History& past) {
    if (access.writes()) {
      for (const Record& read : past.reads) look_at(read, false);
    }
    look_at(past.write, true);
    for (const Record& atomic : past.atomic_writes) look_at(atomic, true);

    if (access.writes() && !is_atomic) {
      past.write = mine;
    } else {
      remember(access.writes() ? past.atomic_writes : past.reads, mine);
    }
  });

  if (is_atomic && access.writes()) ordering_.publish(thread, access.start);
  if (race) judge(*race);
}

/// A record that this thread has seen is of no more use. Of the rest, the oldest is kept.
void Races::remember(std::array<Record, 2>& records, const Record& mine) const {
  records[ordering_.has_seen(mine.thread, records[0]) ? 0 : 1] = mine;
  if (records[1].thread == mine.thread && records[1].block == mine.block && records[1].time != 0) {
    records[1] = mine;
  }
}

void Races::judge(Race race) {
  const Access& access = race.access;
  if (access.writes() && race.other_wrote && access.bytes <= race.old_value.size()) {
    std::memcpy(race.old_value.data(), reinterpret_cast<void*>(access.start), access.bytes);
    overwrite_ = race;
  } else if (!access.writes() && race.other.is_atomic) {
    if (peek_) report(*peek_);
    peek_ = race;
  } else {
    report(race);
  }
}

void Races::settle() {
  if (const std::optional<Race> race = std::exchange(peek_, std::nullopt)) report(*race);
  if (const std::optional<Race> race = std::exchange(overwrite_, std::nullopt)) {
    const void* const value = reinterpret_cast<void*>(race->access.start);
    if (std::memcmp(value, race->old_value.data(), race->access.bytes) != 0) report(*race);
  }
}

void Races::report(const Race& race) {
  const Kind in_shared =
      race.mine.block == race.other.block ? Kind::shared_race : Kind::cluster_race;
  const Kind kind = race.region->space == Space::shared ? in_shared : Kind::global_race;
  findings_.add({kind, race.mine.site, race.region, race.other.site}, [&] {
    return Story{grid_.where(race.mine.thread), race.access.text(*race.region),
                 grid_.name_of(race.other.block, race.other.thread) +
                     (race.other_wrote ? " writes" : " reads") +
                     " the same bytes, and either may come first,"};
  });
}

}  // namespace warpbook::sim::check
