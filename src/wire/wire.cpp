#include "wire/wire.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <deque>
#include <memory>
#include <type_traits>

#include "support/text.h"

namespace warpgrind {
namespace {

constexpr std::string_view settings_format = "2;";

// Lists the fields of `value`, in their order on the wire, for both directions.
template <typename Value, typename Visit>
void visit_fields(Value& v, Visit& visit) {
  using T = std::remove_const_t<Value>;
  const auto each = [&](auto&... fields) { (visit(fields), ...); };
  if constexpr (std::is_same_v<T, Frame>) {
    each(v.function, v.file, v.line, v.column, v.host_address, v.module);
  } else if constexpr (std::is_same_v<T, Related>) {
    each(v.message, v.stack);
  } else if constexpr (std::is_same_v<T, Finding>) {
    each(v.kind, v.severity, v.message, v.label, v.stack, v.related, v.notes, v.help, v.count, v.picture.buffer,
         v.picture.order, v.proviso);
  } else if constexpr (std::is_same_v<T, Proviso>) {
    each(v.restricted_parameters, v.declaration, v.kernel, v.register_limit);
  } else if constexpr (std::is_same_v<T, Gap>) {
    each(v.reason, v.stack, v.count);
  } else if constexpr (std::is_same_v<T, Repeat>) {
    each(v.number, v.count);
  } else if constexpr (std::is_same_v<T, PictureSpan>) {
    each(v.begin, v.end, v.label);
  } else if constexpr (std::is_same_v<T, BufferPicture>) {
    each(v.name, v.size, v.element_size, v.touched, v.unwritten);
  } else if constexpr (std::is_same_v<T, OrderPicture>) {
    each(v.first.who, v.first.what, v.second.who, v.second.what, v.since, v.missing);
  } else if constexpr (std::is_same_v<T, ProcessStart>) {
    each(v.pid, v.parent_pid, v.directory, v.command);
  } else if constexpr (std::is_same_v<T, Settings>) {
    each(v.stream_folder, v.jobs, v.skipped_kinds, v.suppressed_kinds, v.exemptions, v.sticky_errors, v.device,
         v.device_count, v.device_memory, v.show_progress, v.quiet, v.kernel_names, v.excluded_kernel_names,
         v.launch_skip, v.launch_count);
  } else {
    each(v.text);
  }
}

class Writer {
 public:
  template <typename T>
  void operator()(const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      field(value);
    } else if constexpr (std::is_same_v<T, Kind>) {
      field(name_of(value));
    } else if constexpr (std::is_scalar_v<T>) {
      field(std::to_string(static_cast<uint64_t>(value)));
    } else if constexpr (requires { value.has_value(); }) {
      (*this)(value.has_value());
      if (value) (*this)(*value);
    } else if constexpr (requires { value.size(); }) {
      (*this)(value.size());
      for (const auto& element : value) (*this)(element);
    } else {
      visit_fields(value, *this);
    }
  }

  const std::string& text() const { return text_; }

 private:
  void field(std::string_view value) {
    for (const char c : value) {
      switch (c) {
        case '\t': text_ += "\\t"; break;
        case '\n': text_ += "\\n"; break;
        case '\\': text_ += "\\\\"; break;
        default: text_ += c;
      }
    }
    text_ += '\t';
  }

  std::string text_;
};

class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  template <typename T>
  void operator()(T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      value = field();
    } else if constexpr (std::is_same_v<T, Kind>) {
      const std::optional<Kind> kind = kind_named(field());
      failed_ |= !kind;
      value = kind.value_or(Kind::unsupported);
    } else if constexpr (std::is_same_v<T, GapReason>) {
      const uint64_t index = number();
      failed_ |= index >= all_gaps().size();
      value = all_gaps()[failed_ ? 0 : index].reason;
    } else if constexpr (std::is_enum_v<T>) {
      static_assert(std::is_same_v<T, Severity> || std::is_same_v<T, DeviceKind>, "only these have two values");
      value = static_cast<T>(number() != 0);
    } else if constexpr (std::is_scalar_v<T>) {
      value = static_cast<T>(number());
    } else if constexpr (requires { value.has_value(); }) {
      if (number() != 0) (*this)(value.emplace());
    } else if constexpr (requires { value.size(); }) {
      for (uint64_t left = number(); left > 0 && !failed_; --left) {
        typename T::value_type element{};
        (*this)(element);
        value.insert(value.end(), std::move(element));
      }
    } else {
      visit_fields(value, *this);
    }
  }

  // Gives nothing unless the rest of the text is exactly one such value.
  template <typename T>
  std::optional<T> finish() {
    T value;
    (*this)(value);
    if (failed_ || !rest_.empty()) return std::nullopt;
    return value;
  }

  uint64_t number() {
    const std::string digits = field();
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    failed_ |= error != std::errc() || end != digits.data() + digits.size();
    return value;
  }

 private:
  std::string field() {
    const size_t end = rest_.find('\t');
    failed_ |= end == std::string_view::npos;
    if (failed_) return {};
    std::string value;
    for (size_t i = 0; i < end; ++i) {
      char c = rest_[i];
      if (c == '\\' && i + 1 < end) {
        c = rest_[++i];
        if (c == 't') c = '\t';
        if (c == 'n') c = '\n';
      }
      value += c;
    }
    rest_.remove_prefix(end + 1);
    return value;
  }

  std::string_view rest_;
  bool failed_ = false;
};

