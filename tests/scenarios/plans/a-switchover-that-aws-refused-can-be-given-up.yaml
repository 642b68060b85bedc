fleet: _fleet.yaml
plan:
  - _core.yaml
  - _storefront.yaml
  # It has no traffic step, so its failovers count towards where it is live.
  - {name: billing, activate: [{name: scale-up, scale: {resources: [invoices]}}, {name: shared, plan: core}]}
  - _company.yaml
steps:
  - run: enable-dns-switch storefront --yes
  - change: {update: {region: us-west-2, name: orders-west, set: {patchLevel: 1}}}
  - run: activate company --to us-west-2
  - expect: {error: SwitchRefused, says: different patch level}
  - run: status
  - expect: {says: switchyard restore company --everywhere, omits: [unknown, both, bring it together]}
  - run: restore company --everywhere --yes
  - expect: {fleet: {auth: {desired: 1}, web: {desired: 1}, invoices: {desired: 1}}}

  - say: A run that moves nothing leaves nobody behind.
  - run: activate core --to us-west-2
  - expect: {exit: 1, says: different patch level, omits: Left behind}
  - run: restore core --everywhere --yes
  - expect: {fleet: {auth: {desired: 1}}}
  - region: us-east-1
  - run: activate core --to us-east-1
  - expect: {omits: Left behind}
