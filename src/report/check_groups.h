// Kinds by subject, as `--checks` and the summary name them.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "finding/kind.h"

namespace warpgrind {

struct CheckGroup {
  std::string_view name;
  std::string_view subject;  // Completes "checked ...".
  std::vector<Kind> kinds;
};

std::span<const CheckGroup> check_groups();

// False for the kinds that say a program was not run to its end, which can be neither skipped nor suppressed.
bool is_optional(Kind kind);

// The kinds that a list such as `memory,data-race` or `no-leak` leaves out. Throws `std::invalid_argument`.
std::set<Kind> kinds_skipped_by(std::string_view list);

}  // namespace warpgrind