template <size_t Index = 0>
std::optional<Record> read_alternative(uint64_t index, Reader& reader) {
  if constexpr (Index < std::variant_size_v<Record>) {
    if (index != Index) return read_alternative<Index + 1>(index, reader);
    if (auto value = reader.finish<std::variant_alternative_t<Index, Record>>())
      return std::optional<Record>(std::in_place, std::in_place_index<Index>, std::move(*value));
  }
  return std::nullopt;
}

// `counts` points to the count of each numbered record.
void add(ProcessStream& stream, Record& record, const Tally& tally, std::vector<uint64_t*>& counts) {
  const auto number = [&](uint64_t& count) {
    if (counts.size() < tally.repeats.size()) count += tally.repeats[counts.size()];
    counts.push_back(&count);
  };
  if (auto* start = std::get_if<ProcessStart>(&record)) stream.start = std::move(*start);
  if (auto* remark = std::get_if<Remark>(&record)) stream.remarks.push_back(remark->text);
  if (auto* skipped = std::get_if<SkippedCheck>(&record)) stream.skipped_checks.push_back(skipped->text);
  if (auto* failure = std::get_if<OwnFailure>(&record)) stream.failures.push_back(failure->text);
  if (auto* finding = std::get_if<Finding>(&record)) number(finding->count);
  if (auto* gap = std::get_if<Gap>(&record)) number(gap->count);
  if (auto* repeat = std::get_if<Repeat>(&record); repeat != nullptr && repeat->number < counts.size())
    *counts[repeat->number] += repeat->count;
}

}  // namespace

std::string encode(const Record& record) {
  Writer writer;
  writer(record.index());
  std::visit(writer, record);
  return writer.text() + '\n';
}

std::optional<Record> decode_record(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  Reader reader(line);
  const uint64_t index = reader.number();
  return read_alternative(index, reader);
}

std::string encode_settings(const Settings& settings) {
  Writer writer;
  writer(settings);
  // Ends in no blank, which a script that passes the environment on might trim.
  return std::string(settings_format) + writer.text() + '.';
}

std::optional<Settings> decode_settings(std::string_view text) {
  if (!text.starts_with(settings_format) || !text.ends_with('.')) return std::nullopt;
  text.remove_suffix(1);
  return Reader(text.substr(settings_format.size())).finish<Settings>();
}

ProcessStream read_stream(std::string_view bytes) {
  ProcessStream stream;
  const auto tally = std::make_unique<Tally>();
  if (bytes.size() >= sizeof(Tally)) std::memcpy(tally.get(), bytes.data(), sizeof(Tally));
  if (bytes.size() < sizeof(Tally) || tally->format != Tally::current_format) {
    stream.failures.emplace_back("a process could not record its findings, or was built by another version");
    return stream;
  }
  stream.kernels_run = tally->kernels_run;

  stream.ended = tally->ended != 0;

  bool damaged = false;
  std::deque<Record> records;
  std::vector<uint64_t*> counts;
  for (const std::string_view line : split(bytes.substr(sizeof(Tally)), '\n')) {
    if (line.empty()) continue;
    std::optional<Record> record = decode_record(line);
    if (record) add(stream, records.emplace_back(std::move(*record)), *tally, counts);
    damaged |= !record;
  }
  for (Record& record : records) {
    auto* finding = std::get_if<Finding>(&record);
    if (finding != nullptr && finding->count != 0) stream.findings.push_back(std::move(*finding));
    if (auto* gap = std::get_if<Gap>(&record)) stream.gaps.push_back(std::move(*gap));
  }
  if (tally->write_error != 0) {
    stream.failures.push_back(std::string("findings were lost: ") +
                              std::strerror(static_cast<int>(tally->write_error)));
  } else if (damaged) {
    stream.failures.emplace_back("findings were lost: their record is damaged");
  }
  return stream;
}

}  // namespace warpgrind
