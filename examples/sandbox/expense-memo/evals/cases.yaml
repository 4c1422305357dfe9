cases:
  - id: trip
    prompt: Write the memo for expenses.csv.
    files:
      expenses.csv: |
        item,amount
        Train,84.50
        Hotel,120.00
    assertions:
      - {type: contains, file: memo.docx, target: Hotel | 120.00}
      - {type: contains, file: memo.docx, target: Total | 204.50}
  - id: refund
    prompt: I need a memo of expenses.csv. One line is a refund.
    files:
      expenses.csv: |
        item,amount
        Monitor,300
        Refund,-45.10
    assertions:
      - {type: contains, file: memo.docx, target: Total | 254.90}
