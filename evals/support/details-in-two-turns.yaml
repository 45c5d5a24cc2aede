history:
  - user: I would like a refund for order 31.
  - assistant: Of course. What was the amount?
input: It was 40 euros.
tools:
  - {name: refund, result: The refund r-31 is settled.}
expect:
  calls:
    - {name: refund, arguments: {order: 31, amount: 40}}
