#include "report/report.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "finding/compose.h"
#include "report/buffer_name.h"
#include "report/check_groups.h"
#include "report/json.h"
#include "report/junit.h"
#include "report/lessons.h"
#include "report/resolver.h"
#include "report/summary.h"
#include "report/suppressions.h"
#include "report/terminal.h"
#include "report/underline.h"
#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Source {
 public:
  explicit Source(std::string_view text) { write_file(path_, text); }
  ~Source() { unlink(path_.c_str()); }
  Frame at(uint32_t line, std::string function = "main") const { return {std::move(function), path_, line}; }
  std::string scrubbed(std::string text) const { return replaced(std::move(text), display_path(path_), "a.cu"); }

 private:
  std::string path_ = testing::TempDir() + "source" + std::to_string(getpid()) + ".cu";
};

// The allocation is on the first line of `text`, called from the second.
std::string name_in(std::string_view text, const std::string& helper = "", Rank rank = {}) {
  const Source source(text);
  SourceFiles files;
  const Stack stack = helper.empty() ? Stack{source.at(1)} : Stack{source.at(1, helper), source.at(2)};
  return buffer_name(stack, files, {{{stack.back().file, stack.back().line}, rank}});
}

TEST(BufferName, ComesFromTheAllocatingCall) {
  EXPECT_EQ(name_in("cudaMalloc(&d_cost, n);"), "d_cost");
  EXPECT_EQ(name_in("CHECK(cudaMalloc((void **)&s.rows[r + 1], n));  // cudaMalloc(&other)"), "s.rows[r + 1]");
  EXPECT_EQ(name_in("err = cudaMallocManaged(reinterpret_cast<void **>(&(p->x)), n);"), "p->x");
  EXPECT_EQ(name_in("cudaMallocPitch<float>(\n  &image, &pitch,\n  w, h);"), "image");
  EXPECT_EQ(name_in("int *scratch = (int *)malloc(4);"), "scratch");
  EXPECT_EQ(name_in("thrust::device_vector<float> keys(n);"), "keys");
  EXPECT_EQ(name_in("keys.resize(n);"), "keys");
  EXPECT_EQ(name_in("ALLOCATE(&d_x, n);"), "d_x");
}

TEST(BufferName, IsNotGuessedWhereTheLineIsAmbiguous) {
  EXPECT_EQ(name_in("cudaMalloc(&a, n); cudaMalloc(&b, n);"), "");
  EXPECT_EQ(name_in("cudaMalloc(table + 2, n);"), "");
  EXPECT_EQ(name_in("thrust::sort(v.begin(), v.end());"), "");
  EXPECT_EQ(name_in("thrust::device_vector<float> a(n), b(n);"), "");
  EXPECT_EQ(name_in("float total = thrust::reduce(v.begin(), v.end());"), "");
}

TEST(BufferName, GoesByRankWhereEveryCallOfTheLineHasRun) {
  EXPECT_EQ(name_in("cudaMalloc(&a, n); cudaMalloc(&b, n);", "", {1, 2}), "b");
  EXPECT_EQ(name_in("if (c) cudaMalloc(&a, n); cudaMalloc(&b, n);", "", {0, 1}), "");
  EXPECT_EQ(name_in("h = malloc(n); cudaMalloc(&d, n);", "", {0, 1}), "d");
  EXPECT_EQ(name_in("h = malloc(n); cudaMalloc(&d, n);"), "");
  EXPECT_EQ(name_in("thrust::device_vector<float> a(n, 1), b(f(1, 2)), c = h;", "", {2, 3}), "c");
  EXPECT_EQ(name_in("Vector a(n); Vector b(n);", "", {1, 2}), "b");
  EXPECT_EQ(name_in("Vector a(n); Vector b(n);"), "");
  EXPECT_EQ(name_in("Vector a(n); sort(a);", "", {0, 1}), "a");
  EXPECT_EQ(name_in("Vector a(n); sort(a);", "", {1, 2}), "");
  EXPECT_EQ(name_in("void make(int **out) { cudaMalloc(out, 4); }\nmake(&x), make(&y);", "make", {1, 2}), "y");
}

