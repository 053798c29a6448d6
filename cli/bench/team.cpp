#include "cli/bench/team.hpp"

#include <cmath>
#include <optional>

#include "kernels/tuning/plan_timer.hpp"

namespace warpbook::bench {
namespace {

constexpr double stragglers_microseconds = 20e3;  // of search, in each layout

/// The planner starts its reason with the algorithm's name, which the report has already.
std::string without_name(std::string reason, const std::string& algorithm) {
  const std::string lead = algorithm + " cannot do this: ";
  return reason.starts_with(lead) ? reason.erase(0, lead.size()) : reason;
}

}  // namespace

Team pick_team(const Layer& layer, const Rules& rules, const ConvOptions& entry, Effort effort,
               OurCandidates& ours, Arena& arena) {
  Team team{entry};
  Search search(arena);
  for (const Layout layout : rules.layouts) {
    double spent = 0;
    const auto measure = [&](Candidate& candidate) {
      if (!std::isnan(candidate.result.microseconds)) return search.note(candidate);
      search.consider(candidate);
      if (!candidate.result.failed()) spent += candidate.result.microseconds;
    };
    const auto microseconds = [&](const ConvPlan& plan) {
      const bool gives_up = effort == Effort::unless_slow && spent > stragglers_microseconds &&
                            arena.is_straggling(search.best());
      Candidate& candidate = ours.of(plan);
      const bool is_worth_a_call = !tuning::is_beyond_hope(plan, search.best());
      if (effort != Effort::none && !gives_up && is_worth_a_call) measure(candidate);
      if (gives_up && std::isnan(candidate.result.microseconds)) team.is_cut_short = true;
      return candidate.result.cost();
    };

    const ConvProblem problem = rules.problem(layer, layout);
    try {
      team.plans.emplace_back(problem, entry);
    } catch (const Unsupported& reason) {
      team.refusal = without_name(reason.what(), entry.algorithm);
      continue;
    }
    team.predicted.push_back(&ours.of(team.plans.back()));
    measure(*team.predicted.back());
    if (rules.find) team.plans.push_back(ConvPlan::find(problem, entry, microseconds));
  }
  for (const ConvPlan& plan : team.plans) {
    team.all.push_back(&ours.of(plan));
    arena.verify(*team.all.back());
  }
  return team;
}

void list_kernels(const Layer& layer, const Rules& rules, const ConvOptions& entry,
                  OurCandidates& ours, Arena& arena, std::vector<Result>& listing) {
  for (const Layout layout : rules.layouts) {
    try {
      for (const ConvPlan& plan : ConvPlan::all(rules.problem(layer, layout), entry)) {
        Candidate& candidate = ours.of(plan);
        arena.estimate(candidate);
        arena.verify(candidate);
        listing.push_back(candidate.result);
      }
    } catch (const Unsupported&) {
      continue;
    }
  }
}

void add_winners(const Team& team, std::span<const Layout> layouts, std::vector<Winner>& winners) {
  if (team.is_cut_short) return;
  for (const Layout layout : layouts) {
    std::optional<Winner> best;
    for (std::size_t i = 0; i < team.all.size(); ++i) {
      const Result& result = team.all[i]->result;
      if (result.layout != layout || !result.is_verified()) continue;
      if (!best || result.cost() < best->microseconds) {
        best = {team.plans[i], team.entry, result.cost()};
      }
    }
    if (best) winners.push_back(*best);
  }
}

}  // namespace warpbook::bench
