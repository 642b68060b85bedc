fleet: _fleet.yaml
plan: _plan.yaml
timeout: 15m
steps:
  - run: activate shop --to us-west-2
  - expect:
      error: SwitchRefused
      says: "moved nothing, because step move would fail*enable-dns-switch shop"
      databases: {orders: {writer: us-east-1, switches: 0}}
  - run: enable-dns-switch shop --yes
  - run: resume shop
  - expect: {databases: {orders: {writer: us-west-2}}, traffic: {shop.example.com: {served: [us-west-2]}}}
