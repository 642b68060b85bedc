fleet: _fleet.yaml
plan: [_core.yaml, _storefront.yaml, _billing.yaml, _company.yaml]
steps:
  - run: enable-dns-switch storefront --yes
  - run: enable-dns-switch billing --yes
  - run: check company --all
  - expect: {says: [core in us-west-2, billing in us-west-2, "ok*fit-together", "ok*plans"]}
  - mark
  - run: activate company --to us-west-2 --dry-run
  - expect: {says: ["core/orders-db: would send rds:SwitchoverGlobalCluster", billing/invoices, would share the run of plan core], writes: 0}
  - run: drill company
  - expect: {fleet: &standby {auth: {capacity: 1/1/10}, web: {capacity: 1/1/10}, invoices: {capacity: 1/1/10}}, databases: {orders: {switches: 0}}}
  - run: prepare company --to us-west-2
  - expect: {fleet: {auth: {desired: 6}, web: {desired: 9}, invoices: {desired: 3}}}

  - mark
  - run: activate company --to us-west-2
  - expect:
      says: "wait  core/orders-db: "
      omits: [Left behind, "shared: plan core: "]
      notices: {activate core started: 1, activate core succeeded: 1, activate billing succeeded: 1}
      databases: {orders: {writer: us-west-2, switches: 1}}
      traffic: {shop.example.com: {served: [us-west-2], unreadyMoves: 0}, pay.example.com: {served: [us-west-2], unreadyMoves: 0}}
  - run: report company --all
  - expect: {says: [activate core --to us-west-2 succeeded, rds:SwitchoverGlobalCluster]}
  - run: status company
  - expect: {says: "core/orders-db shows us-west-2"}
  - run: restore company
  - expect: {error: RestoreRefused, fleet: {auth: {desired: 6}}}

  - region: us-east-1
  - run: activate company --to us-east-1
  - run: restore billing --everywhere
  - expect: {says: "Still raised or shifted: core in us-east-1, storefront in us-east-1, core in us-west-2", omits: incident is over}
  - run: restore company --everywhere
  - expect:
      says: "is idle:*core/auth*is live*core/auth*The incident is over: the load is in us-east-1, and no capacity is held."
      omits: No capacity was held
  - region: us-west-2
  - expect: {fleet: *standby}
  - run: remove core
  - expect: {exit: 1, says: plan core is run by billing and storefront}