TEST(BufferName, FollowsThePointerOutOfAHelper) {
  EXPECT_EQ(name_in("T *make(int n) { T *p; cudaMalloc(&p, n); return (T *)p; }\nfloat *d_x = make<float>(9);", "make"),
            "d_x");
  EXPECT_EQ(name_in("void make(int n, void **out) { cudaMalloc(out, n); }\nOK(make(f(1, 2), (void **)&d_y));", "make"),
            "d_y");
  EXPECT_EQ(name_in("void make(float *&p) { cudaMalloc(&p, 4); }\nmake(d_z);", "ns::make"), "d_z");
  EXPECT_EQ(name_in("Buf(int n) : n(n) { cudaMalloc(&data, n); }\nBuf<int> weights(3);", "Buf::Buf"), "weights");
  EXPECT_EQ(name_in("int work() { int *tmp; cudaMalloc(&tmp, 4); return 0; }\nint status = work();", "work"), "tmp");
}

TEST(FunctionNames, LoseTypesAndArguments) {
  EXPECT_EQ(plain_function_name("void ns::Type<int, a<b> >::run<4>(float*) const"), "ns::Type::run");
  EXPECT_EQ(plain_function_name("(anonymous namespace)::f(int)"), "f");
  EXPECT_EQ(plain_function_name("Less::operator()(int) const"), "Less::operator()");
  EXPECT_EQ(plain_function_name("bool operator< <int>(A, A)").substr(0, 9), "operator<");
  EXPECT_EQ(plain_function_name("main::{lambda(int)#1}::operator()(int) const"), "main::lambda");
}

std::string underlined(std::string_view line, Subject::Action action, uint32_t column = 0) {
  const Stretch stretch = statement_stretch(line, column, {.name = "a", .action = action});
  return std::string(line.substr(stretch.start, stretch.end - stretch.start));
}

TEST(Underline, PicksTheAccessOnlyWhereItIsCertain) {
  EXPECT_EQ(underlined("  a[i] = a[j[i]] + 1;  // a[0]", Subject::Action::reads), "a[j[i]]");
  EXPECT_EQ(underlined("  a[i] = a[j] + 1;", Subject::Action::writes), "a[i]");
  EXPECT_EQ(underlined("  x = a[i] + a[j];  // sum", Subject::Action::reads), "x = a[i] + a[j]");
  EXPECT_EQ(underlined("  if (go) ba[i] = 1;", Subject::Action::writes, 11), "ba[i] = 1");
}

TEST(Underline, FollowsABufferIntoItsParameter) {
  const Source source("__global__ void k(int *a, int *b) {\n  x = a[i] + b[i];\n}\nk<<<f(1, 2), 1>>>(d_b, d_a);");
  const Finding finding{.kind = Kind::out_of_bounds,
                        .stack = {source.at(2, "k")},
                        .subject = {.name = "d_a", .action = Subject::Action::reads},
                        .related = {{"", {source.at(4)}, Role::launch}}};
  EXPECT_EQ(Resolver().resolve(finding, "").spot.location.value().column, 14);
}

TEST(Resolver, PointsAtTheLaunchOfALibrarysKernel) {
  const Source source("v(10);\nthrust::fill(v);");
  const Finding finding{
      .kind = Kind::out_of_bounds,
      .stack = {{"cub::kernel", "/usr/include/cub.h", 9}},
      .related = {{"allocated here", {source.at(1)}}, {"launched here", {source.at(2)}, Role::launch}}};
  const Entry entry = Resolver().resolve(finding, "");
  EXPECT_EQ(entry.spot.location.value().line, 2);
  EXPECT_THAT(render_entry(entry), HasSubstr("| ^^^^^^^^^^^^^^^ launched here\n"));
}

Report report_on(const Source& source) {
  const Text name("the buffer", {{0, 10, 0, "`", "`"}}, 1);
  Finding finding{.kind = Kind::out_of_bounds,
                  .message = compose("read past the end of {}", name),
                  .label = "thread 5 reads `x[5]`",
                  .stack = {{"cub::load", "/usr/include/cub.h", 9}, source.at(1, "get"), source.at(2, "k")},
                  .subject = {.name = "x", .action = Subject::Action::reads},
                  .related = {{name + " is allocated here", {source.at(4)}}, {"from nowhere"}},
                  .help = "guard it",
                  .count = 3};
  return {.program_exit = 0, .kernels_run = 2, .processes = 1, .entries = {Resolver().resolve(finding, "")}};
}

