fleet: _fleet.yaml
plan:
  activate:
    - name: db
      database:
        globalCluster: orders
        arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
        allowDataLoss: true
    - {name: warm, lambda: {}}
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
hooks: {warm: pending}
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - start: activate shop --to us-west-2
  - until: {hooks: {warm: ">= 1"}}
  - change: {update: {region: us-east-1, name: orders-east, set: {writer: true}}}
  - hooks: {warm: ok}
  - join
  - expect:
      error: SwitchRefused
      says: "the writer that step db brought to us-west-2 has been moved since*activate shop --to us-west-2"
      traffic: {shop.example.com: {served: [us-east-1], moves: 0}}
