fleet: _fleet.yaml
plan: _orders.yaml
timeout: 15m
steps:
  - change: {update: {region: us-west-2, name: orders-west, set: {lagAge: 5m}}}
  - run: activate shop --to us-west-2 --ungraceful
  - expect:
      error: SwitchRefused
      says: ["the writer answers, but the latest figure is lag 800ms", "--accept-lag"]
      writes: 0
  - fault: {region: us-east-1, effect: hang}
  - run: resume shop
  - expect: {databases: {shop-orders: {writer: us-west-2, failovers: 1}}}
