#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/build_cache.h"
#include "cli/make_rules.h"
#include "cli/nvcc_line.h"
#include "cli/nvcc_steps.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/scratch_folder.h"
#include "support/text.h"

namespace warpgrind {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Options parsed(std::string_view line) {
  Options options;
  parse_options(Verb::run, split_words(line), options);
  return options;
}

TEST(Options, SeparateOursTheCompilersAndThePrograms) {
  const Options options = parsed("-j2 --device-memory 2G a.CU -c -DX --json=r b.cu -- --json -- x");
  EXPECT_EQ(options.settings.jobs, 2);
  EXPECT_EQ(options.settings.device_memory, uint64_t{2} << 30);
  EXPECT_EQ(options.output.json, "r");
  EXPECT_THAT(options.subject, ElementsAre("a.CU", "-c", "-DX", "b.cu"));
  EXPECT_THAT(options.program_arguments, ElementsAre("--json", "--", "x"));
}

TEST(Options, LeaveACommandItsOwn) {
  const Options options = parsed("--suppressions a --suppressions b ctest -j2 --quiet -- x.cu");
  EXPECT_THAT(options.output.suppressions, ElementsAre("a", "b"));
  EXPECT_THAT(options.subject, ElementsAre("ctest", "-j2", "--quiet", "--", "x.cu"));
  EXPECT_FALSE(options.output.quiet);
}

TEST(Options, FollowComputeSanitizer) {
  const Settings settings =
      parsed("--tool memcheck --leak-check no --padding 32 -s 1 -c 2 --kernel-name kns=a p").settings;
  EXPECT_TRUE(settings.skipped_kinds.contains(Kind::leak) && settings.skipped_kinds.contains(Kind::data_race));
  EXPECT_FALSE(settings.skipped_kinds.contains(Kind::out_of_bounds));
  EXPECT_EQ(settings.launch_skip, 1);
  EXPECT_EQ(settings.launch_count, 2);
  setenv("RANK", "7", 1);
  EXPECT_EQ(log_file_name("a%%%q{RANK}.%p"), "a%7." + std::to_string(getpid()));
}

TEST(Options, RefuseMistakesAndStillKnowTheJsonFile) {
  for (const std::string line :
       {"--jobs 0 p", "--jobs x p", "--timeout -1 p", "--timeout nan p", "--checks nope p", "--what p", "",
        "--device tpu p", "--print-limit -1 p", "--error-exitcode 256 p", "--kernel-name regex=( p", "--sarif"}) {
    Options options;
    EXPECT_THROW(parse_options(Verb::run, split_words("--json r " + line), options), std::runtime_error) << line;
    EXPECT_EQ(options.output.json, "r");
  }
}

TEST(NvccLine, DropsWhatACheckedBuildChooses) {
  const NvccLine line = parse_nvcc_line(split_words(
      "-gencode arch=compute_90,code=sm_90 -arch=native -dopt on -lineinfo -cudart static -Xfatbin -compress-all -O3 "
      "-include pre.cu -Xcompiler -Wall,-fsanitize=thread -o out.cu a.cu lib.a -L dir -lm,z -Xlinker -z -rdc true"));
  EXPECT_THAT(line.options, ElementsAre("-O3", "-include", "pre.cu", "-Xcompiler=-Wall", "-rdc", "true"));
  EXPECT_THAT(line.inputs, ElementsAre("a.cu", "lib.a"));
  EXPECT_THAT(line.libraries, ElementsAre("-Ldir", "-lm", "-lz"));
  EXPECT_THAT(line.link_options, ElementsAre("-Xlinker", "-z"));
  EXPECT_EQ(line.output, "out.cu");
  EXPECT_TRUE(line.relocatable);
}

TEST(NvccLine, KnowsItsGoal) {
  const auto goal = [](std::string_view text) { return parse_nvcc_line(split_words(text)).goal; };
  EXPECT_EQ(goal("a.o"), NvccLine::Goal::program);
  EXPECT_EQ(goal("-dc a.cu"), NvccLine::Goal::objects);
  EXPECT_EQ(goal("-shared -dlink a.o"), NvccLine::Goal::device_link);
  EXPECT_EQ(goal("-ptx a.cu"), NvccLine::Goal::other);
  EXPECT_EQ(goal("--version"), NvccLine::Goal::other);
}

TEST(Libraries, TheRuntimeIsReplacedHoweverItIsNamed) {
  for (const char* name : {"-lcudart", "-lcudart_static", "-l:libcudart.so.13", "/opt/lib/libcudart_static.a"}) {
    EXPECT_EQ(stand_in_for(name, {}), "-lwarpgrind_cudart") << name;
  }
  for (const char* name : {"-lm", "-L/libcudart.a", "libcudart_helper.a", "libcudart.o"})
    EXPECT_FALSE(stand_in_for(name, {})) << name;
}

TEST(ResponseFiles, AreExpandedToALimitedDepth) {
  const ScratchFolder scratch;
  const std::string path = scratch.path() + "/options";
  write_file(path, "-I\"a b\"\n-DX");
  EXPECT_THAT(with_response_files({"--options-file", path, "@" + path}), ElementsAre("-Ia b", "-DX", "-Ia b", "-DX"));
  write_file(path, "@" + path);
  EXPECT_THROW(with_response_files({"@" + path}), std::runtime_error);
}

TEST(Dependencies, AreReadFromAMakeRule) {
  EXPECT_THAT(parse_dependencies("a.o : a.cu \\\n    /b\\ c.h \\\n d$$.h\n"), ElementsAre("a.cu", "/b c.h", "d$.h"));
}

class Cache : public testing::Test {
 protected:
  Cache() {
    write_file(file("a.cu"), "source");
    write_file(header_, "header");
    write_file(file("program"), std::string(100'000, '\n'));
  }

  std::string file(const std::string& name) const { return scratch_.path() + '/' + name; }
  BuildRequest request(const std::string& flag = "-O1") const {
    return {.line = parse_nvcc_line({file("a.cu"), flag, "-o", file("program")}), .scratch = file("build")};
  }
  void store(const BuildRequest& what, int64_t started = BuildCache::now()) const {
    cache_.store(what,
                 {.compiler_output = "w\n",
                  .findings = {{.kind = Kind::suspicious_size}},
                  .notes = {"n"},
                  .dependencies = {{header_}}},
                 started);
  }

  ScratchFolder scratch_;
  std::string header_ = scratch_.make_subfolder("include") + "/h.h";
  BuildCache cache_{file("cache"), 250'000};
};

TEST_F(Cache, GivesBackTheWholeBuild) {
  store(request());
  unlink(file("program").c_str());
  const Build build = cache_.fetch(request()).value();
  EXPECT_EQ(build.compiler_output, "w\n");
  EXPECT_THAT(build.notes, ElementsAre("n"));
  EXPECT_EQ(build.findings.size(), 1);
  EXPECT_EQ(read_file(file("program")), std::string(100'000, '\n'));
  EXPECT_FALSE(cache_.fetch(request("-O2")));
}

TEST_F(Cache, MissesAfterAnyChange) {
  for (const std::string& changed : {file("a.cu"), header_, file("h.h")}) {
    store(request());
    ASSERT_TRUE(cache_.fetch(request()));
    write_file(changed, "HEADER");
    EXPECT_FALSE(cache_.fetch(request())) << changed;
  }
}

// Linux stamps a file finely once its time has been asked for, as each look into the cache does.
TEST_F(Cache, KeepsABuildThatStartsRightAfterAnEdit) {
  for (int edit = 0; edit < 20; ++edit) {
    for (const char* ending : {"", "\n"}) {
      struct stat status{};
      ASSERT_EQ(stat(header_.c_str(), &status), 0);
      write_file(header_, std::to_string(edit) + ending);
    }
    store(request());
    ASSERT_TRUE(cache_.fetch(request())) << edit;
  }
}

TEST_F(Cache, TrustsNeitherDamageNorFilesEditedDuringTheBuild) {
  store(request(), 0);
  EXPECT_FALSE(cache_.fetch(request()));
  store(request());
  ASSERT_EQ(truncate(files_in(file("cache")).at(0).c_str(), 50'000), 0);
  EXPECT_FALSE(cache_.fetch(request()));
}

TEST_F(Cache, IsBoundedAndPrivate) {
  for (const char* flag : {"-O1", "-O2", "-O3", "-O0"}) store(request(flag));
  EXPECT_EQ(files_in(file("cache")).size(), 2);
  const std::string open_folder = scratch_.make_subfolder("open");
  chmod(open_folder.c_str(), 0777);
  BuildCache(open_folder).store(request(), {.dependencies = Words()}, BuildCache::now());
  EXPECT_THAT(files_in(open_folder), IsEmpty());
}

}  // namespace
}  // namespace warpgrind
