// Characters that word processors and web pages put in the place of those of C++.
#pragma once

#include <array>
#include <string_view>

namespace warpgrind::source {

struct Lookalike {
  std::string_view character;
  std::string_view name;
  std::string_view meant;  // Empty where it should simply go.
};
inline constexpr auto lookalikes = std::to_array<Lookalike>({
    {"\u00A0", "a no-break space (U+00A0)", " "},
    {"\u2002", "an en space (U+2002)", " "},
    {"\u2003", "an em space (U+2003)", " "},
    {"\u2007", "a figure space (U+2007)", " "},
    {"\u2009", "a thin space (U+2009)", " "},
    {"\u202F", "a narrow no-break space (U+202F)", " "},
    {"\u3000", "an ideographic space (U+3000)", " "},
    {"\x1A", "DOS's end-of-file mark (Ctrl-Z)", ""},
    {"\u00AD", "a soft hyphen (U+00AD)", ""},
    {"\u200B", "a zero-width space (U+200B)", ""},
    {"\u200C", "a zero-width non-joiner (U+200C)", ""},
    {"\u200D", "a zero-width joiner (U+200D)", ""},
    {"\u200E", "a left-to-right mark (U+200E)", ""},
    {"\u2060", "a word joiner (U+2060)", ""},
    {"\uFEFF", "a zero-width no-break space (U+FEFF)", ""},
    {"\u2018", "a curly quote (U+2018)", "'"},
    {"\u2019", "a curly quote (U+2019)", "'"},
    {"\u201C", "a curly quote (U+201C)", "\""},
    {"\u201D", "a curly quote (U+201D)", "\""},
    {"\u201E", "a low quote (U+201E)", "\""},
    {"\u2033", "a double prime (U+2033)", "\""},
    {"\u2010", "a typographic hyphen (U+2010)", "-"},
    {"\u2011", "a no-break hyphen (U+2011)", "-"},
    {"\u2013", "an en dash (U+2013)", "-"},
    {"\u2014", "an em dash (U+2014)", "-"},
    {"\u2212", "a minus sign (U+2212)", "-"},
    {"\u00D7", "a multiplication sign (U+00D7)", "*"},
    {"\u2217", "an asterisk operator (U+2217)", "*"},
    {"\u00AB", "an angle quote (U+00AB)", "<<"},
    {"\u00BB", "an angle quote (U+00BB)", ">>"},
    {"\u2264", "a less-or-equal sign (U+2264)", "<="},
    {"\u2265", "a greater-or-equal sign (U+2265)", ">="},
    {"\u2260", "a not-equal sign (U+2260)", "!="},
    {"\u2026", "an ellipsis (U+2026)", "..."},
    {"\uFB01", "a ligature (U+FB01)", "fi"},
    {"\uFB02", "a ligature (U+FB02)", "fl"},
    {"\u037E", "a Greek question mark (U+037E)", ";"},
    {"\uFF08", "a full-width parenthesis (U+FF08)", "("},
    {"\uFF09", "a full-width parenthesis (U+FF09)", ")"},
    {"\uFF0C", "a full-width comma (U+FF0C)", ","},
    {"\uFF1B", "a full-width semicolon (U+FF1B)", ";"},
});

}  // namespace warpgrind::source
