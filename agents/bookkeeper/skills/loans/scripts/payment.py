"""The monthly payment and total interest of a fixed-rate loan."""

import argparse

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("amount", type=float)
parser.add_argument("yearly_percent", type=float)
parser.add_argument("months", type=int)
loan = parser.parse_args()
if loan.amount <= 0 or loan.months <= 0 or loan.yearly_percent < 0:
    parser.error("the amount and the months must be above 0, and the rate at least 0")

rate = loan.yearly_percent / 1200
payment = loan.amount * (rate / (1 - (1 + rate) ** -loan.months) if rate else 1 / loan.months)
print(f"monthly payment: {payment:.2f}")
print(f"total interest: {max(payment * loan.months - loan.amount, 0):.2f}")
