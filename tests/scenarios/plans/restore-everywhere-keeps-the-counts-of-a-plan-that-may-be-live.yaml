fleet: _fleet.yaml
plan:
  - {name: compute, activate: [{name: up, scale: {resources: [auth]}}]}
  - name: storefront
    activate:
      - {name: scale-up, scale: {resources: [web]}}
      - {name: shared, plan: compute}
      - {name: confirm, approval: {timeout: 1m}}
      - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
  - {name: company, activate: [{name: storefront, plan: storefront}]}
steps:
  - run: enable-dns-switch storefront --yes
  - run: activate company --to us-west-2
  - expect: {exit: 1}
  - say: The customers are in us-east-1, and compute has failed over to us-west-2.
  - run: restore company --dry-run
  - expect: {error: RestoreRefused, says: switchyard restore company --everywhere --dry-run}
  - fault: {region: us-east-1, effect: hang}
  - run: status
  - expect: {says: "Once us-east-1 answers, to give up*switchyard restore company --everywhere", omits: To give up}
  - change: {clearFaults: {}}
  - run: restore company --everywhere --dry-run
  - expect: {says: keep its desired counts}
  - run: restore company --everywhere --yes
  - expect: {fleet: {web: {desired: 1}, auth: {min: 1, desired: 6}}}
