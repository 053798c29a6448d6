#include "cli/bench/contest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "cli/bench/rivals.hpp"
#include "cli/bench/team.hpp"

namespace warpbook::bench {
namespace {

constexpr double heat_microseconds = 15e3;

/// Copies, since they are held to the bound of our algorithm where that is looser than the peer's:
/// a Winograd in fp16 may be a fair match for ours, and yet too rough to be the peer.
std::vector<Candidate> kin_of(const std::string& name, DataType type,
                              const std::vector<Candidate>& theirs, Arena& arena) {
  double bound = 0;
  for (const ConvAlgorithm& algorithm : conv_algorithms()) {
    if (algorithm.name == name) bound = bound_for(algorithm.bounds, type);
  }
  std::vector<Candidate> kin;
  for (const Candidate& candidate : theirs) {
    if (candidate.kind != name) continue;
    Candidate& copy = kin.emplace_back(candidate);
    if (copy.result.failed() && copy.result.error > 0 && bound > copy.error_bound) {
      copy.result.fault.clear();
      copy.result.error = not_measured;
    }
    copy.error_bound = std::max(copy.error_bound, bound);
    arena.verify(copy);
  }
  return kin;
}

/// Holds the heats, if there are several teams, and returns who goes on from them.
Field qualify(std::vector<Team>& teams, Arena& arena) {
  if (teams.size() == 1) {
    Field whole_team = teams[0].racers();
    join(whole_team, teams[0].all);
    return whole_team;
  }
  Field everyone;
  for (Team& team : teams) {
    arena.race(team.racers(), heat_microseconds);
    join(everyone, team.all);
  }
  const Field leaders = front_runners(everyone);
  const auto leads = [&](const Candidate* member) { return contains(leaders, member); };
  Field finalists;
  for (Team& team : teams) {
    if (std::any_of(team.all.begin(), team.all.end(), leads)) join(finalists, team.racers());
  }
  return finalists;
}

/// A candidate that is ruled out weakens the peer, so the user hears of it.
void remark_on_peer(const std::vector<Candidate>& candidates) {
  const auto failed = [](const Candidate& candidate) { return candidate.result.failed(); };
  const auto example = std::find_if(candidates.begin(), candidates.end(), failed);
  if (example == candidates.end()) return;
  fmt::print(stderr, "  {} of the peer's {} candidates were ruled out, such as {}: {}\n",
             std::count_if(example, candidates.end(), failed), candidates.size(),
             example->result.name_and_layout(), example->result.fault);
}

}  // namespace

void require_supported(const Layer& layer, const Rules& rules) {
  std::string reason;
  for (const ConvOptions& entry : rules.entries) {
    for (const Layout layout : rules.layouts) {
      try {
        const ConvPlan plan(rules.problem(layer, layout), entry);
        return;
      } catch (const Unsupported& error) {
        reason = error.what();
      }
    }
  }
  throw Unsupported(layer.name + ": " + reason);
}

LayerReport hold_contest(const Layer& layer, const Rules& rules, const std::optional<Peer>& peer,
                         Arena& arena) {
  arena.load(layer.shape, rules.type, rules.layouts, rules.pass);
  LayerReport report{.layer = layer};

  OurCandidates ours;
  const auto pick_automatic = [&] {
    return rules.automatic ? pick_team(layer, rules, *rules.automatic, Effort::none, ours, arena)
                           : Team{};
  };
  pick_automatic();  // it sets the pace, so that stragglers are known from the start
  const Effort effort = rules.entries.size() > 1 ? Effort::unless_slow : Effort::every_plan;
  std::vector<Team> teams;
  for (const ConvOptions& entry : rules.entries) {
    if (rules.list_kernels) list_kernels(layer, rules, entry, ours, arena, report.kernels);
    teams.push_back(pick_team(layer, rules, entry, effort, ours, arena));
  }

  Rivals theirs(layer, rules, peer, arena);
  for (Team& team : teams) team.kin = kin_of(team.entry.algorithm, rules.type, theirs.all(), arena);

  Field finalists = qualify(teams, arena);
  Team automatic = pick_automatic();  // again, now that the other teams have timed their plans
  join(finalists, automatic.racers());
  join(finalists, theirs.racers());
  arena.race(finalists);

  for (Team& team : teams) {
    const Result kin = fastest(team.kin_field());
    if (team.all.empty()) {
      report.refusals.push_back({team.entry.algorithm, team.refusal, kin});
    } else {
      report.ours.push_back({fastest(team.all), fastest(team.predicted), kin});
    }
    if (rules.find) add_winners(team, rules.layouts, report.winners);
  }
  if (rules.find) add_winners(automatic, rules.layouts, report.winners);
  report.automatic = fastest(automatic.predicted);
  report.failures = ours.failures();
  report.peer_candidates = theirs.all().size();
  report.peer = theirs.best();
  report.left_out = theirs.left_out();
  remark_on_peer(theirs.all());
  return report;
}

}  // namespace warpbook::bench
