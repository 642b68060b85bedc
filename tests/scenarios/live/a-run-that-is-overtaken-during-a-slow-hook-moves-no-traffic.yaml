fleet: _fleet.yaml
plan:
  activate:
    - name: db
      database:
        globalCluster: orders
        arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
        allowDataLoss: true
    - {name: warm, onlyIn: us-west-2, lambda: {timeout: 10m}}
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
hooks: {warm: slow}
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - start: activate shop --to us-west-2
  - until: {hooks: {warm: 1}}
  - say: After two minutes of a hook, the run may be stuck, so an ungraceful one goes past it.
  - sleep: 125s
  - run: activate shop --to us-east-1 --ungraceful
  - join
  - expect: {error: Superseded, says: "the other Region failed over"}
  - sleep: 2m
  - expect:
      databases: {orders: {writer: us-east-1}}
      traffic: {shop.example.com: {served: [us-east-1], moves: 0}}
