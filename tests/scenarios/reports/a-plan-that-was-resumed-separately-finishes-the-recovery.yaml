fleet: _fleet.yaml
plan:
  - name: shop
    activate:
      - {name: scale-up, scale: {timeout: 40s, resources: [checkout]}}
      - {name: move-traffic, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
  - {name: company, recoveryTimeObjective: 5m, activate: [{name: shop, plan: shop}]}
timeout: 5m
steps:
  - run: enable-dns-switch shop --yes
  - change: {update: {region: us-west-2, name: checkout, set: {placementCap: 4}}}
  - run: activate company --to us-west-2
  - expect: {error: StepTimedOut}
  - run: report company
  - expect: {says: FAIL  The recovery did not finish}
  - run: resume shop --accept checkout=4
  - run: COLUMNS=120 report company
  - expect:
      says:
        - "warn  Customers were moved*within the objective of 5m. Plan shop failed at first, and was*resumed*separately."
        - "all its plans had succeeded*the run of plan company itself failed (StepTimedOut), and was not resumed"
      omits: did not finish
  - run: report --since 1d
  - expect: {says: company  us-west-2  1 short, omits: did not finish}
