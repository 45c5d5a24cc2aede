input: How many days are there from 2027-01-15 to 2027-03-01?
real-tools: [days_between]
expect:
  calls:
    - {name: days_between, arguments: {start: 2027-01-15, end: 2027-03-01}}
  matches: \b45\b
