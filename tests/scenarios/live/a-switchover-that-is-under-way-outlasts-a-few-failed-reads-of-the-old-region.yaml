fleet: _fleet.yaml
plan: _plan.yaml
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - start: activate shop --to us-west-2
  - until: {databases: {orders: {stage: accepted}}}
  - sleep: 1s
  - fault: {region: us-east-1, action: "rds:Describe*", caller: "*switch-database", effect: fail, lasts: 20s}
  - join
  - expect:
      databases: {orders: {writer: us-west-2, switchovers: 1, dataLost: false}}
      traffic: {shop.example.com: {served: [us-west-2]}}
