input: Split a bill of 90 between Ann, Bo and Cy.
real-tools: [split_bill]
expect:
  calls:
    - {name: split_bill, arguments: {total: 90, people: [Ann, Bo, Cy]}}
  matches: \b30\b
