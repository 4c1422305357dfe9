# Fails a pull request whose edit makes a skill worse. Copy it to .github/workflows/, and fill in
# SKILLGAUGE_SOURCE. skillgauge's docs/ci.md explains it.
name: Skill gate

on:
  # Never pull_request_target: it would hand the key to a stranger's checkout.
  pull_request:
    paths: ["skills/**"]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: skill-gate-${{ github.ref }}
  cancel-in-progress: true

env:
  SKILLGAUGE_SOURCE: git+https://GIT_HOST/OWNER/skillgauge@COMMIT
  MODEL: claude-sonnet-4-6
  # In US dollars, for one run. A run that reaches it fails, and names what it did not finish.
  MAX_COST: "20"

jobs:
  gate:
    # A fork's pull request gets no secrets, so it could not be measured.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # Not the working folder, where skillgauge would obey the pull request's skillgauge.toml.
          path: checkout
          # The merge commit and its parents. The first parent is the base branch.
          fetch-depth: 2
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Install skillgauge and its sandbox
        run: |
          python -m pip install "$SKILLGAUGE_SOURCE"
          sudo apt-get update && sudo apt-get install -y bubblewrap
          # Ubuntu forbids the user namespaces that bubblewrap needs.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # It brings drafted cases and paid trials. From the base branch, so the edit cannot forge it.
      - name: Import the baseline
        run: |
          if git -C checkout show HEAD^1:skills-baseline.gz > baseline.gz 2> /dev/null; then
            skillgauge store import baseline.gz
          fi

      - name: Check the edited skills
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: >-
          skillgauge check checkout/skills --model "anthropic:$MODEL" --against HEAD^1
          --sandbox --max-cost "$MAX_COST" --output junit.xml --format markdown > report.md

      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          # An earlier comment must not stand for a run that gave no report.
          [ -s report.md ] || echo "skillgauge gave no report. See the job's log." > report.md
          cat report.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --body-file report.md --edit-last --create-if-none

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: skill-gate-junit
          path: junit.xml
