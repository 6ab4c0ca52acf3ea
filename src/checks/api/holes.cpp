#include "checks/api/holes.h"

#include <algorithm>
#include <optional>

#include "checks/api/operand.h"

namespace warpgrind::checks {
namespace {

// Half-open, in elements.
using Span = ByteRange;

// The written part of a matrix.
struct Rectangle {
  uint64_t width = 0;
  uint64_t height = 0;
  Span rows;
  Span columns;
};

Text span_text(std::string_view noun, Span span) {
  if (span.size() == 1) return compose("{} {}", noun, span.begin);
  return compose("{}s {} to {}", noun, span.begin, span.end - 1);
}

Text joined(const std::vector<Text>& parts) {
  Text text;
  for (size_t i = 0; i < parts.size(); ++i) text += (i == 0 ? "" : i + 1 == parts.size() ? " and " : ", ") + parts[i];
  return text;
}

std::vector<Span> complement(const std::vector<Span>& holes, uint64_t count) {
  std::vector<Span> written;
  uint64_t at = 0;
  for (const Span hole : holes) {
    if (hole.begin > at) written.push_back({at, hole.begin});
    at = hole.end;
  }
  if (at < count) written.push_back({at, count});
  return written;
}

std::optional<Rectangle> as_rectangle(const std::vector<Span>& written, uint64_t count, uint64_t width) {
  if (written.empty() || width < 2 || width >= count || count % width != 0) return std::nullopt;
  const Span first = written.front();
  Rectangle shape{width,
                  count / width,
                  {first.begin / width, (written.back().end + width - 1) / width},
                  {first.begin % width, ((first.end - 1) % width) + 1}};
  if (written.size() == 1 && shape.columns.size() == width) return shape;
  for (size_t i = 0; i < written.size(); ++i) {
    if (written[i].begin != first.begin + (i * width) || written[i].size() != shape.columns.size()) return std::nullopt;
  }
  return written.size() > 1 ? std::optional(shape) : std::nullopt;
}

// A kernel that indexes by row and column is given the width, or has it in its grid, or leaves holes that far apart.
std::optional<Rectangle> find_rectangle(const std::vector<Span>& written, uint64_t count, const Launch& launch) {
  const uint64_t across = uint64_t{launch.grid.x} * launch.block.x;
  const uint64_t down = uint64_t{launch.grid.y} * launch.block.y;
  std::vector<uint64_t> widths;
  for (const Kernel::Parameter& parameter : launch.kernel->parameters) widths.push_back(launch.argument(parameter));
  if (written.size() > 1) {
    const uint64_t period = written[1].begin - written[0].begin;
    const bool is_shown = down > 1 || std::ranges::count(widths, period) != 0;
    return is_shown ? as_rectangle(written, count, period) : std::nullopt;
  }
  if (down == 1) return std::nullopt;
  if (!written.empty() && written[0].size() % down == 0) widths.insert(widths.begin(), written[0].size() / down);
  std::optional<Rectangle> found;
  for (const uint64_t width : widths) {
    const std::optional<Rectangle> shape = as_rectangle(written, count, width);
    if (shape && (shape->rows.end == down || shape->rows.end == across)) return shape;
    if (!found) found = shape;
  }
  return found;
}

Text note_for(const Rectangle& shape) {
  std::vector<Text> parts;
  for (const Span rows : {Span{0, shape.rows.begin}, Span{shape.rows.end, shape.height}}) {
    if (rows.size() != 0) parts.push_back(span_text("row", rows));
  }
  for (const Span columns : {Span{0, shape.columns.begin}, Span{shape.columns.end, shape.width}}) {
    if (columns.size() != 0) parts.push_back(span_text("column", columns));
  }
  return compose("of its {} of {}, {} never got a value", counted(shape.height, "row"), counted(shape.width, "column"),
                 joined(parts));
}

Text help_for(const Rectangle& shape, const Launch& launch) {
  const uint64_t x = uint64_t{launch.grid.x} * launch.block.x;
  const uint64_t y = uint64_t{launch.grid.y} * launch.block.y;
  if (shape.rows.begin != 0 || shape.columns.begin != 0) return {};
  for (const bool x_is_column : {true, false}) {
    const uint64_t for_x = x_is_column ? shape.width : shape.height;
    const uint64_t for_y = x_is_column ? shape.height : shape.width;
    if (std::min(x, for_x) != (x_is_column ? shape.columns : shape.rows).end ||
        std::min(y, for_y) != (x_is_column ? shape.rows : shape.columns).end)
      continue;
    const uint64_t grid_x = (for_x + launch.block.x - 1) / launch.block.x;
    const uint64_t grid_y = (for_y + launch.block.y - 1) / launch.block.y;
    const bool is_swapped = launch.grid.x == (for_y + launch.block.x - 1) / launch.block.x &&
                            launch.grid.y == (for_x + launch.block.y - 1) / launch.block.y;
    return compose("the grid has {} by {} threads, and `x` must cover {} {} and `y` {} {}: {}, to `dim3({}, {})`", x, y,
                   for_x, x_is_column ? "columns" : "rows", for_y, x_is_column ? "rows" : "columns",
                   is_swapped ? "swap the grid's `x` and `y`" : "round the grid up", grid_x, grid_y);
  }
  return {};
}

// Tells from the place of a hole at the end of a buffer which threads are missing.
Text help_for_tail(const Holes& holes, const Launch& launch) {
  const ByteRange last = holes.ranges.back();
  if (last.end != holes.wanted.end) return {};
  const auto element_for = [&](uint64_t writers, ByteRange hole) {
    const uint64_t size = hole.begin / writers;
    const bool fits = size != 0 && hole.begin % writers == 0 && hole.end % size == 0;
    return fits && size % holes.value_size == 0 ? size : 0;
  };
  // The host may look at only a part of the hole, such as the last element.
  const bool is_inside_hole = last.begin == holes.wanted.begin;
  const ByteRange tail = is_inside_hole ? ByteRange{holes.written_prefix, holes.buffer.size} : last;
  const uint64_t threads = launch.grid.count() * launch.block.count();
  if (const uint64_t element = element_for(threads, tail)) {
    return compose(
        "{} launched for {} elements: round the grid up, as `(n + threads - 1) / threads`, so that there is one for "
        "each",
        counted(threads, "thread") + (threads == 1 ? " was" : " were"), tail.end / element);
  }
  if (element_for(launch.block.count(), last) == holes.value_size) {
    return "only as many elements were written as one block has threads: index with "
           "`blockIdx.x * blockDim.x + threadIdx.x`";
  }
  return {};
}

}  // namespace

HolesInWords describe(const Holes& holes) {
  constexpr size_t most_listed = 3;
  const auto fits = [&](uint64_t size) {
    return size != 0 && std::ranges::all_of(holes.ranges, [&](ByteRange hole) {
             return hole.begin % size == 0 && hole.end % size == 0;
           });
  };
  const uint64_t typed = holes.buffer.element().size;
  const uint64_t size = fits(typed) ? typed : typed == 0 && fits(holes.value_size) ? holes.value_size : 1;
  const std::string_view noun = size == 1 && typed != 1 ? "byte" : "element";
  std::vector<Span> spans;
  uint64_t missing = 0;
  for (const ByteRange hole : holes.ranges) {
    spans.push_back({hole.begin / size, hole.end / size});
    missing += hole.size() / size;
  }
  const uint64_t count = holes.buffer.size / size;
  const bool is_whole = holes.wanted.size() == holes.buffer.size;
  if (const auto shape = holes.launch != nullptr && is_whole
                             ? find_rectangle(complement(spans, count), count, *holes.launch)
                             : std::nullopt)
    return {compose("{}: {} in all", note_for(*shape), counted(missing, noun)), help_for(*shape, *holes.launch)};
  std::vector<Text> parts;
  for (const Span span : std::span(spans).first(std::min(spans.size(), most_listed)))
    parts.push_back(span_text(noun, span));
  if (spans.size() > most_listed) parts.push_back(compose("others, {} in all,", missing));
  return {compose("{} of its {} never got a value", joined(parts), count),
          holes.launch != nullptr ? help_for_tail(holes, *holes.launch) : ""};
}

}  // namespace warpgrind::checks
