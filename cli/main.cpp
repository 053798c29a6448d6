// The warpbook program: every command's flags, and the exit status. CLI11 is slow to compile, so
// only this file includes it; the commands themselves, in commands/, take plain structs.
#include <CLI/CLI.hpp>
#include <array>
#include <cstdio>
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/build_facts.hpp"
#include "cli/commands/bench.hpp"
#include "cli/commands/classify.hpp"
#include "cli/commands/conv.hpp"
#include "cli/commands/doctor.hpp"
#include "cli/commands/init.hpp"
#include "cli/commands/list.hpp"
#include "cli/commands/run.hpp"
#include "cli/commands/sanitize.hpp"
#include "cli/commands/tour.hpp"
#include "cli/commands/traffic.hpp"
#include "cli/commands/train.hpp"
#include "cli/hand_over.hpp"
#include "cli/option_kinds.hpp"
#include "common/errors.hpp"
#include "kernels/conv/algorithms.hpp"

namespace warpbook::cli {
namespace {

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Run a chapter, one program or your own FILE.cu");
  command->add_option("NAME", options.name, "01, winograd, saxpy or FILE.cu")->required();
  command->add_option("ARGS", options.arguments, "For the program; try: run saxpy --help");
  return command;
}

constexpr const char* counters_flag = "--counters";

CLI::App* add_sanitize(CLI::App& app, SanitizeOptions& options) {
  CLI::App* command = app.add_subcommand("sanitize", "Look for memory errors and races");
  command->footer("See docs/sanitize.md.");
  command->add_option("NAME", options.name, "A chapter, a program, a bug lab or FILE.cu")
      ->required();
  command->add_option("ARGS", options.arguments, "For the program");
  command->add_flag(counters_flag, options.counters,
                    "Count each line's bytes, sectors and bank conflicts (CPU back end)");
  return command;
}

CLI::App* add_tour(CLI::App& app, TourOptions& options) {
  CLI::App* command = app.add_subcommand("tour", "SAXPY, then a photograph through the library");
  command->add_option("--output", options.output, "The picture; the default is called tour.png");
  return command;
}

void add_workspace_limit(CLI::App& command, std::optional<std::string>& limit) {
  command.add_option("--workspace-limit", limit, "The most scratch memory, such as 512MiB")
      ->type_name("SIZE");
}

CLI::App* add_conv(CLI::App& app, ConvRequest& request) {
  std::string algorithms = "auto";
  for (const ConvAlgorithm& algorithm : conv_algorithms())
    algorithms.append(", ") += algorithm.name;

  CLI::App* command = app.add_subcommand("conv", "Convolve your own image or tensor, verified");
  command->option_defaults()->always_capture_default();
  command->footer("Files may be .npy, PNG, JPEG or FILE.safetensors:NAME. See docs/conv.md.");
  command->add_option("--input", request.input, "An image, or NxCxHxW")->required();
  command->add_option("--weights", request.weights, "KxCxRxS, or one RxS filter")->required();
  command->add_option("--output", request.output, "FILE.npy or FILE.png")->required();
  command->add_option("--bias", request.bias, "One number for each filter");
  command->add_option("--residual", request.residual, "Added to the output, and of its shape");
  command->add_option("--activation", request.activation, "none, relu, relu6, gelu or silu");
  command->add_option("--stride", request.stride, "N or H,W");
  command->add_option("--pad", request.pad, "N or H,W");
  command->add_option("--dilation", request.dilation, "N or H,W");
  command->add_option("--groups", request.groups, "How many groups the channels fall into")
      ->transform(as_decimal);
  command->add_option("--algo", request.algorithm, algorithms);
  command->add_option("--dtype", request.type, "fp32, tf32, fp16 or bf16");
  command->add_option("--layout", request.layout, "nchw or nhwc: the kernel's, not the files'");
  add_workspace_limit(*command, request.workspace_limit);
  command->add_flag("--contain-non-finite", request.contain_non_finite,
                    "No Winograd or FFT, which spread an Inf or a NaN");
  command->add_flag("--find", request.find, "Use the fastest kernel: measured, then remembered");
  command->add_flag("--retune", request.retune, "As --find, but measure afresh");
  command->add_option("--pass", request.pass, "forward, or the gradient dgrad or wgrad");
  command->add_option("--grad-output", request.grad_output, "For a gradient: dy, NxKxPxQ");
  command->add_option("--grad-bias", request.grad_bias, "For wgrad: write the bias's to FILE.npy");
  command->add_flag("--transposed", request.transposed, "conv_transpose2d; weights are CxKxRxS");
  command->add_option("--output-padding", request.output_padding, "For --transposed: N or H,W");
  return command;
}

CLI::App* add_bench(CLI::App& app, BenchOptions& options) {
  CLI::App* command =
      app.add_subcommand("bench", "Time layers against cuDNN, or GEMM against cuBLAS");
  command->footer("See docs/bench.md, bench-primitives.md, bench-sequences.md and classify.md.");
  command
      ->add_option("TABLE", options.table,
                   "FILE.csv, gemm, primitives, inference, attention, lstm, or resnet50, ...")
      ->required();
  add_choice(*command, "--dtype", options.type, all_data_types,
             "The default is fp32; for attention and lstm, fp16");
  add_choice(*command, "--layout", options.layout, all_layouts,
             "Otherwise, each side's better one");
  command->add_option("--algo", options.algorithm, "auto (the default), a name, or all");
  add_choice(*command, "--main-loop", options.main_loop, all_main_loops, "Allow only this one");
  add_workspace_limit(*command, options.workspace_limit);
  command->add_option("--batch", options.batch, "In place of the table's own")
      ->transform(as_decimal);
  add_choice(*command, "--pass", options.pass, all_passes, "The default is forward");
  const auto add_patterns = [&](const char* flag, auto& patterns, const char* help) {
    command->add_option(flag, patterns, help)->type_name("NAME")->allow_extra_args(false);
  };
  add_patterns("--only", options.only, "Time only such layers, as in 'layer1.*'; repeatable");
  add_patterns("--skip", options.skip, "Leave such layers out; repeatable");
  command->add_flag("--find", options.find, "Time our kernels; use and remember the fastest");
  command->add_flag("--kernels", options.list_kernels, "Time, verify and list every one of them");
  command->add_option("--peer-times", options.peer_times, "From one of scripts/pytorch_*.py");
  command->add_flag("--quick-peer", options.quick_peer, "Skip plans that cuDNN has to compile");
  command->add_flag("--no-peer", options.no_peer, "Do not time cuDNN or cuBLAS");
  command->add_option("--size", options.size, "For gemm: m, n and k; the default is 4096")
      ->transform(as_decimal);
  command->add_option("--svg", options.svg, "For gemm: draw the steps as a bar chart");
  command->add_flag("--json", options.json, "Print JSON in place of the table");
  return command;
}

CLI::App* add_traffic(CLI::App& app, TrafficOptions& options) {
  CLI::App* command = app.add_subcommand("traffic", "Count the bytes and MACs of a layer table");
  command->footer("See docs/traffic.md.");
  command->add_option("TABLE", options.table, "FILE.csv, or mobilenet_v2, vgg16, ...")->required();
  add_choice(*command, "--dtype", options.type, all_data_types, "The default is fp32");
  command->add_option("--ridge", options.ridge, "The chip's MACs a second over its bytes a second")
      ->type_name("MAC_PER_BYTE")
      ->capture_default_str();
  command->add_option("--svg", options.svg, "Draw the roofline in FILE.svg");
  command->add_flag("--json", options.json, "Print JSON in place of the table");
  return command;
}

CLI::App* add_train(CLI::App& app, TrainOptions& options) {
  CLI::App* command = app.add_subcommand("train", "Train a network on Fashion-MNIST or MNIST");
  command->footer("See docs/train.md, which has the defaults.");
  const auto add_count = [&](const char* flag, std::optional<int>& count, const char* help) {
    command->add_option(flag, count, help)->transform(as_decimal);
  };
  command->add_option("--data", options.data, "The IDX files, gzipped or not")->type_name("FOLDER");
  command->add_option("--output", options.output, "For the checkpoint and the pictures")
      ->type_name("FOLDER")
      ->capture_default_str();
  command->add_flag("--resume", options.resume, "Go on from the checkpoint there");
  add_count("--epochs", options.epochs, "Passes over the training images");
  add_count("--batch", options.batch, "Images in a step");
  add_count("--train-images", options.train_images, "Train on only the first so many");
  add_count("--test-images", options.test_images, "Test on only the first so many");
  command->add_option("--optimizer", options.optimizer, "sgd, momentum, nesterov, rmsprop or adam");
  command->add_option("--loss", options.loss, "cross-entropy, hinge or mse");
  command->add_option("--learning-rate", options.learning_rate, "At its highest");
  add_choice(*command, "--dtype", options.type, std::array{DataType::fp32, DataType::tf32},
             "The default is fp32");
  command->add_option("--seed", options.seed, "Of the first weights, the shuffling and dropout")
      ->transform(as_decimal);
  add_count("--checkpoint-steps", options.checkpoint_steps, "Save after every so many steps");
  command->add_flag("--no-graph", options.no_graph, "Launch each kernel, without a CUDA graph");
  command->add_flag("--json", options.json, "Print JSON in place of the table");
  return command;
}

CLI::App* add_classify(CLI::App& app, ClassifyOptions& options) {
  CLI::App* command = app.add_subcommand("classify", "Name what a photograph shows");
  command->footer("See docs/classify.md.");
  command->add_option("IMAGE", options.image, "PNG or JPEG, or a prepared FILE.npy")->required();
  command->add_option("--model", options.model, "resnet18, resnet50 or mobilenet_v2");
  command->add_option("--weights", options.weights,
                      "FILE.safetensors, or a name such as timm/resnet18.a1_in1k to download");
  command->add_option("--labels", options.labels,
                      "A class on each line; the default is ImageNet's");
  command->add_option("--output", options.output, "Write the logits to FILE.npy");
  command->add_option("--svg", options.svg, "Draw the fused network in FILE.svg");
  add_choice(*command, "--dtype", options.type, all_data_types, "The default is fp32");
  return command;
}

CLI::App* add_init(CLI::App& app, std::string& folder) {
  CLI::App* command = app.add_subcommand("init", "Copy the chapters and exercises to a folder");
  command->add_option("DIR", folder, "Only the files that it lacks are added")->required();
  return command;
}

/// All that follows a program's name is the program's, even --help and --, so CLI11 never sees it.
bool starts_with_name(const std::vector<std::string>& words, std::string_view command) {
  return words.size() > 1 && words[0] == command && !words[1].starts_with('-');
}

ExitStatus dispatch(int argc, char** argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  const std::string first = words.empty() ? "" : words[0];
  hand_over_if_needed(first, argv);
  if (starts_with_name(words, "run")) return run({words[1], {words.begin() + 2, words.end()}});
  const bool counters = std::erase(words, counters_flag) > 0;
  if (starts_with_name(words, "sanitize")) {
    return sanitize({words[1], {words.begin() + 2, words.end()}, counters});
  }

  CLI::App app("A CUDA textbook that runs, on a GPU or without one.", "warpbook");
  app.set_version_flag("--version", "warpbook " + std::string(build_facts::version));
  app.require_subcommand(0, 1);  // with a minimum of 1, CLI11 would not name a mistyped command

  TourOptions tour_options;
  const CLI::App* tour_command = add_tour(app, tour_options);
  std::string init_folder;
  const CLI::App* init_command = add_init(app, init_folder);
  const CLI::App* list_command = app.add_subcommand("list", "Show the chapters and programs");
  RunOptions run_options;
  const CLI::App* run_command = add_run(app, run_options);
  SanitizeOptions sanitize_options;
  const CLI::App* sanitize_command = add_sanitize(app, sanitize_options);
  ConvRequest conv_request;
  const CLI::App* conv_command = add_conv(app, conv_request);
  BenchOptions bench_options;
  const CLI::App* bench_command = add_bench(app, bench_options);
  TrafficOptions traffic_options;
  const CLI::App* traffic_command = add_traffic(app, traffic_options);
  TrainOptions train_options;
  const CLI::App* train_command = add_train(app, train_options);
  ClassifyOptions classify_options;
  const CLI::App* classify_command = add_classify(app, classify_options);
  const CLI::App* doctor_command = app.add_subcommand("doctor", "Check the tools and the GPU");
  app.add_subcommand("exercise", "Work through the exercises")->allow_extras();
  app.add_subcommand("grade", "Mark students' exercises")->allow_extras();

  try {
    if (first == "help") throw CLI::CallForHelp();
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {  // --help and --version arrive this way too
    return app.exit(error) == 0 ? ExitStatus::success : ExitStatus::bad_input;
  }

  if (tour_command->parsed()) return tour(tour_options);
  if (init_command->parsed()) return init(init_folder);
  if (list_command->parsed()) return list();
  if (run_command->parsed()) return run(run_options);
  if (sanitize_command->parsed()) return sanitize(sanitize_options);
  if (conv_command->parsed()) return conv(conv_request);
  if (bench_command->parsed()) return bench(bench_options);
  if (traffic_command->parsed()) return traffic(traffic_options);
  if (train_command->parsed()) return train(train_options);
  if (classify_command->parsed()) return classify(classify_options);
  if (doctor_command->parsed()) return doctor();
  std::fputs(app.help().c_str(), stderr);
  return ExitStatus::bad_input;
}

ExitStatus fail(const char* message, ExitStatus status) {
  std::fflush(stdout);
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

ExitStatus dispatch_and_report(int argc, char** argv) {
  try {
    const ExitStatus status = dispatch(argc, argv);
    if (std::fflush(stdout) != 0) throw BadInput("cannot write to standard output");
    return status;
  } catch (const std::bad_alloc&) {
    return fail("these sizes need more memory than the host has", ExitStatus::bad_input);
  } catch (const std::exception& error) {
    return fail(error.what(), exit_status_for(error));
  }
}

}  // namespace
}  // namespace warpbook::cli

int main(int argc, char** argv) {
  return static_cast<int>(warpbook::cli::dispatch_and_report(argc, argv));
}
