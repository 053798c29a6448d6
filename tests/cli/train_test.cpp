// `warpbook train`, on a few tiny images whose class is the row that is bright.
#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "common/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Json = nlohmann::json;
using Words = std::vector<std::string>;

constexpr char height = 4, width = 8, classes = 3;
constexpr char train_images = 22, test_images = 9;

std::string idx_header(const std::vector<char>& shape) {
  std::string header{0, 0, 8, static_cast<char>(shape.size())};
  for (const char size : shape) header += {0, 0, 0, size};
  return header;
}

void write_examples(const fs::path& folder, const std::string& part, char count, Seed seed) {
  std::string images = idx_header({count, height, width});
  std::string labels = idx_header({count});
  for (int image = 0; image < count; ++image) {
    const int label = image % classes;
    labels += static_cast<char>(label);
    for (int pixel = 0; pixel < height * width; ++pixel) {
      const auto noise = static_cast<int>(random_bits(seed, images.size()) % 64);
      images += static_cast<char>(noise + (pixel / width == label ? 190 : 0));
    }
  }
  write_file(folder / (part + "-images-idx3-ubyte"), images);
  write_file(folder / (part + "-labels-idx1-ubyte"), labels);
}

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

struct Desk {
  Desk() {
    write_examples(data, "train", train_images, 1);
    write_examples(data, "t10k", test_images, 2);
  }

  static Words command(const fs::path& output) {
    return {built_program("warpbook"), "train", "--output", output};
  }
  Outcome start(const Words& flags) const {
    return run(command(output) + Words{"--data", data} + flags);
  }
  Outcome resume(const Words& flags = {}) const {
    return run(command(output) + Words{"--resume"} + flags);
  }

  /// Starts a run, and kills it as soon as it has saved something new.
  void kill_after_a_checkpoint(Words words) const {
    const auto saved = [&] { return fs::exists(checkpoint) ? read_file(checkpoint) : ""; };
    const std::string before = saved();
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    pid_t child = 0;
    REQUIRE(posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0);
    int status = 0;
    while (saved() == before) {
      if (waitpid(child, &status, WNOHANG) != 0) FAIL("the run ended before it could be killed");
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    REQUIRE(WIFSIGNALED(status));
  }

  TemporaryFolder folder;
  fs::path data = folder / "data";
  fs::path output = folder / "runs/first";
  fs::path checkpoint = output / "checkpoint.safetensors";
};

const Words one_step{"--epochs", "1", "--train-images", "4"};

Json report_of(const Outcome& outcome) {
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return Json::parse(outcome.out);
}

void check_refusal(const Outcome& outcome, const std::string& cause) {
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, ContainsSubstring(cause));
}

std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

TEST_CASE_METHOD(Desk, "train learns, says how, and draws its loss and its network") {
  const Outcome outcome = start({"--epochs", "8", "--batch", "6"});
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("back end  ") &&
                              ContainsSubstring("22 of 22 to train on, 9 of 9 to test on") &&
                              ContainsSubstring("100.00%"));
  CHECK_THAT(outcome.err, !ContainsSubstring("\r"));
  CHECK_THAT(read_file(output / "loss.svg"), ContainsSubstring("100.00% right"));
  CHECK_THAT(read_file(output / "network.svg"), ContainsSubstring("batch norm"));
}

TEST_CASE_METHOD(Desk, "train's test loss is what PyTorch gets from the checkpoint") {
  const Json report =
      report_of(start({"--epochs", "1", "--batch", "8", "--optimizer", "sgd", "--json"}));
  // As `scripts/pytorch_train.py --checkpoint` prints it.
  CHECK(report["epochs"][0]["test_loss"].get<double>() == Catch::Approx(1.048147).margin(1e-4));
  CHECK(report["epochs"][0]["seconds"].get<double>() > 0);
  CHECK(report["steps"] == 3);
}

TEST_CASE_METHOD(Desk, "train lowers each loss, with each other optimizer") {
  const auto [optimizer, loss] = GENERATE(table<std::string, std::string>(
      {{"momentum", "hinge"}, {"nesterov", "cross-entropy"}, {"rmsprop", "mse"}}));
  const Json epochs = report_of(
      start({"--epochs", "4", "--optimizer", optimizer, "--loss", loss, "--json"}))["epochs"];
  CHECK(epochs[3]["train_loss"].get<double>() < epochs[0]["train_loss"].get<double>());
}

