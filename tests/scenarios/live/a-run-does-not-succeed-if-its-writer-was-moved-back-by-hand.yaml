fleet: _fleet.yaml
plan:
  activate:
    - name: db
      database:
        globalCluster: orders
        arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
        allowDataLoss: true
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
    - {name: verify, lambda: {}}
hooks: {verify: pending}
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - start: activate shop --to us-west-2
  - until: {hooks: {verify: ">= 1"}}
  - change: {update: {region: us-east-1, name: orders-east, set: {writer: true}}}
  - hooks: {verify: ok}
  - join
  - expect:
      error: SwitchRefused
      says: "the writer that step db brought to us-west-2 has been moved since*activate shop --to us-west-2"
  - run: status shop
  - expect: {says: "APART: step move sends customers to us-west-2, but the writer of step db is in us-east-1"}
