#include "ptx/link.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

#include "ptx/rename.h"

namespace warpgrind::ptx {
namespace {

using Names = std::unordered_set<std::string>;

bool is_definition(const Variable& variable) { return variable.linkage != Linkage::external; }
bool is_definition(const Function& function) { return function.has_body; }

template <class Visit>
void for_each_entity(Module& unit, Visit visit) {
  for (Variable& variable : unit.variables) visit(variable);
  for (Function& function : unit.functions) visit(function);
}

void keep_internal_names_apart(Module& unit, size_t unit_number, Names& taken) {
  Renaming renaming;
  for_each_entity(unit, [&](auto& entity) {
    if (entity.linkage != Linkage::internal || taken.insert(entity.name).second) return;
    std::string name = entity.name;
    do {
      name += fmt::format("$unit{}", unit_number);
    } while (!taken.insert(name).second);
    renaming.emplace(entity.name, name);
    entity.name = name;
  });
  rename_uses(unit, renaming);
}

template <class Entity>
void merge(std::vector<Entity>& from, std::vector<Entity>& into, std::unordered_map<std::string, size_t>& indices) {
  for (Entity& entity : from) {
    const auto [entry, is_new] = indices.emplace(entity.name, into.size());
    if (is_new) {
      into.push_back(std::move(entity));
      continue;
    }
    Entity& earlier = into[entry->second];
    if (!is_definition(entity) || (is_definition(earlier) && entity.linkage == Linkage::weak)) continue;
    if (is_definition(earlier) && earlier.linkage != Linkage::weak) {
      throw LinkError(fmt::format("`{}` is defined in more than one unit", entity.name));
    }
    earlier = std::move(entity);
  }
}

}  // namespace

Module link(std::vector<Module> units) {
  if (units.size() == 1) return std::move(units.front());
  Names taken;
  for (Module& unit : units) {
    for_each_entity(unit, [&](const auto& entity) {
      if (entity.linkage != Linkage::internal) taken.insert(entity.name);
    });
  }

  Module linked;
  std::unordered_map<std::string, size_t> variables;
  std::unordered_map<std::string, size_t> functions;
  for (size_t number = 0; number < units.size(); ++number) {
    Module& unit = units[number];
    keep_internal_names_apart(unit, number, taken);
    merge(unit.variables, linked.variables, variables);
    merge(unit.functions, linked.functions, functions);
    linked.version = unit.version;
    linked.target = unit.target;
    linked.debug = linked.debug || unit.debug;
  }
  return linked;
}

}  // namespace warpgrind::ptx
