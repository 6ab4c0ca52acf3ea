// The answers to `--watch` and `--trace`, from the logs of the processes to rows of text.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"
#include "report/resolver.h"

namespace warpgrind {

std::string_view name_of(Action action);

// Adds a watch for each question, or else a failure that lists what the user could have asked about.
void add_watches(const Questions& questions, const std::vector<Answer>& answers, Resolver& resolver, Report& report);

struct WatchRow {
  std::string place;
  std::string text;
  bool is_code = false;
};

std::string title_of(const Watch& watch);
std::vector<WatchRow> rows_of(const Watch& watch);

}  // namespace warpgrind
