#include "cli/completion.h"

#include <fmt/core.h>

#include "cli/options.h"
#include "support/text.h"

namespace warpgrind {
namespace {

// Offering nothing lets the shell complete file names.
constexpr std::string_view bash_script = R"(_warpgrind() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} choices=
  case $COMP_CWORD:${{COMP_WORDS[1]}}:$word in
    1:*) choices="{verbs} --help --version" ;;
    *:explain:*) choices="{kinds}" ;;
    *:completion:*) choices="bash zsh fish" ;;
    *:run:-*) choices="{run}" ;;
    *:profile:-*) choices="--compare {run}" ;;
    *:report:-* | *:lint:-*) choices="{report}" ;;
  esac
  case ${{COMP_WORDS[COMP_CWORD-1]}} in
{values}  esac
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}}
complete -o default -F _warpgrind warpgrind
)";

constexpr std::string_view fish_script = R"(complete -c warpgrind -n __fish_use_subcommand -f -a "{verbs}"
complete -c warpgrind -n "__fish_seen_subcommand_from explain" -f -a "{kinds}"
complete -c warpgrind -n "__fish_seen_subcommand_from completion" -f -a "bash zsh fish"
)";

std::string choices_of(const OptionText& option) {
  return contains(option.value, "|") ? replaced(option.value, "|", " ") : "";
}

std::string names_of(Verb verb) {
  Words names;
  for (const OptionText& option : options_of(verb)) names.push_back(option.name);
  return join_words(names);
}

std::string bash_values() {
  std::string cases;
  for (const OptionText& option : options_of(Verb::run)) {
    if (!choices_of(option).empty())
      cases += fmt::format("    {}) choices=\"{}\" ;;\n", option.name, choices_of(option));
  }
  return cases;
}

std::string fish_options(Verb verb, std::string_view commands) {
  std::string lines;
  for (const OptionText& option : options_of(verb)) {
    const std::string value = option.value.empty()         ? ""
                              : choices_of(option).empty() ? " -r"
                                                           : fmt::format(" -x -a '{}'", choices_of(option));
    lines += fmt::format("complete -c warpgrind -n '__fish_seen_subcommand_from {}' -l {}{} -d '{}'\n", commands,
                         option.name.substr(2), value, replaced(option.help, "'", "\\'"));
  }
  return lines;
}

}  // namespace

std::string completion_script(const std::string& shell, const Words& verbs) {
  if (shell != "bash" && shell != "zsh" && shell != "fish") throw std::runtime_error("name a shell: bash, zsh or fish");
  Words kinds;
  for (const Kind kind : all_kinds()) kinds.emplace_back(name_of(kind));
  if (shell == "fish") {
    return fmt::format(fmt::runtime(fish_script), fmt::arg("verbs", join_words(verbs)),
                       fmt::arg("kinds", join_words(kinds))) +
           fish_options(Verb::run, "run") + fish_options(Verb::profile, "profile") +
           fish_options(Verb::report, "report lint");
  }
  return (shell == "zsh" ? "autoload -U +X compinit bashcompinit && compinit && bashcompinit\n" : "") +
         fmt::format(fmt::runtime(bash_script), fmt::arg("verbs", join_words(verbs)),
                     fmt::arg("kinds", join_words(kinds)), fmt::arg("run", names_of(Verb::run)),
                     fmt::arg("report", names_of(Verb::report)), fmt::arg("values", bash_values()));
}

}  // namespace warpgrind
