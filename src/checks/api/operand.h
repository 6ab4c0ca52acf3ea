// One pointer argument of a copy, a memset or a library call, and where it leads.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "checks/wording.h"
#include "finding/finding.h"
#include "host/object.h"
#include "model/storage.h"
#include "model/work.h"

namespace warpgrind::checks {

struct Operand : LocatedBox {
  std::string_view role;  // `source`, `destination`, `matrix A`
  bool is_write = false;

  static Operand locate(std::string_view role, const Box& box, bool is_write);

  // For an operand within its allocation.
  MemoryUse use() const;
};

// A finding that stands at `call`.
Finding finding_at(Kind kind, const ApiCall& call);
// "host variable `result`"
Text phrase_for(const host::Object& object, Finding& finding);
// `byte 4`, `bytes 4 to 7`
Text byte_span(int64_t begin, int64_t end);
inline std::string_view reads_or_writes(bool is_write) { return is_write ? "writes" : "reads"; }

}  // namespace warpgrind::checks