constexpr std::string_view program = "\tf(\"漢\x1b\", x[i]);\r\nget();\n\ncudaMalloc(&d_x, 4);\n";

TEST(Terminal, LaysOutAFinding) {
  const Source source(program);
  EXPECT_EQ(source.scrubbed(render_terminal(report_on(source), {})),
            R"(error[out-of-bounds]: read past the end of `d_x`
  --> a.cu:1:10
   |
 1 |     f("漢<U+001B>", x[i]);
   |                     ^^^^ thread 5 reads `x[5]`
...
 4 | cudaMalloc(&d_x, 4);
   | ------------------- `d_x` is allocated here
   |
   = note: from nowhere
   = note: this happens inside `cub::load`
   = note: called from a.cu:2 in `k`
   = note: this happened 3 times
   = help: guard it

warpgrind: found 1 error; ran 2 kernels on the CPU; `warpgrind explain out-of-bounds` tells more
)");
  EXPECT_THAT(render_terminal(report_on(source), {.colour = true}), HasSubstr("\x1b[1;31merror[out-of-bounds]"));
}

TEST(Terminal, CutsALongLineAroundTheMistake) {
  const Source source(std::string(5000, ' ') + "x[i];" + std::string(5000, 'z'));
  const std::vector<std::string> lines = [&] {
    const std::string text = render_terminal(report_on(source), {});
    const auto views = split(text, '\n');
    return std::vector<std::string>(views.begin(), views.end());
  }();
  EXPECT_LT(lines[3].size(), 200);
  EXPECT_EQ(lines[3].find("x[i]"), lines[4].find("^^^^"));
}

TEST(Terminal, JoinsManyLabelsThatSayTheSame) {
  const Source source("int a, b, c, d;");
  Finding finding{.kind = Kind::compile_error};
  for (const char name : {'a', 'b', 'c', 'd'}) {
    finding.related.push_back({std::string("`") + name + "` is declared here", {source.at(1)}});
    finding.related.back().stack[0].column = 5 + 3 * (name - 'a');
  }
  EXPECT_THAT(render_entry(Resolver().resolve(finding, "")),
              HasSubstr("|     -  -  -  - `a` is declared here, and so are the others\n"));
}

TEST(Characters, NeverSteerATerminal) {
  EXPECT_EQ(printable("a\x1b]0;\xC2\x9B\xE2\x80\xAE\xC0\xAF\xED\xA0\x80é\xE2"), "a<U+001B>]0;<U+009B><U+202E>�����é�");
}

TEST(Folding, IgnoresNumbersAndLaunchesButNotCommands) {
  const auto entry = [](std::string_view name, int index, uint32_t launch_line, std::string command) {
    return Entry{.finding = {.kind = Kind::out_of_bounds,
                             .message = compose("`{}[{}]`", name, index),
                             .related = {{"here", {}, Role::launch}}},
                 .spot = {Location{"a.cu", 1}},
                 .related_spots = {{Location{"a.cu", launch_line}}},
                 .command = std::move(command)};
  };
  std::vector<Entry> entries;
  fold_into(entries, {entry("a", 1, 5, "p"), entry("a", 22, 6, "p"), entry("b", 1, 5, "p"), entry("a", 1, 5, "q")});
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(entries[0].finding.count, 2);
}

TEST(Outcome, FollowsTheOrderOfPrecedence) {
  Report report{.entries = {{.finding = {.kind = Kind::leak}}}};
  EXPECT_EQ(outcome_of(report), Outcome::clean);
  report.dropped_errors = 1;
  EXPECT_EQ(outcome_of(report), Outcome::errors);
  report.timed_out = true;
  EXPECT_EQ(outcome_of(report), Outcome::timeout);
  report.entries.push_back({.finding = {.kind = Kind::unsupported}});
  EXPECT_EQ(outcome_of(report), Outcome::not_checked);
}

