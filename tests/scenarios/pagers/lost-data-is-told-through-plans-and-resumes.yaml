fleet: ../plans/_fleet.yaml
plan:
  - ../plans/_core.yaml
  - name: storefront
    activate:
      - {name: shared, plan: core}
      - {name: verify, lambda: {}}
hooks: {verify: failed}
steps:
  - fault: {region: us-east-1, effect: hang}
  - run: activate storefront --to us-west-2 --ungraceful
  - expect:
      error: HookFailed
      notices: {"activate storefront failed*At risk: core/orders-db loses the writes that were not replicated": 1}

  - say: The resume sends no failover, and still says what the recovery lost.
  - mark
  - hooks: {verify: ok}
  - run: resume storefront
  - expect:
      says: "At risk: core/orders-db loses"
      notices: {"activate storefront succeeded*At risk: core/orders-db loses": 1}
      databases: {orders: {failovers: 1}}
  - run: status
  - expect: {says: "storefront*At risk: core/orders-db loses"}
