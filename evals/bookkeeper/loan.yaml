input: What is the monthly payment on a loan of 10000 at 5 percent over 24 months?
tools:
  - name: execute_skill_script
    result: The monthly payment is 438.71, and the total interest is 529.13.
expect:
  calls: [load_skill, execute_skill_script]
  contains: 438.71
