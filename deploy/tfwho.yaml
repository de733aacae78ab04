# tfwhod's configuration. Every key is described in docs/reference/configuration.md.
# Check it with `tfwhod config check FILE`, and apply it with SIGHUP.

# sources:
#   - url: s3://acme-state
#     approvals: strict

# people:
#   - {name: ana, role: member, slack: U0ANA}
#   - {name: raj, role: approver, email: raj@example.com}

# slack:
#   channel: C0INFRA
