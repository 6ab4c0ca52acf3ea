#include "report/html/pictures.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/html/markup.h"
#include "support/text.h"

namespace warpgrind::html {
namespace {

// The buffer's axis is cut wherever a span begins or ends, and each piece is a column of a grid.
class BufferDrawing {
 public:
  explicit BufferDrawing(const BufferPicture& picture)
      : picture_(picture),
        size_(static_cast<int64_t>(std::min<uint64_t>(picture.size, INT64_MAX))),
        element_(static_cast<int64_t>(std::clamp<uint64_t>(picture.element_size, 1, INT32_MAX))) {
    std::set<int64_t> cuts = {0, size_};
    for (const PictureSpan& span : picture.touched) cuts.insert({span.begin, span.end});
    for (const PictureSpan& span : picture.unwritten) cuts.insert({span.begin, span.end});
    cuts_.assign(cuts.begin(), cuts.end());
  }

  std::string render() {
    std::string rows = row([&](int64_t at) {
      if (!is_inside(at)) return "outside";
      return std::ranges::any_of(picture_.unwritten, [&](const PictureSpan& s) { return holds(s, at); }) ? "unwritten"
                                                                                                         : "valid";
    });
    rows += caption("valid", '`' + picture_.name.str() + "` has " + counted(picture_.size, "byte"), 0, size_);
    for (const PictureSpan& span : picture_.unwritten) {
      rows += caption("unwritten", span.label.empty() ? "never written" : span.label, span.begin, span.end);
    }
    for (const PictureSpan& span : picture_.touched) {
      rows += row([&](int64_t at) { return !holds(span, at) ? "" : is_inside(at) ? "touched" : "overrun"; });
      rows += caption(span.begin < 0 || span.end > size_ ? "overrun" : "touched", span.label, span.begin, span.end);
    }
    const std::string columns = column_widths();
    return fmt::format(R"(<figure class="buffer" style="--columns:{}">{}{}</figure>)", columns, rows,
                       is_to_scale_ ? "" : "<figcaption>not to scale</figcaption>");
  }

 private:
  static bool holds(const PictureSpan& span, int64_t at) { return span.begin <= at && at < span.end; }
  bool is_inside(int64_t at) const { return at >= 0 && at < size_; }

  // One stray byte must stay visible, and a gap of gigabytes must not crowd out the buffer.
  std::string column_widths() {
    std::string widths;
    for (size_t i = 0; i + 1 < cuts_.size(); ++i) {
      const double share = (static_cast<double>(cuts_[i + 1]) - cuts_[i]) / std::max<int64_t>(size_, 1);
      const double shown = std::clamp(share, 0.04, 4.0);
      is_to_scale_ &= shown == share;
      widths += fmt::format(" {:.0f}fr", shown * 1000);
    }
    return widths;
  }

  std::string row(const auto& class_at) const {
    std::string cells;
    for (size_t i = 0; i + 1 < cuts_.size(); ++i) cells += fmt::format(R"(<i class="{}"></i>)", class_at(cuts_[i]));
    return R"(<div class="bar">)" + cells + "</div>";
  }

  std::string caption(std::string_view look, std::string_view label, int64_t begin, int64_t end) const {
    const int64_t unit = begin % element_ == 0 && end % element_ == 0 ? element_ : 1;
    const std::string_view noun = unit > 1 ? "element" : "byte";
    const std::string range = end <= begin ? ""
                              : end / unit - 1 == begin / unit
                                  ? fmt::format("{} {}", noun, begin / unit)
                                  : fmt::format("{}s {} to {}", noun, begin / unit, end / unit - 1);
    return fmt::format(R"(<p><i class="{}"></i>{} <small>{}</small></p>)", look, prose(label), range);
  }

  const BufferPicture& picture_;
  int64_t size_;
  int64_t element_;
  std::vector<int64_t> cuts_;
  bool is_to_scale_ = true;
};

std::string step(std::string_view position, const PictureSide& side, const Spot* spot) {
  const std::string line = spot != nullptr && spot->location ? fmt::format("line {}", spot->location->line) : "";
  return fmt::format(
      R"(<b class="who {0}">{1}</b><i class="lane {0}"></i><p class="step {0}">{2} <small>{3}</small></p>)", position,
      prose(side.who), prose(side.what.str()), line);
}

// Time runs down between two threads, as their code does, and to the right between two streams.
std::string order_drawing(const OrderPicture& order, const Entry& entry) {
  const Spot* first = entry.related_spots.empty() ? nullptr : &entry.related_spots.front();
  std::string parts = step("first", order.first, first) + step("second", order.second, &entry.spot);
  if (!order.since.empty()) parts += fmt::format(R"(<p class="since">last ordered by {}</p>)", prose(order.since));
  parts += fmt::format(R"(<p class="missing">{}</p>)",
                       order.missing.empty() ? "nothing orders them" : "missing: " + prose(order.missing));
  return fmt::format(R"(<figure class="order {}">{}</figure>)",
                     entry.finding.kind == Kind::stream_race ? "streams" : "threads", parts);
}

}  // namespace

std::string pictures_of(const Entry& entry) {
  const Picture& picture = entry.finding.picture;
  return (picture.order ? order_drawing(*picture.order, entry) : "") +
         (picture.buffer ? BufferDrawing(*picture.buffer).render() : "");
}

}  // namespace warpgrind::html
