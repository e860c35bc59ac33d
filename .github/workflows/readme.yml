# The README's two commands, on a fresh machine.
name: README

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  commands:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Send a command through the example plugins
        run: >-
          KWARD_CONFIG_PATH=plugins_example/config.json ./run kward-host --plugins plugins_example
          emit shell_command_before command="git push --force origin topic"
      - name: Run the tests
        run: ./run pytest
