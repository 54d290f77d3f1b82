#!/usr/bin/env bash
# The manual's example project passes its three tests, and all three catch a bug typed into it.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

cp -r "$prefix/share/doc/warpfuzz/example" "my project"
cmake -S "my project" -B build -G Ninja -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_CUDA_ARCHITECTURES=80-virtual
cmake --build build --parallel 1
expect 0 "0 tests failed out of 3" ctest --test-dir build --output-on-failure
expect 0 "libcudart" readelf --dynamic build/gpu/fuzz_row_sum

sed -i 's/i < width/i <= width/' "my project/row_sum.cu"
cmake --build build --parallel 1
for test in corpus property unit; do
  expect 8 "row_sum.cu:7" ctest --test-dir build --output-on-failure -R "$test"
done
