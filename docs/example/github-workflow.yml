# Copy this to .github/workflows/warpfuzz.yml. It expects warpfuzz as a submodule in
# third_party/warpfuzz, targets in fuzz/NAME.cu, and their saved cases in corpus/NAME/.
name: warpfuzz

on:
  pull_request:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: warpfuzz-${{ github.ref }}

env:
  WARPFUZZ_NIGHTLY: nightly

jobs:
  replay:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: {submodules: true}
      - run: third_party/warpfuzz/ci/nightly replay fuzz/*.cu

  shard:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix: {shard: [0, 1]}
    steps:
      - uses: actions/checkout@v4
        with: {submodules: true}
      - uses: actions/cache/restore@v4
        with: {path: nightly/last, key: warpfuzz-, restore-keys: warpfuzz-}
      - run: >
          third_party/warpfuzz/ci/nightly shard ${{ matrix.shard }}/${{ strategy.job-total }}
          --time 1800 fuzz/*.cu
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: "shard-${{ matrix.shard }}", path: nightly/shards, overwrite: true}

  merge:
    needs: shard
    if: ${{ !cancelled() && github.event_name != 'pull_request' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: {submodules: true}
      - uses: actions/download-artifact@v4
        with: {pattern: shard-*, merge-multiple: true, path: nightly/shards}
      - run: third_party/warpfuzz/ci/nightly merge
      - if: ${{ !cancelled() && hashFiles('nightly/last/report.html') != '' }}
        uses: actions/cache/save@v4
        with: {path: nightly/last, key: "warpfuzz-${{ github.run_id }}-${{ github.run_attempt }}"}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: campaign, path: nightly/last, overwrite: true}