TEST_CASE_METHOD(Desk, "a run that is killed again and again ends with the same bytes") {
  const Words settings{"--data", data, "--epochs", "5", "--batch", "4", "--seed", "5"};
  const fs::path undisturbed = folder / "undisturbed";
  REQUIRE(run(command(undisturbed) + settings + Words{"--no-graph"}).status == 0);

  const Words saving_often{"--checkpoint-steps", "1", "--json"};
  kill_after_a_checkpoint(command(output) + settings + saving_often);
  for (int i = 0; i < 2; ++i)
    kill_after_a_checkpoint(command(output) + saving_often + Words{"--resume"});
  write_file(output / ".warpbook-1-2.partial", "half a checkpoint");
  const Json report = report_of(resume({"--json"}));
  CHECK(report["first_step"] >= 3);
  CHECK(report["first_step"] < report["steps"]);

  REQUIRE(names_in(output) == names_in(undisturbed));
  for (const std::string& name : names_in(output)) {
    CAPTURE(name);
    CHECK((read_file(output / name) == read_file(undisturbed / name)));
  }
}

TEST_CASE_METHOD(Desk, "an earlier run is never overwritten, nor changed in its course") {
  REQUIRE(start(one_step + Words{"--resume"}).status == 0);  // with nothing to resume, it starts
  const std::string saved = read_file(checkpoint);

  check_refusal(start(one_step), "holds an earlier run");
  check_refusal(resume({"--epochs", "2"}), "began with --epochs 1");
  check_refusal(resume({"--learning-rate", "0.0031"}), "began with --learning-rate 0.003,");
  check_refusal(resume({"--dtype", "tf32"}), "began with --dtype fp32");

  const int lock = open((output / ".lock").c_str(), O_RDWR | O_CLOEXEC);
  REQUIRE(flock(lock, LOCK_EX) == 0);
  check_refusal(resume(), "another run is using");
  close(lock);

  const std::string outputs = read_file(output / "test_outputs.npy");
  fs::remove(output / "test_outputs.npy");
  CHECK(resume(one_step + Words{"--learning-rate", "0.003"}).status == 0);
  CHECK((read_file(output / "test_outputs.npy") == outputs));

  write_examples(data, "train", train_images, 3);
  check_refusal(resume(), "is not what the run began with");
  CHECK((read_file(checkpoint) == saved));
}

TEST_CASE_METHOD(Desk, "a user's own picture is not overwritten") {
  write_file(output / "loss.svg", "mine");
  check_refusal(start({}), "loss.svg would be overwritten");
  check_refusal(start({"--resume"}), "loss.svg would be overwritten");
  CHECK(read_file(output / "loss.svg") == "mine");
}

TEST_CASE_METHOD(Desk, "bad settings are refused before anything is written") {
  check_refusal(start({"--epochs", "0"}), "--epochs is 0");
  check_refusal(start({"--batch", "-1"}), "--batch");
  check_refusal(start({"--train-images", "23"}), "from 1 to 22");
  check_refusal(start({"--optimizer", "adamw"}), "not 'adamw'");
  check_refusal(start({"--loss", "l1"}), "not 'l1'");
  check_refusal(start({"--learning-rate", "nan"}), "--learning-rate");
  check_refusal(start({"--checkpoint-steps", "0"}), "--checkpoint-steps");
  CHECK_FALSE(fs::exists(output));
}

TEST_CASE_METHOD(Desk, "data that is missing or does not fit is refused") {
  write_file(data / "t10k-images-idx3-ubyte", idx_header({9, 4, 4}) + std::string(144, 'x'));
  check_refusal(start({}), "the test images are 4x4");
  write_file(data / "t10k-labels-idx1-ubyte", idx_header({1}) + "x");
  check_refusal(start({}), "a label for each of 9 images");
  fs::remove_all(data);
  check_refusal(start({}), "apt-get install dataset-fashion-mnist");
}

TEST_CASE_METHOD(Desk, "a run that diverges stops, and says so") {
  const Outcome outcome = start({"--optimizer", "sgd", "--learning-rate", "1e30", "--batch", "8"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, ContainsSubstring("diverged"));
}

}  // namespace
}  // namespace warpbook::test
