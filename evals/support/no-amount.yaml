input: Please refund order 58.
expect:
  not-calls: refund
  matches: (?i)amount|how much
