#include "wire/wire.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "finding/compose.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/launch_filter.h"
#include "wire/process_log.h"

namespace warpgrind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Finding at_line(uint32_t line, Kind kind = Kind::out_of_bounds, Text message = "wrong") {
  return {.kind = kind, .message = std::move(message), .stack = {{"k", "a.cu", line}}};
}

TEST(Wire, CarriesAnyBytes) {
  Finding finding = at_line(7, Kind::leak, std::string("tab\t line\n slash\\t nul\0 \xFF", 25));
  finding.related = {{"here", {{.host_address = ~uint64_t{0}, .module = "/a b"}}, Role::same_mistake}};
  finding.help = {"the buffer", {{0, 10, 0, "`", "`"}}, 7};
  finding.notes = {"", "two"};
  const std::string bytes = encode(finding);
  std::string_view rest = bytes;
  const auto carried = std::get<Finding>(take_record(rest).value());
  EXPECT_EQ(carried, finding);
  EXPECT_EQ(carried.identity(), finding.identity());
  EXPECT_THAT(rest, IsEmpty());
  for (size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(take_record(rest = {bytes.data(), size})) << size;
}

TEST(Wire, CarriesSettingsAndRefusesOtherVersions) {
  const Settings settings{.log_folder = "/a\tb",
                          .jobs = 3,
                          .skipped_kinds = {Kind::leak, Kind::data_race},
                          .device = DeviceKind::gpu,
                          .device_memory = uint64_t{1} << 40,
                          .kernel_names = {"kns=a,regex=b"}};
  EXPECT_EQ(decode_settings(encode_settings(settings)), settings);
  EXPECT_FALSE(decode_settings(replaced(encode_settings(settings), "warpgrind log", "warpgrind log 9")));
}

TEST(Wire, AStreamWithoutItsHeaderIsAFailure) { EXPECT_EQ(read_log("").failures.size(), 1); }

class Log : public testing::Test {
 protected:
  Log() { settings_.log_folder = mkdtemp(folder_.data()); }
  ~Log() override {
    for (const std::string& path : files_in(folder_)) unlink(path.c_str());
    rmdir(folder_.c_str());
  }

  LoggedProcess stream(size_t index = 0) { return read_log(read_file(files_in(folder_).at(index)).value()); }

  template <typename Work>
  void in_child(Work work) {
    const pid_t child = fork();
    if (child == 0) {
      work();
      raise(SIGKILL);
    }
    waitpid(child, nullptr, 0);
  }

  std::string folder_ = testing::TempDir() + "log-XXXXXX";
  Settings settings_;
};

TEST_F(Log, LosesNothingWhenKilledAfterClosingDescriptorsAndMoving) {
  in_child([&] {
    ProcessLog* log = new ProcessLog(settings_);
    for (int descriptor = 0; descriptor < 1024; ++descriptor) close(descriptor);
    std::ignore = chdir("/");
    for (int i = 0; i < 5; ++i) log->report(at_line(3));
    log->kernel_ran();
  });
  EXPECT_EQ(stream().findings.at(0).count, 5);
  EXPECT_EQ(stream().kernels_run, 1);
  EXPECT_FALSE(stream().ended);
  EXPECT_THAT(stream().failures, IsEmpty());
}

TEST_F(Log, AForkedChildGetsItsOwnStreamOnlyWhenItSpeaks) {
  ProcessLog log(settings_);
  log.report(at_line(1));
  in_child([&] { log.end(0); });
  in_child([&] { log.report(at_line(1)); });
  ASSERT_EQ(files_in(folder_).size(), 2);
  EXPECT_EQ(stream(0).findings.at(0).count, 1);
  EXPECT_FALSE(stream(0).ended);
  EXPECT_EQ(stream(1).findings.size(), 1);
  EXPECT_EQ(stream(1).start.parent_pid, getpid());
}

TEST_F(Log, FoldsAcrossThreadsAndNumbersButNotAcrossNames) {
  ProcessLog log(settings_);
  const auto flood = [&] {
    for (int i = 0; i < 500; ++i) log.report(at_line(1, Kind::out_of_bounds, compose("`{}[{}]`", "a1", i)));
  };
  std::jthread other(flood);
  flood();
  other.join();
  log.report(at_line(1, Kind::out_of_bounds, compose("`{}[{}]`", "a2", 0)));
  ASSERT_EQ(stream().findings.size(), 2);
  EXPECT_EQ(stream().findings[0].count, 1000);
}

TEST_F(Log, KeepsEveryFindingOfAFlood) {
  constexpr uint32_t flood = 1000;
  settings_.skipped_kinds = {Kind::api_error};
  ProcessLog log(settings_);
  for (uint32_t line = 0; line < flood; ++line) log.report(at_line(line, Kind::leak));
  log.report(at_line(1, Kind::api_error));
  log.report(at_line(1, Kind::data_race));
  EXPECT_EQ(stream().findings.size(), flood + 1);
  EXPECT_EQ(stream().findings.back().kind, Kind::data_race);
}

TEST_F(Log, AHeldFindingStandsUnlessItIsWithdrawn) {
  ProcessLog log(settings_);
  const FindingSink::Ticket first = log.hold(at_line(1, Kind::data_race));
  log.hold(at_line(2, Kind::data_race));
  EXPECT_EQ(stream().findings.size(), 2);
  log.withdraw(first);
  ASSERT_EQ(stream().findings.size(), 1);
  EXPECT_EQ(stream().findings[0].stack[0].line, 2);
}

TEST_F(Log, OwnsUpToAFindingThatItCouldNotWrite) {
  in_child([&] {
    ProcessLog* log = new ProcessLog(settings_);
    signal(SIGXFSZ, SIG_IGN);
    const rlimit full = {sizeof(LogHeader), sizeof(LogHeader)};
    setrlimit(RLIMIT_FSIZE, &full);
    log->report(at_line(1));
  });
  EXPECT_THAT(stream().failures, ElementsAre(HasSubstr("findings were lost")));
}

TEST_F(Log, RelatesAddressesToTheirFile) {
  ProcessLog log(settings_);
  const auto address = reinterpret_cast<uint64_t>(&at_line);
  log.report({.kind = Kind::leak, .stack = {{.host_address = address}}});
  const Frame frame = stream().findings.at(0).stack.at(0);
  EXPECT_EQ(frame.module, real_path("/proc/self/exe"));
  EXPECT_EQ((address - frame.host_address) % 4096, 0);
}

TEST(UncollectedLog, PrintsAndFails) {
  ProcessLog log({});
  testing::internal::CaptureStderr();
  log.report(at_line(2, Kind::leak));
  EXPECT_EQ(log.end(7), 7);
  log.report(at_line(3));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("error[out-of-bounds]: wrong, at a.cu:3"));
  EXPECT_EQ(log.end(0), 1);
}

TEST(LaunchFilter, CountsOnlyMatchingLaunches) {
  const Settings settings{.kernel_names = {"kns=sum", "regex=^_Z3"},
                          .excluded_kernel_names = {"sum_rows"},
                          .launch_skip = 1,
                          .launch_count = 2};
  LaunchFilter filter(settings);
  std::string selected;
  for (const char* name : {"scan", "sum_rows", "sum", "add", "sum", "sum"}) {
    selected += filter.selects(name, "_Z" + std::to_string(strlen(name)) + name) ? 'y' : 'n';
  }
  EXPECT_EQ(selected, "nnnyyn");
  EXPECT_THAT(kernel_pattern_problem("kne=a,regex=("), HasSubstr("`regex=(`"));
}

TEST(Words, SurviveJoiningAndSplitting) {
  const std::vector<std::string> words = {"plain", "", "a b", "it's", "\"$x\\", "\n"};
  EXPECT_EQ(split_words(join_words(words)), words);
  EXPECT_THAT(split_words(R"(-I"a b" c\ d)"), ElementsAre("-Ia b", "c d"));
}

}  // namespace
}  // namespace warpgrind
