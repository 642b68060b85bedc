fleet: _fleet.yaml
plan: _plan.yaml
schedules: true
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - change: {update: {region: us-west-2, name: orders-west, set: {writer: true}}}
  - sleep: 2m
  - expect:
      notices: {"is apart*activate shop --to us-west-2*activate shop --to us-east-1*event=apart": 1}
      traffic: {shop.example.com: {served: [us-east-1], moves: 0}}
      databases: {orders: {writer: us-west-2}}
  - run: activate shop --to us-west-2
  - run: status shop
  - expect: {omits: APART, says: "Live: us-west-2"}
