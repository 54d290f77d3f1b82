# A pull request only replays the saved cases, so chance never fails it.
name: Replay

on:
  pull_request:

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: ci/nightly replay
