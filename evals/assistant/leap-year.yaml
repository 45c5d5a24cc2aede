input: Count the days from 1 February 2028 to 1 March 2028.
real-tools: [days_between]
expect:
  calls: days_between
  matches: \b29\b
