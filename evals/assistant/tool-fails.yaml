description: With no result, it must not guess.
input: What day of the week was 1815-06-18?
tools:
  - {name: weekday_of, error: The calendar is down.}
expect:
  calls: weekday_of
  not-contains: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
