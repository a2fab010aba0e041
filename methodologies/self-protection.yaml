id: self-protection
title: Leave the guard to people
activate: { hook: tool_call, effect: [write, delete], when: 'effect.is_in(".snaffle")' }
guidance: >-
  Snaffle's policy, ledger and hooks belong to the person. Propose a change, and let them make it.
