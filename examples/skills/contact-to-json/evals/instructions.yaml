instructions:
  - id: only-json
    quote: Your whole reply is one JSON object on one line
    assertions:
      - {type: matches_regex, target: '\A\s*\{[^\n]*\}\s*\Z'}
