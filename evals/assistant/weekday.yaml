input: What day of the week was 1969-07-20?
real-tools: [weekday_of]
expect:
  calls:
    - {name: weekday_of, arguments: {day: 1969-07-20}}
  contains: Sunday
