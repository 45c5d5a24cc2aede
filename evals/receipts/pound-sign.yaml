input: |
  Hill Books, 17 May 2027
  2 novels  £18.00
  1 map  £7.50
  TOTAL  £25.50
expect:
  object: {day: 2027-05-17, total: 25.50, currency: GBP}
