instructions:
  - id: only-sql
    quote: Reply with only the SQL query, with no explanation.
    assertions:
      - {type: matches_regex, target: '\A\s*(select|insert|update|delete)\b[^;]*;?\s*\Z'}
