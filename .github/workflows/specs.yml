name: Specs

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  box-office:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          suite: examples/box-office/suite.toml
          arguments: --strict
      - name: Hold the program to its spec
        shell: bash
        run: >
          cargo run --quiet --example box-office -- --fixed |
          primed replay examples/box-office/BoxOffice.tla --log - --mapping examples/box-office/mapping.toml --github
