// What a device writes down for `--watch`, `--why`, `--trace` and `--nans`. `checks/inquirer.h` puts it into words.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "finding/inquiry.h"
#include "model/number_origins.h"
#include "model/work.h"

namespace warpgrind {

// A `Step` before its places and its value are words.
struct Deed {
  Action action = Action::write;
  const Site* site = nullptr;
  std::shared_ptr<const Work> work;
  uint64_t block = 0;
  uint32_t thread = 0;
  std::shared_ptr<const MemoryObject> object;
  uint64_t offset = 0;
  ElementType type;
  uint64_t bits = 0;
  bool is_unset = false;
};

// Keeps the first and the last of any number of deeds.
struct Deeds {
  std::vector<Deed> first;
  uint64_t left_out = 0;
  std::deque<Deed> last;

  void add(Deed deed, size_t at_each_end);
};

// The writes to one watched element, in all the objects that one declaration or one chain of calls makes.
struct ElementLog {
  static constexpr size_t kept_at_each_end = 20;

  struct Writes {
    Deeds deeds;
    std::vector<Deed> sources;  // Of the last.
    bool has_more_sources = false;
  };

  std::shared_ptr<const MemoryObject> object;  // The latest.
  ElementType type;
  std::set<std::string> parameters;
  // By the size of an element. Until a kernel shows that size, a copy is written down for each that is likely.
  std::map<uint32_t, Writes> writes;
};

struct ThreadLog {
  static constexpr size_t kept_at_each_end = 100;

  Deeds deeds;
  std::map<std::string, std::pair<Dim3, Dim3>> kernels;  // All that ran, with the last grid and block of each.
};

class Inquiry {
 public:
  explicit Inquiry(Questions asked) : questions(std::move(asked)), threads(questions.traces.size()) {}

  // One for each watch. `type` is what the object's elements seem to be, where nothing has told that yet.
  std::vector<ElementLog>& logs_of(const MemoryObject& object, ElementType type = {});

  const Questions questions;
  std::recursive_mutex mutex;  // For the two below.
  std::map<std::pair<std::string, HostStack>, std::vector<ElementLog>> elements;
  std::vector<ThreadLog> threads;  // One for each trace.
  NumberOrigins numbers;
};

// Where that element starts in the object; nothing where it has no such element, or is declared under another name.
std::optional<uint64_t> offset_of(const WatchedElement& element, const MemoryObject& object, uint64_t element_size);
// The name may leave out scopes and template arguments, and `*` stands for any.
bool is_traced(const TracedThread& thread, const Kernel& kernel);

}  // namespace warpgrind
