#include "cli/compilation_database.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/host_flags.h"
#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

CompileCommand command_from(const nlohmann::json& entry, const std::filesystem::path& database_folder) {
  Words words = entry.contains("arguments") ? entry.at("arguments").get<Words>()
                                            : split_words(entry.at("command").get<std::string>());
  if (words.empty()) throw std::runtime_error("a command is empty");
  const auto compiler =
      std::ranges::find_if(words, [](const std::string& word) { return is_nvcc(word) || is_host_compiler(word); });
  if (compiler != words.end()) words.erase(words.begin(), compiler);
  return {database_folder / entry.at("directory").get<std::string>(), entry.at("file"), std::move(words)};
}

}  // namespace

std::vector<CompileCommand> read_compilation_database(const std::string& path) {
  const std::optional<std::string> bytes = read_file(path);
  if (!bytes) throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  try {
    std::vector<CompileCommand> commands;
    for (const nlohmann::json& entry : nlohmann::json::parse(text_of_file(*bytes)).get<nlohmann::json::array_t>())
      commands.push_back(command_from(entry, folder_of(real_path(path))));
    return commands;
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{} is no compilation database: {}", path, error.what()));
  }
}

}  // namespace warpgrind
