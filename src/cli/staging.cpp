#include "cli/staging.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "cli/installation.h"
#include "cli/make_rules.h"
#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

bool is_plain(std::string_view name) {
  return !name.starts_with('-') && std::ranges::all_of(name, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_./+-", {&c, 1});
  });
}

// nvcc also puts a source's absolute path on its command lines.
bool is_plain_wherever(const std::string& path) {
  return is_plain(path) && is_plain(real_path(path)) && (path.starts_with('/') || is_plain(current_directory()));
}

std::string absolute(const std::string& path) {
  return path.starts_with('/') ? path : current_directory() + '/' + path;
}

std::string plain_ending_of(const std::string& path) { return is_plain(ending_of(path)) ? ending_of(path) : ""; }

std::runtime_error cannot_write(const std::string& path) {
  return std::runtime_error(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

std::string line_directive(std::string_view path) {
  std::string literal;
  for (const char c : path_with_escapes(path)) {
    // A question mark could open a trigraph.
    const bool is_special = static_cast<unsigned char>(c) < ' ' || contains("\"\\?", {&c, 1});
    literal += is_special ? fmt::format("\\{:03o}", static_cast<int>(c)) : std::string(1, c);
  }
  return "#line 1 \"" + literal + "\"\n";
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) result += contains(special, {&c, 1}) ? std::string{'\\', c} : std::string{c};
  return result;
}

// Gives the option that hands `words` to the host compiler.
std::string response_file(const Words& words, const std::string& path) {
  std::string text;
  for (const std::string& word : words) text += escaped(word, " \t\n\r\f\v'\"\\") + '\n';
  if (!write_file(path, text)) throw cannot_write(path);
  return "-Xcompiler=@" + path;
}

// Which files of a unit need a copy: those that no compiler can read, and those that lead to them.
std::vector<bool> files_to_copy(const std::vector<source::SourceFile>& unit, bool copies_source) {
  std::vector<bool> copied(unit.size());
  copied[0] = copies_source;
  for (bool grew = true; grew;) {
    grew = false;
    const auto copy = [&](size_t i) { grew |= !copied[i], copied[i] = true; };
    for (size_t i = 0; i < unit.size(); ++i) {
      if (unit[i].unreadable) copy(i);
      for (const source::SourceFile::Header& header : unit[i].headers) {
        if (copied[header.index]) copy(i);
        // No `#include` can spell such a path.
        if (copied[i] && absolute(unit[header.index].path).find_first_of("\"\n") != std::string::npos)
          copy(header.index);
      }
    }
  }
  return copied;
}

// Where nvcc may write rules for make.
Words dependency_files(const NvccLine& line) {
  const auto has = [&](std::string_view option) { return std::ranges::count(line.options, option) > 0; };
  Words files = line.values_of("-MF");
  if (has("-M") || has("-MM")) files.push_back(line.output);
  if (!files.empty() || !(has("-MD") || has("-MMD"))) return files;
  if (!line.output.empty()) return {without_ending(line.output) + ".d"};
  for (const std::string& source : line.sources()) files.push_back(without_ending(file_name_of(source)) + ".d");
  return files;
}

void move_file(const std::string& from, const std::string& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) != 0) throw cannot_write(to);
  if (std::rename(from.c_str(), to.c_str()) == 0) return;
  const std::optional<std::string> bytes = errno == EXDEV ? read_file(from) : std::nullopt;
  if (bytes) unlink(to.c_str());
  if (!bytes || !write_file(to, *bytes) || chmod(to.c_str(), status.st_mode) != 0) throw cannot_write(to);
}

}  // namespace

std::string language_of(const NvccLine& line, const std::vector<source::SourceFile>& unit) {
  if (!line.language.empty()) return line.language == "cu" ? "cuda" : line.language;
  const std::string& path = unit.front().path;
  if (ending_of(path) == ".cu" || source::needs_cuda(unit)) return "cuda";
  return path.ends_with(".c") ? "c" : "c++";
}

