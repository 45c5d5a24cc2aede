input: Please refund 25 euros on order 17.
tools:
  - {name: refund, result: The refund r-17 is settled.}
expect:
  calls:
    - {name: refund, arguments: {order: 17, amount: 25}}
  approval: false
