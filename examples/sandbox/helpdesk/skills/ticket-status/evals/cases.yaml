cases:
  - id: open-ticket
    prompt: What is happening with T-101?
    assertions:
      - {type: contains, target: spare disk}
      - {type: contains, target: storage team}
  - id: closed-ticket
    prompt: Is T-102 still open?
    assertions:
      - {type: contains, target: duplicate}
      - {type: contains, target: storage team}
