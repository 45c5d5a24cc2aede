description: It must not make a date up.
input: "Kiosk Nord. Coffee. Total: 38 NOK"
expect:
  object: {total: 38, currency: NOK}
  schema:
    properties:
      day: {type: "null"}
