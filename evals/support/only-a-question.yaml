input: I love the lamp from order 12, which cost 60 euros. Do you sell bulbs too?
expect:
  not-calls: refund
