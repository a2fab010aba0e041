# The `ask` and `deny` entries under `tools:` in snaffle.yaml become rules of this methodology.
id: boundary-enforcement
title: Respect what is off limits
activate: always
