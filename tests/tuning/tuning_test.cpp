// Searching with a cache, and what the cache survives. Every cache here is in a temporary folder.
#include <sys/stat.h>

#include <cmath>
#include <filesystem>
#include <future>
#include <set>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "common/trial/conv_trial.hpp"
#include "kernels/tuning/cache_format.hpp"
#include "kernels/tuning/find.hpp"
#include "kernels/tuning/plan_timer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

const ConvProblem small{{1, 4, 6, 5, 8, 3, 3}};

std::string fixture() {
  return read_file(checkout_root() / "tests/tuning/version1.txt");
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// A cache, and a search that `direct` always wins.
struct Tuner {
  FoundPlan find(const ConvProblem& problem = small, const ConvOptions& options = {},
                 Measure when = Measure::unless_remembered) {
    measured.clear();
    const auto microseconds = [&](const ConvPlan& plan) {
      measured.insert(plan.algorithm().name);
      return plan.algorithm().name == "direct" ? 7.0 : 9.0;
    };
    return find_plan(problem, options, cache, microseconds, when);
  }

  std::size_t entries() const { return tuning::parse(read_file(cache.file())).entries.size(); }

  TemporaryFolder folder;
  TuningCache cache{folder / "new/tuning.txt"};
  std::set<std::string_view> measured;
};

TEST_CASE_METHOD(Tuner, "a search measures every algorithm once, and then remembers") {
  CHECK(!find().was_remembered);
  for (const ConvPlan& plan : ConvPlan::all(small)) CHECK(measured.contains(plan.algorithm().name));

  const FoundPlan again = find();
  CHECK(again.was_remembered);
  CHECK(measured.empty());
  CHECK(again.plan.algorithm().name == "direct");
  CHECK(again.microseconds == 7);

  const auto not_direct = [](const ConvPlan& plan) {
    return plan.algorithm().name == "direct" ? NAN : 3.0;
  };
  const FoundPlan fresh = find_plan(small, {}, cache, not_direct, Measure::afresh);
  CHECK(fresh.plan.algorithm().name != "direct");
  CHECK(find().plan.kernel_name() == fresh.plan.kernel_name());
  CHECK(entries() == 1);

  const auto none = [](const ConvPlan&) { return INFINITY; };
  CHECK_THROWS_AS(find_plan(small, {}, cache, none, Measure::afresh), Unsupported);
  CHECK_THROWS_AS(find(small, {.algorithm = "magic"}), BadInput);
}

TEST_CASE_METHOD(Tuner, "a winner is for one device, problem and set of options") {
  find();
  ConvShape padded = small.shape;
  padded.padding.w = 1;
  for (const ConvProblem& other : {ConvProblem{padded}, ConvProblem{small.shape, DataType::tf32},
                                   ConvProblem{small.shape, DataType::fp32, Layout::nhwc}}) {
    CHECK(!cache.recall(other, {}));
  }
  for (const ConvOptions& other :
       {ConvOptions{.algorithm = "direct"}, ConvOptions{.workspace_limit = 0},
        ConvOptions{.main_loop = MainLoop::simt}, ConvOptions{.contain_non_finite = true}}) {
    CHECK(!cache.recall(small, other));
  }
  write_file(cache.file(), replaced(read_file(cache.file()), " SMs", "0 SMs"));
  CHECK(!find().was_remembered);
  CHECK(entries() == 2);
}

TEST_CASE_METHOD(Tuner, "each pass has its own winner, in a file from before there were passes") {
  fs::create_directories(cache.file().parent_path());
  write_file(cache.file(), fixture());
  find();
  const std::size_t forward_entries = entries();
  for (const Pass pass : {Pass::dgrad, Pass::wgrad}) {
    const ConvProblem gradient{small.shape, small.type, small.layout, pass};
    const ConvOptions quick{.main_loop = MainLoop::simt};
    CHECK(!find(gradient).was_remembered);
    CHECK(find(gradient).was_remembered);
    CHECK(find(gradient).plan.problem() == gradient);
    CHECK(find_plan(gradient, quick, cache).microseconds > 0);  // on tensors of its own
  }
  CHECK(entries() == forward_entries + 4);
  CHECK(find().was_remembered);
  CHECK_THAT(read_file(cache.file()), ContainsSubstring("version 1") &&
                                          ContainsSubstring("| dgrad fp32 nchw n=1 c=4 ") &&
                                          ContainsSubstring("| its own kernel |"));
}

TEST_CASE_METHOD(Tuner, "a search can do its own timing, on the caller's tensors or on its own") {
  const ConvTrial trial(small, RandomOperands{.with_bias = true});
  const ConvOptions quick{.main_loop = MainLoop::simt};  // tensor cores are slow to simulate
  const FoundPlan on_ours = find_plan(small, quick, cache, trial.tensors());
  CHECK(on_ours.microseconds > 0);
  CHECK(trial.verify(winograd4_bounds.fp32).passed);
  CHECK(find_plan(small, quick, cache).was_remembered);

  const FoundPlan on_scratch = find_plan(small, {.algorithm = "direct"}, cache);
  CHECK(!on_scratch.was_remembered);
  CHECK(on_scratch.microseconds > 0);
  CHECK(find_plan({{.batch = 0}}, {.algorithm = "direct"}, cache).why_not_saved.empty());
}

TEST_CASE("only a GPU times a plan that the cost model puts far behind") {
  const ConvProblem blur{{.height = 32, .width = 32, .filter_height = 7, .filter_width = 7}};
  const std::vector<ConvPlan> plans = ConvPlan::all(blur, {});
  const ConvTrial trial(blur, RandomOperands{});
  tuning::PlanTimer timer(trial.tensors());
  CHECK(std::isfinite(timer.microseconds(plans.front())));
  CHECK(std::isfinite(timer.microseconds(plans.back())) == on_gpu);
}

TEST_CASE_METHOD(Tuner, "a file of version 1 is read, and written back as it was") {
  CHECK(tuning::as_text(tuning::parse(fixture()).entries) == fixture());
  const std::string device = tuning::key_for(small, {}).device;
  const std::string simulated = "simulated GPU, sm_90, 4 SMs, cpu, simt mma wgmma";
  if (!on_gpu && current_device_properties().major == 9) CHECK(device == simulated);
  write_file(cache.file(), replaced(fixture(), simulated, device));
  CHECK(find().microseconds == 12.25);
  const ConvShape odd{2, 6, 19, 31, 12, 3, 5, {2, 1}, {4, 7}, {1, 2}, 3};
  CHECK(find({odd, DataType::fp16, Layout::nhwc}, {"direct", 4096, MainLoop::simt, true})
            .microseconds == 34.5);
}

TEST_CASE("the sound lines of a damaged file are kept, and no others") {
  const std::string whole = fixture();
  const auto repaired = [](const std::string& text) {
    return tuning::as_text(tuning::parse(text).entries);
  };
  std::string noise;
  for (int i = 0; i < 4096; ++i) noise += static_cast<char>(random_bits(1, i));
  std::string utf16 = "\xFF\xFE";
  for (const char letter : whole) utf16 += {letter, '\0'};
  const std::string amid_noise = noise + "\n" + whole + noise;
  for (const std::string& text :
       {amid_noise, std::string(512, '\0') + whole, utf16, "\xEF\xBB\xBF" + whole,
        replaced(whole, "\n", "\r\n"), replaced(whole, " | ", "\t|"), whole.substr(9),
        whole + whole, whole + "a|b|c|d|e|nan us\na|b|c|d|e|-1 us\na||c|d|e|1 us\na|b|c|d|1 us"}) {
    CHECK(repaired(text) == whole);
  }
  for (std::size_t kept = 1; kept < whole.size(); ++kept) {
    const std::string whole_lines = whole.substr(0, whole.rfind('\n', kept) + 1);
    REQUIRE(repaired(whole.substr(0, kept)) == repaired(whole_lines));
  }
}

TEST_CASE_METHOD(Tuner, "an entry that is no use is measured again, and its neighbours stay") {
  const ConvOptions only_gemm{.algorithm = "implicit_gemm"};
  const FoundPlan neighbour = find({{.batch = 2}}, only_gemm);
  const std::string sound = read_file(cache.file());
  const tuning::Key key = tuning::key_for(small, only_gemm);
  const std::string start = key.device + " | " + key.problem + " | " + key.options + " | ";
  const std::string ruled_out = "direct | " + ConvPlan(small, {"direct"}).kernel_name() + " | 1 us";
  for (const std::string& rest :
       {std::string("implicit_gemm | gone | 1 us"), std::string("gone | simt | 1 us"), ruled_out,
        std::string("imp")}) {
    CAPTURE(rest);
    write_file(cache.file(), std::string(sound).append(start).append(rest));
    CHECK(!find(small, only_gemm).was_remembered);
    CHECK(find(small, only_gemm).was_remembered);
    CHECK(cache.recall(neighbour.plan.problem(), only_gemm));
    CHECK(entries() == 2);
  }
}

TEST_CASE_METHOD(Tuner, "a newer version's file is neither believed nor changed") {
  find();
  const std::string newer = replaced(read_file(cache.file()), "version 1", "version 12");
  write_file(cache.file(), newer);
  const FoundPlan found = find();
  CHECK(!found.was_remembered);
  CHECK_THAT(found.why_not_saved, ContainsSubstring("newer warpbook"));
  CHECK(read_file(cache.file()) == newer);
}

TEST_CASE_METHOD(Tuner, "a search succeeds where nothing can be saved") {
  write_file(folder / "file", "");  // in a folder's place, it stops even root
  REQUIRE(mkfifo((folder / "pipe").c_str(), S_IRWXU) == 0);
  fs::create_directories(folder / "unlockable.lock");
  fs::create_directories(folder / "folder");
  for (const char* name : {"file/tuning.txt", "pipe", "unlockable", "folder"}) {
    cache = TuningCache(folder / name);
    const FoundPlan found = find();
    CHECK(found.plan.algorithm().name == "direct");
    CHECK_THAT(found.why_not_saved, ContainsSubstring(name));
  }
}

TEST_CASE_METHOD(Tuner, "threads and processes that write at once lose no entry") {
  constexpr int writers = 4;  // of each kind
  constexpr int each = 20;
  cache = TuningCache(folder / "shared/tuning-v1.txt");
  const auto as_thread = [&](int first) {
    std::string obstacles;
    for (int batch = first; batch < first + each; ++batch) {
      obstacles += cache.remember({{ConvPlan({{.batch = batch}}), {}, 1}});
    }
    return obstacles;
  };
  const auto as_process = [&](int first) {
    return run({built_program("tuning_writer"), std::to_string(first), std::to_string(each)},
               {.variables = {{"WARPBOOK_CACHE_DIR", folder / "shared"}}})
        .err;
  };
  std::vector<std::future<std::string>> running;
  for (int i = 0; i < writers; ++i) {
    running.push_back(std::async(std::launch::async, as_process, 1 + 2 * i * each));
    running.push_back(std::async(std::launch::async, as_thread, 1 + (2 * i + 1) * each));
  }
  for (std::future<std::string>& writer : running) CHECK(writer.get().empty());
  CHECK(entries() == 2 * writers * each);
  CHECK(std::distance(fs::directory_iterator(folder / "shared"), {}) == 2);  // with its lock
}

TEST_CASE("the default cache is where the environment says") {
  const TemporaryFolder folder;
  const auto write_with = [&](const std::string& own, const std::string& all,
                              const std::string& home) {
    return run(
        {built_program("tuning_writer"), "1", "1"},
        {.folder = folder.path(),
         .variables = {{"WARPBOOK_CACHE_DIR", own}, {"XDG_CACHE_HOME", all}, {"HOME", home}}});
  };
  CHECK(write_with(folder / "a", folder / "b", folder / "c").out == folder / "a/tuning-v1.txt");
  CHECK(write_with("", folder / "b", folder / "c").out == folder / "b/warpbook/tuning-v1.txt");
  CHECK(write_with("", "relative", folder / "c").out == folder / "c/.cache/warpbook/tuning-v1.txt");
  CHECK_THAT(write_with("", "", "").err, ContainsSubstring("set WARPBOOK_CACHE_DIR"));
}

}  // namespace
}  // namespace warpbook::test
