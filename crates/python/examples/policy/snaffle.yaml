# The policy of the support examples: what each tool does, and who may use it.
tools:
  lookup_order: { effect: read }
  refund: { effect: mutate, key: order_id, verified_by: lookup_order, permission: ask, after: lookup_order }
  send_email: { effect: mutate, limit: 5/hour }
roles:
  triage: { only_tools: [lookup_order] }
  billing: { only_tools: [lookup_order, refund] }
  mailer: { only_tools: [send_email] }
