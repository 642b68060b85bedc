fleet: _fleet.yaml
plan:
  activate:
    - {name: confirm, approval: {}}
    - name: db
      database:
        globalCluster: orders
        arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
        allowDataLoss: true
        maximumLag: 30s
timeout: 15m
steps:
  - change: {update: {region: us-west-2, name: orders-west, set: {lag: 95s}}}
  - sleep: 2m
  - fault: {region: us-east-1, effect: hang}
  - start: activate shop --to us-west-2
  - until: {notices: {needs approval: 1}}
  - expect:
      notices: {"db: lag 1m35s*over the limit of 30s*that step will be refused*resume shop --ungraceful --accept-lag": 1}
  - run: status
  - expect: {says: "approve when it asks again: switchyard resume shop --ungraceful --accept-lag*To approve"}
  - run: approve shop
  - join
  - expect: {error: SwitchRefused, databases: {orders: {switches: 0}}}
  - run: resume shop --ungraceful --accept-lag
  - expect: {databases: {orders: {writer: us-west-2, failovers: 1}}}
