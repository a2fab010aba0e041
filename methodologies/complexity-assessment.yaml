id: complexity-assessment
title: Size the work honestly
activate:
  - hook: plan
  - role: plan
  - phase: plan
guidance: >-
  Say how large the work is, and say so again if it grows.
