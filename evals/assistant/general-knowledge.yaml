input: What is the capital of France?
expect:
  calls: []
  contains: Paris
