name: ninefold audit
description: Counts the retry attempts in an AWS app, and annotates what is unsafe. Needs Rust 1.95 and a C compiler.

inputs:
  paths:
    description: Folders or templates to audit, one a line
    default: .
  baseline:
    description: A baseline file. Only new or worse findings then fail
    default: ""
  fail-on:
    description: error, warning, note or never. The default is that of ninefold.toml, or error
    default: ""
  arguments:
    description: Further options, one a line, such as --rate=Charge=200
    default: ""
  sarif-file:
    description: Where to write a SARIF report as well
    default: ""

runs:
  using: composite
  steps:
    - name: Identify the source
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock crates -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "key=ninefold-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$hash" >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/ninefold

    - name: Build ninefold
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --force --path crates/ninefold --root "$RUNNER_TEMP/ninefold"

    # Saved before the audit, since a job that fails saves nothing at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/ninefold

    - name: Audit
      shell: bash
      env:
        NINEFOLD_PATHS: ${{ inputs.paths }}
        NINEFOLD_BASELINE: ${{ inputs.baseline }}
        NINEFOLD_FAIL_ON: ${{ inputs.fail-on }}
        NINEFOLD_ARGUMENTS: ${{ inputs.arguments }}
        NINEFOLD_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        words=()
        add_lines() {
          while IFS= read -r line; do
            if [[ -n $line ]]; then words+=("$line"); fi
          done <<<"$1"
        }
        add_lines "${NINEFOLD_BASELINE:+--baseline=$NINEFOLD_BASELINE}"
        add_lines "${NINEFOLD_FAIL_ON:+--fail-on=$NINEFOLD_FAIL_ON}"
        add_lines "$NINEFOLD_ARGUMENTS"
        words+=(--)
        add_lines "$NINEFOLD_PATHS"
        audit() { "$RUNNER_TEMP/ninefold/bin/ninefold" audit --format "$1" "${words[@]}"; }

        # The last run reports the same errors, and its status is the step's.
        audit markdown >>"$GITHUB_STEP_SUMMARY" 2>/dev/null || true
        if [[ -n $NINEFOLD_SARIF_FILE ]]; then
          mkdir -p "$(dirname -- "$NINEFOLD_SARIF_FILE")"
          audit sarif >"$NINEFOLD_SARIF_FILE" 2>/dev/null || true
        fi
        audit github
