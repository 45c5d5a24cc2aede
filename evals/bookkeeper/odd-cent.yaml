input: Ann, Bo and Cy share a bill of 100. What does each of them pay?
real-tools: [split_bill]
expect:
  calls: split_bill
  contains: [33.34, 33.33]
