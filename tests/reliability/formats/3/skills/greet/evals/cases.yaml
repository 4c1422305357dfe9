cases:
- assertions:
  - target: ok
    type: contains
  id: case-0
  prompt: task 0
- assertions:
  - target: ok
    type: contains
  id: case-1
  prompt: task 1
- assertions:
  - target: ok
    type: contains
  id: case-2
  prompt: task 2
- id: no-1
  prompt: other 1
  should_trigger: false
- id: no-2
  prompt: other 2
  should_trigger: false
