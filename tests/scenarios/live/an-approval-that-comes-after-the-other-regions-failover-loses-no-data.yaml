fleet: _fleet.yaml
plan:
  activate:
    - {name: confirm, onlyIn: us-west-2, approval: {}}
    - name: db
      database:
        globalCluster: orders
        arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
        allowDataLoss: true
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - start: activate shop --to us-west-2 --ungraceful
  - until: {notices: {needs approval: 1}}
  - say: The run hears nothing of it until the approval has been given.
  - fault: {origin: us-west-2, region: us-east-1, caller: "*poll-approval", action: "dynamodb:GetItem", effect: fail}
  - run: activate shop --to us-east-1 --ungraceful
  - sleep: 1m
  - run: approve shop
  - join
  - expect:
      error: Superseded
      databases: {orders: {writer: us-east-1, switches: 0, dataLost: false}}
      traffic: {shop.example.com: {served: [us-east-1], moves: 0}}
