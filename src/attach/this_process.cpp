#include "attach/this_process.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "support/files.h"
#include "support/own_process.h"
#include "wire/build_flags.h"
#include "wire/exit_status.h"
#include "wire/wire.h"

namespace warpgrind::attach {
namespace {

// While the dynamic loader runs the constructors of the initial libraries, its entry point is the outermost frame.
bool is_being_loaded() {
  std::array<void*, 64> frames;
  for (int i = backtrace(frames.data(), frames.size()) - 1; i >= 0; --i) {
    Dl_info outermost;
    if (dladdr(frames[i], &outermost) == 0) continue;
    return reinterpret_cast<uintptr_t>(outermost.dli_fbase) == getauxval(AT_BASE);
  }
  return false;
}

bool is_traced() { return status_field("/proc/self", "TracerPid") != "0"; }

void restart(const std::string& file, std::vector<std::string> words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execv(file.c_str(), arguments.data());
}

// Where a tool in between has cleared the environment, as tox does, the settings come from a memory file that the
// ancestor keeps open.
std::optional<std::string> inherited_settings() {
  if (const char* text = std::getenv(settings_variable)) return text;
  const std::string memory_file = std::string("/memfd:") + settings_variable;
  for (std::string process = "/proc/self"; process != "/proc/"; process = "/proc/" + status_field(process, "PPid")) {
    if (status_field(process, "Name") != "warpgrind") continue;
    for (const std::string& descriptor : files_in(process + "/fd")) {
      std::string target(memory_file.size(), ' ');
      if (readlink(descriptor.c_str(), target.data(), target.size()) > 0 && target == memory_file) {
        return read_file(descriptor);
      }
    }
  }
  return std::nullopt;
}

// Replaces the process by `warpgrind run` on the same command line, so that findings are reported however the program
// ends. Returns where that would do harm (the program has begun, or a debugger is attached) or the tool is not found.
void restart_under_warpgrind() {
  Dl_info library;
  if (!is_being_loaded() || is_traced() || dladdr(reinterpret_cast<void*>(&is_traced), &library) == 0) return;
  const std::string library_path = real_path(library.dli_fname);
  std::vector<std::string> words = {std::string(folder_of(library_path)) + "/../../bin/warpgrind", "run", "--quiet",
                                    "--executable", own_executable()};
  words.emplace_back("--");
  for (std::string& word : own_command_line()) words.push_back(std::move(word));
  restart(words[0], words);
}

// Under `ulimit -s unlimited`, which clusters often set, Linux maps libraries where device addresses lie. This starts
// the process anew with a limit. Returns where there is no need, or the program has begun.
void restart_with_bounded_stack() {
  constexpr rlim_t harmless = rlim_t{64} << 30;
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur <= harmless || !is_being_loaded()) return;
  // Each thread reserves this much too.
  limit.rlim_cur = rlim_t{1} << 30;
  if (setrlimit(RLIMIT_STACK, &limit) == 0) restart(own_executable(), own_command_line());
}

// AddressSanitizer has read ASAN_OPTIONS by now, and a script or a test may have set it to switch checks off.
void restart_with_our_sanitizer_options() {
  if (has_our_sanitizer_options() || !is_being_loaded()) return;
  const std::string options = std::string(environment_value("ASAN_OPTIONS")) + ':' + std::string(host::asan_options);
  if (setenv("ASAN_OPTIONS", options.c_str(), 1) == 0) restart(own_executable(), own_command_line());
}

}  // namespace

bool has_our_sanitizer_options() {
  const std::string_view options = environment_value("ASAN_OPTIONS");
  return options.empty() || options.ends_with(host::asan_options);
}

Settings settings_of_this_process() {
  restart_with_bounded_stack();
  restart_with_our_sanitizer_options();
  const std::optional<std::string> text = inherited_settings();
  if (!text) {
    restart_under_warpgrind();
    return {};
  }
  if (std::optional<Settings> settings = decode_settings(*text)) return *settings;
  write_all(STDERR_FILENO, "warpgrind: this program was built by another version of warpgrind: build it again\n");
  _exit(exit_not_checked);
}

}  // namespace warpgrind::attach
