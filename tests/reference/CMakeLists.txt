warpfuzz_test(reference_test SOURCES *.cpp LIBRARIES warpfuzz::core warpfuzz::operators)
