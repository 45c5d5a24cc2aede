history:
  - user: What day of the week was 2000-01-01?
  - call: {name: weekday_of, arguments: {day: 2000-01-01}, result: Saturday}
  - assistant: It was a Saturday.
input: And 2010-01-01?
real-tools: [weekday_of]
expect:
  calls:
    - {name: weekday_of, arguments: {day: 2010-01-01}}
  contains: Friday
