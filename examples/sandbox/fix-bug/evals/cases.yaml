cases:
  - id: median-of-even-count
    prompt: median([1, 2, 3, 4]) in stats.py gives 3, and should give 2.5. Fix it.
    fixtures: [stats.py]
    setup: &repository git init -q && echo __pycache__ > .gitignore && git add . && git commit -qm Start
    check_files: [test_median.py]
    assertions:
      - {type: command, target: python3 -m unittest test_median}
      - &committed {type: command, target: git diff --quiet && git log -1 --format=%s | grep ^Fix}
  - id: mean-of-nothing
    prompt: mean([]) in stats.py divides by zero. It should raise ValueError. Fix it.
    fixtures: [stats.py]
    setup: *repository
    check_files: [test_mean.py]
    assertions:
      - {type: command, target: python3 -m unittest test_mean}
      - *committed
