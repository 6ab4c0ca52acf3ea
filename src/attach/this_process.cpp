#include "attach/this_process.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <span>

#include "support/files.h"
#include "support/text.h"
#include "wire/settings.h"

namespace warpgrind {
namespace {

std::string own_executable() { return real_path("/proc/self/exe"); }

int relate_to_module(dl_phdr_info* module, size_t /*size*/, void* data) {
  Frame& frame = *static_cast<Frame*>(data);
  const uint64_t offset = frame.host_address - module->dlpi_addr;
  for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
    frame.module = *module->dlpi_name == '\0' ? own_executable() : real_path(module->dlpi_name);
    if (!frame.module.empty()) frame.host_address = offset;
    return 1;
  }
  return 0;
}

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

}  // namespace

std::vector<std::string> own_command_line() {
  const std::string bytes = read_file("/proc/self/cmdline").value_or("");
  std::vector<std::string_view> words = split(bytes, '\0');
  words.pop_back();
  return {words.begin(), words.end()};
}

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

void relate_to_modules(Stack& stack) {
  for (Frame& frame : stack) {
    if (frame.host_address != 0 && frame.module.empty()) dl_iterate_phdr(relate_to_module, &frame);
  }
}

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

void restart_with_bounded_stack() {
  constexpr rlim_t harmless = rlim_t{64} << 30;
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur <= harmless || !is_being_loaded()) return;
  // Each thread reserves this much too.
  limit.rlim_cur = rlim_t{1} << 30;
  if (setrlimit(RLIMIT_STACK, &limit) == 0) restart(own_executable(), own_command_line());
}

}  // namespace warpgrind
