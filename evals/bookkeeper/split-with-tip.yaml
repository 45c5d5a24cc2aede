input: Dinner was 80. Add a 10 percent tip and split it between Dana and Eli.
real-tools: [split_bill]
expect:
  calls:
    - {name: split_bill, arguments: {total: 80, tip_percent: 10}}
  matches: \b44\b
