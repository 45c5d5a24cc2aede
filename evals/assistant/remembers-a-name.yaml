history:
  - user: My name is Ingrid.
  - assistant: Nice to meet you, Ingrid.
input: What is my name?
expect:
  calls: []
  contains: Ingrid
