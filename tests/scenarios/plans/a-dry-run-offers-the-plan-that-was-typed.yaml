fleet: _fleet.yaml
plan: [_core.yaml, _storefront.yaml, _billing.yaml, _company.yaml]
steps:
  - run: enable-dns-switch storefront billing --yes
  - fault: {region: us-east-1, effect: hang}
  - run: activate company --to us-west-2 --dry-run
  - expect:
      exit: 1
      says:
        - switchyard activate company --to us-west-2 --dry-run --ungraceful --region us-west-2
        - "storefront/move: would send PutObject, but only once core/orders-db passes"
        - "billing/move: would send PutObject, but only once core/orders-db passes"
      omits: [switchyard activate core, Run by plan]

  - say: With nothing held, a restore does not wait for the silent Region.
  - run: restore company
  - expect: {within: 40s}
