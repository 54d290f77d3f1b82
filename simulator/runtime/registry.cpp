#include "simulator/runtime/registry.hpp"

#include <algorithm>
#include <charconv>

#include "simulator/runtime/api_error.hpp"

namespace wf::sim {
namespace {

/// 80 for a text with `.target sm_80`.
int target_of(std::string_view text) {
  constexpr std::string_view directive = ".target sm_";
  int target = 0;
  if (const std::size_t at = text.find(directive); at != std::string_view::npos) {
    std::from_chars(text.begin() + at + directive.size(), text.end(), target);
  }
  return target;
}

int preference(const Image& image) { return image.texts.empty() ? 0 : image.counted ? 2 : 1; }

}  // namespace

std::size_t Function::max_dynamic_shared_bytes() const {
  const std::size_t total = DeviceModel::default_shared_bytes;
  return opted_in_shared_bytes.value_or(total - std::min(total, info().static_shared_bytes));
}

Image& Registry::add_image() { return images_.emplace_back(); }

void Registry::remove_image(Image& image) {
  if (image.module) machine_.unload(*image.module);
  std::erase_if(functions_by_key_, [&](const auto& key) { return key.second->image == &image; });
  functions_.remove_if([&](const Function& function) { return function.image == &image; });
  images_.remove_if([&](const Image& other) { return &other == &image; });
}

Function& Registry::add_handle(Image& image, std::string_view name) {
  Function& function = functions_.emplace_back(Function{&image, std::string(name)});
  functions_by_key_[&function] = &function;
  return function;
}

void Registry::add_function(Image& image, const void* host_stub, std::string_view name) {
  Function*& function = functions_by_key_[host_stub];
  if (!function) {
    function = &add_handle(image, name);
  } else if (preference(image) > preference(*function->image)) {
    *function = {&image, std::string(name)};
  }
}

void Registry::add_variable(Image& image, const void* host_shadow, std::string_view name) {
  variables_.try_emplace(host_shadow, &image, name);
}

Image& Registry::image(const void* handle) {
  const auto found = std::ranges::find(images_, handle, [](Image& image) { return &image; });
  require(found != images_.end(), cudaErrorInvalidResourceHandle);
  return *found;
}

Function& Registry::function(const void* key) {
  const auto found = functions_by_key_.find(key);
  require(found != functions_by_key_.end(), cudaErrorInvalidDeviceFunction);
  Function& function = *found->second;
  if (!function.kernel) function.kernel = machine_.kernel(load(*function.image), function.name);
  require(function.kernel != nullptr, cudaErrorInvalidDeviceFunction);
  return function;
}

Function& Registry::function(Image& image, std::string_view name) {
  for (Function& known : functions_) {
    if (known.image == &image && known.name == name) return function(&known);
  }
  require(machine_.kernel(load(image), name) != nullptr, cudaErrorSymbolNotFound);
  return function(&add_handle(image, name));
}

const Allocation& Registry::variable(const void* symbol) {
  const Allocation* variable = nullptr;
  if (const auto found = variables_.find(symbol); found != variables_.end()) {
    const auto& [image, name] = found->second;
    variable = Machine::variable(load(*image), name);
  } else {
    // Host code names a __managed__ variable by its real address.
    variable = machine_.memory().find(reinterpret_cast<std::uint64_t>(symbol));
    if (variable && !(variable->kind == MemoryKind::managed && is_variable(*variable)))
      variable = nullptr;
  }
  require(variable != nullptr, cudaErrorInvalidSymbol);
  return *variable;
}

bool Registry::is_variable(const Allocation& allocation) const {
  if (allocation.kind != MemoryKind::managed) {
    return allocation.kind == MemoryKind::variable || allocation.kind == MemoryKind::constant;
  }
  for (const Image& image : images_) {
    if (!image.module) continue;
    for (const ptx::Variable& variable : Machine::syntax(*image.module).variables) {
      if (Machine::variable(*image.module, variable.name) == &allocation) return true;
    }
  }
  return false;
}

Module& Registry::load(Image& image) {
  if (image.module) return *image.module;
  if (image.texts.empty()) {
    throw NotModelled(
        "device code that was compiled without embedded PTX: build it with warpfuzz's CMake "
        "functions or its command line");
  }
  const std::string_view text = std::ranges::max(image.texts, {}, [&](std::string_view candidate) {
    const int target = target_of(candidate);
    return target <= device_.capability ? target : -target;
  });
  image.module = &machine_.load(text, image.counted);
  for (const auto& [pointer, name] : image.managed) {
    if (const Allocation* variable = Machine::variable(*image.module, name)) {
      *pointer = reinterpret_cast<void*>(variable->address);
    }
  }
  return *image.module;
}

std::vector<Module*> Registry::load_counted() {
  std::vector<Module*> modules;
  for (Image& image : images_) {
    if (image.counted && !image.texts.empty()) modules.push_back(&load(image));
  }
  return modules;
}

void Registry::reset() {
  for (const Image& image : images_) {
    if (image.module) machine_.reset_variables(*image.module);
  }
  for (Function& function : functions_) {
    function.opted_in_shared_bytes.reset();
    function.shared_carveout = -1;
  }
}

}  // namespace wf::sim
