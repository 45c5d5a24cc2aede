"""Tables and queries, one module per aggregate. The only place with SQL."""
