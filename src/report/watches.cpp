#include "report/watches.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/code_text.h"
#include "support/text.h"

namespace warpgrind {
namespace {

bool is(const Event& event, Action action) { return event.action == name_of(action); }
bool is_source(const Event& event) { return is(event, Action::read) || is(event, Action::shuffle); }

std::string some_of(std::vector<std::string> items) {
  constexpr size_t most = 20;
  if (items.size() > most) {
    const std::string rest = counted(items.size() - most, "other");
    items.resize(most);
    items.push_back(rest);
  }
  return listed(items);
}

void add_events(const Answer& answer, Resolver& resolver, Watch& watch) {
  watch.has_more_sources |= answer.has_more_sources;
  for (const Step& step : answer.steps) {
    Event event = resolver.resolve(step);
    // `a && b` is tested in steps, and the last tells the outcome.
    Event* last = watch.events.empty() ? nullptr : &watch.events.back();
    if (last != nullptr && is(*last, Action::test) && is(event, Action::test) && last->location == event.location &&
        event.left_out_before == 0) {
      last->value = event.value;
    } else {
      watch.events.push_back(std::move(event));
    }
  }
}

void add_watch(const WatchedElement& element, const std::vector<const Answer*>& answers, Resolver& resolver,
               Report& report) {
  std::vector<const Answer*> named;
  std::vector<const Answer*> passed;
  std::vector<std::string> names;
  for (const Answer* answer : answers) {
    const std::string name = resolver.name_of(answer->object);
    if (!name.empty() && unqualified(name) == unqualified(element.name)) named.push_back(answer);
    if (std::ranges::count(answer->parameters, element.name) != 0) passed.push_back(answer);
    if (!name.empty() || !answer->parameters.empty())
      add_once(names, '`' + (name.empty() ? answer->parameters[0] : name) + '`');
  }
  if (named.empty()) named = passed;
  const std::string option = fmt::format("`--watch {}`", element.text);
  if (named.empty()) {
    return report.failures.push_back(fmt::format("{}: no buffer is called `{}`; the program has {}", option,
                                                 element.name, names.empty() ? "none" : some_of(names)));
  }
  if (std::ranges::none_of(named, [](const Answer* answer) { return answer->misfit.empty(); }))
    return report.failures.push_back(fmt::format("{}: `{}` {}", option, element.name, named.back()->misfit));
  Watch& watch = report.watches.emplace_back(Watch{element.text});
  for (const Answer* answer : named) add_events(*answer, resolver, watch);
}

void add_trace(const TracedThread& thread, const std::vector<const Answer*>& answers, Resolver& resolver,
               Report& report) {
  Watch watch{thread.text, true};
  std::vector<std::string> kernels;
  for (const Answer* answer : answers) {
    add_events(*answer, resolver, watch);
    if (answer->steps.empty()) add_once(kernels, fmt::format("`{}` {}", answer->object.declared, answer->misfit));
  }
  if (!watch.events.empty()) return report.watches.push_back(std::move(watch));
  report.failures.push_back(fmt::format("`--trace {}`: no such thread ran; {}", thread.text,
                                        kernels.empty() ? "no kernel did" : some_of(kernels)));
}

std::string place_of(const Event& event) {
  return event.location ? fmt::format("{}:{}", event.location->file, event.location->line) : "";
}

std::string deed_of(const Event& event) {
  if (is(event, Action::test)) return "the condition is " + event.value;
  if (is(event, Action::set)) return fmt::format("`{}` = {}", event.name, event.value);
  if (is(event, Action::shuffle)) return "takes a value from another lane of its warp";
  if (is(event, Action::read)) return fmt::format("reads {} from `{}`", event.value, event.name);
  if (is(event, Action::update)) return fmt::format("atomically makes `{}` {}", event.name, event.value);
  return fmt::format("writes {} to `{}`", event.value, event.name);
}

std::string actor_of(const Event& event) {
  if (event.kernel.empty()) return '`' + event.call + '`';
  return fmt::format("launch {}, `{}`: thread ({}) of block ({})", event.launch, event.kernel,
                     fmt::join(event.thread, ","), fmt::join(event.block, ","));
}

}  // namespace

std::string_view name_of(Action action) {
  constexpr std::array names = {"write", "update", "copy", "read", "shuffle", "launch", "line", "branch", "set"};
  return names.at(static_cast<size_t>(action));
}

void add_watches(const Questions& questions, const std::vector<Answer>& answers, Resolver& resolver, Report& report) {
  const size_t watches = questions.watches.size();
  for (size_t question = 0; question < watches + questions.traces.size(); ++question) {
    std::vector<const Answer*> own;
    for (const Answer& answer : answers) {
      if (answer.question == question) own.push_back(&answer);
    }
    question < watches ? add_watch(questions.watches[question], own, resolver, report)
                       : add_trace(questions.traces[question - watches], own, resolver, report);
  }
}

std::string title_of(const Watch& watch) {
  const std::string run = watch.run.empty() ? "" : ", in the run " + watch.run;
  if (watch.is_trace) return fmt::format("what `{}` did{}", watch.name, run);
  uint64_t writes = 0;
  for (const Event& event : watch.events) writes += event.left_out_before + (is_source(event) ? 0 : 1);
  return writes == 0
             ? fmt::format("no kernel or copy wrote `{}`{}", watch.name, run)
             : fmt::format("`{}` was written {}{}", watch.name, writes == 1 ? "once" : counted(writes, "time"), run);
}

std::vector<WatchRow> rows_of(const Watch& watch) {
  std::vector<WatchRow> rows;
  std::vector<WatchRow> sources;
  for (const Event& event : watch.events) {
    if (event.left_out_before != 0)
      rows.push_back({"...", counted(event.left_out_before, watch.is_trace ? "step" : "write") + " left out"});
    if (!watch.is_trace && is_source(event)) {
      sources.push_back({place_of(event), "  " + deed_of(event)});
    } else if (!watch.is_trace) {
      rows.push_back({place_of(event), actor_of(event) + ' ' + deed_of(event)});
      if (sources.empty()) continue;
      rows.push_back({"", watch.has_more_sources
                              ? "that value comes from these, and from earlier loads that are left out:"
                              : "that value comes from these:"});
      rows.insert(rows.end(), sources.begin(), sources.end());
      sources.clear();
    } else if (is(event, Action::launch)) {
      rows.push_back({place_of(event), actor_of(event) + " starts"});
    } else if (is(event, Action::line)) {
      rows.push_back({place_of(event), event.location ? std::string(trimmed(event.location->text)) : "", true});
    } else {
      rows.push_back({"", "  " + deed_of(event)});
    }
  }
  return rows;
}

}  // namespace warpgrind
