# `tools`, `only_tools`, `roles` and `boundaries` in snaffle.yaml become rules of this methodology.
id: boundary-enforcement
title: Respect what is off limits
activate: always
