fleet: _fleet.yaml
plan:
  activate:
    - {name: scale-up, scale: {timeout: 5m, resources: [web]}}
    - name: db
      needs: []
      database:
        globalCluster: orders
        arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
        allowDataLoss: true
    - {name: move, needs: [scale-up, db], dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - run: activate shop --to us-west-2
  - change: {update: {region: us-east-1, name: web, set: {desired: 2, running: 2, placementCap: 2}}}
  - run: activate shop --to us-east-1
  - expect:
      error: StepTimedOut
      databases: {orders: {writer: us-west-2, switches: 1}}
      traffic: {shop.example.com: {served: [us-west-2], moves: 1}}
  - change: {update: {region: us-east-1, name: web, set: {placementCap: null}}}
  - run: resume shop --region us-east-1
  - expect:
      databases: {orders: {writer: us-east-1, dataLost: false}}
      traffic: {shop.example.com: {served: [us-east-1], unreadyMoves: 0}}
