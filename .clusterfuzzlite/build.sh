#!/usr/bin/env bash
# Usage, from the checkout: build.sh [TARGET...]
#
# Builds the fuzz targets, or all of them, for ClusterFuzzLite or OSS-Fuzz. $OUT gets the programs,
# their seed corpora and the libraries that they need.
set -euo pipefail
# shellcheck source=ci/common.sh
source ci/common.sh

build=${WORK:-$root/build-oss-fuzz}/warpfuzz
mkdir -p "$build" "$OUT/lib"

# Only launchers and targets get $CXXFLAGS: an instrumented simulator would be many times slower,
# and its edges would drown the kernels'. A file keeps nvcc from splitting flags at commas, and
# nvcc cannot use libc++.
flags=$build/$(cksum <<<"$CXXFLAGS" | cut -d ' ' -f 1).flags
echo "${CXXFLAGS//-stdlib=libc++/}" >"$flags"

# shellcheck disable=SC2016  # $ORIGIN is for the dynamic linker
env -u CFLAGS -u CXXFLAGS cmake --preset default -B "$build" -DWARPFUZZ_BUILD_TESTS=OFF \
  -DCMAKE_CXX_COMPILER="$CXX" -DCMAKE_CUDA_HOST_COMPILER="$CXX" \
  -DCMAKE_CUDA_FLAGS=-allow-unsupported-compiler -DCMAKE_BUILD_RPATH='$ORIGIN/lib;$ORIGIN' \
  -DWARPFUZZ_HOST_FLAGS="@$flags" -DWARPFUZZ_FUZZING_ENGINE="$LIB_FUZZING_ENGINE"

targets=("$@")
if (($# == 0)); then
  targets=(corpus/*/)
  targets=("${targets[@]#corpus/}")
  targets=("${targets[@]%/}")
fi
cmake --build "$build" --parallel "$(nproc)" --target "${targets[@]/#/fuzz_}"

for target in "${targets[@]}"; do
  program=$build/bin/fuzz_$target
  cp "$program" "$OUT"
  ldd "$program" | awk '/libwarpfuzz|libfmt|libstdc\+\+/ { print $3 }' | xargs cp -t "$OUT/lib"

  # The seeds are the choices of the regression cases, and what a short run adds to them.
  seeds=$build/seeds/$target
  mkdir -p "$seeds"
  python3 - "corpus/$target" "$seeds" <<'PYTHON'
import json, pathlib, sys
for case in pathlib.Path(sys.argv[1]).rglob("*.json"):
    if choices := json.loads(case.read_bytes()).get("choices"):
        (pathlib.Path(sys.argv[2]) / case.stem).write_bytes(bytes.fromhex(choices))
PYTHON
  # A finding here is for the fuzzing job to report, and must not fail the build.
  (cd "$build" && "$program" -runs=1000 -seed=1 -verbosity=0 "$seeds") || true
  python3 -m zipfile --create "$OUT/fuzz_${target}_seed_corpus.zip" "$seeds"
done
