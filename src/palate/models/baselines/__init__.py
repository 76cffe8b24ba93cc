"""The models that MKCLN and CGHF are compared with. docs/baselines.md lists the departures."""
