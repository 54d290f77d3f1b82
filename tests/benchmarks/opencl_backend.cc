// The workloads on the first OpenCL device, which is PoCL's or Oclgrind's.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <fstream>
#include <iterator>

#include "tests/benchmarks/backend.hpp"

namespace wf::benchmarks {
namespace {

std::string read_kernels() {
  std::ifstream file(KERNELS_PATH);
  return {std::istreambuf_iterator<char>(file), {}};
}

struct Device {
  cl::Context context{CL_DEVICE_TYPE_ALL};
  cl::CommandQueue queue{context};
  cl::Program program{context, read_kernels(), true};
  std::array<cl::Kernel, 4> kernels{{{program, "row_reduction"},
                                     {program, "gather_atomics"},
                                     {program, "transpose"},
                                     {program, "divergent_loop"}}};

  /// Copying at creation spares the peer a command.
  [[nodiscard]] cl::Buffer upload(const Words& words) const {
    if (words.empty()) return {};
    return {context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, words.size() * 4,
            const_cast<std::uint32_t*>(words.data())};
  }
};

}  // namespace

void run(const Job& job, Words& out) {
  static Device& device = *new Device;
  if (job.clears_output) std::fill(out.begin(), out.end(), 0);
  const cl::Buffer values = device.upload(job.values);
  const cl::Buffer indices = device.upload(job.indices);
  const cl::Buffer result = job.clears_output
                                ? device.upload(out)
                                : cl::Buffer(device.context, CL_MEM_READ_WRITE, out.size() * 4);
  cl::Kernel& kernel = device.kernels[static_cast<int>(job.workload)];
  kernel.setArg(0, values);
  kernel.setArg(1, indices);
  kernel.setArg(2, result);
  kernel.setArg(3, job.rows);
  kernel.setArg(4, job.columns);
  device.queue.enqueueNDRangeKernel(kernel, cl::NullRange,
                                    {job.grid[0] * job.block[0], job.grid[1] * job.block[1]},
                                    {job.block[0], job.block[1]});
  device.queue.enqueueReadBuffer(result, CL_TRUE, 0, out.size() * 4, out.data());
}

}  // namespace wf::benchmarks
