#include "simulator/engine/module.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "simulator/ptx/places.hpp"

namespace wf::sim {
namespace {

using Kind = ptx::Operand::Kind;

constexpr std::uint64_t most_parameter_bytes = 32768;

bool ends_basic_block(std::string_view opcode) {
  return opcode == "bra" || opcode == "brx" || opcode == "ret" || opcode == "exit" ||
         opcode == "trap";
}

std::vector<std::uint32_t> find_leaders(const ptx::Body& body) {
  const auto count = static_cast<std::uint32_t>(body.instructions.size());
  std::vector<std::uint32_t> leaders{0, count};
  for (std::uint32_t i = 0; i < count; ++i) {
    if (!ends_basic_block(body.instructions[i].opcode)) continue;
    leaders.push_back(i + 1);
    for (const ptx::Operand& operand : body.instructions[i].operands) {
      if (operand.kind == Kind::label) leaders.push_back(operand.index);
      if (operand.kind != Kind::target_list) continue;
      for (const ptx::Operand& label : operand.elements) leaders.push_back(label.index);
    }
  }
  std::ranges::sort(leaders);
  leaders.erase(std::ranges::unique(leaders).begin(), leaders.end());
  return leaders;
}

MemoryKind kind_of(const ptx::Variable& variable) {
  if (variable.is_managed) return MemoryKind::managed;
  return variable.space == ptx::Space::constant ? MemoryKind::constant : MemoryKind::variable;
}

Region& allocate(AddressSpace& space, std::uint64_t bytes, MemoryKind kind) {
  Region* region = space.allocate(bytes, kind);
  if (region == nullptr) throw std::bad_alloc();
  return *region;
}

}  // namespace

std::uint32_t FunctionSource::block_of(std::uint32_t instruction) const {
  return std::ranges::upper_bound(leaders, instruction) - leaders.begin() - 1;
}

Module::Module(Program& program, std::uint32_t id, std::string_view text, bool counted)
    : program_(program),
      id_(id),
      counted_(counted),
      syntax_(ptx::parse_module(text)),
      functions_(syntax_.functions.size()) {
  for (const ptx::Variable& variable : syntax_.variables) {
    Region* region = nullptr;
    if (variable.space != ptx::Space::shared && !variable.is_extern) {
      region = &allocate(program.space, variable.size, kind_of(variable));
      region->name = pretty_name(variable.name);
    }
    variables_.push_back(region);
  }
  reset_variables();
}

FunctionSource* Module::function(std::uint32_t index) {
  const ptx::Function& syntax = syntax_.functions[index];
  if (syntax.text.empty()) {
    const auto definition = program_.link(syntax.name, true);
    return definition ? definition->first->function(definition->second) : nullptr;
  }
  if (functions_[index] == nullptr) {
    auto function =
        std::make_unique<FunctionSource>(this, index, &syntax, ptx::parse_body(syntax_, syntax));
    function->leaders = find_leaders(function->body);
    function->entry_counts.resize(function->leaders.size());
    functions_[index] = std::move(function);
  }
  return functions_[index].get();
}

const FunctionSource* Module::parsed(std::uint32_t index) const { return functions_[index].get(); }

Kernel* Module::kernel(std::string_view name) {
  const auto symbol = syntax_.symbols.find(name);
  if (symbol == syntax_.symbols.end() || !symbol->second.is_function) return nullptr;
  const std::uint32_t index = symbol->second.index;
  if (const auto known = kernels_.find(index); known != kernels_.end()) return known->second.get();
  FunctionSource* source = syntax_.functions[index].is_kernel ? function(index) : nullptr;
  if (source == nullptr) return nullptr;
  return kernels_.emplace(index, std::make_unique<Kernel>(program_, *source)).first->second.get();
}

Region* Module::variable(std::uint32_t index) const {
  if (variables_[index] != nullptr) return variables_[index];
  const auto definition = program_.link(syntax_.variables[index].name, false);
  return definition ? definition->first->variables_[definition->second] : nullptr;
}

void Module::reset_variables() {
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    if (variables_[i] != nullptr) initialize(syntax_.variables[i], *variables_[i]);
  }
}

void Module::initialize(const ptx::Variable& variable, Region& region) {
  Memory memory(program_.space);
  memory.fill(region.address, 0, region.size);
  memory.write(region.address, variable.initializer.data(), variable.initializer.size());
  for (const ptx::Relocation& relocation : variable.relocations) {
    std::uint64_t value = relocation.addend;
    if (relocation.symbol.is_function) {
      value += addresses::function(id_, relocation.symbol.index);
    } else if (const Region* target = this->variable(relocation.symbol.index)) {
      value += target->address;
    }
    value >>= 8 * relocation.first_byte;
    memory.write(region.address + relocation.offset, &value, relocation.bytes);
  }
}

void Module::free_variables() {
  for (Region*& region : variables_) {
    if (region != nullptr) program_.space.free(*std::exchange(region, nullptr));
  }
}

