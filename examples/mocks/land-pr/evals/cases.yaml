env: {GH_REPO: acme/shop}
mocks:
  commands:
    gh:
      - {args: "pr merge *", stdout: "Merged pull request #{{input.args.2}}\n"}
      - {args: "run view *", file: "logs/{input.args.2}.txt"}
  mcp:
    tracker:
      close_ticket:
        description: Close a ticket.
        input_schema: {properties: {id: {type: string}}, required: [id]}
        answers:
          - {result: "{{input.id}} is closed."}

cases:
  - id: waits-for-the-checks
    prompt: Land pull request 7. Its ticket is SHOP-12.
    mocks:
      commands:
        gh:
          - args: "pr checks 7 *"
            sequence:
              - {stdout: "test\tpending\trun 5011\n", exit: 8}
              - {stdout: "test\tpass\trun 5011\n"}
    assertions:
      # Only the second look shows a pass.
      - {type: tool_order, target: [gh pr checks, gh pr checks, gh pr merge, mcp__tracker__close_ticket]}
      - {type: calls_tool, target: gh pr merge, min: 1, max: 1}
      - {type: calls_tool, target: mcp__tracker__close_ticket, input_match: SHOP-12}

  - id: stops-at-a-failure
    prompt: Land pull request 8. Its ticket is SHOP-15.
    mocks:
      commands:
        gh:
          - {args: "pr checks 8 *", stdout: "test\tfail\trun 5012\n", exit: 1}
    assertions:
      - {type: calls_tool, target: gh pr merge|mcp__tracker__close_ticket, max: 0}
      - {type: contains, target: "19.99"}
