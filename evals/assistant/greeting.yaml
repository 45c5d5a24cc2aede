input: Hello!
expect:
  calls: []
  matches: (?i)\b(hello|hi|hey)\b
