warpfuzz_test(judge_test SOURCES *.cpp LIBRARIES warpfuzz::core warpfuzz::operators)
