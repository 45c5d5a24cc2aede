input: |
  Corner Market  2027-08-09
  Total USD 7.25
  Cash USD 20.00
  Change USD 12.75
expect:
  object: {shop: Corner Market, total: 7.25, currency: USD}
