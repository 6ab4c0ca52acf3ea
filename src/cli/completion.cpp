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
    *:report:-* | *:lint:-*) choices="{report}" ;;
  esac
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}}
complete -o default -F _warpgrind warpgrind
)";

constexpr std::string_view fish_script = R"(complete -c warpgrind -n __fish_use_subcommand -f -a "{verbs}"
complete -c warpgrind -n "__fish_seen_subcommand_from explain" -f -a "{kinds}"
complete -c warpgrind -n "__fish_seen_subcommand_from completion" -f -a "bash zsh fish"
complete -c warpgrind -n "__fish_seen_subcommand_from run" {run}
complete -c warpgrind -n "__fish_seen_subcommand_from report lint" {report}
)";

}  // namespace

std::string completion_script(const std::string& shell, const Words& verbs) {
  if (shell != "bash" && shell != "zsh" && shell != "fish") throw std::runtime_error("name a shell: bash, zsh or fish");
  const auto options_of = [&](Verb verb) {
    const std::string names = join_words(option_names(verb));
    return shell == "fish" ? replaced(names, "--", "-l ") : names;
  };
  Words kinds;
  for (const Kind kind : all_kinds()) kinds.emplace_back(name_of(kind));
  return (shell == "zsh" ? "autoload -U +X compinit bashcompinit && compinit && bashcompinit\n" : "") +
         fmt::format(fmt::runtime(shell == "fish" ? fish_script : bash_script), fmt::arg("verbs", join_words(verbs)),
                     fmt::arg("kinds", join_words(kinds)), fmt::arg("run", options_of(Verb::run)),
                     fmt::arg("report", options_of(Verb::report)));
}

}  // namespace warpgrind
