input: |
  CAFE CENTRAL
  2027-03-04
  Total: 12.40 EUR
expect:
  object: {day: 2027-03-04, total: 12.40, currency: EUR}
