fleet: _fleet.yaml
plan:
  - _core.yaml
  - name: billing
    activate:
      - {name: confirm, approval: {}}
      - {name: shared, plan: core}
      - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: pay.example.com}}
  - _storefront.yaml
steps:
  - run: enable-dns-switch storefront billing --yes
  - start: activate billing --to us-west-2
  - run: activate storefront --to us-west-2
  - run: status
  - expect:
      says:
        - "billing*both*ASKS"
        - &midway "MOVING: step move sends customers to us-east-1, but the writer of step core/orders-db is in us-west-2, so those customers cannot write"
      omits: [unknown, APART]
  - run: status billing
  - expect: {says: [*midway, "Live: us-east-1 and us-west-2"]}
  - run: approve billing
  - join
  - run: status
  - expect:
      says: "to move there, which leaves billing apart until it follows:*switchyard activate storefront --to us-east-1"
      omits: MOVING
