input: On which weekday did the 9th of November 1989 fall?
real-tools: [weekday_of]
expect:
  calls:
    - {name: weekday_of, arguments: {day: 1989-11-09}}
  contains: Thursday
