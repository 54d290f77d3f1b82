#!/usr/bin/env bash
# The installed program runs a built-in target, and writes, compiles and fuzzes a new one.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

expect 0 "softmax" warpfuzz run softmax --runs 50 --seed 1
expect 0 "demo.cu" warpfuzz new demo
expect 0 "demo" warpfuzz run demo.cu --runs 200 --seed 1
