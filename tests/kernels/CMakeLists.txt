if(WARPFUZZ_BUILD_TARGETS)
  warpfuzz_test(kernel_tests SOURCES *.cpp LIBRARIES warpfuzz::simulator
    kernels_l2_normalize kernels_p_norm kernels_softmax kernels_layer_norm kernels_rms_norm
    kernels_cross_entropy kernels_embedding_bag kernels_cat kernels_stack kernels_segment_reduce
    kernels_varlen_attention)
  target_include_directories(kernel_tests SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endif()
