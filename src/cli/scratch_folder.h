#pragma once

#include <string>

namespace warpgrind {

// A temporary folder that only the user can enter, removed with all it holds. Throws where it cannot be made.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  std::string make_subfolder(const std::string& name) const;

 private:
  std::string path_;
};

}  // namespace warpgrind
