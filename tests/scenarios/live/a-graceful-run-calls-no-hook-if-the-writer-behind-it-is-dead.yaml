fleet: _fleet.yaml
plan:
  activate:
    - {name: drain, lambda: {}}
    - name: db
      database:
        globalCluster: orders
        arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
        allowDataLoss: true
timeout: 15m
steps:
  - fault: {region: us-east-1, effect: hang}
  - run: activate shop --to us-west-2
  - expect:
      error: SwitchRefused
      says: "moved nothing, because step db would fail*resume shop --ungraceful"
      hooks: {drain: 0}
  - run: resume shop --ungraceful
  - expect: {hooks: {drain: 1}, databases: {orders: {writer: us-west-2}}}
