input: What does delivery to Ireland cost?
expect:
  calls: search_knowledge
  matches: \b4\b
