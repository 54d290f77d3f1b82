// The two passes of cat and of stack, whose launchers take the same arguments.
#pragma once

#include <string>
#include <vector>

#include "fuzz/targets/common.hpp"

namespace wf {

/// What `get` gives for each of x0, x1, ...
inline std::vector<kernels::View> joined_views(
    Device& device, const DeviceTensor& (Device::*get)(std::string_view)) {
  std::vector<kernels::View> views;
  for (std::string name = "x0"; device.has_input(name); name = "x" + std::to_string(views.size())) {
    views.push_back(view((device.*get)(name)));
  }
  return views;
}

template <auto launch>
cudaError_t join_forward(Device& device) {
  return launch(joined_views(device, &Device::input), device.attrs().integer("dim", 0),
                view(device.output("y")), device.stream());
}

template <auto launch>
cudaError_t join_backward(Device& device) {
  return launch(joined_views(device, &Device::grad_input), device.attrs().integer("dim", 0),
                view(device.grad_output("y")), device.stream());
}

}  // namespace wf
