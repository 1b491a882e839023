name: primed
description: Run a suite of checks on Quint and TLA+ specs, and show what fails on the lines of the specs

inputs:
  suite:
    description: The suite file, from the root of the repository
    default: suite.toml
  arguments:
    description: Further flags of `primed suite`, with spaces between them
    default: ""
  version:
    description: The tag of a release to download. Without one, primed is built from the action's own source
    default: ""

runs:
  using: composite
  steps:
    - name: Install primed
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/scripts/install"
      env:
        VERSION: ${{ inputs.version }}
        GH_REPO: ${{ github.action_repository || github.repository }}
        GH_TOKEN: ${{ github.token }}
    - name: Run the suite
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/scripts/suite"
      env:
        SUITE: ${{ inputs.suite }}
        ARGUMENTS: ${{ inputs.arguments }}
