input: What is 12 plus 30?
expect:
  calls: []
  matches: \b42\b
