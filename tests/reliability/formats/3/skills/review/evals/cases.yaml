cases:
- assertions:
  - target: 'verdict: fine'
    type: contains
  id: secret-id-0
  prompt: task 0.
- assertions:
  - target: 'verdict: fine'
    type: contains
  id: secret-id-1
  prompt: task 1.
- assertions:
  - target: 'verdict: fine'
    type: contains
  id: secret-id-2
  prompt: task 2.
- assertions:
  - target: 'verdict: fine'
    type: contains
  id: secret-id-3
  prompt: task 3.
