// Programs that `warpgrind run` built before, so that an unchanged source starts at once.
//
// An entry is one file, named after everything that is known before a build: the command line, the directory, the
// compilers and warpgrind itself. It lists the files that the build read, with a hash of each one's contents, and ends
// with the program. Entries appear by `rename` and are copied out, so runs need no lock and eviction harms none.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/build.h"

namespace warpgrind {

class BuildCache {
 public:
  // In nanoseconds. No file that has been written so far bears a later time.
  static int64_t now();

  // A folder that cannot be made, or that others can write to, is not used.
  explicit BuildCache(std::string folder, uint64_t max_bytes = uint64_t{512} << 20);

  // On a hit, writes the program to `request.line.output`.
  std::optional<Build> fetch(const BuildRequest& request) const;
  // Keeps nothing where a dependency has changed since `started`, a reading of `now`.
  void store(const BuildRequest& request, const Build& result, int64_t started) const;

 private:
  std::string entry_path(const BuildRequest& request) const;
  void evict() const;

  std::string folder_;
  uint64_t max_bytes_;
};

// `build`, by way of the cache.
Build build_cached(const BuildRequest& request, const BuildCache& cache);

}  // namespace warpgrind
