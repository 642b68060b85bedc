fleet: ../plans/_fleet.yaml
plan:
  recoveryTimeObjective: 2m
  activate:
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
    - {name: confirm, approval: {timeout: 1h}}
schedules: true
steps:
  - run: enable-dns-switch shop --yes
  - start: activate shop --to us-west-2
  - sleep: 5m
  - run: status
  - expect: {says: ASKS, omits: LATE, notices: {event=overObjective: 0}}
  - run: report shop
  - expect: {says: within the objective of 2m}
