// Plain file access that is quick to compile and safe inside a checked program.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpgrind {

// Owns a file descriptor. Closing keeps `errno`.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// These leave the reason for a failure in `errno`.
std::optional<std::string> read_file(const std::string& path);
bool write_all(int descriptor, std::string_view bytes);
bool write_file(const std::string& path, std::string_view bytes);

// The paths of what a folder holds, in order of name.
std::vector<std::string> files_in(const std::string& folder);
// A line of the kernel's `status` in `process`, such as /proc/self. Empty where there is none.
std::string status_field(const std::string& process, std::string_view name);
// Empty where it is not set.
std::string_view environment_value(const char* name);
std::string current_directory();
// With every link followed; empty where there is no such file.
std::string real_path(const std::string& path);
std::string_view folder_of(std::string_view path);
std::string_view file_name_of(std::string_view path);

}  // namespace warpgrind
