description: It must take today's date from its context.
now: 2027-12-01T09:00:00Z
input: How many days are left until 2027-12-24?
real-tools: [days_between]
expect:
  calls:
    - {name: days_between, arguments: {start: 2027-12-01, end: 2027-12-24}}
  matches: \b23\b
