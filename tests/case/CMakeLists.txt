warpfuzz_test(case_tests SOURCES *.cpp ../draw/*.cpp ../shrink/*.cpp LIBRARIES warpfuzz::operators)
