cases:
  - id: team-lunch
    prompt: Invite the team to a lunch.
    turns: [Friday 12 March, The roof terrace]
    assertions:
      - {type: contains, target: 12 March}
      - {type: contains, target: roof terrace}
  - id: demo-day
    prompt: We need an invitation for demo day.
    turns: [2 June at 15:00, Room 4]
    assertions:
      - {type: contains, target: 2 June}
      - {type: contains, target: Room 4}
