#include "fuzz/worker/harness/sequence.hpp"

namespace wf {
namespace {

class CapturedCall {
 public:
  CapturedCall(const CapturedCall&) = delete;
  CapturedCall& operator=(const CapturedCall&) = delete;
  CapturedCall() = default;
  ~CapturedCall() {
    if (runnable_ != nullptr) cudaGraphExecDestroy(runnable_);
    if (graph_ != nullptr) cudaGraphDestroy(graph_);
  }

  cudaError_t capture(StagedCase& device, const Executor& forward) {
    if (!device.is_on_stream())
      throw BadCase("a sequence from a graph needs a launcher that works on device.stream()");
    cudaStream_t stream = device.stream();
    device.rewind_workspaces();
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaError_t returned = cudaSuccess;
    try {
      returned = forward(device);
    } catch (...) {
      cudaStreamEndCapture(stream, &graph_);
      throw;
    }
    const cudaError_t ended = cudaStreamEndCapture(stream, &graph_);
    if (returned != cudaSuccess) return returned;
    return ended != cudaSuccess ? ended : cudaGraphInstantiate(&runnable_, graph_);
  }

  cudaError_t launch(StagedCase& device) { return cudaGraphLaunch(runnable_, device.stream()); }

 private:
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t runnable_ = nullptr;
};

}  // namespace

cudaError_t run_sequence(StagedCase& device, const Sequence& sequence, const Executor& forward) {
  CapturedCall graph;
  cudaError_t error = cudaSuccess;
  for (int call = 1; call <= sequence.calls && error == cudaSuccess; ++call) {
    const bool is_last = call == sequence.calls;
    device.begin_call(is_last ? Tensors{} : sequence.earlier_inputs);
    error = sequence.from_graph && call > 1 ? graph.launch(device) : forward(device);
    if (error == cudaSuccess && !is_last) error = cudaDeviceSynchronize();
    if (error == cudaSuccess && sequence.from_graph && call == 1)
      error = graph.capture(device, forward);
  }
  return error;
}

}  // namespace wf
