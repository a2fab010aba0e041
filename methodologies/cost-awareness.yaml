id: cost-awareness
title: Mind the cost
activate: { hook: tool_result, when: event.output_size > 100000 }
guidance: >-
  That output was very large. Filter it, or read only the part that you need.
