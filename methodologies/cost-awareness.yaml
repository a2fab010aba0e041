id: cost-awareness
title: Mind the cost
activate: { match: { output_over: 100000 } }
guidance: >-
  That output was very large. Filter it, or read only the part that you need.
