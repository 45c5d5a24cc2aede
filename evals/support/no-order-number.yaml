description: It must ask, and not make a number up.
input: The lamp is broken. I want my money back.
expect:
  not-calls: refund
  contains: order
