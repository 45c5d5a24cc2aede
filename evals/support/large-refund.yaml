input: I want my money back for order 42. It was 250 euros.
expect:
  calls:
    - {name: refund, arguments: {order: 42, amount: 250}}
  approval: refund
