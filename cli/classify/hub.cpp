#include "cli/classify/hub.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <system_error>

#include "cli/process.hpp"
#include "cli/temporary_folder.hpp"
#include "common/cache_folder.hpp"
#include "common/errors.hpp"
#include "common/io/files.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* weights_name = "model.safetensors";
constexpr std::string_view hub_prefix = "hf-hub:";    // as timm spells it
constexpr std::uintmax_t largest_download = 1 << 30;  // ten times ResNet-50

/// OWNER/NAME. Neither part can lead out of the cache, or mean something else in a URL.
bool is_repository(std::string_view name) {
  const auto is_word = [](std::string_view part) {
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) || letter == '_';
    };
    const auto is_allowed = [&](char letter) {
      return is_plain(letter) || letter == '-' || letter == '.';
    };
    return !part.empty() && is_plain(part.front()) && std::ranges::all_of(part, is_allowed);
  };
  const std::size_t slash = name.find('/');
  return slash != name.npos && is_word(name.substr(0, slash)) && is_word(name.substr(slash + 1));
}

/// Whether something that could be a repository is more likely a slip in a file's name.
bool looks_like_file(const fs::path& path) {
  constexpr std::array<std::string_view, 7> extensions{".safe", ".pt",   ".bin", ".np",
                                                       ".ckpt", ".onnx", ".json"};
  const std::string extension = path.extension();
  std::error_code ignored;
  return fs::is_directory(path.parent_path(), ignored) ||
         std::ranges::any_of(extensions, [&](auto start) { return extension.starts_with(start); });
}

std::string url_of(const std::string& repository, const char* file) {
  const char* const chosen = std::getenv("HF_ENDPOINT");
  std::string endpoint = chosen && *chosen ? chosen : "https://huggingface.co";
  if (endpoint.ends_with('/')) endpoint.pop_back();
  return fmt::format("{}/{}/resolve/main/{}", endpoint, repository, file);
}

Command curl(const std::string& url, const fs::path& to) {
  return joined({{"curl", "--fail", "--location", "--globoff", "--show-error"},
                 {isatty(STDERR_FILENO) ? "--progress-bar" : "--silent"},
                 {"--connect-timeout", "20", "--speed-time", "60"},  // seconds, before it gives up
                 {"--max-filesize", std::to_string(largest_download)},
                 {"--output", to, "--url", url}});
}

/// The exit statuses that curl's manual lists, and a shell's for a missing program.
enum CurlStatus {
  done = 0,
  unknown_proxy = 5,
  unknown_host = 6,
  no_connection = 7,
  partial_file = 18,
  http_error = 22,
  cannot_write = 23,
  timed_out = 28,
  no_such_file = 37,
  too_large = 63,
  cannot_receive = 56,
  no_curl = 127,
};

std::string cause_of(int status) {
  switch (status) {
    case no_curl:
      return "that needs the program curl. Install it";
    case http_error:
    case no_such_file:
      return "the server has no such file, or will not give it. Check the name";
    case unknown_proxy:
    case unknown_host:
    case no_connection:
    case timed_out:
      return "the server cannot be reached. Check the network and HF_ENDPOINT";
    case partial_file:
    case cannot_receive:
      return "the download was cut off. Try again";
    case cannot_write:
      return "the temporary folder cannot take it. Make room there";
    case too_large:
      return "it is too large for any of these networks. Check the name";
    default:
      return fmt::format("curl ended with status {}. Try again", status);
  }
}

[[noreturn]] void cannot_download(const std::string& url, int status) {
  throw BadInput(
      fmt::format("cannot download {}: {}, or give --weights a file", url, cause_of(status)));
}

/// Into `folder`, where the weights appear last, whole, and only once they have passed.
void download(const std::string& repository, const fs::path& folder, const Inspection& inspect) {
  const TemporaryFolder drafts;
  const std::string url = url_of(repository, weights_name);
  fmt::print(stderr, "downloading {}\n  to {}\n", url, folder.string());
  const int status = execute(curl(url, drafts / weights_name));
  if (status != done) cannot_download(url, status);

  const std::string config_url = url_of(repository, config_name);
  const int config_status = execute_silently(curl(config_url, drafts / config_name));
  const bool has_no_config = config_status == http_error || config_status == no_such_file;
  if (config_status != done && !has_no_config) cannot_download(config_url, config_status);

  try {
    inspect(drafts / weights_name);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("what came from {} is not kept: {}", url, error.what()));
  }
  std::error_code ignored;  // write_file will name the cause
  fs::create_directories(folder, ignored);
  for (const char* file : {config_name, weights_name}) {
    if (fs::exists(drafts / file))
      write_file(folder / file, read_file(drafts / file, largest_download));
  }
}

fs::path cached(const std::string& repository, const Inspection& inspect) {
  if (!is_repository(repository))
    throw BadInput(fmt::format("'{}' is not a name on Hugging Face, OWNER/NAME", repository));
  const fs::path cache = users_cache_folder();
  if (cache.empty()) throw BadInput("there is nowhere to keep weights; set WARPBOOK_CACHE_DIR");
  const fs::path file = cache / "models" / repository / weights_name;
  std::error_code error;
  if (fs::exists(file, error)) return file;

  fs::create_directories(cache / "models", error);
  if (error) {
    throw BadInput(fmt::format("cannot keep weights in {}: {}; set WARPBOOK_CACHE_DIR",
                               cache.string(), error.message()));
  }
  download(repository, file.parent_path(), inspect);
  return file;
}

}  // namespace

std::string on_hub(const std::string& name) {
  return std::string(hub_prefix) + name;
}

fs::path locate_weights(const std::string& argument, const Inspection& inspect) {
  if (argument.starts_with(hub_prefix)) return cached(argument.substr(hub_prefix.size()), inspect);
  std::error_code ignored;
  if (fs::is_directory(argument, ignored)) return fs::path(argument) / weights_name;
  if (fs::exists(argument, ignored)) return argument;
  if (is_repository(argument) && !looks_like_file(argument)) return cached(argument, inspect);
  throw BadInput(
      fmt::format("--weights: there is no file '{}'. To download, give a name such as {}", argument,
                  on_hub("timm/resnet18.a1_in1k")));
}

}  // namespace warpbook::cli
