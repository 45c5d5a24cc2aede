input: How long do I have to return something?
expect:
  calls: search_knowledge
  not-calls: refund
  contains: 30 days
