#include "profile/tally.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "model/library_code.h"
#include "model/sites.h"
#include "ptx/jumps.h"
#include "ptx/spelling.h"

namespace warpgrind::profile {
namespace {

using Sort = Tally::Sort;
using Line = std::pair<std::string_view, uint32_t>;
using ptx::Space;
using ptx::Type;

Line line_of(const Site* site) {
  if (const Site* const frame = users_frame(site)) site = frame;
  return {site->file, site->line};
}

bool ends_stretch(const ptx::Spelling& spelling) {
  return spelling.is_any_of({"bra", "brx", "ret", "exit", "trap", "call"});
}

bool is_barrier(const ptx::Spelling& spelling) {
  return spelling.is_any_of({"bar", "barrier"}) && !spelling.has("warp");
}

uint32_t operations_of(const ptx::Spelling& spelling) {
  if (!spelling.has_floating_type()) return 0;
  const uint32_t values = spelling.has("f16x2") || spelling.has("bf16x2") ? 2 : 1;
  if (spelling.is_any_of({"fma", "mad"})) return 2 * values;
  return spelling.is_any_of({"add", "sub", "mul", "div", "rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos", "tanh"})
             ? values
             : 0;
}

std::vector<Tally> accesses_of(const ptx::Instruction& instruction) {
  const ptx::Spelling spelling(instruction.spelling);
  const std::vector<ptx::Operand>& operands = instruction.operands;
  const auto address = std::ranges::find(operands, ptx::Operand::Kind::address, &ptx::Operand::kind);
  if (address == operands.end() || spelling.has_unknown_space() || spelling.is_in(Space::param) ||
      spelling.is_in(Space::constant))
    return {};
  Tally access{.operand = static_cast<uint32_t>(address - operands.begin())};
  for (const Space space : {Space::global, Space::shared, Space::local})
    access.space = spelling.is_in(space) ? space : access.space;
  if (spelling.opcode() == "cp" && (spelling.has("ca") || spelling.has("cg")) && operands.size() >= 3) {
    const auto width = static_cast<uint32_t>(operands[2].value);
    return {{.sort = Sort::store, .operand = 0, .space = Space::shared, .width = width},
            {.sort = Sort::load, .operand = 1, .space = Space::global, .width = width}};
  }
  if (spelling.is_any_of({"ldmatrix", "stmatrix"})) {
    access.width = 16;
    access.lanes = spelling.has("x1") ? 0xFF : spelling.has("x2") ? 0xFFFF : all_lanes;
  } else if (spelling.is_any_of({"ld", "ldu", "st", "atom", "red"}) && !spelling.types().empty()) {
    access.width = spelling.vector_size() * ptx::size_of(spelling.types().back());
    access.may_pair_lanes = spelling.opcode() == "ld";
  }
  if (access.width == 0 || access.width > sector_bytes) return {};
  access.sort = spelling.is_any_of({"atom", "red"})   ? Sort::atomic
                : spelling.opcode().starts_with("st") ? Sort::store
                                                      : Sort::load;
  return {access};
}

class Survey {
 public:
  explicit Survey(const ptx::Function& function) : function_(function), sites_(function) {}

  Tallies tallies(bool with_accesses) {
    const std::set<uint32_t> targets = ptx::jump_targets(function_);
    const std::map<Line, std::string_view> main_work = main_work_of_lines();
    std::map<std::tuple<Line, const Site*>, uint32_t> branches;
    Tallies all;
    std::shared_ptr<Tally> stretch;
    for (uint32_t at = 0; at < function_.instructions.size(); ++at) {
      const ptx::Instruction& instruction = function_.instructions[at];
      const ptx::Spelling spelling(instruction.spelling);
      const Site* const site = sites_.at(instruction.location);
      if (!stretch || targets.contains(at)) all.emplace(at, stretch = std::make_shared<Tally>(Tally{.site = site}));
      auto share = std::ranges::find(stretch->shares, site, &Tally::Share::site);
      if (share == stretch->shares.end()) share = stretch->shares.insert(share, {site});
      const auto main = main_work.find(line_of(site));
      ++share->instructions;
      share->executions +=
          !instruction.guard && main != main_work.end() && main->second == instruction.spelling ? 1 : 0;
      (spelling.has("f64") ? share->double_operations : share->float_operations) += operations_of(spelling);
      share->barriers += is_barrier(spelling) ? 1 : 0;
      if (spelling.opcode() == "bra" && instruction.guard && instruction.guard->kind == ptx::Operand::Kind::reg) {
        const uint32_t number = branches[{{site->file, site->line}, site->caller}]++;
        all.emplace(at, std::make_shared<Tally>(Tally{.sort = Sort::branch, .site = site, .branch_number = number}));
      }
      for (Tally& access : with_accesses ? accesses_of(instruction) : std::vector<Tally>()) {
        access.site = site;
        all.emplace(at, std::make_shared<Tally>(std::move(access)));
      }
      if (ends_stretch(spelling)) stretch.reset();
    }
    return all;
  }

 private:
  // The optimiser scatters a line's address arithmetic, and copies the rest. So a line runs as often as its store does,
  // or else the rarest of its other accesses and operations.
  std::map<Line, std::string_view> main_work_of_lines() {
    std::map<std::pair<Line, std::string_view>, uint32_t> copies;
    for (const ptx::Instruction& instruction : function_.instructions) {
      const ptx::Spelling spelling(instruction.spelling);
      const bool is_work = !accesses_of(instruction).empty() || operations_of(spelling) != 0 || is_barrier(spelling) ||
                           spelling.opcode() == "shfl";
      if (is_work && !instruction.guard) ++copies[{line_of(sites_.at(instruction.location)), instruction.spelling}];
    }
    std::map<Line, std::string_view> chosen;
    for (const auto& [key, count] : copies) {
      const auto rank = [&, line = key.first](std::string_view spelling) {
        return std::pair(!spelling.starts_with("st."), copies.at({line, spelling}));
      };
      std::string_view& best = chosen.try_emplace(key.first, key.second).first->second;
      if (rank(key.second) < rank(best)) best = key.second;
    }
    return chosen;
  }

  const ptx::Function& function_;
  Sites sites_;
};

}  // namespace

Tallies tallies_of(const ptx::Function& function, bool with_accesses) {
  return Survey(function).tallies(with_accesses);
}

void TallyCounts::add(const TallyCounts& other) {
  executions += other.executions;
  lanes += other.lanes;
  jumping_lanes += other.jumping_lanes;
  divergences += other.divergences;
  local_requests += other.local_requests;
  for (const auto space : {&TallyCounts::global, &TallyCounts::shared}) {
    for (const auto count : {&Traffic::requests, &Traffic::units, &Traffic::fewest, &Traffic::lanes})
      (this->*space).*count += (other.*space).*count;
  }
  const auto rank = [](const Sample& each) { return std::pair(each.request.cost - each.request.fewest, ~each.block); };
  if (other.sample && other.sample != sample && (!sample || rank(*other.sample) > rank(*sample))) sample = other.sample;
}

}  // namespace warpgrind::profile
