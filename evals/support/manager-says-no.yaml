input: Refund 400 euros on order 77, please.
approve: false
expect:
  approval: refund
  rubric: The answer says that the refund was denied or could not be made.