Module::Line Module::line_of(const ptx::Location& location) const {
  const std::lock_guard lock(lines_mutex_);
  const auto [line, is_new] =
      lines_.try_emplace(std::uint64_t{location.file} << 32 | location.line);
  if (!is_new) return line->second;
  const auto file = syntax_.files.find(location.file);
  if (file == syntax_.files.end() || location.line == 0) return line->second = {intern_place()};
  const auto [is_users, is_new_file] = is_users_file_.try_emplace(location.file);
  if (is_new_file) is_users->second = !is_library_file(file->second);
  return line->second = {intern_place(file->second, static_cast<int>(location.line)),
                         is_users->second};
}

std::uint32_t Module::location_of(const ptx::Body& body, std::uint32_t instruction) const {
  // Code that the compiler merged from several lines has none, and takes that of the code before.
  constexpr std::uint32_t farthest = 64;
  const auto end = std::min<std::size_t>(instruction + 1, body.instructions.size());
  const std::size_t first = end - std::min<std::size_t>(end, farthest);
  for (std::size_t i = end; i-- > first;) {
    for (std::uint32_t location = body.instructions[i].location; location != ptx::no_location;
         location = body.locations[location].inlined_at) {
      if (line_of(body.locations[location]).place->line != 0) return location;
    }
  }
  return ptx::no_location;
}

Module::Line Module::line(const ptx::Body& body, std::uint32_t instruction) const {
  Line outermost = line_of({});
  for (std::uint32_t location = location_of(body, instruction); location != ptx::no_location;
       location = body.locations[location].inlined_at) {
    const Line line = line_of(body.locations[location]);
    if (line.is_users) return line;
    if (line.place->line != 0) outermost = line;
  }
  return outermost;
}

void Module::append_frames(const FunctionSource& function, std::uint32_t instruction,
                           std::vector<Frame>& stack) const {
  const ptx::Body& body = function.body;
  std::uint32_t index = location_of(body, instruction);
  for (; index != ptx::no_location && body.locations[index].inlined_at != ptx::no_location;
       index = body.locations[index].inlined_at) {
    stack.push_back(
        {*line_of(body.locations[index]).place, debug_name(syntax_, body.locations[index])});
  }
  const Line own = line_of(index != ptx::no_location ? body.locations[index] : ptx::Location{});
  stack.push_back({*own.place, pretty_name(function.syntax->name)});
}

std::vector<const Place*> Module::users_lines(const ptx::Body& body, std::uint32_t location) const {
  std::vector<const Place*> places;
  for (; location != ptx::no_location; location = body.locations[location].inlined_at) {
    const Line line = line_of(body.locations[location]);
    if (line.is_users) places.push_back(line.place);
  }
  return places;
}

Program::Program(AddressSpace& space, Decode decode, Compile compile)
    : space(space),
      parameters(allocate(space, most_parameter_bytes, MemoryKind::parameter)),
      decode(decode),
      compile(compile) {
  parameters.define(0, most_parameter_bytes);
}

Module& Program::load(std::string_view text, bool counted) {
  return *modules_.emplace_back(std::make_unique<Module>(*this, modules_.size(), text, counted));
}

void Program::unload(Module& module) {
  if (patch_ && patch_->module == &module) set_patch(std::nullopt);
  ++generation_;
  module.free_variables();
  modules_[module.id()].reset();
  while (!modules_.empty() && modules_.back() == nullptr) modules_.pop_back();
}

std::vector<Module*> Program::modules() const {
  std::vector<Module*> loaded;
  for (const auto& module : modules_) {
    if (module != nullptr) loaded.push_back(module.get());
  }
  return loaded;
}

std::optional<std::pair<Module*, std::uint32_t>> Program::link(std::string_view name,
                                                               bool is_function) const {
  for (Module* module : modules()) {
    const ptx::Module& syntax = module->syntax();
    const auto symbol = syntax.symbols.find(name);
    if (symbol == syntax.symbols.end() || symbol->second.is_function != is_function) continue;
    const std::uint32_t index = symbol->second.index;
    if (is_function ? syntax.functions[index].is_visible && !syntax.functions[index].text.empty()
                    : syntax.variables[index].is_visible && !syntax.variables[index].is_extern) {
      return std::pair{module, index};
    }
  }
  return std::nullopt;
}

FunctionSource* Program::function_at(std::uint64_t address) const {
  const std::uint32_t id = addresses::function_module(address);
  const std::uint32_t index = addresses::function_index(address);
  if (address != addresses::function(id, index) || id >= modules_.size() ||
      modules_[id] == nullptr || index >= modules_[id]->syntax().functions.size()) {
    return nullptr;
  }
  return modules_[id]->function(index);
}

void Program::set_patch(std::optional<Patch> patch) {
  for (const std::optional<Patch>* changed : {&patch_, &patch}) {
    if (!*changed) continue;
    for (const Module* module : modules()) {
      for (const auto& [index, kernel] : module->kernels()) {
        kernel->forget_code(*(*changed)->module, (*changed)->function);
      }
    }
  }
  ++generation_;
  patch_ = std::move(patch);
}

}  // namespace wf::sim
