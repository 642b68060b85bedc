fleet:
  services:
    - {name: web, region: us-east-1, desired: 8}
    - {name: web, region: us-west-2, min: 2, desired: 2, max: 10}
  databases:
    - {name: orders-east, region: us-east-1, globalCluster: orders}
    - {name: orders-west, region: us-west-2, globalCluster: orders}
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - name: db
      database:
        globalCluster: orders
        arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
        allowDataLoss: false
steps:
  - run: activate shop --to us-west-2
  - change: {switchDatabase: {region: us-east-1, name: orders-east}}
  - sleep: 1m
  - run: restore shop
  - expect: {error: RestoreRefused, fleet: {web: {desired: 8}}}