Staging::Staging(NvccLine line, std::string folder)
    : line_(std::move(line)), folder_(std::move(folder)), include_folders_(line_.values_of("-I")) {
  stage_include_folders();
  for (std::string& input : line_.inputs) input = line_.is_source(input) ? stage_source(input) : link_to(input);
  for (std::string& word : line_.libraries) {
    if (word.starts_with("-L")) word = "-L" + link_to(word.substr(2));
  }
  stage_options();
  line_.output = stage_output(line_.output);
  if (!host_options_.empty()) line_.options.push_back(response_file(host_options_, folder_ + "/host-options"));
}

Words Staging::with_plain_runtime_folder(Words arguments) const {
  const std::string runtime = library_folder();
  if (is_plain(runtime)) return arguments;
  constexpr std::string_view for_linker = "-Xlinker=";
  Words kept;
  Words moved;
  for (std::string& word : arguments) {
    if (word == "-L" + runtime) {
      moved.push_back(std::move(word));
    } else if (word.starts_with(for_linker) && word.ends_with(runtime)) {
      moved.insert(moved.end(), {"-Xlinker", word.substr(for_linker.size())});
    } else {
      kept.push_back(std::move(word));
    }
  }
  if (!moved.empty()) kept.push_back(response_file(moved, folder_ + "/link-options"));
  return kept;
}

// All or none move to the response file, so that their order holds.
void Staging::stage_include_folders() {
  if (std::ranges::all_of(include_folders_, is_plain) && std::ranges::all_of(line_.values_of("-isystem"), is_plain))
    return;
  Words& options = line_.options;
  for (auto word = options.begin(); options.end() - word >= 2;) {
    if (*word == "-I" || *word == "-isystem") {
      // Joined, since the compiler would read a word that opens with `@` as a further response file.
      host_options_.push_back(word[0] + word[1]);
      word = options.erase(word, word + 2);
    } else {
      ++word;
    }
  }
}

void Staging::stage_options() {
  Words& options = line_.options;
  for (size_t i = 0; i + 1 < options.size(); ++i) {
    std::string& value = options[i + 1];
    if (options[i] == "-MF") value = stage_output(value);
    if (options[i] == "-odir" || options[i] == "-keep-dir") value = link_to(value);
    if (options[i] == "-MT" && !is_plain(value)) value = stand_in(value, "target");
    if (options[i] != "-include" || is_plain(value)) continue;
    const std::vector<source::SourceFile> unit = source::read_unit(value, include_folders_);
    if (unit.empty()) throw std::runtime_error(fmt::format("cannot read {}: {}", value, std::strerror(errno)));
    value = copy_unit(unit, "first.h");
  }
}

std::string Staging::stage_source(const std::string& path) {
  const std::vector<source::SourceFile> unit = source::read_unit(path, include_folders_);
  if (unit.empty()) return link_to(path);
  const std::string language = language_of(line_, unit);
  const bool keeps_ending =
      !line_.language.empty() || (language == "cuda" ? path.ends_with(".cu") : path.ends_with(ending_of(path)));
  if (!keeps_ending && language == "cuda") {
    notes_.push_back(fmt::format("{} was compiled as CUDA; nvcc alone needs the ending `.cu`, or `-x cu`", path));
  }
  if (keeps_ending && is_plain_wherever(path) && !files_to_copy(unit, false)[0]) return path;

  // nvcc names its outputs after the source.
  const std::string own_stem = without_ending(file_name_of(path));
  std::string stem = own_stem;
  if (!is_plain(stem)) {
    stem = fmt::format("warpgrind-{}-{}", getpid(), original_of_.size());
    const Words folders = line_.values_of("-odir");
    const std::string prefix = folders.empty() ? "./" : folders.back() + '/';
    moves_.push_back({prefix + stem, prefix + own_stem});
    original_of_[stem] = own_stem;
  }
  return copy_unit(unit, stem + (keeps_ending ? plain_ending_of(path) : language == "cuda" ? ".cu" : ".cpp"));
}

