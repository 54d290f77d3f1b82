// warpfuzz-nvcc includes this before every pass over a CUDA source. It acts only in the last, which
// compiles nvcc's host code and is the one without __CUDACC__: it embeds the source's PTX and hands
// it to the simulator when the source registers itself with the CUDA runtime.
#pragma once
#pragma GCC system_header

#if defined(__CUDA_ARCH__) && !defined(__CUDACC__)

// One zero-terminated text for each architecture, then an empty one.
asm(".pushsection .rodata\n"
    "warpfuzz_ptx_texts:\n"
    ".include \"warpfuzz_ptx.s\"\n"
    ".byte 0\n"
    ".popsection\n");

extern "C" {

__attribute__((visibility("hidden"))) extern const char warpfuzz_ptx_texts[];

// Weak, so that the same object also links with the real runtime.
__attribute__((weak, visibility("default"))) void warpfuzz_attach_ptx(void** handle,
                                                                      const char* texts,
                                                                      bool counted);

void** __cudaRegisterFatBinary(void* fatbin);

__attribute__((unused)) static void** warpfuzz_register_with_ptx(void* fatbin) {
#ifdef WARPFUZZ_UNCOUNTED
  const bool counted = false;
#else
  const bool counted = true;
#endif
  void** handle = __cudaRegisterFatBinary(fatbin);
  if (warpfuzz_attach_ptx) warpfuzz_attach_ptx(handle, warpfuzz_ptx_texts, counted);
  return handle;
}

}  // extern "C"

#define __cudaRegisterFatBinary warpfuzz_register_with_ptx

#endif
