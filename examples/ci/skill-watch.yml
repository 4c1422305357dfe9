# Checks every skill on a schedule, against the baseline in skills-baseline.gz. Copy it to
# .github/workflows/, and fill in SKILLGAUGE_SOURCE. skillgauge's docs/ci.md explains it.
name: Skill watch

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  SKILLGAUGE_SOURCE: git+https://GIT_HOST/OWNER/skillgauge@COMMIT
  # The model that the team uses now.
  MODEL: claude-sonnet-4-6

jobs:
  watch:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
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

      # Without one, this run records it.
      - name: Import the baseline
        run: if [ -f skills-baseline.gz ]; then skillgauge store import skills-baseline.gz; fi

      # --yes accepts the plan, whose limit grows with your skills. Add --max-cost for a fixed one.
      - name: Check
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: >-
          skillgauge check skills --model "anthropic:$MODEL" --sandbox --fresh --yes
          --output report.html --format markdown >> "$GITHUB_STEP_SUMMARY"

      # Also after a finding: those trials are paid for. Commit the file to keep them.
      - name: Export the results
        if: ${{ !cancelled() }}
        run: skillgauge store export skills-baseline.gz

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: skill-watch
          path: |
            report.html
            skills-baseline.gz
