id: bounded-loops
title: Know when to stop
activate: { hook: tool_result, incident: true, match: { effect: exec }, when: session.incident.fixes >= 3 }
guidance: >-
  Three fixes have not changed this failure. Step back, and if you have no new evidence, tell the person what
  you tried.