TEST(Json, KeepsTheWholeReport) {
  const Source source(program);
  Report single = report_on(source);
  single.entries[0].finding.subject = {};  // It has done its job once the line is underlined.
  Report merged;
  merge_into(merged, "a", single);
  merge_into(merged, "b", {.failures = {"lost"}});
  merge_into(merged, "c", {.program_exit = 134});
  EXPECT_EQ(parse_json(render_json(single)), single);
  EXPECT_EQ(parse_json(render_json(merged)), merged);
  EXPECT_EQ(run_table(merged), R"(program  outcome      exit  kernels  findings
a        errors       0     2        1 out-of-bounds
b        not-checked  -     0
c        failed       134   0

kind           programs  findings
out-of-bounds  1         1
)");
  EXPECT_THAT(render_junit(merged), HasSubstr(R"(<error message="not-checked">b: lost)"));
}

TEST(Json, RefusesWhatIsNoReport) {
  for (const std::string& text :
       {std::string("[]"), std::string(R"({"version": 2, "outcome": "clean", "findings": []})"),
        std::string(100000, '[')}) {
    EXPECT_THROW(parse_json(text), std::runtime_error);
  }
  EXPECT_NE(outcome_of(parse_json(R"({"version": 1, "outcome": "errors", "findings": []})")), Outcome::clean);
}

TEST(Suppressions, MatchByEveryFieldAndOwnUpWhenUnused) {
  const Source source(program);
  const auto hides = [&](const std::string& line) {
    Report report = report_on(source);
    suppress(report, parse_suppressions("warpgrind suppressions 1\n" + line, "s"));
    EXPECT_EQ(report.notes.empty(), report.entries.empty());
    return report.suppressed == 1;
  };
  EXPECT_TRUE(hides("kind=out-of-* kernel=k  # known"));
  EXPECT_TRUE(hides("function='cub::*' file=cub.h"));
  EXPECT_FALSE(hides("function=get file=cub.h"));
  EXPECT_FALSE(hides("kind=leak"));
  EXPECT_FALSE(hides("kernel=get"));
}

TEST(Suppressions, GeneratedOnesHideTheirFindingsButNeverUnsupported) {
  const Stack stack = {{"operator[]", "it's [a] b*.cu", 1}};
  Report report{.entries = {{.finding = {.kind = Kind::leak, .message = "two\nlines", .stack = stack},
                             .spot = {.callers = stack}},
                            {.finding = {.kind = Kind::unsupported, .stack = stack}}}};
  suppress(report, parse_suppressions(render_suppressions(report), "s"));
  EXPECT_EQ(report.suppressed, 1);
  suppress(report, parse_suppressions("warpgrind suppressions 1\nfile=*", "s"));
  EXPECT_EQ(report.entries.size(), 1);
}

TEST(Suppressions, RefuseMistakes) {
  EXPECT_THROW(parse_suppressions("kind=leak", "s"), std::runtime_error);
  for (const std::string line : {"kind=leek", "line=3", "kind=", "file", "kind=unsupported", "file=a file=b"}) {
    EXPECT_THAT([&] { parse_suppressions("warpgrind suppressions 1\n" + line, "s"); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("s:2: ")));
  }
}

TEST(Checks, AreChosenByKindAndGroup) {
  EXPECT_THAT(kinds_skipped_by("no-races,stream-race"), ElementsAre(Kind::data_race, Kind::same_value_race));
  EXPECT_THAT(kinds_skipped_by("leak"), Not(testing::Contains(Kind::unsupported)));
  EXPECT_THROW(kinds_skipped_by("memory,"), std::invalid_argument);
  EXPECT_EQ(
      circumstances_of({.processes = 1, .checks_skipped = {"leak", "data-race", "same-value-race", "stream-race"}}),
      "; ran 0 kernels on the CPU; checked memory, barriers, unset values and API use; skipped races and leak");
}

TEST(Kinds, EachHasALessonAndAGroup) {
  for (const Kind kind : all_kinds()) {
    EXPECT_THAT(lesson_on(kind).text, testing::AllOf(HasSubstr("Broken:\n    "), HasSubstr("Mended:\n    ")))
        << name_of(kind);
    EXPECT_TRUE(lesson_on(kind).gist.ends_with('.')) << name_of(kind);
    EXPECT_FALSE(kinds_skipped_by("memory,races,sync,values,api").contains(kind)) << name_of(kind);
  }
}

}  // namespace
}  // namespace warpgrind