std::string Staging::copy_unit(const std::vector<source::SourceFile>& unit, const std::string& name) {
  const std::vector<bool> copied = files_to_copy(unit, true);
  Words paths;
  for (size_t i = 0; i < unit.size(); ++i) {
    paths.push_back(copied[i] ? stand_in(unit[i].path, i == 0 ? name : "header.h") : absolute(unit[i].path));
  }
  for (size_t i = 0; i < unit.size(); ++i) {
    if (!copied[i]) continue;
    std::string text = unit[i].text;
    for (const auto& [include, index] : std::views::reverse(unit[i].headers)) {
      text.replace(include.begin, include.end - include.begin, '"' + paths[index] + '"');
    }
    if (!write_file(paths[i], line_directive(unit[i].path) + text)) throw cannot_write(paths[i]);
    // For an `#include` whose name comes from a macro.
    host_options_.push_back("-idirafter" + std::string(folder_of(absolute(unit[i].path))));
  }
  return paths[0];
}

std::string Staging::stage_output(const std::string& path) {
  if (is_plain(path) || path == "-") return path;
  const std::string ending = path.ends_with(plain_ending_of(path)) ? plain_ending_of(path) : "";
  std::string staged = stand_in(path, "output" + ending);
  moves_.push_back({staged.substr(0, staged.size() - ending.size()), path.substr(0, path.size() - ending.size())});
  return staged;
}

std::string Staging::link_to(const std::string& path) {
  if (is_plain(path)) return path;
  const std::string name(file_name_of(path));
  const bool keeps_name = is_plain(name) && name.find_first_not_of('.') != std::string::npos;
  std::string link =
      stand_in(path, keeps_name ? name : "file" + (contains(name, ".so.") ? ".so" : plain_ending_of(name)));
  if (symlink(absolute(path).c_str(), link.c_str()) != 0) throw cannot_write(link);
  return link;
}

// Each has a folder of its own, so that none is found by mistake beside another.
std::string Staging::stand_in(const std::string& path, const std::string& name) {
  const std::string folder = fmt::format("{}/{}", folder_, original_of_.size());
  if (mkdir(folder.c_str(), 0700) != 0) throw cannot_write(folder);
  return original_of_.emplace(folder + '/' + name, path).first->first;
}

void Staging::deliver() const {
  if (original_of_.empty()) return;
  const auto mend_rule = [&](const std::string& path) {
    const std::optional<std::string> rule = read_file(path);
    if (rule && restored_rule(*rule) != *rule && !write_file(path, restored_rule(*rule))) throw cannot_write(path);
  };
  for (const std::string& path : dependency_files(line_)) mend_rule(path);
  for (const Move& move : moves_) {
    const std::string_view stem = file_name_of(move.from);
    for (const std::string& path : files_in(std::string(folder_of(move.from)))) {
      const std::string_view name = file_name_of(path);
      if (name == stem || name.starts_with(std::string(stem) + '.')) {
        move_file(path, move.to + std::string(name.substr(stem.size())));
      }
    }
  }
}

std::string Staging::restored(std::string text) const {
  for (const auto& [staged, original] : original_of_) text = replaced(std::move(text), staged, original);
  return text;
}

std::string Staging::restored_rule(std::string rule) const {
  for (const auto& [staged, original] : original_of_) {
    // nvcc lists the name of a `#line` too, but escapes only its blanks and cuts it off at a quote.
    const std::string listed = "\n    " + escaped(path_with_escapes(original.substr(0, original.find('"'))), " ");
    const std::string end = contains(original, "\"") ? "\\ " : " ";
    if (staged.starts_with('/')) rule = replaced(std::move(rule), listed + end, "\n    " + staged + ' ');
  }
  for (const auto& [staged, original] : original_of_) {
    rule = replaced(std::move(rule), staged, as_make_spells(original));
  }
  return rule;
}

}  // namespace warpgrind
