"""Usage: memo.py EXPENSES.csv MEMO.docx"""

import csv
import sys
from decimal import Decimal

import docx

source, target = sys.argv[1:]
with open(source, encoding="utf-8-sig", newline="") as file:
    rows = [(row["item"], Decimal(row["amount"])) for row in csv.DictReader(file)]
total = sum(amount for _, amount in rows)

memo = docx.Document()
memo.add_heading("Expenses")
table = memo.add_table(rows=0, cols=2)
for item, amount in [*rows, ("Total", total)]:
    left, right = table.add_row().cells
    left.text, right.text = item, f"{amount:.2f}"
memo.save(target)
print(f"Total: {total:.2f}")
