// Kinds of option that CLI11 lacks. Only main.cpp includes this.
#pragma once

#include <CLI/CLI.hpp>
#include <cctype>
#include <string>
#include <vector>

namespace warpbook::cli {

/// Left to itself, CLI11 reads 010 as octal.
inline std::string as_decimal(std::string number) {
  const std::size_t first = number.find_first_not_of(" +-");
  while (first < number.size() && number[first] == '0' &&
         std::isdigit(static_cast<unsigned char>(number[first + 1]))) {
    number.erase(first, 1);
  }
  return number;
}

/// An option that sets `target` to one of `choices`, by its name.
template <class Target, class Choices>
void add_choice(CLI::App& command, const std::string& flag, Target& target, const Choices& choices,
                const std::string& help) {
  std::vector<std::string> names(choices.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = name_of(choices[i]);
  const auto choose = [&target, choices](const std::string& name) {
    for (const auto choice : choices) {
      if (name_of(choice) == name) target = choice;
    }
  };
  command.add_option_function<std::string>(flag, choose, help)
      ->transform(CLI::IsMember(names, CLI::ignore_case));
}

}  // namespace warpbook::cli
